// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds estimates that are faster than anything that a board has shown.

#include "Evidence.h"
#include "Analysis/SharedLaunches.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

std::string findLackOfEvidence(const report::Kernel &kernel, LaunchOp launch,
                               const Chip &chip) {
  double share = kernel.roofline.cubeUs / kernel.timing.totalUs;
  // Most kernels are cleared without a walk.
  if (llvm::none_of(chip.cube.measuredShare,
                    [&](double most) { return most > 0 && share > most; }))
    return "";
  std::string text;
  getCode(launch).walk([&](MmadOp mmad) {
    ElementKind input = getElementKind(mmad->getOperand(0).getType());
    std::optional<CubeMode> mode = getCubeMode(input, mmad.getHf32());
    double most =
        mode ? chip.cube.measuredShare[static_cast<unsigned>(*mode)] : 0;
    if (most > 0 && share > most)
      text = llvm::formatv(
          "this estimate is beyond what has been measured: it reaches {0:p0} "
          "of the peak for {1}, and no {2} has shown more than {3:p0}, at "
          "which it would take {4:f1} us",
          share, getName(input), chip.name, most,
          kernel.roofline.cubeUs / most);
  });
  return text;
}

} // namespace mlir::ascend
