// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the dynamic sizes that follow from static ones. Upstream's patterns do
// not carry a size through a linalg op's destination or through a reshape.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/Grids.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/FoldUtils.h"

namespace mlir::ascend {

static bool isStatic(Value value) {
  return !isa<TensorType>(value.getType()) ||
         cast<TensorType>(value.getType()).hasStaticShape();
}

/// Upstream's ops that take one tensor on some axes of a grid, and give one.
static bool isShardCollective(Operation *op) {
  return isa_and_nonnull<shard::ShardDialect>(op->getDialect()) &&
         op->hasAttr("grid") && op->getNumOperands() &&
         op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getOperand(0).getType()) &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         !isa<shard::UpdateHaloOp>(op);
}

/// Nothing if the ranks do not divide it, or if it contradicts the result's
/// type.
static std::optional<SmallVector<int64_t>> inferCollective(Operation *op) {
  auto shape = llvm::to_vector(getShape(op->getOperand(0)));
  auto axes = op->getAttrOfType<shard::GridAxesAttr>("grid_axes");
  int64_t ranks =
      axes ? shard::collectiveProcessGroupSize(
                 axes.asArrayRef(),
                 findGrid(op, op->getAttrOfType<FlatSymbolRefAttr>("grid")))
           : 1;
  if (ranks < 1)
    return std::nullopt;
  auto findSize = [&](StringRef name) -> int64_t * {
    auto axis = op->getAttrOfType<IntegerAttr>(name);
    return axis && axis.getValue().ult(shape.size()) ? &shape[axis.getInt()]
                                                     : nullptr;
  };
  for (StringRef name : {"gather_axis", "concat_axis"})
    if (int64_t *size = findSize(name);
        size && llvm::MulOverflow(*size, ranks, *size))
      return std::nullopt;
  for (StringRef name : {"scatter_axis", "slice_axis", "split_axis"})
    if (int64_t *size = findSize(name);
        size && std::exchange(*size, *size / ranks) % ranks)
      return std::nullopt;
  if (failed(verifyCompatibleShape(shape, getShape(op->getResult(0)))))
    return std::nullopt;
  return shape;
}

/// Whether `user` can read `known` in place of a tensor with dynamic sizes.
/// Some exports cast to sizes that contradict those before; the later ones then
/// hold.
static bool accepts(Operation *user, Value known) {
  if (auto cast = dyn_cast<tensor::CastOp>(user))
    return tensor::CastOp::areCastCompatible(known.getType(), cast.getType());
  return isa<linalg::LinalgOp, linalg::PackOp, linalg::UnPackOp, tensor::DimOp,
             tensor::ExtractOp, tensor::ExtractSliceOp, tensor::ConcatOp,
             shard::ShardOp>(user) ||
         isReshape(user) || isShardCollective(user);
}

/// Makes the users of `dynamic` read `known`, through a cast where they must.
static void substitute(Value dynamic, Value known) {
  OpBuilder builder(dynamic.getContext());
  builder.setInsertionPointAfterValue(known);
  Type type = dynamic.getType();
  for (OpOperand &use : llvm::make_early_inc_range(dynamic.getUses())) {
    Operation *user = use.getOwner();
    use.set(type == known.getType() || accepts(user, known)
                ? known
                : tensor::CastOp::create(builder, known.getLoc(), type, known));
  }
}

static void retype(OpResult result, Type type) {
  Type old = result.getType();
  if (type == old)
    return;
  result.setType(type);
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  auto cast = tensor::CastOp::create(builder, result.getLoc(), old, result);
  result.replaceAllUsesExcept(cast, cast);
  substitute(cast, result);
}

/// The shape of a reshape's result: its static sizes, those that its operands
/// give, and the rest by the number of elements.
static std::optional<SmallVector<int64_t>> inferReshape(Operation *op) {
  ArrayRef<int64_t> source = getShape(op->getOperand(0));
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!type)
    return std::nullopt;
  SmallVector<int64_t> shape(type.getShape());
  SmallVector<OpFoldResult> given;
  if (isa<tensor::CastOp>(op))
    return succeeded(verifyCompatibleShape(source, shape))
               ? std::optional(llvm::to_vector(source))
               : std::nullopt;
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    return llvm::map_to_vector(collapse.getReassociationIndices(),
                               [&](const ReassociationIndices &dims) {
                                 return computeProduct(
                                     source.slice(dims.front(), dims.size()));
                               });
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    given = expand.getMixedOutputShape();
  else if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    if (auto sizes = reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
      given = getAsOpFoldResult(sizes.getElements());
  for (auto [size, value] : llvm::zip(shape, given))
    size = ShapedType::isDynamic(size)
               ? getConstantIntValue(value).value_or(size)
               : size;

  int64_t unknown = llvm::count_if(shape, ShapedType::isDynamic),
          elements = computeProduct(source), known = 1;
  for (int64_t size : shape)
    known *= ShapedType::isDynamic(size) ? 1 : size;
  if (known <= 0 || elements % known || (unknown == 0 && known != elements) ||
      unknown > 1)
    return std::nullopt;
  llvm::replace(shape, ShapedType::kDynamic, elements / known);
  return shape;
}

