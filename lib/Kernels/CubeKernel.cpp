// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the loop over a product's tiles, and what drains each of them.

#include "CubeKernel.h"
#include "NestEmitter.h"

namespace mlir::ascend {

void CubeKernel::forEachTile(
    TileBuilder &builder, const CubeTiles &tiles, Index core,
    function_ref<void(const Tile &, Index, Index)> body) const {
  int64_t count = countTiles(tiles), down = ceilDiv(problem.m, tiles.tm),
          across = ceilDiv(problem.n, tiles.tn);
  Index rounds = TileBuilder::countRounds(core, tiles.cores, count);
  builder.forRange(0, rounds, 1, [&](Index round) {
    SmallVector<Index> place = TileBuilder::delinearize(
        round * tiles.cores + core,
        {problem.batch, problem.groups, down * across});
    // Cores work side by side down a band of rows, and so share both operands.
    Index row = place[2], column = 0;
    if (across > 1) {
      SmallVector<Index> inBand = TileBuilder::delinearize(
          place[2], {ceilDiv(down, tiles.swizzle), tiles.swizzle * across});
      Index top = inBand[0] * tiles.swizzle,
            height = TileBuilder::clip(top, tiles.swizzle, down);
      row = top + inBand[1] % height;
      column = inBand[1] / height;
    }
    Tile tile{place[0], place[1], row * tiles.tm, column * tiles.tn};
    tile.rows = TileBuilder::clip(tile.row, tiles.tm, problem.m);
    tile.columns = TileBuilder::clip(tile.column, tiles.tn, problem.n);
    body(tile, round, rounds);
  });
}

/// Brings the tile's bias or scales into the bias table or Fixpipe's buffer.
Value CubeKernel::loadColumnValues(TileBuilder &builder, const Node &node,
                                   const CubeTiles &tiles, const Tile &tile,
                                   MemorySpace space) const {
  Value row;
  if (node.kind == NodeKind::Constant) {
    Value constant = builder.buffers.create(
        MemRefType::get(tiles.tn, node.type),
        DenseElementsAttr::get(RankedTensorType::get(tiles.tn, node.type),
                               node.attribute));
    row = builder.view(constant, 0, {1, tile.columns}, {tiles.tn, 1});
  } else {
    row = builder.view(builder.buffers.lookup(node.source),
                       builder.getOffset(node.form) + getGlobalColumn(tile),
                       {1, tile.columns}, {tiles.tn, 1});
  }
  Value staged =
      builder.window(builder.alloc({1, tiles.tn}, node.type, MemorySpace::L1),
                     {1, tile.columns});
  Value target = builder.window(
      builder.alloc({1, tiles.tn}, getAccumulatorType(node.type), space),
      {1, tile.columns});
  builder.copy(row, staged).setNd2nz(true);
  builder.copy(staged, target);
  return target;
}

std::pair<SmallVector<Index>, SmallVector<Index>>
CubeKernel::getBox(const Tile &tile) const {
  ArrayRef<Nest::Loop> loops = epilogue.nest.loops;
  int64_t width = problem.stripWidth;
  SmallVector<int64_t> batchSizes;
  for (const Nest::Loop &loop : loops)
    if (loop.origin == 0)
      batchSizes.push_back(loop.size);
  SmallVector<Index> starts = TileBuilder::delinearize(tile.batch, batchSizes),
                     sizes(starts.size(), 1);
  for (const Nest::Loop &loop : loops.drop_front(starts.size())) {
    std::pair<Index, Index> range = {tile.row, tile.rows};
    if (Role role = getRole(loop, width); role == Role::Strip)
      range = {getGlobalColumn(tile) / width, tile.columns / width};
    else if (role == Role::Column)
      range = width ? std::pair<Index, Index>(0, width)
                    : std::pair(tile.column, tile.columns);
    starts.push_back(range.first);
    sizes.push_back(range.second);
  }
  return {starts, sizes};
}

Value CubeKernel::getDirectTarget(TileBuilder &builder,
                                  const Tile &tile) const {
  const Nest::Store &store = epilogue.nest.stores.front();
  int64_t width = problem.stripWidth;
  Index offset = builder.getOffset(store.form);
  std::array<int64_t, 4> strides = {0, 0, 0, 1};
  for (auto [loop, start, stride] : llvm::zip_equal(
           epilogue.nest.loops, getBox(tile).first, store.form.coefficients)) {
    offset = offset + start * stride;
    strides[static_cast<unsigned>(getRole(loop, width))] = stride;
  }
  Value output = builder.buffers.lookup(store.target);
  if (width)
    return builder.view(output, offset,
                        {tile.columns / width, tile.rows, width},
                        ArrayRef(strides).drop_front());
  return builder.view(output, offset, {tile.rows, tile.columns},
                      ArrayRef(strides).drop_front(2));
}

/// Passes tiles from a Cube core to its two Vector cores, half of the rows to
/// each, through two slots: straight into UB where the chip can, else in GM.
class CubeKernel::Handoff {
public:
  Handoff(const CubeKernel &kernel, TileBuilder &builder,
          const CubeTiles &tiles);

