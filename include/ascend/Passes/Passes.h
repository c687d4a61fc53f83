// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes of ascend-opt.

#ifndef ASCEND_PASSES_PASSES_H
#define ASCEND_PASSES_PASSES_H

#include "ascend/Conversion/Passes.h"
#include "ascend/Transforms/Passes.h"

namespace mlir::ascend {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ascend/Passes/Passes.h.inc"

/// Registers all passes, and the pipelines of the lowering.
void registerAscendPasses();

/// Registers this dialect and all of upstream's, with their extensions.
void registerDialects(DialectRegistry &registry);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_PASSES_H
