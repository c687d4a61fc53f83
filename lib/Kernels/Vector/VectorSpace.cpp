// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tilings of a vector kernel that are worth simulating.

#include "VectorSpace.h"
#include "NestEmitter.h"
#include "PartialSums.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

const Nest &VectorSpace::getLargest() const {
  return *llvm::max_element(nests, [](const Nest &a, const Nest &b) {
    return a.countElements() < b.countElements();
  });
}

bool VectorSpace::canSplit() const {
  return nests.size() == 1 && canShareReductions(nests.front());
}

SmallVector<int64_t> VectorSpace::getTiles(const Nest &nest,
                                           int64_t elements) const {
  return chooseTiles(nest, elements,
                     chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/false),
                     chip);
}

Nest VectorSpace::getTiledNest(int64_t parts) const {
  return parts > 1 ? splitReductions(
                         nests.front(), parts,
                         [](MemRefType) { return Value(); }, chip)
                         .front()
                   : getLargest();
}

int64_t VectorSpace::chooseSplit(int64_t cores) const {
  // A core needs a whole row of results, or else a whole one of terms, to load
  // well.
  constexpr int64_t resultsInRow = 128, leastTerms = 16;
  if (!canSplit())
    return 1;
  const Nest &nest = nests.front();
  int64_t together = nest.loops.back().isReduction ? 1 : resultsInRow;
  for (const Nest::Loop &loop : nest.loops)
    together *= loop.isWhole && !loop.isReduction ? loop.size : 1;
  return std::max<int64_t>(
      std::min(cores / ceilDiv(countResults(nest), together),
               getSharedLength(nest) / leastTerms),
      1);
}

/// Rows are rounded down to whole requests, so a share is rounded up to them.
int64_t VectorSpace::divideInto(int64_t elements, int64_t tiles) {
  constexpr int64_t longShare = 1024, longUnit = 256, shortUnit = 32;
  return roundUp(ceilDiv(elements, tiles),
                 elements >= longShare * tiles ? longUnit : shortUnit);
}

/// Gives each of `cores` at least `rounds` equal tiles, more if UB needs it.
Tiling VectorSpace::spreadOver(int64_t cores, int64_t rounds,
                               const TilingRequest &request, int64_t parts,
                               int64_t depth) const {
  const Tiling &fixed = request.fixed;
  cores = std::min(getFixed(fixed, "cores", cores),
                   chip.getCores(CoreKind::Vector));
  parts = getFixed(fixed, "split", parts);
  std::optional<Nest> first =
      parts > 1 ? std::optional(getTiledNest(parts)) : std::nullopt;
  const Nest &nest = first ? *first : getLargest();
  int64_t total = nest.countElements();
  auto getShare = [&] { return divideInto(total, cores * rounds); };
  SmallVector<int64_t> tiles =
      getTiles(nest, getFixed(fixed, "tile", getShare()));
  int64_t tile = computeProduct(tiles);
  if (!fixed.contains("tile")) {
    rounds = std::max(rounds, ceilDiv(total, cores * tile));
    if (getShare() < tile)
      tile = computeProduct(tiles = getTiles(nest, getShare()));
  }
  int64_t count = computeProduct(getTileGrid(nest, tiles));
  // A shorter last part needs cores too.
  if (int64_t rest = getLargest().countElements() - total; rest > 0)
    count += ceilDiv(count, total / rest);
  Tiling tiling = {{"tile", getFixed(fixed, "tile", tile)},
                   {"cores", fixed.contains("cores")
                                 ? cores
                                 : countUsefulCores(count, cores)},
                   {"depth", getFixed(fixed, "depth", depth)},
                   {"split", parts},
                   {"rows", static_cast<int64_t>(rows)}};
  for (const char *key : {"width", "pitch"})
    if (fixed.contains(key))
      tiling[key] = fixed.at(key);
  return tiling;
}

llvm::Error VectorSpace::checkFixed(const TilingRequest &request) const {
  int64_t parts = getFixed(request.fixed, "split", 1);
  if (parts > 1 && !canSplit())
    return makeError("split is {0}, but only a kernel with sums, maxima or "
                     "minima, and without gathers, can be split",
                     parts);
  if (parts > 1 && parts > getSharedLength(nests.front()))
    return makeError("split is {0}, but the reduction has only {1} terms",
                     parts, getSharedLength(nests.front()));
  return llvm::Error::success();
}