  void send(const Tile &tile, Index core, Index round,
            function_ref<FixpipeOp(Value, Value)> drain, Value accumulator);
  void emitVectorPart();

private:
  static constexpr int64_t kSlots = 2, kFilledFlag = 0, kFreedFlag = 1;

  Index getRows(const Tile &tile, Index side) const {
    return max(min(tile.rows - side * half, half), 0);
  }
  Index getWorkspaceOffset(Index core, Index round) const {
    return (core * kSlots + round % kSlots) * (2 * half * pitch);
  }
  void receive(NestEmitter &emitter, ArrayRef<int64_t> subTiles,
               const Tile &part, Value buffer, Index offset);

  const CubeKernel &kernel;
  TileBuilder &builder;
  const CubeTiles &tiles;
  int64_t half, pitch, slotBytes;
  bool isInUB;
  Nest nest;
  /// The largest box that one Vector core gets.
  SmallVector<int64_t> limits;
  Value slots;
};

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
      node.form.coefficients = strides;
  const Chip &chip = builder.chip;
  // The slots must leave the Vector cores a third of UB to work in.
  isInUB =
      chip.hasPath(MemorySpace::L0C, MemorySpace::UB) && strides.back() == 1 &&
      width * getByteSize(getElementKind(kernel.epilogue.type)) % kBlockBytes ==
          0 &&
      3 * kSlots * slotBytes <= 2 * chip.getCapacity(MemorySpace::UB);
  slots = isInUB ? builder.alloc({kSlots, half, pitch}, kernel.epilogue.type,
                                 MemorySpace::UB)
                 : builder.buffers.create(
                       MemRefType::get({tiles.cores, kSlots, 2 * half, pitch},
                                       kernel.epilogue.type));
}

void CubeKernel::Handoff::send(const Tile &tile, Index core, Index round,
                               function_ref<FixpipeOp(Value, Value)> drain,
                               Value accumulator) {
  builder.ifLess(kSlots - 1, round, [&] {
    CrossCoreWaitOp::create(builder, SyncScope::Group, builder.get(kFreedFlag));
  });
  if (isInUB) {
    Value slot = builder.getSlot(slots, round);
    for (int64_t side = 0; side < kVectorsPerGroup && side * half < tiles.tm;
         ++side) {
      Index rows = getRows(tile, side);
      builder.ifLess(0, rows, [&] {
        Value source =
            builder.window(accumulator, {rows, tile.columns}, {side * half, 0});
        drain(source, builder.window(slot, {rows, tile.columns}))
            .getVectorCoreMutable()
            .assign(builder.get(side));
      });
    }
  } else {
    drain(builder.window(accumulator, {tile.rows, tile.columns}),
          builder.view(slots, getWorkspaceOffset(core, round),
                       {tile.rows, tile.columns}, {pitch, 1}));
  }
  CrossCoreSetOp::create(builder, SyncScope::Group, builder.get(kFilledFlag),
                         Pipe::Fixpipe);
}

