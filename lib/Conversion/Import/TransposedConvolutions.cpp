// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes the zeros out of a transposed convolution. With a stride of s, each of
// s neighbouring outputs needs only every s-th tap, so they become s filters of
// one smaller convolution, whose results are interleaved.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "Products.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

namespace {
/// An image whose pixels lie `strides` apart among zeros, from `offsets` on.
struct Spaced {
  Value pixels;
  SmallVector<int64_t> offsets, strides;

  static std::optional<Spaced> match(Value image);
};

/// A dimension of the image along which it has such zeros.
struct Phases {
  int64_t stride;
  /// The dimensions of the filter and of the result, and the new loop.
  unsigned tap, output, loop;
  /// The outputs that come before the first real one.
  int64_t shift;
};
} // namespace

std::optional<Spaced> Spaced::match(Value image) {
  if (auto pad = image.getDefiningOp<tensor::PadOp>();
      pad && pad->getNumOperands() == 1 && pad.getConstantPaddingValue() &&
      isZeroSplat(pad.getConstantPaddingValue())) {
    std::optional<Spaced> spaced = match(pad.getSource());
    for (size_t dim = 0; spaced && dim < spaced->offsets.size(); ++dim)
      spaced->offsets[dim] += pad.getStaticLow()[dim];
    return spaced;
  }
  auto insertion = image.getDefiningOp<tensor::InsertSliceOp>();
  if (!insertion || insertion->getNumOperands() > 2 ||
      insertion.hasUnitStride() || !isZeroSplat(insertion.getDest()) ||
      getShape(insertion.getSource()) != insertion.getStaticSizes())
    return std::nullopt;
  return Spaced{insertion.getSource(),
                llvm::to_vector(insertion.getStaticOffsets()),
                llvm::to_vector(insertion.getStaticStrides())};
}

/// Puts `low` zeros before each dimension, and cuts or fills it to `sizes`.
static Value resize(TensorBuilder &builder, Value tensor, ArrayRef<int64_t> low,
                    ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> kept, high;
  for (auto [size, before, wanted] :
       llvm::zip_equal(getShape(tensor), low, sizes)) {
    kept.push_back(std::min(size, wanted - before));
    high.push_back(wanted - before - kept.back());
  }
  return builder.pad(
      builder.slice(tensor, SmallVector<int64_t>(kept.size()), kept), low,
      high);
}

/// `tensor` with a dimension for each of `phases` before dimension `place`.
static AffineMap addPhases(AffineMap map, ArrayRef<Phases> phases, size_t place,
                           unsigned loops) {
  SmallVector<AffineExpr> results(map.getResults());
  for (const Phases &own : llvm::reverse(phases))
    results.insert(results.begin() + place,
                   getAffineDimExpr(own.loop, map.getContext()));
  return AffineMap::get(loops, 0, results, map.getContext());
}

/// Tap `t` of phase `r` is tap `t * s + s - 1 - r` of the filter.
static Value splitTaps(TensorBuilder &builder, Value filter,
                       ArrayRef<Phases> phases) {
  SmallVector<int64_t> padded(getShape(filter)), shape;
  for (const Phases &own : phases) {
    padded[own.tap] = roundUp(padded[own.tap], own.stride);
    shape.push_back(own.stride);
  }
  llvm::append_range(shape, padded);
  SmallVector<AffineExpr> indices(builder.getMultiDimIdentityMap(shape.size())
                                      .getResults()
                                      .drop_front(phases.size()));
  for (auto [number, own] : llvm::enumerate(phases)) {
    shape[phases.size() + own.tap] /= own.stride;
    indices[own.tap] = indices[own.tap] * own.stride + (own.stride - 1) -
                       builder.getAffineDimExpr(number);
  }
  Value whole =
      resize(builder, filter, SmallVector<int64_t>(padded.size()), padded);
  return builder.copy(
      whole, AffineMap::get(shape.size(), 0, indices, builder.getContext()),
      shape);
}

/// Moves each phase, of which the first is dimension `place`, behind its pixel.
static Value interleave(TensorBuilder &builder, Value sums,
                        ArrayRef<Phases> phases, size_t place,
                        ArrayRef<int64_t> shape) {
  SmallVector<int64_t> order, joined, offsets(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    order.push_back(
        static_cast<int64_t>(dim + (dim < place ? 0 : phases.size())));
    joined.push_back(getShape(sums)[order.back()]);
    for (auto [number, own] : llvm::enumerate(phases)) {
      if (own.output != dim)
        continue;
      order.push_back(static_cast<int64_t>(place + number));
      joined.back() *= own.stride;
      offsets[dim] = own.shift;
    }
  }
  return builder.slice(
      builder.reshape(markStaging(builder.transpose(sums, order), sums),
                      joined),
      offsets, shape);
}

