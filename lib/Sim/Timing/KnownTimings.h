// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Simulates each program once for each state of L2 that matters.

#ifndef ASCEND_SIM_TIMING_KNOWNTIMINGS_H
#define ASCEND_SIM_TIMING_KNOWNTIMINGS_H

#include "Detail.h"
#include "Simulator.h"
#include <mutex>

namespace mlir::ascend::sim {

/// One simulation. A buffer's id is its number in the program here, so that it
/// holds for the same program on other buffers.
struct KnownRun {
  L2State before, after;
  Timing timing;
  std::shared_ptr<const Detail> detail;
};

/// The simulations of a tiling search, on one chip. Safe on several threads.
class KnownTimings {
public:
  /// As sim::simulate, and keeps the result.
  llvm::Expected<Timing> simulate(const Program &program, const Chip &chip,
                                  L2State l2);

private:
  friend class LaunchTimer;

  std::mutex mutex;
  std::multimap<uint64_t, KnownRun> runs;
};

/// Times the launches of one function. A launch takes the time of an earlier,
/// equal one if L2 makes next to no difference between them.
class LaunchTimer {
public:
  /// Of `searched`, which may be null, it takes only what it would have found
  /// itself, so its results do not depend on the search.
  LaunchTimer(const Chip &chip, KnownTimings *searched, bool keepsDetail)
      : chip(chip), searched(searched), keepsDetail(keepsDetail) {}

  /// As sim::simulate. `detail` is set if details are kept.
  llvm::Expected<Timing> time(const Program &program, L2State &l2,
                              std::shared_ptr<const Detail> &detail);

private:
  const Chip &chip;
  KnownTimings *searched;
  bool keepsDetail;
  std::map<uint64_t, std::vector<KnownRun>> runs;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_KNOWNTIMINGS_H
