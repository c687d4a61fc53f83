// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings linalg ops and copies into the forms that kernels take.

#include "Analysis/TensorOps.h"
#include "Analysis/Translate/ValueLowering.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"

namespace mlir::ascend {

static void rewriteGenerate(tensor::GenerateOp generate) {
  TensorBuilder builder(generate);
  RankedTensorType type = generate.getType();
  Block &body = generate.getBody().front();
  generate.replaceAllUsesWith(builder.map(
      {}, {}, type.getShape(), type.getElementType(),
      [&](ImplicitLocOpBuilder &inner, ValueRange) {
        IRMapping mapping;
        for (BlockArgument index : body.getArguments())
          mapping.map(index,
                      linalg::IndexOp::create(inner, index.getArgNumber()));
        for (Operation &op : body.without_terminator())
          inner.clone(op, mapping);
        return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
      }));
  generate.erase();
}

static void rewriteBitcast(tensor::BitcastOp bitcast) {
  Type from = getElementTypeOrSelf(bitcast.getSource()),
       to = getElementTypeOrSelf(bitcast.getType());
  if (isDynamicTensor(bitcast.getType()) ||
      isDynamicTensor(bitcast.getSource().getType()) ||
      !from.isSignlessIntOrFloat() || !to.isSignlessIntOrFloat())
    return;
  bitcast.replaceAllUsesWith(TensorBuilder(bitcast).map(
      bitcast.getSource(), {}, getShape(bitcast), to,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        return arith::BitcastOp::create(inner, to, values[0]);
      }));
}

/// The constant that an elementwise op on splats gives everywhere.
static Attribute foldSplats(linalg::LinalgOp op) {
  DenseMap<Value, Attribute> values;
  auto lookUp = [&](Value value) -> Attribute {
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getOwner() == op.getBlock())
      return getSplatValue(op.getMatchingOpOperand(argument)->get());
    return values.contains(value) ? values.lookup(value) : getSplatValue(value);
  };
  for (Operation &step : op.getBlock()->without_terminator()) {
    auto operands = llvm::map_to_vector(step.getOperands(), lookUp);
    if (step.getNumResults() != 1 || llvm::is_contained(operands, nullptr))
      return nullptr;
    values[step.getResult(0)] = foldScalarOp(&step, operands);
  }
  return lookUp(op.getBlock()->getTerminator()->getOperand(0));
}

/// The input that a body of one op gives back: front ends add zeros to
/// broadcast.
static OpOperand *findPassedInput(linalg::LinalgOp op) {
  Operation *step =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp, arith::MulFOp>(step))
    return nullptr;
  for (unsigned side : {0, 1}) {
    auto kept = dyn_cast<BlockArgument>(step->getOperand(side)),
         other = dyn_cast<BlockArgument>(step->getOperand(1 - side));
    if (!kept || !other || kept.getOwner() != op.getBlock() ||
        other.getOwner() != op.getBlock())
      return nullptr;
    Value neutral = op.getMatchingOpOperand(other)->get();
    if (isa<arith::MulFOp>(step)
            ? getSplatValue(neutral) &&
                  matchPattern(getSplatValue(neutral), m_OneFloat())
            : isZeroSplat(neutral))
      return op.getMatchingOpOperand(kept);
  }
  return nullptr;
}

/// Whether `op` widens a matrix of bytes. Exports give splats for real weights.
static bool dequantizes(linalg::LinalgOp op) {
  return llvm::any_of(op.getDpsInputs(), isByteMatrix) &&
         !isByteMatrix(op->getResult(0));
}

/// Returns what replaces an elementwise op of one result, if it is trivial.
static Value simplifyElementwise(TensorBuilder &builder, linalg::LinalgOp op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  bool computes = op.getBlock()->getOperations().size() > 1;
  if (Attribute splat = computes && !op.hasIndexSemantics() && !dequantizes(op)
                            ? foldSplats(op)
                            : nullptr;
      isa_and_nonnull<IntegerAttr, FloatAttr>(splat))
    return builder.fill(type.getShape(), cast<TypedAttr>(splat));
  Operation *copy = op;
  if (OpOperand *input = findPassedInput(op);
      input && op.getIndexingMapsArray().back().isIdentity())
    copy = builder
               .copy(input->get(), op.getMatchingIndexingMap(input),
                     type.getShape())
               .getDefiningOp();
  return isReshape(copy) ? builder.reshape(copy->getOperand(0), type.getShape())
         : copy == op    ? nullptr
                         : copy->getResult(0);
}

/// An elementwise op that updates its destination gets it as an input instead.
static linalg::LinalgOp readDestinationAsInput(TensorBuilder &builder,
                                               linalg::LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (op->getNumResults() != 1 || !maps.back().isIdentity() ||
      !op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)))
    return op;
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Value result = builder.map(
      op->getOperands(), maps, type.getShape(), type.getElementType(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        IRMapping mapping;
        mapping.map(op.getBlock()->getArguments(), values);
        for (Operation &step : op.getBlock()->without_terminator())
          inner.clone(step, mapping);
        return mapping.lookupOrDefault(
            op.getBlock()->getTerminator()->getOperand(0));
      });
  op->getResult(0).replaceAllUsesWith(result);
  return result.getDefiningOp<linalg::LinalgOp>();
}

