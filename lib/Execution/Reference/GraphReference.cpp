// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the graph level as linalg, straight from each op's definition.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "ReferenceSource.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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

static Value toIndex(ImplicitLocOpBuilder &builder, Value integer) {
  return arith::IndexCastOp::create(builder, builder.getIndexType(), integer);
}

/// Sums `getTerm` over a last loop of `terms` steps, which follows those of
/// `shape`.
static Value sumOver(TensorBuilder &builder, ArrayRef<Access> inputs,
                     ArrayRef<int64_t> shape, int64_t terms, Type type,
                     TensorBuilder::Body getTerm) {
  AffineMap all = builder.getMultiDimIdentityMap(shape.size() + 1);
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Access &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(AffineMap::get(shape.size() + 1, 0, input.indices,
                                  builder.getContext()));
  }
  tensors.push_back(builder.empty(terms, type));
  maps.append({all.getMinorSubMap(1), all.dropResult(shape.size())});
  SmallVector<utils::IteratorType> kinds(shape.size(),
                                         utils::IteratorType::parallel);
  kinds.push_back(utils::IteratorType::reduction);
  Value zeros = builder.fill(shape, builder.getZeroAttr(type));
  return linalg::GenericOp::create(
             builder, zeros.getType(), tensors, zeros, maps, kinds,
             [&](OpBuilder &at, Location loc, ValueRange values) {
               ImplicitLocOpBuilder inner(loc, at);
               linalg::YieldOp::create(
                   inner, ArithBuilder(inner, loc)
                              .add(values.back(), getTerm(inner, values)));
             })
      .getResult(0);
}

static Value expand(TensorBuilder &builder, GroupedMatmulOp op) {
  auto [m, n, k] = getLoops<3>(builder);
  ArrayRef<int64_t> shape = getShape(op), stored = getShape(op.getRhs());
  Type sum = getAccumulatorType(op.getLhs().getType());
  // A row's group is the number of those that end at or before it.
  Value groups = sumOver(
      builder, {{builder.slice(op.getEnds(), 0, op.getGroups() - 1), {n}}},
      shape[0], op.getGroups() - 1, builder.getI32Type(),
      [](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value isBefore = arith::CmpIOp::create(
            inner, arith::CmpIPredicate::sle, toIndex(inner, values[0]),
            linalg::IndexOp::create(inner, 0));
        return arith::ExtUIOp::create(inner, inner.getI32Type(), isBefore);
      });
  Value weights = builder.convert(op.getRhs(), sum);
  if (op.getFractalB())
    weights = rearrange(builder,
                        {weights,
                         {m, k.floorDiv(stored[4]), n.floorDiv(kFractalRows),
                          n % kFractalRows, k % stored[4]}},
                        {stored[0], getShape(op.getLhs())[1], shape[1]});
  else if (op.getTransposeB())
    weights = builder.transpose(weights, {0, 2, 1});
  Value sums = sumOver(
      builder, {{builder.convert(op.getLhs(), sum), {m, k}}, {groups, {m}}},
      shape, getShape(op.getLhs())[1], sum,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        SmallVector<Value> indices = {toIndex(inner, values[1]),
                                      linalg::IndexOp::create(inner, 2),
                                      linalg::IndexOp::create(inner, 1)};
        return ArithBuilder(inner, inner.getLoc())
            .mul(values[0], tensor::ExtractOp::create(inner, weights, indices));
      });
  auto spread = [&](Value rows, Type type) {
    return builder.takeAlong(builder.convert(rows, type),
                             rearrange(builder, {groups, {m}}, shape), 0);
  };
  if (op.getBias())
    sums = builder.add(sums, spread(op.getBias(), sum));
  if (Type f32 = builder.getF32Type(); op.getScale())
    sums = builder.map(
        {builder.convert(sums, f32), spread(op.getScale(), f32)}, {}, shape,
        f32, [](ImplicitLocOpBuilder &inner, ValueRange values) {
          return arith::MulFOp::create(inner, values[0], values[1]);
        });
  return builder.convert(sums, getElementTypeOrSelf(op));
}

