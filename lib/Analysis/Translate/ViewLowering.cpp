// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lowers memref views to windows of a program's buffers.

#include "Sim/Program/Storage.h"
#include "ValueLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using sim::Opcode;
using sim::Reg;

/// A view of the same buffer and type, so far without dimensions.
static View startAt(const View &source, Reg offset) {
  return {{.buffer = source.window.buffer,
           .offset = offset,
           .reinterpreted = source.window.reinterpreted},
          source.base};
}

View ValueLowering::addBuffer(MemRefType type, sim::Origin origin,
                              int64_t address) {
  auto index = static_cast<uint32_t>(program.buffers.size());
  sim::Buffer buffer{.space = getSpace(type),
                     .origin = origin,
                     .shape = llvm::to_vector<3>(type.getShape()),
                     .address = address,
                     .id = index};
  // Only the size of a type that no chip has can matter.
  buffer.element = findElementKind(type).value_or(ElementKind::I64);
  buffer.bytes =
      sim::getStorageBytes(buffer.space, buffer.element, buffer.shape);

  View view{{index}};
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (type.getLayout().isIdentity() ||
      failed(type.getStridesAndOffset(strides, offset)) ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; })) {
    strides.assign(type.getRank(), 1);
    for (int64_t dim = type.getRank() - 1; dim > 0; --dim)
      strides[dim - 1] = llvm::SaturatingMultiply<uint64_t>(
                             strides[dim], type.getDimSize(dim)) &
                         INT64_MAX;
  } else {
    uint64_t span = 1;
    for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
      span = llvm::SaturatingMultiplyAdd<uint64_t>(
          std::max<int64_t>(size - 1, 0), stride, span);
    buffer.bytes = sim::getStorageBytes(MemorySpace::GM, buffer.element,
                                        std::min<uint64_t>(span, INT64_MAX));
  }
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides)) {
    view.window.sizes.push_back(builder.getConstant(size));
    view.window.strides.push_back(builder.getConstant(stride));
  }
  program.buffers.push_back(std::move(buffer));
  return view;
}

std::optional<View> ValueLowering::getView(Value value) {
  if (auto found = views.find(value); found != views.end())
    return found->second;
  if (!host || !host->views.contains(value))
    return std::nullopt;
  View view = host->views.lookup(value);
  auto [entry, isNew] =
      importedBuffers.try_emplace(view.window.buffer, program.buffers.size());
  if (isNew) {
    program.buffers.push_back(host->program.buffers[view.window.buffer]);
    // Windows count from the buffer's own start, wherever the host has put it.
    program.buffers.back().address = 0;
  }
  view.window.buffer = entry->second;
  for (Reg &reg : llvm::concat<Reg>(MutableArrayRef(view.base),
                                    MutableArrayRef(view.window.offset),
                                    view.window.sizes, view.window.strides))
    reg = builder.getConstant(host->program.registers[reg]);
  return view;
}

std::optional<View> ValueLowering::getElement(const View &view,
                                              ValueRange indices,
                                              sim::Origin origin) {
  auto places = getIntegers(llvm::to_vector_of<OpFoldResult>(indices));
  if (!places)
    return std::nullopt;
  View element = startAt(view, view.window.offset);
  Reg one = builder.getConstant(1);
  for (auto [place, size, stride] :
       llvm::zip_equal(*places, view.window.sizes, view.window.strides)) {
    builder.checkBounds(place, one, one, size, origin);
    element.window.offset =
        builder.compute(Opcode::Add, element.window.offset,
                        builder.compute(Opcode::Mul, place, stride));
  }
  return element;
}

SmallVector<int64_t> ValueLowering::getContents(Value buffer) const {
  // Each core gets a copy in its registers.
  constexpr int64_t mostEntries = 1 << 16;
  auto view = views.find(buffer);
  Attribute known = view == views.end()
                        ? nullptr
                        : contents.lookup(view->second.window.buffer);
  if (auto stated = dyn_cast_or_null<DenseI64ArrayAttr>(known))
    return llvm::to_vector(stated.asArrayRef());
  SmallVector<int64_t> entries;
  if (auto constant = dyn_cast_or_null<DenseIntElementsAttr>(known);
      constant && (constant.isSplat() || constant.size() <= mostEntries))
    for (APInt entry : llvm::make_range(
             constant.begin(),
             constant.isSplat() ? std::next(constant.begin()) : constant.end()))
      entries.push_back(entry.getBitWidth() == 1 ? entry.getBoolValue()
                                                 : entry.getSExtValue());
  return entries;
}

