// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The matmul kernel.

#include "MatmulKernel.h"
#include "Sim/Cost/Cost.h"
#include "Sim/Program/Storage.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

void MatmulKernel::printSignature(raw_ostream &os) const {
  CubeKernel::printSignature(os);
  lhs.printSignature(os);
  rhs.printSignature(os << isFractal << (lhs.source == rhs.source));
  if (rowGroups)
    llvm::interleaveComma(rowGroups->assumed, os << ':');
}

CubeOperand MatmulKernel::describe(const MatrixView &view, bool isRight) const {
  ElementKind element = getElementKind(problem.element);
  int64_t pitch = std::max(view.rowStride, view.columnStride);
  bool isBlocked = isRight && isFractal,
       runsAlongK = isRight == view.isTransposed();
  double matrices = 1;
  for (auto [size, stride] :
       llvm::zip_equal(view.batchSizes, view.batchStrides))
    matrices *= stride ? size : 1;
  auto getL1Bytes = [=](int64_t side, int64_t k) {
    return roundUp(runsAlongK ? side : k, kFractalRows) *
           roundUp(getByteSize(element, runsAlongK ? k : side), kBlockBytes);
  };
  int64_t extent = isRight ? problem.n : problem.m;
  auto getLoadCost = [=, this](int64_t side, int64_t k) {
    side = std::min(side, extent);
    k = std::min(k, problem.k);
    if (isBlocked)
      return getStripsCost(chip, ceilDiv(side, getC0(element)), k, problem.k,
                           kFractalRows);
    int64_t rows = runsAlongK ? side : k,
            rowBytes = getByteSize(element, runsAlongK ? k : side);
    if (view.isInFractals())
      return getStripsCost(chip, rowBytes / kBlockBytes, rows, rows,
                           kFractalRows);
    return pitch > chip.limits.nd2nzPitch
               ? sim::getRowByRowCost(chip, rows, rowBytes)
               : sim::getMoveCost(chip, MemorySpace::GM, MemorySpace::L1, rows,
                                  rowBytes, getByteSize(element, pitch));
  };
  bool canRepack = isa<MatmulOp>(group.findLeadOp()) && matrices == 1 &&
                   !isBlocked && !view.isInFractals() && !isSubByte(element) &&
                   getElementTypeOrSelf(rhs.source) == problem.element;
  return {.source = view.source,
          .bytes =
              matrices * extent * problem.k * getBitSize(element) / CHAR_BIT,
          .matrices = static_cast<int64_t>(matrices),
          .isTransposed = view.isTransposed(),
          .getL1Bytes = getL1Bytes,
          .getLoadCost = getLoadCost,
          .hasRowsAcrossK = !runsAlongK && !isBlocked,
          .rowLength = canRepack ? (runsAlongK ? problem.k : extent) : 0,
          .rows = runsAlongK ? extent : problem.k};
}

void MatmulKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  if (getFixed(tiling, "repack", 0))
    return emitRepacked(*this, builder, CubeTiles::from(tiling));
  CubeKernel::emit(builder, tiling);
}

L1Matrix MatmulKernel::loadFractals(TileBuilder &builder,
                                    const CubeTiles &tiles, const Tile &tile,
                                    Index start, Index size) const {
  int64_t c0 = getC0(getElementKind(problem.element)),
          strip = roundUp(problem.k, kFractalRows) * c0;
  Index strips = (tile.columns + (c0 - 1)) / c0;
  Value source = builder.view(builder.buffers.lookup(rhs.source),
                              rhs.getOffset(builder, tile.batch, 0, 0) +
                                  tile.column / c0 * strip + start * c0,
                              {strips, size, c0}, {strip, c0, 1});
  Value buffer =
      builder.alloc({tiles.tk1b, tiles.tn}, problem.element, MemorySpace::L1);
  builder.copy(source, builder.window(buffer, {size, tile.columns}));
  return {buffer};
}