static Value expand(TensorBuilder &builder, ScaledMatmulOp op) {
  auto [m, n, k] = getLoops<3>(builder);
  AffineExpr block = k.floorDiv(op.getK() / op.getBlocks());
  Type f32 = builder.getF32Type();
  SmallVector<Access> inputs = {
      {op.getLhs(), {m, k}},
      {op.getLhsScales(), {m, block}},
      {op.getRhs(), {op.getTransposeB() ? n : k, op.getTransposeB() ? k : n}},
      {op.getRhsScales(), {n, block}}};
  for (Access &input : inputs)
    input.tensor = builder.convert(input.tensor, f32);
  return sumOver(builder, inputs, getShape(op), op.getK(), f32,
                 [](ImplicitLocOpBuilder &inner, ValueRange values) {
                   ArithBuilder arith(inner, inner.getLoc());
                   Value left = arith.mul(values[0], values[1]);
                   return arith.mul(left, arith.mul(values[2], values[3]));
                 });
}

static Value expand(TensorBuilder &builder, Conv2DOp op) {
  auto [n, f1, y, x, f0, c1, ky, kx, c0] = getLoops<9>(builder);
  ArrayRef<int64_t> window = op.getWindow(), pads = op.getPads();
  Value input = op.getInput();
  SmallVector<int64_t> shape(getShape(op));
  auto convert = [&](Value image, ArrayRef<int64_t> sizes, Layout from,
                     Layout to) -> Value {
    return ConvertLayoutOp::create(
        builder, RankedTensorType::get(sizes, getElementTypeOrSelf(image)),
        image, from, to);
  };
  if (std::optional<Layout> layout = op.getLayout()) {
    auto block = [&](ArrayRef<int64_t> plain) {
      return ConvertLayoutOp::getBlockedShape(plain, *layout, Layout::NC1HWC0,
                                              getShape(op.getFilter()).back())
          .value_or(shape);
    };
    input = convert(input, block(getShape(input)), *layout, Layout::NC1HWC0);
    shape = block(shape);
  }
  int64_t inputBlocks = getShape(input)[1] / op.getGroups(),
          outputBlocks = shape[1] / op.getGroups();
  AffineExpr group = f1.floorDiv(outputBlocks),
             filter = f1 % outputBlocks * shape[4] + f0;
  Value image = builder.pad(input, {0, 0, pads[0], pads[2], 0},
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
  sums = builder.convert(sums, getElementTypeOrSelf(op));
  return op.getLayout()
             ? convert(sums, getShape(op), Layout::NC1HWC0, *op.getLayout())
             : sums;
}

/// An element's rank is the number of those that come before it.
static SmallVector<Value> expand(TensorBuilder &builder, TopKOp op) {
  Value source = op.getSource();
  size_t dim = op.getDimension(), rank = getShape(source).size();
  SmallVector<AffineExpr> own(
      builder.getMultiDimIdentityMap(rank).getResults()),
      other = own;
  other[dim] = builder.getAffineDimExpr(rank);
  Type i32 = builder.getI32Type();
  int64_t length = getShape(source)[dim];
  Value ranks = sumOver(
      builder, {{source, own}, {source, other}}, getShape(source), length, i32,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        auto beats = [&](Value a, Value b) -> Value {
          if (!isa<FloatType>(a.getType()))
            return arith::CmpIOp::create(inner,
                                         op.getSmallest()
                                             ? arith::CmpIPredicate::slt
                                             : arith::CmpIPredicate::sgt,
                                         a, b);
          Value isNumber =
              arith::CmpFOp::create(inner, arith::CmpFPredicate::ORD, b, b);
          return arith::AndIOp::create(
              inner, isNumber,
              arith::CmpFOp::create(inner,
                                    op.getSmallest()
                                        ? arith::CmpFPredicate::ULT
                                        : arith::CmpFPredicate::UGT,
                                    a, b));
        };
        Value mine = linalg::IndexOp::create(inner, dim),
              isEarlier = arith::CmpIOp::create(
                  inner, arith::CmpIPredicate::slt,
                  linalg::IndexOp::create(inner, rank), mine);
        // However it is rounded, an element does not beat itself.
        Value isLater =
            arith::CmpIOp::create(inner, arith::CmpIPredicate::sgt,
                                  linalg::IndexOp::create(inner, rank), mine);
        Value wins = beats(values[1], values[0]),
              loses = beats(values[0], values[1]);
        wins = arith::SelectOp::create(
            inner, isLater, wins, arith::ConstantIntOp::create(inner, 0, 1));
        Value holds = arith::XOrIOp::create(
            inner, loses, arith::ConstantIntOp::create(inner, 1, 1));
        return arith::ExtUIOp::create(
            inner, i32, arith::SelectOp::create(inner, isEarlier, holds, wins));
      });
  Value places = sumOver(
      builder, {{ranks, other}}, getShape(op.getValues()), length, i32,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value wanted = linalg::IndexOp::create(inner, dim),
              isHere = arith::CmpIOp::create(inner, arith::CmpIPredicate::eq,
                                             toIndex(inner, values[0]), wanted);
        Value place = arith::IndexCastOp::create(
            inner, i32, linalg::IndexOp::create(inner, rank));
        return arith::SelectOp::create(
            inner, isHere, place, arith::ConstantIntOp::create(inner, 0, 32));
      });
  return {builder.takeAlong(source, places, static_cast<int64_t>(dim)),
          builder.convert(places, getElementTypeOrSelf(op.getPlaces()))};
}

