// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records a program as rounds, in each of which every core does one task.

#include "Blocks.h"
#include "Recorders.h"
#include "Rounds.h"
#include "llvm/ADT/DenseSet.h"
#include <numeric>

namespace mlir::ascend::sim {

/// A loop that the loop folder can handle is left to it beyond this.
static constexpr int64_t kMaxRegularRounds = 32;
static constexpr int64_t kMaxTasks = kMaxSteps / kStepsPerTask;

namespace {
/// The loop of a stream whose iterations are tasks, and the code around it.
struct Phases {
  const Loop *loop;
  BlockRecorder before, body, after;
};

class TaskRecorder {
public:
  TaskRecorder(const Program &program, const Chip &chip, L2Cache &l2,
               int64_t &stepLimit)
      : program(program), chip(chip), l2(l2), stepLimit(stepLimit),
        store(program, chip, traces.costedInstructions),
        rounds(store, l2, traces) {
    store.stepsLeft = stepLimit;
    traces.traffic.resize(program.buffers.size());
    for (int core = 0; core < program.getNumCores(); ++core)
      walkers.emplace_back(program, core, store.fuel);
    for (const Stream *stream : {&program.cube, &program.vector})
      if (stream->cores)
        streams.push_back(stream);
  }
  /// With `foldsInStep`, loops with cross-core flags are folded too.
  std::optional<Traces> run(bool foldsInStep);
  /// The run failed only because the cores of a group skipped different
  /// iterations.
  bool fellOutOfStep = false;

private:
  size_t getStreamIndex(int core) const {
    return &program.getStream(core) != streams.front();
  }
  bool areInStep(llvm::ArrayRef<Task> tasks);
  bool recordWholeStreams(llvm::MutableArrayRef<BlockRecorder> recorders);
  bool recordLoops(llvm::MutableArrayRef<Phases> phases, bool isRegular);

