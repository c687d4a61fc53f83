// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves matrices from GM through L1 and L0 into products.

#include "Matrices.h"
#include "Support/Spelling.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

int64_t getKUnit(Type element) {
  return std::max(kFractalRows, getC0(getElementKind(element)));
}

std::optional<MatrixView>
MatrixView::get(const Nest &nest, const LinearIndex &linear, Value source) {
  MatrixView view{source, getElementTypeOrSelf(source), linear};
  std::array<int, 3> loopsByOrigin = {};
  for (auto [loop, stride] : llvm::zip_equal(nest.loops, linear.coefficients)) {
    if (loop.size == 1)
      continue;
    ++loopsByOrigin[loop.origin];
    if (loop.origin == 0) {
      view.batchSizes.push_back(loop.size);
      view.batchStrides.push_back(stride);
    } else {
      (loop.origin == 1 ? view.rowStride : view.columnStride) = stride;
    }
  }
  if (loopsByOrigin[1] > 1 || loopsByOrigin[2] > 1)
    return std::nullopt;
  // A single row with a stride is a column of the transposed matrix.
  if (view.isTransposed() && !loopsByOrigin[1])
    view.rowStride = 1;
  return view;
}

llvm::Expected<MatrixView> MatrixView::find(const OpGroup &group, Value operand,
                                            ArrayRef<int64_t> shape) {
  llvm::Expected<Nest> nest = buildValueNest(group, operand, shape);
  if (!nest)
    return nest.takeError();
  const Node &load = (*nest)[nest->stores.front().node];
  if (load.kind != NodeKind::Load || !load.axes.empty())
    return makeError("the Cube unit needs its operands in memory");
  std::optional<MatrixView> view = get(*nest, load.linear, load.source);
  if (!view || (view->isTransposed() && view->rowStride != 1))
    return makeError(
        "the Cube unit needs operands whose rows or columns are contiguous");
  return *view;
}

llvm::Expected<MatrixView> MatrixView::findContiguous(const OpGroup &group,
                                                      Value operand) {
  llvm::Expected<MatrixView> view =
      find(group, operand,
           {1, 1, cast<ShapedType>(operand.getType()).getNumElements()});
  if (view && view->isTransposed())
    return makeError("the Cube unit needs a blocked operand to be contiguous");
  return view;
}

MatrixView MatrixView::transpose() const {
  MatrixView view = *this;
  std::swap(view.rowStride, view.columnStride);
  return view;
}

Index MatrixView::getOffset(TileBuilder &builder, Index batch, Index row,
                            Index column) const {
  Index offset = builder.getOffset(start);
  if (llvm::any_of(batchStrides, [](int64_t stride) { return stride != 0; }))
    for (auto [index, stride] : llvm::zip_equal(
             TileBuilder::delinearize(batch, batchSizes), batchStrides))
      offset = offset + index * stride;
  offset = offset + row * rowStride;
  return offset + column * columnStride;
}

Value MatrixView::getTile(TileBuilder &builder, Index batch, Index row,
                          Index column, Index rows, Index columns) const {
  return builder.view(builder.buffers.lookup(source),
                      getOffset(builder, batch, row, column), {rows, columns},
                      {rowStride, columnStride});
}

void MatrixView::printSignature(raw_ostream &os) const {
  os << '<' << element << start.offset % 512 << ' ' << rowStride << ' '
     << columnStride;
  for (auto [size, stride] : llvm::zip_equal(batchSizes, batchStrides))
    os << ' ' << size << ':' << stride;
}

L1Matrix L1Matrix::allocate(TileBuilder &builder, const MatrixView &view,
                            ArrayRef<int64_t> limits) {
  bool flip = view.isTransposed();
  return {builder.alloc({limits[flip], limits[!flip]}, view.element,
                        MemorySpace::L1),
          flip};
}

L1Matrix L1Matrix::load(TileBuilder &builder, const MatrixView &view,
                        Index batch, ArrayRef<Index> start,
                        ArrayRef<Index> sizes, ArrayRef<int64_t> limits) {
  L1Matrix matrix = allocate(builder, view, limits);
  matrix.fill(builder, view, batch, start, sizes);
  return matrix;
}

void L1Matrix::fill(TileBuilder &builder, const MatrixView &view, Index batch,
                    ArrayRef<Index> start, ArrayRef<Index> sizes) const {
  bool flip = isTransposed;
  Value tile = (flip ? view.transpose() : view)
                   .getTile(builder, batch, start[flip], start[!flip],
                            sizes[flip], sizes[!flip]);
  builder.copy(tile, builder.window(buffer, {sizes[flip], sizes[!flip]}))
      .setNd2nz(true);
}

void L1Matrix::copyTo(TileBuilder &builder, Value target, ArrayRef<Index> start,
                      ArrayRef<Index> sizes) const {
  bool flip = isTransposed;
  builder
      .copy(builder.window(buffer, {sizes[flip], sizes[!flip]},
                           {start[flip], start[!flip]}),
            target)
      .setTranspose(flip);
}

void Multiplication::emit(TileBuilder &builder, Value accumulator) const {
  int64_t depth = std::min(step, maxK);
  builder.forTiles(k, maxK, step, [&](Index start, Index size) {
    Value lhs = builder.window(
        builder.alloc({maxM, depth}, element, MemorySpace::L0A), {m, size});
    Value rhs = builder.window(
        builder.alloc({depth, maxN}, element, MemorySpace::L0B), {size, n});
    loadLeft(lhs, start, size);
    loadRight(rhs, start, size);
    Value isFirst = builder.areZero({earlierK, start});
    Value isLast =
        laterK ? builder.areZero(*laterK + k - start - size) : Value();
    MmadOp::create(builder, lhs, rhs, bias, accumulator, isFirst, isLast, hf32);
  });
}

} // namespace mlir::ascend
