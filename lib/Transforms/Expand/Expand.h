// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites portable tile IR into the instructions that one chip has.

#ifndef ASCEND_TRANSFORMS_EXPAND_EXPAND_H
#define ASCEND_TRANSFORMS_EXPAND_EXPAND_H

#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// Expands every launch in `module`, whether or not it has flags and addresses.
/// What has no expansion stays, for checkFit to refuse.
LogicalResult expandInstructions(ModuleOp module, const Chip &chip);

/// The same for a launch that has yet to get its addresses and flags, and whose
/// bias the chip takes as it is.
void expandSequentialLaunch(LaunchOp launch, const Chip &chip);

/// Creates a launch, before `user`, that converts all of `source` into
/// `target`.
LaunchOp createWideningLaunch(LaunchOp user, Value source, Value target,
                              const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_EXPAND_EXPAND_H
