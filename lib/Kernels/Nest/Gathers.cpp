// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses how elements at computed indices reach UB: as rows from GM, or out of
// a table that is loaded whole.

#include "Expressions.h"
#include "Sim/Cost/Cost.h"

namespace mlir::ascend {

using enum NodeKind;

namespace {
class GatherChooser {
public:
  /// `room` is what the nest's tables may still take, in bytes.
  GatherChooser(ExpressionBuilder &builder, const Nest &nest, Node extract,
                const Chip &chip, int64_t &room)
      : builder(builder), nest(nest), extract(std::move(extract)), chip(chip),
        room(room) {}

  NodeId run();

private:
  bool isComputed(size_t axis) const {
    return nest[extract.operands[axis]].getNumber() != 0;
  }
  uint32_t getComputedMask(size_t axis) const {
    return masks[extract.operands[axis]];
  }
  NodeId getIndex(size_t axis) {
    return builder.apply(Add, {extract.operands[axis],
                               builder.getIndex(extract.axes[axis].index)});
  }
  /// The offset in GM that the first `count` axes lead to.
  NodeId getOffset(size_t count);
  /// The type in which the chip can look the elements up, if any.
  Type findLookupType() const;
  bool takesWholeRows() const;
  NodeId gather();
  std::optional<NodeId> lookUp(Node table, SmallVector<NodeId, 3> indices,
                               int64_t elements);
  std::optional<NodeId> lookUpInBox();
  size_t findFirstAxisOfRow() const;
  bool picksPixelsOfLines() const;
  std::optional<NodeId> lookUpInGatheredRows(size_t first);

