// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The pipes of a product's busiest core as a recurrence. It follows the code
// that CubeKernel writes, and prices each instruction as the simulator does.

#include "CubeRounds.h"

namespace mlir::ascend {

using enum MemorySpace;

/// What the scalar unit issues and computes for one Mmad, for one load into L1
/// and for one tile.
static constexpr double kInstructionsInStep = 7, kOpsInStep = 12,
                        kInstructionsInLoad = 5, kOpsInLoad = 9,
                        kOpsInTile = 20;
/// The entries that one Mmad has in the queue of MTE1: two copies and two
/// flags.
static constexpr size_t kEntriesInStep = 4;

namespace {
/// How long an instruction holds its pipe, and how much later it is complete.
struct Duration {
  double cycles = 0, latency = 0;
};

/// The times at which the copies of a buffer are free again.
struct Slots {
  double &next() { return freeAt[turn = turn + 1 == count ? 0 : turn + 1]; }
  double &current() { return freeAt[turn]; }

  int64_t count = 1, turn = 0;
  std::array<double, 4> freeAt = {};
};

struct PipeTimes {
  void run(double ready, Duration duration) {
    freeAt = std::max(freeAt, ready) + duration.cycles;
    doneAt = std::max(doneAt, freeAt + duration.latency);
  }

  double freeAt = 0, doneAt = 0;
};

/// The instructions of one tile. The second of each pair is for the end of K,
/// which may be shorter.
struct TileCosts {
  std::array<std::array<Duration, 2>, 2> loads, copies;
  std::array<Duration, 2> mmads;
  Duration drain;
  /// The Vector cores' part: their slowest pipe, and the way through all.
  double vectorCycles = 0, vectorRelay = 0;
  /// Until they have made the first load of an operand.
  double firstLead = 0;
  bool needsBarrier = false;
};

class CubePipeline {
public:
  CubePipeline(const CubeSpace &space, const CubeTiles &tiles)
      : space(space), tiles(tiles) {
    for (auto [side, slots] : llvm::enumerate(l1))
      slots.count = space.countLoads(side, tiles);
    l0.count = space.hasRoomForTwoSteps(tiles) ? 2 : 1;
    sums.count = space.countAccumulators(tiles);
    handed.count = kDoubleBuffering;
  }
  double run(const CubeRounds &rounds);

private:
  Duration timeTransfer(const sim::Cost &cost, const RoundClass &round,
                        size_t tensor) const;

  void addVectorCosts(TileCosts &costs, const RoundClass &round, int64_t rows,
                      int64_t columns) const;
  TileCosts getCosts(const RoundClass &round, int64_t rows,
                     int64_t columns) const;
  double getSplitTail() const;

  /// Runs `body` for the first trips and for the last, and counts the others.
  template <typename Body>
  void repeat(int64_t trips, int64_t leading, Body body);
  void spend(double instructions, double ops) {
    issueTime +=
        instructions * chip.scalar.issueCycles + ops * chip.scalar.opCycles;
  }
  /// The scalar unit stalls at a full queue, and so holds up the next loads.
  void awaitQueue(size_t entries) {
    issueTime = std::max(
        issueTime, leftAt[(entered + entries - 1 - queueDepth) % kQueueRing]);
  }
  void leaveQueue(double time) { leftAt[entered++ % kQueueRing] = time; }
  void load(size_t side, Duration duration);
  void awaitLoads();
  void release(size_t side);
  void multiply(const TileCosts &costs, int64_t length);
  void runTile(const TileCosts &costs, bool loadsKept, bool releasesKept);
  void drain(const TileCosts &costs);
  void runTask(const RoundClass &round);

  const CubeSpace &space;
  const CubeTiles &tiles;
  const Chip &chip = space.chip;
  const CubeProblem &problem = space.problem;
  const int64_t k = problem.getPartK(tiles.splitK);
  const double flag = chip.sync.flagCycles;
  /// With no loop between the loads and the Mmad, each operand has its own
  /// flags.
  const bool isStepAlone = std::min(tiles.tk1, tiles.tk1b) <= tiles.tk0;

