// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How the tiles of a nest lie in UB, and how their transfers are cut into rows.

#include "TileLayout.h"
#include "Kernels/Nest/Expressions.h"
#include "Sim/Cost/Cost.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

static int64_t padRow(int64_t size, Type element) {
  return roundUp(size, getC0(getElementKind(element)));
}

SmallVector<int64_t> Box::getBufferShape(Type element) const {
  auto shape =
      llvm::map_to_vector(dims, [](const Dim &dim) { return dim.extent; });
  shape.back() = padRow(shape.back(), element);
  return shape;
}

TileLayout::TileLayout(const Nest &nest, ArrayRef<int64_t> tiles,
                       const Chip &chip)
    : tiles(tiles), nest(nest), chip(chip) {
  for (auto [loop, tile] : llvm::enumerate(tiles))
    if (tile > 1 || loop + nest.rowLoops >= tiles.size())
      active.push_back(loop);
}

SmallVector<int64_t> TileLayout::getBufferShape(uint32_t mask,
                                                Type element) const {
  SmallVector<int64_t> shape = getSizes<int64_t>(mask, tiles);
  shape.back() = padRow(shape.back(), element);
  return shape;
}

bool TileLayout::hasDenseRow(ArrayRef<int64_t> strides, uint32_t mask) const {
  int64_t run = 1;
  for (unsigned loop : llvm::reverse(ArrayRef(active).take_back(nest.rowLoops)))
    if ((mask >> loop) & 1 && tiles[loop] > 1 &&
        strides[loop] != std::exchange(run, run * tiles[loop]))
      return false;
  return true;
}

int64_t TileLayout::getTile(const Box &box, size_t loop) const {
  if (loop >= tiles.size())
    return box.wholeSizes[loop - tiles.size()];
  return box.margin && box.margin->loop == loop ? box.margin->count
                                                : tiles[loop];
}

/// One dimension for each loop and each axis.
Box TileLayout::describe(const LinearIndex &linear, ArrayRef<Axis> axes,
                         Use use) const {
  Box box{.start = linear};
  size_t count =
      tiles.size() + llvm::count_if(axes, std::mem_fn(&Axis::isWhole));
  auto addDim = [&](int64_t stride) -> Box::Dim & {
    return box.dims.emplace_back(
        Box::Dim{SmallVector<int64_t, 6>(count), stride});
  };
  auto addLoops = [&](const LinearIndex &index, int64_t stride) {
    for (unsigned loop : active)
      if (int64_t coefficient = index.coefficients[loop] * stride)
        addDim(std::abs(coefficient)).steps[loop] = coefficient < 0 ? -1 : 1;
  };
  addLoops(linear, 1);
  for (const Axis &axis : axes) {
    if (!axis.isPadded)
      box.start.add(axis.index, axis.stride);
    if (axis.isWhole) {
      addDim(axis.stride).steps[tiles.size() + box.wholeSizes.size()] = 1;
      box.wholeSizes.push_back(axis.size);
    } else if (use == Use::Table) {
      addLoops(axis.index, axis.stride);
    } else {
      Box::Dim &dim = addDim(axis.stride);
      llvm::copy(axis.index.coefficients, dim.steps.begin());
      dim.padded = axis.isPadded ? &axis : nullptr;
    }
  }
  llvm::stable_sort(box.dims, [](const Box::Dim &a, const Box::Dim &b) {
    return a.globalStride > b.globalStride;
  });
  // A transfer moves rows, so without a contiguous one each element is a row.
  bool hasRow =
      use == Use::Table || !box.wholeSizes.empty() ||
      llvm::any_of(box.dims, [&](const Box::Dim &dim) {
        return llvm::any_of(ArrayRef(dim.steps).slice(
                                tiles.size() - nest.rowLoops, nest.rowLoops),
                            [](int64_t step) { return step != 0; });
      });
  if (!hasRow || box.dims.empty() || box.dims.back().globalStride != 1)
    addDim(1);
  return box;
}

