// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Convolution, pooling, and conversions between layouts.

#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

namespace {
/// How a window slides over an image, along its height and its width.
struct Sliding {
  Shape window, strides = {1, 1}, dilations = {1, 1};
  /// Top, bottom, left and right.
  Shape pads = {0, 0, 0, 0};
};
} // namespace

static bool isBlocked(Layout layout) { return layout >= Layout::NC1HWC0; }

static int64_t getC0(Type element) {
  return ascend::getC0(findElementKind(element).value_or(ElementKind::F32));
}

static Operand *findOutput(OperatorBuilder &op) {
  return op.request.outputs.empty() ? nullptr : op.request.outputs.data();
}

/// An output that names no format has that of the image.
static void inheritFormat(OperatorBuilder &op) {
  if (Operand *output = findOutput(op); output && output->format == Layout::ND)
    output->format = op.inputs[0].format;
}

/// The sizes as [N, C, H, W]. A profile gives NC1HWC0 as it is stored.
static Shape getImageShape(OperatorBuilder &op, const Operand &image) {
  const Shape &s = image.shape;
  if (image.format == Layout::NC1HWC0 && s.size() == 5)
    return {s[0], s[1] * s[4], s[2], s[3]};
  if (!op.checkRank(image, 4, 4))
    return {1, 1, 1, 1};
  return image.format == Layout::NHWC ? Shape{s[0], s[3], s[1], s[2]} : s;
}

/// Converts between NCHW and NC1HWC0, or from NHWC.
static Value block(OperatorBuilder &op, Value plain, Layout from, Layout to,
                   int64_t c0) {
  auto type = cast<ShapedType>(plain.getType());
  return ConvertLayoutOp::create(op,
                                 type.clone(*ConvertLayoutOp::getBlockedShape(
                                     type.getShape(), from, to, c0)),
                                 plain, from, to);
}

static Value takeBlockedImage(OperatorBuilder &op, const Operand &image,
                              ArrayRef<int64_t> plain, Layout to) {
  Value blocked =
      op.take(image, *ConvertLayoutOp::getBlockedShape(
                         plain, to, Layout::NC1HWC0, getC0(image.element)));
  return blocked ? ConvertLayoutOp::create(
                       op, RankedTensorType::get(plain, image.element), blocked,
                       Layout::NC1HWC0, to)
                 : blocked;
}

/// One value for both axes, one for each, or one for each of the four
/// dimensions.
static void readPair(const Field &field, Layout layout, Shape &pair) {
  Shape values = field.getIntegers(1, kMaxParameter);
  if (values.size() == 4)
    pair = Shape(ArrayRef(values).slice(layout == Layout::NHWC ? 1 : 2, 2));
  else if (values.size() == 1 || values.size() == 2)
    pair = {values.front(), values.back()};
  else if (field)
    field.fail("it must have two entries, for the height and the width");
}

/// Returns the output's height and width.
static Shape readSliding(OperatorBuilder &op, ArrayRef<int64_t> image,
                         Sliding &sliding) {
  Layout layout = op.inputs[0].format;
  Field strides = op.parameters.get({"strides", "stride"}),
        pads = op.parameters.get({"pads", "padding"});
  readPair(op.parameters.get({"dilations", "dilation"}), layout,
           sliding.dilations);
  auto getReach = [&](size_t axis) {
    return (sliding.window[axis] - 1) * sliding.dilations[axis] + 1;
  };
  readPair(strides, layout, sliding.strides);
  if (Shape values = pads.getIntegers(0, kMaxParameter); values.size() == 4)
    sliding.pads = values;
  else if (values.size() == 1 || values.size() == 2)
    sliding.pads = {values.front(), values.front(), values.back(),
                    values.back()};
  else if (pads)
    pads.fail("it must be [top, bottom, left, right]");
  if ((!strides || !pads) && op.findOutputShape()) {
    // The least stride that gives the output, and the padding that it then
    // needs.
    Shape output = getImageShape(op, *findOutput(op));
    Sliding plain = sliding;
    for (size_t axis : {0, 1}) {
      int64_t size = image[2 + axis] + sliding.pads[2 * axis] +
                     sliding.pads[2 * axis + 1],
              count = output[2 + axis];
      if (!strides)
        sliding.strides[axis] = std::clamp<int64_t>(
            (size - getReach(axis)) / count + 1, 1, kMaxParameter);
      if (pads)
        continue;
      int64_t padding = std::clamp<int64_t>(
          (count - 1) * sliding.strides[axis] + getReach(axis) - size, 0,
          2 * (getReach(axis) - 1));
      sliding.pads[2 * axis] = padding / 2;
      sliding.pads[2 * axis + 1] = padding - padding / 2;
    }
    if (sliding.strides != plain.strides || sliding.pads != plain.pads)
      op.problems.guess("strides {0} and pads {1} are inferred from the output",
                        describe(sliding.strides), describe(sliding.pads));
  }
  Shape sizes, padded(image);
  for (size_t axis : {0, 1}) {
    int64_t size = padded[2 + axis] +=
        sliding.pads[2 * axis] + sliding.pads[2 * axis + 1];
    if (getReach(axis) > size)
      op.fail("input_shapes",
              "the window spans {0} pixels, but the padded image has {1}",
              getReach(axis), size);
    sizes.push_back((size - getReach(axis)) / sliding.strides[axis] + 1);
  }
  checkSize(padded, pads.name, op.problems);
  return sizes;
}

