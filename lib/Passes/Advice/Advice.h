// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds what holds a kernel back. docs/analysis.md gives the rules.

#ifndef ASCEND_PASSES_ADVICE_ADVICE_H
#define ASCEND_PASSES_ADVICE_ADVICE_H

#include "Analysis/Translate/KernelProgram.h"
#include "Sim/Timing/Detail.h"
#include "Sim/Timing/Simulator.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend {

/// A kernel that took more instructions to simulate is not simulated again for
/// advice.
inline constexpr int64_t kMaxRetimed = 5'000'000;

/// A launch that has just been timed, with all that it takes to time it again.
struct TimedLaunch {
  LaunchOp launch;
  const KernelProgram &kernel;
  const ValueLowering &host;
  const Chip &chip;
  /// As the launch found it.
  const sim::L2State &l2;
  bool exact;
  const sim::Timing &timing;
  const sim::Detail &detail;
};

struct Finding {
  std::string kind, text;
  /// The op of the kernel that it is about; null for the whole launch.
  Operation *op = nullptr;
  std::optional<double> gainUs;
};

/// The pipe that holds the kernel back. No advice is about another.
sim::Lane findBoundLane(const sim::Timing &timing);

/// What the simulation's own figures show.
std::vector<Finding> diagnose(const TimedLaunch &timed);

/// What shows when a changed kernel is simulated.
std::vector<Finding> tryChanges(const TimedLaunch &timed);

/// By space, the bytes that a program takes on one core.
std::array<int64_t, kNumSpaces> getBufferBytes(const sim::Program &program);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ADVICE_ADVICE_H
