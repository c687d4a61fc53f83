// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a layout conversion as padding, reshapes and a transpose.

#ifndef ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H
#define ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H

#include "ascend/Dialect/Ascend.h"
#include "ascend/Target/Chip.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Rewrites a conversion as upstream ops, and returns them; the last that is
/// not a reshape does the work.
SmallVector<Operation *> decompose(ConvertLayoutOp conversion);

/// Widens the operands of the products that `chip` lacks: those of 4 bits, and
/// those with scales.
void widenNarrowProducts(func::FuncOp function, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H
