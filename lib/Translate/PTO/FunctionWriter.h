// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the kernels of a function, and the calls that launch them.

#ifndef ASCEND_TRANSLATE_PTO_FUNCTIONWRITER_H
#define ASCEND_TRANSLATE_PTO_FUNCTIONWRITER_H

#include "Analysis/Translate/HostWalker.h"
#include "Code.h"

namespace mlir::ascend::pto {

class FunctionWriter : public HostWalker {
public:
  FunctionWriter(func::FuncOp function, const Chip &chip)
      : HostWalker(chip), function(function),
        name(toIdentifier(function.getName())) {}

  /// Follows the function. The others then write what it has found.
  LogicalResult run();
  bool usesBF16() const { return hasBF16; }
  void writeKernels(raw_ostream &os) const { os << kernels; }
  /// `prepare_NAME` for the work on weights, and `launch_NAME` for the rest.
  void writeLaunchers(raw_ostream &os) const;
  /// `measurement` is the line for `./dev fit`, up to its time.
  LogicalResult writeMain(StringRef measurement, raw_ostream &os);

private:
  /// Memory that the caller gives.
  struct Allocation {
    std::string name;
    int64_t bytes = 0;
    Value value;
  };

  LogicalResult visitLaunch(LaunchOp launch, const KernelProgram &kernel,
                            int64_t) override;
  LogicalResult visitBuffer(Value value, uint32_t id) override;
  LogicalResult visitUnmodelled(Operation *op, StringRef reason) override;
  LogicalResult visitCollective(CollectiveOpInterface op, int64_t) override {
    return visitUnmodelled(op, "the file is for one card");
  }
  LogicalResult visitLoad(memref::LoadOp load) override {
    return visitUnmodelled(load,
                           "the host does not read results between launches");
  }
  LogicalResult visitUnknownBranch(scf::IfOp branch,
                                   function_ref<LogicalResult(bool)>) override {
    return visitUnmodelled(branch, "its condition depends on data");
  }
  bool mayFoldLoops() const override { return false; }
  Purpose getPurpose() const override { return Purpose::Emitting; }

  FailureOr<std::string> writeKernel(LaunchOp launch,
                                     const KernelProgram &kernel,
                                     ArrayRef<const sim::Buffer *> globals);
  FailureOr<std::string> describeArray(Value value, StringRef contents = "");
  LogicalResult writeConstants(CodeWriter &code);

  func::FuncOp function;
  std::string name;
  std::vector<Allocation> allocations;
  /// By buffer: its allocation.
  DenseMap<uint32_t, size_t> allocationOf;
  std::optional<size_t> workspace;
  /// The name of each distinct kernel, by its text.
  llvm::StringMap<std::string> kernelNames;
  std::string kernels;
  SmallVector<std::string> preparations, launches;
  bool hasBF16 = false;
};

} // namespace mlir::ascend::pto

#endif // ASCEND_TRANSLATE_PTO_FUNCTIONWRITER_H
