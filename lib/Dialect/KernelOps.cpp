// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Verifies launches, buffers and synchronisation.

#include "Verification.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::ascend {

LogicalResult LaunchOp::verifyRegions() {
  if ((*this)->getParentOfType<LaunchOp>())
    return emitOpError("cannot be inside another launch");
  size_t cubes = llvm::range_size(getBody()->getOps<CubeOp>()),
         vectors = llvm::range_size(getBody()->getOps<VectorOp>());
  if (cubes > 1 || vectors > 1 || cubes + vectors == 0)
    return emitOpError(
        "needs one ascend.cube, one ascend.vector, or one of each");
  for (Operation &op : *getBody())
    if (!isa<CubeOp, VectorOp, AllocOp>(op) &&
        (op.getNumRegions() || !isMemoryEffectFree(&op)) &&
        !isa<InstructionOpInterface>(op))
      return op.emitOpError("must be inside ascend.cube or ascend.vector");
  return verifyTiling(*this, getTilingAttr());
}

static LogicalResult verifyPart(Operation *op) {
  Region &body = op->getRegion(0);
  if (body.getNumArguments() == 1 && body.getArgument(0).getType().isIndex())
    return success();
  return op->emitOpError("needs the core's index as its one block argument");
}

LogicalResult CubeOp::verifyRegions() { return verifyPart(*this); }
LogicalResult VectorOp::verifyRegions() { return verifyPart(*this); }

void CubeOp::getAsmBlockArgumentNames(Region &region,
                                      OpAsmSetValueNameFn setName) {
  for (Value index : region.getArguments())
    setName(index, "core");
}

void VectorOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  for (Value index : region.getArguments())
    setName(index, "core");
}

LogicalResult BlockCountOp::verify() {
  return verifyInstruction(*this, std::nullopt);
}

LogicalResult AllocOp::verify() {
  MemRefType type = getType();
  MemorySpace space = getSpace(type);
  if (!findElementKind(type) || !type.getLayout().isIdentity() ||
      (type.getMemorySpace() && !isa<MemorySpaceAttr>(type.getMemorySpace())))
    return emitOpError() << "needs an element type and a memory space of the "
                            "chip, and no layout, but has "
                         << type;
  if (space == MemorySpace::GM) {
    if ((*this)->getParentOfType<LaunchOp>() || getBuffers())
      return emitOpError("allocates GM only outside a launch, and without "
                         "`buffers`; name a space such as #ascend.mem<ub>");
    return success();
  }
  if (isFractal(space) && type.getRank() < 2)
    return emitOpError() << "needs at least a matrix in " << getName(space)
                         << "; write a vector as 1 x n";
  if (llvm::is_contained(type.getShape(), 0))
    return emitOpError("needs a buffer that is not empty");
  if ((space == MemorySpace::Reg) != isa<VFuncOp>((*this)->getParentOp()))
    return emitOpError("takes registers inside ascend.vfunc, and only those");
  if (space == MemorySpace::L0C &&
      type.getElementType() != getAccumulatorType(type))
    return emitOpError() << "needs f32 or i32 in L0C, not "
                         << type.getElementType();
  int64_t alignment = getAddressAlignment(space);
  if (getAddress().value_or(0) % alignment)
    return emitOpError() << "is at " << getAddressAttr().getInt() << ", but "
                         << getName(space) << " addresses must be multiples of "
                         << alignment << " bytes";
  return success();
}

LogicalResult SlotOp::verify() {
  MemRefType type = getSource().getType();
  int64_t innerRank = isFractal(getSpace(type)) ? 2 : 0;
  if (type.getRank() <= innerRank || !type.getLayout().isIdentity() ||
      getDepth() == 0)
    return emitOpError() << "needs a whole buffer of rank " << innerRank + 1
                         << " or more, but has " << type;
  return success();
}

LogicalResult ViewOp::verify() {
  MemRefType source = getSource().getType();
  for (MemRefType type : {source, getType()})
    if (getSpace(type) != MemorySpace::GM || !type.getLayout().isIdentity())
      return emitOpError() << "needs GM buffers without a layout, but has "
                           << type;
  if (getOffsetAttr().getInt() >
      source.getNumElements() - getType().getNumElements())
    return emitOpError() << "takes " << getType().getNumElements()
                         << " elements at " << getOffset() << " of "
                         << source.getNumElements();
  return success();
}

MemRefType ReinterpretOp::inferType(MemRefType source, Type element) {
  int64_t from = getBitSize(getElementKind(source)),
          to = getBitSize(getElementKind(element));
  if (from == to)
    return source.clone(source.getShape(), element);
  if (!source.getRank() ||
      (source.getShape().back() != 1 && !source.isLastDimUnitStride()))
    return nullptr;
  SmallVector<int64_t> shape(source.getShape());
  auto [strides, offset] = source.getStridesAndOffset();
  strides.pop_back();
  for (int64_t &count : llvm::concat<int64_t>(strides, MutableArrayRef(offset),
                                              MutableArrayRef(shape.back()))) {
    if (ShapedType::isDynamic(count))
      continue;
    std::optional<int64_t> bits = llvm::checkedMul(count, from);
    if (!bits || *bits % to)
      return nullptr;
    count = *bits / to;
  }
  strides.push_back(1);
  MemRefLayoutAttrInterface layout;
  if (!source.getLayout().isIdentity())
    layout = StridedLayoutAttr::get(source.getContext(), offset, strides);
  return MemRefType::get(shape, element, layout, source.getMemorySpace());
}

