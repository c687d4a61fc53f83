// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tile code of a kernel, written once for all that are equal to it.

#ifndef ASCEND_CONVERSION_TOTILE_WRITTENKERNEL_H
#define ASCEND_CONVERSION_TOTILE_WRITTENKERNEL_H

#include "Kernels/Search/TilingSearch.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

class WrittenKernel {
public:
  /// A buffer or a scalar that the code takes.
  struct Parameter {
    Type type;
    /// Among the kernel's inputs and then its results; nothing for a buffer
    /// that the emitter has asked for.
    std::optional<size_t> place;
    ElementsAttr contents;
    /// It is a copy of that input in f32.
    bool isWidened = false;
  };

  /// Changes nothing in the kernel's function, so it may run on any thread.
  WrittenKernel(KernelOp kernel, const Chip &chip, TilingSearch &search);

  bool fits() const { return static_cast<bool>(launch); }
  /// Moves the code into a function, which all its launches will call.
  void share(SymbolTable &symbols);
  /// Creates the launch of `kernel`, with a value for each parameter.
  LaunchOp createLaunch(OpBuilder &builder, KernelOp kernel, ValueRange values);

  SmallVector<Parameter, 4> parameters;
  /// The launches that are still to be created.
  size_t uses = 0;

private:
  SmallVector<Value> getStandIns() const;

  const Chip &chip;
  std::unique_ptr<EmittedKernel> emitted;
  OwningOpRef<LaunchOp> launch;
  func::FuncOp shared;
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_TOTILE_WRITTENKERNEL_H
