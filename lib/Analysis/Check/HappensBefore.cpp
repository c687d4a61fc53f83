// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order that flags and barriers force on instructions, as vector clocks.

#include "HappensBefore.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

static constexpr auto kScalar = static_cast<unsigned>(Pipe::Scalar);

void HappensBefore::Clock::join(const Clock &other) {
  for (auto [mine, theirs] : llvm::zip_equal(own, other.own))
    mine = std::max(mine, theirs);
  stores = std::max(stores, other.stores);
  if (other.othersVersion > othersVersion) {
    others = other.others;
    othersVersion = other.othersVersion;
  }
}

bool HappensBefore::knows(const Clock &clock, int core,
                          const Event &event) const {
  auto pipe = static_cast<unsigned>(event.pipe);
  if (event.core == core)
    return clock.own[pipe] >= event.number;
  return clock.others &&
         (*clock.others)[event.core * kNumPipes + pipe] >= event.number;
}

bool HappensBefore::isComplete(const Event &earlier,
                               const Event &latest) const {
  const Core &core = cores[latest.core];
  if (latest.instruction->chained && earlier.core == latest.core &&
      earlier.pipe == latest.pipe && earlier.number >= core.functionStart)
    return true;
  const Clock &clock = core.clocks[static_cast<unsigned>(latest.pipe)];
  if (earlier.instruction->work.kind == WorkKind::ScalarStore &&
      earlier.core == latest.core && latest.pipe != Pipe::Scalar)
    return clock.stores >= earlier.number;
  return knows(clock, latest.core, earlier);
}

void HappensBefore::noteIssue(int core, const sim::Issued &issued) {
  const Work &work = issued.getWork();
  if (work.kind != WorkKind::SetFlag && work.kind != WorkKind::WaitFlag)
    return;
  Flag &flag = cores[core].flags[sim::getFlagIndex(work, issued.scalars[0])];
  if (work.kind == WorkKind::SetFlag)
    flag.followsWait.push_back(flag.unawaited <= 0 && !work.isUnit);
  flag.unawaited += work.kind == WorkKind::SetFlag ? 1 : -1;
}

void HappensBefore::queue(int core, const sim::Issued &issued) {
  noteIssue(core, issued);
  cores[core].queued[static_cast<unsigned>(issued.getWork().pipe)].push_back(
      cores[core].clocks[kScalar]);
}

void HappensBefore::set(const Event &event, Clock signal, int64_t id) {
  const Work &work = event.instruction->work;
  Flag &flag = cores[event.core].flags[sim::getFlagIndex(work, id)];
  // The vendor's compiler and library use an id again as soon as its wait is
  // issued, so the core keeps that order.
  bool followsWait = flag.followsWait.front();
  flag.followsWait.pop_front();
  if (flag.lastSet.instruction && !followsWait &&
      (!flag.pending.empty() || !knows(signal, event.core, flag.lastWait)))
    report({event.instruction->origin,
            llvm::formatv("{0} {1} {2} twice with no wait between, which can "
                          "hang the core; {3}",
                          program.describeCore(event.core),
                          flag.pending.empty() ? "may set" : "sets",
                          sim::describeFlag(work, id),
                          flag.pending.empty()
                              ? "nothing keeps this set from overtaking the "
                                "wait, so use another id"
                              : "wait for the first, or use another id"),
            {{flag.lastSet.instruction->origin, "the earlier set"}}});
  flag.pending.push_back(std::move(signal));
  flag.lastSet = event;
  flag.id = id;
}

void HappensBefore::crossSet(const Event &event, const Clock &signal,
                             int64_t id) {
  const Work &work = event.instruction->work;
  Channel &channel = cores[event.core].channels[sim::getChannel(work, id)];
  // Those whom a core would wait for are also those who wait for it.
  if (int64_t oldest = std::ssize(channel.sets) - chip.sync.crossCoreMaxPending;
      oldest >= 0) {
    for (sim::Sender receiver :
         sim::getSenders(program, event.core, work, id)) {
      if (receiver.core < 0)
        continue;
      const std::vector<Event> &waits =
          cores[receiver.core].channels[receiver.channel].waits;
      if (oldest >= std::ssize(waits) ||
          !knows(signal, event.core, waits[oldest]))
        report({event.instruction->origin,
                llvm::formatv("{0} may set {1} more than {2} times before it "
                              "is waited for, which overflows its "
                              "counter; make the receiver signal back",
                              program.describeCore(event.core),
                              sim::describeFlag(work, id),
                              chip.sync.crossCoreMaxPending)});
    }
  }
  std::vector<int64_t> all =
      signal.others ? *signal.others
                    : std::vector<int64_t>(cores.size() * kNumPipes);
  llvm::copy(signal.own,
             all.begin() + static_cast<ptrdiff_t>(event.core) * kNumPipes);
  channel.sets.push_back(std::move(all));
  channel.lastSet = event;
  channel.id = id;
}

