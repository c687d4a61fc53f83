// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The cost rules, one for each kind of work.

#include "Cost.h"
#include "llvm/ADT/STLExtras.h"
#include <bit>

namespace mlir::ascend::sim {

/// Above any request size, so that a lone row counts as aligned.
static constexpr int64_t kLoneRowAlignment = 1 << 20;

/// What the scalar unit's data cache is taken to fetch at once: a usual line.
static constexpr double kScalarLineBytes = 64;

Rows getRows(const Window &window) {
  int64_t count = 1, run = 1, pitch = 0;
  uint64_t addressBits = kLoneRowAlignment;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip_equal(window.sizes, window.strides))) {
    if (size == 1)
      continue;
    if (count == 1 && stride == run) {
      run *= size;
      continue;
    }
    pitch = count == 1 ? window.toBytes(stride) : pitch;
    count *= size;
    addressBits |= window.toBytes(stride | window.offset);
  }
  return {count, window.toBytes(run),
          int64_t{1} << std::countr_zero(addressBits), pitch};
}

int64_t getRequestBytes(const Chip &chip, const Rows &rows) {
  int64_t request =
      std::clamp<int64_t>(llvm::PowerOf2Ceil(rows.bytes),
                          chip.dma.minRequestBytes, chip.dma.maxRequestBytes);
  // Rows start at every multiple of their alignment in turn, so on average
  // they reach this far into one more request.
  int64_t alignment = std::min(rows.alignment, request);
  return rows.count * (roundUp(rows.bytes, alignment) + request - alignment);
}

static double getCyclesPerRow(const Chip &chip, bool intoFractals) {
  return intoFractals && chip.dma.fractalRowCycles > 0
             ? chip.dma.fractalRowCycles
             : chip.dma.rowCycles;
}

/// The cycles that the rows of a GM transfer take, however few their bytes.
static double getRowCycles(const Chip &chip, const Rows &rows,
                           bool intoFractals) {
  // A row that starts inside a block has to be shifted, block by block.
  double shifts = intoFractals && rows.alignment < kBlockBytes
                      ? ceilDiv(rows.bytes, kBlockBytes)
                      : 0;
  double cycles =
      getCyclesPerRow(chip, intoFractals) + shifts * chip.dma.shiftCycles;
  if (rows.count > 1 &&
      (intoFractals ? rows.bytes < chip.dma.minRequestBytes
                    : rows.bytes % chip.dma.minRequestBytes != 0))
    cycles = std::max(cycles, intoFractals ? chip.dma.shortFractalRowCycles
                                           : chip.dma.raggedRowCycles);
  return rows.count * cycles;
}

/// Boards lose a third as much at odd multiples of half the pitch as at
/// multiples of it, and nothing at a quarter.
static double getConflictFactor(const Chip &chip, const Rows &rows) {
  auto [period, factor] = chip.pitchConflict;
  if (!period || !rows.pitch || 2 * rows.pitch % period)
    return 1;
  return rows.pitch % period ? 1 + (factor - 1) / 3 : factor;
}

static Cost withOverhead(Cost cost, const Overhead &overhead) {
  cost.cycles = overhead.startupCycles + cost.workCycles;
  cost.latency = overhead.latencyCycles;
  return cost;
}

static int64_t getFractalBytes(int64_t rows, int64_t rowBytes) {
  return roundUp(rows, kFractalRows) * roundUp(rowBytes, kBlockBytes);
}

static int64_t getFractalBytes(const Window &window) {
  return getFractalBytes(window.getRows(), window.toBytes(window.getColumns()));
}

Cost getTransferCost(const Chip &chip, const Transfer &transfer) {
  const Path &path = chip.getPath(transfer.from, transfer.to);
  Cost cost{.conflictFactor = getConflictFactor(chip, transfer.rows),
            .requestBytes = getRequestBytes(chip, transfer.rows),
            .rows = transfer.rows,
            .bursts = transfer.bursts};
  // Rows that touch are read as one, and only cut up afterwards.
  double burstCycles =
      chip.dma.pieceCycles > 0
          ? chip.dma.pieceCycles
          : std::min(chip.dma.rowCycles,
                     getCyclesPerRow(chip, transfer.intoFractals));
  cost.workCycles =
      std::max({cost.requestBytes / path.bytesPerCycle,
                getRowCycles(chip, transfer.rows, transfer.intoFractals),
                cost.bursts * burstCycles});
  if (path.missBytesPerCycle > 0)
    cost.missCycles = std::max(0.0, cost.requestBytes / path.missBytesPerCycle -
                                        cost.workCycles);
  return withOverhead(cost, path);
}

