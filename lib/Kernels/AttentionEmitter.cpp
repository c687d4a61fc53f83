// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes flash attention. Both sides run their first stage one step ahead of
// their second, so that each has work while it waits for the other. Scores,
// probabilities and partial outputs pass through two slots each in GM; a slot
// is free again by the time that the flags of the next step have arrived.

#include "AttentionEmitter.h"

namespace mlir::ascend {

using enum MemorySpace;

namespace {
class AttentionEmitter {
public:
  AttentionEmitter(TileBuilder &builder, const AttentionProblem &problem,
                   int64_t tq, int64_t tkv, int64_t cores);
  void emit();

private:
  /// A workspace, and the flag that says that a slot of it is full.
  struct Channel {
    Value buffer;
    int64_t pitch, flag;
  };
  struct Task {
    Index core, batch, row, rows, keys;
  };
  struct Step {
    Index number, key, keys;
  };
  /// What a Vector core keeps for its rows from step to step.
  struct State {
    Value sum, maximum, total, corrections;
  };

  void forEachTask(Index core, function_ref<void(const Task &)> body);
  void forEachStep(const Task &task, function_ref<void(const Step &)> first,
                   function_ref<void(const Step &)> second);
  Value getSlot(const Channel &channel, const Task &task, const Step &step,
                ArrayRef<Index> start, ArrayRef<Index> sizes);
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
  void emitCubeTask(const Task &task);

  int64_t chooseRowTile() const;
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
  void emitVectorTask(const Task &task, Index side);

  TileBuilder &builder;
  const AttentionProblem &problem;
  int64_t tq, tkv, cores, half, rowTile;
  Type element, f32;
  Channel scores, probabilities, partials;
};
} // namespace

AttentionEmitter::AttentionEmitter(TileBuilder &builder,
                                   const AttentionProblem &problem, int64_t tq,
                                   int64_t tkv, int64_t cores)
    : builder(builder), problem(problem), tq(tq), tkv(tkv), cores(cores),
      half(ceilDiv(std::min(tq, problem.queries), 2)),
      element(problem.query.element), f32(builder.getF32Type()) {
  rowTile = chooseRowTile();
  auto createChannel = [&](int64_t columns, Type type, int64_t flag) {
    return Channel{
        builder.buffers.create(MemRefType::get({cores, 2, tq, columns}, type)),
        columns, flag};
  };
  scores = createChannel(tkv, f32, 0);
  probabilities = createChannel(tkv, element, 1);
  partials = createChannel(problem.valueDepth, f32, 2);
}

/// The most rows at a time whose transfers can all be double buffered.
int64_t AttentionEmitter::chooseRowTile() const {
  int64_t bytes = getByteSize(getElementKind(element)),
          keys = roundUp(tkv, kBlockBytes),
          depth = roundUp(problem.valueDepth, kBlockBytes);
  int64_t kept = half * (4 * depth + 4 * kBlockBytes) + 4 * keys;
  int64_t perRow = 2 * (4 + bytes) * (keys + depth) +
                   (problem.mask ? 4 + 2 * bytes : 0) * keys +
                   problem.isCausal * keys + 4 * kBlockBytes;
  int64_t most = std::clamp<int64_t>(
      (builder.chip.getCapacity(UB) - kept) / perRow, 1, half);
  return ceilDiv(half, ceilDiv(half, most));
}

void AttentionEmitter::forEachTask(Index core,
                                   function_ref<void(const Task &)> body) {
  int64_t count = problem.countTasks(tq), down = ceilDiv(problem.queries, tq);
  builder.forRange(
      0, TileBuilder::countRounds(core, cores, count), 1, [&](Index round) {
        SmallVector<Index> place = TileBuilder::delinearize(
            round * cores + core, {problem.batch, down});
        // Later rows see more keys, so each head starts at another row, to
        // spread them.
        Index row = (problem.isCausal && down > 1 ? (place[1] + place[0]) % down
                                                  : place[1]) *
                    tq;
        Index rows = TileBuilder::clip(row, tq, problem.queries);
        body({core, place[0], row, rows,
              problem.isCausal ? row + rows + (problem.keys - problem.queries)
                               : problem.keys});
      });
}

void AttentionEmitter::forEachStep(const Task &task,
                                   function_ref<void(const Step &)> first,
                                   function_ref<void(const Step &)> second) {
  if (problem.keys <= tkv) {
    first({0, 0, task.keys});
    return second({0, 0, task.keys});
  }
  auto getStep = [&](Index number) {
    Index key = number * tkv;
    return Step{number, key,
                task.keys.value ? min(task.keys - key, tkv)
                                : TileBuilder::clip(key, tkv, problem.keys)};
  };
  Index steps = (task.keys + (tkv - 1)) / tkv;
  builder.forRange(0, steps + 1, 1, [&](Index number) {
    builder.ifLess(number, steps, [&] { first(getStep(number)); });
    builder.ifLess(0, number, [&] { second(getStep(number - 1)); });
  });
}

Value AttentionEmitter::getSlot(const Channel &channel, const Task &task,
                                const Step &step, ArrayRef<Index> start,
                                ArrayRef<Index> sizes) {
  Index row = (task.core * 2 + step.number % 2) * tq + start[0];
  return builder.view(channel.buffer, row * channel.pitch + start[1], sizes,
                      {channel.pitch, 1});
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
      Value product =
          builder.window(builder.alloc({tm, tn}, f32, L0C), {rows, columns});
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
      FixpipeOp::create(
          builder, product,
          getSlot(channel, task, step, {row, column}, {rows, columns}));
    });
  });
  signal(channel, Pipe::Fixpipe);
}

