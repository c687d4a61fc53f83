// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What matmul and convolution share: tiles of a product, and what follows them.

#ifndef ASCEND_KERNELS_CUBE_CUBEKERNEL_H
#define ASCEND_KERNELS_CUBE_CUBEKERNEL_H

#include "CubeSpace.h"
#include "Epilogue.h"
#include "Matrices.h"

namespace mlir::ascend {

class CubeKernel : public KernelPlan {
public:
  CubeKernel(OpGroup group, const Chip &chip, CubeProblem problem,
             Epilogue epilogue)
      : KernelPlan(std::move(group), chip), problem(problem),
        epilogue(std::move(epilogue)) {}

  ArrayRef<TilingKey> getKeys() const override { return getCubeTilingKeys(); }
  llvm::Error checkFixed(const TilingRequest &request) const override {
    return getSpace(request).checkFixed();
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override {
    return getSpace(request).getFinalists();
  }

  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override {
    return getSpace(request).getNeighbours(best);
  }
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override {
    return getSpace(request).getGrid();
  }
  SmallVector<Tiling> getNearby(const Tiling &best,
                                const TilingRequest &request) const override {
    return getSpace(request).getNearby(best);
  }
  Prediction predict(const Tiling &tiling,
                     const TilingRequest &request) const override {
    return getSpace(request).predict(CubeTiles::from(tiling));
  }
  Quirks getQuirks(const Tiling &tiling) const override {
    return findQuirks(CubeTiles::from(tiling), problem, chip);
  }
  bool isExpressible(const Tiling &tiling,
                     const TilingRequest &request) const override {
    return getSpace(request)
        .findLibraryConflict(CubeTiles::from(tiling))
        .empty();
  }
  void printSignature(raw_ostream &os) const override;
  LeastWork getLeastWork() const override { return epilogue.leastWork; }

  SmallVector<Tiling> adopt(const Tiling &stated) const override;

  CubeSpace getSpace(const TilingRequest &request) const;

protected:
  /// A part of the result, and of the sum along K.
  struct Tile {
    Index batch, group, part, row, column, rows, columns;
    /// Its number among the tiles of its core, and how many these are. Only a
    /// mixed kernel counts them.
    Index number, count;
  };
  /// A stretch of an operand in L1.
  struct Staged {
    SmallVector<Value, 2> buffers;
    /// Fill a window of L0A or L0B, and one of their MX scales, given its start
    /// and size along K within the stretch.
    std::function<void(Value, Index, Index)> toL0, scalesToL0;
  };
  /// Loads a stretch, given its start and size along K.
  using Loader = std::function<Staged(Index, Index)>;

  virtual std::array<CubeOperand, 2> getOperands() const = 0;
  virtual Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                               const Tile &tile) const = 0;
  virtual Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                                const Tile &tile) const = 0;

  /// `beforeTask` comes before the tiles that share what L1 keeps.
  virtual void
  forEachTile(TileBuilder &builder, const CubeTiles &tiles, Index core,
              function_ref<void(const Tile &)> body,
              function_ref<void(const Tile &)> beforeTask = {}) const;

  /// The work of one Vector core on a tile before the Cube core can start it.
  using Preparation = std::function<void(const Tile &)>;
  /// For a kernel that has such work: takes the group and the side of a core.
  using Preparer = std::function<Preparation(Index, Index)>;
  void emit(TileBuilder &builder, const Tiling &tiling) const override {
    emitPrepared(builder, CubeTiles::from(tiling), nullptr, nullptr);
  }
  /// `getRight`, if given, takes the place of getRightLoader, and gets the
  /// core.
  using RightLoader = function_ref<Loader(const Tile &, Index)>;
  void emitPrepared(TileBuilder &builder, const CubeTiles &tiles,
                    RightLoader getRight, const Preparer &prepare) const;

  /// Comes first on each Cube core.
  virtual void awaitOperands(TileBuilder &) const {}
  /// Calls `multiply` for each stretch along K that both operands have in L1.
  void forEachStretch(TileBuilder &builder, const CubeTiles &tiles,
                      const Tile &tile, const Staged &kept, const Loader &right,
                      function_ref<void(Multiplication)> multiply) const;

  class Handoff;

  const CubeProblem problem;
  const Epilogue epilogue;

private:
  Tile getTask(const CubeTiles &tiles, Index position) const;
  /// Calls `body` with each part of the tile that is one box of the result, in
  /// the result's own terms, and with its first row in the tile.
  void forEachPiece(TileBuilder &builder, const CubeTiles &tiles,
                    const Tile &tile,
                    function_ref<void(const Tile &, Index)> body) const;
  Value emitSum(TileBuilder &builder, const CubeTiles &tiles, const Tile &tile,
                const Staged &kept, const Loader &right, Value bias,
                Value *whole = nullptr) const;
  void emitSplit(TileBuilder &builder, const CubeTiles &tiles,
                 RightLoader getRight, const Preparer &prepare) const;
  Index getGlobalColumn(const Tile &tile) const {
    return tile.group * problem.n + tile.column;
  }
  Value loadColumnValues(TileBuilder &builder, const Node &node,
                         const CubeTiles &tiles, const Tile &tile,
                         MemorySpace space) const;
  Value getDirectTarget(TileBuilder &builder, const Tile &tile) const;
  /// The start and size of a box of the tile along each loop of the epilogue.
  std::pair<SmallVector<Index>, SmallVector<Index>>
  getBox(const Tile &tile) const;
};

/// The bytes of UB that the work before a product may take.
inline int64_t getPrologueRoom(const Chip &chip) {
  return chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true) * 3 / 4;
}

PlanOrError planMatmulKernel(OpGroup group, MatmulOp matmul, const Chip &chip);
PlanOrError planGroupedMatmulKernel(OpGroup group, GroupedMatmulOp matmul,
                                    const Chip &chip);
/// Whether the op is in the MX formats, and the chip's Mmad takes those.
bool scalesInMmad(ScaledMatmulOp matmul, const Chip &chip);
PlanOrError planScaledMatmulKernel(OpGroup group, ScaledMatmulOp matmul,
                                   const Chip &chip);
PlanOrError planConvKernel(OpGroup group, Conv2DOp conv, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_CUBEKERNEL_H
