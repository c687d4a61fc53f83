// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Narrows the tilings of a product down to those that are worth simulating.

#include "CubeSpace.h"
#include <set>

namespace mlir::ascend {

static constexpr int64_t kFree = CubeTiles::kFree;
/// Tiles of the result whose other choices are refined, and then simulated.
static constexpr size_t kRefined = 16, kFinalists = 6, kNeighbours = 4;
/// The closed form is seldom so far off that a tiling this much slower wins.
static constexpr double kMargin = 1.2;

CubeSpace::Scored CubeSpace::score(const CubeTiles &choices) const {
  Scored scored{withFixed(choices)};
  scored.tiles = complete(scored.choices);
  if (isLegal(scored.tiles))
    scored.cycles = estimateCycles(scored.tiles);
  return scored;
}

/// Sizes for one side of a tile: round ones, and those that split it evenly.
SmallVector<int64_t> CubeSpace::getSides(bool isColumn) const {
  if (int64_t fixedValue = isColumn ? fixed.tn : fixed.tm; fixedValue != kFree)
    return {fixedValue};
  int64_t extent = isColumn ? problem.n : problem.m,
          multiple = isColumn ? unit : kFractalRows;
  SetVector<int64_t> sides;
  for (int64_t size : {16, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512}) {
    size = roundUp(std::min(size, extent), multiple);
    sides.insert(size);
    sides.insert(roundUp(ceilDiv(extent, ceilDiv(extent, size)), multiple));
  }
  // And those that give each core as many.
  for (int64_t rounds : {1, 2, 3})
    sides.insert(std::min<int64_t>(
        roundUp(ceilDiv(extent, rounds * chip.cubeCores), multiple),
        sides.back()));
  return sides.takeVector();
}

SmallVector<CubeSpace::Scored> CubeSpace::rankResultTiles() const {
  SmallVector<Scored> ranked;
  SmallVector<int64_t> widths = getSides(true);
  for (int64_t tm : getSides(false)) {
    for (int64_t tn : widths) {
      int64_t count = problem.batch * problem.groups * ceilDiv(problem.m, tm) *
                      ceilDiv(problem.n, tn);
      // A tile that leaves L0C nearly empty is for problems with few tiles.
      constexpr int64_t manyRounds = 16, tinyTilesInL0C = 8;
      bool isTiny = count > manyRounds * chip.cubeCores &&
                    tinyTilesInL0C * tm * tn * kSumBytes <
                        chip.getCapacity(MemorySpace::L0C) &&
                    2 * tm < problem.m && 2 * tn < problem.n;
      if (isTiny && fixed.tm == kFree && fixed.tn == kFree)
        continue;
      Scored best = score({tm, tn});
      if (int64_t parts = chip.cubeCores / count;
          parts > 1 && fixed.splitK == kFree)
        if (Scored split = score({.tm = tm, .tn = tn, .splitK = parts});
            split.cycles < best.cycles)
          best = split;
      if (std::isfinite(best.cycles))
        ranked.push_back(best);
    }
  }
  return ranked;
}

void CubeSpace::forEachChange(
    const Scored &from, function_ref<void(const CubeTiles &)> visit) const {
  const CubeTiles &now = from.tiles;
  auto change = [&](auto edit) {
    CubeTiles choices = from.choices;
    edit(choices);
    visit(choices);
  };
  auto setSteps = [&](int64_t left, int64_t right, int64_t depth) {
    change([&](CubeTiles &c) {
      std::tie(c.tk1, c.tk1b, c.depth) = std::tuple(
          roundUp(left, problem.kUnit), roundUp(right, problem.kUnit), depth);
    });
  };
  int64_t shorter = std::min(now.tk1, now.tk1b);
  setSteps(shorter / 2, shorter / 2, 2);
  setSteps(shorter / 2, shorter / 2, 3);
  setSteps(shorter, shorter, 3);
  setSteps(2 * shorter, 2 * shorter, 2);
  setSteps(2 * now.tk1, now.tk1b, now.depth);
  setSteps(now.tk1, 2 * now.tk1b, now.depth);
  change([&](CubeTiles &c) { c.tk0 = roundUp(now.tk0 / 2, unit); });
  change([&](CubeTiles &c) { c.unitFlag = !now.unitFlag; });
  if (now.splitK > 2)
    change([&](CubeTiles &c) { c.splitK = now.splitK / 2; });
  if (problem.countTasks(now) * now.span <= now.cores)
    return;
  for (int64_t keep : {CubeTiles::Neither, CubeTiles::Left, CubeTiles::Right})
    if (keep != now.keep)
      visit({.tm = now.tm, .tn = now.tn, .keep = keep});
  change([&](CubeTiles &c) { c.cores = chip.cubeCores; });
  change([&](CubeTiles &c) { c.order = !now.order; });
  change([&](CubeTiles &c) { c.swizzle = 2 * now.swizzle; });
  change([&](CubeTiles &c) { c.swizzle = ceilDiv(now.swizzle, 2); });

  int64_t stripBytes = (now.order ? now.getTaskRows() : now.getTaskColumns()) *
                       problem.k * elementBytes;
  change([&](CubeTiles &c) {
    c.panel = std::max<int64_t>(1, chip.getUsableL2Bytes() / kTensorsInL2 /
                                       stripBytes);
  });
}

CubeSpace::Scored CubeSpace::descend(Scored best) const {
  constexpr double worthGoingOn = 0.999;
  for (double before = INFINITY; best.cycles < before * worthGoingOn;) {
    before = best.cycles;
    forEachChange(Scored(best), [&](const CubeTiles &choices) {
      if (Scored changed = score(choices); changed.cycles < best.cycles)
        best = changed;
    });
  }
  return best;
}

llvm::Expected<SmallVector<Tiling>> CubeSpace::getFinalists() const {

  SmallVector<Scored> ranked = rankResultTiles();
  if (ranked.empty())
    return explain(complete(withFixed({kFractalRows, unit})));
  auto sort = [&] {
    llvm::stable_sort(ranked, [](const Scored &a, const Scored &b) {
      return a.cycles < b.cycles;
    });
  };
  sort();
  // Whole rows load as one run, which the closed form undervalues.
  const Scored *wide = llvm::find_if(ranked, [&](const Scored &scored) {
    return operands[1].hasRowsAcrossK && scored.tiles.tn >= problem.n;
  });
  Scored withWholeRows = wide == ranked.end()
                             ? Scored()
                             : descend(score({wide->tiles.tm, wide->tiles.tn}));
  ranked.truncate(std::min(ranked.size(), kRefined));
  for (Scored &scored : ranked)
    scored = descend(scored);
  sort();
  SmallVector<Tiling> finalists;
  SmallVector<CubeTiles> taken;
  for (const Scored &scored : ranked) {
    // The closed form errs alike on tiles whose sides are within a fifth, so
    // one of them will do.
    auto isAlike = [&](const CubeTiles &other) {
      auto isClose = [](int64_t a, int64_t b) {
        constexpr int64_t parts = 5;
        return parts * std::abs(a - b) < std::max(a, b);
      };
      return isClose(other.tm, scored.tiles.tm) &&
             isClose(other.tn, scored.tiles.tn) &&
             other.splitK == scored.tiles.splitK &&
             other.cores == scored.tiles.cores;
    };
    if (taken.size() >= kFinalists ||
        scored.cycles > ranked.front().cycles * kMargin)
      break;
    if (llvm::any_of(taken, isAlike))
      continue;
    taken.push_back(scored.tiles);
    addOnce(finalists, scored.tiles.toTiling());
  }

  if (std::isfinite(withWholeRows.cycles))
    addOnce(finalists, withWholeRows.tiles.toTiling());
  return finalists;
}

SmallVector<Tiling> CubeSpace::getNeighbours(const Tiling &best) const {
  CubeTiles tiles = CubeTiles::from(best);
  Scored from{tiles, tiles, estimateCycles(tiles)};
  from.choices.cores = kFree;
  SmallVector<Scored> changes;
  forEachChange(from, [&](const CubeTiles &choices) {
    if (Scored changed = score(choices);
        changed.cycles <= from.cycles * kMargin && changed.tiles != tiles)
      changes.push_back(changed);
  });
  llvm::stable_sort(changes, [](const Scored &a, const Scored &b) {
    return a.cycles < b.cycles;
  });
  SmallVector<Tiling> neighbours;
  for (const Scored &changed : changes)
    if (neighbours.size() < kNeighbours)
      addOnce(neighbours, changed.tiles.toTiling());
  // The closed form does not see how evenly an order spreads the misses over
  // time.
  CubeTiles plain = tiles;
  plain.swizzle = kFree;
  if (Scored changed = score(plain);
      std::isfinite(changed.cycles) && problem.countTasks(tiles) > tiles.cores)
    addOnce(neighbours, changed.tiles.toTiling());
  return neighbours;
}

SmallVector<Tiling> CubeSpace::getGrid() const {
  std::set<Tiling> grid;
  auto add = [&](const CubeTiles &choices) {
    if (CubeTiles tiles = complete(withFixed(choices)); isLegal(tiles))
      grid.insert(tiles.toTiling());
  };
  for (int64_t tm : {16, 32, 64, 96, 128, 192, 256}) {
    for (int64_t tn : {32, 64, 96, 128, 192, 256, 512}) {
      int64_t count = problem.batch * problem.groups * ceilDiv(problem.m, tm) *
                      ceilDiv(problem.n, tn);
      // As for the finalists, but more lenient.
      constexpr int64_t manyRounds = 64, tinyTilesInL0C = 4;
      if (count > manyRounds * chip.cubeCores && 2 * tm <= problem.m &&
          2 * tn <= problem.n &&
          tinyTilesInL0C * tm * tn * kSumBytes <
              chip.getCapacity(MemorySpace::L0C))
        continue;
      for (int64_t bytes : {256, 512, 1024})
        for (int64_t depth : {2, 3})
          add({.tm = tm,
               .tn = tn,
               .tk1 = roundUp(bytes / elementBytes, problem.kUnit),
               .depth = depth});
      if (count < chip.cubeCores)
        add({.tm = tm, .tn = tn, .splitK = chip.cubeCores / count});
      if (count <= chip.cubeCores)
        continue;
      add({.tm = tm, .tn = tn, .keep = CubeTiles::Left});
      add({.tm = tm, .tn = tn, .keep = CubeTiles::Right});
      add({.tm = tm, .tn = tn, .swizzle = 4});
      add({.tm = tm, .tn = tn, .swizzle = 4, .order = 1});
    }
  }
  return {grid.begin(), grid.end()};
}

} // namespace mlir::ascend
