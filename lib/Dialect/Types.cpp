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
  case ElementKind::F4E2M1:
    return Float4E2M1FNType::get(context);
  case ElementKind::F8E8M0:
    return Float8E8M0FNUType::get(context);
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
    return IntegerType::get(context, getBitSize(kind));
  }
}

std::optional<ElementKind> findElementKind(Type type) {
  using enum ElementKind;
  type = getElementTypeOrSelf(type);
  for (ElementKind kind : {F32, F16, BF16, I8, I32, I1, I16, I64, F8E4M3,
                           F8E5M2, I4, F4E2M1, F8E8M0})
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

std::optional<int64_t> findBlockCount(Operation *part) {
  int64_t count = part->getAttrOfType<IntegerAttr>("cores").getInt();
  return count ? std::optional(count) : std::nullopt;
}

int64_t getBlockCount(Operation *part, const Chip &chip) {
  return findBlockCount(part).value_or(
      chip.getCores(isa<CubeOp>(part) ? CoreKind::Cube : CoreKind::Vector));
}

std::optional<InstructionForm> getInstructionForm(Operation *op) {
  using enum Mnemonic;
  auto instruction = dyn_cast<InstructionOpInterface>(op);
  if (!instruction)
    return std::nullopt;
  Work work = instruction.getWork();
  if (work.isAtomic)
    return InstructionForm{
        AtomicAdd, getElementKind(getBufferUses(op).back().memref.getType())};
  if (auto copy = dyn_cast<CopyOp>(op);
      copy && getSpace(copy.getTarget().getType()) == MemorySpace::BT)
    return InstructionForm{Bias, getElementKind(copy.getSource().getType())};
  if (work.kind != WorkKind::Vector)
    return std::nullopt;
  if (auto merge = dyn_cast<VMergeOp>(op))
    return InstructionForm{Sort, getElementKind(merge.getScore())};
  std::optional<Mnemonic> mnemonic = findMnemonic(op->getName().stripDialect());
  if (!mnemonic)
    return std::nullopt;
  ElementKind type =
      getElementKind(op->getOperand(isa<VSelectOp>(op)).getType());
  if (auto cast = dyn_cast<VCastOp>(op)) {
    ElementKind result = getElementKind(cast.getTarget().getType());
    return InstructionForm{cast.getRounding() && isFloat(result) ? Round : Cast,
                           type, result};
  }
  if (auto compare = dyn_cast<VCmpOp>(op);
      compare && compare.getPredicate() == Comparison::EQ)
    mnemonic = CompareEqual;
  else if (op->hasAttr("approximate"))
    mnemonic = isa<VRecOp>(op) ? ApproximateRec : ApproximateRsqrt;
  else if (!isa<MemRefType>(op->getOperand(1).getType()))
    mnemonic = getScalarForm(*mnemonic);
  return InstructionForm{*mnemonic, type};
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
  if (instruction->hasAttr("atomic_add"))
    uses.back().reads = true;
  return uses;
}

} // namespace mlir::ascend
