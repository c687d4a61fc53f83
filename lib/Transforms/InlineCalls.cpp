// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Inlines calls, and nothing else: upstream's pass also simplifies.

#include "TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/IRMapping.h"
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
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = callees.find(call);
    if (!callee)
      continue;
    inlined.insert(callee);

    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : callee.front().without_terminator()) {
      builder.clone(op, mapping)->walk([&](Operation *copy) {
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
    for (func::FuncOp helper : inlined)
      if (helper.isPrivate() &&
          helper.symbolKnownUseEmpty(helper->getParentOp()))
        helper.erase();
}

} // namespace mlir::ascend
