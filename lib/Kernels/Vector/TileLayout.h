// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How the tiles of a nest lie in UB, and how their transfers are cut into rows.

#ifndef ASCEND_KERNELS_VECTOR_TILELAYOUT_H
#define ASCEND_KERNELS_VECTOR_TILELAYOUT_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// The part of a GM tensor that one tile touches, as it lies in UB.
struct Box {
  struct Dim {
    /// The tile's loops, and then the whole axes, move along it by these steps.
    SmallVector<int64_t, 6> steps;
    int64_t globalStride = 1, extent = 1, localStride = 1;
    /// The axis that may reach out of the tensor, and the elements in its step.
    const Axis *padded = nullptr;
    int64_t unit = 1;
  };
  /// A loop of which only `count` steps from `low` on lie in the tensor.
  struct Margin {
    unsigned loop;
    int64_t low, count;
  };

  /// Outermost first.
  SmallVector<Dim> dims;
  /// Where the tile's first element lies, but for the padded axes.
  LinearIndex start;
  /// The steps that each whole axis takes.
  SmallVector<int64_t, 2> wholeSizes;
  /// If set, the vector unit pads along that loop, and the transfer does not.
  std::optional<Margin> margin;
  /// The UB stride of each loop and whole axis, forwards and backwards.
  SmallVector<int64_t, 6> loopStrides, backStrides;
  /// Whether the vector unit can use it as it is, without a transpose.
  bool isDirect = false;
  /// Whether it has elements that are not the tile's.
  bool hasGaps = false;
  /// Of its transfer, and of its transpose.
  double moveCycles = 0, vectorCycles = 0;

  SmallVector<int64_t> getBufferShape(Type element) const;
};

/// A value's buffer has a dimension for each outer loop with tiles of more than
/// 1, and one for the row.
class TileLayout {
public:
  TileLayout(const Nest &nest, ArrayRef<int64_t> tiles, const Chip &chip);

  /// For a node that is fetched without offsets. Short rows come with what
  /// lies between them, where that is faster than a transfer for each.
  Box getBox(const Node &node) const;
  Box getBox(const Nest::Store &store, Type element) const;

  /// The sizes of a tile of a value that spans the loops of `mask`, given those
  /// of the loops.
  template <typename Size>
  SmallVector<Size> getSizes(uint32_t mask, ArrayRef<Size> loopSizes) const {
    SmallVector<Size> sizes(active.size() - nest.rowLoops + 1, 1);
    for (auto [position, loop] : llvm::enumerate(active)) {
      Size &size = sizes[std::min(position, sizes.size() - 1)];
      if ((mask >> loop) & 1)
        size = size * loopSizes[loop];
    }
    return sizes;
  }
  SmallVector<int64_t> getBufferShape(uint32_t mask, Type element) const;
  /// Whether `strides`, one for each loop, put the row's loops of `mask` side
  /// by side.
  bool hasDenseRow(ArrayRef<int64_t> strides, uint32_t mask) const;

  const SmallVector<int64_t> tiles;
  /// The outer loops that buffers have a dimension for, and those of the row.
  SmallVector<unsigned> active;

private:
  enum class Use : uint8_t { Load, Table, Product, Store };

  Box describe(const LinearIndex &linear, ArrayRef<Axis> axes, Use use) const;
  void complete(Box &box, Type element, Use use) const;
  bool joinRows(Box &box, Type element, Use use) const;
  bool trimPadding(Box &box) const;
  Box choose(Box box, Type element, Use use) const;
  int64_t getTile(const Box &box, size_t loop) const;

  const Nest &nest;
  const Chip &chip;
};

/// `nest`, with the offset in UB as the only index of each Lookup.
Nest placeLookups(const Nest &nest, const TileLayout &layout);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_TILELAYOUT_H
