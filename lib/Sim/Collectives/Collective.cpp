// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// HCCL's cost formulas. docs/collectives.md lists them.

#include "Collective.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace mlir::ascend::sim {

using enum CollectiveKind;

namespace {
/// Ranks that run one algorithm, over the links of one level or of several.
struct Stage {
  const Topology::Level *level;
  double ranks;
  /// Of one link or port.
  double usPerByte;

  /// The same when a rank talks to all others at once.
  double getMeshUsPerByte() const {
    return usPerByte * (level->isMesh ? 1 : ranks - 1);
  }
  std::string describe(llvm::StringRef algorithm) const {
    return llvm::formatv("{0}({1})", algorithm, level->name);
  }
};

struct Plan {
  double us = INFINITY;
  std::string algorithm;

  void keepFaster(const Plan &other) {
    if (other.us < us)
      *this = other;
  }
};
} // namespace

/// The letters are HCCL's: `n` bytes in all, and `g` for each that is reduced.
static double getStageUs(CollectiveKind kind, Algorithm algorithm,
                         const Stage &stage, double n, double g) {
  double p = stage.ranks, f = (p - 1) / p, a = stage.level->latencyUs,
         b = stage.usPerByte, steps = std::ceil(std::log2(p));
  if (algorithm == Algorithm::HalvingDoubling && kind != Broadcast &&
      std::exp2(steps) != p) {
    double k = steps - 1, q = 1 - std::exp2(-k);
    return kind == AllReduce
               ? (2 * k + 2) * a + (2 * q + 2) * n * b + (q + 1) * n * g
               : INFINITY;
  }
  steps = algorithm == Algorithm::Ring ? p - 1 : steps;
  if (kind == Broadcast &&
      (algorithm == Algorithm::Ring || algorithm == Algorithm::HalvingDoubling))
    return steps * (a + n * b);
  double gather = algorithm == Algorithm::Mesh
                      ? a + n / p * stage.getMeshUsPerByte()
                      : steps * a + f * n * b;
  return (kind == AllReduce || kind == Broadcast ? 2 : 1) * gather + f * n * g;
}

/// Inner stages scatter, so each works on a part of what the one before had.
static Plan planInSequence(CollectiveKind kind, llvm::ArrayRef<Stage> stages,
                           double bytes, double g) {
  Plan plan{0};
  for (const Stage &stage : stages) {
    Plan best;
    for (Algorithm algorithm : stage.level->algorithms) {
      bool isInner = kind == AllReduce && &stage != &stages.back();
      best.keepFaster(
          {isInner ? getStageUs(ReduceScatter, algorithm, stage, bytes, g) +
                         getStageUs(AllGather, algorithm, stage, bytes, 0)
                   : getStageUs(kind, algorithm, stage, bytes, g),
           stage.describe(getName(algorithm))});
    }
    plan.us += best.us;
    plan.algorithm += (plan.algorithm.empty() ? "" : "+") + best.algorithm;
    bytes /= kind == Broadcast ? 1 : stage.ranks;
  }
  return plan;
}

/// A ring over the outer links, while the inner ones pass each piece on.
static Plan planPipeline(CollectiveKind kind, const Stage &inner,
                         const Stage &outer, double bytes, double g) {
  if (kind == Broadcast ||
      !llvm::is_contained(inner.level->algorithms, Algorithm::Mesh) ||
      !llvm::is_contained(outer.level->algorithms, Algorithm::Ring))
    return {};
  double piece = bytes / (inner.ranks * outer.ranks);
  double within = inner.level->latencyUs + piece * inner.getMeshUsPerByte(),
         across = outer.level->latencyUs + piece * outer.usPerByte;
  return {
      (kind == AllReduce ? 2 : 1) *
              ((outer.ranks - 1) * std::max(within, across) + within) +
          (bytes - piece) * g,
      llvm::formatv("pipeline({0},{1})", inner.level->name, outer.level->name)};
}

