// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Completes the tilings of a product, and says which are legal.

#include "CubeSpace.h"
#include "Matrices.h"
#include "Sim/Program/Storage.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

using enum MemorySpace;

static constexpr int64_t kFree = CubeTiles::kFree;
/// The largest size in an Mmad's fields, 4095, that is whole blocks of any
/// type.
static constexpr int64_t kMaxMmadSize = 4064;

static constexpr TilingKey kKeys[] = {{"tm"},
                                      {"tn"},
                                      {"tk1"},
                                      {"tk1b"},
                                      {"tk0"},
                                      {"depth", 1, 4},
                                      {"keep", 0, 2},
                                      {"span"},
                                      {"splitk"},
                                      {"unit_flag", 0, 1},
                                      {"cores"},
                                      {"swizzle"},
                                      {"order", 0, 1},
                                      {"panel", 0},
                                      {"repack", 0, 3, /*isOptional=*/true}};
static constexpr int64_t CubeTiles::*kMembers[] = {
    &CubeTiles::tm,       &CubeTiles::tn,    &CubeTiles::tk1,
    &CubeTiles::tk1b,     &CubeTiles::tk0,   &CubeTiles::depth,
    &CubeTiles::keep,     &CubeTiles::span,  &CubeTiles::splitK,
    &CubeTiles::unitFlag, &CubeTiles::cores, &CubeTiles::swizzle,
    &CubeTiles::order,    &CubeTiles::panel, &CubeTiles::repack};

ArrayRef<TilingKey> getCubeTilingKeys() { return kKeys; }

CubeTiles CubeTiles::from(const Tiling &tiling) {
  CubeTiles tiles;
  for (auto [key, member] : llvm::zip_equal(kKeys, kMembers))
    tiles.*member = getFixed(tiling, key.name.str(), kFree);
  return tiles;
}

Tiling CubeTiles::toTiling() const {
  Tiling tiling;
  for (auto [key, member] : llvm::zip_equal(kKeys, kMembers))
    if (!key.isOptional || this->*member > 0)
      tiling[key.name.str()] = this->*member;
  return tiling;
}

static void choose(int64_t &choice, int64_t value) {
  choice = choice == kFree ? value : choice;
}

CubeSpace::CubeSpace(const Chip &chip, const CubeProblem &problem,
                     std::array<CubeOperand, 2> operands, CubeDrain drain,
                     const TilingRequest &request)
    : chip(chip), problem(problem), operands(std::move(operands)), drain(drain),
      request(request), input(getElementKind(problem.element)),
      elementBytes(getByteSize(input)), unit(getKUnit(problem.element)),
      fixed(CubeTiles::from(request.fixed)) {
  // One who states the tiles means the plain kernel, unless told otherwise.
  if (fixed.tk1 != kFree) {
    choose(fixed.tk1b, fixed.tk1);
    choose(fixed.keep, CubeTiles::Neither);
  }
  if ((fixed.tm != kFree && fixed.tn != kFree) ||
      fixed.keep > CubeTiles::Neither)
    choose(fixed.splitK, 1);
  if (fixed.tm != kFree && fixed.tn != kFree) {
    choose(fixed.repack, 0);
    choose(fixed.cores, chip.cubeCores);
    areSidesStated = true;
  }
  if (fixed.splitK > 1)
    choose(fixed.keep, CubeTiles::Neither);
  fixForLibrary();
}

Quirks findQuirks(const CubeTiles &tiles, const CubeProblem &problem,
                  const Chip &chip) {
  auto isOdd = [](int64_t side, int64_t extent) {
    constexpr int64_t round = 64;
    return side < extent && side % round && round % side;
  };
  return {
      getIdleShare(tiles.cores, chip.cubeCores), tiles.splitK > 1,
      isOdd(tiles.tm, problem.m) + isOdd(tiles.tn, problem.n) +
          (tiles.keep != CubeTiles::Neither || tiles.depth > kDoubleBuffering) +
          (tiles.tk1 != tiles.tk1b || tiles.panel)};
}

llvm::Error CubeSpace::checkFixed() const {
  for (auto [key, fixedValue, extent, multiple] :
       {std::tuple("tm", fixed.tm, problem.m, kFractalRows),
        {"tn", fixed.tn, problem.n, std::max(kFractalRows, problem.stripWidth)},
        {"tk1", fixed.tk1, problem.k, problem.kUnit},
        {"tk1b", fixed.tk1b, problem.k, problem.kUnit},
        {"tk0", fixed.tk0, problem.k, unit}})
    if (fixedValue != kFree && fixedValue < extent && fixedValue % multiple)
      return makeError("{0} is {1}, but must be a multiple of {2} for {3}", key,
                       fixedValue, multiple, problem.element);
  return llvm::Error::success();
}

