// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds what a launch's problem demands, whichever kernel was written for it.

#ifndef ASCEND_PASSES_ESTIMATE_PROBLEMDEMAND_H
#define ASCEND_PASSES_ESTIMATE_PROBLEMDEMAND_H

#include "Sim/Timing/Simulator.h"
#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// Takes out of `timing`'s demand what a better kernel need not do. `buffers`
/// has the value of each buffer in GM, by id.
sim::Demand getProblemDemand(LaunchOp launch, const sim::Timing &timing,
                             const DenseMap<uint32_t, Value> &buffers);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_PROBLEMDEMAND_H
