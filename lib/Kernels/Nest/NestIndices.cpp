// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The index algebra of the nest builder.

#include "NestBuilder.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

/// Each loop has a bit in a mask, and each node is compared with all others.
static constexpr size_t kMaxLoops = 24;

NestBuilder::NestBuilder(const OpGroup &group, SmallVector<Nest::Loop> loops,
                         Value product)
    : group(group), nest{std::move(loops)},
      expressions(nest, group.ops.front()->getContext()), product(product) {}

llvm::Expected<Nest>
NestBuilder::build(const OpGroup &group, SmallVector<Nest::Loop> loops,
                   function_ref<void(NestBuilder &)> define, Value product) {
  llvm::erase_if(loops, [](const Nest::Loop &loop) { return loop.size == 1; });
  if (loops.empty())
    loops.emplace_back();
  while (loops.size() <= kMaxLoops) {
    NestBuilder builder(group, loops, product);
    define(builder);
    if (builder.split) {
      applyCut(loops, *builder.split);
      continue;
    }
    if (!builder.failure.empty())
      return llvm::createStringError(builder.failure);
    builder.nest.removeDeadNodes();
    return std::move(builder.nest);
  }
  return makeError("it needs more than {0} loops", kMaxLoops);
}

NodeId NestBuilder::fail(const Twine &reason) {
  if (failure.empty())
    failure = reason.str();
  return expressions.getConstant(
      Builder(group.ops.front()->getContext()).getF32FloatAttr(0));
}

void applyCut(SmallVectorImpl<Nest::Loop> &loops,
              std::pair<size_t, int64_t> cut) {
  auto [loop, inner] = cut;
  Nest::Loop outer = loops[loop];
  outer.size /= inner;
  loops[loop].size = inner;
  loops.insert(loops.begin() + loop, outer);
}

SmallVector<LinearIndex> getOriginIndices(ArrayRef<Nest::Loop> loops,
                                          size_t rank) {
  LinearIndex zero = LinearIndex::getConstant(loops.size(), 0);
  SmallVector<LinearIndex> indices(rank, zero);
  for (auto [position, loop] : llvm::enumerate(loops)) {
    if (loop.size == 1 || loop.origin >= rank)
      continue;
    LinearIndex &index = indices[loop.origin];
    index = LinearIndex(zero).add(index, loop.size);
    index.coefficients[position] = 1;
  }
  return indices;
}

LinearIndex NestBuilder::linearize(ArrayRef<LinearIndex> indices,
                                   ArrayRef<int64_t> shape) const {
  LinearIndex element = getConstant(0);
  for (auto [index, stride] : llvm::zip_equal(indices, computeStrides(shape)))
    element.add(index, stride);
  return element;
}

std::optional<SmallVector<LinearIndex>>
NestBuilder::tryDelinearize(const LinearIndex &element,
                            ArrayRef<int64_t> shape) {
  LoopCut unused;
  return splitIndex(element, shape, nest.loops,
                    failure.empty() ? split : unused);
}

std::optional<SmallVector<LinearIndex>> splitIndex(const LinearIndex &element,
                                                   ArrayRef<int64_t> shape,
                                                   ArrayRef<Nest::Loop> loops,
                                                   LoopCut &cut) {
  SmallVector<LinearIndex> indices(shape.size(),
                                   LinearIndex::getConstant(loops.size(), 0));
  SmallVector<int64_t> strides = computeStrides(shape);
  if (!element.symbols.empty() || element.offset < 0 ||
      llvm::any_of(element.coefficients, [](int64_t c) { return c < 0; }))
    return std::nullopt;
  bool fits = true;
  for (auto [index, size, stride] : llvm::zip_equal(indices, shape, strides)) {
    int64_t last = index.offset = element.offset / stride % size;
    for (auto [position, loop] : llvm::enumerate(loops)) {
      int64_t step = index.coefficients[position] =
          element.coefficients[position] / stride % size;
      last += step * (loop.size - 1);
      // A loop that runs through this dimension into the next is cut between.
      if (int64_t inner = step ? size / step : 0;
          inner > 1 && inner < loop.size && size % step == 0 &&
          loop.size % inner == 0)
        cut = cut.value_or(std::pair(position, inner));
    }
    fits &= last < size;
  }
  return fits ? std::optional(indices) : std::nullopt;
}

