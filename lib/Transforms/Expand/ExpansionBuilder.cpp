// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the views, loops and barriers of an expansion.

#include "Expansions.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// The first bit of a window in its buffer, and the one after its last.
static std::optional<std::pair<int64_t, int64_t>> findSpan(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto [strides, first] = type.getStridesAndOffset();
  if (!type.hasStaticShape() || ShapedType::isDynamic(first) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;
  int64_t last = first, bits = getBitSize(getElementKind(type));
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += (size - 1) * stride;
  return std::pair(first * bits, (last + 1) * bits);
}

std::optional<bool> overlap(Value a, Value b) {
  if (a == b || getRootBuffer(a) != getRootBuffer(b))
    return a == b;
  auto left = findSpan(a), right = findSpan(b);
  // The offset of a slot is not in its type.
  if (!left || !right ||
      llvm::any_of(getRootBuffer(a).getUsers(), llvm::IsaPred<SlotOp>))
    return std::nullopt;
  if (left->second <= right->first || right->second <= left->first)
    return false;
  return left->first == right->first ? std::optional(true) : std::nullopt;
}

Value ExpansionBuilder::get(OpFoldResult index) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), index);
}

SmallVector<OpFoldResult> ExpansionBuilder::getSizes(Value memref) {
  if (auto view = memref.getDefiningOp<memref::ReinterpretCastOp>())
    return view.getMixedSizes();
  return memref::getMixedSizes(*this, getLoc(), memref);
}

Value ExpansionBuilder::slice(Value memref, size_t dim, OpFoldResult start,
                              OpFoldResult size) {
  SmallVector<OpFoldResult> sizes = getSizes(memref),
                            starts(sizes.size(), getIndexAttr(0)),
                            steps(sizes.size(), getIndexAttr(1));
  starts[dim] = start;
  sizes[dim] = size;
  return memref::SubViewOp::create(*this, memref, starts, sizes, steps);
}

Value ExpansionBuilder::reinterpret(Value memref, Type element) {
  auto type = cast<MemRefType>(memref.getType());
  if (type.getElementType() == element)
    return memref;
  return ReinterpretOp::create(*this, ReinterpretOp::inferType(type, element),
                               memref);
}

std::pair<OpFoldResult, OpFoldResult>
ExpansionBuilder::enterTiles(OpFoldResult extent, int64_t tile) {
  OpFoldResult size = getIndexAttr(tile);
  Value zero = get(getIndexAttr(0)), end = get(extent);
  auto loop = scf::ForOp::create(*this, zero, end, get(size));
  setInsertionPointToStart(loop.getBody());
  Value start = loop.getInductionVar();
  if (std::optional<int64_t> whole = getConstantIntValue(extent);
      tile > 1 && (!whole || *whole % tile))
    size = compute<arith::MinSIOp>(compute<arith::SubIOp>(end, start), size);
  return {start, size};
}

void ExpansionBuilder::barrier(std::optional<Pipe> pipe) {
  if (orders && !isa<VFuncOp>(getBlock()->getParentOp()))
    BarrierOp::create(*this,
                      pipe ? PipeAttr::get(getContext(), *pipe) : nullptr);
}

} // namespace mlir::ascend
