// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the loop over a product's tiles, and what drains each of them.

#include "CubeKernel.h"
#include "Handoff.h"
#include "Kernels/Vector/PartialSums.h"

namespace mlir::ascend {

CubeSpace CubeKernel::getSpace(const TilingRequest &request) const {
  // Each node of the epilogue is about one simple instruction in f32.
  constexpr int64_t lanes = kRepeatBytes / kSumBytes;
  double cycles =
      sim::getVectorCost(chip, {.elements = lanes}).workCycles / lanes;
  CubeDrain drain{
      .hasBias = epilogue.bias.has_value(),
      .hasScale = epilogue.scale.has_value(),
      .hasScaleRow = epilogue.scale && epilogue.scale->kind == NodeKind::Load,
      .elementBytes = getByteSize(getElementKind(epilogue.type)),
      .vectorCycles =
          epilogue.isDirect ? 0 : epilogue.nest.nodes.size() * cycles};
  std::vector<uint32_t> masks = epilogue.nest.getMasks();
  uint32_t whole = masks[epilogue.nest.stores.front().node];
  for (auto [node, mask] : llvm::zip_equal(epilogue.nest.nodes, masks))
    if (node.kind == NodeKind::Load && mask == whole)
      drain.loadedBytes += getByteSize(getElementKind(node.type));
  for (const Nest::Store &store : epilogue.nest.stores)
    drain.storedBytes +=
        getByteSize(getElementKind(epilogue.nest[store.node].type));
  return {chip, problem, getOperands(), drain, request};
}

void CubeKernel::printSignature(raw_ostream &os) const {
  os << problem.batch << ' ' << problem.groups << ' ' << problem.m << ' '
     << problem.n << ' ' << problem.k << problem.element << problem.hf32
     << problem.isColumnMajor << ' ' << problem.scaledK << problem.scalesInMmad;
  epilogue.printSignature(os, inputs);
}

CubeKernel::Tile CubeKernel::getTask(const CubeTiles &tiles,
                                     Index position) const {
  int64_t down = ceilDiv(problem.m, tiles.getTaskRows()),
          across = ceilDiv(problem.n, tiles.getTaskColumns());
  SmallVector<Index> place = TileBuilder::delinearize(
      position, {problem.batch, problem.groups, tiles.splitK, down * across});
  if (tiles.order)
    std::swap(down, across);
  // Cores work side by side down a band of rows, and so share both operands.
  // A panel of columns is finished before the next, so that it stays in L2.
  Index row = place[3], column = 0, width = across;
  if (tiles.panel) {
    column = row / (tiles.panel * down) * tiles.panel;
    row = row % (tiles.panel * down);
    width = TileBuilder::clip(column, tiles.panel, across);
  }
  if (across > 1) {
    Index bandTasks = width * tiles.swizzle;
    Index top = tiles.swizzle < down ? row / bandTasks * tiles.swizzle : 0,
          inBand = tiles.swizzle < down ? row % bandTasks : row;
    Index height = TileBuilder::clip(top, tiles.swizzle, down);
    row = top + inBand % height;
    column = column + inBand / height;
  }
  if (tiles.order)
    std::swap(row, column);
  Tile task{place[0], place[1], place[2], row * tiles.getTaskRows(),
            column * tiles.getTaskColumns()};
  task.rows = TileBuilder::clip(task.row, tiles.getTaskRows(), problem.m);
  task.columns =
      TileBuilder::clip(task.column, tiles.getTaskColumns(), problem.n);
  return task;
}

void CubeKernel::forEachPiece(
    TileBuilder &builder, const CubeTiles &tiles, const Tile &tile,
    function_ref<void(const Tile &, Index)> body) const {
  Tile piece = tile;
  if (!problem.imageRows) {
    piece.batch = tile.batch / problem.segments;
    piece.row = tile.batch % problem.segments * problem.m + tile.row;
    return body(piece, 0);
  }
  // A short tile has empty pieces, so that all tiles count as many.
  int64_t unit = problem.getRowUnit(), images = tiles.tm / unit;
  builder.forRange(0, images, 1, [&](Index image) {
    piece.batch = tile.row / unit + image;
    piece.row = 0;
    piece.rows =
        builder.selectLess(image * unit, tile.rows, problem.imageRows, 0);
    piece.number = tile.number * images + image;
    piece.count = tile.count * images;
    body(piece, image * unit);
  });
}

void CubeKernel::forEachTile(
    TileBuilder &builder, const CubeTiles &tiles, Index core,
    function_ref<void(const Tile &)> body,
    function_ref<void(const Tile &)> beforeTask) const {
  Index rounds =
      TileBuilder::countRounds(core, tiles.cores, problem.countTasks(tiles));
  builder.forRange(0, rounds, 1, [&](Index round) {
    Tile task = getTask(tiles, round * tiles.cores + core);
    if (beforeTask)
      beforeTask(task);
    bool goesDown = tiles.keep == CubeTiles::Right;
    int64_t side = goesDown ? tiles.tm : tiles.tn;
    builder.forTiles(goesDown ? task.rows : task.columns, side * tiles.span,
                     side, [&](Index start, Index size) {
                       Tile tile = task;
                       (goesDown ? tile.row : tile.column) =
                           (goesDown ? task.row : task.column) + start;
                       (goesDown ? tile.rows : tile.columns) = size;
                       if (!epilogue.isDirect || tiles.span == 1) {
                         tile.number = round * tiles.span + start / side;
                         tile.count = rounds * tiles.span;
                       }
                       body(tile);
                     });
  });
}

/// The operand with the longer step along K is loaded in the outer loop.
void CubeKernel::forEachStretch(
    TileBuilder &builder, const CubeTiles &tiles, const Tile &tile,
    const Staged &kept, const Loader &right,
    function_ref<void(Multiplication)> multiply) const {
  int64_t partK = problem.getPartK(tiles.splitK);
  Index begin = tile.part * partK,
        length = TileBuilder::clip(begin, partK, problem.k);
  std::array<Loader, 2> loaders;
  if (tiles.keep != CubeTiles::Left)
    loaders[0] = getLeftLoader(builder, tiles, tile);
  if (tiles.keep != CubeTiles::Right)
    loaders[1] = right ? right : getRightLoader(builder, tiles, tile);
  auto load = [&](size_t side, Index start, Index size) {
    if (!loaders[side])
      return kept;
    Staged staged = loaders[side](begin + start, size);
    for (Value buffer : staged.buffers)
      buffer.getDefiningOp<AllocOp>().setBuffers(tiles.depth);
    return staged;
  };
  size_t outer = tiles.tk1b > tiles.tk1 || tiles.keep == CubeTiles::Right;
  int64_t longer = std::max(tiles.tk1, tiles.tk1b),
          shorter = std::min(tiles.tk1, tiles.tk1b);
  builder.forTiles(length, partK, longer, [&](Index first, Index stretch) {
    Staged slow = load(outer, first, stretch);
    builder.forTiles(stretch, longer, shorter, [&](Index within, Index size) {
      Index start = first + within;
      Staged left = slow, other = load(!outer, start, size);
      for (auto *fill : {&left.toL0, &left.scalesToL0})
        if (*fill)
          *fill = [&, own = *fill](Value target, Index k, Index depth) {
            own(target, within + k, depth);
          };
      if (outer)
        std::swap(left, other);
      Multiplication product{.m = tile.rows,
                             .n = tile.columns,
                             .k = size,
                             .maxM = tiles.tm,
                             .maxN = tiles.tn,
                             .maxK = shorter,
                             .step = tiles.tk0,
                             .element = problem.element,
                             .hf32 = problem.hf32,
                             .loadLeft = left.toL0,
                             .loadRight = other.toL0,
                             .earlierK = start};
      if (tiles.unitFlag)
        product.laterK = length - start - size;
      if (problem.scalesInMmad) {
        product.loadLeftScales = left.scalesToL0;
        product.loadRightScales = other.scalesToL0;
      }
      multiply(product);
    });
  });
}

/// Returns the window of L0C that holds the tile's sum, and in `whole` all of
/// its buffer.
Value CubeKernel::emitSum(TileBuilder &builder, const CubeTiles &tiles,
                          const Tile &tile, const Staged &kept,
                          const Loader &right, Value bias, Value *whole) const {
  Value buffer =
      builder.alloc({tiles.tm, tiles.tn}, getAccumulatorType(problem.element),
                    MemorySpace::L0C);
  Value sum = builder.window(buffer, {tile.rows, tile.columns});
  forEachStretch(builder, tiles, tile, kept, right,
                 [&](Multiplication product) {
                   product.bias = bias;
                   product.emit(builder, sum);
                 });
  if (whole)
    *whole = buffer;
  return sum;
}

/// Brings the tile's bias or scales into the bias table or Fixpipe's buffer.
Value CubeKernel::loadColumnValues(TileBuilder &builder, const Node &node,
                                   const CubeTiles &tiles, const Tile &tile,
                                   MemorySpace space) const {
  Value row;
  bool widens =
      space == MemorySpace::BT &&
      !chip.instructions.has({Mnemonic::Bias, getElementKind(node.type)});
  Type type = widens ? getAccumulatorType(node.type) : node.type;
  if (node.kind == NodeKind::Constant) {
    Value constant = builder.buffers.create(
        MemRefType::get(tiles.tn, type),
        DenseElementsAttr::get(RankedTensorType::get(tiles.tn, type),
                               widens ? FloatAttr::get(type, *node.getNumber())
                                      : node.attribute));
    row = builder.view(constant, 0, {1, tile.columns}, {tiles.tn, 1});
  } else {
    row = builder.view(widens ? builder.buffers.lookupWidened(node.source)
                              : builder.buffers.lookup(node.source),
                       builder.getOffset(node.linear) + getGlobalColumn(tile),
                       {1, tile.columns}, {tiles.tn, 1});
  }
  Value staged = builder.window(
      builder.alloc({1, tiles.tn}, type, MemorySpace::L1), {1, tile.columns});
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
  for (size_t index = starts.size(); index < loops.size(); ++index) {
    std::pair<Index, Index> range = {tile.row, tile.rows};
    if (Role role = epilogue.getRole(loops[index]); role == Role::Strip)
      range = {getGlobalColumn(tile) / width, tile.columns / width};
    else if (role == Role::Column)
      range = width ? std::pair<Index, Index>(0, width)
                    : std::pair(getGlobalColumn(tile), tile.columns);
    if (index && loops[index - 1].origin == loops[index].origin)
      range = {0, loops[index].size};
    starts.push_back(range.first / epilogue.getStep(index));
    sizes.push_back(range.second / epilogue.getStep(index));
  }
  return {starts, sizes};
}

Value CubeKernel::getDirectTarget(TileBuilder &builder,
                                  const Tile &tile) const {
  const Nest::Store &store = epilogue.nest.stores.front();
  int64_t width = problem.stripWidth;
  Index offset = builder.getOffset(store.linear);
  std::array<int64_t, 4> strides = {0, 0, 0, 1};
  for (auto [loop, start, stride] :
       llvm::zip_equal(epilogue.nest.loops, getBox(tile).first,
                       store.linear.coefficients)) {
    offset = offset + start * stride;
    strides[static_cast<unsigned>(epilogue.getRole(loop))] = stride;
  }
  Value output = builder.buffers.lookup(store.target);
  if (width)
    return builder.view(output, offset,
                        {tile.columns / width, tile.rows, width},
                        ArrayRef(strides).drop_front());
  return builder.view(output, offset, {tile.rows, tile.columns},
                      ArrayRef(strides).drop_front(2));
}

/// The bytes of UB that are left for the work after the product.
static int64_t getEpilogueRoom(const Chip &chip, bool isPrepared) {
  int64_t room = chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true);
  return isPrepared ? room - getPrologueRoom(chip) : room;
}

