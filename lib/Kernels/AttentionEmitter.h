// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes flash attention: two products on the Cube cores, and a running softmax
// on the Vector cores between them.

#ifndef ASCEND_LIB_KERNELS_ATTENTIONEMITTER_H
#define ASCEND_LIB_KERNELS_ATTENTIONEMITTER_H

#include "Matrices.h"

namespace mlir::ascend {

struct AttentionProblem {
  int64_t batch = 1, queries = 1, keys = 1, depth = 1, valueDepth = 1;
  MatrixView query, key, value, output;
  std::optional<MatrixView> mask;
  double scale = 1;
  bool isCausal = false, hf32 = false;

  int64_t countTasks(int64_t tq) const { return batch * ceilDiv(queries, tq); }
};

/// Each task takes `tq` queries through the keys, `tkv` at a time.
void emitAttention(TileBuilder &builder, const AttentionProblem &problem,
                   int64_t tq, int64_t tkv, int64_t cores);

} // namespace mlir::ascend

#endif // ASCEND_LIB_KERNELS_ATTENTIONEMITTER_H
