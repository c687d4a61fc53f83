// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ways in which the loops of a nest can become the rows of its tiles.

#ifndef ASCEND_KERNELS_VECTOR_ARRANGEMENTS_H
#define ASCEND_KERNELS_VECTOR_ARRANGEMENTS_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// The values of the tiling key `rows`. docs/tiling.md explains them.
enum class RowKind : uint8_t { AsStored, Packed, Turned, Joined, Shifted };

struct Arrangement {
  RowKind rows;
  /// Legalised.
  SmallVector<Nest, 1> nests;
  bool isPromising = true;
};

/// Those that suit the group, whose nests are `plain`, the most promising
/// first. The error says why none does.
llvm::Expected<SmallVector<Arrangement, 1>>
arrange(const OpGroup &group, ArrayRef<Nest> plain, const Chip &chip);

/// Says why transfers cannot move the nest's 4-bit elements, if they cannot.
llvm::Error checkHalfBytes(const Nest &nest);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_ARRANGEMENTS_H
