// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites copies so that a DMA can make them, and updates so that they can be
// done in place.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/ViewLikeInterfaceUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

static bool isStaticTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape();
}

static bool isEmpty(Value value) {
  return isStaticTensor(value) && llvm::is_contained(getShape(value), 0);
}

/// Gives `slice` positive strides over the same elements. Returns the map that
/// then puts `part` back in order; null if there was nothing to do.
template <typename SliceOp>
static AffineMap turnForwards(TensorBuilder &builder, SliceOp slice,
                              Value part) {
  auto strides = llvm::to_vector(slice.getStaticStrides());
  if (!slice.getSizes().empty() || !slice.getStrides().empty() ||
      !isStaticTensor(part) ||
      llvm::none_of(strides, [](int64_t stride) { return stride < 0; }))
    return {};
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  SmallVector<AffineExpr> indices;
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  for (auto [dim, size] : llvm::enumerate(slice.getStaticSizes())) {
    AffineExpr index = builder.getAffineDimExpr(indices.size());
    if (!dropped[dim])
      indices.push_back(strides[dim] < 0 ? size - 1 - index : index);
    if (strides[dim] >= 0)
      continue;
    offsets[dim] = affine::makeComposedFoldedAffineApply(
        builder, builder.getLoc(),
        builder.getAffineDimExpr(0) + (size - 1) * strides[dim],
        {offsets[dim]});
    strides[dim] = -strides[dim];
  }
  auto [fixed, varying] = decomposeMixedValues(offsets);
  slice.setStaticOffsets(fixed);
  slice.getOffsetsMutable().assign(varying);
  slice.setStaticStrides(strides);
  return AffineMap::get(indices.size(), 0, indices, builder.getContext());
}

static void simplify(TensorBuilder &builder, tensor::ExtractSliceOp slice) {
  if (AffineMap map = turnForwards(builder, slice, slice)) {
    builder.setInsertionPointAfter(slice);
    Value ordered = builder.copy(slice, map, getShape(slice));
    slice.getResult().replaceAllUsesExcept(ordered, ordered.getDefiningOp());
  }
}

/// An update of a slice that is then put back updates the whole tensor, where
/// it can be done in place.
static void updateThroughSlice(TensorBuilder &builder,
                               tensor::InsertSliceOp outer) {
  auto inner = outer.getSource().getDefiningOp<tensor::InsertSliceOp>();
  auto part =
      inner ? inner.getDest().getDefiningOp<tensor::ExtractSliceOp>() : nullptr;
  if (!part || part.getSource() != outer.getDest() ||
      inner->getBlock() != outer->getBlock() ||
      !part.isSameAs(outer, std::equal_to<>()) || !isStaticTensor(part))
    return;
  // Otherwise the old value would be needed after the update.
  for (Operation *user : outer.getDest().getUsers())
    if (Operation *statement = inner->getBlock()->findAncestorOpInBlock(*user);
        statement && statement != outer && inner->isBeforeInBlock(statement))
      return;
  builder.setInsertionPoint(inner);
  builder.setLoc(inner.getLoc());
  SmallVector<OpFoldResult> offsets, sizes, strides;
  if (failed(affine::mergeOffsetsSizesAndStrides(builder, inner.getLoc(), part,
                                                 inner, part.getDroppedDims(),
                                                 offsets, sizes, strides)))
    return;
  auto whole = tensor::InsertSliceOp::create(
      builder, inner.getSource(), outer.getDest(), offsets, sizes, strides);
  IRMapping mapping;
  mapping.map(part.getSource(), whole.getResult());
  outer.replaceAllUsesWith(whole.getResult());
  inner.replaceAllUsesWith(builder.clone(*part, mapping));
  updateThroughSlice(builder, whole);
}

static void simplify(TensorBuilder &builder, tensor::InsertOp insert) {
  if (!isStaticTensor(insert))
    return;
  if (insert->getParentOfType<scf::ForOp>())
    emitWarning(insert.getLoc(),
                "each trip of the loop launches a kernel to write this one "
                "element; write the loop as a linalg op to get one kernel");
  size_t rank = insert.getIndices().size();
  SmallVector<OpFoldResult> ones(rank, builder.getIndexAttr(1));
  Value element = tensor::SplatOp::create(
      builder, insert.getScalar(),
      insert.getType().clone(SmallVector<int64_t>(rank, 1)));
  insert.replaceAllUsesWith(builder.createOrFold<tensor::InsertSliceOp>(
      element, insert.getDest(), getAsOpFoldResult(insert.getIndices()), ones,
      ones));
}

/// Insertions that take turns along one dimension, and so leave nothing of the
/// destination, are a concatenation.
static Value interleave(TensorBuilder &builder, tensor::InsertSliceOp last) {
  ArrayRef<int64_t> strides = last.getStaticStrides();
  const int64_t *stride = llvm::max_element(strides);
  if (last.hasUnitStride() || *stride < 2 || !isStaticTensor(last))
    return nullptr;
  int64_t dim = stride - strides.begin();
  SmallVector<int64_t> sizes(getShape(last));
  sizes[dim] /= *stride;
  if (sizes[dim] * *stride != getShape(last)[dim])
    return nullptr;
  std::map<int64_t, Value> sources;
  for (auto own = last; std::ssize(sources) < *stride;
       own = own.getDest().getDefiningOp<tensor::InsertSliceOp>())
    if (!own || own->getNumOperands() > 2 ||
        (own != last && !own->hasOneUse()) ||
        own.getStaticStrides() != strides ||
        !llvm::equal(own.getStaticSizes(), sizes) ||
        !sources.try_emplace(own.getStaticOffsets()[dim], own.getSource())
             .second)
      return nullptr;
  sizes.insert(sizes.begin() + dim + 1, 1);
  auto pieces =
      llvm::map_to_vector(llvm::make_second_range(sources), [&](Value source) {
        return builder.reshape(source, sizes);
      });
  return builder.reshape(tensor::ConcatOp::create(builder, dim + 1, pieces),
                         getShape(last));
}

