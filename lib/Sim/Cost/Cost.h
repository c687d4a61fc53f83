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
  /// The bytes from one row to the next, where that is known.
  int64_t pitch = 0;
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
  /// How much longer its misses hold the memory, for the pitch of its rows.
  double conflictFactor = 1;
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

  double getStartupCycles() const { return cycles - workCycles; }
};

/// Describes a window that is not fractal, joining rows that touch.
Rows getRows(const Window &window);

/// Bytes that a GM transfer of `rows` requests.
int64_t getRequestBytes(const Chip &chip, const Rows &rows);

/// The cycles that requests for `bytes` lose when other cores wait for the same
/// lines.
inline double getSharedMissCycles(const Chip &chip, double bytes) {
  return bytes / chip.dma.maxRequestBytes * chip.dma.sharedMissCycles;
}

/// The time of img2col over that of a plain copy of its result.
double getImg2colSlowdown(int64_t stride, int64_t outputWidth);

/// An instruction as a program issues it. The functions below price one by its
/// sizes alone, for those who rank tilings before there is a program.
Cost getCost(const Chip &chip, const Issued &issued);

/// A move to or from GM.
struct Transfer {
  MemorySpace from, to;
  Rows rows;
  /// Into how many pieces the layout on chip cuts them.
  int64_t bursts = 1;
  /// It is a matrix that is cut into fractals on its way into L1.
  bool intoFractals = false;
};
Cost getTransferCost(const Chip &chip, const Transfer &transfer);

/// A move of a matrix on any path. In GM, its rows are `pitch` bytes apart.
Cost getMoveCost(const Chip &chip, MemorySpace from, MemorySpace to,
                 int64_t rows, int64_t rowBytes, int64_t pitch = 0);

/// The same from GM to L1, as an instruction for each row.
Cost getRowByRowCost(const Chip &chip, int64_t rows, int64_t rowBytes);
/// A move out of L0C, as elements of `elementBytes`.
Cost getFixpipeCost(const Chip &chip, MemorySpace to, int64_t rows,
                    int64_t columns, int64_t elementBytes, int64_t pitch = 0);

Cost getMmadCost(const Chip &chip, ElementKind element, bool hf32, int64_t m,
                 int64_t n, int64_t k);

struct VectorWork {
  VectorClass kind = VectorClass::Simple;
  /// Those of its widest operand.
  int64_t elementBytes = 4;
  int64_t elements = 0;
  /// More than one if an operand has gaps between its rows.
  int64_t rows = 1;
  int64_t ubSources = 1;
  /// For a reduction, the rows that each end as one value.
  int64_t folds = 0;
  /// It follows another instruction in a vector function.
  bool isChained = false;
  /// Its sources lie in different groups of banks.
  bool avoidsConflict = false;
};
Cost getVectorCost(const Chip &chip, const VectorWork &work);

/// The cycles of work of a transfer, while `cores` draw on L2 at once.
inline double getSharedWorkCycles(const Chip &chip, const Cost &cost,
                                  double cores) {
  return std::max(cost.workCycles,
                  cost.requestBytes * cores / chip.getL2Rate());
}

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COST_COST_H