void HappensBefore::crossWait(const Event &event, Clock &clock, int64_t id) {
  const Work &work = event.instruction->work;
  std::vector<Event> &waits =
      cores[event.core].channels[sim::getChannel(work, id)].waits;
  std::vector<int64_t> all =
      clock.others ? *clock.others
                   : std::vector<int64_t>(cores.size() * kNumPipes);
  for (sim::Sender sender : sim::getSenders(program, event.core, work, id))
    for (auto [mine, theirs] : llvm::zip_equal(
             all,
             cores[sender.core].channels[sender.channel].sets[waits.size()]))
      mine = std::max(mine, theirs);
  for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
    clock.own[pipe] =
        std::max(clock.own[pipe], all[event.core * kNumPipes + pipe]);
  clock.others = std::make_shared<const std::vector<int64_t>>(std::move(all));
  ++clock.othersVersion;
  waits.push_back(event);
}

Event HappensBefore::run(int number, const sim::Issued &issued) {
  Core &core = cores[number];
  const Work &work = issued.getWork();
  auto pipe = static_cast<unsigned>(work.pipe);
  core.round += work.startsBlock;
  Event event{number, work.pipe, ++core.counts[pipe], issued.instruction,
              core.round};
  Clock &clock = core.clocks[pipe];
  if (core.queued[pipe].empty()) {
    noteIssue(number, issued);
    clock.join(core.clocks[kScalar]);
  } else {
    clock.join(core.queued[pipe].front());
    core.queued[pipe].pop_front();
  }
  if (work.kind == WorkKind::Vector && !issued.instruction->chained)
    core.functionStart = event.number;
  if (work.pipe == Pipe::Scalar || work.kind == WorkKind::PipeBarrier)
    clock.own[pipe] = event.number;

  if (work.kind == WorkKind::SetFlag || work.kind == WorkKind::CrossCoreSet) {
    Clock signal = clock;
    signal.own[pipe] = event.number;
    if (work.pipe == Pipe::Scalar)
      signal.stores = event.number;
    if (work.isCrossCore())
      crossSet(event, signal, issued.scalars[0]);
    else
      set(event, std::move(signal), issued.scalars[0]);
  } else if (work.kind == WorkKind::WaitFlag) {
    Flag &flag = core.flags[sim::getFlagIndex(work, issued.scalars[0])];
    clock.join(flag.pending.front());
    flag.pending.pop_front();
    flag.lastWait = event;
  } else if (work.kind == WorkKind::CrossCoreWait) {
    crossWait(event, clock, issued.scalars[0]);
  } else if (work.kind == WorkKind::FullBarrier) {
    for (const Clock &other : core.clocks)
      clock.join(other);
    clock.own = core.counts;
    clock.stores = event.number;
  }
  return event;
}

void HappensBefore::finish() {
  auto reportLeak = [&](const Event &set, int64_t id) {
    report({set.instruction->origin,
            llvm::formatv("{0} sets {1}, which is never waited for and would "
                          "leak into the next kernel; add a wait at the end",
                          program.describeCore(set.core),
                          sim::describeFlag(set.instruction->work, id))});
  };
  for (Core &core : cores) {
    for (auto &[index, flag] : core.flags)
      if (!flag.pending.empty())
        reportLeak(flag.lastSet, flag.id);
    for (auto &[index, channel] : core.channels) {
      if (channel.sets.empty())
        continue;
      for (sim::Sender receiver :
           sim::getSenders(program, channel.lastSet.core,
                           channel.lastSet.instruction->work, channel.id))
        if (receiver.core < 0 ||
            cores[receiver.core].channels[receiver.channel].waits.size() <
                channel.sets.size())
          reportLeak(channel.lastSet, channel.id);
    }
  }
}

} // namespace mlir::ascend
