// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the elements of tensors back through the ops that make them.

#include "NestBuilder.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

using enum NodeKind;

/// Bounds the time that one kernel takes to build, and its code.
static constexpr size_t kMaxNodes = 1024;

Type NestBuilder::getElementType(Value value) {
  Type type = getElementTypeOrSelf(value);
  if (!findElementKind(isa<ShapedType>(value.getType())
                           ? type
                           : expressions.getVectorType(type))) {
    fail(llvm::formatv("no chip has the type {0}", type));
    return Float32Type::get(type.getContext());
  }
  return expressions.getVectorType(type);
}

void NestBuilder::store(NodeId node, Value target, const LinearIndex &element) {
  (void)getElementType(target);
  // Otherwise several cores would write each element.
  for (auto [stride, loop] : llvm::zip_equal(element.coefficients, nest.loops))
    if (!stride && !loop.isReduction && loop.size > 1)
      fail("a result that is needed elsewhere is smaller than the rest of the "
           "kernel");
  nest.stores.push_back({node, target, element});
}

void NestBuilder::scatter(NodeId node, Value target, NodeId row,
                          const LinearIndex &column, bool adds) {
  // What the last loop does not run along belongs to the offset.
  LinearIndex step =
      nest.getCounter(nest.loops.size() - 1, column.coefficients.back() == 1);
  NodeId start =
      expressions.apply(Mul, row, static_cast<double>(getShape(target)[1]));
  nest.stores.push_back(
      {node, target, step,
       expressions.apply(Add, {start, expressions.getIndex(
                                          LinearIndex(column).add(step, -1))}),
       adds});
}

/// A grouped product has a bias and a scale of its own. In their indices, the
/// symbol `ends` stands for the group.
NodeId NestBuilder::pullProduct(const LinearIndex &element) {
  auto grouped = product.getDefiningOp<GroupedMatmulOp>();
  Type type = getElementType(product);
  if (!grouped || (!grouped.getBias() && !grouped.getScale()))
    return expressions.add({.kind = Product, .type = type, .linear = element});
  NodeId node =
      expressions.add({.kind = Product,
                       .type = getAccumulatorType(grouped.getLhs().getType()),
                       .linear = element});
  LinearIndex column = delinearize(element, getShape(product))[1];
  column.symbols.emplace_back(grouped.getEnds(), getShape(product)[1]);
  if (Value bias = grouped.getBias())
    node = expressions.apply(
        Add, {node, expressions.cast(pull(bias, column), nest[node].type)});
  Type real = Float32Type::get(type.getContext());
  if (Value scale = grouped.getScale())
    node =
        expressions.apply(Mul, {expressions.cast(node, real),
                                expressions.cast(pull(scale, column), real)});
  return expressions.cast(node, type);
}

NodeId NestBuilder::pullScan(CumsumOp op, const LinearIndex &element) {
  int64_t length = getShape(op)[op.getDimension()];
  NodeId terms = pull(op.getSource(), element);
  if (length == 1)
    return terms;
  if (delinearize(element, getShape(op))[op.getDimension()] !=
      getReductionIndices(length).front())
    return fail("it sums along other elements than the rest of the kernel");
  return expressions.add({Scan, nest[terms].type, {terms}});
}

NodeId NestBuilder::pull(Value tensor, const LinearIndex &element) {
  if (!failure.empty() || split || nest.nodes.size() > kMaxNodes)
    return fail("the kernel would have too many instructions");
  for (auto &[linear, node] : pulled[tensor])
    if (linear == element)
      return node;
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !type.hasStaticShape())
    return fail("a size is not known at compile time");
  if (countElements(element) == type.getNumElements())
    visits.try_emplace(tensor, element);

  NodeId node = 0;
  if (tensor == product)
    node = pullProduct(element);
  else if (group.contains(tensor))
    node = pullOp(cast<OpResult>(tensor), element);
  else
    node = expressions.add({.kind = Load,
                            .type = getElementType(tensor),
                            .source = tensor,
                            .linear = element});
  pulled[tensor].emplace_back(element, node);
  return node;
}

