// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that several ops' verifiers share.

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

LogicalResult verifyInstruction(Operation *op, std::optional<CoreKind> kind) {
  if (isa_and_nonnull<LaunchOp>(op->getParentOp()))
    return op->emitOpError("must be inside ascend.cube or ascend.vector");
  if (std::optional<CoreKind> actual = getCoreKind(op);
      kind && actual && kind != actual)
    return op->emitOpError() << "runs on a " << getName(*kind)
                             << " core, but is in the code of the "
                             << getName(*actual) << " cores";
  for (Type type : op->getOperandTypes()) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      continue;
    if (!findElementKind(memref))
      return op->emitOpError()
             << "has an operand of " << memref.getElementType()
             << ", which no chip has; use i1, i4, i8, i16, i32, i64, f4E2M1FN, "
                "f8E8M0FNU, f8E4M3FN, f8E5M2, f16, bf16 or f32";
    if (memref.getMemorySpace() &&
        !isa<MemorySpaceAttr>(memref.getMemorySpace()))
      return op->emitOpError()
             << "has an operand in memory space " << memref.getMemorySpace()
             << "; use #ascend.mem<...>, or none for GM";
    if (!memref.isStrided())
      return op->emitOpError() << "needs strided operands, but has " << memref;
    MemorySpace space = getSpace(memref);
    if (isFractal(space) && memref.getRank() != 2)
      return op->emitOpError()
             << "needs a matrix in " << getName(space) << ", but has rank "
             << memref.getRank() << "; pick one with ascend.slot";
    if (space != MemorySpace::GM && !isa<VTransposeOp, LoadOp, StoreOp>(op) &&
        memref.getRank() && memref.getShape().back() != 1 &&
        !memref.isLastDimUnitStride())
      return op->emitOpError()
             << "needs a stride of 1 in the last dimension of " << memref;
  }
  return success();
}

LogicalResult verifySpace(Operation *op, StringRef role, Value memref,
                          MemorySpace space) {
  MemorySpace actual = getSpace(memref.getType());
  if (actual == space)
    return success();
  return op->emitOpError() << "needs its " << role << " in " << getName(space)
                           << ", not in " << getName(actual);
}

static std::string describe(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(sizes, ", ") + "]";
}

LogicalResult verifyShape(Operation *op, StringRef role,
                          ArrayRef<int64_t> actual,
                          ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(actual, expected)))
    return success();
  return op->emitOpError() << "needs its " << role << " to be "
                           << describe(expected) << ", not "
                           << describe(actual);
}

LogicalResult verifyCubeInputs(Operation *op, Type lhs, Type rhs, bool hf32) {
  Type left = getElementTypeOrSelf(lhs), right = getElementTypeOrSelf(rhs);
  std::optional<ElementKind> kind = findElementKind(left);
  if (left != right || !kind || !getCubeMode(*kind, hf32))
    return op->emitOpError() << "multiplies two matrices of f16, bf16, f32, "
                                "i4, f4, i8 or f8, both alike, not "
                             << left << " and " << right;
  if (hf32 && !left.isF32())
    return op->emitOpError()
           << "takes hf32 only with f32 inputs, not with " << left;
  return success();
}

LogicalResult verifyTiling(Operation *op, DictionaryAttr tiling) {
  if (!tiling)
    return success();
  for (NamedAttribute entry : tiling) {
    auto value = dyn_cast<IntegerAttr>(entry.getValue());
    if (!value || !value.getType().isSignlessInteger(64) || value.getInt() < 0)
      return op->emitOpError()
             << "needs an i64 that is not negative for tiling value "
             << entry.getName() << ", not " << entry.getValue();
  }
  return success();
}

} // namespace mlir::ascend
