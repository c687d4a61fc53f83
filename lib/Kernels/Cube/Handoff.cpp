// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hands the tiles of a product to the Vector cores.

#include "Handoff.h"

namespace mlir::ascend {

CubeKernel::Handoff::Handoff(const CubeKernel &kernel, TileBuilder &builder,
                             const CubeTiles &tiles)
    : kernel(kernel), builder(builder), tiles(tiles),
      half(roundUp(ceilDiv(tiles.tm, 2), kFractalRows)),
      pitch(roundUp(tiles.tn, kBlockBytes)),
      slotBytes(half * pitch *
                getByteSize(getElementKind(kernel.epilogue.type))),
      nest(kernel.epilogue.nest) {
  int64_t width = kernel.problem.stripWidth;
  SmallVector<int64_t, 6> strides;
  for (const Nest::Loop &loop : nest.loops) {
    auto role = static_cast<unsigned>(getRole(loop, width));
    strides.push_back(std::array<int64_t, 4>{0, width, pitch, 1}[role]);
    limits.push_back(std::min(
        loop.size, std::array<int64_t, 4>{1, width ? tiles.tn / width : 1, half,
                                          tiles.tn}[role]));
  }
  for (Node &node : nest.nodes)
    if (node.kind == NodeKind::Product)
      node.linear.coefficients = strides;
  const Chip &chip = builder.chip;
  // The slots must leave the Vector cores a third of UB to work in.
  int64_t fitting = 2 * chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true) /
                    (3 * slotBytes);
  isInUB =
      chip.hasPath(MemorySpace::L0C, MemorySpace::UB) && !tiles.unitFlag &&
      strides.back() == 1 &&
      width * getByteSize(getElementKind(kernel.epilogue.type)) % kBlockBytes ==
          0 &&
      fitting > 0;
  numSlots = isInUB ? std::min(numSlots, fitting) : numSlots;
  slots = isInUB ? builder.alloc({numSlots, half, pitch}, kernel.epilogue.type,
                                 MemorySpace::UB)
                 : builder.buffers.create(
                       MemRefType::get({tiles.cores, numSlots, 2 * half, pitch},
                                       kernel.epilogue.type));
}

void CubeKernel::Handoff::send(const Tile &tile, Index core, Index round,
                               function_ref<FixpipeOp(Value, Value)> drain,
                               Value accumulator, Value sum) {
  builder.ifLess(numSlots - 1, round, [&] { builder.await(kFreedFlag); });
  if (isInUB) {
    Value slot = builder.getSlot(slots, round);
    builder.drainToSides(
        accumulator, {tile.rows, tile.columns}, half, tiles.tm,
        [&](Value source, Index rows) {
          return drain(source, builder.window(slot, {rows, tile.columns}));
        });
  } else {
    drain(sum, builder.view(slots, getWorkspaceOffset(core, round),
                            {tile.rows, tile.columns}, {pitch, 1}));
  }
  builder.signal(kFilledFlag, Pipe::Fixpipe);
}

/// Runs the epilogue on `part`, in pieces that fit UB.
void CubeKernel::Handoff::receive(NestEmitter &emitter,
                                  ArrayRef<int64_t> subTiles, const Tile &part,
                                  Value buffer, Index offset,
                                  function_ref<void()> awaitProduct) {
  auto [boxStarts, boxSizes] = kernel.getBox(part);
  SmallVector<Index> starts = boxStarts, sizes = boxSizes;
  const LinearIndex &linear = llvm::find_if(nest.nodes, [](const Node &node) {
                                return node.kind == NodeKind::Product;
                              })->linear;
  std::function<void(size_t, Index)> cut = [&](size_t loop, Index at) {
    if (loop == starts.size())
      return emitter.emitTile(starts, sizes, buffer, at, awaitProduct);
    builder.forTiles(boxSizes[loop], limits[loop], subTiles[loop],
                     [&](Index start, Index size) {
                       starts[loop] = boxStarts[loop] + start;
                       sizes[loop] = size;
                       cut(loop + 1, at + start * linear.coefficients[loop]);
                     });
  };
  cut(0, offset);
}

void CubeKernel::Handoff::emitVectorPart() {
  const Chip &chip = builder.chip;
  int64_t room = chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true) -
                 (isInUB ? numSlots * slotBytes : 0);
  NestSchedule schedule(
      nest, chooseTiles(nest, half * tiles.tn, room, chip, limits, isInUB),
      chip, /*isPartial=*/true, isInUB);
  // With one piece to a tile, scales and the like are loaded while the product
  // is still being made.
  bool prefetches =
      isInUB && llvm::all_of_zip(schedule.tiles, limits, std::greater_equal());
  auto await = [&] { builder.await(kFilledFlag); };
  builder.createGroupedVectorPart(tiles.cores, [&](Index core, Index side) {
    NestEmitter emitter(builder, schedule);
    kernel.forEachTile(
        builder, tiles, core, [&](const Tile &tile, Index round, Index rounds) {
          Tile part = tile;
          part.row = tile.row + side * half;
          part.rows = TileBuilder::getSideRows(tile.rows, side, half);
          if (prefetches)
            builder.ifLess(part.rows, 1, await);
          else
            await();
          builder.ifLess(0, part.rows, [&] {
            if (isInUB)
              receive(emitter, schedule.tiles, part,
                      builder.getSlot(slots, round), 0,
                      prefetches ? function_ref<void()>(await) : nullptr);
            else
              receive(emitter, schedule.tiles, part, slots,
                      getWorkspaceOffset(core, round) + side * (half * pitch));
          });
          builder.ifLess(round + numSlots, rounds, [&] {
            builder.signal(kFreedFlag, isInUB ? Pipe::Vec : Pipe::MTE2);
          });
        });
  });
}

} // namespace mlir::ascend