LogicalResult ReinterpretOp::verify() {
  MemRefType source = getSource().getType();
  for (MemRefType type : {source, getType()})
    if (!findElementKind(type) || !type.isStrided() ||
        isFractal(getSpace(type)))
      return emitOpError() << "needs strided windows of UB or GM with a type "
                              "of the chip, but has "
                           << type;
  // Bytes may become the home of a mask, but its own format is the chip's
  // affair.
  if (source.getElementType().isInteger(1))
    return emitOpError("cannot show the bits of a mask; use ascend.vselect");
  MemRefType expected = inferType(source, getType().getElementType());
  if (!expected)
    return emitOpError() << "cannot divide the rows of " << source
                         << " into whole elements of "
                         << getType().getElementType();
  if (expected != getType())
    return emitOpError() << "gives " << expected << ", not " << getType();
  return success();
}

static LogicalResult verifyAccess(Operation *op, MemRefType type,
                                  ValueRange indices) {
  MemorySpace space = getSpace(type);
  if (space != MemorySpace::GM && space != MemorySpace::UB)
    return op->emitOpError() << "reaches UB and GM, but not " << getName(space);
  if (failed(verifyInstruction(op, space == MemorySpace::UB
                                       ? std::optional(CoreKind::Vector)
                                       : std::nullopt)))
    return failure();
  if (isSubByte(getElementKind(type)))
    return op->emitOpError("takes whole bytes; use ascend.reinterpret to i8");
  if (std::ssize(indices) != type.getRank())
    return op->emitOpError()
           << "needs " << type.getRank() << " indices, not " << indices.size();
  return success();
}

LogicalResult LoadOp::verify() {
  if (getAssumed() && getAssumed().getType() != getType())
    return emitOpError() << "needs to assume a value of " << getType();
  return verifyAccess(*this, getMemref().getType(), getIndices());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getMemref().getType(), getIndices());
}

/// Whether the last index is that of the loop around `op`, plus some start.
static bool isSequential(Operation *op, ValueRange indices) {
  auto loop = op->getParentOfType<LoopLikeOpInterface>();
  std::optional<OpFoldResult> step = loop ? loop.getSingleStep() : std::nullopt;
  if (!step || !isOneInteger(*step) || indices.empty())
    return false;
  auto sum = indices.back().getDefiningOp<arith::AddIOp>();
  return llvm::is_contained(sum ? ValueRange(sum->getOperands())
                                : indices.take_back(),
                            loop.getSingleInductionVar());
}

Work LoadOp::getWork() {
  return {.kind = WorkKind::ScalarLoad,
          .isSequential = isSequential(*this, getIndices())};
}

Work StoreOp::getWork() {
  return {.kind = WorkKind::ScalarStore,
          .isSequential = isSequential(*this, getIndices())};
}

static LogicalResult verifyPipes(Operation *op, ArrayRef<Pipe> pipes) {
  if (std::optional<CoreKind> core = getCoreKind(op))
    for (Pipe pipe : pipes)
      if (!hasPipe(*core, pipe))
        return op->emitOpError()
               << "names pipe " << stringifyEnum(pipe) << ", which "
               << getName(*core) << " cores lack";
  return verifyInstruction(op, std::nullopt);
}

static LogicalResult verifyFlag(Operation *op, Pipe from, Pipe to) {
  if (from == to)
    return op->emitOpError(
        "needs two different pipes; use ascend.barrier within one");
  return verifyPipes(op, {from, to});
}

LogicalResult SetFlagOp::verify() {
  return verifyFlag(*this, getFrom(), getTo());
}
LogicalResult WaitFlagOp::verify() {
  return verifyFlag(*this, getFrom(), getTo());
}

Work SetFlagOp::getWork() {
  return {WorkKind::SetFlag, getFrom(), getFrom(), getTo()};
}
Work WaitFlagOp::getWork() {
  return {WorkKind::WaitFlag, getTo(), getFrom(), getTo()};
}

LogicalResult BarrierOp::verify() {
  if (getPipe() == Pipe::Scalar)
    return emitOpError(
        "does not apply to the scalar pipe, which is in order already");
  return verifyPipes(*this, getWork().pipe);
}

Work BarrierOp::getWork() {
  return {getPipe() ? WorkKind::PipeBarrier : WorkKind::FullBarrier,
          getPipe().value_or(Pipe::Scalar)};
}

static LogicalResult verifyScope(Operation *op, SyncScope scope) {
  return verifyInstruction(op, scope == SyncScope::Pair
                                   ? std::optional(CoreKind::Vector)
                                   : std::nullopt);
}

LogicalResult CrossCoreSetOp::verify() {
  return success(succeeded(verifyScope(*this, getScope())) &&
                 succeeded(verifyPipes(*this, getPipe())));
}
LogicalResult CrossCoreWaitOp::verify() {
  return verifyScope(*this, getScope());
}

Work CrossCoreSetOp::getWork() {
  return {
      .kind = WorkKind::CrossCoreSet, .pipe = getPipe(), .scope = getScope()};
}
Work CrossCoreWaitOp::getWork() {
  return {.kind = WorkKind::CrossCoreWait, .scope = getScope()};
}

} // namespace mlir::ascend
