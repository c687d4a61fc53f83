// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queries over a program.

#include "ascend/Sim/Program.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::sim {

char Fault::ID = 0;

std::string Program::describeCore(int core) const {
  return llvm::formatv("{0} core {1}", getName(getKind(core)), getIndex(core));
}

bool Program::hasCrossCoreSync() const {
  return llvm::any_of(instructions, [](const Instruction &instruction) {
    return instruction.work.isCrossCore();
  });
}

} // namespace mlir::ascend::sim
