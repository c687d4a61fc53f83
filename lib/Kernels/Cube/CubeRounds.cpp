// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sends the strips of a product's operands through L2, round by round.

#include "CubeRounds.h"

namespace mlir::ascend {

namespace {
/// Goes through the tasks in the order of CubeKernel::getTask.
class TaskOrder {
public:
  TaskOrder(const CubeProblem &problem, const CubeTiles &tiles)
      : counts{ceilDiv(problem.m, tiles.getTaskRows()),
               ceilDiv(problem.n, tiles.getTaskColumns())},
        fast(tiles.order), slow(!tiles.order), swizzle(tiles.swizzle),
        panel(tiles.panel ? tiles.panel : counts[slow]) {}

  void advance() {
    if (++place[fast] < std::min(top + swizzle, counts[fast]))
      return;
    if (++place[slow] == std::min(left + panel, counts[slow])) {
      if ((top += swizzle) >= counts[fast]) {
        top = 0;
        if ((left += panel) >= counts[slow]) {
          left = 0;
          ++matrix;
        }
      }
      place[slow] = left;
    }
    place[fast] = top;
  }
  bool isLast(size_t side) const { return place[side] + 1 == counts[side]; }

  /// The tasks of one matrix down and across, and the place of this one.
  const std::array<int64_t, 2> counts;
  std::array<int64_t, 2> place = {};
  /// It counts the parts of K too.
  int64_t matrix = 0;

private:
  const size_t fast, slow;
  const int64_t swizzle, panel;
  int64_t top = 0, left = 0;
};

/// As sim::L2Cache, for strips that are used whole, and with every eviction at
/// random.
class StripCache {
public:
  explicit StripCache(const Chip &chip)
      : capacity(chip.getUsableL2Bytes()), dirtyShare(chip.l2DirtyShare),
        foreign(capacity) {}

  /// Returns the share of `bytes` that finds room at the start.
  double preload(double bytes) {
    double taken = std::min(bytes, foreign);
    foreign -= taken;
    resident += taken;
    return taken / bytes;
  }
  /// Brings in `bytes`, and returns those that are written back for them.
  double allocate(double bytes, bool isWritten) {
    resident += bytes;
    dirty += isWritten ? bytes : 0;
    double displaced = std::min(bytes, foreign),
           share = std::max(0.0, 1 - capacity / resident),
           written = dirty * share;
    foreign -= displaced;
    dirty -= written;
    resident = std::min(resident, capacity);
    survivors = std::max(survivors * (1 - share), kLeast);
    return written + displaced * dirtyShare;
  }

  /// The share of what it held at the start that is still there.
  double survivors = 1;

private:
  static constexpr double kLeast = std::numeric_limits<double>::min();
  double capacity, dirtyShare, foreign, resident = 0, dirty = 0;
};

/// The rows of the left operand, or the columns of the right, that a task has.
struct Strip {
  /// Its share in L2 at its last use, over the cache's survivors then.
  double held = 0;
  int32_t readers = 0;
  bool isLast = false;
};

struct Round {
  int64_t cores = 0;
  std::array<sim::SharedTraffic, 3> traffic;
};

class RoundFinder {
public:
  RoundFinder(const CubeSpace &space, const CubeTiles &tiles);
  CubeRounds run();

private:
  Round walkRound(int64_t cores);
  void read(size_t side, sim::SharedTraffic &traffic);
  /// A shape has a bit for each side along which a task is the last.
  int64_t getSide(size_t side, unsigned shape) const {
    return sides[side][shape >> side & 1];
  }
  /// For an operand or, as the third, the result.
  double getBytes(size_t tensor, unsigned shape) const {
    return tensor < 2 ? loadedPerSide[tensor] * getSide(tensor, shape)
                      : resultBytes * getSide(0, shape) * getSide(1, shape);
  }
  double weighTile(int64_t rows, int64_t columns) const;
  double weighTask(unsigned shape) const;
  int64_t findBusiestCore() const;

