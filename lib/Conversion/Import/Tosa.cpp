// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Converts TOSA with upstream's patterns.

#include "Import.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ascend {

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

void decomposeTosa(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](tosa::TransposeConv2DOp op) { ops.push_back(op); });
  if (ops.empty())
    return;
  RewritePatternSet patterns(function.getContext());
  tosa::populateTosaDecomposeTransposeConv(function.getContext(), patterns);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig()
          .setStrictness(GreedyRewriteStrictness::ExistingOps)
          .enableFolding(false)
          .enableConstantCSE(false));
}

void convertTosa(func::FuncOp function) {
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
  decomposeTosa(function);
  // The first round leaves transposes of the filters.
  for (int round = 0; round < 2; ++round)
    convertPartially(function, [](const TypeConverter &converter,
                                  RewritePatternSet &patterns) {
      tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns,
                                                        {});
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

} // namespace mlir::ascend
