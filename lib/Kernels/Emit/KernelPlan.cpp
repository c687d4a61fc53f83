// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finishes what a kernel's emitter writes.

#include "KernelPlan.h"
#include "Analysis/Memory/MemoryPlan.h"
#include "Analysis/TensorOps.h"
#include "Support/Spelling.h"
#include "TileBuilder.h"
#include "Transforms/Expand/Expand.h"
#include "Transforms/TileTransforms.h"
#include "mlir/IR/Iterators.h"

namespace mlir::ascend {

double Quirks::getHandicap() const {
  // Our errors against boards are above `most` in every family. Half of the
  // cores idle is as bad as it gets: few cores then have to reach rates that
  // were measured on one.
  constexpr double most = 0.05, ofSplit = 0.02, ofOddity = 0.003;
  return std::min(most, 2 * most * idleShare + isSplit * ofSplit) +
         oddities * ofOddity;
}

OpGroup getGroup(KernelOp kernel) {
  OpGroup group;
  for (Operation &op : kernel.getBody()->without_terminator())
    group.ops.insert(&op);
  llvm::append_range(group.outputs,
                     kernel.getBody()->getTerminator()->getOperands());
  return group;
}

LaunchOp KernelPlan::createSequentialLaunch(OpBuilder &builder, Location loc,
                                            StringRef name,
                                            const Tiling &tiling,
                                            KernelBuffers &buffers) const {
  auto launch = LaunchOp::create(
      builder, loc, TypeRange(), ValueRange(),
      LaunchOp::Properties{.name = builder.getStringAttr(name),
                           .tiling = toAttribute(tiling, loc.getContext())});
  launch.setUsefulMacs(getUsefulMacs());
  launch.getBodyRegion().emplaceBlock();
  TileBuilder tileBuilder(launch, buffers, chip);
  emit(tileBuilder, tiling);
  expandSequentialLaunch(launch, chip);
  return launch;
}

LaunchOp KernelPlan::createLaunch(OpBuilder &builder, Location loc,
                                  StringRef name, const Tiling &tiling,
                                  KernelBuffers &buffers) const {
  LaunchOp launch = createSequentialLaunch(builder, loc, name, tiling, buffers);
  Chip usable = chip.withoutReserved(
      /*isMixed=*/!launch.getBody()->getOps<CubeOp>().empty() &&
      !launch.getBody()->getOps<VectorOp>().empty());
  if (failed(multiBuffer(launch, usable, getBufferDepth(tiling))) ||
      failed(planMemory(launch, usable, /*quiet=*/true)) ||
      failed(insertSync(launch, usable, /*quiet=*/true))) {
    launch.erase();
    return nullptr;
  }
  // Arithmetic that nothing uses would take the scalar unit's time.
  launch.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (op->use_empty() && !op->getNumRegions() && isOpTriviallyDead(op))
          op->erase();
      });
  return launch;
}

} // namespace mlir::ascend
