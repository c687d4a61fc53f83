// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings a function to linalg on tensors of static shape.

#include "Analysis/TensorOps.h"
#include "Analysis/Translate/ValueLowering.h"
#include "Conversion/Common/Stages.h"
#include "Conversion/Common/TensorBuilder.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ascend {

/// Equal constants stay apart: in many exports all weights are equal splats.
static void applyGreedily(func::FuncOp function, RewritePatternSet &&patterns) {
  (void)applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig()
          .enableConstantCSE(false)
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}

static bool isDynamicTensor(Type type) {
  return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
}

static void decomposeAggregates(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
        softmax && softmax.hasPureTensorSemantics()) {
      if (FailureOr<SmallVector<Value>> results =
              softmax.decomposeOperation(rewriter);
          succeeded(results))
        rewriter.replaceOp(op, *results);
    } else if (llvm::any_of(op->getOperandTypes(), isDynamicTensor)) {
      // Upstream takes apart only what has static sizes, which may yet come.
      return;
    } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
      (void)linalg::lowerPack(rewriter, pack,
                              /*lowerPadLikeWithInsertSlice=*/false);
    } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
      (void)linalg::lowerUnPack(rewriter, unpack);
    }
  });
}

static void canonicalize(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (llvm::is_contained({"linalg", "tensor", "arith", "affine", "cf"},
                           name.getDialectNamespace()))
      name.getCanonicalizationPatterns(patterns, context);
  context->getLoadedDialect<linalg::LinalgDialect>()
      ->getCanonicalizationPatterns(patterns);
  context->getLoadedDialect<tensor::TensorDialect>()
      ->getCanonicalizationPatterns(patterns);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  applyGreedily(function, std::move(patterns));
}

static void convertElementwise(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  ConversionTarget target(*function.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) -> std::optional<bool> {
        if (OpTrait::hasElementwiseMappableTraits(op) &&
            llvm::any_of(op->getOperandTypes(),
                         llvm::IsaPred<RankedTensorType>))
          return std::nullopt;
        return true;
      });
  (void)applyPartialConversion(function, target, std::move(patterns));
}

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

static void simplifyLinalg(linalg::LinalgOp op) {
  TensorBuilder builder(op);
  if (llvm::is_contained(op.getStaticLoopRanges(), 0))
    return op->replaceAllUsesWith(op.getDpsInits());
  if (SmallVector<linalg::LinalgOp> parts = splitResults(op); !parts.empty())
    return (void)llvm::for_each(parts, simplifyLinalg);
  if (op.getNumReductionLoops())
    op->walk(unfuseMultiplyAdd);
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

bool hasDynamicSizes(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        bool isDynamic = llvm::any_of(op->getResultTypes(), isDynamicTensor);
        return isDynamic || (isa<tensor::PadOp>(op) && op->getNumOperands() > 1)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Upstream's conversions would fold a cast of quantised weights. Behind a
/// `tensor.cast`, which goes later, they see no constant.
static void hideQuantizedWeights(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>() ||
        !isByteMatrix(op->getResult(0)))
      return;
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
      OpBuilder builder(use.getOwner());
      if (isa<CastOpInterface>(use.getOwner()) ||
          use.getOwner()->getName().getStringRef() == "tosa.cast")
        use.set(tensor::CastOp::create(builder, op->getLoc(),
                                       use.get().getType(), use.get()));
    }
  });
}

void convertToLinalg(func::FuncOp function) {
  hideQuantizedWeights(function);
  convertTosa(function);
  decomposeAggregates(function);
  convertElementwise(function);
}

/// Far beyond what is modelled, the arithmetic on sizes would overflow.
static LogicalResult checkSizes(Operation *root) {
  auto count = [](ArrayRef<int64_t> sizes) {
    return llvm::product_of(llvm::map_range(
        sizes, [](int64_t size) { return std::max<double>(size, 1); }));
  };
  auto check = [&](Operation *op) -> WalkResult {
    for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                        llvm::to_vector(op->getResultTypes())))
      if (auto tensor = dyn_cast<RankedTensorType>(type);
          tensor && count(tensor.getShape()) > 0x1p50)
        return emitError(op->getLoc())
               << tensor << " has more than 2^50 elements; check its sizes";
    if (auto structured = dyn_cast<linalg::LinalgOp>(op);
        structured && count(structured.getStaticLoopRanges()) > 0x1p62)
      return emitError(
          op->getLoc(),
          "its loops have more than 2^62 iterations; check its sizes");
    return success();
  };
  return failure(root->walk(check).wasInterrupted());
}

LogicalResult normalize(func::FuncOp function) {
  if (failed(checkSizes(function)))
    return failure();
  convertToLinalg(function);
  // A device kernel does not check its indices.
  function.walk([](cf::AssertOp check) {
    if (check->getParentOfType<linalg::LinalgOp>())
      check.erase();
  });
  flattenBranches(function);
  constexpr int maxRounds = 256;
  for (int round = 0; round < maxRounds; ++round) {
    bool changed = hasDynamicSizes(function) && resolveSizes(function);
    // Sizes that the user gave may contradict each other.
    if (changed && failed(verify(function)))
      return failure();
    if (changed)
      decomposeAggregates(function);
    if (changed || round == 0)
      canonicalize(function);
    if (!changed && round > 0)
      break;
  }
  if (failed(checkSizes(function)))
    return failure();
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
  return success();
}

} // namespace mlir::ascend