NodeId NestBuilder::pullOp(OpResult result, const LinearIndex &element) {
  Operation *op = result.getOwner();
  if (isReshape(op))
    return pull(op->getOperand(0), element);
  if (op->hasTrait<OpTrait::ConstantLike>())
    if (TypedAttr splat = getSplatValue(result);
        splat && splat.getType() == getElementType(result))
      return expressions.getConstant(splat);
  return TypeSwitch<Operation *, NodeId>(op)
      .Case([&](linalg::LinalgOp linalgOp) {
        return pullLinalg(linalgOp, result.getResultNumber(), element);
      })
      .Case([&](CumsumOp sums) { return pullScan(sums, element); })
      .Case([&](tensor::EmptyOp) {
        return expressions.getConstant(getElementType(result), 0);
      })
      .Case([&](tensor::SplatOp splat) {
        return evaluate(splat.getInput(), nullptr);
      })
      .Case([&](tensor::FromElementsOp elements) {
        NodeId chosen = evaluate(elements.getElements().front(), nullptr),
               position = expressions.getIndex(element);
        for (auto [index, value] :
             llvm::drop_begin(llvm::enumerate(elements.getElements())))
          chosen = expressions.select(
              expressions.compare(Comparison::EQ, position,
                                  expressions.getIndex(getConstant(index))),
              evaluate(value, nullptr), chosen);
        return chosen;
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        if (std::optional<int64_t> start = getContiguousOffset(slice))
          return pull(slice.getSource(), getConstant(*start).add(element));
        return pull(slice.getSource(),
                    applySlice(slice, getShape(slice.getSource()), element));
      })
      .Case([&](tensor::ConcatOp concat) {
        SmallVector<LinearIndex> indices =
            delinearize(element, getShape(result));
        LinearIndex &along = indices[concat.getDim()];
        for (Value piece : concat.getInputs()) {
          int64_t length = getShape(piece)[concat.getDim()];
          if (auto [least, most] = nest.getRange(along);
              least >= 0 && most < length && along.symbols.empty())
            return pull(piece, linearize(indices, getShape(piece)));
          along.offset -= length;
        }
        return fail("it reads across the pieces of a concatenation");
      })
      .Case([&](tensor::PadOp) {
        return pullWindow(result, delinearize(element, getShape(result)));
      })
      .Default([&](Operation *) {
        return fail(op->getName().getStringRef() +
                    " cannot be part of this kernel");
      });
}

std::pair<Value, int64_t> NestBuilder::findContiguousSource(Value tensor) {
  int64_t offset = 0;
  while (group.contains(tensor)) {
    Operation *op = tensor.getDefiningOp();
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    std::optional<int64_t> start =
        slice ? getContiguousOffset(slice) : std::nullopt;
    if (!start && !isReshape(op))
      return {};
    offset += start.value_or(0);
    tensor = op->getOperand(0);
  }
  return {tensor, offset};
}

/// A load that keeps apart the dimensions that are padded or slid along.
NodeId NestBuilder::pullWindow(Value tensor, ArrayRef<LinearIndex> given) {
  SmallVector<LinearIndex> indices(given);
  Node load{.kind = Load, .type = getElementType(tensor)};
  if (auto pad = tensor.getDefiningOp<tensor::PadOp>();
      pad && group.contains(tensor)) {
    Value value = pad.getConstantPaddingValue();
    if (!value || !pad.getLow().empty() || !pad.getHigh().empty() ||
        !matchPattern(value, m_Constant(&load.attribute)))
      return fail("the padding is not constant");
    for (auto [index, low] : llvm::zip_equal(indices, pad.getStaticLow()))
      index.offset -= low;
    tensor = pad.getSource();
  }
  auto [source, offset] = findContiguousSource(tensor);
  if (!source)
    return fail("a window or padding needs its input in memory");
  load.source = source;
  load.linear = getConstant(offset);
  for (auto [index, size, stride] : llvm::zip_equal(
           indices, getShape(tensor), computeStrides(getShape(tensor)))) {
    bool isPadded = index.offset < 0 || nest.getRange(index).second >= size;
    if (isPadded && !load.attribute)
      return fail("an index is out of bounds");
    if (isPadded || !countElements(index))
      load.axes.push_back({index, stride, size, isPadded});
    else
      load.linear.add(index, stride);
  }
  return expressions.add(std::move(load));
}

