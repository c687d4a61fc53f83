// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The arithmetic that any kernel for a nest has to do, for the Roofline.

#ifndef ASCEND_KERNELS_NEST_LEASTWORK_H
#define ASCEND_KERNELS_NEST_LEASTWORK_H

#include "Nest.h"
#include "ascend/Target/Chip.h"

namespace mlir::ascend {

/// The rate class of an elementwise node.
VectorClass getVectorClass(NodeKind kind);

/// The cycles that one core of each kind needs at its peak, for any tiling.
struct LeastWork {
  /// For the products that the kernel leaves to the Vector cores.
  double cubeCycles = 0;
  double vectorCycles = 0;

  /// Adds the arithmetic of a nest that is not legalised. Casts and work on
  /// indices are left out, since a better kernel may get them for free.
  void add(const Nest &nest, const Chip &chip);
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_NEST_LEASTWORK_H