  const CubeSpace &space;
  const CubeTiles &tiles;
  const CubeProblem &problem = space.problem;
  TaskOrder order{problem, tiles};
  StripCache l2{space.chip};
  std::array<std::array<int64_t, 2>, 2> sides;
  /// The bytes for one row or column of a task: distinct ones, and all that it
  /// loads, which may overlap its neighbours'.
  std::array<double, 2> distinctPerSide, loadedPerSide;
  double resultBytes;
  std::array<std::vector<Strip>, 2> strips;
  std::array<double, 2> warmShares = {};
  std::array<SmallVector<uint32_t, 32>, 2> used;
  /// The matrix that `firstStrips` are for.
  int64_t matrix = -1;
  std::array<int64_t, 2> firstStrips = {};
  std::vector<uint8_t> shapes;
};
} // namespace

RoundFinder::RoundFinder(const CubeSpace &space, const CubeTiles &tiles)
    : space(space), tiles(tiles),
      resultBytes(tiles.splitK > 1           ? kSumBytes
                  : space.drain.vectorCycles ? space.drain.storedBytes
                                             : space.drain.elementBytes) {
  for (auto [side, operand] : llvm::enumerate(space.operands)) {
    int64_t extent = side ? problem.n : problem.m,
            task = side ? tiles.getTaskColumns() : tiles.getTaskRows();
    sides[side] = {std::min(task, extent),
                   extent - (order.counts[side] - 1) * task};
    distinctPerSide[side] = loadedPerSide[side] =
        operand.bytes / operand.matrices / problem.groups / tiles.splitK /
        extent;
    if (operand.isImage)
      loadedPerSide[side] = std::max(
          distinctPerSide[side],
          operand.getL1Bytes(tiles.tm, problem.getPartK(tiles.splitK)) /
              static_cast<double>(tiles.tm));
    if (operand.canBeMade)
      loadedPerSide[side] = problem.getPartK(tiles.splitK) * space.elementBytes;
    if (!space.request.isCold(operand.source))
      warmShares[side] = l2.preload(operand.bytes);
  }
}

void RoundFinder::read(size_t side, sim::SharedTraffic &traffic) {
  double missed = 0;
  for (uint32_t index : used[side]) {
    Strip &strip = strips[side][index];
    int64_t length = sides[side][strip.isLast];
    sim::Traffic own{.missBytes = distinctPerSide[side] * length *
                                  (1 - strip.held * l2.survivors)};
    traffic.bytes += loadedPerSide[side] * length * strip.readers;
    traffic.add(own, std::exchange(strip.readers, 0));
    missed += own.missBytes;
    strip.held = 1 / l2.survivors;
  }
  traffic.writeBackBytes = l2.allocate(missed, /*isWritten=*/false);
  used[side].clear();
}

Round RoundFinder::walkRound(int64_t cores) {
  Round round{cores};
  for (int64_t core = 0; core < cores; ++core, order.advance()) {
    for (size_t side = 0; side < 2 && matrix != order.matrix; ++side) {
      int64_t inBatch = problem.groups * tiles.splitK,
              own = order.matrix / inBatch * space.operands[side].matrices /
                    problem.batch;
      firstStrips[side] =
          (own * inBatch + order.matrix % inBatch) * order.counts[side];
    }
    matrix = order.matrix;
    unsigned shape = order.isLast(0) + 2 * order.isLast(1);
    shapes.push_back(shape);
    round.traffic[2].bytes += getBytes(2, shape);
    for (size_t side = 0; side < 2; ++side) {
      size_t index = firstStrips[side] + order.place[side];
      if (index >= strips[side].size())
        strips[side].resize(2 * index + 1, {warmShares[side]});
      if (strips[side][index].readers++ == 0)
        used[side].push_back(index);
      strips[side][index].isLast = order.isLast(side);
    }
  }
  read(0, round.traffic[0]);
  read(1, round.traffic[1]);
  round.traffic[2].writeBackBytes =
      l2.allocate(round.traffic[2].bytes, /*isWritten=*/true);
  return round;
}

/// Roughly its cycles. A short tile may be the slowest, for its ragged rows.
double RoundFinder::weighTile(int64_t rows, int64_t columns) const {
  int64_t k = problem.getPartK(tiles.splitK),
          step = std::min({tiles.tk1, tiles.tk1b, k});
  double loads = 0;
  for (auto [side, operand] : llvm::enumerate(space.operands))
    if (tiles.keep != (side ? CubeTiles::Right : CubeTiles::Left) ||
        tiles.span == 1)
      loads +=
          operand.getLoadCost(side ? columns : rows, step).cycles * k / step;
  std::array<double, 3> pipes = {
      loads, space.getDrainCost(tiles, rows, columns).cycles,
      sim::getMmadCost(space.chip, space.input, problem.hf32, rows, columns, k)
          .cycles};
  return *llvm::max_element(pipes) + llvm::sum_of(pipes);
}

double RoundFinder::weighTask(unsigned shape) const {
  int64_t rows = getSide(0, shape), columns = getSide(1, shape),
          count = ceilDiv(rows, tiles.tm) * ceilDiv(columns, tiles.tn);
  double last =
      weighTile((rows - 1) % tiles.tm + 1, (columns - 1) % tiles.tn + 1);
  return count == 1
             ? last
             : last + (count - 1) * weighTile(std::min(rows, tiles.tm),
                                              std::min(columns, tiles.tn));
}

int64_t RoundFinder::findBusiestCore() const {
  std::array<double, 4> weights;
  for (auto [shape, weight] : llvm::enumerate(weights))
    weight = shape && getBytes(2, shape) == getBytes(2, 0) ? weights[0]
                                                           : weighTask(shape);
  SmallVector<double, 32> loads(tiles.cores);
  size_t core = 0;
  for (uint8_t shape : shapes) {
    loads[core] += weights[shape];
    core = core + 1 == loads.size() ? 0 : core + 1;
  }
  return llvm::max_element(loads) - loads.begin();
}

/// Equal for rounds whose memory traffic is within a third of each other's.
static int getLevel(const Chip &chip, const sim::SharedTraffic &traffic) {
  constexpr double smallShare = 1.0 / 64, likeRatio = 4.0 / 3;
  int level = 0;
  for (double share = traffic.getMemoryShare(chip); share > smallShare;
       share /= likeRatio)
    ++level;
  return level;
}

CubeRounds RoundFinder::run() {
  int64_t tasks = problem.countTasks(tiles),
          count = ceilDiv(tasks, tiles.cores),
          walked = std::min(count, ceilDiv(kMostTasks, tiles.cores));
  SmallVector<Round, 0> rounds;
  rounds.reserve(walked);
  shapes.reserve(walked * tiles.cores);
  for (int64_t round = 0; round < walked; ++round)
    rounds.push_back(
        walkRound(std::min(tiles.cores, tasks - round * tiles.cores)));

  CubeRounds result;
  int64_t busiest = findBusiestCore();
  SmallVector<std::array<int64_t, 3>, 8> keys;
  for (auto [index, round] : llvm::enumerate(rounds)) {
    // The second half of those that were walked stands for the rest.
    int64_t number = index, half = ceilDiv(walked, 2),
            later = walked - 1 - number,
            times = 1 + (later < half ? (count - walked + later) / half : 0);
    for (const sim::SharedTraffic &traffic : round.traffic)
      result.memoryBytes +=
          times * traffic.bytes * traffic.getMemoryShare(space.chip);
    if (busiest >= round.cores)
      continue;
    unsigned shape = shapes[number * tiles.cores + busiest];
    std::array<int64_t, 3> key = {shape, getLevel(space.chip, round.traffic[0]),
                                  getLevel(space.chip, round.traffic[1])};
    if (number == 0 || number + 1 == count)
      key[1] = -1 - number;
    size_t place = llvm::find(keys, key) - keys.begin();
    if (place == keys.size()) {
      keys.push_back(key);
      result.classes.push_back({0, getSide(0, shape), getSide(1, shape)});
    }
    RoundClass &own = result.classes[place];
    own.count += times;
    for (auto [tensor, sum, added] :
         llvm::enumerate(own.traffic, round.traffic)) {
      sum.add(added, times);
      double cores =
          std::min<double>(round.cores, added.bytes / getBytes(tensor, shape));
      own.cores[tensor] += (cores - own.cores[tensor]) * times / own.count;
    }
  }
  return result;
}

CubeRounds findRounds(const CubeSpace &space, const CubeTiles &tiles) {
  return RoundFinder(space, tiles).run();
}

} // namespace mlir::ascend
