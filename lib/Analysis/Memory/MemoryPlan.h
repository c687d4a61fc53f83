// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds addresses for the on-chip buffers of a launch.

#ifndef ASCEND_ANALYSIS_MEMORY_MEMORYPLAN_H
#define ASCEND_ANALYSIS_MEMORY_MEMORYPLAN_H

#include "ascend/Dialect/Ascend.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ascend {

/// The address of each `ascend.alloc` that a launch runs.
using MemoryPlan = llvm::MapVector<Operation *, int64_t>;

/// Bytes that a buffer takes, with all the copies that it asks for.
int64_t getAllocatedBytes(AllocOp alloc);

/// A block of memory that is in use from one point to another, inclusive.
struct LiveRange {
  int64_t bytes = 0, begin = 0, end = 0;
  std::optional<int64_t> address;
};

/// Gives each range that lacks one the lowest address that is free while it
/// lives, largest first. Returns the bytes spanned.
int64_t placeRanges(MutableArrayRef<LiveRange> ranges, int64_t alignment);

/// Keeps the addresses that are given. Sharing space ties pipes together, so
/// buffers share only if they must: first across loops, then within them.
/// If they do not fit, fails with an error, unless `quiet`.
FailureOr<MemoryPlan> planMemory(LaunchOp launch, const Chip &chip,
                                 bool quiet = false);

/// Whether all buffers of `launch` in `space` fit without sharing in a loop.
bool fitsWithoutStalls(LaunchOp launch, const Chip &chip, MemorySpace space);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_MEMORY_MEMORYPLAN_H
