// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The channels between the cores of attention, and the Cube cores' part.

#include "AttentionEmitter.h"
#include "Kernels/Cube/CubeSpace.h"

namespace mlir::ascend {
using enum MemorySpace;

AttentionEmitter::AttentionEmitter(TileBuilder &builder,
                                   const AttentionProblem &problem,
                                   const AttentionTiles &tiles)
    : builder(builder), problem(problem), tiles(tiles),
      blocks(problem.listBlocks(tiles.tq)), tq(tiles.tq), tkv(tiles.tkv),
      cores(tiles.cores), slots(tiles.ahead + 1), half(tiles.getHalf(problem)),
      rowTile(std::max<int64_t>(1, tiles.getRowTile(problem, builder.chip))),
      resultTile(tiles.getResultTile(problem)), chunk(tiles.getChunk(problem)),
      element(problem.element), f32(builder.getF32Type()) {
  auto createChannel = [&](int64_t columns, Type type, MemorySpace space,
                           int64_t flag) {
    columns = roundUp(columns, kFractalRows);
    return Channel{
        tiles.isOnChip
            ? builder.alloc({slots, space == UB ? half : tq, columns}, type,
                            space)
            : builder.buffers.create(
                  MemRefType::get({cores, slots, 2 * half, columns}, type)),
        columns, flag};
  };
  scores = createChannel(tkv, f32, UB, 0);
  probabilities = createChannel(tkv, element, L1, 1);
  partials = createChannel(problem.valueDepth, f32, UB, 2);

  SmallVector<int64_t> fields;
  for (const QueryBlock &block : blocks) {
    int64_t share = tiles.getShare(block.keys);
    mostKeys = std::max(mostKeys, share);
    for (int64_t start :
         {block.key, tiles.split > 1 ? share : 0, share > tkv ? tkv : 0})
      keyUnit = std::gcd(keyUnit, start);
    fields.append({block.row, block.rows, block.key, block.keys, block.lag});
  }
  chunkUnit = std::gcd(keyUnit, chunk < tkv ? chunk : 0);
  if (problem.isPacked()) {
    auto type = RankedTensorType::get(
        {std::ssize(blocks), std::ssize(fields) / std::ssize(blocks)},
        builder.getI64Type());
    blockTable = builder.buffers.create(
        MemRefType::get(type.getShape(), type.getElementType()),
        DenseElementsAttr::get(type, ArrayRef(fields)));
  }
  if (tiles.split > 1) {
    auto createParts = [&](int64_t columns) {
      return builder.buffers.create(MemRefType::get(
          {problem.batch, tiles.split, problem.queries, columns}, f32));
    };
    partSums = createParts(problem.valueDepth);
    partMaxima = createParts(getC0(ElementKind::F32));
    partTotals = createParts(getC0(ElementKind::F32));
  }
}

Value AttentionEmitter::getSlot(const Channel &channel, const Task &task,
                                const Step &step, ArrayRef<Index> start,
                                ArrayRef<Index> sizes) {
  if (tiles.isOnChip)
    return builder.window(builder.getSlot(channel.buffer, step.number), sizes,
                          start);
  Index row = (task.core * slots + step.number % slots) * (2 * half) + start[0];
  return builder.view(channel.buffer, row * channel.pitch + start[1], sizes,
                      {channel.pitch, 1});
}

void AttentionEmitter::send(Value accumulator, const Channel &channel,
                            const Task &task, const Step &step,
                            ArrayRef<Index> start, ArrayRef<Index> sizes) {
  if (!tiles.isOnChip) {
    FixpipeOp::create(builder, builder.window(accumulator, sizes),
                      getSlot(channel, task, step, start, sizes));
    return;
  }
  builder.drainToSides(
      accumulator, sizes, half, tq, [&](Value source, Index rows) {
        return FixpipeOp::create(
            builder, source,
            getSlot(channel, task, step, start, {rows, sizes[1]}));
      });
}

Value AttentionEmitter::receive(const Channel &channel, const Task &task,
                                const Step &step, Index first, Index row,
                                ArrayRef<Index> sizes, int64_t limit) {
  if (tiles.isOnChip)
    return getSlot(channel, task, step, {row, 0}, sizes);
  Value tile = builder.window(allocRows(limit, channel.pitch, f32), sizes);
  builder.copy(getSlot(channel, task, step, {first + row, 0}, sizes), tile);
  return tile;
}

/// Its steps along K leave room in L0 for two buffers of each of the two
/// products.
Multiplication
AttentionEmitter::getMultiplication(ArrayRef<Index> sizes,
                                    ArrayRef<int64_t> limits) const {
  int64_t room = std::min(builder.chip.getCapacity(L0A) / limits[0],
                          builder.chip.getCapacity(L0B) / limits[1]) /
                 4 / getByteSize(getElementKind(element));
  return {.m = sizes[0],
          .n = sizes[1],
          .k = sizes[2],
          .maxM = limits[0],
          .maxN = limits[1],
          .maxK = limits[2],
          .step = std::max(kFractalRows, room / kFractalRows * kFractalRows),
          .element = element,
          .hf32 = problem.hf32};
}

void AttentionEmitter::emitScores(const Task &task, const Step &step,
                                  const L1Matrix &query) {
  // Half of L0C holds two tiles of scores, so that one drains while the next is
  // made.
  int64_t depth = problem.depth, tn = std::min(chunk, kMmadSide),
          tm = tiles.isOnChip
                   ? tq
                   : std::min({tq, kMmadSide,
                               builder.chip.getCapacity(L0C) / 4 / kSumBytes /
                                   roundUp(tn, kMmadSide / 2)});
  builder.forTiles(step.keys, tkv, chunk, [&](Index first, Index count) {
    L1Matrix key = problem.key.allocate(builder, {chunk, depth});
    problem.key.load(builder, key, task.batch, {step.key + first, 0},
                     {count, depth}, chunkUnit);
    key.isTransposed = !key.isTransposed;
    builder.forTiles(count, chunk, tn, [&](Index column, Index columns) {
      builder.forTiles(task.rows, tq, tm, [&](Index row, Index rows) {
        Value accumulator = builder.alloc({tm, tn}, f32, L0C);
        auto loadLeft = [&](Value target, Index k, Index size) {
          query.copyTo(builder, target, {row, k}, {rows, size});
        };
        auto loadRight = [&](Value target, Index k, Index size) {
          key.copyTo(builder, target, {k, column}, {size, columns});
        };
        Multiplication product =
            getMultiplication({rows, columns, depth}, {tm, tn, depth});
        product.loadLeft = loadLeft;
        product.loadRight = loadRight;
        product.emit(builder, builder.window(accumulator, {rows, columns}));
        send(accumulator, scores, task, step, {row, first + column},
             {rows, columns});
      });
    });
  });
}

/// An operand that several tiles of the result need is loaded once for the
/// step. Others come in chunks.
void AttentionEmitter::emitPartials(const Task &task, const Step &step,
                                    const L1Matrix &allValues) {
  int64_t depth = problem.valueDepth, tm = std::min(tq, kMmadSide),
          tn = std::min(roundUp(depth, kFractalRows), kMmadSide);
  bool keepsValues = tiles.keepsValues(problem),
       keepsWeights = tiles.isOnChip || depth > tn;
  auto loadValues = [&](ArrayRef<Index> start, ArrayRef<Index> sizes) {
    L1Matrix values = problem.value.allocate(builder, {chunk, tn});
    problem.value.load(builder, values, task.batch,
                       {step.key + start[0], start[1]}, sizes, chunkUnit);
    return values;
  };
  auto loadWeights = [&](ArrayRef<Index> start, ArrayRef<Index> sizes,
                         int64_t limit) {
    if (tiles.isOnChip)
      return L1Matrix{builder.getSlot(probabilities.buffer, step.number)};
    L1Matrix weights{builder.alloc({tm, limit}, element, L1)};
    Value source = getSlot(probabilities, task, step, start, sizes);
    builder.copy(source, builder.window(weights.buffer, sizes)).setNd2nz(true);
    return weights;
  };

  builder.forTiles(task.rows, tq, tm, [&](Index row, Index rows) {
    L1Matrix allWeights = keepsWeights
                              ? loadWeights({row, 0}, {rows, step.keys}, tkv)
                              : L1Matrix();
    builder.forTiles(depth, depth, tn, [&](Index column, Index columns) {
      Value accumulator = builder.alloc({tm, tn}, f32, L0C);
      builder.forTiles(step.keys, tkv, chunk, [&](Index first, Index count) {
        L1Matrix values = keepsValues
                              ? allValues
                              : loadValues({first, column}, {count, columns}),
                 weights = keepsWeights ? allWeights
                                        : loadWeights({row, first},
                                                      {rows, count}, chunk);
        auto loadLeft = [&](Value target, Index k, Index size) {
          weights.copyTo(builder, target, {0, keepsWeights ? first + k : k},
                         {rows, size});
        };
        auto loadRight = [&](Value target, Index k, Index size) {
          values.copyTo(builder, target,
                        {keepsValues ? first + k : k, keepsValues ? column : 0},
                        {size, columns});
        };
        Multiplication product =
            getMultiplication({rows, columns, count}, {tm, tn, chunk});
        product.loadLeft = loadLeft;
        product.loadRight = loadRight;
        product.earlierK = first;
        product.emit(builder, builder.window(accumulator, {rows, columns}));
      });
      send(accumulator, partials, task, step, {row, column}, {rows, columns});
    });
  });
}

void AttentionEmitter::emitCubePart(Index core) {
  // The steps of a round use the queries that an earlier one has loaded.
  bool outlivesRound = tiles.overlaps && mostKeys > tkv;
  auto allocateQuery = [&] {
    return problem.query.allocate(builder, {tq, problem.depth});
  };
  L1Matrix query = outlivesRound ? allocateQuery() : L1Matrix();
  auto loadQuery = [&](const Task &task) {
    query = outlivesRound ? query : allocateQuery();
    problem.query.load(builder, query, task.batch, {task.row, 0},
                       {task.rows, problem.depth});
  };
  auto multiplyKeys = [&](const Task &task, const Step &step) {
    emitScores(task, step, query);
    builder.signal(scores.flag, Pipe::Fixpipe);
  };
  auto multiplyValues = [&](const Task &task, const Step &step) {
    L1Matrix values;
    if (tiles.keepsValues(problem)) {
      values = problem.value.allocate(builder, {tkv, problem.valueDepth});
      problem.value.load(builder, values, task.batch, {step.key, 0},
                         {step.keys, problem.valueDepth}, keyUnit);
    }
    builder.await(probabilities.flag);
    emitPartials(task, step, values);
    builder.signal(partials.flag, Pipe::Fixpipe);
  };
  emitTasks(core,
            {loadQuery, multiplyKeys, multiplyValues, [](const Task &) {}});
}

void AttentionEmitter::emit() {
  builder.createPart(CoreKind::Cube, cores,
                     [&](Index core) { emitCubePart(core); });
  builder.createGroupedVectorPart(cores, [&](Index core, Index side) {
    emitVectorPart(core, side);
    if (tiles.split > 1)
      mergeParts(core + side * cores);
  });
}

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles) {
  AttentionEmitter(builder, problem, tiles).emit();
}

} // namespace mlir::ascend
