// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Looks through the casts and scales that front ends put before a product.

#ifndef ASCEND_CONVERSION_IMPORT_WIDENING_H
#define ASCEND_CONVERSION_IMPORT_WIDENING_H

#include "mlir/IR/Value.h"

namespace mlir::ascend {

/// A tensor that is `scale` times `value`, which may have a narrower float
/// type.
struct Peeled {
  Value value;
  double scale = 1;
};

/// Goes back through float extensions and, if `takesScales`, through
/// multiplications by a constant. Views on the way are made anew, and are dead
/// if the result is not used.
Peeled peel(Value tensor, bool takesScales);

/// Whether `op` only converts floats, element by element.
bool isFloatCast(Operation *op);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_IMPORT_WIDENING_H
