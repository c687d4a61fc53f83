// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites convolutions, named or generic, as `ascend.conv2d` on blocked
// tensors.

#include "Activations.h"
#include "Analysis/TensorOps.h"
#include "BatchNorm.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/Weights.h"
#include "Conversion/Import/Products.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include <numeric>

namespace mlir::ascend {

namespace {
/// Dimensions of one tensor, by the part that they play. Those of size 1 that
/// play none go with the batch.
struct Dims {
  SmallVector<int64_t> batch, group, channel, filter, pixel;
};

class ConvImporter {
public:
  ConvImporter(linalg::LinalgOp op, const SumOfProducts &sum,
               Activations &activations)
      : op(op), sum(sum), activations(activations), builder(op),
        input(IndexedTensor::get(op, sum.lhs.operand)),
        filter(IndexedTensor::get(op, sum.rhs.operand)),
        result(IndexedTensor::get(op, op.getDpsInitOperand(0))) {}

  bool classify();
  bool suitsImg2col(const Chip &chip) const;
  void rewrite(bool hf32);

private:
  bool classifyWindow(AffineExpr expr, int64_t dim);
  SmallVector<int64_t> getImageOrder(const Dims &dims,
                                     ArrayRef<int64_t> channels) const;
  SmallVector<int64_t> getImageShape(Value tensor, const Dims &dims,
                                     int64_t channels) const;
  Value getImage(SmallVectorImpl<int64_t> &pads);
  Value getWeights();
  Value stackDepths(Value blocked);
  Value convolve(Value image, Value plain, ArrayRef<int64_t> pads, Type type,
                 bool hf32);
  ChannelAffine findAffine(bool &hasInit);
  Value scaleWeights(Value plain, Value scale);
  void propagateLayout(Operation *conv, Operation *end);
  Value blockWeights(Value weights, int64_t c0);
  Value addPerChannel(Value image, Value terms);

  linalg::LinalgOp op;
  SumOfProducts sum;
  Activations &activations;
  TensorBuilder builder;
  IndexedTensor input, filter, result;
  Dims in, weights, out;
  SmallVector<int64_t> window, strides, dilations;
  int64_t groups = 1, channels = 1, filters = 1;
  Layout layout = Layout::NCHW;
  /// The first of three dimensions of pixels counts as a part of the batch, and
  /// its taps as a part of the channels.
  struct {
    int64_t inputs = 1, outputs = 1, window = 1, stride = 1, dilation = 1;
  } depth;
};
} // namespace

static int64_t getSize(Value tensor, ArrayRef<int64_t> dims) {
  return computeProduct(llvm::map_to_vector(
      dims, [&](int64_t dim) { return getShape(tensor)[dim]; }));
}

/// Matches `stride * pixel + dilation * tap`.
bool ConvImporter::classifyWindow(AffineExpr expr, int64_t dim) {
  auto terms = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!terms || expr.getKind() != AffineExprKind::Add)
    return false;
  size_t count = in.pixel.size();
  for (AffineExpr term : {terms.getLHS(), terms.getRHS()}) {
    int64_t factor = 1;
    if (auto product = dyn_cast<AffineBinaryOpExpr>(term);
        product && term.getKind() == AffineExprKind::Mul &&
        isa<AffineConstantExpr>(product.getRHS()))
      std::tie(term, factor) =
          std::pair(product.getLHS(),
                    cast<AffineConstantExpr>(product.getRHS()).getValue());
    std::optional<unsigned> pixel = result.map.getResultPosition(term),
                            tap = filter.map.getResultPosition(term);
    if (!isa<AffineDimExpr>(term) || factor <= 0 ||
        pixel.has_value() == tap.has_value())
      return false;
    (pixel ? out : weights).pixel.push_back(pixel ? *pixel : *tap);
    (pixel ? strides : dilations).push_back(factor);
  }
  in.pixel.push_back(dim);
  return out.pixel.size() == count + 1 && weights.pixel.size() == count + 1;
}