/// Runs the epilogue on `part`, in pieces that fit UB.
void CubeKernel::Handoff::receive(NestEmitter &emitter,
                                  ArrayRef<int64_t> subTiles, const Tile &part,
                                  Value buffer, Index offset) {
  auto [boxStarts, boxSizes] = kernel.getBox(part);
  SmallVector<Index> starts = boxStarts, sizes = boxSizes;
  const Form &form = llvm::find_if(nest.nodes, [](const Node &node) {
                       return node.kind == NodeKind::Product;
                     })->form;
  std::function<void(size_t, Index)> cut = [&](size_t loop, Index at) {
    if (loop == starts.size())
      return emitter.emitTile(starts, sizes, buffer, at);
    builder.forTiles(boxSizes[loop], limits[loop], subTiles[loop],
                     [&](Index start, Index size) {
                       starts[loop] = boxStarts[loop] + start;
                       sizes[loop] = size;
                       cut(loop + 1, at + start * form.coefficients[loop]);
                     });
  };
  cut(0, offset);
}

void CubeKernel::Handoff::emitVectorPart() {
  const Chip &chip = builder.chip;
  int64_t room =
      chip.getCapacity(MemorySpace::UB) - (isInUB ? kSlots * slotBytes : 0);
  NestSchedule schedule(
      nest, chooseTiles(nest, half * tiles.tn, room, chip, limits, isInUB),
      chip, /*isPartial=*/true, isInUB);
  builder.createPart(
      CoreKind::Vector, tiles.cores * kVectorsPerGroup, [&](Index vector) {
        Index core = tiles.cores == 1 ? 0 : vector / kVectorsPerGroup,
              side = vector % kVectorsPerGroup;
        NestEmitter emitter(builder, schedule);
        kernel.forEachTile(builder, tiles, core,
                           [&](const Tile &tile, Index round, Index rounds) {
                             Tile part = tile;
                             part.row = tile.row + side * half;
                             part.rows = getRows(tile, side);
                             CrossCoreWaitOp::create(builder, SyncScope::Group,
                                                     builder.get(kFilledFlag));
                             builder.ifLess(0, part.rows, [&] {
                               if (isInUB)
                                 receive(emitter, schedule.tiles, part,
                                         builder.getSlot(slots, round), 0);
                               else
                                 receive(emitter, schedule.tiles, part, slots,
                                         getWorkspaceOffset(core, round) +
                                             side * (half * pitch));
                             });
                             builder.ifLess(round + kSlots, rounds, [&] {
                               CrossCoreSetOp::create(builder, SyncScope::Group,
                                                      builder.get(kFreedFlag),
                                                      isInUB ? Pipe::Vec
                                                             : Pipe::MTE2);
                             });
                           });
      });
}

void CubeKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  CubeTiles tiles{tiling.at("tm"),  tiling.at("tn"),    tiling.at("tk1"),
                  tiling.at("tk0"), tiling.at("cores"), tiling.at("swizzle")};
  std::optional<Handoff> handoff;
  if (!epilogue.isDirect)
    handoff.emplace(*this, builder, tiles);
  builder.createPart(CoreKind::Cube, tiles.cores, [&](Index core) {
    forEachTile(
        builder, tiles, core, [&](const Tile &tile, Index round, Index) {
          Value bias = epilogue.bias
                           ? loadColumnValues(builder, *epilogue.bias, tiles,
                                              tile, MemorySpace::BT)
                           : Value(),
                scale;
          if (epilogue.scale)
            scale = epilogue.scale->kind == NodeKind::Constant
                        ? builder.getConstant(
                              cast<TypedAttr>(epilogue.scale->attribute))
                        : loadColumnValues(builder, *epilogue.scale, tiles,
                                           tile, MemorySpace::FB);
          Value accumulator = builder.alloc({tiles.tm, tiles.tn},
                                            getAccumulatorType(problem.element),
                                            MemorySpace::L0C);
          Value product =
              builder.window(accumulator, {tile.rows, tile.columns});
          emitProduct(builder, tiles, tile, product, bias);
          auto drain = [&](Value source, Value target) {
            return FixpipeOp::create(
                builder, source, scale, target, Value(),
                epilogue.zeroPoint
                    ? builder.getI64IntegerAttr(epilogue.zeroPoint)
                    : nullptr,
                epilogue.relu);
          };
          if (handoff)
            handoff->send(tile, core, round, drain, accumulator);
          else
            drain(product, getDirectTarget(builder, tile)).setOnce(true);
        });
  });
  if (handoff)
    handoff->emitVectorPart();
}

} // namespace mlir::ascend
