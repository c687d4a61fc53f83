// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each core does, step by step, before any of it has a time.

#ifndef ASCEND_LIB_SIM_TRACE_H
#define ASCEND_LIB_SIM_TRACE_H

#include "ascend/Sim/Cost.h"
#include "ascend/Sim/L2Cache.h"

namespace mlir::ascend::sim {

/// An instruction with given sizes and flag id. Steps share these.
struct Variant {
  const Instruction *instruction = nullptr;
  Cost cost;
  /// Scalar time to reach and issue it.
  double issueCycles = 0;
  int64_t flagId = 0;
};

struct Step {
  uint32_t variant = 0;
  /// A GM transfer's entry in `Traces::pools`.
  uint32_t pool = 0;
  /// The innermost sample that holds the step.
  uint32_t sample = 0;

  bool operator==(const Step &) const = default;
};

/// Iterations that stand for themselves and for `repeats` skipped stretches.
struct Sample {
  uint32_t parent = 0;
  int64_t repeats = 0;

  bool operator==(const Sample &) const = default;
};

struct Trace {
  std::vector<Step> steps;
  /// Sample 0 is the whole trace. Parents come before their children.
  std::vector<Sample> samples = {{}};

  bool operator==(const Trace &) const = default;

  /// How many times each sample's own steps really run.
  std::vector<double> getWeights() const {
    std::vector<double> weights = {1};
    for (size_t index = 1; index < samples.size(); ++index)
      weights.push_back(weights[samples[index].parent] *
                        (1.0 + samples[index].repeats));
    return weights;
  }
};

/// The traffic of one instruction over all cores that run it side by side.
/// They wait for the same fills, so they share its misses evenly.
struct Pool {
  double bytes = 0, missBytes = 0, writeBackBytes = 0;

  double getMissShare() const {
    return bytes ? std::min(1.0, missBytes / bytes) : 0;
  }
  double getMemoryShare() const {
    return bytes ? getMissShare() + writeBackBytes / bytes : 0;
  }
};

struct Traces {
  std::vector<Trace> cores;
  std::vector<Variant> variants;
  std::vector<Pool> pools = {{}};
  /// By buffer.
  std::vector<Traffic> traffic;
};

/// Walks all cores side by side, sending their GM accesses through `l2`.
llvm::Expected<Traces> recordTraces(const Program &program, const Chip &chip,
                                    L2Cache &l2, bool foldLoops);

} // namespace mlir::ascend::sim

#endif // ASCEND_LIB_SIM_TRACE_H