void AttentionEmitter::emitCubeTask(const Task &task) {
  int64_t depth = problem.depth, valueDepth = problem.valueDepth;
  L1Matrix query =
      L1Matrix::load(builder, problem.query, task.batch, {task.row, 0},
                     {task.rows, depth}, {tq, depth});
  forEachStep(
      task,
      [&](const Step &step) {
        L1Matrix key =
            L1Matrix::load(builder, problem.key, task.batch, {step.key, 0},
                           {step.keys, depth}, {tkv, depth});
        key.isTransposed = !key.isTransposed;
        multiply(query, key, {step.keys, depth}, {tkv, depth}, scores, task,
                 step);
      },
      [&](const Step &step) {
        L1Matrix value =
            L1Matrix::load(builder, problem.value, task.batch, {step.key, 0},
                           {step.keys, valueDepth}, {tkv, valueDepth});
        L1Matrix weights{builder.alloc({tq, tkv}, element, L1)};
        await(probabilities);
        Value source =
            getSlot(probabilities, task, step, {0, 0}, {task.rows, step.keys});
        builder
            .copy(source,
                  builder.window(weights.buffer, {task.rows, step.keys}))
            .setNd2nz(true);
        multiply(weights, value, {valueDepth, step.keys}, {valueDepth, tkv},
                 partials, task, step);
      });
}

