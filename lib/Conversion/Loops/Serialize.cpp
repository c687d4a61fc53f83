// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes every loop of the host as `scf.for`.

#include "Analysis/ElementLoops.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Loops/Tensorize.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// Moves the body of `loop` into a nest of `scf.for`. `finish` gets its
/// terminator and the values that it carries, and gives those to yield.
static void replaceByNest(
    LoopLikeOpInterface loop, ArrayRef<OpFoldResult> lower,
    ArrayRef<OpFoldResult> upper, ArrayRef<OpFoldResult> steps,
    function_ref<scf::ValueVector(OpBuilder &, Operation *, ValueRange)>
        finish) {
  OpBuilder builder(loop);
  auto getValues = [&](ArrayRef<OpFoldResult> bounds) {
    return getValueOrCreateConstantIndexOp(builder, loop.getLoc(), bounds);
  };
  SmallVector<Value> from = getValues(lower), to = getValues(upper),
                     by = getValues(steps);
  Block &body = loop->getRegion(0).front();
  scf::LoopNest nest = scf::buildLoopNest(
      builder, loop.getLoc(), from, to, by, loop.getInits(),
      [&](OpBuilder &inner, Location, ValueRange indices, ValueRange carried) {
        for (auto [argument, value] : llvm::zip_equal(
                 body.getArguments(),
                 llvm::to_vector(llvm::concat<Value>(indices, carried))))
          argument.replaceAllUsesWith(value);
        Operation *terminator = body.getTerminator();
        inner.getBlock()->getOperations().splice(
            inner.getInsertionPoint(), body.getOperations(), body.begin(),
            terminator->getIterator());
        return finish(inner, terminator, carried);
      });
  for (scf::ForOp own : nest.loops)
    if (loop->hasAttr(AscendDialect::kHostAttr))
      own->setAttr(AscendDialect::kHostAttr, builder.getUnitAttr());
    else if (!isa<affine::AffineForOp>(loop))
      own->setAttr(AscendDialect::kParallelAttr, builder.getUnitAttr());
  loop->replaceAllUsesWith(nest.results);
  loop->erase();
}

static scf::ValueVector yieldOperands(OpBuilder &, Operation *terminator,
                                      ValueRange) {
  return terminator->getOperands();
}

static scf::ValueVector insertSlices(OpBuilder &builder, Operation *terminator,
                                     ValueRange carried) {
  scf::ValueVector updated = carried;
  for (auto insert :
       terminator->getRegion(0).getOps<tensor::ParallelInsertSliceOp>()) {
    Value &target =
        updated[llvm::find(carried, insert.getDest()) - carried.begin()];
    target = tensor::InsertSliceOp::create(
        builder, insert.getLoc(), insert.getSource(), target,
        insert.getMixedOffsets(), insert.getMixedSizes(),
        insert.getMixedStrides());
  }
  return updated;
}

static void serialize(Operation *op) {
  OpBuilder builder(op);
  if (auto loop = dyn_cast<scf::ForallOp>(op)) {
    if (llvm::all_of(loop.getTerminator().getYieldingOps(),
                     llvm::IsaPred<tensor::ParallelInsertSliceOp>))
      replaceByNest(loop, loop.getMixedLowerBound(), loop.getMixedUpperBound(),
                    loop.getMixedStep(), insertSlices);
  } else if (auto loop = dyn_cast<scf::ParallelOp>(op)) {
    if (!loop.getNumReductions())
      replaceByNest(loop, getAsOpFoldResult(loop.getLowerBound()),
                    getAsOpFoldResult(loop.getUpperBound()),
                    getAsOpFoldResult(loop.getStep()), yieldOperands);
  } else if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    replaceByNest(loop,
                  getAsOpFoldResult(builder.createOrFold<affine::AffineMaxOp>(
                      loop.getLoc(), loop.getLowerBoundMap(),
                      loop.getLowerBoundOperands())),
                  getAsOpFoldResult(builder.createOrFold<affine::AffineMinOp>(
                      loop.getLoc(), loop.getUpperBoundMap(),
                      loop.getUpperBoundOperands())),
                  {builder.getIndexAttr(loop.getStepAsInt())}, yieldOperands);
  }
}

void serializeLoops(func::FuncOp function) {
  SmallVector<Operation *> loops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (StringRef reason = explainElementLoop(op); !reason.empty())
      markUnmodelled(op, reason);
    if (isa<LaunchOp, linalg::LinalgOp>(op) ||
        op->hasAttr(AscendDialect::kUnmodelledAttr))
      return WalkResult::skip();
    if (isa<LoopLikeOpInterface>(op))
      loops.push_back(op);
    return WalkResult::advance();
  });
  llvm::for_each(loops, serialize);
}

#define GEN_PASS_DEF_ASCENDSERIALIZELOOPSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendSerializeLoopsPass
    : WithOptions<
          impl::AscendSerializeLoopsPassBase<AscendSerializeLoopsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    serializeLoops(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
