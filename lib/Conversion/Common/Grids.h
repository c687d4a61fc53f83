// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Places in a grid of ranks, which are numbered in row-major order.

#ifndef ASCEND_CONVERSION_COMMON_GRIDS_H
#define ASCEND_CONVERSION_COMMON_GRIDS_H

#include "mlir/Dialect/Shard/IR/ShardOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

inline shard::GridOp findGrid(Operation *user, FlatSymbolRefAttr name) {
  return SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(user, name);
}

/// The place of rank `d0` among those that differ from it only along `axes`.
inline AffineExpr getPlace(shard::GridOp grid, ArrayRef<shard::GridAxis> axes) {
  SmallVector<int64_t> strides = computeStrides(grid.getShape());
  AffineExpr rank = getAffineDimExpr(0, grid.getContext()), place = rank * 0;
  for (shard::GridAxis axis : axes) {
    AffineExpr index = rank.floorDiv(strides[axis]);
    place = place * grid.getShape()[axis] +
            (axis ? index % grid.getShape()[axis] : index);
  }
  return place;
}

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_GRIDS_H
