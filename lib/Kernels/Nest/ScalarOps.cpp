// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Selects vector instructions for scalar ops.

#include "Analysis/Translate/ValueLowering.h"
#include "Expressions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using enum NodeKind;
using Result = std::optional<NodeId>;

static std::optional<NodeKind> getInstruction(Operation *op) {
  return TypeSwitch<Operation *, std::optional<NodeKind>>(op)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return Add; })
      .Case<arith::SubFOp, arith::SubIOp>([](auto) { return Sub; })
      .Case<arith::MulFOp, arith::MulIOp>([](auto) { return Mul; })
      .Case<arith::DivFOp, arith::DivSIOp>([](auto) { return Div; })
      .Case<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(
          [](auto) { return Max; })
      .Case<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp>(
          [](auto) { return Min; })
      .Case<arith::AndIOp>([](auto) { return And; })
      .Case<arith::OrIOp>([](auto) { return Or; })
      .Case<arith::XOrIOp>([](auto) { return Xor; })
      .Case<arith::ShLIOp>([](auto) { return Shl; })
      .Case<arith::ShRSIOp>([](auto) { return Shr; })
      .Case<math::AbsFOp, math::AbsIOp>([](auto) { return Abs; })
      .Case<math::ExpOp>([](auto) { return Exp; })
      .Case<math::LogOp>([](auto) { return Ln; })
      .Case<math::SqrtOp>([](auto) { return Sqrt; })
      .Case<math::RsqrtOp>([](auto) { return Rsqrt; })
      .Default(std::nullopt);
}

Result ExpressionBuilder::foldConstants(Operation *op,
                                        ArrayRef<NodeId> operands) {
  SmallVector<Attribute> constants;
  for (auto [operand, type] :
       llvm::zip_equal(operands, op->getOperandTypes())) {
    std::optional<double> number = nest[operand].getNumber();
    if (!number)
      return std::nullopt;
    constants.push_back(
        type.isIndex() ? builder.getIndexAttr(static_cast<int64_t>(*number))
                       : nest[operand].attribute);
  }
  Attribute folded = foldScalarOp(op, constants);
  return folded ? Result(getConstant(mlir::cast<TypedAttr>(folded)))
                : std::nullopt;
}

NodeId ExpressionBuilder::extendWithZeros(NodeId value, Type type) {
  unsigned width = nest[value].type.getIntOrFloatBitWidth();
  NodeId extended = cast(value, type);
  if (width == 1 || width >= type.getIntOrFloatBitWidth())
    return extended;
  return apply(And, extended,
               static_cast<double>(llvm::maskTrailingOnes<uint64_t>(width)));
}

NodeId ExpressionBuilder::bitcast(NodeId value, Type type) {
  return nest[value].type == type ? value : add({Bitcast, type, {value}});
}

NodeId ExpressionBuilder::lowerUnsignedToFloat(NodeId value, Type type) {
  unsigned width = nest[value].type.getIntOrFloatBitWidth();
  if (width < 64)
    return cast(width == 1 ? value
                           : extendWithZeros(value, builder.getIntegerType(
                                                        width < 32 ? 32 : 64)),
                type);
  // Half of it has no sign. The lowest bit is kept, since it can break a tie.
  NodeId half = apply(Or, {apply(ShrU, value, 1), apply(And, value, 1)});
  return select(
      compare(Comparison::LT, value, getConstant(nest[value].type, 0)),
      apply(Mul, cast(half, type), 2), cast(value, type));
}

/// Adds neighbouring fields of bits, which double in width at each step.
NodeId ExpressionBuilder::lowerPopulationCount(NodeId value) {
  Type type = nest[value].type;
  unsigned width = std::max(type.getIntOrFloatBitWidth(), 32U);
  Type wide = builder.getIntegerType(width);
  NodeId count = extendWithZeros(value, wide);
  for (unsigned field = 1; field < type.getIntOrFloatBitWidth(); field *= 2) {
    NodeId mask = getConstant(IntegerAttr::get(
        wide, APInt::getSplat(width, APInt::getLowBitsSet(2 * field, field))));
    count = apply(Add, {apply(And, {count, mask}),
                        apply(And, {apply(ShrU, count, field), mask})});
  }
  return cast(count, type);
}

/// Maps the order of unsigned integers onto that of signed ones, and back.
NodeId ExpressionBuilder::flipSign(NodeId value) {
  Type type = nest[value].type;
  if (type.isInteger(1))
    return value;
  return apply(
      Xor,
      {value, getConstant(IntegerAttr::get(
                  type, APInt::getSignMask(type.getIntOrFloatBitWidth())))});
}

