// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the transfers of a scheduled nest, and the transposes beside them.

#include "NestEmitter.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend {

SmallVector<Index> NestEmitter::getLoopSizes(uint32_t mask) const {
  return llvm::map_to_vector(layout.active, [&](unsigned loop) {
    return (mask >> loop) & 1 ? sizes[loop] : Index(1);
  });
}

Value NestEmitter::flatten(Value buffer) {
  return builder.view(buffer, 0, Index(computeProduct(getShape(buffer))), 1);
}

Value NestEmitter::viewAsTile(Value memref, Index offset,
                              ArrayRef<int64_t> loopStrides, uint32_t mask) {
  auto strides =
      llvm::map_to_vector(ArrayRef(layout.active).drop_back(nest.rowLoops),
                          [&](unsigned loop) { return loopStrides[loop]; });
  strides.push_back(1);
  return builder.view(memref, offset, getSizes(mask), strides);
}

Value NestEmitter::viewByLoops(Value tile, uint32_t own, uint32_t mask) {
  SmallVector<int64_t> strides =
      cast<MemRefType>(tile.getType()).getStridesAndOffset().first;
  strides.resize(layout.active.size());
  int64_t run = 1;
  for (size_t dim = strides.size(); dim-- > 0;) {
    unsigned loop = layout.active[dim];
    if (dim + nest.rowLoops >= strides.size())
      strides[dim] = std::exchange(
          run, run * ((own >> loop) & 1 ? layout.tiles[loop] : 1));
    if (((mask & ~own) >> loop) & 1)
      strides[dim] = 0;
  }
  return builder.view(tile, 0, getLoopSizes(mask), strides);
}

std::tuple<Value, Value, SmallVector<Value>>
NestEmitter::getTransfer(const Box &box, Value global, Index offset,
                         Value local) {
  SmallVector<Index> counts = sizes, extents, inside, lows;
  llvm::append_range(counts, box.wholeSizes);
  if (box.margin)
    counts[box.margin->loop] = box.margin->count;
  SmallVector<int64_t> strides;
  bool isPadded = false;
  for (const Box::Dim &dim : box.dims) {
    Index extent = 1;
    for (auto [step, size] : llvm::zip_equal(dim.steps, counts)) {
      if (step)
        extent = std::abs(step) == 1 && extent.is(1)
                     ? size
                     : extent + (size - 1) * std::abs(step);
      // The last element of a loop that runs backwards comes first.
      if (step < 0)
        offset = offset + (size - 1) * (step * dim.globalStride);
    }
    Index count = extent, low = 0;
    if (dim.padded) {
      int64_t size = dim.padded->size * dim.unit;
      Index start = getOffset(dim.padded->index) * dim.unit,
            first = min(max(start, 0), size - 1);
      count = max(min(start + extent, size) - max(start, 0), 0);
      low = first - start;
      offset = offset + first * dim.globalStride;
      isPadded = true;
    }
    extents.push_back(extent);
    inside.push_back(count);
    lows.push_back(low);
    strides.push_back(dim.globalStride);
  }
  if (!isPadded)
    lows.clear();
  filled[local] = extents;
  return {
      builder.view(global, offset, inside, strides),
      builder.window(local, extents),
      llvm::map_to_vector(lows, [&](Index low) { return builder.get(low); })};
}

void NestEmitter::emitTranspose(Value boxBuffer, int64_t offset,
                                ArrayRef<int64_t> boxStrides, Value tile,
                                uint32_t mask, bool intoBox) {
  // The box is viewed with its contiguous loop last, which the unit wants.
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(layout.active)));
  auto strides = llvm::map_to_vector(
      layout.active, [&](unsigned loop) { return boxStrides[loop]; });
  if (auto *unit = llvm::find(strides, 1); unit != strides.end())
    std::swap(order[unit - strides.begin()], order.back());
  Value view = builder.view(boxBuffer, offset,
                            applyPermutation(getLoopSizes(mask), order),
                            applyPermutation(strides, order));
  VTransposeOp::create(builder, intoBox ? tile : view, intoBox ? view : tile,
                       order);
}

void NestEmitter::emitGather(const Step &step) {
  const Node &node = nest[step.index];
  Value source = builder.buffers.lookup(node.source),
        buffer = getBuffer(step.buffer);
  SmallVector<Index> shape = getSizes(schedule.masks[step.index]);
  // The offsets name the starts of whole rows; the tile's part starts further
  // on.
  Index skipped = getOffset(node.linear);
  int64_t start = node.axes[0].index.offset, size = node.axes[0].size;
  if (node.kind == NodeKind::Table)
    shape.back() = std::exchange(size, computeProduct(getShape(source)));
  Value target = builder.window(buffer, shape);
  filled[buffer] = shape;
  values[step.index] = node.kind == NodeKind::Table ? buffer : target;
  GatherOp::create(
      builder, builder.view(source, skipped + start, Index(size) - skipped, 1),
      getOperand(node.operands[0]), target);
}

