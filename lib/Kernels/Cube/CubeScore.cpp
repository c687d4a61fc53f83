// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of a product's tiling in closed form. It only ranks; what is
// reported always comes from the simulator.

#include "CubeSpace.h"
#include "Sim/Cost/Cost.h"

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
} // namespace

double CubeSpace::estimateCycles(const CubeTiles &tiles) const {
  const Path &in = chip.getPath(GM, L1), &out = chip.getPath(L0C, GM);
  int64_t down = ceilDiv(problem.m, tiles.tm),
          across = ceilDiv(problem.n, tiles.tn),
          k = problem.getPartK(tiles.splitK);
  double rounds = ceilDiv(problem.countTasks(tiles), tiles.cores) * tiles.span;
  // Short tiles at the edges lighten all rounds but, on the busiest core, one.
  auto getSide = [&](int64_t size, int64_t count, int64_t tile) {
    return (tile + (rounds - 1) * roundUp(size, kFractalRows) / count) / rounds;
  };
  double rows = getSide(problem.m, down, tiles.tm),
         columns = getSide(problem.n, across, tiles.tn);
  double l2Rate = chip.getL2Rate() / tiles.cores;

  int64_t shorter = std::min(tiles.tk1, tiles.tk1b);
  double steps = k / shorter * ceilDiv(shorter, tiles.tk0) +
                 ceilDiv(k % shorter, tiles.tk0);
  bool isOrdered = tiles.tm * tiles.tn >=
                   chip.cube.orderedFractals * kFractalRows * kFractalRows;
  double cube =
      rows * columns * roundUp(k, getC0(input)) /
          chip.getMacsPerCycle(
              getCubeMode(input, problem.hf32).value_or(CubeMode::F16)) +
      steps *
          (chip.cube.startupCycles +
           (isOrdered ? 0 : chip.cube.latencyCycles + chip.sync.barrierCycles));
  double mte1 =
      k * elementBytes *
          (rows * operands[0].expansion / chip.getPath(L1, L0A).bytesPerCycle +
           columns / chip.getPath(L1, L0B).bytesPerCycle) +
      2 * steps * chip.getPath(L1, L0A).startupCycles;
  // Two buffers hide a step's latency only behind another step's work.
  double chain =
      cube + mte1 +
      steps * (chip.cube.latencyCycles + chip.getPath(L1, L0A).latencyCycles +
               2 * chip.sync.flagCycles);
  bool hasTwoL0 =
      2 * tiles.tk0 * elementBytes * tiles.tm <= chip.getCapacity(L0A) &&
      2 * tiles.tk0 * elementBytes * tiles.tn <= chip.getCapacity(L0B);
  double compute =
      std::max({cube, mte1, hasTwoL0 ? chain / 2 : chain,
                steps * (kInstructionsInStep * chip.scalar.issueCycles +
                         kOpsInStep * chip.scalar.opCycles)});

  // The tasks of one round form a block of a band, this many high and wide.
  double high = std::min(tiles.swizzle, tiles.cores), wide = tiles.cores / high;
  int64_t bands = tiles.order ? ceilDiv(problem.n, tiles.getTaskColumns())
                              : ceilDiv(problem.m, tiles.getTaskRows());
  int64_t length = tiles.order ? ceilDiv(problem.m, tiles.getTaskRows())
                               : ceilDiv(problem.n, tiles.getTaskColumns());
  double panels = tiles.panel ? ceilDiv(length, tiles.panel) : 1,
         matrices = problem.batch * problem.groups;
  double outputBytes =
             matrices * problem.m * problem.n *
             (tiles.splitK > 1 ? 4 * tiles.splitK : drain.elementBytes),
         l2Bytes = chip.getUsableL2Bytes();
  bands = ceilDiv(bands, tiles.swizzle);
  std::array<Stream, 2> streams;
  for (auto [side, operand, stream] : llvm::enumerate(operands, streams)) {
    bool isKept = tiles.keep == (side ? CubeTiles::Right : CubeTiles::Left),
         isInBand = side == static_cast<size_t>(tiles.order);
    int64_t step = side ? tiles.tk1b : tiles.tk1;
    CubeOperand::Load load = operand.getLoad(side ? tiles.tn : tiles.tm, step);
    stream.count =
        static_cast<double>(ceilDiv(k, step)) / (isKept ? tiles.span : 1);
    double fill = side ? columns / tiles.tn : rows / tiles.tm,
           bytes =
               load.requestBytes * fill * k / step / (isKept ? tiles.span : 1);
    double work = std::max({bytes / in.bytesPerCycle, bytes / l2Rate,
                            stream.count * load.rowCycles * fill});
    stream.cycles = work + stream.count * in.startupCycles;
    stream.missCycles = in.missBytesPerCycle > 0
                            ? std::max(0.0, bytes / in.missBytesPerCycle - work)
                            : 0;
    // An operand comes from memory again if L2 turns over between its uses.
    double between =
        (operands[!tiles.order].bytes +
         (operands[tiles.order].bytes + outputBytes / panels) / bands) /
        matrices;
    double passes =
        isInBand
            ? (panels > 1 &&
                       operand.bytes / matrices + between / panels > l2Bytes
                   ? panels
                   : 1)
            : (between - operand.bytes / matrices * (1 - 1 / panels) > l2Bytes
                   ? bands
                   : 1);
    passes -= !request.isCold(operand.source) && operand.bytes < l2Bytes;
    stream.memoryBytes = passes * operand.bytes;
    double sharers = std::min<double>(
        isInBand ? std::min<double>(wide, length)
                 : std::max(high, static_cast<double>(tiles.cores) / length),
        side ? down : across);
    stream.missCycles += sim::getSharedMissCycles(
        chip, std::clamp(sharers - 1, 0.0, 1.0) * bytes);
    stream.coldRounds =
        passes > 0 ? std::clamp(stream.memoryBytes * std::max(sharers, 1.0) /
                                    (bytes * tiles.cores),
                                1.0, rounds)
                   : 0;
  }

  bool isSplit = tiles.splitK > 1;
  double area = rows * columns,
         written = area * (isSplit ? 4 : drain.elementBytes);
  double fixpipe = out.startupCycles +
                   std::max({written / std::min(out.bytesPerCycle, l2Rate),
                             area / chip.fixpipe.elementsPerCycle,
                             rows * chip.dma.rowCycles});
  double hidden = tiles.unitFlag ? 2 * cube / steps
                  : 8 * tiles.tm * tiles.tn <= chip.getCapacity(L0C) ? compute
                                                                     : 0;
  double exposed = std::max(
      0.0, fixpipe + (hidden == compute ? 0 : out.latencyCycles) - hidden);
  double vector = isSplit ? 0 : area * drain.vectorCycles / kVectorsPerGroup;

  // Rounds wait for both operands, for one, or for neither.
  double loads = std::max(streams[0].count, streams[1].count), total = 0,
         done = 0, firstLoad = 0;
  for (double until :
       {std::min(streams[0].coldRounds, streams[1].coldRounds),
        std::max(streams[0].coldRounds, streams[1].coldRounds), rounds}) {
    double mte2 = 0, latency = in.latencyCycles + 2 * chip.sync.flagCycles,
           first = 0;
    for (const Stream &stream : streams) {
      bool isCold = until <= stream.coldRounds && until > 0;
      double cycles = isCold ? std::max(stream.cycles + stream.missCycles,
                                        stream.memoryBytes / stream.coldRounds /
                                            chip.getMemoryRate())
                             : stream.cycles;
      mte2 += cycles;
      first += cycles / stream.count;
      latency =
          isCold ? in.latencyCycles + chip.dma.missLatencyCycles : latency;
    }
    firstLoad = done == 0 ? first + latency : firstLoad;
    double relay =
        (mte2 + loads * latency + std::max(compute, chain / 2)) / tiles.depth;
    total +=
        (until - done) * std::max({compute + exposed, mte2, relay, vector});
    done = until;
  }
  double spilled = std::max(0.0, outputBytes + streams[0].memoryBytes +
                                     streams[1].memoryBytes - l2Bytes);
  total =
      std::max(total, (streams[0].memoryBytes + streams[1].memoryBytes +
                       std::min(spilled, outputBytes) * chip.writeBackFactor) /
                          chip.getMemoryRate());
  // The first load and the last drain overlap with nothing; nor does the
  // shorter of a load and its use.
  total +=
      std::min(firstLoad, compute / std::max(loads, 1.0) + in.latencyCycles +
                              chip.dma.missLatencyCycles) +
      (fixpipe - exposed) * (tiles.unitFlag ? 0.5 : 1) + vector;

  bool isMixed = isSplit || drain.vectorCycles;
  if (isMixed)
    total += chip.sync.crossCoreCycles + chip.getPath(GM, UB).latencyCycles +
             chip.getPath(UB, GM).latencyCycles;
  if (isSplit)
    total += chip.sync.crossCoreCycles +
             outputBytes / tiles.cores / kVectorsPerGroup * 2 /
                 std::min(chip.getPath(GM, UB).bytesPerCycle,
                          l2Rate / kVectorsPerGroup);
  return total + chip.getLaunchUs(tiles.cores,
                                  isMixed * tiles.cores * kVectorsPerGroup) *
                     chip.clockMHz;
}

} // namespace mlir::ascend