  const Program &program;
  const Chip &chip;
  L2Cache &l2;
  int64_t &stepLimit;
  Traces traces;
  BlockStore store;
  Rounds rounds;
  std::deque<Walker> walkers;
  llvm::SmallVector<const Stream *, 2> streams;
};
} // namespace

/// The one loop at the top of a stream, if that has just one, and in no branch.
static const Loop *findOnlyLoop(const Program &program, const Stream &stream) {
  const Loop *only = nullptr;
  uint32_t branchesUntil = 0;
  for (uint32_t position = 0; position < stream.code.size(); ++position) {
    const ScalarOp &op = stream.code[position];
    if (op.opcode == Opcode::Jump || op.opcode == Opcode::JumpIfZero)
      branchesUntil = std::max(branchesUntil, op.result);
    if (op.opcode != Opcode::LoopEnter)
      continue;
    if (only || position < branchesUntil)
      return nullptr;
    only = &program.loops[op.result];
    position = only->exit - 1;
  }
  return only;
}

static llvm::ArrayRef<ScalarOp> getBody(const Stream &stream,
                                        const Loop &loop) {
  return llvm::ArrayRef(stream.code).slice(loop.body, loop.exit - loop.body);
}

/// Whether a loop splits an index into several, which cuts the folder's
/// horizons short.
static bool splitsIndices(llvm::ArrayRef<ScalarOp> body) {
  return llvm::any_of(body, [&](const ScalarOp &op) {
    return op.opcode == Opcode::DivFloor || op.opcode == Opcode::DivTrunc;
  });
}

/// Whether each Vector core has skipped the other ends of the flags that its
/// Cube core has.
bool TaskRecorder::areInStep(llvm::ArrayRef<Task> tasks) {
  auto getSignals = [&](int core) {
    static const std::map<uint32_t, double> none;
    return tasks[core].block ? &tasks[core].block->skippedSignals : &none;
  };
  auto areOpposite = [](auto a, auto b) {
    return a.first == b.first && a.second == -b.second && a.second != 0;
  };
  for (int core = program.cube.cores;
       store.foldsInStep && core < program.getNumCores(); ++core)
    fellOutOfStep |= !llvm::equal(
        *getSignals(core), *getSignals(program.getGroup(core)), areOpposite);
  return !fellOutOfStep;
}

/// Each core is one task. L2 then sees each instruction's accesses all at once,
/// which is right as long as they do not evict each other.
bool TaskRecorder::recordWholeStreams(
    llvm::MutableArrayRef<BlockRecorder> recorders) {
  std::vector<Task> tasks;
  for (Walker &walker : walkers) {
    if (!tasks
             .emplace_back(
                 recorders[getStreamIndex(walker.getCore())].run(walker))
             .block)
      return false;
    // Cores that skip unequal stretches would fall out of step.
    if (!store.foldsInStep &&
        tasks.back().block->trace.samples != tasks.front().block->trace.samples)
      return false;
  }
  // The loop folder would gain nothing on cores that wait for each other in
  // loops.
  bool hasSkipped = llvm::any_of(tasks, [](const Task &task) {
    return !task.block->skippedSignals.empty();
  });
  if (!areInStep(tasks) ||
      !rounds.add(tasks,
                  /*maxBytes=*/hasSkipped ? INFINITY : chip.getUsableL2Bytes()))
    return false;
  rounds.finish(/*period=*/1);
  return true;
}

bool TaskRecorder::recordLoops(llvm::MutableArrayRef<Phases> phases,
                               bool isRegular) {
  auto getPhases = [&](const Walker &walker) -> Phases & {
    return phases[getStreamIndex(walker.getCore())];
  };
  std::vector<Task> tasks;
  std::vector<int64_t> trips;
  for (Walker &walker : walkers) {
    const Loop &loop = *getPhases(walker).loop;
    if (!tasks
             .emplace_back(
                 getPhases(walker).before.run(walker, /*setsAll=*/true))
             .block ||
        walker.get(loop.step) <= 0)
      return false;
    double span =
        static_cast<double>(walker.get(loop.bound)) - walker.get(loop.index);
    if (span / walker.get(loop.step) >
        (isRegular ? kMaxRegularRounds : kMaxTasks / program.getNumCores())) {
      stepLimit = isRegular ? stepLimit : kMaxStepsOfHuge;
      return false;
    }
    trips.push_back(
        span > 0 ? ceilDiv(walker.get(loop.bound) - walker.get(loop.index),
                           walker.get(loop.step))
                 : 0);
  }
  traces.tasks = llvm::sum_of(trips);
  rounds.add(tasks);
  for (int64_t round = 0, most = *llvm::max_element(trips); round < most;
       ++round) {
    tasks.assign(walkers.size(), Task());
    for (auto [walker, task, count] : llvm::zip_equal(walkers, tasks, trips)) {
      if (round >= count)
        continue;
      Phases &own = getPhases(walker);
      walker.addOpCount(1);
      if (!(task = own.body.run(walker)).block)
        return false;
      walker.set(own.loop->index,
                 evaluate(Opcode::Add, walker.get(own.loop->index),
                          walker.get(own.loop->step)));
    }
    if (!areInStep(tasks))
      return false;
    rounds.add(tasks);
  }
  tasks.clear();
  for (Walker &walker : walkers)
    if (!tasks.emplace_back(getPhases(walker).after.run(walker)).block)
      return false;
  rounds.add(tasks);

  int64_t period = 1;
  for (auto [stream, own] : llvm::zip_equal(streams, phases))
    period = std::lcm(period, getPeriod(program, getBody(*stream, *own.loop)));

  rounds.finish(period);
  return true;
}

std::optional<Traces> TaskRecorder::run(bool foldsInStep) {
  // Which rows a gather reads follows from all that were read before.
  if (streams.empty() ||
      llvm::any_of(program.instructions, [](const Instruction &instruction) {
        return instruction.work.isIndirect();
      }))
    return std::nullopt;
  // A Cube core that skipped ahead would seem to wait for its Vector cores.
  bool isCoupled = program.hasCrossCoreSync();
  store.foldsInStep = foldsInStep;
  if (foldsInStep)
    store.periods = getLoopPeriods(program, /*inStep=*/true);
  else if (isCoupled)
    llvm::fill(store.periods, 0);

  llvm::SmallVector<BlockRecorder, 0> whole;
  llvm::SmallVector<const Loop *, 2> loops;
  bool hasTaskLoops = isCoupled || streams.size() == 1, isRegular = !isCoupled;
  for (const Stream *stream : streams) {
    whole.emplace_back(store, *stream, 0, stream->code.size());
    const Loop *loop = loops.emplace_back(findOnlyLoop(program, *stream));
    hasTaskLoops &=
        loop && isCoupled == hasCrossCoreSync(program, getBody(*stream, *loop));
    // The cores must meet in L2 and on the links as they really do.
    if (loop && !loop->carried.empty() &&
        loadsItsWork(program, getBody(*stream, *loop)))
      hasTaskLoops = false;
    isRegular &= !loop || !splitsIndices(getBody(*stream, *loop));
  }
  llvm::DenseSet<uint64_t> keys;
  for (Walker &walker : walkers)
    keys.insert(whole[getStreamIndex(walker.getCore())].getKey(walker));
  // A core's whole stream is one task, if this many cores share each on
  // average.
  constexpr size_t sharers = 3;
  if (!hasTaskLoops ||
      (isRegular && sharers * keys.size() <= std::max(walkers.size(), sharers)))
    return recordWholeStreams(whole) ? std::optional(std::move(traces))
                                     : std::nullopt;

  llvm::SmallVector<Phases, 0> phases;
  for (auto [stream, loop] : llvm::zip_equal(streams, loops))
    phases.push_back(
        {loop,
         {store, *stream, 0, loop->body - 1},
         {store, *stream, loop->body, loop->exit - 1, loop->carried},
         {store, *stream, loop->exit,
          static_cast<uint32_t>(stream->code.size())}});
  // Rounds go through L2 as they are recorded, and a later one may fail.
  L2Cache before = l2;
  if (recordLoops(phases, isRegular))
    return std::move(traces);
  l2 = std::move(before);
  return std::nullopt;
}

std::optional<Traces> recordTasks(const Program &program, const Chip &chip,
                                  L2Cache &l2, int64_t &stepLimit) {
  bool signalsInGroups =
      program.hasCrossCoreSync() &&
      program.vector.cores == program.cube.cores * kVectorsPerGroup &&
      llvm::all_of(program.instructions, [](const Instruction &instruction) {
        return !instruction.work.isCrossCore() ||
               instruction.work.scope == SyncScope::Group;
      });
  TaskRecorder recorder(program, chip, l2, stepLimit);
  std::optional<Traces> traces = recorder.run(/*foldsInStep=*/signalsInGroups);
  return recorder.fellOutOfStep ? TaskRecorder(program, chip, l2, stepLimit)
                                      .run(/*foldsInStep=*/false)
                                : std::move(traces);
}

} // namespace mlir::ascend::sim
