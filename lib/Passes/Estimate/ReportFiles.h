// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The files that the estimate pass writes.

#ifndef ASCEND_PASSES_ESTIMATE_REPORTFILES_H
#define ASCEND_PASSES_ESTIMATE_REPORTFILES_H

#include "ascend/Report/Report.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ascend {

/// Writes the JSON report and the profile; either path may be empty. Under
/// --split-input-file, they also hold the earlier parts of the file.
LogicalResult writeReportFiles(ModuleOp module, report::Report report,
                               const Chip &chip, StringRef reportPath,
                               StringRef profileFolder);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_REPORTFILES_H
