// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Composes the functions of `math` from the few that the Vector unit has.

#include "Expressions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"
#include <numbers>

namespace mlir::ascend {

using enum NodeKind;
using Result = std::optional<NodeId>;

/// `coefficients` start with that of the highest power.
NodeId ExpressionBuilder::evaluatePolynomial(NodeId x,
                                             ArrayRef<double> coefficients) {
  NodeId sum = getConstant(nest[x].type, coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = apply(Add, apply(Mul, {sum, x}), coefficient);
  return sum;
}

NodeId ExpressionBuilder::lowerPower(NodeId base, NodeId exponent) {
  Type type = nest[base].type;
  std::optional<double> power = nest[exponent].getNumber();
  if (power == 0.5 || power == -0.5)
    return apply(power == 0.5 ? Sqrt : Rsqrt, base);
  if (power && *power == std::floor(*power) && std::abs(*power) <= 64) {
    NodeId result = getConstant(type, 1);
    for (auto bits = static_cast<unsigned>(std::abs(*power)); bits;
         bits /= 2, base = apply(Mul, {base, base}))
      if (bits % 2)
        result = apply(Mul, {result, base});
    return *power < 0 ? apply(Rec, result) : result;
  }
  exponent = cast(exponent, type);
  NodeId zero = getConstant(type, 0);
  if (power)
    return apply(Exp, apply(Mul, {apply(Ln, base), exponent}));
  // A negative base has a power only with a whole exponent, odd or even.
  NodeId magnitude =
             apply(Exp, apply(Mul, {apply(Ln, apply(Abs, base)), exponent})),
         half = apply(Mul, exponent, 0.5);
  NodeId isOdd =
      compare(Comparison::NE, cast(half, type, Rounding::Floor), half);
  NodeId isWhole =
      compare(Comparison::EQ, cast(exponent, type, Rounding::Floor), exponent);
  NodeId ofNegative =
      select(isWhole, select(isOdd, apply(Mul, magnitude, -1), magnitude),
             getConstant(type, NAN));
  return select(
      compare(Comparison::EQ, exponent, zero), getConstant(type, 1),
      select(compare(Comparison::LT, base, zero), ofNegative, magnitude));
}

NodeId ExpressionBuilder::hasSignBit(NodeId value) {
  Type i32 = builder.getI32Type();
  if (std::optional<double> number = nest[value].getNumber())
    return getConstant(builder.getI1Type(), std::signbit(*number));
  return compare(Comparison::LT, bitcast(value, i32), getConstant(i32, 0));
}

/// Near zero, where the subtraction would cancel, by Taylor's series.
NodeId ExpressionBuilder::lowerExpMinusOne(NodeId x) {
  // Below this, the first term that is left out is under half a unit of f32.
  constexpr double seriesLimit = 0.25;
  NodeId series = evaluatePolynomial(
      x, {1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 0});
  return select(compare(Comparison::LT, apply(Abs, x),
                        getConstant(nest[x].type, seriesLimit)),
                series, apply(Add, apply(Exp, x), -1));
}

/// Kahan's way: the rounding of 1 + x is divided out again.
NodeId ExpressionBuilder::lowerLogOfOnePlus(NodeId x) {
  NodeId sum = apply(Add, x, 1), kept = apply(Add, sum, -1),
         log = apply(Ln, sum);
  NodeId corrected = select(compare(Comparison::EQ, kept, x), log,
                            apply(Mul, {log, apply(Div, {x, kept})}));
  return select(compare(Comparison::EQ, kept, getConstant(nest[x].type, 0)), x,
                corrected);
}

/// Abramowitz and Stegun 7.1.26, which is within 1.5e-7.
NodeId ExpressionBuilder::lowerErf(NodeId x) {
  NodeId t = apply(Rec, apply(Add, apply(Mul, apply(Abs, x), 0.3275911), 1));
  NodeId sum = evaluatePolynomial(t, {-1.061405429, 1.453152027, -1.421413741,
                                      0.284496736, -0.254829592, 0});
  NodeId magnitude = apply(
      Add, apply(Mul, {sum, apply(Exp, apply(Mul, apply(Mul, {x, x}), -1))}),
      1);
  return select(compare(Comparison::LT, x, getConstant(nest[x].type, 0)),
                apply(Mul, magnitude, -1), magnitude);
}

/// sin(x + quarterTurns * pi / 2), by Taylor's series after removing half
/// turns.
NodeId ExpressionBuilder::lowerSine(NodeId x, double quarterTurns) {
  using std::numbers::pi;
  Type type = nest[x].type;
  NodeId turns = cast(apply(Add, apply(Mul, x, 1 / pi), quarterTurns / 2), type,
                      Rounding::Even);
  NodeId taken = apply(Sub, turns, quarterTurns / 2);
  // The first part of pi has so few bits that its multiples are exact.
  constexpr double coarsePi = 3.140625;
  NodeId rest = apply(Sub, {apply(Sub, {x, apply(Mul, taken, coarsePi)}),
                            apply(Mul, taken, pi - coarsePi)});
  NodeId series = evaluatePolynomial(
      apply(Mul, {rest, rest}),
      {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1});
  NodeId half = apply(Mul, turns, 0.5);
  NodeId sign = apply(
      Add,
      apply(Mul, apply(Sub, {half, cast(half, type, Rounding::Floor)}), -4), 1);
  return apply(Mul, {apply(Mul, {series, rest}), sign});
}

NodeId ExpressionBuilder::withSignOf(NodeId x, NodeId size) {
  return select(compare(Comparison::LT, x, getConstant(nest[x].type, 0)),
                apply(Mul, size, -1), size);
}

NodeId ExpressionBuilder::lowerRoot(NodeId x, double sign) {
  return apply(Sqrt, apply(Add, apply(Mul, apply(Mul, {x, x}), sign), 1));
}

/// Abramowitz and Stegun 4.4.49 on [0, 1], and its reflection beyond.
NodeId ExpressionBuilder::lowerArctangent(NodeId x) {
  NodeId size = apply(Abs, x), t = apply(Min, {size, apply(Rec, size)});
  NodeId angle = apply(
      Mul, {t, evaluatePolynomial(apply(Mul, {t, t}),
                                  {0.0028662257, -0.0161657367, 0.0429096138,
                                   -0.0752896400, 0.1065626393, -0.1420889944,
                                   0.1999355085, -0.3333314528, 1})});
  return withSignOf(
      x,
      select(compare(Comparison::GT, size, getConstant(nest[x].type, 1)),
             apply(Add, apply(Mul, angle, -1), std::numbers::pi / 2), angle));
}

Result ExpressionBuilder::lowerTrigonometric(Operation *op,
                                             ArrayRef<NodeId> operands) {
  Type f32 = builder.getF32Type();
  NodeId x = cast(operands.front(), f32), zero = getConstant(f32, 0);
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](math::SinOp) { return lowerSine(x, 0); })
      .Case([&](math::CosOp) { return lowerSine(x, 1); })
      .Case([&](math::TanOp) {
        return apply(Div, {lowerSine(x, 0), lowerSine(x, 1)});
      })
      .Case([&](math::AtanOp) { return lowerArctangent(x); })
      .Case([&](math::Atan2Op) {
        NodeId run = cast(operands[1], f32),
               pi = getConstant(f32, std::numbers::pi),
               angle = lowerArctangent(select(compare(Comparison::EQ, x, zero),
                                              zero, apply(Div, {x, run})));
        return select(
            hasSignBit(run),
            apply(Add,
                  {angle, select(hasSignBit(x),
                                 getConstant(f32, -std::numbers::pi), pi)}),
            angle);
      })
      .Case([&](math::AsinOp) {
        return lowerArctangent(apply(Div, {x, lowerRoot(x, -1)}));
      })
      .Case([&](math::AcosOp) {
        return apply(
            Add,
            apply(Mul, lowerArctangent(apply(Div, {x, lowerRoot(x, -1)})), -1),
            std::numbers::pi / 2);
      })
      .Default(std::nullopt);
}