/// A tile is static just if its dimension of the packed tensor is.
template <typename Op>
static bool resolveTiles(Op op, Value packed) {
  SmallVector<OpFoldResult> tiles = op.getMixedTiles();
  for (auto [tile, size] :
       llvm::zip_equal(tiles, getShape(packed).take_back(tiles.size())))
    if (ShapedType::isStatic(size))
      tile = getAsIndexOpFoldResult(op.getContext(), size);
  auto [fixed, varying] = decomposeMixedValues(tiles);
  op.setStaticInnerTiles(fixed);
  op.getInnerTilesMutable().assign(varying);
  retype(op->getResult(0), op.getDest().getType());
  return varying.empty() && isStatic(op.getSource()) && isStatic(op.getDest());
}

static bool resolveSlice(TensorBuilder &builder, tensor::ExtractSliceOp slice) {
  std::optional<SmallVector<int64_t>> sizes =
      getConstantIntValues(slice.getMixedSizes());
  if (!sizes || llvm::any_of(*sizes, [](int64_t size) { return size < 0; }))
    return false;
  SmallVector<int64_t> shape;
  for (auto [dim, size] : llvm::enumerate(*sizes))
    if (!slice.getDroppedDims()[dim])
      shape.push_back(size);
  substitute(slice,
             tensor::ExtractSliceOp::create(
                 builder, slice.getType().clone(shape), slice.getSource(),
                 getAsOpFoldResult(getValueOrCreateConstantIndexOp(
                     builder, slice.getLoc(), slice.getMixedOffsets())),
                 getAsIndexOpFoldResult(slice.getContext(), *sizes),
                 slice.getMixedStrides()));
  return true;
}

static bool resolveReshape(TensorBuilder &builder, Operation *op) {
  std::optional<SmallVector<int64_t>> shape = inferReshape(op);
  bool isNeeded = isa<tensor::CastOp>(op) &&
                  llvm::none_of(op->getUsers(), [&](Operation *user) {
                    return accepts(user, op->getOperand(0));
                  });
  if (!shape || isNeeded)
    return false;
  substitute(op->getResult(0), builder.reshape(op->getOperand(0), *shape));
  return true;
}

static void resolvePad(TensorBuilder &builder, tensor::PadOp pad) {
  auto low = getConstantIntValues(pad.getMixedLowPad()),
       high = getConstantIntValues(pad.getMixedHighPad());
  if (Value value = pad.getConstantPaddingValue();
      low && high && value && getSplatValue(value) && isStatic(pad.getSource()))
    substitute(pad,
               builder.pad(pad.getSource(), *low, *high, getSplatValue(value)));
}

/// Says whether another sweep may help. `changed` is that for the ops before.
static bool resolve(Operation *op, bool changed) {
  TensorBuilder builder(op);
  if (op->getNumResults() == 1 && op->getNumOperands() &&
      !op->getNumRegions() && op->getResult(0).getType().isIntOrIndex()) {
    if (SmallVector<Value> folded;
        succeeded(builder.tryFold(op, folded)) && !folded.empty())
      op->replaceAllUsesWith(folded);
  } else if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
             linalgOp || isa<shard::ShardOp>(op)) {
    for (OpResult result : op->getResults())
      retype(result, (linalgOp ? linalgOp.getTiedOpOperand(result)->get()
                               : op->getOperand(0))
                         .getType());
  } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    return resolveTiles(pack, pack.getDest());
  } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
    return resolveTiles(unpack, unpack.getSource());
  } else if (isShardCollective(op) && isStatic(op->getOperand(0)) &&
             !isStatic(op->getResult(0))) {
    std::optional<SmallVector<int64_t>> shape = inferCollective(op);
    if (shape)
      retype(op->getResult(0),
             cast<ShapedType>(op->getResult(0).getType()).clone(*shape));
    return shape.has_value();
  } else if (auto pad = dyn_cast<tensor::PadOp>(op);
             pad && pad->getNumOperands() > 1) {
    resolvePad(builder, pad);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
             slice && !isStatic(slice)) {
    return resolveSlice(builder, slice);
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op);
             concat && !isStatic(concat) &&
             llvm::all_of(concat.getInputs(), isStatic)) {
    substitute(concat, tensor::ConcatOp::create(builder, concat.getDim(),
                                                concat.getInputs()));
    return true;
  } else if (auto empty = dyn_cast<tensor::EmptyOp>(op);
             empty && !isStatic(empty)) {
    auto sizes = getConstantIntValues(empty.getMixedSizes());
    if (sizes && llvm::all_of(*sizes, [](int64_t size) { return size >= 0; }))
      substitute(empty,
                 builder.empty(*sizes, empty.getType().getElementType()));
  } else if (isReshape(op) && isStatic(op->getOperand(0)) &&
             (isa<tensor::CastOp>(op) || !isStatic(op->getResult(0)) ||
              changed)) {
    return resolveReshape(builder, op);
  }
  return false;
}

bool resolveSizes(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<linalg::LinalgOp, LaunchOp>(op) ? WalkResult::skip()
                                               : WalkResult::advance();
  });
  bool changed = false;
  for (Operation *op : ops)
    changed |= resolve(op, changed);
  eraseDeadOps(function);
  return changed;
}

} // namespace mlir::ascend
