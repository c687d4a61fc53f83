// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises the body of a matmul or a convolution.

#ifndef ASCEND_CONVERSION_IMPORT_PRODUCTS_H
#define ASCEND_CONVERSION_IMPORT_PRODUCTS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ascend {

/// A sum of products of two tensors, each less an optional zero point.
struct SumOfProducts {
  struct Factor {
    OpOperand *operand = nullptr;
    int64_t zeroPoint = 0;
  };
  Factor lhs, rhs;
  /// What the Cube unit would take both as; null if it has no such type.
  Type element;

  static std::optional<SumOfProducts> match(linalg::LinalgOp op);

  /// The type that the Cube unit should give for a result of type `wanted`.
  Type getProductType(Type wanted) const;
};

/// Whether a product must be added to `destination`. Zeros, and a tensor that
/// was never written, hold nothing to add.
bool holdsAddend(Value destination);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_IMPORT_PRODUCTS_H
