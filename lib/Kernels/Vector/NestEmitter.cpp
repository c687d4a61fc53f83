// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tile code of a scheduled nest.

#include "NestEmitter.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using Kind = NestSchedule::Step::Kind;

NestEmitter::NestEmitter(TileBuilder &builder, const NestSchedule &schedule)
    : builder(builder), schedule(schedule), layout(schedule.layout),
      nest(schedule.nest), starts(nest.loops.size()),
      sizes(layout.tiles.begin(), layout.tiles.end()) {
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

Value NestEmitter::getOperand(NodeId id) {
  const Node &node = nest[id];
  if (node.kind == NodeKind::Constant)
    return builder.getConstant(cast<TypedAttr>(node.attribute));
  if (node.kind == NodeKind::Table)
    return flatten(values.lookup(id));
  if (node.kind != NodeKind::Scalar)
    return schedule.isHoisted(id)
               ? builder.window(values.lookup(id), getSizes(schedule.masks[id]))
               : values.lookup(id);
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

static std::string getOpName(NodeKind kind) {
  return "ascend." + getName(*findMnemonic(kind)).str();
}

static void emitCopy(TileBuilder &builder, Value source, Value target) {
  if (isa<MemRefType>(source.getType()))
    VCopyOp::create(builder, source, target);
  else
    VDupOp::create(builder, source, target);
}

void NestEmitter::emitCounter(const Node &node, Value target) {
  unsigned loop = llvm::countr_zero(node.linear.getMask());
  // Along a loop that is not tiled, the last dimension has size 1 and will do.
  int64_t dim =
      std::min<int64_t>(llvm::find(layout.active, loop) - layout.active.begin(),
                        std::ssize(getShape(target)) - 1);
  Index start = node.kind == NodeKind::Index  ? starts[loop]
                : node.linear.runsBackwards() ? Index(1) - sizes[loop]
                                              : 0;
  VIotaOp::create(builder, builder.get(start), dim, target);
}

/// Brent and Kung's scan: sums over pairs, fours and so on, and then back down.
/// That is twice the additions of a plain loop, but few and long instructions.
void NestEmitter::emitScan(NodeId id, Value target) {
  unsigned loop = llvm::countr_zero(nest.getReductionMask());
  size_t dim = llvm::find(layout.active, loop) - layout.active.begin();
  VCopyOp::create(builder, getOperand(nest[id].operands[0]), target);
  auto getRows = [&](Index first, int64_t step, Index count) {
    if (dim == layout.active.size())
      return target;
    SmallVector<int64_t> strides =
        cast<MemRefType>(target.getType()).getStridesAndOffset().first;
    SmallVector<Index> shape = getSizes(schedule.masks[id]);
    shape[dim] = count;
    Index offset = first * std::exchange(strides[dim], strides[dim] * step);
    return builder.view(target, offset, shape, strides);
  };
  Value carry = carries.lookup(id);
  if (carry)
    VAddOp::create(builder, getRows(0, 1, 1), carry, getRows(0, 1, 1));
  auto addEarlier = [&](int64_t first, int64_t distance) {
    if (first >= layout.tiles[loop])
      return;
    Index count =
        (max(sizes[loop] - first, 0) + (2 * distance - 1)) / (2 * distance);
    Value later = getRows(first, 2 * distance, count);
    VAddOp::create(builder, later,
                   getRows(first - distance, 2 * distance, count), later);
  };
  int64_t distance = 1;
  for (; 2 * distance <= layout.tiles[loop]; distance *= 2)
    addEarlier(2 * distance - 1, distance);
  while (distance /= 2)
    addEarlier(3 * distance - 1, distance);
  if (carry)
    VCopyOp::create(builder, getRows(sizes[loop] - 1, 1, 1), carry);
}

void NestEmitter::emitCompute(NodeId id, Value target) {
  if (nest[id].kind == NodeKind::Scan)
    return emitScan(id, target);
  const Node &node = nest[id];
  auto operands = llvm::map_to_vector(
      node.operands, [&](NodeId operand) { return getOperand(operand); });
  switch (node.kind) {
  case NodeKind::Index:
  case NodeKind::Lane:
    return emitCounter(node, target);
  case NodeKind::Lookup:
    VGatherOp::create(builder, operands[0], operands[1], target);
    return;
  case NodeKind::Copy: {
    if (!schedule.spreadsWithinRow(id))
      return emitCopy(builder, operands[0], target);
    uint32_t mask = schedule.masks[id];
    Value source =
        viewByLoops(operands[0], schedule.masks[node.operands[0]], mask);
    VTransposeOp::create(builder, source, viewByLoops(target, mask, mask),
                         llvm::to_vector(llvm::seq(std::ssize(layout.active))));
    return;
  }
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
  if (node.kind == NodeKind::Scan)
    return emitCopy(builder, builder.getConstant(node.type, 0),
                    carries[id] = target);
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
                   layout.tiles[loop], [&](Index start, Index size) {
                     starts[loop] = start;
                     sizes[loop] = size;
                     emitPass(scope, loop + 1);
                   });
  starts[loop] = 0;
  sizes[loop] = layout.tiles[loop];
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
  case Kind::FetchGaps:
  case Kind::Pack:
    return emitPack(step);
  default:
    break;
  }
  const Node &node = nest[step.index];
  uint32_t mask = schedule.masks[step.index] &
                  ~(step.kind == Kind::Start ? nest.getReductionMask() : 0);
  Value buffer = getBuffer(step.buffer), target;
  {
    // A window of UB may be needed after the vector function has ended.
    OpBuilder::InsertionGuard guard(builder);
    if (function && getSpace(buffer.getType()) == MemorySpace::UB)
      builder.setInsertionPoint(function);
    target = node.kind == NodeKind::Table
                 ? buffer
                 : builder.window(buffer, getSizes(mask));
  }
  if (step.kind == Kind::Unpack)
    emitUnpack(step, target);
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
  // A core without a tile needs nothing of what tiles share.
  std::optional<NestEmitter> emitter;
  if (count >= cores)
    emitter.emplace(builder, schedule);
  Index first = core * share;
  builder.forRange(
      0,
      share * cores == count ? Index(share) : min(Index(count) - first, share),
      1, [&](Index round) {
        if (!emitter)
          emitter.emplace(builder, schedule);
        SmallVector<Index> place = TileBuilder::delinearize(
                               first + round,
                               ArrayRef(grid).take_front(shared)),
                           starts(grid.size()), sizes(grid.size());
        std::function<void(size_t)> enter = [&](size_t loop) {
          if (loop == grid.size())
            return emitter->emitTile(starts, sizes);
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
