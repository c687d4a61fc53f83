// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the error of rounding through scalar ops. Errors from different
// sources add as squares.

#include "ErrorRules.h"
#include "Rounding.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

using enum arith::CmpFPredicate;

static constexpr double kRadii = Expectation::kRadii;
/// The radius of a jump by 1: large enough for three that lean the same way,
/// and too small for a jump by 2.
static constexpr double kJump = 0.6;
static constexpr double kUnitOfF32 = 0x1p-24;

/// An f64 in the IR, so that formulas read as such.
class ErrorRules::Real {
public:
  Real(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}
  operator Value() const { return value; }

  Real operator+(auto other) const { return make<arith::AddFOp>(other); }
  Real operator-(auto other) const { return make<arith::SubFOp>(other); }
  Real operator*(auto other) const { return make<arith::MulFOp>(other); }
  Real operator/(auto other) const { return make<arith::DivFOp>(other); }
  /// A NaN wins.
  Real max(auto other) const { return make<arith::MaximumFOp>(other); }
  Real min(auto other) const { return make<arith::MinimumFOp>(other); }
  Real square() const { return *this * value; }
  Real abs() const { return make<math::AbsFOp>(); }
  Real sqrt() const { return make<math::SqrtOp>(); }
  Real log() const { return make<math::LogOp>(); }
  Real floor() const { return make<math::FloorOp>(); }
  Value is(arith::CmpFPredicate predicate, auto other) const {
    return arith::CmpFOp::create(*builder, predicate, value, get(other));
  }
  Value isFinite() const { return abs().is(OLT, INFINITY); }
  Real unless(Value condition, auto other) const {
    return {*builder,
            arith::SelectOp::create(*builder, condition, get(other), value)};
  }

private:
  Value get(Value other) const { return other; }
  Value get(double number) const {
    return arith::ConstantOp::create(*builder,
                                     builder->getF64FloatAttr(number));
  }
  template <typename Op>
  Real make(auto... others) const {
    return {*builder, Op::create(*builder, value, get(others)...)};
  }

  ImplicitLocOpBuilder *builder;
  Value value;
};

Type widen(Type type) {
  if (!isa<FloatType>(getElementTypeOrSelf(type)))
    return type;
  Type f64 = Float64Type::get(type.getContext());
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(f64) : f64;
}

Value ErrorRules::getConstant(double number) {
  return arith::ConstantOp::create(builder, builder.getF64FloatAttr(number));
}

Value ErrorRules::getVariance(Tracked tracked) {
  return tracked.variance ? tracked.variance : getConstant(0);
}

ErrorRules::Real ErrorRules::toReal(Value number) {
  if (number.getType().isIndex())
    number = arith::IndexCastOp::create(builder, builder.getI64Type(), number);
  return {builder,
          convertScalarToDtype(builder, builder.getLoc(), number,
                               builder.getF64Type(), /*isUnsignedCast=*/false)};
}

/// How far the value may be off; an overflow is dealt with apart.
ErrorRules::Real ErrorRules::getReach(Tracked tracked) {
  Real variance = toReal(getVariance(tracked));
  Real reach =
      (variance.sqrt() * kRadii).unless(variance.is(OEQ, INFINITY), 0.0);
  return tracked.value.getType().isF64() ? reach : reach.floor();
}

Value ErrorRules::isUncertain(Tracked tracked) {
  return toReal(getVariance(tracked)).is(UGE, 1 / (kRadii * kRadii));
}

Tracked ErrorRules::forgetIf(Value condition, Tracked tracked) {
  return {tracked.value, toReal(getVariance(tracked)).unless(condition, NAN)};
}

