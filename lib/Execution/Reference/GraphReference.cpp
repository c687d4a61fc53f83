// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the graph level as linalg, straight from each op's definition.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "ReferenceSource.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ascend {

namespace {
/// A tensor, and the element of it that each iteration reads.
struct Access {
  Value tensor;
  SmallVector<AffineExpr> indices;
};
} // namespace

template <size_t Count>
static std::array<AffineExpr, Count> getLoops(Builder &builder) {
  std::array<AffineExpr, Count> loops;
  for (auto [index, loop] : llvm::enumerate(loops))
    loop = builder.getAffineDimExpr(index);
  return loops;
}

/// The first loops are those of `shape`, and are followed by those of `terms`.
static Value sumProducts(TensorBuilder &builder, const Access &a,
                         const Access &b, ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> terms) {
  bool isReal = isa<FloatType>(getElementTypeOrSelf(a.tensor));
  Type type = isReal ? Type(builder.getF32Type()) : builder.getI32Type();
  unsigned loops = shape.size() + terms.size();
  AffineMap all = builder.getMultiDimIdentityMap(loops);
  SmallVector<utils::IteratorType> kinds(shape.size(),
                                         utils::IteratorType::parallel);
  kinds.resize(loops, utils::IteratorType::reduction);
  Value zeros = builder.fill(shape, builder.getZeroAttr(type));
  // The third input only gives the sizes of the sum's loops.
  return linalg::GenericOp::create(
             builder, zeros.getType(),
             {builder.convert(a.tensor, type), builder.convert(b.tensor, type),
              builder.empty(terms, type)},
             zeros,
             {AffineMap::get(loops, 0, a.indices, builder.getContext()),
              AffineMap::get(loops, 0, b.indices, builder.getContext()),
              all.getMinorSubMap(terms.size()),
              all.getMajorSubMap(shape.size())},
             kinds,
             [&](OpBuilder &inner, Location loc, ValueRange values) {
               ArithBuilder arith(inner, loc);
               linalg::YieldOp::create(
                   inner, loc,
                   arith.add(values[3], arith.mul(values[0], values[1])));
             })
      .getResult(0);
}

static Value rearrange(TensorBuilder &builder, const Access &source,
                       ArrayRef<int64_t> shape) {
  return builder.copy(
      source.tensor,
      AffineMap::get(shape.size(), 0, source.indices, builder.getContext()),
      shape);
}

static Value expand(TensorBuilder &builder, MatmulOp op) {
  auto [batch, m, n, k] = getLoops<4>(builder);
  auto read = [&](Value tensor, AffineExpr row, AffineExpr column,
                  bool isTransposed) -> Access {
    if (isTransposed)
      std::swap(row, column);
    ArrayRef<int64_t> shape = getShape(tensor);
    if (shape.size() == 4)
      return {tensor,
              {column.floorDiv(shape[3]), row.floorDiv(kFractalRows),
               row % kFractalRows, column % shape[3]}};
    return shape.size() == 3 ? Access{tensor, {batch, row, column}}
                             : Access{tensor, {row, column}};
  };
  Value sums = sumProducts(builder, read(op.getLhs(), m, k, op.getTransposeA()),
                           read(op.getRhs(), k, n, op.getTransposeB()),
                           {op.getBatch(), op.getM(), op.getN()}, op.getK());
  return builder.convert(builder.reshape(sums, getShape(op)),
                         getElementTypeOrSelf(op));
}

static Value expand(TensorBuilder &builder, Conv2DOp op) {
  auto [n, f1, y, x, f0, c1, ky, kx, c0] = getLoops<9>(builder);
  ArrayRef<int64_t> shape = getShape(op), window = op.getWindow(),
                    pads = op.getPads();
  int64_t inputBlocks = getShape(op.getInput())[1] / op.getGroups(),
          outputBlocks = shape[1] / op.getGroups();
  AffineExpr group = f1.floorDiv(outputBlocks),
             filter = f1 % outputBlocks * shape[4] + f0;
  Value image = builder.pad(op.getInput(), {0, 0, pads[0], pads[2], 0},
                            {0, 0, pads[1], pads[3], 0});
  Value sums =
      sumProducts(builder,
                  {image,
                   {n, group * inputBlocks + c1,
                    y * op.getStrides()[0] + ky * op.getDilations()[0],
                    x * op.getStrides()[1] + kx * op.getDilations()[1], c0}},
                  {op.getFilter(),
                   {group, (c1 * window[0] + ky) * window[1] + kx,
                    filter.floorDiv(kFractalRows), filter % kFractalRows, c0}},
                  shape, {inputBlocks, window[0], window[1], shape[4]});
  return builder.convert(sums, getElementTypeOrSelf(op));
}

