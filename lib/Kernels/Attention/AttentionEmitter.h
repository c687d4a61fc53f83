// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes flash attention. Both sides run their first stage one step ahead of
// their second, so that each has work while it waits for the other. Scores,
// probabilities and partial outputs pass through two slots each, in GM or on
// the chip; a slot is free again by the time that the flags of the next step
// have arrived.

#ifndef ASCEND_KERNELS_ATTENTION_ATTENTIONEMITTER_H
#define ASCEND_KERNELS_ATTENTION_ATTENTIONEMITTER_H

#include "AttentionProblem.h"

namespace mlir::ascend {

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

  void multiply(const L1Matrix &lhs, const L1Matrix &rhs, ArrayRef<Index> nk,
                ArrayRef<int64_t> limits, const Channel &channel,
                const Task &task, const Step &step);
  void emitCubePart(Index core);

  Value allocRows(int64_t rows, int64_t columns, Type type) {
    return builder.alloc({rows, roundUp(columns, getC0(getElementKind(type)))},
                         type, MemorySpace::UB);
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

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONEMITTER_H
