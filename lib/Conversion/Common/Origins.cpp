// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Leads from lowered ops back to the user's, through their locations.

#include "Origins.h"
#include "Analysis/TensorOps.h"
#include "Sim/Cost/Cost.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

void markOrigins(Operation *original, Operation *copy) {
  SmallVector<Operation *> originals;
  original->walk([&](Operation *op) { originals.push_back(op); });
  Operation **next = originals.begin();
  copy->walk([&](Operation *op) {
    op->setLoc(OpaqueLoc::get(*next++, op->getLoc()));
  });
}

Operation *findOrigin(Location loc, bool outermost) {
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return findOrigin(outermost ? call.getCaller() : call.getCallee(),
                      outermost);
  if (auto fused = dyn_cast<FusedLoc>(loc))
    for (Location part : llvm::reverse(fused.getLocations()))
      if (Operation *origin = findOrigin(part, outermost))
        return origin;
  return OpaqueLoc::getUnderlyingLocationOrNull<Operation *>(loc);
}

/// Roughly the cycles of one core. Only their ratios within a kernel matter.
static double estimateWork(Operation *op, bool isOutput, const Chip &chip) {
  if (isCubeOp(op))
    return countMacs(op) *
           sim::getMmadCost(chip, getElementKind(op->getOperand(0).getType()),
                            op->hasAttr("hf32"), 1, 1, 1)
               .peakCycles;
  auto getCycles = [&](ArrayRef<int64_t> sizes) {
    ElementKind element =
        findElementKind(op->getResult(0).getType()).value_or(ElementKind::F32);
    return sim::getVectorCost(chip, {.elementBytes = getByteSize(element),
                                     .elements = computeProduct(sizes)})
        .peakCycles;
  };
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (size_t steps =
          linalgOp ? linalgOp.getBlock()->getOperations().size() - 1 : 0)
    return steps * getCycles(linalgOp.getStaticLoopRanges());
  // A view costs nothing unless it is what the kernel stores.
  return isOutput ? getCycles(getShape(op->getResult(0))) : 0;
}

Location getLaunchLocation(const OpGroup &group, const Chip &chip) {
  MLIRContext *context = group.ops.front()->getContext();
  SmallVector<Location> locations;
  SmallVector<double> weights;
  for (Operation *op : group.ops) {
    if (op->hasTrait<OpTrait::ConstantLike>()
            ? !llvm::is_contained(group.outputs, op->getResult(0))
            : isa<tensor::EmptyOp>(op))
      continue;
    locations.push_back(op->getLoc());
    weights.push_back(estimateWork(
        op, llvm::is_contained(group.outputs, op->getResult(0)), chip));
  }
  return FusedLoc::get(context, locations,
                       DenseF64ArrayAttr::get(context, weights));
}

SmallVector<std::pair<Location, double>> getShares(Location launch) {
  auto fused = dyn_cast<FusedLocWith<DenseF64ArrayAttr>>(launch);
  if (!fused)
    return {};
  ArrayRef<double> weights = fused.getMetadata().asArrayRef();
  double total = llvm::sum_of(weights);
  SmallVector<std::pair<Location, double>> shares;
  for (auto [loc, weight] : llvm::zip(fused.getLocations(), weights)) {
    double share = total > 0 ? weight / total : 1.0 / weights.size();
    // An op such as attention stands for several itself.
    auto parts = getShares(loc);
    if (parts.empty())
      parts.emplace_back(loc, 1);
    for (auto [part, fraction] : parts)
      shares.emplace_back(part, share * fraction);
  }
  return shares;
}

} // namespace mlir::ascend