void NestEmitter::emitFetch(const Step &step) {
  const Node &node = nest[step.index];
  if (!node.operands.empty())
    return emitGather(step);
  uint32_t mask = schedule.masks[step.index];
  bool isProduct = node.kind == NodeKind::Product;
  if (isProduct && schedule.productIsInUB) {
    values[step.index] =
        viewAsTile(product, productOffset, node.linear.coefficients, mask);
    return;
  }
  Box box = layout.getBox(node);
  Value buffer = getBuffer(step.buffer);
  auto [global, local, lows] =
      getTransfer(box, isProduct ? product : builder.getBuffer(node.source),
                  isProduct ? productOffset : getOffset(box.start), buffer);
  CopyOp::create(builder, global, local, lows,
                 lows.empty()
                     ? Value()
                     : builder.getConstant(cast<TypedAttr>(node.attribute)),
                 Value());
  bool isSameView = nest.rowLoops == 1 && node.axes.empty() &&
                    llvm::equal(box.dims, layout.active,
                                [](const Box::Dim &dim, unsigned loop) {
                                  return dim.steps[loop] == 1 &&
                                         llvm::count(dim.steps, 0) + 1 ==
                                             std::ssize(dim.steps);
                                });
  if (!box.isDirect || node.kind == NodeKind::Table)
    values[step.index] = buffer;
  else
    values[step.index] =
        isSameView ? local : viewAsTile(buffer, 0, box.loopStrides, mask);
}

void NestEmitter::emitUnpack(const Step &step, Value target) {
  const Node &node = nest[step.index];
  Value buffer = values.lookup(step.index);
  if (node.kind == NodeKind::Table) {
    // The wide table has its elements at the same offsets.
    SmallVector<Index> extents = filled.lookup(buffer);
    Value narrow = builder.window(buffer, extents);
    VCastOp::create(
        builder, narrow,
        builder.view(target, 0, extents, computeStrides(getShape(buffer))),
        nullptr);
    return;
  }
  uint32_t mask = schedule.masks[step.index];
  Box box = layout.getBox(node);
  if (!box.margin)
    return emitTranspose(buffer, 0, box.loopStrides,
                         nest.rowLoops > 1 ? viewByLoops(target, mask, mask)
                                           : target,
                         mask, /*intoBox=*/false);

  VDupOp::create(builder, builder.getConstant(cast<TypedAttr>(node.attribute)),
                 target);
  Value all = viewByLoops(target, mask, mask);
  llvm::SaveAndRestore<Index> inside(sizes[box.margin->loop],
                                     box.margin->count);
  SmallVector<Index> offsets(layout.active.size());
  offsets[llvm::find(layout.active, box.margin->loop) - layout.active.begin()] =
      box.margin->low;
  emitTranspose(buffer, 0, box.loopStrides,
                builder.window(all, getLoopSizes(mask), offsets), mask,
                /*intoBox=*/false);
}

void NestEmitter::emitPack(const Step &step) {
  const Nest::Store &store = nest.stores[step.index];
  Box box = schedule.getBox(step.index);
  Value buffer = packed[step.index] = getBuffer(step.buffer);
  if (step.kind == Step::Kind::FetchGaps) {
    auto [global, local, lows] = getTransfer(
        box, builder.getBuffer(store.target), getOffset(box.start), buffer);
    builder.copy(global, local);
    return;
  }
  // Within a joined row, the elements lie as in GM.
  for (auto [loop, stride, coefficient] :
       llvm::zip(nest.loops, box.loopStrides, store.linear.coefficients))
    stride = nest.joinedRow && loop.isWhole ? coefficient : stride;
  uint32_t mask = store.linear.getMask();
  Value tile = getOperand(store.node);
  emitTranspose(buffer, nest.joinedRow ? store.linear.offset : 0,
                box.loopStrides,
                nest.rowLoops > 1 ? viewByLoops(tile, mask, mask) : tile, mask,
                /*intoBox=*/true);
}

void NestEmitter::emitStore(const Step &step) {
  const Nest::Store &store = nest.stores[step.index];
  Value output = builder.getBuffer(store.target), global, local;
  uint32_t mask = store.linear.getMask();
  if (store.offsets) {
    Index skipped = getOffset(store.linear);
    Value rows = getOperand(store.node), offsets = getOperand(*store.offsets);
    ScatterOp::create(
        builder, rows, offsets,
        builder.view(output, skipped,
                     Index(computeProduct(getShape(output))) - skipped, 1),
        store.adds);
    return;
  }
  if (schedule.needsPack(step.index)) {
    Box box = schedule.getBox(step.index);
    std::tie(global, local, std::ignore) =
        getTransfer(box, output, getOffset(box.start) + storeOffset,
                    packed.lookup(step.index));
  } else if (layout.hasDenseRow(store.linear.coefficients, mask)) {
    local = getOperand(store.node);
    global = viewAsTile(output, getOffset(store.linear) + storeOffset,
                        store.linear.coefficients, mask);
  } else {
    local = viewByLoops(getOperand(store.node), mask, mask);
    global = builder.view(
        output, getOffset(store.linear) + storeOffset, getLoopSizes(mask),
        llvm::map_to_vector(layout.active, [&](unsigned loop) {
          return store.linear.coefficients[loop];
        }));
  }
  builder.copy(local, global).setOnce(true);
}

} // namespace mlir::ascend