bool ConvImporter::classify() {
  if (!filter.isWhole() || !result.isWhole())
    return false;
  for (auto [dim, expr] : llvm::enumerate(input.map.getResults())) {
    std::optional<unsigned> inResult = result.map.getResultPosition(expr),
                            inFilter = filter.map.getResultPosition(expr);
    if (isa<AffineBinaryOpExpr>(expr)) {
      if (!classifyWindow(expr, static_cast<int64_t>(dim)))
        return false;
      continue;
    }
    if (!inResult && !inFilter && getShape(input.tensor)[dim] != 1)
      return false;
    auto role = !inFilter  ? &Dims::batch
                : inResult ? &Dims::group
                           : &Dims::channel;
    (in.*role).push_back(static_cast<int64_t>(dim));
    if (inResult)
      (out.*role).push_back(*inResult);
    if (inFilter)
      (weights.*role).push_back(*inFilter);
  }
  for (auto [dim, expr] : llvm::enumerate(result.map.getResults())) {
    if (llvm::is_contained(
            llvm::concat<int64_t>(out.batch, out.group, out.pixel), dim))
      continue;
    std::optional<unsigned> inFilter = filter.map.getResultPosition(expr);
    if (!inFilter && getShape(result.tensor)[dim] != 1)
      return false;
    (inFilter ? out.filter : out.batch).push_back(static_cast<int64_t>(dim));
    if (inFilter)
      weights.filter.push_back(*inFilter);
  }
  auto isPermutation = [](Value tensor, const Dims &dims) {
    auto all = llvm::to_vector(llvm::concat<const int64_t>(
        dims.batch, dims.group, dims.channel, dims.filter, dims.pixel));
    return all.size() == getShape(tensor).size() && isPermutationVector(all);
  };
  if (in.pixel.empty() || in.pixel.size() > 3 ||
      !isPermutation(filter.tensor, weights) ||
      !isPermutation(result.tensor, out))
    return false;

  window = llvm::map_to_vector(
      weights.pixel, [&](int64_t dim) { return getShape(filter.tensor)[dim]; });
  if (window.size() == 3) {
    depth = {getShape(input.tensor)[in.pixel[0]],
             getShape(result.tensor)[out.pixel[0]], window[0], strides[0],
             dilations[0]};
    in.batch.push_back(in.pixel[0]);
    out.batch.push_back(out.pixel[0]);
    weights.channel.insert(weights.channel.begin(), weights.pixel[0]);
    for (SmallVector<int64_t> *list :
         {&in.pixel, &out.pixel, &weights.pixel, &window, &strides, &dilations})
      list->erase(list->begin());
  }
  for (SmallVector<int64_t> *pair : {&window, &strides, &dilations})
    pair->insert(pair->begin(), 2 - pair->size(), 1);
  groups = getSize(input.tensor, in.group);
  channels = getSize(input.tensor, in.channel);
  filters = getSize(filter.tensor, weights.filter);
  layout = in.pixel.back() + 1 == std::ssize(getShape(input.tensor))
               ? Layout::NCHW
               : Layout::NHWC;
  return true;
}

bool ConvImporter::suitsImg2col(const Chip &chip) const {
  // A depthwise convolution would use one column of each fractal.
  bool isDepthwise = groups > 1 && channels == 1 && filters == 1;
  // Windows that do not overlap, as in a patch embedding, are a plain matmul.
  int64_t taps = computeProduct(window),
          pixels = getSize(result.tensor, out.pixel);
  bool isPatching = window == strides && taps >= 16;
  // So are a few outputs of a large window, as in a filter's gradient, and many
  // images that would each fill less than half of a fractal, if their windows
  // do not overlap.
  bool hasFewPixels =
      (taps > 4 * pixels && taps > 4 * kFractalRows) ||
      (2 * pixels <= kFractalRows && (taps == 1 || pixels == 1) &&
       getSize(result.tensor, out.batch) >= kFractalRows);
  // L1 must hold one block of channels: the inputs of one fractal, and the
  // least filters.
  int64_t width =
      std::min(getShape(input.tensor)[in.pixel.back()],
               2 * kFractalRows * strides[1] + window[1] * dilations[1]);
  bool fits = (window[0] * width + taps * kBlockBytes) * kBlockBytes <=
              chip.getCapacity(MemorySpace::L1) * 3 / 4;
  return fits && !isDepthwise && !isPatching &&
         !(hasFewPixels && channels * filters > 1) && !sum.rhs.zeroPoint &&
         !isSubByte(getElementKind(sum.element)) &&
         (depth.inputs == 1 || groups == 1 ||
          channels % getC0(getElementKind(sum.element)) == 0) &&
         !Img2colOp::findExcess(width, 0, window, strides, dilations);
}

