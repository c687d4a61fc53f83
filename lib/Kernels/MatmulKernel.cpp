// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The matmul kernel.

#include "CubeKernel.h"
#include "ascend/Sim/Cost.h"
#include "ascend/Sim/Storage.h"
#include "ascend/Target/Spelling.h"

namespace mlir::ascend {

namespace {
class MatmulKernel : public CubeKernel {
public:
  MatmulKernel(OpGroup group, const Chip &chip, Problem problem,
               Epilogue epilogue, MatrixView lhs, MatrixView rhs,
               bool isFractal)
      : CubeKernel(Kind::Matmul, std::move(group), chip, problem,
                   std::move(epilogue)),
        lhs(std::move(lhs)), rhs(std::move(rhs)), isFractal(isFractal) {}

  void printSignature(raw_ostream &os) const override {
    CubeKernel::printSignature(os);
    lhs.printSignature(os);
    rhs.printSignature(os << isFractal << (lhs.source == rhs.source));
  }

private:
  Loads getLoads(const CubeTiles &tiles) const override;
  void emitProduct(TileBuilder &builder, const CubeTiles &tiles,
                   const Tile &tile, Value accumulator,
                   Value bias) const override;
  L1Matrix loadFractals(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile, Index start, Index size) const;

  MatrixView lhs, rhs;
  /// The right operand is in FRACTAL_NZ; `rhs` gives only where it starts.
  bool isFractal;
};
} // namespace

CubeKernel::Loads MatmulKernel::getLoads(const CubeTiles &tiles) const {
  ElementKind input = getElementKind(problem.element);
  Loads loads;
  auto add = [&](const MatrixView &view, int64_t rows, int64_t columns,
                 bool isContiguous) {
    if (view.isTransposed())
      std::swap(rows, columns);
    int64_t bytes = columns * getByteSize(input),
            pitch = std::max(view.rowStride, view.columnStride) *
                    getByteSize(input);
    loads.l1Bytes +=
        sim::getStorageBytes(MemorySpace::L1, input, {rows, columns});
    loads.requestBytes +=
        isContiguous || pitch <= bytes
            ? rows * bytes
            : sim::getRequestBytes(
                  chip, {rows, bytes, (pitch | bytes) & -(pitch | bytes)});
  };
  add(lhs, tiles.tm, tiles.tk1, false);
  add(rhs, tiles.tk1, tiles.tn, isFractal);
  return loads;
}

L1Matrix MatmulKernel::loadFractals(TileBuilder &builder,
                                    const CubeTiles &tiles, const Tile &tile,
                                    Index start, Index size) const {
  int64_t c0 = getC0(getElementKind(problem.element)),
          strip = roundUp(problem.k, kFractalRows) * c0;
  Index strips = (tile.columns + (c0 - 1)) / c0;
  Value source = builder.view(builder.buffers.lookup(rhs.source),
                              builder.getOffset(rhs.start) +
                                  tile.column / c0 * strip + start * c0,
                              {strips, size, c0}, {strip, c0, 1});
  Value buffer =
      builder.alloc({tiles.tk1, tiles.tn}, problem.element, MemorySpace::L1);
  builder.copy(source, builder.window(buffer, {size, tile.columns}));
  return {buffer};
}

void MatmulKernel::emitProduct(TileBuilder &builder, const CubeTiles &tiles,
                               const Tile &tile, Value accumulator,
                               Value bias) const {
  builder.forTiles(
      problem.k, problem.k, tiles.tk1, [&](Index start, Index size) {
        L1Matrix left =
            L1Matrix::load(builder, lhs, tile.batch, {tile.row, start},
                           {tile.rows, size}, {tiles.tm, tiles.tk1});
        L1Matrix right =
            isFractal
                ? loadFractals(builder, tiles, tile, start, size)
                : L1Matrix::load(builder, rhs, tile.batch, {start, tile.column},
                                 {size, tile.columns}, {tiles.tk1, tiles.tn});
        auto loadLeft = [&](Value target, Index k, Index depth) {
          left.copyTo(builder, target, {0, k}, {tile.rows, depth});
        };
        auto loadRight = [&](Value target, Index k, Index depth) {
          right.copyTo(builder, target, {k, 0}, {depth, tile.columns});
        };
        Multiplication{tile.rows,    tile.columns, size,      tiles.tm,
                       tiles.tn,     tiles.tk1,    tiles.tk0, problem.element,
                       problem.hf32, loadLeft,     loadRight, start,
                       bias}
            .emit(builder, accumulator);
      });
}

/// The view of an operand as [rows, columns], however it is stored.
static llvm::Expected<MatrixView>
findOperand(const OpGroup &group, Value operand, bool isTransposed) {
  ArrayRef<int64_t> shape = getShape(operand);
  llvm::Expected<MatrixView> view =
      MatrixView::find(group, operand,
                       {shape.size() == 3 ? shape[0] : 1,
                        shape[shape.size() - 2], shape.back()});
  if (!view || !isTransposed)
    return view;
  // A single row or column is contiguous either way.
  MatrixView flipped = view->transpose();
  flipped.columnStride = flipped.columnStride || shape[shape.size() - 2] > 1
                             ? flipped.columnStride
                             : 1;
  return flipped;
}

PlanOrError planMatmulKernel(OpGroup group, MatmulOp matmul, const Chip &chip) {
  Type element = matmul.getLhs().getType().getElementType();
  CubeKernel::Problem problem{.batch = matmul.getBatch(),
                              .m = matmul.getM(),
                              .n = matmul.getN(),
                              .k = matmul.getK(),
                              .element = element,
                              .hf32 = matmul.getHf32(),
                              .kUnit = getKUnit(element)};
  if (static_cast<double>(matmul.getType().getNumElements()) * problem.k >
      0x1p62)
    return makeError("it has more than 2^62 multiply-adds");
  llvm::Expected<MatrixView> lhs =
      findOperand(group, matmul.getLhs(), matmul.getTransposeA());
  if (!lhs)
    return lhs.takeError();
  if (matmul.getFractalB() && matmul.getTransposeB())
    return makeError("a FRACTAL_NZ operand cannot be transposed");
  llvm::Expected<MatrixView> rhs =
      matmul.getFractalB()
          ? MatrixView::findContiguous(group, matmul.getRhs())
          : findOperand(group, matmul.getRhs(), matmul.getTransposeB());
  if (!rhs)
    return rhs.takeError();
  llvm::Expected<Epilogue> epilogue = Epilogue::analyze(
      group, matmul, {problem.batch, problem.m, problem.n}, chip);
  if (!epilogue)
    return epilogue.takeError();
  return std::make_unique<MatmulKernel>(std::move(group), chip, problem,
                                        std::move(*epilogue), *lhs, *rhs,
                                        matmul.getFractalB());
}

} // namespace mlir::ascend
