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

std::optional<MatrixView> MatrixView::get(const Nest &nest,
                                          const LinearIndex &linear,
                                          Value source, bool takesFractals) {
  MatrixView view{source, getElementTypeOrSelf(source), linear};
  std::array<int, 3> loopsByOrigin = {};
  std::array<int64_t, 3> innerSizes = {};
  for (auto [loop, stride] : llvm::zip_equal(nest.loops, linear.coefficients)) {
    if (loop.size == 1)
      continue;
    ++loopsByOrigin[loop.origin];
    if (loop.origin == 0) {
      view.batchSizes.push_back(loop.size);
      view.batchStrides.push_back(stride);
    } else {
      int64_t outer = std::exchange(
          loop.origin == 1 ? view.rowStride : view.columnStride, stride);
      if (loopsByOrigin[loop.origin] > 1) {
        (loop.origin == 1 ? view.fractalsDown : view.fractalsAcross) = outer;
        innerSizes[loop.origin] = loop.size;
      }
    }
  }
  if (loopsByOrigin[1] > 1 || loopsByOrigin[2] > 1) {
    int64_t c0 = getC0(getElementKind(view.element));
    size_t across = view.isTransposed() ? 1 : 2, down = 3 - across;
    MatrixView stored = view.isTransposed() ? view.transpose() : view;
    bool isFractal =
        loopsByOrigin[across] == 2 && innerSizes[across] == c0 &&
        stored.columnStride == 1 && stored.rowStride == c0 &&
        stored.fractalsAcross &&
        (loopsByOrigin[down] == 1 ||
         (loopsByOrigin[down] == 2 && innerSizes[down] == kFractalRows &&
          stored.fractalsDown));
    return takesFractals && isFractal && c0 == kFractalRows
               ? std::optional(view)
               : std::nullopt;
  }
  // A single row with a stride is a column of the transposed matrix.
  if (view.isTransposed() && !loopsByOrigin[1])
    view.rowStride = 1;
  return view;
}

llvm::Expected<MatrixView> MatrixView::find(const OpGroup &group, Value operand,
                                            ArrayRef<int64_t> shape,
                                            bool takesFractals) {
  llvm::Expected<Nest> nest = buildValueNest(group, operand, shape);
  if (!nest)
    return nest.takeError();
  Node &load = nest->nodes[nest->stores.front().node];
  // Matrices may overlap, as the windows of a convolution do.
  while (!load.axes.empty() && !load.axes.back().isPadded) {
    Axis axis = load.axes.pop_back_val();
    load.linear.add(axis.index, axis.stride);
  }
  if (load.kind != NodeKind::Load || !load.axes.empty())
    return makeError("the Cube unit needs its operands in memory");
  nest->simplifyLoops(/*reorder=*/false);
  std::optional<MatrixView> view =
      get(*nest, load.linear, load.source, takesFractals);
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
  std::swap(view.fractalsDown, view.fractalsAcross);
  return view;
}

Index MatrixView::getOffset(TileBuilder &builder, Index batch, Index row,
                            Index column) const {
  Index offset = builder.getOffset(start);
  if (llvm::any_of(batchStrides, [](int64_t stride) { return stride != 0; }))
    for (auto [index, stride] : llvm::zip_equal(
             TileBuilder::delinearize(batch, batchSizes), batchStrides))
      offset = offset + index * stride;
  if (stripWidth) {
    Index &along = isTransposed() ? row : column;
    offset = offset + along / stripWidth * stripStride;
    along = along % stripWidth;
  }
  // Tiles start at whole fractals.
  offset = offset +
           (fractalsDown ? row / kFractalRows * fractalsDown : row * rowStride);
  return offset + (fractalsAcross ? column / kFractalRows * fractalsAcross
                                  : column * columnStride);
}

Value MatrixView::getTile(TileBuilder &builder, Index batch, Index row,
                          Index column, Index rows, Index columns) const {
  return builder.view(builder.buffers.lookup(source),
                      getOffset(builder, batch, row, column), {rows, columns},
                      {rowStride, columnStride});
}

void MatrixView::printSignature(raw_ostream &os) const {
  os << '<' << element << start.offset % 512 << ' ' << rowStride << ' '
     << columnStride << ' ' << fractalsDown << ' ' << fractalsAcross;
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
  MatrixView stored = flip ? view.transpose() : view;
  if (view.isInFractals()) {
    // One copy takes the strips of as many rows as are evenly spaced.
    int64_t most = getShape(buffer)[0];
    return builder.forTiles(
        sizes[flip], most, stored.fractalsDown ? kFractalRows : most,
        [&](Index row, Index rows) {
          Value strips = builder.view(
              builder.buffers.lookup(view.source),
              stored.getOffset(builder, batch, start[flip] + row, start[!flip]),
              {sizes[!flip] / kFractalRows, rows, kFractalRows},
              {stored.fractalsAcross, kFractalRows, 1});
          builder.copy(strips,
                       builder.window(buffer, {rows, sizes[!flip]}, {row, 0}));
        });
  }
  Value tile = stored.getTile(builder, batch, start[flip], start[!flip],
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
    SmallVector<Value, 2> left = {lhs}, right = {rhs};
    auto loadScales = [&](function_ref<void(Value, Index, Index)> load,
                          int64_t most, Index count, MemorySpace space) {
      Value scales = builder.window(
          builder.alloc({most, depth / kMXGroup},
                        builder.getType<Float8E8M0FNUType>(), space),
          {count, size / kMXGroup});
      load(scales, start, size);
      return scales;
    };
    if (loadLeftScales) {
      left.push_back(loadScales(loadLeftScales, maxM, m, MemorySpace::L0AMX));
      right.push_back(loadScales(loadRightScales, maxN, n, MemorySpace::L0BMX));
    }
    Value isFirst = builder.areZero({earlierK, start});
    Value isLast =
        laterK ? builder.areZero(*laterK + k - start - size) : Value();
    MmadOp::create(builder, left, right, bias, accumulator, isFirst, isLast,
                   hf32);
  });
}

} // namespace mlir::ascend
