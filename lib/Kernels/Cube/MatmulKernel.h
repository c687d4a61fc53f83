// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The matmul kernel, which the other products of matrices build on.

#ifndef ASCEND_KERNELS_CUBE_MATMULKERNEL_H
#define ASCEND_KERNELS_CUBE_MATMULKERNEL_H

#include "CubeKernel.h"

namespace mlir::ascend {

/// The groups of rows of a grouped matmul, whose sizes the kernel reads as it
/// runs.
struct RowGroups {
  /// In the indices of an epilogue, it stands for the group.
  Value symbol;
  MatrixView ends;
  SmallVector<int64_t> assumed;
};

class MatmulKernel : public CubeKernel {
public:
  MatmulKernel(OpGroup group, const Chip &chip, CubeProblem problem,
               Epilogue epilogue, MatrixView lhs, MatrixView rhs,
               bool isFractal)
      : CubeKernel(std::move(group), chip, problem, std::move(epilogue)),
        lhs(std::move(lhs)), rhs(std::move(rhs)), isFractal(isFractal) {}

  void printSignature(raw_ostream &os) const override;

  std::optional<RowGroups> rowGroups;

protected:
  std::array<CubeOperand, 2> getOperands() const override {
    return {describe(lhs, false), describe(rhs, true)};
  }
  Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                       const Tile &tile) const override;
  Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile) const override;

  void
  forEachTile(TileBuilder &builder, const CubeTiles &tiles, Index core,
              function_ref<void(const Tile &)> body,
              function_ref<void(const Tile &)> beforeTask = {}) const override;

  void emit(TileBuilder &builder, const Tiling &tiling) const override;

  MatrixView lhs, rhs;

private:
  /// Calls `body` with each group, its first row and its rows, and the tasks of
  /// those before. Returns the tasks of all.
  Index forEachGroup(TileBuilder &builder, const CubeTiles &tiles,
                     function_ref<void(Index, Index, Index, Index)> body) const;
  CubeOperand describe(const MatrixView &view, bool isRight) const;
  L1Matrix loadFractals(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile, Index start, Index size) const;

  /// The right operand is in FRACTAL_NZ; `rhs` gives only where it starts.
  bool isFractal;
};

/// Writes `kernel` with the operands of `tiles.repack` copied first.
void emitRepacked(const MatmulKernel &kernel, TileBuilder &builder,
                  const CubeTiles &tiles);

/// The view of an operand as [rows, columns], however it is stored.
llvm::Expected<MatrixView> findOperand(const OpGroup &group, Value operand,
                                       bool isTransposed);

/// The kernel of a product with the right operand `rhs`. If that is not in
/// memory but quantised, the Vector cores widen it on its way.
llvm::Expected<std::unique_ptr<MatmulKernel>>
planProduct(OpGroup group, const Chip &chip, CubeProblem problem,
            Epilogue epilogue, MatrixView lhs, Value rhs, bool isTransposed,
            bool isFractal);
llvm::Expected<std::unique_ptr<MatmulKernel>>
planWideningKernel(OpGroup group, const Chip &chip, CubeProblem problem,
                   Epilogue epilogue, MatrixView lhs, Value operand,
                   bool isTransposed);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_MATMULKERNEL_H
