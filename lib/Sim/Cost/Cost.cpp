// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The cost rules, one for each kind of work.

#include "Cost.h"
#include "llvm/ADT/STLExtras.h"
#include <bit>

namespace mlir::ascend::sim {

static int64_t getElementBytes(const Window &window) {
  return getByteSize(window.buffer->element);
}

Rows getRows(const Window &window) {
  int64_t element = getElementBytes(window);
  int64_t count = 1, run = 1;
  // Above any request size, so that a lone row counts as aligned.
  uint64_t addressBits = 1 << 20;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip_equal(window.sizes, window.strides))) {
    if (size == 1)
      continue;
    if (count == 1 && stride == run) {
      run *= size;
      continue;
    }
    count *= size;
    addressBits |= (stride | window.offset) * element;
  }
  return {count, run * element, int64_t{1} << std::countr_zero(addressBits)};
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

double getRowCycles(const Chip &chip, const Rows &rows, bool intoFractals) {
  // A row that starts inside a block has to be shifted, block by block.
  double shifts = intoFractals && rows.alignment < kBlockBytes
                      ? ceilDiv(rows.bytes, kBlockBytes)
                      : 0;
  return rows.count *
         (getCyclesPerRow(chip, intoFractals) + shifts * chip.dma.shiftCycles);
}

/// The bytes of the whole fractals that a matrix window covers.
static int64_t getFractalBytes(const Window &window) {
  return roundUp(window.getRows(), kFractalRows) *
         roundUp(window.getColumns() * getElementBytes(window), kBlockBytes);
}

static Cost withOverhead(Cost cost, const Overhead &overhead) {
  cost.cycles = overhead.startupCycles + cost.workCycles;
  cost.latency = overhead.latencyCycles;
  return cost;
}

static Cost getMoveCost(const Chip &chip, const Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  MemorySpace from = source.buffer->space, to = target.buffer->space;
  const Path &path = chip.getPath(from, to);
  Cost cost;
  cost.bytes = std::min(source.getNumElements(), target.getNumElements()) *
               getElementBytes(target);
  cost.peakCycles = cost.bytes / path.bytesPerCycle;

  if (from == MemorySpace::GM || to == MemorySpace::GM) {
    const Window &global = from == MemorySpace::GM ? source : target;
    const Window &local = from == MemorySpace::GM ? target : source;
    Rows rows = cost.rows = getRows(global);
    cost.requestBytes = getRequestBytes(chip, rows);
    // Converting to or from fractals goes row by row, however GM lies.
    cost.bursts = isFractal(local.buffer->space)
                      ? (global.sizes.size() == 2 ? global.getRows() : 1)
                      : getRows(local).count;
    bool intoFractals = to == MemorySpace::L1 && global.sizes.size() == 2;
    // Rows that touch are read as one, and only cut up afterwards.
    double burstCycles =
        std::min(chip.dma.rowCycles, getCyclesPerRow(chip, intoFractals));
    double rowCycles = std::max(getRowCycles(chip, rows, intoFractals),
                                cost.bursts * burstCycles);
    cost.workCycles =
        std::max(cost.requestBytes / path.bytesPerCycle, rowCycles);
    if (path.missBytesPerCycle > 0)
      cost.missCycles = std::max(
          0.0, cost.requestBytes / path.missBytesPerCycle - cost.workCycles);
  } else {
    bool wholeFractals = to == MemorySpace::L0A || to == MemorySpace::L0B;
    cost.workCycles = (wholeFractals ? getFractalBytes(target)
                                     : roundUp(cost.bytes, kBlockBytes)) /
                      path.bytesPerCycle;
  }
  if (issued.getWork().kind == WorkKind::Fixpipe)
    cost.workCycles =
        std::max(cost.workCycles,
                 source.getRows() * roundUp(source.getColumns(), kFractalRows) /
                     chip.fixpipe.elementsPerCycle);
  return withOverhead(cost, path);
}

static Cost getGatherCost(const Chip &chip, const Issued &issued) {
  const Window &offsets = issued.windows[1], &target = issued.windows.back();
  const Path &path = chip.getPath(MemorySpace::GM, MemorySpace::UB);
  Cost cost;
  cost.bytes = target.getNumElements() * getElementBytes(target);
  cost.peakCycles = cost.bytes / path.bytesPerCycle;
  // The offsets are data; rows are taken to start at multiples of their length.
  int64_t count = offsets.getNumElements(), rowBytes = cost.bytes / count;
  cost.rows = {count, rowBytes, rowBytes & -rowBytes};
  cost.requestBytes = getRequestBytes(chip, cost.rows);
  cost.workCycles =
      cost.requestBytes / path.bytesPerCycle + (count - 1) * path.startupCycles;
  return withOverhead(cost, path);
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
  cost.bytes = target.getNumElements() * getElementBytes(target);
  cost.peakCycles = cost.bytes / path.bytesPerCycle;
  cost.workCycles = getFractalBytes(target) / path.bytesPerCycle *
                    getImg2colSlowdown(work.strideW, work.outputWidth);
  return withOverhead(cost, path);
}

