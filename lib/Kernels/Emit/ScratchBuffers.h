// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a kernel be written apart from its function, and so on any thread.

#ifndef ASCEND_KERNELS_EMIT_SCRATCHBUFFERS_H
#define ASCEND_KERNELS_EMIT_SCRATCHBUFFERS_H

#include "KernelPlan.h"

namespace mlir::ascend {

/// Gives the emitter stand-ins, which are arguments of a block of its own.
class ScratchBuffers : public KernelBuffers {
public:
  struct StandIn {
    Value value;
    /// The kernel's input or output; null for a buffer that the emitter asked
    /// for.
    Value source;
    ElementsAttr contents;
  };

  explicit ScratchBuffers(Location loc) : loc(loc) {}

  Value lookup(Value value) override {
    for (const StandIn &standIn : standIns)
      if (standIn.source == value)
        return standIn.value;
    auto tensor = dyn_cast<RankedTensorType>(value.getType());
    Type type =
        tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType())
               : value.getType();
    return standIns.emplace_back(StandIn{block.addArgument(type, loc), value})
        .value;
  }
  Value create(MemRefType type, ElementsAttr contents) override {
    return standIns
        .emplace_back(StandIn{block.addArgument(type, loc), nullptr, contents})
        .value;
  }

  SmallVector<StandIn, 4> standIns;

private:
  Location loc;
  Block block;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_EMIT_SCRATCHBUFFERS_H
