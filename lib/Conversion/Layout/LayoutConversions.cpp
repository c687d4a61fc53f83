// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a layout conversion as padding, reshapes and a transpose.

#include "LayoutConversions.h"
#include "Conversion/Common/TensorBuilder.h"

namespace mlir::ascend {

static Value block(TensorBuilder &builder, ConvertLayoutOp op) {
  ArrayRef<int64_t> in = getShape(op.getSource()),
                    out = op.getType().getShape();
  int64_t c0 = out.back();
  auto convert = [&](ArrayRef<int64_t> padded, ArrayRef<int64_t> split,
                     ArrayRef<int64_t> order) {
    SmallVector<int64_t> high;
    for (auto [wanted, size] : llvm::zip_equal(padded, in))
      high.push_back(wanted - size);
    Value whole =
        builder.pad(op.getSource(), SmallVector<int64_t>(in.size()), high);
    return builder.reshape(
        builder.transpose(builder.reshape(whole, split), order), out);
  };
  if (op.getTo() == Layout::FractalNZ)
    return convert({out[1] * kFractalRows, out[0] * c0},
                   {out[1] * kFractalRows, out[0], c0}, {1, 0, 2});
  if (op.getTo() == Layout::FractalZ) {
    int64_t filters = out[2] * kFractalRows, c1 = ceilDiv(in[2], c0);
    return convert({in[0], filters, c1 * c0, in[3], in[4]},
                   {in[0], filters, c1, c0, in[3] * in[4]}, {0, 2, 4, 1, 3});
  }
  if (op.getFrom() == Layout::NCHW)
    return convert({in[0], out[1] * c0, in[2], in[3]},
                   {in[0], out[1], c0, in[2], in[3]}, {0, 1, 3, 4, 2});
  return convert({in[0], in[1], in[2], out[1] * c0},
                 {in[0], in[1], in[2], out[1], c0}, {0, 3, 1, 2, 4});
}

/// The full blocks of channels are one piece, and a last, short one another.
static Value unblock(TensorBuilder &builder, ConvertLayoutOp op) {
  ArrayRef<int64_t> in = getShape(op.getSource());
  bool isNCHW = op.getTo() == Layout::NCHW;
  int64_t dim = isNCHW ? 1 : 3, channels = op.getType().getDimSize(dim),
          c0 = in[4];
  SmallVector<Value> pieces;
  for (auto [first, blocks, width] :
       {std::array<int64_t, 3>{0, channels / c0, c0},
        {channels / c0, 1, channels % c0}}) {
    if (!blocks || !width)
      continue;
    Value piece = builder.slice(op.getSource(), {0, first, 0, 0, 0},
                                {in[0], blocks, in[2], in[3], width});
    SmallVector<int64_t> shape(op.getType().getShape());
    shape[dim] = blocks * width;
    piece = isNCHW ? builder.transpose(piece, {0, 1, 4, 2, 3})
                   : builder.transpose(piece, {0, 2, 3, 1, 4});
    pieces.push_back(builder.reshape(piece, shape));
  }
  return pieces.size() == 1 ? pieces.front()
                            : tensor::ConcatOp::create(builder, dim, pieces);
}

SmallVector<Operation *> decompose(ConvertLayoutOp conversion) {
  TensorBuilder builder(conversion);
  Block *parent = conversion->getBlock();
  Operation *previous = conversion->getPrevNode();
  conversion.replaceAllUsesWith(conversion.getFrom() == Layout::NC1HWC0
                                    ? unblock(builder, conversion)
                                    : block(builder, conversion));
  SmallVector<Operation *> ops(llvm::make_pointer_range(llvm::make_range(
      previous ? std::next(previous->getIterator()) : parent->begin(),
      conversion->getIterator())));
  for (Operation *op : ops)
    if (op->getNumOperands())
      op->setDiscardableAttrs(conversion->getDiscardableAttrDictionary());
  conversion.erase();
  return ops;
}

} // namespace mlir::ascend
