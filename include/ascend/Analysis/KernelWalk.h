// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Visits the code of a kernel, helper functions included.

#ifndef ASCEND_ANALYSIS_KERNELWALK_H
#define ASCEND_ANALYSIS_KERNELWALK_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// The function that `call` runs, if it has a body of one block.
func::FuncOp getCallee(func::CallOp call);

/// Whether a `func.call` beside it names `function`. Other dialects' ops may
/// refer to it all the same.
bool isCalled(func::FuncOp function);

/// Visits the ops nested in `root` in order, and those of each function that
/// they call, once.
void walkWithCallees(Operation *root, function_ref<void(Operation *)> visit);

/// Follows views back to the memref that they all look at.
Value getRootBuffer(Value memref);

/// The chip that `soc` names; without one, the one that the IR names, else the
/// default. It is an error if the functions in `op` ask for different ones.
FailureOr<Chip> resolveChip(Operation *op, StringRef soc);

/// Names that chip in `module`, so that later passes use it, or report that
/// they are given another.
void recordChip(ModuleOp module, StringRef soc);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_KERNELWALK_H
