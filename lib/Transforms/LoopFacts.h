// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Static bounds on a kernel's index values and on how often its blocks run.

#ifndef ASCEND_LIB_TRANSFORMS_LOOPFACTS_H
#define ASCEND_LIB_TRANSFORMS_LOOPFACTS_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

struct Interval {
  int64_t min, max;
};

/// Bounds on an index, as far as constants, core indices, loop bounds and
/// simple arithmetic give them.
std::optional<Interval> getInterval(OpFoldResult value);

/// The most that each size of a strided memref can be.
SmallVector<int64_t> getMaxSizes(Value memref);

/// The most times that one core runs `block`; INT64_MAX if that is not known.
int64_t getMaxExecutions(Block *block);

/// Returns a value in `block` that counts its earlier executions on this core.
/// The loops and branches around it are replaced by ones that carry the count.
Value createExecutionCounter(RewriterBase &rewriter, Block *block);

/// Whether `value` grows by one with each execution of `block`.
bool isExecutionCounter(Value value, Block *block);

/// The innermost block that holds all of `ops`.
Block *findCommonBlock(ArrayRef<Operation *> ops);

} // namespace mlir::ascend

#endif // ASCEND_LIB_TRANSFORMS_LOOPFACTS_H
