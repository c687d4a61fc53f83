// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sums over traces.

#include "Trace.h"

namespace mlir::ascend::sim {

std::vector<double> Trace::getWeights() const {
  std::vector<double> weights = {1};
  for (size_t index = 1; index < samples.size(); ++index)
    weights.push_back(weights[samples[index].parent] *
                      (1.0 + samples[index].repeats));
  return weights;
}

Counts Trace::countCosted(size_t numCosted) const {
  std::vector<double> weights = getWeights(), all(numCosted);
  for (const Step &step : steps)
    all[step.costed] += weights[step.sample];
  Counts counts;
  for (auto [costed, count] : llvm::enumerate(all))
    if (count > 0)
      counts.emplace_back(costed, count);
  return counts;
}

Region getRegion(const Program &program, const Walker &walker,
                 const Operand &operand) {
  ElementKind element = program.getElement(operand);
  Region region{operand.buffer,
                getByteSize(element, walker.get(operand.offset)),
                getByteSize(element)};
  for (auto [sizeReg, strideReg] :
       llvm::zip_equal(operand.sizes, operand.strides)) {
    int64_t size = walker.get(sizeReg), stride = walker.get(strideReg);
    // Neighbours of 4 bits share a byte.
    region.axes.push_back(
        {stride == 1 && isSubByte(element) ? getByteSize(element, size) : size,
         getByteSize(element, stride)});
  }
  return region;
}

} // namespace mlir::ascend::sim
