// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites a search for the first place where a test holds, as in pooling with
// indices, as a minimum.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {

/// `index` in terms of the loops; null if it is no sum of multiples of them.
static AffineExpr getLinearForm(Value index) {
  if (APInt number; matchPattern(index, m_ConstantInt(&number)))
    return getAffineConstantExpr(number.getSExtValue(), index.getContext());
  Operation *op = index.getDefiningOp();
  if (auto loop = dyn_cast_or_null<linalg::IndexOp>(op))
    return getAffineDimExpr(loop.getDim(), index.getContext());
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return {};
  AffineExpr a = getLinearForm(op->getOperand(0)),
             b = getLinearForm(op->getOperand(1));
  if (!a || !b)
    return {};
  AffineExpr result = isa<arith::AddIOp>(op)   ? a + b
                      : isa<arith::SubIOp>(op) ? a - b
                                               : a * b;
  return result.isPureAffine() ? result : AffineExpr();
}

/// The least and the greatest value of `place`, if it grows with every step of
/// the reduction.
static std::optional<std::pair<int64_t, int64_t>>
getRangeIfGrowing(AffineExpr place, linalg::LinalgOp op) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges(), point(sizes.size());
  AffineMap map = AffineMap::get(sizes.size(), 0, place);
  int64_t start = map.compose(point)[0], least = start, most = start, inner = 0;
  for (size_t loop = sizes.size(); loop-- > 0;) {
    point[loop] = 1;
    int64_t step = map.compose(point)[0] - start,
            span = step * (sizes[loop] - 1);
    point[loop] = 0;
    (span < 0 ? least : most) += span;
    if (sizes[loop] > 1 &&
        linalg::isReductionIterator(op.getIteratorTypesArray()[loop]) &&
        step < std::exchange(inner, inner + span))
      return std::nullopt;
  }
  return std::pair(least, most);
}

Value findFirstMatchAsMinimum(TensorBuilder &builder, linalg::LinalgOp op) {
  if (op->getNumResults() != 1 || !op.getNumReductionLoops())
    return nullptr;
  // so_far == none ? (holds ? place : so_far) : so_far
  Value soFar = op.getRegionOutputArgs()[0], start = op.getDpsInits()[0], holds,
        index;
  auto none = dyn_cast_or_null<IntegerAttr>(getSplatValue(start));
  auto keep = op.getBlock()
                  ->getTerminator()
                  ->getOperand(0)
                  .getDefiningOp<arith::SelectOp>();
  auto isOpen =
      keep ? keep.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  auto isSoFar = matchers::m_Val(soFar);
  if (!none || !isOpen || isOpen.getPredicate() != arith::CmpIPredicate::eq ||
      isOpen.getLhs() != soFar || getSplatValue(isOpen.getRhs()) != none ||
      !soFar.hasNUses(3) || !isOpen->hasOneUse() ||
      keep.getFalseValue() != soFar || !keep.getTrueValue().hasOneUse() ||
      none.getValue().getBitWidth() < 32 ||
      !matchPattern(keep.getTrueValue(),
                    m_Op<arith::SelectOp>(
                        matchers::m_Any(&holds),
                        m_Op<arith::IndexCastOp>(matchers::m_Any(&index)),
                        isSoFar)))
    return nullptr;
  // Every chip is fastest on floats, which count exactly up to here.
  constexpr int64_t beyond = 1 << 24;
  AffineExpr place = getLinearForm(index);
  auto range = place ? getRangeIfGrowing(place, op) : std::nullopt;
  if (!range || range->first <= -beyond || range->second >= beyond)
    return nullptr;

  auto getReal = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(
        builder, builder.getF32FloatAttr(static_cast<float>(number)));
  };
  Value nowhere = getReal(beyond), noneAsReal = getReal(none.getInt());
  Value all = builder.fill(getShape(start), builder.getF32FloatAttr(beyond));
  auto write = [&](OpBuilder &at, Location loc, ValueRange values) {
    ImplicitLocOpBuilder inner(loc, at);
    IRMapping mapping;
    mapping.map(op.getRegionInputArgs(), values);
    for (Operation &step : op.getBlock()->without_terminator())
      if (!llvm::is_contained(step.getOperands(), soFar))
        inner.clone(step, mapping);
    Value real = arith::SIToFPOp::create(
        inner, inner.getF32Type(),
        arith::IndexCastOp::create(inner, inner.getI32Type(),
                                   mapping.lookupOrDefault(index)));
    // A place that equals `none` leaves the search open.
    if (range->first <= none.getInt() && none.getInt() <= range->second)
      real = arith::SelectOp::create(
          inner,
          arith::CmpFOp::create(inner, arith::CmpFPredicate::OEQ, real,
                                noneAsReal),
          nowhere, real);
    real = arith::SelectOp::create(inner, mapping.lookupOrDefault(holds), real,
                                   nowhere);
    linalg::YieldOp::create(
        inner,
        arith::MinimumFOp::create(inner, real, values.back()).getResult());
  };
  Value first =
      linalg::GenericOp::create(builder, all.getType(), op.getDpsInputs(), all,
                                op.getIndexingMapsArray(),
                                op.getIteratorTypesArray(), write)
          .getResult(0);
  return builder.map(
      first, {}, getShape(first), none.getType(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value isFound = arith::CmpFOp::create(inner, arith::CmpFPredicate::OLT,
                                              values[0], nowhere);
        Value found = arith::FPToSIOp::create(
            inner, inner.getI32Type(),
            arith::SelectOp::create(inner, isFound, values[0], noneAsReal));
        return convertScalarToDtype(inner, inner.getLoc(), found,
                                    none.getType(), /*isUnsignedCast=*/false);
      });
}

} // namespace mlir::ascend