SmallVector<Value, 1> ErrorRules::evaluate(Operation *op, ValueRange operands) {
  auto convert = [&](Value value, Type type) {
    return isa<FloatType>(type)
               ? convertScalarToDtype(builder, op->getLoc(), value, type,
                                      /*isUnsignedCast=*/false)
               : value;
  };
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return {operands[0]};
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
      return {getConstant(real.getValueAsDouble())};
  if (auto bitcast = dyn_cast<arith::BitcastOp>(op))
    return {convert(arith::BitcastOp::create(
                        builder, bitcast.getType(),
                        convert(operands[0], bitcast.getIn().getType())),
                    widen(bitcast.getType()))};
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(widen(result.getType()));
  // The flags are promises about the source's types and data.
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(
        fast.getFastMathAttrName(),
        builder.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::none));
  if (auto wraps = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
    copy->setAttr(wraps.getIntegerOverflowAttrName(),
                  builder.getAttr<arith::IntegerOverflowFlagsAttr>(
                      arith::IntegerOverflowFlags::none));
  return llvm::to_vector_of<Value, 1>(copy->getResults());
}

/// Whether `op` has no defined result, or null if it always has one. Makes the
/// last operand harmless in that case.
Value ErrorRules::findUndefined(Operation *op,
                                MutableArrayRef<Tracked> operands) {
  if (operands.empty())
    return nullptr;
  Value &last = operands.back().value;
  Type type = last.getType();
  auto getInteger = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(builder,
                                     builder.getIntegerAttr(type, number));
  };
  auto is = [&](arith::CmpIPredicate predicate, Value value, int64_t number) {
    return builder.createOrFold<arith::CmpIOp>(predicate, value,
                                               getInteger(number));
  };
  using enum arith::CmpIPredicate;
  if (type.isInteger(1))
    return nullptr;
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  Value undefined;
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
    undefined = is(eq, last, 0);
  } else if (isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                 arith::FloorDivSIOp>(op)) {
    Value overflows = builder.createOrFold<arith::AndIOp>(
        is(eq, operands[0].value, llvm::minIntN(width)), is(eq, last, -1));
    undefined = builder.createOrFold<arith::OrIOp>(is(eq, last, 0), overflows);
  } else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
    undefined = is(uge, last, width);
  } else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    bool isSigned = isa<arith::FPToSIOp>(op);
    double end = std::ldexp(
        1, op->getResult(0).getType().getIntOrFloatBitWidth() - isSigned);
    undefined =
        arith::OrIOp::create(builder, toReal(last).is(UGE, end),
                             toReal(last).is(OLE, (isSigned ? -end : 0) - 1));
  }
  if (!undefined || matchPattern(undefined, m_Zero()))
    return nullptr;
  last = arith::SelectOp::create(
      builder, undefined, type.isF64() ? getConstant(0) : getInteger(1), last);
  return undefined;
}

static bool isInReduction(Operation *op) {
  auto loops = op->getParentOfType<linalg::LinalgOp>();
  return loops && loops.getNumReductionLoops();
}

/// A reduction may meet its terms in any order, so a tie can go either way.
Value ErrorRules::compare(Operation *op, Tracked lhs, Tracked rhs) {
  auto isCarried = [&](Value operand) {
    auto argument = dyn_cast<BlockArgument>(operand);
    auto loops = op->getParentOfType<linalg::LinalgOp>();
    return argument && argument.getOwner() == loops.getBlock() &&
           argument.getArgNumber() >= loops.getNumDpsInputs();
  };
  bool ties = isInReduction(op) && llvm::any_of(op->getOperands(), isCarried);
  if (op->getOperand(0) == op->getOperand(1) ||
      (!ties && !lhs.variance && !rhs.variance))
    return nullptr;
  Real reach = getReach(lhs) + getReach(rhs);
  if (auto real = dyn_cast<arith::CmpFOp>(op);
      real && llvm::is_contained({ORD, UNO}, real.getPredicate()))
    return toReal(getConstant(0)).unless(reach.is(UNO, 0.0), kJump * kJump);
  Value isClose = (toReal(lhs.value) - toReal(rhs.value)).abs().is(OLE, reach);
  if (!ties)
    isClose = arith::AndIOp::create(builder, isClose, reach.is(OGT, 0.0));
  return toReal(getConstant(0))
      .unless(arith::OrIOp::create(builder, isClose, reach.is(UNO, 0.0)),
              kJump * kJump);
}

