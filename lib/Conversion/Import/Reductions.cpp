// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites reductions that would go one step at a time as maxima and minima.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

namespace mlir::ascend {

/// The vector unit reduces numbers only, so "all" becomes a minimum of ones and
/// zeros, and "any" a maximum.
static Value reduceTruthsAsNumbers(TensorBuilder &builder,
                                   linalg::LinalgOp op) {
  Block *body = op.getBlock();
  Operation *step = &body->front();
  if (!op.getNumReductionLoops() || body->getNumArguments() != 2 ||
      body->getOperations().size() != 2 ||
      !isa<arith::AndIOp, arith::OrIOp>(step) ||
      !step->getResult(0).getType().isInteger(1) ||
      !std::ranges::is_permutation(
          llvm::to_vector(step->getOperands()),
          llvm::to_vector_of<Value>(body->getArguments())) ||
      body->getTerminator()->getOperand(0) != step->getResult(0) ||
      !isa<TensorType>(op->getOperand(0).getType()))
    return nullptr;
  bool isAll = isa<arith::AndIOp>(step);
  Type number = builder.getF16Type();
  auto getNumber = [&](OpBuilder &at, double value) -> Value {
    return arith::ConstantOp::create(at, op.getLoc(),
                                     at.getFloatAttr(number, value));
  };
  Value truths = op->getOperand(0), init = op->getOperand(1);
  Value terms =
      builder.map(truths, {}, getShape(truths), number,
                  [&](ImplicitLocOpBuilder &inner, ValueRange values) {
                    Value one = getNumber(inner, 1);
                    return arith::SelectOp::create(inner, values[0], one,
                                                   getNumber(inner, 0));
                  });
  Value neutral = getNumber(builder, isAll ? INFINITY : -INFINITY);
  Value start = linalg::FillOp::create(builder, neutral,
                                       builder.empty(getShape(init), number))
                    .getResult(0);
  auto extreme = linalg::GenericOp::create(
      builder, start.getType(), terms, start, op.getIndexingMapsArray(),
      op.getIteratorTypesArray(),
      [&](OpBuilder &inner, Location loc, ValueRange values) {
        linalg::YieldOp::create(
            inner, loc,
            arith::getReductionOp(
                getCombinerKind(isAll ? Reduction::Min : Reduction::Max,
                                number),
                inner, loc, values[0], values[1]));
      });
  return builder.map(
      {extreme.getResult(0), init}, {}, getShape(init), builder.getI1Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) -> Value {
        Value holds = arith::CmpFOp::create(inner, arith::CmpFPredicate::OGT,
                                            values[0], getNumber(inner, 0));
        return isAll ? Value(arith::AndIOp::create(inner, holds, values[1]))
                     : arith::OrIOp::create(inner, holds, values[1]);
      });
}

namespace {
/// A reduction that finds the first place of the largest value, or of the
/// smallest.
struct ArgExtreme {
  static std::optional<ArgExtreme> match(linalg::LinalgOp op);

  Reduction kind;
  /// The result that holds the value. The other one holds its place.
  unsigned valueResult, loop;
};
} // namespace

/// Whether `test` says that `term` beats `best`. TOSA adds that the best so far
/// is no NaN.
static std::optional<Reduction> matchImprovement(Value test, Value term,
                                                 Value best) {
  using enum arith::CmpFPredicate;
  if (auto both = test.getDefiningOp<arith::AndIOp>())
    if (auto ordered = both.getRhs().getDefiningOp<arith::CmpFOp>();
        ordered && ordered.getPredicate() == ORD && ordered.getLhs() == best &&
        ordered.getRhs() == best)
      test = both.getLhs();
  auto compare = test.getDefiningOp<arith::CmpFOp>();
  if (!compare || compare.getLhs() != term || compare.getRhs() != best)
    return std::nullopt;
  if (llvm::is_contained({OGT, UGT}, compare.getPredicate()))
    return Reduction::Max;
  return llvm::is_contained({OLT, ULT}, compare.getPredicate())
             ? std::optional(Reduction::Min)
             : std::nullopt;
}

