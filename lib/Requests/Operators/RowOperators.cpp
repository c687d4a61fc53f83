// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operators that work along rows: reductions, norms, gates and quantisation.

#include "Operators.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

static constexpr double kEpsilon = 1e-6;

static Value widen(OperatorBuilder &op, Value tensor) {
  return op.cast(tensor, op.getF32Type());
}

/// The dimensions that the request names, or that its output lacks, or the
/// last.
static Shape getReducedDims(OperatorBuilder &op) {
  const Shape &shape = op.inputs[0].shape;
  int64_t rank = std::ssize(shape);
  Shape dims;
  for (const Field &axis :
       op.parameters.get({"axes", "axis", "dim"}).getEntries())
    dims.push_back(op.getAxis(axis, rank, 0));
  const Shape *output = op.findOutputShape();
  if (dims.empty() && output && *output == shape &&
      llvm::is_contained(shape, 1))
    return Shape{llvm::find(shape, 1) - shape.begin()};
  if (dims.empty() && output) {
    // Matched from the front, so that of two equal sizes the later is reduced.
    ArrayRef<int64_t> rest = *output;
    for (auto [dim, size] : llvm::enumerate(shape)) {
      bool isKept = !rest.empty() && rest.front() == size;
      if (!isKept)
        dims.push_back(static_cast<int64_t>(dim));
      rest = rest.drop_front(isKept || output->size() == shape.size());
    }
  }
  return dims.empty() ? Shape{rank - 1} : dims;
}

static Operator reduction(StringRef names, Reduction kind,
                          bool averages = false) {
  return {names, 1, [=](OperatorBuilder &op) -> Results {
            const Operand &input = op.inputs[0];
            if (!op.checkRank(input, 1))
              return {};
            (void)op.parameters.get("keep_dims");
            Shape dims = getReducedDims(op);
            Value x = op.take(input);
            if (averages ||
                (kind == Reduction::Add && isa<FloatType>(input.element)))
              x = widen(op, x);
            else if (input.element.isInteger(1))
              x = op.cast(x, op.getI32Type());
            Value total = op.reduce(x, dims, kind);
            if (op.hasFailed())
              return {};
            double share =
                static_cast<double>(
                    cast<ShapedType>(total.getType()).getNumElements()) /
                input.countElements();
            return {op.compute(
                total, op.getOutputType(input.element),
                [&](Scalars y) { return averages ? y[0] * share : y[0]; })};
          }};
}

static Results buildSoftmax(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  if (!op.checkRank(input, 1))
    return {};
  Shape dims;
  for (const Field &axis :
       op.parameters.get({"axis", "axes", "dim"}).getEntries())
    dims.push_back(op.getAxis(axis, input.getRank(), 0));
  if (dims.empty())
    dims = {input.getRank() - 1};
  return {op.softmax(op.take(input), dims, op.getOutputType(input.element))};
}

namespace {
/// The trailing dimensions of the first input that a norm's weights cover.
struct Norm {
  Norm(OperatorBuilder &op, const Operand &gamma)
      : op(op),
        epsilon(op.parameters.get({"epsilon", "eps"}).getNumber(kEpsilon)) {
    ArrayRef<int64_t> input = op.inputs[0].shape;
    shape.assign(ArrayRef(gamma.shape).drop_while([](int64_t size) {
      return size == 1;
    }));
    if (shape.empty())
      shape.assign(ArrayRef(gamma.shape).take_back());
    if (shape.empty() || input.take_back(shape.size()) != ArrayRef(shape))
      op.fail(gamma.field, "it is {0}, but must be the last sizes of {1}",
              describe(gamma.shape), describe(input));
    dims = llvm::to_vector(llvm::seq<int64_t>(
        std::ssize(input) - std::ssize(shape), std::ssize(input)));
    share = 1.0 / gamma.countElements();
  }

  /// One without weights, over the last two dimensions of `tensor`.
  Norm(OperatorBuilder &op, ArrayRef<int64_t> tensor)
      : op(op), dims({std::ssize(tensor) - 2, std::ssize(tensor) - 1}),
        epsilon(op.parameters.get({"epsilon", "eps"}).getNumber(kEpsilon)),
        share(1.0 / computeProduct(tensor.take_back(2))) {}

