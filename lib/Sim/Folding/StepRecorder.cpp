// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records all cores side by side, so that L2 sees their accesses one by one.

#include "LoopFolder.h"
#include "Recorders.h"
#include "Sim/Program/Flags.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>
#include <deque>

namespace mlir::ascend::sim {

namespace {
struct CoreState {
  enum class Status : uint8_t { Running, Paused, Done };

  CoreState(const Program &program, int number, int64_t &fuel,
            llvm::ArrayRef<int64_t> periods, Traces &traces)
      : number(number), walker(program, number, fuel),
        folder(program, periods, traces.costedInstructions, walker,
               traces.traces[number]) {}

  int number;
  Walker walker;
  LoopFolder folder;
  Status status = Status::Running;
  /// It has made this round's access.
  bool hasHadTurn = false;
  /// The cross-core wait that it has reached, if any.
  std::optional<uint32_t> pendingWait;
  /// The rows that a loop of copies has moved, and L2 has yet to see.
  std::optional<SampledAccess> pendingRows;
  std::array<int64_t, kNumChannels> sets = {}, waits = {};
};

/// Advances the cores in rounds of one GM access each, which is the order in
/// which L2 sees their tiles.
class StepRecorder {
public:
  StepRecorder(const Program &program, const Chip &chip, L2Cache &l2,
               bool foldLoops, int64_t stepLimit);
  llvm::Expected<Traces> run();

private:
  llvm::Error advance(CoreState &core);

  uint32_t recordAccess(CoreState &core, const Operand &operand);
  void access(const SampledAccess &access, Region region, double scale);
  bool flushRows(CoreState &core);
  bool isWaiting(CoreState &core);
  void skipTogether(llvm::ArrayRef<CoreState *> group);
  void replaySkipped(llvm::ArrayRef<CoreState *> group, int64_t repeats,
                     double volume);
  bool resumePaused();
  void shareEqualTraces();

