// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the addresses of a HIVM function buffers of ours.

#include "Translate/HIVM/Buffers.h"

#include "Analysis/Memory/MemoryPlan.h"
#include "Translate/HIVM/Dump.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::ascend::hivm {

static bool isMask(Value memref) {
  return getElementTypeOrSelf(memref).isInteger(1);
}

AllocOp Buffers::create(Location loc, MemRefType type, int64_t address) {
  // The part has grown since the builder was made.
  if (last)
    builder.setInsertionPointAfter(last);
  else
    builder.setInsertionPointToStart(builder.getBlock());
  auto alloc = AllocOp::create(builder, loc, type, address);
  last = alloc;
  return alloc;
}

Value Buffers::getFixed(Location loc, MemRefType type, int64_t address) {
  Value &buffer = fixed[{type, address}];
  return buffer = buffer ? buffer : create(loc, type, address);
}

AllocOp Buffers::addOwn(Location loc, MemRefType type) {
  AllocOp alloc = create(loc, type, top);
  int64_t bytes = getAllocatedBytes(alloc),
          capacity = chip.getCapacity(MemorySpace::UB);
  if (top + bytes <= capacity - chip.reserved.ubBytes) {
    top += bytes;
    return alloc;
  }
  alloc.setAddress(capacity + std::exchange(overflow, overflow + bytes));
  alloc->setAttr(AscendDialect::kOverflowAttr, builder.getUnitAttr());
  return alloc;
}

int64_t Buffers::getBase(Value memref, int64_t address) const {
  if (getSpace(memref.getType()) != MemorySpace::UB)
    return address;
  return (address - starts.lookup(memref)) * CHAR_BIT /
         getElementTypeOrSelf(memref).getIntOrFloatBitWidth();
}

/// HIVM writes a matrix as `[..., columns / C0, rows / 16, 16, C0]`.
static FailureOr<MemRefType> getMatrixType(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  ArrayRef<int64_t> shape = type.getShape();
  MemorySpace space = getSpace(type);
  int64_t width =
      space == MemorySpace::L0C ? kFractalRows : getC0(getElementKind(type));
  if (shape.size() < 4 || shape.size() > 5 ||
      shape.take_back(2) != ArrayRef({kFractalRows, width}) ||
      !type.getLayout().isIdentity() || space == MemorySpace::L0A ||
      space == MemorySpace::L0B)
    return emitError(memref.getLoc()) << "a buffer of " << type
                                      << " is not imported; only matrices of "
                                         "whole fractals in L1 and L0C are";
  SmallVector<int64_t> logical(shape.drop_back(4));
  logical.append({shape.end()[-3] * kFractalRows, shape.end()[-4] * width});
  return getBufferType(logical, type.getElementType(), space);
}

LogicalResult Buffers::allocateTogether(ArrayRef<Cast> casts,
                                        Storage &storage) {
  Value first = casts.front().memref;
  if (getSpace(first.getType()) != MemorySpace::UB) {
    for (const Cast &own : casts) {
      FailureOr<MemRefType> type = getMatrixType(own.memref);
      if (failed(type))
        return failure();
      if (Value buffer = getFixed(own.memref.getLoc(), *type, own.address);
          !llvm::is_contained(storage, buffer))
        storage.push_back(buffer);
    }
    return success();
  }
  int64_t start = INT64_MAX, end = 0;
  Type element = getElementTypeOrSelf(first);
  for (const Cast &own : casts) {
    start = std::min(start, own.address);
    end = std::max(end, own.address +
                            roundUp(ceilDiv(own.bits, CHAR_BIT), kBlockBytes));
    element = getElementTypeOrSelf(own.memref) == getElementTypeOrSelf(first)
                  ? element
                  : builder.getI8Type();
  }
  for (const Cast &own : casts)
    starts[own.memref] = start;
  MemRefType type =
      getBufferType((end - start) * CHAR_BIT / element.getIntOrFloatBitWidth(),
                    element, MemorySpace::UB);
  // Our masks take a byte for each bit of the vendor's, so they cannot stay
  // where they are.
  storage = {isMask(first) ? addOwn(first.getLoc(), type)
                           : create(first.getLoc(), type, start)};
  return success();
}

