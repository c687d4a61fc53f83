// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the views of HIVM's memrefs, and makes ours from them.

#include "Translate/HIVM/PartImporter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::hivm {

OpFoldResult PartImporter::getIndex(OpFoldResult scalar) {
  if (std::optional<int64_t> constant = getConstantIntValue(scalar))
    return builder.getIndexAttr(*constant);
  Value own = scalars.lookup(cast<Value>(scalar));
  return getAsOpFoldResult(own.getType().isIndex()
                               ? own
                               : builder.createOrFold<arith::IndexCastOp>(
                                     builder.getIndexType(), own));
}

Value PartImporter::getValue(OpFoldResult index) {
  return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), index);
}

OpFoldResult PartImporter::compute(AffineExpr formula,
                                   ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineApply(
      builder, builder.getLoc(), AffineMap::get(0, operands.size(), formula),
      operands);
}

Window PartImporter::getWholeWindow(Storage storage, MemRefType type,
                                    OpFoldResult base) {
  auto [strides, offset] = type.getStridesAndOffset();
  return {std::move(storage),
          type.getElementType(),
          base,
          builder.getIndexAttr(ShapedType::isDynamic(offset) ? 0 : offset),
          getAsIndexOpFoldResult(type.getContext(), type.getShape()),
          getAsIndexOpFoldResult(type.getContext(), strides)};
}

/// Several addresses take turns, as the vendor's `hivm-enable-multi-buffer` has
/// them: by the trips of all loops around.
LogicalResult PartImporter::importPointerCast(Operation *op) {
  Value memref = op->getResult(0);
  OpFoldResult trips = builder.getIndexAttr(0), inner = builder.getIndexAttr(1),
               base;
  for (auto loop = op->getParentOfType<scf::ForOp>();
       loop && op->getNumOperands() > 1;
       loop = loop->getParentOfType<scf::ForOp>()) {
    OpFoldResult lower = getIndex(loop.getLowerBound()),
                 step = getIndex(loop.getStep());
    trips = compute(s0 + s1 * s2,
                    {trips, inner,
                     compute((s0 - s1).floorDiv(s2),
                             {getIndex(loop.getInductionVar()), lower, step})});
    inner = compute(s0 * s1, {inner, compute((s0 - s1).ceilDiv(s2),
                                             {getIndex(loop.getUpperBound()),
                                              lower, step})});
  }
  for (auto [turn, address] : llvm::enumerate(op->getOperands())) {
    OpFoldResult own = builder.getIndexAttr(
        buffers.getBase(memref, getConstantIntValue(address).value_or(0)));
    if (turn) {
      Value isDue = builder.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::eq,
          getValue(compute(s0 % op->getNumOperands(), trips)),
          getValue(builder.getIndexAttr(turn)));
      own = builder.createOrFold<arith::SelectOp>(isDue, getValue(own),
                                                  getValue(base));
    }
    base = own;
  }
  windows[memref] = getWholeWindow(buffers.lookup(memref),
                                   cast<MemRefType>(memref.getType()), base);
  return success();
}

LogicalResult PartImporter::importWorkspace(Operation *op) {
  auto type = op->getNumResults() == 1
                  ? dyn_cast<MemRefType>(op->getResult(0).getType())
                  : nullptr;
  if (!type || !type.hasStaticShape() || !type.isStrided() ||
      !findElementKind(type) || getSegment(op, 2).size() != 1)
    return refuse(op) << "without static sizes and one offset";
  OpFoldResult base =
      compute((s0 * dump.workspaceBytes + s1)
                  .floorDiv(getByteSize(getElementKind(type))),
              {getBlockIndex(), getIndex(getSegment(op, 2)[0])});
  windows[op->getResult(0)] =
      getWholeWindow(getWindow(op, 0).storage, type, base);
  return success();
}

