// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Relates MLIR's types and ops to the hardware's terms.

#include "ascend/Dialect/Ascend.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

MemorySpace getSpace(Type memref) {
  auto space = dyn_cast_or_null<MemorySpaceAttr>(
      cast<BaseMemRefType>(memref).getMemorySpace());
  return space ? space.getValue() : MemorySpace::GM;
}

MemRefType getBufferType(ArrayRef<int64_t> shape, Type element,
                         MemorySpace space) {
  Attribute attribute;
  if (space != MemorySpace::GM)
    attribute = MemorySpaceAttr::get(element.getContext(), space);
  return MemRefType::get(shape, element, MemRefLayoutAttrInterface(),
                         attribute);
}

Type getSlotType(Type memref) {
  auto type = dyn_cast<MemRefType>(memref);
  if (!type || type.getRank() == 0)
    return memref;
  return MemRefType::get(type.getShape().drop_front(), type.getElementType(),
                         MemRefLayoutAttrInterface(), type.getMemorySpace());
}

Type getType(ElementKind kind, MLIRContext *context) {
  switch (kind) {
  case ElementKind::I1:
    return IntegerType::get(context, 1);
  case ElementKind::F8E4M3:
    return Float8E4M3FNType::get(context);
  case ElementKind::F8E5M2:
    return Float8E5M2Type::get(context);
  case ElementKind::F16:
    return Float16Type::get(context);
  case ElementKind::BF16:
    return BFloat16Type::get(context);
  case ElementKind::F32:
    return Float32Type::get(context);
  default:
    return IntegerType::get(context, 8 * getByteSize(kind));
  }
}

std::optional<ElementKind> findElementKind(Type type) {
  using enum ElementKind;
  type = getElementTypeOrSelf(type);
  for (ElementKind kind :
       {F32, F16, BF16, I8, I32, I1, I16, I64, F8E4M3, F8E5M2})
    if (type == getType(kind, type.getContext()))
      return kind;
  return std::nullopt;
}

ElementKind getElementKind(Type type) {
  std::optional<ElementKind> kind = findElementKind(type);
  if (!kind)
    llvm::reportFatalInternalError(
        "an element type that no chip has got past the verifier");
  return *kind;
}

Type getAccumulatorType(Type input) {
  Builder builder(input.getContext());
  return getElementTypeOrSelf(input).isInteger() ? Type(builder.getI32Type())
                                                 : builder.getF32Type();
}

std::optional<CoreKind> getCoreKind(Operation *op) {
  for (; op; op = op->getParentOp())
    if (isa<CubeOp, VectorOp>(op))
      return isa<CubeOp>(op) ? CoreKind::Cube : CoreKind::Vector;
  return std::nullopt;
}

bool hasUnitFlag(Operation *op) {
  if (auto mmad = dyn_cast<MmadOp>(op))
    return mmad.getUnitFlag() != nullptr;
  return isa<FixpipeOp>(op) && cast<FixpipeOp>(op).getUnitFlag();
}

SmallVector<BufferUse, 4> getBufferUses(Operation *instruction) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(instruction))
    interface.getEffects(effects);
  SmallVector<BufferUse, 4> uses;
  for (OpOperand &operand : instruction->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    BufferUse &use = uses.emplace_back(BufferUse{operand.get()});
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (effect.getEffectValue<OpOperand *>() == &operand)
        (isa<MemoryEffects::Read>(effect.getEffect()) ? use.reads
                                                      : use.writes) = true;
  }
  return uses;
}

} // namespace mlir::ascend
