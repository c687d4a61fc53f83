// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds work whose result is never used.

#include "DeadWork.h"
#include "Analysis/TensorOps.h"
#include "mlir/IR/Iterators.h"

namespace mlir::ascend {

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<func::FuncOp, LaunchOp>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Whether `op` is or holds a matmul, a convolution or an attention.
static bool holdsProduct(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        auto structured = dyn_cast<linalg::LinalgOp>(nested);
        StringRef name = nested->getName().getStringRef();
        bool isProduct = structured
                             ? structured.getNumReductionLoops() &&
                                   structured.getNumDpsInputs() > 1
                             : isCubeOp(nested) || name == "tosa.matmul" ||
                                   name.starts_with("tosa.conv");
        return isProduct ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Exports leave small things unused, so in a function that returns tensors
/// only a product is worth a warning.
void warnOfDeadWork(func::FuncOp function) {
  bool returnsTensors =
      llvm::any_of(function.getResultTypes(), llvm::IsaPred<TensorType>);
  DenseSet<Operation *> dead;
  SmallVector<Operation *> work;
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) {
        if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
            !llvm::all_of(
                op->getUsers(),
                [&](Operation *user) { return dead.contains(user); }) ||
            !wouldOpBeTriviallyDead(op))
          return;
        op->walk([&](Operation *nested) { dead.insert(nested); });
        if (returnsTensors
                ? holdsProduct(op)
                : op->getNumOperands() && !isView(op) &&
                      !isa<tensor::EmptyOp, bufferization::ToTensorOp>(op))
          work.push_back(op);
      });
  if (work.empty())
    return;
  InFlightDiagnostic warning =
      emitWarning(work.front()->getLoc())
      << "the result of " << work.front()->getName()
      << " is never used, so it is dropped and not timed";
  if (work.size() > 1)
    warning << ", with " << work.size() - 1 << " more such ops";
  warning << "; return what should count";
}

} // namespace mlir::ascend
