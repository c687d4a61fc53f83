// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Narrows the tilings of a product down to those that are worth simulating.

#include "CubeRounds.h"
#include <set>

namespace mlir::ascend {

static constexpr int64_t kFree = CubeTiles::kFree;
/// The most tiles of the result that are predicted, that have their other
/// choices refined, and that may be simulated.
static constexpr size_t kPredicted = 200, kRefined = 12, kFinalists = 4;
/// Refining seldom gains as much as this.
static constexpr double kMostGain = 1.4;
/// Sending this many tasks through L2 takes about as long as one simulation.
static constexpr int64_t kTasksOfSimulation = 30'000;

class CubeSearch {
public:
  /// Some choices, the legal tiling that they lead to, and its cycles with its
  /// handicap.
  struct Scored {
    CubeTiles choices, tiles;
    double cost = INFINITY;

    bool operator<(const Scored &other) const { return cost < other.cost; }
  };
  using Visitor = function_ref<void(const CubeTiles &)>;

  explicit CubeSearch(const CubeSpace &space) : space(space) {}

  SmallVector<Scored> findFinalists();
  /// Nothing if they lead to no legal tiling.
  std::optional<CubeTiles> complete(const CubeTiles &choices) const;

  void forEachStepChange(const Scored &from, Visitor visit) const;
  void forEachOrderChange(const Scored &from, Visitor visit) const;
  void forEachSideChange(const Scored &from, int64_t reach, bool together,
                         Visitor visit) const;

private:
  SmallVector<int64_t> getSides(bool isColumn) const;
  /// Their costs are bounds, the lowest first.
  SmallVector<Scored> listResultTiles() const;
  double getBound(const CubeTiles &tiles) const {
    return withHandicap(getLeastCycles(space, tiles), tiles);
  }
  double withHandicap(double cycles, const CubeTiles &tiles) const {
    return cycles * (1 + findQuirks(tiles, problem, chip).getHandicap());
  }
  /// Its cost is infinite if it is illegal, or sure to be above `most`.
  Scored score(const CubeTiles &choices, double most = INFINITY);
  Scored descend(Scored start);

  const CubeSpace &space;
  const Chip &chip = space.chip;
  const CubeProblem &problem = space.problem;
  std::map<CubeTiles, CubeRounds> rounds;
  std::map<CubeTiles, double> costs;
  int64_t walked = 0;
};

std::optional<CubeTiles> CubeSearch::complete(const CubeTiles &choices) const {
  CubeTiles tiles = space.complete(space.withFixed(choices));
  return space.isLegal(tiles) ? std::optional(tiles) : std::nullopt;
}

CubeSearch::Scored CubeSearch::score(const CubeTiles &choices, double most) {
  std::optional<CubeTiles> tiles = complete(choices);
  if (!tiles)
    return {};
  auto known = costs.find(*tiles);
  if (known != costs.end())
    return {choices, *tiles, known->second};
  CubeTiles tasks = *tiles;
  tasks.tk1 = tasks.tk1b = tasks.tk0 = tasks.depth = tasks.unitFlag = kFree;
  auto own = rounds.find(tasks);
  if (own == rounds.end()) {
    if (getBound(*tiles) >= most)
      return {};
    own = rounds.emplace(tasks, findRounds(space, *tiles)).first;
    walked += std::min(problem.countTasks(*tiles), kMostTasks);
  }
  return {choices, *tiles,
          costs[*tiles] =
              withHandicap(predictCycles(space, *tiles, own->second), *tiles)};
}

/// Sizes for one side of a tile: round ones, and those that split it evenly.
SmallVector<int64_t> CubeSearch::getSides(bool isColumn) const {
  if (int64_t fixedValue = isColumn ? space.fixed.tn : space.fixed.tm;
      fixedValue != kFree)
    return {fixedValue};
  int64_t extent = isColumn ? problem.n : problem.m,
          multiple = isColumn ? space.unit : kFractalRows;
  SetVector<int64_t> sides;
  for (int64_t size : {16, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512}) {
    size = roundUp(std::min(size, extent), multiple);
    sides.insert(size);
    sides.insert(roundUp(ceilDiv(extent, ceilDiv(extent, size)), multiple));
  }
  // And those that give each core as many.
  for (int64_t count : {1, 2, 3})
    sides.insert(std::min<int64_t>(
        roundUp(ceilDiv(extent, count * chip.cubeCores), multiple),
        sides.back()));
  return sides.takeVector();
}

SmallVector<CubeSearch::Scored> CubeSearch::listResultTiles() const {
  SmallVector<Scored> ranked;
  auto add = [&](const CubeTiles &choices) {
    if (std::optional<CubeTiles> tiles = complete(choices))
      ranked.push_back({choices, *tiles, getBound(*tiles)});
  };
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
      if (isTiny && space.fixed.tm == kFree && space.fixed.tn == kFree)
        continue;
      add({.tm = tm, .tn = tn});
      for (int64_t keep : {CubeTiles::Left, CubeTiles::Right})
        if (count > chip.cubeCores && space.fixed.keep == kFree)
          add({.tm = tm, .tn = tn, .keep = keep});
      for (int64_t parts = chip.cubeCores / count;
           parts > 1 && space.fixed.splitK == kFree; parts /= 3)
        add({.tm = tm, .tn = tn, .splitK = parts});
    }
  }
  llvm::stable_sort(ranked);

  return ranked;
}

