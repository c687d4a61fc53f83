// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts tensors into the layouts that the Cube unit reads.

#include "Activations.h"
#include "Stages.h"
#include "ascend/Analysis/TensorOps.h"

namespace mlir::ascend {

static void blockMatmulWeights(func::FuncOp function) {
  // Products that read one weight in one way share its converted copy.
  DenseMap<std::tuple<Value, Block *, Type, const void *>, Value> converted;
  function.walk([&](MatmulOp matmul) {
    Value weight = matmul.getRhs();
    if (matmul.getFractalB() || getShape(weight).size() != 2 ||
        !isWeight(weight) || isa<KernelOp>(matmul->getParentOp()))
      return;
    TensorBuilder builder(matmul);
    auto type = cast<RankedTensorType>(weight.getType());
    auto shape = ConvertLayoutOp::getBlockedShape(
        {matmul.getK(), matmul.getN()}, Layout::ND, Layout::FractalNZ,
        getC0(getElementKind(type)));
    Value &blocked = converted[{weight, matmul->getBlock(), type,
                                hasOwnData(weight) && !matmul.getTransposeB()
                                    ? nullptr
                                    : matmul.getOperation()}];
    if (!blocked)
      blocked = ConvertLayoutOp::create(
          builder, type.clone(shape.value_or(SmallVector<int64_t>())),
          matmul.getTransposeB() ? builder.transpose(weight, {1, 0}) : weight,
          Layout::ND, Layout::FractalNZ);
    matmul.getRhsMutable().set(blocked);
    matmul.setTransposeB(false);
    matmul.setFractalB(true);
  });
}

void assignLayouts(func::FuncOp function, bool hf32) {
  SmallVector<linalg::LinalgOp> ops;
  function.walk([&](linalg::LinalgOp op) {
    if (op.hasPureTensorSemantics() && !op.hasDynamicShape() &&
        !op->hasAttr(AscendDialect::kSetupAttr) &&
        !isa<KernelOp>(op->getParentOp()))
      ops.push_back(op);
  });
  Activations activations;
  // The ops that a convolution has taken in lead to nothing any more.
  std::function<bool(Operation *)> isDead = [&](Operation *op) {
    return op->use_empty() ||
           (op->hasOneUse() && isa<linalg::LinalgOp>(*op->user_begin()) &&
            isDead(*op->user_begin()));
  };
  for (linalg::LinalgOp op : ops)
    if (!isDead(op) && !importConvolution(op, activations, hf32))
      activations.propagate(op);
  blockMatmulWeights(function);
  eraseDeadOps(function);
}

} // namespace mlir::ascend