static void simplify(TensorBuilder &builder, tensor::InsertSliceOp slice) {
  if (isEmpty(slice.getSource()))
    slice.replaceAllUsesWith(slice.getDest());
  else if (AffineMap map = turnForwards(builder, slice, slice.getSource()))
    slice.getSourceMutable().assign(
        builder.copy(slice.getSource(), map, getShape(slice.getSource())));
  else if (Value joined = interleave(builder, slice))
    slice.replaceAllUsesWith(joined);
  else
    updateThroughSlice(builder, slice);
}

static void simplify(TensorBuilder &builder, tensor::PadOp pad) {
  Value value = pad.getConstantPaddingValue();
  TypedAttr padding = value ? getSplatValue(value) : nullptr;
  if (padding && isEmpty(pad.getSource()) && isStaticTensor(pad))
    pad.replaceAllUsesWith(builder.fill(getShape(pad), padding));
}

/// One tensor between pieces of one constant is padded with it.
static void simplify(TensorBuilder &builder, tensor::ConcatOp concat) {
  if (!isStaticTensor(concat))
    return;
  concat.getInputsMutable().assign(llvm::filter_to_vector(
      concat.getInputs(), [](Value input) { return !isEmpty(input); }));
  SmallVector<int64_t> low(concat.getRank()), high(low);
  Value source;
  TypedAttr padding;
  for (Value input : concat.getInputs()) {
    TypedAttr own = getSplatValue(input);
    if (!isStaticTensor(input) ||
        (own ? padding && own != padding : source != nullptr))
      return;
    if (own)
      (source ? high : low)[concat.getDim()] +=
          getShape(input)[concat.getDim()];
    source = own ? source : input;
    padding = own ? own : padding;
  }
  if (source && padding)
    concat.replaceAllUsesWith(builder.pad(source, low, high, padding));
}

/// No chip adds 64 bits to what is in GM, so digits are summed apart.
static Value addByDigits(TensorBuilder &builder, PutRowsOp put) {
  ArrayRef<int64_t> shape = getShape(put.getSource());
  // The sum of all rows' digits still fits 31 bits.
  unsigned bits = 31 - llvm::Log2_64_Ceil(shape[0]);
  Type narrow = builder.getI32Type(), wide = builder.getI64Type();
  Value total = put.getDest();
  for (unsigned low = 0; low < 64; low += bits) {
    Value shift = arith::ConstantIntOp::create(builder, wide, low),
          mask = arith::ConstantIntOp::create(builder, narrow,
                                              llvm::maxUIntN(bits));
    Value digits =
        builder.map(put.getSource(), {}, shape, narrow,
                    [&](ImplicitLocOpBuilder &inner, ValueRange values) {
                      return arith::AndIOp::create(
                          inner,
                          arith::TruncIOp::create(
                              inner, narrow,
                              arith::ShRUIOp::create(inner, values[0], shift)),
                          mask);
                    });
    Value zeros = builder.fill(getShape(put), builder.getZeroAttr(narrow));
    Value sums = PutRowsOp::create(builder, zeros.getType(), digits, zeros,
                                   put.getRows(), /*add=*/true);
    total = builder.map(
        {total, sums}, {}, getShape(put), wide,
        [&](ImplicitLocOpBuilder &inner, ValueRange values) {
          return arith::AddIOp::create(
              inner, values[0],
              arith::ShLIOp::create(
                  inner, arith::ExtSIOp::create(inner, wide, values[1]),
                  shift));
        });
  }
  return total;
}

static void simplify(TensorBuilder &builder, PutRowsOp put) {
  if (isEmpty(put.getSource()))
    put.replaceAllUsesWith(put.getDest());
  else if (put.getAdd() && getElementTypeOrSelf(put).isInteger(64) &&
           getShape(put.getSource())[0] <= INT32_MAX / 2)
    put.replaceAllUsesWith(addByDigits(builder, put));
}

void simplifyMovement(Operation *op) {
  if (!isa<CollectiveOpInterface, PutRowsOp, tensor::InsertOp,
           tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::PadOp,
           tensor::ConcatOp>(op))
    return;
  TensorBuilder builder(op);
  if (llvm::any_of(op->getResults(), isEmpty) ||
      (isa<SendOp>(op) && isEmpty(op->getOperand(0)))) {
    for (Value result : op->getResults())
      result.replaceAllUsesWith(
          builder.empty(getShape(result), getElementTypeOrSelf(result)));
    return op->erase();
  }
  TypeSwitch<Operation *>(op)
      .Case<PutRowsOp, tensor::InsertOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp, tensor::PadOp, tensor::ConcatOp>(
          [&](auto own) { simplify(builder, own); });
}

} // namespace mlir::ascend