SmallVector<int64_t>
ConvImporter::getImageOrder(const Dims &dims,
                            ArrayRef<int64_t> channelDims) const {
  if (layout == Layout::NCHW)
    return llvm::to_vector(llvm::concat<const int64_t>(
        dims.batch, dims.group, channelDims, dims.pixel));
  return llvm::to_vector(llvm::concat<const int64_t>(dims.batch, dims.pixel,
                                                     dims.group, channelDims));
}

SmallVector<int64_t> ConvImporter::getImageShape(Value tensor, const Dims &dims,
                                                 int64_t count) const {
  SmallVector<int64_t> shape = {
      getSize(tensor, dims.batch),
      getSize(tensor, ArrayRef(dims.pixel).drop_back()),
      getSize(tensor, dims.pixel.back())};
  shape.insert(shape.begin() + getChannelDim(layout), count);
  return shape;
}

/// The input as NCHW or NHWC, without padding that img2col can add, and without
/// pixels that no window reaches.
Value ConvImporter::getImage(SmallVectorImpl<int64_t> &pads) {
  SmallVector<int64_t> shape =
                           getImageShape(input.tensor, in, groups * channels),
                       used = shape;
  SmallVector<int64_t> outputs = getImageShape(result.tensor, out, 1);
  Value image = builder.reshape(
      builder.transpose(builder.convert(input.tensor, sum.element),
                        getImageOrder(in, in.channel)),
      shape);
  for (size_t axis : {0, 1}) {
    size_t dim = axis + (layout == Layout::NCHW ? 2 : 1);
    used[dim] = std::min(shape[dim], outputs[dim] * strides[axis] +
                                         (window[axis] - 1) * dilations[axis]);
  }
  image = builder.slice(image, {0, 0, 0, 0}, used);
  pads.assign(4, 0);
  std::optional<PixelPadding> padding = PixelPadding::match(image, layout);
  if (!padding ||
      Img2colOp::findExcess(1, padding->sides[2], window, strides, dilations))
    return image;
  if (matchPattern(padding->value, m_AnyZeroFloat()) ||
      matchPattern(padding->value, m_Zero())) {
    llvm::copy(padding->sides, pads.begin());
    return padding->source;
  }
  return image;
}

/// The filter as [G, F, C, KH, KW].
Value ConvImporter::getWeights() {
  Value arranged = builder.transpose(
      builder.convert(filter.tensor, sum.element),
      llvm::to_vector(llvm::concat<int64_t>(weights.group, weights.filter,
                                            weights.channel, weights.pixel)));
  if (depth.window == 1)
    return builder.reshape(arranged,
                           {groups, filters, channels, window[0], window[1]});
  // Each slice of the image ends in a whole block.
  int64_t padded = roundUp(channels, getC0(getElementKind(sum.element)));
  arranged =
      builder.pad(builder.reshape(arranged, {groups * filters * depth.window,
                                             channels, window[0] * window[1]}),
                  {0, 0, 0}, {0, padded - channels, 0});
  return builder.reshape(
      arranged, {groups, filters, depth.window * padded, window[0], window[1]});
}

/// For each slice of the result, those of the image that it needs, as further
/// channels. Where they lie side by side, the kernel reads them in place.
Value ConvImporter::stackDepths(Value blocked) {
  ArrayRef<int64_t> shape = getShape(blocked);
  int64_t batch = shape[0] / depth.inputs,
          each = computeProduct(shape.drop_front()) / groups;
  AffineExpr image, slice, group, tap, element;
  bindDims(builder.getContext(), image, slice, group, tap, element);
  Value stacked = builder.copy(
      builder.reshape(blocked, {batch, depth.inputs, groups, each}),
      AffineMap::get(
          5, 0,
          {image, slice * depth.stride + tap * depth.dilation, group, element},
          builder.getContext()),
      {batch, depth.outputs, groups, depth.window, each});
  return builder.reshape(markStaging(stacked, blocked),
                         {batch * depth.outputs, depth.window * shape[1],
                          shape[2], shape[3], shape[4]});
}