  Value getMean(Value x) const {
    return op.computeF32(op.reduce(x, dims, Reduction::Add),
                         [&](Scalars sum) { return sum[0] * share; });
  }
  /// One over the root of the mean square.
  Value getScale(Value x) const {
    Value mean =
        getMean(op.computeF32(x, [](Scalars v) { return v[0] * v[0]; }));
    return op.computeF32(mean, [&](Scalars v) {
      return (v[0] + epsilon).apply<math::RsqrtOp>();
    });
  }
  /// Applies the scale, the input `gamma` and, if there is one, the next as
  /// beta. With `element`, there is no beta, and the result has that type.
  Value apply(Value x, Value scale, size_t gamma,
              Type element = nullptr) const {
    if (!op.has(gamma))
      return op.compute({x, scale}, op.getOutputType(op.inputs[0].element),
                        [](Scalars v) { return v[0] * v[1]; });
    SmallVector<Value> tensors = {x, scale, op.takeAs(op.inputs[gamma], shape)};
    if (op.has(gamma + 1) && !element)
      tensors.push_back(op.takeAs(op.inputs[gamma + 1], shape));
    return op.compute(
        tensors, element ? element : op.getOutputType(op.inputs[0].element),
        [](Scalars v) {
          Scalar y = v[0] * v[1] * v[2].toF32();
          return v.size() > 3 ? y + v[3].toF32() : y;
        });
  }

  OperatorBuilder &op;
  Shape shape, dims;
  double epsilon, share;
};
} // namespace

static Results buildLayerNorm(OperatorBuilder &op) {
  // LayerNormV4 has the normalised shape before its weights.
  size_t gamma = op.inputs[1].element.isInteger() ? 2 : 1;
  int64_t rank = op.inputs[1].countElements();
  if (!op.has(gamma) && !op.checkRank(op.inputs[0], rank))
    return {};
  Norm norm(op,
            op.has(gamma)
                ? op.inputs[gamma]
                : Operand{op.inputs[1].field,
                          Shape(ArrayRef(op.inputs[0].shape).take_back(rank))});
  Value x = widen(op, op.take(0)), mean = norm.getMean(x);
  Value centred =
      op.computeF32({x, mean}, [](Scalars v) { return v[0] - v[1]; });
  Value scale = norm.getScale(centred);
  return {norm.apply(centred, scale, gamma), mean, scale};
}

static Results buildRmsNorm(OperatorBuilder &op) {
  Norm norm(op, op.inputs[1]);
  Value x = widen(op, op.take(0)), scale = norm.getScale(x);
  return {norm.apply(x, scale, 1), scale};
}

static Results buildGroupNorm(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  if (!op.checkRank(input, 2))
    return {};
  Field field = op.parameters.get({"num_groups", "groups", "group"});
  bool endsInChannels = input.format == Layout::NHWC;
  int64_t channels = endsInChannels ? input.shape.back() : input.shape[1],
          groups = field.getInteger(
              1, kMaxParameter,
              op.findOutputShape(1)
                  ? std::max<int64_t>(1,
                                      computeProduct(*op.findOutputShape(1)) /
                                          input.shape[0])
                  : 0);
  if (!groups || channels % groups)
    return op.fail(field.name, "it must be given, and divide the {0} channels",
                   channels);
  Shape shape = {input.shape[0], groups, channels / groups,
                 input.countElements() / input.shape[0] / channels};
  Shape order = endsInChannels ? Shape{0, 3, 1, 2} : Shape{0, 1, 2, 3};
  Value x = op.take(input, applyPermutation(shape, order));
  if (!x)
    return {};
  op.isOneKernel &= !endsInChannels;
  x = widen(op, op.transpose(x, invertPermutationVector(order)));
  Norm norm(op, shape);
  Value mean = norm.getMean(x);
  Value centred =
            op.computeF32({x, mean}, [](Scalars v) { return v[0] - v[1]; }),
        scale = norm.getScale(centred);
  SmallVector<Value> tensors = {centred, scale};
  for (size_t weights : {1, 2})
    if (op.has(weights))
      tensors.push_back(
          op.takeAs(op.inputs[weights], {groups, channels / groups, 1}));
  Value y =
      op.compute(tensors, op.getOutputType(input.element), [&](Scalars v) {
        Scalar scaled = v[0] * (op.has(1) ? v[1] * v[2].toF32() : v[1]);
        return op.has(2) ? scaled + v.back().toF32() : scaled;
      });
  return {y ? op.reshape(op.transpose(y, order), input.shape) : y, mean, scale};
}

