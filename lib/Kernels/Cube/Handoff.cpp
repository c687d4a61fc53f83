// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hands the tiles of a product to the Vector cores.

#include "Handoff.h"

namespace mlir::ascend {

CubeKernel::Handoff::Handoff(const CubeKernel &kernel, TileBuilder &builder,
                             const CubeTiles &tiles, int64_t room, Type sums)
    : kernel(kernel), builder(builder), tiles(tiles),
      ring{builder, SlotRing::kProductFlags, kDoubleBuffering},
      rows(kernel.problem.imageRows ? kernel.problem.getRowUnit() : tiles.tm),
      half(roundUp(ceilDiv(rows, 2), kFractalRows)),
      pitch(roundUp(tiles.tn, kBlockBytes)),
      rowStride(kernel.problem.isColumnMajor ? 1 : pitch),
      columnStride(kernel.problem.isColumnMajor ? 2 * half : 1), room(room),
      element(sums ? sums : kernel.epilogue.type), isSummed(sums),
      nest(kernel.epilogue.nest) {
  int64_t width = kernel.problem.stripWidth;
  SmallVector<int64_t, 6> strides;
  for (auto [index, loop] : llvm::enumerate(nest.loops)) {
    auto role = static_cast<unsigned>(kernel.epilogue.getRole(loop));
    int64_t step = kernel.epilogue.getStep(index);
    strides.push_back(
        std::array<int64_t, 4>{0, width, rowStride, columnStride}[role] * step);
    limits.push_back(
        std::min(loop.size,
                 ceilDiv(std::array<int64_t, 4>{1, width ? tiles.tn / width : 1,
                                                half, tiles.tn}[role],
                         step)));
  }
  for (Node &node : nest.nodes)
    if (node.kind == NodeKind::Product)
      node.linear.coefficients = strides;

  int64_t bytes = getByteSize(getElementKind(element)),
          slotBytes = half * pitch * bytes;
  // The slots must leave the Vector cores a third of UB to work in.
  int64_t fitting = 2 * room / (3 * slotBytes);
  isInUB = builder.chip.hasPath(MemorySpace::L0C, MemorySpace::UB) &&
           (isSummed ||
            (!tiles.unitFlag && !kernel.problem.isColumnMajor &&
             strides.back() == 1 && fitting > 0 &&
             llvm::all_of(ArrayRef(strides).drop_back(), [&](int64_t stride) {
               return stride * bytes % kBlockBytes == 0;
             })));
  // Small images go one by one, so more of them are on their way at once.
  constexpr int64_t mostSlots = 8;
  ring.count = std::min(
      ring.count * (isSummed && !isInUB ? 2 : tiles.tm / rows), mostSlots);
  if (isInUB && !isSummed)
    ring.count = std::min(ring.count, fitting);
  this->room -= (isSummed ? 1 + kDoubleBuffering
                 : isInUB ? ring.count
                          : 0) *
                slotBytes;
  slots = isInUB ? builder.alloc({ring.count, half, pitch}, element,
                                 MemorySpace::UB)
                 : builder.buffers.create(MemRefType::get(
                       {tiles.cores, ring.count, 2 * half, pitch}, element));
}

void CubeKernel::Handoff::send(const Tile &tile, Index core,
                               function_ref<FixpipeOp(Value, Value)> drain,
                               Value accumulator, Value sum) {
  ring.awaitFree(tile.number);
  if (isInUB) {
    Value slot = builder.getSlot(slots, tile.number);
    builder.drainToSides(
        accumulator, {tile.rows, tile.columns}, half, rows,
        [&](Value source, Index count) {
          return drain(source, builder.window(slot, {count, tile.columns}));
        });
  } else {
    drain(sum,
          builder.view(slots, getWorkspaceOffset(core, tile.number),
                       {tile.rows, tile.columns}, {rowStride, columnStride}));
  }
  ring.markFilled(Pipe::Fixpipe);
}

void CubeKernel::Handoff::startReceiving() {
  const Chip &chip = builder.chip;
  bool readsUB = isInUB || isSummed;
  // The scales of the blocks need room too.
  int64_t bytes = isSummed ? room / 2 : room;
  schedule.emplace(
      nest, chooseTiles(nest, half * tiles.tn, bytes, chip, limits, readsUB),
      chip, /*isPartial=*/true, readsUB);
  emitter.emplace(builder, *schedule);
}

CubeKernel::Tile CubeKernel::Handoff::getPart(const Tile &tile,
                                              Index side) const {
  Tile part = tile;
  part.row = tile.row + side * half;
  part.rows = TileBuilder::getSideRows(tile.rows, side, half);
  return part;
}

void CubeKernel::Handoff::finish(const Tile &part, Value buffer, Index offset,
                                 function_ref<void()> awaitProduct) {
  auto [boxStarts, boxSizes] = kernel.getBox(part);
  SmallVector<Index> starts = boxStarts, sizes = boxSizes;
  const LinearIndex &linear = llvm::find_if(nest.nodes, [](const Node &node) {
                                return node.kind == NodeKind::Product;
                              })->linear;
  std::function<void(size_t, Index)> cut = [&](size_t loop, Index at) {
    if (loop == starts.size())
      return emitter->emitTile(starts, sizes, buffer, at, awaitProduct);
    builder.forTiles(boxSizes[loop], limits[loop], schedule->layout.tiles[loop],
                     [&](Index start, Index size) {
                       starts[loop] = boxStarts[loop] + start;
                       sizes[loop] = size;
                       cut(loop + 1, at + start * linear.coefficients[loop]);
                     });
  };
  cut(0, offset);
}

void CubeKernel::Handoff::take(const Tile &part, Index core, Index side,
                               function_ref<void(Value)> use) {
  ring.awaitFilled();
  builder.ifLess(0, part.rows, [&] {
    Value local = builder.window(isInUB ? builder.getSlot(slots, part.number)
                                        : allocatePart(element),
                                 {part.rows, part.columns});
    if (!isInUB)
      builder.copy(builder.view(slots,
                                getWorkspaceOffset(core, part.number, side),
                                {part.rows, part.columns}, {pitch, 1}),
                   local);
    use(local);
  });
  ring.markFree(part.number, part.count, isInUB ? Pipe::Vec : Pipe::MTE2);
}

void CubeKernel::Handoff::receive(const Tile &tile, Index core, Index side) {
  // With one piece to a tile, scales and the like are loaded while the product
  // is still being made.
  bool prefetches = isInUB && llvm::all_of_zip(schedule->layout.tiles, limits,
                                               std::greater_equal());
  auto await = [&] { ring.awaitFilled(); };
  Tile part = getPart(tile, side);
  if (prefetches)
    builder.ifLess(part.rows, 1, await);
  else
    await();
  builder.ifLess(0, part.rows, [&] {
    if (isInUB)
      finish(part, builder.getSlot(slots, tile.number), 0,
             prefetches ? function_ref<void()>(await) : nullptr);
    else
      finish(part, slots, getWorkspaceOffset(core, tile.number, side));
  });
  ring.markFree(tile.number, tile.count, isInUB ? Pipe::Vec : Pipe::MTE2);
}

} // namespace mlir::ascend