SmallVector<LinearIndex> NestBuilder::delinearize(const LinearIndex &element,
                                                  ArrayRef<int64_t> shape) {
  if (std::optional<SmallVector<LinearIndex>> indices =
          tryDelinearize(element, shape))
    return *indices;
  fail("a reshape or slice does not line up with the dimensions of the op "
       "before it");
  return SmallVector<LinearIndex>(shape.size(), getConstant(0));
}

std::optional<SmallVector<LinearIndex>>
NestBuilder::applyMap(AffineMap map, ArrayRef<LinearIndex> indices) const {
  std::function<std::optional<LinearIndex>(AffineExpr)> apply =
      [&](AffineExpr expr) -> std::optional<LinearIndex> {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return getConstant(constant.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return indices[dim.getPosition()];
    if (expr.getKind() != AffineExprKind::Add &&
        expr.getKind() != AffineExprKind::Mul)
      return std::nullopt;
    auto lhs = apply(cast<AffineBinaryOpExpr>(expr).getLHS()),
         rhs = apply(cast<AffineBinaryOpExpr>(expr).getRHS());
    if (!lhs || !rhs)
      return std::nullopt;
    return expr.getKind() == AffineExprKind::Add
               ? lhs->add(*rhs)
               : getConstant(0).add(*lhs, rhs->offset);
  };
  SmallVector<LinearIndex> results;
  for (AffineExpr expr : map.getResults()) {
    std::optional<LinearIndex> result = apply(expr);
    if (!result)
      return std::nullopt;
    results.push_back(std::move(*result));
  }
  return results;
}

SmallVector<LinearIndex>
NestBuilder::getReductionIndices(ArrayRef<int64_t> shape) {
  LinearIndex element = getConstant(0);
  int64_t count = 1;
  for (size_t loop = nest.loops.size(); loop-- > 0;)
    if (nest.loops[loop].isReduction)
      element.coefficients[loop] =
          std::exchange(count, count * nest.loops[loop].size);
  if (count != computeProduct(shape)) {
    fail("it reduces over other elements than the rest of the kernel");
    return SmallVector<LinearIndex>(shape.size(), getConstant(0));
  }
  return delinearize(element, shape);
}

LinearIndex NestBuilder::applySlice(OffsetSizeAndStrideOpInterface slice,
                                    ArrayRef<int64_t> source,
                                    const LinearIndex &element) {
  if (!slice.getSizes().empty() || !slice.getStrides().empty()) {
    fail("the sizes or strides of a slice are not known at compile time");
    return element;
  }
  SmallVector<LinearIndex> indices =
      delinearize(element, slice.getStaticSizes());
  for (auto [index, offset, step] : llvm::zip_equal(
           indices, slice.getMixedOffsets(), slice.getStaticStrides())) {
    std::optional<int64_t> constant = getConstantIntValue(offset);
    index = getConstant(constant.value_or(0)).add(index, step);
    if (constant)
      continue;
    if (group.contains(cast<Value>(offset)))
      fail("the offset of a slice is read from a tensor");
    index.symbols.emplace_back(cast<Value>(offset), 1);
  }
  return linearize(indices, source);
}

int64_t NestBuilder::countElements(const LinearIndex &element) const {
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [stride, loop] : llvm::zip_equal(element.coefficients, nest.loops))
    if (stride)
      axes.emplace_back(stride, loop.size);
  llvm::sort(axes);
  int64_t count = 1, reach = 0;
  for (auto [stride, size] : axes) {
    if (stride <= reach)
      return 0;
    count *= size;
    reach += stride * (size - 1);
  }
  return count;
}

} // namespace mlir::ascend
