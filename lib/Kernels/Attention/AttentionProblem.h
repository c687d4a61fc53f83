// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What flash attention computes, and how it is cut into tiles.

#ifndef ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H
#define ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H

#include "HeadMatrices.h"

namespace mlir::ascend {

/// Some queries of one head, and the keys that any of them sees.
struct QueryBlock {
  int64_t row, rows, key, keys;
  /// How far behind each query's row the key lies that it is level with.
  int64_t lag;
};

struct AttentionProblem {
  int64_t batch = 1, queries = 1, keys = 1, depth = 1, valueDepth = 1;
  Type element;
  HeadMatrices query, key, value;
  MatrixView output;
  std::optional<MatrixView> mask;
  double scale = 1;
  bool hf32 = false;
  AttentionOp::Band band;
  /// Where each packed sequence ends; empty if there is just one.
  SmallVector<int64_t> queryEnds, keyEnds;
  /// The queries of one head. With fewer than `queries`, the rows are those of
  /// several heads that share their keys.
  int64_t headQueries = queries;

  bool isPacked() const { return !queryEnds.empty(); }
  bool isStacked() const { return headQueries != queries; }
  bool hidesEarlier() const { return band.first != AttentionOp::Band().first; }
  bool hidesLater() const { return band.last != AttentionOp::Band().last; }
  /// Whether the blocks of `tq` queries differ in their keys.
  bool isUneven(int64_t tq) const {
    return isPacked() ||
           ((hidesEarlier() || hidesLater()) && !isStacked() && queries > tq);
  }
  /// Those of one head.
  SmallVector<QueryBlock> listBlocks(int64_t tq) const;
  int64_t countBlocks(int64_t tq) const;
  /// The scores of all heads that the band and the sequences leave.
  double countSeenScores() const;
};

/// Blocks start at a multiple of this many keys, to keep their rows aligned.
inline constexpr int64_t kKeyUnit = 128;

/// Each task takes `tq` queries through one of `split` parts of their keys,
/// `tkv` at a time.
struct AttentionTiles {
  int64_t tq, tkv, cores;
  /// The Cube and Vector cores exchange tiles through UB and L1, not through
  /// GM.
  bool isOnChip;
  /// A task's first steps run ahead of the last steps of the task before.
  bool overlaps = false;
  /// The steps by which the scores run ahead of the products with the values.
  int64_t ahead = 1;
  int64_t split = 1;

  int64_t countTasks(const AttentionProblem &problem) const {
    return problem.batch * problem.countBlocks(tq) * split;
  }
  /// Only a merge needs a task's maxima after its last softmax.
  int64_t countMaxima() const { return split > 1 ? ahead + 1 : 1; }
  /// The keys of each part.
  int64_t getShare(int64_t keys) const {
    return split == 1 ? keys : roundUp(ceilDiv(keys, split), kKeyUnit);
  }
  /// The rows of a task that each Vector core takes.
  int64_t getHalf(const AttentionProblem &problem) const {
    return roundUp(ceilDiv(std::min(tq, problem.queries), 2),
                   isOnChip ? kFractalRows : 1);
  }
  /// The most rows of scores at a time whose transfers can all be double
  /// buffered; zero if UB is too small.
  int64_t getRowTile(const AttentionProblem &problem, const Chip &chip) const;
  /// The rows of results at a time.
  int64_t getResultTile(const AttentionProblem &problem) const;
  /// The keys that one transfer brings into L1.
  int64_t getChunk(const AttentionProblem &problem) const;
  /// Whether L1 holds the values of a whole step: several tiles of the result
  /// need them, or they are few.
  bool keepsValues(const AttentionProblem &problem) const;
  /// What L1 must hold at least.
  int64_t getL1Bytes(const AttentionProblem &problem) const;
};

/// The rows and columns of the largest Mmad.
inline constexpr int64_t kMmadSide = 128;

void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   const AttentionTiles &tiles);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONPROBLEM_H
