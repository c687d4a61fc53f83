// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings sorts and running sums into the forms that their kernels take.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TensorBuilder.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

/// Replaces the op, if its users want no more than its first results.
static void shorten(TopKOp op) {
  size_t dim = op.getDimension();
  int64_t k = 1;
  for (Operation *user : op->getUsers()) {
    // Places are often widened before they are cut.
    linalg::LinalgOp cast = getElementwise(user);
    bool isCast = cast && cast.getNumDpsInputs() == 1 &&
                  !cast.hasIndexSemantics() &&
                  llvm::all_of(cast.getIndexingMapsArray(),
                               std::mem_fn(&AffineMap::isIdentity));
    for (Operation *reader : isCast ? llvm::to_vector(user->getUsers())
                                    : SmallVector<Operation *>{user}) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(reader);
      if (!slice || slice->getNumOperands() > 1 || !slice.hasUnitStride())
        return;
      k = std::max(k,
                   slice.getStaticOffsets()[dim] + slice.getStaticSizes()[dim]);
    }
  }
  SmallVector<int64_t> shape(getShape(op.getValues()));
  if (k == std::exchange(shape[dim], k))
    return;
  auto cut = [&](Value value) {
    value.setType(cast<RankedTensorType>(value.getType()).clone(shape));
  };
  for (Operation *user : op->getUsers()) {
    if (linalg::LinalgOp cast = getElementwise(user)) {
      cast.getDpsInitOperand(0)->set(TensorBuilder(user).empty(
          shape, getElementTypeOrSelf(user->getResult(0))));
      cut(user->getResult(0));
    }
  }
  llvm::for_each(op->getResults(), cut);
}

/// The unit sorts floats, which hold 24 bits exactly. Wider integers are sorted
/// by their lowest digit first, and equal digits keep their order.
static Value sortByDigits(TensorBuilder &builder, Value keys, int64_t k,
                          bool isSmallest) {
  constexpr unsigned digitBits = 24;
  auto type = cast<RankedTensorType>(keys.getType());
  unsigned width = type.getElementTypeBitWidth();
  int64_t last = type.getRank() - 1;
  Value order;
  for (unsigned low = 0; low < width; low += digitBits) {
    bool isTop = low + digitBits >= width;
    Value digits = builder.map(
        keys, {}, type.getShape(), builder.getF32Type(),
        [&](ImplicitLocOpBuilder &inner, ValueRange values) {
          auto get = [&](int64_t number, unsigned bits) {
            return arith::ConstantIntOp::create(inner, number, bits);
          };
          Value digit = convertScalarToDtype(
              inner, inner.getLoc(),
              arith::ShRSIOp::create(inner, values[0], get(low, width)),
              inner.getI32Type(), /*isUnsignedCast=*/false);
          if (!isTop)
            digit = arith::ShRUIOp::create(
                inner,
                arith::ShLIOp::create(inner, digit, get(32 - digitBits, 32)),
                get(32 - digitBits, 32));
          return arith::SIToFPOp::create(inner, inner.getF32Type(), digit);
        });
    SmallVector<int64_t> shape(type.getShape());
    shape.back() = isTop ? k : shape.back();
    Value places =
        TopKOp::create(builder, type.clone(shape, builder.getF32Type()),
                       type.clone(shape, builder.getI32Type()),
                       order ? builder.takeAlong(digits, order, last) : digits,
                       last, isSmallest)
            .getPlaces();
    order = order ? builder.takeAlong(order, places, last) : places;
  }
  return order;
}

static void prepare(TopKOp op) {
  if (!op.getValues().getType().getNumElements()) {
    for (Value result : op->getResults())
      result.replaceAllUsesWith(TensorBuilder(op).empty(
          getShape(result), getElementTypeOrSelf(result)));
    return;
  }
  shorten(op);
  Type element = getElementTypeOrSelf(op.getSource());
  auto dim = static_cast<int64_t>(op.getDimension());
  int64_t last = op.getSource().getType().getRank() - 1;
  bool isSortable = element.isF16() || element.isBF16() || element.isF32();
  if (isSortable && dim == last)
    return;
  TensorBuilder builder(op);
  auto order = llvm::to_vector(llvm::seq(last + 1));
  std::rotate(order.begin() + dim, order.begin() + dim + 1, order.end());
  Value keys = builder.transpose(op.getSource(), order), values, places;
  SmallVector<int64_t> shape =
      applyPermutation(getShape(op.getValues()), order);
  if (element.isInteger(32) || element.isInteger(64)) {
    places = sortByDigits(builder, keys, shape.back(), op.getSmallest());
    values = builder.takeAlong(keys, places, last);
  } else {
    keys = isSortable ? keys : builder.convert(keys, builder.getF32Type());
    auto sort = TopKOp::create(
        builder, RankedTensorType::get(shape, getElementTypeOrSelf(keys)),
        RankedTensorType::get(shape, builder.getI32Type()), keys, last,
        op.getSmallest());
    std::tie(values, places) = std::pair(sort.getValues(), sort.getPlaces());
  }
  for (auto [result, sorted] :
       llvm::zip_equal(op->getResults(), std::array{values, places}))
    result.replaceAllUsesWith(builder.convert(
        builder.transpose(sorted, invertPermutationVector(order)),
        getElementTypeOrSelf(result)));
}