static Cost getOnChipCost(const Chip &chip, MemorySpace from, MemorySpace to,
                          int64_t bytes, int64_t fractalBytes) {
  const Path &path = chip.getPath(from, to);
  bool wholeFractals = to == MemorySpace::L0A || to == MemorySpace::L0B;
  return withOverhead(
      {.workCycles =
           (wholeFractals ? fractalBytes : roundUp(bytes, kBlockBytes)) /
           path.bytesPerCycle},
      path);
}

Cost getMoveCost(const Chip &chip, MemorySpace from, MemorySpace to,
                 int64_t rows, int64_t rowBytes, int64_t pitch) {
  if (from != MemorySpace::GM && to != MemorySpace::GM)
    return getOnChipCost(chip, from, to, rows * rowBytes,
                         getFractalBytes(rows, rowBytes));
  Rows inGM = pitch > rowBytes && rows > 1
                  ? Rows{rows, rowBytes,
                         (pitch | rowBytes) & -(pitch | rowBytes), pitch}
                  : Rows{1, rows * rowBytes, kLoneRowAlignment};
  return getTransferCost(chip, {from, to, inGM,
                                isFractal(from) || isFractal(to) ? rows : 1,
                                to == MemorySpace::L1});
}

Cost getRowByRowCost(const Chip &chip, int64_t rows, int64_t rowBytes) {
  Cost cost = getMoveCost(chip, MemorySpace::GM, MemorySpace::L1, 1, rowBytes);
  double startupCycles = cost.getStartupCycles();
  cost.cycles *= rows;
  cost.workCycles = cost.cycles - startupCycles;
  cost.missCycles *= rows;
  cost.requestBytes *= rows;
  cost.rows.count = cost.bursts = rows;
  return cost;
}

/// Fixpipe also converts, at a rate of its own.
static Cost limitToFixpipe(const Chip &chip, Cost move, const Path &path,
                           int64_t rows, int64_t columns) {
  move.workCycles =
      std::max(move.workCycles, rows * roundUp(columns, kFractalRows) /
                                    chip.fixpipe.elementsPerCycle);
  return withOverhead(move, path);
}

Cost getFixpipeCost(const Chip &chip, MemorySpace to, int64_t rows,
                    int64_t columns, int64_t elementBytes, int64_t pitch) {
  return limitToFixpipe(chip,
                        getMoveCost(chip, MemorySpace::L0C, to, rows,
                                    columns * elementBytes, pitch),
                        chip.getPath(MemorySpace::L0C, to), rows, columns);
}

static Cost getMoveCost(const Chip &chip, const Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  MemorySpace from = source.buffer->space, to = target.buffer->space;
  const Path &path = chip.getPath(from, to);
  int64_t bytes = target.toBytes(
      std::min(source.getNumElements(), target.getNumElements()));
  Cost cost;
  if (from == MemorySpace::GM || to == MemorySpace::GM) {
    Window global = from == MemorySpace::GM ? source : target;
    const Window &local = from == MemorySpace::GM ? target : source;
    bool isMatrix = global.sizes.size() == 2;
    // The rows that a column-major matrix moves in are its columns.
    if (chip.dma.takesColumnMajor && isMatrix &&
        isFractal(local.buffer->space) && global.strides[0] == 1 &&
        global.strides[1] > 1) {
      std::swap(global.sizes[0], global.sizes[1]);
      std::swap(global.strides[0], global.strides[1]);
    }
    // Converting to or from fractals goes row by row, however GM lies.
    int64_t bursts = isFractal(local.buffer->space)
                         ? (isMatrix ? global.getRows() : 1)
                         : getRows(local).count;
    cost = getTransferCost(chip, {from, to, getRows(global), bursts,
                                  to == MemorySpace::L1 && isMatrix});
  } else {
    cost = getOnChipCost(chip, from, to, bytes, getFractalBytes(target));
  }
  cost.bytes = bytes;
  cost.peakCycles = bytes / path.bytesPerCycle;
  return issued.getWork().kind == WorkKind::Fixpipe
             ? limitToFixpipe(chip, cost, path, source.getRows(),
                              source.getColumns())
             : cost;
}

static Cost getScalarAccessCost(const Chip &chip, const Window &window,
                                bool isSequential, bool waits) {
  double cycles = chip.scalar.accessCycles;
  if (waits && window.buffer->space == MemorySpace::GM)
    cycles += chip.getPath(MemorySpace::GM, MemorySpace::UB).latencyCycles *
              (isSequential ? window.toBytes(1) / kScalarLineBytes : 1);
  return {.cycles = cycles};
}

