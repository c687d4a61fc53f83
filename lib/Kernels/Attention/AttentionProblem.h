// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What flash attention computes, and how it is cut into tiles.

#ifndef ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H
#define ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H

#include "Kernels/Cube/Matrices.h"

namespace mlir::ascend {

struct AttentionProblem {
  int64_t batch = 1, queries = 1, keys = 1, depth = 1, valueDepth = 1;
  MatrixView query, key, value, output;
  std::optional<MatrixView> mask;
  double scale = 1;
  bool isCausal = false, hf32 = false;

  /// The queries of one head. With fewer than `queries`, the rows are those of
  /// several heads that share their keys.
  int64_t headQueries = queries;

  int64_t countTasks(int64_t tq) const { return batch * ceilDiv(queries, tq); }
};

/// Each task takes `tq` queries through the keys, `tkv` at a time.
struct AttentionTiles {
  int64_t tq, tkv, cores;
  /// The Cube and Vector cores exchange tiles through UB and L1, not through
  /// GM.
  bool isOnChip;
  /// A task's first step runs ahead of the last step of the task before.
  bool overlaps = false;

  /// The rows of a task that each Vector core takes.
  int64_t getHalf(const AttentionProblem &problem) const {
    return roundUp(ceilDiv(std::min(tq, problem.queries), 2),
                   isOnChip ? kFractalRows : 1);
  }
  /// The most rows at a time whose transfers can all be double buffered; zero
  /// if UB is too small.
  int64_t getRowTile(const AttentionProblem &problem, const Chip &chip) const;
};

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H
