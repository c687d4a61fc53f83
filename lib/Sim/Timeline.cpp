// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The event loop. Within a core, a step's time follows from those before it, so
// pipes run ahead of the clock; only GM transfers, which compete, are events.

#include "Timeline.h"
#include "SharedLink.h"
#include "ascend/Sim/Flags.h"
#include "llvm/ADT/STLExtras.h"
#include <functional>

namespace mlir::ascend::sim {

static constexpr double kUnset = -1;

namespace {
struct PipeState {
  struct Entry {
    uint32_t step = 0;
    /// When it was issued; once it has left the queue, when it did.
    double time = 0;
  };
  /// A ring, and the counts of steps that have left and entered it.
  std::vector<Entry> queue;
  size_t head = 0, tail = 0;
  /// When the next step may start, and when all earlier ones are complete.
  double freeAt = 0, doneAt = 0;
  /// Links that the transfer at the head still waits for.
  int pendingLinks = 0;

  Entry &at(size_t count) { return queue[count & (queue.size() - 1)]; }
};

struct Core {
  int number = 0, copies = 0;
  const Trace *trace = nullptr;
  std::vector<double> weights;
  size_t nextStep = 0;
  double issueTime = 0;
  std::array<PipeState, kNumPipes> pipes;
  /// When each flag was set.
  std::vector<double> flags = std::vector<double>(kNumFlags, kUnset);
  std::array<std::vector<double>, kNumChannels> crossSets;
  std::array<size_t, kNumChannels> crossWaits = {};
  /// For each sample, how far each pipe moved on during its own steps.
  std::vector<std::array<double, kNumPipes>> elapsed;
  CoreTimes times;
};

class Timeline {
public:
  Timeline(const Program &program, const Chip &chip, const Traces &traces,
           llvm::ArrayRef<int> leaders);
  llvm::Expected<std::vector<CoreTimes>> run();

private:
  const Variant &getVariant(const Core &core, size_t step) const {
    return traces.variants[core.trace->steps[step].variant];
  }
  void advance(Core &core);
  void advanceAfterCrossSets();
  bool issue(Core &core);
  bool runOnScalar(Core &core, const Variant &variant, double &time);
  bool runFlag(Core &core, const Variant &variant, double &time,
               double earlierWorkDone);
  bool runHead(Core &core, unsigned pipe);
  void completeHead(Core &core, unsigned pipe, double end, double latency);
  void startTransfer(uint32_t owner, double now);
  void finishLink(SharedLink &link, double now);
  llvm::Error findStuck();
  CoreTimes summarize(Core &core);

