// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the error of rounding through scalar ops.

#ifndef ASCEND_EXECUTION_REFERENCE_ERRORRULES_H
#define ASCEND_EXECUTION_REFERENCE_ERRORRULES_H

#include "Reference.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Builders.h"

namespace mlir::ascend {

/// A scalar or a tensor of the reference, with its floats in f64.
struct Tracked {
  Value value;
  /// The square of the radius of its error, in f64; null if it is exact. It is
  /// infinite where the source's type overflows, and NaN where nothing is
  /// known.
  Value variance;
};

/// `type` with f64 for its floats.
Type widen(Type type);

/// The relative error that `product`, an `arith.mulf`, may have beyond its own
/// rounding.
double findLeeway(Operation *product, const Leeway &leeway);

/// The terms of the sum of products that `value` is made of, scaled and shifted
/// at most; 0 if it is none.
double countSummedTerms(Value value);
/// The terms of `sum`, with those of the other trips if tile loops have cut it.
double countWholeTerms(linalg::LinalgOp sum);

/// Writes the ops that compute a scalar and its variance.
class ErrorRules {
public:
  /// Comes with the `i1` that says which way an op of the source went.
  using ChoiceObserver = function_ref<void(Operation *, Value)>;

  ErrorRules(ImplicitLocOpBuilder &builder, const Leeway &leeway,
             ChoiceObserver observe)
      : builder(builder), leeway(leeway), observe(observe) {}

  /// `op` is the source's. A term of a sum is not tested for being exact, which
  /// would take most of a matmul's time.
  SmallVector<Tracked, 1> apply(Operation *op, ArrayRef<Tracked> operands,
                                bool isTerm = false);

  /// A sum so far: its value, and the sums of its terms' variances, of their
  /// squares, and of the squares of its partial sums.
  static constexpr size_t kSumParts = 4;
  SmallVector<Value> addTerm(ValueRange sum, Tracked term);
  /// The variance of a sum of `count` terms in the source's `type`.
  Value finishSum(ValueRange sum, Value count, Type type);

  /// `tracked`, of which nothing is known if `condition` holds.
  Tracked forgetIf(Value condition, Tracked tracked);
  /// Whether the integer `tracked` may be another.
  Value isUncertain(Tracked tracked);
  Value getVariance(Tracked tracked);
  Value getConstant(double number);

private:
  class Real;
  Real toReal(Value number);
  Real getReach(Tracked tracked);
  SmallVector<Value, 1> evaluate(Operation *op, ValueRange operands);
  Value findUndefined(Operation *op, MutableArrayRef<Tracked> operands);
  Value compare(Operation *op, Tracked lhs, Tracked rhs);
  Value choose(Tracked a, Tracked b, Value takesFirst);
  Value select(Operation *op, ArrayRef<Tracked> operands);
  Real findChange(Operation *op, ArrayRef<Tracked> operands, size_t index,
                  Tracked operand, Real reach, Value result, unsigned number);
  Value probe(Operation *op, ArrayRef<Tracked> operands, Value result,
              unsigned number);
  Value propagate(Operation *op, ArrayRef<Tracked> operands, Value result,
                  unsigned number);
  Real getExtraVariance(Operation *op, ArrayRef<Tracked> operands, Real value);
  Value round(Operation *op, ArrayRef<Tracked> operands, Tracked result,
              Type type, bool isTerm);

  ImplicitLocOpBuilder &builder;
  const Leeway &leeway;
  ChoiceObserver observe;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_ERRORRULES_H