/// Takes and gives an image in `layout`.
Value ConvImporter::convolve(Value image, Value plain, ArrayRef<int64_t> pads,
                             Type type, bool hf32) {
  int64_t c0 = getC0(getElementKind(sum.element)),
          allFilters = groups * filters;
  bool isBlocked = !activations.keepsLayouts || depth.inputs > 1;
  SmallVector<int64_t> shape = getImageShape(result.tensor, out, allFilters),
                       order = {0, 1, 2, 3};
  Layout own = layout;
  if (isBlocked) {
    image = activations.clean(
        builder, activations.blockPadded(builder, image, layout, c0),
        groups * channels);
    image = depth.inputs > 1 ? stackDepths(image) : image;
    shape = ConvertLayoutOp::getBlockedShape(shape, layout, Layout::NC1HWC0, c0)
                .value_or(shape);
  } else if (SmallVector<int64_t> toOther =
                 layout == Layout::NCHW ? SmallVector<int64_t>{0, 3, 1, 2}
                                        : SmallVector<int64_t>{0, 2, 3, 1};
             getPermutation(image.getDefiningOp()) == toOther) {
    // An image that was transposed for the convolution's sake need not be.
    order = toOther;
    image = image.getDefiningOp()->getOperand(0);
    own = layout == Layout::NCHW ? Layout::NHWC : Layout::NCHW;
    shape = applyPermutation(shape, invertPermutationVector(order));
  }
  channels = getShape(plain)[2];
  Value blockedWeights = blockWeights(plain, c0);
  auto conv = Conv2DOp::create(
      builder, RankedTensorType::get(shape, type), image, blockedWeights,
      window, strides, dilations, pads, ArrayRef<int64_t>{channels, filters},
      hf32 && sum.element.isF32(),
      isBlocked ? nullptr : LayoutAttr::get(builder.getContext(), own));
  Attribute macs = op->getAttr(AscendDialect::kMacsAttr);
  conv->setAttr(AscendDialect::kMacsAttr,
                macs ? macs
                     : builder.getI64IntegerAttr(
                           computeProduct(op.getStaticLoopRanges())));
  return isBlocked ? Activations::unblock(builder, conv, layout, allFilters)
                   : builder.transpose(conv, order);
}

/// Groups that do not fill whole blocks are joined, with zeros between them.
Value ConvImporter::blockWeights(Value plain, int64_t c0) {
  int64_t joined = c0 / std::gcd(c0, std::gcd(channels, filters));
  joined = groups % joined ? groups : joined;
  if (joined > 1) {
    AffineExpr g, a, f, b, c, y, x;
    bindDims(builder.getContext(), g, a, f, b, c, y, x);
    plain = builder.map(
        builder.reshape(plain, {groups / joined, joined, filters, channels,
                                window[0], window[1]}),
        AffineMap::get(7, 0, {g, a, f, c, y, x}, builder.getContext()),
        {groups / joined, joined, filters, joined, channels, window[0],
         window[1]},
        sum.element, [&](ImplicitLocOpBuilder &inner, ValueRange values) {
          Value isOwn =
              arith::CmpIOp::create(inner, arith::CmpIPredicate::eq,
                                    linalg::IndexOp::create(inner, 1),
                                    linalg::IndexOp::create(inner, 3));
          return arith::SelectOp::create(
              inner, isOwn, values[0],
              arith::ConstantOp::create(inner, inner.getZeroAttr(sum.element)));
        });
    groups /= joined;
    filters *= joined;
    channels *= joined;
    plain = builder.reshape(plain,
                            {groups, filters, channels, window[0], window[1]});
  }
  auto shape = ConvertLayoutOp::getBlockedShape(getShape(plain), Layout::NCHW,
                                                Layout::FractalZ, c0)
                   .value_or(SmallVector<int64_t>());
  return ConvertLayoutOp::create(builder,
                                 RankedTensorType::get(shape, sum.element),
                                 plain, Layout::NCHW, Layout::FractalZ);
}

Value ConvImporter::addPerChannel(Value image, Value terms) {
  AffineMap identity = builder.getMultiDimIdentityMap(4);
  return builder.map(
      {image, terms}, {identity, identity.getSubMap(getChannelDim(layout))},
      getShape(image), getElementTypeOrSelf(image),
      [](ImplicitLocOpBuilder &inner, ValueRange values) {
        return ArithBuilder(inner, inner.getLoc()).add(values[0], values[1]);
      });
}

