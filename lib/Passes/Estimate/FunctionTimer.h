// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times the launches of one function, in order.

#ifndef ASCEND_PASSES_ESTIMATE_FUNCTIONTIMER_H
#define ASCEND_PASSES_ESTIMATE_FUNCTIONTIMER_H

#include "Analysis/Translate/HostWalker.h"
#include "Profiler.h"
#include "Sim/Collectives/Streams.h"
#include "Sim/Timing/KnownTimings.h"
#include "Support/Progress.h"
#include "Target/Topology.h"
#include "ascend/Passes/Estimate.h"

namespace mlir::ascend {

/// Walks the lowered copy, and charges the time to the original's ops.
class FunctionTimer : public HostWalker {
public:
  /// Time that one launch spends on one op.
  struct Charge {
    Operation *op;
    Estimate::Latency latency;
  };
  struct Result {
    report::Function function;
    std::vector<Charge> charges;
    /// The op of each unmodelled entry.
    SmallVector<Operation *> unmodelled;
    /// The ops at which the host waits for an element.
    SetVector<Operation *> hostReads;
    /// The launches that were too long to be checked to their end.
    SetVector<Operation *> partlyChecked;
    /// For each kernel; without a kind where the profiler has nothing.
    std::vector<Profiler::Entry> entries;
  };

  /// `topology` may be null if the function runs on one card.
  FunctionTimer(const Chip &chip, const Topology *topology,
                const SearchOptions &search, const TimingOptions &options,
                Profiler &profiler)
      : HostWalker(chip), topology(topology), warm(search.warm),
        options(options), profiler(profiler),
        timer(chip, search.timings.get(), profiler.isActive()) {
    rank = options.rank;
  }
  /// If `isSharded`, the source's sizes are not those of one card.
  FailureOr<Result> run(func::FuncOp function, int64_t ranks, bool isSharded);

private:
  LogicalResult visitLaunch(LaunchOp launch, const KernelProgram &kernel,
                            int64_t repeats) override;
  LogicalResult visitCollective(CollectiveOpInterface op,
                                int64_t repeats) override;
  LogicalResult
  visitFoldedIteration(int64_t times,
                       function_ref<LogicalResult()> walkBody) override;
  LogicalResult visitUnmodelled(Operation *op, StringRef reason) override;
  LogicalResult visitBuffer(Value value, uint32_t id) override;
  LogicalResult
  visitUnknownBranch(scf::IfOp branch,
                     function_ref<LogicalResult(bool)> walkSide) override;
  LogicalResult visitLoad(memref::LoadOp load) override;
  bool runsSetup() const override { return false; }

  /// Warns of a fault in the schedule of a kernel that the user wrote.
  void warnOfFaults(LaunchOp launch, const KernelProgram &kernel);

  llvm::Expected<sim::Timing>
  simulate(const sim::Program &program,
           std::shared_ptr<const sim::Detail> &detail);
  void landInL2(uint32_t id);
  void reuseCarriedBuffer(memref::AllocOp alloc, uint32_t id);
  /// Returns the buffer as the streams see it.
  sim::Streams::Access noteAccess(uint32_t id, bool reads, bool writes);
  /// Schedules the kernel, and returns its place in the report.
  size_t addKernel(Operation *op, report::Kernel kernel,
                   ArrayRef<sim::Streams::Access> accesses,
                   Profiler::Entry entry = {});
  /// Charges the collectives that run while the compute stream stands still.
  void expose(double from, double to);
  void charge(LaunchOp launch, const KernelProgram &kernel,
              const report::Kernel &timed, size_t index);
  void chargeInstructions(const KernelProgram &kernel,
                          const report::Kernel &timed, size_t index);

  /// All that the walk has done, so that it can try both sides of a branch.
  struct State : Result {
    sim::L2State l2;
    DenseSet<uint32_t> usedBuffers;
    DenseMap<Operation *, SmallVector<uint32_t, 2>> carriedBuffers;
    double plannedBytes = 0;
    /// For each launch, its latest entry among the kernels.
    DenseMap<Operation *, size_t> latestEntries;
    sim::Streams streams;
    /// The collectives that the compute stream has not passed.
    struct Running {
      size_t kernel;
      double start, end, repeats;
    };
    std::vector<Running> running;
  };

  const Topology *topology;
  bool warm, hasSourceSizes = true;
  const TimingOptions &options;
  Profiler &profiler;
  sim::LaunchTimer timer;
  Progress progress{"launches timed"};
  State state;
  DenseMap<uint32_t, Value> bufferValues;
  DenseSet<Operation *> warned;
  /// The hashes of the programs in which the checker has found nothing.
  DenseSet<uint64_t> soundPrograms;
  DenseMap<Operation *, size_t> collectiveNumbers;
};

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_FUNCTIONTIMER_H
