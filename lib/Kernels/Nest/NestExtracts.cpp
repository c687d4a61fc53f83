// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows elements at indices that are computed, and keeps those linear that
// can be.

#include "Analysis/TensorOps.h"
#include "NestBuilder.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using enum NodeKind;
using MaybeLinear = std::optional<LinearIndex>;

/// Cutting a loop in two makes its quotient and its remainder linear.
MaybeLinear NestBuilder::divide(const LinearIndex &dividend, int64_t divisor,
                                bool wantsRemainder) {
  if (divisor <= 0)
    return std::nullopt;
  auto parts = tryDelinearize(
      dividend,
      {std::max<int64_t>(nest.getRange(dividend).second, 0) / divisor + 1,
       divisor});
  return parts ? MaybeLinear((*parts)[wantsRemainder]) : std::nullopt;
}

MaybeLinear NestBuilder::findLinear(NodeId index) const {
  const Node &node = nest[index];
  if (!node.type.isInteger(32) && !node.type.isInteger(64))
    return std::nullopt;
  if (node.kind == Cast)
    return findLinear(node.operands[0]);
  if (std::optional<double> number = node.getNumber();
      number && std::abs(*number) <= INT32_MAX)
    return getConstant(static_cast<int64_t>(*number));
  return node.kind == Index ? MaybeLinear(node.linear) : std::nullopt;
}

MaybeLinear NestBuilder::findLinear(AffineExpr expr,
                                    ArrayRef<LinearIndex> operands,
                                    unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return getConstant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  MaybeLinear lhs = findLinear(cast<AffineBinaryOpExpr>(expr).getLHS(),
                               operands, numDims),
              rhs = findLinear(cast<AffineBinaryOpExpr>(expr).getRHS(),
                               operands, numDims);
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return lhs->add(*rhs);
  if (!lhs || !rhs || rhs->getMask())
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Mul)
    return getConstant(0).add(*lhs, rhs->offset);
  lhs->offset +=
      expr.getKind() == AffineExprKind::CeilDiv ? rhs->offset - 1 : 0;
  return divide(*lhs, rhs->offset, expr.getKind() == AffineExprKind::Mod);
}

MaybeLinear NestBuilder::findLinear(Value index, Body *body, unsigned depth) {
  constexpr unsigned mostSteps = 12;
  Operation *op = index.getDefiningOp();
  if (!index.getType().isIndex() && !index.getType().isInteger(32) &&
      !index.getType().isInteger(64))
    return std::nullopt;
  if (!op || !op->getNumOperands() || !body ||
      op->getBlock() != body->op.getBlock())
    return findLinear(evaluate(index, body));

  // The op, as an affine expression of its operands.
  AffineExpr a, b;
  bindDims(index.getContext(), a, b);
  std::optional<int64_t> constant =
      getConstantIntValue(op->getOperands().back());
  AffineExpr expr =
      TypeSwitch<Operation *, AffineExpr>(op)
          .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
              [&](auto) { return a; })
          .Case([&](arith::AddIOp) { return a + b; })
          .Case([&](arith::SubIOp) { return a - b; })
          .Case([&](arith::MulIOp) { return a * b; })
          .Case<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(
              [&](auto) { return a.floorDiv(b); })
          .Case<arith::RemUIOp, arith::RemSIOp>([&](auto) { return a % b; })
          .Case<arith::ShRUIOp, arith::ShRSIOp>([&](auto) {
            return constant >= 0 && constant < 32
                       ? a.floorDiv(int64_t{1} << *constant)
                       : AffineExpr();
          })
          .Case([&](affine::AffineApplyOp apply) {
            return apply.getMap().getResult(0);
          })
          .Default(AffineExpr());
  if (!expr || depth > mostSteps)
    return std::nullopt;
  SmallVector<LinearIndex> operands;
  for (Value operand : op->getOperands()) {
    MaybeLinear linear = findLinear(operand, body, depth + 1);
    if (!linear || std::max(-nest.getRange(*linear).first,
                            nest.getRange(*linear).second) > INT32_MAX)
      return std::nullopt;
    operands.push_back(std::move(*linear));
  }
  auto apply = dyn_cast<affine::AffineApplyOp>(op);
  return findLinear(expr, operands, apply ? apply.getMap().getNumDims() : 2);
}

/// An index that is in bounds fits 32 bits, and so does the negative one that
/// front ends count from the end.
NodeId NestBuilder::narrowIndex(NodeId index) {
  Type narrow = IntegerType::get(nest[index].type.getContext(), 32);
  Node node = nest[index];
  if (node.kind == Cast && nest[node.operands[0]].type.isInteger(64))
    return narrowIndex(node.operands[0]);
  if (node.kind != Select)
    return expressions.cast(index, narrow);
  Node test = nest[node.operands[0]], wrapped = nest[node.operands[1]];
  NodeId given = node.operands[2];
  std::optional<double> size =
      wrapped.kind == Add && wrapped.operands[0] == given
          ? nest[wrapped.operands[1]].getNumber()
          : std::nullopt;
  if (!size || test.kind != Compare || test.operands[0] != given ||
      nest[test.operands[1]].getNumber() != 0 ||
      cast<ComparisonAttr>(test.attribute).getValue() != Comparison::LT)
    return expressions.cast(index, narrow);
  if (MaybeLinear linear = findLinear(given);
      linear && nest.getRange(*linear).first >= 0)
    return expressions.getIndex(*linear);
  given = expressions.cast(given, narrow);
  NodeId sign =
      expressions.apply(Shr, given, narrow.getIntOrFloatBitWidth() - 1);
  return expressions.apply(Sub, {given, expressions.apply(Mul, sign, *size)});
}

