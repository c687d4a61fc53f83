// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sends rounds of tasks through L2, and picks those that have to be timed.

#include "Rounds.h"
#include "Sim/Program/Flags.h"
#include "llvm/ADT/MapVector.h"
#include <bit>
#include <cmath>

namespace mlir::ascend::sim {

/// The rounds that the pipes need to fill or to drain; more if they are short.
static size_t countUnsteadyRounds(const BlockStore &store) {
  size_t steps = 1;
  for (const Block &block : store.blocks)
    steps = std::max(steps, block.trace.steps.size());
  // The scalar unit runs ahead by a full queue on each of a core's pipes.
  constexpr size_t busyPipes = 4, least = 2, most = 8;
  return std::clamp(busyPipes * store.chip.scalar.queueDepth / steps, least,
                    most);
}

Rounds::Rounds(const BlockStore &store, L2Cache &l2, Traces &traces)
    : store(store), program(store.program), l2(l2), traces(traces),
      placeOf(program.instructions.size()) {
  llvm::BitVector readByCube(program.buffers.size()), readByVector = readByCube;
  std::vector<bool> isOnCube(program.instructions.size());
  for (const ScalarOp &op : program.cube.code)
    if (op.opcode == Opcode::Issue)
      isOnCube[op.result] = true;
  for (uint32_t index = 0; index < program.instructions.size(); ++index) {
    if (const Operand *global = store.table.getGlobalOperand(index)) {
      transfers.push_back(index);
      if (global->reads)
        (isOnCube[index] ? readByCube : readByVector).set(global->buffer);
    }
  }
  // What one kind of core hands to the other is written before it is read.
  std::stable_partition(
      transfers.begin(), transfers.end(), [&](uint32_t index) {
        const Operand *global = store.table.getGlobalOperand(index);
        return global->writes &&
               (isOnCube[index] ? readByVector : readByCube)[global->buffer];
      });
  for (auto [place, index] : llvm::enumerate(transfers))
    placeOf[index] = place;
  regionsOf.resize(transfers.size());
}

/// Counts the cores on each region, and then makes one of neighbours.
void Rounds::joinRegions(std::vector<SharedRegion> &regions) const {
  auto byOffset = [](const SharedRegion &a, const SharedRegion &b) {
    return a.first.offset < b.first.offset;
  };
  if (!llvm::is_sorted(regions, byOffset))
    llvm::stable_sort(regions, byOffset);
  auto compact = [&](auto join) {
    size_t kept = 0;
    for (size_t index = 0; index < regions.size(); ++index) {
      if (kept != index)
        regions[kept] = std::move(regions[index]);
      for (++kept; kept > 1 && join(regions[kept - 2], regions[kept - 1]);)
        --kept;
    }
    regions.resize(kept);
  };
  compact([](SharedRegion &a, const SharedRegion &b) {
    return a.first == b.first && (a.second += b.second);
  });
  compact([](SharedRegion &a, const SharedRegion &b) {
    return a.second == b.second && a.first.absorb(b.first);
  });
}

bool Rounds::add(llvm::ArrayRef<Task> tasks, double maxBytes) {
  Round round{.firstShared =
                  static_cast<uint32_t>(traces.sharedTraffic.size())};
  traces.sharedTraffic.resize(traces.sharedTraffic.size() + transfers.size());
  for (std::vector<SharedRegion> &regions : regionsOf)
    regions.clear();
  round.blocks.reserve(tasks.size());
  for (const Task &task : tasks) {
    round.blocks.push_back(task.block ? task.block->firstEqual : nullptr);
    for (auto [index, base] : llvm::enumerate(task.bases)) {
      const Block::Footprint &footprint = task.block->footprints[index];
      traces.sharedTraffic[round.firstShared + placeOf[footprint.instruction]]
          .bytes += footprint.bytes;
      for (const Region &region : footprint.regions)
        regionsOf[placeOf[footprint.instruction]]
            .emplace_back(region, 1)
            .first.offset += base;
    }
  }
  for (std::vector<SharedRegion> &regions : regionsOf) {
    joinRegions(regions);
    for (const auto &[region, cores] : regions)
      maxBytes -= region.getVolume();
  }
  if (maxBytes < 0)
    return false;
  for (auto [place, regions] : llvm::enumerate(regionsOf)) {
    const Operand &operand = *store.table.getGlobalOperand(transfers[place]);
    AccessMode mode(program.instructions[transfers[place]].work, operand);
    SharedTraffic &shared = traces.sharedTraffic[round.firstShared + place];
    // What bypasses L2 goes to memory each time, however often it is moved.
    double distinct = 0;
    for (const auto &[region, cores] : regions)
      distinct += region.getVolume();
    double scale = mode.bypasses && distinct > 0 ? shared.bytes / distinct : 1;
    for (auto &[region, cores] : regions) {
      Traffic traffic = l2.access(std::move(region), mode);
      traffic.missBytes *= scale;
      traces.traffic[operand.buffer].add(traffic);
      shared.add(traffic, mode.bypasses ? 1 : cores);
    }
  }
  rounds.push_back(std::move(round));
  return true;
}

/// Whether the round leaves every flag as it found it, so that it can be left
/// out.
bool Rounds::isBalanced(const Round &round) const {
  auto count = [&](int core, WorkKind kind, unsigned channel) {
    double total = 0;
    if (core >= 0 && round.blocks[core])
      for (auto [index, times] : round.blocks[core]->crossCoreCounts)
        total += store.costedInstructions[index].kind == kind &&
                         store.costedInstructions[index].flag == channel
                     ? times
                     : 0;
    return total;
  };

  for (int core = 0; core < program.getNumCores(); ++core) {
    const Block *block = round.blocks[core];
    if (!block)
      continue;
    if (!block->isBalanced)
      return false;
    for (auto [index, times] : block->crossCoreCounts) {
      const CostedInstruction &flag = store.costedInstructions[index];
      // Those whom a core would wait for are also those who wait for it.
      WorkKind opposite = flag.kind == WorkKind::CrossCoreSet
                              ? WorkKind::CrossCoreWait
                              : WorkKind::CrossCoreSet;
      for (Sender other :
           getSenders(program, core, flag.instruction->work, flag.flagId))
        if (count(other.core, opposite, other.channel) !=
            count(core, flag.kind, flag.flag))
          return false;
    }
  }
  return true;
}

void Rounds::classifyRounds() {
  auto countCores = [](const Round &round) {
    return round.blocks.size() - llvm::count(round.blocks, nullptr);
  };
  // Shares within a third of each other count as alike, and so do all small
  // ones. A wait for a miss costs less than the miss.
  constexpr double likeRatio = 4.0 / 3, smallShare = 1.0 / 64,
                   waitWeight = 0.25;
  auto getLevel = [&](double part, double whole) {
    return static_cast<int>(part > whole * smallShare
                                ? 1 + std::log(part / smallShare / whole) /
                                          std::log(likeRatio)
                                : 0);
  };
  std::map<std::vector<const Block *>, bool> balanced;
  // The first and the last round hold the code around the loop.
  size_t unsteady = countUnsteadyRounds(store);
  for (size_t index = 1 + unsteady; index + unsteady + 1 < rounds.size();
       ++index) {
    Round &round = rounds[index];
    double bytes = 0, memoryBytes = 0, waitingBytes = 0;
    for (const SharedTraffic &shared :
         llvm::ArrayRef(traces.sharedTraffic)
             .slice(round.firstShared, transfers.size())) {
      bytes += shared.bytes;
      memoryBytes += shared.bytes * shared.getMemoryShare(store.chip);
      waitingBytes += shared.waitingBytes;
    }
    round.load = {.cores = countCores(round),
                  .memoryLevel = getLevel(memoryBytes, bytes),
                  .waitingLevel = getLevel(waitingBytes * waitWeight, bytes)};
    auto [entry, isNew] = balanced.try_emplace(round.blocks);
    if (isNew)
      entry->second = isBalanced(round);
    round.isSteady = entry->second &&
                     countCores(round) == countCores(rounds[index + unsteady]);
  }
}

uint32_t Rounds::getClass(const Block *block, const Load &load) {
  auto [entry, isNew] = classes.try_emplace({block, load}, classes.size());
  if (isNew)
    traces.taskClasses.push_back(block->counts);
  return entry->second;
}

void Rounds::chooseRounds(int64_t period) {
  auto forEachClass = [&](const Round &round, auto visit) {
    llvm::SmallVector<const Block *, 8> seen;
    for (const Block *block : round.blocks)
      if (block && round.isSteady && !llvm::is_contained(seen, block))
        visit(getClass(seen.emplace_back(block), round.load));
  };
  std::vector<unsigned> total, timed;
  for (const Round &round : rounds)
    forEachClass(round, [&](uint32_t index) {
      total.resize(classes.size());
      ++total[index];
    });
  timed.resize(total.size());
  constexpr size_t frequentOneIn = 8;
  size_t often = countUnsteadyRounds(store);
  for (size_t first = 0; first < rounds.size();) {
    // A frequent class is timed more than once, since its error counts more
    // often.
    bool isNeeded = first + period > rounds.size();
    for (const Round &round :
         llvm::ArrayRef(rounds).slice(first).take_front(period)) {
      isNeeded |= !round.isSteady;
      forEachClass(round, [&](uint32_t index) {
        isNeeded |= timed[index] <
                    (total[index] > rounds.size() / frequentOneIn ? often : 1);
      });
    }
    if (isNeeded)
      forEachClass(rounds[first++], [&](uint32_t index) { ++timed[index]; });
    for (int64_t count = 0; count < period && !isNeeded; ++count)
      rounds[first++].isKept = false;
  }
}

/// A round that stands for others gets the traffic of them all.
void Rounds::averageSharedTraffic() {
  std::map<Load, std::pair<std::vector<SharedTraffic>, bool>> byLoad;
  for (const Round &round :
       llvm::make_filter_range(rounds, std::mem_fn(&Round::isSteady))) {
    auto &[sums, hasSkipped] = byLoad[round.load];
    hasSkipped |= !round.isKept;
    sums.resize(transfers.size());
    for (auto [sum, shared] : llvm::zip(
             sums, llvm::drop_begin(traces.sharedTraffic, round.firstShared)))
      sum.add(shared, /*scale=*/1);
  }
  for (const Round &round : rounds)
    if (round.isSteady && round.isKept && byLoad[round.load].second)
      llvm::copy(byLoad[round.load].first,
                 traces.sharedTraffic.begin() + round.firstShared);
}

/// Short tiles at the edges fall to other cores in each round, which makes all
/// cores differ. So the timeline gives them to the same few.
void Rounds::gatherRareBlocks(Round &round) const {
  llvm::SmallMapVector<const Block *, int, 4> counts;
  for (const Block *block : round.blocks)
    counts[block] += block != nullptr;
  auto byFrequency = counts.takeVector();
  llvm::stable_sort(byFrequency,
                    [](auto a, auto b) { return a.second > b.second; });
  auto *next = byFrequency.begin();
  for (const Block *&block : round.timed) {
    if (!block)
      continue;
    block = next->first;
    next += --next->second == 0;
  }
}

Trace Rounds::buildTrace(int core, bool classifiesAll) {
  Trace trace;
  size_t steps = 0;
  for (const Round &round : rounds)
    steps += round.isKept && round.timed[core]
                 ? round.timed[core]->trace.steps.size()
                 : 0;
  trace.steps.reserve(steps);
  for (const Round &round : rounds) {
    const Block *block = round.isKept ? round.timed[core] : nullptr;
    if (!block)
      continue;
    auto root = static_cast<uint32_t>(trace.samples.size());
    trace.samples.push_back(
        {0, 0, true,
         round.isSteady || classifiesAll
             ? static_cast<int32_t>(getClass(block, round.load))
             : Sample::kNoClass});
    for (const Sample &sample : llvm::drop_begin(block->trace.samples))
      trace.samples.push_back({root + sample.parent, sample.repeats});
    size_t first = trace.steps.size();
    llvm::append_range(trace.steps, block->trace.steps);
    for (Step &step : llvm::drop_begin(trace.steps, first)) {
      step.sample += root;
      if (step.shared)
        step.shared = round.firstShared +
                      placeOf[store.costedInstructions[step.costed].index];
    }
  }
  return trace;
}

void Rounds::finish(int64_t period) {
  classifyRounds();
  chooseRounds(period);
  averageSharedTraffic();

  bool gathers = !program.hasCrossCoreSync() &&
                 !llvm::all_of(rounds, std::mem_fn(&Round::isKept));
  for (auto [index, round] : llvm::enumerate(rounds)) {
    if (!round.isKept)
      continue;
    round.timed = round.blocks;
    if (!round.isSteady)
      round.load = {.unsteadyRound = index};
    if (gathers && llvm::all_of(round.blocks, [](const Block *block) {
          return !block || block->isBalanced;
        }))
      gatherRareBlocks(round);
  }
  std::map<std::vector<const Block *>, uint32_t> traceOf;
  for (int core = 0; core < program.getNumCores(); ++core) {
    std::vector<const Block *> timed;
    std::map<uint32_t, double> skipped;
    for (const Round &round : rounds) {
      const Block *own = round.blocks[core],
                  *given = round.isKept ? timed.emplace_back(round.timed[core])
                                        : nullptr;
      if (own != given)
        ++skipped[getClass(own, round.load)];
      if (own != given && given)
        --skipped[getClass(given, round.load)];
    }
    auto [entry, isNew] =
        traceOf.try_emplace(std::move(timed), traces.traces.size());
    if (isNew)
      traces.traces.push_back(buildTrace(core, gathers));
    traces.cores.push_back(
        {entry->second, Counts(skipped.begin(), skipped.end())});
  }
}

} // namespace mlir::ascend::sim