NodeId ExpressionBuilder::lowerIntegerComparison(Operation *op, NodeId lhs,
                                                 NodeId rhs) {
  using enum Comparison;
  constexpr Comparison predicates[] = {EQ, NE, LT, LE, GT, GE, LT, LE, GT, GE};
  arith::CmpIPredicate predicate = mlir::cast<arith::CmpIOp>(op).getPredicate();
  bool isUnsigned = predicate >= arith::CmpIPredicate::ult;
  if (!isUnsigned && nest[lhs].type.isInteger(1))
    std::swap(lhs, rhs);
  return compare(predicates[static_cast<unsigned>(predicate)],
                 isUnsigned ? flipSign(lhs) : lhs,
                 isUnsigned ? flipSign(rhs) : rhs);
}

NodeId ExpressionBuilder::lowerFloatComparison(Operation *op, NodeId lhs,
                                               NodeId rhs) {
  using enum arith::CmpFPredicate;
  arith::CmpFPredicate predicate = mlir::cast<arith::CmpFOp>(op).getPredicate();
  auto ordered = [&](arith::CmpFPredicate which) -> NodeId {
    switch (which) {
    case OEQ:
      return compare(Comparison::EQ, lhs, rhs);
    case UNE:
      return compare(Comparison::NE, lhs, rhs);
    case OGT:
      return compare(Comparison::GT, lhs, rhs);
    case OGE:
      return compare(Comparison::GE, lhs, rhs);
    case OLT:
      return compare(Comparison::LT, lhs, rhs);
    case OLE:
      return compare(Comparison::LE, lhs, rhs);
    case ONE:
      return apply(Or, {compare(Comparison::LT, lhs, rhs),
                        compare(Comparison::GT, lhs, rhs)});
    case ORD:
      return apply(And, {compare(Comparison::EQ, lhs, lhs),
                         compare(Comparison::EQ, rhs, rhs)});
    default:
      return getConstant(builder.getI1Type(), 0);
    }
  };
  // An unordered comparison is the opposite of an ordered one.
  constexpr std::pair<arith::CmpFPredicate, arith::CmpFPredicate> opposites[] =
      {{UEQ, ONE},
       {UGT, OLE},
       {UGE, OLT},
       {ULT, OGE},
       {ULE, OGT},
       {UNO, ORD},
       {AlwaysTrue, AlwaysFalse}};
  for (auto [unordered, opposite] : opposites)
    if (predicate == unordered)
      return negate(ordered(opposite));
  return ordered(predicate);
}

Result ExpressionBuilder::lowerConversion(Operation *op, NodeId operand) {
  Type from = nest[operand].type,
       to = getVectorType(op->getResult(0).getType());
  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::ExtFOp, arith::TruncFOp, arith::TruncIOp, arith::FPToSIOp>(
          [&](auto) { return cast(operand, to); })
      .Case<arith::ExtSIOp, arith::IndexCastOp, arith::SIToFPOp>([&](auto) {
        return from.isInteger(1) ? apply(Mul, cast(operand, to), -1)
                                 : cast(operand, to);
      })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto) { return extendWithZeros(operand, to); })
      .Case([&](arith::UIToFPOp) { return lowerUnsignedToFloat(operand, to); })
      .Case([&](arith::BitcastOp) { return bitcast(operand, to); })
      .Case([&](arith::FPToUIOp) {
        return cast(
            cast(operand, builder.getIntegerType(
                              to.getIntOrFloatBitWidth() < 32 ? 32 : 64)),
            to);
      })
      .Case([&](math::FloorOp) { return cast(operand, to, Rounding::Floor); })
      .Case([&](math::CeilOp) { return cast(operand, to, Rounding::Ceil); })
      .Case([&](math::TruncOp) { return cast(operand, to, Rounding::Trunc); })
      .Case([&](math::RoundOp) { return cast(operand, to, Rounding::Away); })
      .Case(
          [&](math::RoundEvenOp) { return cast(operand, to, Rounding::Even); })
      .Default(std::nullopt);
}

NodeId ExpressionBuilder::lowerUnsignedDivision(Operation *op, NodeId x,
                                                NodeId y) {
  // Unsigned values are exact in the next wider signed type. An index is not
  // negative.
  Type type = nest[x].type,
       wide = op->getOperand(0).getType().isIndex()
                  ? type
                  : builder.getIntegerType(
                        type.getIntOrFloatBitWidth() < 32 ? 32 : 64);
  x = extendWithZeros(x, wide);
  y = extendWithZeros(y, wide);
  NodeId zero = getConstant(wide, 0);
  auto getRest = [&](NodeId quotient) {
    return apply(Sub, {x, apply(Mul, {quotient, y})});
  };
  auto divideWidest = [&] {
    // Half of x has no sign, and its quotient, doubled, is at most one short.
    NodeId low = select(compare(Comparison::LT, y, zero), zero,
                        apply(Shl, apply(Div, {apply(ShrU, x, 1), y}), 1));
    return select(compare(Comparison::GE, flipSign(getRest(low)), flipSign(y)),
                  apply(Add, low, 1), low);
  };
  NodeId quotient = type.isInteger(64) ? divideWidest() : apply(Div, {x, y});
  if (isa<arith::CeilDivUIOp>(op))
    quotient = select(compare(Comparison::NE, getRest(quotient), zero),
                      apply(Add, quotient, 1), quotient);
  return cast(isa<arith::RemUIOp>(op) ? getRest(quotient) : quotient, type);
}

