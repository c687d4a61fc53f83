// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function through upstream MLIR's own lowering to the CPU.

#ifndef ASCEND_EXECUTION_REFERENCE_H
#define ASCEND_EXECUTION_REFERENCE_H

#include "ascend/Execution/Array.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Runs `function`, which is on tensors and has no calls, and gives `wanted`:
/// values of its body, which must have the sizes of `shapes`. Reductions in a
/// narrow float are widened to f32 first, as the Cube unit sums them.
FailureOr<SmallVector<Array, 1>>
runReference(func::FuncOp function, ArrayRef<Array> arguments,
             ValueRange wanted, ArrayRef<ArrayRef<int64_t>> shapes);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_H