static Cost getIndirectCost(const Chip &chip, const Issued &issued) {
  const Window &source = issued.windows.front(), &offsets = issued.windows[1],
               &target = issued.windows.back();
  const Window &local =
      issued.getWork().kind == WorkKind::Gather ? target : source;
  const Path &path = chip.getPath(source.buffer->space, target.buffer->space);
  int64_t count = offsets.getNumElements();
  if (!count)
    return {};
  Cost cost;
  cost.bytes = local.toBytes(local.getNumElements());
  cost.peakCycles = cost.bytes / path.bytesPerCycle;
  // The offsets are data; rows are taken to start at multiples of their length.
  int64_t rowBytes = std::max<int64_t>(cost.bytes / count, 1);
  cost.rows = {count, rowBytes, rowBytes & -rowBytes};
  cost.requestBytes = getRequestBytes(chip, cost.rows);
  cost.workCycles = cost.requestBytes / path.bytesPerCycle;
  double startCycles = path.startupCycles;
  if (local.buffer->space == MemorySpace::L1) {
    cost.workCycles = std::max(
        cost.workCycles,
        local.getRows() * getCyclesPerRow(chip, /*intoFractals=*/true));
    startCycles = std::max(
        startCycles, getScalarAccessCost(chip, offsets, /*isSequential=*/true,
                                         /*waits=*/true)
                         .cycles);
  }
  cost.workCycles += (count - 1) * startCycles;
  return withOverhead(cost, path);
}

/// L2 adds more slowly than it stores.
static Cost limitToAtomicRate(const Chip &chip, const Work &work, Cost cost) {
  if (work.isAtomic && chip.dma.atomicBytesPerCycle > 0) {
    double more =
        std::max(0.0, cost.requestBytes / chip.dma.atomicBytesPerCycle -
                          cost.workCycles);
    cost.workCycles += more;
    cost.cycles += more;
  }
  return cost;
}

double getImg2colSlowdown(int64_t stride, int64_t outputWidth) {
  // The vendor's table in cycles a fractal: two for each step of the stride and
  // one for each image row that the fractal spans, 16 at worst.
  constexpr double plainCycles = 2, worstCycles = 16;
  int64_t imageRows = ceilDiv(kFractalRows, outputWidth);
  double cycles = plainCycles * stride + (imageRows > 1 ? imageRows : 0);
  return (llvm::isPowerOf2_64(stride) ? std::min(cycles, worstCycles)
                                      : worstCycles) /
         plainCycles;
}

static Cost getImg2colCost(const Chip &chip, const Issued &issued) {
  const Work &work = issued.getWork();
  const Window &target = issued.windows.back();
  const Path &path = chip.getPath(MemorySpace::L1, target.buffer->space);
  Cost cost;
  cost.bytes = target.toBytes(target.getNumElements());
  cost.peakCycles = cost.bytes / path.bytesPerCycle;
  cost.workCycles = getFractalBytes(target) / path.bytesPerCycle *
                    getImg2colSlowdown(work.strideW, work.outputWidth);
  return withOverhead(cost, path);
}

Cost getMmadCost(const Chip &chip, ElementKind element, bool hf32, int64_t m,
                 int64_t n, int64_t k) {
  double rate =
      chip.getMacsPerCycle(getCubeMode(element, hf32).value_or(CubeMode::F16));
  Cost cost;
  cost.macs = m * n * k;
  cost.peakCycles = cost.macs / rate;
  cost.workCycles = roundUp(m, kFractalRows) * roundUp(n, kFractalRows) *
                    roundUp(k, getC0(element)) / rate;
  return withOverhead(cost, chip.cube);
}

static Cost getMmadCost(const Chip &chip, const Issued &issued) {
  const Window &lhs = issued.windows.front();
  return getMmadCost(chip, lhs.getElement(), issued.getWork().hf32,
                     lhs.getRows(), issued.windows.back().getColumns(),
                     lhs.getColumns());
}

Cost getVectorCost(const Chip &chip, const VectorWork &work) {
  // A lane has 16 or 32 bits.
  int64_t widest = std::max<int64_t>(work.elementBytes, 2),
          laneBytes = std::min<int64_t>(widest, 4);
  double rate = chip.getVectorRate(work.kind, widest);
  double slowdown =
      chip.vector.passes * (widest > laneBytes ? chip.vector.int64Factor : 1);
  // A chained instruction has an operand or its result in a register.
  if (work.kind == VectorClass::Simple && work.ubSources > 1 &&
      !work.avoidsConflict && !work.isChained)
    slowdown *= chip.vector.twoSourceFactor;
  if (work.isChained && work.kind != VectorClass::Reduce)
    slowdown /= chip.vector.issueWidth;

  // A repeat covers eight blocks of one row, or one block of eight rows.
  int64_t rowBytes =
      work.elements / std::max<int64_t>(work.rows, 1) * laneBytes;
  int64_t repeats = std::min(work.rows * ceilDiv(rowBytes, kRepeatBytes),
                             ceilDiv(work.rows, kRepeatBytes / kBlockBytes) *
                                 ceilDiv(rowBytes, kBlockBytes));
  int64_t lanes = repeats * (kRepeatBytes / laneBytes);

  Cost cost;
  cost.elements = work.elements;
  cost.peakCycles = work.elements / rate / chip.vector.issueWidth;
  cost.workCycles = lanes / rate * slowdown;
  if (work.kind == VectorClass::Reduce) {
    // Elementwise steps leave one repeat for each result, which is then folded.
    double simpleRate = chip.getVectorRate(VectorClass::Simple, widest);
    cost.peakCycles = work.elements / simpleRate;
    cost.workCycles =
        slowdown *
        (lanes / simpleRate + work.folds * (kRepeatBytes / laneBytes) / rate);
  }
  return withOverhead(cost, {work.isChained ? 0 : chip.vector.startupCycles,
                             chip.vector.latencyCycles});
}

