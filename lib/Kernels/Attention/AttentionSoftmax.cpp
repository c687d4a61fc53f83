// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The Vector cores' part of attention: a running softmax, and the sum of
// partial outputs.

#include "AttentionEmitter.h"

namespace mlir::ascend {

using enum MemorySpace;

void AttentionEmitter::onVectorUnit(function_ref<void()> body) {
  if (!builder.chip.vector.registers)
    return body();
  auto function = VFuncOp::create(builder);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&function.getBodyRegion());
  body();
}

/// `first` is the core's first row in the task, and `row` counts from there.
void AttentionEmitter::emitSoftmax(const Task &task, const Step &step,
                                   const State &state, Index first, Index row,
                                   Index rows) {
  Value weights =
      builder.window(allocRows(rowTile, tkv, element), {rows, step.keys});
  Value fresh = getColumn(allocRows(rowTile, 1, f32), 0, rows),
        maximum =
            getColumn(builder.getSlot(state.maxima, task.round), row, rows);
  Value total = getColumn(builder.getSlot(state.totals, task.round), row, rows),
        correction = getColumn(builder.getSlot(state.corrections, step.number),
                               row, rows);
  Value tile =
      receive(scores, task, step, first, row, {rows, step.keys}, rowTile);
  maskScores(tile, task, step, first + row, rows);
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
  Value part = receive(partials, task, step, first, row,
                       {rows, problem.valueDepth}, resultTile);
  // The first step has nothing to add to.
  builder.ifLess(step.place, 1, [&] {
    onVectorUnit([&] { VCopyOp::create(builder, part, sum); });
  });
  builder.ifLess(0, step.place, [&] {
    onVectorUnit([&] {
      VMulOp::create(builder, sum, correction, sum);
      VAddOp::create(builder, sum, part, sum);
    });
  });
}

void AttentionEmitter::emitOutput(Value sum, Value total, Index batch,
                                  Index row, Index rows, int64_t limit) {
  int64_t depth = problem.valueDepth;
  Value result =
      builder.window(allocRows(limit, depth, element), {rows, depth});
  onVectorUnit([&] {
    // A row whose keys are all hidden gives zeros.
    if (problem.mask || problem.hidesEarlier() || problem.hidesLater())
      VMaxOp::create(
          builder, total,
          builder.getConstant(f32, std::numeric_limits<float>::min()), total);
    VRecOp::create(builder, total, total);
    VMulOp::create(builder, sum, total, element == f32 ? result : sum);
    if (element != f32)
      VCastOp::create(builder, sum, result, nullptr);
  });
  builder
      .copy(result, problem.output.getTile(builder, batch, row, 0, rows, depth))
      .setOnce(true);
}

void AttentionEmitter::emitVectorPart(Index core, Index side) {
  Index first = side * half;
  auto forEachRowTile = [&](const Task &task, int64_t tile,
                            function_ref<void(Index, Index)> body) {
    Index own = max(min(task.rows - first, half), 0);
    builder.forRange(0, own, tile,
                     [&](Index row) { body(row, min(own - row, tile)); });
  };
  auto allocSlots = [&](int64_t count) {
    return builder.alloc({count, half, getC0(ElementKind::F32)}, f32, UB);
  };
  State state{allocRows(half, problem.valueDepth, f32),
              allocSlots(tiles.countMaxima()), allocSlots(slots),
              allocSlots(slots)};
  auto reset = [&](const Task &task) {
    Value total = builder.getSlot(state.totals, task.round),
          maximum = builder.getSlot(state.maxima, task.round);
    onVectorUnit([&] {
      VDupOp::create(builder, builder.getConstant(f32, 0), total);
      // Finite, so that a row whose first keys are all hidden gives no NaN.
      VDupOp::create(
          builder,
          builder.getConstant(f32, std::numeric_limits<float>::lowest()),
          maximum);
    });
  };
  auto weigh = [&](const Task &task, const Step &step) {
    builder.await(scores.flag);
    forEachRowTile(task, rowTile, [&](Index row, Index rows) {
      emitSoftmax(task, step, state, first, row, rows);
    });
    builder.signal(probabilities.flag, Pipe::MTE3);
  };
  auto accumulate = [&](const Task &task, const Step &step) {
    builder.await(partials.flag);
    forEachRowTile(task, resultTile, [&](Index row, Index rows) {
      emitAccumulation(task, step, state, first, row, rows);
    });
  };
  auto finish = [&](const Task &task) {
    forEachRowTile(
        task, tiles.split > 1 ? half : resultTile, [&](Index row, Index rows) {
          if (tiles.split > 1)
            return storePart(task, state, first, row, rows);
          Value sum = builder.window(state.sum, {rows, problem.valueDepth},
                                     {row, 0}),
                total = getColumn(builder.getSlot(state.totals, task.round),
                                  row, rows);
          emitOutput(sum, total, task.batch, task.row + first + row, rows,
                     resultTile);
        });
  };
  emitTasks(core, {reset, weigh, accumulate, finish});
}

} // namespace mlir::ascend
