// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A sum, with the ops that make its terms, as one expression over its loops.

#ifndef ASCEND_CONVERSION_IMPORT_INLINEDSUM_H
#define ASCEND_CONVERSION_IMPORT_INLINEDSUM_H

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// It goes through views and casts, through what dequantises, through what is
/// larger than its operands, and into a sum of products whose results it sums.
class InlinedSum {
public:
  /// An element of a tensor, or without one the value of an index.
  struct Access {
    Value tensor;
    SmallVector<LinearIndex> indices;
  };

  /// Null unless `op` has one result, and that is a sum.
  static std::unique_ptr<InlinedSum> build(linalg::LinalgOp op);

  /// A bit for each loop that a scalar depends on.
  uint32_t getMask(Value scalar) const;
  uint32_t getReductionMask() const;
  int64_t countElements(uint32_t mask) const;
  SmallVector<int64_t> getSizes(ArrayRef<unsigned> some) const;
  /// The loops of `mask`, in their own order.
  static SmallVector<unsigned> getLoops(uint32_t mask);
  /// Where the source has the scalar already, if it has.
  const Access *findAccess(Value scalar) const;

  /// A view of the tensor in which each loop has a dimension of its own, unless
  /// it slides.
  IndexedTensor view(TensorBuilder &builder, const Access &access) const;
  /// A tensor of what `combine` makes of `scalars`. Null if that would be as
  /// large as the windows that they slide over.
  IndexedTensor materialize(TensorBuilder &builder, ArrayRef<Value> scalars,
                            Type element, TensorBuilder::Body combine,
                            IndexedTensor extra = {}) const;
  /// A tensor with a dimension for each of `order`, along which it is repeated
  /// if need be.
  Value arrange(TensorBuilder &builder, const IndexedTensor &tensor,
                ArrayRef<unsigned> order) const;
  AffineMap getMap(ArrayRef<unsigned> order) const {
    return AffineMap::getMultiDimMapWithTargets(loops.size(), order,
                                                op->getContext());
  }
  /// The parallel loops, as the op's result has them.
  SmallVector<unsigned> getResultLoops() const;
  /// Replaces the op by its start plus `sums`, which has the result's loops.
  void replace(TensorBuilder &builder, Value sums);

  linalg::LinalgOp op;
  SmallVector<Nest::Loop> loops;
  Value term;
  /// Another sum's loops are among `loops`.
  bool hasInnerSum = false;

private:
  struct Scope {
    Scope(linalg::LinalgOp op, ArrayRef<LinearIndex> indices)
        : op(op), indices(indices) {}
    linalg::LinalgOp op;
    SmallVector<LinearIndex> indices;
    DenseMap<Value, Value> values;
  };

  Value evaluate(Value scalar, Scope &scope);
  Value read(Value tensor, SmallVector<LinearIndex> indices);
  Value readProducer(Operation *producer, ArrayRef<LinearIndex> indices);
  Value enterSum(linalg::LinalgOp inner, ArrayRef<LinearIndex> indices);
  std::optional<SmallVector<LinearIndex>>
  applyMap(AffineMap map, ArrayRef<LinearIndex> indices) const;
  Value addLeaf(Type type, Access access);

  /// Its arguments are the leaves.
  Block block;
  DenseMap<Value, Access> accesses;
  LoopCut cut;
  bool hasFailed = false, needsInnerLoops = false;
  /// Only casts lie between the sum and the value that is being followed.
  bool isLinear = true;
};

/// `value` before any casts that keep it exact, and between floats any at all.
Value skipCasts(Value value, bool skipsRounding = false);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_IMPORT_INLINEDSUM_H
