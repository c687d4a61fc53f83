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
    bool isWidened = false;
  };

  explicit ScratchBuffers(Location loc) : loc(loc) {}

  Value lookup(Value value) override {
    return lookup(value, /*isWidened=*/false);
  }
  Value lookupWidened(Value tensor) override {
    return lookup(tensor, /*isWidened=*/true);
  }
  Value create(MemRefType type, ElementsAttr contents) override {
    return standIns
        .emplace_back(StandIn{block.addArgument(type, loc), nullptr, contents})
        .value;
  }

  SmallVector<StandIn, 4> standIns;

private:
  Value lookup(Value value, bool isWidened) {
    for (const StandIn &standIn : standIns)
      if (standIn.value == value ||
          (standIn.source == value && standIn.isWidened == isWidened))
        return standIn.value;
    Type type = value.getType();
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      type = MemRefType::get(tensor.getShape(), isWidened
                                                    ? getAccumulatorType(tensor)
                                                    : tensor.getElementType());
    return standIns
        .emplace_back(
            StandIn{block.addArgument(type, loc), value, nullptr, isWidened})
        .value;
  }

  Location loc;
  Block block;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_EMIT_SCRATCHBUFFERS_H
