// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders the nodes of a nest for given tile sizes, and gives them buffers.

#include "NestSchedule.h"
#include "Kernels/Nest/NestRecipes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;
using Kind = NestSchedule::Step::Kind;

static int64_t padRow(int64_t size, Type element) {
  return roundUp(size, getC0(getElementKind(element)));
}

SmallVector<int64_t> Box::getBufferShape(Type element) const {
  auto shape =
      llvm::map_to_vector(dims, [](const Dim &dim) { return dim.extent; });
  shape.back() = padRow(shape.back(), element);
  return shape;
}

Box NestSchedule::getBox(const LinearIndex &linear, ArrayRef<Axis> axes,
                         Type element) const {
  Box box;
  size_t numLoops = nest.loops.size(), last = numLoops - 1;
  auto addDim = [&](ArrayRef<int64_t> steps, int64_t stride, const Axis *axis) {
    Box::Dim dim{SmallVector<int64_t, 6>(steps), stride, 1, 1, axis};
    for (auto [step, tile] : llvm::zip_equal(steps, tiles))
      dim.extent += step * (tile - 1);
    box.dims.push_back(dim);
  };
  for (unsigned loop : active) {
    SmallVector<int64_t> steps(numLoops);
    steps[loop] = 1;
    if (linear.coefficients[loop])
      addDim(steps, linear.coefficients[loop], nullptr);
  }
  for (const Axis &axis : axes)
    addDim(axis.index.coefficients, axis.stride, &axis);
  llvm::stable_sort(box.dims, [](const Box::Dim &a, const Box::Dim &b) {
    return a.globalStride > b.globalStride;
  });
  // A transfer moves rows, so without a contiguous one each element is a row.
  bool hasLastLoop = llvm::any_of(
      box.dims, [&](const Box::Dim &dim) { return dim.steps[last]; });
  if (!hasLastLoop || box.dims.back().globalStride != 1)
    addDim(SmallVector<int64_t>(numLoops), 1, nullptr);

  box.loopStrides.resize(numLoops);
  for (auto [dim, stride] :
       llvm::zip_equal(box.dims, computeStrides(box.getBufferShape(element)))) {
    dim.localStride = stride;
    for (auto [total, step] : llvm::zip_equal(box.loopStrides, dim.steps))
      total += step * stride;
  }
  box.isDirect = llvm::all_of(active, [&](unsigned loop) {
    int64_t stride = box.loopStrides[loop];
    return loop == last ? stride <= 1 || tiles[loop] == 1
                        : stride == padRow(stride, element);
  });
  return box;
}

bool NestSchedule::needsPack(size_t index) const {
  return nest.stores[index].linear.coefficients.back() > 1 && tiles.back() > 1;
}

void NestSchedule::require(NodeId id, size_t pass) {
  const Node &node = nest[id];
  size_t scope = levels[id] == 2 ? pass : levels[id];
  if (node.isScalar() || placed[id] == scope ||
      (node.kind == Carry && placed[id]))
    return;
  for (NodeId operand : node.operands)
    require(operand, pass);
  placed[id] = scope;
  bool isFetched =
      node.kind == Load || node.kind == Product || node.kind == Gather;
  scopes[scope].push_back({isFetched ? Kind::Fetch : Kind::Compute, id});
  if (isFetched && node.kind != Gather &&
      !(node.kind == Product && productIsInUB) &&
      !getBox(node.linear, node.axes, node.type).isDirect)
    scopes[scope].push_back({Kind::Unpack, id});
}

/// Reductions that do not depend on each other share a pass over the data.
void NestSchedule::addPasses() {
  std::vector<unsigned> depths;
  for (const Node &node : nest.nodes) {
    unsigned depth = 0;
    for (NodeId operand : node.operands)
      depth = std::max(depth, depths[operand]);
    depths.push_back(depth + (node.kind == Reduce || node.kind == Fold));
  }
  for (unsigned depth = 1; depth <= *llvm::max_element(depths); ++depth) {
    size_t pass = scopes.size();
    scopes.emplace_back();
    auto reductions = llvm::filter_to_vector(
        llvm::seq<NodeId>(nest.nodes.size()), [&](NodeId id) {
          return depths[id] == depth &&
                 (nest[id].kind == Reduce || nest[id].kind == Fold);
        });
    for (NodeId id : reductions) {
      if (nest[id].kind == Fold) {
        require(nest[nest[id].operands[0]].operands[0], pass);
        placed[nest[id].operands[0]] = kEachTile;
      }
      scopes[kEachTile].push_back({Kind::Start, id});
    }
    for (NodeId id : reductions)
      require(nest[id].operands.back(), pass);
    for (NodeId id : reductions) {
      scopes[pass].push_back({Kind::Accumulate, id});
      placed[id] = kEachTile;
    }
    scopes[kEachTile].push_back({Kind::Pass, static_cast<uint32_t>(pass)});
  }
}