CubeTiles CubeSpace::withFixed(CubeTiles choices) const {
  for (auto member : kMembers)
    choices.*member = fixed.*member == kFree ? choices.*member : fixed.*member;
  return choices;
}

int64_t CubeSpace::getL1Bytes(const CubeTiles &tiles) const {
  int64_t rows = drain.hasBias + drain.hasScaleRow;
  return operands[0].getL1Bytes(tiles.tm, tiles.tk1) *
             (tiles.keep == CubeTiles::Left ? 1 : tiles.depth) +
         operands[1].getL1Bytes(tiles.tn, tiles.tk1b) *
             (tiles.keep == CubeTiles::Right ? 1 : tiles.depth) +
         rows * kFractalRows * roundUp(tiles.tn, kFractalRows) * kSumBytes;
}

int64_t CubeSpace::countLoads(size_t side, const CubeTiles &tiles) const {
  if (tiles.keep != (side ? CubeTiles::Right : CubeTiles::Left))
    return tiles.depth;
  // Like any buffer, a kept operand gets a second copy where that fits.
  int64_t bytes = side ? operands[1].getL1Bytes(tiles.tn, tiles.tk1b)
                       : operands[0].getL1Bytes(tiles.tm, tiles.tk1);
  return getL1Bytes(tiles) + bytes <= getRoom(L1, tiles) ? kDoubleBuffering : 1;
}

sim::Cost CubeSpace::getDrainCost(const CubeTiles &tiles, int64_t rows,
                                  int64_t columns) const {
  bool isSplit = tiles.splitK > 1, isHanded = drain.vectorCycles && !isSplit;
  int64_t bytes = isSplit ? kSumBytes : drain.elementBytes;
  if (isHanded && chip.hasPath(L0C, UB) && !tiles.unitFlag)
    return sim::getFixpipeCost(chip, UB, rows, columns, bytes);
  if (isHanded)
    return sim::getFixpipeCost(chip, GM, rows, columns, bytes,
                               roundUp(tiles.tn, kBlockBytes) * bytes);
  if (int64_t width = problem.stripWidth)
    return sim::getFixpipeCost(chip, GM, ceilDiv(columns, width), rows * width,
                               bytes, problem.m * width * bytes);
  return problem.isColumnMajor
             ? sim::getFixpipeCost(chip, GM, columns, rows, bytes,
                                   problem.m * bytes)
             : sim::getFixpipeCost(chip, GM, rows, columns, bytes,
                                   problem.groups * problem.n * bytes);
}

int64_t CubeSpace::getRoom(MemorySpace space, const CubeTiles &tiles) const {
  return chip.getUsableBytes(space, isMixed(tiles));
}

std::optional<std::pair<MemorySpace, int64_t>>
CubeSpace::findOverflow(const CubeTiles &tiles) const {
  int64_t row = roundUp(tiles.tn, kFractalRows) * kSumBytes,
          step = roundUp(getByteSize(input, tiles.tk0), kBlockBytes);
  std::pair<MemorySpace, int64_t> needs[] = {
      {L0A, tiles.tm * step},
      {L0B, row / kSumBytes * step},
      {L0C, tiles.tm * row},
      {BT, drain.hasBias ? row : 0},
      {FB, drain.hasScale && chip.getCapacity(FB) ? row : 0},
      {L1, getL1Bytes(tiles)},
      // Each Vector core holds half of a block's product, and of the sum.
      {UB, problem.scaledK && !problem.scalesInMmad
               ? 3 * roundUp(tiles.tm, 2 * kFractalRows) *
                         roundUp(tiles.tn, kBlockBytes) * kSumBytes / 2 +
                     chip.getCapacity(UB) / 5
               : 0}};
  for (auto need : needs)
    if (need.second > getRoom(need.first, tiles))
      return need;
  return std::nullopt;
}

/// Where Fixpipe writes into UB, it drains each half of a tile by itself.
bool CubeSpace::canUseUnitFlag() const {
  if (problem.imageRows || (problem.scaledK && !problem.scalesInMmad))
    return false;
  return !drain.vectorCycles || !chip.hasPath(L0C, UB) || problem.isColumnMajor;
}

