// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks the way in which a program is recorded.

#include "Recorders.h"

namespace mlir::ascend::sim {

llvm::Expected<Traces> record(const Program &program, const Chip &chip,
                              L2Cache &l2, bool exact) {
  if (exact)
    return recordSteps(program, chip, l2, /*foldLoops=*/false, kMaxSteps);
  int64_t stepLimit = isOversized(program, chip) ? kMaxStepsOfHuge : kMaxSteps;
  if (std::optional<Traces> traces = recordTasks(program, chip, l2, stepLimit))
    return std::move(*traces);
  return recordSteps(program, chip, l2, /*foldLoops=*/true, stepLimit);
}

} // namespace mlir::ascend::sim
