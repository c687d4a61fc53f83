// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds how much of its arguments an imported kernel reaches.

#ifndef ASCEND_TRANSLATE_HIVM_ARGUMENTSIZES_H
#define ASCEND_TRANSLATE_HIVM_ARGUMENTSIZES_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend::hivm {

/// Gives each `memref<?xT>` argument the size that the launch needs. Where that
/// depends on data they stay, with a warning. `missing` names the integer
/// scalars that have no value.
LogicalResult sizeArguments(func::FuncOp function, LaunchOp launch,
                            const Chip &chip, StringRef missing);

} // namespace mlir::ascend::hivm

#endif // ASCEND_TRANSLATE_HIVM_ARGUMENTSIZES_H