  ExpressionBuilder &builder;
  const Nest &nest;
  Node extract;
  const Chip &chip;
  int64_t &room;
  const std::vector<uint32_t> masks = nest.getMasks();
  const int64_t elementBytes = getByteSize(getElementKind(extract.type));
};
} // namespace

NodeId GatherChooser::getOffset(size_t count) {
  LinearIndex linear = LinearIndex::getConstant(nest.loops.size(), 0);
  NodeId computed = builder.getIndex(linear);
  for (auto [axis, index] :
       llvm::zip(ArrayRef(extract.axes).take_front(count), extract.operands)) {
    linear.add(axis.index, axis.stride);
    if (nest[index].getNumber() != 0)
      computed = builder.apply(
          Add, {computed,
                builder.apply(Mul, index, static_cast<double>(axis.stride))});
  }
  return builder.apply(Add, {computed, builder.getIndex(linear)});
}

Type GatherChooser::findLookupType() const {
  if (chip.instructions.has({Mnemonic::Gather, getElementKind(extract.type)}))
    return extract.type;
  bool castsFloats = chip.getMacsPerCycle(CubeMode::F8) > 0 &&
                     !isa<Float8E8M0FNUType>(extract.type);
  return elementBytes == 1 && (castsFloats || extract.type.isInteger())
             ? Float16Type::get(extract.type.getContext())
             : Type();
}

/// Whether the last loop alone runs along rows that lie side by side in GM.
bool GatherChooser::takesWholeRows() const {
  int64_t step = 0;
  for (auto [number, axis] : llvm::enumerate(extract.axes)) {
    if (getComputedMask(number) & nest.getRowMask())
      return false;
    step += axis.index.coefficients.back() * axis.stride;
  }
  return step == 1 && nest.rowLoops == 1;
}

NodeId GatherChooser::gather() {
  LinearIndex row = nest.getCounter(nest.loops.size() - 1, takesWholeRows());
  for (Axis &axis : extract.axes)
    if (row.getMask())
      axis.index.coefficients.back() = 0;
  Axis whole{extract.linear, 1,
             extract.axes.front().size * extract.axes.front().stride};
  return builder.add({Gather,
                      extract.type,
                      {getOffset(extract.axes.size())},
                      nullptr,
                      extract.source,
                      row,
                      {whole}});
}

/// `elements` is the least of `table` that a tile needs.
std::optional<NodeId> GatherChooser::lookUp(Node table,
                                            SmallVector<NodeId, 3> indices,
                                            int64_t elements) {
  Type type = findLookupType();
  if (type != extract.type)
    table.attribute = TypeAttr::get(type);
  int64_t bytes = llvm::is_contained(nest.nodes, table)
                      ? 0
                      : elements * (type == extract.type ? elementBytes : 2);
  if (bytes > room)
    return std::nullopt;

  // The table must serve enough elements to cost less than a transfer for each.
  const Path &path = chip.getPath(MemorySpace::GM, MemorySpace::UB);
  std::vector<uint32_t> all = nest.getMasks();
  uint32_t own = table.operands.empty() ? 0 : all[table.operands[0]],
           served = 0;
  double whole = elementBytes;
  for (const Axis &axis : table.axes) {
    own |= axis.index.getMask();
    whole *= axis.isWhole ? axis.size : 1;
  }
  for (NodeId index : indices)
    served |= all[index];
  if (whole / nest.countElements(served & ~own) >
      path.startupCycles * path.bytesPerCycle / 2)
    return std::nullopt;
  room -= bytes;
  indices.insert(indices.begin(), builder.add(std::move(table)));
  return builder.cast(builder.add({Lookup, type, indices}), extract.type);
}

/// The computed axes are loaded whole, and the others as far as a tile goes.
std::optional<NodeId> GatherChooser::lookUpInBox() {
  Node table{.kind = Table,
             .type = extract.type,
             .source = extract.source,
             .linear = extract.linear};
  SmallVector<NodeId, 3> indices;
  int64_t elements = 1;
  for (auto [number, axis] : llvm::enumerate(extract.axes)) {
    table.axes.push_back(axis);
    if (isComputed(number)) {
      indices.push_back(getIndex(number));
      table.axes.back().index = nest.getCounter(0, 0);
      table.axes.back().isWhole = true;
      elements *= axis.size;
    } else if (number + 1 == extract.axes.size()) {
      elements *= std::min(axis.size, kBlockBytes);
    }
  }
  return lookUp(std::move(table), indices, elements);
}

/// The first of the axes along which a row of the tile moves.
size_t GatherChooser::findFirstAxisOfRow() const {
  size_t first = 0;
  while (first < extract.axes.size() &&
         !((getComputedMask(first) | extract.axes[first].index.getMask()) &
           nest.getRowMask()))
    ++first;
  return first;
}

/// Whether many short rows are picked from each matrix, as the pixels of an
/// image's line are when it is resized.
bool GatherChooser::picksPixelsOfLines() const {
  size_t count = extract.axes.size();
  if (count < 3 || !takesWholeRows() || !isComputed(count - 2) ||
      extract.axes.back().size * elementBytes > 2 * kShortRowBytes)
    return false;
  auto getMask = [&](size_t axis) {
    return getComputedMask(axis) | extract.axes[axis].index.getMask();
  };
  uint32_t own = getMask(count - 2);
  for (size_t axis = 0; axis < count - 2; ++axis)
    own &= ~getMask(axis);
  return 2 * nest.countElements(own) >= extract.axes[count - 2].size;
}

/// The axes from `first` on are loaded whole, once for each value of the
/// others.
std::optional<NodeId> GatherChooser::lookUpInGatheredRows(size_t first) {
  if (first == 0 || first == extract.axes.size())
    return std::nullopt;
  Axis row{nest.getCounter(0, 0), 1, extract.axes[first - 1].stride,
           /*isPadded=*/false, /*isWhole=*/true};
  NodeId index = builder.getIndex(row.index);
  for (size_t axis = first; axis < extract.axes.size(); ++axis)
    index = builder.apply(
        Add,
        {index, builder.apply(Mul, getIndex(axis),
                              static_cast<double>(extract.axes[axis].stride))});
  return lookUp({Table,
                 extract.type,
                 {getOffset(first)},
                 nullptr,
                 extract.source,
                 extract.linear,
                 {row}},
                {index}, row.size);
}

NodeId GatherChooser::run() {
  bool hasLongRows = takesWholeRows() &&
                     nest.loops.back().size * elementBytes >= kShortRowBytes;
  if (!findLookupType() || isSubByte(getElementKind(extract.type)))
    return gather();
  if (std::optional<NodeId> found =
          picksPixelsOfLines() ? lookUpInGatheredRows(extract.axes.size() - 2)
                               : std::nullopt)
    return *found;
  if (hasLongRows) {
    // A small table still pays, if a row is looked up faster than a transfer
    // starts.
    const Axis &outer = extract.axes.front();
    sim::Cost row =
        sim::getVectorCost(chip, {.kind = VectorClass::Gather,
                                  .elementBytes = elementBytes,
                                  .elements = nest.loops.back().size});
    bool pays =
        outer.size * outer.stride * elementBytes <= room / 2 &&
        2 * row.cycles <
            chip.getPath(MemorySpace::GM, MemorySpace::UB).startupCycles;
    std::optional<NodeId> found = pays ? lookUpInBox() : std::nullopt;
    return found ? *found : gather();
  }
  // A box that takes most of the room leaves none for larger tiles, but is
  // better than short rows.
  size_t first = findFirstAxisOfRow();
  int64_t kept =
      first && extract.axes[first - 1].stride * elementBytes < kShortRowBytes
          ? 0
          : room - room / 2;
  room -= kept;
  std::optional<NodeId> found = lookUpInBox();
  room += kept;
  if (!found)
    found = lookUpInGatheredRows(first);
  if (!found)
    found = lookUpInBox();
  return found ? *found : gather();
}

Nest chooseGathers(const Nest &source, const Chip &chip) {
  int64_t room = std::min(kTableBytes, chip.getCapacity(MemorySpace::UB) / 3);
  return rewriteNodes(source, [&](ExpressionBuilder &builder, const Nest &nest,
                                  Node node) {
    return node.kind == Extract
               ? GatherChooser(builder, nest, std::move(node), chip, room).run()
               : builder.add(std::move(node));
  });
}

} // namespace mlir::ascend
