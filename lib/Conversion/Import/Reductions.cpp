// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites reductions that would go one step at a time as maxima and minima, or
// as a tree.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

/// The op of a reduction's body that is all there is to it, and combines a term
/// with the result so far; null if there is none.
static Operation *findOnlyStep(linalg::LinalgOp op) {
  Block *body = op.getBlock();
  Operation *step = &body->front();
  bool isOnly = op.getNumReductionLoops() && body->getNumArguments() == 2 &&
                body->getOperations().size() == 2 &&
                step->getNumResults() == 1 &&
                std::ranges::is_permutation(
                    llvm::to_vector(step->getOperands()),
                    llvm::to_vector_of<Value>(body->getArguments())) &&
                body->getTerminator()->getOperand(0) == step->getResult(0) &&
                isa<TensorType>(op->getOperand(0).getType());
  return isOnly ? step : nullptr;
}

static Value takeStep(ImplicitLocOpBuilder &builder, Operation *step, Value a,
                      Value b) {
  return static_cast<OpBuilder &>(builder)
      .create(builder.getLoc(), step->getName().getIdentifier(), {a, b},
              a.getType())
      ->getResult(0);
}

/// The vector unit reduces signed numbers only, and floats hold short unsigned
/// ones exactly. "All" is a minimum of ones and zeros, and "any" a maximum.
static Value reduceUnsignedAsFloats(TensorBuilder &builder, linalg::LinalgOp op,
                                    Operation *step) {
  Type element = step->getResult(0).getType();
  bool isTruth = element.isInteger(1);
  if (isTruth ? !isa<arith::AndIOp, arith::OrIOp>(step)
              : !isa<arith::MinUIOp, arith::MaxUIOp>(step) ||
                    !(element.isInteger(8) || element.isInteger(16)))
    return nullptr;
  bool isLeast = isa<arith::AndIOp, arith::MinUIOp>(step);
  Type number =
      element.isInteger(16) ? Type(builder.getF32Type()) : builder.getF16Type();
  auto getNumber = [&](OpBuilder &at, double value) -> Value {
    return arith::ConstantOp::create(at, op.getLoc(),
                                     at.getFloatAttr(number, value));
  };
  Value source = op->getOperand(0), init = op->getOperand(1);
  Value terms =
      builder.map(source, {}, getShape(source), number,
                  [&](ImplicitLocOpBuilder &inner, ValueRange values) -> Value {
                    if (!isTruth)
                      return arith::UIToFPOp::create(inner, number, values[0]);
                    Value one = getNumber(inner, 1);
                    return arith::SelectOp::create(inner, values[0], one,
                                                   getNumber(inner, 0));
                  });
  Value neutral = getNumber(builder, isLeast ? INFINITY : -INFINITY);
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
                getCombinerKind(isLeast ? Reduction::Min : Reduction::Max,
                                number),
                inner, loc, values[0], values[1]));
      });
  return builder.map(
      {extreme.getResult(0), init}, {}, getShape(init), element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value found =
            isTruth
                ? Value(arith::CmpFOp::create(inner, arith::CmpFPredicate::OGT,
                                              values[0], getNumber(inner, 0)))
                : arith::FPToUIOp::create(inner, element, values[0]);
        return takeStep(inner, step, found, values[1]);
      });
}

namespace {
/// A reduction that finds a place of the largest value, or of the smallest.
struct ArgExtreme {
  static std::optional<ArgExtreme> match(linalg::LinalgOp op);

  Reduction kind;
  /// The result that holds the value. The other one holds its place.
  unsigned valueResult, loop;
  /// Of equal values, the last wins.
  bool takesLast;
};
} // namespace

/// Whether `test` says that `term` beats `best`. TOSA adds that the best so far
/// is no NaN.
static std::optional<std::pair<Reduction, bool>>
matchImprovement(Value test, Value term, Value best) {
  if (auto both = test.getDefiningOp<arith::AndIOp>())
    if (auto ordered = both.getRhs().getDefiningOp<arith::CmpFOp>();
        ordered && ordered.getPredicate() == arith::CmpFPredicate::ORD &&
        ordered.getLhs() == best && ordered.getRhs() == best)
      test = both.getLhs();
  Operation *compare = test.getDefiningOp();
  if (!isa_and_nonnull<arith::CmpFOp, arith::CmpIOp>(compare))
    return std::nullopt;
  bool isStraight =
           compare->getOperand(0) == term && compare->getOperand(1) == best,
       isReal = isa<arith::CmpFOp>(compare);
  StringRef predicate =
      isReal ? stringifyEnum(cast<arith::CmpFOp>(compare).getPredicate())
             : stringifyEnum(cast<arith::CmpIOp>(compare).getPredicate());
  if ((!isStraight &&
       (compare->getOperand(0) != best || compare->getOperand(1) != term)) ||
      predicate.size() != 3 || !llvm::is_contained({'g', 'l'}, predicate[1]) ||
      (!isReal && predicate[0] == 'u'))
    return std::nullopt;
  return std::pair((predicate[1] == 'g') == isStraight ? Reduction::Max
                                                       : Reduction::Min,
                   predicate[2] == 'e');
}

