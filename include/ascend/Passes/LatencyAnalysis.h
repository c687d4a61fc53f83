// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The estimate, as an analysis that a pass manager caches.

#ifndef ASCEND_PASSES_LATENCYANALYSIS_H
#define ASCEND_PASSES_LATENCYANALYSIS_H

#include "ascend/Passes/Estimate.h"

namespace mlir::ascend {

/// Estimates a module on its `ascend.target`, and changes nothing. A pass that
/// asks for it calls registerLoweringDialects in its getDependentDialects.
class LatencyAnalysis {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LatencyAnalysis)

  explicit LatencyAnalysis(ModuleOp module);

  /// Null if the estimate failed, which has been reported as an error.
  const Estimate *getEstimate() const {
    return estimate ? &*estimate : nullptr;
  }
  /// What an op costs in one call of its function, or a function's totals.
  /// Nothing for an op that costs nothing, or is not modelled.
  std::optional<Estimate::Latency> lookup(Operation *op) const;

private:
  std::optional<Estimate> estimate;
};

} // namespace mlir::ascend

#endif // ASCEND_PASSES_LATENCYANALYSIS_H
