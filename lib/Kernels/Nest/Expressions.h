// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds the nodes of a nest from scalar ops.

#ifndef ASCEND_KERNELS_NEST_EXPRESSIONS_H
#define ASCEND_KERNELS_NEST_EXPRESSIONS_H

#include "Nest.h"

namespace mlir::ascend {

/// Shares equal nodes, and applies identities that change no finite result.
class ExpressionBuilder {
public:
  ExpressionBuilder(Nest &nest, MLIRContext *context)
      : nest(nest), builder(context) {}

  NodeId add(Node node);
  NodeId getConstant(TypedAttr value);
  NodeId getConstant(Type type, double value);
  NodeId getIndex(LinearIndex linear);
  NodeId apply(NodeKind kind, ArrayRef<NodeId> operands);
  NodeId apply(NodeKind kind, NodeId lhs, double rhs) {
    return apply(kind, {lhs, getConstant(nest[lhs].type, rhs)});
  }
  NodeId cast(NodeId value, Type type,
              std::optional<Rounding> rounding = std::nullopt);
  NodeId compare(Comparison predicate, NodeId lhs, NodeId rhs);
  NodeId select(NodeId condition, NodeId onTrue, NodeId onFalse);

  /// `value` in a buffer that spans at least the loops of `mask`.
  NodeId spread(NodeId value, uint32_t mask, bool always = false);

  /// Lowers an op of `arith` or `math`; nothing if there is no way to.
  std::optional<NodeId> lower(Operation *op, ArrayRef<NodeId> operands);

  /// Indices are computed in 32 bits.
  Type getVectorType(Type type) {
    return type.isIndex() ? builder.getI32Type() : type;
  }

private:
  std::optional<NodeId> simplify(NodeKind kind, NodeId lhs, NodeId rhs);
  std::optional<NodeId> foldConstants(Operation *op, ArrayRef<NodeId> operands);
  std::optional<NodeId> lowerArithmetic(Operation *op,
                                        ArrayRef<NodeId> operands);
  std::optional<NodeId> lowerConversion(Operation *op, NodeId operand);
  std::optional<NodeId> lowerMath(Operation *op, ArrayRef<NodeId> operands);
  /// These three give f32.
  std::optional<NodeId> lowerTrigonometric(Operation *op,
                                           ArrayRef<NodeId> operands);
  std::optional<NodeId> lowerHyperbolic(Operation *op, NodeId x);
  NodeId lowerArctangent(NodeId x);
  /// `size`, negated where `x` is negative.
  NodeId withSignOf(NodeId x, NodeId size);
  /// The root of `sign * x * x + 1`.
  NodeId lowerRoot(NodeId x, double sign);
  NodeId lowerLeadingZeros(NodeId value);
  NodeId lowerFloatComparison(Operation *op, NodeId lhs, NodeId rhs);
  NodeId lowerIntegerComparison(Operation *op, NodeId lhs, NodeId rhs);
  NodeId lowerUnsignedDivision(Operation *op, NodeId x, NodeId y);
  NodeId lowerPower(NodeId base, NodeId exponent);
  NodeId lowerErf(NodeId x);
  NodeId lowerSine(NodeId x, double quarterTurns);
  NodeId evaluatePolynomial(NodeId x, ArrayRef<double> coefficients);
  NodeId extendWithZeros(NodeId value, Type type);
  NodeId lowerUnsignedToFloat(NodeId value, Type type);
  NodeId lowerPopulationCount(NodeId value);
  NodeId lowerExpMinusOne(NodeId x);
  NodeId lowerLogOfOnePlus(NodeId x);
  NodeId bitcast(NodeId value, Type type);
  /// Whether the sign bit of an f32 is set, as it is in -0.
  NodeId hasSignBit(NodeId value);
  NodeId flipSign(NodeId value);
  NodeId negate(NodeId condition) { return apply(NodeKind::Xor, condition, 1); }

  Nest &nest;
  Builder builder;
};

/// A nest like `source`, with what `replace` makes of each node in `nest`. The
/// node that it gets has its operands there already.
Nest rewriteNodes(
    const Nest &source,
    function_ref<NodeId(ExpressionBuilder &, const Nest &nest, Node)> replace);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_NEST_EXPRESSIONS_H
