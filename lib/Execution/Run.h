// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What ascend-run does, from a parsed module to a verdict.

#ifndef ASCEND_EXECUTION_RUN_H
#define ASCEND_EXECUTION_RUN_H

#include "Execution/Data/Array.h"
#include "Execution/Reference/Comparison.h"
#include "ascend/Conversion/Options.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

struct RunOptions {
  LoweringOptions lowering;
  /// The function to run; by default the only one that is not a test driver.
  std::string entry;
  uint64_t seed = 0;
  /// `.npy` files for the arguments that are read, and for the outputs, in
  /// order.
  std::vector<std::string> inputs, outputs;
  /// Where to write the arguments that are read, made up or not.
  std::vector<std::string> savedInputs;
  bool compare = false;
  /// Compare with this module's function instead of the source's own.
  ModuleOp reference;
  /// A relative error, in place of each element's own tolerance.
  std::optional<double> tolerance;
  bool verify = true;
  /// The bytes of `.npy` files, for the arguments after those of `inputs`.
  std::vector<StringRef> inputData;
  /// If set, gets each output.
  std::function<void(const Array &)> takeOutput;
};

/// The function called `name`, or without one the only one that can be meant.
FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name);

/// Lowers `module` where it is above tile level, runs it, and writes what came
/// of it to `os`. Fails on an error, and on a mismatch.
LogicalResult runModule(ModuleOp module, const Chip &chip,
                        const RunOptions &options, raw_ostream &os);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_RUN_H
