// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The three steps from a sequential tile kernel to one whose pipes overlap.

#ifndef ASCEND_TRANSFORMS_TILETRANSFORMS_H
#define ASCEND_TRANSFORMS_TILETRANSFORMS_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

inline constexpr int64_t kMaxInlinedOps = 1'000'000;

/// The ops that inlining would add to all of `functions`, which lie in one
/// module.
double countInlinedOps(ArrayRef<func::FuncOp> functions);

/// Inlines every call under `root` that has a body and is not recursive, unless
/// that adds more than kMaxInlinedOps.
void inlineCalls(Operation *root);

/// Makes buffers rotate from one loop iteration to the next. Each gets the
/// copies that its `buffers` asks for; without that, `depth` copies where they
/// help and fit. Fails on a request that would change the result.
LogicalResult multiBuffer(LaunchOp launch, const Chip &chip, int64_t depth);

/// The most copies, up to `depth`, that there is room for of any buffer that
/// gains by them. Leaves each buffer's share in its `buffers`.
int64_t chooseDepths(LaunchOp launch, const Chip &chip, int64_t depth);

/// Gives each on-chip buffer an address. Fails if they do not fit.
LogicalResult assignAddresses(LaunchOp launch, const Chip &chip);

/// Adds the flags and barriers that make each part behave as if it ran in
/// program order. A part that has flags already is left alone. Unless `quiet`,
/// warns when ids run out.
LogicalResult insertSync(LaunchOp launch, const Chip &chip, bool quiet = false);

/// Makes each `memref.load` and `memref.store` of UB or GM in a kernel the
/// instruction of the scalar pipe.
void adoptElementAccesses(LaunchOp launch);

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_TILETRANSFORMS_H
