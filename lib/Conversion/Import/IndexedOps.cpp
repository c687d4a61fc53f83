// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites the scatters, gathers, sorts and scans of other dialects as ours.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

/// The last dimension of `indices` has the coordinates of a row in the first
/// dimensions of `dest`. With `batches`, the first is the row's own.
static Value putRows(TensorBuilder &builder, Value source, Value dest,
                     Value indices, int64_t depth, bool adds,
                     int64_t batches = 0) {
  ArrayRef<int64_t> shape = getShape(dest);
  int64_t count = computeProduct(getShape(indices)) / depth,
          leading = depth + (batches > 0),
          length = computeProduct(shape.drop_front(leading));
  if (computeProduct(getShape(source)) != count * length)
    return nullptr;
  int64_t outer = std::max<int64_t>(batches, 1);
  indices = builder.reshape(indices, {outer, count / outer, depth});
  auto maps = llvm::map_to_vector(llvm::seq(depth), [&](int64_t dim) {
    return builder.getMultiDimIdentityMap(2).insertResult(
        builder.getAffineConstantExpr(dim), 2);
  });
  Value rows = builder.map(
      SmallVector<Value>(depth, indices), maps, {outer, count / outer},
      builder.getI32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value row = linalg::IndexOp::create(inner, 0);
        for (auto [value, size] :
             llvm::zip(values, shape.drop_front(leading - depth)))
          row = arith::AddIOp::create(
              inner,
              arith::MulIOp::create(
                  inner, row, arith::ConstantIndexOp::create(inner, size)),
              value.getType().isIndex()
                  ? value
                  : arith::IndexCastOp::create(inner, inner.getIndexType(),
                                               value));
        return arith::IndexCastOp::create(inner, inner.getI32Type(), row);
      });
  Value matrix = builder.reshape(
      dest, {computeProduct(shape.take_front(leading)), length});
  return builder.reshape(
      PutRowsOp::create(builder, matrix.getType(),
                        builder.reshape(source, {count, length}), matrix,
                        builder.reshape(rows, count), adds),
      shape);
}

static bool isPrefix(ArrayRef<int64_t> dims) {
  return llvm::equal(dims, llvm::seq(std::ssize(dims)));
}

static Value convert(TensorBuilder &builder, tensor::GatherOp gather) {
  ArrayRef<int64_t> dims = gather.getGatherDims();
  SmallVector<int64_t> shape(getShape(gather.getIndices()).drop_back());
  size_t leading = shape.size();
  for (auto [dim, size] : llvm::enumerate(getShape(gather.getSource())))
    shape.push_back(llvm::is_contained(dims, dim) ? 1 : size);
  auto maps =
      llvm::map_to_vector(llvm::seq(std::ssize(dims)), [&](int64_t coordinate) {
        SmallVector<AffineExpr> results(
            builder.getMultiDimIdentityMap(leading).getResults());
        results.push_back(builder.getAffineConstantExpr(coordinate));
        return AffineMap::get(shape.size(), 0, results, builder.getContext());
      });
  Value picked = builder.map(
      SmallVector<Value>(dims.size(), gather.getIndices()), maps, shape,
      getElementTypeOrSelf(gather),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        SmallVector<Value> indices;
        for (size_t loop = leading; loop < shape.size(); ++loop)
          indices.push_back(linalg::IndexOp::create(inner, loop));
        for (auto [dim, value] : llvm::zip_equal(dims, values))
          indices[dim] = value.getType().isIndex()
                             ? value
                             : arith::IndexCastOp::create(
                                   inner, inner.getIndexType(), value);
        return tensor::ExtractOp::create(inner, gather.getSource(), indices);
      });
  return builder.reshape(picked, getShape(gather));
}

/// The one op of a body that computes what it yields from its first two
/// arguments.
static Operation *findOnlyStep(Operation *op) {
  Block &body = op->getRegion(0).front();
  Operation *step = body.back().getOperand(0).getDefiningOp();
  return step && step->getNumOperands() == 2 && body.getNumArguments() >= 2 &&
                 std::ranges::is_permutation(
                     llvm::to_vector(step->getOperands()),
                     llvm::to_vector_of<Value>(
                         body.getArguments().take_front(2)))
             ? step
             : nullptr;
}

/// Sorts the first operand, and the others along with it.
static SmallVector<Value> convertTorchSort(TensorBuilder &builder,
                                           Operation *op, int64_t dim) {
  Operation *test = findOnlyStep(op);
  if (!isa_and_nonnull<arith::CmpFOp, arith::CmpIOp>(test) ||
      op->getNumResults() != op->getNumOperands())
    return {};
  StringRef predicate =
      isa<arith::CmpFOp>(test)
          ? stringifyEnum(cast<arith::CmpFOp>(test).getPredicate())
          : stringifyEnum(cast<arith::CmpIOp>(test).getPredicate());
  Value keys = op->getOperand(0);
  if (predicate.size() != 3 || !llvm::is_contained({'l', 'g'}, predicate[1]) ||
      (isa<arith::CmpIOp>(test) && predicate[0] == 'u'))
    return {};
  bool isSmallest = (predicate[1] == 'l') ==
                    (test->getOperand(0) == op->getRegion(0).getArgument(0));
  auto sort = TopKOp::create(
      builder, keys.getType(),
      cast<RankedTensorType>(keys.getType()).clone(builder.getI32Type()), keys,
      dim, isSmallest);
  SmallVector<Value> results = {sort.getValues()};
  for (Value other : op->getOperands().drop_front()) {
    // PyTorch sorts a tensor of places along.
    linalg::LinalgOp maker = getElementwise(other.getDefiningOp());
    auto cast = maker ? maker.getBlock()
                            ->getTerminator()
                            ->getOperand(0)
                            .getDefiningOp<arith::IndexCastOp>()
                      : nullptr;
    auto counter =
        cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
    bool isPlace = counter && std::cmp_equal(counter.getDim(), dim) &&
                   maker.getIndexingMapsArray().back().isIdentity();
    results.push_back(isPlace
                          ? builder.convert(sort.getPlaces(), cast.getType())
                          : builder.takeAlong(other, sort.getPlaces(), dim));
  }
  return results;
}

