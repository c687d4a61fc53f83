// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Names the user's ops behind the lowered copy's, for reports.

#ifndef ASCEND_PASSES_ADVICE_SOURCEOPS_H
#define ASCEND_PASSES_ADVICE_SOURCEOPS_H

#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// Such as "model.mlir:3:8".
std::string describeLocation(Location loc);

/// The user's op that `op` was made from; for one that was inlined, the op in
/// the callee.
Operation *getSourceOp(Operation *op);

/// Whether the lowering has just made `launch`, and the user does not have it.
inline bool isGenerated(LaunchOp launch) {
  return !isa<LaunchOp>(getSourceOp(launch)) || getSourceOp(launch) == launch;
}

/// The user's op with the largest share of the launch's time, or their launch.
Operation *findMainOp(LaunchOp launch);

std::vector<std::string> getOpNames(LaunchOp launch);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ADVICE_SOURCEOPS_H
