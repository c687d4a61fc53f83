// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Places ranks on the cards of a topology.

#include "Topology.h"
#include "Support/Spelling.h"

using namespace llvm;

namespace mlir::ascend {

StringRef getName(Algorithm algorithm) {
  constexpr StringLiteral names[] = {"mesh", "ring", "halving-doubling", "nhr"};
  return names[static_cast<unsigned>(algorithm)];
}

Expected<SmallVector<int64_t>> Topology::placeJob(int64_t ranks) const {
  double capacity = 1;
  for (const Level &level : levels)
    capacity *= level.size;
  if (ranks > capacity)
    return makeError(
        "{0} ranks do not fit the topology {1}, which has {2:f0} cards; use "
        "fewer, or name another with the option topology",
        ranks, name, capacity);

  SmallVector<int64_t> counts;
  int64_t left = ranks, cards = 1;
  for (const Level &level : levels) {
    int64_t count = std::min(left, level.size);
    while (level.mayBePartial && left % count)
      --count;
    cards *= level.size;
    if (left > count && &level == &levels.back())
      return makeError(
          "{0} ranks do not fit the topology {1}, as they cannot be spread "
          "evenly over the up to {2} units of a {3}; use a number that can",
          ranks, name, level.size, level.name);
    if (left % count)
      return makeError("{0} ranks do not fit the topology {1}, where a {2} has "
                       "{3} cards; use {3} at most, or a multiple of {3}",
                       ranks, name, level.name, cards);
    counts.push_back(count);
    left /= count;
  }
  return counts;
}

Expected<SmallVector<int64_t>>
Topology::placeGroup(int64_t jobRanks, int64_t ranks, int64_t stride) const {
  Expected<SmallVector<int64_t>> counts = placeJob(jobRanks);
  if (!counts)
    return counts;
  // The group is the part of the job's ranks from `stride` to `span`, as a
  // level is from `inner` to `outer`.
  int64_t span = ranks * stride, inner = 1;
  for (auto [count, level] : zip_equal(*counts, levels)) {
    int64_t outer = inner * count;
    for (int64_t edge : {stride, span})
      if (std::max(edge, outer) % std::min(edge, outer))
        return makeError("groups of {0} ranks with stride {1} do not fit the "
                         "topology {2}, where this job has {3} ranks in each "
                         "{4}; some groups would straddle two",
                         ranks, stride, name, outer, level.name);
    count =
        std::max<int64_t>(1, std::min(outer, span) / std::max(inner, stride));
    inner = outer;
  }
  return counts;
}

} // namespace mlir::ascend
