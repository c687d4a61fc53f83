// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sets of bytes in GM.

#ifndef ASCEND_SIM_COST_REGION_H
#define ASCEND_SIM_COST_REGION_H

#include "llvm/ADT/SmallVector.h"
#include <cstdint>

namespace mlir::ascend::sim {

/// Bytes of a GM buffer: a contiguous run, repeated along some axes.
struct Region {
  struct Axis {
    int64_t count, stride;
    bool operator==(const Axis &) const = default;
  };

  uint32_t buffer = 0;
  int64_t offset = 0, run = 0;
  llvm::SmallVector<Axis, 4> axes;

  /// The bytes, counting those that repeat each time.
  double getVolume() const;
  /// Describes the same bytes with few axes, in the order of their strides.
  void normalize();
  /// Grows by `next`, if that overlaps or continues it. Both must be
  /// normalized.
  bool absorb(const Region &next);
  /// The same if `next` is one more row, `pitch` bytes after the last.
  bool appendRow(const Region &next, int64_t pitch);

  bool operator==(const Region &) const = default;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COST_REGION_H
