// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of a product's tiling in closed form. It only ranks; what is
// reported always comes from the simulator.

#include "CubeSpace.h"

namespace mlir::ascend {

using enum MemorySpace;

/// About what the scalar unit issues and computes for one Mmad.
static constexpr double kInstructionsInStep = 7, kOpsInStep = 14;

namespace {
/// The loads of one operand for one tile.
struct Stream {
  double count = 0, cycles = 0, missCycles = 0;
  /// Over the whole kernel: the bytes from memory, and the rounds that wait for
  /// them.
  double memoryBytes = 0, coldRounds = 0;
};

/// The Cube unit's and MTE1's work on one tile.
struct Product {
  /// The time that it takes if the operands are in L1.
  double cycles = 0;
  /// One Mmad, and all steps if none overlapped with another.
  double stepCycles = 0, chainCycles = 0;
};

class CubeScore {
public:
  CubeScore(const CubeSpace &space, const CubeTiles &tiles)
      : space(space), tiles(tiles) {}

  double getCycles() const;

private:
  /// Short tiles at the edges lighten all rounds but, on the busiest core, one.
  double getFill(int64_t size, int64_t tile) const {
    return (tile +
            (rounds - 1) * roundUp(size, kFractalRows) / ceilDiv(size, tile)) /
           rounds / tile;
  }
  Product getProduct() const;
  double countPasses(size_t side) const;
  double countSharers(size_t side) const;
  Stream getStream(size_t side) const;
  /// The time of all rounds, and in `firstLoad` that until the first can start.
  double addRounds(ArrayRef<Stream> streams, const Product &product,
                   double leastRound, double &firstLoad) const;
  double getVectorTail() const;