  const Program &program;
  const Chip &chip;
  L2Cache &l2;
  bool foldLoops;
  std::vector<int64_t> periods;
  int64_t stepLimit, stepsLeft = stepLimit, fuel = kMaxSteps;
  Traces traces;
  std::deque<CoreState> cores;
  CostTable costedInstructions;
  /// The reads of this round, with what each missed.
  struct Read {
    uint32_t shared;
    int64_t offset;
    double bytes, missBytes;
    bool isShared = false;
  };
  std::vector<Read> reads;
  /// Each instruction's latest shared traffic, and the first shared traffic of
  /// this round.
  std::vector<uint32_t> sharedOf;
  uint32_t firstSharedOfRound = 1;
  int64_t gatheredBytes = 0;
  /// The instructions that are all that their loops issue.
  llvm::BitVector isAloneInLoop;
};
} // namespace

static llvm::BitVector findLoneInstructions(const Program &program) {
  llvm::BitVector lone(program.instructions.size());
  for (const Stream *stream : {&program.cube, &program.vector}) {
    for (const ScalarOp &header : stream->code) {
      if (header.opcode != Opcode::LoopEnter)
        continue;
      const Loop &loop = program.loops[header.result];
      auto issues = llvm::make_filter_range(
          llvm::ArrayRef(stream->code).slice(loop.body, loop.exit - loop.body),
          [](const ScalarOp &op) { return op.opcode == Opcode::Issue; });
      if (llvm::hasSingleElement(issues))
        lone.set(issues.begin()->result);
    }
  }
  return lone;
}

StepRecorder::StepRecorder(const Program &program, const Chip &chip,
                           L2Cache &l2, bool foldLoops, int64_t stepLimit)
    : program(program), chip(chip), l2(l2), foldLoops(foldLoops),
      periods(getLoopPeriods(program)), stepLimit(stepLimit),
      costedInstructions(program, chip, traces.costedInstructions),
      sharedOf(program.instructions.size()),
      isAloneInLoop(foldLoops ? findLoneInstructions(program)
                              : llvm::BitVector(program.instructions.size())) {
  traces.traces.resize(program.getNumCores());
  traces.traffic.resize(program.buffers.size());
  for (int core = 0; core < program.getNumCores(); ++core)
    cores.emplace_back(program, core, fuel, periods, traces);
}

void StepRecorder::access(const SampledAccess &access, Region region,
                          double scale) {
  SharedTraffic &shared = traces.sharedTraffic[access.shared];
  Read read{access.shared, region.offset, region.getVolume()};
  shared.bytes += scale * read.bytes;
  for (Read &other : reads) {
    if (other.offset == read.offset && other.shared == read.shared &&
        other.bytes == read.bytes) {
      shared.waitingBytes += scale * other.missBytes;
      // The second reader makes the first one share, too.
      shared.sharedBytes += scale * other.missBytes *
                            (std::exchange(other.isShared, true) ? 1 : 2);
      return;
    }
  }
  uint32_t buffer = region.buffer;
  Traffic traffic = l2.access(std::move(region), access.mode);
  traces.traffic[buffer].add(traffic, scale);
  shared.add(traffic, /*readers=*/1, scale);
  read.missBytes = traffic.missBytes;
  // Reads that bypass L2 cannot share what one of them fetches.
  if (!access.mode.writes && !access.mode.bypasses)
    reads.push_back(read);
}

uint32_t StepRecorder::recordAccess(CoreState &core, const Operand &operand) {
  uint32_t &shared = sharedOf[core.walker.getInstructionIndex()];
  if (shared < firstSharedOfRound) {
    shared = traces.sharedTraffic.size();
    traces.sharedTraffic.emplace_back();
  }
  const Instruction &instruction =
      program.instructions[core.walker.getInstructionIndex()];
  SampledAccess sampled{getRegion(program, core.walker, operand),
                        {},
                        shared,
                        {instruction.work, operand}};
  if (instruction.work.isIndirect()) {
    // Which rows it moves is data: take them to be the next unused ones.
    Region &table = sampled.region;
    Window rows =
        core.walker.getWindow(operand.writes ? instruction.operands.front()
                                             : instruction.operands.back());
    int64_t tableBytes = rows.toBytes(core.walker.get(operand.sizes.front()));
    table.run = std::min(tableBytes, rows.toBytes(rows.getNumElements()));
    table.axes.clear();
    if (gatheredBytes + table.run > tableBytes)
      gatheredBytes = 0;
    table.offset += std::exchange(gatheredBytes, gatheredBytes + table.run);
  }
  if (isAloneInLoop[core.walker.getInstructionIndex()]) {
    // Row by row, L2 would be cut into as many pieces as there are rows.
    sampled.region.normalize();
    if (!core.pendingRows || core.pendingRows->shared != shared ||
        !core.pendingRows->region.appendRow(
            sampled.region, program.getBuffer(operand).rowPitch)) {
      core.hasHadTurn = flushRows(core);
      core.pendingRows = sampled;
    }
  } else {
    flushRows(core);
    access(sampled, sampled.region, 1);
    core.hasHadTurn = true;
  }
  core.folder.noteAccess(operand, std::move(sampled));
  return shared;
}

/// Returns whether there were any.
bool StepRecorder::flushRows(CoreState &core) {
  std::optional<SampledAccess> rows = std::exchange(core.pendingRows, {});
  if (rows)
    access(*rows, rows->region, 1);
  return rows.has_value();
}

/// Holding a core at a cross-core wait lets L2 see the write before the read.
bool StepRecorder::isWaiting(CoreState &core) {
  if (!core.pendingWait)
    return false;
  const CostedInstruction &wait = traces.costedInstructions[*core.pendingWait];
  const Work &work = wait.instruction->work;
  int64_t needed = core.waits[getChannel(work, wait.flagId)];
  for (Sender sender : getSenders(program, core.number, work, wait.flagId))
    if (sender.core >= 0 && cores[sender.core].sets[sender.channel] < needed)
      return true;
  core.pendingWait.reset();
  return false;
}

/// Walks until the core has made one GM access, or cannot go on.
llvm::Error StepRecorder::advance(CoreState &core) {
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
              "{0}more than {1:N} instructions would have to be simulated{2}",
              stepLimit < kMaxSteps ? "the kernel is huge, and " : "",
              stepLimit,
              foldLoops ? ", since the loops reach no steady state"
                        : "; drop exact=true"),
          std::vector<Fault::Note>(), /*isLimit=*/true);
    const Instruction &instruction =
        program.instructions[core.walker.getInstructionIndex()];
    Step step{.costed =
                  costedInstructions.get(core.walker, core.folder.getSlopes()),
              .sample = core.folder.getSample()};
    if (step.costed == CostTable::kBadFlag)
      return checkFlagId(program, chip, core.number, instruction,
                         core.walker.get(instruction.scalars.front()));
    if (const Operand *operand = costedInstructions.getGlobalOperand(
            core.walker.getInstructionIndex()))
      step.shared = recordAccess(core, *operand);
    else
      core.hasHadTurn = flushRows(core);
    traces.traces[core.number].steps.push_back(step);

    if (instruction.work.isCrossCore()) {
      unsigned channel = getChannel(
          instruction.work, traces.costedInstructions[step.costed].flagId);
      bool isSet = instruction.work.kind == WorkKind::CrossCoreSet;
      ++(isSet ? core.sets : core.waits)[channel];
      if (!isSet)
        core.pendingWait = step.costed;
    }
    if (std::exchange(core.hasHadTurn, false) || core.pendingWait)
      return llvm::Error::success();
  }
}