/// What follows the convolution for each channel. Clears `hasInit` if it takes
/// that as its bias.
ChannelAffine ConvImporter::findAffine(bool &hasInit) {
  ChannelAffine affine{.last = op->getResult(0),
                       .order = llvm::to_vector(llvm::seq<int64_t>(
                           std::ssize(getShape(result.tensor))))};
  if (auto channelDims =
          llvm::to_vector(llvm::concat<int64_t>(out.group, out.filter));
      channelDims.size() == 1) {
    Value bias = hasInit
                     ? findPerChannel(builder, result.tensor, channelDims[0])
                     : nullptr;
    if (!hasInit || bias)
      affine = ChannelAffine::follow(
          op->getResult(0), channelDims[0], bias,
          isWeight(filter.tensor) && isa<FloatType>(sum.element) &&
              sum.element.getIntOrFloatBitWidth() > 8);
    hasInit &= !bias;
  }
  return affine;
}

Value ConvImporter::scaleWeights(Value plain, Value scale) {
  Type element = getElementTypeOrSelf(result.tensor);
  AffineMap identity = builder.getMultiDimIdentityMap(5);
  plain =
      builder.map({builder.convert(plain, element),
                   builder.reshape(scale, {groups, filters})},
                  {identity, identity.getMajorSubMap(2)}, getShape(plain),
                  element, [](ImplicitLocOpBuilder &inner, ValueRange values) {
                    return arith::MulFOp::create(inner, values[0], values[1]);
                  });
  return builder.convert(plain, sum.element);
}

/// Takes the new ops from `conv` up to `end` into NC1HWC0 too.
void ConvImporter::propagateLayout(Operation *conv, Operation *end) {
  SmallVector<linalg::LinalgOp> created;
  for (Operation *next = conv; next != end; next = next->getNextNode())
    if (auto linalgOp = dyn_cast<linalg::LinalgOp>(next))
      created.push_back(linalgOp);
  for (linalg::LinalgOp linalgOp : created)
    activations.propagate(linalgOp);
}

void ConvImporter::rewrite(bool hf32) {
  Type element = getElementTypeOrSelf(result.tensor),
       productType = sum.getProductType(element);
  int64_t allFilters = groups * filters;
  bool hasInit = holdsAddend(result.tensor);
  ChannelAffine affine = findAffine(hasInit);
  // The folded coefficients are ready only at the end of the chain.
  builder.setInsertionPoint(affine.last.getDefiningOp());

  SmallVector<int64_t> pads;
  Value image = getImage(pads), plain = getWeights();
  if (affine.scale)
    plain = scaleWeights(plain, affine.scale);
  Value correction;
  if (sum.lhs.zeroPoint)
    correction = builder.reshape(
        builder.sum(builder.reshape(
                        plain, {allFilters,
                                computeProduct(getShape(plain)) / allFilters}),
                    1, -sum.lhs.zeroPoint),
        allFilters);
  SmallVector<int64_t> shape = getImageShape(result.tensor, out, allFilters);
  Value value = convolve(image, plain, pads, productType, hf32);
  Operation *conv = value.getDefiningOp();
  if (correction && affine.shift && element == productType)
    affine.shift = builder.add(affine.shift, correction);
  else if (correction)
    value = addPerChannel(value, correction);
  value = builder.convert(value, element);
  if (affine.shift)
    value = addPerChannel(value, affine.shift);
  SmallVector<int64_t> order = getImageOrder(out, out.filter);
  if (hasInit)
    value = builder.add(
        value, builder.reshape(builder.transpose(result.tensor, order), shape));
  value =
      builder.reshape(value, applyPermutation(getShape(result.tensor), order));
  value = builder.transpose(
      value, applyPermutation(invertPermutationVector(order), affine.order));
  affine.last.replaceAllUsesWith(value);

  propagateLayout(conv, affine.last.getDefiningOp());
}

bool importConvolution(linalg::LinalgOp op, Activations &activations,
                       const Chip &chip, bool hf32) {
  std::optional<SumOfProducts> sum = SumOfProducts::match(op);
  if (!sum || !sum->element)
    return false;
  if (isUnitProjection(op.getMatchingIndexingMap(sum->lhs.operand)))
    std::swap(sum->lhs, sum->rhs);
  ConvImporter importer(op, *sum, activations);
  if (!importer.classify() || !importer.suitsImg2col(chip))
    return false;
  importer.rewrite(hf32);
  return true;
}

} // namespace mlir::ascend
