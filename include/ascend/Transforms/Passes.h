// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that finish and check tile programs.

#ifndef ASCEND_TRANSFORMS_PASSES_H
#define ASCEND_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ascend {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ascend/Transforms/Passes.h.inc"

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_PASSES_H
