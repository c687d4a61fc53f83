// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Verifies the Vector unit's instructions.

#include "Verification.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

static LogicalResult verifyPlacement(Operation *op) {
  if (failed(verifyInstruction(op, CoreKind::Vector)))
    return failure();
  for (const BufferUse &use : getBufferUses(op))
    if (getSpace(use.memref.getType()) != MemorySpace::Reg &&
        failed(verifySpace(op, "operands", use.memref, MemorySpace::UB)))
      return failure();
  return success();
}

/// Checks that `small` is `large`, but for dimensions of size 1.
static LogicalResult verifyBroadcast(Operation *op, StringRef role, Value small,
                                     Value large) {
  SmallVector<int64_t> expected(getShape(large));
  for (auto [size, actual] : llvm::zip(expected, getShape(small)))
    if (actual == 1)
      size = 1;
  return verifyShape(op, role, getShape(small), expected);
}

static LogicalResult verifySources(Operation *op) {
  if (failed(verifyPlacement(op)))
    return failure();
  for (const BufferUse &use : getBufferUses(op))
    if (use.reads && failed(verifyBroadcast(op, "source", use.memref,
                                            op->getOperands().back())))
      return failure();
  return success();
}

static LogicalResult verifyElements(Operation *op, ValueRange operands,
                                    ElementSet allowed) {
  Type element = getElementTypeOrSelf(operands.front());
  for (Value operand : operands)
    if (getElementTypeOrSelf(operand) != element)
      return op->emitOpError()
             << "mixes " << element << " and " << getElementTypeOrSelf(operand)
             << "; convert with ascend.vcast";
  ElementKind kind = getElementKind(element);
  bool isWide = getByteSize(kind) > 1;
  auto require = [&](bool holds, StringRef types) -> LogicalResult {
    return holds
               ? success()
               : op->emitOpError() << "takes " << types << ", not " << element;
  };
  switch (allowed) {
  case ElementSet::Any:
    return require(!isSubByte(kind), "whole bytes");
  case ElementSet::Numbers:
    return require(isWide, "types of 16 bits or more");
  case ElementSet::Floats:
    return require(isWide && isFloat(kind), "f16, bf16 or f32");
  case ElementSet::Integers:
    return require(isWide && !isFloat(kind), "i16, i32 or i64");
  case ElementSet::Bits:
    return require(!isFloat(kind) && !isSubByte(kind), "integers");
  }
  llvm_unreachable("unknown set of elements");
}

LogicalResult verifyElementwise(Operation *op, ElementSet elements) {
  return success(
      succeeded(verifySources(op)) &&
      succeeded(verifyElements(
          op, llvm::to_vector(llvm::reverse(op->getOperands())), elements)));
}

LogicalResult VIotaOp::verify() {
  if (getDimension() >= getShape(getTarget()).size())
    return emitOpError() << "counts along dimension " << getDimension()
                         << " of " << getShape(getTarget()).size();
  return verifyPlacement(*this);
}

LogicalResult VCastOp::verify() {
  if (getRounding() && getElementTypeOrSelf(getSource()).isInteger())
    return emitOpError("takes `round` only for a float source");
  return verifySources(*this);
}

LogicalResult VBitcastOp::verify() {
  if (failed(verifySources(*this)))
    return failure();
  unsigned from = getSource().getType().getElementTypeBitWidth(),
           to = getTarget().getType().getElementTypeBitWidth();
  if (from != to)
    return emitOpError() << "takes " << from << " bits to " << to
                         << "; convert with ascend.vcast";
  return success();
}

LogicalResult VCmpOp::verify() {
  return success(succeeded(verifySources(*this)) &&
                 succeeded(verifyElements(*this, {getLhs(), getRhs()},
                                          ElementSet::Numbers)));
}

LogicalResult VSelectOp::verify() {
  return success(
      succeeded(verifySources(*this)) &&
      succeeded(verifyElements(*this, {getTarget(), getOnTrue(), getOnFalse()},
                               ElementSet::Any)));
}

