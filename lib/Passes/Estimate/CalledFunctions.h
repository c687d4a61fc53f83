// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the functions that a sharded one calls take on one card.

#ifndef ASCEND_PASSES_ESTIMATE_CALLEDFUNCTIONS_H
#define ASCEND_PASSES_ESTIMATE_CALLEDFUNCTIONS_H

#include "FunctionTimer.h"

namespace mlir::ascend {

/// Whether the partitioner splits the module's functions. A callee then has no
/// sizes of its own.
bool isSharded(Operation *module);

using CalledParts = std::vector<std::pair<func::FuncOp, FunctionTimer::Result>>;
/// For each function that `caller` calls, the kernels of its first call.
CalledParts findCalledParts(const FunctionTimer::Result &caller);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_CALLEDFUNCTIONS_H
