// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each core does, step by step, before any of it has a time.

#ifndef ASCEND_SIM_FOLDING_TRACE_H
#define ASCEND_SIM_FOLDING_TRACE_H

#include "CostTable.h"
#include "Sim/Cost/L2Cache.h"

namespace mlir::ascend::sim {

/// Bounds the time and memory of one simulation.
inline constexpr int64_t kMaxSteps = 40'000'000;
/// The same for a kernel that is oversized, or has too many tasks. Unless that
/// folds at once, it seldom does.
inline constexpr int64_t kMaxStepsOfHuge = 2'000'000;
/// A task that is not walked costs about as much as this many steps.
inline constexpr int64_t kStepsPerTask = 10;

struct Step {
  uint32_t costed = 0;
  /// A GM transfer's entry in `Traces::sharedTraffic`.
  uint32_t shared = 0;
  /// The innermost sample that holds the step.
  uint32_t sample = 0;

  bool operator==(const Step &) const = default;
};

/// Iterations that stand for themselves and for `repeats` skipped stretches.
struct Sample {
  static constexpr int32_t kNoClass = -1;

  uint32_t parent = 0;
  int64_t repeats = 0;
  /// It is one task. Those of a trace are the children of sample 0, in order.
  bool isTask = false;
  /// The skipped tasks that take as long as this one.
  int32_t taskClass = kNoClass;

  bool operator==(const Sample &) const = default;
};

/// How often each of some costed instructions, or task classes, occurs.
using Counts = std::vector<std::pair<uint32_t, double>>;

struct Trace {
  std::vector<Step> steps;
  /// Sample 0 is the whole trace. Parents come before their children.
  std::vector<Sample> samples = {{}};

  bool operator==(const Trace &) const = default;
  /// How many times each sample's own steps really run.
  std::vector<double> getWeights() const;
  Counts countCosted(size_t numCosted) const;
};

/// The traffic of one instruction over all cores that run it side by side.
struct SharedTraffic {
  double bytes = 0, missBytes = 0, writeBackBytes = 0;
  /// All who read a line that is being fetched wait for it, so this counts a
  /// miss once for each of them.
  double waitingBytes = 0;
  /// Of those, the bytes for which more than one core waits.
  double sharedBytes = 0;

  void add(const Traffic &traffic, double readers, double scale = 1) {
    missBytes += scale * traffic.missBytes;
    writeBackBytes += scale * traffic.writeBackBytes;
    waitingBytes += scale * traffic.missBytes * readers;
    sharedBytes +=
        scale * traffic.missBytes * readers * std::clamp(readers - 1, 0.0, 1.0);
  }
  void add(const SharedTraffic &other, double scale) {
    bytes += scale * other.bytes;
    missBytes += scale * other.missBytes;
    writeBackBytes += scale * other.writeBackBytes;
    waitingBytes += scale * other.waitingBytes;
    sharedBytes += scale * other.sharedBytes;
  }
  double getSharedMissShare() const {
    return bytes ? std::min(1.0, sharedBytes / bytes) : 0;
  }
  double getWaitingShare() const {
    return bytes ? std::min(1.0, waitingBytes / bytes) : 0;
  }

  /// The cores share the work of memory evenly, whoever touched a line first.
  /// Each byte that misses counts `conflictFactor` times.
  double getMemoryShare(const Chip &chip, double conflictFactor = 1) const {
    return bytes ? (std::min(missBytes, bytes) * conflictFactor +
                    writeBackBytes * chip.writeBackFactor) /
                       bytes
                 : 0;
  }
};

struct Traces {
  struct Core {
    /// Cores with one trace behave alike.
    uint32_t trace = 0;
    /// By class, the tasks that its trace leaves out; negative for those that
    /// it has too many.
    Counts skipped;

    bool operator==(const Core &) const = default;
  };

  std::vector<Trace> traces;
  std::vector<Core> cores;
  std::vector<CostedInstruction> costedInstructions;
  std::vector<SharedTraffic> sharedTraffic = {{}};
  /// The costed instructions in one task of each class.
  std::vector<Counts> taskClasses;
  /// By buffer.
  std::vector<Traffic> traffic;
  int64_t tasks = 0;

  const Trace &getTrace(int core) const { return traces[cores[core].trace]; }
};

/// The bytes of an operand in GM, as `walker` has just issued it.
Region getRegion(const Program &program, const Walker &walker,
                 const Operand &operand);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_TRACE_H
