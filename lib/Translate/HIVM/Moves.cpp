// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Imports HIVM's transfers.

#include "Translate/HIVM/PartImporter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ascend::hivm {

static bool fillsFirst(Operation *op) {
  auto fills = op->getAttrOfType<BoolAttr>("init_out_buffer");
  return fills && fills.getValue();
}

/// The largest of the values that `--args` gives for `buffer`.
static TypedAttr findLargestValue(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto values =
      argument ? cast<func::FuncOp>(argument.getOwner()->getParentOp())
                     .getArgAttrOfType<DenseI64ArrayAttr>(
                         argument.getArgNumber(), AscendDialect::kValuesAttr)
               : nullptr;
  return values ? IntegerAttr::get(getElementTypeOrSelf(buffer),
                                   *llvm::max_element(values.asArrayRef()))
                : nullptr;
}

/// The library pads each row from the start of its first block to the end of
/// its last, and nothing else.
LogicalResult PartImporter::importLoad(Operation *op) {
  std::array<Window, 2> ends = {getWindow(op, 0), getWindow(op, 1)};
  StringRef mode = getKeyword(op, "pad_mode");
  if (fillsFirst(op) || mode == "PadFirstElem" ||
      ends[0].sizes.size() != ends[1].sizes.size())
    return refuse(op) << "with init_out_buffer, with PadFirstElem, or between "
                         "different ranks";
  if (TypedAttr largest = findLargestValue(ends[0].storage.front()))
    assumed[ends[1].storage.front()] = largest;
  ValueRange value = getSegment(op, 2), left = getSegment(op, 3);
  Window &target = ends[1];
  if (mode != "PadValue" || value.empty() || !scalars.contains(value[0]) ||
      target.sizes.empty() || !isOneInteger(target.strides.back())) {
    SmallVector<Value> memrefs = materializeAll(ends);
    CopyOp::create(builder, memrefs[0], memrefs[1]);
    return success();
  }
  SmallVector<Value> low(target.sizes.size(),
                         getValue(builder.getIndexAttr(0)));
  OpFoldResult before =
      left.empty() ? builder.getIndexAttr(0) : getIndex(left[0]);
  int64_t block = getC0(getElementKind(target.element));
  low.back() = getValue(before);
  target = slice(
      target, low.size() - 1, compute(-s0, before),
      compute((s0 + s1).ceilDiv(block) * block, {before, target.sizes.back()}));
  CopyOp::create(builder, materialize(ends[0]), materialize(target), low,
                 scalars.lookup(value[0]), Value())
      .setEdges(true);
  return success();
}

FailureOr<bool> PartImporter::isAtomicAdd(Operation *op) {
  StringRef kind =
      op->hasAttr("atomic_kind") ? getKeyword(op, "atomic_kind") : atomicMode;
  if (!kind.empty() && kind != "none" && kind != "add")
    return refuse(op) << "with the atomic '" << kind << "'; only 'add' is";
  return kind == "add";
}

LogicalResult PartImporter::importAtomicMode(Operation *op) {
  atomicMode = getKeyword(op, "kind");
  return success();
}

LogicalResult PartImporter::importStore(Operation *op) {
  FailureOr<bool> adds = isAtomicAdd(op);
  if (failed(adds))
    return failure();
  std::array<Window, 2> ends = {getWindow(op, 0), getWindow(op, 1)};
  SmallVector<Value> memrefs = materializeAll(ends);
  CopyOp::create(builder, memrefs[0], memrefs[1]).setAtomicAdd(*adds);
  return success();
}

LogicalResult PartImporter::importCopy(Operation *op) {
  const Window &source = getWindow(op, 0), &target = getWindow(op, 1);
  if (source.sizes.size() != target.sizes.size())
    return refuse(op) << "between different ranks";
  if (source.sizes.empty() || (isOneInteger(source.strides.back()) &&
                               isOneInteger(target.strides.back()))) {
    SmallVector<Value> memrefs = getVectorOperands(op, 2);
    VCopyOp::create(builder, memrefs[0], memrefs[1]);
  } else {
    moveElements(source, target);
  }
  return success();
}

LogicalResult PartImporter::importNd2nz(Operation *op) {
  const Window &source = getWindow(op, 0);
  if (fillsFirst(op) || source.sizes.size() != 2)
    return refuse(op) << "with init_out_buffer, or from what is no matrix";
  Value memref = materialize(source);
  OpFoldResult zero = builder.getIndexAttr(0);
  withMatrix(getWindow(op, 1), {zero, zero}, source.sizes, [&](Value matrix) {
    CopyOp::create(builder, memref, matrix).setNd2nz(true);
  });
  return success();
}

LogicalResult PartImporter::importFixpipe(Operation *op) {
  const Window &target = getWindow(op, 1);
  StringRef relu = getKeyword(op, "pre_relu");
  FailureOr<bool> adds = isAtomicAdd(op);
  if (failed(adds))
    return failure();
  if (target.getSpace() != MemorySpace::GM || target.sizes.size() != 2 ||
      getKeyword(op, "dma_mode") != "nz2nd" || op->hasAttr("unit_flag_mode") ||
      relu == "LEAKY_RELU" || relu == "P_RELU")
    return refuse(op) << "unless it writes a row-major matrix to GM, with at "
                         "most a plain ReLU and no unit flag";
  Value memref = materialize(target), scale;
  if (ValueRange given = getSegment(op, 3); !given.empty())
    scale = scalars.lookupOrNull(given[0]);
  else if (target.element.isInteger(CHAR_BIT))
    scale = arith::ConstantOp::create(builder, builder.getF32FloatAttr(1));
  OpFoldResult zero = builder.getIndexAttr(0);
  withMatrix(getWindow(op, 0), {zero, zero}, target.sizes, [&](Value matrix) {
    FixpipeOp::create(builder, matrix, scale, memref, Value(), IntegerAttr(),
                      relu == "NORMAL_RELU")
        .setAtomicAdd(*adds);
  });
  return success();
}

LogicalResult PartImporter::importElementLoad(Operation *op) {
  auto load = cast<memref::LoadOp>(op);
  const Window &window = getWindow(op, 0);
  if (isFractal(window.getSpace()))
    return refuse(op) << "from " << getName(window.getSpace());
  TypedAttr typical = assumed.lookup(window.storage.front());
  Value value = typical && typical.getType() == load.getType()
                    ? arith::ConstantOp::create(builder, typical)
                    : Value();
  scalars.map(load.getResult(),
              LoadOp::create(builder, load.getType(), materialize(window),
                             flatten(load.getIndices()), value));
  return success();
}

LogicalResult PartImporter::importElementStore(Operation *op) {
  auto store = cast<memref::StoreOp>(op);
  const Window &window = getWindow(op, 1);
  if (isFractal(window.getSpace()))
    return refuse(op) << "into " << getName(window.getSpace());
  StoreOp::create(builder, scalars.lookup(store.getValue()),
                  materialize(window), flatten(store.getIndices()));
  return success();
}

} // namespace mlir::ascend::hivm
