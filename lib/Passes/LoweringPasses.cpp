// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that lower tensor ops, and the one that estimates them.

#include "Lower.h"
#include "Passes/Estimate/ReportFiles.h"
#include "Report/Profile.h"
#include "Support/OutputFile.h"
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
  registerShardingModels(registry);
}

LogicalResult lowerForUser(ModuleOp module, const Chip &chip, StringRef soc,
                           const LoweringOptions &options, Stage last,
                           Stage first) {
  // Import is the same on every chip, so it keeps only one that is asked for.
  bool isAnnotated = false;
  module.walk([&](func::FuncOp function) {
    isAnnotated |= function->hasAttr(AscendDialect::kLatencyAttr);
  });
  if (last > Stage::Imported || !soc.empty() || isAnnotated)
    recordChip(module, soc);
  module.walk(
      [](Operation *op) { op->removeAttr(AscendDialect::kLatencyAttr); });
  if (failed(lowerModule(module, chip, options, last, first)))
    return failure();
  Builder builder(module);
  module->setAttr(AscendDialect::kFormatAttr,
                  builder.getI64IntegerAttr(AscendDialect::kFormatVersion));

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
                                const LoweringOptions &options,
                                const WarningRecorder &recorder) = 0;

  /// A path would swallow the options that follow it after a comma.
  LogicalResult refuseJoinedOptions() {
    std::string given;
    llvm::raw_string_ostream os(given);
    this->printAsTextualPipeline(os);
    SmallVector<StringRef> keys;
    for (StringRef word : llvm::split(StringRef(given).split('{').second, ' '))
      keys.push_back(word.split('=').first);
    for (StringRef key : keys)
      for (StringRef separator : {",", ";"})
        if (StringRef(given).contains((separator + key + "=").str()))
          return emitError(this->getOperation().getLoc())
                 << "'" << separator << key
                 << "=' is inside the value of another option; separate "
                    "options with spaces, as in \"report=r.json soc=910B4\"";
    return success();
  }

  void runOnOperation() final {
    ModuleOp module = this->getOperation();
    if (failed(refuseJoinedOptions()))
      return this->signalPassFailure();
    WarningRecorder recorder(module.getContext());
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
    if (failed(chip) || failed(runWith(*chip, options, recorder)))
      this->signalPassFailure();
  }
};

template <typename Base, Stage First, Stage Last>
struct StagePass : WithLoweringOptions<Base> {
  using WithLoweringOptions<Base>::WithLoweringOptions;

  LogicalResult runWith(const Chip &chip, const LoweringOptions &options,
                        const WarningRecorder &) override {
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

  LogicalResult runWith(const Chip &chip, const LoweringOptions &options,
                        const WarningRecorder &recorder) override {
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
    estimate->report.warnings = recorder.warnings;
    annotate(module, *estimate, soc);
    if (showsTable)
      writeTable(estimate->report, llvm::errs());
    return writeReportFiles(module, std::move(estimate->report), chip,
                            reportPath, profileDir);
  }
};
} // namespace

} // namespace mlir::ascend
