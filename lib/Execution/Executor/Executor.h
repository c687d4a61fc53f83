// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function of tile programs on the CPU.

#ifndef ASCEND_EXECUTION_EXECUTOR_EXECUTOR_H
#define ASCEND_EXECUTION_EXECUTOR_EXECUTOR_H

#include "Execution/Data/Array.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

struct ExecutionOptions {
  /// Refuse a launch that the schedule checker finds a fault in.
  bool verify = true;
  /// If set, gets the GM buffers that each launch has written.
  std::function<void(LaunchOp, ArrayRef<Array>)> afterLaunch;
};

enum class ArgumentUse : uint8_t { Input, Output, Both };

/// How the launches of `function` use each argument. One that they neither read
/// nor write counts as an input.
FailureOr<SmallVector<ArgumentUse>> getArgumentUses(func::FuncOp function,
                                                    const Chip &chip);

/// `arguments` has an entry for each; an empty one starts unwritten. Gives the
/// function's results, and then the arguments that it wrote. It is an error if
/// any of them comes from unwritten memory.
FailureOr<SmallVector<Array, 1>>
execute(func::FuncOp function, const Chip &chip,
        ArrayRef<std::optional<Array>> arguments,
        const ExecutionOptions &options = {});

/// The same on several cards: `arguments` has those of each rank, and so has
/// the result.
FailureOr<std::vector<SmallVector<Array, 1>>>
executeOnRanks(func::FuncOp function, const Chip &chip,
               ArrayRef<SmallVector<std::optional<Array>, 1>> arguments,
               const ExecutionOptions &options = {});

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_EXECUTOR_EXECUTOR_H