/// PyTorch widens a value to f64 just to compare it with a Python number.
static void narrowComparison(arith::CmpFOp compare) {
  auto widened = compare.getLhs().getDefiningOp<arith::ExtFOp>();
  FloatAttr wide;
  if (!widened || !widened.getType().isF64() ||
      !matchPattern(compare.getRhs(), m_Constant(&wide)))
    return;
  auto narrow =
      FloatAttr::get(widened.getIn().getType(), wide.getValueAsDouble());
  if (narrow.getValueAsDouble() != wide.getValueAsDouble())
    return;
  OpBuilder builder(compare);
  compare->setOperands(
      {widened.getIn(),
       arith::ConstantOp::create(builder, compare.getLoc(), narrow)});
  if (widened.use_empty())
    widened.erase();
}

/// Shows a sum of products for what it is. The unit rounds between the two.
static void unfuseMultiplyAdd(math::FmaOp fma) {
  ImplicitLocOpBuilder builder(fma.getLoc(), fma);
  Value product = arith::MulFOp::create(builder, fma.getA(), fma.getB());
  fma.replaceAllUsesWith(
      arith::AddFOp::create(builder, fma.getC(), product).getResult());
  fma.erase();
}

/// Shows the factors of a value in an MX format.
static void expandScaling(arith::ScalingExtFOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(builder, op.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  Type scale = builder.getType<Float8E8M0FNUType>(),
       wide = builder.getF32Type();
  Value in = convert(op.getIn(), wide);
  op.replaceAllUsesWith(
      convert(arith::MulFOp::create(
                  builder, in, convert(convert(op.getScale(), scale), wide)),
              op.getType()));
  op.erase();
}

void expandScalings(Operation *root) {
  root->walk([](arith::ScalingExtFOp op) {
    if (isa<FloatType>(op.getType()))
      expandScaling(op);
  });
}

/// Shows `out - term` as a sum.
static void addInsteadOfSubtracting(linalg::LinalgOp op) {
  for (BlockArgument out : op.getRegionOutputArgs()) {
    Operation *user = out.hasOneUse() ? *out.user_begin() : nullptr;
    if (!isa_and_nonnull<arith::SubFOp, arith::SubIOp>(user) ||
        user->getOperand(0) != out)
      continue;
    ImplicitLocOpBuilder builder(user->getLoc(), user);
    ArithBuilder arithmetic(builder, user->getLoc());
    Value minusOne = arith::ConstantOp::create(
        builder, isa<FloatType>(out.getType())
                     ? TypedAttr(builder.getFloatAttr(out.getType(), -1))
                     : builder.getIntegerAttr(out.getType(), -1));
    user->getResult(0).replaceAllUsesWith(
        arithmetic.add(out, arithmetic.mul(user->getOperand(1), minusOne)));
    user->erase();
  }
}

static void simplifyLinalg(linalg::LinalgOp op) {
  TensorBuilder builder(op);
  if (llvm::is_contained(op.getStaticLoopRanges(), 0))
    return op->replaceAllUsesWith(op.getDpsInits());
  if (SmallVector<linalg::LinalgOp> parts = splitResults(op); !parts.empty())
    return (void)llvm::for_each(parts, simplifyLinalg);
  expandScalings(op);
  if (op.getNumReductionLoops()) {
    op->walk(unfuseMultiplyAdd);
    addInsteadOfSubtracting(op);
  }
  widenIndices(op);
  if (SmallVector<Value> results = rewriteSlowReduction(op); !results.empty())
    return op->replaceAllUsesWith(results);
  op->walk(narrowComparison);
  op = readDestinationAsInput(builder, op);
  if (op->getNumResults() == 1 && !op.getNumReductionLoops() &&
      op.getIndexingMapsArray().back().isPermutation())
    if (Value simpler = simplifyElementwise(builder, op))
      return op->getResult(0).replaceAllUsesWith(simpler);
  // A destination that is only overwritten is no input.
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!op.payloadUsesValueFromOperand(&init) &&
        op.getMatchingIndexingMap(&init).isPermutation() &&
        !init.get().getDefiningOp<tensor::EmptyOp>())
      init.set(builder.empty(getShape(init.get()),
                             getElementTypeOrSelf(init.get())));
}

/// Copies fold away, but a kernel that gives back an input has to make one.
static void restoreCopies(KernelOp kernel) {
  Operation *yield = kernel.getBody()->getTerminator();
  TensorBuilder builder(yield);
  for (OpOperand &result : yield->getOpOperands())
    if (Value input = result.get(); isa<BlockArgument>(input))
      result.set(
          linalg::CopyOp::create(
              builder, input,
              builder.empty(getShape(input), getElementTypeOrSelf(input)))
              .getResult(0));
}

void simplify(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (auto generate = dyn_cast<tensor::GenerateOp>(op);
        generate && generate.getType().hasStaticShape())
      rewriteGenerate(generate);
    else if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
             linalgOp && linalgOp.hasPureTensorSemantics() &&
             !linalgOp.hasDynamicShape())
      simplifyLinalg(linalgOp);
    else if (auto kernel = dyn_cast<KernelOp>(op))
      restoreCopies(kernel);
    else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op))
      rewriteBitcast(bitcast);
    else
      simplifyMovement(op);
  });
  eraseDeadOps(function);
}

#define GEN_PASS_DEF_ASCENDSIMPLIFYPASS
#include "ascend/Conversion/Passes.h.inc"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace {
struct AscendSimplifyPass
    : WithOptions<impl::AscendSimplifyPassBase<AscendSimplifyPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    simplify(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
