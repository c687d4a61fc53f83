// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites a nest so that each node is one tile op, in a type that suits the
// chip.

#include "Expressions.h"

namespace mlir::ascend {

using enum NodeKind;

std::optional<Mnemonic> findMnemonic(NodeKind kind) {
  using M = Mnemonic;
  constexpr M fromCompare[] = {
      M::Compare, M::Select, M::Add, M::Sub,  M::Mul,   M::Div, M::Max,
      M::Min,     M::And,    M::Or,  M::Xor,  M::Shl,   M::Shr, M::ShrU,
      M::Abs,     M::Exp,    M::Ln,  M::Sqrt, M::Rsqrt, M::Rec};
  if (kind >= Compare)
    return fromCompare[static_cast<unsigned>(kind) -
                       static_cast<unsigned>(Compare)];
  if (kind == Scan)
    return M::Add;
  if (kind == Cast || kind == Reduce)
    return kind == Cast ? M::Cast : M::Reduce;
  return std::nullopt;
}

namespace {
class Legalizer {
public:
  Legalizer(const Nest &source, const Chip &chip)
      : source(source), chip(chip),
        types(source.nodes.front().type.getContext()), nest(source),
        builder(nest, types.getContext()) {
    nest.nodes.clear();
    nest.stores.clear();
  }
  Nest run();

private:
  NodeId legalize(Node node);
  NodeId legalizeIndex(const LinearIndex &linear);
  Type getComputeType(const Node &node);
  NodeId widen(NodeId value, Type type);

  const Nest &source;
  const Chip &chip;
  Builder types;
  Nest nest;
  ExpressionBuilder builder;
  /// Casts to a narrow float that only legalising made; the wide value may
  /// stay.
  DenseSet<NodeId> narrowings;
};
} // namespace

NodeId Legalizer::widen(NodeId value, Type type) {
  NodeId cast = builder.cast(
      narrowings.contains(value) ? nest[value].operands[0] : value, type);
  if (nest[cast].kind != Cast || !nest[nest[cast].operands[0]].isScalar())
    return cast;
  return builder.cast(builder.spread(value, 0), type);
}

Type Legalizer::getComputeType(const Node &node) {
  Type type = nest[node.operands.back()].type;
  ElementKind kind = getElementKind(type);
  bool isSum =
      node.kind == Scan ||
      (node.kind == Reduce &&
       cast<ReductionAttr>(node.attribute).getValue() == Reduction::Add);
  if (isFloat(kind))
    return isSum || getByteSize(kind) == 1 ||
                   (type.isBF16() && node.kind != Select &&
                    !chip.instructions.has({*findMnemonic(node.kind), kind}))
               ? types.getF32Type()
               : type;
  bool takesBytes =
      !isSubByte(kind) && llvm::is_contained({Select, And, Or, Xor}, node.kind);
  return getByteSize(kind) == 1 && !takesBytes ? types.getI16Type() : type;
}

/// A sum of counters, one along each loop.
NodeId Legalizer::legalizeIndex(const LinearIndex &linear) {
  NodeId sum = builder.getConstant(types.getI32Type(),
                                   static_cast<double>(linear.offset));
  for (auto [loop, coefficient] : llvm::enumerate(linear.coefficients)) {
    if (!coefficient)
      continue;
    NodeId term = builder.getIndex(nest.getCounter(loop));
    if (coefficient != 1)
      term = builder.add(
          {Mul,
           types.getI32Type(),
           {term, builder.getConstant(types.getI32Type(),
                                      static_cast<double>(coefficient))}});
    sum = nest[sum].getNumber() == 0
              ? term
              : builder.add({Add, types.getI32Type(), {term, sum}});
  }
  return nest[sum].isScalar() ? builder.spread(sum, 0) : sum;
}

NodeId Legalizer::legalize(Node node) {
  uint32_t reduction = nest.getReductionMask();
  switch (node.kind) {
  case Index:
    return legalizeIndex(node.linear);
  case Gather:
  case Table:
  case Lookup:
    for (NodeId &operand : node.operands)
      operand = builder.spread(operand, 0);
    return builder.add(std::move(node));
  case Fold:
    // All updates are computed before any is applied.
    node.operands[1] = builder.spread(node.operands[1], 0,
                                      nest[node.operands[1]].kind == Carry);
    return builder.add(std::move(node));
  case Cast:
    if (!node.attribute && isa<FloatType>(node.type))
      return widen(node.operands[0], node.type);
    [[fallthrough]];
  case Bitcast:
    node.operands[0] = builder.spread(node.operands[0], 0);
    return builder.add(std::move(node));
  default:
    break;
  }
  if (node.operands.empty() || node.kind == Carry || node.kind == Copy)
    return builder.add(std::move(node));

  Type narrow = node.type, wide = getComputeType(node);
  for (NodeId &operand : llvm::drop_begin(node.operands, node.kind == Select))
    operand = widen(operand, wide);
  node.operands[0] =
      builder.spread(node.operands[0],
                     node.kind == Reduce || node.kind == Scan ? reduction : 0);
  if (node.kind == Compare)
    return builder.add(std::move(node));
  node.type = wide;
  NodeId result = builder.cast(builder.add(std::move(node)), narrow);
  if (narrow != wide && isa<FloatType>(narrow) &&
      narrow.getIntOrFloatBitWidth() > 8)
    narrowings.insert(result);
  return result;
}

Nest Legalizer::run() {
  std::vector<NodeId> renamed;
  for (Node node : source.nodes) {
    for (NodeId &operand : node.operands)
      operand = renamed[operand];
    renamed.push_back(legalize(std::move(node)));
  }
  for (Nest::Store store : source.stores) {
    // A product in UB has to be released by the vector unit, not by a store.
    NodeId value = renamed[store.node];
    uint32_t mask = store.linear.getMask();
    if (store.offsets) {
      store.offsets = builder.spread(renamed[*store.offsets],
                                     nest.getMasks()[value] & ~mask);
      mask |= nest.getMasks()[*store.offsets];
    }
    store.node = builder.spread(value, mask, nest[value].kind == Product);
    nest.stores.push_back(std::move(store));
  }
  nest.removeDeadNodes();
  return std::move(nest);
}

Nest spreadOverRows(const Nest &source) {
  if (source.rowLoops == 1)
    return source;
  return rewriteNodes(
      source, [](ExpressionBuilder &builder, const Nest &nest, Node node) {
        if (node.kind == Copy || node.kind == Lookup || node.operands.empty())
          return builder.add(std::move(node));
        std::vector<uint32_t> masks = nest.getMasks();
        uint32_t row = 0;
        for (NodeId operand : node.operands)
          row |= masks[operand] & nest.getRowMask();
        // One value for a whole row needs no copy.
        for (NodeId &operand : node.operands)
          if (masks[operand] & row)
            operand = builder.spread(operand, row);
        return builder.add(std::move(node));
      });
}

Nest legalize(const Nest &nest, const Chip &chip) {
  if (nest.has(Extract))
    return legalize(chooseGathers(nest, chip), chip);
  return spreadOverRows(Legalizer(nest, chip).run());
}

} // namespace mlir::ascend
