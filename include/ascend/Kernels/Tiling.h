// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The choices that say how a kernel is cut up, and how they are searched for.

#ifndef ASCEND_KERNELS_TILING_H
#define ASCEND_KERNELS_TILING_H

#include "mlir/IR/BuiltinAttributes.h"
#include <map>
#include <string>

namespace mlir::ascend {

/// The choices for one kernel, such as "tm". docs/tiling.md lists them.
using Tiling = std::map<std::string, int64_t>;

/// Such as "tm:128,tn:256".
std::string describeTiling(const Tiling &tiling);

Tiling toTiling(DictionaryAttr attribute);
DictionaryAttr toAttribute(const Tiling &tiling, MLIRContext *context);

struct SearchOptions {
  /// Keep to the rules of the vendor's library.
  bool vendor = false;
  /// Simulate a wide grid instead of the finalists.
  bool exhaustive = false;
  /// Choices for every matmul. With several, the fastest is taken.
  SmallVector<Tiling, 1> fixedForMatmuls;
  /// Arguments and weights start in L2.
  bool warm = false;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_TILING_H
