// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tile code of a scheduled nest.

#include "NestEmitter.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using Kind = NestSchedule::Step::Kind;

NestEmitter::NestEmitter(TileBuilder &builder, const NestSchedule &schedule)
    : builder(builder), schedule(schedule), nest(schedule.nest),
      starts(nest.loops.size()),
      sizes(schedule.tiles.begin(), schedule.tiles.end()) {
  emitScope(NestSchedule::kOnce);
}

void NestEmitter::emitTile(ArrayRef<Index> tileStarts,
                           ArrayRef<Index> tileSizes, Value productBuffer,
                           Index offset, function_ref<void()> awaitProduct) {
  for (auto [loop, info] : llvm::enumerate(nest.loops))
    if (!info.isReduction)
      std::tie(starts[loop], sizes[loop]) =
          std::pair(tileStarts[loop], tileSizes[loop]);
  product = productBuffer;
  productOffset = offset;
  if (!awaitProduct)
    return emitScope(NestSchedule::kEachTile);
  SmallVector<Step> early, late;
  DenseSet<int> used;
  for (const Step &step : schedule.scopes[NestSchedule::kEachTile]) {
    bool isFree = used.insert(step.buffer).second;
    (isFree && step.kind == Kind::Fetch &&
             nest[step.index].kind == NodeKind::Load
         ? early
         : late)
        .push_back(step);
  }
  emitSteps(early);
  awaitProduct();
  emitSteps(late);
}

Value NestEmitter::getBuffer(int number) {
  Value &buffer = buffers[number];
  if (!buffer) {
    const NestSchedule::Buffer &info = schedule.buffers[number];
    OpBuilder::InsertionGuard guard(builder);
    if (function && info.space != MemorySpace::Reg)
      builder.setInsertionPoint(function);
    buffer = builder.alloc(info.shape, info.element, info.space);
  }
  return buffer;
}

SmallVector<Index> NestEmitter::getSizes(uint32_t mask) const {
  return llvm::map_to_vector(schedule.active, [&](unsigned loop) {
    return (mask >> loop) & 1 ? sizes[loop] : Index(1);
  });
}

Value NestEmitter::getOperand(NodeId id) {
  const Node &node = nest[id];
  if (node.kind == NodeKind::Constant)
    return builder.getConstant(cast<TypedAttr>(node.attribute));
  if (node.kind != NodeKind::Scalar)
    return values.lookup(id);
  Value scalar = builder.buffers.lookup(node.source);
  return scalar.getType().isIndex()
             ? arith::IndexCastOp::create(builder, node.type, scalar)
             : scalar;
}

Index NestEmitter::getOffset(const LinearIndex &linear) {
  Index offset = builder.getOffset(linear);
  for (auto [start, coefficient] : llvm::zip_equal(starts, linear.coefficients))
    offset = offset + start * coefficient;
  return offset;
}

std::tuple<Value, Value, SmallVector<Value>>
NestEmitter::getTransfer(const Box &box, Value global, Index offset,
                         Value local) {
  SmallVector<Index> extents, counts, lows;
  SmallVector<int64_t> strides;
  bool isPadded = false;
  for (const Box::Dim &dim : box.dims) {
    Index extent = 1;
    for (auto [step, size] : llvm::zip_equal(dim.steps, sizes))
      if (step)
        extent = step == 1 && extent.is(1) ? size : extent + (size - 1) * step;
    Index first = dim.axis ? getOffset(dim.axis->index) : 0, count = extent,
          low = 0;
    if (dim.axis && dim.axis->isPadded) {
      Index start = first;
      first = min(max(start, 0), dim.axis->size - 1);
      count = max(min(start + extent, dim.axis->size) - max(start, 0), 0);
      low = first - start;
      isPadded = true;
    }
    offset = offset + first * dim.globalStride;
    extents.push_back(extent);
    counts.push_back(count);
    lows.push_back(low);
    strides.push_back(dim.globalStride);
  }
  if (!isPadded)
    lows.clear();
  return {
      builder.view(global, offset, counts, strides),
      builder.window(local, extents),
      llvm::map_to_vector(lows, [&](Index low) { return builder.get(low); })};
}

