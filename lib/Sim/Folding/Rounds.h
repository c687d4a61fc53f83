// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sends rounds of tasks through L2, and picks those that have to be timed.

#ifndef ASCEND_SIM_FOLDING_ROUNDS_H
#define ASCEND_SIM_FOLDING_ROUNDS_H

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
  /// Equal for rounds with as many cores at work and a like share of misses.
  struct Load {
    size_t cores = 0;
    int memoryLevel = 0, waitingLevel = 0;
    /// A round that is not steady is like no other.
    std::optional<size_t> unsteadyRound;

    auto operator<=>(const Load &) const = default;
  };

  struct Round {
    std::vector<const Block *> blocks;
    /// The same, as the cores of the timeline get them.
    std::vector<const Block *> timed;
    /// Its entries of shared traffic start here, one for each transfer.
    uint32_t firstShared = 0;
    Load load;
    /// It is far from any core's start and end, and could be left out.
    bool isSteady = false;
    bool isKept = true;
  };
  /// A region, and the number of cores that access it.
  using SharedRegion = std::pair<Region, int>;

  void joinRegions(std::vector<SharedRegion> &regions) const;
  bool isBalanced(const Round &round) const;
  void classifyRounds();
  void chooseRounds(int64_t period);
  void averageSharedTraffic();
  void gatherRareBlocks(Round &round) const;
  uint32_t getClass(const Block *block, const Load &load);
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
  std::vector<std::vector<SharedRegion>> regionsOf;
  std::vector<Round> rounds;
  std::map<std::pair<const Block *, Load>, uint32_t> classes;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_ROUNDS_H
