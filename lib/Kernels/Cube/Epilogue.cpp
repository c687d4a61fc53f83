// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Splits the work after a product between the Cube unit and the Vector cores.

#include "Epilogue.h"
#include "Kernels/Vector/Arrangements.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

using enum NodeKind;

int64_t Epilogue::getStep(size_t loop) const {
  int64_t step = 1;
  for (const Nest::Loop &inner : llvm::drop_begin(nest.loops, loop + 1))
    step *= inner.origin == nest.loops[loop].origin ? inner.size : 1;
  return step;
}

namespace {
/// Walks from the product along values that have one use.
class Peeler {
public:
  Peeler(Epilogue &epilogue, ArrayRef<int64_t> shape, const Chip &chip,
         NodeId product)
      : epilogue(epilogue), nest(epilogue.nest), shape(shape), chip(chip),
        last(product) {}

  /// Returns the last node that the Cube unit computes.
  NodeId run();

private:
  std::optional<NodeId> getOnlyUser(NodeId id) const;
  /// The other operand of the user of `id`, if that is of `kind`.
  std::optional<std::pair<NodeId, const Node *>> match(NodeId id,
                                                       NodeKind kind) const;
  bool isPerColumn(const Node &node) const;
  void takeFloatCasts();
  void takeScale();
  std::optional<NodeId> matchRequantization(NodeId scaled, bool &relu,
                                            int64_t &zeroPoint) const;

  Epilogue &epilogue;
  const Nest &nest;
  ArrayRef<int64_t> shape;
  const Chip &chip;
  NodeId last;
};
} // namespace

std::optional<NodeId> Peeler::getOnlyUser(NodeId id) const {
  auto users = llvm::filter_to_vector(
      llvm::seq<NodeId>(nest.nodes.size()),
      [&](NodeId user) { return llvm::is_contained(nest[user].operands, id); });
  if (users.size() != 1 || llvm::count(nest[users[0]].operands, id) != 1 ||
      llvm::any_of(nest.stores,
                   [&](const Nest::Store &store) { return store.node == id; }))
    return std::nullopt;
  return users[0];
}

std::optional<std::pair<NodeId, const Node *>>
Peeler::match(NodeId id, NodeKind kind) const {
  std::optional<NodeId> user = getOnlyUser(id);
  if (!user || nest[*user].kind != kind)
    return std::nullopt;
  ArrayRef<NodeId> operands = nest[*user].operands;
  return std::pair(
      *user, &nest[nest.skipFloatCasts(
                 operands.front() == id ? operands.back() : operands.front())]);
}

bool Peeler::isPerColumn(const Node &node) const {
  if (node.kind != Load || !node.axes.empty())
    return node.kind == Constant;
  return llvm::all_of(
      llvm::zip_equal(nest.loops, node.linear.coefficients), [&](auto pair) {
        auto [loop, stride] = pair;
        Role role = epilogue.getRole(loop);
        return loop.size == 1 || stride == (role == Role::Column  ? 1
                                            : role == Role::Strip ? shape.back()
                                                                  : 0);
      });
}

static bool isCubeFloat(Type type) {
  return type.isF32() || type.isF16() || type.isBF16();
}

void Peeler::takeFloatCasts() {
  while (auto cast = match(last, Cast)) {
    const Node &node = nest[cast->first];
    if (node.attribute || !isCubeFloat(node.type) ||
        !isCubeFloat(nest[last].type))
      return;
    last = cast->first;
  }
}

/// Matches rounding, a zero point and a clamp to the range of i8.
std::optional<NodeId> Peeler::matchRequantization(NodeId id, bool &relu,
                                                  int64_t &zeroPoint) const {
  bool isWhole = false;
  double low = -INFINITY, high = INFINITY;
  while (!nest[id].type.isInteger(8)) {
    std::optional<NodeId> user = getOnlyUser(id);
    if (!user)
      return std::nullopt;
    const Node &node = nest[id = *user];
    std::optional<double> number = nest[node.operands.back()].getNumber();
    auto rounding = dyn_cast_or_null<RoundingAttr>(node.attribute);
    if (node.kind == Cast &&
        (rounding ? rounding.getValue() <= Rounding::Away : isWhole))
      isWhole = true;
    else if (node.kind == Add && number && *number == std::floor(*number) &&
             std::abs(*number) <= 128 && !zeroPoint && std::isinf(low) &&
             std::isinf(high))
      zeroPoint = static_cast<int64_t>(*number);
    else if ((node.kind == Max || node.kind == Min) && number &&
             std::isinf(node.kind == Max ? low : high))
      (node.kind == Max ? low : high) = *number;
    else
      return std::nullopt;
  }
  relu = low != INT8_MIN;
  if (high != INT8_MAX || (relu && low != static_cast<double>(zeroPoint)))
    return std::nullopt;
  return id;
}

