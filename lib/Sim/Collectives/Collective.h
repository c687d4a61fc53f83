// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times a collective by the formulas of HCCL's algorithms.

#ifndef ASCEND_SIM_COLLECTIVES_COLLECTIVE_H
#define ASCEND_SIM_COLLECTIVES_COLLECTIVE_H

#include "Target/Topology.h"
#include "ascend/Target/Work.h"

namespace mlir::ascend::sim {

struct CollectiveTiming {
  /// The launch included.
  double totalUs = 0;
  double launchUs = 0;
  /// What the bytes that must reach a card take at the peak of all its links.
  double rooflineUs = 0;
  /// Such as "mesh(server)+ring(cluster)".
  std::string algorithm;
};

/// Takes the fastest algorithm. `members` is as Topology::placeGroup gives it,
/// and `bytes` is the larger of a rank's input and output.
CollectiveTiming timeCollective(CollectiveKind kind, double bytes,
                                llvm::ArrayRef<int64_t> members,
                                const Topology &topology, const Chip &chip);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_COLLECTIVES_COLLECTIVE_H
