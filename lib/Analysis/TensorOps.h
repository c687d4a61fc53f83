// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises what ops on tensors do, by their structure.

#ifndef ASCEND_ANALYSIS_TENSOROPS_H
#define ASCEND_ANALYSIS_TENSOROPS_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ascend {

/// Whether `op` gives the elements of its first operand, in the same order.
bool isReshape(Operation *op);

/// Whether `op` is a reshape that never makes a new buffer.
inline bool isView(Operation *op) {
  return !isa<linalg::LinalgOp>(op) && isReshape(op);
}

/// The tensor that `value` is a view of, or else `value`.
inline Value skipViews(Value value) {
  while (value.getDefiningOp() && isView(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Whether `op` only moves elements: a copy, a transpose or a broadcast.
bool isCopy(Operation *op);

/// Whether `op` runs on the Cube unit.
inline bool isCubeOp(Operation *op) {
  return isa<MatmulOp, GroupedMatmulOp, ScaledMatmulOp, Conv2DOp, AttentionOp>(
      op);
}

/// Whether `op` needs a kind of kernel of its own.
inline bool isLeadOp(Operation *op) { return isCubeOp(op) || isa<TopKOp>(op); }

/// Whether `op` replaces a part of its second operand by its first.
inline bool isUpdate(Operation *op) {
  return isa_and_nonnull<tensor::InsertSliceOp, PutRowsOp>(op);
}

/// Whether each result of `map` is a loop of its own, or the constant 0.
bool isUnitProjection(AffineMap map);

/// If `op` is a transpose, the dimension of its source that each of its
/// result's is.
std::optional<SmallVector<int64_t>> getPermutation(Operation *op);

/// A tensor, and the loops of an op that index each of its dimensions.
struct IndexedTensor {
  Value tensor;
  AffineMap map;

  static IndexedTensor get(linalg::LinalgOp op, OpOperand *operand) {
    return {operand->get(), op.getMatchingIndexingMap(operand)};
  }
  /// The same elements, read from before any broadcasts that made the tensor.
  IndexedTensor skipBroadcasts() const;
  /// The loops that it depends on, in memory order.
  SmallVector<unsigned> getLoops() const;
  /// Whether each element is reached, by loops that each run along one
  /// dimension.
  bool isWhole() const;
};

/// Where a slice starts in its source, if its elements are contiguous there.
std::optional<int64_t> getContiguousOffset(tensor::ExtractSliceOp slice);
/// Whether its elements are one run, at a start that may be known only later.
bool isContiguous(tensor::ExtractSliceOp slice);

/// Whether `value` is an argument with `ascend.resident`, a view of one, or a
/// weight that is prepared from one.
bool isMarkedResident(Value value);

/// The value of a scalar constant, or of every element of a tensor.
TypedAttr getSplatValue(Value value);
bool isZeroSplat(Value value);

/// Whether `value` is a tensor of 8-bit or 4-bit elements that is more than a
/// vector, as quantised weights are.
bool isByteMatrix(Value value);

/// Whether `tensor` is such a matrix, or is made from one element by element.
bool comesFromBytes(Value tensor);

/// `op`, if it is a linalg op of static shape that computes each element of its
/// one result once.
linalg::LinalgOp getElementwise(Operation *op);

/// How a reduction takes in each term.
struct Combiner {
  Reduction kind;
  Value term;
};
/// Upstream's name for combining values of `element`.
arith::AtomicRMWKind getCombinerKind(Reduction kind, Type element);
/// Matches a result that is a sum, a maximum or a minimum.
std::optional<Combiner> matchCombiner(linalg::LinalgOp op, unsigned result);

/// The multiply-adds of a matmul or a convolution as the source states them.
int64_t countMacs(Operation *op);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_TENSOROPS_H
