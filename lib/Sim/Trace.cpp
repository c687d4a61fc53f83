// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records what each core does, and what its GM accesses find in L2.

#include "Trace.h"
#include "LoopFolder.h"
#include "ascend/Sim/Flags.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>
#include <deque>

namespace mlir::ascend::sim {

/// Bounds the time and memory of one simulation.
static constexpr int64_t kMaxSteps = 40'000'000;

namespace {
struct CoreState {
  enum class Status : uint8_t { Running, Paused, Done };

  CoreState(const Program &program, int number, int64_t &fuel,
            llvm::ArrayRef<int64_t> periods, Traces &traces)
      : number(number), walker(program, number, fuel),
        folder(program, periods, traces.variants, walker,
               traces.cores[number]) {}

  int number;
  Walker walker;
  LoopFolder folder;
  Status status = Status::Running;
  /// The cross-core wait that it has reached, if any.
  std::optional<uint32_t> waitVariant;
  std::array<int64_t, kNumChannels> sets = {}, waits = {};
};

/// Advances the cores in rounds of one GM access each, which is the order in
/// which L2 sees their tiles.
class Recorder {
public:
  Recorder(const Program &program, const Chip &chip, L2Cache &l2,
           bool foldLoops);
  llvm::Expected<Traces> run();

private:
  llvm::Error advance(CoreState &core);
  llvm::Expected<uint32_t> getVariant(CoreState &core,
                                      const Instruction &instruction);
  uint32_t recordAccess(CoreState &core, const Operand &operand);
  void access(const SampledAccess &access, Region region, double scale);
  bool isWaiting(CoreState &core);
  void skipTogether(llvm::ArrayRef<CoreState *> group);
  void replaySkipped(llvm::ArrayRef<CoreState *> group, int64_t repeats);
  bool resumePaused();

