// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that lower tensor ops, and the one that estimates them.

#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

namespace mlir::ascend {

#define GEN_PASS_DEF_ESTIMATELATENCYPASS
#define GEN_PASS_DEF_ASCENDIMPORTPASS
#define GEN_PASS_DEF_ASCENDASSIGNLAYOUTSPASS
#define GEN_PASS_DEF_ASCENDFUSEPASS
#define GEN_PASS_DEF_ASCENDTILEPASS
#define GEN_PASS_DEF_ASCENDLOWERPASS
#include "ascend/Passes/Passes.h.inc"

void registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<AscendDialect>();
}

namespace {
/// Reads the options that all of these passes share.
template <typename Base>
struct WithLoweringOptions : Base {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerLoweringDialects(registry);
  }

  virtual LogicalResult runWith(const Chip &chip,
                                const LoweringOptions &options) = 0;

  void runOnOperation() final {
    ModuleOp module = this->getOperation();
    LoweringOptions options;
    options.fuse = this->fuse;
    if (llvm::Error error =
            options.parse({this->shapes, this->weights, this->precision,
                           this->tiling, this->l2})) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return this->signalPassFailure();
    }
    FailureOr<Chip> chip = resolveChip(module, this->soc);
    if (failed(chip) || failed(runWith(*chip, options)))
      this->signalPassFailure();
  }
};

template <typename Base, Stage First, Stage Last>
struct StagePass : WithLoweringOptions<Base> {
  using WithLoweringOptions<Base>::WithLoweringOptions;

  LogicalResult runWith(const Chip &chip,
                        const LoweringOptions &options) override {
    ModuleOp module = this->getOperation();
    module.walk(
        [](Operation *op) { op->removeAttr(AscendDialect::kLatencyAttr); });
    if (failed(lowerModule(module, chip, options, Last, First)))
      return failure();
    Builder builder(module);
    module->setAttr(AscendDialect::kFormatAttr,
                    builder.getI64IntegerAttr(AscendDialect::kFormatVersion));
    // What is chosen for one chip should be estimated on that chip.
    if (!this->soc.empty())
      module->setAttr(AscendDialect::kTargetAttr,
                      builder.getStringAttr(this->soc));
    module.walk([](Operation *op) {
      if (auto reason =
              op->getAttrOfType<StringAttr>(AscendDialect::kUnmodelledAttr))
        emitWarning(op->getLoc())
            << op->getName() << " is not lowered: " << reason.getValue();
    });
    return success();
  }
};

struct AscendImportPass
    : StagePass<impl::AscendImportPassBase<AscendImportPass>, Stage::Imported,
                Stage::Imported> {
  using StagePass::StagePass;
};
struct AscendAssignLayoutsPass
    : StagePass<impl::AscendAssignLayoutsPassBase<AscendAssignLayoutsPass>,
                Stage::LaidOut, Stage::LaidOut> {
  using StagePass::StagePass;
};
struct AscendFusePass : StagePass<impl::AscendFusePassBase<AscendFusePass>,
                                  Stage::Fused, Stage::Fused> {
  using StagePass::StagePass;
};
struct AscendTilePass : StagePass<impl::AscendTilePassBase<AscendTilePass>,
                                  Stage::Tiled, Stage::Tiled> {
  using StagePass::StagePass;
};
struct AscendLowerPass : StagePass<impl::AscendLowerPassBase<AscendLowerPass>,
                                   Stage::Imported, Stage::Lowered> {
  using StagePass::StagePass;
};

struct EstimateLatencyPass
    : WithLoweringOptions<impl::EstimateLatencyPassBase<EstimateLatencyPass>> {
  using WithLoweringOptions::WithLoweringOptions;

  LogicalResult runWith(const Chip &chip,
                        const LoweringOptions &options) override {
    ModuleOp module = getOperation();
    if (!llvm::is_contained({"auto", "true", "false"}, table.getValue()))
      return emitError(module.getLoc())
             << "table is '" << table << "', but must be auto, true or false";
    FailureOr<Estimate> estimate =
        estimateLatency(module, chip, options, exact);
    if (failed(estimate))
      return failure();
    annotate(module, *estimate);
    if (table == "true" || (table == "auto" && llvm::errs().is_displayed()))
      writeTable(estimate->report, llvm::errs());
    if (reportPath.empty())
      return success();
    llvm::Error error = llvm::writeToOutput(reportPath, [&](raw_ostream &os) {
      writeJson(estimate->report, os);
      return llvm::Error::success();
    });
    return error ? emitError(module.getLoc(),
                             "cannot write the report: " +
                                 llvm::toString(std::move(error)))
                 : success();
  }
};
} // namespace

} // namespace mlir::ascend
