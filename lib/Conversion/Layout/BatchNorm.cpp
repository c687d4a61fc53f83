// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Folds what follows a convolution, channel by channel, into its weights.

#include "BatchNorm.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/Weights.h"
#include "Conversion/Import/Widening.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

static Value findPerChannel(TensorBuilder &builder, IndexedTensor operand,
                            AffineExpr channel, int64_t channels) {
  if (TypedAttr splat = getSplatValue(operand.tensor))
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(
                     RankedTensorType::get(channels, splat.getType()), splat));
  if (!isa<TensorType>(operand.tensor.getType()))
    return nullptr;
  operand = operand.skipBroadcasts();
  for (auto [expr, size] :
       llvm::zip_equal(operand.map.getResults(), getShape(operand.tensor)))
    if (size != 1 && expr != channel)
      return nullptr;
  return computeProduct(getShape(operand.tensor)) == channels
             ? builder.reshape(operand.tensor, channels)
             : nullptr;
}

Value findPerChannel(TensorBuilder &builder, Value tensor, int64_t channelDim) {
  return findPerChannel(
      builder,
      {tensor, builder.getMultiDimIdentityMap(getShape(tensor).size())},
      builder.getAffineDimExpr(channelDim), getShape(tensor)[channelDim]);
}

/// The values of the body that depend on `x`, if the result is affine in it,
/// and computed in `element`.
static std::optional<DenseSet<Value>>
findAffineValues(Block *body, Value x, Type element, bool &scales) {
  DenseSet<Value> varying = {x};
  for (Operation &step : body->without_terminator()) {
    auto count = llvm::count_if(step.getOperands(), [&](Value operand) {
      return varying.contains(operand);
    });
    if (isa<linalg::IndexOp>(step))
      return std::nullopt;
    if (!count)
      continue;
    bool isFirst = varying.contains(step.getOperand(0));
    bool isAffine = isa<arith::AddFOp, arith::MulFOp>(step) ||
                    (isa<arith::SubFOp, arith::DivFOp>(step) && isFirst);
    if (count > 1 || !(isa<arith::ExtFOp, arith::TruncFOp>(step) ||
                       (isAffine && step.getResult(0).getType() == element)))
      return std::nullopt;
    scales |= isa<arith::MulFOp, arith::DivFOp>(step);
    varying.insert(step.getResult(0));
  }
  return varying.contains(body->getTerminator()->getOperand(0))
             ? std::optional(varying)
             : std::nullopt;
}

/// Whether each element of the result comes from the same one of `use`.
static bool mapsElementwise(linalg::LinalgOp op, OpOperand &use) {
  if (op.getNumReductionLoops() || op.getNumDpsInits() != 1 ||
      op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) ||
      !op.getIndexingMapsArray().back().isIdentity() ||
      getShape(op->getResult(0)) != getShape(use.get()) || !op.isDpsInput(&use))
    return false;
  for (auto [dim, expr, size] : llvm::enumerate(
           op.getMatchingIndexingMap(&use).getResults(), getShape(use.get())))
    if (size != 1 && expr != getAffineDimExpr(dim, op.getContext()))
      return false;
  return true;
}

/// Takes `op`, which reads `use`, into `affine`; `builder` writes the
/// coefficients.
static bool absorb(ChannelAffine &affine, TensorBuilder &builder,
                   linalg::LinalgOp op, OpOperand &use, int64_t channelDim,
                   bool mayScale) {
  if (!mapsElementwise(op, use))
    return false;
  bool scales = false;
  Type element = getElementTypeOrSelf(op->getResult(0));
  std::optional<DenseSet<Value>> varying = findAffineValues(
      op.getBlock(), op.getMatchingBlockArgument(&use), element, scales);
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  if (!varying || (scales && !mayScale) || !llvm::all_of(captured, isWeight))
    return false;

  int64_t channels = getShape(use.get())[channelDim];

  SmallVector<Value> inputs;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (input != &use && !isWeight(input->get()))
      return false;
    inputs.push_back(
        input == &use
            ? Value()
            : findPerChannel(builder, IndexedTensor::get(op, input),
                             builder.getAffineDimExpr(channelDim), channels));
    if (input != &use && !inputs.back())
      return false;
  }
  // The shift goes through the whole body, and the scale through all but its
  // sums.
  auto apply = [&](Value coefficient, double initial, bool dropsSums) {
    inputs[use.getOperandNumber()] =
        coefficient ? coefficient
                    : arith::ConstantOp::create(
                          builder, DenseElementsAttr::get(
                                       RankedTensorType::get(channels, element),
                                       builder.getFloatAttr(element, initial)));
    return builder.map(
        inputs, {}, channels, element,
        [&](ImplicitLocOpBuilder &inner, ValueRange values) {
          IRMapping mapping;
          mapping.map(op.getBlock()->getArguments(), values);
          for (Operation &step : op.getBlock()->without_terminator()) {
            if ((isa<arith::ExtFOp, arith::TruncFOp>(step) ||
                 (dropsSums && isa<arith::AddFOp, arith::SubFOp>(step))) &&
                varying->contains(step.getResult(0)))
              mapping.map(step.getResult(0),
                          mapping.lookup(step.getOperand(
                              varying->contains(step.getOperand(0)) ? 0 : 1)));
            else
              inner.clone(step, mapping);
          }
          return mapping.lookup(op.getBlock()->getTerminator()->getOperand(0));
        });
  };
  if (scales)
    affine.scale = apply(affine.scale, 1, /*dropsSums=*/true);
  affine.shift = apply(affine.shift, 0, /*dropsSums=*/false);
  return true;
}

ChannelAffine ChannelAffine::follow(Value x, int64_t channelDim, Value shift,
                                    bool mayScale) {
  ChannelAffine affine{
      nullptr, shift, x,
      llvm::to_vector(llvm::seq<int64_t>(std::ssize(getShape(x))))};
  SmallVector<int64_t> order = affine.order;
  for (Value value = x;
       value.hasOneUse() && isa<FloatType>(getElementTypeOrSelf(x));) {
    OpOperand &use = *value.use_begin();
    auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
    if (!op || !op.hasPureTensorSemantics() ||
        op->getBlock() != x.getParentBlock())
      break;
    value = op->getResult(0);
    TensorBuilder builder(op);
    if (std::optional<SmallVector<int64_t>> permutation = getPermutation(op)) {
      order = applyPermutation(order, *permutation);
    } else if (isFloatCast(op)) {
      continue;
    } else if (getElementTypeOrSelf(value) == getElementTypeOrSelf(x) &&
               absorb(affine, builder, op, use,
                      llvm::find(order, channelDim) - order.begin(),
                      mayScale)) {
      affine.last = value;
      affine.order = order;
    } else {
      break;
    }
  }
  return affine;
}

} // namespace mlir::ascend