/// Sends the accesses of skipped iterations through L2, in chunks that are
/// small beside it. Once it has turned over, the last chunks stand for all the
/// rest.
void StepRecorder::replaySkipped(llvm::ArrayRef<CoreState *> group,
                                 int64_t repeats, double volume) {
  constexpr int64_t chunksPerL2 = 8, leadingChunks = 3 * chunksPerL2,
                    trailingChunks = chunksPerL2;
  size_t mostAccesses = 0;
  for (CoreState *core : group)
    mostAccesses = std::max(mostAccesses, core->folder.getAccesses().size());
  int64_t chunk = std::clamp<int64_t>(
      chip.getUsableL2Bytes() / (chunksPerL2 * volume), 1, repeats);
  double scale = 1;
  for (int64_t done = 0, count = 0; done < repeats; done += chunk, ++count) {
    if (count == leadingChunks && repeats - done > trailingChunks * chunk) {
      scale = static_cast<double>(repeats - done) / (trailingChunks * chunk);
      done = repeats - trailingChunks * chunk;
    }
    for (size_t index = 0; index < mostAccesses && stepsLeft > 0; ++index) {
      reads.clear();
      for (CoreState *core : group) {
        if (index >= core->folder.getAccesses().size())
          continue;
        const SampledAccess &sampled = core->folder.getAccesses()[index];
        int64_t slope = sampled.slopes[core->folder.getLevel()];
        Region region = sampled.region;
        region.offset += (done + 1) * slope;
        region.axes.push_back({std::min(chunk, repeats - done), slope});
        int64_t before = l2.countPieces();
        // An access that stays put fares as in the sample, but is kept recent.
        access(sampled, std::move(region), slope ? scale : 0);
        // A piece costs as much as a step does.
        stepsLeft -= l2.countPieces() - before;
      }
    }
  }
}

/// Cores that skip the same number of iterations stay in step, so that those
/// with more to do still meet the contention of their last iterations alone.
void StepRecorder::skipTogether(llvm::ArrayRef<CoreState *> group) {
  int64_t repeats = INT64_MAX;
  double volume = 1;
  for (CoreState *core : group) {
    repeats = std::min(repeats, core->folder.getMaxRepeats());
    for (const SampledAccess &access : core->folder.getAccesses())
      volume += access.slopes[core->folder.getLevel()]
                    ? access.region.getVolume()
                    : 0;
  }
  // Until L2 has turned over, the traffic to memory changes. One sample cannot
  // stand for both before and after, unless before is a small part. These are
  // multiples of its size.
  double capacity = chip.getUsableL2Bytes(), touched = 0;
  for (const Traffic &traffic : traces.traffic)
    touched += traffic.firstReadBytes + traffic.firstWriteBytes;
  constexpr double turnedOver = 1.5, farBeyond = 16, leastStride = 0.25;
  if (touched < turnedOver * capacity &&
      touched + repeats * volume > capacity &&
      repeats * volume < farBeyond * capacity)
    repeats = std::clamp<int64_t>(
        std::max(capacity - touched, capacity * leastStride) / volume, 1,
        repeats);
  replaySkipped(group, repeats, volume);
  for (CoreState *core : group) {
    core->folder.skip(repeats);
    core->status = CoreState::Status::Running;
  }
}

bool StepRecorder::resumePaused() {
  std::map<const Loop *, llvm::SmallVector<CoreState *>> groups;
  for (CoreState &core : cores)
    if (core.status == CoreState::Status::Paused)
      groups[&core.folder.getLoop()].push_back(&core);
  for (auto &[loop, group] : groups)
    skipTogether(group);
  return !groups.empty();
}

void StepRecorder::shareEqualTraces() {
  for (Trace &trace : std::exchange(traces.traces, {})) {
    auto equal =
        foldLoops ? llvm::find(traces.traces, trace) : traces.traces.end();
    traces.cores.push_back(
        {static_cast<uint32_t>(equal - traces.traces.begin())});
    if (equal == traces.traces.end())
      traces.traces.push_back(std::move(trace));
  }
}

llvm::Expected<Traces> StepRecorder::run() {
  while (true) {
    reads.clear();
    firstSharedOfRound = traces.sharedTraffic.size();
    bool moved = false;
    for (CoreState &core : cores) {
      if (core.status != CoreState::Status::Running || isWaiting(core))
        continue;
      if (llvm::Error error = advance(core))
        return error;
      if (core.status != CoreState::Status::Running)
        flushRows(core);
      moved = true;
    }
    // Cores still waiting now are deadlocked, which the timeline reports.
    if (!moved && !resumePaused())
      break;
  }
  shareEqualTraces();
  return std::move(traces);
}

llvm::Expected<Traces> recordSteps(const Program &program, const Chip &chip,
                                   L2Cache &l2, bool foldLoops,
                                   int64_t stepLimit) {
  return StepRecorder(program, chip, l2, foldLoops, stepLimit).run();
}

} // namespace mlir::ascend::sim
