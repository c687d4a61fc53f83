// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the scheduled HIVM of a Triton kernel into tile IR.

#ifndef ASCEND_TRANSLATE_HIVM_HIVM_H
#define ASCEND_TRANSLATE_HIVM_HIVM_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ascend {

struct HivmOptions {
  /// As in `8,4`: the blocks along up to three axes.
  std::string grid;
  /// As in `arg7:8388608,arg8:0.5,arg4:3/5/8`: scalars, and what integer
  /// pointers point to.
  std::string arguments;
  std::string soc;
};

/// Takes the generic form. `context` must not know the `dlti` dialect, whose
/// syntax has changed since the vendor's MLIR. Null after an error.
OwningOpRef<ModuleOp> importHivm(llvm::MemoryBufferRef source,
                                 const HivmOptions &options,
                                 MLIRContext &context);

} // namespace mlir::ascend

#endif // ASCEND_TRANSLATE_HIVM_HIVM_H
