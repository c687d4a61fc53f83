// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the memory plan of a launch onto its buffers.

#include "Analysis/Memory/MemoryPlan.h"
#include "TileTransforms.h"

namespace mlir::ascend {

LogicalResult assignAddresses(LaunchOp launch, const Chip &chip) {
  // A helper function's buffer may need another address in each kernel.
  inlineCalls(launch);
  FailureOr<MemoryPlan> plan = planMemory(launch, chip);
  if (failed(plan))
    return failure();
  for (auto [alloc, address] : *plan)
    cast<AllocOp>(alloc).setAddress(address);
  return success();
}

} // namespace mlir::ascend