void CubeSearch::forEachStepChange(const Scored &from, Visitor visit) const {
  const CubeTiles &now = from.tiles;
  auto setSteps = [&](int64_t left, int64_t right, int64_t depth) {
    CubeTiles choices = from.choices;
    choices.tk1 = roundUp(left, problem.kUnit);
    choices.tk1b = roundUp(right, problem.kUnit);
    choices.depth = depth;
    visit(choices);
  };
  int64_t shorter = std::min(now.tk1, now.tk1b);
  for (int64_t depth : {kDoubleBuffering, kDoubleBuffering + 1})
    for (int64_t step : {shorter / 2, shorter, 2 * shorter})
      setSteps(step, step, depth);
  setSteps(2 * now.tk1, now.tk1b, now.depth);
  setSteps(now.tk1, 2 * now.tk1b, now.depth);
  setSteps(problem.k, now.tk1b, now.depth);
  setSteps(now.tk1, problem.k, now.depth);
  setSteps(now.tk1 / 2, now.tk1b, now.depth);
  setSteps(now.tk1, now.tk1b / 2, now.depth);
  for (int64_t step : {now.tk0 / 2, 2 * now.tk0}) {
    CubeTiles choices = from.choices;
    choices.tk0 = roundUp(step, space.unit);
    visit(choices);
  }
  CubeTiles choices = from.choices;
  choices.unitFlag = !now.unitFlag;
  visit(choices);
}

void CubeSearch::forEachOrderChange(const Scored &from, Visitor visit) const {
  const CubeTiles &now = from.tiles;
  auto change = [&](int64_t CubeTiles::*member, int64_t value) {
    CubeTiles choices = from.choices;
    choices.*member = value;
    visit(choices);
  };
  if (now.splitK > 2) {
    change(&CubeTiles::splitK, now.splitK / 2);
    change(&CubeTiles::splitK, now.splitK * 3 / 4);
  }
  if (problem.countTasks(now) * now.span <= now.cores)
    return;
  for (int64_t keep : {CubeTiles::Neither, CubeTiles::Left, CubeTiles::Right})
    if (keep != now.keep)
      visit({.tm = now.tm, .tn = now.tn, .keep = keep});
  change(&CubeTiles::cores, chip.cubeCores);
  change(&CubeTiles::order, !now.order);
  change(&CubeTiles::swizzle, 2 * now.swizzle);
  change(&CubeTiles::swizzle, ceilDiv(now.swizzle, 2));
  int64_t stripBytes = (now.order ? now.getTaskRows() : now.getTaskColumns()) *
                       problem.k * space.elementBytes;
  CubeTiles blocked = from.choices;
  blocked.panel =
      std::max<int64_t>(1, chip.getUsableL2Bytes() / kTensorsInL2 / stripBytes);
  visit(blocked);
  // In a panel, the tasks of a round are best about as many down as across.
  blocked.swizzle = std::lround(std::sqrt(chip.cubeCores));
  visit(blocked);
}

/// Moves each side by up to `reach` units: one at a time, or `together`.
void CubeSearch::forEachSideChange(const Scored &from, int64_t reach,
                                   bool together, Visitor visit) const {
  int64_t across = std::max(space.unit, problem.stripWidth);
  for (int64_t rows = -reach; rows <= reach; ++rows) {
    for (int64_t columns = -reach; columns <= reach; ++columns) {
      CubeTiles choices = from.choices;
      choices.tm = from.tiles.tm + rows * problem.getRowUnit();
      choices.tn = roundUp(from.tiles.tn, across) + columns * across;
      if (choices.tm > 0 && choices.tn > 0 && (together || !rows || !columns))
        visit(choices);
    }
  }
}

