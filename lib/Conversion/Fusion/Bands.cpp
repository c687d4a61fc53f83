// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the band of keys that a mask of attention leaves to each query.

#include "Bands.h"
#include "Analysis/TensorOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {
using enum NodeKind;
using Band = AttentionOp::Band;

namespace {
/// A row-major matrix of the queries by the keys, with the ops that make it
/// read as one nest.
class BandFinder {
public:
  BandFinder(const Nest &nest, ConstantTensors &constants)
      : nest(nest), constants(constants) {
    for (const Nest::Loop &loop : nest.loops) {
      queries *= loop.origin == 1 ? loop.size : 1;
      keys *= loop.origin == 2 ? loop.size : 1;
    }
  }
  /// Whether a value hides its score; nothing if it neither hides it nor leaves
  /// it as it is.
  using Verdict = function_ref<std::optional<bool>(double)>;
  MaskedBand find(NodeId id, Verdict hides);

private:
  std::optional<LinearIndex> findLinear(NodeId id);
  std::optional<LinearIndex> findLinearData(const Node &load);
  MaskedBand findWhere(NodeId test, bool isShownIf);
  MaskedBand findInComparison(const Node &test, bool isShownIf);
  MaskedBand findInData(const Node &load, Verdict hides);

  const Nest &nest;
  ConstantTensors &constants;
  int64_t queries = 1, keys = 1;
};
} // namespace

static constexpr MaskedBand kUnknown{.isExact = false};

/// A load from a constant tensor whose elements go up in even steps.
std::optional<LinearIndex> BandFinder::findLinearData(const Node &load) {
  ArrayRef<int64_t> values = constants.find(load.source);
  if (values.empty() || !load.axes.empty() || !load.linear.symbols.empty() ||
      std::abs(values[0]) > INT32_MAX)
    return std::nullopt;
  int64_t step = values.size() > 1 && std::abs(values[1] - values[0]) == 1
                     ? values[1] - values[0]
                     : 0;
  for (auto [index, value] : llvm::enumerate(values))
    if (value != values[0] + static_cast<int64_t>(index) * step)
      return std::nullopt;
  return LinearIndex::getConstant(nest.loops.size(), values[0])
      .add(load.linear, step);
}

/// An integer that is a sum of indices and constants, however it was widened.
std::optional<LinearIndex> BandFinder::findLinear(NodeId id) {
  const Node &node = nest[id];
  if (!node.type.isInteger(32) && !node.type.isInteger(64))
    return std::nullopt;
  if (std::optional<double> number = node.getNumber();
      number && std::abs(*number) < INT32_MAX)
    return LinearIndex::getConstant(nest.loops.size(),
                                    static_cast<int64_t>(*number));
  if (node.kind == Index)
    return node.linear;
  if (node.kind == Load)
    return findLinearData(node);
  if (node.kind == Cast)
    return findLinear(node.operands[0]);
  // It does not matter which of equal elements is picked.
  if (ArrayRef<int64_t> values = node.kind == Extract
                                     ? constants.find(node.source)
                                     : ArrayRef<int64_t>();
      !values.empty() && llvm::all_equal(values))
    return LinearIndex::getConstant(nest.loops.size(), values[0]);
  if (node.kind != Add && node.kind != Sub)
    return std::nullopt;
  std::optional<LinearIndex> a = findLinear(node.operands[0]),
                             b = a ? findLinear(node.operands[1])
                                   : std::nullopt;
  return b ? std::optional(a->add(*b, node.kind == Add ? 1 : -1))
           : std::nullopt;
}

MaskedBand BandFinder::findInComparison(const Node &test, bool isShownIf) {
  std::optional<LinearIndex> left = findLinear(test.operands[0]),
                             right = left ? findLinear(test.operands[1])
                                          : std::nullopt;
  if (!right || !left->add(*right, -1).symbols.empty())
    return kUnknown;
  Comparison predicate = cast<ComparisonAttr>(test.attribute).getValue();
  auto isShown = [&](int64_t difference) {
    return compare(predicate, difference, 0) == isShownIf;
  };
  if (auto [least, most] = nest.getRange(*left);
      isShown(least) && isShown(most) &&
      isShown(std::clamp<int64_t>(0, least, most)))
    return {};
  // The difference must be that of the key and the query.
  SmallVector<LinearIndex> indices = getOriginIndices(nest.loops, 3);
  int64_t sign = left->coefficients.back();
  if (std::abs(sign) != 1 ||
      left->add(indices[2], -sign).add(indices[1], sign).getMask() ||
      isShown(1) == isShown(-1))
    return kUnknown;
  // Where it is zero, counted from the key that the query is level with.
  int64_t edge = -sign * left->offset - (keys - queries), inside = !isShown(0);
  return {isShown(sign) ? Band{.first = edge + inside}
                        : Band{.last = edge - inside}};
}

MaskedBand BandFinder::findWhere(NodeId test, bool isShownIf) {
  return find(test, [&](double value) {
    return std::optional((value != 0) != isShownIf);
  });
}

