// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Compiles a module on tensors for the CPU, and runs it.

#ifndef ASCEND_EXECUTION_REFERENCE_JIT_H
#define ASCEND_EXECUTION_REFERENCE_JIT_H

#include "Execution/Data/Array.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace mlir::ascend {

/// Readies `context` for upstream's passes and for translation.
void initializeJit(MLIRContext &context);

LogicalResult runPasses(ModuleOp module, StringRef pipeline);

/// LLVM has no f8, so those are stored as f32, which holds all of their values.
Type getStoredType(Type element);

/// A function whose arguments are buffers of static shapes.
class JitFunction {
public:
  static constexpr StringLiteral kName = "ascend_reference";

  /// Lowers `module` in place, with upstream's passes.
  static llvm::Expected<JitFunction> compile(ModuleOp module);
  /// False if it crashed.
  bool run(MutableArrayRef<Array> buffers) const;

private:
  std::shared_ptr<ExecutionEngine> engine;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_JIT_H
