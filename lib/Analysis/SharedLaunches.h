// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// In the private copy that an estimate lowers, equal kernels share their code:
// each has a launch that only calls a function, which holds the whole launch.

#ifndef ASCEND_ANALYSIS_SHAREDLAUNCHES_H
#define ASCEND_ANALYSIS_SHAREDLAUNCHES_H

#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// Marks such a function.
inline constexpr StringLiteral kSharedAttr = "ascend.shared";

/// Null for a launch with code of its own.
inline func::CallOp findSharedCall(LaunchOp launch) {
  return llvm::hasSingleElement(*launch.getBody())
             ? dyn_cast<func::CallOp>(launch.getBody()->front())
             : nullptr;
}

/// The launch that has the code of `launch`, which may be itself.
inline LaunchOp getCode(LaunchOp launch) {
  func::CallOp call = findSharedCall(launch);
  return call ? cast<LaunchOp>(getCallee(call).front().front()) : launch;
}

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_SHAREDLAUNCHES_H
