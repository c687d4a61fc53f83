// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The estimate, as an analysis that a pass manager caches.

#include "ascend/Passes/LatencyAnalysis.h"
#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend {

LatencyAnalysis::LatencyAnalysis(ModuleOp module) {
  if (FailureOr<Chip> chip = resolveChip(module, ""); succeeded(chip))
    estimate = estimateLatency(module, *chip, {});
}

std::optional<Estimate::Latency> LatencyAnalysis::lookup(Operation *op) const {
  if (!estimate)
    return std::nullopt;
  for (auto [function, totals] :
       llvm::zip_equal(estimate->functions, estimate->report.functions))
    if (function == op)
      return Estimate::Latency{totals.getPipelineUs(), totals.getRooflineUs(),
                               1, totals.getBound()};
  const auto *found = estimate->ops.find(op);
  return found == estimate->ops.end() ? std::nullopt
                                      : std::optional(found->second);
}

} // namespace mlir::ascend