/// A binary search, halving the bits that are left.
NodeId ExpressionBuilder::lowerLeadingZeros(NodeId value) {
  Type type = nest[value].type;
  unsigned width = type.getIntOrFloatBitWidth();
  Type wide = builder.getIntegerType(std::max(width, 32U));
  NodeId rest = extendWithZeros(value, wide), zeros = getConstant(wide, width);
  for (unsigned shift = width / 2; shift; shift /= 2) {
    NodeId high = apply(ShrU, rest, shift),
           isSet = compare(Comparison::NE, high, getConstant(wide, 0));
    zeros = select(isSet, apply(Sub, zeros, shift), zeros);
    rest = select(isSet, high, rest);
  }
  return cast(apply(Sub, {zeros, rest}), type);
}

Result ExpressionBuilder::lowerArithmetic(Operation *op,
                                          ArrayRef<NodeId> operands) {
  NodeId a = operands.front(), b = operands.back();
  Type type = nest[a].type;
  auto getRemainder = [&](NodeId x, NodeId y) {
    return apply(Sub, {x, apply(Mul, {apply(Div, {x, y}), y})});
  };
  auto divideRounding = [&](Comparison signs, double step) {
    NodeId remainder = getRemainder(a, b), zero = getConstant(type, 0);
    NodeId adjusts =
        apply(And, {compare(Comparison::NE, remainder, zero),
                    compare(signs, apply(Xor, {remainder, b}), zero)});
    NodeId quotient = apply(Div, {a, b});
    return select(adjusts, apply(Add, quotient, step), quotient);
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::NegFOp) { return apply(Mul, a, -1); })
      .Case([&](arith::CmpFOp) { return lowerFloatComparison(op, a, b); })
      .Case([&](arith::CmpIOp) { return lowerIntegerComparison(op, a, b); })
      .Case([&](arith::SelectOp) { return select(a, operands[1], b); })
      .Case([&](arith::RemSIOp) { return getRemainder(a, b); })
      .Case<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(
          [&](auto) { return lowerUnsignedDivision(op, a, b); })
      .Case([&](arith::FloorDivSIOp) {
        return divideRounding(Comparison::LT, -1);
      })
      .Case(
          [&](arith::CeilDivSIOp) { return divideRounding(Comparison::GE, 1); })
      .Case([&](arith::RemFOp) {
        // A 16-bit quotient has too few digits.
        Type f32 = builder.getF32Type();
        NodeId x = cast(a, f32), y = cast(b, f32),
               whole = cast(add({Div, f32, {x, y}}), f32, Rounding::Trunc);
        // Zero times an infinite divisor would be NaN.
        return cast(select(compare(Comparison::EQ, whole, getConstant(f32, 0)),
                           x, apply(Sub, {x, apply(Mul, {whole, y})})),
                    type);
      })
      .Case([&](arith::ShRUIOp) {
        Type wide =
            type.getIntOrFloatBitWidth() > 8 ? type : builder.getI32Type();
        return cast(
            apply(ShrU, {extendWithZeros(a, wide), extendWithZeros(b, wide)}),
            type);
      })
      .Case<arith::MaxUIOp, arith::MinUIOp>([&](auto) {
        return flipSign(apply(isa<arith::MaxUIOp>(op) ? Max : Min,
                              {flipSign(a), flipSign(b)}));
      })
      .Case([&](math::CtPopOp) { return lowerPopulationCount(a); })
      .Case([&](math::CountLeadingZerosOp) { return lowerLeadingZeros(a); })
      .Default(std::nullopt);
}

Result ExpressionBuilder::lower(Operation *op, ArrayRef<NodeId> operands) {
  if (op->getNumResults() != 1 || operands.empty() ||
      !findElementKind(getVectorType(op->getResult(0).getType())))
    return std::nullopt;
  if (Result folded = foldConstants(op, operands))
    return folded;
  // The instructions let a NaN win, and these ops may start from one.
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    for (size_t side : {0, 1})
      if (std::isnan(nest[operands[side]].getNumber().value_or(0)))
        return operands[1 - side];
  // As a signed number, true is -1.
  if (isa<arith::MaxSIOp, arith::MinSIOp>(op) &&
      nest[operands[0]].type.isInteger(1))
    return apply(isa<arith::MaxSIOp>(op) ? And : Or, operands);
  if (std::optional<NodeKind> kind = getInstruction(op))
    return apply(*kind, operands);
  if (Result result = lowerConversion(op, operands.front()))
    return result;
  if (Result result = lowerArithmetic(op, operands))
    return result;
  return lowerMath(op, operands);
}

} // namespace mlir::ascend