void NestSchedule::addStores() {
  size_t pass = scopes.size();
  auto getScope = [&](const Nest::Store &store) {
    return hasPasses && (store.linear.getMask() & nest.getReductionMask())
               ? pass
               : kEachTile;
  };
  if (llvm::any_of(nest.stores, [&](const Nest::Store &store) {
        return getScope(store) == pass;
      }))
    scopes.emplace_back();
  for (const Nest::Store &store : nest.stores)
    require(store.node, pass);
  for (Kind kind : {Kind::Pack, Kind::Store})
    for (auto [index, store] : llvm::enumerate(nest.stores))
      if (kind == Kind::Store || needsPack(index))
        scopes[getScope(store)].push_back({kind, static_cast<uint32_t>(index)});
  if (pass < scopes.size())
    scopes[kEachTile].push_back({Kind::Pass, static_cast<uint32_t>(pass)});
}

SmallVector<NodeId, 3> NestSchedule::getReads(const Step &step) const {
  switch (step.kind) {
  case Kind::Pass:
  case Kind::Unpack:
    return {};
  case Kind::Pack:
  case Kind::Store:
    return {nest.stores[step.index].node};
  case Kind::Start:
    return nest[step.index].kind == Fold
               ? nest[nest[step.index].operands[0]].operands
               : SmallVector<NodeId, 3>();
  default:
    return nest[step.index].operands;
  }
}

bool NestSchedule::isReadInOtherScope(NodeId node, size_t scope) const {
  // What a pass computes, the next computes anew.
  if (scope > kEachTile)
    return false;
  return llvm::any_of(llvm::drop_begin(scopes, scope + 1),
                      [&](ArrayRef<Step> steps) {
                        return llvm::any_of(steps, [&](const Step &step) {
                          return llvm::is_contained(getReads(step), node);
                        });
                      });
}

int NestSchedule::addBuffer(NodeId node, MemorySpace space, bool rotates) {
  auto shape = llvm::map_to_vector(active, [&](unsigned loop) {
    return (masks[node] >> loop) & 1 ? tiles[loop] : 1;
  });
  shape.back() = padRow(shape.back(), nest[node].type);
  buffers.push_back({shape, nest[node].type, space, rotates, masks[node]});
  return static_cast<int>(buffers.size()) - 1;
}

/// Reuses the buffers and registers that only the vector unit touches.
class NestSchedule::Temporaries {
public:
  Temporaries(NestSchedule &schedule, ArrayRef<Step> steps)
      : schedule(schedule), steps(steps) {}

  /// Registers do not outlive a run of vector instructions.
  void endVectorFunction() {
    llvm::erase_if(free, [&](int buffer) {
      return buffers[buffer].space == MemorySpace::Reg;
    });
    registers = 0;
  }
  /// The buffer for the node that the step at `position` computes.
  int take(NodeId id, size_t position, ArrayRef<size_t> readers);

private:
  bool areOnVectorUnit(size_t begin, size_t end) const {
    return llvm::all_of(steps.slice(begin, end - begin),
                        std::mem_fn(&Step::isOnVectorUnit));
  }

  NestSchedule &schedule;
  std::vector<Buffer> &buffers = schedule.buffers;
  ArrayRef<Step> steps;
  SmallVector<int> free;
  /// The last reader of each buffer that is in use.
  SmallVector<std::pair<size_t, int>> busy;
  int64_t registers = 0;
};