/// Pads the two dimensions from `height` on.
static Value padImage(OperatorBuilder &op, Value image, size_t height,
                      const Sliding &sliding, TypedAttr value = nullptr) {
  Shape low(getShape(image).size()), high = low;
  for (size_t axis : {0, 1}) {
    low[height + axis] = sliding.pads[2 * axis];
    high[height + axis] = sliding.pads[2 * axis + 1];
  }
  return op.pad(image, low, high, value);
}

/// The sizes as [F, C, KH, KW]. A stored FRACTAL_Z is taken to have a square
/// window.
static Shape getFilterShape(OperatorBuilder &op, const Operand &filter,
                            int64_t channels) {
  if (!op.checkRank(filter, 4, 4))
    return {1, 1, 1, 1};
  if (!op.request.isFromProfile || filter.format != Layout::FractalZ)
    return getImageShape(op, filter);
  int64_t taps = ceilDiv(filter.shape[0], ceilDiv(channels, filter.shape[3])),
          side = std::llround(std::sqrt(taps));
  side = side * side == taps ? side : 1;
  // Only a bias shows how much of the last block is in use.
  int64_t filters = op.has(2) ? op.inputs[2].countElements()
                    : op.findOutputShape()
                        ? getImageShape(op, *findOutput(op))[1]
                        : filter.shape[1] * filter.shape[2];
  return {filters, channels, side, taps / side};
}

/// Upstream's named ops have a dimension for the groups; this one is for all.
static Value convolve(OperatorBuilder &op, Value image, Value filter,
                      Value start, int64_t groups, const Sliding &sliding) {
  auto split = [&](Value tensor, size_t dim) {
    Shape shape(getShape(tensor));
    shape[dim] /= groups;
    shape.insert(shape.begin() + dim, groups);
    return op.reshape(tensor, shape);
  };
  Attribute strides = op.getI64TensorAttr(sliding.strides),
            dilations = op.getI64TensorAttr(sliding.dilations);
  if (groups == 1)
    return linalg::Conv2DNchwFchwOp::create(op, start.getType(),
                                            ValueRange{image, filter}, start,
                                            strides, dilations)
        .getResult(0);
  Value inputs[] = {split(image, 1), split(filter, 0)}, init = split(start, 1);
  return op.reshape(linalg::Conv2DNgchwGfchwOp::create(
                        op, init.getType(), inputs, init, strides, dilations)
                        .getResult(0),
                    getShape(start));
}

static void checkFilters(OperatorBuilder &op, const Shape &in,
                         const Shape &filter, int64_t groups) {
  const Operand &input = op.inputs[0], &weights = op.inputs[1];
  if (in[1] % groups || in[1] / groups != filter[1] || filter[0] % groups)
    op.fail("input_shapes",
            "the image has {0} channels in {1} groups, but the {2} filters "
            "take {3} each",
            in[1], groups, filter[0], filter[1]);
  if (input.element != weights.element || input.element.isInteger(1))
    op.fail("input_precision",
            "the image and the filters must have one type of numbers");
}

