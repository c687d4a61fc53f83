// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records traces, folds cores that behave alike, and sums up their timeline.

#include "ascend/Sim/Simulator.h"
#include "Timeline.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::sim {

Lane getLane(CoreKind core, Pipe pipe) {
  constexpr Lane lanes[] = {Lane::Scalar, Lane::Cube, Lane::Vec,    Lane::MTE1,
                            Lane::MTE2,   Lane::MTE3, Lane::Fixpipe};
  return core == CoreKind::Vector && pipe == Pipe::MTE2
             ? Lane::VectorMTE2
             : lanes[static_cast<unsigned>(pipe)];
}

llvm::StringRef getName(Lane lane) {
  constexpr llvm::StringLiteral names[] = {
      "CUBE", "MTE1", "MTE2", "FIXPIPE", "VEC", "MTE2_AIV", "MTE3", "SCALAR"};
  return names[static_cast<unsigned>(lane)];
}

Lane Timing::getBound() const {
  return static_cast<Lane>(llvm::max_element(laneUs) - laneUs.begin());
}

/// For each core, the first that does the same at the same times. With flags
/// between cores that takes the same place in an equal group.
static std::vector<int> findLeaders(const Program &program,
                                    const Traces &traces, bool exact) {
  bool byGroup = program.hasCrossCoreSync();
  auto getUnit = [&](int core) {
    llvm::SmallVector<int, 3> unit;
    for (int other = 0; other < program.getNumCores(); ++other)
      if (byGroup ? program.getGroup(other) == program.getGroup(core)
                  : other == core)
        unit.push_back(other);
    return unit;
  };
  auto alike = [&](int a, int b) {
    return program.getKind(a) == program.getKind(b) &&
           traces.cores[a] == traces.cores[b];
  };
  std::vector<int> leaders(program.getNumCores(), -1);
  std::vector<llvm::SmallVector<int, 3>> distinct;
  for (int core = 0; core < program.getNumCores(); ++core) {
    if (leaders[core] >= 0)
      continue;
    llvm::SmallVector<int, 3> unit = getUnit(core);
    auto match = llvm::find_if(distinct, [&](llvm::ArrayRef<int> other) {
      return !exact && llvm::equal(unit, other, alike);
    });
    for (auto [member, leader] :
         llvm::zip_equal(unit, match == distinct.end() ? unit : *match))
      leaders[member] = leader;
    if (match == distinct.end())
      distinct.push_back(unit);
  }
  return leaders;
}

namespace {
/// Adds cores up into a Timing.
class Summary {
public:
  Summary(const Program &program, const Chip &chip, const Traces &traces)
      : program(program), chip(chip), traces(traces) {
    timing.instructions.resize(program.instructions.size());
  }
  void addCore(int core, int copies, const CoreTimes &times);
  Timing finish();

private:
  void addWork(const Variant &variant, double executions);

  const Program &program;
  const Chip &chip;
  const Traces &traces;
  Timing timing;
  /// The end and the busy lanes of the slowest core of each kind.
  std::array<double, 2> ends = {};
  std::array<std::array<double, kNumLanes>, 2> lanes = {};
  double readBytes = 0, missBytes = 0;
};
} // namespace

void Summary::addWork(const Variant &variant, double executions) {
  const Instruction &instruction = *variant.instruction;
  timing.executed += executions;
  timing.macs += executions * variant.cost.macs;
  if (instruction.work.kind == WorkKind::Mmad)
    timing.demand.cubeCycles += executions * variant.cost.peakCycles;
  if (instruction.work.kind == WorkKind::Vector)
    timing.demand.vectorCycles += executions * variant.cost.peakCycles;
  if (!variant.cost.bytes)
    return;
  auto from = static_cast<unsigned>(
      program.getBuffer(instruction.operands.front()).space);
  auto to = static_cast<unsigned>(
      program.getBuffer(instruction.operands.back()).space);
  timing.bytes[from][to] += executions * variant.cost.bytes;
}

