// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records traces, folds cores that behave alike, and sums up their timeline.

#include "Simulator.h"
#include "Events.h"
#include "Sim/Folding/Recorders.h"
#include "Timeline.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::sim {

/// For each core, the first that does the same at the same times. With flags
/// between cores that takes the same place in an equal group.
static std::vector<int> findLeaders(const Program &program,
                                    const Traces &traces) {
  bool byGroup = program.hasCrossCoreSync();
  std::vector<llvm::SmallVector<int, 3>> units(program.getNumCores());
  for (int core = 0; core < program.getNumCores(); ++core)
    units[byGroup ? program.getGroup(core) : core].push_back(core);
  auto alike = [&](int a, int b) {
    return program.getKind(a) == program.getKind(b) &&
           traces.cores[a].trace == traces.cores[b].trace;
  };
  std::vector<int> leaders(program.getNumCores());
  for (llvm::ArrayRef<int> unit : units) {
    auto first = llvm::find_if(units, [&](llvm::ArrayRef<int> other) {
      return llvm::equal(unit, other, alike);
    });
    for (auto [member, leader] : llvm::zip_equal(unit, *first))
      leaders[member] = leader;
  }
  return leaders;
}

namespace {
/// Adds cores up into a Timing.
class Summary {
public:
  Summary(const Program &program, const Chip &chip, const Traces &traces,
          Detail *detail)
      : program(program), chip(chip), traces(traces), detail(detail) {
    timing.instructions.resize(program.instructions.size());
  }
  /// All of `cores` do the same.
  void addCores(llvm::ArrayRef<int> cores, int leader,
                const TimelineResult &result);
  Timing finish();

private:
  void addWork(const CostedInstruction &costed, double executions);
  void addDetail(llvm::ArrayRef<int> cores, llvm::ArrayRef<double> counts,
                 const Times &times);

  const Program &program;
  const Chip &chip;
  const Traces &traces;
  Detail *detail;
  /// For each instruction, how often it has its typical cost.
  std::vector<double> typicalCounts;
  /// What each of the detail's cores reads from each buffer in GM.
  struct Read {
    size_t core;
    uint32_t buffer;
    double bytes;
  };
  std::vector<Read> reads;
  Timing timing;
  /// The end and the busy lanes of the slowest core of each kind.
  std::array<double, 2> ends = {};
  std::array<std::array<double, kNumLanes>, 2> lanes = {};
  /// The costed instructions in each trace, once they are needed.
  std::vector<Counts> traceCounts = std::vector<Counts>(traces.traces.size());
};
} // namespace

void Summary::addWork(const CostedInstruction &costed, double executions) {
  const Instruction &instruction = *costed.instruction;
  timing.executed += instruction.work.isUnit ? 0 : executions;
  timing.macs += executions * costed.cost.macs;
  timing.demand.vectorElements += executions * costed.cost.elements;
  if (instruction.work.kind == WorkKind::Mmad)
    timing.demand.cubeCycles += executions * costed.cost.peakCycles;
  if (instruction.work.kind == WorkKind::Vector)
    timing.demand.vectorCycles += executions * costed.cost.peakCycles;
  if (!costed.cost.bytes)
    return;
  auto from = static_cast<unsigned>(
      program.getBuffer(instruction.operands.front()).space);
  auto to = static_cast<unsigned>(
      program.getBuffer(instruction.operands.back()).space);
  timing.bytes[from][to] += executions * costed.cost.bytes;
}