NodeId NestBuilder::pullOperand(Body &body, OpOperand &operand) {
  Value value = operand.get();
  if (!isa<ShapedType>(value.getType()))
    return evaluate(value, nullptr);
  if (body.element)
    return pull(value, *body.element);
  AffineMap map = body.op.getMatchingIndexingMap(&operand);
  if (!body.computed.empty())
    return pullMapped(value, map, body.computed);
  std::optional<SmallVector<LinearIndex>> indices = applyMap(map, body.indices);
  if (!indices ||
      llvm::any_of(*indices, std::mem_fn(&LinearIndex::runsBackwards)))
    return pullMapped(
        value, map,
        llvm::map_to_vector(body.indices, [&](const LinearIndex &index) {
          return expressions.getIndex(index);
        }));
  bool slides = llvm::any_of(*indices, [&](const LinearIndex &index) {
    return !countElements(index);
  });
  bool isPad = value.getDefiningOp<tensor::PadOp>() && group.contains(value);
  if (isPad || (slides && findContiguousSource(value).first))
    return pullWindow(value, *indices);
  return pull(value, linearize(*indices, getShape(value)));
}

NodeId NestBuilder::evaluate(Value scalar, Body *body) {
  if (!failure.empty() || split)
    return fail("");
  if (body)
    if (auto found = body->values.find(scalar); found != body->values.end())
      return found->second;
  Type type = getElementType(scalar);
  if (TypedAttr constant; matchPattern(scalar, m_Constant(&constant)))
    return expressions.getConstant(constant);
  bool isInner = body && scalar.getParentBlock() == body->op.getBlock();
  if (!isInner && !group.contains(scalar))
    return expressions.add({.kind = Scalar, .type = type, .source = scalar});

  Operation *op = scalar.getDefiningOp();
  // Front ends give an epsilon as f64, and narrow it in the body.
  if (APFloat wide(0.0);
      matchPattern(scalar, m_Op<arith::TruncFOp>(m_ConstantFloat(&wide))))
    return expressions.getConstant(type, wide.convertToDouble());
  NodeId node = 0;
  if (!op) {
    node = pullOperand(
        *body, *body->op.getMatchingOpOperand(cast<BlockArgument>(scalar)));
  } else if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    if (body->op.getStaticLoopRanges()[index.getDim()] > int64_t{1} << 31)
      return fail("it takes the index of a loop of more than 2^31 iterations");
    node = body->computed.empty()
               ? expressions.getIndex(body->indices[index.getDim()])
               : body->computed[index.getDim()];
  } else {
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    if (!extract &&
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
      return fail("there is no vector instruction for " +
                  op->getName().getStringRef());
    auto operands = llvm::map_to_vector(
        op->getOperands().drop_front(extract ? 1 : 0), [&](Value operand) {
          return extract ? evaluateIndex(operand, body)
                         : evaluate(operand, body);
        });
    if (!failure.empty() || split)
      return fail("");
    if (extract)
      node = pullIndexed(extract.getTensor(), operands);
    else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      node = evaluateAffine(apply.getMap().getResult(0), operands,
                            apply.getMap().getNumDims());
    else if (std::optional<NodeId> lowered = expressions.lower(op, operands))
      node = *lowered;
    else
      return fail("there is no vector instruction for " +
                  op->getName().getStringRef());
  }
  if (body)
    body->values[scalar] = node;
  return node;
}

