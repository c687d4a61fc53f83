// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the events of a kernel that are drawn.

#include "Timeline.h"
#include "Sim/Program/Flags.h"
#include "Sim/Timing/Detail.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

namespace mlir::ascend::report {

using sim::Event;
using Kind = Timeline::Kind;

/// Bounds the memory of one recording.
static constexpr size_t kMaxEvents = 1'500'000;

static Kind getKind(const Work &work) {
  switch (work.kind) {
  case WorkKind::SetFlag:
  case WorkKind::CrossCoreSet:
    return Kind::Set;
  case WorkKind::WaitFlag:
  case WorkKind::CrossCoreWait:
    return Kind::Wait;
  case WorkKind::PipeBarrier:
  case WorkKind::FullBarrier:
    return Kind::Barrier;
  default:
    return Kind::Work;
  }
}

namespace {
class Painter {
public:
  Painter(const sim::Program &program, const Chip &chip,
          const sim::Detail &detail, double launchUs,
          llvm::function_ref<Timeline::Instruction(sim::Origin)> describe)
      : program(program), chip(chip), detail(detail), launchUs(launchUs),
        describe(describe) {}

  Timeline run(size_t maxSpans);
  int64_t toNanoseconds(double cycles) const {
    return std::llround((launchUs + chip.toMicroseconds(cycles)) * 1e3);
  }

private:
  /// An event of a core, or with `isIssue` the scalar work up to one.
  struct Mark {
    int core;
    int32_t index;
    int64_t start, end;
    bool isIssue = false, isCritical = false;
  };

  const Event &getEvent(int core, int32_t index) const {
    return detail.events[detail.leaders[core]][index];
  }
  const Work &getWork(const Event &event) const {
    return program.instructions[event.instruction].work;
  }
  std::vector<Mark> markCore(int core) const;
  std::vector<Mark> chooseCores(size_t maxMarks);
  void cutMiddle(std::vector<Mark> &marks, size_t maxMarks);
  std::optional<Mark> findSet(const Mark &wait) const;
  uint32_t getInstruction(const Mark &mark);