std::optional<ArgExtreme> ArgExtreme::match(linalg::LinalgOp op) {
  if (op->getNumResults() != 2 || op.getNumDpsInputs() != 1 ||
      op.getNumReductionLoops() != 1)
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Operation *yield = op.getBlock()->getTerminator();
  for (unsigned valueResult : {0, 1}) {
    Value term = op.getBlock()->getArgument(0),
          best = op.getRegionOutputArgs()[valueResult];
    auto choice =
        yield->getOperand(!valueResult).getDefiningOp<arith::SelectOp>();
    auto cast = choice
                    ? choice.getTrueValue().getDefiningOp<arith::IndexCastOp>()
                    : nullptr;
    auto index = cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
    if (!index ||
        !linalg::isReductionIterator(
            op.getIteratorTypesArray()[index.getDim()]) ||
        op.getStaticLoopRanges()[index.getDim()] >= INT32_MAX ||
        choice.getFalseValue() != op.getRegionOutputArgs()[!valueResult] ||
        maps[1] != maps[2] || maps[1].isFunctionOfDim(index.getDim()) ||
        term.getType().isInteger(1))
      continue;
    auto improvement = matchImprovement(choice.getCondition(), term, best);
    std::optional<Combiner> combiner = matchCombiner(op, valueResult);
    auto keep = yield->getOperand(valueResult).getDefiningOp<arith::SelectOp>();
    if (improvement &&
        ((combiner && combiner->kind == improvement->first &&
          combiner->term == term) ||
         (keep && keep.getCondition() == choice.getCondition() &&
          keep.getTrueValue() == term && keep.getFalseValue() == best)))
      return ArgExtreme{improvement->first, valueResult,
                        static_cast<unsigned>(index.getDim()),
                        improvement->second};
  }
  return std::nullopt;
}

static Value createEquality(ImplicitLocOpBuilder &builder, Value a, Value b,
                            bool isEqual) {
  if (isa<FloatType>(a.getType()))
    return arith::CmpFOp::create(
        builder,
        isEqual ? arith::CmpFPredicate::OEQ : arith::CmpFPredicate::UNE, a, b);
  return arith::CmpIOp::create(
      builder, isEqual ? arith::CmpIPredicate::eq : arith::CmpIPredicate::ne, a,
      b);
}

/// The extreme first, and then the least or greatest place that has it or a
/// NaN.
static SmallVector<Value> findPlaceInTwoPasses(TensorBuilder &builder,
                                               linalg::LinalgOp op,
                                               ArgExtreme found) {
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
  auto convert = [](ImplicitLocOpBuilder &inner, Value value, Type type) {
    return convertScalarToDtype(inner, inner.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  Value terms = op->getOperand(0),
        startValue = op.getDpsInits()[found.valueResult],
        startPlace = op.getDpsInits()[!found.valueResult];
  // Every chip is fastest on floats, and these hold short integers exactly.
  Type element = getElementTypeOrSelf(terms), compared = element;
  if (element.isInteger() && element.getIntOrFloatBitWidth() <= 16)
    compared = element.isInteger(16) ? Type(builder.getF32Type())
                                     : builder.getF16Type();
  Value start = builder.convert(startValue, compared);
  Value extreme = reduce(terms, start, found.kind,
                         [&](ImplicitLocOpBuilder &inner, ValueRange values) {
                           return convert(inner, values[0], compared);
                         });

  int64_t length = op.getStaticLoopRanges()[found.loop],
          none = found.takesLast ? -1 : length;
  TypedAttr outside =
      length <= 1 << 24
          ? TypedAttr(builder.getF32FloatAttr(static_cast<float>(none)))
          : builder.getI32IntegerAttr(static_cast<int32_t>(none));
  Value nowhere = arith::ConstantOp::create(builder, outside);
  Value first = reduce(
      {terms, extreme}, builder.fill(getShape(extreme), outside),
      found.takesLast ? Reduction::Max : Reduction::Min,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value place = arith::IndexCastOp::create(
            inner, inner.getI32Type(),
            linalg::IndexOp::create(inner, found.loop));
        Value holds = createEquality(inner, convert(inner, values[0], compared),
                                     values[1], true);
        if (isa<FloatType>(element))
          holds = arith::OrIOp::create(
              inner, holds, createEquality(inner, values[0], values[0], false));
        return arith::SelectOp::create(
            inner, holds, convert(inner, place, outside.getType()), nowhere);
      });
  Type integer = getElementTypeOrSelf(startPlace);
  Value place = builder.map(
      {first, extreme, start, startPlace}, {}, getShape(extreme), integer,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value isBeaten =
            found.takesLast
                ? createEquality(inner, values[0], nowhere, false)
                : createEquality(inner, values[1], values[2], false);
        return arith::SelectOp::create(
            inner, isBeaten,
            convert(inner, convert(inner, values[0], inner.getI32Type()),
                    integer),
            values[3]);
      });
  extreme = builder.convert(extreme, element);
  return found.valueResult ? SmallVector{place, extreme}
                           : SmallVector{extreme, place};
}

