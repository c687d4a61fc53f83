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
  void printSignature(raw_ostream &os) const override;
  LeastWork getLeastWork() const override { return epilogue.leastWork; }

  CubeSpace getSpace(const TilingRequest &request) const;

protected:
  /// A part of the result, and of the sum along K.
  struct Tile {
    Index batch, group, part, row, column, rows, columns;
  };
  /// A stretch of an operand in L1.
  struct Staged {
    Value buffer;
    /// Fills a window of L0A or L0B, given its start and size along K within
    /// the stretch.
    std::function<void(Value, Index, Index)> toL0;
  };
  /// Loads a stretch, given its start and size along K.
  using Loader = std::function<Staged(Index, Index)>;

  virtual std::array<CubeOperand, 2> getOperands() const = 0;
  virtual Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                               const Tile &tile) const = 0;
  virtual Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                                const Tile &tile) const = 0;

  const CubeProblem problem;

private:
  class Handoff;
  /// Gets a tile, its number among those of its core, and how many these are.
  using TileBody = function_ref<void(const Tile &, Index number, Index count)>;

  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  Tile getTask(const CubeTiles &tiles, Index position) const;
  /// `beforeTask` comes before the tiles that share what L1 keeps.
  void forEachTile(TileBuilder &builder, const CubeTiles &tiles, Index core,
                   TileBody body,
                   function_ref<void(const Tile &)> beforeTask = {}) const;
  void emitProduct(TileBuilder &builder, const CubeTiles &tiles,
                   const Tile &tile, const Staged &kept, Value accumulator,
                   Value bias) const;
  Value emitSum(TileBuilder &builder, const CubeTiles &tiles, const Tile &tile,
                const Staged &kept, Value bias, Value *whole = nullptr) const;
  void emitSplit(TileBuilder &builder, const CubeTiles &tiles) const;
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

  const Epilogue epilogue;
};

PlanOrError planMatmulKernel(OpGroup group, MatmulOp matmul, const Chip &chip);
PlanOrError planConvKernel(OpGroup group, Conv2DOp conv, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_CUBEKERNEL_H
