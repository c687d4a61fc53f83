// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The event loop. Within a core, a step's time follows from those before it, so
// pipes run ahead of the clock; only GM transfers, which compete, are events.

#include "Timeline.h"
#include "SharedLink.h"
#include "Sim/Program/Flags.h"
#include "llvm/ADT/STLExtras.h"
#include <deque>
#include <functional>

namespace mlir::ascend::sim {

static constexpr double kUnset = -1;

void Times::add(const Times &other, double scale) {
  end += scale * other.end;
  scalarBusy += scale * other.scalarBusy;
  instructionBusy.resize(other.instructionBusy.size());
  for (auto [busy, added] :
       llvm::zip_equal(instructionBusy, other.instructionBusy))
    busy += scale * added;
}

namespace {
/// What has happened during the steps of one sample.
struct Progress {
  double weight = 1;
  /// How far each pipe moved on.
  std::array<double, kNumPipes> elapsed = {};
  /// The same from one block's start to the next.
  double blockCycles = 0;
  /// Where its steps are added up: in its task's times, if that has a class.
  Times *times = nullptr;
  /// The task that it is part of, or else itself.
  uint32_t task = 0;
  /// For a task: when its last work was complete.
  double finish = 0;
};

struct PipeState {
  struct Entry {
    const CostedInstruction *costed = nullptr;
    const Step *step = nullptr;
    /// When it was issued; once it has left the queue, when it did.
    double time = 0;
  };
  /// A ring, and the counts of steps that have left and entered it.
  std::vector<Entry> queue;
  size_t head = 0, tail = 0;
  /// When the next step may start, and when all earlier ones are complete.
  double freeAt = 0, doneAt = 0;
  /// How long its latest work held it.
  double lastCycles = 0;
  /// Links that the transfer at the head still waits for.
  int pendingLinks = 0;

  size_t mask = 0;

  Entry &at(size_t count) { return queue[count & mask]; }
};

struct Core {
  int number = 0, copies = 0;
  const Trace *trace = nullptr;
  size_t nextStep = 0;
  /// A bit for each pipe whose head may have become able to run.
  unsigned awake = 0;
  double issueTime = 0;
  /// When its present block started.
  double blockStart = 0;
  std::array<PipeState, kNumPipes> pipes;
  /// When each flag was set.
  std::vector<double> flags = std::vector<double>(kNumFlags, kUnset);
  std::array<std::vector<double>, kNumChannels> crossSets;
  std::array<size_t, kNumChannels> crossWaits = {};
  /// By sample.
  std::vector<Progress> progress;
  /// Of the steps outside tasks with a class, and then of each such task.
  std::deque<Times> times;
  /// One for each step, if they are recorded.
  Event *events = nullptr;

  void record(const Step *step, double start, double end) {
    if (events)
      std::tie(events[step - trace->steps.data()].start,
               events[step - trace->steps.data()].end) =
          std::pair(start, std::max(start, end));
  }
};

class Timeline {
public:
  Timeline(const Program &program, const Chip &chip, const Traces &traces,
           llvm::ArrayRef<int> leaders);
  llvm::Expected<TimelineResult>
  run(llvm::MutableArrayRef<std::vector<Event>> events);

private:
  const CostedInstruction &getCosted(const Core &core, size_t step) const {
    return traces.costedInstructions[core.trace->steps[step].costed];
  }
  void advance(Core &core);
  void advanceAfterCrossSets();
  bool issue(Core &core);
  bool runOnScalar(Core &core, const CostedInstruction &costed, double &time);
  void startBlock(Core &core, double &time);
  bool runFlag(Core &core, const CostedInstruction &costed, double &time,
               double earlierWorkDone);
  void advanceUnitFlag(Core &core, const CostedInstruction &wait, size_t step);
  bool runHead(Core &core, unsigned pipe);
  void completeHead(Core &core, unsigned pipe, double end, double latency);
  void startTransfer(uint32_t owner, double now);
  void finishLink(SharedLink &link, double now);
  llvm::Error findStuck();
  void prepare(Core &core, bool hasCrossCoreSync);
  Times summarize(Core &core, TimelineResult &result,
                  llvm::MutableArrayRef<double> timedTasks);

