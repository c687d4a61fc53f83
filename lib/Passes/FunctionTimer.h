// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times the launches of one function, in order.

#ifndef ASCEND_LIB_PASSES_FUNCTIONTIMER_H
#define ASCEND_LIB_PASSES_FUNCTIONTIMER_H

#include "ascend/Analysis/HostWalker.h"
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
  };

  FunctionTimer(const Chip &chip, bool warm, bool exact)
      : HostWalker(chip), warm(warm), exact(exact) {}
  FailureOr<Result> run(func::FuncOp function);

private:
  LogicalResult visitLaunch(LaunchOp launch, const KernelProgram &kernel,
                            int64_t repeats) override;
  LogicalResult visitUnmodelled(Operation *op, StringRef reason) override;
  LogicalResult visitBuffer(Value value, uint32_t id) override;
  LogicalResult
  visitUnknownBranch(scf::IfOp branch,
                     function_ref<LogicalResult(bool)> walkSide) override;
  bool runsSetup() const override { return false; }

  void noteBuffers(const sim::Program &program);
  size_t addKernel(LaunchOp launch, report::Kernel kernel);
  void charge(LaunchOp launch, const KernelProgram &kernel,
              const report::Kernel &timed, size_t index);
  void chargeInstructions(const KernelProgram &kernel,
                          const report::Kernel &timed, size_t index);

  /// All that the walk has done, so that it can try both sides of a branch.
  struct State : Result {
    sim::L2State l2;
    DenseSet<uint32_t> usedBuffers;
    double workspaceBytes = 0;
    /// For each launch, its latest entry among the kernels.
    DenseMap<Operation *, size_t> latestEntries;
  };

  bool warm, exact;
  State state;
  DenseMap<uint32_t, Value> bufferValues;
  DenseSet<Operation *> warned;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_PASSES_FUNCTIONTIMER_H