/// Each part of K leaves its sums in GM. When all are there, the Vector cores
/// add them up and do the whole epilogue.
void CubeKernel::emitSplit(TileBuilder &builder, const CubeTiles &tiles,
                           RightLoader getRight,
                           const Preparer &prepare) const {
  int64_t width = problem.stripWidth,
          matrix = problem.m * problem.groups * problem.n;
  Partials partials{nullptr, getAccumulatorType(problem.element), tiles.splitK,
                    problem.batch * matrix};
  partials.buffer = builder.buffers.create(
      MemRefType::get({partials.parts, partials.partSize}, partials.element));
  constexpr int64_t cubesDone = 0, sumsReady = 1;
  builder.createPart(CoreKind::Cube, tiles.cores, [&](Index core) {
    awaitOperands(builder);
    forEachTile(builder, tiles, core, [&](const Tile &tile) {
      Value sum = emitSum(builder, tiles, tile, {},
                          getRight ? getRight(tile, core) : nullptr, nullptr);
      int64_t down = problem.isColumnMajor ? 1 : problem.groups * problem.n,
              across = problem.isColumnMajor ? problem.m : 1;
      Index start = tile.part * partials.partSize + tile.batch * matrix;
      Value target =
          width ? builder.view(partials.buffer,
                               start + getGlobalColumn(tile) * problem.m +
                                   tile.row * width,
                               {tile.columns / width, tile.rows, width},
                               {problem.m * width, width, 1})
                : builder.view(partials.buffer,
                               start + tile.row * down +
                                   getGlobalColumn(tile) * across,
                               {tile.rows, tile.columns}, {down, across});
      auto drain = FixpipeOp::create(builder, sum, target);
      drain.setOnce(true);
      drain.setUnitFlag(tiles.unitFlag);
    });
    builder.awaitAllCores(cubesDone, Pipe::Fixpipe);
    builder.signal(sumsReady, Pipe::Fixpipe);
  });

  const Nest &whole = epilogue.whole;
  auto product = llvm::find_if(whole.nodes, [](const Node &node) {
    return node.kind == NodeKind::Product;
  });
  Nest nest =
      legalize(combinePartials(whole, product - whole.nodes.begin(),
                               Reduction::Add, product->linear, partials),
               chip);
  // A core's share is whole requests of any type.
  constexpr int64_t shareUnit = 256;
  int64_t cores = tiles.cores * kVectorsPerGroup,
          share = roundUp(ceilDiv(partials.partSize, cores), shareUnit);
  builder.createPart(CoreKind::Vector, cores, [&](Index core) {
    if (prepare) {
      Index group = tiles.cores == 1 ? 0 : core / kVectorsPerGroup;
      forEachTile(builder, tiles, group,
                  prepare(group, core % kVectorsPerGroup));
    }
    builder.await(sumsReady);
    emitNest(builder, nest,
             chooseTiles(nest, share * partials.parts,
                         getEpilogueRoom(chip, prepare != nullptr), chip),
             core, cores);
  });
}