/// The variance of a minimum or a maximum, which makes no jump.
Value ErrorRules::choose(Tracked a, Tracked b, Value takesFirst) {
  if (!a.variance && !b.variance)
    return nullptr;
  Real first = toReal(getVariance(a)), second = toReal(getVariance(b));
  Value isClose = (toReal(a.value) - toReal(b.value))
                      .abs()
                      .is(ULE, getReach(a) + getReach(b));
  return second.unless(takesFirst, first).unless(isClose, first.max(second));
}

/// The comparisons that `condition` is made of.
static void findComparisons(Value condition, SetVector<Operation *> &found) {
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::CmpFOp, arith::CmpIOp>(op))
    found.insert(op);
  constexpr size_t most = 8;
  if (isa_and_nonnull<arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                      arith::SelectOp>(op) &&
      found.size() < most && found.insert(op))
    for (Value operand : op->getOperands())
      findComparisons(operand, found);
}

Value ErrorRules::select(Operation *op, ArrayRef<Tracked> operands) {
  auto [condition, a, b] = std::tie(operands[0], operands[1], operands[2]);
  SetVector<Operation *> tests;
  findComparisons(op->getOperand(0), tests);
  // Made-up data has no NaNs, so it cannot take both sides of a test for one.
  if (auto real = op->getOperand(0).getDefiningOp<arith::CmpFOp>();
      !(real && (real.getLhs() == real.getRhs() ||
                 llvm::is_contained({ORD, UNO}, real.getPredicate()))) &&
      !matchPattern(op->getOperand(0), m_Constant()))
    observe(op, condition.value);
  if (llvm::any_of(tests, [&](Operation *test) {
        return isa<arith::CmpFOp, arith::CmpIOp>(test) &&
               llvm::is_contained(test->getOperands(), op->getOperand(1)) &&
               llvm::is_contained(test->getOperands(), op->getOperand(2));
      }))
    return choose(a, b, condition.value);
  if (!condition.variance && !a.variance && !b.variance)
    return nullptr;
  Real first = toReal(getVariance(a)), second = toReal(getVariance(b)),
       taken = second.unless(condition.value, first);
  if (!condition.variance)
    return taken;
  Real jump = ((toReal(a.value) - toReal(b.value)) * kJump).square();
  return taken.unless(isUncertain(condition),
                      first.max(second) +
                          jump.unless(jump.is(OEQ, INFINITY), NAN));
}

/// Whether the chip builds `op` from several f32 instructions, whose errors act
/// like one in its operand.
static bool isComposed(Operation *op) {
  return isa<arith::RemFOp>(op) ||
         (isa<math::MathDialect>(op->getDialect()) &&
          isa<FloatType>(op->getResult(0).getType()) &&
          !isa<math::ExpOp, math::LogOp, math::SqrtOp, math::RsqrtOp,
               math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp,
               math::RoundEvenOp, math::CopySignOp, math::AbsFOp>(op));
}