/// The only user of `op` if that just rounds its result, or else `op`.
static Operation *skipRounding(Operation *op) {
  linalg::LinalgOp user =
      op->hasOneUse() ? getElementwise(*op->user_begin()) : nullptr;
  if (!user || user->getOperand(0) != op->getResult(0) ||
      !llvm::all_of(user.getIndexingMapsArray(),
                    std::mem_fn(&AffineMap::isIdentity)))
    return op;
  auto cast = user.getBlock()
                  ->getTerminator()
                  ->getOperand(0)
                  .getDefiningOp<arith::TruncFOp>();
  return cast && !cast.getRoundingmode() &&
                 cast.getIn() == user.getBlock()->getArgument(0)
             ? user
             : op;
}

bool skipInsertedZeros(linalg::LinalgOp op) {
  std::optional<SumOfProducts> sum = SumOfProducts::match(op);
  if (!sum || op.getNumDpsInputs() != 2 || op.hasIndexSemantics() ||
      sum->lhs.zeroPoint || sum->rhs.zeroPoint)
    return false;
  IndexedTensor image = IndexedTensor::get(op, sum->lhs.operand),
                filter = IndexedTensor::get(op, sum->rhs.operand),
                result = IndexedTensor::get(op, op.getDpsInitOperand(0));
  std::optional<Spaced> spaced = Spaced::match(image.tensor);
  if (!spaced || !filter.isWhole() || !result.isWhole())
    return false;

  SmallVector<Phases> phases;
  SmallVector<int64_t> low = spaced->offsets, sizes(getShape(image.tensor)),
                       shape(getShape(result.tensor));
  for (auto [dim, expr, stride] :
       llvm::enumerate(image.map.getResults(), spaced->strides)) {
    auto terms = dyn_cast<AffineBinaryOpExpr>(expr);
    if (low[dim] < 0 ||
        (stride > 1 && (!terms || expr.getKind() != AffineExprKind::Add)))
      return false;
    if (stride == 1)
      continue;
    AffineExpr pixel = terms.getLHS(), tap = terms.getRHS();
    if (!result.map.getResultPosition(pixel))
      std::swap(pixel, tap);
    std::optional<unsigned> output = result.map.getResultPosition(pixel),
                            inFilter = filter.map.getResultPosition(tap);
    if (!output || !inFilter)
      return false;
    int64_t shift = stride - 1 - low[dim] % stride;
    phases.push_back({stride, *inFilter, *output,
                      static_cast<unsigned>(op.getNumLoops() + phases.size()),
                      shift});
    shape[*output] = ceilDiv(shape[*output] + shift, stride);
    low[dim] /= stride;
    sizes[dim] = shape[*output] +
                 ceilDiv(getShape(filter.tensor)[*inFilter], stride) - 1;
    if (sizes[dim] <= low[dim])
      return false;
  }

  // The phases are further filters, and go just before those.
  size_t place =
      llvm::find_if(result.map.getResults(),
                    [&](AffineExpr expr) {
                      return isa<AffineDimExpr>(expr) &&
                             !image.map.isFunctionOfDim(
                                 cast<AffineDimExpr>(expr).getPosition());
                    }) -
      result.map.getResults().begin();
  for (const Phases &own : llvm::reverse(phases))
    shape.insert(shape.begin() + place, own.stride);
  TensorBuilder builder(op);
  unsigned loops = op.getNumLoops() + phases.size();
  SmallVector<Value> inputs = {resize(builder, spaced->pixels, low, sizes),
                               splitTaps(builder, filter.tensor, phases)};
  Value zeros = builder.fill(
      shape, builder.getZeroAttr(getElementTypeOrSelf(result.tensor)));
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  iterators.resize(loops, utils::IteratorType::parallel);
  auto smaller =
      linalg::GenericOp::create(builder, zeros.getType(), inputs, zeros,
                                {addPhases(image.map, {}, 0, loops),
                                 addPhases(filter.map, phases, 0, loops),
                                 addPhases(result.map, phases, place, loops)},
                                iterators);
  IRMapping mapping;
  op->getRegion(0).cloneInto(&smaller.getRegion(), mapping);
  // The multiply-adds that meet no zero.
  smaller->setAttr(
      AscendDialect::kMacsAttr,
      builder.getI64IntegerAttr(computeProduct(op.getStaticLoopRanges()) /
                                computeProduct(spaced->strides)));
  // Rounding comes first, so that half as many bytes are interleaved.
  Operation *last = holdsAddend(result.tensor) ? op : skipRounding(op);
  Value sums =
      interleave(builder,
                 builder.convert(smaller.getResult(0),
                                 getElementTypeOrSelf(last->getResult(0))),
                 phases, place, getShape(result.tensor));
  last->getResult(0).replaceAllUsesWith(
      holdsAddend(result.tensor) ? builder.add(sums, result.tensor) : sums);
  return true;
}

} // namespace mlir::ascend
