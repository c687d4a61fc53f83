// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises loops that work on single elements or on vectors.

#ifndef ASCEND_ANALYSIS_ELEMENTLOOPS_H
#define ASCEND_ANALYSIS_ELEMENTLOOPS_H

#include "mlir/IR/Operation.h"

namespace mlir::ascend {

/// Why `op` is not modelled, if it is such a loop outside a launch; else empty.
StringRef explainElementLoop(Operation *op);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_ELEMENTLOOPS_H
