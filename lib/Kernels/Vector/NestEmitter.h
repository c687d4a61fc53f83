// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tile code of a scheduled nest.

#ifndef ASCEND_KERNELS_VECTOR_NESTEMITTER_H
#define ASCEND_KERNELS_VECTOR_NESTEMITTER_H

#include "Kernels/Emit/TileBuilder.h"
#include "NestSchedule.h"

namespace mlir::ascend {

class NestEmitter {
public:
  /// Writes what is needed only once.
  NestEmitter(TileBuilder &builder, const NestSchedule &schedule);

  /// Writes one tile, given its start and size along each parallel loop. A
  /// Product is read from `product`, from element `productOffset` on.
  /// `awaitProduct` comes before that, and after the loads that can go ahead.
  void emitTile(ArrayRef<Index> tileStarts, ArrayRef<Index> tileSizes,
                Value product = nullptr, Index productOffset = 0,
                function_ref<void()> awaitProduct = {});

  /// Moves the places of all stores from here on.
  void shiftStores(Index offset) { storeOffset = offset; }

private:
  using Step = NestSchedule::Step;

  void emitScope(size_t scope) { emitSteps(schedule.scopes[scope]); }
  void emitSteps(ArrayRef<Step> steps);
  void emitPass(size_t scope, size_t firstLoop);
  void emitStep(const Step &step);
  void emitCompute(NodeId id, Value target);
  void emitCounter(const Node &node, Value target);
  void emitScan(NodeId id, Value target);
  void emitStart(NodeId id, Value target);
  void emitAccumulate(const Step &step);

  // NestTransfers.cpp
  void emitFetch(const Step &step);
  void emitGather(const Step &step);
  void emitUnpack(const Step &step, Value target);
  void emitPack(const Step &step);
  void emitStore(const Step &step);
  /// `boxStrides` has one for each loop.
  void emitTranspose(Value boxBuffer, int64_t offset,
                     ArrayRef<int64_t> boxStrides, Value tile, uint32_t mask,
                     bool intoBox);
  /// The windows of GM and of `local` that hold the box, and the padding
  /// before.
  std::tuple<Value, Value, SmallVector<Value>>
  getTransfer(const Box &box, Value global, Index offset, Value local);
  /// A tile of a value that spans `own`, with a dimension for each loop, as
  /// large as one that spans `mask`.
  Value viewByLoops(Value tile, uint32_t own, uint32_t mask);
  SmallVector<Index> getLoopSizes(uint32_t mask) const;
  /// The window of `memref` for a value that spans `mask`, whose row is dense.
  Value viewAsTile(Value memref, Index offset, ArrayRef<int64_t> loopStrides,
                   uint32_t mask);
  Value flatten(Value buffer);

  Value getBuffer(int number);
  SmallVector<Index> getSizes(uint32_t mask) const {
    return layout.getSizes<Index>(mask, sizes);
  }
  Value getOperand(NodeId id);
  Index getOffset(const LinearIndex &linear);

  TileBuilder &builder;
  const NestSchedule &schedule;
  const TileLayout &layout;
  const Nest &nest;
  SmallVector<Index> starts, sizes;
  Value product;
  Index productOffset, storeOffset;
  /// The vector function that is being written, if any.
  Operation *function = nullptr;
  DenseMap<int, Value> buffers;
  DenseMap<NodeId, Value> values;
  /// By Scan: the sum of the tiles before.
  DenseMap<NodeId, Value> carries;
  /// By store: the buffer that it was transposed into.
  DenseMap<uint32_t, Value> packed;
  /// How much of each buffer its last transfer has moved.
  DenseMap<Value, SmallVector<Index>> filled;
};

/// The number of tiles along each loop that cores can share.
SmallVector<int64_t> getTileGrid(const Nest &nest, ArrayRef<int64_t> tiles);

/// Writes the part of a whole nest that one of `cores` does: a run of
/// neighbouring tiles.
void emitNest(TileBuilder &builder, const Nest &nest, ArrayRef<int64_t> tiles,
              Index core, int64_t cores);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_NESTEMITTER_H