std::optional<SmallVector<Reg, 3>>
ValueLowering::getIntegers(ArrayRef<OpFoldResult> values) {
  SmallVector<Reg, 3> regs;
  for (OpFoldResult value : values) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    std::optional<Reg> reg = constant ? builder.getConstant(*constant)
                                      : getInteger(cast<Value>(value));
    if (!reg)
      return std::nullopt;
    regs.push_back(*reg);
  }
  return regs;
}

std::optional<View> ValueLowering::lowerSubview(Operation *op,
                                                const View &source,
                                                sim::Origin origin) {
  auto subview = cast<memref::SubViewOp>(op);
  auto offsets = getIntegers(subview.getMixedOffsets()),
       sizes = getIntegers(subview.getMixedSizes()),
       steps = getIntegers(subview.getMixedStrides());
  if (!offsets || !sizes || !steps)
    return std::nullopt;
  View view = startAt(source, source.window.offset);
  llvm::SmallBitVector dropped = subview.getDroppedDims();
  for (auto [dim, stride] : llvm::enumerate(source.window.strides)) {
    builder.checkBounds((*offsets)[dim], (*sizes)[dim], (*steps)[dim],
                        source.window.sizes[dim], origin);
    view.window.offset =
        builder.compute(Opcode::Add, view.window.offset,
                        builder.compute(Opcode::Mul, (*offsets)[dim], stride));
    if (dropped[dim])
      continue;
    view.window.sizes.push_back((*sizes)[dim]);
    view.window.strides.push_back(
        builder.compute(Opcode::Mul, stride, (*steps)[dim]));
  }
  return view;
}

std::optional<View> ValueLowering::lowerReinterpret(Operation *op,
                                                    const View &source,
                                                    sim::Origin origin) {
  auto reinterpret = cast<memref::ReinterpretCastOp>(op);
  auto offsets = getIntegers(reinterpret.getMixedOffsets()),
       sizes = getIntegers(reinterpret.getMixedSizes()),
       strides = getIntegers(reinterpret.getMixedStrides());
  if (!offsets || !sizes || !strides)
    return std::nullopt;
  const sim::Buffer &buffer = program.buffers[source.window.buffer];
  Reg one = builder.getConstant(1), span = one, isFilled = one;
  Reg extent = builder.getConstant(
      countElements(program.getElement(source.window), buffer.bytes));
  for (auto [size, stride] : llvm::zip_equal(*sizes, *strides)) {
    builder.checkBounds(stride, size, one,
                        builder.getConstant(int64_t{1} << 57), origin);
    span = builder.compute(
        Opcode::Add, span,
        builder.compute(Opcode::Mul, builder.compute(Opcode::Sub, size, one),
                        stride));
    isFilled = builder.compute(Opcode::Min, isFilled, size);
  }
  Reg offset = builder.compute(Opcode::Add, source.base, offsets->front());
  builder.checkBounds(offset,
                      builder.select(isFilled, span, sim::Program::kZero), one,
                      extent, origin);
  View view = startAt(source, offset);
  view.window.sizes = *sizes;
  view.window.strides = *strides;
  return view;
}

View ValueLowering::lowerRetype(ReinterpretOp op, View view,
                                sim::Origin origin) {
  sim::Operand &window = view.window;
  int64_t from = getBitSize(program.getElement(window));
  window.reinterpreted = getElementKind(op.getType());
  int64_t to = getBitSize(*window.reinterpreted);
  if (from == to)
    return view;
  Reg one = builder.getConstant(1),
      ratio = builder.getConstant(std::max(from, to) / std::min(from, to));
  window.strides.pop_back();
  for (Reg &count : llvm::concat<Reg>(
           MutableArrayRef(view.base), MutableArrayRef(window.offset),
           MutableArrayRef(window.sizes.back()), window.strides)) {
    if (from < to)
      builder.checkBounds(builder.compute(Opcode::Mod, count, ratio), one, one,
                          one, origin);
    count = builder.compute(from < to ? Opcode::DivFloor : Opcode::Mul, count,
                            ratio);
  }
  window.strides.push_back(one);
  return view;
}

