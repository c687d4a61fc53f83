// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes flash attention. Both sides run their first stage some steps ahead of
// their second, so that each has work while it waits for the other. Scores,
// probabilities and partial outputs pass through a slot for each step in
// flight, in GM or on the chip; a slot is free again by the time that the flags
// of the next step have arrived.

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
  /// A QueryBlock of one head, and the part of its keys that the task takes.
  struct Task {
    Index core, round, batch, part, row, rows, key, keys, lag;
  };
  struct Step {
    /// Picks the slots, and so differs by one from step to step.
    Index number;
    /// Zero for a task's first step, and else one.
    Index place;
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
    Value sum;
    /// These have a slot for each task in flight, or for each step.
    Value maxima, totals, corrections;
  };

  // The order of the steps.
  Task getTask(Index core, Index round) const;
  void placeBlock(Task &task, Index number) const;
  Index countSteps(const Task &task) const;
  Step getStep(const Task &task, Index place, Index number) const;
  void emitUnevenTasks(Index core, Index rounds, const Stages &stages);
  void emitTasksApart(Index core, Index rounds, const Stages &stages);
  void emitSingleSteps(Index core, Index rounds, const Stages &stages);
  void emitTasksOverlapped(Index core, Index rounds, const Stages &stages);
  void emitTasks(Index core, const Stages &stages);

  // The channels.
  Value getSlot(const Channel &channel, const Task &task, const Step &step,
                ArrayRef<Index> start, ArrayRef<Index> sizes);
  /// Drains a product, which starts at `start` of the task's, into a channel.
  void send(Value accumulator, const Channel &channel, const Task &task,
            const Step &step, ArrayRef<Index> start, ArrayRef<Index> sizes);
  /// Gives a Vector core at most `limit` of its rows from `row` on, counted
  /// from its `first`.
  Value receive(const Channel &channel, const Task &task, const Step &step,
                Index first, Index row, ArrayRef<Index> sizes, int64_t limit);

  // The Cube cores.
  Multiplication getMultiplication(ArrayRef<Index> sizes,
                                   ArrayRef<int64_t> limits) const;
  void emitScores(const Task &task, const Step &step, const L1Matrix &query);
  void emitPartials(const Task &task, const Step &step,
                    const L1Matrix &allValues);
  void emitCubePart(Index core);

  // The Vector cores.
  Value allocRows(int64_t rows, int64_t columns, Type type) {
    return builder.alloc({rows, roundUp(columns, getC0(getElementKind(type)))},
                         type, MemorySpace::UB);
  }
  Value getColumn(Value buffer, Index row, Index rows) {
    return builder.window(buffer, {rows, 1}, {row, 0});
  }
  void onVectorUnit(function_ref<void()> body);
  void emitLimits(Value limits, Value scratch, Index row, Index shift);
  void hideOutsideBand(Value tile, const Task &task, const Step &step,
                       Index row, Index rows);
  void maskScores(Value tile, const Task &task, const Step &step, Index row,
                  Index rows);
  void emitSoftmax(const Task &task, const Step &step, const State &state,
                   Index first, Index row, Index rows);
  void emitAccumulation(const Task &task, const Step &step, const State &state,
                        Index first, Index row, Index rows);
  void emitOutput(Value sum, Value total, Index batch, Index row, Index rows,
                  int64_t limit);
  Value viewParts(Value buffer, Index part, Index parts, Index batch, Index row,
                  Index rows);
  void storePart(const Task &task, const State &state, Index first, Index row,
                 Index rows);
  void mergeParts(Index core);
  void emitVectorPart(Index core, Index side);

  TileBuilder &builder;
  const AttentionProblem &problem;
  const AttentionTiles tiles;
  const SmallVector<QueryBlock> blocks;
  const int64_t tq, tkv, cores, slots, half, rowTile, resultTile, chunk;
  /// Of any task.
  int64_t mostKeys = 0;
  /// Every step's keys, and every chunk of them, start at a multiple of these.
  int64_t keyUnit = 0, chunkUnit = 0;
  Type element, f32;
  Channel scores, probabilities, partials;
  /// For packed sequences: `blocks`, as a constant in GM.
  Value blockTable;
  /// With split keys: each part's sums, maxima and totals, in GM.
  Value partSums, partMaxima, partTotals;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONEMITTER_H