/// The last few elementwise ops and reshapes that lead to `tensor` and are not
/// smaller than a matrix, in their order.
static SmallVector<Operation *> findMakers(Value tensor, int64_t least) {
  constexpr size_t mostOps = 32;
  SetVector<Value> values;
  values.insert(tensor);
  SmallVector<Operation *> makers;
  for (size_t index = 0; index < values.size() && makers.size() < mostOps;
       ++index) {
    Operation *op = values[index].getDefiningOp();
    if (!op || op->getBlock() != tensor.getParentBlock() ||
        op->getNumResults() != 1 ||
        !(getElementwise(op) || isReshape(op) ||
          isa<tensor::ExtractSliceOp>(op)) ||
        !cast<ShapedType>(values[index].getType()).hasStaticShape() ||
        (computeProduct(getShape(values[index])) < least && !isReshape(op) &&
         op->getNumOperands() > 1))
      continue;
    makers.push_back(op);
    values.insert_range(op->getOperands());
  }
  llvm::sort(makers,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return makers;
}

MaskedBand BandFinder::findInData(const Node &load, Verdict hides) {
  // The load must take whole matrices, in whatever order.
  SmallVector<LinearIndex> indices = getOriginIndices(nest.loops, 3);
  LinearIndex start = load.linear;
  start.add(indices[1], -keys).add(indices[2], -1);
  int64_t matrix = queries * keys,
          count = computeProduct(getShape(load.source));
  for (auto [loop, stride] : llvm::zip_equal(nest.loops, start.coefficients))
    if (loop.size > 1 && (loop.origin ? stride : stride % matrix))
      return kUnknown;
  if (start.offset % matrix || count % matrix || !start.symbols.empty() ||
      !load.axes.empty())
    return kUnknown;

  Value source = load.source;
  while (source.getDefiningOp() && isReshape(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  DenseElementsAttr data;
  if (!matchPattern(source, m_Constant(&data))) {
    SmallVector<Operation *> makers = findMakers(source, matrix);
    auto made = makers.empty() ? std::nullopt
                               : llvm::expectedToStdOptional(buildValueNest(
                                     makeGroup(makers, source), source,
                                     {count / matrix, queries, keys}));
    return made ? BandFinder(*made, constants)
                      .find(made->stores.front().node, hides)
                : kUnknown;
  }
  // The least band that has all that is shown.
  MaskedBand found{{Band::kFar, -Band::kFar}};
  llvm::BitVector hidesAt(queries + keys);
  for (auto [index, element] : llvm::enumerate(data.getValues<Attribute>())) {
    double value =
        Node{.type = load.type, .attribute = element}.getNumber().value_or(NAN);
    int64_t distance =
        static_cast<int64_t>(index % keys - index % matrix / keys) -
        (keys - queries);
    std::optional<bool> isHidden = hides(value);
    found.isExact &= isHidden.has_value();
    if (isHidden == true) {
      hidesAt.set(distance + keys);
      found.isInfinite &= load.type.isInteger() || std::isinf(value);
    } else {
      found.band = {std::min(found.band.first, distance),
                    std::max(found.band.last, distance)};
    }
  }
  if (found.band.first > found.band.last)
    return kUnknown;
  found.isExact &= hidesAt.find_first_in(found.band.first + keys,
                                         found.band.last + keys + 1) < 0;
  return found;
}

MaskedBand BandFinder::find(NodeId id, Verdict hides) {
  const Node &node = nest[nest.skipFloatCasts(id)];
  if (std::optional<double> number = node.getNumber())
    return hides(*number) == false ? MaskedBand() : kUnknown;
  if (node.kind == Load)
    return findInData(node, hides);
  if (node.kind == Select) {
    // One side hides, and the other may hide more.
    for (size_t side : {1, 2}) {
      std::optional<double> fill =
          nest[nest.skipFloatCasts(node.operands[side])].getNumber();
      if (!fill || hides(*fill) != true)
        continue;
      MaskedBand a = findWhere(node.operands[0], side == 2),
                 b = find(node.operands[3 - side], hides);
      return {{std::max(a.band.first, b.band.first),
               std::min(a.band.last, b.band.last)},
              a.isExact && b.isExact,
              b.isInfinite && (node.type.isInteger() || std::isinf(*fill))};
    }
    return kUnknown;
  }
  if (!node.type.isInteger(1) || hides(0) == hides(1))
    return kUnknown;
  bool isShownIf = hides(0) == true;
  if (node.kind == Compare)
    return findInComparison(node, isShownIf);
  if (node.kind == Xor && nest[node.operands[1]].getNumber().value_or(0) != 0)
    return findWhere(node.operands[0], !isShownIf);
  if (node.kind != (isShownIf ? And : Or))
    return kUnknown;
  MaskedBand a = findWhere(node.operands[0], isShownIf),
             b = findWhere(node.operands[1], isShownIf);
  return {{std::max(a.band.first, b.band.first),
           std::min(a.band.last, b.band.last)},
          a.isExact && b.isExact};
}

MaskedBand findBand(const Nest &nest, const Logits::Mask &mask,
                    ConstantTensors &constants) {
  MaskedBand found =
      BandFinder(nest, constants).find(mask.node, [&](double value) {
        if (mask.fill)
          return std::optional((value != 0) == mask.fillsWhereTrue);
        return value * mask.factor <= kHiddenScore || value == 0
                   ? std::optional(value != 0)
                   : std::nullopt;
      });
  found.isInfinite &= !mask.fill || std::isinf(*mask.fill);
  return found;
}

} // namespace mlir::ascend