/// Each step adds what lies twice as far back.
/// Each step is a reduction over a window, so its terms may come in any order.
static Value expand(TensorBuilder &builder, CumsumOp op) {
  constexpr int64_t longestWindow = 32;
  Type element = getElementTypeOrSelf(op),
       wide = isa<FloatType>(element) ? builder.getF32Type() : element;
  Value sums = builder.convert(op.getSource(), wide);
  ArrayRef<int64_t> shape = getShape(op);
  size_t dim = op.getDimension(), rank = shape.size();
  AffineMap written = builder.getMultiDimIdentityMap(rank + 1).dropResult(rank);
  AffineExpr term = builder.getAffineDimExpr(rank);
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.push_back(utils::IteratorType::reduction);
  for (int64_t step = 1; step < shape[dim] && computeProduct(shape);
       step *= longestWindow) {
    int64_t window = std::min(longestWindow, ceilDiv(shape[dim], step));
    SmallVector<int64_t> low(rank), high(rank);
    low[dim] = (window - 1) * step;
    AffineMap read = written.dropResult(dim).insertResult(
        written.getResult(dim) + term * step, dim);
    SmallVector<Value> inputs = {
        builder.pad(sums, low, high),
        builder.fill(window, builder.getZeroAttr(wide))};
    Value zeros = builder.fill(shape, builder.getZeroAttr(wide));
    sums = linalg::GenericOp::create(
               builder, zeros.getType(), inputs, zeros,
               {read, AffineMap::get(rank + 1, 0, term), written}, iterators,
               [](OpBuilder &inner, Location loc, ValueRange values) {
                 linalg::YieldOp::create(
                     inner, loc,
                     ArithBuilder(inner, loc).add(values[2], values[0]));
               })
               .getResult(0);
  }
  return builder.convert(sums, element);
}

static Value expand(TensorBuilder &builder, PutRowsOp op) {
  if (!op.getSource().getType().getNumElements())
    return op.getDest();
  auto get = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(builder, number);
  };
  SmallVector<OpFoldResult> sizes = getAsIndexOpFoldResult(
                                builder.getContext(), {1, getShape(op)[1]}),
                            ones(2, builder.getIndexAttr(1));
  Value first = get(0), end = get(getShape(op.getRows())[0]);
  auto loop = scf::ForOp::create(builder, first, end, get(1), op.getDest());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  SmallVector<OpFoldResult> from = {loop.getInductionVar(),
                                    builder.getIndexAttr(0)},
                            to = from;
  to[0] = toIndex(builder, tensor::ExtractOp::create(builder, op.getRows(),
                                                     loop.getInductionVar()));
  Value row = tensor::ExtractSliceOp::create(builder, op.getSource(), from,
                                             sizes, ones),
        matrix = loop.getRegionIterArg(0);
  if (op.getAdd())
    row = builder.add(
        row, tensor::ExtractSliceOp::create(builder, matrix, to, sizes, ones));
  scf::YieldOp::create(builder, tensor::InsertSliceOp::create(
                                    builder, row, matrix, to, sizes, ones)
                                    .getResult());
  return loop.getResult(0);
}