void AttentionEmitter::onVectorUnit(function_ref<void()> body) {
  if (!builder.chip.vector.registers)
    return body();
  auto function = VFuncOp::create(builder);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&function.getBodyRegion());
  body();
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
  Index lastSeen = row + (problem.keys - problem.queries);
  builder.ifLess(lastSeen + 1, step.key + step.keys, [&] {
    Value keys =
        builder.window(allocRows(1, tkv, builder.getI32Type()), {1, step.keys});
    Value limits =
        getColumn(allocRows(rowTile, 1, builder.getI32Type()), 0, rows);
    Value isSeen = builder.window(allocRows(rowTile, tkv, builder.getI1Type()),
                                  {rows, step.keys});
    onVectorUnit([&] {
      VIotaOp::create(builder, builder.get(step.key), 1, keys);
      VIotaOp::create(builder, builder.get(lastSeen), 0, limits);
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
  Value tile = builder.window(allocRows(rowTile, tkv, f32), {rows, step.keys});
  Value weights =
      builder.window(allocRows(rowTile, tkv, element), {rows, step.keys});
  Value fresh = getColumn(allocRows(rowTile, 1, f32), 0, rows),
        maximum = getColumn(state.maximum, row, rows);
  Value total = getColumn(state.total, row, rows),
        correction = getColumn(builder.getSlot(state.corrections, step.number),
                               row, rows);
  builder.copy(getSlot(scores, task, step, {first + row, 0}, {rows, step.keys}),
               tile);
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

void AttentionEmitter::emitVectorTask(const Task &task, Index side) {
  int64_t depth = problem.valueDepth;
  Index first = side * half, own = max(min(task.rows - first, half), 0);
  auto forEachRowTile = [&](function_ref<void(Index, Index)> body) {
    builder.forRange(0, own, rowTile,
                     [&](Index row) { body(row, min(own - row, rowTile)); });
  };
  State state{allocRows(half, depth, f32), allocRows(half, 1, f32),
              allocRows(half, 1, f32),
              builder.alloc({2, half, getC0(ElementKind::F32)}, f32, UB)};
  onVectorUnit([&] {
    VDupOp::create(builder, builder.getConstant(f32, 0), state.sum);
    VDupOp::create(builder, builder.getConstant(f32, 0), state.total);
    // Finite, so that a row whose first keys are all hidden gives no NaN.
    VDupOp::create(
        builder, builder.getConstant(f32, std::numeric_limits<float>::lowest()),
        state.maximum);
  });
  forEachStep(
      task,
      [&](const Step &step) {
        await(scores);
        forEachRowTile([&](Index row, Index rows) {
          emitSoftmax(task, step, state, first, row, rows);
        });
        signal(probabilities, Pipe::MTE3);
      },
      [&](const Step &step) {
        await(partials);
        forEachRowTile([&](Index row, Index rows) {
          Value part = builder.window(allocRows(rowTile, depth, f32),
                                      {rows, depth}),
                sum = builder.window(state.sum, {rows, depth}, {row, 0});
          Value correction = getColumn(
              builder.getSlot(state.corrections, step.number), row, rows);
          builder.copy(
              getSlot(partials, task, step, {first + row, 0}, {rows, depth}),
              part);
          onVectorUnit([&] {
            VMulOp::create(builder, sum, correction, sum);
            VAddOp::create(builder, sum, part, sum);
          });
        });
      });
  forEachRowTile([&](Index row, Index rows) {
    Value sum = builder.window(state.sum, {rows, depth}, {row, 0}),
          total = getColumn(state.total, row, rows);
    Value result =
        builder.window(allocRows(rowTile, depth, element), {rows, depth});
    onVectorUnit([&] {
      VRecOp::create(builder, total, total);
      VMulOp::create(builder, sum, total, element == f32 ? result : sum);
      if (element != f32)
        VCastOp::create(builder, sum, result, nullptr);
    });
    builder
        .copy(result,
              problem.output.getTile(builder, task.batch,
                                     task.row + first + row, 0, rows, depth))
        .setOnce(true);
  });
}

void AttentionEmitter::emit() {
  builder.createPart(CoreKind::Cube, cores, [&](Index core) {
    forEachTask(core, [&](const Task &task) { emitCubeTask(task); });
  });
  builder.createPart(
      CoreKind::Vector, cores * kVectorsPerGroup, [&](Index vector) {
        Index side = vector % kVectorsPerGroup;
        forEachTask(cores == 1 ? 0 : vector / kVectorsPerGroup,
                    [&](const Task &task) { emitVectorTask(task, side); });
      });
}

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   int64_t tq, int64_t tkv, int64_t cores) {
  AttentionEmitter(builder, problem, tq, tkv, cores).emit();
}

} // namespace mlir::ascend
