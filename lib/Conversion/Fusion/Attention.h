// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds attention among matmuls and vector ops.

#ifndef ASCEND_CONVERSION_FUSION_ATTENTION_H
#define ASCEND_CONVERSION_FUSION_ATTENTION_H

#include "ascend/Dialect/Ascend.h"
#include "ascend/Target/Chip.h"

namespace mlir::ascend {

/// Two products with a softmax between them, and the op that could replace
/// them.
struct AttentionCandidate {
  MatmulOp scores, output;
  /// The ops from one product to the other.
  SmallVector<Operation *> between;
  AttentionOp attention;
  /// Equal to the result of `output`. Nothing uses it yet.
  Value replacement;
};

SmallVector<AttentionCandidate> createAttentionCandidates(func::FuncOp function,
                                                          const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_ATTENTION_H