void NestEmitter::emitTranspose(const Box &box, Value boxBuffer, Value tile,
                                uint32_t mask, bool intoBox) {
  // The box is viewed with its contiguous loop last, which the unit wants.
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(schedule.active)));
  auto strides = llvm::map_to_vector(
      schedule.active, [&](unsigned loop) { return box.loopStrides[loop]; });
  if (auto *unit = llvm::find(strides, 1); unit != strides.end())
    std::swap(order[unit - strides.begin()], order.back());
  Value view =
      builder.view(boxBuffer, 0, applyPermutation(getSizes(mask), order),
                   applyPermutation(strides, order));
  VTransposeOp::create(builder, intoBox ? tile : view, intoBox ? view : tile,
                       order);
}

void NestEmitter::emitGather(const Step &step) {
  const Node &node = nest[step.index];
  // The offsets name the starts of whole rows; the tile's part starts further
  // on.
  Index skipped = getOffset(node.linear);
  Value table = builder.view(builder.buffers.lookup(node.source),
                             skipped + node.axes[0].index.offset,
                             Index(node.axes[0].size) - skipped, 1);
  Value target = values[step.index] = builder.window(
      getBuffer(step.buffer), getSizes(schedule.masks[step.index]));
  GatherOp::create(builder, table, getOperand(node.operands[0]), target);
}

void NestEmitter::emitFetch(const Step &step) {
  const Node &node = nest[step.index];
  if (node.kind == NodeKind::Gather)
    return emitGather(step);
  SmallVector<Index> tileSizes = getSizes(schedule.masks[step.index]);
  auto view = [&](Value buffer, Index offset, ArrayRef<int64_t> loopStrides) {
    auto strides = llvm::map_to_vector(
        schedule.active, [&](unsigned loop) { return loopStrides[loop]; });
    strides.back() = 1;
    return builder.view(buffer, offset, tileSizes, strides);
  };
  bool isProduct = node.kind == NodeKind::Product;
  if (isProduct && schedule.productIsInUB) {
    values[step.index] = view(product, productOffset, node.linear.coefficients);
    return;
  }
  Box box = schedule.getBox(node.linear, node.axes, node.type);
  Value buffer = getBuffer(step.buffer);
  auto [global, local, lows] =
      getTransfer(box, isProduct ? product : builder.getBuffer(node.source),
                  isProduct ? productOffset : getOffset(node.linear), buffer);
  CopyOp::create(builder, global, local, lows,
                 lows.empty()
                     ? Value()
                     : builder.getConstant(cast<TypedAttr>(node.attribute)),
                 Value());
  bool isSameView = box.dims.size() == schedule.active.size() &&
                    llvm::equal(box.dims, schedule.active,
                                [](const Box::Dim &dim, unsigned loop) {
                                  return !dim.axis && dim.steps[loop];
                                });
  if (!box.isDirect)
    values[step.index] = buffer;
  else
    values[step.index] = isSameView ? local : view(buffer, 0, box.loopStrides);
}

void NestEmitter::emitStore(const Step &step) {
  const Nest::Store &store = nest.stores[step.index];
  Value output = builder.getBuffer(store.target), global, local;
  if (schedule.needsPack(step.index)) {
    Box box = schedule.getBox(store.linear, {}, nest[store.node].type);
    std::tie(global, local, std::ignore) = getTransfer(
        box, output, getOffset(store.linear), packed.lookup(step.index));
  } else {
    local = getOperand(store.node);
    global = builder.view(
        output, getOffset(store.linear), getSizes(store.linear.getMask()),
        llvm::map_to_vector(schedule.active, [&](unsigned loop) {
          return store.linear.coefficients[loop];
        }));
  }
  builder.copy(local, global).setOnce(true);
}

