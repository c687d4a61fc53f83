// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders the nodes of a nest for given tile sizes, and gives them buffers.

#include "NestSchedule.h"
#include "Kernels/Nest/NestRecipes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;
using Kind = NestSchedule::Step::Kind;

bool NestSchedule::spreadsWithinRow(NodeId id) const {
  if (nest[id].kind != Copy)
    return false;
  uint32_t row = masks[nest[id].operands[0]] & nest.getRowMask();
  return row && row != (masks[id] & nest.getRowMask());
}

bool NestSchedule::isHoisted(NodeId id) const {
  return nest[id].kind != Carry && levels[id] < 2 &&
         (masks[id] & tiled & (levels[id] ? nest.getReductionMask() : tiled));
}

bool NestSchedule::isElementwise(const Step &step) const {
  return step.kind == Kind::Compute &&
         !llvm::is_contained({Reduce, Lookup, Scan}, nest[step.index].kind) &&
         !spreadsWithinRow(step.index);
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
  scopes[scope].push_back({node.isFetched() ? Kind::Fetch : Kind::Compute, id});
  bool isBoxed = node.kind == Load || (node.kind == Product && !productIsInUB);
  if (isBoxed ? !layout.getBox(node).isDirect
              : node.kind == Table && node.attribute)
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
  for (const Nest::Store &store : nest.stores) {
    require(store.node, pass);
    require(store.offsets.value_or(store.node), pass);
  }
  for (Kind kind : {Kind::FetchGaps, Kind::Pack, Kind::Store})
    for (auto [index, store] : llvm::enumerate(nest.stores))
      if (kind == Kind::Store ? !nest.joinedRow || index == 0
                              : needsPack(index) && (kind == Kind::Pack ||
                                                     getBox(index).hasGaps))
        scopes[getScope(store)].push_back({kind, static_cast<uint32_t>(index)});
  for (auto [id, node] : llvm::enumerate(nest.nodes))
    if (node.kind == Scan && hasPasses)
      scopes[kEachTile].push_back({Kind::Start, static_cast<NodeId>(id)});
  if (pass < scopes.size())
    scopes[kEachTile].push_back({Kind::Pass, static_cast<uint32_t>(pass)});
}