LogicalResult VReduceOp::verify() {
  return success(
      succeeded(verifyPlacement(*this)) &&
      succeeded(verifyBroadcast(*this, "target", getTarget(), getSource())) &&
      succeeded(verifyElements(*this, getOperands(), ElementSet::Numbers)));
}

LogicalResult VTransposeOp::verify() {
  ArrayRef<int64_t> source = getShape(getSource());
  if (getPermutation().size() != source.size() ||
      llvm::any_of(
          getPermutation(),
          [&](int64_t dim) { return dim < 0 || dim >= std::ssize(source); }) ||
      !isPermutationVector(getPermutation()))
    return emitOpError() << "needs a permutation of its " << source.size()
                         << " dimensions";
  return success(
      succeeded(verifyPlacement(*this)) &&
      succeeded(verifyElements(*this, getOperands(), ElementSet::Any)) &&
      succeeded(verifyShape(*this, "target", getShape(getTarget()),
                            applyPermutation(source, getPermutation()))));
}

Work VTransposeOp::getWork() {
  bool isDense = llvm::all_of(
      std::array{getSource().getType(), getTarget().getType()},
      [](MemRefType type) {
        auto [strides, offset] = type.getStridesAndOffset();
        int64_t c0 = getC0(getElementKind(type));
        bool startsBlock = ShapedType::isDynamic(offset) || offset % c0 == 0 ||
                           strides.empty() || type.getShape().back() == 1;
        return startsBlock && type.isLastDimUnitStride() &&
               llvm::all_of(llvm::zip(llvm::drop_end(strides, !strides.empty()),
                                      type.getShape()),
                            [&](auto dim) {
                              return std::get<0>(dim) % c0 == 0 ||
                                     std::get<1>(dim) == 1;
                            });
      });
  return {.kind = WorkKind::Vector,
          .pipe = Pipe::Vec,
          .vectorClass =
              isDense ? VectorClass::Transpose : VectorClass::Gather};
}

static LogicalResult verifyLookup(Operation *op, Value table, Value offsets,
                                  Value elements) {
  return success(
      succeeded(verifyPlacement(op)) &&
      succeeded(verifySpace(op, "table", table, MemorySpace::UB)) &&
      succeeded(verifyElements(op, {table, elements}, ElementSet::Any)) &&
      succeeded(
          verifyShape(op, "offsets", getShape(offsets), getShape(elements))));
}

LogicalResult VGatherOp::verify() {
  return verifyLookup(*this, getTable(), getOffsets(), getTarget());
}

LogicalResult VScatterOp::verify() {
  return verifyLookup(*this, getTable(), getOffsets(), getSource());
}

LogicalResult VSortOp::verify() {
  return success(succeeded(verifyPlacement(*this)) &&
                 succeeded(verifyShape(*this, "indices", getShape(getIndices()),
                                       getShape(getScores()))) &&
                 succeeded(verifyShape(*this, "target", getShape(getTarget()),
                                       getShape(getScores()))));
}

LogicalResult VMergeOp::verify() {
  constexpr size_t mostLists = 4;
  if (getLists().size() < 2 || getLists().size() > mostLists)
    return emitOpError() << "merges 2 to " << mostLists << " lists, not "
                         << getLists().size();
  int64_t total = 0;
  for (Value list : getLists())
    total =
        ShapedType::isDynamic(total) || ShapedType::isDynamic(getShape(list)[0])
            ? ShapedType::kDynamic
            : total + getShape(list)[0];
  return success(
      succeeded(verifyPlacement(*this)) &&
      succeeded(verifyShape(*this, "target", getShape(getTarget()), total)));
}

LogicalResult VFuncOp::verifyRegions() {
  for (Operation &op : *getBody()) {
    auto instruction = dyn_cast<InstructionOpInterface>(op);
    if (instruction ? instruction.getWork().kind != WorkKind::Vector
                    : !isa<AllocOp>(op) &&
                          (op.getNumRegions() || !isMemoryEffectFree(&op)))
      return op.emitOpError("cannot be inside ascend.vfunc, which holds vector "
                            "instructions only");
  }
  return verifyInstruction(*this, CoreKind::Vector);
}

} // namespace mlir::ascend
