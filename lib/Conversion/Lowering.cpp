// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Joins the steps of the lowering into pipelines.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/TileNests.h"
#include "Transforms/Expand/Expand.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Transforms/Passes.h"

namespace mlir::ascend {

static void addImportSteps(OpPassManager &passes,
                           const LoweringPipelineOptions &given) {
  passes.addPass(createAscendApplyArgumentsPass({given.shapes, given.weights}));
  passes.addPass(createAscendResolveGridsPass({given.ranks}));
  passes.addPass(createAscendInlinePass());
  passes.addPass(createAscendSerializeLoopsPass());
  passes.addPass(createAscendTensorizePass());
  passes.addPass(createAscendPartitionPass());
  passes.addPass(createAscendConvertToLinalgPass());
  passes.addPass(createAscendResolveSizesPass());
  passes.addPass(createAscendUntilePass());
  passes.addPass(createAscendSimplifyPass());
  passes.addPass(createAscendLowerShardOpsPass());
  passes.addPass(createAscendExpandTypesPass());
  passes.addPass(createAscendSetPrecisionPass({given.precision}));
  passes.addPass(createAscendExposeProductsPass());
  passes.addPass(
      createAscendMatchExpertsPass({given.precision, given.routing}));
  passes.addPass(createAscendPrepareOrderedOpsPass());
  passes.addPass(createAscendMatchProductsPass({given.precision}));
  passes.addPass(createAscendMarkSetupPass());
}

/// The steps get no `soc`, since the IR names the chip by then.
static void addSteps(OpPassManager &passes,
                     const LoweringPipelineOptions &given, Stage last,
                     Stage first) {
  auto runs = [&](Stage stage) { return first <= stage && stage <= last; };
  addImportSteps(passes, given);
  if (runs(Stage::LaidOut)) {
    passes.addPass(
        createAscendBlockActivationsPass({.precision = given.precision}));
    passes.addPass(createAscendBlockWeightsPass());
  }
  // Tiling needs kernels; where fusion has not made them, each op is one.
  std::string fuse = runs(Stage::Fused) ? given.fuse : "false";
  if (parseFusion(fuse) != Fusion::None)
    passes.addPass(createAscendFuseAttentionPass({.tiling = given.tiling,
                                                  .l2 = given.l2,
                                                  .direct = given.direct,
                                                  .fuse = fuse}));
  if (last >= Stage::Fused) {
    passes.addPass(createAscendMarkInPlacePass());
    passes.addPass(createAscendFormKernelsPass({.tiling = given.tiling,
                                                .l2 = given.l2,
                                                .direct = given.direct,
                                                .fuse = fuse}));
    passes.addPass(createAscendOrderKernelsPass({.direct = given.direct}));
  }
  if (runs(Stage::Tiled))
    passes.addPass(createAscendPlaceOutputsPass());
  if (runs(Stage::Tiled))
    passes.addPass(createAscendChooseTilingsPass(
        {.tiling = given.tiling, .l2 = given.l2, .direct = given.direct}));
  if (runs(Stage::Lowered)) {
    passes.addPass(createAscendEmitKernelsPass({.direct = given.direct}));
    passes.addPass(createAscendPlanWorkspacePass());
    passes.addPass(createAscendMarkUnmodelledPass());
  }
}

void buildLoweringPipeline(OpPassManager &passes,
                           const LoweringPipelineOptions &options, Stage last,
                           Stage first) {
  passes.addPass(createAscendBeginLoweringPass(options));
  addSteps(passes, options, last, first);
  if (last == Stage::Lowered)
    passes.addPass(createAscendExpandInstructionsPass());
  passes.addPass(createAscendEndLoweringPass());
}

/// Warns of the options that would have changed a module which is lowered.
static void warnOfLateOptions(ModuleOp module, const LoweringOptions &options) {
  if (options.precision == Precision::AsWritten &&
      options.fuse == Fusion::Best && options.weights.empty())
    return;
  bool hasLaunch = false, hasTensors = false;
  module.walk([&](Operation *op) { hasLaunch |= isa<LaunchOp>(op); });
  module.walk([&](func::FuncOp function) {
    forEachTensorOp(function, [&](Operation *) { hasTensors = true; });
  });
  for (auto [name, isGiven] :
       {std::pair("precision", options.precision != Precision::AsWritten),
        {"fuse", options.fuse != Fusion::Best},
        {"weights", !options.weights.empty()}})
    if (isGiven && hasLaunch && !hasTensors)
      emitWarning(module.getLoc()) << name
                                   << " changes no kernel that is lowered "
                                      "already; give it to the first pass";
}

LogicalResult lowerModule(ModuleOp module, const Chip &chip,
                          const LoweringOptions &options, Stage last) {
  warnOfLateOptions(module, options);
  readNestAttributes(module);
  auto passes = PassManager::on<ModuleOp>(module.getContext());
  // Nobody sees the IR between these steps.
  passes.enableVerifier(false);
  addSteps(passes, {.fuse = options.fuse == Fusion::None ? "false" : "true"},
           last, Stage::Imported);
  for (Pass &step : passes.getPasses())
    static_cast<ConfiguredPass &>(step).preset(chip, options);
  LogicalResult result = passes.run(module);
  unmarkFunctions(module);
  return succeeded(result) && last == Stage::Lowered
             ? expandInstructions(module, chip)
             : result;
}

KernelOp findMainKernel(ModuleOp module) {
  KernelOp main;
  module.walk([&](KernelOp kernel) {
    if (!kernel->hasAttr(AscendDialect::kSetupAttr) &&
        (!main || llvm::any_of(*kernel.getBody(),
                               [](Operation &op) { return isCubeOp(&op); })))
      main = kernel;
  });
  return main;
}

#define GEN_PASS_DEF_ASCENDBEGINLOWERINGPASS
#define GEN_PASS_DEF_ASCENDENDLOWERINGPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendBeginLoweringPass
    : WithOptions<impl::AscendBeginLoweringPassBase<AscendBeginLoweringPass>> {
  using WithOptions::WithOptions;

  LogicalResult runConfigured() override {
    ModuleOp module = getOperation();
    // Import is the same on every chip, so only one that is asked for is kept.
    bool namesChip = !soc.empty();
    module.walk([&](Operation *op) {
      for (StringRef name :
           {AscendDialect::kTargetAttr, AscendDialect::kFiguresAttr,
            AscendDialect::kLatencyAttr})
        namesChip |= op->hasAttr(name);
    });
    if (namesChip)
      recordChip(module, soc);
    module.walk(
        [](Operation *op) { op->removeAttr(AscendDialect::kLatencyAttr); });
    readNestAttributes(module);
    warnOfLateOptions(module, options);
    return success();
  }
};

struct AscendEndLoweringPass
    : WithOptions<impl::AscendEndLoweringPassBase<AscendEndLoweringPass>> {
  using WithOptions::WithOptions;

  LogicalResult runConfigured() override {
    ModuleOp module = getOperation();
    unmarkFunctions(module);
    writeNestAttributes(module);
    module->setAttr(
        AscendDialect::kFormatAttr,
        Builder(module).getI64IntegerAttr(AscendDialect::kFormatVersion));
    module.walk([](Operation *op) {
      if (auto reason =
              op->getAttrOfType<StringAttr>(AscendDialect::kUnmodelledAttr))
        emitWarning(op->getLoc())
            << op->getName() << " is not lowered: " << reason.getValue();
    });
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
