// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the ops between the two products of attention: a softmax, and the scale
// and mask before it.

#ifndef ASCEND_CONVERSION_FUSION_SOFTMAX_H
#define ASCEND_CONVERSION_FUSION_SOFTMAX_H

#include "Conversion/Common/TensorBuilder.h"
#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// `ops`, with the constants that they read.
OpGroup makeGroup(ArrayRef<Operation *> ops, Value output);

/// `keepsInfinity` is set if hidden rows must give zeros.
bool computesSoftmax(ArrayRef<Operation *> ops, Value logits, Value result,
                     bool &keepsInfinity);

/// `scale * scores + factor * mask`, or with `fill` where the mask says so.
struct Logits {
  double scale = 1, factor = 1;
  std::optional<NodeId> mask;
  std::optional<double> fill;
  bool fillsWhereTrue = false;

  static std::optional<Logits> match(const Nest &nest, NodeId id, Value scores);
};

/// Whether the mask hides exactly the keys after each query's last.
bool isCausal(const Nest &nest, const Logits &logits, NodeId id,
              int64_t queries, int64_t keys);

/// The mask as terms to add: converted while it is small, then broadcast.
Value createMask(TensorBuilder &builder, const Nest &nest, const Logits &logits,
                 const Node &load, Type element, bool keepsInfinity);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_SOFTMAX_H