std::pair<int64_t, int64_t> VectorSpace::chooseSpread(const ElementWork &work,
                                                      int64_t depth) const {
  // More tiles than this overlap no better. Each count tried is a third larger.
  constexpr int64_t mostRounds = 256;
  std::tuple<double, int64_t, int64_t> best = {INFINITY, 1, 1};
  int64_t all = chip.getCores(CoreKind::Vector);
  for (int64_t cores = 1; cores <= all; ++cores)
    for (int64_t rounds = 1; rounds <= mostRounds; rounds += ceilDiv(rounds, 3))
      best = std::min(best,
                      {estimateCycles(work, cores, rounds, depth) *
                           (1 + Quirks{getIdleShare(cores, all)}.getHandicap()),
                       cores, rounds});
  return {std::get<1>(best), std::get<2>(best)};
}

SmallVector<Tiling>
VectorSpace::getFinalists(const TilingRequest &request) const {
  ElementWork work = measure(request);
  auto [cores, rounds] = chooseSpread(work, kDoubleBuffering);

  SmallVector<Tiling> finalists;
  if (int64_t parts = chooseSplit(cores); parts > 1)
    addOnce(finalists, spreadOver(cores, rounds, request, parts));
  // The closed form knows nothing of what these cost for each row.
  if (getLargest().getReductionMask() || work.transposes) {
    int64_t more = std::min(2 * cores, chip.getCores(CoreKind::Vector));
    addOnce(finalists, spreadOver(more, 1, request, chooseSplit(more)));
  }
  addOnce(finalists, spreadOver(cores, rounds, request));
  // A transpose's rows in GM are long only in a large tile, and contiguous only
  // in one that spans a whole side.
  constexpr int64_t leastTile = 1024;
  for (int64_t elements = leastTile, before = 0;
       work.transposes && !request.fixed.contains("tile"); elements *= 2) {
    TilingRequest sized = request;
    int64_t tile = sized.fixed["tile"] =
        computeProduct(getTiles(getLargest(), elements));
    if (elements > 2 * tile)
      break;
    if (std::exchange(before, tile) != tile)
      addOnce(finalists,
              spreadOver(INT64_MAX, 1, sized, /*parts=*/1,
                         elements == leastTile ? 4 : kDoubleBuffering));
  }
  // A third buffer lets fewer cores keep the links busy, and they start sooner.
  constexpr int64_t deep = kDoubleBuffering + 1;
  if (auto [fewer, more] = chooseSpread(work, deep); fewer < cores)
    addOnce(finalists, spreadOver(fewer, more, request, /*parts=*/1, deep));
  return finalists;
}

SmallVector<Tiling>
VectorSpace::getNeighbours(const Tiling &best,
                           const TilingRequest &request) const {
  int64_t cores = best.at("cores"), parts = best.at("split"),
          rounds =
              ceilDiv(getLargest().countElements(), cores * best.at("tile"));
  // Up to these, the number of tiles matters more than their overlap.
  constexpr int64_t fewRounds = 4, fewWindowRounds = 16;
  SmallVector<Tiling> neighbours;
  addOnce(neighbours, spreadOver(cores, 2 * rounds, request, parts));
  // Launching a core costs as much as a small tile does.
  if (int64_t fewer = cores * 3 / 4; fewer)
    addOnce(neighbours, spreadOver(fewer, rounds, request,
                                   parts > 1 ? chooseSplit(fewer) : 1));
  addOnce(neighbours, spreadOver(cores, ceilDiv(rounds, 2), request, parts));
  if (cores > 1 && rounds == 1)
    addOnce(neighbours, spreadOver(cores / 2, 1, request,
                                   parts > 1 ? chooseSplit(cores / 2) : 1));
  if (int64_t fewer = cores * 2 / 3; fewer && rounds <= fewRounds)
    addOnce(neighbours,
            spreadOver(fewer, rounds + 1, request, parts, /*depth=*/3));
  if (rounds > 2)
    addOnce(neighbours, spreadOver(cores, rounds, request, parts,
                                   best.at("depth") == 3 ? 4 : 3));
  addOnce(neighbours, spreadOver(cores, std::max<int64_t>(2 * rounds, 3),
                                 request, parts, /*depth=*/3));
  if (int64_t more =
          std::min(cores * 3 / 2 + 1, chip.getCores(CoreKind::Vector));
      more > cores)
    for (int64_t count : {rounds, ceilDiv(rounds, 2)})
      addOnce(neighbours, spreadOver(more, count, request,
                                     parts > 1 ? chooseSplit(more) : 1));
  // Tiles are rounded down to whole rows, which can leave a core two small ones
  // where one would do.
  // Windows that overlap gain from larger tiles for longer.
  if (rounds <=
          (getLargest().getReductionMask() ? fewWindowRounds : fewRounds) &&
      parts == 1 && !request.fixed.contains("tile")) {
    for (int64_t factor : {1, 2, 4}) {
      TilingRequest sized = request;
      sized.fixed["tile"] =
          computeProduct(getTiles(getLargest(), factor * best.at("tile")));
      Tiling spread = spreadOver(chip.getCores(CoreKind::Vector), 1, sized);
      addOnce(neighbours, spread);
      if (factor > 1 && spread.at("cores") <= cores)
        break;
    }
  }
  return neighbours;
}

