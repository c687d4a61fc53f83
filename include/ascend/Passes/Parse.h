// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module, for the programs that are not an mlir-opt.

#ifndef ASCEND_PASSES_PARSE_H
#define ASCEND_PASSES_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ascend {

/// Takes text or bytecode. Text that nests deeply enough to overflow the
/// parser's stack is an error.
OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_PARSE_H
