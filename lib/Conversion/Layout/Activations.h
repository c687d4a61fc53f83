// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves activations into NC1HWC0 and out again, without converting twice.

#ifndef ASCEND_CONVERSION_LAYOUT_ACTIVATIONS_H
#define ASCEND_CONVERSION_LAYOUT_ACTIVATIONS_H

#include "Conversion/Common/TensorBuilder.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// Constant padding around the pixels of an image.
struct PixelPadding {
  Value source;
  /// Top, bottom, left and right.
  std::array<int64_t, 4> sides;
  TypedAttr value;

  static std::optional<PixelPadding> match(Value padded, Layout layout);
};

/// Each blocked result is converted back at once. A user that wants it blocked
/// looks through that conversion, which dies if no one else needs it.
class Activations {
public:
  explicit Activations(const Chip &chip)
      : keepsLayouts(chip.dma.takesColumnMajor) {}

  /// The chip reads NCHW and NHWC as they are.
  const bool keepsLayouts;

  /// The conversion out of NC1HWC0 that gives `plain`, if there is one.
  static ConvertLayoutOp findUnblocking(Value plain);

  /// `plain` is NCHW or NHWC.
  Value block(TensorBuilder &builder, Value plain, Layout layout, int64_t c0);
  /// The same, but padding around the pixels is added after the conversion.
  Value blockPadded(TensorBuilder &builder, Value plain, Layout layout,
                    int64_t c0);
  static Value unblock(TensorBuilder &builder, Value blocked, Layout layout,
                       int64_t channels);

  /// Padded channels need only be finite, since filters are zero there. After
  /// an op such as a division they may not be.
  bool isTainted(Value blocked) const { return tainted.contains(blocked); }
  void taint(Value blocked) { tainted.insert(blocked); }
  /// Zeroes the padded channels if they are tainted.
  Value clean(TensorBuilder &builder, Value blocked, int64_t channels);

  /// Makes an elementwise op, a pooling, a depthwise convolution or a reduction
  /// over pixels work on blocked tensors, if an input is blocked or it slides
  /// along NCHW rows.
  void propagate(linalg::LinalgOp op);
  /// The same for a concatenation of whole blocks.
  void propagate(tensor::ConcatOp concat);
  /// Makes a loop carry blocked what its body blocks at the start and unblocks
  /// at the end.
  void carry(scf::ForOp loop);

private:
  DenseMap<std::tuple<Value, Block *, Layout, int64_t>, Value> conversions;
  DenseSet<Value> tainted;
};

inline int64_t getChannelDim(Layout layout) {
  return layout == Layout::NCHW ? 1 : 3;
}

/// Rewrites `op` as `ascend.conv2d` if it is a convolution that suits img2col.
bool importConvolution(linalg::LinalgOp op, Activations &activations,
                       const Chip &chip, bool hf32);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LAYOUT_ACTIVATIONS_H
