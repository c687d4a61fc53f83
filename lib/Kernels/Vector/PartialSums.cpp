// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets several cores share one reduction, through partial results in GM.

#include "PartialSums.h"
#include "Kernels/Nest/Expressions.h"

namespace mlir::ascend {

using enum NodeKind;

/// Adds a loop before `position`, that steps `factor` times as far as the one
/// there.
static void insertLoop(Nest &nest, size_t position, Nest::Loop loop,
                       int64_t factor) {
  for (LinearIndex *linear : nest.getLinearIndices())
    linear->coefficients.insert(linear->coefficients.begin() + position,
                                linear->coefficients[position] * factor);
  nest.loops.insert(nest.loops.begin() + position, loop);
}

Nest combinePartials(Nest nest, NodeId whole, Reduction kind, LinearIndex place,
                     const Partials &partials) {
  insertLoop(nest, 0,
             {partials.parts, /*isReduction=*/true, /*origin=*/UINT_MAX}, 0);
  place.coefficients.insert(place.coefficients.begin(), partials.partSize);
  // Operands have to come before their users, so the new nodes go first.
  constexpr NodeId added = 2;
  Type type = nest[whole].type;
  bool needsCast = type != partials.element;
  auto rename = [&](NodeId &id) {
    id = id == whole && !needsCast ? added - 1 : id + added;
  };
  for (Node &node : nest.nodes)
    llvm::for_each(node.operands, rename);
  for (Nest::Store &store : nest.stores)
    rename(store.node);
  nest.nodes[whole] = {Cast, type, {added - 1}};
  nest.nodes.insert(nest.nodes.begin(),
                    {{.kind = Load,
                      .type = partials.element,
                      .source = partials.buffer,
                      .linear = place},
                     {Reduce,
                      partials.element,
                      {0},
                      ReductionAttr::get(type.getContext(), kind)}});
  nest.removeDeadNodes();
  nest.simplifyLoops(/*reorder=*/false);
  return nest;
}

bool canShareReductions(const Nest &nest) {
  uint32_t reduced = nest.getReductionMask();
  // Otherwise several cores would write each partial result.
  auto spansAll = [&](auto pair) {
    auto &[node, mask] = pair;
    return node.kind == Reduce
               ? (mask | reduced) ==
                     llvm::maskTrailingOnes<uint32_t>(nest.loops.size())
               : !node.isFetched() || node.operands.empty();
  };
  return reduced && nest.has(Reduce) && !nest.has(Fold) &&
         llvm::all_of(llvm::zip_equal(nest.nodes, nest.getMasks()), spansAll);
}

/// The outermost, unless it has too few steps to share out.
static size_t getSharedLoop(const Nest &nest) {
  constexpr int64_t enoughSteps = 1024;
  return llvm::max_element(nest.loops,
                           [](const Nest::Loop &a, const Nest::Loop &b) {
                             auto getKey = [](const Nest::Loop &loop) {
                               return loop.isReduction && !loop.isWhole
                                          ? std::min(loop.size,
                                                     int64_t{enoughSteps})
                                          : loop.isReduction;
                             };
                             return getKey(a) < getKey(b);
                           }) -
         nest.loops.begin();
}

int64_t getSharedLength(const Nest &nest) {
  return nest.loops[getSharedLoop(nest)].size;
}

int64_t countResults(const Nest &nest) {
  int64_t count = 1;
  for (const Nest::Loop &loop : nest.loops)
    count *= loop.isReduction ? 1 : loop.size;
  return count;
}

namespace {
/// The reductions that depend on no other, and where their results go.
class ReductionRound {
public:
  ReductionRound(const Nest &nest, int64_t parts,
                 function_ref<Value(MemRefType)> createBuffer);

  /// The nest for `count` parts of `steps` each, from part `first` on.
  Nest getParts(int64_t first, int64_t count, int64_t steps) const;
  /// `own`, which has the nodes of the nest, on the partial results.
  Nest combine(Nest own) const;