/// How far `result` moves when `operand`, the `index`th, moves by `reach`.
ErrorRules::Real ErrorRules::findChange(Operation *op,
                                        ArrayRef<Tracked> operands,
                                        size_t index, Tracked operand,
                                        Real reach, Value result,
                                        unsigned number) {
  Type type = operand.value.getType();
  Value overflows = toReal(operand.variance).is(OEQ, INFINITY);
  Real change = toReal(getConstant(0));
  for (double side : {-1, 1}) {
    SmallVector<Tracked> moved(operands);
    Value &value = moved[index].value;
    if (type.isF64()) {
      value = (toReal(value) + reach * side)
                  .unless(overflows, toReal(value) * INFINITY);
    } else if (type.isInteger(1)) {
      value = arith::XOrIOp::create(builder, value, isUncertain(operand));
    } else {
      Value step = arith::FPToSIOp::create(builder, builder.getI64Type(),
                                           reach.min(0x1p62) * side);
      value = arith::AddIOp::create(
          builder, value,
          convertScalarToDtype(builder, op->getLoc(), step, type,
                               /*isUnsignedCast=*/false));
    }
    // The square root of what rounds to just below zero is taken to be zero.
    if (isa<math::SqrtOp>(op))
      value = toReal(value).max(toReal(operand.value).min(0.0));
    Value undefined = findUndefined(op, moved);
    Value other = evaluate(op, llvm::map_to_vector(moved, [](Tracked own) {
                             return own.value;
                           }))[number];
    Value areNaN = arith::AndIOp::create(builder, toReal(other).is(UNO, 0.0),
                                         toReal(result).is(UNO, 0.0));
    Real distance = (toReal(other) - toReal(result))
                        .abs()
                        .unless(toReal(other).is(OEQ, toReal(result)), 0.0)
                        .unless(areNaN, 0.0);
    change = change.max(undefined ? distance.unless(undefined, NAN) : distance);
  }
  return change;
}

/// For any op: moves each operand to the ends of its reach, and looks.
Value ErrorRules::probe(Operation *op, ArrayRef<Tracked> operands, Value result,
                        unsigned number) {
  bool isReal = result.getType().isF64(),
       isWhole = !isReal || isa<math::FloorOp, math::CeilOp, math::TruncOp,
                                math::RoundOp, math::RoundEvenOp>(op),
       jumps = isa<arith::RemFOp, math::CopySignOp, math::Atan2Op>(op);
  Value total;
  for (auto [index, given] : llvm::enumerate(operands)) {
    Tracked operand = given;
    Type type = operand.value.getType();
    if (isComposed(op) && type.isF64() && !isa<math::PowFOp>(op))
      operand.variance =
          (toReal(operand.value) * (2 * kUnitOfF32))
              .square()
              .unless(toReal(operand.value).abs().is(OEQ, INFINITY), 0.0) +
          getVariance(operand);
    if (!operand.variance)
      continue;
    Real variance = toReal(operand.variance), reach = getReach(operand);
    Value overflows = variance.is(OEQ, INFINITY);
    reach = reach.unless(reach.is(UNO, 0.0), 1.0);
    Real change =
        findChange(op, operands, index, operand, reach, result, number);
    Real radius = change * (jumps ? kJump : 1 / kRadii);
    if (!type.isF64())
      radius = change * (variance.sqrt() / reach.max(1.0)).min(kJump);
    radius = radius.unless(overflows, change * kJump);
    if (isWhole)
      radius = radius.max(change.min(1.0) * kJump);
    Real part = type.isInteger(1) && !isReal ? (change * kJump).square()
                                             : radius.square();
    part = part.unless(part.is(OEQ, INFINITY), NAN);
    if (!type.isInteger(1))
      part = part.unless(variance.is(UNO, 0.0), NAN);
    // Between the two ends may lie a pole, or much of a period.
    if (isa<math::SinOp, math::CosOp, math::TanOp>(op))
      part = part.unless(reach.is(OGE, 1.0), NAN);
    if (isa<arith::RemFOp>(op)) {
      Real period = toReal(operands[1].value).abs(),
           turns =
               index ? reach * toReal(operands[0].value).abs() / period : reach;
      part = part.unless((turns * 4.0).is(OGE, period), NAN);
    }
    if (isa<arith::DivFOp>(op) && index == 1)
      part = part.unless(reach.is(OGE, toReal(operand.value).abs()), NAN);
    total = total ? part + total : part;
  }
  return total;
}

