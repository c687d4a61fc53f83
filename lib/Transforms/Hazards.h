// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the pairs of instructions in a part that must not overlap.

#ifndef ASCEND_LIB_TRANSFORMS_HAZARDS_H
#define ASCEND_LIB_TRANSFORMS_HAZARDS_H

#include "ascend/Dialect/Ascend.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ascend {

/// Which of several rotating buffers is meant: `index mod depth`.
struct Slot {
  Value index;
  int64_t depth = 1;

  bool operator==(const Slot &) const = default;
};

/// Pipe `to` may start statement `sink` of a block only when pipe `from` has
/// finished statement `source`. A statement is an op with all that it holds.
struct Hazard {
  int source = 0, sink = 0;
  Pipe from = Pipe::Scalar, to = Pipe::Scalar;
  /// The source is in an earlier execution of the block: one with the same
  /// slot.
  bool carried = false;
  Slot slot;
  /// Between Mmads whose size, which decides, is known only at run time.
  bool onlyIfSmall = false;

  bool operator==(const Hazard &) const = default;
};

/// The hazards of each block of `part`. Buffers must have their addresses.
llvm::MapVector<Block *, SmallVector<Hazard>> findHazards(Operation *part,
                                                          const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_LIB_TRANSFORMS_HAZARDS_H
