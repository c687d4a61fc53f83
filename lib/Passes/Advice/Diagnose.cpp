// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The advice that follows from a simulation's own figures. It has no gain,
// since no change is simulated.

#include "Advice.h"
#include <set>

namespace mlir::ascend {

using sim::Lane;

/// Whatever feeds such a unit is as fast as it needs to be.
static bool isNearlyAlwaysBusy(const sim::Timing &timing, Lane unit) {
  return timing.laneUs[static_cast<unsigned>(unit)] >=
         0.85 * (timing.totalUs - timing.launchUs);
}

Lane findBoundLane(const sim::Timing &timing) {
  Lane unit = timing.laneUs[static_cast<unsigned>(Lane::Cube)] >=
                      timing.laneUs[static_cast<unsigned>(Lane::Vec)]
                  ? Lane::Cube
                  : Lane::Vec;
  return isNearlyAlwaysBusy(timing, unit) ? unit : timing.getBound();
}

namespace {
class Diagnosis {
public:
  explicit Diagnosis(const TimedLaunch &timed)
      : timed(timed), program(timed.kernel.program), chip(timed.chip),
        timing(timed.timing), bodyUs(timing.totalUs - timing.launchUs) {}

  std::vector<Finding> run() &&;

private:
  void findBound();
  void findLowCubeUse();
  void findIdleCores(CoreKind kind);
  std::optional<Finding> judgeTransfer(size_t index) const;
  void findPoorTransfers();
  void findCrossCoreWaits();

  bool isLaunchBound() const { return timing.launchUs > bodyUs; }
  double getBusyUs(Lane lane) const {
    return timing.laneUs[static_cast<unsigned>(lane)];
  }
  Operation *getOp(size_t instruction) const {
    return timed.kernel.getOp(program.instructions[instruction].origin);
  }
  Operation *findBusiestOp(Lane lane) const;

  template <typename... Args>
  void add(StringRef kind, Operation *op, const char *format, Args &&...args) {
    findings.push_back({kind.str(), llvm::formatv(format, args...), op});
  }

