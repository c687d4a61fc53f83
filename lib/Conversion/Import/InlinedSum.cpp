// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A sum, with the ops that make its terms, as one expression over its loops.

#include "InlinedSum.h"
#include "Products.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/AffineExprVisitor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend {

/// Each loop has a bit in a mask, and no factor of a product is a long formula.
static constexpr size_t kMaxLoops = 24, kMaxOps = 128;

Value skipCasts(Value value, bool skipsRounding) {
  while (
      isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(value.getDefiningOp()) ||
      (skipsRounding && value.getDefiningOp<arith::TruncFOp>()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

std::unique_ptr<InlinedSum> InlinedSum::build(linalg::LinalgOp op) {
  std::optional<Combiner> combiner =
      op.hasPureTensorSemantics() && !op.hasDynamicShape() &&
              op.getNumDpsInits() == 1 && op.getNumReductionLoops()
          ? matchCombiner(op, 0)
          : std::nullopt;
  if (!combiner || combiner->kind != Reduction::Add ||
      !IndexedTensor::get(op, op.getDpsInitOperand(0)).isWhole())
    return nullptr;
  SmallVector<Nest::Loop> loops;
  for (auto [dim, size] : llvm::enumerate(op.getStaticLoopRanges()))
    if (size != 1)
      loops.push_back({size,
                       !op.getIndexingMapsArray().back().isFunctionOfDim(dim),
                       static_cast<unsigned>(dim)});
  while (loops.size() <= kMaxLoops) {
    auto sum = std::make_unique<InlinedSum>();
    sum->op = op;
    sum->loops = loops;
    Scope scope{op, getOriginIndices(loops, op.getNumLoops())};
    sum->term = sum->evaluate(combiner->term, scope);
    if (!sum->cut && !sum->needsInnerLoops)
      return sum->hasFailed ? nullptr : std::move(sum);
    if (sum->needsInnerLoops)
      loops = sum->loops;
    else
      applyCut(loops, *sum->cut);
  }
  return nullptr;
}

Value InlinedSum::addLeaf(Type type, Access access) {
  Value leaf = block.addArgument(type, op.getLoc());
  accesses[leaf] = std::move(access);
  return leaf;
}

std::optional<SmallVector<LinearIndex>>
InlinedSum::applyMap(AffineMap map, ArrayRef<LinearIndex> indices) const {
  SmallVector<LinearIndex> results;
  for (AffineExpr expr : map.getResults()) {
    SimpleAffineExprFlattener flattener(map.getNumDims(), 0);
    if (failed(flattener.walkPostOrder(expr)) || flattener.numLocals)
      return std::nullopt;
    ArrayRef<int64_t> factors = flattener.operandExprStack.back();
    LinearIndex &result = results.emplace_back(LinearIndex::getConstant(
        indices.empty() ? loops.size() : indices[0].coefficients.size(),
        factors.back()));
    for (auto [index, factor] : llvm::zip(indices, factors))
      result.add(index, factor);
    if (result.runsBackwards())
      return std::nullopt;
  }
  return results;
}

Value InlinedSum::evaluate(Value scalar, Scope &scope) {
  if (scalar.getParentBlock() != scope.op.getBlock() || hasFailed ||
      needsInnerLoops)
    return scalar;
  if (Value known = scope.values.lookup(scalar))
    return known;
  Operation *step = scalar.getDefiningOp();
  Value result = scalar;
  if (!step) {
    OpOperand *operand =
        scope.op.getMatchingOpOperand(cast<BlockArgument>(scalar));
    std::optional<SmallVector<LinearIndex>> indices =
        applyMap(scope.op.getMatchingIndexingMap(operand), scope.indices);
    hasFailed |= !indices;
    result = !indices || !isa<TensorType>(operand->get().getType())
                 ? operand->get()
                 : read(operand->get(), std::move(*indices));
  } else if (auto index = dyn_cast<linalg::IndexOp>(step)) {
    result =
        addLeaf(index.getType(), {nullptr, {scope.indices[index.getDim()]}});
  } else {
    hasFailed |= step->getNumRegions() || step->getNumResults() != 1 ||
                 block.getOperations().size() > kMaxOps;
    llvm::SaveAndRestore linear(
        isLinear, isLinear && isa<arith::ExtFOp, arith::TruncFOp>(step));
    IRMapping mapping;
    for (Value operand : step->getOperands())
      mapping.map(operand, evaluate(operand, scope));
    block.push_back(step->clone(mapping));
    result = block.back().getResult(0);
  }
  return scope.values[scalar] = result;
}

/// The inner sum's loops are added first, and then it is all done again.
Value InlinedSum::enterSum(linalg::LinalgOp inner,
                           ArrayRef<LinearIndex> indices) {
  IndexedTensor result = IndexedTensor::get(inner, inner.getDpsInitOperand(0));
  if (!isLinear || hasInnerSum || !result.isWhole() ||
      holdsAddend(result.tensor) || !inner->hasOneUse())
    return nullptr;
  // Only a loop that both factors have joins those of the product.
  for (auto [index, expr] : llvm::zip_equal(indices, result.map.getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (dim && (index.getMask() & getReductionMask()) &&
        llvm::count_if(inner.getIndexingMapsArray(), [&](AffineMap map) {
          return map.isFunctionOfDim(dim.getPosition());
        }) < 3)
      return nullptr;
  }
  unsigned first = op.getNumLoops();
  if (llvm::none_of(loops, [&](const Nest::Loop &loop) {
        return loop.origin >= first;
      })) {
    for (auto [dim, size] : llvm::enumerate(inner.getStaticLoopRanges()))
      if (size > 1 && !result.map.isFunctionOfDim(dim))
        needsInnerLoops =
            loops
                .emplace_back(
                    Nest::Loop{size, true, static_cast<unsigned>(first + dim)})
                .isReduction;
    return nullptr;
  }
  Scope scope{
      inner, llvm::to_vector(llvm::drop_begin(
                 getOriginIndices(loops, first + inner.getNumLoops()), first))};
  for (auto [index, expr] : llvm::zip_equal(indices, result.map.getResults()))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      scope.indices[dim.getPosition()] = index;
  hasInnerSum = true;
  return evaluate(matchCombiner(inner, 0)->term, scope);
}

/// Null if the element is to be read from the producer's result.
Value InlinedSum::readProducer(Operation *producer,
                               ArrayRef<LinearIndex> indices) {
  Value result = producer->getResult(0);
  if (isView(producer) &&
      cast<ShapedType>(producer->getOperand(0).getType()).hasStaticShape()) {
    LinearIndex element = LinearIndex::getConstant(loops.size(), 0);
    for (auto [index, stride] :
         llvm::zip_equal(indices, computeStrides(getShape(result))))
      element.add(index, stride);
    Value source = producer->getOperand(0);
    while (source.getDefiningOp() && isView(source.getDefiningOp()) &&
           cast<ShapedType>(source.getDefiningOp()->getOperand(0).getType())
               .hasStaticShape())
      source = source.getDefiningOp()->getOperand(0);
    auto split = splitIndex(element, getShape(source), loops, cut);
    return split ? read(source, std::move(*split)) : nullptr;
  }
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(producer)) {
    if (slice->getNumOperands() > 1 || !slice.hasUnitStride() ||
        !slice.getSourceType().hasStaticShape())
      return nullptr;
    SmallVector<LinearIndex> moved;
    for (auto [dim, offset] : llvm::enumerate(slice.getStaticOffsets())) {
      moved.push_back(LinearIndex::getConstant(loops.size(), offset));
      if (!slice.getDroppedDims()[dim])
        moved.back().add(indices.consume_front());
    }
    return read(slice.getSource(), std::move(moved));
  }
  auto body = dyn_cast<linalg::LinalgOp>(producer);
  if (body && SumOfProducts::match(body))
    return enterSum(body, indices);
  if (!getElementwise(producer) ||
      !body.getBlock()->getOps<tensor::ExtractOp>().empty() ||
      !llvm::all_of(body.getIndexingMapsArray(), isUnitProjection))
    return nullptr;
  Value yielded = body.getBlock()->getTerminator()->getOperand(0);
  bool grows = llvm::all_of(body.getDpsInputs(), [&](Value input) {
    if (!isa<TensorType>(input.getType()))
      return true;
    Value source =
        IndexedTensor{input, AffineMap::getMultiDimIdentityMap(
                                 getShape(input).size(), input.getContext())}
            .skipBroadcasts()
            .tensor;
    return computeProduct(getShape(source)) < computeProduct(getShape(result));
  });
  if (!grows && !isa<BlockArgument>(skipCasts(yielded, isLinear)) &&
      !comesFromBytes(result) &&
      !(isLinear && yielded.getDefiningOp<arith::MulFOp>()) &&
      !yielded.getDefiningOp<arith::IndexCastOp>())
    return nullptr;
  Scope scope(body, indices);
  for (auto [dim, index] : llvm::enumerate(indices))
    scope.indices[body.getIndexingMapsArray().back().getDimPosition(dim)] =
        index;
  return evaluate(yielded, scope);
}

Value InlinedSum::read(Value tensor, SmallVector<LinearIndex> indices) {
  bool isNarrow = isByteMatrix(tensor);
  if (TypedAttr splat = getSplatValue(tensor);
      splat && !isNarrow && computeProduct(getShape(tensor)) == 1) {
    auto builder = OpBuilder::atBlockEnd(&block);
    return arith::ConstantOp::create(builder, op.getLoc(), splat);
  }
  Operation *producer = tensor.getDefiningOp();
  // What makes a narrow tensor is a step of its own.
  bool enters = producer && producer->getNumResults() == 1 &&
                !getSplatValue(tensor) &&
                (!isNarrow || isReshape(producer) || isCopy(producer) ||
                 isa<tensor::ExtractSliceOp>(producer));
  Value scalar = enters ? readProducer(producer, indices) : nullptr;
  if (!scalar)
    return addLeaf(getElementTypeOrSelf(tensor), {tensor, std::move(indices)});
  if (!hasInnerSum && scalar.getParentBlock() == &block)
    accesses.try_emplace(scalar, Access{tensor, std::move(indices)});
  return scalar;
}

const InlinedSum::Access *InlinedSum::findAccess(Value scalar) const {
  auto found = accesses.find(scalar);
  return found == accesses.end() ? nullptr : &found->second;
}

uint32_t InlinedSum::getMask(Value scalar) const {
  uint32_t mask = 0;
  SetVector<Value> sources;
  sources.insert(scalar);
  for (size_t next = 0; next < sources.size(); ++next) {
    if (Value(sources[next]).getParentBlock() != &block)
      continue;
    if (Operation *step = sources[next].getDefiningOp())
      sources.insert_range(step->getOperands());
    else
      for (const LinearIndex &index : accesses.at(sources[next]).indices)
        mask |= index.getMask();
  }
  return mask;
}

uint32_t InlinedSum::getReductionMask() const {
  return Nest{loops}.getReductionMask();
}

int64_t InlinedSum::countElements(uint32_t mask) const {
  return Nest{loops}.countElements(mask);
}

SmallVector<int64_t> InlinedSum::getSizes(ArrayRef<unsigned> some) const {
  return llvm::map_to_vector(some,
                             [&](unsigned loop) { return loops[loop].size; });
}

SmallVector<unsigned> InlinedSum::getLoops(uint32_t mask) {
  SmallVector<unsigned> some;
  for (; mask; mask &= mask - 1)
    some.push_back(llvm::countr_zero(mask));
  return some;
}

SmallVector<unsigned> InlinedSum::getResultLoops() const {
  SmallVector<unsigned> order;
  linalg::LinalgOp own = op;
  for (unsigned origin :
       IndexedTensor::get(own, own.getDpsInitOperand(0)).getLoops())
    for (auto [position, loop] : llvm::enumerate(loops))
      if (loop.origin == origin)
        order.push_back(position);
  return order;
}

IndexedTensor InlinedSum::view(TensorBuilder &builder,
                               const Access &access) const {
  SmallVector<int64_t> offsets, sizes, shape;
  SmallVector<AffineExpr> exprs;
  for (auto [index, whole] :
       llvm::zip_equal(access.indices, getShape(access.tensor))) {
    SmallVector<unsigned> own = getLoops(index.getMask());
    llvm::stable_sort(own, [&](unsigned a, unsigned b) {
      return index.coefficients[a] > index.coefficients[b];
    });
    offsets.push_back(index.offset);
    if (llvm::equal(computeStrides(getSizes(own)), own,
                    [&](int64_t stride, unsigned loop) {
                      return stride == index.coefficients[loop];
                    })) {
      sizes.push_back(computeProduct(getSizes(own)));
      llvm::append_range(shape, getSizes(own));
      llvm::append_range(exprs, getMap(own).getResults());
      continue;
    }
    sizes.push_back(shape.emplace_back(whole - index.offset));
    AffineExpr &expr = exprs.emplace_back(builder.getAffineConstantExpr(0));
    for (unsigned loop : own)
      expr = expr + builder.getAffineDimExpr(loop) * index.coefficients[loop];
  }
  return {builder.reshape(builder.slice(access.tensor, offsets, sizes), shape),
          AffineMap::get(loops.size(), 0, exprs, builder.getContext())};
}

IndexedTensor InlinedSum::materialize(TensorBuilder &builder,
                                      ArrayRef<Value> scalars, Type element,
                                      TensorBuilder::Body combine,
                                      IndexedTensor extra) const {
  // What the source has as a tensor is read, and the rest is computed again.
  SetVector<Value> needed(llvm::from_range, scalars);
  SmallVector<Value> leaves;
  SmallVector<IndexedTensor> inputs;
  uint32_t mask = 0;
  bool takesIndices = false;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value scalar = needed[next];
    const Access *access = findAccess(scalar);
    mask |= getMask(scalar);
    if (access && access->tensor &&
        llvm::all_of(access->indices, [&](const LinearIndex &index) {
          return !(index.getMask() & ~getMask(scalar));
        })) {
      leaves.push_back(scalar);
      inputs.push_back(view(builder, *access));
    } else if (scalar.getParentBlock() == &block && scalar.getDefiningOp()) {
      needed.insert_range(scalar.getDefiningOp()->getOperands());
    } else {
      takesIndices |= access != nullptr;
    }
  }
  if (extra.tensor)
    inputs.push_back(extra);

  // The result lies as the largest input does. One input may slide.
  SetVector<unsigned> order;
  AffineMap map;
  SmallVector<int64_t> shape;
  SmallVector<AffineMap> maps;
  if (inputs.size() == 1 && !takesIndices) {
    map = inputs[0].map;
    shape.assign(getShape(inputs[0].tensor));
  } else {
    if (!llvm::all_of(inputs, std::mem_fn(&IndexedTensor::isWhole)))
      return {};
    if (!inputs.empty())
      order.insert_range(
          (extra.tensor
               ? extra
               : *llvm::max_element(
                     inputs,
                     [](const IndexedTensor &a, const IndexedTensor &b) {
                       return computeProduct(getShape(a.tensor)) <
                              computeProduct(getShape(b.tensor));
                     }))
              .getLoops());
    order.insert_range(getLoops(mask));
    map = getMap(order.getArrayRef());
    shape = getSizes(order.getArrayRef());
    for (const IndexedTensor &input : inputs)
      maps.push_back(
          input.map.compose(inverseAndBroadcastProjectedPermutation(map)));
  }
  auto write = [&](ImplicitLocOpBuilder &inner, ValueRange values) {
    IRMapping mapping;
    for (auto [leaf, value] : llvm::zip(leaves, values))
      mapping.map(leaf, value);
    std::function<Value(Value)> get = [&](Value scalar) -> Value {
      if (scalar.getParentBlock() != &block || mapping.contains(scalar))
        return mapping.lookupOrDefault(scalar);
      if (Operation *step = scalar.getDefiningOp()) {
        llvm::for_each(step->getOperands(), get);
        return inner.clone(*step, mapping)->getResult(0);
      }
      const LinearIndex &index = accesses.at(scalar).indices[0];
      AffineExpr expr = inner.getAffineConstantExpr(index.offset);
      SmallVector<OpFoldResult> counters;
      for (auto [dim, loop] : llvm::enumerate(order)) {
        expr = expr + inner.getAffineDimExpr(dim) * index.coefficients[loop];
        counters.push_back(linalg::IndexOp::create(inner, dim).getResult());
      }
      mapping.map(scalar, affine::makeComposedAffineApply(inner, inner.getLoc(),
                                                          expr, counters));
      return mapping.lookup(scalar);
    };
    auto operands = llvm::map_to_vector(scalars, get);
    if (extra.tensor)
      operands.push_back(values.back());
    return combine(inner, operands);
  };
  Value result = builder.map(
      llvm::map_to_vector(inputs, std::mem_fn(&IndexedTensor::tensor)), maps,
      shape, element, write);
  return {isReshape(result.getDefiningOp())
              ? builder.reshape(inputs[0].tensor, shape)
              : result,
          map};
}

Value InlinedSum::arrange(TensorBuilder &builder, const IndexedTensor &tensor,
                          ArrayRef<unsigned> order) const {
  if (tensor.map == getMap(order))
    return tensor.tensor;
  return builder.copy(
      tensor.tensor,
      tensor.map.compose(
          inverseAndBroadcastProjectedPermutation(getMap(order))),
      getSizes(order));
}

void InlinedSum::replace(TensorBuilder &builder, Value sums) {
  Value start = op.getDpsInits()[0];
  sums = builder.convert(builder.reshape(sums, getShape(start)),
                         getElementTypeOrSelf(start));
  op->getResult(0).replaceAllUsesWith(
      holdsAddend(start) ? builder.add(sums, start) : sums);
}

} // namespace mlir::ascend
