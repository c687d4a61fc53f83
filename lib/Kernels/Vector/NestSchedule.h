// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders the nodes of a nest for given tile sizes, and gives them buffers.

#ifndef ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H
#define ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// The part of a GM tensor that one tile touches, as it lies in UB.
struct Box {
  struct Dim {
    /// The tile's own loops move along it by these steps.
    SmallVector<int64_t, 6> steps;
    int64_t globalStride = 1, extent = 1, localStride = 1;
    const Axis *axis = nullptr;
  };
  /// Outermost first.
  SmallVector<Dim> dims;
  /// The UB stride of each loop.
  SmallVector<int64_t, 6> loopStrides;
  /// Whether the vector unit can use it as it is, without a transpose.
  bool isDirect = false;

  SmallVector<int64_t> getBufferShape(Type element) const;
};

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
      /// Brings a Load, Gather or Product into UB.
      Fetch,
      /// Transposes what was fetched, or what is to be stored.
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
    /// A node, or for Pack and Store one of the nest's stores.
    uint32_t index;
    int buffer = -1;

    bool isOnVectorUnit() const {
      return kind != Kind::Fetch && kind != Kind::Store && kind != Kind::Pass;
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
  Box getBox(const LinearIndex &linear, ArrayRef<Axis> axes,
             Type element) const;
  /// Whether the nest's store `index` needs a transpose first.
  bool needsPack(size_t index) const;

  const Nest &nest;
  SmallVector<int64_t> tiles;
  std::vector<uint32_t> masks;
  /// The loops that buffers have a dimension for.
  SmallVector<unsigned> active;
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

  const Chip &chip;
  /// 0, 1 or 2: whether it is computed once, for each tile, or in each pass.
  std::vector<unsigned> levels;
  /// The scope in which each node was last placed.
  std::vector<std::optional<size_t>> placed;
  bool hasPasses = false;
};

/// Tile sizes for a nest: about `elements` at most, fewer if `bytes` of UB need
/// it. `limits`, if given, is the largest box that the tiles will lie in.
SmallVector<int64_t> chooseTiles(const Nest &nest, int64_t elements,
                                 int64_t bytes, const Chip &chip,
                                 ArrayRef<int64_t> limits = {},
                                 bool productIsInUB = false);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_NESTSCHEDULE_H
