// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells tile loops from the host's, and replaces them.

#include "Analysis/ElementLoops.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Loops/Untiler.h"

namespace mlir::ascend {

/// Whether only slices are taken of `carried`, or a result is added to it.
static bool isOnlyUpdated(Value carried) {
  return isa<TensorType>(carried.getType()) &&
         llvm::all_of(carried.getUses(), [](OpOperand &use) {
           Operation *user = use.getOwner();
           if (auto loop = dyn_cast<scf::ForOp>(user))
             return isOnlyUpdated(loop.getTiedLoopRegionIterArg(&use));
           if (isa<tensor::CastOp>(user))
             return isOnlyUpdated(user->getResult(0));
           auto updates = dyn_cast<DestinationStyleOpInterface>(user);
           return isa<tensor::ExtractSliceOp, tensor::DimOp, tensor::PadOp,
                      scf::YieldOp>(user) ||
                  (updates && updates.isDpsInit(&use));
         });
}

static bool mayBeTileLoop(scf::ForOp loop) {
  return !loop->hasAttr(AscendDialect::kHostAttr) &&
         !loop.getInductionVar().use_empty() && !loop->use_empty() &&
         llvm::all_of(loop.getRegionIterArgs(), isOnlyUpdated);
}

/// Gives the obstacle to the plainest reading, if no reading works.
static std::optional<Untiler::Obstacle> untile(scf::ForOp loop,
                                               int64_t number) {
  bool hasPads = false, hasMerge = false, hasReshapes = false;
  loop->walk([&](Operation *op) {
    hasPads |= isa<tensor::PadOp>(op);
    hasReshapes |= isa<tensor::ExpandShapeOp>(op);
    hasMerge |=
        isa<scf::ForOp>(op) && llvm::any_of(op->getResults(), findMerge);
  });
  std::optional<Untiler::Obstacle> first;
  SmallVector<Untiler::Reading> readings(1);
  for (auto [member, applies] :
       {std::pair(&Untiler::Reading::padsAreFiller, hasPads),
        {&Untiler::Reading::hasSlots, hasMerge},
        {&Untiler::Reading::keepsUnitDims, hasReshapes}}) {
    for (Untiler::Reading other : applies ? readings : decltype(readings)()) {
      other.*member = !(other.*member);
      readings.push_back(other);
    }
  }
  for (Untiler::Reading reading : readings) {
    std::optional<Untiler::Obstacle> obstacle =
        Untiler(loop, number, reading).run();
    if (!obstacle)
      return std::nullopt;
    first = first ? first : obstacle;
  }
  return first;
}

static void untileLoops(func::FuncOp function) {
  int64_t nests = 0;
  bool hasLoops = false;
  function.walk([&](Operation *op) {
    hasLoops |= isa<scf::ForOp>(op);
    nests = std::max(nests, findNestNumber(op).value_or(-1) + 1);
  });
  if (!hasLoops)
    return;
  DenseSet<Operation *> blamed;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (isa<LaunchOp, KernelOp, linalg::LinalgOp>(op) ||
        op->hasAttr(AscendDialect::kUnmodelledAttr))
      return WalkResult::skip();
    if (!loop)
      return WalkResult::advance();
    // Its trip count may have come with the sizes.
    if (StringRef reason = explainElementLoop(loop); !reason.empty()) {
      markUnmodelled(loop, reason);
      return WalkResult::skip();
    }
    std::optional<Untiler::Obstacle> obstacle =
        mayBeTileLoop(loop) ? untile(loop, nests++) : Untiler::Obstacle{loop};
    if (!obstacle)
      return WalkResult::skip();
    if (loop->removeAttr(AscendDialect::kParallelAttr)) {
      markUnmodelled(
          loop,
          "it is a parallel loop, but not one over the tiles of whole ops" +
              (obstacle->reason.empty() ? "" : ": " + obstacle->reason));
      return WalkResult::skip();
    }
    if (!obstacle->reason.empty() && blamed.insert(obstacle->op).second)
      emitWarning(
          loop.getLoc(),
          "this loop is not taken as tiles of one launch, so each trip has "
          "launches of its own; mark it `ascend.host` if that is meant")
              .attachNote(obstacle->op->getLoc())
          << obstacle->reason;
    return WalkResult::advance();
  });
  eraseDeadOps(function);
}

#define GEN_PASS_DEF_ASCENDUNTILEPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendUntilePass
    : WithOptions<impl::AscendUntilePassBase<AscendUntilePass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    untileLoops(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
