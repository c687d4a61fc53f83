// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Folds what follows a convolution, channel by channel, into its weights.

#ifndef ASCEND_CONVERSION_LAYOUT_BATCHNORM_H
#define ASCEND_CONVERSION_LAYOUT_BATCHNORM_H

#include "Conversion/Common/TensorBuilder.h"

namespace mlir::ascend {

/// A chain of ops that together give `scale[c] * x + shift[c]`.
struct ChannelAffine {
  /// Each of one dimension, and null where it would be one, or zero.
  Value scale, shift;
  /// The chain's result. Its dimension `i` is dimension `order[i]` of `x`.
  Value last;
  SmallVector<int64_t> order;

  /// Follows the uses of `x` while they are affine in it, with weights for
  /// coefficients. `shift` is what has been added already.
  static ChannelAffine follow(Value x, int64_t channelDim, Value shift,
                              bool mayScale);
};

/// `tensor` as one value for each position along `channelDim`, if it is that.
Value findPerChannel(TensorBuilder &builder, Value tensor, int64_t channelDim);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LAYOUT_BATCHNORM_H
