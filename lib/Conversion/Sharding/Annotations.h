// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sharding annotations, between upstream's propagation and its partitioner.

#ifndef ASCEND_CONVERSION_SHARDING_ANNOTATIONS_H
#define ASCEND_CONVERSION_SHARDING_ANNOTATIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::ascend {

/// For each dimension of a tensor or loop of an op, the axes of the grid that
/// split it.
using Split = SmallVector<SmallVector<shard::GridAxis>>;

inline shard::ShardingOp getSharding(shard::ShardOp annotation) {
  return annotation.getSharding().getDefiningOp<shard::ShardingOp>();
}

Split getSplit(shard::ShardOp annotation);

/// Whether `op` costs nothing to repeat for each of its users.
bool isBlank(Operation *op);

/// Gives the partitioner what it assumes and propagation does not ensure: each
/// tensor is annotated, the tensors of an op agree on how its loops are split,
/// and each resharding is one that it knows.
void completeAnnotations(func::FuncOp function, shard::GridOp grid);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_SHARDING_ANNOTATIONS_H
