// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The matmul kernel, which the other products of matrices build on.

#ifndef ASCEND_KERNELS_CUBE_MATMULKERNEL_H
#define ASCEND_KERNELS_CUBE_MATMULKERNEL_H

#include "CubeKernel.h"

namespace mlir::ascend {

class MatmulKernel : public CubeKernel {
public:
  MatmulKernel(OpGroup group, const Chip &chip, CubeProblem problem,
               Epilogue epilogue, MatrixView lhs, MatrixView rhs,
               bool isFractal)
      : CubeKernel(std::move(group), chip, problem, std::move(epilogue)),
        lhs(std::move(lhs)), rhs(std::move(rhs)), isFractal(isFractal) {}

  void printSignature(raw_ostream &os) const override;

protected:
  std::array<CubeOperand, 2> getOperands() const override {
    return {describe(lhs, false), describe(rhs, true)};
  }
  Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                       const Tile &tile) const override;
  Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile) const override;

  MatrixView lhs, rhs;

private:
  CubeOperand describe(const MatrixView &view, bool isRight) const;
  L1Matrix loadFractals(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile, Index start, Index size) const;

  /// The right operand is in FRACTAL_NZ; `rhs` gives only where it starts.
  bool isFractal;
};

/// The view of an operand as [rows, columns], however it is stored.
llvm::Expected<MatrixView> findOperand(const OpGroup &group, Value operand,
                                       bool isTransposed);

/// For a product whose right operand the Vector cores widen on its way.
PlanOrError planWideningKernel(OpGroup group, MatmulOp matmul, const Chip &chip,
                               CubeProblem problem, Epilogue epilogue,
                               MatrixView lhs);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_MATMULKERNEL_H
