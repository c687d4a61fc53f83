// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the rounds of a product find in L2, without its program.

#ifndef ASCEND_KERNELS_CUBE_CUBEROUNDS_H
#define ASCEND_KERNELS_CUBE_CUBEROUNDS_H

#include "CubeSpace.h"
#include "Sim/Folding/Trace.h"

namespace mlir::ascend {

/// Further tasks are taken to fare as these do.
inline constexpr int64_t kMostTasks = 2048;

/// Rounds in which the busiest core has like tasks and like traffic.
struct RoundClass {
  int64_t count = 0;
  /// Those of its task.
  int64_t rows = 0, columns = 0;
  /// For the left operand, the right one and the result: the traffic of all
  /// cores, and the number of cores like this one that would make as much.
  std::array<sim::SharedTraffic, 3> traffic;
  std::array<double, 3> cores = {};
};

struct CubeRounds {
  /// The first and the last round are classes of their own.
  SmallVector<RoundClass, 8> classes;
  /// All that memory has to move, in the time of bytes that are read.
  double memoryBytes = 0;
};

/// The steps along K only help to tell which core is the busiest.
CubeRounds findRounds(const CubeSpace &space, const CubeTiles &tiles);

/// The cycles of the kernel with its launch, by a recurrence over the pipes of
/// the busiest core. It only ranks; what is reported comes from the simulator.
double predictCycles(const CubeSpace &space, const CubeTiles &tiles,
                     const CubeRounds &rounds);

/// Cycles that no tiling with these tasks beats, whatever its steps along K.
double getLeastCycles(const CubeSpace &space, const CubeTiles &tiles);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_CUBEROUNDS_H
