// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells which kernels are equal, without planning them.

#ifndef ASCEND_KERNELS_SEARCH_EQUALKERNELS_H
#define ASCEND_KERNELS_SEARCH_EQUALKERNELS_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// What an earlier kernel or iteration wrote is taken to be in L2.
bool startsInL2(Value input);

/// Equal for groups whose ops do the same to inputs that have the same types,
/// and are as likely to be in L2.
uint64_t getFingerprint(const OpGroup &group, ArrayRef<Value> inputs);

/// For each of `kernels`, the place of the first that differs from it only in
/// its name and its locations.
SmallVector<size_t> findFirstEqual(ArrayRef<KernelOp> kernels);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_SEARCH_EQUALKERNELS_H