/// What a convolution's sums start from, as NCHW; null after an error.
static Value takeBias(OperatorBuilder &op, const Shape &shape, Type type) {
  if (!op.parameters.get("bias").getFlag() && !op.has(2))
    return op.fill(shape, op.getZeroAttr(type));
  Value bias = op.takeAs(
      op.has(2) ? op.inputs[2] : Operand{"extra_param.bias", {shape[1]}, type},
      shape[1]);
  if (!bias)
    return nullptr;
  // Padding a bias to whole blocks is no kernel of the vendor's.
  op.function.setArgAttr(2, AscendDialect::kWeightAttr, op.getUnitAttr());
  return linalg::BroadcastOp::create(op, op.cast(bias, type),
                                     op.empty(shape, type),
                                     ArrayRef<int64_t>{0, 2, 3})
      ->getResult(0);
}

static Results buildConv(OperatorBuilder &op) {
  inheritFormat(op);
  Operand &input = op.inputs[0], &weights = op.inputs[1];
  Shape in = getImageShape(op, input),
        filter = getFilterShape(op, weights, in[1]);
  int64_t groups = op.parameters.get("groups").getInteger(
      1, kMaxParameter,
      op.request.isFromProfile ? ceilDiv(in[1], filter[1]) : 1);
  checkFilters(op, in, filter, groups);
  if (op.hasFailed())
    return {};
  Sliding sliding{{filter[2], filter[3]}};
  Shape pixels = readSliding(op, in, sliding),
        shape = {in[0], filter[0], pixels[0], pixels[1]};
  checkSize(shape, "input_shapes", op.problems);
  op.request.usesHF32 = op.parameters.get("hf32").getFlag();

  op.isOneKernel = false;
  op.markStored(weights);
  Value image = input.format == Layout::NC1HWC0
                    ? takeBlockedImage(op, input, in, Layout::NCHW)
                    : op.take(input);
  Value kernel = weights.format == Layout::NHWC ? op.take(weights)
                                                : op.take(weights, filter);
  if (op.hasFailed())
    return {};
  // The lowering blocks a weight ahead of time, which is what FRACTAL_Z says.
  if (weights.format == Layout::FractalZ)
    op.function.setArgAttr(1, AscendDialect::kWeightAttr, op.getUnitAttr());
  for (auto [tensor, operand] :
       {std::pair(&image, &input), {&kernel, &weights}})
    if (operand->format == Layout::NHWC)
      *tensor = op.transpose(*tensor, {0, 3, 1, 2});

  Type type = input.element.isInteger()                 ? op.getI32Type()
              : op.getOutputType(input.element).isF32() ? op.getF32Type()
                                                        : input.element;
  Value start = takeBias(op, shape, type);
  if (!start)
    return {};
  Value result = op.cast(convolve(op, padImage(op, image, 2, sliding), kernel,
                                  start, groups, sliding),
                         op.getOutputType(type));

  Operand *output = findOutput(op);
  Layout format = output ? output->format : input.format;
  if (format != Layout::NC1HWC0)
    return {format == Layout::NHWC ? op.transpose(result, {0, 2, 3, 1})
                                   : result};
  result = block(op, result, Layout::NCHW, format, getC0(input.element));
  if (output && output->hasShape && getImageShape(op, *output) == shape)
    output->hasShape = false;
  return {result};
}

/// For each window that `read` picks from `image`, the first pixel that equals
/// `largest`, counted within the image before `sliding` padded it.
static Value findLargest(OperatorBuilder &op, Value image, Value largest,
                         AffineMap read, size_t height, const Sliding &sliding,
                         int64_t width) {
  size_t rank = getShape(largest).size();
  AffineMap all = op.getMultiDimIdentityMap(rank + 2),
            written = all.getMajorSubMap(rank);
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.resize(rank + 2, utils::IteratorType::reduction);
  Value none = op.fill(getShape(largest), op.getF32FloatAttr(INFINITY)),
        window = op.empty(sliding.window, op.getF32Type());
  auto write = [&](OpBuilder &at, Location loc, ValueRange values) {
    ImplicitLocOpBuilder inner(loc, at);
    auto count = [&](size_t loop) { return getLoopIndex(inner, loop).toF32(); };
    Scalar row = count(rank),
           tap = row * static_cast<double>(sliding.dilations[0] * width) +
                 count(rank + 1) * static_cast<double>(sliding.dilations[1]);
    linalg::YieldOp::create(
        inner, min(select(isEqual({values[0], inner}, {values[1], inner}), tap,
                          INFINITY),
                   {values[3], inner})
                   .value);
  };
  Value taps =
      linalg::GenericOp::create(
          op, none.getType(), ValueRange{image, largest, window}, none,
          {read, written, all.getMinorSubMap(2), written}, iterators, write)
          .getResult(0);
  return op.map(
      taps, {}, getShape(taps), op.getI32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        auto getStart = [&](size_t axis) {
          Scalar output(arith::IndexCastOp::create(
                            inner, inner.getI32Type(),
                            linalg::IndexOp::create(inner, height + axis)),
                        inner);
          return output * static_cast<double>(sliding.strides[axis]) -
                 static_cast<double>(sliding.pads[2 * axis]);
        };
        Scalar top = getStart(0) * static_cast<double>(width),
               corner = top + getStart(1);
        return (Scalar(values[0], inner).to(inner.getI32Type()) + corner).value;
      });
}

