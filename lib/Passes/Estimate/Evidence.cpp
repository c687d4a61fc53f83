// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What boards have shown of an estimate's kinds of kernel and of its chip.

#include "Evidence.h"
#include "Analysis/SharedLaunches.h"
#include "Conversion/Common/Origins.h"
#include "Conversion/ToTile/MeasuredKind.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

#include "MeasuredErrors.inc"

static std::optional<double> findError(StringRef kind) {
  for (auto [name, error] : kMeasuredErrors)
    if (name == kind)
      return error;
  return std::nullopt;
}

void addTypicalErrors(report::Function &function, ArrayRef<LaunchOp> launches,
                      const Chip &chip, StringRef topology) {
  function.isChipValidated = llvm::is_contained(kMeasuredChips, chip.name);
  for (auto [kernel, launch] : llvm::zip_equal(function.kernels, launches)) {
    if (kernel.collective)
      kernel.measuredKind = (topology + " " + kernel.collective->op).str();
    else if (auto kind = launch->getAttrOfType<StringAttr>(kMeasuredKindAttr))
      kernel.measuredKind = kind.str();
    else if (getShares(launch->getLoc()).empty())
      kernel.measuredKind = "tile_program";
    kernel.typicalError = findError(kernel.measuredKind);
  }
}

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