static Value addResidual(OperatorBuilder &op) {
  return op.computeF32(
      {op.take(0), op.takeAs(op.inputs[1], op.inputs[0].shape)},
      [](Scalars v) { return v[0].toF32() + v[1].toF32(); });
}

static Results buildAddRmsNorm(OperatorBuilder &op) {
  Norm norm(op, op.inputs[2]);
  Value x = addResidual(op);
  Value scale = norm.getScale(x), y = norm.apply(x, scale, 2);
  Value sum = op.cast(x, op.inputs[0].element);
  // With two outputs, the second is whichever of the others has its shape.
  const Shape *second = op.findOutputShape(1);
  return second && *second == op.inputs[0].shape ? Results{y, sum}
                                                 : Results{y, scale, sum};
}

/// The two halves of the last dimension.
static std::array<Value, 2> halve(OperatorBuilder &op, Value tensor) {
  if (!op.hasFailed() &&
      (getShape(tensor).empty() || getShape(tensor).back() % 2))
    op.fail("input_shapes",
            "the last size of {0} must be even, since it is halved",
            describe(getShape(tensor)));
  if (op.hasFailed())
    return {};
  Shape sizes(getShape(tensor)), offsets(sizes.size());
  sizes.back() /= 2;
  Value first = op.slice(tensor, offsets, sizes);
  offsets.back() = sizes.back();
  return {first, op.slice(tensor, offsets, sizes)};
}

static Value gate(OperatorBuilder &op, Value x, Type element) {
  return op.compute(halve(op, x), element, [](Scalars v) {
    return swish(v[0].toF32()) * v[1].toF32();
  });
}

/// Gives each row of f32 values the scale at which it fills the output's type.
static Results quantizeRows(OperatorBuilder &op, Value x) {
  if (op.hasFailed())
    return {};
  Type type = op.getOutputType(op.getI8Type());
  double limit =
      isa<FloatType>(type)
          ? APFloat::getLargest(cast<FloatType>(type).getFloatSemantics())
                .convertToDouble()
          : std::ldexp(1, type.getIntOrFloatBitWidth() - 1) - 1;
  Value largest =
      op.reduce(op.computeF32(x, [](Scalars v) { return abs(v[0]); }),
                std::ssize(getShape(x)) - 1, Reduction::Max);
  Value factor = op.computeF32(
      largest, [&](Scalars v) { return limit / max(v[0], 1e-30); });
  // Scaled values are in range, so nothing has to be clamped.
  Value y = op.compute({x, factor}, type, [&](Scalars v) {
    return isa<FloatType>(type) ? v[0] * v[1]
                                : (v[0] * v[1]).apply<math::RoundEvenOp>();
  });
  return {
      y, op.computeF32(largest, [&](Scalars v) { return v[0] * (1 / limit); })};
}

/// Multiplies f32 values by an optional input, seen as `shape`.
static Value scaleBy(OperatorBuilder &op, Value x, size_t input,
                     ArrayRef<int64_t> shape) {
  if (!op.has(input))
    return x;
  bool isOne = op.inputs[input].countElements() == 1;
  return op.computeF32(
      {x, op.takeAs(op.inputs[input], isOne ? ArrayRef<int64_t>() : shape)},
      [](Scalars v) { return v[0] * v[1].toF32(); });
}

