// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of attention's tiling in closed form, which only ranks.

#include "AttentionKernel.h"

namespace mlir::ascend {

using enum MemorySpace;

double AttentionKernel::estimateCycles(const AttentionTiles &tiles,
                                       const TilingRequest &request) const {
  // About what a softmax does to a score, and to a row tile whatever its size.
  constexpr double simpleOps = 8, instructions = 15;
  ElementKind input = getElementKind(problem.query.element);
  double bytes = getByteSize(input),
         depths = problem.depth + problem.valueDepth,
         down = ceilDiv(problem.queries, tiles.tq);
  double rows = problem.queries / down,
         half = std::min<double>(rows, tiles.getHalf(problem));
  bool hidesTiles = problem.isCausal && problem.headQueries == problem.queries;
  double allKeys = hidesTiles
                       ? problem.keys - (problem.queries - tiles.tq) / 2.0
                       : problem.keys;
  double steps = hidesTiles && down > 1
                     ? std::max(1.0, allKeys / tiles.tkv + 0.4)
                     : ceilDiv(problem.keys, tiles.tkv),
         keys = allKeys / steps;
  auto getRate = [&](MemorySpace from, MemorySpace to, int sharers) {
    return std::min(chip.getPath(from, to).bytesPerCycle,
                    from == GM || to == GM
                        ? chip.getL2Rate() / tiles.cores / sharers
                        : INFINITY);
  };
  double cube = roundUp(std::ceil(rows), kFractalRows) * keys * depths /
                chip.getMacsPerCycle(
                    getCubeMode(input, problem.hf32).value_or(CubeMode::F16));
  cube =
      std::max(cube, keys * depths * bytes * std::ceil(rows / kMostRowsOnChip) /
                         getRate(L1, L0B, 1));
  double mte2 = (keys * depths + (tiles.isOnChip ? 0 : rows * keys)) * bytes /
                getRate(GM, L1, 1);
  double sums = (keys + problem.valueDepth) * 4,
         fixpipe = rows * sums / getRate(L0C, tiles.isOnChip ? UB : GM, 1);
  double rowTiles =
      std::ceil(half / std::max<int64_t>(1, tiles.getRowTile(problem, chip)));
  double vector =
      half * (((keys * simpleOps + problem.valueDepth * 4) /
                   chip.getVectorRate(VectorClass::Simple, 4) +
               keys / chip.getVectorRate(VectorClass::Transcendental, 4)) /
                  chip.vector.issueWidth +
              2 * 64 / chip.getVectorRate(VectorClass::Reduce, 4)) +
      rowTiles * (chip.vector.registers ? 3 : instructions) *
          (chip.vector.startupCycles + chip.vector.latencyCycles);
  double receiving =
      tiles.isOnChip ? 0 : half * sums / getRate(GM, UB, kVectorsPerGroup);
  double relay =
      cube + fixpipe + vector + mte2 / 2 + receiving / rowTiles +
      3 * (chip.sync.crossCoreCycles +
           (tiles.isOnChip ? 0 : chip.getPath(GM, UB).latencyCycles));
  double step = std::max({cube, mte2, fixpipe, vector, receiving, relay / 2});
  double rounds =
      hidesTiles
          ? problem.countTasks(tiles.tq) / static_cast<double>(tiles.cores) +
                0.5
          : ceilDiv(problem.countTasks(tiles.tq), tiles.cores);
  double coldBytes = 0;
  for (Value cold : request.cold)
    coldBytes += countBytes(cold);
  return std::max(rounds * ((steps - 1) * step +
                            std::max(step, tiles.overlaps ? 0 : relay * 0.75)),
                  coldBytes / chip.getMemoryRate()) +
         relay / 2 +
         chip.getLaunchUs(tiles.cores, tiles.cores * kVectorsPerGroup) *
             chip.clockMHz;
}

} // namespace mlir::ascend
