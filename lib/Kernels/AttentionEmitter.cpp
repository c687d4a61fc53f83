// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes flash attention. Both sides run their first stage one step ahead of
// their second, so that each has work while it waits for the other. Scores,
// probabilities and partial outputs pass through two slots each, in GM or on
// the chip; a slot is free again by the time that the flags of the next step
// have arrived.

#include "AttentionEmitter.h"

namespace mlir::ascend {

using enum MemorySpace;

namespace {
class AttentionEmitter {
public:
  AttentionEmitter(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles);
  void emit();

private:
  /// A workspace, and the flag that says that a slot of it is full.
  struct Channel {
    Value buffer;
    int64_t pitch, flag;
  };
  struct Task {
    Index core, round, batch, row, rows, keys;
  };
  struct Step {
    /// Picks the slots, and so differs by one from step to step.
    Index number;
    Index key, keys;
  };
  /// What a core does at the start of a task, in each step, and at its end.
  struct Stages {
    function_ref<void(const Task &)> begin;
    function_ref<void(const Task &, const Step &)> first, second;
    function_ref<void(const Task &)> end;
  };
  /// What a Vector core keeps for its rows from step to step.
  struct State {
    Value sum, maximum;
    /// These have a slot for each of two tasks, and of two steps.
    Value totals, corrections;
  };

  Task getTask(Index core, Index round) const;
  Index countSteps(const Task &task) const {
    return problem.keys <= tkv ? 1 : (task.keys + (tkv - 1)) / tkv;
  }
  Step getStep(const Task &task, Index place, Index number) const;
  void emitTasksApart(Index core, const Stages &stages);
  void emitTasksOverlapped(Index core, const Stages &stages);
  void emitTasks(Index core, const Stages &stages) {
    overlaps ? emitTasksOverlapped(core, stages) : emitTasksApart(core, stages);
  }
  Value getSlot(const Channel &channel, const Task &task, const Step &step,
                ArrayRef<Index> start, ArrayRef<Index> sizes);
  /// Drains a product, which starts at `start` of the task's, into a channel.
  void send(Value accumulator, const Channel &channel, const Task &task,
            const Step &step, ArrayRef<Index> start, ArrayRef<Index> sizes);
  /// Gives a Vector core its rows from `row` on, counted from its `first`.
  Value receive(const Channel &channel, const Task &task, const Step &step,
                Index first, Index row, ArrayRef<Index> sizes);
  void emitLimits(Value limits, Index row, Index rows);
  void signal(const Channel &channel, Pipe pipe) {
    CrossCoreSetOp::create(builder, SyncScope::Group, builder.get(channel.flag),
                           pipe);
  }
  void await(const Channel &channel) {
    CrossCoreWaitOp::create(builder, SyncScope::Group,
                            builder.get(channel.flag));
  }

  void multiply(const L1Matrix &lhs, const L1Matrix &rhs, ArrayRef<Index> nk,
                ArrayRef<int64_t> limits, const Channel &channel,
                const Task &task, const Step &step);
  void emitCubePart(Index core);

  Value allocRows(int64_t rows, int64_t columns, Type type) {
    return builder.alloc({rows, roundUp(columns, getC0(getElementKind(type)))},
                         type, UB);
  }
  Value getColumn(Value buffer, Index row, Index rows) {
    return builder.window(buffer, {rows, 1}, {row, 0});
  }
  void onVectorUnit(function_ref<void()> body);
  void maskScores(Value scores, const Task &task, const Step &step, Index row,
                  Index rows);
  void emitSoftmax(const Task &task, const Step &step, const State &state,
                   Index first, Index row, Index rows);
  void emitAccumulation(const Task &task, const Step &step, const State &state,
                        Index first, Index row, Index rows);
  void emitOutput(const Task &task, const State &state, Index first, Index row,
                  Index rows);
  void emitVectorPart(Index core, Index side);