static std::string getOpName(NodeKind kind) {
  return "ascend." + getName(*findMnemonic(kind)).str();
}

static void emitCopy(TileBuilder &builder, Value source, Value target) {
  if (isa<MemRefType>(source.getType()))
    VCopyOp::create(builder, source, target);
  else
    VDupOp::create(builder, source, target);
}

void NestEmitter::emitCompute(NodeId id, Value target) {
  const Node &node = nest[id];
  auto operands = llvm::map_to_vector(
      node.operands, [&](NodeId operand) { return getOperand(operand); });
  switch (node.kind) {
  case NodeKind::Index: {
    unsigned loop = llvm::countr_zero(node.linear.getMask());
    // Along a loop that is not tiled, the last dimension has size 1 and will
    // do.
    int64_t dim = std::min<int64_t>(llvm::find(schedule.active, loop) -
                                        schedule.active.begin(),
                                    std::ssize(schedule.active) - 1);
    VIotaOp::create(builder, builder.get(starts[loop]), dim, target);
    return;
  }
  case NodeKind::Copy:
    return emitCopy(builder, operands[0], target);
  case NodeKind::Reduce:
    VReduceOp::create(builder, cast<ReductionAttr>(node.attribute), operands[0],
                      target);
    return;
  case NodeKind::Cast:
    VCastOp::create(builder, operands[0], target,
                    cast_or_null<RoundingAttr>(node.attribute));
    return;
  case NodeKind::Bitcast:
    VBitcastOp::create(builder, operands[0], target);
    return;
  case NodeKind::Compare:
    VCmpOp::create(builder, cast<ComparisonAttr>(node.attribute), operands[0],
                   operands[1], target);
    return;
  default:
    operands.push_back(target);
    static_cast<OpBuilder &>(builder).create(
        builder.getLoc(), builder.getStringAttr(getOpName(node.kind)),
        operands);
  }
}

void NestEmitter::emitStart(NodeId id, Value target) {
  const Node &node = nest[id];
  if (node.kind == NodeKind::Fold) {
    values[node.operands[0]] = target;
    return emitCopy(builder, getOperand(nest[node.operands[0]].operands[0]),
                    target);
  }
  arith::AtomicRMWKind kind = getCombinerKind(
      cast<ReductionAttr>(node.attribute).getValue(), node.type);
  emitCopy(builder,
           builder.getConstant(arith::getIdentityValueAttr(
               kind, node.type, builder, builder.getLoc())),
           target);
}

void NestEmitter::emitAccumulate(const Step &step) {
  const Node &node = nest[step.index];
  Value total = values.lookup(step.index);
  if (node.kind == NodeKind::Fold)
    return emitCopy(builder, getOperand(node.operands[1]), total);
  Value part = builder.window(getBuffer(step.buffer),
                              getSizes(schedule.masks[step.index]));
  emitCompute(step.index, part);
  constexpr NodeKind kinds[] = {NodeKind::Add, NodeKind::Max, NodeKind::Min};
  std::string name = getOpName(kinds[static_cast<unsigned>(
      cast<ReductionAttr>(node.attribute).getValue())]);
  static_cast<OpBuilder &>(builder).create(
      builder.getLoc(), builder.getStringAttr(name), {total, part, total});
}

void NestEmitter::emitPass(size_t scope, size_t loop) {
  if (loop == nest.loops.size())
    return emitScope(scope);
  if (!nest.loops[loop].isReduction)
    return emitPass(scope, loop + 1);
  builder.forTiles(nest.loops[loop].size, nest.loops[loop].size,
                   schedule.tiles[loop], [&](Index start, Index size) {
                     starts[loop] = start;
                     sizes[loop] = size;
                     emitPass(scope, loop + 1);
                   });
  starts[loop] = 0;
  sizes[loop] = schedule.tiles[loop];
}

