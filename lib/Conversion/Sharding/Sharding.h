// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What other steps need of the partitioning among cards.

#ifndef ASCEND_CONVERSION_SHARDING_SHARDING_H
#define ASCEND_CONVERSION_SHARDING_SHARDING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Makes a function with sharding annotations one for a single card. They are
/// moved into `removed`, without their operands.
void removeSharding(func::FuncOp function, Block &removed);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_SHARDING_SHARDING_H