Result ExpressionBuilder::lowerHyperbolic(Operation *op, NodeId x) {
  Type f32 = builder.getF32Type();
  // The half is taken in the exponent, so that it overflows no sooner than
  // sinh.
  auto getHalfExp = [&](NodeId y) {
    return apply(Exp, apply(Add, y, -std::numbers::ln2));
  };
  // From here on 1 vanishes beside the square, which would soon overflow.
  constexpr double large = 0x1p12;
  auto unlessLarge = [&](NodeId size, NodeId inverse) {
    return select(compare(Comparison::LT, size, getConstant(f32, large)),
                  inverse, apply(Add, apply(Ln, size), std::numbers::ln2));
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](math::TanhOp) {
        NodeId share = apply(Rec, apply(Add, apply(Exp, apply(Mul, x, 2)), 1));
        return apply(Add, apply(Mul, share, -2), 1);
      })
      .Case([&](math::AsinhOp) {
        NodeId size = apply(Abs, x),
               excess = apply(
                   Div, {apply(Mul, {x, x}), apply(Add, lowerRoot(x, 1), 1)});
        return withSignOf(
            x,
            unlessLarge(size, lowerLogOfOnePlus(apply(Add, {size, excess}))));
      })
      .Case([&](math::AcoshOp) {
        NodeId above = apply(Add, x, -1),
               root = apply(
                   Mul, {apply(Sqrt, above), apply(Sqrt, apply(Add, x, 1))});
        return unlessLarge(x, lowerLogOfOnePlus(apply(Add, {above, root})));
      })
      .Case([&](math::AtanhOp) {
        NodeId size = apply(Abs, x),
               ratio = apply(Div, {apply(Mul, size, 2),
                                   apply(Add, apply(Mul, size, -1), 1)});
        return withSignOf(x, apply(Mul, lowerLogOfOnePlus(ratio), 0.5));
      })
      .Case([&](math::SinhOp) {
        NodeId minus = apply(Mul, x, -1),
               nearZero = apply(
                   Mul,
                   apply(Sub, {lowerExpMinusOne(x), lowerExpMinusOne(minus)}),
                   0.5);
        return select(
            compare(Comparison::LT, apply(Abs, x), getConstant(f32, 1)),
            nearZero, apply(Sub, {getHalfExp(x), getHalfExp(minus)}));
      })
      .Case([&](math::CoshOp) {
        return apply(Add, {getHalfExp(x), getHalfExp(apply(Mul, x, -1))});
      })
      .Default(std::nullopt);
}