/// Works out all that follows from the steps.
void TileLayout::complete(Box &box, Type element, Use use) const {
  size_t count = box.dims.front().steps.size();
  for (Box::Dim &dim : box.dims) {
    dim.extent = 1;
    for (auto [loop, step] : llvm::enumerate(dim.steps))
      dim.extent += std::abs(step) * (getTile(box, loop) - 1);
  }
  box.loopStrides.assign(count, 0);
  box.backStrides.assign(count, 0);
  int64_t covered = 1, elements = 1;
  for (auto [dim, stride] :
       llvm::zip_equal(box.dims, computeStrides(box.getBufferShape(element)))) {
    dim.localStride = stride;
    covered *= dim.extent;
    for (auto [loop, step] : llvm::enumerate(dim.steps))
      (step < 0 ? box.backStrides : box.loopStrides)[loop] += step * stride;
  }
  uint32_t mask = 0;
  int64_t unaligned = 0, units = 0;
  bool hasAlignedRows = true;
  for (auto [loop, stride] : llvm::enumerate(box.loopStrides)) {
    if (!stride || getTile(box, loop) == 1)
      continue;
    elements *= getTile(box, loop);
    mask |= loop < tiles.size() ? 1U << loop : 0;
    unaligned += stride != padRow(stride, element);
    units += stride == 1;
    hasAlignedRows &= stride == padRow(stride, element) ||
                      loop + nest.rowLoops >= tiles.size();
  }
  box.hasGaps = covered > elements;
  box.isDirect = hasAlignedRows && hasDenseRow(box.loopStrides, mask) &&
                 !box.margin && box.wholeSizes.empty();

  // Rows that touch in GM, or in UB, count as one there.
  ElementKind kind = getElementKind(element);
  sim::Rows rows{1, 1, chip.dma.maxRequestBytes};
  int64_t bursts = 1, run = 1;
  for (const Box::Dim &dim : llvm::reverse(box.dims)) {
    if (dim.extent == 1)
      continue;
    bool touches = rows.count == 1 && dim.globalStride == rows.bytes;
    (touches ? rows.bytes : rows.count) *= dim.extent;
    if (int64_t pitch = getByteSize(kind, dim.globalStride); !touches)
      rows.alignment = std::min(rows.alignment, pitch & -pitch);
    (bursts == 1 && dim.localStride == run ? run : bursts) *= dim.extent;
  }
  rows.bytes = getByteSize(kind, rows.bytes);
  using enum MemorySpace;
  box.moveCycles =
      sim::getTransferCost(chip, {use == Use::Store ? UB : GM,
                                  use == Use::Store ? GM : UB, rows, bursts})
          .cycles;
  box.vectorCycles = 0;
  if (box.isDirect || use == Use::Table)
    return;
  bool isDense =
      unaligned == 1 && units == 1 && nest.rowLoops == 1 && !box.margin;
  sim::Cost transpose = sim::getVectorCost(
      chip, {.kind = isDense ? VectorClass::Transpose : VectorClass::Gather,
             .elementBytes = getByteSize(kind),
             .elements = elements});
  box.vectorCycles =
      transpose.cycles + transpose.latency + chip.scalar.issueCycles;
}

/// Makes one row of the two innermost dimensions, if it can.
bool TileLayout::joinRows(Box &box, Type element, Use use) const {
  if (box.dims.size() < 2 || box.dims.back().padded)
    return false;
  Box::Dim inner = box.dims.pop_back_val(), &outer = box.dims.back();
  bool isWhole = llvm::all_of(llvm::seq(tiles.size()), [&](size_t loop) {
    return !inner.steps[loop] || tiles[loop] == nest.loops[loop].size;
  });
  bool isDense = isWhole && inner.extent == outer.globalStride;
  // A longer gap costs more than it does to start another row.
  if (!isDense &&
      (outer.padded || getByteSize(getElementKind(element),
                                   outer.globalStride) > 2 * kShortRowBytes))
    return false;
  // The rest of a plain row is another tile's, which may be updated in place.
  if (!isWhole &&
      (use == Use::Store ||
       (llvm::count(inner.steps, 0) + 1 == std::ssize(inner.steps) &&
        llvm::count(outer.steps, 0) + 1 == std::ssize(outer.steps) &&
        !nest.getReductionMask())))
    return false;
  for (auto [step, within] : llvm::zip_equal(outer.steps, inner.steps)) {
    if (step * within < 0)
      return false;
    step = step * outer.globalStride + within;
  }
  // Another tile of the same nest may lie in the gaps.
  bool ownsGaps = llvm::all_of(llvm::seq(tiles.size()), [&](size_t loop) {
    int64_t stride = nest.stores.front().linear.coefficients[loop];
    return !stride || stride >= outer.globalStride ||
           tiles[loop] == nest.loops[loop].size;
  });
  outer.unit = std::exchange(outer.globalStride, 1);
  complete(box, element, use);
  // A store needs a buffer of its own to keep what lies in its gaps.
  return use != Use::Store || !box.hasGaps ||
         (nest.mayRewriteGaps && ownsGaps && !box.isDirect);
}

/// Leaves the padding of a row that is one whole loop to the vector unit.
bool TileLayout::trimPadding(Box &box) const {
  Box::Dim &row = box.dims.back();
  uint32_t mask = row.padded ? row.padded->index.getMask() : 0;
  unsigned loop = llvm::countr_zero(mask);
  if (!llvm::has_single_bit(mask) || row.steps[loop] != 1 ||
      tiles[loop] != nest.loops[loop].size || tiles[loop] == 1 ||
      !row.padded->index.symbols.empty())
    return false;
  int64_t offset = row.padded->index.offset,
          first = std::max<int64_t>(offset, 0);
  box.margin = {loop, first - offset,
                std::min(row.padded->size, offset + tiles[loop]) - first};
  box.start.offset += first;
  row.padded = nullptr;
  return box.margin->count > 0;
}