CubeSearch::Scored CubeSearch::descend(Scored best) {
  constexpr double worthGoingOn = 0.998;
  auto visit = [&](const CubeTiles &choices) {
    best = std::min(best, score(choices, best.cost));
  };
  for (double before = INFINITY; best.cost < before * worthGoingOn;) {
    before = best.cost;
    forEachStepChange(Scored(best), visit);

    forEachOrderChange(Scored(best), visit);

    forEachSideChange(Scored(best), 1, /*together=*/false, visit);
  }
  return best;
}

SmallVector<CubeSearch::Scored> CubeSearch::findFinalists() {
  SmallVector<Scored> ranked = listResultTiles();
  double least = INFINITY;
  size_t count = 0;
  for (; count < std::min(ranked.size(), kPredicted) &&
         ranked[count].cost < least && walked < kTasksOfSimulation;
       ++count) {
    ranked[count] = score(ranked[count].choices);
    least = std::min(least, ranked[count].cost);
  }
  ranked.truncate(count);
  llvm::stable_sort(ranked);
  SmallVector<Scored> refined;
  least = INFINITY;
  for (const Scored &scored : ArrayRef(ranked).take_front(kRefined)) {
    // One whose bound is this close to the best has nothing to gain.
    constexpr double leastGain = 1.01;
    if (scored.cost > ranked.front().cost * kMostGain ||
        getBound(scored.tiles) * leastGain > least ||
        (!refined.empty() && walked > 2 * kTasksOfSimulation))
      continue;
    least = std::min(least, refined.emplace_back(descend(scored)).cost);
  }
  // The sum of K's parts is predicted less well, so a whole K stays in the
  // race.
  auto isWhole = [](const Scored &scored) { return scored.tiles.splitK == 1; };
  if (const Scored *whole = llvm::find_if(ranked, isWhole);
      whole != ranked.end() && llvm::none_of(refined, isWhole))
    refined.push_back(descend(*whole));
  llvm::stable_sort(refined);
  if (auto *whole = llvm::find_if(refined, isWhole);
      whole != refined.end() && whole != refined.begin())
    std::rotate(refined.begin() + 1, whole, whole + 1);
  return refined;
}

llvm::Expected<SmallVector<Tiling>> CubeSpace::getFinalists() const {
  SmallVector<Tiling> finalists;
  for (const CubeSearch::Scored &scored : CubeSearch(*this).findFinalists())
    if (finalists.size() < kFinalists)
      addOnce(finalists, scored.tiles.toTiling());
  if (finalists.empty())
    return explain(complete(withFixed({kFractalRows, unit})));
  return finalists;
}

Prediction CubeSpace::predict(const CubeTiles &tiles) const {
  // The Vector cores' work, and an image's edges, are priced only roughly.
  double roughError = handsOverSteps() ? 0.1 : 0.03;
  return {chip.toMicroseconds(
              predictCycles(*this, tiles, findRounds(*this, tiles))),
          isMixed(tiles) || operands[0].isImage ? roughError : 0};
}

SmallVector<Tiling> CubeSpace::getNeighbours(const Tiling &best) const {
  SmallVector<Tiling> neighbours;
  if (!handsOverSteps())
    return neighbours;
  CubeSearch search(*this);
  CubeTiles tiles = complete(CubeTiles::from(best));
  search.forEachStepChange({tiles, tiles}, [&](const CubeTiles &choices) {
    if (std::optional<CubeTiles> legal = search.complete(choices))
      addOnce(neighbours, legal->toTiling());
  });
  return neighbours;
}

SmallVector<Tiling> CubeSpace::getNearby(const Tiling &best) const {
  constexpr int64_t reach = 3;
  CubeSearch search(*this);
  CubeTiles tiles = complete(CubeTiles::from(best));
  std::set<Tiling> nearby;
  auto add = [&](const CubeTiles &choices) {
    if (std::optional<CubeTiles> legal = search.complete(choices))
      nearby.insert(legal->toTiling());
  };
  CubeSearch::Scored from{tiles, tiles};
  search.forEachStepChange(from, add);
  search.forEachOrderChange(from, add);
  // Other sides may need other steps, and other cores.
  from.choices.cores = from.choices.span = from.choices.tk0 = kFree;
  search.forEachSideChange(from, reach, /*together=*/true, add);
  from.choices.tk1 = from.choices.tk1b = from.choices.depth =
      from.choices.unitFlag = kFree;
  search.forEachSideChange(from, reach, /*together=*/true, add);
  return {nearby.begin(), nearby.end()};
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
