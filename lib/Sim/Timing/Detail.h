// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a simulation tells besides its totals, to those who ask.

#ifndef ASCEND_SIM_TIMING_DETAIL_H
#define ASCEND_SIM_TIMING_DETAIL_H

#include "Sim/Cost/Cost.h"
#include "ascend/Sim/Timing.h"

namespace mlir::ascend::sim {

/// One execution of an instruction. Times are in cycles.
struct Event {
  /// A core, and a place among its events.
  using Place = std::pair<int32_t, int32_t>;
  static constexpr Place kNowhere = {-1, -1};

  uint32_t instruction = 0;
  int32_t flagId = 0;
  int64_t bytes = 0;

  /// When the scalar unit had it ready, and when that could go on.
  double ready = 0, issued = 0;
  /// What it adds to its pipe's time, so events of one pipe never overlap.
  double start = 0, end = 0;
  /// For a wait, the set that let it pass.
  Place set = kNowhere;
  /// It, or the scalar work that led to it, is on the critical path.
  bool isCritical = false, isIssueCritical = false;
};

struct Detail {
  /// Events are recorded unless there would be more than this.
  size_t maxEvents = 0;

  std::vector<CoreTiming> cores;
  /// For each instruction, the cost of its most frequent execution.
  std::vector<Cost> typicalCosts;
  /// For each core, the one whose events it shares.
  std::vector<int> leaders;
  /// By leader, in program order, without the stretches that were folded. Empty
  /// if none were recorded.
  std::vector<std::vector<Event>> events;
};

/// Marks the chain of events that decides when the kernel ends.
void markCriticalPath(const Program &program, const Chip &chip, Detail &detail);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_DETAIL_H
