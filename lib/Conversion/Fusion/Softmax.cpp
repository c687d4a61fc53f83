// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ops are read as expressions, so it does not matter how a front end has
// cut, reshaped or cast them.

#include "Softmax.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;

OpGroup makeGroup(ArrayRef<Operation *> ops, Value output) {
  OpGroup group{{llvm::from_range, ops}, {output}};
  for (size_t index = 0; index < group.ops.size(); ++index)
    for (Value operand : group.ops[index]->getOperands())
      if (isa<TensorType>(operand.getType()) &&
          (getSplatValue(operand) || operand.getDefiningOp<tensor::EmptyOp>()))
        group.ops.insert(operand.getDefiningOp());
  return group;
}

namespace {
/// Matches on a nest, looking through casts.
struct Matcher {
  const Nest &nest;

  NodeId strip(NodeId id) const { return nest.skipFloatCasts(id); }
  /// The operands of `id`, if it is of `kind`.
  std::optional<std::array<NodeId, 2>> match(NodeId id, NodeKind kind) const {
    const Node &node = nest[strip(id)];
    return node.kind == kind
               ? std::optional(std::array{strip(node.operands.front()),
                                          strip(node.operands.back())})
               : std::nullopt;
  }
  bool isReduction(NodeId id, Reduction kind,
                   function_ref<bool(NodeId)> isTerm) const {
    auto operands = match(id, Reduce);
    return operands &&
           cast<ReductionAttr>(nest[strip(id)].attribute).getValue() == kind &&
           isTerm((*operands)[0]);
  }
  bool isSoftmax(NodeId id, NodeId x) const;
  std::optional<NodeId> skipHiddenRowGuard(NodeId id, NodeId x) const;
};
} // namespace

bool Matcher::isSoftmax(NodeId id, NodeId x) const {
  auto isMaximum = [&](NodeId m) {
    // It may start from any constant: a softmax is the same whatever is
    // subtracted.
    if (auto start = match(m, Max); start && nest[(*start)[1]].getNumber())
      m = (*start)[0];
    return isReduction(m, Reduction::Max,
                       [&](NodeId term) { return term == x; });
  };
  auto isShifted = [&](NodeId d) {
    auto difference = match(d, Sub);
    return difference && (*difference)[0] == x && isMaximum((*difference)[1]);
  };
  auto isExponential = [&](NodeId e) {
    auto power = match(e, Exp);
    return power && isShifted((*power)[0]);
  };
  auto isSum = [&](NodeId s) {
    return isReduction(s, Reduction::Add, isExponential);
  };
  auto isOfSum = [&](NodeId node, NodeKind kind) {
    auto operands = match(node, kind);
    return operands && isSum((*operands)[0]);
  };

  if (auto quotient = match(id, Div))
    return isExponential((*quotient)[0]) && isSum((*quotient)[1]);
  if (auto product = match(id, Mul))
    return llvm::any_of(*product, isExponential) &&
           llvm::any_of(*product,
                        [&](NodeId factor) { return isOfSum(factor, Rec); });
  // exp(x - max - log(sum)), bracketed either way.
  auto power = match(id, Exp);
  auto difference = power ? match((*power)[0], Sub) : std::nullopt;
  if (!difference)
    return false;
  auto [minuend, subtrahend] = *difference;
  if (auto sum = match(subtrahend, Add))
    return minuend == x && llvm::any_of(*sum, isMaximum) &&
           llvm::any_of(*sum, [&](NodeId term) { return isOfSum(term, Ln); });
  return isShifted(minuend) && isOfSum(subtrahend, Ln);
}

/// PyTorch gives zeros for a row of `x` that is all minus infinity. This finds
/// what it gives for the others.
std::optional<NodeId> Matcher::skipHiddenRowGuard(NodeId id, NodeId x) const {
  auto isChoice = [&](NodeId choice, double onTrue, Comparison predicate,
                      double limit, function_ref<bool(NodeId)> isTested) {
    const Node &node = nest[strip(choice)];
    auto test =
        node.kind == Select ? match(node.operands[0], Compare) : std::nullopt;
    return test && nest[strip(node.operands[1])].getNumber() == onTrue &&
           cast<ComparisonAttr>(nest[node.operands[0]].attribute).getValue() ==
               predicate &&
           nest[(*test)[1]].getNumber() == limit && isTested((*test)[0]);
  };
  auto isHidden = [&](NodeId flag) {
    return isChoice(flag, 1, Comparison::EQ, -INFINITY,
                    [&](NodeId tested) { return tested == x; }) &&
           nest[nest[flag].operands[2]].getNumber() == 0;
  };
  if (!isChoice(id, 0, Comparison::GT, 0, [&](NodeId all) {
        return isReduction(all, Reduction::Min, isHidden);
      }))
    return std::nullopt;
  return nest[strip(id)].operands[2];
}

bool computesSoftmax(ArrayRef<Operation *> ops, Value logits, Value result,
                     bool &keepsInfinity) {
  auto nests = buildVectorNests(makeGroup(ops, result));
  if (!nests) {
    llvm::consumeError(nests.takeError());
    return false;
  }
  const Nest &nest = nests->front();
  const Nest::Store &store = nest.stores.front();
  auto load = llvm::find_if(
      nest.nodes, [&](const Node &node) { return node.source == logits; });
  const Nest::Loop &last = nest.loops.back();
  std::optional<NodeId> guarded =
      Matcher{nest}.skipHiddenRowGuard(store.node, load - nest.nodes.begin());
  keepsInfinity = guarded.has_value();
  return load != nest.nodes.end() && load->linear == store.linear &&
         nest.getReductionMask() == 1U << (nest.loops.size() - 1) &&
         last.size == getShape(result).back() &&
         store.linear.coefficients.back() == 1 &&
         Matcher{nest}.isSoftmax(guarded.value_or(store.node),
                                 load - nest.nodes.begin());
}

