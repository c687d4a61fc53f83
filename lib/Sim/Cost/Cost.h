// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What one instruction costs when it has its pipe to itself.

#ifndef ASCEND_SIM_COST_COST_H
#define ASCEND_SIM_COST_COST_H

#include "Sim/Program/Walker.h"

namespace mlir::ascend::sim {

/// Equally spaced runs of contiguous elements.
struct Rows {
  int64_t count = 1;
  int64_t bytes = 0;
  /// A power of two that divides the address of every row.
  int64_t alignment = 1;
};

struct Cost {
  /// Cycles that the pipe is held, unless shared bandwidth holds it longer.
  double cycles = 0;
  /// Further cycles until the result is visible.
  double latency = 0;
  /// Cycles of the work alone, padding included.
  double workCycles = 0;
  /// Cycles of the work, unpadded and at the unit's peak rate.
  double peakCycles = 0;
  /// Further cycles that a load holds its pipe if all of it waits for memory.
  double missCycles = 0;
  /// Data moved, as the destination receives it.
  int64_t bytes = 0;
  /// What a GM transfer takes of the shared bandwidth: whole requests.
  int64_t requestBytes = 0;
  int64_t macs = 0;
  /// Those that a vector instruction works on.
  int64_t elements = 0;
  /// How a transfer's bytes lie in GM.
  Rows rows;
  /// Into how many pieces the layout on chip cuts them.
  int64_t bursts = 0;
};

/// Describes a window that is not fractal, joining rows that touch.
Rows getRows(const Window &window);

/// Bytes that a GM transfer of `rows` requests.
int64_t getRequestBytes(const Chip &chip, const Rows &rows);

/// The cycles of work that the rows of a GM transfer take, however few their
/// bytes. With `intoFractals`, they are converted on the way into L1.
double getRowCycles(const Chip &chip, const Rows &rows, bool intoFractals);

/// The cycles that requests for `bytes` lose when other cores wait for the same
/// lines.
inline double getSharedMissCycles(const Chip &chip, double bytes) {
  return bytes / chip.dma.maxRequestBytes * chip.dma.sharedMissCycles;
}

/// The time of img2col over that of a plain copy of its result.
double getImg2colSlowdown(int64_t stride, int64_t outputWidth);

Cost getCost(const Chip &chip, const Issued &issued);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COST_COST_H