/// An associative step is taken on whole slices, several into one, until one is
/// left.
static Value reduceAsTree(TensorBuilder &builder, linalg::LinalgOp op,
                          Operation *step) {
  constexpr int64_t slices = 16, shortRow = 64;
  if (!isa<arith::MulFOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
           arith::XOrIOp, arith::MaxUIOp, arith::MinUIOp>(step))
    return nullptr;
  // A tree takes several kernels.
  if (isa<KernelOp>(op->getParentOp()))
    return nullptr;
  IndexedTensor input = IndexedTensor::get(op, &op->getOpOperand(0)),
                result = IndexedTensor::get(op, op.getDpsInitOperand(0));
  SmallVector<unsigned> loops = input.getLoops();
  std::optional<TypedAttr> neutral =
      isa<arith::XOrIOp>(step)
          ? builder.getZeroAttr(step->getResult(0).getType())
          : arith::getNeutralElement(step);
  if (!input.map.isPermutation() || !result.isWhole() || !neutral ||
      llvm::filter_to_vector(loops, [&](unsigned loop) {
        return result.map.isFunctionOfDim(loop);
      }) != result.getLoops())
    return nullptr;
  auto combine = [&](ImplicitLocOpBuilder &inner, ValueRange values) {
    Value all = values.front();
    for (Value value : values.drop_front())
      all = takeStep(inner, step, all, value);
    return all;
  };
  // Slices of short rows would each load all of them, so the reduced dimensions
  // go first.
  auto isReduced = [&](int64_t dim) {
    return !result.map.isFunctionOfDim(input.map.getDimPosition(dim));
  };
  auto order = llvm::to_vector(llvm::seq<int64_t>(input.map.getNumResults()));
  if (getShape(input.tensor).back() < slices * shortRow &&
      computeProduct(getShape(result.tensor)) >= shortRow)
    std::ranges::stable_partition(order, isReduced);
  Value partial = builder.transpose(input.tensor, order);
  for (auto [dim, original] : llvm::enumerate(order)) {
    while (getShape(partial)[dim] > 1 && isReduced(original)) {
      SmallVector<int64_t> sizes(getShape(partial)), offsets(sizes.size()),
          high(offsets);
      int64_t length = sizes[dim], each = ceilDiv(length, slices);
      SmallVector<Value> parts;
      for (; offsets[dim] < length; offsets[dim] += each) {
        sizes[dim] = std::min(each, length - offsets[dim]);
        high[dim] = each - sizes[dim];
        parts.push_back(builder.pad(builder.slice(partial, offsets, sizes),
                                    SmallVector<int64_t>(sizes.size()), high,
                                    *neutral));
      }
      partial = builder.map(parts, {}, getShape(parts.front()),
                            neutral->getType(), combine);
    }
  }
  return builder.map(
      {builder.reshape(partial, getShape(result.tensor)), result.tensor}, {},
      getShape(result.tensor), neutral->getType(), combine);
}

SmallVector<Value> rewriteSlowReduction(linalg::LinalgOp op) {
  TensorBuilder builder(op);
  if (Operation *step = findOnlyStep(op)) {
    if (Value extreme = reduceUnsignedAsFloats(builder, op, step))
      return {extreme};
    if (Value tree = reduceAsTree(builder, op, step))
      return {tree};
  }
  if (Value first = findFirstMatchAsMinimum(builder, op))
    return {first};
  std::optional<ArgExtreme> found = ArgExtreme::match(op);
  return found ? findPlaceInTwoPasses(builder, op, *found)
               : SmallVector<Value>();
}

} // namespace mlir::ascend
