// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Joins the events of a simulation by their causes.

#include "Events.h"
#include "Sim/Program/Flags.h"

namespace mlir::ascend::sim {

double CoreTiming::getBytes(MemorySpace from, MemorySpace to) const {
  for (const Moved &path : moved)
    if (path.from == from && path.to == to)
      return path.bytes;
  return 0;
}

/// Flags within a core, and then the channels between cores.
static unsigned getSignal(const CostedInstruction &costed) {
  return costed.flag + (costed.kind >= WorkKind::CrossCoreSet ? kNumFlags : 0);
}

void describeEvents(const Program &program, const Traces &traces,
                    Detail &detail) {
  std::map<std::pair<int, unsigned>, std::vector<int32_t>> sets;
  for (auto [core, events] : llvm::enumerate(detail.events)) {

    for (auto [index, event] : llvm::enumerate(events)) {
      const Step &step = traces.getTrace(core).steps[index];
      const CostedInstruction &costed = traces.costedInstructions[step.costed];
      event.instruction = costed.index;
      event.flagId = static_cast<int32_t>(costed.flagId);
      event.bytes = costed.cost.bytes;

      if (costed.kind == WorkKind::SetFlag ||
          costed.kind == WorkKind::CrossCoreSet)
        sets[{core, getSignal(costed)}].push_back(index);
    }
  }

  // The n-th wait for a flag passes with the last of its n-th sets.
  for (auto [core, events] : llvm::enumerate(detail.events)) {
    std::vector<size_t> passed(kNumFlags + kNumChannels);
    for (auto [event, step] : llvm::zip(events, traces.getTrace(core).steps)) {
      const CostedInstruction &costed = traces.costedInstructions[step.costed];
      if (costed.kind == WorkKind::WaitFlag)
        event.set = {core, sets[{core, costed.flag}][passed[costed.flag]++]};
      if (costed.kind != WorkKind::CrossCoreWait)
        continue;
      size_t number = passed[getSignal(costed)]++;
      double latest = -1;
      for (Sender sender :
           getSenders(program, core, costed.instruction->work, costed.flagId)) {
        int leader = detail.leaders[sender.core];
        int32_t index = sets[{leader, kNumFlags + sender.channel}][number];
        if (double time = detail.events[leader][index].end; time > latest)
          std::tie(latest, event.set) =
              std::pair(time, Event::Place(leader, index));
      }
    }
  }
}

namespace {
/// Walks back from an event to the one that kept it from starting sooner.
class PathFinder {
public:
  PathFinder(const Program &program, const Chip &chip, Detail &detail)
      : program(program), chip(chip), detail(detail) {}

  Event::Place findCause(Event::Place place);

private:
  const Work &getWork(const Event &event) const {
    return program.instructions[event.instruction].work;
  }
  /// The event that is `distance` before this one on its pipe, or -1.
  int32_t findOnPipe(llvm::ArrayRef<Event> events, int32_t index,
                     int64_t distance) const;
  int32_t followIssue(llvm::MutableArrayRef<Event> events, int32_t index) const;

  const Program &program;
  const Chip &chip;
  Detail &detail;
};
} // namespace

int32_t PathFinder::findOnPipe(llvm::ArrayRef<Event> events, int32_t index,
                               int64_t distance) const {
  Pipe pipe = getWork(events[index]).pipe;
  while (distance > 0 && --index >= 0)
    distance -= getWork(events[index]).pipe == pipe;
  return index;
}

/// Goes back through the scalar work to where that last stood still.
int32_t PathFinder::followIssue(llvm::MutableArrayRef<Event> events,
                                int32_t index) const {
  for (int32_t own = index; index >= 0; --index) {
    Event &event = events[index];
    bool isScalar = getWork(event).pipe == Pipe::Scalar;
    if (event.issued > event.ready && !isScalar)
      return findOnPipe(events, index, chip.scalar.queueDepth + 1);
    if (event.issued > event.ready && index != own)
      return index;
    event.isIssueCritical = true;
  }
  return -1;
}

Event::Place PathFinder::findCause(Event::Place place) {
  auto [core, index] = place;
  llvm::MutableArrayRef<Event> events = detail.events[core];
  const Event &event = events[index];
  const Work &work = getWork(event);
  if (event.set != Event::kNowhere && event.end > event.start)
    return event.set;

  int32_t cause = -1;
  if (work.kind == WorkKind::FullBarrier) {
    double latest = event.ready;
    for (int32_t other = index - 1;
         other >= 0 && getWork(events[other]).kind != WorkKind::FullBarrier;
         --other)
      if (events[other].end > latest)
        std::tie(latest, cause) = std::pair(events[other].end, other);
  } else if (work.pipe != Pipe::Scalar) {
    cause = findOnPipe(events, index, 1);
    cause = cause >= 0 && events[cause].end >= event.issued ? cause : -1;
  }
  cause = cause >= 0 ? cause : followIssue(events, index);
  return cause >= 0 ? Event::Place(core, cause) : Event::kNowhere;
}

void markCriticalPath(const Program &program, const Chip &chip,
                      Detail &detail) {
  Event::Place place = Event::kNowhere;
  double latest = 0;
  for (auto [core, events] : llvm::enumerate(detail.events))
    for (auto [index, event] : llvm::enumerate(events))
      if (event.end > latest)
        std::tie(latest, place) =
            std::pair(event.end, Event::Place(core, index));
  PathFinder finder(program, chip, detail);
  while (
      place != Event::kNowhere &&
      !std::exchange(detail.events[place.first][place.second].isCritical, true))
    place = finder.findCause(place);
}

} // namespace mlir::ascend::sim
