// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Totals of an estimate.

#include "ascend/Report/Report.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace mlir::ascend::report {

double roundTime(double us) { return std::round(us * 1e6) / 1e6; }

double Function::getPipelineUs() const {
  double total = 0;
  for (const Kernel &kernel : kernels)
    total += kernel.timing.totalUs * kernel.count;
  return total;
}

double Function::getRooflineUs() const {
  double total = 0;
  for (const Kernel &kernel : kernels)
    total += kernel.rooflineUs * kernel.count;
  return total;
}

sim::Lane Function::getBound() const {
  std::array<double, sim::kNumLanes> times = {};
  for (const Kernel &kernel : kernels)
    times[static_cast<unsigned>(kernel.timing.getBound())] +=
        kernel.timing.totalUs * kernel.count;
  return static_cast<sim::Lane>(llvm::max_element(times) - times.begin());
}

} // namespace mlir::ascend::report
