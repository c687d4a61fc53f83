// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites linalg on memrefs as linalg on tensors.

#ifndef ASCEND_CONVERSION_LOOPS_TENSORIZE_H
#define ASCEND_CONVERSION_LOOPS_TENSORIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Writes `scf.forall`, `scf.parallel` and `affine.for` as `scf.for`, and marks
/// the loops that are not modelled.
void serializeLoops(func::FuncOp function);

/// Makes the memrefs of a function with linalg on them tensors, its arguments
/// and results included. Each argument that is written gets a further result,
/// with `ascend.destination`. If that cannot be done, the ops are marked as
/// unmodelled.
void tensorize(func::FuncOp function);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOOPS_TENSORIZE_H
