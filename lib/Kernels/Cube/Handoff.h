// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hands the tiles of a product to the Vector cores.

#ifndef ASCEND_KERNELS_CUBE_HANDOFF_H
#define ASCEND_KERNELS_CUBE_HANDOFF_H

#include "CubeKernel.h"
#include "Kernels/Vector/NestEmitter.h"

namespace mlir::ascend {

/// Passes tiles from a Cube core to its two Vector cores, half of the rows to
/// each, through slots: straight into UB where the chip can, else in GM.
class CubeKernel::Handoff {
public:
  Handoff(const CubeKernel &kernel, TileBuilder &builder,
          const CubeTiles &tiles);

  void send(const Tile &tile, Index core, Index round,
            function_ref<FixpipeOp(Value, Value)> drain, Value accumulator,
            Value sum);
  void emitVectorPart();

private:
  static constexpr int64_t kFilledFlag = 0, kFreedFlag = 1;

  Index getWorkspaceOffset(Index core, Index round) const {
    return (core * numSlots + round % numSlots) * (2 * half * pitch);
  }
  void receive(NestEmitter &emitter, ArrayRef<int64_t> subTiles,
               const Tile &part, Value buffer, Index offset,
               function_ref<void()> awaitProduct = {});

  const CubeKernel &kernel;
  TileBuilder &builder;
  const CubeTiles &tiles;
  int64_t half, pitch, slotBytes, numSlots = 2;
  bool isInUB;
  Nest nest;
  /// The largest box that one Vector core gets.
  SmallVector<int64_t> limits;
  Value slots;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_HANDOFF_H
