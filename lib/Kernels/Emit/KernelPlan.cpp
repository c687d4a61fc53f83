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

namespace mlir::ascend {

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
  if (succeeded(multiBuffer(launch, usable, getBufferDepth(tiling))) &&
      succeeded(planMemory(launch, usable, /*quiet=*/true)) &&
      succeeded(insertSync(launch, usable, /*quiet=*/true)))
    return launch;
  launch.erase();
  return nullptr;
}

} // namespace mlir::ascend
