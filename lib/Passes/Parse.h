// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module.

#ifndef ASCEND_PASSES_PARSE_H
#define ASCEND_PASSES_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ascend {

/// Runs `parse`, which gives `source` to upstream's parser and verifier on this
/// thread. Nesting that would overflow the stack, and a crash, become errors.
LogicalResult guardParser(llvm::MemoryBufferRef source, MLIRContext &context,
                          function_ref<void()> parse);

/// Takes text or bytecode.
OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_PARSE_H
