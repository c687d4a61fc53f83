// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds the nodes of a nest, simplifying as it goes.

#include "Expressions.h"

namespace mlir::ascend {

using enum NodeKind;

NodeId ExpressionBuilder::add(Node node) {
  auto found = llvm::find(nest.nodes, node);
  if (found != nest.nodes.end())
    return found - nest.nodes.begin();
  nest.nodes.push_back(std::move(node));
  return nest.nodes.size() - 1;
}

NodeId ExpressionBuilder::getConstant(TypedAttr value) {
  if (value.getType().isIndex())
    value = builder.getI32IntegerAttr(
        static_cast<int32_t>(mlir::cast<IntegerAttr>(value).getInt()));
  return add({.kind = Constant, .type = value.getType(), .attribute = value});
}

NodeId ExpressionBuilder::getConstant(Type type, double value) {
  if (isa<FloatType>(type))
    return getConstant(FloatAttr::get(type, value));
  APInt integer(64, static_cast<int64_t>(value), /*isSigned=*/true);
  return getConstant(
      IntegerAttr::get(type, integer.trunc(type.getIntOrFloatBitWidth())));
}

NodeId ExpressionBuilder::getIndex(LinearIndex linear) {
  if (!linear.getMask() && linear.symbols.empty())
    return getConstant(builder.getIndexAttr(linear.offset));
  return add({.kind = Index,
              .type = builder.getI32Type(),
              .linear = std::move(linear)});
}

std::optional<NodeId> ExpressionBuilder::simplify(NodeKind kind, NodeId lhs,
                                                  NodeId rhs) {
  std::optional<double> left = nest[lhs].getNumber(),
                        right = nest[rhs].getNumber();
  if ((right == 0 &&
       llvm::is_contained({Add, Sub, Or, Xor, Shl, Shr, ShrU}, kind)) ||
      (right == 1 && (kind == Mul || kind == Div)) ||
      (right == -INFINITY && kind == Max) || (right == INFINITY && kind == Min))
    return lhs;

  if (kind == And && nest[rhs].type.isInteger(1) && right.value_or(0) != 0)
    return lhs;
  if (kind == Div && left == 1 && isa<FloatType>(nest[rhs].type))
    return apply(Rec, rhs);
  // The unit multiplies by a scalar, but has to divide by a whole vector.
  if (kind == Div && right && nest[rhs].type.isF32() &&
      std::isnormal(static_cast<float>(1 / *right)))
    return apply(Mul, lhs, 1 / *right);

  // Sums of indices stay linear, so that a load through them is a plain one.
  auto getLinearIndex = [&](NodeId id) -> std::optional<LinearIndex> {
    if (std::optional<double> number = nest[id].getNumber())
      return LinearIndex::getConstant(nest.loops.size(),
                                      static_cast<int64_t>(*number));
    return nest[id].kind == Index ? std::optional(nest[id].linear)
                                  : std::nullopt;
  };
  if (nest[lhs].kind != Index && nest[rhs].kind != Index)
    return std::nullopt;
  std::optional<LinearIndex> a = getLinearIndex(lhs), b = getLinearIndex(rhs);
  if (a && b && (kind == Add || kind == Sub))
    return getIndex(a->add(*b, kind == Add ? 1 : -1));
  if (a && right && kind == Mul)
    return getIndex(LinearIndex::getConstant(nest.loops.size(), 0)
                        .add(*a, static_cast<int64_t>(*right)));
  return std::nullopt;
}

NodeId ExpressionBuilder::apply(NodeKind kind, ArrayRef<NodeId> given) {
  SmallVector<NodeId, 3> operands(given);
  if (operands.size() == 2) {
    if (nest[operands[0]].isScalar() &&
        llvm::is_contained({Add, Mul, Max, Min, And, Or, Xor}, kind))
      std::swap(operands[0], operands[1]);
    if (std::optional<NodeId> simpler =
            simplify(kind, operands[0], operands[1]))
      return *simpler;
  }
  return add({kind, nest[operands[0]].type, operands});
}

NodeId ExpressionBuilder::cast(NodeId value, Type type,
                               std::optional<Rounding> rounding) {
  const Node &node = nest[value];
  if (node.type == type && !rounding)
    return value;
  if (std::optional<double> number = node.getNumber();
      number && !rounding &&
      (isa<FloatType>(type) || node.type.getIntOrFloatBitWidth() <= 32) &&
      (isa<FloatType>(type) || node.type.isInteger()))
    return getConstant(type, *number);
  // Every float of 16 bits holds every integer of 8.
  if (node.kind == Cast && !rounding && isa<FloatType>(type) &&
      isa<FloatType>(node.type) &&
      node.type.getIntOrFloatBitWidth() > CHAR_BIT &&
      nest[node.operands[0]].type.isInteger() &&
      nest[node.operands[0]].type.getIntOrFloatBitWidth() <= CHAR_BIT)
    return cast(node.operands[0], type);
  // Widening and narrowing again gives the value back.
  if (node.kind == Cast && !node.attribute && !rounding &&
      nest[node.operands[0]].type == type &&
      node.type.isInteger() == type.isInteger() &&
      node.type.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return node.operands[0];
  return add({Cast,
              type,
              {value},
              rounding ? RoundingAttr::get(type.getContext(), *rounding)
                       : Attribute()});
}

NodeId ExpressionBuilder::compare(Comparison predicate, NodeId lhs,
                                  NodeId rhs) {
  using enum Comparison;
  if (nest[lhs].isScalar()) {
    constexpr Comparison mirrored[] = {EQ, NE, GT, GE, LT, LE};
    predicate = mirrored[static_cast<unsigned>(predicate)];
    std::swap(lhs, rhs);
  }
  return add({Compare,
              builder.getI1Type(),
              {lhs, rhs},
              ComparisonAttr::get(builder.getContext(), predicate)});
}

NodeId ExpressionBuilder::select(NodeId condition, NodeId onTrue,
                                 NodeId onFalse) {
  Node test = nest[condition];
  if (std::optional<double> known = test.getNumber())
    return *known != 0 ? onTrue : onFalse;
  if (test.kind == Xor && nest[test.operands[1]].getNumber() == 1)
    return select(test.operands[0], onFalse, onTrue);
  // Front ends write ReLU and clamps as a comparison and a choice.
  if (test.kind == Compare && std::minmax(test.operands[0], test.operands[1]) ==
                                  std::minmax(onTrue, onFalse)) {
    Comparison predicate =
        mlir::cast<ComparisonAttr>(test.attribute).getValue();
    bool isGreater = predicate == Comparison::GT || predicate == Comparison::GE;
    if (predicate != Comparison::EQ && predicate != Comparison::NE)
      return apply(isGreater == (test.operands[0] == onTrue) ? Max : Min,
                   {onTrue, onFalse});
  }
  return add({Select, nest[onTrue].type, {condition, onTrue, onFalse}});
}

NodeId ExpressionBuilder::spread(NodeId value, uint32_t mask, bool always) {
  if (!always && !nest[value].isScalar() &&
      (nest.getMasks()[value] & mask) == mask)
    return value;
  LinearIndex linear = LinearIndex::getConstant(nest.loops.size(), 0);
  for (auto [loop, coefficient] : llvm::enumerate(linear.coefficients))
    coefficient = (mask >> loop) & 1;
  return add({.kind = Copy,
              .type = nest[value].type,
              .operands = {value},
              .linear = linear});
}

Nest rewriteNodes(
    const Nest &source,
    function_ref<NodeId(ExpressionBuilder &, const Nest &, Node)> replace) {
  Nest nest = source;
  nest.nodes.clear();
  ExpressionBuilder builder(nest, source.nodes.front().type.getContext());
  std::vector<NodeId> renamed;
  for (Node node : source.nodes) {
    for (NodeId &operand : node.operands)
      operand = renamed[operand];
    renamed.push_back(replace(builder, nest, std::move(node)));
  }
  for (Nest::Store &store : nest.stores) {
    store.node = renamed[store.node];
    if (store.offsets)
      store.offsets = renamed[*store.offsets];
  }
  nest.removeDeadNodes();
  return nest;
}

} // namespace mlir::ascend