static Value expand(TensorBuilder &builder, AttentionOp op) {
  auto [head, query, column, term] = getLoops<4>(builder);
  ArrayRef<int64_t> queries = getShape(op.getQuery()),
                    keys = getShape(op.getKey());
  AffineExpr keyHead = head.floorDiv(queries[0] / keys[0]);
  SmallVector<int64_t> shape = {queries[0], queries[1], keys[1]};
  Type f32 = builder.getF32Type();
  SmallVector<Value> inputs = {
      sumProducts(builder, {op.getQuery(), {head, query, term}},
                  {op.getKey(), {keyHead, column, term}}, shape, keys[2])};
  if (op.getMask())
    inputs.push_back(builder.convert(op.getMask(), f32));
  auto adjust = [&](ImplicitLocOpBuilder &inner, ValueRange values) {
    Value score = arith::MulFOp::create(
        inner, values[0], arith::ConstantOp::create(inner, op.getScaleAttr()));
    if (op.getMask())
      score = arith::AddFOp::create(inner, score, values[1]);
    if (!op.getCausal())
      return score;
    Value last = arith::AddIOp::create(
        inner, linalg::IndexOp::create(inner, 1),
        arith::ConstantIndexOp::create(inner, keys[1] - queries[1]));
    Value isSeen =
        arith::CmpIOp::create(inner, arith::CmpIPredicate::sle,
                              linalg::IndexOp::create(inner, 2), last);
    return score = arith::SelectOp::create(
               inner, isSeen, score,
               arith::ConstantOp::create(inner,
                                         inner.getF32FloatAttr(-INFINITY)));
  };
  Value scores = builder.map(inputs, {}, shape, f32, adjust);
  Value weights = linalg::SoftmaxOp::create(builder, scores.getType(), scores,
                                            builder.empty(shape, f32), 2)
                      ->getResult(0);
  return builder.convert(sumProducts(builder, {weights, {head, query, term}},
                                     {op.getValue(), {keyHead, term, column}},
                                     getShape(op), keys[1]),
                         getElementTypeOrSelf(op));
}

static Value expand(TensorBuilder &builder, ConvertLayoutOp op) {
  auto [a, b, c, d, e] = getLoops<5>(builder);
  ArrayRef<int64_t> in = getShape(op.getSource()), out = getShape(op);
  if (op.getFrom() == Layout::NC1HWC0) {
    auto [channel, y, x] =
        op.getTo() == Layout::NCHW ? std::tuple(b, c, d) : std::tuple(d, b, c);
    return rearrange(
        builder,
        {op.getSource(), {a, channel.floorDiv(in[4]), y, x, channel % in[4]}},
        out);
  }
  int64_t c0 = out.back();
  SmallVector<AffineExpr> indices = {a, b * c0 + e, c, d};
  if (op.getTo() == Layout::FractalNZ)
    indices = {b * kFractalRows + c, a * c0 + d};
  else if (op.getTo() == Layout::FractalZ)
    indices = {a, c * kFractalRows + d, b.floorDiv(in[3] * in[4]) * c0 + e,
               b.floorDiv(in[4]) % in[3], b % in[4]};
  else if (op.getFrom() == Layout::NHWC)
    indices = {a, c, d, b * c0 + e};
  // The last element of the result lies furthest into the padding.
  SmallVector<int64_t> high =
      AffineMap::get(out.size(), 0, indices, builder.getContext())
          .compose(llvm::map_to_vector(out, [](int64_t n) { return n - 1; }));
  for (auto [pad, size] : llvm::zip_equal(high, in))
    pad -= size - 1;
  return rearrange(
      builder,
      {builder.pad(op.getSource(), SmallVector<int64_t>(in.size()), high),
       indices},
      out);
}

void expandGraphOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    TensorBuilder builder(op);
    TypeSwitch<Operation *>(op)
        .Case<MatmulOp, Conv2DOp, AttentionOp, ConvertLayoutOp>(
            [&](auto own) { rewriter.replaceOp(op, expand(builder, own)); })
        .Case([&](KernelOp kernel) {
          Operation *yield = kernel.getBody()->getTerminator();
          rewriter.inlineBlockBefore(kernel.getBody(), op, kernel.getInputs());
          rewriter.replaceOp(op, yield->getOperands());
          rewriter.eraseOp(yield);
        });
  });
}

} // namespace mlir::ascend
