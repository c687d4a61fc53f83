// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves matrices from GM through L1 and L0 into products.

#ifndef ASCEND_KERNELS_CUBE_MATRICES_H
#define ASCEND_KERNELS_CUBE_MATRICES_H

#include "Kernels/Emit/TileBuilder.h"

namespace mlir::ascend {

/// A batch of matrices, as a strided view of a tensor in GM.
struct MatrixView {
  Value source;
  Type element;
  /// Where the first matrix starts.
  LinearIndex start;
  /// The batch index is split over these, outermost first.
  SmallVector<int64_t> batchSizes, batchStrides;
  int64_t rowStride = 0, columnStride = 1;
  /// For a matrix that is stored in fractals: how far apart those lie, down and
  /// across. Either is zero if the plain stride goes on.
  int64_t fractalsDown = 0, fractalsAcross = 0;
  /// If not zero, its contiguous rows are cut into strips of this width, which
  /// lie `stripStride` apart. No tile crosses from one into the next.
  int64_t stripWidth = 0, stripStride = 0;

  /// Reads the view off `linear`, for a nest whose origins are batch, row and
  /// column. Fails if rows or columns are not evenly spaced.
  static std::optional<MatrixView> get(const Nest &nest,
                                       const LinearIndex &linear, Value source,
                                       bool takesFractals = false);
  /// The view through which `group` gives `operand`, seen as `shape`.
  static llvm::Expected<MatrixView> find(const OpGroup &group, Value operand,
                                         ArrayRef<int64_t> shape,
                                         bool takesFractals = false);

  /// The same for an operand in a blocked layout, which must be contiguous.
  static llvm::Expected<MatrixView> findContiguous(const OpGroup &group,
                                                   Value operand);

  bool isTransposed() const { return columnStride != 1; }
  bool isInFractals() const { return fractalsDown || fractalsAcross; }
  MatrixView transpose() const;
  Index getOffset(TileBuilder &builder, Index batch, Index row,
                  Index column) const;
  Value getTile(TileBuilder &builder, Index batch, Index row, Index column,
                Index rows, Index columns) const;
  void printSignature(raw_ostream &os) const;
};

/// A matrix in L1, which may be stored transposed.
struct L1Matrix {
  Value buffer;
  bool isTransposed = false;

  /// A buffer for tiles of `view` of at most `limits`.
  static L1Matrix allocate(TileBuilder &builder, const MatrixView &view,
                           ArrayRef<int64_t> limits);
  void fill(TileBuilder &builder, const MatrixView &view, Index batch,
            ArrayRef<Index> start, ArrayRef<Index> sizes) const;
  /// Loads a tile of at most `limits` into a new buffer.
  static L1Matrix load(TileBuilder &builder, const MatrixView &view,
                       Index batch, ArrayRef<Index> start,
                       ArrayRef<Index> sizes, ArrayRef<int64_t> limits);
  /// Copies the part at `start` into `target`, a window of L0A or L0B.
  void copyTo(TileBuilder &builder, Value target, ArrayRef<Index> start,
              ArrayRef<Index> sizes) const;
};

/// One product of operands in L1, of at most `limits`.
struct Multiplication {
  Index m, n, k;
  int64_t maxM, maxN, maxK;
  /// The K of one Mmad.
  int64_t step;
  Type element;
  bool hf32 = false;
  /// These fill a window of L0A or L0B, given the start and size along K.
  function_ref<void(Value, Index, Index)> loadLeft, loadRight;
  /// The sum starts if this is zero.
  Index earlierK = 0;
  Value bias;
  /// With the unit flag: what the sum still lacks after this product.
  std::optional<Index> laterK;

  /// In the MX formats, these fill a window of L0A_MX or L0B_MX likewise.
  function_ref<void(Value, Index, Index)> loadLeftScales, loadRightScales;

  void emit(TileBuilder &builder, Value accumulator) const;
};

/// The multiple that tile sizes along K must be.
int64_t getKUnit(Type element);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_MATRICES_H
