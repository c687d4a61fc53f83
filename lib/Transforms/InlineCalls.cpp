// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Inlines calls, and nothing else: upstream's pass also simplifies.

#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Transforms/TileTransforms.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

/// Past this, calls stay, and are followed when the function is walked.
static constexpr int64_t kMaxInlinedOps = 1'000'000;

static bool isRecursive(func::FuncOp function) {
  bool callsItself = false;
  walkWithCallees(function, [&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      callsItself |= getCallee(call) == function;
  });
  return callsItself;
}

void inlineCalls(Operation *root) {
  SmallVector<func::CallOp> calls;
  root->walk([&](func::CallOp call) { calls.push_back(call); });
  DenseMap<Operation *, bool> recursive;
  int64_t budget = kMaxInlinedOps;
  while (!calls.empty() && budget > 0) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = getCallee(call);
    if (!callee)
      continue;
    auto [entry, isNew] = recursive.try_emplace(callee);
    if (isNew)
      entry->second = isRecursive(callee);
    if (entry->second)
      continue;

    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : callee.front().without_terminator()) {
      builder.clone(op, mapping)->walk([&](Operation *copy) {
        --budget;
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
        if (auto nested = dyn_cast<func::CallOp>(copy))
          calls.push_back(nested);
      });
    }
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }
  // A kernel's helper means nothing by itself once no call is left.
  if (isa<LaunchOp>(root))
    for (Operation *op : llvm::make_first_range(recursive))
      if (auto helper = cast<func::FuncOp>(op);
          helper.isPrivate() &&
          helper.symbolKnownUseEmpty(helper->getParentOp()))
        helper.erase();
}

} // namespace mlir::ascend
