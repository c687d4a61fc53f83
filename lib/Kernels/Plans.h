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

/// The bytes of a tensor; zero for a scalar.
inline int64_t countBytes(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && findElementKind(tensor)
             ? tensor.getNumElements() * getByteSize(getElementKind(tensor))
             : 0;
}

inline void addOnce(SmallVectorImpl<Tiling> &tilings, Tiling tiling) {
  if (!llvm::is_contained(tilings, tiling))
    tilings.push_back(std::move(tiling));
}

/// The fewest of `most` cores that do `tasks` in as few rounds as all would.
/// More would only take time to start.
inline int64_t countUsefulCores(int64_t tasks, int64_t most) {
  return ceilDiv(tasks, ceilDiv(tasks, most));
}

/// The pinned value of `key`, or else `fallback`.
inline int64_t getPin(const Tiling &pins, const std::string &key,
                      int64_t fallback) {
  auto found = pins.find(key);
  return found == pins.end() ? fallback : found->second;
}

} // namespace mlir::ascend

#endif // ASCEND_LIB_KERNELS_PLANS_H
