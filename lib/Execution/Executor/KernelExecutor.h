// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs one launch: every instruction of every core, on bytes.

#ifndef ASCEND_EXECUTION_EXECUTOR_KERNELEXECUTOR_H
#define ASCEND_EXECUTION_EXECUTOR_KERNELEXECUTOR_H

#include "Analysis/Translate/KernelProgram.h"
#include "Memory.h"
#include "Sim/Interleaver.h"

namespace mlir::ascend {

/// Remembers which instruction each poison tag stands for.
class PoisonTags {
public:
  using Reader = std::pair<Operation *, MemorySpace>;

  Poison getTag(Reader reader);
  /// A null op if the bytes were never written at all.
  Reader getReader(Poison tag) const {
    return tag == kUnwritten ? Reader() : readers[tag - 1];
  }

private:
  SmallVector<Reader> readers;
};

/// Where a GM buffer lies.
struct Placement {
  Memory *memory = nullptr;
  int64_t base = 0;
};

/// Runs the instructions that it visits. `globals` is by buffer id.
std::unique_ptr<sim::Visitor> createKernelExecutor(const KernelProgram &kernel,
                                                   const Chip &chip,
                                                   ArrayRef<Placement> globals,
                                                   PoisonTags &tags);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_EXECUTOR_KERNELEXECUTOR_H
