// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of a vector kernel's tiling in closed form, which only ranks.

#include "VectorKernel.h"

namespace mlir::ascend {

using enum MemorySpace;

ElementWork VectorKernel::measure(const TilingRequest &request) const {
  const Nest &nest = getLargest();
  std::vector<uint32_t> masks = nest.getMasks();
  double total = nest.countElements();
  ElementWork work;
  for (auto [node, mask] : llvm::zip_equal(nest.nodes, masks)) {
    if (node.isScalar())
      continue;
    int64_t bytes = getByteSize(getElementKind(node.type));
    double share =
        nest.countElements(node.kind == NodeKind::Reduce ? UINT32_MAX : mask) /
        total;
    if (node.kind == NodeKind::Load || node.kind == NodeKind::Gather) {
      work.readBytes += bytes * share;
      work.coldBytes += request.isCold(node.source) ? bytes * share : 0;
      work.widestBytes = std::max(work.widestBytes, bytes);
      work.transposes |= node.linear.coefficients.back() > 1;
      ++work.transfers;
      continue;
    }
    VectorClass kind = node.kind == NodeKind::Div ? VectorClass::Divide
                       : node.kind >= NodeKind::Exp
                           ? VectorClass::Transcendental
                           : VectorClass::Simple;
    work.cycles +=
        share / chip.getVectorRate(kind, bytes) / chip.vector.issueWidth;
    ++work.instructions;
  }
  for (const Nest::Store &store : nest.stores) {
    int64_t bytes = getByteSize(getElementKind(nest[store.node].type));
    work.writtenBytes +=
        bytes * nest.countElements(store.linear.getMask()) / total;
    work.widestBytes = std::max(work.widestBytes, bytes);
    work.transposes |= store.linear.coefficients.back() > 1;
  }
  return work;
}

/// Each core takes `rounds` equal tiles through a load, the vector unit and a
/// store.
double VectorKernel::estimateCycles(const ElementWork &work, int64_t cores,
                                    int64_t rounds) const {
  const Path &in = chip.getPath(GM, UB), &out = chip.getPath(UB, GM);
  double tile =
             static_cast<double>(getLargest().countElements()) / cores / rounds,
         l2 = chip.getL2Rate() / cores;
  double missRate = std::min(chip.getMemoryRate() / cores,
                             in.missBytesPerCycle > 0 ? in.missBytesPerCycle
                                                      : in.bytesPerCycle);
  double read = work.transfers * in.startupCycles +
                tile * ((work.readBytes - work.coldBytes) /
                            std::min(in.bytesPerCycle, l2) +
                        work.coldBytes / missRate);
  double wait =
      in.latencyCycles + (work.coldBytes > 0 ? chip.dma.missLatencyCycles : 0);
  double compute = tile * work.cycles +
                   (chip.vector.registers ? 1 : work.instructions) *
                       (chip.vector.startupCycles + chip.vector.latencyCycles);
  double write = out.startupCycles +
                 tile * work.writtenBytes / std::min(out.bytesPerCycle, l2);
  double round = std::max({read, compute, write, (read + wait + compute) / 2,
                           (compute + write + out.latencyCycles) / 2});
  return read + wait + compute + write + (rounds - 1) * round +
         chip.getLaunchUs(0, cores) * chip.clockMHz;
}

} // namespace mlir::ascend
