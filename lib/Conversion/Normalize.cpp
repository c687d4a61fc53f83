// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings a function to linalg on tensors of static shape.

#include "Stages.h"
#include "TensorBuilder.h"
#include "ascend/Analysis/TensorOps.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/DialectConversion.h"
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

/// An op that upstream cannot convert stays, and is reported later.
static void convertPartially(
    func::FuncOp function,
    function_ref<void(const TypeConverter &, RewritePatternSet &)> populate) {
  MLIRContext *context = function.getContext();
  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  RewritePatternSet patterns(context);
  populate(converter, patterns);
  ConversionTarget target(*context);
  for (Dialect *dialect : context->getLoadedDialects())
    if (!isa<tosa::TosaDialect>(dialect))
      target.addLegalDialect(dialect->getNamespace());
  // TOSA ops that patterns create are for a later round.
  DenseSet<Operation *> existing;
  function.walk([&](Operation *op) { existing.insert(op); });
  target.addDynamicallyLegalDialect<tosa::TosaDialect>([&](Operation *op) {
    return existing.contains(op) ? std::nullopt : std::optional(true);
  });
  (void)applyPartialConversion(function, target, std::move(patterns));
}

static void convertTosa(func::FuncOp function) {
  auto hasTosa = [&] {
    return function
        .walk([](Operation *op) {
          return isa_and_nonnull<tosa::TosaDialect>(op->getDialect())
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  };
  if (!hasTosa())
    return;
  convertPartially(function, [](const TypeConverter &converter,
                                RewritePatternSet &patterns) {
    tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
    tosa::populateTosaToSCFConversionPatterns(&patterns);
  });
  convertPartially(function, [](const TypeConverter &converter,
                                RewritePatternSet &patterns) {
    tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  });
  convertPartially(function, [](const TypeConverter &converter,
                                RewritePatternSet &patterns) {
    tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  });
  convertPartially(
      function, [](const TypeConverter &, RewritePatternSet &patterns) {
        tosa::populateTosaToArithConversionPatterns(&patterns);
        tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
      });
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

static void simplifyLinalg(linalg::LinalgOp op) {
  TensorBuilder builder(op);
  if (llvm::is_contained(op.getStaticLoopRanges(), 0))
    return op->replaceAllUsesWith(op.getDpsInits());
  if (isReshape(op))
    return op->getResult(0).replaceAllUsesWith(
        builder.reshape(op->getOperand(0), getShape(op->getResult(0))));
  // A destination that is only overwritten is no input.
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!op.payloadUsesValueFromOperand(&init) &&
        op.getMatchingIndexingMap(&init).isPermutation() &&
        !init.get().getDefiningOp<tensor::EmptyOp>())
      init.set(builder.empty(getShape(init.get()),
                             getElementTypeOrSelf(init.get())));
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<func::FuncOp, LaunchOp>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

void normalize(func::FuncOp function) {
  convertTosa(function);
  decomposeAggregates(function);
  convertElementwise(function);
  canonicalize(function);
  function.walk([](Operation *op) {
    if (auto generate = dyn_cast<tensor::GenerateOp>(op);
        generate && generate.getType().hasStaticShape())
      rewriteGenerate(generate);
    else if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
             linalgOp && linalgOp.hasPureTensorSemantics() &&
             !linalgOp.hasDynamicShape())
      simplifyLinalg(linalgOp);
  });
  eraseDeadOps(function);
}

} // namespace mlir::ascend
