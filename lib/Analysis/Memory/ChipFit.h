// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that a tile program asks only for what a chip has.

#ifndef ASCEND_ANALYSIS_MEMORY_CHIPFIT_H
#define ASCEND_ANALYSIS_MEMORY_CHIPFIT_H

#include "MemoryPlan.h"

namespace mlir::ascend {

/// Reports each core, path, type, flag id and byte of buffer that `launch`
/// needs and `chip` lacks. Gives the buffers' addresses if there is none.
FailureOr<MemoryPlan> checkFit(LaunchOp launch, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_MEMORY_CHIPFIT_H