SmallVector<NodeId, 3> NestSchedule::getReads(const Step &step) const {
  switch (step.kind) {
  case Kind::Pass:
  case Kind::Unpack:
  case Kind::FetchGaps:
    return {};
  case Kind::Pack:
  case Kind::Store: {
    const Nest::Store &store = nest.stores[step.index];
    if (store.offsets)
      return {store.node, *store.offsets};
    // A store from a box reads only that.
    return step.kind == Kind::Store && needsPack(step.index)
               ? SmallVector<NodeId, 3>()
               : SmallVector<NodeId, 3>{store.node};
  }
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
  buffers.push_back({layout.getBufferShape(masks[node], nest[node].type),
                     nest[node].type, space, rotates, masks[node]});
  return static_cast<int>(buffers.size()) - 1;
}

/// The buffer of a step that fills a box, or a table.
int NestSchedule::addBoxBuffer(const Step &step, bool rotates) {
  auto number = static_cast<int>(buffers.size());
  if (step.kind == Kind::Pack || step.kind == Kind::FetchGaps) {
    auto [known, isNew] =
        boxBuffers.try_emplace(nest.joinedRow ? 0 : step.index, number);
    Type element = nest[nest.stores[step.index].node].type;
    if (isNew)
      buffers.push_back({getBox(step.index).getBufferShape(element), element,
                         MemorySpace::UB, rotates});
    return known->second;
  }
  const Node &node = nest[step.index];
  SmallVector<int64_t> shape =
      node.operands.empty()
          ? layout.getBox(node).getBufferShape(node.type)
          : layout.getBufferShape(masks[step.index], node.type);
  if (!node.operands.empty())
    shape.back() = roundUp(node.axes[0].size, shape.back());
  bool widens = step.kind == Kind::Unpack;
  buffers.push_back(
      {shape, widens ? cast<TypeAttr>(node.attribute).getValue() : node.type,
       MemorySpace::UB, rotates && !widens});
  return number;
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
  bool worksInPlace = schedule.isElementwise(steps[position]);
  llvm::erase_if(busy, [&](std::pair<size_t, int> use) {
    auto [lastReader, buffer] = use;
    bool hasEnded = lastReader < position + worksInPlace;
    if (hasEnded && (buffers[buffer].space == MemorySpace::UB ||
                     areOnVectorUnit(lastReader, position)))
      free.push_back(buffer);
    return hasEnded;
  });
  auto takesElementwise = [&](size_t reader) {
    const Step &step = steps[reader];
    return step.kind != Kind::Pack &&
           (step.kind != Kind::Compute || schedule.isElementwise(step) ||
            schedule.nest[step.index].kind == Reduce) &&
           (schedule.masks[step.index] & ~schedule.masks[id]) == 0;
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
    if (step.kind == Kind::Pack || step.kind == Kind::FetchGaps) {
      step.buffer = addBoxBuffer(step, repeats);
      continue;
    }
    NodeId id = step.index;
    const Node &node = nest[id];
    if (node.kind == Table ||
        (step.kind == Kind::Fetch && node.kind != Gather)) {
      if (node.kind != Product || !productIsInUB)
        step.buffer = addBoxBuffer(step, repeats);
      continue;
    }
    if (step.kind == Kind::Start && node.kind == Scan) {
      step.buffer = static_cast<int>(buffers.size());
      buffers.push_back({layout.getBufferShape(
                             masks[id] & ~nest.getReductionMask(), node.type),
                         node.type});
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

void NestSchedule::findLevels(bool isPartial) {
  for (auto [loop, tile] : llvm::enumerate(layout.tiles))
    tiled |= static_cast<uint32_t>(isPartial || tile < nest.loops[loop].size)
             << loop;
  uint32_t passes = tiled & nest.getReductionMask();
  hasPasses = passes;
  for (auto [node, mask] : llvm::zip_equal(nest.nodes, masks)) {
    // The others change from tile to tile only if their operands do.
    bool knowsPlace = node.isFetched() ||
                      llvm::is_contained({Index, Carry, Scan}, node.kind) ||
                      node.linear.runsBackwards();
    unsigned level = !knowsPlace ? 0
                     : mask & passes
                         ? 2
                         : (mask & tiled) || node.kind == Product ||
                               (isPartial && !node.linear.symbols.empty());
    for (NodeId operand : node.operands)
      level = std::max(level, levels[operand]);
    levels.push_back(
        hasPasses && (node.kind == Reduce || node.kind == Fold) ? 1 : level);
  }
}

NestSchedule::NestSchedule(const Nest &given, ArrayRef<int64_t> tiles,
                           const Chip &chip, bool isPartial, bool productIsInUB)
    : layout(given, tiles, chip),
      placedNest(given.has(Lookup) ? std::optional(placeLookups(given, layout))
                                   : std::nullopt),
      nest(placedNest ? *placedNest : given), masks(nest.getMasks()),
      productIsInUB(productIsInUB), chip(chip), placed(nest.nodes.size()) {
  findLevels(isPartial);
  if (hasPasses)
    addPasses();
  addStores();
  for (size_t scope = 0; scope < scopes.size(); ++scope) {
    // Loads go first, so that they overlap with the work on the tile before.
    std::stable_partition(scopes[scope].begin(), scopes[scope].end(),
                          [&](const Step &step) {
                            return step.kind == Kind::FetchGaps ||
                                   (step.kind == Kind::Fetch &&
                                    nest[step.index].operands.empty());
                          });
    assignBuffers(scope);
  }
}

int64_t NestSchedule::getBytes() const {
  int64_t bytes = 0;
  // In a vector function the temporaries are registers.
  for (NodeId id = 0; id < nest.nodes.size() && !chip.vector.registers; ++id)
    for (const Recipe &recipe :
         findRecipes(nest, id, masks, layout.tiles, chip))
      bytes = std::max(
          bytes, recipe.getScratchBytes(getRecipeShape(nest, layout.tiles)));
  for (const Buffer &buffer : buffers)
    if (buffer.space == MemorySpace::UB)
      bytes += getByteSize(getElementKind(buffer.element),
                           computeProduct(buffer.shape)) *
               (buffer.rotates ? 2 : 1);
  return bytes;
}

} // namespace mlir::ascend
