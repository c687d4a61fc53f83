// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records a tiling on each kernel.

#include "Stages.h"
#include "ascend/Analysis/TensorOps.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

static LogicalResult chooseTiling(KernelOp kernel, const Chip &chip,
                                  TilingSearch &search) {
  auto plan = KernelPlan::create(getGroup(kernel), chip);
  if (!plan) {
    markUnmodelled(kernel, llvm::toString(plan.takeError()));
    return success();
  }
  if (StringRef slowness = (*plan)->getSlowness(); !slowness.empty())
    remark::missed(
        kernel.getLoc(),
        remark::RemarkOpts::name("SlowKernel").category("ascend-tile"))
        << remark::reason("{0} is a slow kernel: {1}", kernel.getName(),
                          slowness);
  Tiling pins = toTiling(kernel.getTilingAttr());
  llvm::Expected<TimedTiling> best = kernel->hasAttr(AscendDialect::kSetupAttr)
                                         ? search.findAny(**plan, pins)
                                         : search.findBest(**plan, pins);
  if (!best) {
    auto cubeOps = llvm::filter_to_vector((*plan)->group.ops, isCubeOp);
    return emitError(cubeOps.empty() ? kernel.getLoc()
                                     : cubeOps.front()->getLoc())
           << "cannot tile " << kernel.getName() << ": "
           << llvm::toString(best.takeError());
  }
  kernel.setTilingAttr(toAttribute(best->tiling, kernel.getContext()));
  return success();
}

LogicalResult chooseTilings(func::FuncOp function, const Chip &chip,
                            TilingSearch &search) {
  SmallVector<KernelOp> kernels;
  function.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  return success(llvm::all_of(kernels, [&](KernelOp kernel) {
    return succeeded(chooseTiling(kernel, chip, search));
  }));
}

} // namespace mlir::ascend
