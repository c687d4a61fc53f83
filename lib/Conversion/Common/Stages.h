// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of the lowering, each on one function.

#ifndef ASCEND_CONVERSION_COMMON_STAGES_H
#define ASCEND_CONVERSION_COMMON_STAGES_H

#include "Kernels/Search/TilingSearch.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::ascend {

/// Brings TOSA and the like to linalg, and resolves sizes.
LogicalResult normalize(func::FuncOp function);
/// The first step of that, which simplifies nothing.
void convertToLinalg(func::FuncOp function);
void convertTosa(func::FuncOp function);
/// The values that replace the results of an "all", an "any" or an argmax; none
/// for another op.
SmallVector<Value> rewriteSlowReduction(linalg::LinalgOp op);
/// Rewrites a copy or a collective that has an empty tensor or a negative
/// stride, and may erase it.
void simplifyMovement(Operation *op);
/// Gives each result of `op` an op of its own, if their maps differ and none
/// needs another. Returns those ops.
SmallVector<linalg::LinalgOp> splitResults(linalg::LinalgOp op);
/// Computes in i64 the indices of a body that 32 bits may not hold.
void widenIndices(linalg::LinalgOp op);

bool hasDynamicSizes(func::FuncOp function);
/// One sweep that makes sizes static where it can. Says whether another may
/// help.
bool resolveSizes(func::FuncOp function);
/// Gives the module's grids the shape `ranks`, if that is not empty, and the
/// module its `ascend.ranks`.
LogicalResult resolveGrids(ModuleOp module, ArrayRef<int64_t> ranks);
/// Runs upstream's partitioner on a function that has sharding annotations.
LogicalResult partition(func::FuncOp function);
/// Rewrites the ops of the shard dialect as ours. Says whether there were any.
bool lowerShardOps(func::FuncOp function);
/// Moves work that does not need a collective ahead of work that does.
void orderForOverlap(func::FuncOp function);

/// Rewrites contractions as `ascend.matmul` between views.
void importContractions(func::FuncOp function, bool hf32);
/// Sets `ascend.setup` on just the ops that work on weights alone.
void markSetup(func::FuncOp function);
bool isWeight(Value value);
/// Whether a weight is known to be one tensor wherever it is used. Exports that
/// give no real data often use one constant for many different weights.
bool hasOwnData(Value weight);

/// Rewrites a convolution as a copy of its windows and a matmul, if that works.
bool importAsExpandedMatmul(linalg::LinalgOp op, bool hf32);
void assignLayouts(func::FuncOp function, const Chip &chip, bool hf32);
/// Rewrites a conversion as upstream ops, and returns them; the last that is
/// not a reshape does the work.
SmallVector<Operation *> decompose(ConvertLayoutOp conversion);

void formKernels(func::FuncOp function, const Chip &chip,
                 const LoweringOptions &options, TilingSearch &search);
/// `changesSaid` has the changes that were warned of already.
LogicalResult chooseTilings(func::FuncOp function, const Chip &chip,
                            TilingSearch &search,
                            llvm::StringSet<> &changesSaid);
/// Whether its tensor arguments and results become buffers. What is still
/// called, recursively, is called with tensors.
bool takesBuffers(func::FuncOp function);
LogicalResult emitKernels(func::FuncOp function, const Chip &chip,
                          SymbolTable &symbols);
/// Gives the buffers between launches addresses in one workspace.
void planWorkspace(func::FuncOp function);

/// Warns of the work that will be dropped, where that is likely a mistake.
void warnOfDeadWork(func::FuncOp function);
void eraseDeadOps(Operation *root);
/// Sets `ascend.staging` on the op that makes `copy` of `source`, if it takes
/// one. Returns `copy`.
Value markStaging(Value copy, Value source);
void markUnmodelled(Operation *op, const Twine &reason);
/// The location of a launch made from `group`, which getShares reads.
Location getLaunchLocation(const OpGroup &group);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_STAGES_H
