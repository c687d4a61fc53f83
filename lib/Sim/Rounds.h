// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sends rounds of tasks through L2, and picks those that have to be timed.

#ifndef ASCEND_LIB_SIM_ROUNDS_H
#define ASCEND_LIB_SIM_ROUNDS_H

#include "Blocks.h"
#include <cmath>

namespace mlir::ascend::sim {

class Rounds {
public:
  Rounds(const BlockStore &store, L2Cache &l2, Traces &traces);

  /// Adds a round with a task, or none, for each core. If it touches more than
  /// `maxBytes`, it does nothing and returns false.
  bool add(llvm::ArrayRef<Task> tasks, double maxBytes = INFINITY);

  /// Writes the traces. Rounds whose tasks and memory traffic are like those of
  /// others are left out, `period` at a time.
  void finish(int64_t period);

private:
  struct Round {
    std::vector<const Block *> blocks;
    /// The same, as the cores of the timeline get them.
    std::vector<const Block *> timed;
    /// Its pools start here, one for each transfer.
    uint32_t firstPool = 0;
    /// Equal for rounds with as many cores at work and a like share of misses.
    uint32_t load = 0;
    /// It is far from any core's start and end, and could be left out.
    bool isSteady = false;
    bool isKept = true;
  };
  /// A region, and the number of cores that access it.
  using Shared = std::pair<Region, int>;

  void joinRegions(std::vector<Shared> &regions) const;
  bool isBalanced(const Round &round) const;
  void classifyRounds();
  void chooseRounds(int64_t period);
  void averagePools();
  void gatherRareBlocks(Round &round) const;
  uint32_t getClass(const Block *block, uint32_t load);
  Trace buildTrace(int core, bool classifiesAll);

  const BlockStore &store;
  const Program &program;
  L2Cache &l2;
  Traces &traces;
  /// The instructions with an operand in GM, in the order in which L2 sees
  /// them.
  std::vector<uint32_t> transfers;
  /// For each instruction, its place among those.
  std::vector<uint32_t> placeOf;
  std::vector<std::vector<Shared>> regionsOf;
  std::vector<Round> rounds;
  llvm::DenseMap<std::pair<const Block *, uint32_t>, uint32_t> classes;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_LIB_SIM_ROUNDS_H
