// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The events of one kernel, cut down to what can be drawn.

#ifndef ASCEND_REPORT_TIMELINE_H
#define ASCEND_REPORT_TIMELINE_H

#include "Sim/Timing/Simulator.h"

namespace mlir::ascend::report {

/// Times are in nanoseconds from the start of the kernel, which is its launch.
struct Timeline {
  enum class Kind : uint8_t { Work, Set, Wait, Barrier };

  struct Lane {
    /// As the vendor's tools name it, such as "core3.veccore1".
    std::string core;
    Pipe pipe;
  };
  struct Instruction {
    std::string name, location;
    Kind kind = Kind::Work;
  };
  /// Those of one lane never overlap.
  struct Span {
    uint32_t lane, instruction;
    int64_t start, end, bytes;
    /// For a wait, the span of the set that let it pass, if that is shown.
    int32_t set;
    bool isCritical;
  };

  std::vector<Lane> lanes;
  std::vector<Instruction> instructions;
  /// By their start.
  std::vector<Span> spans;
  /// Stretches whose events are left out.
  std::vector<std::pair<int64_t, int64_t>> gaps;
  /// What is left out, in words.
  std::vector<std::string> notes;
};

struct TimelineLimits {
  /// A kernel of more instructions is drawn as it was folded.
  double unfolded;
  size_t spans;
};

/// Simulates `program` again, from `l2`. `timing` is what it gave the first
/// time, and `describe` gives the name and the location of an op.
Timeline
recordTimeline(const sim::Program &program, const Chip &chip,
               const sim::L2State &l2, const sim::Timing &timing,
               TimelineLimits limits,
               llvm::function_ref<Timeline::Instruction(sim::Origin)> describe);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_TIMELINE_H
