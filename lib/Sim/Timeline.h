// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the steps of all cores their times.

#ifndef ASCEND_LIB_SIM_TIMELINE_H
#define ASCEND_LIB_SIM_TIMELINE_H

#include "Trace.h"

namespace mlir::ascend::sim {

/// In cycles, skipped iterations included.
struct CoreTimes {
  double end = 0;
  std::array<double, kNumPipes> pipeBusy = {};
  /// By instruction.
  std::vector<double> instructionBusy;
};

/// `leaders` gives, for each core, the first that behaves like it. Only leaders
/// are simulated, and only their entries in the result are filled in.
llvm::Expected<std::vector<CoreTimes>> runTimeline(const Program &program,
                                                   const Chip &chip,
                                                   const Traces &traces,
                                                   llvm::ArrayRef<int> leaders);

} // namespace mlir::ascend::sim

#endif // ASCEND_LIB_SIM_TIMELINE_H