int NestSchedule::Temporaries::take(NodeId id, size_t position,
                                    ArrayRef<size_t> readers) {
  // An elementwise instruction may write over an operand that it ends.
  bool worksInPlace =
      steps[position].kind == Kind::Compute && schedule.nest[id].kind != Reduce;
  llvm::erase_if(busy, [&](std::pair<size_t, int> use) {
    auto [lastReader, buffer] = use;
    bool hasEnded = lastReader < position + worksInPlace;
    if (hasEnded && (buffers[buffer].space == MemorySpace::UB ||
                     areOnVectorUnit(lastReader, position)))
      free.push_back(buffer);
    return hasEnded;
  });
  auto takesElementwise = [&](size_t reader) {
    return steps[reader].kind != Kind::Pack &&
           (schedule.masks[steps[reader].index] & ~schedule.masks[id]) == 0;
  };
  // One register is left for the expansion.
  bool streams = worksInPlace &&
                 registers + 1 < schedule.chip.vector.registers &&
                 areOnVectorUnit(position, readers.back() + 1) &&
                 llvm::all_of(readers, takesElementwise);
  int buffer = schedule.addBuffer(
      id, streams ? MemorySpace::Reg : MemorySpace::UB, false);
  auto *match = llvm::find_if(free, [&](int other) {
    const Buffer &a = buffers[other], &b = buffers.back();
    return a.mask == b.mask && a.element == b.element && a.space == b.space;
  });
  if (match != free.end()) {
    buffers.pop_back();
    buffer = *match;
    free.erase(match);
  } else {
    registers += streams;
  }
  busy.emplace_back(readers.back(), buffer);
  return buffer;
}

/// Only what the vector unit alone touches is reused: sharing a buffer with a
/// transfer would tie the two pipes together.
void NestSchedule::assignBuffers(size_t scope) {
  MutableArrayRef<Step> steps = scopes[scope];
  DenseMap<NodeId, SmallVector<size_t, 2>> readers;
  for (auto [position, step] : llvm::enumerate(steps))
    for (NodeId read : getReads(step))
      readers[read].push_back(position);
  Temporaries temporaries(*this, steps);
  bool repeats = scope != kOnce;

  for (auto [position, step] : llvm::enumerate(steps)) {
    if (!step.isOnVectorUnit())
      temporaries.endVectorFunction();
    if (step.kind == Kind::Pass || step.kind == Kind::Store)
      continue;
    NodeId id =
        step.kind == Kind::Pack ? nest.stores[step.index].node : step.index;
    const Node &node = nest[id];
    if (step.kind == Kind::Pack ||
        (step.kind == Kind::Fetch && node.kind != Gather)) {
      if (step.kind == Kind::Fetch && node.kind == Product && productIsInUB)
        continue;
      Box box = step.kind == Kind::Pack
                    ? getBox(nest.stores[step.index].linear, {}, node.type)
                    : getBox(node.linear, node.axes, node.type);
      step.buffer = static_cast<int>(buffers.size());
      buffers.push_back(
          {box.getBufferShape(node.type), node.type, MemorySpace::UB, repeats});
      continue;
    }
    if (step.kind == Kind::Accumulate && node.kind == Fold)
      continue;

    ArrayRef<size_t> reads = step.kind == Kind::Accumulate
                                 ? ArrayRef(position)
                                 : ArrayRef(readers[id]);
    bool isShared =
        step.kind == Kind::Fetch || llvm::any_of(reads, [&](size_t reader) {
          return !steps[reader].isOnVectorUnit();
        });
    if (isShared || step.kind == Kind::Start || reads.empty() ||
        isReadInOtherScope(id, scope)) {
      step.buffer = addBuffer(id, MemorySpace::UB,
                              isShared && repeats && step.kind != Kind::Start);
      continue;
    }
    step.buffer = temporaries.take(id, position, reads);
  }
}

NestSchedule::NestSchedule(const Nest &nest, ArrayRef<int64_t> tileSizes,
                           const Chip &chip, bool isPartial, bool productIsInUB)
    : nest(nest), tiles(tileSizes), masks(nest.getMasks()),
      productIsInUB(productIsInUB), chip(chip), placed(nest.nodes.size()) {
  uint32_t tiled = 0, reduction = nest.getReductionMask();
  for (auto [loop, tile] : llvm::enumerate(tiles)) {
    if (tile > 1 || loop + 1 == tiles.size())
      active.push_back(loop);
    tiled |= static_cast<uint32_t>(isPartial || tile < nest.loops[loop].size)
             << loop;
  }
  hasPasses = tiled & reduction;
  for (auto [node, mask] : llvm::zip_equal(nest.nodes, masks)) {
    unsigned level = mask & tiled & reduction
                         ? 2
                         : (mask & tiled) != 0 || node.kind == Product;
    for (NodeId operand : node.operands)
      level = std::max(level, levels[operand]);
    levels.push_back(
        hasPasses && (node.kind == Reduce || node.kind == Fold) ? 1 : level);
  }
  if (hasPasses)
    addPasses();
  addStores();
  for (size_t scope = 0; scope < scopes.size(); ++scope) {
    // Loads go first, so that they overlap with the work on the tile before.
    std::stable_partition(
        scopes[scope].begin(), scopes[scope].end(), [&](const Step &step) {
          return step.kind == Kind::Fetch && nest[step.index].operands.empty();
        });
    assignBuffers(scope);
  }
}

