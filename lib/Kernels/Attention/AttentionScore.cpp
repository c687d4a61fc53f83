// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of attention's tiling in closed form, which only ranks.

#include "AttentionKernel.h"
#include "Kernels/Cube/CubeSpace.h"

namespace mlir::ascend {

using enum MemorySpace;

/// What the emitter's softmax issues for a tile of rows: simple instructions on
/// its scores, on its results and on its statistics, and reductions.
static constexpr int kOnScores = 3, kOnResults = 2, kOnStatistics = 6,
                     kReductions = 2;
/// With registers, those make this many vector functions.
static constexpr int kVectorFunctions = 3;
/// A step goes to the Vector cores, back, and to them again.
static constexpr int kHandovers = 3;
/// Where tasks differ, the core with the longest ends this much of a round
/// late.
static constexpr double kLateRound = 0.25;
/// The part of a step's way through all pipes that the next task cannot hide
/// without `overlap`. Like the one above, it was chosen against the simulator.
static constexpr double kExposedRelay = 0.75;

namespace {
/// The cycles of each pipe for one step of a task.
struct Step {
  double cube = 0, mte2 = 0, fixpipe = 0, vector = 0, receiving = 0;
  /// What all cores' transfers take of L2's bandwidth together.
  double sharedLink = 0;
  /// The parts into which a Vector core cuts its rows.
  int64_t rowTiles = 1;
};
} // namespace

static double getSoftmaxCycles(const Chip &chip, int64_t rows, int64_t keys,
                               int64_t valueDepth) {
  bool chains = chip.vector.registers;
  auto getCycles = [&](VectorClass kind, int64_t columns) {
    sim::Cost cost = sim::getVectorCost(chip, {.kind = kind,
                                               .elements = rows * columns,
                                               .folds = rows,
                                               .isChained = chains});
    return cost.cycles + (chains ? 0 : cost.latency);
  };
  sim::Cost start = sim::getVectorCost(chip, {});
  return kOnScores * getCycles(VectorClass::Simple, keys) +
         kOnResults * getCycles(VectorClass::Simple, valueDepth) +
         kOnStatistics * getCycles(VectorClass::Simple, 1) +
         kReductions * getCycles(VectorClass::Reduce, keys) +
         getCycles(VectorClass::Transcendental, keys) +
         (chains ? kVectorFunctions * (start.cycles + start.latency) : 0);
}

static Step getStep(const Chip &chip, const AttentionProblem &problem,
                    const AttentionTiles &tiles, int64_t keys) {
  ElementKind input = getElementKind(problem.element);
  int64_t bytes = getByteSize(input),
          depths = problem.depth + problem.valueDepth,
          rows = ceilDiv(problem.queries, ceilDiv(problem.queries, tiles.tq)),
          half = std::min(rows, tiles.getHalf(problem)),
          sums = keys + problem.valueDepth;
  auto share = [&](const sim::Cost &cost, int64_t inGroup = 1) {
    return sim::getSharedWorkCycles(chip, cost, tiles.cores * inGroup);
  };
  Step step{.rowTiles = ceilDiv(
                half, std::max<int64_t>(1, tiles.getRowTile(problem, chip)))};
  step.cube = std::max(
      sim::getMmadCost(chip, input, problem.hf32, rows, keys, depths)
          .workCycles,
      ceilDiv(rows, kMmadSide) *
          sim::getMoveCost(chip, L1, L0B, keys, depths * bytes).workCycles);
  step.mte2 = share(sim::getMoveCost(chip, GM, L1, keys, depths * bytes));
  step.fixpipe = share(sim::getFixpipeCost(chip, tiles.isOnChip ? UB : GM, rows,
                                           sums, kSumBytes));
  step.vector =
      step.rowTiles * getSoftmaxCycles(chip, ceilDiv(half, step.rowTiles), keys,
                                       problem.valueDepth);
  int64_t moved =
      keys * depths * bytes +
      (tiles.isOnChip ? 0 : 2 * rows * (sums * kSumBytes + keys * bytes));
  step.sharedLink = moved * tiles.cores / chip.getL2Rate();
  if (!tiles.isOnChip) {
    step.mte2 += share(sim::getMoveCost(chip, GM, L1, rows, keys * bytes));
    step.receiving =
        share(sim::getMoveCost(chip, GM, UB, half, sums * kSumBytes),
              kVectorsPerGroup);
  }
  return step;
}

double AttentionKernel::estimateCycles(const AttentionTiles &tiles,
                                       const TilingRequest &request) const {
  // A few blocks stand for all.
  constexpr int64_t samples = 16;
  bool isUneven = problem.isUneven(tiles.tq);
  SmallVector<QueryBlock> blocks =
      problem.listBlocks(isUneven ? tiles.tq : problem.queries);
  double allKeys = 0, steps = 0, longest = 0, count = 0;
  for (size_t index = 0; index < blocks.size();
       index += blocks.size() / samples | 1, ++count) {
    int64_t keys = tiles.getShare(blocks[blocks.size() - 1 - index].keys);
    allKeys += keys;
    steps += ceilDiv(keys, tiles.tkv);
    longest = std::max<double>(longest, keys);
  }
  Step pipes =
      getStep(chip, problem, tiles, std::max(1L, std::lround(allKeys / steps)));
  steps /= count;
  // Several steps are on their way at once. Only half of the loads are on that
  // way.
  double relay =
      pipes.cube + pipes.fixpipe + pipes.vector + pipes.mte2 / 2 +
      pipes.receiving / pipes.rowTiles +
      kHandovers * (chip.sync.crossCoreCycles +
                    (tiles.isOnChip ? 0 : chip.getPath(GM, UB).latencyCycles));
  double step = std::max({pipes.cube, pipes.mte2, pipes.fixpipe, pipes.vector,
                          pipes.receiving, relay / (tiles.ahead + 1),
                          pipes.sharedLink}),
         task = (steps - 1) * step +
                std::max(step, tiles.overlaps ? 0 : relay * kExposedRelay);
  int64_t tasks = tiles.countTasks(problem);
  double rounds =
      isUneven ? std::max(tasks / static_cast<double>(tiles.cores) + kLateRound,
                          longest * count / allKeys)
               : ceilDiv(tasks, tiles.cores);
  // The parts go to GM and, once all are there, come back.
  double merging =
      tiles.split == 1
          ? 0
          : chip.sync.crossCoreCycles + chip.getPath(GM, UB).latencyCycles +
                2 * sim::getMoveCost(
                        chip, GM, UB,
                        ceilDiv(tasks * std::min(tiles.tq, problem.queries),
                                tiles.cores * kVectorsPerGroup),
                        problem.valueDepth * kSumBytes)
                        .cycles;
  double coldBytes =
      llvm::sum_of(llvm::map_range(request.cold, countBytes), 0.0);
  return std::max(rounds * task, coldBytes / chip.getMemoryRate()) + relay / 2 +
         merging +
         chip.getLaunchUs(tiles.cores, tiles.cores * kVectorsPerGroup) *
             chip.clockMHz;
}

} // namespace mlir::ascend
