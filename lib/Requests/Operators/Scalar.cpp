// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets an operator's formula be written as arithmetic.

#include "Scalar.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ascend::request {

using FloatTest = arith::CmpFPredicate;
using IntegerTest = arith::CmpIPredicate;

Scalar Scalar::to(Type type) const {
  if (type.isInteger(1) && getType() != type)
    return isUnequal(*this, 0);
  // No one op converts between floats of one width.
  if (type != getType() && isa<FloatType>(type) && isa<FloatType>(getType()) &&
      type.getIntOrFloatBitWidth() == getType().getIntOrFloatBitWidth())
    return to(builder->getF32Type()).to(type);
  return {convertScalarToDtype(*builder, builder->getLoc(), value, type,
                               /*isUnsignedCast=*/getType().isInteger(1)),
          *builder};
}

Value Scalar::getLike(Scalar other) const {
  if (value)
    return value;
  Type type = other.getType();
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(*other.builder,
                                     FloatAttr::get(type, number));
  auto whole = static_cast<int64_t>(std::clamp(number, -0x1p62, 0x1p62));
  APInt bits = APInt(64, whole, /*isSigned=*/true);
  return arith::ConstantOp::create(
      *other.builder,
      IntegerAttr::get(type, type.isIndex()
                                 ? bits
                                 : bits.trunc(type.getIntOrFloatBitWidth())));
}

template <typename FloatOp, typename IntegerOp>
static Scalar combine(Scalar a, Scalar b) {
  ImplicitLocOpBuilder &builder = a.builder ? *a.builder : *b.builder;
  Value x = a.getLike(b), y = b.getLike(a);
  if (isa<FloatType>(x.getType()))
    return {FloatOp::create(builder, x, y), builder};
  return {IntegerOp::create(builder, x, y), builder};
}

static Scalar compare(FloatTest real, IntegerTest whole, Scalar a, Scalar b) {
  ImplicitLocOpBuilder &builder = a.builder ? *a.builder : *b.builder;
  Value x = a.getLike(b), y = b.getLike(a);
  if (isa<FloatType>(x.getType()))
    return {arith::CmpFOp::create(builder, real, x, y), builder};
  return {arith::CmpIOp::create(builder, whole, x, y), builder};
}

Scalar operator+(Scalar a, Scalar b) {
  return combine<arith::AddFOp, arith::AddIOp>(a, b);
}
Scalar operator-(Scalar a, Scalar b) {
  return combine<arith::SubFOp, arith::SubIOp>(a, b);
}
Scalar operator*(Scalar a, Scalar b) {
  return combine<arith::MulFOp, arith::MulIOp>(a, b);
}
Scalar operator/(Scalar a, Scalar b) {
  return combine<arith::DivFOp, arith::DivSIOp>(a, b);
}
Scalar operator&(Scalar a, Scalar b) {
  return combine<arith::AndIOp, arith::AndIOp>(a, b);
}
Scalar operator|(Scalar a, Scalar b) {
  return combine<arith::OrIOp, arith::OrIOp>(a, b);
}
Scalar max(Scalar a, Scalar b) {
  return combine<arith::MaximumFOp, arith::MaxSIOp>(a, b);
}
Scalar min(Scalar a, Scalar b) {
  return combine<arith::MinimumFOp, arith::MinSIOp>(a, b);
}
Scalar operator<(Scalar a, Scalar b) {
  return compare(FloatTest::OLT, IntegerTest::slt, a, b);
}
Scalar operator<=(Scalar a, Scalar b) {
  return compare(FloatTest::OLE, IntegerTest::sle, a, b);
}
Scalar isEqual(Scalar a, Scalar b) {
  return compare(FloatTest::OEQ, IntegerTest::eq, a, b);
}
Scalar isUnequal(Scalar a, Scalar b) {
  return compare(FloatTest::UNE, IntegerTest::ne, a, b);
}

Scalar floorDiv(Scalar a, Scalar b) {
  Scalar quotient = combine<arith::DivFOp, arith::FloorDivSIOp>(a, b);
  return isa<FloatType>(quotient.getType()) ? quotient.apply<math::FloorOp>()
                                            : quotient;
}

Scalar select(Scalar condition, Scalar a, Scalar b) {
  Value truth = condition.to(condition.builder->getI1Type()).value,
        x = a.getLike(b), y = b.getLike(a);
  return {arith::SelectOp::create(*condition.builder, truth, x, y),
          *condition.builder};
}

Scalar abs(Scalar x) {
  return isa<FloatType>(x.getType()) ? x.apply<math::AbsFOp>()
                                     : x.apply<math::AbsIOp>();
}

Scalar exp(Scalar x) { return x.apply<math::ExpOp>(); }

Scalar quantize(Scalar x, Type type) {
  if (isa<FloatType>(type))
    return x.to(type);
  double limit = std::ldexp(1, type.getIntOrFloatBitWidth() - 1);
  return min(max(x.apply<math::RoundEvenOp>(), -limit), limit - 1).to(type);
}

Scalar getLoopIndex(ImplicitLocOpBuilder &body, unsigned loop) {
  return {arith::IndexCastOp::create(body, body.getI32Type(),
                                     linalg::IndexOp::create(body, loop)),
          body};
}

} // namespace mlir::ascend::request