void NestEmitter::emitStep(const Step &step) {
  switch (step.kind) {
  case Kind::Fetch:
    return emitFetch(step);
  case Kind::Store:
    return emitStore(step);
  case Kind::Pass:
    return emitPass(step.index, 0);
  case Kind::Accumulate:
    return emitAccumulate(step);
  case Kind::Pack: {
    const Nest::Store &store = nest.stores[step.index];
    return emitTranspose(
        schedule.getBox(store.linear, {}, nest[store.node].type),
        packed[step.index] = getBuffer(step.buffer), getOperand(store.node),
        store.linear.getMask(),
        /*intoBox=*/true);
  }
  default:
    break;
  }
  const Node &node = nest[step.index];
  uint32_t mask = schedule.masks[step.index];
  Value buffer = getBuffer(step.buffer), target;
  {
    // A window of UB may be needed after the vector function has ended.
    OpBuilder::InsertionGuard guard(builder);
    if (function && getSpace(buffer.getType()) == MemorySpace::UB)
      builder.setInsertionPoint(function);
    target = builder.window(buffer, getSizes(mask));
  }
  if (step.kind == Kind::Unpack)
    emitTranspose(schedule.getBox(node.linear, node.axes, node.type),
                  values.lookup(step.index), target, mask, /*intoBox=*/false);
  else if (step.kind == Kind::Start)
    emitStart(step.index, target);
  else
    emitCompute(step.index, target);
  values[step.index] = target;
}

void NestEmitter::emitSteps(ArrayRef<Step> steps) {
  auto endFunction = [&] {
    if (function)
      builder.setInsertionPointAfter(std::exchange(function, nullptr));
  };
  for (const Step &step : steps) {
    if (!step.isOnVectorUnit()) {
      endFunction();
    } else if (!function && builder.chip.vector.registers) {
      function = VFuncOp::create(builder);
      builder.createBlock(&function->getRegion(0));
    }
    emitStep(step);
  }
  endFunction();
}

SmallVector<int64_t> getTileGrid(const Nest &nest, ArrayRef<int64_t> tiles) {
  SmallVector<int64_t> grid;
  for (auto [loop, tile] : llvm::zip_equal(nest.loops, tiles))
    grid.push_back(loop.isReduction ? 1 : ceilDiv(loop.size, tile));
  return grid;
}

void emitNest(TileBuilder &builder, const Nest &nest, ArrayRef<int64_t> tiles,
              Index core, int64_t cores) {
  NestSchedule schedule(nest, tiles, builder.chip);
  SmallVector<int64_t> grid = getTileGrid(nest, tiles);
  // Cores share as few of the outer loops as balance them. Plain inner loops
  // spare the scalar unit its divisions.
  constexpr double imbalance = 1.01;
  auto getMostTiles = [&](size_t shared) {
    return ceilDiv(computeProduct(ArrayRef(grid).take_front(shared)), cores) *
           computeProduct(ArrayRef(grid).drop_front(shared));
  };
  size_t shared = 1;
  while (getMostTiles(shared) > imbalance * getMostTiles(grid.size()))
    ++shared;
  int64_t count = computeProduct(ArrayRef(grid).take_front(shared)),
          share = ceilDiv(count, cores);
  NestEmitter emitter(builder, schedule);
  Index first = core * share;
  builder.forRange(
      0,
      share * cores == count ? Index(share) : min(Index(count) - first, share),
      1, [&](Index round) {
        SmallVector<Index> place = TileBuilder::delinearize(
                               first + round,
                               ArrayRef(grid).take_front(shared)),
                           starts(grid.size()), sizes(grid.size());
        std::function<void(size_t)> enter = [&](size_t loop) {
          if (loop == grid.size())
            return emitter.emitTile(starts, sizes);
          auto body = [&](Index number) {
            starts[loop] = number * tiles[loop];
            sizes[loop] = TileBuilder::clip(starts[loop], tiles[loop],
                                            nest.loops[loop].size);
            enter(loop + 1);
          };
          loop < shared ? body(place[loop])
                        : builder.forRange(0, grid[loop], 1, body);
        };
        enter(0);
      });
}

} // namespace mlir::ascend
