// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order that flags and barriers force on instructions, as vector clocks.

#ifndef ASCEND_ANALYSIS_CHECK_HAPPENSBEFORE_H
#define ASCEND_ANALYSIS_CHECK_HAPPENSBEFORE_H

#include "Sim/Program/Flags.h"
#include "Sim/Program/Walker.h"
#include <deque>
#include <map>
#include <memory>

namespace mlir::ascend {

/// One execution of an instruction.
struct Event {
  int core = 0;
  Pipe pipe = Pipe::Scalar;
  /// Its place among those of its core and pipe, from 1.
  int64_t number = 0;
  const sim::Instruction *instruction = nullptr;
  /// The number of blocks that its core has run before.
  int round = 0;
};

class HappensBefore {
public:
  using Reporter = llvm::function_ref<void(sim::Fault)>;

  HappensBefore(const sim::Program &program, const Chip &chip, Reporter report)
      : program(program), chip(chip), report(report),
        cores(program.getNumCores()) {}

  /// Comes when an instruction is issued but cannot run yet.
  void queue(int core, const sim::Issued &issued);
  /// Comes when an instruction runs. Reports a flag that may be set twice.
  Event run(int core, const sim::Issued &issued);
  /// Whether `earlier` is sure to be complete when `latest` starts.
  bool isComplete(const Event &earlier, const Event &latest) const;
  /// Reports flags that are left set.
  void finish();

private:
  /// For each pipe, the last event that is known to be complete.
  struct Clock {
    std::array<int64_t, kNumPipes> own = {};
    /// The same for the scalar pipe's stores, which unlike its loads may be
    /// under way when it issues further work.
    int64_t stores = 0;
    /// The same for all cores. It changes only at a cross-core wait, so of two
    /// on one core the later holds everything in the earlier.
    std::shared_ptr<const std::vector<int64_t>> others;
    int64_t othersVersion = 0;

    void join(const Clock &other);
  };
  struct Flag {
    std::deque<Clock> pending;
    Event lastSet, lastWait;
    int64_t id = 0;
    /// The sets less the waits that have been issued; and for each set that has
    /// not run, whether all before it had their waits by then.
    int64_t unawaited = 0;
    std::deque<bool> followsWait;
  };
  struct Channel {
    std::vector<std::vector<int64_t>> sets;
    std::vector<Event> waits;
    Event lastSet;
    int64_t id = 0;
  };
  struct Core {
    std::array<Clock, kNumPipes> clocks;
    std::array<int64_t, kNumPipes> counts = {};
    /// The scalar clock as it was when each queued instruction was issued.
    std::array<std::deque<Clock>, kNumPipes> queued;
    std::map<unsigned, Flag> flags;
    std::map<unsigned, Channel> channels;
    /// The first instruction of the vector function that is running.
    int64_t functionStart = 0;
    int round = 0;
  };

  bool knows(const Clock &clock, int core, const Event &event) const;
  void noteIssue(int core, const sim::Issued &issued);
  void set(const Event &event, Clock signal, int64_t id);
  void crossSet(const Event &event, const Clock &signal, int64_t id);
  void crossWait(const Event &event, Clock &clock, int64_t id);

  const sim::Program &program;
  const Chip &chip;
  Reporter report;
  std::vector<Core> cores;
};

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_CHECK_HAPPENSBEFORE_H
