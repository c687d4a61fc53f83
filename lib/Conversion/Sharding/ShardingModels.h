// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the sharding models share, and the way around ops that upstream cannot
// partition.

#ifndef ASCEND_CONVERSION_SHARDING_SHARDINGMODELS_H
#define ASCEND_CONVERSION_SHARDING_SHARDINGMODELS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::ascend {

/// For each dimension of a tensor, the loop or the dimension that can be split
/// with it.
using Partners = SmallVector<std::optional<int64_t>>;

/// Builds one rank's version of an op, whose dimensions without a partner stay
/// whole.
struct LocalBuilder {
  int64_t countParts(const shard::Sharding &sharding, size_t dim) const;
  /// Joins the parts of an operand along the dimensions that have no partner.
  Value gather(Value part, const shard::Sharding &sharding,
               const Partners &partners) const;
  /// Takes the rank's part of a result along those.
  Value slice(Value whole, const shard::Sharding &sharding,
              const Partners &partners) const;

  Operation *op;
  SymbolTableCollection &symbols;
  OpBuilder &builder;
};

/// Puts each op that upstream would refuse, or get wrong, into an
/// `ascend.kernel` without a name. Partitioning takes it out again, split along
/// the loops that allow that. The function does not verify meanwhile.
LogicalResult wrapUnpartitionableOps(func::FuncOp function);
void attachWrapperModel(MLIRContext &context);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_SHARDING_SHARDINGMODELS_H
