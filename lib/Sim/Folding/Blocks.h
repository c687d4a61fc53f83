// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Walks one task of each key, and replays it for the others.

#ifndef ASCEND_SIM_FOLDING_BLOCKS_H
#define ASCEND_SIM_FOLDING_BLOCKS_H

#include "LoopFolder.h"
#include "TaskShape.h"
#include <deque>

namespace mlir::ascend::sim {

/// What the tasks of one key do.
struct Block {
  /// The accesses of one instruction.
  struct Footprint {
    uint32_t instruction = 0;
    /// Joined as far as possible, and from the task's base on.
    std::vector<Region> regions;
    double bytes = 0;
  };

  /// The shared traffic of a transfer is just 1, until the trace is put
  /// together.
  Trace trace;
  Counts counts, crossCoreCounts;
  /// The first block with this trace. Different keys often give the same one.
  const Block *firstEqual = nullptr;
  /// One for each of the shape's offsets.
  std::vector<Footprint> footprints;
  /// For each of its checks, the least and the most that the base may be.
  std::vector<std::pair<int64_t, int64_t>> legalBases;
  /// For each of its results, the value less the base.
  std::vector<int64_t> results;
  int64_t trailingOps = 0;
  /// The cross-core flags in the iterations that are skipped, by channel: the
  /// sets less the waits.
  std::map<uint32_t, double> skippedSignals;
  /// It leaves the flags within its core as it found them.
  bool isBalanced = true;
};

/// One execution of a block.
struct Task {
  const Block *block = nullptr;
  /// For each footprint, the byte that its regions count from.
  llvm::SmallVector<int64_t, 4> bases;
};

/// What the recorders of one program share.
struct BlockStore {
  BlockStore(const Program &program, const Chip &chip,
             std::vector<CostedInstruction> &all)
      : program(program), chip(chip), costedInstructions(all),
        table(program, chip, all), periods(getLoopPeriods(program)) {}

  const Program &program;
  const Chip &chip;
  std::vector<CostedInstruction> &costedInstructions;
  CostTable table;
  std::vector<int64_t> periods;
  bool foldsInStep = false;
  /// Loop iterations and instructions that may still be walked.
  int64_t fuel = kMaxSteps, stepsLeft = kMaxSteps;
  std::deque<Block> blocks;
  /// By a hash of the trace.
  llvm::DenseMap<uint64_t, const Block *> firstBlocks;
};

/// Runs one range of a stream's code, for any of its cores.
class BlockRecorder {
public:
  BlockRecorder(BlockStore &store, const Stream &stream, uint32_t begin,
                uint32_t end, llvm::ArrayRef<Reg> carried = {})
      : store(store), begin(begin), end(end),
        shape(store.program, store.chip,
              llvm::ArrayRef(stream.code).slice(begin, end - begin), carried) {}

  uint64_t getKey(Walker &walker) { return shape.start(walker); }
  /// Gives no block after a fault. A task that is replayed sets only the
  /// carried registers; with `setsAll`, it is walked for the sake of the
  /// others.
  Task run(Walker &walker, bool setsAll = false);

private:
  bool fits(const Block &block) const;
  std::optional<Block> walk(Walker &walker);
  void summarize(Block &block, const Walker &walker);

  BlockStore &store;
  uint32_t begin, end;
  TaskShape shape;
  llvm::DenseMap<uint64_t, const Block *> byKey;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_BLOCKS_H