std::optional<ArgExtreme> ArgExtreme::match(linalg::LinalgOp op) {
  if (op->getNumResults() != 2 || op.getNumDpsInputs() != 1 ||
      op.getNumReductionLoops() != 1)
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned valueResult =
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  Value term = op.getBlock()->getArgument(0),
        best = op.getRegionOutputArgs()[valueResult];
  Operation *yield = op.getBlock()->getTerminator();
  auto choice =
      yield->getOperand(!valueResult).getDefiningOp<arith::SelectOp>();
  auto cast = choice ? choice.getTrueValue().getDefiningOp<arith::IndexCastOp>()
                     : nullptr;
  auto index = cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
  // Places are compared in f32, which holds whole numbers up to 2^24.
  if (!index ||
      !linalg::isReductionIterator(
          op.getIteratorTypesArray()[index.getDim()]) ||
      op.getStaticLoopRanges()[index.getDim()] > 1 << 24 ||
      choice.getType().getIntOrFloatBitWidth() < 32 ||
      choice.getFalseValue() != op.getRegionOutputArgs()[!valueResult] ||
      maps[1] != maps[2] || maps[1].isFunctionOfDim(index.getDim()))
    return std::nullopt;
  std::optional<Reduction> kind =
      matchImprovement(choice.getCondition(), term, best);
  std::optional<Combiner> combiner = matchCombiner(op, valueResult);
  auto keep = yield->getOperand(valueResult).getDefiningOp<arith::SelectOp>();
  bool keepsBest =
      (combiner && combiner->kind == kind && combiner->term == term) ||
      (keep && keep.getCondition() == choice.getCondition() &&
       keep.getTrueValue() == term && keep.getFalseValue() == best);
  return kind && keepsBest
             ? std::optional(ArgExtreme{*kind, valueResult,
                                        static_cast<unsigned>(index.getDim())})
             : std::nullopt;
}

/// The extreme first, and then the least place that has it or a NaN.
static SmallVector<Value> findPlaceInTwoPasses(TensorBuilder &builder,
                                               linalg::LinalgOp op,
                                               ArgExtreme found) {
  using enum arith::CmpFPredicate;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto reduce = [&](ValueRange inputs, Value start, Reduction kind,
                    TensorBuilder::Body getTerm) {
    return linalg::GenericOp::create(
               builder, start.getType(), inputs, start,
               ArrayRef(maps).take_front(inputs.size() + 1),
               op.getIteratorTypesArray(),
               [&](OpBuilder &at, Location loc, ValueRange values) {
                 ImplicitLocOpBuilder inner(loc, at);
                 Value term = getTerm(inner, values);
                 linalg::YieldOp::create(
                     inner, arith::getReductionOp(
                                getCombinerKind(kind, term.getType()), inner,
                                loc, term, values.back()));
               })
        .getResult(0);
  };
  Value terms = op->getOperand(0),
        startValue = op.getDpsInits()[found.valueResult],
        startPlace = op.getDpsInits()[!found.valueResult];
  Value extreme = reduce(
      terms, startValue, found.kind,
      [](ImplicitLocOpBuilder &, ValueRange values) { return values[0]; });

  Type f32 = builder.getF32Type(), integer = getElementTypeOrSelf(startPlace);
  Value nowhere =
      arith::ConstantOp::create(builder, builder.getF32FloatAttr(1 << 24));
  Value first = reduce(
      {terms, extreme},
      linalg::FillOp::create(builder, nowhere,
                             builder.empty(getShape(extreme), f32))
          .getResult(0),
      Reduction::Min, [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value place = arith::IndexCastOp::create(
            inner, inner.getI32Type(),
            linalg::IndexOp::create(inner, found.loop));
        Value isExtreme =
            arith::CmpFOp::create(inner, OEQ, values[0], values[1]);
        Value isNaN = arith::CmpFOp::create(inner, UNE, values[0], values[0]);
        Value holds = arith::OrIOp::create(inner, isExtreme, isNaN);
        return arith::SelectOp::create(
            inner, holds, arith::SIToFPOp::create(inner, f32, place), nowhere);
      });
  Value place = builder.map(
      {first, extreme, startValue, startPlace}, {}, getShape(extreme), integer,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value isBeaten =
            arith::CmpFOp::create(inner, UNE, values[1], values[2]);
        return arith::SelectOp::create(
            inner, isBeaten, arith::FPToSIOp::create(inner, integer, values[0]),
            values[3]);
      });
  return found.valueResult ? SmallVector{place, extreme}
                           : SmallVector{extreme, place};
}

SmallVector<Value> rewriteSlowReduction(linalg::LinalgOp op) {
  TensorBuilder builder(op);
  if (Value truth = reduceTruthsAsNumbers(builder, op))
    return {truth};
  std::optional<ArgExtreme> found = ArgExtreme::match(op);
  return found ? findPlaceInTwoPasses(builder, op, *found)
               : SmallVector<Value>();
}

} // namespace mlir::ascend