std::optional<View> ValueLowering::lowerReshape(Operation *op,
                                                const View &source) {
  View view = startAt(source, source.window.offset);
  sim::Operand &window = view.window;
  Reg one = builder.getConstant(1);
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group :
         collapse.getReassociationIndices()) {
      Reg size = one, stride = source.window.strides[group.back()];
      for (int64_t dim : group) {
        size = builder.compute(Opcode::Mul, size, source.window.sizes[dim]);
        if (builder.getValue(source.window.sizes[dim]) != 1)
          stride = source.window.strides[dim];
      }
      window.sizes.push_back(size);
      window.strides.push_back(stride);
    }
    return view;
  }
  auto expand = cast<memref::ExpandShapeOp>(op);
  auto sizes = getIntegers(expand.getMixedOutputShape());
  if (!sizes)
    return std::nullopt;
  window.sizes = *sizes;
  window.strides.assign(sizes->size(), one);
  for (auto [group, outer] : llvm::zip_equal(expand.getReassociationIndices(),
                                             source.window.strides)) {
    Reg stride = outer;
    for (int64_t dim : llvm::reverse(group)) {
      window.strides[dim] = stride;
      stride = builder.compute(Opcode::Mul, stride, window.sizes[dim]);
    }
  }
  return view;
}

std::optional<View> ValueLowering::lowerSelect(arith::SelectOp select) {
  std::optional<Reg> condition = getInteger(select.getCondition());
  std::optional<View> a = getView(select.getTrueValue()),
                      b = getView(select.getFalseValue());
  if (!condition || !a || !b)
    return std::nullopt;
  if (std::optional<int64_t> known = builder.getValue(*condition))
    return *known ? a : b;
  if (a->window.buffer != b->window.buffer ||
      a->window.reinterpreted != b->window.reinterpreted ||
      a->window.sizes != b->window.sizes ||
      a->window.strides != b->window.strides)
    return std::nullopt;
  a->window.offset =
      builder.select(*condition, a->window.offset, b->window.offset);
  a->base = builder.select(*condition, a->base, b->base);
  return a;
}

std::optional<View> ValueLowering::lowerView(Operation *op,
                                             sim::Origin origin) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return lowerSelect(select);
  std::optional<View> source = getView(op->getOperand(0));
  if (!source || isa<memref::CastOp, memref::AssumeAlignmentOp>(op))
    return source;
  if (isa<memref::SubViewOp>(op))
    return lowerSubview(op, *source, origin);
  if (isa<memref::ReinterpretCastOp>(op))
    return lowerReinterpret(op, *source, origin);
  if (auto retype = dyn_cast<ReinterpretOp>(op))
    return lowerRetype(retype, std::move(*source), origin);
  if (isa<memref::CollapseShapeOp, memref::ExpandShapeOp>(op))
    return lowerReshape(op, *source);
  if (auto part = dyn_cast<ViewOp>(op)) {
    Reg start =
        builder.compute(Opcode::Add, source->window.offset,
                        builder.getConstant(part.getOffsetAttr().getInt()));
    if (part.getShift()) {
      std::optional<Reg> shift = getInteger(part.getShift());
      if (!shift)
        return std::nullopt;
      start = builder.compute(Opcode::Add, start, *shift);
    }
    View view = startAt(*source, start);
    view.base = start;
    for (auto [size, stride] :
         llvm::zip_equal(part.getType().getShape(),
                         computeStrides(part.getType().getShape()))) {
      view.window.sizes.push_back(builder.getConstant(size));
      view.window.strides.push_back(builder.getConstant(stride));
    }
    return view;
  }
  sim::Operand &window = source->window;
  if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
    window.sizes = llvm::to_vector<3>(
        applyPermutationMap<Reg>(transpose.getPermutation(), window.sizes));
    window.strides = llvm::to_vector<3>(
        applyPermutationMap<Reg>(transpose.getPermutation(), window.strides));
    return source;
  }
  auto slot = dyn_cast<SlotOp>(op);
  std::optional<Reg> index = slot ? getInteger(slot.getIndex()) : std::nullopt;
  if (!index)
    return std::nullopt;
  Reg entry = builder.compute(Opcode::Mod, *index, window.sizes.front());
  source->base = window.offset = builder.compute(
      Opcode::Add, window.offset,
      builder.compute(Opcode::Mul, entry, window.strides.front()));
  window.sizes.erase(window.sizes.begin());
  window.strides.erase(window.strides.begin());
  return source;
}

} // namespace mlir::ascend