void CubeKernel::emitPrepared(TileBuilder &builder, const CubeTiles &tiles,
                              RightLoader getRight,
                              const Preparer &prepare) const {
  if (tiles.splitK > 1)
    return emitSplit(builder, tiles, getRight, prepare);
  std::optional<Handoff> handoff;
  if (!epilogue.isDirect)
    handoff.emplace(*this, builder, tiles,
                    getEpilogueRoom(chip, prepare != nullptr));
  Staged kept;
  auto loadKept = [&](const Tile &task) {
    if (tiles.keep)
      kept = (tiles.keep == CubeTiles::Left
                  ? getLeftLoader(builder, tiles, task)
                  : getRightLoader(builder, tiles, task))(0, problem.k);
  };
  builder.createPart(CoreKind::Cube, tiles.cores, [&](Index core) {
    awaitOperands(builder);
    auto emitTile = [&](const Tile &tile) {
      Value bias = epilogue.bias
                       ? loadColumnValues(builder, *epilogue.bias, tiles, tile,
                                          MemorySpace::BT)
                       : Value(),
            scale, accumulator;
      if (epilogue.scale)
        scale = epilogue.scale->kind == NodeKind::Constant
                    ? builder.getConstant(
                          cast<TypedAttr>(epilogue.scale->attribute))
                    : loadColumnValues(builder, *epilogue.scale, tiles, tile,
                                       MemorySpace::FB);
      Value sum = emitSum(builder, tiles, tile, kept,
                          getRight ? getRight(tile, core) : nullptr, bias,
                          &accumulator);
      auto drain = [&](Value source, Value target) {
        return FixpipeOp::create(
            builder, source, scale, target, Value(),
            epilogue.zeroPoint ? builder.getI64IntegerAttr(epilogue.zeroPoint)
                               : nullptr,
            epilogue.relu, /*once=*/!handoff, tiles.unitFlag);
      };
      forEachPiece(builder, tiles, tile, [&](const Tile &piece, Index row) {
        Value own =
            problem.imageRows
                ? builder.window(accumulator, {problem.getRowUnit(), tiles.tn},
                                 {row, 0})
                : accumulator;
        Value part = problem.imageRows
                         ? builder.window(own, {piece.rows, piece.columns})
                         : sum;
        if (handoff)
          handoff->send(piece, core, drain, own, part);
        else
          builder.ifLess(0, problem.imageRows ? piece.rows : 1,
                         [&] { drain(part, getDirectTarget(builder, piece)); });
      });
    };
    forEachTile(builder, tiles, core, emitTile, loadKept);
  });
  if (!handoff && !prepare)
    return;
  builder.createGroupedVectorPart(tiles.cores, [&](Index core, Index side) {
    Preparation prepareTile = prepare ? prepare(core, side) : nullptr;
    if (handoff)
      handoff->startReceiving();
    forEachTile(builder, tiles, core, [&](const Tile &tile) {
      if (prepareTile)
        prepareTile(tile);
      if (handoff)
        forEachPiece(builder, tiles, tile, [&](const Tile &piece, Index) {
          handoff->receive(piece, core, side);
        });
    });
  });
}

} // namespace mlir::ascend
