// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Walks one task of each key, and replays it for the others.

#include "Blocks.h"
#include <bit>

namespace mlir::ascend::sim {

namespace {
/// Folds the loops within a task, and notes how close it comes to its bounds.
struct Observer {
  void beforeOp(const ScalarOp &op) {
    folder.beforeOp(op);
    if (op.opcode != Opcode::CheckBounds)
      return;
    const auto *check =
        llvm::partition_point(checks, [&](const TaskShape::Moving &c) {
          return begin + c.owner + 1 < walker.getPosition();
        });
    if (check == checks.end() ||
        begin + check->owner + 1 != walker.getPosition())
      return;
    auto &[least, most] = block.legalBases[check - checks.begin()];
    least =
        std::max(least, evaluate(Opcode::Sub, check->base, walker.get(op.a)));
    most = std::min(
        most,
        evaluate(Opcode::Sub,
                 evaluate(Opcode::Add, check->base, walker.get(op.c)),
                 evaluate(Opcode::Add, walker.get(op.a), walker.get(op.b))));
  }
  bool atIteration(const Loop &loop, bool isFirst) {
    return folder.atIteration(loop, isFirst);
  }
  void afterLoop(const Loop &loop) { folder.afterLoop(loop); }

  LoopFolder folder;
  const Walker &walker;
  llvm::ArrayRef<TaskShape::Moving> checks;
  uint32_t begin;
  Block &block;
};
} // namespace

static void append(const Program &program, std::vector<Region> &regions,
                   Region region) {
  if (region.getVolume() <= 0)
    return;
  region.normalize();
  // Slots that are used in turn come back after a few others.
  if (llvm::is_contained(llvm::ArrayRef(regions).take_back(kMaxSlots), region))
    return;
  if (regions.empty() || !regions.back().appendRow(
                             region, program.buffers[region.buffer].rowPitch))
    regions.push_back(std::move(region));
  while (regions.size() > 1 && regions.end()[-2].absorb(regions.back()))
    regions.pop_back();
}

/// Adds the accesses of the stretches that the folder is about to skip.
static void appendSkipped(const Program &program, Block &block,
                          const LoopFolder &folder) {
  for (const SampledAccess &access : folder.getAccesses()) {
    int64_t slope = access.slopes[folder.getLevel()];
    Region region = access.region;
    region.offset += slope;
    region.axes.push_back({folder.getMaxRepeats(), slope});
    if (slope)
      append(program, block.footprints[access.shared].regions,
             std::move(region));
  }
}

static size_t findFootprint(const Block &block, uint32_t instruction) {
  return llvm::partition_point(block.footprints,
                               [&](const Block::Footprint &f) {
                                 return f.instruction < instruction;
                               }) -
         block.footprints.begin();
}

static int64_t getBaseBytes(const BlockStore &store,
                            const TaskShape::Moving &offset) {
  return getByteSize(
      store.program.getElement(*store.table.getGlobalOperand(offset.owner)),
      offset.base);
}

void BlockRecorder::summarize(Block &block, const Walker &walker) {
  block.counts = block.trace.countCosted(store.costedInstructions.size());
  llvm::SmallDenseMap<unsigned, double, 32> balance;
  for (auto [index, count] : block.counts) {
    const CostedInstruction &costed = store.costedInstructions[index];
    if (store.table.getGlobalOperand(costed.index))
      block.footprints[findFootprint(block, costed.index)].bytes +=
          count * costed.cost.bytes;
    if (costed.kind >= WorkKind::CrossCoreSet)
      block.crossCoreCounts.emplace_back(index, count);
    if (costed.kind == WorkKind::SetFlag || costed.kind == WorkKind::WaitFlag)
      balance[costed.flag] += costed.kind == WorkKind::SetFlag ? count : -count;
  }
  std::vector<double> weights = block.trace.getWeights();
  for (const Step &step : store.foldsInStep ? llvm::ArrayRef(block.trace.steps)
                                            : llvm::ArrayRef<Step>())
    if (const CostedInstruction &flag = store.costedInstructions[step.costed];
        flag.kind >= WorkKind::CrossCoreSet && weights[step.sample] > 1)
      block.skippedSignals[flag.flag] +=
          (weights[step.sample] - 1) *
          (flag.kind == WorkKind::CrossCoreSet ? 1 : -1);
  block.isBalanced =
      llvm::all_of(balance, [](auto &entry) { return entry.second == 0; });
  for (auto [footprint, offset] :
       llvm::zip_equal(block.footprints, shape.offsets)) {
    std::vector<Region> &regions = footprint.regions;
    // A second read of a region would count as another core that waits for its
    // miss.
    llvm::stable_sort(regions, [](const Region &a, const Region &b) {
      return a.offset < b.offset;
    });
    regions.erase(llvm::unique(regions), regions.end());
    for (Region &region : regions)
      region.offset -= getBaseBytes(store, offset);
  }
  for (const TaskShape::Moving &result : shape.results)
    block.results.push_back(
        evaluate(Opcode::Sub, walker.get(result.owner), result.base));
}

std::optional<Block> BlockRecorder::walk(Walker &walker) {
  Block block;
  block.legalBases.assign(shape.checks.size(), {INT64_MIN, INT64_MAX});
  for (const TaskShape::Moving &offset : shape.offsets)
    block.footprints.push_back({offset.owner});
  Observer observer{{store.program, store.periods, store.costedInstructions,
                     walker, block.trace},
                    walker,
                    shape.checks,
                    begin,
                    block};
  LoopFolder &folder = observer.folder;
  if (store.foldsInStep)
    folder.keepInStep();
  walker.confine(begin, end);
  for (Walker::Stop stop;
       (stop = walker.advance(observer)) != Walker::Stop::Done;) {
    if (stop == Walker::Stop::Fault || --store.stepsLeft < 0)
      return std::nullopt;
    if (stop == Walker::Stop::Paused) {
      appendSkipped(store.program, block, folder);
      folder.skip(folder.getMaxRepeats());
      continue;
    }
    const Operand *global =
        store.table.getGlobalOperand(walker.getInstructionIndex());
    Step step{store.table.get(walker, folder.getSlopes()), global != nullptr,
              folder.getSample()};
    if (step.costed == CostTable::kBadFlag)
      return std::nullopt;
    block.trace.steps.push_back(step);
    if (!global)
      continue;
    auto footprint = static_cast<uint32_t>(
        findFootprint(block, walker.getInstructionIndex()));
    Region region = getRegion(store.program, walker, *global);
    folder.noteAccess(*global, {region, {}, footprint});
    append(store.program, block.footprints[footprint].regions,
           std::move(region));
  }
  block.trailingOps = walker.takeOpCount();
  summarize(block, walker);
  return block;
}

bool BlockRecorder::fits(const Block &block) const {
  return llvm::all_of(
      llvm::zip_equal(shape.checks, block.legalBases), [](auto pair) {
        auto &[check, legal] = pair;
        return legal.first <= check.base && check.base <= legal.second;
      });
}

Task BlockRecorder::run(Walker &walker, bool setsAll) {
  const Block *&known = byKey[shape.start(walker)];
  if (known && fits(*known) && !setsAll) {
    walker.takeOpCount();
    for (auto [result, value] : llvm::zip_equal(shape.results, known->results))
      walker.set(result.owner, evaluate(Opcode::Add, result.base, value));
  } else if (known && fits(*known)) {
    walker.confine(begin, end);
    Walker::Stop stop = Walker::Stop::Instruction;
    while (stop == Walker::Stop::Instruction)
      stop = walker.advance(NoObserver());
    walker.takeOpCount();
    if (stop == Walker::Stop::Fault)
      return {};
  } else if (std::optional<Block> block = walk(walker)) {
    Block &added = store.blocks.emplace_back(std::move(*block));
    uint64_t hash = 0;
    for (auto [costed, count] : added.counts)
      hash = mixHash(mixHash(hash, costed), std::bit_cast<uint64_t>(count));
    const Block *first =
        store.firstBlocks.try_emplace(hash, &added).first->second;
    added.firstEqual = first->trace == added.trace ? first : &added;
    known = &added;
  } else {
    return {};
  }
  walker.addOpCount(known->trailingOps);
  Task task{known};
  for (const TaskShape::Moving &offset : shape.offsets)
    task.bases.push_back(getBaseBytes(store, offset));
  return task;
}

} // namespace mlir::ascend::sim
