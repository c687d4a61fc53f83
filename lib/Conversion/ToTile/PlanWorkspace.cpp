// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets the buffers between launches share one workspace in GM.

#include "Analysis/Memory/MemoryPlan.h"
#include "Conversion/Common/LoweringStep.h"
#include "ascend/Analysis/KernelWalk.h"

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
      else if (launch ? launch->hasAttr(AscendDialect::kSetupAttr)
                      : !isa<CollectiveOpInterface, memref::LoadOp>(user))
        return nullptr;
      if (Operation *statement =
              alloc->getBlock()->findAncestorOpInBlock(*user);
          last->isBeforeInBlock(statement))
        last = statement;
    }
  }
  return last;
}

/// A collective runs beside the kernels from the one that makes its input to
/// the one that takes its result, so its buffers must not share with theirs.
static void widenForCollectives(func::FuncOp function,
                                const DenseMap<Operation *, int64_t> &positions,
                                ArrayRef<memref::AllocOp> allocs,
                                MutableArrayRef<LiveRange> ranges) {
  DenseMap<Value, LiveRange *> rangeOf;
  for (auto [alloc, range] : llvm::zip_equal(allocs, ranges))
    rangeOf[alloc->getResult(0)] = &range;
  function.walk([&](CollectiveOpInterface op) {
    auto findRange = [&](Value value) {
      return value ? rangeOf.lookup(getRootBuffer(value)) : nullptr;
    };
    LiveRange *input = findRange(op.getRead()),
              *output = findRange(op.getWritten());
    int64_t needed = positions.lookup(&op->getBlock()->back());
    SmallVector<Value> views(op.getWritten() ? 1 : 0, op.getWritten());
    while (!views.empty()) {
      for (Operation *user : views.pop_back_val().getUsers()) {
        if (isa<ViewOp>(user))
          views.push_back(user->getResult(0));
        else if (Operation *statement =
                     op->getBlock()->findAncestorOpInBlock(*user);
                 statement && op->isBeforeInBlock(statement))
          needed = std::min(needed, positions.lookup(statement));
      }
    }
    if (input)
      input->end = std::max(input->end, needed - 1);
    if (output)
      output->begin = std::min(
          output->begin,
          positions.lookup(input ? getRootBuffer(op.getRead()).getDefiningOp()
                                 : &op->getBlock()->front()));
  });
}

static void planWorkspace(func::FuncOp function) {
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
          {getByteSize(getElementKind(type), type.getNumElements()),
           positions.lookup(alloc), positions.lookup(last)});
    }
  });
  widenForCollectives(function, positions, allocs, ranges);
  placeRanges(ranges, kAlignment);
  for (auto [alloc, range] : llvm::zip_equal(allocs, ranges)) {
    OpBuilder builder(alloc);
    alloc.replaceAllUsesWith(
        AllocOp::create(builder, alloc.getLoc(), alloc.getType(), range.address)
            .getResult());
    alloc.erase();
  }
}

#define GEN_PASS_DEF_ASCENDPLANWORKSPACEPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendPlanWorkspacePass
    : WithOptions<impl::AscendPlanWorkspacePassBase<AscendPlanWorkspacePass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    planWorkspace(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
