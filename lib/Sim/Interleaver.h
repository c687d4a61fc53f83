// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs every instruction of every core in an order that the flags allow.

#ifndef ASCEND_SIM_INTERLEAVER_H
#define ASCEND_SIM_INTERLEAVER_H

#include "Sim/Program/Walker.h"

namespace mlir::ascend::sim {

class Visitor {
public:
  virtual ~Visitor() = default;

  /// Comes when an instruction is issued but cannot run yet.
  virtual void queue(int core, const Issued &issued) {}
  virtual llvm::Error visit(int core, const Issued &issued) = 0;
  /// After a visit that had data: the bits of a scalar instruction's result, or
  /// the offsets of an indirect transfer.
  virtual llvm::ArrayRef<int64_t> getLoaded() const { return {}; }
  /// Whether to issue another instruction on `core`. After a no, what waits for
  /// that core is no deadlock.
  virtual bool wantsMore(int core) { return true; }
  /// Whether `wantsMore` ends a long walk, so that no kernel is too long.
  virtual bool isBounded() const { return false; }
};

/// Visits each instruction that each core runs, flags and barriers
/// included: a wait comes after its sets, and each pipe keeps its order. Where
/// the flags leave a choice, a core's instructions come in program order.
///
/// Fails with a Fault on a deadlock, a bad flag id or a window out of bounds,
/// or with the first error that `visit` returns.
llvm::Error interleave(const Program &program, const Chip &chip,
                       Visitor &visitor);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_INTERLEAVER_H
