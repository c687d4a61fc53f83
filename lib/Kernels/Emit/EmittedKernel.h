// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel's launch, apart from any function.

#ifndef ASCEND_KERNELS_EMIT_EMITTEDKERNEL_H
#define ASCEND_KERNELS_EMIT_EMITTEDKERNEL_H

#include "ScratchBuffers.h"

namespace mlir::ascend {

struct EmittedKernel {
  EmittedKernel(const KernelPlan &plan, const Tiling &tiling, Location loc)
      : buffers(loc) {
    OpBuilder detached(loc.getContext());
    launch = plan.createLaunch(detached, loc, "", tiling, buffers);
  }

  ScratchBuffers buffers;
  /// Null if it does not fit the chip.
  OwningOpRef<LaunchOp> launch;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_EMIT_EMITTEDKERNEL_H