  TileBuilder &builder;
  const AttentionProblem &problem;
  int64_t tq, tkv, cores, half, rowTile;
  bool isOnChip, overlaps;
  Type element, f32;
  Channel scores, probabilities, partials;
};
} // namespace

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

int64_t AttentionTiles::getRowTile(const AttentionProblem &problem,
                                   const Chip &chip) const {
  int64_t bytes = getByteSize(getElementKind(problem.query.element)),
          half = getHalf(problem), keys = roundUp(tkv, kBlockBytes),
          depth = roundUp(problem.valueDepth, kBlockBytes),
          received = 2 * 4 * (keys + depth);
  int64_t kept =
      half * (4 * depth + 5 * kBlockBytes + (isOnChip ? received : 0)) +
      4 * keys;
  int64_t perRow = (isOnChip ? 0 : received) + 2 * bytes * (keys + depth) +
                   (problem.mask ? 4 + 2 * bytes : 0) * keys +
                   problem.isCausal * keys + 4 * kBlockBytes;
  int64_t most =
      std::clamp<int64_t>((chip.getCapacity(UB) - kept) / perRow, 0, half);
  return most ? ceilDiv(half, ceilDiv(half, most)) : 0;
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
  for (int64_t side = 0; side < kVectorsPerGroup && side * half < tq; ++side) {
    Index rows = max(min(sizes[0] - side * half, half), 0);
    builder.ifLess(0, rows, [&] {
      Value source =
          builder.window(accumulator, {rows, sizes[1]}, {side * half, 0});
      FixpipeOp::create(builder, source,
                        getSlot(channel, task, step, start, {rows, sizes[1]}))
          .getVectorCoreMutable()
          .assign(builder.get(side));
    });
  }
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
      Multiplication{rows,
                     columns,
                     nk[1],
                     tm,
                     tn,
                     limits[1],
                     std::max(kFractalRows, room / kFractalRows * kFractalRows),
                     element,
                     problem.hf32,
                     loadLeft,
                     loadRight}
          .emit(builder, product);
      send(accumulator, channel, task, step, {row, column}, {rows, columns});
    });
  });
  signal(channel, Pipe::Fixpipe);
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
    await(probabilities);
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

void AttentionEmitter::onVectorUnit(function_ref<void()> body) {
  if (!builder.chip.vector.registers)
    return body();
  auto function = VFuncOp::create(builder);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&function.getBodyRegion());
  body();
}

/// Gives each of `rows` rows from `row` on the last key that it sees.
void AttentionEmitter::emitLimits(Value limits, Index row, Index rows) {
  int64_t lag = problem.keys - problem.headQueries;
  if (problem.headQueries == problem.queries) {
    VIotaOp::create(builder, builder.get(row + lag), 0, limits);
    return;
  }
  // The row modulo the queries of a head, by a multiplication and a shift.
  constexpr int64_t shift = 18;
  Type i32 = builder.getI32Type();
  Value heads;
  {
    OpBuilder::InsertionGuard guard(builder);
    if (auto function = dyn_cast<VFuncOp>(builder.getBlock()->getParentOp()))
      builder.setInsertionPoint(function);
    heads = getColumn(allocRows(rowTile, 1, i32), 0, rows);
  }
  VIotaOp::create(builder, builder.get(row), 0, limits);
  VMulOp::create(
      builder, limits,
      builder.getConstant(i32, ceilDiv(1 << shift, problem.headQueries)),
      heads);
  VShrOp::create(builder, heads, builder.getConstant(i32, shift), heads);
  VMulOp::create(builder, heads, builder.getConstant(i32, problem.headQueries),
                 heads);
  VSubOp::create(builder, limits, heads, limits);
  VAddOp::create(builder, limits, builder.getConstant(i32, lag), limits);
}