/// Joins each memref with those that it is a view of, or may be.
static void joinAliases(Operation *op,
                        llvm::EquivalenceClasses<Value> &aliases) {
  auto join = [&](ValueRange some, ValueRange others) {
    for (auto [a, b] : llvm::zip(some, others))
      if (isa<MemRefType>(a.getType()) && isa<MemRefType>(b.getType()))
        aliases.unionSets(a, b);
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    join(loop.getResults(), loop.getInitArgs());
    join(loop.getResults(), loop.getRegionIterArgs());
  } else if (isa<scf::YieldOp>(op)) {
    join(op->getParentOp()->getResults(), op->getOperands());
  } else if (op->getNumResults() == 1) {
    for (Value operand : op->getOperands())
      join(op->getResults(), operand);
  }
}

LogicalResult Buffers::allocate(func::FuncOp function) {
  llvm::EquivalenceClasses<Value> aliases;
  SmallVector<Cast> casts;
  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    joinAliases(op, aliases);
    if (getMnemonic(op) != "pointer_cast")
      return success();
    auto type = op->getNumResults() == 1
                    ? dyn_cast<MemRefType>(op->getResult(0).getType())
                    : nullptr;
    if (!type || !type.hasStaticShape() || !type.isStrided() ||
        !findElementKind(type) || getSpace(type) == MemorySpace::GM ||
        op->getNumOperands() == 0 ||
        llvm::any_of(type.getStridesAndOffset().first,
                     [](int64_t stride) { return stride < 0; }))
      return emitError(op->getLoc(), "only a buffer on chip with static sizes "
                                     "and a type of the chip's is imported");
    aliases.insert(op->getResult(0));
    for (Value operand : op->getOperands()) {
      int64_t address = getConstantIntValue(operand).value_or(-1),
              bits = getSpannedBits(type),
              capacity = chip.getCapacity(getSpace(type));
      if (address < 0 || address > capacity - ceilDiv(bits, CHAR_BIT))
        return emitError(op->getLoc())
               << "this buffer has no constant address within the "
               << withCommas(capacity) << " bytes of "
               << getName(getSpace(type)) << " on " << chip.name;
      casts.push_back({op->getResult(0), address, bits});
      if (getSpace(type) == MemorySpace::UB)
        top = std::max(top,
                       roundUp(address + ceilDiv(bits, CHAR_BIT), kBlockBytes));
    }
    return success();
  });
  if (walk.wasInterrupted())
    return failure();

  llvm::stable_sort(casts, [](const Cast &a, const Cast &b) {
    return a.address < b.address;
  });
  // For data and for masks, the cast that reaches furthest so far.
  std::array<const Cast *, 2> furthest = {};
  auto getEnd = [](const Cast *own) {
    return own->address * CHAR_BIT + own->bits;
  };
  for (const Cast &own : casts) {
    if (getSpace(own.memref.getType()) != MemorySpace::UB)
      continue;
    const Cast *&before = furthest[isMask(own.memref)];
    if (before && getEnd(before) > own.address * CHAR_BIT)
      aliases.unionSets(before->memref, own.memref);
    before = before && getEnd(before) >= getEnd(&own) ? before : &own;
  }
  llvm::MapVector<Value, SmallVector<Cast>> classes;
  for (const Cast &own : casts)
    classes[aliases.getLeaderValue(own.memref)].push_back(own);
  for (const auto &[leader, members] : classes) {
    Storage storage;
    if (failed(allocateTogether(members, storage)))
      return failure();
    for (Value alias : aliases.members(leader))
      storages[alias] = storage;
  }
  return success();
}

} // namespace mlir::ascend::hivm
