// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises the body of a matmul or a convolution.

#include "Products.h"
#include "Analysis/TensorOps.h"

namespace mlir::ascend {

static Value skipWidening(Value value) {
  while (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp,
                         arith::SIToFPOp, arith::ExtUIOp, arith::UIToFPOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static OpOperand *findInput(linalg::LinalgOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(skipWidening(value));
  if (!argument || argument.getOwner() != op.getBlock() ||
      argument.getArgNumber() >= op.getNumDpsInputs())
    return nullptr;
  return op.getMatchingOpOperand(argument);
}

static std::optional<SumOfProducts::Factor> matchFactor(linalg::LinalgOp op,
                                                        Value value) {
  SumOfProducts::Factor factor;
  if (auto difference = skipWidening(value).getDefiningOp<arith::SubIOp>()) {
    OpOperand *input = findInput(op, difference.getRhs());
    auto zeroPoint = dyn_cast_or_null<IntegerAttr>(getSplatValue(
        input ? input->get() : skipWidening(difference.getRhs())));
    if (!zeroPoint || difference.getType().isInteger(8))
      return std::nullopt;
    factor.zeroPoint = zeroPoint.getInt();
    value = difference.getLhs();
  }
  factor.operand = findInput(op, value);
  if (!factor.operand || !isa<TensorType>(factor.operand->get().getType()))
    return std::nullopt;
  return factor;
}

std::optional<SumOfProducts> SumOfProducts::match(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.hasDynamicShape() ||
      op.getNumDpsInits() != 1)
    return std::nullopt;
  std::optional<Combiner> sum = matchCombiner(op, 0);
  Operation *product = sum && sum->kind == Reduction::Add
                           ? skipWidening(sum->term).getDefiningOp()
                           : nullptr;
  // A narrow integer product wraps before it is summed.
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) ||
      !op.getNumReductionLoops() ||
      (isa<arith::MulIOp>(product) &&
       product->getResult(0).getType() != sum->term.getType() &&
       product->getResult(0).getType().getIntOrFloatBitWidth() <= CHAR_BIT))
    return std::nullopt;
  auto lhs = matchFactor(op, product->getOperand(0)),
       rhs = matchFactor(op, product->getOperand(1));
  if (!lhs || !rhs || lhs->operand == rhs->operand)
    return std::nullopt;
  if (lhs->operand->getOperandNumber() > rhs->operand->getOperandNumber())
    std::swap(lhs, rhs);

  Type left = getElementTypeOrSelf(lhs->operand->get()),
       right = getElementTypeOrSelf(rhs->operand->get());
  // Unless both are only widened from one type, they are converted first.
  auto has = [&]<typename... Ops>() {
    return llvm::any_of(*op.getBlock(), llvm::IsaPred<Ops...>);
  };
  Type element =
      left == right && !has.operator()<arith::TruncFOp, arith::SIToFPOp>()
          ? left
          : product->getResult(0).getType();
  if (has.operator()<arith::ExtUIOp, arith::UIToFPOp>() ||
      (isa<FloatType>(element) && (lhs->zeroPoint || rhs->zeroPoint)) ||
      isa<FloatType>(element) != isa<FloatType>(sum->term.getType()))
    return SumOfProducts{*lhs, *rhs};
  std::optional<ElementKind> kind = findElementKind(element);
  return SumOfProducts{*lhs, *rhs,
                       kind && getCubeMode(*kind, false) &&
                               kind != ElementKind::F4E2M1
                           ? element
                           : Type()};
}

Type SumOfProducts::getProductType(Type wanted) const {
  return isa<FloatType>(element) && (wanted.isF16() || wanted.isBF16())
             ? wanted
             : getAccumulatorType(element);
}

bool holdsAddend(Value destination) {
  return !isZeroSplat(destination) &&
         !destination.getDefiningOp<tensor::EmptyOp>();
}

} // namespace mlir::ascend
