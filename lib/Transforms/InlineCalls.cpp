// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Inlines calls, and nothing else: upstream's pass also simplifies.

#include "TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/SCCIterator.h"

namespace mlir::ascend {

namespace {
/// The functions of a module that can be inlined, and their sizes after that.
class Callees {
public:
  explicit Callees(Operation *module) {
    const CallGraph graph(module);
    for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
      if (group.hasCycle() || group->front()->isExternal())
        continue;
      auto function = dyn_cast<func::FuncOp>(
          group->front()->getCallableRegion()->getParentOp());
      if (!function || !function.getBody().hasOneBlock())
        continue;
      double size = countAdded(function);
      function.getBody().walk([&](Operation *) { ++size; });
      sizes[function] = size;
    }
  }

  func::FuncOp find(func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    return sizes.contains(callee) ? callee : nullptr;
  }

  double countAdded(Operation *root) {
    double added = 0;
    root->walk([&](func::CallOp call) { added += sizes.lookup(find(call)); });
    return added;
  }

private:
  SymbolTableCollection symbols;
  DenseMap<Operation *, double> sizes;
};

/// Inlines the ops of any dialect, and collects the calls that come along.
class Inliner : public InlinerInterface {
public:
  Inliner(MLIRContext *context, SmallVectorImpl<func::CallOp> &calls)
      : InlinerInterface(context), calls(calls) {}

  bool isLegalToInline(Operation *, Operation *, bool) const override {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override {
    return true;
  }
  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }
  bool allowSingleBlockOptimization(
      iterator_range<Region::iterator>) const override {
    return true;
  }
  void handleTerminator(Operation *op, ValueRange results) const override {
    for (auto [result, returned] : llvm::zip_equal(results, op->getOperands()))
      result.replaceAllUsesWith(returned);
  }
  void processInlinedBlocks(iterator_range<Region::iterator> blocks) override {
    for (Block &block : blocks)
      block.walk([&](func::CallOp call) { calls.push_back(call); });
  }

private:
  SmallVectorImpl<func::CallOp> &calls;
};
} // namespace

double countInlinedOps(ArrayRef<func::FuncOp> functions) {
  if (functions.empty())
    return 0;
  Callees callees(functions.front()->getParentOp());
  return llvm::sum_of(llvm::map_range(functions, [&](func::FuncOp function) {
    return callees.countAdded(function);
  }));
}

void inlineCalls(Operation *root) {
  SmallVector<func::CallOp> calls;
  root->walk([&](func::CallOp call) { calls.push_back(call); });
  if (calls.empty())
    return;
  Callees callees(SymbolTable::getNearestSymbolTable(root));
  if (callees.countAdded(root) > kMaxInlinedOps)
    return;
  SetVector<func::FuncOp> inlined;
  Inliner inliner(root->getContext(), calls);
  InlinerConfig config;
  const auto &cloneBlocks = config.getCloneCallback();
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = callees.find(call);
    if (!callee)
      continue;
    inlined.insert(callee);

    if (succeeded(
            inlineCall(inliner, cloneBlocks, call, callee, &callee.getBody())))
      call.erase();
  }
  // A kernel's helper means nothing by itself once no call is left.
  if (isa<LaunchOp>(root))
    for (func::FuncOp helper : inlined)
      if (helper.isPrivate() &&
          helper.symbolKnownUseEmpty(helper->getParentOp()))
        helper.erase();
}

} // namespace mlir::ascend
