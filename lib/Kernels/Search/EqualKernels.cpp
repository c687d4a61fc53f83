// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells which kernels are equal, without planning them.

#include "EqualKernels.h"
#include "Analysis/TensorOps.h"
#include "Kernels/Emit/KernelPlan.h"

namespace mlir::ascend {

bool startsInL2(Value input) {
  if (auto argument = dyn_cast<BlockArgument>(input))
    if (auto kernel = dyn_cast<KernelOp>(argument.getOwner()->getParentOp()))
      input = kernel.getInputs()[argument.getArgNumber()];
  Value source = input;
  while (source.getDefiningOp() &&
         (isReshape(source.getDefiningOp()) ||
          isa<tensor::ExtractSliceOp>(source.getDefiningOp())))
    source = source.getDefiningOp()->getOperand(0);
  Operation *op = source.getDefiningOp();
  bool isCarried = !op &&
                   isa<scf::ForOp>(source.getParentBlock()->getParentOp()) &&
                   isa<TensorType>(source.getType());
  return isMarkedResident(input) || isCarried ||
         (op && op->getNumOperands() &&
          !op->hasAttr(AscendDialect::kSetupAttr));
}

uint64_t getFingerprint(const OpGroup &group, ArrayRef<Value> inputs) {
  SmallVector<uintptr_t, 256> words;
  llvm::SmallDenseMap<Value, uintptr_t, 64> numbers;
  auto add = [&](auto uniqued) {
    words.push_back(reinterpret_cast<uintptr_t>(uniqued.getAsOpaquePointer()));
  };
  auto define = [&](ValueRange values) {
    words.push_back(values.size());
    for (Value value : values) {
      numbers.try_emplace(value, numbers.size());
      add(value.getType());
    }
  };
  auto use = [&](ValueRange values) {
    words.push_back(values.size());
    for (Value value : values) {
      // Only scalar constants are neither inputs nor the group's own.
      auto found = numbers.find(value);
      words.push_back(found != numbers.end()
                          ? found->second
                          : value.getDefiningOp()->hashProperties() + 0);
    }
  };
  define(inputs);
  llvm::append_range(words, llvm::map_range(inputs, startsInL2));
  for (Operation *member : group.ops) {
    member->walk<WalkOrder::PreOrder>([&](Operation *op) {
      add(op->getName());
      add(op->getRawDictionaryAttrs());
      words.push_back(op->hashProperties());
      use(op->getOperands());
      define(op->getResults());
      for (Region &region : op->getRegions())
        for (Block &block : region)
          define(block.getArguments());
    });
  }
  use(group.outputs);
  return llvm::hash_combine_range(words);
}

SmallVector<size_t> findFirstEqual(ArrayRef<KernelOp> kernels) {
  std::map<uint64_t, size_t> firsts;
  SmallVector<size_t> places;
  for (KernelOp kernel : kernels) {
    uint64_t key = llvm::hash_combine(
        getFingerprint(getGroup(kernel), llvm::to_vector_of<Value>(
                                             kernel.getBody()->getArguments())),
        kernel.getTilingAttr(), kernel.getCandidatesAttr(),
        kernel.getIsLayout(), kernel->getRawDictionaryAttrs());
    places.push_back(firsts.try_emplace(key, places.size()).first->second);
  }
  return places;
}

} // namespace mlir::ascend