/// Whether the query of loop 1 sees the key of loop 2.
static Value isSeen(ImplicitLocOpBuilder &builder, AttentionOp op) {
  Value query = linalg::IndexOp::create(builder, 1),
        key = linalg::IndexOp::create(builder, 2),
        distance = arith::SubIOp::create(builder, key, query);
  auto isWithin = [&](Value index, int64_t first, int64_t last) -> Value {
    auto compare = [&](arith::CmpIPredicate predicate, int64_t limit) {
      return arith::CmpIOp::create(
          builder, predicate, index,
          arith::ConstantIndexOp::create(builder, limit));
    };
    Value isAfter = compare(arith::CmpIPredicate::sge, first);
    return arith::AndIOp::create(builder, isAfter,
                                 compare(arith::CmpIPredicate::sle, last));
  };
  Value any = arith::ConstantIntOp::create(builder, 0, 1);
  int64_t firstQuery = 0, firstKey = 0;
  for (auto [queryEnd, keyEnd] : llvm::zip_equal(
           op.getQueryEnds().value_or(getShape(op.getQuery()).slice(1, 1)),
           op.getKeyEnds().value_or(getShape(op.getKey()).slice(1, 1)))) {
    Value holds = isWithin(distance, keyEnd - queryEnd + op.getBand().first,
                           keyEnd - queryEnd + op.getBand().last);
    holds = arith::AndIOp::create(
        builder, holds,
        isWithin(query, std::exchange(firstQuery, queryEnd), queryEnd - 1));
    holds = arith::AndIOp::create(
        builder, holds,
        isWithin(key, std::exchange(firstKey, keyEnd), keyEnd - 1));
    any = arith::OrIOp::create(builder, any, holds);
  }
  return any;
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
    if (op.getBand() == AttentionOp::Band() && !op.getQueryEnds())
      return score;
    Value holds = isSeen(inner, op);
    return score = arith::SelectOp::create(
               inner, holds, score,
               arith::ConstantOp::create(inner,
                                         inner.getF32FloatAttr(-INFINITY)));
  };
  Value scores = builder.map(inputs, {}, shape, f32, adjust);
  Value weights = linalg::SoftmaxOp::create(builder, scores.getType(), scores,
                                            builder.empty(shape, f32), 2)
                      ->getResult(0);
  if (op.getBand().last < 0 || op.getBand().first > 0 || op.getQueryEnds() ||
      queries[1] > keys[1]) {
    // A query may see no key.
    Type i32 = builder.getI32Type();
    Value counts = sumOver(
        builder, {{scores, {head, query, column}}}, {queries[0], queries[1]},
        keys[1], i32, [&](ImplicitLocOpBuilder &inner, ValueRange) {
          return arith::ExtUIOp::create(inner, i32, isSeen(inner, op));
        });
    AffineMap identity = builder.getMultiDimIdentityMap(3);
    weights = builder.map(
        {weights, counts}, {identity, identity.dropResult(2)}, shape, f32,
        [&](ImplicitLocOpBuilder &inner, ValueRange values) {
          Value seesAny =
              arith::CmpIOp::create(inner, arith::CmpIPredicate::ne, values[1],
                                    arith::ConstantIntOp::create(inner, 0, 32));
          return arith::SelectOp::create(
              inner, seesAny, values[0],
              arith::ConstantOp::create(inner, inner.getF32FloatAttr(0)));
        });
  }
  // The Cube unit takes the weights in the type of the values.
  weights = builder.convert(weights, getElementTypeOrSelf(op));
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
        .Case<MatmulOp, GroupedMatmulOp, ScaledMatmulOp, Conv2DOp, AttentionOp,
              TopKOp, CumsumOp, PutRowsOp>(
            [&](auto own) { rewriter.replaceOp(op, expand(builder, own)); })
        .Case([&](KernelOp kernel) {
          Operation *yield = kernel.getBody()->getTerminator();
          rewriter.inlineBlockBefore(kernel.getBody(), op, kernel.getInputs());
          rewriter.replaceOp(op, yield->getOperands());
          rewriter.eraseOp(yield);
        });
  });
  // A convolution of plain images has added some.
  function.walk([&](ConvertLayoutOp op) {
    TensorBuilder builder(op);
    rewriter.replaceOp(op, expand(builder, op));
  });
}

} // namespace mlir::ascend
