// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that lower tensor ops, and the one that estimates them.

#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Lower.h"
#include "ascend/Passes/Passes.h"
#include "ascend/Report/Profile.h"
#include "ascend/Target/OutputFile.h"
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
  registerShardingModels(registry);
}

LogicalResult lowerForUser(ModuleOp module, const Chip &chip, StringRef soc,
                           const LoweringOptions &options, Stage last,
                           Stage first) {
  module.walk(
      [](Operation *op) { op->removeAttr(AscendDialect::kLatencyAttr); });
  if (failed(lowerModule(module, chip, options, last, first)))
    return failure();
  Builder builder(module);
  module->setAttr(AscendDialect::kFormatAttr,
                  builder.getI64IntegerAttr(AscendDialect::kFormatVersion));
  // What is chosen for one chip should be estimated on that chip.
  if (!soc.empty())
    module->setAttr(AscendDialect::kTargetAttr, builder.getStringAttr(soc));
  module.walk([](Operation *op) {
    if (auto reason =
            op->getAttrOfType<StringAttr>(AscendDialect::kUnmodelledAttr))
      emitWarning(op->getLoc())
          << op->getName() << " is not lowered: " << reason.getValue();
  });
  return success();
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
    options.direct = this->direct;
    if (llvm::Error error =
            options.parse({this->shapes, this->weights, this->precision,
                           this->tiling, this->l2, this->ranks})) {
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
    return lowerForUser(this->getOperation(), chip, this->soc, options, Last,
                        First);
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
    bool showsTable =
        table == "true" || (table == "auto" && llvm::errs().is_displayed());
    // Advice takes simulations of its own, so it is left out where nobody would
    // see it.
    bool isRead = showsTable || !reportPath.empty() || !profileDir.empty() ||
                  getContext().getRemarkEngine();
    FailureOr<Estimate> estimate = estimateLatency(
        module, chip, options,
        TimingOptions{exact, advice && isRead, !profileDir.empty(), topology,
                      rank == -1 ? std::nullopt
                                 : std::optional<int64_t>(rank)});
    if (failed(estimate))
      return failure();
    annotate(module, *estimate);
    if (showsTable)
      writeTable(estimate->report, llvm::errs());
    if (llvm::Error error = profileDir.empty() ? llvm::Error::success()
                                               : writeProfile(estimate->report,
                                                              chip, profileDir))
      return emitError(module.getLoc(), llvm::toString(std::move(error)));
    if (reportPath.empty())
      return success();
    llvm::Error error = writeOutputFile(
        reportPath, [&](raw_ostream &os) { writeJson(estimate->report, os); });
    return error ? emitError(module.getLoc(),
                             "cannot write the report: " +
                                 llvm::toString(std::move(error)))
                 : success();
  }
};
} // namespace

} // namespace mlir::ascend
