// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts tensors into the layouts that the Cube unit reads.

#include "Stages.h"
#include "TensorBuilder.h"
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
  blockMatmulWeights(function);
  eraseDeadOps(function);
}

} // namespace mlir::ascend
