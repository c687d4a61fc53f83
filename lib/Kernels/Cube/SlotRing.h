// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Passes buffers between a Cube core and its two Vector cores, in turn.

#ifndef ASCEND_KERNELS_CUBE_SLOTRING_H
#define ASCEND_KERNELS_CUBE_SLOTRING_H

#include "Kernels/Emit/TileBuilder.h"

namespace mlir::ascend {

/// Item `number` takes slot `number % count`. No flag is left set at the end.
struct SlotRing {
  /// The flags between cores that one kernel uses, two for each ring.
  static constexpr int64_t kProductFlags = 0, kWeightFlags = 2;

  TileBuilder &builder;
  int64_t firstFlag, count;

  void awaitFree(Index number) const {
    builder.ifLess(count - 1, number, [&] { builder.await(firstFlag + 1); });
  }
  void markFilled(Pipe pipe) const { builder.signal(firstFlag, pipe); }
  void awaitFilled() const { builder.await(firstFlag); }
  /// `items` is how many there are in all.
  void markFree(Index number, Index items, Pipe pipe) const {
    builder.ifLess(number + count, items,
                   [&] { builder.signal(firstFlag + 1, pipe); });
  }
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_SLOTRING_H
