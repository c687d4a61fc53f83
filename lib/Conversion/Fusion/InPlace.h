// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decides which insertions overwrite their destination.

#ifndef ASCEND_CONVERSION_FUSION_INPLACE_H
#define ASCEND_CONVERSION_FUSION_INPLACE_H

#include "ascend/Target/Chip.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Takes the mark from those whose destination has come to be read later, since
/// ops were moved.
void recheckInPlaceUpdates(func::FuncOp function, const Chip &chip);

/// The operand that an insertion or a kernel overwrites, if any.
OpOperand *findOverwrittenOperand(Operation *op);

} // namespace mlir::ascend

#endif
