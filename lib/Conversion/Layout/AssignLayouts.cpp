// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts tensors into the layouts that the Cube unit reads.

#include "Activations.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/Stages.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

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

/// Convolutions that read one filter in one way share its converted copy.
static void shareFilters(func::FuncOp function) {
  std::map<SmallVector<const void *>, Value> converted;
  function.walk([&](Conv2DOp conv) {
    SmallVector<const void *> steps = {conv->getBlock()};
    Value source = conv.getFilter();
    for (Operation *op;
         (op = source.getDefiningOp()) &&
         (isa<ConvertLayoutOp>(op) || isReshape(op) || getPermutation(op));
         source = op->getOperand(0))
      steps.append({op->getAttrDictionary().getAsOpaquePointer(),
                    source.getType().getAsOpaquePointer()});
    steps.push_back(source.getAsOpaquePointer());
    if (isWeight(source) && hasOwnData(source))
      conv.getFilterMutable().set(
          converted.try_emplace(steps, conv.getFilter()).first->second);
  });
}

/// A weight is prepared once, and is the same buffer in every iteration.
static void hoistWeights(scf::ForOp loop) {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) {
        return op->getNumResults() && isPure(op) && isWeight(op->getResult(0));
      },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

void assignLayouts(func::FuncOp function, const Chip &chip, bool hf32) {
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
  Activations activations;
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
  // What has just been made from weights can be blocked ahead of time too.
  eraseDeadOps(function);
  markSetup(function);
  blockMatmulWeights(function);
  shareFilters(function);
  eraseDeadOps(function);
  markSetup(function);
  function.walk(hoistWeights);
}

} // namespace mlir::ascend