/// A repeat reads a block from each of eight groups of banks in a row. Says
/// whether the groups of the first two operands are all different.
static bool liesInOtherBanks(const Chip &chip, const Issued &issued) {
  int64_t period = chip.vector.bankGroups * kBlockBytes;
  if (!period || issued.windows.size() < 2)
    return false;
  auto getAddress = [](const Window &window) {
    return window.buffer->address + window.toBytes(window.offset);
  };
  int64_t distance = llvm::mod(
      getAddress(issued.windows[1]) - getAddress(issued.windows[0]), period);
  return std::min(distance, period - distance) >= kRepeatBytes;
}

static Cost getVectorCost(const Chip &chip, const Issued &issued) {
  VectorClass kind = issued.getWork().vectorClass;
  const Window &target = issued.windows.back();
  if (kind == VectorClass::Sort) {
    double cycles = roundUp(target.getNumElements(), kSortRun) /
                    chip.getVectorRate(kind, issued.windows.front().toBytes(1));
    return withOverhead({.workCycles = cycles * chip.vector.passes,
                         .peakCycles = cycles,
                         .elements = target.getNumElements()},
                        chip.vector);
  }
  bool scatters =
      kind == VectorClass::Gather && issued.instruction->operands.back().reads;
  const Window &shape =
      kind == VectorClass::Reduce || scatters ? issued.windows.front() : target;
  VectorWork work{.kind = kind,
                  .elementBytes = 0,
                  .elements = shape.getNumElements(),
                  .rows = getRows(shape).count,
                  .ubSources = 0,
                  .folds = target.getColumns() == 1 && shape.getColumns() > 1
                               ? target.getRows()
                               : 0,
                  .isChained = issued.instruction->chained};
  for (auto [window, operand] :
       llvm::zip_equal(issued.windows, issued.instruction->operands)) {
    work.elementBytes = std::max(work.elementBytes, window.toBytes(1));
    work.ubSources += operand.reads && window.buffer->space == MemorySpace::UB;
    // One operand with gaps between its rows makes the instruction go by rows.
    if (window.getNumElements() != work.elements || getRows(window).count > 1)
      work.rows =
          std::max(work.rows, shape.getColumns() > 1 ? shape.getRows() : 1);
  }
  work.avoidsConflict = work.ubSources == 2 && liesInOtherBanks(chip, issued);
  // A gather's lanes take elements from anywhere, so rows mean nothing to it.
  if (kind == VectorClass::Gather && issued.windows.size() == 2)
    work.rows = 1;
  return getVectorCost(chip, work);
}

Cost getCost(const Chip &chip, const Issued &issued) {
  if (issued.windows.empty() || issued.windows.back().getNumElements() == 0)
    return {};
  const Work &work = issued.getWork();
  switch (work.kind) {
  case WorkKind::Move:
  case WorkKind::Fixpipe:
    return limitToAtomicRate(chip, work, getMoveCost(chip, issued));
  case WorkKind::Gather:
  case WorkKind::Scatter:
    return limitToAtomicRate(chip, work, getIndirectCost(chip, issued));
  case WorkKind::ScalarLoad:
  case WorkKind::ScalarStore:
    return getScalarAccessCost(chip, issued.windows.front(), work.isSequential,
                               /*waits=*/work.kind == WorkKind::ScalarLoad);
  case WorkKind::Fill:
    // No rate is published. It writes through the port of a load from GM.
    return getOnChipCost(chip, MemorySpace::GM, MemorySpace::L1,
                         getFractalBytes(issued.windows.back()), 0);
  case WorkKind::Img2col:
    return getImg2colCost(chip, issued);
  case WorkKind::Mmad:
    return getMmadCost(chip, issued);
  case WorkKind::Vector:
    return getVectorCost(chip, issued);
  default:
    return {};
  }
}

} // namespace mlir::ascend::sim