  const Nest &nest;
  const size_t shared = getSharedLoop(nest);
  int64_t length;
  LinearIndex place = nest.getCounter(0, 0);
  SmallVector<std::pair<NodeId, Partials>> reductions;
};
} // namespace

ReductionRound::ReductionRound(const Nest &nest, int64_t parts,
                               function_ref<Value(MemRefType)> createBuffer)
    : nest(nest), length(ceilDiv(getSharedLength(nest), parts)) {
  // Parts of whole blocks load faster.
  if (length > kShortRowBytes)
    length = std::min(roundUp(length, kBlockBytes), getSharedLength(nest));
  int64_t results = 1;
  for (size_t loop = nest.loops.size(); loop-- > 0;)
    if (!nest.loops[loop].isReduction)
      place.coefficients[loop] =
          std::exchange(results, results * nest.loops[loop].size);
  parts = ceilDiv(getSharedLength(nest), length);
  std::vector<bool> isReduced;
  for (auto [id, node] : llvm::enumerate(nest.nodes)) {
    bool followsOne = llvm::any_of(
        node.operands, [&](NodeId operand) { return isReduced[operand]; });
    isReduced.push_back(followsOne || node.kind == Reduce);
    if (node.kind == Reduce && !followsOne)
      reductions.emplace_back(
          id,
          Partials{createBuffer(MemRefType::get({parts, results}, node.type)),
                   node.type, parts, results});
  }
}

Nest ReductionRound::getParts(int64_t first, int64_t count,
                              int64_t steps) const {
  Nest own = nest;
  own.stores.clear();
  for (const auto &[id, partials] : reductions)
    own.stores.push_back({id, partials.buffer, place});
  own.removeDeadNodes();
  for (LinearIndex *linear : own.getLinearIndices())
    linear->offset += linear->coefficients[shared] * first * length;
  own.loops[shared].size = steps;
  insertLoop(own, shared, {count}, length);
  for (Nest::Store &store : own.stores) {
    store.linear.offset = first * countResults(nest);
    store.linear.coefficients[shared] = countResults(nest);
  }
  return own;
}

/// Makes plain loops of the parallel ones, and drops the others.
static void dropReductionLoops(Nest &nest) {
  nest.rowLoops = 1;
  for (Nest::Loop &loop : nest.loops)
    loop = {loop.isReduction ? 1 : loop.size, false, loop.origin};
}

Nest ReductionRound::combine(Nest own) const {
  dropReductionLoops(own);
  for (const auto &[id, partials] : reductions)
    own.nodes[id].source = partials.buffer;
  insertLoop(own, 0,
             {reductions.front().second.parts, /*isReduction=*/true,
              /*origin=*/UINT_MAX},
             0);
  LinearIndex element = place;
  element.coefficients.insert(element.coefficients.begin(), countResults(nest));
  own = rewriteNodes(
      own, [&](ExpressionBuilder &builder, const Nest &, Node node) {
        if (node.kind == Reduce)
          node.operands = {
              builder.add({.kind = Load,
                           .type = node.type,
                           .source = std::exchange(node.source, nullptr),
                           .linear = element})};
        return builder.add(std::move(node));
      });
  own.simplifyLoops(/*reorder=*/false);
  own.followsBarrier = true;
  return own;
}

SmallVector<Nest> splitReductions(Nest nest, int64_t parts,
                                  function_ref<Value(MemRefType)> createBuffer,
                                  const Chip &chip) {
  SmallVector<Nest> nests;
  uint32_t reduced = nest.getReductionMask();
  while (nest.has(Reduce) && !nest.stores.empty()) {
    ReductionRound round(nest, parts, createBuffer);
    auto [count, rest] = std::div(getSharedLength(nest), round.length);
    nests.push_back(round.getParts(0, count, round.length));
    if (rest) {
      nests.push_back(round.getParts(count, 1, rest));
      nests.back().followsBarrier = false;
    }

    // The last round stores the small results itself. Others keep their totals.
    Nest combined = nest, later = nest;
    bool isLast = llvm::count_if(nest.nodes, [](const Node &node) {
                    return node.kind == Reduce;
                  }) == std::ssize(round.reductions);
    auto isSmall = [&](const Nest::Store &store) {
      return isLast && !(store.linear.getMask() & reduced);
    };
    llvm::erase_if(combined.stores, std::not_fn(isSmall));
    llvm::erase_if(later.stores, isSmall);
    for (const auto &[id, partials] : later.stores.empty()
                                          ? decltype(round.reductions)()
                                          : round.reductions) {
      Value totals =
          createBuffer(MemRefType::get(partials.partSize, partials.element));
      combined.stores.push_back({id, totals, round.place});
      later.nodes[id] = {.kind = Load,
                         .type = partials.element,
                         .source = totals,
                         .linear = round.place};
    }
    nests.push_back(round.combine(std::move(combined)));
    later.removeDeadNodes();
    later.followsBarrier = true;
    nest = std::move(later);
  }
  if (!nest.stores.empty()) {
    for (Nest::Loop &loop : nest.loops)
      loop.isReduction = false;
    nests.push_back(std::move(nest));
  }
  // A counter along the shared loop has become a sum of two.
  for (Nest &own : nests)
    own = own.has(Index) ? legalize(own, chip) : std::move(own);
  return nests;
}

} // namespace mlir::ascend
