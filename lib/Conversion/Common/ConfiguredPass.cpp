// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the options of a pass, and finds its chip.

#include "ConfiguredPass.h"
#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend {

void ConfiguredPass::preset(const Chip &givenChip,
                            const LoweringOptions &givenOptions) {
  chip = givenChip;
  options = givenOptions;
  isPreset = true;
}

/// A path would swallow the options that follow it after a comma.
LogicalResult ConfiguredPass::refuseJoinedOptions() {
  std::string given;
  llvm::raw_string_ostream os(given);
  printAsTextualPipeline(os);
  SmallVector<StringRef> keys;
  for (StringRef word : llvm::split(StringRef(given).split('{').second, ' '))
    keys.push_back(word.split('=').first);
  for (StringRef key : keys)
    for (StringRef separator : {",", ";"})
      if (StringRef(given).contains((separator + key + "=").str()))
        return emitError(getOperation().getLoc())
               << "'" << separator << key
               << "=' is inside the value of another option; separate "
                  "options with spaces, as in \"report=r.json soc=910B4\"";
  return success();
}

LogicalResult ConfiguredPass::configure() {
  if (failed(refuseJoinedOptions()))
    return failure();
  Declared declared = getDeclared();
  options = {.direct = declared.direct};
  if (llvm::Error error = options.parse(declared.text))
    return emitError(getOperation().getLoc(), llvm::toString(std::move(error)));
  FailureOr<Chip> resolved =
      resolveChip(getOperation(), declared.soc.value_or(""));
  if (failed(resolved))
    return failure();
  chip = std::move(*resolved);
  return success();
}

void ConfiguredPass::runOnOperation() {
  if ((!isPreset && failed(configure())) || failed(runConfigured()))
    signalPassFailure();
  markAnalysesPreserved<SearchCache>();
}

TilingSearch &ConfiguredPass::getSearch() {
  // Preset passes have a pass manager to themselves, and so one setting.
  Declared declared = getDeclared();
  std::string setting =
      isPreset
          ? ""
          : llvm::formatv("{0} {1} {2} {3}",
                          getOperation()->getAttr(AscendDialect::kTargetAttr),
                          declared.text.tiling, declared.text.l2,
                          declared.direct)
                .str();
  std::unique_ptr<TilingSearch> &search =
      getAnalysis<SearchCache>().searches[setting];
  if (!search)
    search = std::make_unique<TilingSearch>(options.search);
  return *search;
}

} // namespace mlir::ascend
