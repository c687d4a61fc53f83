// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering, as its passes give it to a user.

#ifndef ASCEND_PASSES_LOWER_H
#define ASCEND_PASSES_LOWER_H

#include "ascend/Conversion/Lowering.h"

namespace mlir::ascend {

/// As lowerModule. It also drops stale estimates, records the format and `soc`,
/// if that is not empty, and warns of each op that is left.
LogicalResult lowerForUser(ModuleOp module, const Chip &chip, StringRef soc,
                           const LoweringOptions &options, Stage last,
                           Stage first = Stage::Imported);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_LOWER_H