  static constexpr size_t kQueueRing = 128;
  const size_t queueDepth =
      std::clamp<size_t>(chip.scalar.queueDepth, kEntriesInStep, kQueueRing);
  std::array<double, kQueueRing> leftAt = {};
  size_t entered = 0;
  double issueTime = 0, skipped = 0, lastMmadCycles = 0;
  PipeTimes mte2, mte1, cube, fixpipe, vector;
  std::array<double, 2> loadedAt = {}, copiedAt = {};
  std::array<Slots, 2> l1;
  Slots l0, sums, handed;
};
} // namespace

/// As in the simulator, it ends when its port, L2 and memory have all passed
/// its bytes. The cores are taken to be in step.
Duration CubePipeline::timeTransfer(const sim::Cost &cost,
                                    const RoundClass &round,
                                    size_t tensor) const {
  const sim::SharedTraffic &traffic = round.traffic[tensor];
  double waiting = traffic.getWaitingShare(),
         bytes = cost.requestBytes * round.cores[tensor],
         links = std::max(
             bytes / chip.getL2Rate(),
             bytes * traffic.getMemoryShare(chip, cost.conflictFactor) /
                 chip.getMemoryRate()),
         port = cost.cycles + waiting * cost.missCycles +
                sim::getSharedMissCycles(chip, traffic.getSharedMissShare() *
                                                   cost.requestBytes);
  return {std::max(port, cost.getStartupCycles() + links),
          cost.latency + waiting * chip.dma.missLatencyCycles};
}

void CubePipeline::addVectorCosts(TileCosts &costs, const RoundClass &round,
                                  int64_t rows, int64_t columns) const {
  const CubeDrain &work = space.drain;
  rows = std::min(rows, roundUp(ceilDiv(tiles.tm, 2), kFractalRows));
  auto move = [&](MemorySpace from, MemorySpace to, int64_t bytes,
                  int64_t pitch) -> Duration {
    if (!bytes)
      return {};
    sim::Cost cost =
        problem.stripWidth
            ? sim::getMoveCost(chip, from, to, 1, rows * columns * bytes)
            : sim::getMoveCost(chip, from, to, rows, columns * bytes,
                               pitch * bytes);
    return {cost.getStartupCycles() +
                sim::getSharedWorkCycles(chip, cost,
                                         round.cores[2] * kVectorsPerGroup),
            cost.latency};
  };
  bool isInUB = chip.hasPath(L0C, UB) && !tiles.unitFlag;
  Duration product = move(GM, UB, isInUB ? 0 : work.elementBytes,
                          roundUp(tiles.tn, kBlockBytes)),
           others = move(GM, UB, work.loadedBytes, problem.n),
           store = move(UB, GM, work.storedBytes, problem.n);
  double loads = product.cycles + others.cycles,
         compute = rows * columns * work.vectorCycles;
  costs.vectorCycles = std::max({loads, compute, store.cycles});
  // A tile comes in pieces of about this size, which overlap.
  constexpr double pieceElements = 4096;
  double pieces = std::ceil(rows * columns / pieceElements);
  costs.vectorRelay =
      std::max(product.latency, others.latency) + store.latency +
      (loads + compute + store.cycles - costs.vectorCycles) / pieces;
}

TileCosts CubePipeline::getCosts(const RoundClass &round, int64_t rows,
                                 int64_t columns) const {
  TileCosts costs;
  for (auto [side, operand, own] :
       llvm::enumerate(space.operands, costs.loads)) {
    int64_t step = std::min(side ? tiles.tk1b : tiles.tk1, k),
            length = side ? columns : rows;
    auto time = [&, side = side, &operand = operand](int64_t depth) {
      Duration duration =
          timeTransfer(operand.getLoadCost(length, depth), round, side);
      if (!operand.canBeMade)
        return duration;
      // The Vector cores load, widen and store each one while others are on
      // their way.
      double widening =
                 length * depth * operand.vectorCycles / kVectorsPerGroup,
             lead = widening + duration.cycles + chip.sync.crossCoreCycles +
                    chip.dma.missLatencyCycles +
                    chip.getPath(GM, UB).latencyCycles +
                    chip.getPath(UB, GM).latencyCycles,
             relay = lead + duration.cycles + duration.latency +
                     chip.sync.crossCoreCycles;
      costs.firstLead = std::max(costs.firstLead, lead);
      duration.cycles =
          std::max({duration.cycles, widening, relay / operand.slots});
      return duration;
    };
    own[0] = time(step);
    own[1] = k % step ? time(k % step) : own[0];
  }
  auto setStep = [&](size_t index, int64_t depth) {
    int64_t bytes = getByteSize(space.input, depth);
    sim::Cost left = sim::getMoveCost(chip, L1, L0A, rows, bytes),
              right = sim::getMoveCost(chip, L1, L0B, columns, bytes),
              mmad = sim::getMmadCost(chip, space.input, problem.hf32, rows,
                                      columns, depth);
    costs.copies[0][index] = {left.getStartupCycles() +
                                  left.workCycles * space.operands[0].expansion,
                              left.latency};
    costs.copies[1][index] = {right.cycles, right.latency};
    costs.mmads[index] = {mmad.cycles, mmad.latency};
  };
  int64_t stretch = std::min({tiles.tk1, tiles.tk1b, k}),
          rest = stretch % tiles.tk0 ? stretch % tiles.tk0 : k % tiles.tk0;
  setStep(0, tiles.tk0);
  if (rest)
    setStep(1, rest);
  costs.needsBarrier =
      ceilDiv(rows, kFractalRows) * ceilDiv(columns, kFractalRows) <
      chip.cube.orderedFractals;
  costs.drain =
      timeTransfer(space.getDrainCost(tiles, rows, columns), round, 2);
  if (space.drain.vectorCycles && tiles.splitK == 1)
    addVectorCosts(costs, round, rows, columns);
  // Each block with scales of its own is drained, and added by the Vector
  // cores.
  if (problem.scaledK && !problem.scalesInMmad)
    costs.vectorCycles = std::max(
        costs.vectorCycles,
        k / problem.scaledK * (costs.drain.cycles + chip.sync.crossCoreCycles));
  return costs;
}

template <typename Body>
void CubePipeline::repeat(int64_t trips, int64_t leading, Body body) {
  constexpr int64_t sample = 2;
  // What inner loops have skipped is part of a trip.
  auto getTimes = [&] {
    return std::array{cube.doneAt + skipped, mte2.doneAt + skipped,
                      vector.doneAt + skipped};
  };
  std::array<double, 3> before = {};
  for (int64_t trip = 0; trip < trips; ++trip) {
    if (trip == leading)
      before = getTimes();
    if (trip == leading + sample && trip + 1 < trips) {
      std::array<double, 3> now = getTimes();
      skipped += std::max({now[0] - before[0], now[1] - before[1],
                           now[2] - before[2]}) /
                 sample * (trips - 1 - trip);
      trip = trips - 1;
    }
    body(trip);
  }
}

void CubePipeline::load(size_t side, Duration duration) {
  spend(kInstructionsInLoad, kOpsInLoad);
  mte2.run(std::max(issueTime, l1[side].next()), duration);
  loadedAt[side] = mte2.doneAt + flag;
}

void CubePipeline::awaitLoads() {
  awaitQueue(1);
  leaveQueue(mte1.freeAt =
                 std::max({mte1.freeAt, issueTime, mte2.doneAt + flag}));
}

void CubePipeline::release(size_t side) {
  l1[side].current() = (isStepAlone ? copiedAt[side] : mte1.doneAt) + flag;
}

void CubePipeline::multiply(const TileCosts &costs, int64_t length) {
  for (; length > 0; length -= tiles.tk0) {
    bool isShort = length < tiles.tk0;
    awaitQueue(kEntriesInStep);
    spend(kInstructionsInStep + costs.needsBarrier, kOpsInStep);
    double &free = l0.next(), start = std::max({mte1.freeAt, issueTime, free});
    for (size_t side : {0, 1}) {
      mte1.run(std::max(start, loadedAt[side]), costs.copies[side][isShort]);
      copiedAt[side] = mte1.doneAt;
    }
    for (double left : {start, start, start, mte1.freeAt})
      leaveQueue(left);
    double ready = std::max(mte1.doneAt + flag, sums.current());
    if (costs.needsBarrier)
      ready = std::max(ready, cube.doneAt) + chip.sync.barrierCycles;
    cube.run(ready, costs.mmads[isShort]);
    lastMmadCycles = costs.mmads[isShort].cycles;
    free = cube.doneAt + flag;
  }
}

/// The operand with the longer step along K is loaded in the outer loop.
void CubePipeline::runTile(const TileCosts &costs, bool loadsKept,
                           bool releasesKept) {
  size_t outer = tiles.tk1b > tiles.tk1 || tiles.keep == CubeTiles::Right,
         inner = !outer;
  int64_t longer = std::max(tiles.tk1, tiles.tk1b),
          shorter = std::min(tiles.tk1, tiles.tk1b);
  bool isNest = longer > shorter;
  // The pipes are steady once the slots, and the queue, have gone round.
  auto countLeading = [&](int64_t length) {
    return std::max<int64_t>(tiles.depth,
                             queueDepth / kEntriesInStep * tiles.tk0 / length);
  };
  spend(0, kOpsInTile);
  sums.next();
  repeat(
      ceilDiv(k, longer), isNest ? 1 : countLeading(longer), [&](int64_t trip) {
        int64_t first = trip * longer, stretch = std::min(longer, k - first);

        if (!tiles.keep || loadsKept) {
          load(outer, costs.loads[outer][first + longer > k]);
          if (isNest || tiles.keep)
            awaitLoads();
        }
        repeat(ceilDiv(stretch, shorter), countLeading(shorter),
               [&](int64_t own) {
                 int64_t length = std::min(shorter, stretch - own * shorter);
                 load(inner, costs.loads[inner][length < std::min(shorter, k)]);

                 if (!isStepAlone)
                   awaitLoads();
                 multiply(costs, length);
                 release(inner);
                 leaveQueue(mte1.freeAt);
               });
        if (!tiles.keep || releasesKept)
          release(outer);
        if (isNest)
          leaveQueue(mte1.freeAt);
      });
  drain(costs);
}

void CubePipeline::drain(const TileCosts &costs) {
  if (costs.vectorCycles)
    issueTime = std::max(issueTime, handed.next());
  // The unit flag lets a drain follow close behind an Mmad, and the other way.
  auto getLead = [&](double mmadCycles) {
    return tiles.unitFlag ? std::min(mmadCycles, costs.drain.cycles) : 0;
  };
  fixpipe.run(std::max(issueTime, cube.doneAt + flag - getLead(lastMmadCycles)),
              costs.drain);
  sums.current() = fixpipe.doneAt + flag - getLead(costs.mmads[0].cycles);
  if (!costs.vectorCycles)
    return;
  vector.run(fixpipe.doneAt + chip.sync.crossCoreCycles,
             {costs.vectorCycles, costs.vectorRelay});
  handed.current() = vector.freeAt + chip.sync.crossCoreCycles;
}

void CubePipeline::runTask(const RoundClass &round) {
  int64_t rows = std::min(round.rows, tiles.tm),
          columns = std::min(round.columns, tiles.tn),
          count = ceilDiv(round.rows, rows) * ceilDiv(round.columns, columns),
          lastRows = (round.rows - 1) % rows + 1,
          lastColumns = (round.columns - 1) % columns + 1;
  TileCosts costs = getCosts(round, rows, columns);
  issueTime = std::max(issueTime, costs.firstLead);
  repeat(count, /*leading=*/1, [&](int64_t tile) {
    bool isLast = tile + 1 == count;
    runTile(isLast && (lastRows < rows || lastColumns < columns)
                ? getCosts(round, lastRows, lastColumns)
                : costs,
            tile == 0, isLast);
  });
}

/// The Vector cores wait for all parts of K, load them, add them up and store
/// the sums.
double CubePipeline::getSplitTail() const {
  int64_t cores = tiles.cores * kVectorsPerGroup,
          share = ceilDiv(
              problem.batch * problem.groups * problem.m * problem.n, cores);
  sim::Cost load = sim::getMoveCost(chip, GM, UB, tiles.splitK,
                                    share * kSumBytes, 2 * share * kSumBytes),
            sum = sim::getVectorCost(chip, {.elements = share * tiles.splitK}),
            store = sim::getMoveCost(chip, UB, GM, 1,
                                     share * space.drain.storedBytes);
  return 2 * chip.sync.crossCoreCycles + load.getStartupCycles() +
         sim::getSharedWorkCycles(chip, load, cores) + load.latency +
         sum.cycles + sum.latency + share * space.drain.vectorCycles +
         store.cycles + store.latency;
}

double CubePipeline::run(const CubeRounds &rounds) {
  for (const RoundClass &round : rounds.classes) {
    // The first of several rounds shows more of the class before it.
    int64_t timed = std::min<int64_t>(round.count, 2);
    double start = 0;
    for (int64_t count = 0; count < timed; ++count) {
      start = fixpipe.doneAt + skipped;
      runTask(round);
    }
    skipped += (fixpipe.doneAt + skipped - start) * (round.count - timed);
  }
  bool isMixed = space.isMixed(tiles);
  return std::max(std::max(fixpipe.doneAt, vector.doneAt) + skipped,
                  rounds.memoryBytes / chip.getMemoryRate()) +
         (tiles.splitK > 1 ? getSplitTail() : 0) +
         chip.getLaunchUs(tiles.cores,
                          isMixed * tiles.cores * kVectorsPerGroup) *
             chip.clockMHz;
}

double predictCycles(const CubeSpace &space, const CubeTiles &tiles,
                     const CubeRounds &rounds) {
  return CubePipeline(space, tiles).run(rounds);
}

double getLeastCycles(const CubeSpace &space, const CubeTiles &tiles) {
  const Chip &chip = space.chip;
  const CubeProblem &problem = space.problem;
  int64_t k = problem.getPartK(tiles.splitK), tasks = problem.countTasks(tiles),
          rows = std::min(tiles.tm, problem.m),
          columns = std::min(tiles.tn, problem.n);
  // The share of a whole task that the average one has, along each side.
  auto getFill = [](int64_t extent, int64_t task, int64_t tile) {
    return static_cast<double>(extent) / ceilDiv(extent, task) /
           std::min(tile, extent);
  };
  std::array<double, 2> fills = {
      getFill(problem.m, tiles.getTaskRows(), tiles.tm),
      getFill(problem.n, tiles.getTaskColumns(), tiles.tn)};
  // Some core has the average work, and the first has a whole task.
  auto spread = [&](double fill) {
    return std::max(fill * tasks / tiles.cores, std::ceil(fill));
  };
  double cube =
             sim::getMmadCost(chip, space.input, problem.hf32, rows, columns, k)
                 .cycles,
         port = 0, link = 0;
  for (auto [side, operand] : llvm::enumerate(space.operands)) {
    sim::Cost load = operand.getLoadCost(side ? columns : rows, k);
    port += spread(fills[side]) * load.workCycles;

    link += fills[side] * tasks * load.requestBytes / chip.getL2Rate();
  }
  double results = spread(fills[0] * fills[1]);
  return std::max({results * cube, port, link,
                   results * space.getDrainCost(tiles, rows, columns).cycles}) +
         chip.getLaunchUs(tiles.cores, space.isMixed(tiles) * tiles.cores *
                                           kVectorsPerGroup) *
             chip.clockMHz;
}

} // namespace mlir::ascend
