// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives kernels their advice and their timelines, once for all that are equal.

#ifndef ASCEND_PASSES_ESTIMATE_PROFILER_H
#define ASCEND_PASSES_ESTIMATE_PROFILER_H

#include "Passes/Advice/Advice.h"

namespace mlir::ascend {

class Profiler {
public:
  /// What equal launches share.
  struct Kind {
    std::vector<Finding> findings;
    /// Kept only for a timeline.
    std::optional<KernelProgram> kernel;
    sim::L2State l2;
  };

  /// A launch in a report.
  struct Entry {
    LaunchOp launch;
    const Kind *kind = nullptr;
  };

  Profiler(const Chip &chip, bool advises, bool keepsTimelines)
      : chip(chip), advises(advises), keepsTimelines(keepsTimelines) {}

  bool isActive() const { return advises || keepsTimelines; }
  Entry examine(const TimedLaunch &timed);
  /// Adds the entry's advice to `kernel`, and with `remarks` emits it as such.
  void advise(const Entry &entry, report::Kernel &kernel, bool remarks) const;
  /// Gives a timeline to the first kernel of each of the slowest kinds.
  void addTimelines(ArrayRef<std::pair<Entry, report::Kernel *>> kernels) const;

private:
  const Chip &chip;
  bool advises, keepsTimelines;
  /// By the user's launch, or the generated one's tiling and ops, and by the
  /// simulation's figures.
  std::map<std::tuple<const void *, const void *, double, double>, Kind> kinds;
};

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_PROFILER_H