CubeKernel::Loader MatmulKernel::getLeftLoader(TileBuilder &builder,
                                               const CubeTiles &tiles,
                                               const Tile &tile) const {
  return [=, &builder, this](Index start, Index size) -> Staged {
    L1Matrix left = L1Matrix::load(builder, lhs, tile.batch, {tile.row, start},
                                   {tile.rows, size}, {tiles.tm, tiles.tk1});
    return {{left.buffer}, [=, &builder](Value target, Index k, Index depth) {
              left.copyTo(builder, target, {0, k}, {tile.rows, depth});
            }};
  };
}

CubeKernel::Loader MatmulKernel::getRightLoader(TileBuilder &builder,
                                                const CubeTiles &tiles,
                                                const Tile &tile) const {
  return [=, &builder, this](Index start, Index size) -> Staged {
    L1Matrix right =
        isFractal
            ? loadFractals(builder, tiles, tile, start, size)
            : L1Matrix::load(builder, rhs, tile.batch, {start, tile.column},
                             {size, tile.columns}, {tiles.tk1b, tiles.tn});
    return {{right.buffer}, [=, &builder](Value target, Index k, Index depth) {
              right.copyTo(builder, target, {k, 0}, {depth, tile.columns});
            }};
  };
}

llvm::Expected<MatrixView> findOperand(const OpGroup &group, Value operand,
                                       bool isTransposed) {
  ArrayRef<int64_t> shape = getShape(operand);
  llvm::Expected<MatrixView> view = MatrixView::find(
      group, operand,
      {shape.size() == 3 ? shape[0] : 1, shape[shape.size() - 2], shape.back()},
      /*takesFractals=*/true);
  if (view && isSubByte(getElementKind(view->element)) &&
      ((view->isTransposed() ? shape[shape.size() - 2] | view->columnStride
                             : shape.back() | view->rowStride) |
       view->start.offset) %
          2)
    return makeError("the rows of a 4-bit matrix must be whole bytes");
  if (!view || !isTransposed)
    return view;
  // A single row or column is contiguous either way.
  MatrixView flipped = view->transpose();
  flipped.columnStride = flipped.columnStride || shape[shape.size() - 2] > 1
                             ? flipped.columnStride
                             : 1;
  return flipped;
}

llvm::Expected<std::unique_ptr<MatmulKernel>>
planProduct(OpGroup group, const Chip &chip, CubeProblem problem,
            Epilogue epilogue, MatrixView lhs, Value rhs, bool isTransposed,
            bool isFractal) {
  if (isFractal && isTransposed)
    return makeError("a FRACTAL_NZ operand cannot be transposed");
  // One matrix in FRACTAL_NZ has four dimensions.
  ArrayRef<int64_t> shape = getShape(rhs);
  llvm::Expected<MatrixView> view =
      isFractal ? MatrixView::find(group, rhs,
                                   {computeProduct(shape.drop_back(4)), 1,
                                    computeProduct(shape.take_back(4))})
                : findOperand(group, rhs, isTransposed);
  if (view && isFractal && (view->isTransposed() || view->isInFractals()))
    return makeError("the Cube unit needs a blocked operand to be contiguous");
  if (view)
    return std::make_unique<MatmulKernel>(std::move(group), chip, problem,
                                          std::move(epilogue), std::move(lhs),
                                          *view, isFractal);
  if (isFractal || isSubByte(getElementKind(problem.element)))
    return view.takeError();
  llvm::consumeError(view.takeError());
  return planWideningKernel(std::move(group), chip, problem,
                            std::move(epilogue), std::move(lhs), rhs,
                            isTransposed);
}

PlanOrError planMatmulKernel(OpGroup group, MatmulOp matmul, const Chip &chip) {
  Type element = matmul.getLhs().getType().getElementType();
  CubeProblem problem{.batch = matmul.getBatch(),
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
  llvm::Expected<Epilogue> epilogue = Epilogue::analyze(
      group, matmul, {problem.batch, problem.m, problem.n}, chip);
  if (!epilogue)
    return epilogue.takeError();
  return planProduct(std::move(group), chip, problem, std::move(*epilogue),
                     *lhs, matmul.getRhs(), matmul.getTransposeB(),
                     matmul.getFractalB());
}

} // namespace mlir::ascend
