// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One run of ascend-run.

#ifndef ASCEND_LIB_EXECUTION_RUNNER_H
#define ASCEND_LIB_EXECUTION_RUNNER_H

#include "Execution/Data/SeededData.h"
#include "Execution/Reference/Reference.h"
#include "Run.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

class Runner {
public:
  Runner(const Chip &chip, const RunOptions &options, raw_ostream &os)
      : chip(chip), options(options), os(os) {}
  LogicalResult run(ModuleOp module);

private:
  LogicalResult checkReference();
  LogicalResult createArguments(SeededData &data);
  LogicalResult executeOnce(bool verify);
  /// The `number`th of the arrays that the user gives, if there are so many.
  std::optional<llvm::Expected<Array>> readInput(size_t number,
                                                 Type type) const;
  LogicalResult joinOutputs(ArrayRef<SmallVector<Array, 1>> results);
  LogicalResult writeOutputs();
  LogicalResult compare(SeededData &data);
  LogicalResult checkOutputTypes();
  /// Says how the outputs differ. `isDecided` gathers, for each, whether the
  /// reference has decided enough of its elements.
  bool judge(const Reference::Outcome &outcome, StringRef style,
             BitVector &isDecided);
  bool checkReach(const Reference &compiled, const BitVector &sides);
  void nameFirstDifference();
  Leeway findLeeway();

  const Chip &chip;
  const RunOptions &options;
  raw_ostream &os;
  OwningOpRef<ModuleOp> sourceModule, loweredModule, referenceModule;
  func::FuncOp source, lowered, reference;
  /// Those of each rank.
  std::vector<SmallVector<std::optional<Array>, 1>> arguments;
  /// The arguments that are read, and what came out, as whole tensors.
  SmallVector<Array, 1> inputs, outputs;
  bool hasMadeUpInputs = false;
  /// The source is linalg on memrefs, whose arguments are all inputs.
  bool isOnBuffers = false;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_EXECUTION_RUNNER_H
