// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs every instruction of every core in an order that the flags allow.

#include "Interleaver.h"
#include "Sim/Program/Flags.h"
#include "Sim/Timing/Simulator.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <deque>

namespace mlir::ascend::sim {

static constexpr int64_t kMaxInstructions = 100'000'000;

namespace {
struct Pending {
  Issued issued;
  int64_t position;
};

struct Core {
  Walker walker;
  /// Issued, but held up by the flags.
  std::array<std::deque<Pending>, kNumPipes> queues;
  /// Walked to, but not issued yet.
  std::optional<Issued> next;
  int64_t position = 0, queued = 0;
  bool isStopped = false;
  std::vector<int64_t> flags = std::vector<int64_t>(kNumFlags);
  std::array<int64_t, kNumChannels> sets = {}, waits = {};
};

class Interleaver {
public:
  Interleaver(const Program &program, const Chip &chip, Visitor &visitor)
      : program(program), chip(chip), visitor(visitor) {
    for (int core = 0; core < program.getNumCores(); ++core)
      cores.push_back({Walker(program, core, fuel)});
  }
  llvm::Error run();

private:
  bool canRun(int number, const Issued &issued);
  llvm::Error execute(int number, const Issued &issued);
  llvm::Error drain(int number);
  llvm::Error fetch(int number);
  llvm::Error advance(int number);

  const Program &program;
  const Chip &chip;
  Visitor &visitor;
  int64_t fuel = kMaxInstructions;
  std::deque<Core> cores;
  bool moved = false, isCutShort = false;
};
} // namespace

bool Interleaver::canRun(int number, const Issued &issued) {
  Core &core = cores[number];
  const Work &work = issued.getWork();
  if (work.kind == WorkKind::WaitFlag)
    return core.flags[getFlagIndex(work, issued.scalars[0])] > 0;
  if (work.kind == WorkKind::FullBarrier)
    return core.queued == 0;
  if (work.kind != WorkKind::CrossCoreWait)
    return true;
  int64_t passed = core.waits[getChannel(work, issued.scalars[0])];
  return llvm::all_of(getSenders(program, number, work, issued.scalars[0]),
                      [&](Sender sender) {
                        return sender.core >= 0 &&
                               cores[sender.core].sets[sender.channel] > passed;
                      });
}

llvm::Error Interleaver::execute(int number, const Issued &issued) {
  Core &core = cores[number];
  const Work &work = issued.getWork();
  if (work.kind == WorkKind::SetFlag || work.kind == WorkKind::WaitFlag)
    core.flags[getFlagIndex(work, issued.scalars[0])] +=
        work.kind == WorkKind::SetFlag ? 1 : -1;
  else if (work.isCrossCore())
    ++(work.kind == WorkKind::CrossCoreSet
           ? core.sets
           : core.waits)[getChannel(work, issued.scalars[0])];
  moved = true;
  if (llvm::Error error = visitor.visit(number, issued))
    return error;
  // The scalar pipe has no queue, so the walk still stands right behind it.
  if (issued.instruction->result && !visitor.getLoaded().empty())
    core.walker.set(issued.instruction->result, visitor.getLoaded().front());
  return llvm::Error::success();
}

/// Runs queued instructions, earliest first, while any can run.
llvm::Error Interleaver::drain(int number) {
  Core &core = cores[number];
  while (core.queued) {
    std::deque<Pending> *ready = nullptr;
    for (std::deque<Pending> &queue : core.queues)
      if (!queue.empty() && canRun(number, queue.front().issued) &&
          (!ready || queue.front().position < ready->front().position))
        ready = &queue;
    if (!ready)
      break;
    if (llvm::Error error = execute(number, ready->front().issued))
      return error;
    ready->pop_front();
    --core.queued;
  }
  return llvm::Error::success();
}

llvm::Error Interleaver::fetch(int number) {
  Core &core = cores[number];
  Walker::Stop stop = core.walker.advance(NoObserver());
  if (stop == Walker::Stop::Fault)
    return core.walker.getFault();
  if (stop == Walker::Stop::Done)
    return llvm::Error::success();
  if (!visitor.wantsMore(number)) {
    isCutShort = core.isStopped = true;
    return llvm::Error::success();
  }
  const Issued &issued = core.next.emplace(core.walker.getIssued());
  if (issued.getWork().isSync() && !issued.scalars.empty())
    return checkFlagId(program, chip, number, *issued.instruction,
                       issued.scalars[0]);
  return llvm::Error::success();
}

llvm::Error Interleaver::advance(int number) {
  Core &core = cores[number];
  while (true) {
    if (!core.next && !core.isStopped)
      if (llvm::Error error = fetch(number))
        return error;
    if (!core.next)
      return llvm::Error::success();
    Pipe pipe = core.next->getWork().pipe;
    std::deque<Pending> &queue = core.queues[static_cast<unsigned>(pipe)];
    if (queue.empty() && canRun(number, *core.next)) {
      if (llvm::Error error = execute(number, *core.next))
        return error;
    } else if (pipe == Pipe::Scalar ||
               std::ssize(queue) == chip.scalar.queueDepth) {
      return llvm::Error::success();
    } else {
      visitor.queue(number, *core.next);
      queue.push_back({std::move(*core.next), core.position++});
      ++core.queued;
    }
    core.next.reset();
    if (llvm::Error error = drain(number))
      return error;
  }
}

llvm::Error Interleaver::run() {
  do {
    moved = false;
    for (int number = 0; number < program.getNumCores(); ++number)
      if (llvm::Error error = advance(number))
        return error;
  } while (moved);
  if (isCutShort)
    return llvm::Error::success();

  llvm::SmallVector<StuckWait> waits;
  for (int number = 0; number < program.getNumCores(); ++number) {
    Core &core = cores[number];
    std::map<int64_t, const Issued *> stuck;
    for (const std::deque<Pending> &queue : core.queues)
      if (!queue.empty())
        stuck[queue.front().position] = &queue.front().issued;
    if (core.next && core.next->getWork().pipe == Pipe::Scalar &&
        core.next->getWork().kind != WorkKind::FullBarrier)
      stuck[core.position] = &*core.next;
    for (auto [position, issued] : stuck)
      waits.push_back({number, issued->instruction, issued->scalars[0]});
  }
  return waits.empty() ? llvm::Error::success() : makeDeadlock(program, waits);
}

llvm::Error interleave(const Program &program, const Chip &chip,
                       Visitor &visitor) {
  if (visitor.isBounded())
    return Interleaver(program, chip, visitor).run();
  // The folded simulation counts instructions without running them all. If it
  // finds a fault instead, the walk below explains it in the visitor's terms.
  L2State l2;
  llvm::Expected<Timing> timing = simulate(program, chip, l2);
  if (!timing) {
    if (llvm::Error limit = llvm::handleErrors(
            timing.takeError(), [](std::unique_ptr<Fault> fault) {
              return fault->isLimit ? llvm::Error(std::move(fault))
                                    : llvm::Error::success();
            }))
      return limit;
  } else if (timing->executed > kMaxInstructions) {
    return llvm::make_error<Fault>(
        program.origin,
        llvm::formatv("the kernel runs {0:e1} instructions, and at most {1:N} "
                      "can be followed one by "
                      "one; try it on a smaller problem",
                      timing->executed, kMaxInstructions),
        std::vector<Fault::Note>(), /*isLimit=*/true);
  }
  return Interleaver(program, chip, visitor).run();
}

} // namespace mlir::ascend::sim
