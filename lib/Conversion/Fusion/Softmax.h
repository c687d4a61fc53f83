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

/// A score this low has no weight beside any that is not masked.
inline constexpr double kHiddenScore = -1e4;

/// `scale * scores`, and then each of the masks.
struct Logits {
  /// Adds `factor * node`, or puts `fill` where the node says so.
  struct Mask {
    NodeId node;
    double factor = 1;
    std::optional<double> fill;
    bool fillsWhereTrue = false;
  };
  double scale = 1;
  SmallVector<Mask, 2> masks;
  /// The product has the keys for its rows.
  bool isTransposed = false;

  static std::optional<Logits> match(const Nest &nest, NodeId id, Value scores);
};

/// The mask as terms to add: converted while it is small, then broadcast.
Value createMask(TensorBuilder &builder, const Nest &nest,
                 const Logits::Mask &own, Type element, bool keepsInfinity);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_SOFTMAX_H