NodeId NestBuilder::evaluateIndex(Value index, Body *body) {
  MaybeLinear linear = findLinear(index, body);
  return linear ? expressions.getIndex(*linear)
                : narrowIndex(evaluate(index, body));
}

NodeId NestBuilder::evaluateAffine(AffineExpr expr, ArrayRef<NodeId> operands,
                                   unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return expressions.getIndex(getConstant(constant.getValue()));
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  NodeId lhs = evaluateAffine(cast<AffineBinaryOpExpr>(expr).getLHS(), operands,
                              numDims);
  NodeId rhs = evaluateAffine(cast<AffineBinaryOpExpr>(expr).getRHS(), operands,
                              numDims);
  if (expr.getKind() == AffineExprKind::Add ||
      expr.getKind() == AffineExprKind::Mul)
    return expressions.apply(expr.getKind() == AffineExprKind::Add ? Add : Mul,
                             {lhs, rhs});
  NodeId slack = expressions.apply(Add, rhs, -1);
  if (expr.getKind() == AffineExprKind::CeilDiv)
    lhs = expressions.apply(Add, {lhs, slack});
  // Division rounds towards zero, so a negative value is moved down first.
  NodeId isNegative = expressions.compare(Comparison::LT, lhs,
                                          expressions.getIndex(getConstant(0)));
  NodeId quotient = expressions.apply(
      Div, {expressions.select(isNegative, expressions.apply(Sub, {lhs, slack}),
                               lhs),
            rhs});
  return expr.getKind() == AffineExprKind::Mod
             ? expressions.apply(Sub,
                                 {lhs, expressions.apply(Mul, {quotient, rhs})})
             : quotient;
}

NodeId NestBuilder::pullMapped(Value tensor, AffineMap map,
                               ArrayRef<NodeId> loops) {
  SmallVector<LinearIndex> linears;
  for (NodeId loop : loops)
    if (MaybeLinear linear = findLinear(loop))
      linears.push_back(std::move(*linear));
  return pullIndexed(
      tensor, llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
        MaybeLinear linear = linears.size() == loops.size()
                                 ? findLinear(expr, linears, map.getNumDims())
                                 : std::nullopt;
        return linear ? expressions.getIndex(*linear)
                      : evaluateAffine(expr, loops, map.getNumDims());
      }));
}

/// An elementwise op is computed on the elements that are picked.
std::optional<NodeId> NestBuilder::pullProducerAt(Value tensor,
                                                  ArrayRef<NodeId> indices) {
  auto op = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!op || !group.contains(tensor) || op.hasDynamicShape() || indices.empty())
    return std::nullopt;
  AffineMap output = op.getIndexingMapMatchingResult(cast<OpResult>(tensor));
  if (!output.isPermutation())
    return std::nullopt;
  Body body;
  body.op = op;
  body.computed = applyPermutationMap(inversePermutation(output), indices);
  return evaluate(op.getBlock()->getTerminator()->getOperand(
                      cast<OpResult>(tensor).getResultNumber()),
                  &body);
}

NodeId NestBuilder::pullIndexed(Value tensor, ArrayRef<NodeId> indices) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !type.hasStaticShape())
    return fail("a size is not known at compile time");
  Node extract{.kind = Extract, .type = getElementType(tensor)};
  LinearIndex element = getConstant(0);
  NodeId zero = expressions.getIndex(element);
  for (auto [index, size, stride] : llvm::zip_equal(
           indices, type.getShape(), computeStrides(type.getShape()))) {
    MaybeLinear linear = findLinear(index);
    if (linear)
      element.add(*linear, stride);
    // Linear neighbours are one axis, so that their loops can join.
    if (linear && !extract.operands.empty() &&
        extract.operands.back() == zero) {
      Axis &outer = extract.axes.back();
      outer = {linear->add(outer.index, size), stride, outer.size * size};
      continue;
    }
    extract.axes.push_back({linear.value_or(getConstant(0)), stride, size});
    extract.operands.push_back(linear ? zero : index);
  }
  auto [least, greatest] = nest.getRange(element);
  bool isLinear =
           llvm::count(extract.operands, zero) == std::ssize(extract.operands),
       isInBounds = least >= 0 && greatest < type.getNumElements();
  if (isLinear && isInBounds && !element.runsBackwards())
    return pull(tensor, element);
  if (TypedAttr splat = getSplatValue(tensor); splat && !isByteMatrix(tensor))
    return expressions.getConstant(splat);

  auto [source, offset] = findContiguousSource(tensor);
  if (!source) {
    std::optional<NodeId> produced = pullProducerAt(tensor, indices);
    return produced ? *produced : fail("a gather needs its table in memory");
  }
  if (type.getNumElements() > INT32_MAX)
    return fail("a gather's table has more than 2^31 elements");
  // What may be out of bounds is checked as it runs, like any computed index.
  for (auto [axis, operand] : llvm::zip_equal(extract.axes, extract.operands))
    if (auto [first, last] = nest.getRange(axis.index);
        first < 0 || last >= axis.size)
      operand = expressions.getIndex(std::exchange(axis.index, getConstant(0)));
  extract.source = source;
  extract.linear = getConstant(offset);
  return expressions.add(std::move(extract));
}

} // namespace mlir::ascend
