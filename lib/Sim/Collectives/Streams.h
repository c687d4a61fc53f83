// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Schedules kernels on a compute stream and collectives on a second one.

#ifndef ASCEND_SIM_COLLECTIVES_STREAMS_H
#define ASCEND_SIM_COLLECTIVES_STREAMS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <deque>

namespace mlir::ascend::sim {

/// Each stream keeps the order in which it gets its tasks. A task waits for
/// those of the other stream whose bytes it needs, or overwrites.
class Streams {
public:
  enum Stream : uint8_t { Compute, Communication };
  using Ends = std::array<double, 2>;

  /// A range of one address space.
  struct Access {
    int64_t space, begin, end;
    bool writes;
  };

  /// Returns when the task starts.
  double add(Stream stream, double us, llvm::ArrayRef<Access> accesses);
  /// Lets all since `before` happen `times` more.
  void repeat(Ends before, double times);

  Ends getEnds() const { return ends; }

private:
  struct Task {
    double end;
    llvm::SmallVector<Access, 4> accesses;
  };

  Ends ends = {};
  /// Of each stream, the tasks that the other has not passed.
  std::array<std::deque<Task>, 2> pending;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COLLECTIVES_STREAMS_H
