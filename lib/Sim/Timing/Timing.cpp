// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lanes of a timing, and the Roofline.

#include "ascend/Sim/Timing.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::sim {

Lane getLane(CoreKind core, Pipe pipe) {
  constexpr Lane lanes[] = {Lane::Scalar, Lane::Cube, Lane::Vec,    Lane::MTE1,
                            Lane::MTE2,   Lane::MTE3, Lane::Fixpipe};
  return core == CoreKind::Vector && pipe == Pipe::MTE2
             ? Lane::VectorMTE2
             : lanes[static_cast<unsigned>(pipe)];
}

llvm::StringRef getName(Lane lane) {
  constexpr llvm::StringLiteral names[] = {"CUBE",    "MTE1",   "MTE2",
                                           "FIXPIPE", "VEC",    "MTE2_AIV",
                                           "MTE3",    "SCALAR", "LINK"};
  return names[static_cast<unsigned>(lane)];
}

Lane Timing::getBound() const {
  return static_cast<Lane>(llvm::max_element(laneUs) - laneUs.begin());
}

Roofline getRoofline(const Chip &chip, const Demand &demand) {
  auto getUs = [&](double memoryBytes, double l2Bytes) {
    return std::max(memoryBytes / chip.memory.peakGBps,
                    l2Bytes / chip.l2.peakGBps) /
           1e3;
  };
  double spilled = std::max(0.0, demand.writtenBytes - chip.l2.bytes);
  return {
      chip.toMicroseconds(demand.cubeCycles / chip.getCores(CoreKind::Cube)),
      chip.toMicroseconds(demand.vectorCycles /
                          chip.getCores(CoreKind::Vector)),
      getUs(demand.coldBytes, demand.readBytes),
      getUs(spilled, demand.writtenBytes),
      getUs(demand.coldBytes + spilled,
            chip.l2IsDuplex ? std::max(demand.readBytes, demand.writtenBytes)
                            : demand.readBytes + demand.writtenBytes)};
}

} // namespace mlir::ascend::sim