StringRef CubeSpace::findConflict(const CubeTiles &tiles) const {
  if (std::max({tiles.tm, tiles.tn, tiles.tk0}) > kMaxMmadSize)
    return "an Mmad takes sizes up to 4064";
  if (int64_t longer = std::max(tiles.tk1, tiles.tk1b);
      longer < problem.getPartK(tiles.splitK) &&
      longer % std::min(tiles.tk1, tiles.tk1b))
    return "one of tk1 and tk1b must be a multiple of the other";
  if (tiles.splitK > 1 && !canSplit())
    return "this kind of product cannot be split along K";
  if (tiles.keep &&
      (problem.isIrregular || problem.scaledK || operands[1].canBeMade))
    return "this kind of product cannot keep an operand in L1";
  if (tiles.unitFlag &&
      (problem.imageRows || (problem.scaledK && !problem.scalesInMmad)))
    return "this kind of product cannot use the unit flag";
  if (problem.scalesInMmad && tiles.tk0 % (2 * kMXGroup))
    return "with MX scales, tk0 must be a multiple of 64";
  if (operands[1].canBeMade && !operands[1].canBeMade(tiles))
    return "the loads of the right operand must line up with the groups of its "
           "scales, and be as many in each part of K";
  for (auto [operand, bit] :
       llvm::zip_equal(operands, std::array{CubeTiles::Left, CubeTiles::Right}))
    if (tiles.repack & bit && !operand.rowLength)
      return "only a single matrix in ND of a plain matmul can be repacked";
  if (tiles.keep && tiles.splitK > 1)
    return "an operand cannot be kept in L1 while K is split";
  if (tiles.keep && drain.vectorCycles &&
      ceilDiv(tiles.keep == CubeTiles::Left ? problem.n : problem.m,
              tiles.keep == CubeTiles::Left ? tiles.tn : tiles.tm) %
          tiles.span)
    return "with work on the Vector cores, span must divide the number of "
           "tiles";
  if (areSidesStated && fixed.keep == kFree && fixed.span == kFree &&
      tiles.span > 1 && tiles.cores < std::min(fixed.cores, chip.cubeCores))
    return "a kept operand would leave cores idle that stated tiles fill";
  // Only a fixed value gives up the direct path for the unit flag.
  if (tiles.unitFlag && fixed.unitFlag == kFree && !canUseUnitFlag() &&
      tiles.splitK == 1)
    return "unit_flag would rule out the direct path into UB";
  return findLibraryConflict(tiles);
}

llvm::Error CubeSpace::explain(const CubeTiles &tiles) const {
  auto overflow = findOverflow(tiles);
  if (!overflow)
    return makeError("{0}", findConflict(tiles));
  return makeError("tm {0}, tn {1}, tk1 {2} and tk0 {3} overflow {4} on {5}: "
                   "{6:N} of {7:N} bytes",
                   tiles.tm, tiles.tn, tiles.tk1, tiles.tk0,
                   getName(overflow->first), chip.name, overflow->second,
                   getRoom(overflow->first, tiles));
}

/// The span at which the busiest core has the fewest tiles and reloads.
int64_t CubeSpace::chooseSpan(const CubeTiles &tiles) const {
  int64_t down = ceilDiv(problem.m, tiles.tm),
          across = ceilDiv(problem.n, tiles.tn);
  int64_t length = tiles.keep == CubeTiles::Left ? across : down,
          lines = problem.batch * problem.groups * down * across / length;
  std::pair<int64_t, int64_t> best = {INT64_MAX, 1};
  for (int64_t parts = 1; parts <= std::min(length, chip.cubeCores); ++parts) {
    int64_t span = ceilDiv(length, parts);
    if (!drain.vectorCycles || length % span == 0)
      best = std::min(best,
                      {ceilDiv(lines * ceilDiv(length, span), chip.cubeCores) *
                           (2 * span + 1),
                       span});
  }
  return best.second;
}

