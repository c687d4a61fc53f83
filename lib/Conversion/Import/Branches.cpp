// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites branches in linalg bodies as selects, since a vector has one path.

#include "Import.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ascend {

/// The branch may be what keeps an index in bounds, so the side that is not
/// taken reads the first element.
static void guardIndices(tensor::ExtractOp extract, Value condition,
                         bool isThen) {
  ImplicitLocOpBuilder builder(extract.getLoc(), extract);
  Value first = arith::ConstantIndexOp::create(builder, 0);
  for (OpOperand &index : extract.getIndicesMutable())
    index.set(arith::SelectOp::create(builder, condition,
                                      isThen ? index.get() : first,
                                      isThen ? first : index.get()));
}

static void flatten(scf::IfOp branch) {
  Value condition = branch.getCondition();
  for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
    for (auto extract : side->getOps<tensor::ExtractOp>())
      guardIndices(extract, condition, side == branch.thenBlock());
    branch->getBlock()->getOperations().splice(
        branch->getIterator(), side->getOperations(), side->begin(),
        side->getTerminator()->getIterator());
  }
  ImplicitLocOpBuilder builder(branch.getLoc(), branch);
  for (auto [result, onTrue, onFalse] :
       llvm::zip_equal(branch.getResults(), branch.thenYield().getResults(),
                       branch.elseYield().getResults()))
    result.replaceAllUsesWith(
        arith::SelectOp::create(builder, condition, onTrue, onFalse));
  branch.erase();
}

void flattenBranches(func::FuncOp function) {
  function.walk([](scf::IfOp branch) {
    if (branch.getNumResults() && isMemoryEffectFree(branch) &&
        (branch->getParentOfType<linalg::LinalgOp>() ||
         branch->getParentOfType<tensor::GenerateOp>()))
      flatten(branch);
  });
}

} // namespace mlir::ascend
