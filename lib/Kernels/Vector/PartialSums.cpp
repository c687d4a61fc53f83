// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets several cores share one reduction, through partial results in GM.

#include "PartialSums.h"

namespace mlir::ascend {

using enum NodeKind;

/// Adds a loop before `position`, that steps `factor` times as far as the one
/// there.
static void insertLoop(Nest &nest, size_t position, Nest::Loop loop,
                       int64_t factor) {
  auto widen = [&](LinearIndex &linear) {
    if (!linear.coefficients.empty())
      linear.coefficients.insert(linear.coefficients.begin() + position,
                                 linear.coefficients[position] * factor);
  };
  for (Node &node : nest.nodes) {
    widen(node.linear);
    for (Axis &axis : node.axes)
      widen(axis.index);
  }
  for (Nest::Store &store : nest.stores)
    widen(store.linear);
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

std::optional<NodeId> findSharableReduction(const Nest &nest) {
  auto isReduce = [](const Node &node) { return node.kind == Reduce; };
  uint32_t reduced = nest.getReductionMask();
  if (!reduced || llvm::count_if(nest.nodes, isReduce) != 1 || nest.has(Fold) ||
      nest.has(Index) || nest.has(Gather) ||
      llvm::any_of(nest.stores, [&](const Nest::Store &store) {
        return store.linear.getMask() & reduced;
      }))
    return std::nullopt;
  auto id = static_cast<NodeId>(llvm::find_if(nest.nodes, isReduce) -
                                nest.nodes.begin());
  bool spansAll = (nest.getMasks()[id] | reduced) ==
                  llvm::maskTrailingOnes<uint32_t>(nest.loops.size());
  return spansAll ? std::optional(id) : std::nullopt;
}

static size_t getSharedLoop(const Nest &nest) {
  return llvm::countr_zero(nest.getReductionMask());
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

std::array<Nest, 2> splitReduction(const Nest &nest, NodeId reduction,
                                   const Partials &partials) {
  LinearIndex place = LinearIndex::getConstant(nest.loops.size(), 0);
  Nest first = nest, second = nest;
  for (int64_t stride = 1, loop = std::ssize(nest.loops) - 1; loop >= 0;
       --loop) {
    if (nest.loops[loop].isReduction)
      second.loops[loop] = {};
    else
      place.coefficients[loop] =
          std::exchange(stride, stride * nest.loops[loop].size);
  }
  size_t shared = getSharedLoop(nest);
  int64_t length = first.loops[shared].size /= partials.parts;
  first.stores = {{reduction, partials.buffer, place}};
  insertLoop(first, shared, {partials.parts}, length);
  first.stores.front().linear.coefficients[shared] = partials.partSize;
  first.removeDeadNodes();

  second =
      combinePartials(std::move(second), reduction,
                      cast<ReductionAttr>(nest[reduction].attribute).getValue(),
                      place, partials);
  second.followsBarrier = true;
  return {std::move(first), std::move(second)};
}

} // namespace mlir::ascend