  const Program &program;
  const Chip &chip;
  const Traces &traces;
  llvm::ArrayRef<int> leaders;
  std::vector<Core> cores;
  std::vector<size_t> slotOfLeader;
  /// Transfers about to start, as a heap of (time, core slot and pipe).
  std::vector<std::pair<double, uint32_t>> arrivals;
  SharedLink l2, memory;
  bool hasNewCrossSets = false;
};
} // namespace

Timeline::Timeline(const Program &program, const Chip &chip,
                   const Traces &traces, llvm::ArrayRef<int> leaders)
    : program(program), chip(chip), traces(traces), leaders(leaders),
      slotOfLeader(leaders.size()),
      l2(chip.toBytesPerCycle(chip.l2.peakGBps * chip.l2.efficiency),
         leaders.size() * kNumPipes),
      memory(
          chip.toBytesPerCycle(chip.memory.peakGBps * chip.memory.efficiency),
          leaders.size() * kNumPipes) {
  arrivals.reserve(leaders.size() * kNumPipes);
  bool hasCrossCoreSync = program.hasCrossCoreSync();
  for (int number = 0; number < program.getNumCores(); ++number) {
    if (leaders[number] != number)
      continue;
    slotOfLeader[number] = cores.size();
    const Trace &trace = traces.cores[number];
    Core &core = cores.emplace_back(
        Core{number, static_cast<int>(llvm::count(leaders, number)), &trace,
             trace.getWeights()});
    for (PipeState &pipe : core.pipes)
      pipe.queue.resize(llvm::PowerOf2Ceil(chip.scalar.queueDepth));
    core.elapsed.resize(trace.samples.size());
    core.times.instructionBusy.resize(program.instructions.size());
    if (!hasCrossCoreSync)
      continue;
    std::array<size_t, kNumChannels> counts = {};
    for (const Step &step : trace.steps)
      if (const Variant &variant = traces.variants[step.variant];
          variant.instruction->work.isCrossCore())
        ++counts[getChannel(variant.instruction->work, variant.flagId)];
    for (auto [sets, count] : llvm::zip_equal(core.crossSets, counts))
      sets.reserve(count);
  }
}

/// Runs a set or a wait that is reached at `time`, if it can run yet.
bool Timeline::runFlag(Core &core, const Variant &variant, double &time,
                       double earlierWorkDone) {
  const Work &work = variant.instruction->work;
  double firing = std::max(time, earlierWorkDone);
  if (work.kind == WorkKind::CrossCoreSet) {
    core.crossSets[getChannel(work, variant.flagId)].push_back(
        firing + chip.sync.crossCoreCycles);
    hasNewCrossSets = true;
    return true;
  }
  double &flag = core.flags[getFlagIndex(work, variant.flagId)];
  bool isSet = work.kind == WorkKind::SetFlag;
  if (isSet == (flag != kUnset))
    return false;
  if (isSet)
    flag = firing + chip.sync.flagCycles;
  else
    time = std::max(time, std::exchange(flag, kUnset));
  return true;
}

/// Runs a step that holds up the issue of further ones, if it can run yet.
bool Timeline::runOnScalar(Core &core, const Variant &variant, double &time) {
  const Work &work = variant.instruction->work;
  if (work.kind == WorkKind::FullBarrier) {
    for (const PipeState &pipe : core.pipes) {
      if (pipe.head != pipe.tail)
        return false;
      time = std::max({time, pipe.freeAt, pipe.doneAt});
    }
    time += chip.sync.barrierCycles;
    return true;
  }
  if (work.kind != WorkKind::CrossCoreWait)
    return runFlag(core, variant, time, 0);
  size_t &passed = core.crossWaits[getChannel(work, variant.flagId)];
  for (Sender sender : getSenders(program, core.number, work, variant.flagId)) {
    if (sender.core < 0)
      return false;
    const std::vector<double> &sets =
        cores[slotOfLeader[leaders[sender.core]]].crossSets[sender.channel];
    if (sets.size() <= passed)
      return false;
    time = std::max(time, sets[passed]);
  }
  ++passed;
  return true;
}

/// Issues the next step, unless something holds it up.
bool Timeline::issue(Core &core) {
  if (core.nextStep == core.trace->steps.size())
    return false;
  const Variant &variant = getVariant(core, core.nextStep);
  Pipe target = variant.instruction->work.pipe;
  double time = core.issueTime + variant.issueCycles;
  if (target == Pipe::Scalar) {
    if (!runOnScalar(core, variant, time))
      return false;
  } else {
    PipeState &pipe = core.pipes[static_cast<unsigned>(target)];
    size_t depth = chip.scalar.queueDepth;
    if (pipe.tail - pipe.head == depth)
      return false;
    time = std::max(time, pipe.at(pipe.tail - depth).time);
    pipe.at(pipe.tail++) = {static_cast<uint32_t>(core.nextStep), time};
  }
  // Stalls are left out: they echo iterations long past, a queue's depth ago.
  uint32_t sample = core.trace->steps[core.nextStep++].sample;
  constexpr auto scalar = static_cast<unsigned>(Pipe::Scalar);
  core.elapsed[sample][scalar] += variant.issueCycles;
  core.times.pipeBusy[scalar] += variant.issueCycles * core.weights[sample];
  core.issueTime = time;
  return true;
}

/// The work at the head of the queue frees its pipe at `end`.
void Timeline::completeHead(Core &core, unsigned index, double end,
                            double latency) {
  PipeState &pipe = core.pipes[index];
  PipeState::Entry entry = pipe.at(pipe.head++);
  const Step &step = core.trace->steps[entry.step];
  double done = std::max(pipe.doneAt, end + latency);
  double busy =
      (done - std::max(entry.time, pipe.doneAt)) * core.weights[step.sample];
  core.times.pipeBusy[index] += busy;
  core.times.instructionBusy[traces.variants[step.variant].instruction -
                             program.instructions.data()] += busy;
  core.elapsed[step.sample][index] += done - pipe.doneAt;
  pipe.freeAt = end;
  pipe.doneAt = done;
}

/// Runs the step at the head of a queue, if it can run yet.
bool Timeline::runHead(Core &core, unsigned index) {
  PipeState &pipe = core.pipes[index];
  if (pipe.head == pipe.tail || pipe.pendingLinks)
    return false;
  PipeState::Entry &entry = pipe.at(pipe.head);
  const Variant &variant = getVariant(core, entry.step);
  const Work &work = variant.instruction->work;
  double start = std::max(entry.time, pipe.freeAt);
  if (work.isSync()) {
    if (work.kind == WorkKind::PipeBarrier)
      start = std::max(start, pipe.doneAt) + chip.sync.barrierCycles;
    else if (!runFlag(core, variant, start, pipe.doneAt))
      return false;
    entry.time = pipe.freeAt = start;
    ++pipe.head;
    return true;
  }
  entry.time = start;
  if (!variant.cost.requestBytes) {
    completeHead(core, index, start + variant.cost.cycles,
                 variant.cost.latency);
    return true;
  }
  pipe.pendingLinks = 1;
  double startup = variant.cost.cycles - variant.cost.workCycles;
  arrivals.emplace_back(start + startup,
                        (&core - cores.data()) * kNumPipes + index);
  std::push_heap(arrivals.begin(), arrivals.end(), std::greater());
  return false;
}

void Timeline::advance(Core &core) {
  for (bool moved = true; moved;) {
    moved = false;
    for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
      while (runHead(core, pipe))
        moved = true;
    while (issue(core))
      moved = true;
  }
}

void Timeline::advanceAfterCrossSets() {
  while (std::exchange(hasNewCrossSets, false))
    for (Core &core : cores)
      advance(core);
}

void Timeline::startTransfer(uint32_t owner, double now) {
  Core &core = cores[owner / kNumPipes];
  PipeState &pipe = core.pipes[owner % kNumPipes];
  const Step &step = core.trace->steps[pipe.at(pipe.head).step];
  double bytes = traces.variants[step.variant].cost.requestBytes;
  l2.start(now, owner, bytes, core.copies);
  if (double share = traces.pools[step.pool].getMemoryShare(); share > 0) {
    memory.start(now, owner, bytes * share, core.copies);
    ++pipe.pendingLinks;
  }
}

/// A transfer ends when its port, L2 and memory have all passed its bytes.
void Timeline::finishLink(SharedLink &link, double now) {
  uint32_t owner = link.finishNext();
  Core &core = cores[owner / kNumPipes];
  PipeState &pipe = core.pipes[owner % kNumPipes];
  if (--pipe.pendingLinks)
    return;
  PipeState::Entry entry = pipe.at(pipe.head);
  const Step &step = core.trace->steps[entry.step];
  const Cost &cost = traces.variants[step.variant].cost;
  completeHead(core, owner % kNumPipes, std::max(now, entry.time + cost.cycles),
               cost.latency + traces.pools[step.pool].getMissShare() *
                                  chip.dma.missLatencyCycles);
  advance(core);
}

llvm::Error Timeline::findStuck() {
  llvm::SmallVector<StuckWait> waits;
  for (Core &core : cores) {
    llvm::SmallVector<size_t> steps;
    for (PipeState &pipe : core.pipes)
      if (pipe.head != pipe.tail)
        steps.push_back(pipe.at(pipe.head).step);
    if (core.nextStep < core.trace->steps.size() &&
        getVariant(core, core.nextStep).instruction->work.pipe == Pipe::Scalar)
      steps.push_back(core.nextStep);
    llvm::sort(steps);
    for (size_t step : steps) {
      const Variant &variant = getVariant(core, step);
      const Work &work = variant.instruction->work;
      if (work.kind == WorkKind::SetFlag && waits.empty())
        return llvm::make_error<Fault>(
            variant.instruction->origin,
            program.describeCore(core.number) + " sets " +
                describeFlag(work, variant.flagId) +
                " twice with no wait between, which can hang the core");
      if (work.kind == WorkKind::WaitFlag ||
          work.kind == WorkKind::CrossCoreWait)
        waits.push_back({core.number, variant.instruction, variant.flagId});
    }
  }
  return waits.empty() ? llvm::Error::success() : makeDeadlock(program, waits);
}

CoreTimes Timeline::summarize(Core &core) {
  double end = core.issueTime;
  for (const PipeState &pipe : core.pipes)
    end = std::max({end, pipe.freeAt, pipe.doneAt});
  // Each skipped stretch takes as long as the slowest pipe took in the sample.
  for (size_t index = core.elapsed.size() - 1; index > 0; --index) {
    const Sample &sample = core.trace->samples[index];
    end += *llvm::max_element(core.elapsed[index]) * sample.repeats *
           core.weights[sample.parent];
    for (auto [outer, inner] :
         llvm::zip_equal(core.elapsed[sample.parent], core.elapsed[index]))
      outer += inner;
  }
  core.times.end = end;
  return std::move(core.times);
}

llvm::Expected<std::vector<CoreTimes>> Timeline::run() {
  for (Core &core : cores)
    advance(core);
  for (double now = 0;;) {
    advanceAfterCrossSets();
    SharedLink &link = l2.getNextEnd() <= memory.getNextEnd() ? l2 : memory;
    double nextEnd = link.getNextEnd();
    if (!arrivals.empty() && arrivals.front().first < nextEnd) {
      std::pop_heap(arrivals.begin(), arrivals.end(), std::greater());
      now = std::max(now, arrivals.back().first);
      startTransfer(arrivals.back().second, now);
      arrivals.pop_back();
    } else if (nextEnd != std::numeric_limits<double>::infinity()) {
      now = nextEnd;
      finishLink(link, now);
    } else {
      break;
    }
  }
  if (llvm::Error error = findStuck())
    return error;
  std::vector<CoreTimes> times(leaders.size());
  for (Core &core : cores)
    times[core.number] = summarize(core);
  return times;
}

llvm::Expected<std::vector<CoreTimes>>
runTimeline(const Program &program, const Chip &chip, const Traces &traces,
            llvm::ArrayRef<int> leaders) {
  return Timeline(program, chip, traces, leaders).run();
}

} // namespace mlir::ascend::sim
