// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module.

#ifndef ASCEND_PASSES_PARSE_H
#define ASCEND_PASSES_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ascend {

/// Fails on text that is known to crash upstream's parser: deep nesting, and
/// some mistakes in common ops.
LogicalResult checkParsable(llvm::MemoryBufferRef source, MLIRContext &context);

/// Takes text or bytecode, and calls `checkParsable` first.
OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_PARSE_H
