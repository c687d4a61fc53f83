// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts weights into the layouts that the Cube unit reads, once for all their
// uses.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Common/Weights.h"
#include "LayoutConversions.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::ascend {

/// Whether the model also looks rows of the weight up, as it does with a tied
/// embedding. A second copy would double it.
static bool isAlsoATable(Value weight) {
  while (weight.getDefiningOp() &&
         (isReshape(weight.getDefiningOp()) || isCopy(weight.getDefiningOp())))
    weight = weight.getDefiningOp()->getOperand(0);
  SmallVector<Value> views = {weight};
  for (size_t next = 0; next < views.size() && hasOwnData(weight); ++next) {
    for (Operation *user : views[next].getUsers()) {
      if (isa<tensor::ExtractOp>(user))
        return true;
      if (isReshape(user))
        views.push_back(user->getResult(0));
    }
  }
  return false;
}

static void blockMatmulWeights(func::FuncOp function) {
  // Products that read one weight in one way share its converted copy.
  DenseMap<std::tuple<Value, Block *, Type, const void *>, Value> converted;
  function.walk([&](MatmulOp matmul) {
    Value weight = matmul.getRhs();
    if (matmul.getFractalB() || getShape(weight).size() != 2 ||
        !isWeight(weight) || isSubByte(getElementKind(weight.getType())) ||
        isa<KernelOp>(matmul->getParentOp()))
      return;
    if (isAlsoATable(weight)) {
      if (Operation *op = weight.getDefiningOp();
          getPermutation(op) == SmallVector<int64_t>{1, 0}) {
        matmul.getRhsMutable().set(op->getOperand(0));
        matmul.setTransposeB(!matmul.getTransposeB());
      }
      return;
    }
    TensorBuilder builder(matmul);
    auto type = cast<RankedTensorType>(weight.getType());
    auto shape = ConvertLayoutOp::getBlockedShape(
        {matmul.getK(), matmul.getN()}, Layout::ND, Layout::FractalNZ,
        getC0(getElementKind(type)));
    Value stored = weight;
    while (stored.getDefiningOp() && isReshape(stored.getDefiningOp()))
      stored = stored.getDefiningOp()->getOperand(0);
    Value &blocked = converted[{stored, matmul->getBlock(), type,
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

#define GEN_PASS_DEF_ASCENDBLOCKWEIGHTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendBlockWeightsPass
    : WithOptions<impl::AscendBlockWeightsPassBase<AscendBlockWeightsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    widenNarrowProducts(function, chip);
    markSetup(function);
    blockMatmulWeights(function);
    shareFilters(function);
    eraseDeadOps(function);
    markSetup(function);
    function.walk(hoistWeights);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
