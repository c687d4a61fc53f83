// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The queries, keys or values of all heads, where they lie in GM.

#ifndef ASCEND_KERNELS_ATTENTION_HEADMATRICES_H
#define ASCEND_KERNELS_ATTENTION_HEADMATRICES_H

#include "Kernels/Cube/Matrices.h"

namespace mlir::ascend {

struct HeadMatrices {
  /// The rows lie in pages, which a table picks from a cache.
  struct Pages {
    /// Has a row for each page of a head.
    MatrixView table;
    int64_t rows, stride, count;
  };
  /// Some of the columns, such as the rotary part of a head.
  struct Part {
    MatrixView view;
    int64_t columns = 0;
    std::optional<Pages> pages;
  };
  SmallVector<Part, 1> parts;

  static llvm::Expected<HeadMatrices> find(const OpGroup &group, Value operand);

  /// All views that the head's number goes into.
  SmallVector<MatrixView *> getViews();
  bool isPaged() const { return parts.front().pages.has_value(); }
  /// A buffer for tiles of at most `limits`.
  L1Matrix allocate(TileBuilder &builder, ArrayRef<int64_t> limits) const {
    return L1Matrix::allocate(builder, parts.front().view, limits);
  }
  /// With several parts, a tile has all columns. Its first row is a multiple of
  /// `unit`.
  void load(TileBuilder &builder, const L1Matrix &target, Index head,
            ArrayRef<Index> start, ArrayRef<Index> sizes,
            int64_t unit = 1) const;
  void printSignature(raw_ostream &os) const;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_HEADMATRICES_H
