// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Leads from lowered ops back to the user's, through their locations.

#ifndef ASCEND_CONVERSION_COMMON_ORIGINS_H
#define ASCEND_CONVERSION_COMMON_ORIGINS_H

#include "Kernels/Nest/Nest.h"
#include "ascend/Target/Chip.h"

namespace mlir::ascend {

/// Gives each op of `copy`, a clone of `original`, a location that leads back
/// to its counterpart through all later rewrites.
void markOrigins(Operation *original, Operation *copy);

/// The original op that a location leads back to. For an op that was inlined,
/// `outermost` picks the call, else the op in the callee.
Operation *findOrigin(Location loc, bool outermost = true);

/// The location of a launch made from `group`, which getShares reads.
Location getLaunchLocation(const OpGroup &group, const Chip &chip);

/// The ops that a generated launch was made from, each with its share of the
/// time.
SmallVector<std::pair<Location, double>> getShares(Location launch);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_ORIGINS_H