void CubeSpace::completeSteps(CubeTiles &tiles) const {
  int64_t whole = roundUp(problem.getPartK(tiles.splitK), problem.kUnit);
  // The longest Mmad whose operands can be double buffered.
  int64_t room = std::min(chip.getCapacity(L0A) / tiles.tm,
                          chip.getCapacity(L0B) / tiles.tn) *
                 CHAR_BIT / getBitSize(input) / 2;
  // Beyond this, its start-up no longer matters.
  constexpr int64_t mostUnits = 16;
  choose(tiles.tk0, std::clamp<int64_t>(llvm::bit_floor<uint64_t>(room), unit,
                                        mostUnits * unit));
  tiles.tk0 = std::min(tiles.tk0, roundUp(whole, unit));

  // Rows of a whole request load best, where L1 has room for them.
  constexpr int64_t requestBytes = 512;
  bool mayShrink = tiles.tk1 == kFree && tiles.tk1b == kFree,
       mayLoseDepth = tiles.depth == kFree;
  int64_t step = std::max(
      {tiles.tk1, tiles.tk1b,
       mayShrink ? std::max(tiles.tk0, countElements(input, requestBytes))
                 : 0});
  CubeTiles given = tiles;
  choose(given.depth, kDoubleBuffering);
  for (step = roundUp(std::min(step, whole), problem.kUnit);;
       step = roundUp(step / 2, problem.kUnit)) {
    tiles = given;
    for (auto [length, kept] : {std::pair(&tiles.tk1, CubeTiles::Left),
                                {&tiles.tk1b, CubeTiles::Right}}) {
      choose(*length, step);
      *length = tiles.keep == kept ? whole : std::min(*length, whole);
    }
    if (getL1Bytes(tiles) <= getRoom(L1, tiles) || !mayShrink ||
        step <= std::max(problem.kUnit, tiles.tk0))
      break;
  }
  if (mayLoseDepth && getL1Bytes(tiles) > getRoom(L1, tiles))
    tiles.depth = 1;
  tiles.tk0 =
      std::min(tiles.tk0, roundUp(std::min(tiles.tk1, tiles.tk1b), unit));
}

void CubeSpace::completeOrder(CubeTiles &tiles) const {
  int64_t count = problem.countTasks(tiles),
          most = std::min(chip.cubeCores, count);
  if (tiles.cores == kFree && !problem.isIrregular)
    tiles.cores = countUsefulCores(count, most);
  tiles.cores = tiles.cores == kFree ? most : std::min(tiles.cores, most);
  int64_t down = ceilDiv(problem.m, tiles.getTaskRows()),
          across = ceilDiv(problem.n, tiles.getTaskColumns());
  choose(tiles.order, 0);
  if (tiles.order)
    std::swap(down, across);
  // A band of one operand should stay in L2 while the other streams by.
  constexpr int64_t mostRows = 8;
  int64_t bandBytes =
      (tiles.order ? tiles.getTaskColumns() : tiles.getTaskRows()) * problem.k *
      elementBytes;
  choose(tiles.swizzle,
         std::clamp<int64_t>(chip.getUsableL2Bytes() / kTensorsInL2 / bandBytes,
                             1, mostRows));
  tiles.swizzle = std::min(tiles.swizzle, down);
  tiles.panel =
      tiles.panel == kFree || tiles.panel >= across || tiles.swizzle == down
          ? 0
          : tiles.panel;
}

CubeTiles CubeSpace::complete(CubeTiles tiles) const {
  tiles.tm = std::min(tiles.tm, roundUp(problem.m, kFractalRows));
  if (int64_t image = problem.getRowUnit(); problem.imageRows)
    tiles.tm = std::max(tiles.tm / image * image, image);
  tiles.tn =
      tiles.tn < problem.n
          ? tiles.tn
          : roundUp(problem.n, std::max(kFractalRows, problem.stripWidth));
  choose(tiles.splitK, 1);
  tiles.splitK = ceilDiv(problem.k, problem.getPartK(tiles.splitK));
  choose(tiles.repack, 0);
  choose(tiles.keep, CubeTiles::Neither);
  if (tiles.keep && tiles.span == kFree)
    tiles.span = chooseSpan(tiles);
  tiles.span = !tiles.keep
                   ? 1
                   : std::min(tiles.span, tiles.keep == CubeTiles::Left
                                              ? ceilDiv(problem.n, tiles.tn)
                                              : ceilDiv(problem.m, tiles.tm));
  completeSteps(tiles);
  completeOrder(tiles);
  // A second accumulator hides more of the drain, where there is room for one.
  bool hasTwo = hasRoomForTwoSums(tiles) &&
                problem.countTasks(tiles) * tiles.span > tiles.cores;
  choose(tiles.unitFlag, !hasTwo && (canUseUnitFlag() || tiles.splitK > 1));
  return tiles;
}

} // namespace mlir::ascend