  const Program &program;
  const Chip &chip;
  L2Cache &l2;
  bool foldLoops;
  std::vector<int64_t> periods;
  int64_t fuel = kMaxSteps, stepsLeft = kMaxSteps;
  Traces traces;
  std::deque<CoreState> cores;
  llvm::DenseMap<uint64_t, uint32_t> variantByHash;
  /// Each instruction's latest pool, and the first pool of this round.
  std::vector<uint32_t> poolOf;
  uint32_t firstPoolOfRound = 1;
  int64_t gatheredBytes = 0;
};
} // namespace

Recorder::Recorder(const Program &program, const Chip &chip, L2Cache &l2,
                   bool foldLoops)
    : program(program), chip(chip), l2(l2), foldLoops(foldLoops),
      periods(getLoopPeriods(program)), poolOf(program.instructions.size()) {
  traces.cores.resize(program.getNumCores());
  traces.traffic.resize(program.buffers.size());
  for (int core = 0; core < program.getNumCores(); ++core)
    cores.emplace_back(program, core, fuel, periods, traces);
}

llvm::Expected<uint32_t> Recorder::getVariant(CoreState &core,
                                              const Instruction &instruction) {
  Walker &walker = core.walker;
  Slopes &slopes = core.folder.getSlopes();
  int64_t opCount = walker.takeOpCount();
  uint64_t hash = 0;
  auto mix = [&](uint64_t value) {
    hash = (hash + value + 1) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  };
  auto mixSteady = [&](Reg reg) {
    mix(walker.get(reg));
    slopes.requireSteady(reg);
  };
  mix(walker.getInstructionIndex());
  mix(opCount);
  bool hasFlag = instruction.work.isSync() && !instruction.scalars.empty();
  if (hasFlag)
    mixSteady(instruction.scalars.front());
  for (const Operand &operand : instruction.operands) {
    llvm::for_each(operand.sizes, mixSteady);
    llvm::for_each(operand.strides, mixSteady);
    const Buffer &buffer = program.getBuffer(operand);
    if (buffer.space != MemorySpace::GM)
      continue;
    // The offset matters only as far as it misaligns the rows.
    Window window = walker.getWindow(operand);
    mix(getRequestBytes(chip, getRows(window)));
    window.offset = 0;
    Rows rows = getRows(window);
    int64_t request = std::max<int64_t>(chip.dma.minRequestBytes,
                                        llvm::PowerOf2Ceil(rows.bytes));
    if (rows.count > 1)
      slopes.requireSteady(
          operand.offset,
          ceilDiv(std::min({rows.alignment, request, chip.dma.maxRequestBytes}),
                  getByteSize(buffer.element)));
  }

  // The top bit is cleared to stay away from the map's reserved keys.
  auto [entry, isNew] =
      variantByHash.try_emplace(hash >> 1, traces.variants.size());
  if (!isNew)
    return entry->second;
  int64_t id = hasFlag ? walker.get(instruction.scalars.front()) : 0;
  if (hasFlag)
    if (llvm::Error error =
            checkFlagId(program, chip, core.number, instruction, id))
      return error;
  traces.variants.push_back(
      {&instruction, getCost(chip, walker.getIssued()),
       chip.scalar.issueCycles + opCount * chip.scalar.opCycles, id});
  return entry->second;
}

void Recorder::access(const SampledAccess &access, Region region,
                      double scale) {
  uint32_t buffer = region.buffer;
  Traffic traffic = l2.access(std::move(region), access.isWrite);
  traces.traffic[buffer].add(traffic, scale);
  Pool &pool = traces.pools[access.pool];
  pool.bytes += scale * traffic.bytes;
  pool.missBytes += scale * traffic.missBytes;
  pool.writeBackBytes += scale * traffic.writeBackBytes;
}

uint32_t Recorder::recordAccess(CoreState &core, const Operand &operand) {
  uint32_t &pool = poolOf[core.walker.getInstructionIndex()];
  if (pool < firstPoolOfRound) {
    pool = traces.pools.size();
    traces.pools.emplace_back();
  }
  int64_t element = getByteSize(program.getBuffer(operand).element);
  SampledAccess sampled{
      {operand.buffer, core.walker.get(operand.offset) * element, element},
      core.folder.getSlopes()[operand.offset],
      pool,
      operand.writes};
  for (auto [size, stride] : llvm::zip_equal(operand.sizes, operand.strides))
    sampled.region.axes.push_back(
        {core.walker.get(size), core.walker.get(stride) * element});
  if (program.instructions[core.walker.getInstructionIndex()].work.kind ==
      WorkKind::Gather) {
    // Which rows a gather reads is data: take them to be the next unread ones.
    Region &table = sampled.region;
    const Instruction &gather =
        program.instructions[core.walker.getInstructionIndex()];
    int64_t tableBytes = table.axes.front().count * element;
    table.run = std::min(
        tableBytes,
        core.walker.getWindow(gather.operands.back()).getNumElements() *
            element);
    table.axes.clear();
    if (gatheredBytes + table.run > tableBytes)
      gatheredBytes = 0;
    table.offset += std::exchange(gatheredBytes, gatheredBytes + table.run);
  }
  access(sampled, sampled.region, 1);
  if (core.folder.isSampling()) {
    for (int64_t &slope : sampled.slopes)
      slope = evaluate(Opcode::Mul, slope, element);
    core.folder.noteAccess(std::move(sampled));
  }
  return pool;
}

/// Holding a core at a cross-core wait lets L2 see the write before the read.
bool Recorder::isWaiting(CoreState &core) {
  if (!core.waitVariant)
    return false;
  const Variant &wait = traces.variants[*core.waitVariant];
  const Work &work = wait.instruction->work;
  int64_t needed = core.waits[getChannel(work, wait.flagId)];
  for (Sender sender : getSenders(program, core.number, work, wait.flagId))
    if (sender.core >= 0 && cores[sender.core].sets[sender.channel] < needed)
      return true;
  core.waitVariant.reset();
  return false;
}

/// Walks until the core has made one GM access, or cannot go on.
llvm::Error Recorder::advance(CoreState &core) {
  while (true) {
    switch (foldLoops ? core.walker.advance(core.folder)
                      : core.walker.advance(NoObserver())) {
    case Walker::Stop::Fault:
      return core.walker.getFault();
    case Walker::Stop::Done:
      core.status = CoreState::Status::Done;
      return llvm::Error::success();
    case Walker::Stop::Paused:
      core.status = CoreState::Status::Paused;
      return llvm::Error::success();
    case Walker::Stop::Instruction:
      break;
    }
    if (--stepsLeft < 0)
      return llvm::make_error<Fault>(
          program.origin,
          llvm::formatv(
              "more than {0:N} instructions would have to be simulated{1}",
              kMaxSteps,
              foldLoops ? ", since the loops reach no steady state"
                        : "; drop exact=true"),
          std::vector<Fault::Note>(), /*isLimit=*/true);
    const Instruction &instruction =
        program.instructions[core.walker.getInstructionIndex()];
    Step step{.sample = core.folder.getSample()};
    if (llvm::Error error =
            getVariant(core, instruction).moveInto(step.variant))
      return error;
    for (const Operand &operand : instruction.operands)
      if (program.getBuffer(operand).space == MemorySpace::GM)
        step.pool = recordAccess(core, operand);
    traces.cores[core.number].steps.push_back(step);

    if (instruction.work.isCrossCore()) {
      unsigned channel =
          getChannel(instruction.work, traces.variants[step.variant].flagId);
      bool isSet = instruction.work.kind == WorkKind::CrossCoreSet;
      ++(isSet ? core.sets : core.waits)[channel];
      if (!isSet)
        core.waitVariant = step.variant;
    }
    if (step.pool || core.waitVariant)
      return llvm::Error::success();
  }
}

/// Sends the accesses of skipped iterations through L2, in chunks that are
/// small beside it. Once it has turned over, the last chunks stand for all the
/// rest.
void Recorder::replaySkipped(llvm::ArrayRef<CoreState *> group,
                             int64_t repeats) {
  constexpr int64_t chunksPerL2 = 16, leadingChunks = 3 * chunksPerL2,
                    trailingChunks = chunksPerL2;
  double volume = 1;
  size_t mostAccesses = 0;
  for (CoreState *core : group) {
    mostAccesses = std::max(mostAccesses, core->folder.getAccesses().size());
    for (const SampledAccess &access : core->folder.getAccesses())
      volume += access.slopes[core->folder.getLevel()]
                    ? access.region.getVolume()
                    : 0;
  }
  int64_t chunk =
      std::clamp<int64_t>(chip.l2.bytes / (chunksPerL2 * volume), 1, repeats);
  double scale = 1;
  for (int64_t done = 0, count = 0; done < repeats; done += chunk, ++count) {
    if (count == leadingChunks && repeats - done > trailingChunks * chunk) {
      scale = static_cast<double>(repeats - done) / (trailingChunks * chunk);
      done = repeats - trailingChunks * chunk;
    }
    for (size_t index = 0; index < mostAccesses; ++index) {
      for (CoreState *core : group) {
        if (index >= core->folder.getAccesses().size())
          continue;
        const SampledAccess &sampled = core->folder.getAccesses()[index];
        int64_t slope = sampled.slopes[core->folder.getLevel()];
        Region region = sampled.region;
        region.offset += (done + 1) * slope;
        region.axes.push_back({std::min(chunk, repeats - done), slope});
        // An access that stays put fares as in the sample, but is kept recent.
        access(sampled, std::move(region), slope ? scale : 0);
      }
    }
  }
}

/// Cores that skip the same number of iterations stay in step, so that those
/// with more to do still meet the contention of their last iterations alone.
void Recorder::skipTogether(llvm::ArrayRef<CoreState *> group) {
  int64_t repeats = INT64_MAX;
  for (CoreState *core : group)
    repeats = std::min(repeats, core->folder.getMaxRepeats());
  replaySkipped(group, repeats);
  for (CoreState *core : group) {
    core->folder.skip(repeats);
    core->status = CoreState::Status::Running;
  }
}

bool Recorder::resumePaused() {
  std::map<const Loop *, llvm::SmallVector<CoreState *>> groups;
  for (CoreState &core : cores)
    if (core.status == CoreState::Status::Paused)
      groups[&core.folder.getLoop()].push_back(&core);
  for (auto &[loop, group] : groups)
    skipTogether(group);
  return !groups.empty();
}

llvm::Expected<Traces> Recorder::run() {
  while (true) {
    firstPoolOfRound = traces.pools.size();
    bool moved = false;
    for (CoreState &core : cores) {
      if (core.status != CoreState::Status::Running || isWaiting(core))
        continue;
      if (llvm::Error error = advance(core))
        return error;
      moved = true;
    }
    // Cores still waiting now are deadlocked, which the timeline reports.
    if (!moved && !resumePaused())
      return std::move(traces);
  }
}

llvm::Expected<Traces> recordTraces(const Program &program, const Chip &chip,
                                    L2Cache &l2, bool foldLoops) {
  return Recorder(program, chip, l2, foldLoops).run();
}

} // namespace mlir::ascend::sim