static Results buildDynamicQuant(OperatorBuilder &op) {
  if (!op.checkRank(op.inputs[0], 1))
    return {};
  return quantizeRows(
      op, scaleBy(op, widen(op, op.take(0)), 1, op.inputs[0].shape.back()));
}

/// The vendor's signature has room for a second y and its scale, which are
/// written only with a second smoothing scale.
static Results buildAddRmsNormDynamicQuant(OperatorBuilder &op) {
  Norm norm(op, op.inputs[2]);
  if (op.hasFailed() || norm.dims.size() > 1)
    return op.fail(op.inputs[2].field, "it must cover only the last dimension");
  if (op.has(4))
    op.problems.warn(op.inputs[4].field,
                     "a second quantised result is not timed");
  if (op.request.outputs.size() > 3) {
    op.request.outputs.erase(op.request.outputs.begin() + 1);
    op.request.outputs.truncate(3);
  }
  Value x = addResidual(op),
        y = norm.apply(x, norm.getScale(x), 2, op.getF32Type());
  Value sum = op.cast(x, op.inputs[0].element);
  Results quantized = quantizeRows(op, scaleBy(op, y, 3, norm.shape));
  return quantized.empty() ? quantized
                           : Results{quantized[0], sum, quantized[1]};
}

/// x, the weight's scale, the activation's scale, a bias and a smoothing scale.
static Results buildDequantSwigluQuant(OperatorBuilder &op) {
  if (!op.checkRank(op.inputs[0], 1))
    return {};
  Shape rows = op.inputs[0].shape;
  int64_t width = std::exchange(rows.back(), 1);
  // Without a bias, the smoothing scale may come in its place.
  if (op.inputs.size() == 4 && op.has(3) &&
      ArrayRef(op.inputs[3].shape).take_back().equals(width / 2)) {
    op.request.inputs.insert(op.request.inputs.begin() + 3, Operand());
    op.inputs = op.request.inputs;
  }
  // Each group of rows has scales of its own; they take as long as shared ones.
  for (size_t input : {1, 3, 4})
    if (op.has(input) && op.inputs[input].getRank() == 2)
      op.inputs[input].shape = {op.inputs[input].shape.back()};
  Value x = scaleBy(op, scaleBy(op, widen(op, op.take(0)), 1, width), 2, rows);
  if (op.has(3))
    x = op.computeF32({x, op.takeAs(op.inputs[3], width)},
                      [](Scalars v) { return v[0] + v[1].toF32(); });
  return quantizeRows(op,
                      scaleBy(op, gate(op, x, op.getF32Type()), 4, width / 2));
}

/// x * cos + rotated * sin, where the halves of x change places and one its
/// sign.
static Value rotate(OperatorBuilder &op, std::array<Value, 2> x, Value cos,
                    Value sin) {
  auto [low, high] = x;
  std::array<Value, 2> cosines = halve(op, cos), sines = halve(op, sin);
  Type type = op.getOutputType(op.inputs[0].element);
  Value first =
      op.compute({low, cosines[0], high, sines[0]}, type, [](Scalars v) {
        return v[0].toF32() * v[1].toF32() - v[2].toF32() * v[3].toF32();
      });
  Value second =
      op.compute({high, cosines[1], low, sines[1]}, type, [](Scalars v) {
        return v[0].toF32() * v[1].toF32() + v[2].toF32() * v[3].toF32();
      });
  if (op.hasFailed())
    return {};
  return tensor::ConcatOp::create(op, std::ssize(getShape(first)) - 1,
                                  ValueRange{first, second});
}

static Results buildRotary(OperatorBuilder &op) {
  Value x = op.take(0), cos = op.take(1), sin = op.take(2);
  return {rotate(op, halve(op, x), cos, sin)};
}

/// The query and the key, by the same angles.
static Results buildRotaryPair(OperatorBuilder &op) {
  (void)op.parameters.get("layout");
  Value query = op.take(0), key = op.take(1), cos = op.take(2),
        sin = op.take(3);
  return {rotate(op, halve(op, query), cos, sin),
          rotate(op, halve(op, key), cos, sin)};
}

