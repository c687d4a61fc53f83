// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the steps of all cores their times.

#ifndef ASCEND_SIM_TIMING_TIMELINE_H
#define ASCEND_SIM_TIMING_TIMELINE_H

#include "Detail.h"
#include "Sim/Folding/Trace.h"

namespace mlir::ascend::sim {

/// In cycles, skipped iterations included.
struct Times {
  double end = 0, scalarBusy = 0;
  std::vector<double> instructionBusy;

  void add(const Times &other, double scale);
};

struct TimelineResult {
  /// By core, without its skipped tasks. Only those of leaders are filled in.
  std::vector<Times> cores;
  /// One task of each class, on average.
  std::vector<Times> taskClasses;
};

/// `leaders` gives, for each core, the first that behaves like it. Only leaders
/// are simulated. `events` is empty, or has room for each step of each of them.
llvm::Expected<TimelineResult>
runTimeline(const Program &program, const Chip &chip, const Traces &traces,
            llvm::ArrayRef<int> leaders,
            llvm::MutableArrayRef<std::vector<Event>> events);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_TIMELINE_H
