// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tiling that the vendor's MatMulV3 takes: the rules in its source, and two
// that boards show.

#include "CubeSpace.h"

namespace mlir::ascend {

/// Shrinks the base tile to the one that loads least on the busiest core.
void CubeSpace::balance(CubeTiles &tiles) const {
  int64_t area = tiles.tm * tiles.tn, longest = std::max(tiles.tm, tiles.tn);
  std::tuple<int64_t, int64_t, int64_t> best = {INT64_MAX, tiles.tm, tiles.tn};
  // A side along which an operand is contiguous stays whole requests long.
  auto isAligned = [&](size_t side, int64_t size) {
    return size >= (side ? problem.n : problem.m) ||
           !operands[side].hasRowsAcrossK ||
           size * elementBytes %
                   std::min(chip.dma.maxRequestBytes, longest * elementBytes) ==
               0;
  };
  for (int64_t tm = std::min(longest, roundUp(problem.m, kFractalRows)); tm > 0;
       tm -= kFractalRows) {
    for (int64_t tn = std::min(
             {longest, roundUp(problem.n, unit), area / tm / unit * unit});
         tn > 0; tn -= unit) {
      if (!isAligned(0, tm) || !isAligned(1, tn))
        continue;
      int64_t count = problem.batch * problem.groups * ceilDiv(problem.m, tm) *
                      ceilDiv(problem.n, tn);
      int64_t loaded = ceilDiv(count, chip.cubeCores) * (tm + tn);
      if (loaded < std::get<0>(best))
        best = {loaded, tm, tn};
    }
  }
  std::tie(std::ignore, tiles.tm, tiles.tn) = best;
}

/// The tile of the result, and whether K is split or an operand kept.
CubeTiles CubeSpace::getVendorBase() const {
  CubeTiles tiles{.tm = chip.vendorMatmul.baseM,
                  .tn = chip.vendorMatmul.baseN,
                  .keep = CubeTiles::Neither,
                  .splitK = 1};
  if (operands[0].isTransposed && operands[1].isTransposed)
    std::swap(tiles.tm, tiles.tn);
  auto count = [&](int64_t tm, int64_t tn) {
    return problem.batch * problem.groups * ceilDiv(problem.m, tm) *
           ceilDiv(problem.n, tn);
  };
  int64_t cores = chip.cubeCores;
  bool isPlain = !drain.vectorCycles && !problem.stripWidth && elementBytes > 1;
  if (chip.vendorMatmul.balances) {
    if (isPlain && 2 * count(tiles.tm, tiles.tn) <= cores &&
        problem.k * elementBytes >= std::max<int64_t>(8192, 256 * cores)) {
      tiles.splitK = cores / count(tiles.tm, tiles.tn);
      return tiles;
    }
  } else {
    bool hasFewTiles = 2 * count(128, 128) < cores &&
                       problem.k >= 384 * cores &&
                       !(operands[1].isTransposed && !operands[0].isTransposed);
    if (isPlain && (hasFewTiles || (elementBytes == 4 &&
                                    std::max(problem.m, problem.n) <= 64 &&
                                    problem.k >= 6144)))
      return {.tm = 128,
              .tn = 128,
              .splitK = std::max<int64_t>(1, cores / count(128, 128))};
    if (isPlain && problem.m > 16 * std::max(problem.k, problem.n) &&
        problem.k <= 256)
      tiles.keep = CubeTiles::Right;
    // Not in the source, but seen on boards: with less than a fractal of rows,
    // the time follows K alone until wide tiles fill the cores.
    if (isPlain && problem.m < kFractalRows && problem.batch == 1) {
      tiles.tm = kFractalRows;
      tiles.tn /= problem.n < 4 * tiles.tn ? 2 : 1;
      return tiles;
    }
  }
  // Boards finish a second, partly filled round sooner than full tiles could.
  if (chip.vendorMatmul.balances || std::min(problem.m, problem.n) < 256 ||
      count(tiles.tm, tiles.tn) < 2 * cores)
    balance(tiles);
  return tiles;
}

CubeTiles CubeSpace::getVendorTiles() const {
  CubeTiles choices = withPins(getVendorBase());
  choices.cores = chip.cubeCores;
  choices.swizzle = 4;
  choices.unitFlag =
      canUseUnitFlag() &&
      (!chip.vendorMatmul.balances ||
       8 * choices.tm * choices.tn > chip.getCapacity(MemorySpace::L0C));
  if (choices.tm * choices.tn ==
      chip.vendorMatmul.baseM * chip.vendorMatmul.baseN)
    choices.tk0 = roundUp(chip.vendorMatmul.baseKBytes / elementBytes, unit);
  // Beyond about half of L2, the result is computed in blocks that fit.
  if (operands[0].bytes + operands[1].bytes +
          static_cast<double>(problem.m) * problem.n * drain.elementBytes >
      chip.l2.bytes * (100.0 / 192))
    choices.panel = std::max<int64_t>(
        chip.cubeCores / 4,
        chip.l2.bytes / 4 /
            (std::min(choices.tn, problem.n) * problem.k * elementBytes));
  CubeTiles tiles = complete(withPins(choices));

  // Each operand has half of L1 for two loads. On 950 a load stops growing at
  // 48 KiB.
  int64_t room = chip.getCapacity(MemorySpace::L1) / 4,
          first = roundUp(tiles.tk0, problem.kUnit);
  for (auto [side, step] :
       llvm::enumerate(std::array{&choices.tk1, &choices.tk1b})) {
    auto getBytes = [&](int64_t k) {
      return operands[side].getLoad(side ? tiles.tn : tiles.tm, k).l1Bytes;
    };
    for (*step = first; *step < problem.k && getBytes(2 * *step) <= room;
         *step *= 2)
      if (chip.vendorMatmul.balances &&
          (getBytes(*step) >= 48 * 1024 || *step >= 8 * first))
        break;
  }
  // A bias takes its room from the longer of the two.
  for (int tries = 0; tries < 2; ++tries) {
    choices.depth = 2;
    if (CubeTiles stepped = complete(withPins(choices)); isLegal(stepped))
      return stepped;
    int64_t &longer = choices.tk1 > choices.tk1b ? choices.tk1 : choices.tk1b;
    longer = std::max(first, longer / 2);
  }
  return tiles;
}

} // namespace mlir::ascend