/// A kernel runs along many rows at once. Few, long rows are cut into pieces,
/// which are summed side by side and start from the totals of those before.
static Value sumInPieces(TensorBuilder &builder, Value terms, size_t dim) {
  constexpr int64_t enoughRows = 2048, leastPiece = 64;
  ArrayRef<int64_t> shape = getShape(terms);
  int64_t outer = computeProduct(shape.take_front(dim)), length = shape[dim],
          inner = computeProduct(shape.drop_front(dim + 1));
  int64_t pieces =
      std::min(2 * enoughRows / (outer * inner), length / leastPiece);
  // Up to this length, one pass is faster than the three kernels.
  if (outer * inner >= enoughRows / 2 || length <= 32 * leastPiece)
    return nullptr;
  int64_t piece = roundUp(ceilDiv(length, pieces), leastPiece);
  for (int64_t other = piece, end = 2 * piece; other < end && length % piece;
       ++other)
    piece = length % other ? piece : other;
  pieces = ceilDiv(length, piece);
  Type element = getElementTypeOrSelf(terms),
       wide = isa<FloatType>(element) ? builder.getF32Type() : element;
  Value all = builder.pad(builder.reshape(terms, {outer, length, inner}),
                          {0, 0, 0}, {0, pieces * piece - length, 0});
  all = builder.reshape(all, {outer, pieces, piece, inner});

  Value zeros = builder.fill({outer, pieces, inner}, builder.getZeroAttr(wide));
  Value totals =
      linalg::ReduceOp::create(
          builder, all, zeros, 2,
          [&](OpBuilder &at, Location loc, ValueRange values) {
            linalg::YieldOp::create(
                at, loc,
                ArithBuilder(at, loc).add(
                    values[1], convertScalarToDtype(at, loc, values[0], wide,
                                                    /*isUnsignedCast=*/false)));
          })
          .getResult(0);
  totals =
      builder.pad(builder.slice(totals, {0, 0, 0}, {outer, pieces - 1, inner}),
                  {0, 1, 0}, {0, 0, 0});
  Value starts = sumInPieces(builder, totals, 1);
  if (!starts)
    starts = CumsumOp::create(builder, totals.getType(), totals, 1);
  all = builder.convert(all, wide);
  Value sums = CumsumOp::create(builder, all.getType(), all, 2);
  AffineMap identity = builder.getMultiDimIdentityMap(4);
  sums = builder.map(
      {sums, starts}, {identity, identity.dropResult(2)}, getShape(sums),
      element, [&](ImplicitLocOpBuilder &at, ValueRange values) {
        return convertScalarToDtype(
            at, at.getLoc(),
            ArithBuilder(at, at.getLoc()).add(values[0], values[1]), element,
            /*isUnsignedCast=*/false);
      });
  return builder.reshape(
      builder.slice(builder.reshape(sums, {outer, pieces * piece, inner}),
                    {0, 0, 0}, {outer, length, inner}),
      shape);
}

static void prepare(CumsumOp op) {
  TensorBuilder builder(op);
  if (Value sums = op.getType().getNumElements()
                       ? sumInPieces(builder, op.getSource(), op.getDimension())
                       : op.getSource())
    op.replaceAllUsesWith(sums);
}

#define GEN_PASS_DEF_ASCENDPREPAREORDEREDOPSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendPrepareOrderedOpsPass
    : WithOptions<
          impl::AscendPrepareOrderedOpsPassBase<AscendPrepareOrderedOpsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    bool hasAny = false;
    function.walk([&](Operation *op) {
      // The ops of a kernel stay as they are.
      if (!isa<TopKOp, CumsumOp>(op) || isa<KernelOp>(op->getParentOp()))
        return;
      isa<TopKOp>(op) ? prepare(cast<TopKOp>(op)) : prepare(cast<CumsumOp>(op));
      hasAny = true;
    });
    if (hasAny)
      eraseDeadOps(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
