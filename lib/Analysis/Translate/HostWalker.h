// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows a function's host code from launch to launch.

#ifndef ASCEND_ANALYSIS_TRANSLATE_HOSTWALKER_H
#define ASCEND_ANALYSIS_TRANSLATE_HOSTWALKER_H

#include "KernelProgram.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include <map>

namespace mlir::ascend {

/// Evaluates the loops, branches, calls and views around launches. The
/// estimator, the checker and the executor derive from it.
class HostWalker {
public:
  explicit HostWalker(const Chip &chip);
  virtual ~HostWalker() = default;

  /// Gives each memref or tensor argument of static shape a buffer.
  LogicalResult bindArguments(func::FuncOp function);
  LogicalResult walk(func::FuncOp function);

protected:
  /// `repeats` is the number of launches that this one stands for.
  virtual LogicalResult visitLaunch(LaunchOp launch,
                                    const KernelProgram &kernel,
                                    int64_t repeats) = 0;
  /// Comes when what it reads and writes has a buffer.
  virtual LogicalResult visitCollective(CollectiveOpInterface op,
                                        int64_t repeats) {
    return success();
  }
  /// Comes at an iteration that stands for `times` of them; `walkBody` walks
  /// it.
  virtual LogicalResult
  visitFoldedIteration(int64_t times, function_ref<LogicalResult()> walkBody) {
    return walkBody();
  }
  /// Success lets the walk go on without the op.
  virtual LogicalResult visitUnmodelled(Operation *op, StringRef reason) = 0;
  /// Comes when `value` gets the new GM buffer `id`.
  virtual LogicalResult visitBuffer(Value value, uint32_t id) {
    return success();
  }
  /// Comes when the host reads an element of GM, which stays unknown unless
  /// this binds it.
  virtual LogicalResult visitLoad(memref::LoadOp load) { return success(); }
  /// Comes at a branch on a value that is not known; `walkSide` walks one side.
  virtual LogicalResult
  visitUnknownBranch(scf::IfOp branch,
                     function_ref<LogicalResult(bool)> walkSide);
  /// Whether to visit work on weights alone, which runs once and is not timed.
  virtual bool runsSetup() const { return true; }
  virtual Purpose getPurpose() const { return Purpose::Timing; }
  /// Whether one iteration may stand for others that differ only in offsets.
  virtual bool mayFoldLoops() const { return true; }

  const sim::Buffer &getBuffer(uint32_t id) const {
    return values.program.buffers[id];
  }
  /// Hands a limit to visitUnmodelled, and reports any other fault as an error.
  LogicalResult handleFault(const KernelProgram &kernel, llvm::Error fault);

  const Chip &chip;
  ValueLowering values;
  /// The calls that lead to the op being visited.
  SmallVector<Operation *> calls;
  /// The card to follow. Without one, `ascend.rank` is not known.
  std::optional<int64_t> rank;

private:
  LogicalResult walk(Block &block);
  LogicalResult walk(Operation *op);
  LogicalResult walkLaunch(LaunchOp launch);
  llvm::Expected<KernelProgram> translateShared(LaunchOp launch, LaunchOp code);
  LogicalResult walkLoop(scf::ForOp loop);
  LogicalResult walkBranch(scf::IfOp branch);
  LogicalResult walkCall(func::CallOp call);
  LogicalResult walkCollective(CollectiveOpInterface op);
  LogicalResult walkGlobal(Operation *op, SymbolRefAttr name);
  /// Constants, arithmetic and views; the rest is unmodelled.
  LogicalResult walkOther(Operation *op);
  LogicalResult allocate(ValueRange all);
  LogicalResult allocate(Value value);
  LogicalResult skip(Operation *op, const Twine &reason);

  DenseMap<Operation *, MemoryPlan> plans;
  /// A shared launch as it was translated, and the buffer of each argument.
  struct Translated {
    KernelProgram kernel;
    SmallVector<uint32_t> buffers;
  };
  /// By all that a translation takes from the host, but the buffers' ids.
  std::map<std::vector<intptr_t>, Translated> translations;
  DenseMap<Attribute, std::optional<View>> globals;
  /// Those of `calls`.
  DenseSet<Operation *> activeCalls;
  SymbolTableCollection symbols;
  int64_t repeats = 1;
  int64_t launchesLeft, opsLeft;
};

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_TRANSLATE_HOSTWALKER_H