/// The variance of a result before it is rounded.
Value ErrorRules::propagate(Operation *op, ArrayRef<Tracked> operands,
                            Value result, unsigned number) {
  if (operands.empty())
    return nullptr;
  const Tracked &a = operands.front(), &b = operands.back();
  if (isa<arith::CmpFOp, arith::CmpIOp>(op))
    return compare(op, a, b);
  if (isa<arith::SelectOp>(op))
    return select(op, operands);
  if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
          arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
          arith::MinUIOp>(op)) {
    Value takesFirst = toReal(result).is(OEQ, toReal(a.value));
    observe(op, takesFirst);
    return choose(a, b, takesFirst);
  }
  if (isa<arith::ExtFOp, arith::TruncFOp, arith::NegFOp, math::AbsFOp,
          math::AbsIOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
          arith::IndexCastOp, arith::IndexCastUIOp, arith::SIToFPOp,
          arith::UIToFPOp>(op))
    return a.variance;
  bool multiplies = isa<arith::MulFOp, arith::MulIOp>(op);
  if (!multiplies &&
      !isa<arith::AddFOp, arith::SubFOp, arith::AddIOp, arith::SubIOp>(op))
    return probe(op, operands, result, number);
  Value total;
  for (auto [own, other] : {std::pair(a, b), {b, a}}) {
    if (!own.variance)
      continue;
    Real part = toReal(own.variance);
    if (multiplies)
      part = part * (toReal(other.value).square() + getVariance(other));
    total = total ? part + total : part;
  }
  // The same error twice is four times the variance, not two.
  return total && op->getOperand(0) == op->getOperand(1) ? toReal(total) * 2.0
                                                         : total;
}

/// What a right kernel adds to the rounding of `value`, the result of `op`.
ErrorRules::Real ErrorRules::getExtraVariance(Operation *op,
                                              ArrayRef<Tracked> operands,
                                              Real value) {
  if (isa<arith::MulFOp>(op))
    return (value * findLeeway(op, leeway)).square();
  Real extra = toReal(getConstant(0));
  // The Cube unit starts a sum from its bias, and rounds that with each term.
  if (isa<arith::AddFOp, arith::SubFOp>(op) && !isInReduction(op))
    for (unsigned side : {0, 1})
      if (double terms = countSummedTerms(op->getOperand(side)))
        extra =
            extra + (toReal(operands[1 - side].value) * kUnitOfF32).square() *
                        (terms / 2);
  if (!isComposed(op))
    return extra;
  constexpr double steps = 3;
  Real size = value.abs(), radius = size * (steps * kUnitOfF32);
  // These are the exponential of a multiple of a logarithm.
  if (isa<math::PowFOp, math::FPowIOp, math::CbrtOp>(op))
    radius =
        radius + size * (size.max(0x1p-149).log().abs() * 2.0 * kUnitOfF32);
  // Near zero: tanh is 1 - 2 / (e^2x + 1), and erf is a fit within 1.5e-7.
  if (isa<math::TanhOp, math::ErfOp, math::ErfcOp, math::SinOp, math::CosOp,
          math::TanOp, math::AcosOp>(op))
    radius = radius + steps * kUnitOfF32;
  return radius.square();
}

Value ErrorRules::round(Operation *op, ArrayRef<Tracked> operands,
                        Tracked result, Type type, bool isTerm) {
  FloatFormat format(type);
  Real value = toReal(result.value), size = value.abs(),
       radius = size.max(format.leastNormal) * format.unit,
       own = radius.square();
  if (isTerm) {
    own = findLeeway(op, leeway) ? own + getExtraVariance(op, operands, value)
                                 : own;
    return result.variance ? own + result.variance : own;
  }
  Real earlier = toReal(getVariance(result));
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::TruncFOp,
          arith::SIToFPOp, arith::UIToFPOp>(op)) {
    // Veltkamp's split leaves the bits that the type has.
    Real scaled = value * (0x1p53 * format.unit + 1);
    Value fits = arith::AndIOp::create(
        builder, (scaled - (scaled - value)).is(OEQ, value),
        size.unless(size.is(OEQ, 0.0), 1.0).is(OGE, format.leastNormal));
    // A loop may add the same each time, and then rounds the same way too.
    if (isa<arith::AddFOp, arith::SubFOp>(op) &&
        op->getParentOfType<scf::ForOp>())
      own = own + earlier.sqrt() * radius * (2 / kRadii);
    own = own.unless(arith::AndIOp::create(builder, fits, earlier.is(OEQ, 0.0)),
                     0.0);
  } else {
    // A division, say, may multiply by a reciprocal and so round twice.
    own = own * 2.0;
  }
  Real total = (own + getExtraVariance(op, operands, value))
                   .unless(value.is(UNO, 0.0), 0.0) +
               earlier;
  // A kernel may overflow as the source's type does, or keep a wider value.
  return total
      .unless(arith::AndIOp::create(builder, size.is(OGE, format.overflow),
                                    total.is(ORD, 0.0)),
              INFINITY)
      .unless(size.is(OEQ, INFINITY), 0.0);
}

