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
  int64_t element = getByteSize(program.getBuffer(operand).element);
  Region region{operand.buffer, walker.get(operand.offset) * element, element};
  for (auto [size, stride] : llvm::zip_equal(operand.sizes, operand.strides))
    region.axes.push_back({walker.get(size), walker.get(stride) * element});
  return region;
}

} // namespace mlir::ascend::sim
