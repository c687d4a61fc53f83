// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hands the tiles of a product to the Vector cores.

#ifndef ASCEND_KERNELS_CUBE_HANDOFF_H
#define ASCEND_KERNELS_CUBE_HANDOFF_H

#include "CubeKernel.h"
#include "Kernels/Vector/NestEmitter.h"
#include "SlotRing.h"

namespace mlir::ascend {

/// Passes tiles from a Cube core to its two Vector cores, half of the rows to
/// each, through slots: straight into UB where the chip can, else in GM.
class CubeKernel::Handoff {
public:
  /// `room` is what it may take of UB. With `sums`, the Vector cores add up
  /// several slots of that type before the epilogue.
  Handoff(const CubeKernel &kernel, TileBuilder &builder,
          const CubeTiles &tiles, int64_t room, Type sums = nullptr);

  void send(const Tile &tile, Index core,
            function_ref<FixpipeOp(Value, Value)> drain, Value accumulator,
            Value sum);

  /// Writes what a Vector core needs only once.
  void startReceiving();
  void receive(const Tile &tile, Index core, Index side);

  // For one who adds up slots.
  Tile getPart(const Tile &tile, Index side) const;
  /// A buffer in UB for one side's part of a tile.
  Value allocatePart(Type element) const {
    return builder.alloc({half, pitch}, element, MemorySpace::UB);
  }
  /// Gives `use` the side's part of a slot, in UB, unless it is empty.
  void take(const Tile &part, Index core, Index side,
            function_ref<void(Value)> use);
  /// Runs the epilogue on `part`, in pieces that fit UB.
  void finish(const Tile &part, Value buffer, Index offset = 0,
              function_ref<void()> awaitProduct = {});

private:
  Index getWorkspaceOffset(Index core, Index number, Index side = 0) const {
    return (core * ring.count + number % ring.count) * (2 * half * pitch) +
           side * (half * rowStride);
  }

  const CubeKernel &kernel;
  TileBuilder &builder;
  const CubeTiles &tiles;
  SlotRing ring;
  /// The most rows that are sent at once, and that one side gets.
  int64_t rows, half;
  int64_t pitch, rowStride, columnStride, room;
  Type element;
  bool isInUB, isSummed;
  Nest nest;
  /// The largest box that one Vector core gets.
  SmallVector<int64_t> limits;
  Value slots;
  std::optional<NestSchedule> schedule;
  std::optional<NestEmitter> emitter;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_HANDOFF_H
