// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tracks which regions of GM are in L2.

#ifndef ASCEND_SIM_COST_L2CACHE_H
#define ASCEND_SIM_COST_L2CACHE_H

#include "Region.h"
#include "Sim/Program/Program.h"
#include "ascend/Target/Chip.h"
#include <deque>
#include <map>

namespace mlir::ascend::sim {

/// A range of a GM buffer, some share of which is in L2.
struct L2Extent {
  uint32_t bufferId = 0;
  int64_t begin = 0, end = 0;
  double residentBytes = 0, dirtyBytes = 0;

  bool operator==(const L2Extent &) const = default;
};

/// What L2 holds between kernels, least recently used first.
using L2State = std::vector<L2Extent>;

/// Evicts from `state` as the chip would, until it takes no more than `room`.
void shrink(L2State &state, double room, const Chip &chip);

/// What accesses cost in memory traffic.
struct Traffic {
  double bytes = 0, missBytes = 0, writeBackBytes = 0;
  /// Bytes that the kernel had not touched before, or not written before.
  double firstReadBytes = 0, firstWriteBytes = 0;
  /// The first reads that L2 did not hold when the kernel began.
  double coldBytes = 0;

  void add(const Traffic &other, double scale = 1);
};

/// What an instruction does with its operand in GM.
struct AccessMode {
  AccessMode() = default;
  AccessMode(const Work &work, const Operand &operand)
      : reads(operand.reads), writes(operand.writes),
        bypasses(work.bypassesL2) {}

  bool reads = true, writes = false;
  /// It leaves nothing new in L2.
  bool bypasses = false;
};

/// A write-back cache. It makes a share of its room by thinning out all that it
/// holds, and the rest by evicting the least recently used region.
class L2Cache {
public:
  L2Cache(const Program &program, const Chip &chip, const L2State &initial);

  Traffic access(Region region, AccessMode mode);
  L2State getState() const;
  /// The work of all accesses so far, for those who bound it.
  int64_t countPieces() const { return pieces; }

private:
  /// The bytes whose latest use is one access. They leave L2 evenly.
  struct Stamp {
    double covered = 0, resident = 0, dirty = 0;
    uint32_t buffer = 0;
    /// The cache's `thinning` when these figures were last brought up to date.
    double thinning = 0;
  };
  /// Columns up to the next segment's, in one band of rows.
  struct Segment {
    int64_t column = 0;
    uint32_t stamp = 0;
    bool touched = false, written = false;
  };
  using Band = llvm::SmallVector<Segment, 2>;
  /// A buffer as rows of `rowPitch` bytes, cut where accesses begin and end.
  struct Grid {
    std::map<int64_t, Band> bands = {{0, Band(1)}};
    int64_t begin = INT64_MAX, end = 0;
  };
  /// Nothing for what L2 holds at the start.
  using Use = std::optional<AccessMode>;

  void paintRun(uint32_t buffer, int64_t offset, int64_t bytes, Use use);
  void paintRows(uint32_t buffer, int64_t offset, int64_t rows, int64_t columns,
                 Use use);
  void paintRegion(const Region &region, size_t axes, int64_t offset, Use use);
  void take(Segment &segment, double bytes, Use use);
  void update(Stamp &stamp) const;
  double thinOut(double bytes);
  double evict();

  const Program *program;
  double capacity, randomShare, dirtyShare;
  const L2State *initial;
  std::vector<Grid> grids;
  /// Stamp 0 is what L2 does not hold; those of `initial` follow.
  std::deque<Stamp> stamps;
  size_t oldest = 1;
  double resident = 0, dirty = 0;
  /// The logarithm of the share that all random evictions together have left.
  double thinning = 0;
  /// The room that other work's lines still take.
  double foreign = 0;
  Traffic traffic;
  int64_t pieces = 0;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COST_L2CACHE_H
