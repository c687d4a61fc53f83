// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Says in the keys of our tilings how a user's loops cut an op.

#include "Conversion/Loops/StatedTiles.h"

#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

using Axis = TripTable::Axis;
using Dims = SmallVector<const CutLoop *>;

static bool isParallel(Axis axis) {
  return axis.loop->hasAttr(AscendDialect::kParallelAttr);
}

static bool cuts(Axis axis, ArrayRef<const CutLoop *> dims) {
  return llvm::any_of(
      dims, [&](const CutLoop *dim) { return dim->dependsOn(axis.loop); });
}

/// The elements along `dims` that all trips of `inner` take together.
static int64_t getTile(ArrayRef<const CutLoop *> dims,
                       ArrayRef<Axis> inner = {}) {
  auto loops = llvm::map_to_vector(inner, [](Axis axis) { return axis.loop; });
  return llvm::product_of(llvm::map_range(dims, [&](const CutLoop *dim) {
    return dim->getHull(loops).size.getMax();
  }));
}

/// A tile of vector work is runs of elements that lie together in its largest
/// operand.
static void stateRuns(ArrayRef<CutLoop> loops, ArrayRef<AffineMap> maps,
                      Tiling &tiles) {
  auto getDims = [&](AffineMap map) {
    Dims dims;
    for (AffineExpr index : map.getResults())
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && loops[loop.getPosition()].extent > 1)
        dims.push_back(&loops[loop.getPosition()]);
    return dims;
  };
  Dims largest = getDims(
      *llvm::max_element(llvm::reverse(maps), [&](AffineMap a, AffineMap b) {
        return getTile(getDims(a)) < getTile(getDims(b));
      }));
  int64_t width = 1, pitch = 1;
  for (const CutLoop *dim : llvm::reverse(largest)) {
    if (width < pitch || dim->isReduction != largest.back()->isReduction)
      break;
    width *= dim->size.getMax();
    pitch *= dim->extent;
  }
  tiles.insert({{"tile", getTile(Dims(llvm::make_pointer_range(loops)))},
                {"width", width},
                {"pitch", pitch}});
}

/// Sequential loops over the result's tiles state an order.
static void stateOrder(ArrayRef<const CutLoop *> rows,
                       ArrayRef<const CutLoop *> columns, ArrayRef<Axis> outer,
                       Tiling &tiles) {
  auto cutting = llvm::filter_to_vector(outer, [&](Axis axis) {
    return cuts(axis, rows) != cuts(axis, columns);
  });
  auto isAcross = [&](Axis axis) {
    return cuts(axis, rows) != cuts(cutting.front(), rows);
  };
  Axis *across = llvm::find_if(cutting, isAcross);
  if (across == cutting.end() || llvm::any_of(cutting, isParallel))
    return;
  tiles["order"] = cuts(cutting.front(), columns);
  int64_t &band = tiles["swizzle"] = 1;
  for (Axis axis : llvm::make_range(across, cutting.end()))
    band *= isAcross(axis) ? 1 : axis.trips;
}

/// `steps` are the loops along K that one core runs for one tile of the result,
/// and `inner` all from the first of those on.
static void stateProduct(ArrayRef<CutLoop> loops, AffineMap lhs, AffineMap rhs,
                         AffineMap result, ArrayRef<Axis> outer,
                         ArrayRef<Axis> inner, Tiling &tiles) {
  // An image is the left operand, and otherwise the one that lacks the result's
  // last dimension.
  auto isImage = [](AffineMap map) {
    return llvm::any_of(map.getResults(), llvm::IsaPred<AffineBinaryOpExpr>);
  };
  auto last = result.getNumResults()
                  ? dyn_cast<AffineDimExpr>(result.getResults().back())
                  : nullptr;
  if (isImage(rhs) ||
      (!isImage(lhs) && last && !rhs.isFunctionOfDim(last.getPosition()) &&
       result.getNumResults() > 1))
    std::swap(lhs, rhs);
  Dims rows, columns, depth;
  for (auto [position, loop] : llvm::enumerate(loops))
    if (loop.isReduction ||
        lhs.isFunctionOfDim(position) != rhs.isFunctionOfDim(position))
      (loop.isReduction                ? depth
       : lhs.isFunctionOfDim(position) ? rows
                                       : columns)
          .push_back(&loop);
  tiles["tm"] = getTile(rows, inner);
  tiles["tn"] = getTile(columns, inner);
  if (!inner.empty())
    tiles["tk1"] = getTile(depth, inner.drop_front());
  for (auto [key, dims] :
       {std::pair("tm", &rows), {"tn", &columns}, {"tk1", &depth}})
    if (tiles.contains(key) &&
        tiles[key] < llvm::product_of(
                         llvm::map_range(*dims, std::mem_fn(&CutLoop::extent))))
      tiles[std::string("cuts_") + key] = 1;
  if (!inner.empty() && getTile(depth) < tiles["tk1"])
    tiles["tk0"] = getTile(depth);
  stateOrder(rows, columns, outer, tiles);
}

Tiling stateTiles(ArrayRef<CutLoop> loops, ArrayRef<AffineMap> maps,
                  size_t numInputs, ArrayRef<Axis> around) {
  Tiling tiles;
  Dims reduced, kept;
  for (const CutLoop &loop : loops)
    (loop.isReduction ? reduced : kept).push_back(&loop);
  // A loop over a reduction has its partial results go through GM if it is
  // parallel, or outside all loops over the result.
  const Axis *first =
      llvm::find_if(around, [&](Axis axis) { return cuts(axis, kept); });
  size_t firstStep = around.size();
  for (auto [position, axis] : llvm::enumerate(around)) {
    if (isParallel(axis))
      tiles["cores"] = std::min<int64_t>(
          tiles.try_emplace("cores", 1).first->second * axis.trips, INT32_MAX);
    if (cuts(axis, reduced) &&
        (isParallel(axis) || (first != around.end() && &axis < first)))
      tiles.try_emplace("splitk", 1).first->second *= axis.trips;
    else if (cuts(axis, reduced))
      firstStep = std::min(firstStep, position);
  }
  stateRuns(loops, maps, tiles);
  auto factors =
      llvm::filter_to_vector(maps.take_front(numInputs),
                             [](AffineMap map) { return map.getNumResults(); });
  if (factors.size() == 2 && !reduced.empty())
    stateProduct(loops, factors[0], factors[1], maps.back(),
                 around.take_front(firstStep), around.drop_front(firstStep),
                 tiles);
  return tiles;
}

} // namespace mlir::ascend
