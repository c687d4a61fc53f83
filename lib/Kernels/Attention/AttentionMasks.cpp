// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Scales the scores of attention, adds its mask, and hides what lies outside
// its band.

#include "AttentionEmitter.h"

namespace mlir::ascend {

/// Gives each row from `row` on its number within its head, plus `shift`.
void AttentionEmitter::emitLimits(Value limits, Value scratch, Index row,
                                  Index shift) {
  if (!problem.isStacked()) {
    VIotaOp::create(builder, builder.get(row + shift), 0, limits);
    return;
  }
  // The row modulo the queries of a head, by a multiplication and a shift.
  constexpr int64_t bits = 18;
  Type i32 = builder.getI32Type();
  VIotaOp::create(builder, builder.get(row), 0, limits);
  VMulOp::create(
      builder, limits,
      builder.getConstant(i32, ceilDiv(1 << bits, problem.headQueries)),
      scratch);
  VShrOp::create(builder, scratch, builder.getConstant(i32, bits), scratch);
  VMulOp::create(builder, scratch,
                 builder.getConstant(i32, problem.headQueries), scratch);
  VIotaOp::create(builder, builder.get(row + shift), 0, limits);
  VSubOp::create(builder, limits, scratch, limits);
}

void AttentionEmitter::hideOutsideBand(Value tile, const Task &task,
                                       const Step &step, Index row,
                                       Index rows) {
  Type i32 = builder.getI32Type();
  Index top = problem.isStacked() ? 0 : row,
        bottom = problem.isStacked() ? problem.headQueries : row + rows;
  // The column of an edge in the task's first row. Far from the step it is cut
  // off, so that the simulator sees such steps as alike.
  auto findEdge = [&](int64_t distance) {
    Index column =
        (problem.isStacked() ? 0 : task.row) + task.lag - step.key + distance;
    return min(
        max(column,
            -std::max(tq, problem.isStacked() ? problem.headQueries : 0)),
        tkv);
  };
  Value keyBuffer = allocRows(1, tkv, i32),
        limitBuffer = allocRows(rowTile, 1, i32),
        flags = allocRows(rowTile, tkv, builder.getI1Type()),
        scratch = problem.isStacked()
                      ? getColumn(allocRows(rowTile, 1, i32), 0, rows)
                      : Value();
  // Only the columns that an edge of the band crosses are looked at. They count
  // from the first of them.
  auto hide = [&](Comparison seen, Index column, Index first, Index end) {
    builder.ifLess(first, end, [&] {
      Index count = end - first;
      Value keys = builder.window(keyBuffer, {1, count}),
            limits = getColumn(limitBuffer, 0, rows),
            isSeen = builder.window(flags, {rows, count}),
            edge = builder.window(tile, {rows, count}, {0, first});
      Index shift = column - first;
      onVectorUnit([&] {
        VIotaOp::create(builder, builder.get(0), 1, keys);
        emitLimits(limits, scratch, problem.isStacked() ? task.row + row : row,
                   shift);
        // Converting a row and a column is less than an expansion on all the
        // scores.
        if (!builder.chip.instructions.has(
                {Mnemonic::Compare, ElementKind::I32})) {
          for (Value *indices : {&keys, &limits}) {
            Value reals = builder.retype(*indices, f32);
            VCastOp::create(builder, std::exchange(*indices, reals), reals,
                            nullptr);
          }
        }
        VCmpOp::create(builder, seen, keys, limits, isSeen);
        VSelectOp::create(builder, isSeen, edge,
                          builder.getConstant(f32, -INFINITY), edge);
      });
    });
  };
  if (problem.hidesEarlier()) {
    Index column = findEdge(problem.band.first);
    hide(Comparison::GE, column, 0, min(bottom + column - 1, step.keys));
  }
  if (problem.hidesLater()) {
    constexpr int64_t repeat = kRepeatBytes / sizeof(float);
    Index column = findEdge(problem.band.last),
          firstHidden = max(top + column + 1, 0);
    hide(Comparison::LE, column,
         builder.selectLess(firstHidden, step.keys,
                            firstHidden / repeat * repeat, step.keys),
         step.keys);
  }
}

/// For `rows` of the task's queries, from `row` on.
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
    builder.copy(problem.mask->getTile(builder, task.batch, task.row + row,
                                       step.key, isShared ? 1 : rows,
                                       step.keys),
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
  if (problem.hidesEarlier() || problem.hidesLater())
    hideOutsideBand(tile, task, step, row, rows);
}

} // namespace mlir::ascend
