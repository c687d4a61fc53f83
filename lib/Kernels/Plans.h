// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kinds of kernel.

#ifndef ASCEND_LIB_KERNELS_PLANS_H
#define ASCEND_LIB_KERNELS_PLANS_H

#include "ascend/Kernels/KernelPlan.h"

namespace mlir::ascend {

using PlanOrError = llvm::Expected<std::unique_ptr<KernelPlan>>;

PlanOrError planVectorKernel(OpGroup group, const Chip &chip);
PlanOrError planMatmulKernel(OpGroup group, MatmulOp matmul, const Chip &chip);

PlanOrError planConvKernel(OpGroup group, Conv2DOp conv, const Chip &chip);
PlanOrError planAttentionKernel(OpGroup group, AttentionOp attention,
                                const Chip &chip);

/// The pinned value of `key`, or else `fallback`.
inline int64_t getPin(const Tiling &pins, const std::string &key,
                      int64_t fallback) {
  auto found = pins.find(key);
  return found == pins.end() ? fallback : found->second;
}

} // namespace mlir::ascend

#endif // ASCEND_LIB_KERNELS_PLANS_H
