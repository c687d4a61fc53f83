// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises loops that work on single elements or on vectors.

#include "Analysis/ElementLoops.h"

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ascend {

/// A loop that reads or sets no more elements is the host's own arithmetic.
static constexpr double kMostHostElements = 256;

/// How often `op` runs in `root`, as far as that is plain to see.
static double countRuns(Operation *op, Operation *root) {
  double runs = 1;
  for (Operation *scope = op; scope != root->getParentOp();
       scope = scope->getParentOp())
    if (auto loop = dyn_cast<LoopLikeOpInterface>(scope))
      runs *= loop.getStaticTripCount().value_or(APInt(1, 1)).roundToDouble();
  return runs;
}

StringRef explainElementLoop(Operation *op) {
  if (!isa<LoopLikeOpInterface>(op))
    return "";
  bool hasVectors = false, hasKernels = false, hasElements = false;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (isa<LaunchOp, linalg::LinalgOp, func::CallOp, CollectiveOpInterface,
            memref::CopyOp>(nested)) {
      hasKernels = true;
      return WalkResult::skip();
    }
    hasVectors |=
        llvm::any_of(nested->getResultTypes(), llvm::IsaPred<VectorType>);
    if (isa<memref::StoreOp, affine::AffineStoreOp, affine::AffineLoadOp>(
            nested))
      hasElements = true;
    else if (isa<memref::LoadOp, tensor::ExtractOp, tensor::InsertOp>(nested))
      hasElements |= countRuns(nested, op) > kMostHostElements;
    else if (!nested->getNumRegions() &&
             !isa_and_nonnull<tensor::TensorDialect>(nested->getDialect()))
      hasKernels |=
          nested->getNumOperands() &&
          llvm::any_of(nested->getResultTypes(), llvm::IsaPred<TensorType>);
    return WalkResult::advance();
  });
  return hasVectors
             ? "it is a loop on vectors; estimate it before it is vectorised"
         : hasElements && !hasKernels ? "it is a loop over single elements; "
                                        "estimate it while it is still linalg"
                                      : "";
}

} // namespace mlir::ascend