LogicalResult PartImporter::importView(Operation *op) {
  auto type = op->getNumResults() == 1
                  ? dyn_cast<MemRefType>(op->getResult(0).getType())
                  : nullptr;
  if (!type || !type.isStrided() || !findElementKind(type))
    return refuse(op)
           << "with a result that is no strided memref of a type of the chip's";
  const Window source = getWindow(op, 0);
  Window window = source;
  auto getIndices = [&](ArrayRef<OpFoldResult> given) {
    return llvm::map_to_vector(given,
                               [&](OpFoldResult own) { return getIndex(own); });
  };
  OpFoldResult one = builder.getIndexAttr(1);
  if (auto subview = dyn_cast<memref::SubViewOp>(op)) {
    llvm::SmallBitVector dropped = subview.getDroppedDims();
    window.sizes = window.strides = {};
    for (auto [dim, start, size, step, stride] : llvm::enumerate(
             getIndices(subview.getMixedOffsets()),
             getIndices(subview.getMixedSizes()),
             getIndices(subview.getMixedStrides()), source.strides)) {
      window.offset = compute(s0 + s1 * s2, {window.offset, start, stride});
      if (dropped[dim])
        continue;
      window.sizes.push_back(size);
      window.strides.push_back(compute(s0 * s1, {step, stride}));
    }
  } else if (auto recast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    window.offset = getIndex(recast.getMixedOffsets().front());
    window.sizes = getIndices(recast.getMixedSizes());
    window.strides = getIndices(recast.getMixedStrides());
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    window.sizes = window.strides = {};
    for (const ReassociationIndices &group :
         collapse.getReassociationIndices()) {
      OpFoldResult &size = window.sizes.emplace_back(one),
                   &stride = window.strides.emplace_back(
                       source.strides[group.back()]);
      for (int64_t dim : group) {
        size = compute(s0 * s1, {size, source.sizes[dim]});
        stride = isOneInteger(source.sizes[dim]) ? stride : source.strides[dim];
      }
    }
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    window.sizes = getIndices(expand.getMixedOutputShape());
    window.strides.assign(window.sizes.size(), one);
    for (auto [group, outer] :
         llvm::zip(expand.getReassociationIndices(), source.strides)) {
      OpFoldResult stride = outer;
      for (int64_t dim : llvm::reverse(group))
        window.strides[dim] = std::exchange(
            stride, compute(s0 * s1, {stride, window.sizes[dim]}));
    }
  } else if (auto view = dyn_cast<memref::ViewOp>(op);
             view && type.hasStaticShape() &&
             !type.getElementType().isInteger(1) &&
             !isFractal(source.getSpace())) {
    window = getWholeWindow(
        source.storage, type,
        compute((s0 + s1 + s2).floorDiv(getByteSize(getElementKind(type))),
                {source.base, source.offset, getIndex(view.getByteShift())}));
  } else if (view ||
             type.getElementTypeBitWidth() !=
                 source.element.getIntOrFloatBitWidth() ||
             type.getRank() != std::ssize(source.sizes)) {
    return refuse(op) << "from " << op->getOperand(0).getType() << " to "
                      << type;
  }
  window.element = type.getElementType();
  windows[op->getResult(0)] = std::move(window);
  return success();
}

LogicalResult PartImporter::importDim(Operation *op) {
  std::optional<int64_t> dim = cast<memref::DimOp>(op).getConstantIndex();
  if (!dim || static_cast<size_t>(*dim) >= getWindow(op, 0).sizes.size() ||
      isa<BlockArgument>(op->getOperand(0)))
    return refuse(op) << "unless it names a dimension of a view";
  scalars.map(op->getResult(0), getValue(getWindow(op, 0).sizes[*dim]));
  return success();
}

Window PartImporter::slice(Window window, size_t dim, OpFoldResult start,
                           OpFoldResult size, int64_t step) {
  window.offset =
      compute(s0 + s1 * s2, {window.offset, start, window.strides[dim]});
  window.sizes[dim] = size;
  window.strides[dim] = compute(s0 * step, window.strides[dim]);
  return window;
}

Value PartImporter::materialize(const Window &window) {
  Value buffer = window.storage.front();
  if (getElementTypeOrSelf(buffer) != window.element)
    buffer = ReinterpretOp::create(
        builder,
        ReinterpretOp::inferType(cast<MemRefType>(buffer.getType()),
                                 window.element),
        buffer);
  return memref::ReinterpretCastOp::create(
      builder, buffer, compute(s0 + s1, {window.base, window.offset}),
      window.sizes, window.strides);
}

