// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders the nodes of a nest for given tile sizes, and gives them buffers.

#ifndef ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H
#define ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H

#include "TileLayout.h"

namespace mlir::ascend {

class NestSchedule {
public:
  struct Buffer {
    SmallVector<int64_t> shape;
    Type element;
    MemorySpace space = MemorySpace::UB;
    /// Two pipes use it, so it gains by being double buffered.
    bool rotates = false;
    /// The loops that it spans.
    uint32_t mask = 0;
  };
  struct Step {
    enum class Kind : uint8_t {
      /// Brings a node into UB, or what lies around the elements of a store.
      Fetch,
      FetchGaps,
      /// Transposes or widens what was fetched, or transposes what is to be
      /// stored.
      Unpack,
      Pack,
      Compute,
      /// Starts, and updates, a reduction that takes several tiles.
      Start,
      Accumulate,
      /// Runs the scope `index` for each tile of the reduction loops.
      Pass,
      Store
    };
    Kind kind;
    /// A node, or for FetchGaps, Pack and Store one of the nest's stores.
    uint32_t index;
    int buffer = -1;

    bool isOnVectorUnit() const {
      return kind != Kind::Fetch && kind != Kind::FetchGaps &&
             kind != Kind::Store && kind != Kind::Pass;
    }
  };
  /// Steps that run once, and once for each tile. Passes follow.
  static constexpr size_t kOnce = 0, kEachTile = 1;

  /// With `isPartial`, the tiles lie in a box that changes, as in an epilogue.
  /// With `productIsInUB`, a Product needs no buffer of its own.
  NestSchedule(const Nest &nest, ArrayRef<int64_t> tiles, const Chip &chip,
               bool isPartial = false, bool productIsInUB = false);

  /// UB bytes, with two copies of what rotates, and the expansion's
  /// temporaries.
  int64_t getBytes() const;
  /// The box of the nest's store `index`.
  Box getBox(size_t index) const {
    return layout.getBox(nest.stores[index],
                         nest[nest.stores[index].node].type);
  }
  /// Whether that store needs a transpose first.
  bool needsPack(size_t index) const {
    return !nest.stores[index].offsets && !getBox(index).isDirect;
  }
  /// Whether a Copy repeats elements within a packed row, which takes a gather.
  bool spreadsWithinRow(NodeId id) const;
  /// Whether a node is computed for the largest tile, outside the loops that
  /// cut it.
  bool isHoisted(NodeId id) const;

  const TileLayout layout;

private:
  /// Set if the nest that was given has lookups.
  std::optional<Nest> placedNest;

public:
  const Nest &nest;
  std::vector<uint32_t> masks;
  bool productIsInUB;
  std::vector<std::vector<Step>> scopes = {{}, {}};
  std::vector<Buffer> buffers;

private:
  class Temporaries;

  void require(NodeId node, size_t pass);
  void addPasses();
  void addStores();
  void assignBuffers(size_t scope);
  SmallVector<NodeId, 3> getReads(const Step &step) const;
  bool isReadInOtherScope(NodeId node, size_t scope) const;
  int addBuffer(NodeId node, MemorySpace space, bool rotates);
  int addBoxBuffer(const Step &step, bool rotates);
  /// Whether each element of its result comes from the same of its operands.
  bool isElementwise(const Step &step) const;
  void findLevels(bool isPartial);

  const Chip &chip;
  /// 0, 1 or 2: whether it is computed once, for each tile, or in each pass.
  std::vector<unsigned> levels;
  /// The scope in which each node was last placed.
  std::vector<std::optional<size_t>> placed;
  /// The loops that take several tiles.
  uint32_t tiled = 0;
  bool hasPasses = false;
  /// By store: the buffer of its box.
  DenseMap<uint32_t, int> boxBuffers;
};

/// Tile sizes for a nest: about `elements` at most, fewer if `bytes` of UB need
/// it. `limits`, if given, is the largest box that the tiles will lie in.
SmallVector<int64_t> chooseTiles(const Nest &nest, int64_t elements,
                                 int64_t bytes, const Chip &chip,
                                 ArrayRef<int64_t> limits = {},
                                 bool productIsInUB = false);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H
