// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds estimates that are faster than anything that a board has shown.

#ifndef ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H
#define ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H

#include "ascend/Dialect/Ascend.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend {

/// Says how the kernel's estimate goes beyond the measurements, if it does.
std::string findLackOfEvidence(const report::Kernel &kernel, LaunchOp launch,
                               const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H
