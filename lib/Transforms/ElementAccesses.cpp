// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes upstream's loads and stores in a kernel as the scalar pipe's.

#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend {

void adoptElementAccesses(LaunchOp launch) {
  bool isInHelper = false;
  walkWithCallees(launch, [&](Operation *op) {
    isInHelper |=
        isa<memref::LoadOp, memref::StoreOp>(op) && !launch->isAncestor(op);
  });
  if (isInHelper)
    inlineCalls(launch);
  auto canReach = [](Operation *op, MemRefType type) {
    std::optional<ElementKind> element = findElementKind(type);
    return element && !isSubByte(*element) && type.isStrided() &&
           (getSpace(type) == MemorySpace::UB
                ? getCoreKind(op) == CoreKind::Vector
                : !type.getMemorySpace());
  };
  IRRewriter rewriter(launch);
  launch.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load && canReach(op, load.getMemRefType()))
      rewriter.replaceOpWithNewOp<LoadOp>(op, load.getType(), load.getMemRef(),
                                          load.getIndices(), Value());
    else if (auto store = dyn_cast<memref::StoreOp>(op);
             store && canReach(op, store.getMemRefType()))
      rewriter.replaceOpWithNewOp<StoreOp>(
          op, store.getValue(), store.getMemRef(), store.getIndices());
  });
}

} // namespace mlir::ascend
