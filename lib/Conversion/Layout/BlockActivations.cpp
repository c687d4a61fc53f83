// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts the tensors around convolutions into NC1HWC0.

#include "Activations.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/Weights.h"
#include "Conversion/Import/Import.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

static void blockActivations(func::FuncOp function, const Chip &chip,
                             bool hf32) {
  SmallVector<Operation *> ops;
  DenseSet<Operation *> ownConversions;
  function.walk([&](Operation *op) {
    if (isa<ConvertLayoutOp>(op))
      ownConversions.insert(op);
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    bool isCandidate = linalgOp ? linalgOp.hasPureTensorSemantics() &&
                                      !linalgOp.hasDynamicShape()
                                : isa<tensor::ConcatOp>(op);
    if (isCandidate && !op->hasAttr(AscendDialect::kSetupAttr) &&
        !isa<KernelOp>(op->getParentOp()))
      ops.push_back(op);
  });
  Activations activations(chip);
  // The ops that a convolution has taken in lead to nothing any more.
  std::function<bool(Operation *)> isDead = [&](Operation *op) {
    return op->use_empty() ||
           (op->hasOneUse() && isa<linalg::LinalgOp>(*op->user_begin()) &&
            isDead(*op->user_begin()));
  };
  for (Operation *op : llvm::make_filter_range(ops, std::not_fn(isDead))) {
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    if (!linalgOp)
      activations.propagate(cast<tensor::ConcatOp>(op));
    else if (!importConvolution(linalgOp, activations, chip, hf32) &&
             !importAsExpandedMatmul(linalgOp, hf32))
      activations.propagate(linalgOp);
  }
  function.walk([&](scf::ForOp loop) { activations.carry(loop); });
  // The source may block a result again that has just been unblocked.
  function.walk([&](ConvertLayoutOp conversion) {
    if (!ownConversions.contains(conversion))
      markStaging(conversion, conversion.getSource());
    if (SmallVector<OpFoldResult> same;
        succeeded(conversion->fold(same)) && !same.empty())
      conversion.replaceAllUsesWith(cast<Value>(same.front()));
  });
  // Front ends transpose an image back after each convolution.
  function.walk([](linalg::LinalgOp op) {
    std::optional<SmallVector<int64_t>>
        second = getPermutation(op),
        first = second ? getPermutation(op->getOperand(0).getDefiningOp())
                       : std::nullopt;
    if (first && !isa<KernelOp>(op->getParentOp()) &&
        isIdentityPermutation(applyPermutation(*first, *second)))
      op->getResult(0).replaceAllUsesWith(
          op->getOperand(0).getDefiningOp()->getOperand(0));
  });
  // What has just been made from weights can be blocked ahead of time too.
  eraseDeadOps(function);
  markSetup(function);
}

#define GEN_PASS_DEF_ASCENDBLOCKACTIVATIONSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendBlockActivationsPass
    : WithOptions<
          impl::AscendBlockActivationsPassBase<AscendBlockActivationsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    blockActivations(function, chip, options.precision == Precision::HF32);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