void Peeler::takeScale() {
  bool isInteger = nest[last].type.isInteger(32);
  NodeId real = last;
  if (auto cast = match(last, Cast);
      cast && isInteger && nest[cast->first].type.isF32())
    real = cast->first;
  auto scaled = nest[real].type.isF32() ? match(real, Mul) : std::nullopt;
  if (!scaled || !isPerColumn(*scaled->second) || !scaled->second->type.isF32())
    return;
  if (scaled->second->kind != NodeKind::Constant &&
      !chip.getCapacity(MemorySpace::FB))
    return;

  bool relu = false;
  int64_t zeroPoint = 0;
  std::optional<NodeId> end =
      matchRequantization(scaled->first, relu, zeroPoint);
  // Fixpipe's ReLU comes before the scale, which is the same if that is
  // positive.
  if (end && relu && scaled->second->getNumber().value_or(0) <= 0)
    return;
  if (end) {
    epilogue.relu |= relu;
    epilogue.zeroPoint = zeroPoint;
  } else if (auto cast = match(scaled->first, Cast);
             cast && isInteger && !nest[cast->first].attribute) {
    Type type = nest[cast->first].type;
    if (type.isF16() || (type.isBF16() && chip.fixpipe.dequantizesToBF16))
      end = cast->first;
  }
  if (end) {
    epilogue.scale = *scaled->second;
    last = *end;
  }
}

NodeId Peeler::run() {
  takeFloatCasts();
  if (auto sum = match(last, Add);
      sum && isPerColumn(*sum->second) &&
      (isCubeFloat(sum->second->type) || sum->second->type.isInteger(32))) {
    epilogue.bias = *sum->second;
    last = sum->first;
    takeFloatCasts();
  }
  if (auto clamp = match(last, Max); clamp && clamp->second->getNumber() == 0) {
    epilogue.relu = true;
    last = clamp->first;
    takeFloatCasts();
  }
  takeScale();
  return last;
}

llvm::Expected<Epilogue> Epilogue::analyze(const OpGroup &group, Value product,
                                           ArrayRef<int64_t> shape,
                                           const Chip &chip, bool isColumnMajor,
                                           bool peels) {
  using enum Role;
  Epilogue epilogue;
  epilogue.roles = {Batch, isColumnMajor ? Column : Row,
                    isColumnMajor ? Row : Column};
  if (shape.size() == 4)
    epilogue.roles.insert(epilogue.roles.begin() + 1, Strip);
  Nest &nest = epilogue.nest;
  if (llvm::Error error =
          buildEpilogueNest(group, product, shape).moveInto(nest))
    return error;
  auto found = llvm::find_if(
      nest.nodes, [](const Node &node) { return node.kind == Product; });
  if (found == nest.nodes.end())
    return makeError("the product is not used");
  if (nest.has(Scan))
    return makeError("a running sum cannot follow a product in one kernel");
  bool isSplit = false;
  for (auto [index, loop] : llvm::enumerate(nest.loops)) {
    int64_t step = loop.origin ? epilogue.getStep(index) : 1;
    if (step > 1 && (step != kFractalRows || shape.size() == 4))
      return makeError("an op after the product splits its rows or columns");
    isSplit |= step > 1;
  }

  epilogue.whole = nest;
  LinearIndex linear = found->linear;
  NodeId last = found - nest.nodes.begin();
  if (peels)
    last = Peeler(epilogue, shape, chip, last).run();
  epilogue.type = nest[last].type;
  nest.nodes[last] = {.kind = Product, .type = epilogue.type, .linear = linear};
  nest.removeDeadNodes();
  const Nest::Store &store = nest.stores.front();
  bool hasRows = epilogue.getRole(nest.loops.back()) == epilogue.roles.back();
  epilogue.isDirect = peels && !isSplit && nest.stores.size() == 1 &&
                      nest[store.node].kind == Product &&
                      (!hasRows || store.linear.coefficients.back() == 1);
  epilogue.leastWork.add(nest, chip);
  if (!epilogue.isDirect)
    nest = legalize(nest, chip);
  if (llvm::Error error = checkHalfBytes(nest))
    return error;
  if (nest.has(Lookup))
    return makeError("a table would leave too little of UB for the product");
  return epilogue;
}

void Epilogue::printSignature(raw_ostream &os,
                              const SetVector<Value> &inputs) const {
  os << '|' << bias.has_value() << relu
     << (scale ? static_cast<int>(scale->kind) : -1) << type;
  nest.printSignature(os, inputs);
}

} // namespace mlir::ascend