static Results buildPool(OperatorBuilder &op, Reduction kind,
                         bool givesPlaces = false) {
  inheritFormat(op);
  const Operand &input = op.inputs[0];
  Shape in = getImageShape(op, input);
  Field window = op.parameters.get({"ksize", "kernel_size", "window"});
  Sliding sliding{{1, 1}};
  readPair(window, input.format, sliding.window);
  if (!window && !op.findOutputShape())
    window.fail("it is missing; give it, or output_shapes");
  if (!window && !op.hasFailed()) {
    Shape output = getImageShape(op, *findOutput(op));
    for (size_t axis : {0, 1})
      sliding.window[axis] = std::max<int64_t>(
          1, in[2 + axis] -
                 (output[2 + axis] - 1) * (in[2 + axis] / output[2 + axis]));
    op.problems.guess("the window {0} is inferred from the output",
                      describe(sliding.window));
  }
  if (!op.findOutputShape())
    sliding.strides = sliding.window;
  Shape pixels = readSliding(op, in, sliding);
  if (input.element.isInteger(1))
    op.fail("input_precision[0]", "a pool takes numbers");
  bool takesBlocks = input.format == Layout::NC1HWC0 && input.getRank() == 4;
  Value image = op.take(input, takesBlocks ? *ConvertLayoutOp::getBlockedShape(
                                                 in, Layout::NCHW, input.format,
                                                 getC0(input.element))
                                           : input.shape);
  if (op.hasFailed())
    return {};

  size_t height = input.format == Layout::NHWC ? 1 : 2,
         rank = getShape(image).size();
  image =
      padImage(op, image, height, sliding,
               arith::getIdentityValueAttr(getCombinerKind(kind, input.element),
                                           input.element, op, op.getLoc()));
  Shape shape(getShape(image));
  SmallVector<AffineExpr> read(op.getMultiDimIdentityMap(rank).getResults());
  for (size_t axis : {0, 1}) {
    shape[height + axis] = pixels[axis];
    read[height + axis] =
        read[height + axis] * sliding.strides[axis] +
        op.getAffineDimExpr(rank + axis) * sliding.dilations[axis];
  }
  Shape loops = shape;
  loops.append(sliding.window);
  Value result = op.fold(
      kind == Reduction::Add ? op.cast(image, op.getF32Type()) : image,
      AffineMap::get(rank + 2, 0, read, op.getContext()), loops,
      op.getMultiDimIdentityMap(rank + 2).getMajorSubMap(rank), shape, kind);
  if (takesBlocks && op.findOutputShape() &&
      *op.findOutputShape() == Shape{in[0], in[1], pixels[0], pixels[1]})
    findOutput(op)->hasShape = false;
  if (givesPlaces)
    return {result,
            findLargest(op, image, result,
                        AffineMap::get(rank + 2, 0, read, op.getContext()),
                        height, sliding, in[3])};
  if (kind != Reduction::Add)
    return {result};
  double share = 1.0 / computeProduct(sliding.window);
  return {op.compute(result, op.getOutputType(input.element),
                     [&](Scalars sum) { return sum[0] * share; })};
}

/// Drops the padding of [..., strips, rows, C0], or of the blocks of a filter.
static Value unblockFractals(OperatorBuilder &op, const Operand &input,
                             ArrayRef<int64_t> plain) {
  int64_t c0 = getC0(input.element);
  bool isFilter = input.format == Layout::FractalZ;
  int64_t batch = isFilter ? 1 : computeProduct(plain.drop_back(2)),
          taps = isFilter ? plain[2] * plain[3] : 1;
  ArrayRef<int64_t> sides = isFilter ? plain.take_front(2) : plain.take_back(2);
  int64_t rows = roundUp(sides[0], kFractalRows),
          strips = ceilDiv(sides[1], c0);
  Value blocked = op.take(input, {batch, strips, taps, rows, c0});
  if (!blocked)
    return nullptr;
  // Columns that end inside a strip cannot be cut off in the loops that join
  // the strips.
  op.isOneKernel = strips == 1 || sides[1] % c0 == 0;
  Value padded = op.reshape(op.transpose(blocked, {0, 3, 1, 4, 2}),
                            {batch, rows, strips * c0, taps});
  return op.reshape(
      op.slice(padded, {0, 0, 0, 0}, {batch, sides[0], sides[1], taps}), plain);
}

