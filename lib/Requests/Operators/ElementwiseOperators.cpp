// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operators that apply a formula to each element.

#include "Operators.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ascend::request {

namespace {
/// The type that the inputs are brought to.
enum class Domain : uint8_t {
  /// The widest of theirs; a float, if one is.
  Common,
  /// The same, but f32 for integers.
  Real,
  /// For formulas of several steps, which would lose too much in 16 bits.
  F32,
  /// As Common, and the result is a truth value.
  Test,
  Truth
};
} // namespace

static Type getCommonType(ArrayRef<Operand> operands) {
  // A lone value, such as a factor, does not widen the tensor that it meets.
  auto getRank = [](const Operand &operand) {
    return std::tuple(isa<FloatType>(operand.element),
                      operand.countElements() > 1,
                      operand.element.getIntOrFloatBitWidth());
  };
  return llvm::max_element(operands,
                           [&](const Operand &a, const Operand &b) {
                             return getRank(a) < getRank(b);
                           })
      ->element;
}

static Results buildElementwise(OperatorBuilder &op, size_t count,
                                Domain domain,
                                OperatorBuilder::Formula formula) {
  Type common = getCommonType(op.inputs.take_front(count)), type = common;
  if (domain == Domain::F32 ||
      (domain == Domain::Real && !isa<FloatType>(common)))
    type = op.getF32Type();
  else if (domain == Domain::Truth)
    type = op.getI1Type();
  else if (common.isInteger(1))
    type = op.getI8Type();
  auto tensors = llvm::map_to_vector(
      llvm::seq(count), [&](size_t input) { return op.take(input); });
  Type result =
      op.getOutputType(domain >= Domain::Test ? op.getI1Type() : common);
  return {op.compute(tensors, result, [&](Scalars x) {
    return formula(
        llvm::map_to_vector(x, [&](Scalar each) { return each.to(type); }));
  })};
}

static Operator formula(StringRef names, size_t count, Domain domain,
                        Scalar (*compute)(Scalars)) {
  return {names, count, [=](OperatorBuilder &op) {
            if (op.has(count))
              op.problems.warn(op.inputs[count].field,
                               "{0} takes {1} inputs; the others are not timed",
                               op.request.op, count);
            return buildElementwise(op, count, domain, compute);
          }};
}

/// The second operand is the attribute `value`, unless it is an input.
static Operator withNumber(StringRef names, Scalar (*compute)(Scalar, Scalar)) {
  return {names, 1, [=](OperatorBuilder &op) {
            double value = op.parameters.get("value").getNumber(3);
            return buildElementwise(
                op, 1 + op.has(1), Domain::Common, [&](Scalars x) {
                  return compute(x[0], x.size() > 1 ? x[1] : value);
                });
          }};
}

static Results buildGelu(OperatorBuilder &op) {
  bool isExact =
      op.parameters.get("approximate").getChoice({"tanh", "none"}, 0);
  return buildElementwise(op, 1, Domain::F32, [&](Scalars in) {
    Scalar x = in[0];
    if (isExact)
      return x * 0.5 *
             ((x * llvm::numbers::sqrt2 / 2).apply<math::ErfOp>() + 1);
    // (1 + tanh(u)) / 2 is the sigmoid of 2u.
    return x / (exp((x * x * -0.0713548163 + -1.5957691216) * x) + 1);
  });
}

static Results buildClip(OperatorBuilder &op) {
  bool hasBounds = op.has(1) && op.has(2);
  return buildElementwise(
      op, hasBounds ? 3 : 1, Domain::Common, [&](Scalars x) {
        return hasBounds ? min(max(x[0], x[1]), x[2]) : min(max(x[0], -1), 1);
      });
}

/// The inputs at these positions are the condition and its two outcomes.
static Results buildSelect(OperatorBuilder &op, size_t condition, size_t ifTrue,
                           size_t ifFalse) {
  Type type = op.inputs[ifFalse].element;
  return {
      op.compute({op.take(0), op.take(1), op.take(2)}, type, [&](Scalars x) {
        return select(x[condition], x[ifTrue].to(type), x[ifFalse]);
      })};
}

