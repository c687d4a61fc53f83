// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a layout conversion as padding, reshapes and a transpose.

#ifndef ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H
#define ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H

#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// Rewrites a conversion as upstream ops, and returns them; the last that is
/// not a reshape does the work.
SmallVector<Operation *> decompose(ConvertLayoutOp conversion);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LAYOUT_LAYOUTCONVERSIONS_H
