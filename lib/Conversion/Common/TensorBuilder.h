// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tensor ops that the lowering puts around the Cube unit's.

#ifndef ASCEND_CONVERSION_COMMON_TENSORBUILDER_H
#define ASCEND_CONVERSION_COMMON_TENSORBUILDER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ascend {

/// Each method returns its operand where there is nothing to do.
class TensorBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit TensorBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value empty(ArrayRef<int64_t> shape, Type element);
  Value fill(ArrayRef<int64_t> shape, TypedAttr value);
  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  /// Dimension `i` of the result is dimension `order[i]` of `tensor`.
  Value transpose(Value tensor, ArrayRef<int64_t> order);
  Value slice(Value tensor, ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes);
  /// Pads with `value`, or with zeros.
  Value pad(Value tensor, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            TypedAttr value = nullptr);
  /// Converts elements, taking integers as signed.
  Value convert(Value tensor, Type element);
  Value add(Value a, Value b);

  using Body = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;
  /// An elementwise generic. `maps` index the inputs, by identity if it is
  /// empty.
  Value map(ValueRange inputs, ArrayRef<AffineMap> maps,
            ArrayRef<int64_t> shape, Type element, Body body);
  /// A generic, always a new one, that reads `tensor` through `indices`.
  Value copy(Value tensor, AffineMap indices, ArrayRef<int64_t> shape);
  /// The elements of `tensor` at `places` along `dim`, and at the same index
  /// along the other dimensions.
  Value takeAlong(Value tensor, Value places, int64_t dim);
  /// Sums integers over one dimension into i32, keeping it with size 1. Each
  /// sum is multiplied by `factor` and added to `offset`.
  Value sum(Value tensor, int64_t dim, int64_t factor, int64_t offset = 0);
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_TENSORBUILDER_H
