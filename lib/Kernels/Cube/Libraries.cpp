// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tilings that the matmuls of CATLASS and of Ascend C can be given.

#include "CubeSpace.h"

namespace mlir::ascend {

void CubeSpace::fixForLibrary() {
  if (request.library == Library::None)
    return;
  CubeTiles forced{.keep = CubeTiles::Neither, .splitK = 1, .repack = 0};
  if (request.library == Library::Catlass) {
    forced.depth = kDoubleBuffering;
    forced.unitFlag = canUseUnitFlag();
    forced.cores = chip.cubeCores;
    forced.panel = 0;
  }
  fixed = withFixed(forced);
}

/// CATLASS's ping-pong matmul has two tile shapes, a swizzle and the unit flag.
static StringRef findCatlassConflict(const CubeSpace &space,
                                     const CubeTiles &tiles) {
  if (tiles.tk1 != tiles.tk1b || tiles.depth != kDoubleBuffering)
    return "CATLASS has two loads of one length in L1, for both operands";
  if (tiles.panel)
    return "CATLASS's swizzle has no panels";
  if (tiles.cores <
      std::min(space.chip.cubeCores, space.problem.countTasks(tiles)))
    return "CATLASS starts all cores";
  if (space.countAccumulators(tiles) > 1 && space.canUseUnitFlag())
    return "CATLASS has one accumulator, so it needs the unit flag";
  return "";
}

/// The rules of TCubeTiling, and of its MDL template.
static StringRef findAscendCConflict(const CubeSpace &space,
                                     const CubeTiles &tiles) {
  if (tiles.depth > kDoubleBuffering)
    return "Ascend C has one or two loads of each operand in L1";
  auto [few, many] = std::minmax({ceilDiv(space.problem.k, tiles.tk1),
                                  ceilDiv(space.problem.k, tiles.tk1b)});
  if (many % few)
    return "in Ascend C, the loads of one operand must be a multiple of the "
           "other's in number";
  return "";
}

StringRef CubeSpace::findLibraryConflict(const CubeTiles &tiles) const {
  if (request.library == Library::None)
    return "";
  if (tiles.keep || tiles.splitK > 1 || tiles.repack > 0)
    return "the library's tiling has no keep, splitk or repack";
  if (!hasRoomForTwoSteps(tiles))
    return "the library needs room for two Mmads' operands in L0";
  // A load that covers all of K has room for whole Mmads there.
  CubeTiles padded = tiles;
  for (int64_t *load : {&padded.tk1, &padded.tk1b}) {
    if (*load < problem.k && *load % tiles.tk0)
      return "the library's loads into L1 are whole Mmads";
    *load = roundUp(*load, tiles.tk0);
  }
  if (findOverflow(padded))
    return "the library's loads into L1 would not fit";
  return request.library == Library::Catlass
             ? findCatlassConflict(*this, tiles)
             : findAscendCConflict(*this, tiles);
}

} // namespace mlir::ascend
