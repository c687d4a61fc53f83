// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the size of a nest's tiles along each of its loops.

#include "NestSchedule.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;

/// Rows of this many elements use whole requests in any type.
static constexpr int64_t kGoodRow = 256, kBlockRow = 32;

/// The loops other than the last along which a transposed access has its rows,
/// and the tile that makes those long enough.
static llvm::SmallMapVector<size_t, int64_t, 2>
findOtherRows(const Nest &nest) {
  llvm::SmallMapVector<size_t, int64_t, 2> rows;
  size_t row = nest.loops.size() - nest.rowLoops;
  auto note = [&](LinearIndex linear, ArrayRef<Axis> axes) {
    for (const Axis &axis : axes)
      linear.add(axis.index, axis.stride);
    // Loops that continue one another in GM make one row there.
    for (int64_t run = 1; run < kGoodRow;) {
      size_t loop =
          llvm::find(linear.coefficients, run) - linear.coefficients.begin();
      if (loop == nest.loops.size() || nest.loops[loop].size == 1 ||
          !linear.coefficients.back())
        return;
      if (loop < row &&
          *llvm::max_element(ArrayRef(linear.coefficients).drop_front(loop)) >
              run)
        rows.try_emplace(loop,
                         run == 1 ? kGoodRow : ceilDiv(2 * kGoodRow, run));
      run *= nest.loops[loop].size;
    }
  };
  for (const Node &node : nest.nodes)
    if (node.kind == Load)
      note(node.linear, node.axes);
  for (const Nest::Store &store : nest.stores)
    note(store.linear, {});
  return rows;
}

/// The longest tile along `loop` with which tables leave room for what is
/// looked up in them.
static int64_t getTableLimit(const Nest &nest, ArrayRef<int64_t> tiles,
                             size_t loop) {
  int64_t limit = INT64_MAX;
  if (!nest.has(Table))
    return limit;
  for (auto [node, mask] : llvm::zip_equal(nest.nodes, nest.getMasks())) {
    if (node.kind != Table || !((mask >> loop) & 1))
      continue;
    int64_t bytes = getByteSize(getElementKind(node.type));
    for (const Axis &axis : node.axes)
      bytes *= axis.isWhole ? axis.size : 1;
    for (auto [other, tile] : llvm::enumerate(tiles))
      bytes *= other != loop && (mask >> other) & 1 ? tile : 1;
    limit = std::clamp<int64_t>(kTableBytes / 2 / bytes, 1, limit);
  }
  return limit;
}

/// Spends `elements` on the loops: rows first, then what must be kept together.
static SmallVector<int64_t>
distribute(const Nest &nest, ArrayRef<int64_t> limits, int64_t elements) {
  SmallVector<int64_t> tiles;
  for (auto [loop, limit] : llvm::zip_equal(nest.loops, limits))
    tiles.push_back(loop.isWhole ? limit : 1);
  size_t row = tiles.size() - nest.rowLoops;
  bool isSequential = nest.has(Fold);
  int64_t leastUnit = nest.hasHalfBytes() ? 2 : 1;
  auto grow = [&](size_t loop, int64_t cap, bool isRow) {
    if (isSequential && nest.loops[loop].isReduction)
      return;
    int64_t size = std::clamp<int64_t>(
        elements / (computeProduct(tiles) / tiles[loop]), 1,
        std::min({cap, limits[loop], getTableLimit(nest, tiles, loop)}));
    // Equal parts leave no short tile at the end.
    int64_t even = ceilDiv(limits[loop], ceilDiv(limits[loop], size));
    int64_t unit = !isRow              ? 1
                   : size >= kGoodRow  ? kGoodRow
                   : size >= kBlockRow ? kBlockRow
                                       : leastUnit;
    if (size < limits[loop])
      size = roundUp(even, unit) <= size ? roundUp(even, unit)
                                         : std::max(size / unit * unit, unit);
    tiles[loop] = std::max(tiles[loop], size);
  };

  if (nest.tileWidth && elements >= limits.back())
    tiles.back() = limits.back();
  auto otherRows = findOtherRows(nest);
  grow(row,
       otherRows.empty() ? kGoodRow : std::max<int64_t>(1, std::sqrt(elements)),
       true);
  for (auto [loop, enough] : otherRows)
    grow(loop, enough, true);
  // A running sum gains nothing from a long stretch.
  for (bool onlyReductions : {!nest.has(Scan), false})
    for (size_t loop = tiles.size(); loop-- > 0;)
      if (nest.loops[loop].isReduction || !onlyReductions)
        grow(loop, nest.has(Scan) && loop == row ? kGoodRow : INT64_MAX,
             loop == row || otherRows.contains(loop));
  if (nest.has(Scan))
    grow(row, INT64_MAX, true);
  return tiles;
}

SmallVector<int64_t> chooseTiles(const Nest &nest, int64_t elements,
                                 int64_t bytes, const Chip &chip,
                                 ArrayRef<int64_t> given, bool productIsInUB) {
  SmallVector<int64_t> limits(given);
  for (const Nest::Loop &loop : ArrayRef(nest.loops).drop_front(limits.size()))
    limits.push_back(loop.isStepwise ? 1 : loop.size);
  if (nest.tileWidth)
    limits.back() = std::min(limits.back(), nest.tileWidth);
  // Reducing in one pass spares reading the data again, if UB allows it.
  int64_t reduced = 1, whole = 1;
  for (const Nest::Loop &loop : nest.loops) {
    reduced *= loop.isReduction && !loop.isStepwise && nest.has(Reduce)
                   ? loop.size
                   : 1;
    whole *= loop.isWhole ? loop.size : 1;
  }
  elements =
      std::min(std::max(elements, nest.tileWidth ? 1 : reduced), bytes * whole);
  while (true) {
    SmallVector<int64_t> tiles = distribute(nest, limits, elements);
    int64_t needed =
        NestSchedule(nest, tiles, chip, !given.empty(), productIsInUB)
            .getBytes();
    int64_t used = std::min(computeProduct(tiles), elements);
    if (needed <= bytes || used <= whole)
      return tiles;
    elements = std::clamp<int64_t>(used * bytes / needed, 1, used - 1);
  }
}

} // namespace mlir::ascend
