// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that finish and check tile programs.

#include "Analysis/Check/ScheduleChecker.h"
#include "Analysis/Translate/LoadedValues.h"
#include "Transforms/Expand/Expand.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Transforms/Passes.h"

namespace mlir::ascend {

#define GEN_PASS_DEF_ASCENDEXPANDINSTRUCTIONSPASS
#define GEN_PASS_DEF_ASCENDMULTIBUFFERPASS
#define GEN_PASS_DEF_ASCENDPLANMEMORYPASS
#define GEN_PASS_DEF_ASCENDINSERTSYNCPASS
#define GEN_PASS_DEF_ASCENDVERIFYSCHEDULEPASS
#include "ascend/Transforms/Passes.h.inc"

static LogicalResult
forEachLaunch(ModuleOp module, StringRef soc,
              function_ref<LogicalResult(LaunchOp, const Chip &)> transform) {
  FailureOr<Chip> chip = resolveChip(module, soc);
  if (failed(chip))
    return failure();
  recordChip(module, soc);
  SmallVector<LaunchOp> launches;
  module.walk([&](LaunchOp launch) { launches.push_back(launch); });
  llvm::for_each(launches, adoptElementAccesses);
  bool worked = true;
  for (LaunchOp launch : launches)
    worked &= succeeded(transform(launch, *chip));
  return success(worked);
}

namespace {
struct AscendExpandInstructionsPass
    : impl::AscendExpandInstructionsPassBase<AscendExpandInstructionsPass> {
  using Base::Base;
  void runOnOperation() override {
    FailureOr<Chip> chip = resolveChip(getOperation(), soc);
    if (failed(chip) || failed(expandInstructions(getOperation(), *chip)))
      return signalPassFailure();
    recordChip(getOperation(), soc);
  }
};

struct AscendMultiBufferPass
    : impl::AscendMultiBufferPassBase<AscendMultiBufferPass> {
  using Base::Base;

  void runOnOperation() override {
    if (depth < 1 || depth > 8) {
      emitError(getOperation().getLoc())
          << "depth is " << depth.getValue() << ", but must be from 1 to 8";
      return signalPassFailure();
    }
    if (failed(forEachLaunch(getOperation(), soc,
                             [&](LaunchOp launch, const Chip &chip) {
                               return multiBuffer(launch, chip, depth);
                             })))
      signalPassFailure();
  }
};

struct AscendPlanMemoryPass
    : impl::AscendPlanMemoryPassBase<AscendPlanMemoryPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), soc, assignAddresses)))
      signalPassFailure();
  }
};

struct AscendInsertSyncPass
    : impl::AscendInsertSyncPassBase<AscendInsertSyncPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), soc,
                             [](LaunchOp launch, const Chip &chip) {
                               return insertSync(launch, chip);
                             })))
      signalPassFailure();
  }
};

struct AscendVerifySchedulePass
    : impl::AscendVerifySchedulePassBase<AscendVerifySchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Chip> chip = resolveChip(getOperation(), soc);
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    if (failed(chip) || failed(applyValuesOption(*copy, values)) ||
        failed(expandInstructions(*copy, *chip)) ||
        failed(verifySchedules(*copy, *chip)))
      return signalPassFailure();
    recordChip(getOperation(), soc);
  }
};
} // namespace

} // namespace mlir::ascend
