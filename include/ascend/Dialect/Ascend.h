// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ascend dialect.

#ifndef ASCEND_DIALECT_ASCEND_H
#define ASCEND_DIALECT_ASCEND_H

#include "ascend/Target/Work.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "ascend/Dialect/AscendDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ascend/Dialect/AscendAttrs.h.inc"

#include "ascend/Dialect/AscendInterfaces.h.inc"

namespace mlir::ascend {

inline ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

/// The space of a memref type: GM unless it names another.
MemorySpace getSpace(Type memref);
MemRefType getBufferType(ArrayRef<int64_t> shape, Type element,
                         MemorySpace space);
/// The type of one entry along a memref's first dimension.
Type getSlotType(Type memref);

/// The kind of a scalar type or of a shaped type's elements, if a chip has it.

std::optional<ElementKind> findElementKind(Type type);
/// The kind of a type that a verifier has accepted.
ElementKind getElementKind(Type type);
Type getType(ElementKind kind, MLIRContext *context);
/// What the Cube unit sums products of `input` in.
Type getAccumulatorType(Type input);

/// The kind of core whose part `op` is, or lies in.
std::optional<CoreKind> getCoreKind(Operation *op);

/// The blocks of an `ascend.cube` or `ascend.vector`; nothing for `all`.
std::optional<int64_t> findBlockCount(Operation *part);
int64_t getBlockCount(Operation *part, const Chip &chip);

/// What a chip has to list for `op` to be one instruction. Nothing if every
/// chip has it.
std::optional<InstructionForm> getInstructionForm(Operation *op);

/// Whether `op` is an Mmad or a Fixpipe with `unit_flag`.
bool hasUnitFlag(Operation *op);

struct BufferUse {
  Value memref;
  bool reads = false, writes = false;
};
/// The memref operands of an instruction, in order, with their effects.
SmallVector<BufferUse, 4> getBufferUses(Operation *instruction);

/// A collective is never dead code, since the other ranks wait for it.
void getCollectiveEffects(
    Operation *collective,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

/// The cards that run `function`: its module's `ascend.ranks`, or as many as
/// the module's collectives need.
int64_t countRanks(Operation *function);

} // namespace mlir::ascend

#define GET_OP_CLASSES
#include "ascend/Dialect/AscendOps.h.inc"

#endif // ASCEND_DIALECT_ASCEND_H