void Summary::addDetail(llvm::ArrayRef<int> cores,
                        llvm::ArrayRef<double> counts, const Times &times) {
  CoreTiming &own = detail->cores.emplace_back(
      CoreTiming{llvm::to_vector(cores), chip.toMicroseconds(times.end)});
  own.busyUs[static_cast<unsigned>(Pipe::Scalar)] =
      chip.toMicroseconds(times.scalarBusy);
  for (auto [instruction, busy] :
       llvm::zip_equal(program.instructions, times.instructionBusy))
    own.busyUs[static_cast<unsigned>(instruction.work.pipe)] +=
        chip.toMicroseconds(busy);

  detail->typicalCosts.resize(program.instructions.size());
  typicalCounts.resize(program.instructions.size());
  for (auto [costed, count] :
       llvm::zip_equal(traces.costedInstructions, counts)) {
    if (count == 0 || costed.instruction->work.isSync())
      continue;
    own.instructions[static_cast<unsigned>(costed.pipe)] += count;
    if (double all = count * cores.size(); all > typicalCounts[costed.index])
      std::tie(typicalCounts[costed.index],
               detail->typicalCosts[costed.index]) =
          std::pair(all, costed.cost);
    if (!costed.cost.bytes)
      continue;
    const Operand &source = costed.instruction->operands.front();
    MemorySpace from = program.getBuffer(source).space,
                to = program.getBuffer(costed.instruction->operands.back())
                         .space;
    auto *path = llvm::find_if(own.moved, [&](const CoreTiming::Moved &moved) {
      return moved.from == from && moved.to == to;
    });
    if (path == own.moved.end())
      path = &own.moved.emplace_back(CoreTiming::Moved{from, to, 0});
    path->bytes += count * costed.cost.bytes;

    if (from == MemorySpace::GM)
      reads.push_back(
          {detail->cores.size() - 1, source.buffer, count * costed.cost.bytes});
  }
}

void Summary::addCores(llvm::ArrayRef<int> cores, int leader,
                       const TimelineResult &result) {
  int core = cores.front();
  CoreKind kind = program.getKind(core);
  auto kindIndex = static_cast<unsigned>(kind);
  Counts &timed = traceCounts[traces.cores[core].trace];
  if (timed.empty())
    timed = traces.getTrace(core).countCosted(traces.costedInstructions.size());
  std::vector<double> counts(traces.costedInstructions.size());
  for (auto [costed, count] : timed)
    counts[costed] = count;
  Times times = result.cores[leader];
  for (auto [taskClass, tasks] : traces.cores[core].skipped) {
    times.add(result.taskClasses[taskClass], tasks);
    for (auto [costed, count] : traces.taskClasses[taskClass])
      counts[costed] += tasks * count;
  }
  if (detail)
    addDetail(cores, counts, times);
  timing.simulated += core == leader ? traces.getTrace(core).steps.size() : 0;

  std::vector<InstructionTiming> own(program.instructions.size());
  double workCycles = 0;
  for (auto [costed, count] :
       llvm::zip_equal(traces.costedInstructions, counts)) {
    if (count == 0)
      continue;
    addWork(costed, count * cores.size());
    const Work &work = costed.instruction->work;
    if (work.kind == WorkKind::Mmad || work.kind == WorkKind::Vector)
      workCycles += count * costed.cost.workCycles;
    InstructionTiming &entry = own[costed.index];
    entry.lane = getLane(kind, work.pipe);
    entry.count += count;
    entry.peakUs += chip.toMicroseconds(count * costed.cost.peakCycles);
  }
  timing.workCycles[kindIndex] =
      std::max(timing.workCycles[kindIndex], workCycles);
  for (auto [best, entry, busy] :
       llvm::zip_equal(timing.instructions, own, times.instructionBusy)) {
    entry.busyUs = chip.toMicroseconds(busy);
    if (std::tie(entry.busyUs, entry.count) > std::tie(best.busyUs, best.count))
      best = entry;
  }

  if (times.end <= ends[kindIndex])
    return;
  ends[kindIndex] = times.end;
  lanes[kindIndex] = {};
  lanes[kindIndex][static_cast<unsigned>(Lane::Scalar)] =
      chip.toMicroseconds(times.scalarBusy);
  for (const InstructionTiming &entry : own)
    lanes[kindIndex][static_cast<unsigned>(entry.lane)] += entry.busyUs;
}

