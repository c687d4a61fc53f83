// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings a function to linalg on tensors of static shape.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Import.h"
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
  convertIndexedOps(function);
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

LogicalResult importOps(func::FuncOp function) {
  if (failed(checkSizes(function)))
    return failure();
  convertToLinalg(function);
  // A device kernel does not check its indices.
  function.walk([](cf::AssertOp check) {
    if (check->getParentOfType<linalg::LinalgOp>())
      check.erase();
  });
  flattenBranches(function);
  return success();
}

LogicalResult resolveAllSizes(func::FuncOp function) {
  constexpr int maxRounds = 256;
  for (int round = 0; round < maxRounds; ++round) {
    bool changed = hasDynamicSizes(function) && resolveSizes(function);
    // Sizes that the user gave may contradict each other.
    if (changed && failed(verify(function)))
      return failure();
    if (changed) {
      convertIndexedOps(function);
      decomposeAggregates(function);
    }
    if (changed || round == 0)
      canonicalize(function);
    if (!changed && round > 0)
      break;
  }
  return checkSizes(function);
}

LogicalResult normalize(func::FuncOp function) {
  if (failed(importOps(function)) || failed(resolveAllSizes(function)))
    return failure();
  simplify(function);
  return success();
}

#define GEN_PASS_DEF_ASCENDCONVERTTOLINALGPASS
#define GEN_PASS_DEF_ASCENDRESOLVESIZESPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendConvertToLinalgPass
    : WithOptions<
          impl::AscendConvertToLinalgPassBase<AscendConvertToLinalgPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    return importOps(function);
  }
};

struct AscendResolveSizesPass
    : WithOptions<impl::AscendResolveSizesPassBase<AscendResolveSizesPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    return resolveAllSizes(function);
  }
};
} // namespace

} // namespace mlir::ascend
