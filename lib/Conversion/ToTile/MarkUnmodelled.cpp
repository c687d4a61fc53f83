// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives each op on tensors that the lowering has left its reason.

#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

static void explain(Operation *op) {
  auto isShape = [](OpOperand &use) {
    return isa<tensor::ReshapeOp>(use.getOwner()) &&
           use.getOperandNumber() == 1;
  };
  if (!op->use_empty() && llvm::all_of(op->getUses(), isShape))
    op->setAttr(AscendDialect::kSetupAttr, UnitAttr::get(op->getContext()));
  else if (isa<func::CallOp>(op))
    markUnmodelled(op, "it calls a function that is external or recursive");
  else if (llvm::any_of(op->getResultTypes(),
                        llvm::IsaPred<UnrankedTensorType>))
    markUnmodelled(op, "its result has no rank; give it a ranked type");
  else
    markUnmodelled(op, "there is no lowering for this op");
}

#define GEN_PASS_DEF_ASCENDMARKUNMODELLEDPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendMarkUnmodelledPass
    : WithOptions<
          impl::AscendMarkUnmodelledPassBase<AscendMarkUnmodelledPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    forEachTensorOp(function, explain);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
