// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The Vector cores' part of attention: a running softmax, and the sum of
// partial outputs.

#include "AttentionEmitter.h"

namespace mlir::ascend {

using enum MemorySpace;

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
                   problem.isCausal * keys + 5 * kBlockBytes;
  int64_t most = std::clamp<int64_t>(
      (chip.getUsableBytes(UB, /*isMixed=*/true) - kept) / perRow, 0, half);
  return most ? ceilDiv(half, ceilDiv(half, most)) : 0;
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
      // Converting a row and a column is less than an expansion on all the
      // scores.
      if (!builder.chip.instructions.has(
              {Mnemonic::Compare, ElementKind::I32}) &&
          problem.keys <
              1 << APFloat::semanticsPrecision(APFloat::IEEEsingle())) {
        for (Value *indices : {&keys, &limits}) {
          Value reals = ReinterpretOp::create(
              builder,
              ReinterpretOp::inferType(cast<MemRefType>(indices->getType()),
                                       f32),
              *indices);
          VCastOp::create(builder, std::exchange(*indices, reals), reals,
                          nullptr);
        }
      }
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
    builder.await(scores.flag);
    forEachRowTile(task, [&](Index row, Index rows) {
      emitSoftmax(task, step, state, first, row, rows);
    });
    builder.signal(probabilities.flag, Pipe::MTE3);
  };
  auto accumulate = [&](const Task &task, const Step &step) {
    builder.await(partials.flag);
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

} // namespace mlir::ascend
