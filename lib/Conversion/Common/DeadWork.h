// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds work whose result is never used.

#ifndef ASCEND_CONVERSION_COMMON_DEADWORK_H
#define ASCEND_CONVERSION_COMMON_DEADWORK_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Warns of the work that will be dropped, where that is likely a mistake.
void warnOfDeadWork(func::FuncOp function);

void eraseDeadOps(Operation *root);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_DEADWORK_H
