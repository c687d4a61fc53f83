// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The pass that estimates a module.

#include "Conversion/Common/ConfiguredPass.h"
#include "ReportFiles.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Passes.h"

namespace mlir::ascend {

#define GEN_PASS_DEF_ESTIMATELATENCYPASS
#include "ascend/Passes/Passes.h.inc"

namespace {
struct EstimateLatencyPass
    : WithOptions<impl::EstimateLatencyPassBase<EstimateLatencyPass>> {
  using WithOptions::WithOptions;

  /// The report has the warnings about the chip too.
  void runOnOperation() override {
    WarningRecorder own(&getContext());
    recorder = &own;
    WithOptions::runOnOperation();
  }

  LogicalResult runConfigured() override {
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
                      rank == -1 ? std::nullopt : std::optional<int64_t>(rank),
                      values});
    if (failed(estimate))
      return failure();
    estimate->report.warnings = recorder->warnings;
    annotate(module, *estimate, soc);
    if (showsTable)
      writeTable(estimate->report, llvm::errs());
    return writeReportFiles(module, std::move(estimate->report), chip,
                            reportPath, profileDir);
  }

  const WarningRecorder *recorder = nullptr;
};
} // namespace

} // namespace mlir::ascend