/// Scales the scores of `rows` queries from `row` on, and applies the masks.
void AttentionEmitter::maskScores(Value tile, const Task &task,
                                  const Step &step, Index row, Index rows) {
  Value mask, wideMask;
  if (problem.mask) {
    bool isShared = problem.mask->rowStride == 0;
    auto allocMask = [&](Type type) {
      return builder.window(allocRows(isShared ? 1 : rowTile, tkv, type),
                            {isShared ? 1 : rows, step.keys});
    };
    mask = allocMask(element);
    wideMask = element == f32 ? mask : allocMask(f32);
    builder.copy(problem.mask->getTile(builder, task.batch, row, step.key,
                                       isShared ? 1 : rows, step.keys),
                 mask);
  }
  onVectorUnit([&] {
    VMulOp::create(builder, tile, builder.getConstant(f32, problem.scale),
                   tile);
    if (mask != wideMask)
      VCastOp::create(builder, mask, wideMask, nullptr);
    if (mask)
      VAddOp::create(builder, tile, wideMask, tile);
  });
  if (!problem.isCausal)
    return;
  // Only tiles on the diagonal have keys to hide.
  Index lastSeen = (problem.headQueries == problem.queries ? row : 0) +
                   (problem.keys - problem.headQueries);
  builder.ifLess(lastSeen + 1, step.key + step.keys, [&] {
    Value keys =
        builder.window(allocRows(1, tkv, builder.getI32Type()), {1, step.keys});
    Value limits =
        getColumn(allocRows(rowTile, 1, builder.getI32Type()), 0, rows);
    Value isSeen = builder.window(allocRows(rowTile, tkv, builder.getI1Type()),
                                  {rows, step.keys});
    onVectorUnit([&] {
      VIotaOp::create(builder, builder.get(step.key), 1, keys);
      emitLimits(limits, row, rows);
      VCmpOp::create(builder, Comparison::LE, keys, limits, isSeen);
      VSelectOp::create(builder, isSeen, tile,
                        builder.getConstant(f32, -INFINITY), tile);
    });
  });
}

/// `first` is the core's first row in the task, and `row` counts from there.
void AttentionEmitter::emitSoftmax(const Task &task, const Step &step,
                                   const State &state, Index first, Index row,
                                   Index rows) {
  Value weights =
      builder.window(allocRows(rowTile, tkv, element), {rows, step.keys});
  Value fresh = getColumn(allocRows(rowTile, 1, f32), 0, rows),
        maximum = getColumn(state.maximum, row, rows);
  Value total = getColumn(builder.getSlot(state.totals, task.round), row, rows),
        correction = getColumn(builder.getSlot(state.corrections, step.number),
                               row, rows);
  Value tile = receive(scores, task, step, first, row, {rows, step.keys});
  maskScores(tile, task, step, task.row + first + row, rows);
  onVectorUnit([&] {
    VReduceOp::create(builder, Reduction::Max, tile, fresh);
    VMaxOp::create(builder, fresh, maximum, fresh);
    VSubOp::create(builder, maximum, fresh, correction);
    VSubOp::create(builder, tile, fresh, tile);
    VExpOp::create(builder, correction, correction);
    Value exponentials = element == f32 ? weights : tile;
    VExpOp::create(builder, tile, exponentials);
    VCopyOp::create(builder, fresh, maximum);
    VMulOp::create(builder, total, correction, total);
    VReduceOp::create(builder, Reduction::Add, exponentials, fresh);
    if (element != f32)
      VCastOp::create(builder, tile, weights, nullptr);
    VAddOp::create(builder, total, fresh, total);
  });
  builder.copy(weights, getSlot(probabilities, task, step, {first + row, 0},
                                {rows, step.keys}));
}

