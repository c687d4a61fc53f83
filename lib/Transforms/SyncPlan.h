// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the fewest flags and barriers that remove the hazards of one block.

#ifndef ASCEND_LIB_TRANSFORMS_SYNCPLAN_H
#define ASCEND_LIB_TRANSFORMS_SYNCPLAN_H

#include "Hazards.h"

namespace mlir::ascend {

/// One way of ordering. It has the fields of the hazard that it removes.
struct Sync : Hazard {
  enum class Kind : uint8_t {
    /// A set after the source, and a wait before the sink.
    Flag,
    /// Before the sink.
    PipeBarrier,
    FullBarrier
  };
  Kind kind = Kind::Flag;
  /// A barrier that the kernel had already.
  bool isGiven = false;
  /// A flag's first id. It has one for each slot.
  int64_t id = 0;
};

class SyncPlan {
public:
  SyncPlan(Block *block, SmallVector<Hazard> hazards);

  Block *getBlock() const { return block; }
  /// The block's ops, as they were when the plan was made.
  ArrayRef<Operation *> getStatements() const { return statements; }
  MutableArrayRef<Sync> getSyncs() { return syncs; }

  /// Makes one flag do the work of two between these pipes, at the price of
  /// some overlap. Returns false if no two can be joined.
  bool mergeFlags(Pipe from, Pipe to);
  /// Replaces a flag by a barrier on all pipes.
  static void demote(Sync &flag) { flag.kind = Sync::Kind::FullBarrier; }
  /// Whether the wait of `earlier` is sure to pass before `later` is set. Both
  /// are flags within one execution.
  bool mayShareId(const Sync &earlier, const Sync &later) const;

private:
  /// For each pipe, the last statement of each pipe that it knows to be done.
  using Knowledge = std::array<std::array<int, kNumPipes>, kNumPipes>;

  std::vector<Knowledge> sweep(const Slot &slot,
                               const Sync *without = nullptr) const;
  bool isCovered(const Hazard &hazard, ArrayRef<Knowledge> known) const;
  bool coversAll(ArrayRef<Hazard> required, const Sync *without) const;
  SmallVector<Hazard> getRequirements(const Sync *without) const;
  void cover(ArrayRef<Hazard> required);
  void prune();

  Block *block;
  SmallVector<Operation *> statements;
  int size;
  bool repeats;
  SmallVector<Hazard> hazards;
  SmallVector<Sync> syncs;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_TRANSFORMS_SYNCPLAN_H
