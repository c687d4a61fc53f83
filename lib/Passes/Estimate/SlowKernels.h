// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Points out the generated kernels that are far from what the chip can do.

#ifndef ASCEND_PASSES_ESTIMATE_SLOWKERNELS_H
#define ASCEND_PASSES_ESTIMATE_SLOWKERNELS_H

#include "ascend/Report/Report.h"
#include "ascend/Target/Chip.h"
#include "mlir/IR/Operation.h"

namespace mlir::ascend {

/// Marks those of the function's kernels that are slow and matter, and warns of
/// the slowest of each cause. `launches` has each kernel's, or null.
void markSlowKernels(report::Function &function, ArrayRef<Operation *> launches,
                     const Chip &chip, bool warns);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_SLOWKERNELS_H