  const TimedLaunch &timed;
  const sim::Program &program;
  const Chip &chip;
  const sim::Timing &timing;
  double bodyUs;
  std::vector<Finding> findings;
};
} // namespace

Operation *Diagnosis::findBusiestOp(Lane lane) const {
  Operation *busiest = nullptr;
  double longest = 0;
  for (auto [index, instruction] : llvm::enumerate(timing.instructions))
    if (instruction.lane == lane && instruction.busyUs > longest)
      std::tie(busiest, longest) = std::pair(getOp(index), instruction.busyUs);
  return busiest;
}

void Diagnosis::findBound() {
  Lane lane = findBoundLane(timing);
  add("bound", findBusiestOp(lane),
      "{0}{1} bound: {2} is busy for {3:p0} of the kernel",
      isLaunchBound() ? "launch bound, and otherwise " : "",
      llvm::is_contained({Lane::Cube, Lane::Vec, Lane::Scalar}, lane)
          ? "compute"
          : "memory",
      getName(lane), getBusyUs(lane) / timing.totalUs);
  std::string &text = findings.back().text;
  if (lane == Lane::MTE2 || lane == Lane::VectorMTE2)
    text += llvm::formatv(", and {0:p0} of its reads hit L2", timing.l2HitRate);
  if (lane == Lane::Scalar)
    text += "; give each instruction more work";
  if (isLaunchBound())
    text += llvm::formatv("; the launch takes {0:p0}, so fewer and larger "
                          "kernels would help most",
                          timing.launchUs / timing.totalUs);
}

void Diagnosis::findLowCubeUse() {
  constexpr double enough = 0.7;
  if (double use = getBusyUs(Lane::Cube) / bodyUs; use > 0 && use < enough)
    add("cube_utilisation", findBusiestOp(Lane::Cube),
        "Cube utilisation is {0:f2}, under {1:f1}: {2}",
        std::floor(use * 100) / 100, enough,
        isLaunchBound() ? "the product is small beside the launch"
        : timing.getBound() == Lane::Cube
            ? "the unit idles while the pipes fill and drain"
            : ("the unit waits for " + getName(timing.getBound())).str());
}

void Diagnosis::findIdleCores(CoreKind kind) {
  constexpr double mostCores = 0.75, balanced = 0.8;
  int started = (kind == CoreKind::Cube ? program.cube : program.vector).cores;
  // The Vector cores of a mixed kernel only follow its Cube cores.
  if (!started || (kind == CoreKind::Vector && program.cube.cores))
    return;
  if (started <= mostCores * chip.getCores(kind))
    add("idle_cores", nullptr, "{0} of {1} {2} cores are idle; {3}",
        chip.getCores(kind) - started, chip.getCores(kind), getName(kind),
        isLaunchBound() ? "there is too little work to pay for starting them"
                        : "more and smaller tiles would use them, but each "
                          "core adds to the launch");
  double sum = 0, first = INFINITY, last = 0;
  for (const sim::CoreTiming &core : timed.detail.cores) {
    if (program.getKind(core.cores.front()) != kind)
      continue;
    sum += core.endUs * core.cores.size();
    first = std::min(first, core.endUs);
    last = std::max(last, core.endUs);
  }
  if (sum < balanced * last * started)
    add("unbalanced_cores", nullptr,
        "the {0} cores are unbalanced: they finish after {1:f2} to {2:f2} us, "
        "and {3:f2} us on average; make the number of tiles a multiple of {4}",
        getName(kind), first, last, sum / started, started);
}

/// Nothing for a transfer that is good enough.
std::optional<Finding> Diagnosis::judgeTransfer(size_t index) const {
  constexpr double leastWaste = 1.15, leastEfficiency = 0.5;
  const sim::Cost &cost = timed.detail.typicalCosts[index];
  StringRef pipe = getName(timing.instructions[index].lane);
  auto usefulBytes = static_cast<double>(cost.rows.count * cost.rows.bytes);
  sim::Rows aligned{cost.rows.count, cost.rows.bytes, chip.dma.maxRequestBytes};
  if (cost.requestBytes > leastWaste * sim::getRequestBytes(chip, aligned))
    return Finding{
        "unaligned_transfers",
        llvm::formatv(
            "unaligned transfers: rows of {0:N} bytes start at multiples of "
            "only {1}, so {2} requests {3:f1} times their bytes; "
            "make the tile's rows, and their pitch in GM, a multiple of {4} "
            "bytes",
            cost.rows.bytes, cost.rows.alignment, pipe,
            cost.requestBytes / usefulBytes,
            std::min<int64_t>(
                chip.dma.maxRequestBytes,
                std::max<int64_t>(chip.dma.minRequestBytes,
                                  llvm::PowerOf2Ceil(cost.rows.bytes)))),
        getOp(index)};
  if (cost.rows.bytes > chip.dma.maxRequestBytes &&
      cost.requestBytes > leastWaste * usefulBytes)
    return Finding{
        "unaligned_transfers",
        llvm::formatv("unaligned transfers: rows of {0:N} bytes end early in "
                      "their last request, so {1} requests {2:f1} times their "
                      "bytes; make the tile's rows a multiple of {3} bytes",
                      cost.rows.bytes, pipe, cost.requestBytes / usefulBytes,
                      chip.dma.maxRequestBytes),
        getOp(index)};
  // Rows that touch in GM may still be short ones on chip.
  bool isSlowedByRows = cost.peakCycles < leastEfficiency * cost.workCycles;
  int64_t count = std::max(cost.rows.count, isSlowedByRows ? cost.bursts : 0),
          rowBytes = cost.rows.count * cost.rows.bytes / count;
  // Long rows lose only the start-up to their size.
  if ((rowBytes < chip.dma.maxRequestBytes
           ? cost.peakCycles
           : cost.workCycles) >= leastEfficiency * cost.cycles)
    return std::nullopt;
  return Finding{
      "small_transfers",
      llvm::formatv("small transfers: {0:N} x {1:N} bytes at a time reach "
                    "{2:p0} of the rate of {3}; move longer rows{4}",
                    count, rowBytes, cost.peakCycles / cost.cycles, pipe,
                    isSlowedByRows ? "" : ", or more of them at once"),
      getOp(index)};
}

/// Transfers with one fault count together, and the longest is named.
void Diagnosis::findPoorTransfers() {
  constexpr double leastShare = 0.2;
  struct Group {
    Finding finding;
    double longestUs = 0, us = 0;
  };
  std::map<std::string, Group> groups;
  for (auto [index, cost, own] :
       llvm::enumerate(timed.detail.typicalCosts,
                       ArrayRef(timing.instructions)
                           .take_front(timed.detail.typicalCosts.size()))) {
    std::optional<Finding> finding =
        cost.requestBytes && own.lane == findBoundLane(timing)
            ? judgeTransfer(index)
            : std::nullopt;
    if (!finding)
      continue;
    Group &group = groups[finding->kind];
    group.us += own.busyUs;
    if (own.busyUs > group.longestUs)
      std::tie(group.finding, group.longestUs) =
          std::pair(*finding, own.busyUs);
  }
  for (const Group &group : llvm::make_second_range(groups))
    if (group.us >= leastShare * bodyUs)
      findings.push_back(group.finding);
}

/// A core is idle at a wait only once what it issued before has drained.
void Diagnosis::findCrossCoreWaits() {
  constexpr double leastShare = 0.2, mostUnfolded = 1e5;
  sim::Detail detail{.maxEvents = 1'000'000};
  sim::L2State l2 = timed.l2;
  if (!program.hasCrossCoreSync() || isNearlyAlwaysBusy(timing, Lane::Cube) ||
      isNearlyAlwaysBusy(timing, Lane::Vec) || timing.simulated > kMaxRetimed ||
      llvm::errorToBool(sim::simulate(program, chip, l2,
                                      timing.executed <= mostUnfolded, &detail)
                            .takeError()))
    return;
  std::array<std::pair<double, uint32_t>, 2> worst = {};
  for (auto [core, events] : llvm::enumerate(detail.events)) {
    std::map<uint32_t, double> idle;
    double drained = 0, total = 0;
    // A core that was given nothing to do is idle, not waiting.
    if (llvm::all_of(events, [&](const sim::Event &event) {
          return program.instructions[event.instruction].work.isSync();
        }))
      continue;
    for (const sim::Event &event : events) {
      if (program.instructions[event.instruction].work.kind ==
          WorkKind::CrossCoreWait) {
        double cycles =
            std::max(0.0, event.end - std::max(event.start, drained));
        idle[event.instruction] += cycles;
        total += cycles;
      }
      drained = std::max(drained, event.end);
    }
    if (auto &own = worst[static_cast<unsigned>(program.getKind(core))];
        total > own.first * drained)
      own = {total / drained,
             llvm::max_element(idle, llvm::less_second())->first};
  }
  for (auto [kind, own] :
       llvm::zip_equal(std::array{CoreKind::Cube, CoreKind::Vector}, worst))
    if (own.first >= leastShare)
      add("cross_core_wait", getOp(own.second),
          "{0} cores spend about {1:p0} of their time waiting on cross-core "
          "flags; hand over smaller tiles, or give them independent work to do "
          "meanwhile",
          getName(kind), own.first);
}

std::vector<Finding> Diagnosis::run() && {
  if (bodyUs <= 0)
    return {};
  findBound();
  findLowCubeUse();
  findIdleCores(CoreKind::Cube);
  findIdleCores(CoreKind::Vector);
  findPoorTransfers();
  findCrossCoreWaits();
  return std::move(findings);
}

std::vector<Finding> diagnose(const TimedLaunch &timed) {
  return Diagnosis(timed).run();
}

} // namespace mlir::ascend