  const Program &program;
  const Chip &chip;
  const Traces &traces;
  llvm::ArrayRef<int> leaders;
  std::vector<Core> cores;
  std::vector<size_t> slotOfLeader;
  /// Transfers about to start, as a heap of (time, core slot and pipe).
  std::vector<std::pair<double, uint32_t>> arrivals;
  SharedLink l2, l2Writes, memory;
  bool hasNewCrossSets = false;
};
} // namespace

void Timeline::prepare(Core &core, bool hasCrossCoreSync) {
  for (PipeState &pipe : core.pipes) {
    pipe.queue.resize(llvm::PowerOf2Ceil(chip.scalar.queueDepth));
    pipe.mask = pipe.queue.size() - 1;
  }
  auto addTimes = [&] {
    return &core.times.emplace_back(
        Times{0, 0, std::vector<double>(program.instructions.size())});
  };
  core.progress.reserve(core.trace->samples.size());
  for (auto [index, sample, weight] :
       llvm::enumerate(core.trace->samples, core.trace->getWeights())) {
    bool ownsTimes = index == 0 || sample.taskClass != Sample::kNoClass;
    core.progress.push_back(
        {weight,
         {},
         0,
         ownsTimes ? addTimes() : core.progress[sample.parent].times,
         index == 0 || sample.isTask ? static_cast<uint32_t>(index)
                                     : core.progress[sample.parent].task});
  }
  if (!hasCrossCoreSync)
    return;
  std::array<size_t, kNumChannels> counts = {};
  for (const Step &step : core.trace->steps)
    if (const CostedInstruction &costed =
            traces.costedInstructions[step.costed];
        costed.kind == WorkKind::CrossCoreSet)
      ++counts[costed.flag];
  for (auto [sets, count] : llvm::zip_equal(core.crossSets, counts))
    sets.reserve(count);
}

Timeline::Timeline(const Program &program, const Chip &chip,
                   const Traces &traces, llvm::ArrayRef<int> leaders)
    : program(program), chip(chip), traces(traces), leaders(leaders),
      slotOfLeader(leaders.size()),
      l2(chip.getL2Rate(), leaders.size() * kNumPipes), l2Writes(l2),
      memory(chip.getMemoryRate(), leaders.size() * kNumPipes) {
  arrivals.reserve(leaders.size() * kNumPipes);
  cores.reserve(leaders.size());
  bool hasCrossCoreSync = program.hasCrossCoreSync();
  for (int number = 0; number < program.getNumCores(); ++number) {
    if (leaders[number] != number)
      continue;
    slotOfLeader[number] = cores.size();
    prepare(cores.emplace_back(
                Core{number, static_cast<int>(llvm::count(leaders, number)),
                     &traces.getTrace(number)}),
            hasCrossCoreSync);
  }
}

/// Runs a set or a wait that is reached at `time`, if it can run yet.
inline bool Timeline::runFlag(Core &core, const CostedInstruction &costed,
                              double &time, double earlierWorkDone) {
  double firing = std::max(time, earlierWorkDone);
  if (costed.kind == WorkKind::CrossCoreSet) {
    core.crossSets[costed.flag].push_back(firing + chip.sync.crossCoreCycles);
    hasNewCrossSets = true;
    return true;
  }
  double &flag = core.flags[costed.flag];
  bool isSet = costed.kind == WorkKind::SetFlag;
  if (isSet == (flag != kUnset))
    return false;
  core.awake |= costed.otherPipeBit;
  if (isSet)
    flag = firing + chip.sync.flagCycles;
  else
    time = std::max(time, std::exchange(flag, kUnset));
  return true;
}

/// One dispatcher starts all blocks, so each core has its turn in every round.
void Timeline::startBlock(Core &core, double &time) {
  int turns = program.cube.cores ? program.cube.cores : program.vector.cores;
  time = std::max(time + chip.launch.nextBlockUs * chip.clockMHz,
                  core.blockStart +
                      turns * chip.launch.perBlockUs * chip.clockMHz);
  // A sample of blocks takes this long, even if no pipe has work in them.
  Progress &progress = core.progress[core.trace->steps[core.nextStep].sample];
  progress.blockCycles += time - std::exchange(core.blockStart, time);
  core.progress[progress.task].finish = time;
}

/// Runs a step that holds up the issue of further ones, if it can run yet.
bool Timeline::runOnScalar(Core &core, const CostedInstruction &costed,
                           double &time) {
  const Work &work = costed.instruction->work;
  if (work.kind == WorkKind::FullBarrier) {
    for (const PipeState &pipe : core.pipes) {
      if (pipe.head != pipe.tail)
        return false;
      time = std::max({time, pipe.freeAt, pipe.doneAt});
    }
    time += chip.sync.barrierCycles;
    if (work.startsBlock)
      startBlock(core, time);
    return true;
  }
  if (work.isScalar())
    return true;
  if (work.kind != WorkKind::CrossCoreWait)
    return runFlag(core, costed, time, 0);
  size_t &passed = core.crossWaits[costed.flag];
  for (Sender sender : getSenders(program, core.number, work, costed.flagId)) {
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
  const CostedInstruction &costed = getCosted(core, core.nextStep);
  Pipe target = costed.pipe;
  double ready = core.issueTime + costed.issueCycles, time = ready;
  if (target == Pipe::Scalar) {
    if (!runOnScalar(core, costed, time))
      return false;
  } else {
    PipeState &pipe = core.pipes[static_cast<unsigned>(target)];
    size_t depth = chip.scalar.queueDepth;
    if (pipe.tail - pipe.head == depth)
      return false;
    time = std::max(time, pipe.at(pipe.tail - depth).time);
    core.awake |= static_cast<unsigned>(pipe.head == pipe.tail)
                  << static_cast<unsigned>(target);
    pipe.at(pipe.tail++) = {&costed, &core.trace->steps[core.nextStep], time};
  }
  // A pipe records the start and the end anew when it gets there.
  if (core.events)
    core.events[core.nextStep] = {
        .ready = ready, .issued = time, .start = ready, .end = time};
  // Stalls are left out: they echo iterations long past, a queue's depth ago.
  Progress &progress = core.progress[core.trace->steps[core.nextStep++].sample];
  progress.elapsed[static_cast<unsigned>(Pipe::Scalar)] += costed.issueCycles;
  progress.times->scalarBusy += costed.issueCycles * progress.weight;
  core.issueTime = time;
  return true;
}

/// The work at the head of the queue frees its pipe at `end`.
void Timeline::completeHead(Core &core, unsigned index, double end,
                            double latency) {
  PipeState &pipe = core.pipes[index];
  PipeState::Entry entry = pipe.at(pipe.head++);
  double done = std::max(pipe.doneAt, end + latency);
  Progress &progress = core.progress[entry.step->sample];
  progress.times->instructionBusy[entry.costed->index] +=
      (done - std::max(entry.time, pipe.doneAt)) * progress.weight;
  progress.elapsed[index] += done - pipe.doneAt;
  core.record(entry.step, std::max(entry.time, pipe.doneAt), done);
  double &finish = core.progress[progress.task].finish;
  finish = std::max(finish, done);
  pipe.lastCycles = end - entry.time;
  pipe.freeAt = end;
  pipe.doneAt = done;
}

/// The unit flag is set block by block, so the work after a wait for it follows
/// close behind the work before the set, and only cannot end sooner.
void Timeline::advanceUnitFlag(Core &core, const CostedInstruction &wait,
                               size_t step) {
  double &flag = core.flags[wait.flag];
  if (flag == kUnset || step + 1 == core.trace->steps.size())
    return;
  double setter =
      core.pipes[static_cast<unsigned>(wait.instruction->work.from)].lastCycles;
  flag = std::max(
      0.0, flag - std::min(setter, getCosted(core, step + 1).cost.cycles));
}

/// Runs the step at the head of a queue, if it can run yet.
bool Timeline::runHead(Core &core, unsigned index) {
  PipeState &pipe = core.pipes[index];
  if (pipe.head == pipe.tail || pipe.pendingLinks)
    return false;
  PipeState::Entry &entry = pipe.at(pipe.head);
  const CostedInstruction &costed = *entry.costed;
  double start = std::max(entry.time, pipe.freeAt);
  if (costed.kind >= WorkKind::SetFlag) {
    double reached = std::max(start, pipe.doneAt);
    if (costed.kind == WorkKind::WaitFlag && costed.flag < kNumUnitFlags)
      advanceUnitFlag(core, costed, entry.step - core.trace->steps.data());
    if (costed.kind == WorkKind::PipeBarrier)
      start = reached + chip.sync.barrierCycles;
    else if (!runFlag(core, costed, start, pipe.doneAt))
      return false;
    core.record(entry.step, reached, start);
    entry.time = pipe.freeAt = start;
    ++pipe.head;
    return true;
  }
  entry.time = start;
  if (!costed.cost.requestBytes) {
    completeHead(core, index, start + costed.cost.cycles, costed.cost.latency);
    return true;
  }
  pipe.pendingLinks = 1;
  double startup = costed.cost.getStartupCycles();
  arrivals.emplace_back(start + startup,
                        (&core - cores.data()) * kNumPipes + index);
  std::push_heap(arrivals.begin(), arrivals.end(), std::greater());
  return false;
}

/// Runs all that can run, looking only at the pipes that something has woken.
void Timeline::advance(Core &core) {
  do {
    while (core.awake) {
      unsigned pipe = llvm::countr_zero(core.awake);
      core.awake &= core.awake - 1;
      while (runHead(core, pipe)) {
      }
    }
    while (issue(core)) {
    }
  } while (core.awake);
}

void Timeline::advanceAfterCrossSets() {
  while (std::exchange(hasNewCrossSets, false))
    for (Core &core : cores)
      advance(core);
}

void Timeline::startTransfer(uint32_t owner, double now) {
  Core &core = cores[owner / kNumPipes];
  PipeState &pipe = core.pipes[owner % kNumPipes];
  const Step &step = *pipe.at(pipe.head).step;
  const Cost &cost = traces.costedInstructions[step.costed].cost;
  double bytes = cost.requestBytes;
  bool writes = owner % kNumPipes != static_cast<unsigned>(Pipe::MTE2);
  (writes && chip.l2IsDuplex ? l2Writes : l2)
      .start(now, owner, bytes, core.copies);
  if (double share = traces.sharedTraffic[step.shared].getMemoryShare(
          chip, cost.conflictFactor);
      share > 0) {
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
  const Step &step = *entry.step;
  const Cost &cost = traces.costedInstructions[step.costed].cost;
  const SharedTraffic &shared = traces.sharedTraffic[step.shared];
  double waiting = shared.getWaitingShare();
  double missCycles = waiting * cost.missCycles +
                      getSharedMissCycles(chip, shared.getSharedMissShare() *
                                                    cost.requestBytes);
  completeHead(core, owner % kNumPipes,
               std::max(now, entry.time + cost.cycles + missCycles),
               cost.latency + waiting * chip.dma.missLatencyCycles);
  core.awake |= 1U << owner % kNumPipes;
  advance(core);
}

llvm::Error Timeline::findStuck() {
  llvm::SmallVector<StuckWait> waits;
  for (Core &core : cores) {
    llvm::SmallVector<size_t> steps;
    for (PipeState &pipe : core.pipes)
      if (pipe.head != pipe.tail)
        steps.push_back(pipe.at(pipe.head).step - core.trace->steps.data());
    if (core.nextStep < core.trace->steps.size() &&
        getCosted(core, core.nextStep).instruction->work.pipe == Pipe::Scalar)
      steps.push_back(core.nextStep);
    llvm::sort(steps);
    for (size_t step : steps) {
      const CostedInstruction &costed = getCosted(core, step);
      const Work &work = costed.instruction->work;
      if (work.kind == WorkKind::SetFlag && waits.empty())
        return llvm::make_error<Fault>(
            costed.instruction->origin,
            program.describeCore(core.number) + " sets " +
                describeFlag(work, costed.flagId) +
                " twice with no wait between, which can hang the core");
      if (work.kind == WorkKind::WaitFlag ||
          work.kind == WorkKind::CrossCoreWait)
        waits.push_back({core.number, costed.instruction, costed.flagId});
    }
  }
  return waits.empty() ? llvm::Error::success() : makeDeadlock(program, waits);
}

/// Adds the core's tasks to their classes too, and counts them in `timedTasks`.
Times Timeline::summarize(Core &core, TimelineResult &result,
                          llvm::MutableArrayRef<double> timedTasks) {
  llvm::ArrayRef<Sample> samples = core.trace->samples;
  // Each skipped stretch takes as long as the slowest pipe took in the sample.
  for (size_t index = samples.size() - 1; index > 0; --index) {
    Progress &own = core.progress[index],
             &parent = core.progress[samples[index].parent];
    own.times->end +=
        std::max(*llvm::max_element(own.elapsed), own.blockCycles) *
        samples[index].repeats * parent.weight;
    for (auto [outer, inner] : llvm::zip_equal(parent.elapsed, own.elapsed))
      outer += inner;
  }
  Times total{core.issueTime};
  for (const PipeState &pipe : core.pipes)
    total.end = std::max({total.end, pipe.freeAt, pipe.doneAt});
  for (const Times &part : core.times)
    total.add(part, 1);

  double previous = 0;
  for (auto [sample, own] : llvm::zip_equal(samples, core.progress)) {
    if (!sample.isTask)
      continue;
    double duration = std::max(own.finish - previous, 0.0);
    previous += duration;
    if (sample.taskClass == Sample::kNoClass)
      continue;
    own.times->end += duration;
    result.taskClasses[sample.taskClass].add(*own.times, core.copies);
    timedTasks[sample.taskClass] += core.copies;
  }
  return total;
}

llvm::Expected<TimelineResult>
Timeline::run(llvm::MutableArrayRef<std::vector<Event>> events) {
  for (Core &core : cores)
    core.events = events.empty() ? nullptr : events[core.number].data();
  for (Core &core : cores)
    advance(core);
  for (double now = 0;;) {
    advanceAfterCrossSets();
    SharedLink &link = *std::ranges::min({&l2, &l2Writes, &memory}, {},
                                         &SharedLink::getNextEnd);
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
  TimelineResult result{std::vector<Times>(leaders.size()),
                        std::vector<Times>(traces.taskClasses.size())};
  std::vector<double> timedTasks(traces.taskClasses.size());
  for (Core &core : cores)
    result.cores[core.number] = summarize(core, result, timedTasks);
  for (auto [times, count] : llvm::zip_equal(result.taskClasses, timedTasks)) {
    Times sum = std::exchange(times, {});
    times.add(sum, 1 / count);
  }
  return result;
}

llvm::Expected<TimelineResult>
runTimeline(const Program &program, const Chip &chip, const Traces &traces,
            llvm::ArrayRef<int> leaders,
            llvm::MutableArrayRef<std::vector<Event>> events) {
  return Timeline(program, chip, traces, leaders).run(events);
}

} // namespace mlir::ascend::sim
