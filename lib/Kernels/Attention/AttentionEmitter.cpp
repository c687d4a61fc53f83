// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order of attention's steps, the channels between the cores, and the Cube
// cores' part.

#include "AttentionEmitter.h"

namespace mlir::ascend {

using enum MemorySpace;

AttentionEmitter::AttentionEmitter(TileBuilder &builder,
                                   const AttentionProblem &problem,
                                   const AttentionTiles &tiles)
    : builder(builder), problem(problem), tq(tiles.tq), tkv(tiles.tkv),
      cores(tiles.cores), half(tiles.getHalf(problem)),
      rowTile(std::max<int64_t>(1, tiles.getRowTile(problem, builder.chip))),
      isOnChip(tiles.isOnChip), overlaps(tiles.overlaps),
      element(problem.query.element), f32(builder.getF32Type()) {
  auto createChannel = [&](int64_t columns, Type type, MemorySpace space,
                           int64_t flag) {
    if (!isOnChip)
      return Channel{builder.buffers.create(
                         MemRefType::get({cores, 2, tq, columns}, type)),
                     columns, flag};
    columns = roundUp(columns, kFractalRows);
    return Channel{
        builder.alloc({2, space == UB ? half : tq, columns}, type, space),
        columns, flag};
  };
  scores = createChannel(tkv, f32, UB, 0);
  probabilities = createChannel(tkv, element, L1, 1);
  partials = createChannel(problem.valueDepth, f32, UB, 2);
}

AttentionEmitter::Task AttentionEmitter::getTask(Index core,
                                                 Index round) const {
  int64_t down = ceilDiv(problem.queries, tq);
  SmallVector<Index> place =
      TileBuilder::delinearize(round * cores + core, {problem.batch, down});
  // Later rows see more keys, so each head starts at another row, to spread
  // them.
  bool hidesTiles = problem.isCausal && problem.headQueries == problem.queries;
  Index row =
      (hidesTiles && down > 1 ? (place[1] + place[0]) % down : place[1]) * tq;
  Index rows = TileBuilder::clip(row, tq, problem.queries);
  return {core,
          round,
          place[0],
          row,
          rows,
          hidesTiles ? row + rows + (problem.keys - problem.queries)
                     : problem.keys};
}

AttentionEmitter::Step AttentionEmitter::getStep(const Task &task, Index place,
                                                 Index number) const {
  if (problem.keys <= tkv)
    return {number, 0, task.keys};
  Index key = place * tkv;
  return {number, key,
          task.keys.value ? min(task.keys - key, tkv)
                          : TileBuilder::clip(key, tkv, problem.keys)};
}

void AttentionEmitter::emitTasksApart(Index core, const Stages &stages) {
  builder.forRange(
      0, TileBuilder::countRounds(core, cores, problem.countTasks(tq)), 1,
      [&](Index round) {
        Task task = getTask(core, round);
        stages.begin(task);
        Index steps = countSteps(task);
        if (steps.is(1)) {
          stages.first(task, getStep(task, 0, 0));
          stages.second(task, getStep(task, 0, 0));
        } else {
          builder.forRange(0, steps + 1, 1, [&](Index place) {
            builder.ifLess(place, steps, [&] {
              stages.first(task, getStep(task, place, place));
            });
            builder.ifLess(0, place, [&] {
              stages.second(task, getStep(task, place - 1, place - 1));
            });
          });
        }
        stages.end(task);
      });
}

/// Each round finishes one task and starts the next, so there is one more round
/// than tasks.
void AttentionEmitter::emitTasksOverlapped(Index core, const Stages &stages) {
  Index rounds = TileBuilder::countRounds(core, cores, problem.countTasks(tq));
  builder.forRangeCarrying(rounds + 1, [&](Index round, Index started) {
    Task task = getTask(core, max(round - 1, 0)), next = getTask(core, round);
    Index steps = builder.selectLess(0, round, countSteps(task), 1);
    builder.forRange(0, steps, 1, [&](Index place) {
      Index following = place + 1;
      auto pick = [&](Index within, Index beyond) {
        return builder.selectLess(following, steps, within, beyond);
      };
      // As a distance, which most tasks share: the simulator then sees that
      // they are alike.
      auto advance = [&](Index Task::*field) {
        return task.*field + pick(0, next.*field - task.*field);
      };
      Task ahead{core,
                 advance(&Task::round),
                 advance(&Task::batch),
                 advance(&Task::row),
                 pick(task.rows, next.rows),
                 pick(task.keys, next.keys)};
      builder.ifLess(0, pick(1, min(rounds - round, 1)), [&] {
        builder.ifLess(steps, following + 1, [&] { stages.begin(next); });
        stages.first(ahead,
                     getStep(ahead, pick(following, 0), started + place));
      });
      builder.ifLess(0, round, [&] {
        stages.second(task, getStep(task, place, started + place + 1));
      });
    });
    builder.ifLess(0, round, [&] { stages.end(task); });
    return started + steps;
  });
}

Value AttentionEmitter::getSlot(const Channel &channel, const Task &task,
                                const Step &step, ArrayRef<Index> start,
                                ArrayRef<Index> sizes) {
  if (isOnChip)
    return builder.window(builder.getSlot(channel.buffer, step.number), sizes,
                          start);
  Index row = (task.core * 2 + step.number % 2) * tq + start[0];
  return builder.view(channel.buffer, row * channel.pitch + start[1], sizes,
                      {channel.pitch, 1});
}

void AttentionEmitter::send(Value accumulator, const Channel &channel,
                            const Task &task, const Step &step,
                            ArrayRef<Index> start, ArrayRef<Index> sizes) {
  if (!isOnChip) {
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
                                ArrayRef<Index> sizes) {
  if (isOnChip)
    return getSlot(channel, task, step, {row, 0}, sizes);
  Value tile = builder.window(allocRows(rowTile, channel.pitch, f32), sizes);
  builder.copy(getSlot(channel, task, step, {first + row, 0}, sizes), tile);
  return tile;
}

/// Sends the task's rows of `lhs` times `rhs` to `channel`, in tiles that leave
/// room in L0 for both products.
void AttentionEmitter::multiply(const L1Matrix &lhs, const L1Matrix &rhs,
                                ArrayRef<Index> nk, ArrayRef<int64_t> limits,
                                const Channel &channel, const Task &task,
                                const Step &step) {
  constexpr int64_t side = 128;
  int64_t tm = std::min(side, tq),
          tn = std::min(side, roundUp(limits[0], kFractalRows));
  int64_t room = std::min(builder.chip.getCapacity(L0A) / tm,
                          builder.chip.getCapacity(L0B) / tn) /
                 4 / getByteSize(getElementKind(element));
  builder.forTiles(task.rows, tq, tm, [&](Index row, Index rows) {
    builder.forTiles(nk[0], limits[0], tn, [&](Index column, Index columns) {
      Value accumulator = builder.alloc({tm, tn}, f32, L0C),
            product = builder.window(accumulator, {rows, columns});
      auto loadLeft = [&](Value target, Index k, Index depth) {
        lhs.copyTo(builder, target, {row, k}, {rows, depth});
      };
      auto loadRight = [&](Value target, Index k, Index depth) {
        rhs.copyTo(builder, target, {k, column}, {depth, columns});
      };
      Multiplication{
          .m = rows,
          .n = columns,
          .k = nk[1],
          .maxM = tm,
          .maxN = tn,
          .maxK = limits[1],
          .step = std::max(kFractalRows, room / kFractalRows * kFractalRows),
          .element = element,
          .hf32 = problem.hf32,
          .loadLeft = loadLeft,
          .loadRight = loadRight}
          .emit(builder, product);
      send(accumulator, channel, task, step, {row, column}, {rows, columns});
    });
  });
  builder.signal(channel.flag, Pipe::Fixpipe);
}

void AttentionEmitter::emitCubePart(Index core) {
  int64_t depth = problem.depth, valueDepth = problem.valueDepth;
  L1Matrix query = overlaps
                       ? L1Matrix::allocate(builder, problem.query, {tq, depth})
                       : L1Matrix();
  auto loadQuery = [&](const Task &task) {
    query = overlaps ? query
                     : L1Matrix::allocate(builder, problem.query, {tq, depth});
    query.fill(builder, problem.query, task.batch, {task.row, 0},
               {task.rows, depth});
  };
  auto multiplyKeys = [&](const Task &task, const Step &step) {
    L1Matrix key =
        L1Matrix::load(builder, problem.key, task.batch, {step.key, 0},
                       {step.keys, depth}, {tkv, depth});
    key.isTransposed = !key.isTransposed;
    multiply(query, key, {step.keys, depth}, {tkv, depth}, scores, task, step);
  };
  auto multiplyValues = [&](const Task &task, const Step &step) {
    L1Matrix value =
        L1Matrix::load(builder, problem.value, task.batch, {step.key, 0},
                       {step.keys, valueDepth}, {tkv, valueDepth});
    L1Matrix weights{isOnChip
                         ? builder.getSlot(probabilities.buffer, step.number)
                         : builder.alloc({tq, tkv}, element, L1)};
    builder.await(probabilities.flag);
    if (!isOnChip) {
      Value source =
          getSlot(probabilities, task, step, {0, 0}, {task.rows, step.keys});
      builder
          .copy(source, builder.window(weights.buffer, {task.rows, step.keys}))
          .setNd2nz(true);
    }
    multiply(weights, value, {valueDepth, step.keys}, {valueDepth, tkv},
             partials, task, step);
  };
  emitTasks(core,
            {loadQuery, multiplyKeys, multiplyValues, [](const Task &) {}});
}

void AttentionEmitter::emit() {
  builder.createPart(CoreKind::Cube, cores,
                     [&](Index core) { emitCubePart(core); });
  builder.createGroupedVectorPart(
      cores, [&](Index core, Index side) { emitVectorPart(core, side); });
}

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles) {
  AttentionEmitter(builder, problem, tiles).emit();
}

} // namespace mlir::ascend
