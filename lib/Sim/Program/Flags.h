// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The rules of flags that the simulator and the checker share.

#ifndef ASCEND_SIM_PROGRAM_FLAGS_H
#define ASCEND_SIM_PROGRAM_FLAGS_H

#include "Program.h"

namespace mlir::ascend::sim {

/// Numbers the flags within a core. The unit flag's two directions come first.
inline constexpr unsigned kNumUnitFlags = 2;
inline constexpr unsigned kNumFlags =
    kNumUnitFlags + kNumPipes * kNumPipes * kMaxFlagIds;
inline unsigned getFlagIndex(const Work &work, int64_t id) {
  if (work.isUnit)
    return work.from == Pipe::Cube;
  return kNumUnitFlags +
         (static_cast<unsigned>(work.from) * kNumPipes +
          static_cast<unsigned>(work.to)) *
             kMaxFlagIds +
         id;
}

/// Numbers a core's cross-core flags. A Cube core has two sets of ids in the
/// `single` scope, one for each of its Vector cores.
inline constexpr unsigned kNumChannels =
    (getMaxEnumValForSyncScope() + 2) * kMaxFlagIds;
inline unsigned getChannel(const Work &work, int64_t id) {
  return static_cast<unsigned>(work.scope) * kMaxFlagIds + id;
}

struct Sender {
  int core;
  unsigned channel;
};

/// The n-th cross-core wait on `core` passes once all of these have made their
/// n-th set. A core that the kernel does not start is given as -1.
llvm::SmallVector<Sender, 2> getSenders(const Program &program, int core,
                                        const Work &wait, int64_t id);

/// Fails if `id` is not a flag that the chip has.
llvm::Error checkFlagId(const Program &program, const Chip &chip, int core,
                        const Instruction &instruction, int64_t id);

/// Such as "mte2 -> mte1 [0]".
std::string describeFlag(const Work &work, int64_t id);

/// A wait that a core is stuck at.
struct StuckWait {
  int core;
  const Instruction *instruction;
  int64_t id;
};

/// The error for cores that can no longer move. It is at the first wait.
llvm::Error makeDeadlock(const Program &program,
                         llvm::ArrayRef<StuckWait> waits);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_PROGRAM_FLAGS_H
