// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the code of one kind of core as the body of a C++ function.

#ifndef ASCEND_TRANSLATE_PTO_PARTWRITER_H
#define ASCEND_TRANSLATE_PTO_PARTWRITER_H

#include "Analysis/Translate/KernelProgram.h"
#include "Code.h"

namespace mlir::ascend::pto {

/// The block's index is called `block`, and `getPointer` names a buffer in GM.
LogicalResult
writePart(CodeWriter &code, const Chip &chip, const KernelProgram &kernel,
          const sim::Stream &stream,
          function_ref<std::string(const sim::Buffer &)> getPointer);

/// Such as "add.mlir:12"; empty if the location has no line.
std::string describeLine(Location loc);

} // namespace mlir::ascend::pto

#endif // ASCEND_TRANSLATE_PTO_PARTWRITER_H