static Results buildQuant(OperatorBuilder &op) {
  SmallVector<Value> tensors = {op.take(0), op.take(1)};
  if (op.has(2))
    tensors.push_back(op.take(2));
  Type type = op.getOutputType(op.getI8Type());
  return {op.compute(tensors, type, [&](Scalars x) {
    Scalar scaled = x[0].toF32() * x[1].toF32();
    return quantize(x.size() > 2 ? scaled + x[2].toF32() : scaled, type);
  })};
}

static Results buildCast(OperatorBuilder &op) {
  Type type = op.getOutputType(nullptr);
  if (!type)
    return op.fail("output_precision", "it is missing, and Cast needs it");
  return {op.cast(op.take(0), type)};
}

Operators getElementwiseOperators() {
  using enum Domain;
  return {
      formula("Add", 2, Common, [](Scalars x) { return x[0] + x[1]; }),
      formula("Sub", 2, Common, [](Scalars x) { return x[0] - x[1]; }),
      formula("Mul", 2, Common, [](Scalars x) { return x[0] * x[1]; }),
      formula("Div RealDiv", 2, Real, [](Scalars x) { return x[0] / x[1]; }),
      formula("FloorDiv", 2, Common,
              [](Scalars x) { return floorDiv(x[0], x[1]); }),
      formula("Maximum Max", 2, Common,
              [](Scalars x) { return max(x[0], x[1]); }),
      formula("Minimum Min", 2, Common,
              [](Scalars x) { return min(x[0], x[1]); }),
      formula("Neg", 1, Common, [](Scalars x) { return x[0] * -1; }),
      formula("Abs", 1, Common, [](Scalars x) { return abs(x[0]); }),
      formula("Square", 1, Common, [](Scalars x) { return x[0] * x[0]; }),
      formula("Relu", 1, Common, [](Scalars x) { return max(x[0], 0); }),
      formula("Exp", 1, Real, [](Scalars x) { return exp(x[0]); }),
      formula("Log", 1, Real,
              [](Scalars x) { return x[0].apply<math::LogOp>(); }),
      formula("Sqrt", 1, Real,
              [](Scalars x) { return x[0].apply<math::SqrtOp>(); }),
      formula("Rsqrt", 1, Real,
              [](Scalars x) { return x[0].apply<math::RsqrtOp>(); }),
      formula("Reciprocal", 1, Real, [](Scalars x) { return 1 / x[0]; }),
      formula("Tanh", 1, F32,
              [](Scalars x) { return x[0].apply<math::TanhOp>(); }),
      formula("Erf", 1, F32,
              [](Scalars x) { return x[0].apply<math::ErfOp>(); }),
      formula("Sigmoid", 1, F32,
              [](Scalars x) { return 1 / (exp(x[0] * -1) + 1); }),
      formula("Swish Silu", 1, F32, [](Scalars x) { return swish(x[0]); }),
      formula("FastGelu", 1, F32,
              [](Scalars x) { return x[0] / (exp(x[0] * -1.702) + 1); }),
      formula("Equal", 2, Test, [](Scalars x) { return isEqual(x[0], x[1]); }),
      formula("NotEqual", 2, Test,
              [](Scalars x) { return isUnequal(x[0], x[1]); }),
      formula("Less", 2, Test, [](Scalars x) { return x[0] < x[1]; }),
      formula("LessEqual", 2, Test, [](Scalars x) { return x[0] <= x[1]; }),
      formula("Greater", 2, Test, [](Scalars x) { return x[1] < x[0]; }),
      formula("GreaterEqual", 2, Test, [](Scalars x) { return x[1] <= x[0]; }),
      formula("LogicalAnd", 2, Truth, [](Scalars x) { return x[0] & x[1]; }),
      formula("LogicalOr", 2, Truth, [](Scalars x) { return x[0] | x[1]; }),
      formula("LogicalNot", 1, Test,
              [](Scalars x) { return isEqual(x[0], 0); }),
      withNumber("Muls", operator*),
      withNumber("Adds", operator+),
      {"Gelu", 1, buildGelu},
      {"ClipByValueV2", 1, buildClip},
      {"SelectV2", 3,
       [](OperatorBuilder &op) { return buildSelect(op, 0, 1, 2); }},
      {"MaskedFill", 3,
       [](OperatorBuilder &op) { return buildSelect(op, 1, 2, 0); }},
      {"AscendQuantV2", 2, buildQuant},
      {"Cast", 1, buildCast}};
}

} // namespace mlir::ascend::request
