// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tensor ops that the lowering puts around the Cube unit's.

#include "TensorBuilder.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

Value TensorBuilder::empty(ArrayRef<int64_t> shape, Type element) {
  return tensor::EmptyOp::create(*this, shape, element);
}

Value TensorBuilder::fill(ArrayRef<int64_t> shape, TypedAttr value) {
  Value scalar = arith::ConstantOp::create(*this, value);
  return linalg::FillOp::create(*this, scalar, empty(shape, value.getType()))
      .getResult(0);
}

Value TensorBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  while (isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
             tensor.getDefiningOp()) &&
         getShape(tensor) != shape &&
         cast<ShapedType>(tensor.getDefiningOp()->getOperand(0).getType())
             .hasStaticShape())
    tensor = tensor.getDefiningOp()->getOperand(0);
  if (getShape(tensor) == shape)
    return tensor;
  auto type = cast<RankedTensorType>(tensor.getType());
  auto joinAll = [](size_t rank) {
    return SmallVector<ReassociationIndices>(
        rank > 0, llvm::to_vector<2>(llvm::seq<int64_t>(rank)));
  };
  RankedTensorType flat = type.clone(type.getNumElements());
  // A tensor of rank 0 is one step from rank 1, the other way round.
  if (type.getRank() > 1)
    tensor = tensor::CollapseShapeOp::create(*this, flat, tensor,
                                             joinAll(type.getRank()));
  else if (type.getRank() == 0)
    tensor = tensor::ExpandShapeOp::create(*this, flat, tensor, joinAll(0));
  if (shape.size() > 1)
    return tensor::ExpandShapeOp::create(*this, type.clone(shape), tensor,
                                         joinAll(shape.size()));
  return shape.empty() ? tensor::CollapseShapeOp::create(
                             *this, type.clone(shape), tensor, joinAll(0))
                       : tensor;
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> order) {
  SmallVector<int64_t> shape = applyPermutation(getShape(tensor), order);
  if (llvm::is_sorted(llvm::filter_to_vector(
          order, [&](int64_t dim) { return getShape(tensor)[dim] != 1; })))
    return reshape(tensor, shape);
  return linalg::TransposeOp::create(
             *this, tensor, empty(shape, getElementTypeOrSelf(tensor)), order)
      ->getResult(0);
}

Value TensorBuilder::slice(Value tensor, ArrayRef<int64_t> offsets,
                           ArrayRef<int64_t> sizes) {
  if (getShape(tensor) == sizes)
    return tensor;
  auto fold = [&](ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(getContext(), values);
  };
  return tensor::ExtractSliceOp::create(
      *this, tensor, fold(offsets), fold(sizes),
      fold(SmallVector<int64_t>(sizes.size(), 1)));
}

Value TensorBuilder::pad(Value tensor, ArrayRef<int64_t> low,
                         ArrayRef<int64_t> high, TypedAttr value) {
  if (llvm::sum_of(low) + llvm::sum_of(high) == 0)
    return tensor;
  Value filler = arith::ConstantOp::create(
      *this, value ? value : getZeroAttr(getElementTypeOrSelf(tensor)));
  return tensor::PadOp::create(
      *this, Type(), tensor, getAsIndexOpFoldResult(getContext(), low),
      getAsIndexOpFoldResult(getContext(), high), filler);
}

Value TensorBuilder::map(ValueRange inputs, ArrayRef<AffineMap> inputMaps,
                         ArrayRef<int64_t> shape, Type element, Body body) {
  SmallVector<AffineMap> maps(inputMaps);
  maps.resize(inputs.size() + 1, getMultiDimIdentityMap(shape.size()));
  Value init = empty(shape, element);
  auto generic = linalg::GenericOp::create(
      *this, init.getType(), inputs, init, maps,
      SmallVector(shape.size(), utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder inner(loc, builder);
        linalg::YieldOp::create(inner, body(inner, arguments.drop_back()));
      });
  return generic.getResult(0);
}

Value TensorBuilder::convert(Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return map(tensor, {}, getShape(tensor), element,
             [&](ImplicitLocOpBuilder &builder, ValueRange values) {
               return convertScalarToDtype(builder, builder.getLoc(), values[0],
                                           element, /*isUnsignedCast=*/false);
             });
}

Value TensorBuilder::add(Value a, Value b) {
  return map({a, b}, {}, getShape(a), getElementTypeOrSelf(a),
             [](ImplicitLocOpBuilder &builder, ValueRange values) {
               return ArithBuilder(builder, builder.getLoc())
                   .add(values[0], values[1]);
             });
}

Value TensorBuilder::copy(Value tensor, AffineMap indices,
                          ArrayRef<int64_t> shape) {
  return map(
      tensor, indices, shape, getElementTypeOrSelf(tensor),
      [](ImplicitLocOpBuilder &, ValueRange values) { return values[0]; });
}

Value TensorBuilder::takeAlong(Value tensor, Value places, int64_t dim) {
  return map(places, {}, getShape(places), getElementTypeOrSelf(tensor),
             [&](ImplicitLocOpBuilder &inner, ValueRange values) {
               auto indices = llvm::map_to_vector(
                   llvm::seq(std::ssize(getShape(places))),
                   [&](int64_t own) -> Value {
                     if (own == dim)
                       return arith::IndexCastOp::create(inner, getIndexType(),
                                                         values[0]);
                     return linalg::IndexOp::create(inner, own);
                   });
               return tensor::ExtractOp::create(inner, tensor, indices);
             });
}

Value TensorBuilder::sum(Value tensor, int64_t dim, int64_t factor,
                         int64_t offset) {
  SmallVector<int64_t> shape(getShape(tensor));
  shape.erase(shape.begin() + dim);
  Value init = fill(shape, getI32IntegerAttr(0));
  auto reduce = linalg::ReduceOp::create(
      *this, tensor, init, dim,
      [&](OpBuilder &builder, Location loc, ValueRange values) {
        Value term = convertScalarToDtype(builder, loc, values[0], getI32Type(),
                                          /*isUnsignedCast=*/false);
        linalg::YieldOp::create(
            builder, loc,
            arith::AddIOp::create(builder, loc, values[1], term).getResult());
      });
  Value terms = map(
      reduce.getResult(0), {}, shape, getI32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        auto getConstant = [&](int64_t value) {
          return arith::ConstantOp::create(
              inner, getI32IntegerAttr(static_cast<int32_t>(value)));
        };
        return arith::AddIOp::create(
            inner, arith::MulIOp::create(inner, values[0], getConstant(factor)),
            getConstant(offset));
      });
  shape.insert(shape.begin() + dim, 1);
  return reshape(terms, shape);
}

} // namespace mlir::ascend
