// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets the buffers between launches share one workspace in GM.

#include "Stages.h"
#include "ascend/Analysis/MemoryPlan.h"

namespace mlir::ascend {

/// Starts each buffer on a line of L2.
static constexpr int64_t kAlignment = 512;

/// The last op of its block that uses a buffer; null if it lives on after that.
static Operation *findLastUse(memref::AllocOp alloc) {
  Operation *last = alloc;
  SmallVector<Value> views = {alloc};
  while (!views.empty()) {
    for (Operation *user : views.pop_back_val().getUsers()) {
      auto launch = user->getParentOfType<LaunchOp>();
      if (isa<ViewOp>(user))
        views.push_back(user->getResult(0));
      else if (!launch || launch->hasAttr(AscendDialect::kSetupAttr))
        return nullptr;
      if (Operation *statement =
              alloc->getBlock()->findAncestorOpInBlock(*user);
          last->isBeforeInBlock(statement))
        last = statement;
    }
  }
  return last;
}

void planWorkspace(func::FuncOp function) {
  // An op's place is after all that it holds, so a loop keeps a buffer alive.
  DenseMap<Operation *, int64_t> positions;
  SmallVector<memref::AllocOp> allocs;
  SmallVector<LiveRange> ranges;
  function.walk(
      [&](Operation *op) { positions.try_emplace(op, positions.size()); });
  function.walk([&](memref::AllocOp alloc) {
    MemRefType type = alloc.getType();
    bool isPlain = type.hasStaticShape() && type.getLayout().isIdentity() &&
                   !type.getMemorySpace() && findElementKind(type);
    if (Operation *last = isPlain ? findLastUse(alloc) : nullptr) {
      allocs.push_back(alloc);
      ranges.push_back(
          {type.getNumElements() * getByteSize(getElementKind(type)),
           positions.lookup(alloc), positions.lookup(last)});
    }
  });
  placeRanges(ranges, kAlignment);
  for (auto [alloc, range] : llvm::zip_equal(allocs, ranges)) {
    OpBuilder builder(alloc);
    alloc.replaceAllUsesWith(
        AllocOp::create(builder, alloc.getLoc(), alloc.getType(), range.address)
            .getResult());
    alloc.erase();
  }
}

} // namespace mlir::ascend