/// Tries each way to run neighbouring levels as one stage. That takes a switch
/// as the outermost of them.
static Plan planHierarchy(CollectiveKind kind, llvm::ArrayRef<Stage> levels,
                          double bytes, double g) {
  Plan best;
  for (unsigned joins = 0; joins < 1U << (levels.size() - 1); ++joins) {
    llvm::SmallVector<Stage> stages = {levels.front()};
    for (auto [index, level] : llvm::enumerate(levels.drop_front())) {
      if (joins >> index & 1 && !level.level->isMesh)
        stages.back() = {
            level.level, stages.back().ranks * level.ranks,
            stages.back().level->isMesh
                ? level.usPerByte
                : std::max(stages.back().usPerByte, level.usPerByte)};
      else
        stages.push_back(level);
    }
    best.keepFaster(planInSequence(kind, stages, bytes, g));
    if (stages.size() == 2)
      best.keepFaster(planPipeline(kind, stages[0], stages[1], bytes, g));
  }
  return best;
}

/// Each peer gets its piece over the links that lead to it.
static Plan planAllToAll(llvm::ArrayRef<Stage> levels, double piece) {
  Plan plan{0};
  double inner = 1;
  for (const Stage &stage : levels) {
    double peers = inner * (stage.ranks - 1), latency = stage.level->latencyUs;
    Plan best{peers * (latency + piece * stage.usPerByte),
              stage.describe("pairwise")};
    if (llvm::is_contained(stage.level->algorithms, Algorithm::Mesh))
      best.keepFaster({latency + inner * piece * stage.getMeshUsPerByte(),
                       stage.describe("mesh")});
    plan.us += best.us;
    plan.algorithm += (plan.algorithm.empty() ? "" : "+") + best.algorithm;
    inner *= stage.ranks;
  }
  return plan;
}

/// With very many peers, the AI CPU starts sooner than they are all signalled.
static double getStartUs(CollectiveKind kind, double piece, double peers,
                         const Topology::Engines &engines) {
  return piece >= (kind == AllReduce ? engines.largeAllReducePieceBytes
                                     : engines.largePieceBytes)
             ? engines.largeStartUs
             : std::min(peers * engines.peerUs, engines.largeStartUs);
}

CollectiveTiming timeCollective(CollectiveKind kind, double bytes,
                                llvm::ArrayRef<int64_t> members,
                                const Topology &topology, const Chip &chip) {
  llvm::SmallVector<Stage> levels;
  double ranks = 1, peakGBps = 0;
  for (auto [level, count] : llvm::zip_equal(topology.levels, members)) {
    if (count == 1)
      continue;
    levels.push_back({&level, static_cast<double>(count),
                      1e-3 / (level.peakGBps * level.efficiency)});
    ranks *= count;
    peakGBps += level.peakGBps * (level.isMesh ? count - 1 : 1);
  }
  if (levels.empty())
    return {.algorithm = "none"};

  // A byte that is reduced is read from memory and written back.
  double g = kind == AllReduce || kind == ReduceScatter
                 ? 2 * chip.toMicroseconds(1 / chip.getMemoryRate())
                 : 0;
  bool isPair = kind == Send || kind == Receive;
  const Stage &outermost = levels.back();
  Plan plan =
      isPair ? Plan{outermost.level->latencyUs + bytes * outermost.usPerByte,
                    outermost.describe("direct")}
      : kind == AllToAll ? planAllToAll(levels, bytes / ranks)
                         : planHierarchy(kind, levels, bytes, g);
  // Halving-doubling alone has no formula for other counts of ranks.
  if (std::isinf(plan.us))
    plan = {getStageUs(kind, Algorithm::Ring,
                       {outermost.level, ranks, outermost.usPerByte}, bytes, g),
            outermost.describe("ring")};
  double received =
      isPair || kind == Broadcast
          ? bytes
          : (kind == AllReduce ? 2 : 1) * bytes * (ranks - 1) / ranks;
  double startUs =
      chip.launch.baseUs + getStartUs(kind, isPair ? bytes : bytes / ranks,
                                      isPair ? 1 : ranks - 1, topology.engines);
  return {startUs + plan.us, startUs, received / peakGBps / 1e3,
          plan.algorithm};
}

} // namespace mlir::ascend::sim
