// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shows a chip with all that it inherits.

#ifndef ASCEND_TARGET_CHIPFIGURES_H
#define ASCEND_TARGET_CHIPFIGURES_H

#include "ascend/Target/Chip.h"

namespace mlir::ascend {

/// Writes a JSON object with every figure by its dotted key.
void writeFigures(Chip chip, llvm::raw_ostream &os);

} // namespace mlir::ascend

#endif // ASCEND_TARGET_CHIPFIGURES_H