  const CubeSpace &space;
  const CubeTiles &tiles;
  const Chip &chip = space.chip;
  const CubeProblem &problem = space.problem;
  const bool isSplit = tiles.splitK > 1;
  const int64_t k = problem.getPartK(tiles.splitK),
                resultBytes = isSplit ? kSumBytes : space.drain.elementBytes;
  const double rounds =
      ceilDiv(problem.countTasks(tiles), tiles.cores) * tiles.span;
  /// The share of its rows, and of its columns, that the average tile has.
  const std::array<double, 2> fills = {getFill(problem.m, tiles.tm),
                                       getFill(problem.n, tiles.tn)};
  const double matrices = problem.batch * problem.groups,
               outputBytes = matrices * problem.m * problem.n * tiles.splitK *
                             resultBytes;
  /// The tasks of a matrix down, and across.
  const std::array<int64_t, 2> tasks = {
      ceilDiv(problem.m, tiles.getTaskRows()),
      ceilDiv(problem.n, tiles.getTaskColumns())};
};
} // namespace

Product CubeScore::getProduct() const {
  int64_t shorter = std::min(tiles.tk1, tiles.tk1b),
          bytes = getByteSize(space.input, k),
          step = getByteSize(space.input, tiles.tk0);
  double steps = k / shorter * ceilDiv(shorter, tiles.tk0) +
                 ceilDiv(k % shorter, tiles.tk0);
  // The work of all steps together, and the overheads of each.
  sim::Cost mmad = sim::getMmadCost(chip, space.input, problem.hf32, tiles.tm,
                                    tiles.tn, k),
            left = sim::getMoveCost(chip, L1, L0A, tiles.tm, bytes),
            right = sim::getMoveCost(chip, L1, L0B, tiles.tn, bytes);
  bool isOrdered = tiles.tm * tiles.tn >=
                   chip.cube.orderedFractals * kFractalRows * kFractalRows;
  double cube =
      mmad.workCycles * fills[0] * fills[1] +
      steps * (mmad.getStartupCycles() +
               (isOrdered ? 0 : mmad.latency + chip.sync.barrierCycles));
  double mte1 = left.workCycles * fills[0] * space.operands[0].expansion +
                right.workCycles * fills[1] +
                steps * (left.getStartupCycles() + right.getStartupCycles());
  // Two buffers hide a step's latency only behind another step's work.
  double chain =
      cube + mte1 +
      steps * (mmad.latency + left.latency + 2 * chip.sync.flagCycles);
  bool hasTwoL0 = 2 * step * tiles.tm <= chip.getCapacity(L0A) &&
                  2 * step * tiles.tn <= chip.getCapacity(L0B);
  double scalar = steps * (kInstructionsInStep * chip.scalar.issueCycles +
                           kOpsInStep * chip.scalar.opCycles);
  return {std::max({cube, mte1, hasTwoL0 ? chain / 2 : chain, scalar}),
          cube / steps, chain};
}

/// How often an operand comes from memory: again whenever L2 turns over between
/// its uses.
double CubeScore::countPasses(size_t side) const {
  const CubeOperand &operand = space.operands[side];
  double l2Bytes = chip.getUsableL2Bytes(), own = operand.bytes / matrices,
         bands = ceilDiv(tasks[tiles.order], tiles.swizzle),
         panels = tiles.panel ? ceilDiv(tasks[!tiles.order], tiles.panel) : 1;
  double inBand =
      (space.operands[!tiles.order].bytes +
       (space.operands[tiles.order].bytes + outputBytes / panels) / bands) /
      matrices;
  double passes = 1;
  if (side == static_cast<size_t>(tiles.order))
    passes = own + inBand / panels > l2Bytes ? panels : 1;
  else if (inBand - own * (1 - 1 / panels) > l2Bytes)
    passes = bands;
  return passes -
         (!space.request.isCold(operand.source) && operand.bytes < l2Bytes);
}

/// The cores that load the same part of an operand. The tasks of one round form
/// a block of a band.
double CubeScore::countSharers(size_t side) const {
  double high = std::min(tiles.swizzle, tiles.cores),
         length = tasks[!tiles.order];
  return std::min<double>(side == static_cast<size_t>(tiles.order)
                              ? std::min(tiles.cores / high, length)
                              : std::max(high, tiles.cores / length),
                          side ? ceilDiv(problem.m, tiles.tm)
                               : ceilDiv(problem.n, tiles.tn));
}

Stream CubeScore::getStream(size_t side) const {
  const CubeOperand &operand = space.operands[side];
  int64_t step = side ? tiles.tk1b : tiles.tk1;
  double uses = tiles.keep == (side ? CubeTiles::Right : CubeTiles::Left)
                    ? tiles.span
                    : 1,
         loads = fills[side] * k / std::min(step, k) / uses,
         sharers = countSharers(side), passes = countPasses(side);
  sim::Cost load = operand.getLoadCost(side ? tiles.tn : tiles.tm, step);
  double bytes = loads * load.requestBytes,
         work = sim::getSharedWorkCycles(chip, load, tiles.cores);

  Stream stream{.count = ceilDiv(k, step) / uses,
                .memoryBytes = passes * operand.bytes};
  stream.cycles = loads * work + stream.count * load.getStartupCycles();
  stream.missCycles =
      loads * std::max(0.0, load.workCycles + load.missCycles - work) +
      sim::getSharedMissCycles(chip, std::clamp(sharers - 1, 0.0, 1.0) * bytes);
  if (passes > 0)
    stream.coldRounds = std::clamp(stream.memoryBytes * std::max(sharers, 1.0) /
                                       (bytes * tiles.cores),
                                   1.0, rounds);
  return stream;
}

/// Rounds wait for memory for both operands, then for one, then for neither.
double CubeScore::addRounds(ArrayRef<Stream> streams, const Product &product,
                            double leastRound, double &firstLoad) const {
  double loads = std::max(streams[0].count, streams[1].count),
         hitLatency = chip.getPath(GM, L1).latencyCycles, total = 0, done = 0;
  auto [sooner, later] =
      std::minmax(streams[0].coldRounds, streams[1].coldRounds);
  for (double until : {sooner, later, rounds}) {
    double mte2 = 0, first = 0, latency = hitLatency + 2 * chip.sync.flagCycles;
    for (const Stream &stream : streams) {
      double cycles = stream.cycles;
      if (until <= stream.coldRounds && until > 0) {
        cycles = std::max(cycles + stream.missCycles, stream.memoryBytes /
                                                          stream.coldRounds /
                                                          chip.getMemoryRate());
        latency = hitLatency + chip.dma.missLatencyCycles;
      }
      mte2 += cycles;
      first += cycles / stream.count;
    }
    firstLoad = done == 0 ? first + latency : firstLoad;
    double relay = (mte2 + loads * latency +
                    std::max(product.cycles, product.chainCycles / 2)) /
                   tiles.depth;
    total += (until - done) * std::max({leastRound, mte2, relay});
    done = until;
  }
  return total;
}

/// What the Vector cores add after the last tile has left the Cube core.
double CubeScore::getVectorTail() const {
  auto share =
      static_cast<int64_t>(outputBytes / tiles.cores / kVectorsPerGroup);
  sim::Cost load =
      sim::getMoveCost(chip, GM, UB, 1, std::max<int64_t>(share, 1));
  double cycles = chip.sync.crossCoreCycles + load.latency +
                  chip.getPath(UB, GM).latencyCycles;
  // The partial sums are loaded, and take about as long to add up and store.
  if (isSplit)
    cycles += chip.sync.crossCoreCycles +
              2 * sim::getSharedWorkCycles(chip, load,
                                           tiles.cores * kVectorsPerGroup);
  return cycles;
}

double CubeScore::getCycles() const {
  Product product = getProduct();
  std::array<Stream, 2> streams = {getStream(0), getStream(1)};
  double fill = fills[0] * fills[1];
  // Strips are stored as they lie in L0C, and not row by row.
  int64_t columns = std::min(tiles.tn, problem.n);
  sim::Cost drain =
      problem.stripWidth
          ? sim::getFixpipeCost(chip, GM, 1, tiles.tm * columns, resultBytes)
      : problem.isColumnMajor
          ? sim::getFixpipeCost(chip, GM, columns,
                                std::min(tiles.tm, problem.m), resultBytes,
                                problem.m * resultBytes)
          : sim::getFixpipeCost(chip, GM, tiles.tm, columns, resultBytes,
                                problem.n * resultBytes);
  double fixpipe = drain.getStartupCycles() +
                   fill * sim::getSharedWorkCycles(chip, drain, tiles.cores);
  // The unit flag lets a drain overlap with the Mmads before and after it, and
  // a second accumulator with a whole product.
  double exposed = std::max(
      0.0, tiles.unitFlag ? fixpipe + drain.latency - 2 * product.stepCycles
           : space.hasRoomForTwoSums(tiles) ? fixpipe - product.cycles
                                            : fixpipe + drain.latency);
  double vector = isSplit ? 0
                          : fill * tiles.tm * tiles.tn *
                                space.drain.vectorCycles / kVectorsPerGroup;

  double widening = fills[1] * tiles.tn * k * space.operands[1].vectorCycles /
                    kVectorsPerGroup;
  // Each block with scales of its own is drained, and added by the Vector
  // cores.
  double blocks =
      problem.scaledK && !problem.scalesInMmad ? k / problem.scaledK : 0;
  double firstLoad = 0,
         total = addRounds(
             streams, product,
             std::max({product.cycles + exposed, vector + widening,
                       blocks * (fixpipe + chip.sync.crossCoreCycles)}),
             firstLoad);
  double read = streams[0].memoryBytes + streams[1].memoryBytes,
         spilled = std::clamp(outputBytes + read - chip.getUsableL2Bytes(), 0.0,
                              outputBytes);
  total = std::max(total, (read + spilled * chip.writeBackFactor) /
                              chip.getMemoryRate());
  // The first load and the last drain overlap with nothing; nor does the
  // shorter of a load and its use. With the unit flag, half of the drain does.
  double loads = std::max({streams[0].count, streams[1].count, 1.0});
  total += std::min(firstLoad, product.cycles / loads +
                                   chip.getPath(GM, L1).latencyCycles +
                                   chip.dma.missLatencyCycles) +
           (fixpipe - exposed) / (tiles.unitFlag ? 2 : 1) + vector;
  bool isMixed = space.isMixed(tiles);
  return total + (isMixed ? getVectorTail() : 0) +
         chip.getLaunchUs(tiles.cores,
                          isMixed * tiles.cores * kVectorsPerGroup) *
             chip.clockMHz;
}

double CubeSpace::estimateCycles(const CubeTiles &tiles) const {
  return CubeScore(*this, tiles).getCycles();
}

} // namespace mlir::ascend
