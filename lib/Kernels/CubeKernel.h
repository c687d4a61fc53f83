// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What matmul and convolution share: tiles of a product, and what follows them.

#ifndef ASCEND_LIB_KERNELS_CUBEKERNEL_H
#define ASCEND_LIB_KERNELS_CUBEKERNEL_H

#include "Epilogue.h"
#include "Matrices.h"
#include "Plans.h"

namespace mlir::ascend {

/// The tiling in the kernel's own terms.
struct CubeTiles {
  int64_t tm = 0, tn = 0, tk1 = 0, tk0 = 0, cores = 0, swizzle = 0;
};

/// Computes `batch * groups` products of [m, k] by [k, n].
class CubeKernel : public KernelPlan {
public:
  struct Problem {
    int64_t batch = 1, groups = 1, m = 1, n = 1, k = 1;
    /// If not zero, the result is stored in strips of this many columns.
    int64_t stripWidth = 0;
    Type element;
    bool hf32 = false;
    /// What one load into L1 must be a multiple of, along K.
    int64_t kUnit = 16;
  };

  CubeKernel(Kind kind, OpGroup group, const Chip &chip, Problem problem,
             Epilogue epilogue)
      : KernelPlan(kind, std::move(group), chip), problem(problem),
        epilogue(std::move(epilogue)) {}

  ArrayRef<StringLiteral> getKeys() const override { return kCubeTilingKeys; }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  void printSignature(raw_ostream &os) const override;

protected:
  struct Tile {
    Index batch, group, row, column, rows, columns;
  };
  /// What one load of each operand into L1 takes.
  struct Loads {
    int64_t l1Bytes = 0, requestBytes = 0;
    /// The time of L1 to L0A, over that of a plain copy.
    double expansion = 1;
  };

  virtual Loads getLoads(const CubeTiles &tiles) const = 0;
  /// Writes the code that leaves the tile's product in `accumulator`.
  virtual void emitProduct(TileBuilder &builder, const CubeTiles &tiles,
                           const Tile &tile, Value accumulator,
                           Value bias) const = 0;

  const Problem problem;

private:
  class Handoff;

  // CubeTiling.cpp
  int64_t countTiles(const CubeTiles &tiles) const;
  int64_t getUnit() const { return getKUnit(problem.element); }
  CubeTiles complete(CubeTiles tiles) const;
  /// The first memory that the tiles overflow, and the bytes that they need
  /// there.
  std::optional<std::pair<MemorySpace, int64_t>>
  findOverflow(const CubeTiles &tiles, int64_t copies = 1) const;
  double estimateCycles(const CubeTiles &tiles, int64_t coldBytes) const;
  SmallVector<CubeTiles> getSteps(int64_t tm, int64_t tn,
                                  const CubeTiles &pins) const;
  CubeTiles getVendorTiles(const CubeTiles &pins) const;
  llvm::Expected<CubeTiles> readPins(const Tiling &pins) const;

  // CubeKernel.cpp
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  void forEachTile(
      TileBuilder &builder, const CubeTiles &tiles, Index core,
      function_ref<void(const Tile &, Index round, Index rounds)> body) const;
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

} // namespace mlir::ascend

#endif // ASCEND_LIB_KERNELS_CUBEKERNEL_H
