// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the functions that a sharded one calls take on one card.

#include "CalledFunctions.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace mlir::ascend {

bool isSharded(Operation *module) {
  return module->walk([](shard::ShardOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static FunctionTimer::Result takePart(const report::Function &whole,
                                      StringRef name,
                                      ArrayRef<int64_t> kernels) {
  FunctionTimer::Result part{{.name = name.str(),
                              .isInternal = true,
                              .ranks = whole.ranks,
                              .isChipValidated = whole.isChipValidated}};
  for (int64_t index : kernels) {
    report::Kernel &kernel =
        part.function.kernels.emplace_back(whole.kernels[index]);
    kernel.startUs -= whole.kernels[kernels.front()].startUs;
    if (kernel.collective)
      part.function.hiddenUs +=
          kernel.getTotalUs() - kernel.exposedUs * kernel.count;
  }
  return part;
}

CalledParts findCalledParts(const FunctionTimer::Result &caller) {
  llvm::MapVector<Operation *, SetVector<int64_t>> calls;
  for (const auto &[op, latency] : caller.charges)
    if (isa_and_nonnull<func::CallOp>(op))
      calls[op].insert(latency.kernel);
  CalledParts parts;
  DenseSet<Operation *> seen;
  for (auto &[call, kernels] : calls) {
    auto callee = dyn_cast_or_null<func::FuncOp>(
        cast<CallOpInterface>(call).resolveCallable());
    if (!callee || !callee.isPrivate() || !seen.insert(callee).second)
      continue;
    parts.emplace_back(callee, takePart(caller.function, callee.getName(),
                                        kernels.getArrayRef()));
    for (int64_t index : kernels)
      parts.back().second.entries.push_back(caller.entries[index]);
  }
  return parts;
}

} // namespace mlir::ascend