static Cost getMmadCost(const Chip &chip, const Issued &issued) {
  const Window &lhs = issued.windows.front();
  ElementKind element = lhs.buffer->element;
  int64_t m = lhs.getRows(), k = lhs.getColumns(),
          n = issued.windows.back().getColumns();
  double rate = chip.getMacsPerCycle(
      getCubeMode(element, issued.getWork().hf32).value_or(CubeMode::F16));
  Cost cost;
  cost.macs = m * n * k;
  cost.peakCycles = cost.macs / rate;
  cost.workCycles = roundUp(m, kFractalRows) * roundUp(n, kFractalRows) *
                    roundUp(k, getC0(element)) / rate;
  return withOverhead(cost, chip.cube);
}

static Cost getVectorCost(const Chip &chip, const Issued &issued) {
  VectorClass kind = issued.getWork().vectorClass;
  const Window &shape = kind == VectorClass::Reduce ? issued.windows.front()
                                                    : issued.windows.back();
  int64_t widest = 2, ubSources = 0;
  Rows rows = getRows(shape);
  for (auto [window, operand] :
       llvm::zip_equal(issued.windows, issued.instruction->operands)) {
    widest = std::max(widest, getElementBytes(window));
    ubSources += operand.reads && window.buffer->space == MemorySpace::UB;
    // One operand with gaps between its rows makes the instruction go by rows.
    if (window.getNumElements() != shape.getNumElements() ||
        getRows(window).count > 1)
      rows.count =
          std::max(rows.count, shape.getColumns() > 1 ? shape.getRows() : 1);
  }
  double rate = chip.getVectorRate(kind, widest);
  double slowdown = widest > 4 ? chip.vector.int64Factor : 1;
  if (kind == VectorClass::Simple && ubSources > 1)
    slowdown *= chip.vector.twoSourceFactor;

  if (issued.instruction->chained && kind != VectorClass::Reduce)
    slowdown /= chip.vector.issueWidth;

  // A repeat covers eight blocks of one row, or one block of eight rows.
  int64_t laneBytes = std::min<int64_t>(widest, 4);
  int64_t rowBytes =
      shape.getNumElements() / std::max<int64_t>(rows.count, 1) * laneBytes;
  int64_t repeats = std::min(rows.count * ceilDiv(rowBytes, kRepeatBytes),
                             ceilDiv(rows.count, kRepeatBytes / kBlockBytes) *
                                 ceilDiv(rowBytes, kBlockBytes));
  int64_t lanes = repeats * (kRepeatBytes / laneBytes);
  Cost cost;
  cost.elements = shape.getNumElements();
  cost.peakCycles = shape.getNumElements() / rate / chip.vector.issueWidth;
  cost.workCycles = lanes / rate * slowdown;
  if (kind == VectorClass::Reduce) {
    // Elementwise steps leave one repeat for each result, which is then folded.
    double simpleRate = chip.getVectorRate(VectorClass::Simple, widest);
    const Window &target = issued.windows.back();
    int64_t folds = target.getColumns() == 1 && shape.getColumns() > 1
                        ? target.getRows()
                        : 0;
    cost.peakCycles = shape.getNumElements() / simpleRate;
    cost.workCycles = slowdown * (lanes / simpleRate +
                                  folds * (kRepeatBytes / laneBytes) / rate);
  }
  return withOverhead(
      cost, {issued.instruction->chained ? 0 : chip.vector.startupCycles,
             chip.vector.latencyCycles});
}

Cost getCost(const Chip &chip, const Issued &issued) {
  if (issued.windows.empty() || issued.windows.back().getNumElements() == 0 ||
      (issued.getWork().kind == WorkKind::Gather &&
       issued.windows[1].getNumElements() == 0))
    return {};
  switch (issued.getWork().kind) {
  case WorkKind::Move:
  case WorkKind::Fixpipe:
    return getMoveCost(chip, issued);
  case WorkKind::Gather:
    return getGatherCost(chip, issued);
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
