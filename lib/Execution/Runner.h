// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One run of ascend-run.

#ifndef ASCEND_LIB_EXECUTION_RUNNER_H
#define ASCEND_LIB_EXECUTION_RUNNER_H

#include "ascend/Execution/Run.h"
#include "ascend/Execution/SeededData.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

class Runner {
public:
  Runner(const Chip &chip, const RunOptions &options, raw_ostream &os)
      : chip(chip), options(options), os(os) {}
  LogicalResult run(ModuleOp module);

private:
  LogicalResult createArguments(SeededData &data);
  /// The `number`th of the arrays that the user gives, if there are so many.
  std::optional<llvm::Expected<Array>> readInput(size_t number,
                                                 Type type) const;
  LogicalResult joinOutputs(ArrayRef<SmallVector<Array, 1>> results);
  LogicalResult writeOutputs();
  LogicalResult compare();
  void nameFirstDifference();
  Tolerance getTolerance(Type result) const;

  const Chip &chip;
  const RunOptions &options;
  raw_ostream &os;
  OwningOpRef<ModuleOp> sourceModule, loweredModule, referenceModule;
  func::FuncOp source, lowered, reference;
  /// Those of each rank.
  std::vector<SmallVector<std::optional<Array>, 1>> arguments;
  /// The arguments that are read, and what came out, as whole tensors.
  SmallVector<Array, 1> inputs, outputs;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_EXECUTION_RUNNER_H