/// Whether a result of `op` in a float type may need rounding.
static bool rounds(Operation *op) {
  return op->getNumOperands() &&
         !isa<arith::ExtFOp, arith::NegFOp, arith::SelectOp, arith::BitcastOp,
              arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
              arith::MinNumFOp, math::AbsFOp, math::CopySignOp, math::FloorOp,
              math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(
             op);
}

SmallVector<Tracked, 1>
ErrorRules::apply(Operation *op, ArrayRef<Tracked> given, bool isTerm) {
  SmallVector<Tracked> operands(given);
  Value undefined = findUndefined(op, operands);
  SmallVector<Tracked, 1> results;
  for (Value value :
       evaluate(op, llvm::map_to_vector(
                        operands, [](Tracked own) { return own.value; }))) {
    Type type = op->getResult(results.size()).getType();
    Tracked result{value, propagate(op, operands, value, results.size())};
    if (isa<FloatType>(type) && rounds(op))
      result.variance = round(op, operands, result, type, isTerm);
    results.push_back(undefined ? forgetIf(undefined, result) : result);
  }
  return results;
}

SmallVector<Value> ErrorRules::addTerm(ValueRange sum, Tracked term) {
  Real total = toReal(sum[0]) + term.value;
  return {total, term.variance ? toReal(sum[1]) + term.variance : sum[1],
          toReal(term.value).square() + sum[2], total.square() + sum[3]};
}

Value ErrorRules::finishSum(ValueRange sum, Value count, Type type) {
  // The Cube unit and the Vector unit's reductions add in f32. Only a short
  // sum, as of a pooling window, is worth doing in a narrower type.
  constexpr double mostNarrowTerms = 16;
  FloatFormat format(type);
  Real value = toReal(sum[0]), squares = toReal(sum[2]), terms = toReal(count);
  // With equal terms, `peak` is the square of the sum and `sameness` is 1.
  Real peak = toReal(sum[3]) * 3.0 / terms,
       gain = (peak.max(value.square()) / squares)
                  .unless(squares.is(OEQ, 0.0), 0.0),
       sameness = (gain / terms).min(1.0);
  // Terms of one sign keep an error that they share, where others cancel it.
  // Equal ones share all of it, and others are taken to share half.
  Real coherence = (gain * sameness.square().square().max(0.25)).max(1.0);
  Real unit = toReal(getConstant(kUnitOfF32))
                  .unless(terms.is(OLE, mostNarrowTerms), format.unit);
  // The partial sums of this order, and the typical ones of any other.
  Real partialSums = squares * terms / 4.0 + sum[3];
  // Equal terms round the same way each time, and their errors grow with their
  // number. Beyond this many, only a kernel that adds in blocks is right.
  constexpr double mostInARow = 8192;
  partialSums =
      partialSums +
      sameness.sqrt() * peak * (terms.min(mostInARow) / (4 * kRadii)).square();
  Real own = (value.abs().max(format.leastNormal) * format.unit).square();
  Real total = coherence * sum[1] + unit.square() * partialSums +
               own.unless(squares.is(OEQ, 0.0), 0.0);
  return total.unless(value.abs().is(OGE, format.overflow), INFINITY)
      .unless(value.abs().is(OEQ, INFINITY), 0.0);
}

} // namespace mlir::ascend
