// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads a dump of the vendor's compiler, without its dialects.

#ifndef ASCEND_TRANSLATE_HIVM_DUMP_H
#define ASCEND_TRANSLATE_HIVM_DUMP_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ascend::hivm {

/// The kernel in a dump. Its memrefs have our memory spaces, and each other
/// attribute of the vendor's is the string in its brackets.
struct Dump {
  OwningOpRef<ModuleOp> module;
  /// A mixed kernel has both, with the same arguments.
  func::FuncOp cube, vector;
  /// The bytes of GM that each block gets to itself.
  int64_t workspaceBytes = 0;

  static FailureOr<Dump> read(llvm::MemoryBufferRef source,
                              MLIRContext &context);
  func::FuncOp getAnyPart() const { return cube ? cube : vector; }
  StringRef getName() const;
};

/// `vadd` for `hivm.hir.vadd`; the whole name for an op of another dialect.
StringRef getMnemonic(Operation *op);

/// Empty if `op` lacks the attribute.
StringRef getKeyword(Operation *op, StringRef attribute);

/// The operands of one of an op's groups; none if it has no such group.
ValueRange getSegment(Operation *op, size_t number);

/// The bytes from the start of a buffer to its last element, with a bit for
/// each `i1`.
int64_t getSpannedBits(MemRefType type);

} // namespace mlir::ascend::hivm

#endif // ASCEND_TRANSLATE_HIVM_DUMP_H
