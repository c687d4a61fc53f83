// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the elements of tensors back through the ops that make them.

#ifndef ASCEND_KERNELS_NEST_NESTBUILDER_H
#define ASCEND_KERNELS_NEST_NESTBUILDER_H

#include "Expressions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

/// An element is named by its place in row-major order, as a LinearIndex of the
/// nest's loops, so reshapes are free. Where an op needs a loop cut in two, the
/// build is repeated with finer loops. After a failure, methods return dummies.
class NestBuilder {
public:
  /// Runs `define`, which adds the stores, until the loops are fine enough.
  static llvm::Expected<Nest> build(const OpGroup &group,
                                    SmallVector<Nest::Loop> loops,
                                    function_ref<void(NestBuilder &)> define,
                                    Value product = nullptr);

  /// The index of each of the first `rank` dimensions that the nest began with.
  SmallVector<LinearIndex> getOriginIndices(size_t rank) const {
    return ascend::getOriginIndices(nest.loops, rank);
  }
  LinearIndex linearize(ArrayRef<LinearIndex> indices,
                        ArrayRef<int64_t> shape) const;
  SmallVector<LinearIndex> delinearize(const LinearIndex &element,
                                       ArrayRef<int64_t> shape);
  /// Like delinearize, but only says no where that would fail.
  std::optional<SmallVector<LinearIndex>>
  tryDelinearize(const LinearIndex &element, ArrayRef<int64_t> shape);
  /// The indices that `map` gives; nothing unless it is linear.
  std::optional<SmallVector<LinearIndex>>
  applyMap(AffineMap map, ArrayRef<LinearIndex> indices) const;
  /// The reduction loops taken together, as indices into `shape`.
  SmallVector<LinearIndex> getReductionIndices(ArrayRef<int64_t> shape);
  /// The place in `source` of each element of a slice of it.
  LinearIndex applySlice(OffsetSizeAndStrideOpInterface slice,
                         ArrayRef<int64_t> source, const LinearIndex &element);

  NodeId pull(Value tensor, const LinearIndex &element);
  /// The elements of an integer tensor as i32, which they are known to fit.
  NodeId pullIndices(Value tensor, const LinearIndex &element) {
    return narrowIndex(pull(tensor, element));
  }
  /// Stores each element in row `row` of `target`, at `column`.
  void scatter(NodeId node, Value target, NodeId row, const LinearIndex &column,
               bool adds);
  void store(NodeId node, Value target, const LinearIndex &element);
  /// The number of different elements that `element` names.
  int64_t countElements(const LinearIndex &element) const;
  NodeId fail(const Twine &reason);

  const OpGroup &group;
  Nest nest;
  /// For each tensor, an order in which the nest visits each element once.
  DenseMap<Value, LinearIndex> visits;

private:
  NestBuilder(const OpGroup &group, SmallVector<Nest::Loop> loops,
              Value product);

  struct Body {
    linalg::LinalgOp op;
    SmallVector<LinearIndex> indices;
    /// Set if every operand is read at this element, so no index is needed.
    std::optional<LinearIndex> element;
    /// If not empty, these take the place of `indices`.
    SmallVector<NodeId> computed;
    DenseMap<Value, NodeId> values;
  };

  NodeId pullOp(OpResult result, const LinearIndex &element);
  NodeId pullLinalg(linalg::LinalgOp op, unsigned result,
                    const LinearIndex &element);
  NodeId pullOperand(Body &body, OpOperand &operand);
  NodeId pullWindow(Value tensor, ArrayRef<LinearIndex> indices);
  NodeId pullScan(CumsumOp op, const LinearIndex &element);
  NodeId pullProduct(const LinearIndex &element);

  // NestExtracts.cpp
  NodeId pullIndexed(Value tensor, ArrayRef<NodeId> indices);
  std::optional<NodeId> pullProducerAt(Value tensor, ArrayRef<NodeId> indices);
  NodeId pullMapped(Value tensor, AffineMap map, ArrayRef<NodeId> loops);
  NodeId evaluateIndex(Value index, Body *body);
  NodeId narrowIndex(NodeId index);
  std::optional<LinearIndex> findLinear(NodeId index) const;
  std::optional<LinearIndex> findLinear(Value index, Body *body,
                                        unsigned depth = 0);
  std::optional<LinearIndex>
  findLinear(AffineExpr expr, ArrayRef<LinearIndex> operands, unsigned numDims);
  std::optional<LinearIndex> divide(const LinearIndex &dividend,
                                    int64_t divisor, bool wantsRemainder);
  NodeId reduce(Body &body, unsigned result);
  NodeId fold(Body &body, unsigned result);
  NodeId evaluate(Value scalar, Body *body);
  NodeId evaluateAffine(AffineExpr expr, ArrayRef<NodeId> operands,
                        unsigned numDims);
  Type getElementType(Value value);
  /// The input that `tensor` is a contiguous part of, and where that starts.
  std::pair<Value, int64_t> findContiguousSource(Value tensor);
  LinearIndex getConstant(int64_t value) const {
    return LinearIndex::getConstant(nest.loops.size(), value);
  }

  ExpressionBuilder expressions;
  Value product;
  std::string failure;
  LoopCut split;
  DenseMap<Value, SmallVector<std::pair<LinearIndex, NodeId>, 1>> pulled;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_NEST_NESTBUILDER_H