/// These work in f32: their steps would lose too much in a 16-bit type.
Result ExpressionBuilder::lowerMath(Operation *op, ArrayRef<NodeId> operands) {
  Type type = nest[operands.front()].type, f32 = builder.getF32Type();
  if (!isa<FloatType>(type))
    return std::nullopt;
  NodeId x = cast(operands.front(), f32);
  Result result =
      TypeSwitch<Operation *, Result>(op)
          .Case([&](math::ErfOp) { return lowerErf(x); })
          .Case([&](math::ErfcOp) {
            return apply(Add, apply(Mul, lowerErf(x), -1), 1);
          })
          .Case([&](math::CbrtOp) {
            return withSignOf(
                x, apply(Exp, apply(Mul, apply(Ln, apply(Abs, x)), 1.0 / 3)));
          })
          .Case([&](math::Exp2Op) {
            return apply(Exp, apply(Mul, x, std::numbers::ln2));
          })
          .Case([&](math::ExpM1Op) { return lowerExpMinusOne(x); })
          .Case([&](math::Log1pOp) { return lowerLogOfOnePlus(x); })
          .Case([&](math::Log2Op) {
            return apply(Mul, apply(Ln, x), std::numbers::log2e);
          })
          .Case([&](math::Log10Op) {
            return apply(Mul, apply(Ln, x), std::numbers::log10e);
          })
          .Case<math::PowFOp, math::FPowIOp>(
              [&](auto) { return lowerPower(x, operands[1]); })
          .Case([&](math::FmaOp) {
            return apply(Add, {apply(Mul, {x, cast(operands[1], f32)}),
                               cast(operands[2], f32)});
          })
          .Case([&](math::ClampFOp) {
            return apply(Min, {apply(Max, {x, cast(operands[1], f32)}),
                               cast(operands[2], f32)});
          })
          .Case([&](math::CopySignOp) {
            return select(hasSignBit(cast(operands[1], f32)),
                          apply(Mul, apply(Abs, x), -1), apply(Abs, x));
          })
          .Case([&](math::IsNaNOp) { return compare(Comparison::NE, x, x); })
          .Case([&](math::IsInfOp) {
            return compare(Comparison::EQ, apply(Abs, x),
                           getConstant(f32, INFINITY));
          })
          .Case([&](math::IsFiniteOp) {
            return compare(Comparison::LT, apply(Abs, x),
                           getConstant(f32, INFINITY));
          })
          .Default([&](Operation *) {
            Result angle = lowerTrigonometric(op, operands);
            return angle ? angle : lowerHyperbolic(op, x);
          });
  return result ? Result(cast(*result, op->getResult(0).getType()))
                : std::nullopt;
}

} // namespace mlir::ascend
