// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps with an op the tiles that a user's loops cut it into.

#ifndef ASCEND_CONVERSION_COMMON_TILENESTS_H
#define ASCEND_CONVERSION_COMMON_TILENESTS_H

#include "ascend/Kernels/Tiling.h"
#include "mlir/IR/Operation.h"

namespace mlir::ascend {

/// An op's place in a nest of tile loops. It is kept in the op's location,
/// since rewrites pass that on.
struct TileNest {
  /// Equal for the ops of one nest.
  int64_t number = 0;
  /// As KernelPlan::adopt takes them.
  Tiling tiles;

  static std::optional<TileNest> find(Operation *op);
  Location attachTo(Location loc) const;
};

/// Nothing for an op that was in no nest.
inline std::optional<int64_t> findNestNumber(Operation *op) {
  std::optional<TileNest> nest = TileNest::find(op);
  return nest ? std::optional(nest->number) : std::nullopt;
}

/// Locations are not printed, so between pipelines the nests stand in
/// `ascend.nest`.
void writeNestAttributes(Operation *root);
void readNestAttributes(Operation *root);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_TILENESTS_H