Timing Summary::finish() {
  timing.demand.usefulMacs = timing.macs;
  timing.simulated += traces.tasks * kStepsPerTask;
  timing.launchUs = chip.getLaunchUs(program.cube.cores, program.vector.cores);
  timing.totalUs =
      timing.launchUs + chip.toMicroseconds(std::max(ends[0], ends[1]));
  for (auto [lane, onCube, onVector] :
       llvm::zip_equal(timing.laneUs, lanes[0], lanes[1]))
    lane = std::max(onCube, onVector);
  double readBytes =
             llvm::sum_of(timing.bytes[static_cast<unsigned>(MemorySpace::GM)]),
         missBytes = 0;
  for (auto [buffer, traffic] :
       llvm::zip_equal(program.buffers, traces.traffic)) {
    // Scattered and extrapolated accesses are counted generously.
    double limit = std::min<double>(buffer.bytes, traffic.bytes);
    BufferDemand own{buffer.id, std::min(limit, traffic.firstReadBytes),
                     std::min(limit, traffic.firstWriteBytes),
                     std::min(limit, traffic.coldBytes)};
    timing.demand.readBytes += own.readBytes;
    timing.demand.writtenBytes += own.writtenBytes;
    timing.demand.coldBytes += own.coldBytes;
    if (buffer.space == MemorySpace::GM)
      timing.bufferDemands.push_back(own);
    missBytes += traffic.missBytes;
  }
  timing.l2HitRate = readBytes ? std::max(0.0, 1 - missBytes / readBytes) : 0;
  // All who read a buffer have an equal part in its misses.
  llvm::SmallDenseMap<uint32_t, double> readFrom;
  for (const Read &read : reads)
    readFrom[read.buffer] += read.bytes * detail->cores[read.core].cores.size();
  for (const Read &read : reads)
    detail->cores[read.core].missBytes +=
        read.bytes * std::min(1.0, traces.traffic[read.buffer].missBytes /
                                       readFrom[read.buffer]);
  return std::move(timing);
}

static llvm::Expected<Timing> simulateOn(const Program &program,
                                         const Chip &chip, L2State &l2,
                                         bool exact, Detail *detail) {
  if (exact) {
    // Folding counts the instructions far sooner than recording them would.
    L2State scratch = l2;
    llvm::Expected<Timing> folded =
        simulateOn(program, chip, scratch, /*exact=*/false, nullptr);
    if (!folded)
      return folded.takeError();
    if (folded->executed > kMaxSteps)
      return llvm::make_error<Fault>(
          program.origin,
          llvm::formatv("more than {0:N} instructions would have to be "
                        "simulated; drop exact=true",
                        kMaxSteps),
          std::vector<Fault::Note>(), /*isLimit=*/true);
  }
  L2Cache cache(program, chip, l2);
  llvm::Expected<Traces> traces = record(program, chip, cache, exact);
  if (!traces)
    return traces.takeError();
  std::vector<int> leaders = findLeaders(program, *traces);
  if (detail) {
    *detail = {.maxEvents = detail->maxEvents, .leaders = leaders};
    auto countSteps = [&](int core) {
      return leaders[core] == core ? traces->getTrace(core).steps.size() : 0;
    };
    auto steps =
        llvm::map_to_vector(llvm::seq(program.getNumCores()), countSteps);
    if (llvm::sum_of(steps) <= detail->maxEvents)
      for (size_t count : steps)
        detail->events.emplace_back(count);
  }
  llvm::Expected<TimelineResult> times =
      runTimeline(program, chip, *traces, leaders,
                  detail ? llvm::MutableArrayRef(detail->events)
                         : llvm::MutableArrayRef<std::vector<Event>>());
  if (!times)
    return times.takeError();
  if (detail)
    describeEvents(program, *traces, *detail);

  Summary summary(program, chip, *traces, detail);
  auto cores = llvm::seq(program.getNumCores());
  for (int core : cores) {
    auto isSame = [&](int other) {
      return leaders[other] == leaders[core] &&
             traces->cores[other] == traces->cores[core];
    };
    if (llvm::none_of(llvm::seq(core), isSame))
      summary.addCores(llvm::filter_to_vector<64>(cores, isSame), leaders[core],
                       *times);
  }
  l2 = cache.getState();
  Timing timing = summary.finish();
  timing.simulated += cache.countPieces();
  return timing;
}

llvm::Expected<Timing> simulate(const Program &program, const Chip &chip,
                                L2State &l2, bool exact, Detail *detail) {
  if (program.vendorKind)
    return simulateOn(program, chip.withOverheadsOf(*program.vendorKind), l2,
                      exact, detail);
  return simulateOn(program, chip, l2, exact, detail);
}

} // namespace mlir::ascend::sim
