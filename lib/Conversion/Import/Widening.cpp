// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Looks through the casts and scales that front ends put before a product.

#include "Widening.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"

namespace mlir::ascend {

/// The input that `element`, a value in the body of `op`, stands for, if `op`
/// reads that in the order in which it writes.
static Value findPlainInput(linalg::LinalgOp op, Value element) {
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != op.getBlock() ||
      !op.getIndexingMapsArray().back().isIdentity())
    return nullptr;
  OpOperand *input = op.getMatchingOpOperand(argument);
  if (!op.isDpsInput(input) || !isa<TensorType>(input->get().getType()) ||
      getShape(input->get()) != getShape(op->getResult(0)))
    return nullptr;
  for (auto [dim, expr] :
       llvm::enumerate(op.getMatchingIndexingMap(input).getResults()))
    if (getShape(input->get())[dim] != 1 &&
        expr != getAffineDimExpr(dim, op.getContext()))
      return nullptr;
  return input->get();
}

bool isFloatCast(Operation *op) {
  linalg::LinalgOp own = getElementwise(op);
  Operation *step =
      own ? own.getBlock()->getTerminator()->getOperand(0).getDefiningOp()
          : nullptr;
  return isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(step) &&
         findPlainInput(own, step->getOperand(0));
}

static std::optional<double> findConstant(linalg::LinalgOp op, Value element) {
  while (
      isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(element.getDefiningOp()))
    element = element.getDefiningOp()->getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(element);
      argument && argument.getOwner() == op.getBlock())
    element = op.getMatchingOpOperand(argument)->get();
  auto constant = dyn_cast_or_null<FloatAttr>(getSplatValue(element));
  return constant ? std::optional(constant.getValueAsDouble()) : std::nullopt;
}

/// The same view as `op`, of `source`.
static Value repeatView(Operation *op, Value source) {
  TensorBuilder builder(op);
  Type element = getElementTypeOrSelf(source);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (auto copy = dyn_cast<linalg::LinalgOp>(op)) {
    SmallVector<AffineMap> maps = copy.getIndexingMapsArray();
    return builder.map(
        source, maps[0].compose(inversePermutation(maps[1])), shape, element,
        [](ImplicitLocOpBuilder &, ValueRange values) { return values[0]; });
  }
  Operation *view = builder.clone(*op);
  view->setOperand(0, source);
  view->getResult(0).setType(RankedTensorType::get(shape, element));
  return view->getResult(0);
}

Peeled peel(Value tensor, bool takesScales) {
  Operation *op = tensor.getDefiningOp();
  if (!op || !cast<ShapedType>(tensor.getType()).hasStaticShape())
    return {tensor};
  if (isReshape(op) || isCopy(op) || isa<tensor::ExtractSliceOp>(op)) {
    Peeled source = peel(op->getOperand(0), takesScales);
    return {source.value == op->getOperand(0) ? tensor
                                              : repeatView(op, source.value),
            source.scale};
  }
  linalg::LinalgOp own = getElementwise(op);
  if (!own)
    return {tensor};
  double scale = 1;
  Value element = own.getBlock()->getTerminator()->getOperand(0);
  while (Operation *step = element.getDefiningOp()) {
    std::optional<double> factor = takesScales && isa<arith::MulFOp>(step)
                                       ? findConstant(own, step->getOperand(1))
                                       : std::nullopt;
    if (!isa<arith::ExtFOp>(step) && !(factor > 0 && std::isfinite(*factor)))
      return {tensor};
    scale *= factor.value_or(1);
    element = step->getOperand(0);
  }
  Value input = findPlainInput(own, element);
  if (!input)
    return {tensor};
  Peeled source = peel(input, takesScales);
  return {source.value, source.scale * scale};
}

} // namespace mlir::ascend