/// torch-mlir's own dialect comes in generic form, and is known by its names.
/// The scattered dimensions are moved to the front, and back.
static Value convert(TensorBuilder &builder, tensor::ScatterOp op) {
  auto order = llvm::to_vector(op.getScatterDims());
  for (int64_t dim : llvm::seq(op.getDestType().getRank()))
    if (!llvm::is_contained(op.getScatterDims(), dim))
      order.push_back(dim);
  Value result =
      putRows(builder, op.getSource(), builder.transpose(op.getDest(), order),
              op.getIndices(), std::ssize(op.getScatterDims()), /*adds=*/false);
  return result ? builder.transpose(result, invertPermutationVector(order))
                : result;
}

static SmallVector<Value> convertTorch(TensorBuilder &builder, Operation *op) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock() ||
      op->getRegion(0).front().empty() ||
      op->getRegion(0).front().back().getNumOperands() != 1 ||
      !op->getNumOperands() || !op->getNumResults())
    return {};
  auto properties =
      dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
  auto get = [&](StringRef name) {
    return properties && properties.contains(name)
               ? properties.get(name)
               : op->getDiscardableAttr(name);
  };
  auto dimension = dyn_cast_or_null<IntegerAttr>(get("dimension"));
  int64_t dim = dimension ? dimension.getValue().getSExtValue() : -1;
  Value first = op->getOperand(0);
  bool hasDimension = dim >= 0 && dim < std::ssize(getShape(first)),
       adds = isa_and_nonnull<arith::AddFOp, arith::AddIOp>(findOnlyStep(op));
  StringRef name = op->getName().stripDialect();
  if (name == "sort" && hasDimension &&
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return getShape(operand) == getShape(first);
      }))
    return convertTorchSort(builder, op, dim);
  if (name == "scan" && hasDimension && adds &&
      get("inclusive") == builder.getBoolAttr(true) &&
      op->getNumResults() == 2 && op->getResult(1).use_empty())
    return {CumsumOp::create(builder, first.getType(), first, dim),
            builder.empty(getShape(op->getResult(1)),
                          getElementTypeOrSelf(op->getResult(1)))};

  auto dims = dyn_cast_or_null<DenseI64ArrayAttr>(get("dimension_map"));
  Block &body = op->getRegion(0).front();
  if (name != "scatter" || op->getNumOperands() != 3 || !dims || dims.empty() ||
      !isPrefix(dims) ||
      dims.size() > std::ssize(getShape(op->getOperand(2))) ||
      !getShape(op->getOperand(1)).take_back().equals(dims.size()) ||
      !getElementTypeOrSelf(op->getOperand(1)).isIntOrIndex() ||
      getElementTypeOrSelf(first) != getElementTypeOrSelf(op->getOperand(2)) ||
      (!adds && (!body.getNumArguments() ||
                 body.back().getOperand(0) != body.getArgument(0))))
    return {};
  return {putRows(builder, first, op->getOperand(2), op->getOperand(1),
                  dims.size(), adds)};
}

void convertIndexedOps(func::FuncOp function) {
  function.walk([](Operation *op) {
    bool isTorch = op->getName().getDialectNamespace() == "tm_tensor";
    auto isKnown = [](Type type) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      return tensor && tensor.hasStaticShape() && tensor.getNumElements() &&
             tensor.getElementType().isSignlessIntOrIndexOrFloat();
    };
    if ((!isTorch &&
         !isa<tosa::ScatterOp, tensor::ScatterOp, tensor::GatherOp>(op)) ||
        !llvm::all_of(op->getOperandTypes(), isKnown) ||
        !llvm::all_of(op->getResultTypes(), isKnown))
      return;
    TensorBuilder builder(op);
    SmallVector<Value> results;
    if (isTorch)
      results = convertTorch(builder, op);
    else if (auto gather = dyn_cast<tensor::GatherOp>(op))
      results = {convert(builder, gather)};
    else if (auto batched = dyn_cast<tosa::ScatterOp>(op))
      results = {putRows(builder, batched.getInput(), batched.getValuesIn(),
                         batched.getIndices(), 1, /*adds=*/false,
                         getShape(batched.getIndices())[0])};
    else
      results = {convert(builder, cast<tensor::ScatterOp>(op))};
    if (llvm::is_contained(results, Value()) ||
        !llvm::equal(ValueRange(results).getTypes(), op->getResultTypes()) ||
        results.empty())
      return;
    op->replaceAllUsesWith(results);
    op->erase();
  });
}

} // namespace mlir::ascend