SmallVector<Value> PartImporter::materializeAll(MutableArrayRef<Window> all) {
  bool hasGaps = llvm::any_of(all, [](const Window &window) {
    return window.sizes.empty() || (window.getSpace() == MemorySpace::UB &&
                                    !isOneInteger(window.strides.back()) &&
                                    !isOneInteger(window.sizes.back()));
  });
  return llvm::map_to_vector(all, [&](Window &window) {
    window.sizes.append(hasGaps, builder.getIndexAttr(1));
    window.strides.append(hasGaps, builder.getIndexAttr(1));
    return materialize(window);
  });
}

void PartImporter::forChoice(OpFoldResult choice, ArrayRef<int64_t> values,
                             function_ref<void(size_t)> body) {
  if (const int64_t *known = llvm::find(values, getConstantIntValue(choice));
      known != values.end())
    return body(known - values.begin());
  OpBuilder::InsertionGuard guard(builder);
  for (auto [position, value] : llvm::enumerate(values.drop_back())) {
    Value isChosen = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq, getValue(choice),
        getValue(builder.getIndexAttr(value)));
    auto branch = scf::IfOp::create(builder, isChosen, /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.thenBlock());
    body(position);
    builder.setInsertionPointToStart(branch.elseBlock());
  }
  body(values.size() - 1);
}

void PartImporter::withMatrix(const Window &window,
                              ArrayRef<OpFoldResult> start,
                              ArrayRef<OpFoldResult> sizes,
                              function_ref<void(Value)> body) {
  auto addresses = llvm::map_to_vector(window.storage, [](Value buffer) {
    return static_cast<int64_t>(
        buffer.getDefiningOp<AllocOp>().getAddress().value_or(0));
  });
  forChoice(window.base, addresses, [&](size_t chosen) {
    Value matrix = window.storage[chosen];
    int64_t rows = getShape(matrix).end()[-2],
            elements = rows * getShape(matrix).back();
    int64_t width = window.getSpace() == MemorySpace::L0C
                        ? kFractalRows
                        : getC0(getElementKind(window.element));
    if (getShape(matrix).size() > 2)
      matrix = SlotOp::create(
          builder, matrix,
          getValue(compute(s0.floorDiv(elements), window.offset)));
    // The offset counts along strips of `width` columns.
    OpFoldResult row = compute((s0 % (rows * width)).floorDiv(width) + s1,
                               {window.offset, start[0]}),
                 column =
                     compute((s0 % elements).floorDiv(rows * width) * width +
                                 s0 % width + s1,
                             {window.offset, start[1]});
    body(memref::SubViewOp::create(
        builder, matrix, {row, column}, sizes,
        SmallVector<OpFoldResult>(2, builder.getIndexAttr(1))));
  });
}

void PartImporter::forRange(OpFoldResult begin, OpFoldResult end,
                            function_ref<void(OpFoldResult)> body) {
  auto loop = scf::ForOp::create(builder, getValue(begin), getValue(end),
                                 getValue(builder.getIndexAttr(1)));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

FailureOr<Window> PartImporter::createScratch(Operation *op, const Window &like,
                                              Type element) {
  std::optional<SmallVector<int64_t>> shape = getConstantIntValues(like.sizes);
  if (!shape || shape->empty() || *llvm::min_element(*shape) < 1 ||
      llvm::product_of(*shape, 1.0) > chip.getCapacity(MemorySpace::UB))
    return refuse(op)
           << "in this form with sizes that are only known at run time";
  shape->back() = roundUp(shape->back(), getC0(getElementKind(element)));
  MemRefType type = getBufferType(*shape, element, MemorySpace::UB);
  Window scratch = getWholeWindow({buffers.addOwn(op->getLoc(), type)}, type,
                                  builder.getIndexAttr(0));
  scratch.sizes = like.sizes;
  return scratch;
}

} // namespace mlir::ascend::hivm