/// The even and the odd elements of the last dimension.
static std::array<Value, 2> unzip(OperatorBuilder &op, Value tensor) {
  if (!op.hasFailed() &&
      (getShape(tensor).empty() || getShape(tensor).back() % 2))
    op.fail(op.inputs[0].field,
            "its last size must be even, since it holds pairs");
  if (op.hasFailed())
    return {};
  Shape half(getShape(tensor));
  half.back() /= 2;
  Shape pairs = half;
  pairs.push_back(2);
  auto [even, odd] = halve(op, op.reshape(tensor, pairs));
  return {op.reshape(even, half), op.reshape(odd, half)};
}

/// The same for pairs that lie side by side; the result has them in halves.
static Results buildInterleavedRotary(OperatorBuilder &op) {
  Value x = op.take(0), cos = op.take(1), sin = op.take(2);
  return {rotate(op, unzip(op, x), cos, sin)};
}

/// MLA's keys: the latent part is normalised, the rest is rotated, and both go
/// into their caches. The inputs are kv, gamma, cos, sin, the slots, and the
/// caches of the rotary and the latent part.
static Results buildKvRmsNormRopeCache(OperatorBuilder &op) {
  const Operand &kv = op.inputs[0];
  if (!op.checkRank(kv, 1))
    return {};
  int64_t width = kv.shape.back(), rows = kv.countElements() / width,
          latent = op.inputs[1].countElements();
  if (latent >= width)
    return op.fail(op.inputs[1].field,
                   "it must be shorter than the {0} columns of kv", width);
  (void)op.parameters.get("cache_mode");
  Value x = op.take(kv, {rows, width}), gamma = op.takeAs(op.inputs[1], latent),
        cos = op.takeAs(op.inputs[2], {rows, width - latent}),
        sin = op.takeAs(op.inputs[3], {rows, width - latent}),
        slots = op.takeAs(op.inputs[4], rows);
  if (op.hasFailed())
    return {};
  Value rotated =
      rotate(op, unzip(op, op.slice(x, {0, latent}, {rows, width - latent})),
             cos, sin);
  Value wide = widen(op, op.slice(x, {0, 0}, {rows, latent}));
  Norm norm(op, {1, latent});
  norm.dims = {1};
  Value normed =
      op.compute({wide, norm.getScale(wide), gamma}, kv.element,
                 [](Scalars v) { return v[0] * v[1] * v[2].toF32(); });
  return {op.putRows(op.inputs[5], rotated, slots),
          op.putRows(op.inputs[6], normed, slots)};
}

Operators getRowOperators() {
  return {
      reduction("ReduceSum ReduceSumD", Reduction::Add),
      reduction("ReduceMean ReduceMeanD", Reduction::Add, /*averages=*/true),
      reduction("ReduceMax ReduceMaxD", Reduction::Max),
      reduction("ReduceMin ReduceMinD", Reduction::Min),
      {"Softmax", 1, buildSoftmax},
      {"LayerNorm", 2, buildLayerNorm},
      {"GroupNorm", 1, buildGroupNorm},
      {"RmsNorm", 2, buildRmsNorm},
      {"AddRmsNormDynamicQuant", 3, buildAddRmsNormDynamicQuant, 3},
      {"InterleaveRope", 3, buildInterleavedRotary},
      {"KvRmsNormRopeCache", 7, buildKvRmsNormRopeCache, 2},
      {"ApplyRotaryPosEmb", 4, buildRotaryPair, 2},
      {"AddRmsNorm InplaceAddRmsNorm", 3, buildAddRmsNorm},
      {"AddRmsNormBias", 3, buildAddRmsNorm},
      {"Swiglu", 1,
       [](OperatorBuilder &op) -> Results {
         return {gate(op, op.take(0), op.getOutputType(op.inputs[0].element))};
       }},
      {"DynamicQuant", 1, buildDynamicQuant, 2},
      {"DequantSwigluQuant", 1, buildDequantSwigluQuant, 2},
      {"RotaryPositionEmbedding RotaryMul", 3, buildRotary}};
}

} // namespace mlir::ascend::request
