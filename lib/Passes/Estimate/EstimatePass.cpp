// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The pass that estimates a module.

#include "Conversion/Common/ConfiguredPass.h"
#include "Conversion/Common/Remarks.h"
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
    // Advice and the libraries' tilings take simulations of their own, so they
    // are left out where nobody would see them.
    bool writesReport = !reportPath.empty() || !profileDir.empty(),
         isRead = showsTable || writesReport ||
                  wantsAnalysisRemarks(module.getLoc(), "ascend-advice");
    FailureOr<Estimate> estimate = estimateLatency(
        module, chip, options,
        {.exact = exact,
         .advice = advice && isRead,
         .profile = !profileDir.empty(),
         .topology = topology,
         .rank = rank == -1 ? std::nullopt : std::optional<int64_t>(rank),
         .values = values,
         .libraryTilings = writesReport});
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