int64_t NestSchedule::getBytes() const {
  int64_t bytes = 0;
  // In a vector function the temporaries are registers.
  for (NodeId id = 0; id < nest.nodes.size() && !chip.vector.registers; ++id)
    for (const Recipe &recipe : findRecipes(nest, id, masks, tiles, chip))
      bytes = std::max(bytes, recipe.getScratchBytes(tiles));
  for (const Buffer &buffer : buffers)
    if (buffer.space == MemorySpace::UB)
      bytes += computeProduct(buffer.shape) *
               getByteSize(getElementKind(buffer.element)) *
               (buffer.rotates ? 2 : 1);
  return bytes;
}

/// Spends `elements` on the loops: rows first, then what must be kept together.
static SmallVector<int64_t>
distribute(const Nest &nest, ArrayRef<int64_t> limits, int64_t elements) {
  // Rows of this many elements use whole requests in any type.
  constexpr int64_t kGoodRow = 256, kBlockRow = 32;
  SmallVector<int64_t> tiles(limits.size(), 1);
  size_t last = tiles.size() - 1;
  bool isSequential = nest.has(Fold);
  auto grow = [&](size_t loop, int64_t cap, bool isRow) {
    if (isSequential && nest.loops[loop].isReduction)
      return;
    int64_t size =
        std::clamp<int64_t>(elements / (computeProduct(tiles) / tiles[loop]), 1,
                            std::min(cap, limits[loop]));
    // Equal parts leave no short tile at the end.
    int64_t even = ceilDiv(limits[loop], ceilDiv(limits[loop], size));
    int64_t unit = !isRow              ? 1
                   : size >= kGoodRow  ? kGoodRow
                   : size >= kBlockRow ? kBlockRow
                                       : 1;
    if (size < limits[loop])
      size = roundUp(even, unit) <= size ? roundUp(even, unit)
                                         : size / unit * unit;
    tiles[loop] = std::max(tiles[loop], size);
  };

  // A transposed access has its rows along another loop than the last.
  SetVector<size_t> otherRows;
  auto noteRows = [&](LinearIndex linear, ArrayRef<Axis> axes) {
    for (const Axis &axis : axes)
      linear.add(axis.index, axis.stride);
    if (const int64_t *unit = llvm::find(linear.coefficients, 1);
        linear.coefficients.back() > 1 && unit != linear.coefficients.end())
      otherRows.insert(unit - linear.coefficients.begin());
  };
  for (const Node &node : nest.nodes)
    if (node.kind == Load)
      noteRows(node.linear, node.axes);
  for (const Nest::Store &store : nest.stores)
    noteRows(store.linear, {});

  grow(last,
       otherRows.empty() ? kGoodRow : std::max<int64_t>(1, std::sqrt(elements)),
       true);
  for (size_t loop : otherRows)
    grow(loop, kGoodRow, true);
  for (bool onlyReductions : {true, false})
    for (size_t loop = tiles.size(); loop-- > 0;)
      if (nest.loops[loop].isReduction || !onlyReductions)
        grow(loop, INT64_MAX, loop == last || otherRows.contains(loop));
  return tiles;
}

SmallVector<int64_t> chooseTiles(const Nest &nest, int64_t elements,
                                 int64_t bytes, const Chip &chip,
                                 ArrayRef<int64_t> given, bool productIsInUB) {
  SmallVector<int64_t> limits(given);
  for (const Nest::Loop &loop : ArrayRef(nest.loops).drop_front(limits.size()))
    limits.push_back(loop.size);
  // Reducing in one pass spares reading the data again, if UB allows it.
  int64_t reduced = 1;
  for (const Nest::Loop &loop : nest.loops)
    reduced *= loop.isReduction && !nest.has(Fold) ? loop.size : 1;
  elements = std::min(std::max(elements, reduced), bytes);
  while (true) {
    SmallVector<int64_t> tiles = distribute(nest, limits, elements);
    int64_t needed =
        NestSchedule(nest, tiles, chip, !given.empty(), productIsInUB)
            .getBytes();
    int64_t used = computeProduct(tiles);
    if (needed <= bytes || used == 1)
      return tiles;
    elements = std::clamp<int64_t>(used * bytes / needed, 1, used - 1);
  }
}

} // namespace mlir::ascend
