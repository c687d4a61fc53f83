// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What boards have shown of an estimate's kinds of kernel and of its chip.

#ifndef ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H
#define ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H

#include "ascend/Dialect/Ascend.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend {

/// Says how the kernel's estimate goes beyond the measurements, if it does.
std::string findLackOfEvidence(const report::Kernel &kernel, LaunchOp launch,
                               const Chip &chip);

/// Gives the function's kernels their typical errors. `launches` has the op of
/// each, or null for a collective.
void addTypicalErrors(report::Function &function, ArrayRef<LaunchOp> launches,
                      const Chip &chip, StringRef topology);

} // namespace mlir::ascend

#endif // ASCEND_LIB_PASSES_ESTIMATE_EVIDENCE_H