void Summary::addCore(int core, int copies, const CoreTimes &times) {
  CoreKind kind = program.getKind(core);
  auto kindIndex = static_cast<unsigned>(kind);
  const Trace &trace = traces.cores[core];
  std::vector<double> weights = trace.getWeights(),
                      counts(traces.variants.size());
  for (const Step &step : trace.steps) {
    counts[step.variant] += weights[step.sample];
    const Variant &variant = traces.variants[step.variant];
    if (step.pool && variant.instruction->work.pipe == Pipe::MTE2) {
      double bytes = weights[step.sample] * copies * variant.cost.bytes;
      readBytes += bytes;
      missBytes += bytes * traces.pools[step.pool].getMissShare();
    }
  }
  timing.simulated += trace.steps.size();

  std::vector<InstructionTiming> own(program.instructions.size());
  double workCycles = 0;
  for (auto [variant, count] : llvm::zip_equal(traces.variants, counts)) {
    addWork(variant, count * copies);
    const Work &work = variant.instruction->work;
    if (work.kind == WorkKind::Mmad || work.kind == WorkKind::Vector)
      workCycles += count * variant.cost.workCycles;
    InstructionTiming &entry =
        own[variant.instruction - program.instructions.data()];
    entry.lane = getLane(kind, work.pipe);
    entry.count += count;
    entry.peakUs += chip.toMicroseconds(count * variant.cost.peakCycles);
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
  for (auto [pipe, busy] : llvm::enumerate(times.pipeBusy))
    lanes[kindIndex]
         [static_cast<unsigned>(getLane(kind, static_cast<Pipe>(pipe)))] =
             chip.toMicroseconds(busy);
}

Timing Summary::finish() {
  // Starting a Cube core starts its group, so a mixed launch pays once.
  timing.launchUs =
      chip.launch.baseUs +
      std::max(program.cube.cores * chip.launch.perCubeCoreUs,
               program.vector.cores * chip.launch.perVectorCoreUs);
  timing.totalUs =
      timing.launchUs + chip.toMicroseconds(std::max(ends[0], ends[1]));
  for (auto [lane, onCube, onVector] :
       llvm::zip_equal(timing.laneUs, lanes[0], lanes[1]))
    lane = std::max(onCube, onVector);
  timing.l2HitRate = readBytes ? 1 - missBytes / readBytes : 0;
  for (auto [buffer, traffic] :
       llvm::zip_equal(program.buffers, traces.traffic)) {
    // Scattered and extrapolated accesses are counted generously.
    double limit = std::min<double>(buffer.bytes, traffic.bytes);
    timing.demand.readBytes += std::min(limit, traffic.firstReadBytes);
    timing.demand.writtenBytes += std::min(limit, traffic.firstWriteBytes);
    timing.demand.coldBytes += std::min(limit, traffic.coldBytes);
  }
  return std::move(timing);
}

llvm::Expected<Timing> simulate(const Program &program, const Chip &chip,
                                L2State &l2, bool exact) {
  L2Cache cache(program, chip.l2.bytes, l2);
  llvm::Expected<Traces> traces = recordTraces(program, chip, cache, !exact);
  if (!traces)
    return traces.takeError();
  std::vector<int> leaders = findLeaders(program, *traces, exact);
  llvm::Expected<std::vector<CoreTimes>> times =
      runTimeline(program, chip, *traces, leaders);
  if (!times)
    return times.takeError();

  Summary summary(program, chip, *traces);
  for (int core = 0; core < program.getNumCores(); ++core)
    if (leaders[core] == core)
      summary.addCore(core, llvm::count(leaders, core), (*times)[core]);
  l2 = cache.getState();
  return summary.finish();
}

Roofline getRoofline(const Chip &chip, const Demand &demand) {
  auto getUs = [&](double memoryBytes, double l2Bytes) {
    return std::max(memoryBytes / chip.memory.peakGBps,
                    l2Bytes / chip.l2.peakGBps) /
           1e3;
  };
  double spilled = std::max(0.0, demand.writtenBytes - chip.l2.bytes);
  return {
      chip.toMicroseconds(demand.cubeCycles / chip.getCores(CoreKind::Cube)),
      chip.toMicroseconds(demand.vectorCycles /
                          chip.getCores(CoreKind::Vector)),
      getUs(demand.coldBytes, demand.readBytes),
      getUs(spilled, demand.writtenBytes),
      getUs(demand.coldBytes + spilled,
            demand.readBytes + demand.writtenBytes)};
}

} // namespace mlir::ascend::sim
