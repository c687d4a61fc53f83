// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shows a chip with all that it inherits.

#ifndef ASCEND_TARGET_CHIPPARAMETERS_H
#define ASCEND_TARGET_CHIPPARAMETERS_H

#include "ascend/Target/Chip.h"

namespace mlir::ascend {

/// Writes a JSON object with every parameter by its dotted key.
void writeParameters(Chip chip, llvm::raw_ostream &os);

} // namespace mlir::ascend

#endif // ASCEND_TARGET_CHIPPARAMETERS_H