  const sim::Program &program;
  const Chip &chip;
  const sim::Detail &detail;
  double launchUs;
  llvm::function_ref<Timeline::Instruction(sim::Origin)> describe;
  Timeline timeline;
  /// By group, Cube core first.
  llvm::SmallVector<int> shown;
  std::map<std::pair<int64_t, int32_t>, uint32_t> instructionOf;
};
} // namespace

/// Sets are added later, for the waits that are kept.
std::vector<Painter::Mark> Painter::markCore(int core) const {
  std::vector<Mark> marks;
  bool isLeader = detail.leaders[core] == core;
  std::optional<size_t> issuing;
  int64_t issueStart = toNanoseconds(0);
  for (auto [index, event] :
       llvm::enumerate(detail.events[detail.leaders[core]])) {
    auto place = static_cast<int32_t>(index);
    int64_t ready = toNanoseconds(event.ready);
    bool isIssueCritical = isLeader && event.isIssueCritical;
    if (issuing && marks[*issuing].end == issueStart &&
        marks[*issuing].isCritical == isIssueCritical) {
      marks[*issuing].end = ready;
    } else if (ready > issueStart) {
      issuing = marks.size();
      marks.push_back({core, place, issueStart, ready, true, isIssueCritical});
    }
    issueStart = toNanoseconds(event.issued);
    if (getWork(event).pipe == Pipe::Scalar)
      issuing.reset();
    if (Mark own{core, place, toNanoseconds(event.start),
                 toNanoseconds(event.end), false, isLeader && event.isCritical};
        own.end > own.start)
      marks.push_back(own);
  }
  return marks;
}

/// Takes whole groups, and first the one that ends the kernel.
std::vector<Painter::Mark> Painter::chooseCores(size_t maxMarks) {
  std::map<int, llvm::SmallVector<int, 3>> groups;
  std::pair<double, int> last = {-1, 0};
  for (int core = 0; core < program.getNumCores(); ++core) {
    groups[program.getGroup(core)].push_back(core);
    for (const Event &event : detail.events[core])
      if (event.isCritical)
        last = std::max(last, {event.end, program.getGroup(core)});
  }
  auto order = llvm::to_vector(llvm::make_first_range(groups));
  std::stable_partition(order.begin(), order.end(),
                        [&](int group) { return group == last.second; });

  std::vector<Mark> marks;
  for (int group : order) {
    size_t before = marks.size();
    for (int core : groups[group])
      llvm::append_range(marks, markCore(core));
    if (marks.size() > maxMarks && !shown.empty()) {
      marks.resize(before);
      break;
    }
    llvm::append_range(shown, groups[group]);
  }
  llvm::stable_sort(shown, [&](int a, int b) {
    return program.getGroup(a) < program.getGroup(b);
  });
  if (std::ssize(shown) < program.getNumCores())
    timeline.notes.push_back(llvm::formatv(
        "{0} of {1} cores are shown, among them the last to finish",
        shown.size(), program.getNumCores()));
  return marks;
}

/// The start and the end of a kernel tell more than its steady middle.
void Painter::cutMiddle(std::vector<Mark> &marks, size_t maxMarks) {
  llvm::stable_sort(
      marks, [](const Mark &a, const Mark &b) { return a.start < b.start; });
  if (marks.size() <= maxMarks)
    return;
  auto first = marks.begin() + maxMarks * 3 / 4,
       last = marks.end() - maxMarks / 4;
  timeline.gaps.emplace_back(first->start, last->start);
  timeline.notes.push_back(
      llvm::formatv("{0:N} events from {1:f2} to {2:f2} us are left out",
                    last - first, first->start / 1e3, last->start / 1e3));
  marks.erase(first, last);
}

std::optional<Painter::Mark> Painter::findSet(const Mark &wait) const {
  auto [leader, index] = getEvent(wait.core, wait.index).set;
  if (wait.isIssue || leader < 0)
    return std::nullopt;
  // A core that shares its events with another gets its signals from its own
  // group.
  bool isLocal =
      getWork(getEvent(wait.core, wait.index)).scope != SyncScope::All ||
      !getWork(getEvent(wait.core, wait.index)).isCrossCore();
  const int *core = llvm::find_if(shown, [&](int other) {
    return detail.leaders[other] == leader &&
           (leader == detail.leaders[wait.core]
                ? other == wait.core
                : !isLocal ||
                      program.getGroup(other) == program.getGroup(wait.core));
  });
  int64_t time = toNanoseconds(detail.events[leader][index].end);
  // The unit flag lets work follow before the last block has set it.
  if (core == shown.end() || time > wait.end ||
      (!timeline.gaps.empty() && time > timeline.gaps[0].first &&
       time < timeline.gaps[0].second))
    return std::nullopt;
  return Mark{
      *core, index, time,
      time,  false, *core == leader && detail.events[leader][index].isCritical};
}

uint32_t Painter::getInstruction(const Mark &mark) {
  const Event &event = getEvent(mark.core, mark.index);
  auto [entry, isNew] = instructionOf.try_emplace(
      mark.isIssue
          ? std::pair<int64_t, int32_t>(-1, 0)
          : std::pair<int64_t, int32_t>(event.instruction, event.flagId),
      timeline.instructions.size());
  if (!isNew)
    return entry->second;
  const sim::Instruction &instruction = program.instructions[event.instruction];
  Timeline::Instruction &own = timeline.instructions.emplace_back(
      describe(mark.isIssue ? program.origin : instruction.origin));
  own.kind = mark.isIssue ? Kind::Work : getKind(instruction.work);
  if (mark.isIssue)
    own.name = "issue";
  else if (own.kind == Kind::Set || own.kind == Kind::Wait)
    own.name = (own.kind == Kind::Set ? "set " : "wait for ") +
               sim::describeFlag(instruction.work, event.flagId);
  else if (event.bytes)
    own.name +=
        " " + getName(program.getBuffer(instruction.operands.front()).space) +
        "->" + getName(program.getBuffer(instruction.operands.back()).space);
  return entry->second;
}

Timeline Painter::run(size_t maxSpans) {
  // Up to a third of the spans are kept free for the sets.
  size_t maxMarks = maxSpans * 2 / 3;
  std::vector<Mark> marks = chooseCores(maxMarks);
  cutMiddle(marks, maxMarks);
  std::map<Event::Place, size_t> setAt;
  std::vector<int32_t> setOf(marks.size(), -1);
  for (size_t index = 0; index < setOf.size() && marks.size() < maxSpans;
       ++index) {
    if (std::optional<Mark> set = findSet(marks[index])) {
      auto [entry, isNew] =
          setAt.try_emplace({set->core, set->index}, marks.size());
      setOf[index] = static_cast<int32_t>(entry->second);
      if (isNew)
        marks.push_back(*set);
    }
  }

  auto getPlace = [&](const Mark &mark) {
    return std::pair(llvm::find(shown, mark.core) - shown.begin(),
                     mark.isIssue
                         ? Pipe::Scalar
                         : getWork(getEvent(mark.core, mark.index)).pipe);
  };
  std::map<std::pair<ptrdiff_t, Pipe>, uint32_t> laneOf;
  for (const Mark &mark : marks)
    laneOf.try_emplace(getPlace(mark));
  for (auto &[place, lane] : laneOf) {
    int core = shown[place.first];
    lane = timeline.lanes.size();
    timeline.lanes.push_back(
        {program.getKind(core) == CoreKind::Cube
             ? llvm::formatv("core{0}.cubecore0", core).str()
             : llvm::formatv("core{0}.veccore{1}", program.getGroup(core),
                             program.getIndex(core) % kVectorsPerGroup)
                   .str(),
         place.second});
  }

  auto order = llvm::to_vector(llvm::seq<int32_t>(marks.size()));
  llvm::stable_sort(order, [&](int32_t a, int32_t b) {
    return std::pair(marks[a].start, marks[a].end) <
           std::pair(marks[b].start, marks[b].end);
  });
  std::vector<int32_t> positions(marks.size());
  for (auto [position, index] : llvm::enumerate(order))
    positions[index] = static_cast<int32_t>(position);
  setOf.resize(marks.size(), -1);
  for (int32_t index : order) {
    const Mark &mark = marks[index];
    timeline.spans.push_back(
        {laneOf[getPlace(mark)], getInstruction(mark), mark.start, mark.end,
         mark.isIssue ? 0 : getEvent(mark.core, mark.index).bytes,
         setOf[index] < 0 ? -1 : positions[setOf[index]], mark.isCritical});
  }
  return std::move(timeline);
}

Timeline recordTimeline(
    const sim::Program &program, const Chip &chip, const sim::L2State &l2,
    const sim::Timing &timing, TimelineLimits limits,
    llvm::function_ref<Timeline::Instruction(sim::Origin)> describe) {
  sim::Detail detail{.maxEvents = kMaxEvents};
  auto record = [&](bool exact) {
    sim::L2State state = l2;
    std::optional<sim::Timing> again = llvm::expectedToStdOptional(
        sim::simulate(program, chip, state, exact, &detail));
    // What folding had wrong must end before the next kernel's events begin.
    return again && !detail.events.empty() &&
           again->totalUs <= timing.totalUs + chip.launch.baseUs;
  };
  bool isUnfolded =
      timing.executed <= limits.unfolded && record(/*exact=*/true);
  if (!isUnfolded && !record(/*exact=*/false))
    return {.notes = {"the kernel has too many events to record"}};

  sim::markCriticalPath(program, chip, detail);
  Painter painter(program, chip, detail, timing.launchUs, describe);
  Timeline timeline = painter.run(limits.spans);
  int64_t end = painter.toNanoseconds(0),
          wholeEnd = std::llround(std::min(timing.totalUs, 1e15) * 1e3);
  for (const Timeline::Span &span : timeline.spans)
    end = std::max(end, span.end);
  if (!isUnfolded && wholeEnd > end + 1) {
    timeline.gaps.emplace_back(end, wholeEnd);
    timeline.notes.push_back(
        llvm::formatv("{0:f2} us of steady iterations were folded, and are "
                      "shown as one gap at the end",
                      (wholeEnd - end) / 1e3));
  }
  return timeline;
}

} // namespace mlir::ascend::report