void AttentionEmitter::emitAccumulation(const Task &task, const Step &step,
                                        const State &state, Index first,
                                        Index row, Index rows) {
  Value sum = builder.window(state.sum, {rows, problem.valueDepth}, {row, 0});
  Value correction =
      getColumn(builder.getSlot(state.corrections, step.number), row, rows);
  Value part =
      receive(partials, task, step, first, row, {rows, problem.valueDepth});
  // The first step has nothing to add to.
  builder.ifLess(step.key, 1, [&] {
    onVectorUnit([&] { VCopyOp::create(builder, part, sum); });
  });
  builder.ifLess(0, step.key, [&] {
    onVectorUnit([&] {
      VMulOp::create(builder, sum, correction, sum);
      VAddOp::create(builder, sum, part, sum);
    });
  });
}

void AttentionEmitter::emitOutput(const Task &task, const State &state,
                                  Index first, Index row, Index rows) {
  int64_t depth = problem.valueDepth;
  Value sum = builder.window(state.sum, {rows, depth}, {row, 0}),
        total = getColumn(builder.getSlot(state.totals, task.round), row, rows);
  Value result =
      builder.window(allocRows(rowTile, depth, element), {rows, depth});
  onVectorUnit([&] {
    // A row whose keys are all masked by minus infinity gives zeros.
    if (problem.mask)
      VMaxOp::create(
          builder, total,
          builder.getConstant(f32, std::numeric_limits<float>::min()), total);
    VRecOp::create(builder, total, total);
    VMulOp::create(builder, sum, total, element == f32 ? result : sum);
    if (element != f32)
      VCastOp::create(builder, sum, result, nullptr);
  });
  builder
      .copy(result,
            problem.output.getTile(builder, task.batch, task.row + first + row,
                                   0, rows, depth))
      .setOnce(true);
}

void AttentionEmitter::emitVectorPart(Index core, Index side) {
  Index first = side * half;
  auto forEachRowTile = [&](const Task &task,
                            function_ref<void(Index, Index)> body) {
    Index own = max(min(task.rows - first, half), 0);
    builder.forRange(0, own, rowTile,
                     [&](Index row) { body(row, min(own - row, rowTile)); });
  };
  auto allocSlots = [&] {
    return builder.alloc({2, half, getC0(ElementKind::F32)}, f32, UB);
  };
  State state{allocRows(half, problem.valueDepth, f32), allocRows(half, 1, f32),
              allocSlots(), allocSlots()};
  auto reset = [&](const Task &task) {
    Value total = builder.getSlot(state.totals, task.round);
    onVectorUnit([&] {
      VDupOp::create(builder, builder.getConstant(f32, 0), total);
      // Finite, so that a row whose first keys are all hidden gives no NaN.
      VDupOp::create(
          builder,
          builder.getConstant(f32, std::numeric_limits<float>::lowest()),
          state.maximum);
    });
  };
  auto weigh = [&](const Task &task, const Step &step) {
    await(scores);
    forEachRowTile(task, [&](Index row, Index rows) {
      emitSoftmax(task, step, state, first, row, rows);
    });
    signal(probabilities, Pipe::MTE3);
  };
  auto accumulate = [&](const Task &task, const Step &step) {
    await(partials);
    forEachRowTile(task, [&](Index row, Index rows) {
      emitAccumulation(task, step, state, first, row, rows);
    });
  };
  auto finish = [&](const Task &task) {
    forEachRowTile(task, [&](Index row, Index rows) {
      emitOutput(task, state, first, row, rows);
    });
  };
  emitTasks(core, {reset, weigh, accumulate, finish});
}

void AttentionEmitter::emit() {
  builder.createPart(CoreKind::Cube, cores,
                     [&](Index core) { emitCubePart(core); });
  builder.createPart(
      CoreKind::Vector, cores * kVectorsPerGroup, [&](Index vector) {
        emitVectorPart(cores == 1 ? 0 : vector / kVectorsPerGroup,
                       vector % kVectorsPerGroup);
      });
}

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles) {
  AttentionEmitter(builder, problem, tiles).emit();
}

} // namespace mlir::ascend