std::optional<Logits> Logits::match(const Nest &nest, NodeId id, Value scores) {
  const Node &node = nest[nest.skipFloatCasts(id)];
  if (node.kind == Load && node.source == scores) {
    ArrayRef<int64_t> shape = getShape(scores).take_back(2);
    SmallVector<LinearIndex> indices = getOriginIndices(nest.loops, 3);
    for (bool isTransposed : {false, true}) {
      LinearIndex rest = node.linear;
      rest.add(indices[0], -shape[0] * shape[1])
          .add(indices[1 + isTransposed], -shape[1])
          .add(indices[2 - isTransposed], -1);
      if (!rest.getMask() && !rest.offset && node.axes.empty())
        return Logits{.isTransposed = isTransposed};
    }
  }
  if (!llvm::is_contained({Mul, Div, Add, Select}, node.kind))
    return std::nullopt;
  ArrayRef<NodeId> pair = ArrayRef(node.operands).take_back(2);
  for (size_t side : {0, 1}) {
    std::optional<Logits> logits = match(nest, pair[side], scores);
    NodeId other = nest.skipFloatCasts(pair[1 - side]);
    std::optional<double> number = nest[other].getNumber();
    if (!logits)
      continue;
    if (node.kind == Mul || node.kind == Div) {
      if (side || !number || *number <= 0 ||
          llvm::any_of(logits->masks,
                       [](const Mask &mask) { return mask.fill.has_value(); }))
        return std::nullopt;
      double factor = node.kind == Mul ? *number : 1 / *number;
      logits->scale *= factor;
      for (Mask &mask : logits->masks)
        mask.factor *= factor;
      return logits;
    }
    // A softmax does not notice a constant that is added.
    if (node.kind == Add && number && std::isfinite(*number))
      return logits;
    if (node.kind == Select && number.value_or(0) > kHiddenScore)
      return std::nullopt;
    logits->masks.push_back(node.kind == Add
                                ? Mask{other}
                                : Mask{node.operands[0], 1, number, side == 1});
    return logits;
  }
  return std::nullopt;
}

Value createMask(TensorBuilder &builder, const Nest &nest,
                 const Logits::Mask &own, Type element, bool keepsInfinity) {
  const Node &load = nest[own.node];
  if (load.kind != Load)
    return nullptr;
  auto loops =
      llvm::filter_to_vector(llvm::seq(nest.loops.size()), [&](size_t loop) {
        return load.linear.coefficients[loop] != 0;
      });
  llvm::sort(loops, [&](size_t a, size_t b) {
    return load.linear.coefficients[a] > load.linear.coefficients[b];
  });
  auto sizes = llvm::map_to_vector(
      loops, [&](size_t loop) { return nest.loops[loop].size; });
  if (computeProduct(sizes) != computeProduct(getShape(load.source)))
    return nullptr;
  Value mask = builder.reshape(load.source, sizes);
  if (own.fill || own.factor != 1 || load.type != element) {
    double lowest =
        APFloat::getLargest(cast<FloatType>(element).getFloatSemantics(),
                            /*Negative=*/true)
            .convertToDouble();
    mask = builder.map(
        mask, {}, sizes, element,
        [&](ImplicitLocOpBuilder &inner, ValueRange values) -> Value {
          auto getConstant = [&](Type type, double value) {
            return arith::ConstantOp::create(inner,
                                             inner.getFloatAttr(type, value));
          };
          if (own.fill) {
            // It is added, so in a row that is hidden entirely it has to
            // swallow any score.
            constexpr double swallowing = -0x1p100;
            double fill =
                keepsInfinity && std::isinf(*own.fill)
                    ? *own.fill
                    : std::max(std::min(*own.fill, swallowing), lowest);
            return arith::SelectOp::create(
                inner, values[0],
                getConstant(element, own.fillsWhereTrue ? fill : 0),
                getConstant(element, own.fillsWhereTrue ? 0 : fill));
          }
          Value scaled = arith::MulFOp::create(
              inner, values[0], getConstant(load.type, own.factor));
          Value finite = arith::MaximumFOp::create(
              inner, scaled, getConstant(load.type, lowest));
          if (keepsInfinity)
            finite = arith::SelectOp::create(
                inner,
                arith::CmpFOp::create(inner, arith::CmpFPredicate::OEQ, scaled,
                                      getConstant(load.type, -INFINITY)),
                scaled, finite);
          return convertScalarToDtype(inner, inner.getLoc(), finite, element,
                                      false);
        });
  }
  auto dims = llvm::map_to_vector(
      loops, [&](size_t loop) { return builder.getAffineDimExpr(loop); });
  return builder.map(
      mask, AffineMap::get(nest.loops.size(), 0, dims, builder.getContext()),
      llvm::map_to_vector(nest.loops,
                          [](const Nest::Loop &loop) { return loop.size; }),
      element,
      [](ImplicitLocOpBuilder &, ValueRange values) { return values[0]; });
}

} // namespace mlir::ascend