/// Any reduction at all, one step at a time.
NodeId NestBuilder::fold(Body &body, unsigned result) {
  Block *block = body.op.getBlock();
  Builder builder(body.op->getContext());
  SmallVector<NodeId> carries, folds;
  for (OpOperand &init : body.op.getDpsInitsMutable()) {
    NodeId start = pullOperand(body, init);
    // The position tells apart carries that start alike.
    carries.push_back(
        expressions.add({Carry,
                         nest[start].type,
                         {start},
                         builder.getIndexAttr(nest.nodes.size())}));
    body.values[body.op.getMatchingBlockArgument(&init)] = carries.back();
  }
  for (auto [carry, next] :
       llvm::zip_equal(carries, block->getTerminator()->getOperands())) {
    NodeId update = evaluate(next, &body);
    folds.push_back(expressions.add({Fold, nest[carry].type, {carry, update}}));
  }
  return folds[result];
}

NodeId NestBuilder::reduce(Body &body, unsigned result) {
  std::optional<Combiner> combiner = matchCombiner(body.op, result);
  if (!combiner)
    return fold(body, result);
  NodeId term = evaluate(combiner->term, &body),
         start = pullOperand(body, *body.op.getDpsInitOperand(result));
  if (!failure.empty() || split)
    return fail("");
  if (nest.getReductionMask())
    term = expressions.add(
        {Reduce,
         nest[term].type,
         {term},
         ReductionAttr::get(body.op->getContext(), combiner->kind)});
  // A maximum that ignores NaN may start from one.
  if (combiner->kind != Reduction::Add &&
      std::isnan(nest[start].getNumber().value_or(0)))
    return term;
  constexpr NodeKind kinds[] = {Add, Max, Min};
  return expressions.apply(kinds[static_cast<unsigned>(combiner->kind)],
                           {term, start});
}

NodeId NestBuilder::pullLinalg(linalg::LinalgOp op, unsigned result,
                               const LinearIndex &element) {
  if (op.hasDynamicShape())
    return fail("a size is not known at compile time");
  Body body;
  body.op = op;
  AffineMap output = op.getMatchingIndexingMap(op.getDpsInitOperand(result));
  Value yielded = op.getBlock()->getTerminator()->getOperand(result);
  auto followsResult = [&](OpOperand &operand) {
    return !isa<ShapedType>(operand.get().getType()) ||
           !op.payloadUsesValueFromOperand(&operand) ||
           op.getMatchingIndexingMap(&operand) == output;
  };
  if (output.isPermutation() && !op.hasIndexSemantics() &&
      llvm::all_of(op->getOpOperands(), followsResult)) {
    body.element = element;
    return evaluate(yielded, &body);
  }

  if (!isUnitProjection(output))
    return fail(
        "the op writes its result through a map that is not a permutation");
  SmallVector<int64_t> sizes = op.getStaticLoopRanges(), reduced;
  body.indices.assign(sizes.size(), getConstant(0));
  llvm::SmallBitVector isWritten(sizes.size());
  for (auto [expr, index] :
       llvm::zip_equal(output.getResults(),
                       delinearize(element, getShape(op->getResult(result))))) {
    if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
      body.indices[dim.getPosition()] = index;
      isWritten.set(dim.getPosition());
    }
  }
  // Whatever the iterators say, a loop that the result lacks is reduced.
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (!isWritten[loop])
      reduced.push_back(size);
  if (computeProduct(reduced) == 1)
    return evaluate(yielded, &body);
  if (element.getMask() & nest.getReductionMask())
    return fail("it reduces over other elements than the rest of the kernel");
  SmallVector<LinearIndex> indices = getReductionIndices(reduced);
  for (size_t loop = sizes.size(); loop-- > 0;)
    if (!isWritten[loop])
      body.indices[loop] = indices.pop_back_val();
  return reduce(body, result);
}

} // namespace mlir::ascend
