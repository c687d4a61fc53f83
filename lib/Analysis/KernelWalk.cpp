// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Visits the code of a kernel, helper functions included.

#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend {

func::FuncOp getCallee(func::CallOp call) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  return callee && callee.getBody().hasOneBlock() ? callee : nullptr;
}

bool isCalled(func::FuncOp function) {
  Operation *scope = function->getParentOp();
  return scope
      ->walk([&](func::CallOp call) {
        return call.getCallee() == function.getName() &&
                       call->getParentOfType<func::FuncOp>() &&
                       call->getParentOfType<func::FuncOp>()->getParentOp() ==
                           scope
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

void walkWithCallees(Operation *root, function_ref<void(Operation *)> visit) {
  SetVector<Operation *> scopes;
  scopes.insert(root);
  for (size_t index = 0; index < scopes.size(); ++index) {
    scopes[index]->walk<WalkOrder::PreOrder>([&](Operation *op) {
      visit(op);
      if (auto call = dyn_cast<func::CallOp>(op))
        if (func::FuncOp callee = getCallee(call))
          scopes.insert(callee);
    });
  }
}

Value getRootBuffer(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  return memref;
}

} // namespace mlir::ascend
