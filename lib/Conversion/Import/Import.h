// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The rewrites that bring a model to linalg on tensors of static shape.

#ifndef ASCEND_CONVERSION_IMPORT_IMPORT_H
#define ASCEND_CONVERSION_IMPORT_IMPORT_H

#include "ascend/Conversion/Options.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ascend {

/// Applies `shapes` and `weights`. Fails on an argument that stays dynamic.
LogicalResult applyArgumentOptions(ModuleOp module,
                                   const LoweringOptions &options);

/// importOps, resolveAllSizes and simplify, for a function that has got new
/// ops.
LogicalResult normalize(func::FuncOp function);

/// Brings TOSA and the like to linalg, and simplifies nothing.
void convertToLinalg(func::FuncOp function);

/// The same, but it also refuses huge sizes, and flattens bodies.
LogicalResult importOps(func::FuncOp function);

/// Canonicalizes until no further size becomes static.
LogicalResult resolveAllSizes(func::FuncOp function);

void simplify(func::FuncOp function);

void convertTosa(func::FuncOp function);

/// Writes TOSA's transposed convolutions as plain ones.
void decomposeTosa(func::FuncOp function);

/// Rewrites the scatters, gathers, sorts and scans of TOSA, `tensor` and
/// torch-mlir as ours.
void convertIndexedOps(func::FuncOp function);

/// Rewrites a convolution over an image with zeros between its pixels as one
/// over the pixels alone, if `op` is one.
bool skipInsertedZeros(linalg::LinalgOp op);

class InlinedSum;
/// Rewrites a sum as `ascend.cumsum`, if it is one.
bool matchRunningSum(InlinedSum &sum);

/// The values that replace the results of a reduction that would go step by
/// step, such as a product or an argmax; none if there is no faster way.
SmallVector<Value> rewriteSlowReduction(linalg::LinalgOp op);

class TensorBuilder;
/// What replaces a search for the first place where a test holds; null if `op`
/// is none.
Value findFirstMatchAsMinimum(TensorBuilder &builder, linalg::LinalgOp op);

/// Rewrites a copy or a collective that has an empty tensor or a negative
/// stride, and may erase it.
void simplifyMovement(Operation *op);

/// Gives each result of `op` an op of its own, if their maps differ and none
/// needs another. Returns those ops.
SmallVector<linalg::LinalgOp> splitResults(linalg::LinalgOp op);

/// Computes in i64 the indices of a body that 32 bits may not hold.
void widenIndices(linalg::LinalgOp op);

/// Writes each `arith.scaling_extf` as two extensions and their product.
void expandScalings(Operation *root);

bool hasDynamicSizes(func::FuncOp function);

/// One sweep that makes sizes static where it can. Says whether another may
/// help.
bool resolveSizes(func::FuncOp function);

/// Rewrites a convolution as a copy of its windows and a matmul, if that works.
bool importAsExpandedMatmul(linalg::LinalgOp op, bool hf32);

/// Makes every `from` float in the module a `to`, constants included.
void changeFloatType(ModuleOp module, FloatType from, FloatType to);

/// Makes the module's signed and unsigned integers signless, as `arith` has
/// them. Says whether any tensor had such.
bool dropIntegerSigns(ModuleOp module);

/// Computes both sides of each `scf.if` in a linalg body, and selects.
void flattenBranches(func::FuncOp function);

/// Rewrites complex values as their real and imaginary parts. An argument or a
/// result gets a last dimension of size 2. Says whether there were any.
bool splitComplexValues(func::FuncOp function);

inline bool isDynamicTensor(Type type) {
  return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
}

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_IMPORT_IMPORT_H
