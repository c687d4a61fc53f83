// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The legal tilings of a product, and their ranking in closed form.

#include "CubeKernel.h"
#include "ascend/Sim/Storage.h"
#include "ascend/Target/Spelling.h"

namespace mlir::ascend {

using enum MemorySpace;

static constexpr size_t kFinalists = 3;
static constexpr int64_t kMaxMmadSize = 4064;

int64_t CubeKernel::countTiles(const CubeTiles &tiles) const {
  return problem.batch * problem.groups * ceilDiv(problem.m, tiles.tm) *
         ceilDiv(problem.n, tiles.tn);
}

std::optional<std::pair<MemorySpace, int64_t>>
CubeKernel::findOverflow(const CubeTiles &tiles, int64_t copies) const {
  ElementKind input = getElementKind(problem.element);
  int64_t row = roundUp(tiles.tn, kFractalRows) * 4;
  int64_t rows = epilogue.bias.has_value() +
                 (epilogue.scale && epilogue.scale->kind == NodeKind::Load);
  std::pair<MemorySpace, int64_t> needs[] = {
      {L0A, copies * sim::getStorageBytes(L0A, input, {tiles.tm, tiles.tk0})},
      {L0B, copies * sim::getStorageBytes(L0B, input, {tiles.tk0, tiles.tn})},
      {L0C, roundUp(tiles.tm, kFractalRows) * row},
      {BT, epilogue.bias ? row : 0},
      {FB, epilogue.scale ? row : 0},
      {L1, copies * getLoads(tiles).l1Bytes + rows * kFractalRows * row}};
  for (auto need : needs)
    if (need.second > chip.getCapacity(need.first))
      return need;
  return std::nullopt;
}

/// Picks the cores and the order of the tiles, where they are not pinned.
CubeTiles CubeKernel::complete(CubeTiles tiles) const {
  int64_t count = countTiles(tiles), most = std::min(chip.cubeCores, count);
  // More cores than the longest one's rounds need would only take time to
  // start.
  tiles.cores = tiles.cores ? std::min(tiles.cores, most)
                            : ceilDiv(count, ceilDiv(count, most));
  // A band of the left operand should stay in L2 while the right one streams
  // by.
  constexpr int64_t mostRows = 8;
  int64_t bandBytes =
      tiles.tm * problem.k * getByteSize(getElementKind(problem.element));
  if (!tiles.swizzle)
    tiles.swizzle =
        std::clamp<int64_t>(chip.l2.bytes / 3 / bandBytes, 1, mostRows);
  tiles.swizzle = std::min(tiles.swizzle, ceilDiv(problem.m, tiles.tm));
  return tiles;
}

double CubeKernel::estimateCycles(const CubeTiles &tiles,
                                  int64_t coldBytes) const {
  ElementKind input = getElementKind(problem.element);
  double element = getByteSize(input), area = tiles.tm * tiles.tn;
  double loads = static_cast<double>(problem.k) / tiles.tk1,
         steps = ceilDiv(problem.k, tiles.tk1) * ceilDiv(tiles.tk1, tiles.tk0);
  Loads each = getLoads(tiles);
  const Path &in = chip.getPath(GM, L1), &out = chip.getPath(L0C, GM);
  double rate =
      std::min(in.bytesPerCycle,
               chip.toBytesPerCycle(chip.l2.peakGBps * chip.l2.efficiency) /
                   tiles.cores);

  double cube =
      area * problem.k /
          chip.getMacsPerCycle(
              getCubeMode(input, problem.hf32).value_or(CubeMode::F16)) +
      steps * chip.cube.startupCycles;
  double mte1 =
      problem.k * element *
      (tiles.tm * each.expansion / chip.getPath(L1, L0A).bytesPerCycle +
       tiles.tn / chip.getPath(L1, L0B).bytesPerCycle);
  double mte2 = loads * (each.requestBytes / rate + 2 * in.startupCycles);
  double drain = out.startupCycles +
                 area * std::max(getByteSize(getElementKind(epilogue.type)) /
                                     out.bytesPerCycle,
                                 1 / chip.fixpipe.elementsPerCycle);
  double vector = epilogue.isDirect
                      ? 0
                      : area * epilogue.nest.nodes.size() /
                            chip.getVectorRate(VectorClass::Simple, 4) /
                            kVectorsPerGroup;
  // Two buffers hide a step's latency only behind another step's work.
  double issue =
      steps * (chip.cube.latencyCycles + chip.getPath(L1, L0A).latencyCycles +
               2 * chip.sync.flagCycles);
  double stall =
      std::ceil(loads) * (in.latencyCycles + chip.dma.missLatencyCycles) / 2 +
      mte2 / 2;

  std::optional<std::pair<MemorySpace, int64_t>> single =
      findOverflow(tiles, 2);
  double compute = single && single->first != L1
                       ? cube + mte1 + issue
                       : std::max({cube, mte1, issue});
  compute = 8 * area <= chip.getCapacity(L0C) ? std::max(compute, drain)
                                              : compute + drain;
  double perTile = single && single->first == L1
                       ? compute + mte2
                       : std::max({compute, mte2, stall, vector});
  double memory = coldBytes / chip.toBytesPerCycle(chip.memory.peakGBps *
                                                   chip.memory.efficiency);
  double ends = (mte2 + cube) / std::max(1.0, loads) + drain + vector;
  return std::max(ceilDiv(countTiles(tiles), tiles.cores) * perTile, memory) +
         ends + tiles.cores * chip.launch.perCubeCoreUs * chip.clockMHz;
}

/// The steps along K that are worth trying with one tile of the result.
SmallVector<CubeTiles> CubeKernel::getSteps(int64_t tm, int64_t tn,
                                            const CubeTiles &pins) const {
  int64_t unit = getUnit(),
          element = getByteSize(getElementKind(problem.element));
  int64_t room =
      std::min(chip.getCapacity(L0A) / tm, chip.getCapacity(L0B) / tn) /
      element / 2;
  int64_t tk0 = pins.tk0 ? pins.tk0
                         : std::clamp<int64_t>(llvm::bit_floor<uint64_t>(room),
                                               unit, 16 * unit);
  int64_t whole = roundUp(problem.k, problem.kUnit);
  SmallVector<CubeTiles> options;
  for (int64_t tk1 =
           pins.tk1 ? pins.tk1
                    : roundUp(problem.kUnit > unit ? 1 : tk0, problem.kUnit);
       ; tk1 *= 2) {
    CubeTiles tiles{tm,
                    tn,
                    std::min(tk1, whole),
                    std::min(tk0, roundUp(std::min(tk1, whole), unit)),
                    pins.cores,
                    pins.swizzle};
    if (!options.empty() && findOverflow(tiles, 2))
      break;
    options.push_back(complete(tiles));
    if (pins.tk1 || tk1 >= whole)
      break;
  }
  return options;
}

/// The library's base tile, halved while cores would idle, with half of L1 for
/// each operand.
CubeTiles CubeKernel::getVendorTiles(const CubeTiles &pins) const {
  int64_t unit = getUnit();
  CubeTiles tiles = pins;
  tiles.tm = pins.tm ? pins.tm
                     : std::min(chip.vendorMatmul.baseM,
                                roundUp(problem.m, kFractalRows));
  tiles.tn = pins.tn
                 ? pins.tn
                 : std::min(chip.vendorMatmul.baseN, roundUp(problem.n, unit));
  CubeTiles steps = pins;
  if (!pins.tk0 && tiles.tm == chip.vendorMatmul.baseM &&
      tiles.tn == chip.vendorMatmul.baseN)
    steps.tk0 = chip.vendorMatmul.baseKBytes /
                getByteSize(getElementKind(problem.element));
  while (true) {
    CubeTiles halved = tiles;
    bool splitsRows = pins.tn || (!pins.tm && tiles.tm > tiles.tn);
    int64_t &side = splitsRows ? halved.tm : halved.tn;
    side = roundUp(ceilDiv(side, 2), splitsRows ? kFractalRows : unit);
    CubeTiles chosen = getSteps(tiles.tm, tiles.tn, steps).back();
    bool canHalve =
        !(pins.tm && pins.tn) && halved.tm * halved.tn < tiles.tm * tiles.tn;
    if (!canHalve ||
        (countTiles(halved) > chip.cubeCores && !findOverflow(chosen)))
      return chosen;
    tiles = halved;
  }
}

llvm::Expected<CubeTiles> CubeKernel::readPins(const Tiling &given) const {
  CubeTiles pins{.cores = getPin(given, "cores", 0),
                 .swizzle = getPin(given, "swizzle", 0)};
  int64_t columnUnit = std::max(kFractalRows, problem.stripWidth);
  for (auto [key, pin, extent, unit] :
       {std::tuple("tm", &pins.tm, problem.m, kFractalRows),
        {"tn", &pins.tn, problem.n, columnUnit},
        {"tk1", &pins.tk1, problem.k, problem.kUnit},
        {"tk0", &pins.tk0, problem.k, getUnit()}}) {
    *pin = getPin(given, key, 0);
    if (*pin < extent && *pin % unit)
      return makeError("{0} is {1}, but must be a multiple of {2} for {3}", key,
                       *pin, unit, problem.element);
    *pin = *pin >= extent ? roundUp(extent, unit) : *pin;
  }
  return pins;
}

/// Sizes for one side of a tile: round ones, and those that split it evenly.
static SmallVector<int64_t> getSides(int64_t pin, int64_t extent,
                                     int64_t unit) {
  if (pin)
    return {pin};
  SetVector<int64_t> sides;
  for (int64_t size : {16, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512}) {
    size = roundUp(std::min(size, extent), unit);
    sides.insert(size);
    sides.insert(roundUp(ceilDiv(extent, ceilDiv(extent, size)), unit));
  }
  return sides.takeVector();
}

llvm::Expected<SmallVector<Tiling>>
CubeKernel::getFinalists(const TilingRequest &request) const {
  llvm::Expected<CubeTiles> pins = readPins(request.pins);
  if (!pins)
    return pins.takeError();
  auto isLegal = [&](const CubeTiles &tiles) {
    return !findOverflow(tiles) &&
           std::max({tiles.tm, tiles.tn, tiles.tk0}) <= kMaxMmadSize;
  };

  // The best steps for each tile of the result compete, so finalists differ.
  SmallVector<std::pair<double, CubeTiles>> ranked;
  SmallVector<int64_t> heights = getSides(pins->tm, problem.m, kFractalRows),
                       widths = getSides(pins->tn, problem.n, getUnit());
  for (int64_t tm : heights) {
    for (int64_t tn : widths) {
      std::optional<std::pair<double, CubeTiles>> best;
      for (const CubeTiles &tiles : getSteps(tm, tn, *pins))
        if (isLegal(tiles))
          if (double cycles = estimateCycles(tiles, request.coldBytes);
              !best || cycles < best->first)
            best = {cycles, tiles};
      if (best)
        ranked.push_back(*best);
    }
  }
  if (ranked.empty()) {
    CubeTiles least =
        getSteps(*llvm::min_element(heights), *llvm::min_element(widths), *pins)
            .front();
    auto overflow = findOverflow(least);
    if (!overflow)
      return makeError("an Mmad takes sizes up to {0}", kMaxMmadSize);
    return makeError("tm {0}, tn {1}, tk1 {2} and tk0 {3} overflow {4} on {5}: "
                     "{6:N} of {7:N} bytes",
                     least.tm, least.tn, least.tk1, least.tk0,
                     getName(overflow->first), chip.name, overflow->second,
                     chip.getCapacity(overflow->first));
  }
  llvm::stable_sort(ranked, llvm::less_first());

  SmallVector<Tiling> finalists;
  auto add = [&](const CubeTiles &tiles) {
    Tiling tiling = {{"tm", tiles.tm},       {"tn", tiles.tn},
                     {"tk1", tiles.tk1},     {"tk0", tiles.tk0},
                     {"cores", tiles.cores}, {"swizzle", tiles.swizzle}};
    if (!llvm::is_contained(finalists, tiling))
      finalists.push_back(std::move(tiling));
  };
  if (CubeTiles vendor = getVendorTiles(*pins); isLegal(vendor))
    add(vendor);
  for (auto &[cycles, tiles] : ArrayRef(ranked).take_front(
           request.vendor ? finalists.empty() : kFinalists))
    add(tiles);
  return finalists;
}

void CubeKernel::printSignature(raw_ostream &os) const {
  os << problem.batch << ' ' << problem.groups << ' ' << problem.m << ' '
     << problem.n << ' ' << problem.k << problem.element << problem.hf32;
  epilogue.printSignature(os, inputs);
}

} // namespace mlir::ascend
