// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records a tiling on each kernel.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/Threading.h"

namespace mlir::ascend {

namespace {
/// What the search found for one kernel.
struct Outcome {
  /// The reason, if the kernel cannot be planned, or if it cannot be tiled.
  std::string unmodelled, error;
  StringRef slowness;
  SmallVector<TimedTiling, 1> ranking;
  /// What the kernel makes of the fastest, if values were fixed.
  Tiling applied;
};
} // namespace

static Outcome searchTilings(KernelOp kernel, const Chip &chip,
                             TilingSearch &search) {
  auto plan = planKernel(getGroup(kernel), chip);
  if (!plan)
    return {llvm::toString(plan.takeError())};
  Tiling fixed = toTiling(kernel.getTilingAttr());
  SmallVector<Tiling> candidates;
  if (ArrayAttr listed = kernel.getCandidatesAttr())
    for (auto candidate : listed.getAsRange<DictionaryAttr>())
      candidates.emplace_back(toTiling(candidate))
          .insert(fixed.begin(), fixed.end());
  if (candidates.empty())
    candidates.push_back(fixed);
  Effort effort = kernel->hasAttr(AscendDialect::kSetupAttr) ? Effort::Any
                  : kernel.getContext()->getRemarkEngine()   ? Effort::Best
                                                             : Effort::Choose;
  Outcome outcome;
  outcome.error = llvm::toString(
      search.rank(**plan, effort, candidates).moveInto(outcome.ranking));
  if (!outcome.ranking.empty())
    outcome.slowness = (*plan)->getSlowness(outcome.ranking.front().tiling);
  if (!outcome.ranking.empty() && !outcome.ranking.front().fixed.empty())
    outcome.applied = (*plan)->getApplied(outcome.ranking.front().tiling);
  return outcome;
}

static void remarkOn(KernelOp kernel, const Outcome &outcome) {
  constexpr size_t mostListed = 8;
  auto named = [](StringRef name) {
    return remark::RemarkOpts::name(name).category("ascend-tile");
  };
  if (!outcome.slowness.empty())
    remark::missed(kernel.getLoc(), named("SlowKernel")) << remark::reason(
        "{0} is a slow kernel: {1}", kernel.getName(), outcome.slowness);
  if (!kernel.getContext()->getRemarkEngine() ||
      kernel->hasAttr(AscendDialect::kSetupAttr))
    return;
  auto finalists = llvm::map_to_vector(
      ArrayRef(outcome.ranking).take_front(mostListed),
      [](const TimedTiling &timed) {
        return llvm::formatv("{0:f2} us, bound by {1}, at {2}", timed.us,
                             getName(timed.bound), describeTiling(timed.tiling))
            .str();
      });
  remark::analysis(kernel.getLoc(), named("Finalists"))
      << remark::reason("{0}, of {1} simulated: {2}", kernel.getName(),
                        outcome.ranking.size(), llvm::join(finalists, "; "));
}

/// One option is for many kernels, so each change is said once.
static void warnOfChangedValues(KernelOp kernel, const Outcome &outcome,
                                llvm::StringSet<> &changesSaid) {
  for (const auto &[key, wanted] : outcome.ranking.front().fixed) {
    int64_t applied = outcome.applied.at(key);
    std::string change =
        llvm::formatv("{0}:{1} in place of {0}:{2}", key, applied, wanted);
    if (applied != wanted && changesSaid.insert(change).second)
      emitWarning(kernel.getLoc())
          << kernel.getName() << " runs with " << change
          << ", which its sizes or the chip do not allow";
  }
}

static LogicalResult chooseTilings(func::FuncOp function, const Chip &chip,
                                   TilingSearch &search,
                                   llvm::StringSet<> &changesSaid) {
  SmallVector<KernelOp> kernels;
  function.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  std::vector<Outcome> outcomes(kernels.size());
  parallelFor(function.getContext(), 0, kernels.size(), [&](size_t index) {
    outcomes[index] = searchTilings(kernels[index], chip, search);
  });
  for (auto [kernel, outcome] : llvm::zip_equal(kernels, outcomes)) {
    if (!outcome.unmodelled.empty()) {
      markUnmodelled(kernel, outcome.unmodelled);
      continue;
    }
    if (outcome.ranking.empty()) {
      auto cubeOp = llvm::find_if(*kernel.getBody(),
                                  [](Operation &op) { return isCubeOp(&op); });
      return emitError(cubeOp == kernel.getBody()->end() ? kernel.getLoc()
                                                         : cubeOp->getLoc())
             << "cannot tile " << kernel.getName() << ": " << outcome.error;
    }
    remarkOn(kernel, outcome);
    warnOfChangedValues(kernel, outcome, changesSaid);
    kernel.setTilingAttr(
        toAttribute(outcome.ranking.front().tiling, kernel.getContext()));
    kernel.removeCandidatesAttr();
  }
  return success();
}

#define GEN_PASS_DEF_ASCENDCHOOSETILINGSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendChooseTilingsPass
    : WithOptions<impl::AscendChooseTilingsPassBase<AscendChooseTilingsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module,
                            ArrayRef<func::FuncOp> functions) override {
    llvm::StringSet<> changesSaid;
    bool hasMatmul = false;
    for (func::FuncOp function : functions) {
      function.walk([&](MatmulOp) { hasMatmul = true; });
      if (failed(chooseTilings(function, chip, getSearch(), changesSaid)))
        return failure();
    }
    if (ArrayRef<Tiling> fixed = options.search.fixedForMatmuls;
        !fixed.empty() && !fixed.front().empty() && !hasMatmul)
      emitWarning(module.getLoc(),
                  "the values in `tiling` are for matmuls, and there is none "
                  "to tile; give other kernels a `tiling` attribute");
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
