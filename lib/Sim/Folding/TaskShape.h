// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells, without walking a stretch of code, whether it repeats an earlier one.

#ifndef ASCEND_SIM_FOLDING_TASKSHAPE_H
#define ASCEND_SIM_FOLDING_TASKSHAPE_H

#include "CostTable.h"

namespace mlir::ascend::sim {

/// A task is one execution of a range of a core's code. What it knows at its
/// start, and what follows from that alone, are its inputs. Some inputs decide
/// which instructions it issues, and make up its key. The others only move its
/// addresses, linearly. So tasks with one key are the same but for that move.
class TaskShape {
public:
  /// `carried` are inputs that the range assigns at its end.
  TaskShape(const Program &program, const Chip &chip,
            llvm::ArrayRef<ScalarOp> code, llvm::ArrayRef<Reg> carried);

  /// Computes the inputs in the walker's registers, and returns a hash of the
  /// key.
  uint64_t start(Walker &walker);

  /// A value that moves with the inputs.
  struct Moving {
    /// An instruction with an operand in GM; a CheckBounds, counted from the
    /// range's start; or a carried register.
    uint32_t owner = 0;
    llvm::SmallVector<std::pair<Reg, int64_t>, 3> terms;
    /// The sum of the terms, as of `start`.
    int64_t base = 0;
    /// For an offset: the alignment beyond which it costs no less.
    int64_t alignment = 1;
  };
  std::vector<Moving> offsets, checks, results;

private:
  using Terms = decltype(Moving::terms);

  Terms getTerms(Reg reg) const;
  /// Makes the key hold what `terms` depend on, or only that modulo `modulus`.
  void addToKey(const Terms &terms, int64_t modulus = 0);
  void followArithmetic(const ScalarOp &op);
  void followMove(const ScalarOp &op);
  void followInstruction(uint32_t index);

  const Program &program;
  const Chip &chip;
  llvm::BitVector varies, isInner, isAssigned;
  /// For each register that is not an input, its linear part.
  std::vector<Terms> inner;
  /// The ops that compute inputs.
  std::vector<ScalarOp> prefix;
  llvm::SmallVector<std::pair<Reg, int64_t>, 16> key;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_TASKSHAPE_H
