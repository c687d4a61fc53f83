// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a simulation finds.

#ifndef ASCEND_SIM_TIMING_H
#define ASCEND_SIM_TIMING_H

#include "ascend/Target/Chip.h"
#include "llvm/ADT/SmallVector.h"
#include <array>
#include <vector>

namespace mlir::ascend::sim {

/// Pipes as reports name them: MTE2 of the Vector cores is kept apart.
enum class Lane : uint8_t {
  Cube,
  MTE1,
  MTE2,
  Fixpipe,
  Vec,
  VectorMTE2,
  MTE3,
  Scalar,
  /// What bounds a collective. It is no pipe, and kNumLanes leaves it out.
  Link
};
inline constexpr unsigned kNumLanes = 8;
Lane getLane(CoreKind core, Pipe pipe);
llvm::StringRef getName(Lane lane);

/// One instruction, on the core that it keeps busy longest.
struct InstructionTiming {
  Lane lane = Lane::Scalar;
  double count = 0, busyUs = 0, peakUs = 0;
};

/// The least that any kernel with the same inputs and outputs has to do.
struct Demand {
  /// At the units' peak rates, summed over cores.
  double cubeCycles = 0, vectorCycles = 0;
  /// Distinct bytes of GM, and the inputs among them that were not in L2.
  double readBytes = 0, writtenBytes = 0, coldBytes = 0;
  /// The work behind those cycles: multiply-adds, and the elements that vector
  /// instructions work on.
  double usefulMacs = 0, vectorElements = 0;
};

/// One buffer's part in the bytes of a Demand.
struct BufferDemand {
  /// The buffer's Buffer::id.
  uint32_t id = 0;
  double readBytes = 0, writtenBytes = 0, coldBytes = 0;
};

struct Timing {
  /// The launch included.
  double totalUs = 0;
  double launchUs = 0;
  /// Busy time on the slowest core of each kind.
  std::array<double, kNumLanes> laneUs = {};
  /// Cycles of work without overhead on the busiest core, by CoreKind.
  std::array<double, 2> workCycles = {};
  /// By source and destination space, summed over cores.
  std::array<std::array<double, kNumSpaces>, kNumSpaces> bytes = {};
  double macs = 0;
  /// The share of the bytes read from GM that L2 held.
  double l2HitRate = 0;
  Demand demand;
  std::vector<BufferDemand> bufferDemands;
  std::vector<InstructionTiming> instructions;
  /// Instructions that all cores run, and those that had to be simulated. A
  /// task that is not walked counts as a few, and a piece of an access to L2 as
  /// one.
  double executed = 0;
  int64_t simulated = 0;

  /// The lane that is busy longest.
  Lane getBound() const;
};

/// The totals of some cores that behave alike. The figures are those of one.
struct CoreTiming {
  struct Moved {
    MemorySpace from, to;
    double bytes;
  };

  double getBytes(MemorySpace from, MemorySpace to) const;

  llvm::SmallVector<int> cores;
  /// Without the launch.
  double endUs = 0;
  /// By pipe. Flags and barriers are not counted.
  std::array<double, kNumPipes> busyUs = {}, instructions = {};
  llvm::SmallVector<Moved, 4> moved;
  /// Of the bytes that it reads from GM, those that L2 did not hold.
  double missBytes = 0;
};

/// The least time that each resource needs, at its peak rate.
struct Roofline {
  double cubeUs = 0, vectorUs = 0;
  /// Memory and L2: for reads alone, for writes alone, and for both.
  double readUs = 0, writeUs = 0, transferUs = 0;

  /// The time that no kernel can beat, without the launch.
  double getUs() const { return std::max({cubeUs, vectorUs, transferUs}); }
};

Roofline getRoofline(const Chip &chip, const Demand &demand);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_H