static Value blockFractals(OperatorBuilder &op, const Operand &input,
                           Layout to) {
  ArrayRef<int64_t> s = input.shape;
  int64_t c0 = getC0(input.element);
  // The strips of a batch follow each other, as those of a wider matrix would.
  if (to == Layout::FractalNZ && computeProduct(s.drop_back(2)) > 1) {
    int64_t batch = computeProduct(s.drop_back(2)), rows = s.end()[-2],
            columns = s.back();
    Value plain = op.take(input, {batch, rows, columns});
    Value padded = op.pad(plain, {0, 0, 0},
                          {0, roundUp(rows, kFractalRows) - rows,
                           roundUp(columns, c0) - columns});
    return op.transpose(op.reshape(padded, {batch, roundUp(rows, kFractalRows),
                                            ceilDiv(columns, c0), c0}),
                        {0, 2, 1, 3});
  }
  if (to == Layout::FractalNZ)
    return block(op, op.take(input, s.take_back(2)), Layout::ND, to, c0);
  Value filter = op.take(input, {1, s[0], s[1], s[2], s[3]});
  if (input.format == Layout::NHWC) {
    filter = op.transpose(filter, {0, 1, 4, 2, 3});
    // Padding reads from memory.
    op.isOneKernel = false;
  }
  return block(op, filter, Layout::NCHW, to, c0);
}

static Results buildTransData(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  Operand *output = findOutput(op);
  Layout from = input.format, to = output ? output->format : Layout::ND,
         blocked = isBlocked(from) ? from : to;
  if (from == to || (isBlocked(from) && isBlocked(to)))
    return op.fail("extra_param", "input_formats and output_formats must "
                                  "differ, and one must be ND, NCHW or NHWC");
  // A profile gives the blocked side as it is stored.
  const Operand &plain =
      isBlocked(from) && op.request.isFromProfile && output && output->hasShape
          ? *output
          : input;
  if (!op.checkRank(plain, blocked == Layout::FractalNZ ? 2 : 4,
                    blocked == Layout::FractalNZ ? INT64_MAX : 4))
    return {};
  if (isBlocked(to) && output->hasShape &&
      (op.request.isFromProfile || output->shape == input.shape))
    output->hasShape = false;
  Layout image =
      from == Layout::NHWC || to == Layout::NHWC ? Layout::NHWC : Layout::NCHW;
  if (!isBlocked(blocked) && image != Layout::NHWC)
    return op.fail("extra_param", "ND and NCHW are the same order, so there is "
                                  "nothing to convert");
  if (from == Layout::FractalZ && to == Layout::NHWC) {
    const Shape &s = plain.shape;
    Value filter = unblockFractals(op, input, {s[0], s[3], s[1], s[2]});
    return {filter ? op.transpose(filter, {0, 2, 3, 1}) : filter};
  }
  if (!isBlocked(blocked))
    return {op.transpose(op.take(input), to == Layout::NHWC
                                             ? Shape{0, 2, 3, 1}
                                             : Shape{0, 3, 1, 2})};
  if (blocked != Layout::NC1HWC0)
    return {isBlocked(from) ? unblockFractals(op, input, plain.shape)
                            : blockFractals(op, input, to)};
  return {isBlocked(from)
              ? takeBlockedImage(op, input, plain.shape, image)
              : block(op, op.take(input), image, to, getC0(input.element))};
}

Operators getImageOperators() {
  return {{"Conv2D", 2, buildConv},
          {"MaxPool", 1,
           [](OperatorBuilder &op) { return buildPool(op, Reduction::Max); }},
          {"MaxPoolWithArgmax", 1,
           [](OperatorBuilder &op) {
             return buildPool(op, Reduction::Max, /*givesPlaces=*/true);
           },
           2},
          {"AvgPool", 1,
           [](OperatorBuilder &op) { return buildPool(op, Reduction::Add); }},
          {"TransData", 1, buildTransData}};
}

} // namespace mlir::ascend::request