Box TileLayout::choose(Box best, Type element, Use use) const {
  complete(best, element, use);
  ElementKind kind = getElementKind(element);
  if (use == Use::Product || isSubByte(kind) ||
      ((best.isDirect || use == Use::Table) &&
       getByteSize(kind, best.dims.back().extent) >= kShortRowBytes))
    return best;
  Box box = best;
  if (box.dims.back().padded) {
    if (!trimPadding(box))
      return best;
    complete(box, element, use);
  }
  auto getCycles = [&](const Box &own) {
    return (use == Use::Store && own.hasGaps ? 2 : 1) * own.moveCycles +
           own.vectorCycles;
  };
  while (joinRows(box, element, use)) {
    // Only at the rate of a gather can the unit start within a block.
    bool isAligned =
        !box.margin || !box.margin->low ||
        box.dims.back().unit != padRow(box.dims.back().unit, element);
    if (isAligned && getCycles(box) < getCycles(best))
      best = box;
  }
  return best;
}

Box TileLayout::getBox(const Node &node) const {
  Use use = node.kind == NodeKind::Table     ? Use::Table
            : node.kind == NodeKind::Product ? Use::Product
                                             : Use::Load;
  return choose(describe(node.linear, node.axes, use), node.type, use);
}

Box TileLayout::getBox(const Nest::Store &store, Type element) const {
  if (!nest.joinedRow)
    return choose(describe(store.linear, {}, Use::Store), element, Use::Store);
  LinearIndex rows = store.linear;
  rows.offset = 0;
  for (auto [coefficient, loop] :
       llvm::zip_equal(rows.coefficients, nest.loops))
    coefficient = loop.isWhole ? 0 : coefficient;
  Axis row{nest.getCounter(0, 0), 1, nest.joinedRow, /*isPadded=*/false,
           /*isWhole=*/true};
  return choose(describe(rows, row, Use::Store), element, Use::Store);
}

Nest placeLookups(const Nest &source, const TileLayout &layout) {
  using enum NodeKind;
  auto place = [&](ExpressionBuilder &builder, const Nest &nest, Node node) {
    if (node.kind != Lookup)
      return builder.add(std::move(node));
    std::vector<uint32_t> masks = nest.getMasks();
    const Node &table = nest[node.operands[0]];
    size_t loops = nest.loops.size();
    SmallVector<int64_t, 6> strides(loops), backStrides(loops);
    if (table.operands.empty()) {
      Box box = layout.getBox(table);
      std::tie(strides, backStrides) =
          std::pair(box.loopStrides, box.backStrides);
    } else {
      int64_t stride = padRow(table.axes[0].size, table.type);
      for (size_t loop = loops; loop-- > 0;)
        if ((masks[table.operands[0]] >> loop) & 1)
          strides[loop] = std::exchange(stride, stride * layout.tiles[loop]);
      strides.push_back(1);
    }

    // What is the same for all tiles comes first, and so is added up once.
    Type integer = IntegerType::get(node.type.getContext(), 32);
    NodeId sum = builder.getConstant(integer, 0);
    auto add = [&](NodeId index, int64_t stride) {
      if (stride != 1)
        index = builder.add(
            {Mul,
             integer,
             {index,
              builder.getConstant(integer, static_cast<double>(stride))}});
      sum = nest[sum].isScalar() ? index
                                 : builder.add({Add, integer, {sum, index}});
    };
    for (auto [direction, own] :
         {std::pair(1, ArrayRef(strides)), {-1, ArrayRef(backStrides)}})
      for (size_t loop = 0; loop < loops; ++loop)
        if (own[loop] && layout.tiles[loop] > 1)
          add(builder.add({.kind = Lane,
                           .type = integer,
                           .linear = nest.getCounter(loop, direction)}),
              own[loop]);
    uint32_t mask = masks[node.operands[0]];
    for (auto [index, stride] :
         llvm::zip_equal(llvm::drop_begin(node.operands),
                         llvm::drop_begin(strides, loops))) {
      add(index, stride);
      mask |= masks[index];
    }
    for (auto [loop, tile] : llvm::enumerate(layout.tiles))
      mask &= ~(static_cast<uint32_t>(tile == 1) << loop);
    node.operands = {node.operands[0], builder.spread(sum, mask)};
    return builder.add(std::move(node));
  };
  return spreadOverRows(rewriteNodes(source, place));
}

} // namespace mlir::ascend
