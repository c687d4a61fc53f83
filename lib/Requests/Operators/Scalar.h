// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets an operator's formula be written as arithmetic.

#ifndef ASCEND_REQUESTS_OPERATORS_SCALAR_H
#define ASCEND_REQUESTS_OPERATORS_SCALAR_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ascend::request {

/// A value in the body of a linalg op, or a number that takes on the type of
/// the value that it meets.
class Scalar {
public:
  Scalar(double number) : number(number) {}
  Scalar(Value value, ImplicitLocOpBuilder &builder)
      : value(value), builder(&builder) {}

  Type getType() const { return value.getType(); }
  /// Converts, taking integers as signed and truth values as 0 and 1.
  Scalar to(Type type) const;
  Scalar toF32() const { return to(builder->getF32Type()); }
  /// The value itself, or the number in the type of `other`.
  Value getLike(Scalar other) const;
  /// Applies an op of the math dialect.
  template <typename Op>
  Scalar apply() const {
    return {Op::create(*builder, value), *builder};
  }

  Value value;
  ImplicitLocOpBuilder *builder = nullptr;
  double number = 0;
};

using Scalars = ArrayRef<Scalar>;

/// The index along `loop` of the linalg op whose body is being built, as an
/// i32.
Scalar getLoopIndex(ImplicitLocOpBuilder &body, unsigned loop);

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
Scalar operator/(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar isEqual(Scalar a, Scalar b);
Scalar isUnequal(Scalar a, Scalar b);
Scalar max(Scalar a, Scalar b);
Scalar min(Scalar a, Scalar b);
Scalar floorDiv(Scalar a, Scalar b);
Scalar select(Scalar condition, Scalar a, Scalar b);
Scalar abs(Scalar x);
Scalar exp(Scalar x);
/// x times its sigmoid.
inline Scalar swish(Scalar x) { return x / (exp(x * -1) + 1); }
/// Rounds to the nearest value of `type`, saturating.
Scalar quantize(Scalar x, Type type);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_OPERATORS_SCALAR_H
