// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Names the user's ops behind the lowered copy's, for reports.

#include "SourceOps.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/Origins.h"
#include "ascend/Conversion/Lowering.h"

namespace mlir::ascend {

std::string describeLocation(Location loc) {
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                         place.getLine(), place.getColumn());
  auto name = loc->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "unknown";
}

Operation *getSourceOp(Operation *op) {
  Operation *origin = findOrigin(op->getLoc(), /*outermost=*/false);
  return origin ? origin : op;
}

Operation *findMainOp(LaunchOp launch) {
  Operation *main = getSourceOp(launch);
  double largest = 0;
  for (auto [loc, share] : getShares(launch.getLoc()))
    if (Operation *origin = findOrigin(loc, /*outermost=*/false);
        origin && share > largest)
      std::tie(main, largest) = std::pair(origin, share);
  return main;
}

std::vector<std::string> getOpNames(LaunchOp launch) {
  SetVector<Operation *> origins;
  for (auto [loc, share] : getShares(launch.getLoc()))
    if (Operation *origin = findOrigin(loc, /*outermost=*/false);
        origin && (share > 0 || !isReshape(origin)))
      origins.insert(origin);
  std::vector<std::string> names;
  for (Operation *origin : origins)
    names.push_back(origin->getName().getStringRef().str());
  if (names.empty() && launch.getOpsAttr())
    for (StringRef name : launch.getOpsAttr().getAsValueRange<StringAttr>())
      names.push_back(name.str());
  return names;
}

} // namespace mlir::ascend