Prediction VectorSpace::predict(const Tiling &tiling,
                                const TilingRequest &request) const {
  const Nest &nest = getLargest();
  ElementWork work = measure(request);
  bool hasWindows = llvm::any_of(
      nest.nodes, [](const Node &node) { return !node.axes.empty(); });
  if (work.transposes || hasWindows || nests.size() > 1 ||
      rows != RowKind::AsStored || tiling.at("split") > 1)
    return {};
  int64_t cores = tiling.at("cores"),
          rounds = ceilDiv(computeProduct(getTileGrid(
                               nest, getTiles(nest, tiling.at("tile")))),
                           cores);
  // The closed form knows nothing of rows.
  constexpr double errorOfRows = 0.05;
  return {chip.toMicroseconds(
              estimateCycles(work, cores, rounds, tiling.at("depth"))),
          nest.loops.size() == 1 && !nest.getReductionMask() ? 0 : errorOfRows};
}

SmallVector<Tiling> VectorSpace::getNearby(const Tiling &best,
                                           const TilingRequest &request) const {
  // Steps of 16 reach this far, and longer ones half and twice the tile.
  constexpr int64_t unit = 16, steps = 16, reach = 3;
  int64_t tile = best.at("tile"), cores = best.at("cores"),
          stride = roundUp(ceilDiv(tile, steps), unit);
  Nest nest = getTiledNest(best.at("split"));
  SmallVector<Tiling> nearby;
  auto add = [&](int64_t elements, int64_t most, int64_t depth) {
    if (elements < 1 || most < 1)
      return;
    TilingRequest sized = request;
    sized.fixed.insert({"tile", computeProduct(getTiles(nest, elements))});
    addOnce(nearby, spreadOver(most, 1, sized, best.at("split"), depth));
  };
  for (int64_t step = -steps; step <= steps; ++step) {
    for (int64_t elements : {tile + step * unit, tile + step * stride}) {
      add(elements, cores, best.at("depth"));
      add(elements, INT64_MAX, best.at("depth"));
    }
  }
  for (int64_t most = cores - reach; most <= cores + reach; ++most)
    for (int64_t depth = 1; depth <= reach + 1; ++depth)
      add(tile, most, depth);
  return nearby;
}

SmallVector<Tiling> VectorSpace::getGrid(const TilingRequest &request) const {
  constexpr int64_t mostRounds = 128, leastTile = 256;
  SmallVector<Tiling> grid;
  for (int64_t cores = chip.getCores(CoreKind::Vector); cores > 0;
       cores = cores * 3 / 4)
    for (int64_t rounds = 1; rounds <= mostRounds &&
                             (rounds == 1 || getLargest().countElements() >=
                                                 leastTile * cores * rounds);
         rounds *= 2)
      for (int64_t parts : {int64_t{1}, chooseSplit(cores)})
        for (int64_t depth : {2, rounds > 2 ? 3 : 2})
          addOnce(grid, spreadOver(cores, rounds, request, parts, depth));
  return grid;
}

} // namespace mlir::ascend
