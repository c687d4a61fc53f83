// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decides which insertions overwrite their destination.

#ifndef ASCEND_CONVERSION_FUSION_INPLACE_H
#define ASCEND_CONVERSION_FUSION_INPLACE_H

#include "ascend/Target/Chip.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Sets `ascend.in_place` on just those insertions whose destination is dead
/// afterwards, in kernels too. A loop that updates a tensor that is not, gets a
/// copy of it first, so that the trips need none.
void markInPlaceUpdates(func::FuncOp function);

/// Takes the mark from those whose destination has come to be read later, since
/// ops were moved.
void recheckInPlaceUpdates(func::FuncOp function, const Chip &chip);

/// The operand that an insertion or a kernel overwrites, if any.
OpOperand *findOverwrittenOperand(Operation *op);

} // namespace mlir::ascend

#endif
