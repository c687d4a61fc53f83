// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads chip files, following `inherits`.

#ifndef ASCEND_LIB_TARGET_CHIPFILE_H
#define ASCEND_LIB_TARGET_CHIPFILE_H

#include "ascend/Target/Chip.h"

namespace mlir::ascend {

struct BuiltinChipFile {
  llvm::StringLiteral name;
  llvm::StringLiteral text;
};

llvm::ArrayRef<BuiltinChipFile> getBuiltinChipFiles();

/// Reads the chip that `nameOrPath` stands for.
llvm::Expected<Chip> readChip(llvm::StringRef nameOrPath);

/// Whether the file is a chip of its own, not a generation or an alias.
bool describesPart(const BuiltinChipFile &file);

} // namespace mlir::ascend

#endif // ASCEND_LIB_TARGET_CHIPFILE_H
