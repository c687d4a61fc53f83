// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Records a tiling on each kernel.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/Remarks.h"
#include "Conversion/Common/TileNests.h"
#include "Kernels/Search/EqualKernels.h"
#include "LibraryTilings.h"
#include "MeasuredKind.h"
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
  /// The tiles of the user's loops, and the op that they were cut for.
  Tiling stated;
  Operation *tiledOp = nullptr;
  std::optional<VendorKind> vendorKind, measuredKind;
  DictionaryAttr libraryTilings;
};
} // namespace

/// The op whose tiles a kernel takes from a user's loops: the Cube unit's, or
/// else the one with the largest.
static Operation *findTiledOp(KernelOp kernel) {
  std::tuple<bool, int64_t> best;
  Operation *found = nullptr;
  for (Operation &op : *kernel.getBody()) {
    std::optional<TileNest> nest = TileNest::find(&op);
    if (std::tuple rank(isLeadOp(&op),
                        nest ? getFixed(nest->tiles, "tile", 0) : 0);
        std::get<1>(rank) && rank > best)
      std::tie(best, found) = std::pair(rank, &op);
  }
  // What only rearranges data for a product has none of its loops.
  bool isProduct =
      found && TileNest::find(found).value_or(TileNest()).tiles.contains("tm");
  bool serves = found && (found->hasAttr(AscendDialect::kStagingAttr) ||
                          (isProduct && !isLeadOp(found) &&
                           !found->hasAttr(AscendDialect::kMacsAttr)));
  return serves || kernel.getIsLayout() ||
                 kernel->hasAttr(AscendDialect::kSetupAttr)
             ? nullptr
             : found;
}

/// The overheads of the vendor's convolution cover such kernels around it.
static bool onlyRearranges(KernelOp kernel) {
  return kernel.getIsLayout() ||
         (llvm::none_of(llvm::make_pointer_range(*kernel.getBody()),
                        isLeadOp) &&
          llvm::any_of(*kernel.getBody(), [](Operation &op) {
            return op.hasAttr(AscendDialect::kStagingAttr) && isCopy(&op);
          }));
}

/// Gathers, scatters, running sums and pools pass for the vendor's elementwise
/// kernels and reductions, but no measurement has any.
static bool isUnmeasured(KernelOp kernel, VendorKind kind) {
  if (kind != VendorKind::Elementwise && kind != VendorKind::Reduction)
    return false;
  return kernel
      .walk([](Operation *op) {
        auto loops = dyn_cast<linalg::LinalgOp>(op);
        bool isPool = loops && loops.getNumReductionLoops() &&
                      !loops.hasOnlyProjectedPermutations() &&
                      !loops.getIndexingMapsArray()[0].isProjectedPermutation(
                          /*allowZeroInResults=*/true);
        return isPool || isa<tensor::ExtractOp, PutRowsOp, CumsumOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool wantsFinalists(KernelOp kernel) {
  return wantsAnalysisRemarks(kernel.getLoc(), "ascend-tile");
}

static Outcome searchTilings(KernelOp kernel, const Chip &chip,
                             const LoweringOptions &options,
                             TilingSearch &search, bool hasConvolutions) {
  auto plan = planKernel(getGroup(kernel), chip);
  if (!plan)
    return {llvm::toString(plan.takeError())};
  Tiling fixed = toTiling(kernel.getTilingAttr());
  SmallVector<Tiling> candidates;
  if (ArrayAttr listed = kernel.getCandidatesAttr())
    for (auto candidate : listed.getAsRange<DictionaryAttr>())
      candidates.emplace_back(toTiling(candidate))
          .insert(fixed.begin(), fixed.end());
  Outcome outcome;
  if (candidates.empty() && fixed.empty() &&
      (outcome.tiledOp = findTiledOp(kernel))) {
    outcome.stated = TileNest::find(outcome.tiledOp).value_or(TileNest()).tiles;
    candidates = (*plan)->adopt(outcome.stated);
  }
  if (candidates.empty())
    candidates.push_back(fixed);
  Effort effort = kernel->hasAttr(AscendDialect::kSetupAttr) ? Effort::Any
                  : wantsFinalists(kernel)                   ? Effort::Best
                                                             : Effort::Choose;
  outcome.error = llvm::toString(
      search.rank(**plan, effort, candidates).moveInto(outcome.ranking));
  if (outcome.ranking.empty())
    return outcome;
  const TimedTiling &fastest = outcome.ranking.front();
  outcome.slowness = (*plan)->getSlowness(fastest.tiling);
  if (outcome.tiledOp || !fastest.fixed.empty())
    outcome.applied = (*plan)->getApplied(fastest.tiling);
  if (options.libraryTilings)
    outcome.libraryTilings = findLibraryTilings(**plan, fastest, search);
  VendorKind kind = getKind(**plan).getVendorKind(**plan, fastest.tiling);
  // A user's loops are no kernel of the library.
  if (!outcome.tiledOp && !(hasConvolutions && onlyRearranges(kernel)))
    outcome.vendorKind = kind;
  if (!isUnmeasured(kernel, kind))
    outcome.measuredKind = kernel.getIsLayout() ? VendorKind::Transpose : kind;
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
  if (!wantsFinalists(kernel) || kernel->hasAttr(AscendDialect::kSetupAttr))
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
    int64_t applied = getFixed(outcome.applied, key, wanted);
    std::string change =
        llvm::formatv("{0}:{1} in place of {0}:{2}", key, applied, wanted);
    if (applied != wanted && changesSaid.insert(change).second)
      emitWarning(kernel.getLoc())
          << kernel.getName() << " runs with " << change
          << ", which its sizes or the chip do not allow";
  }
}

/// Says where a kernel's tiles are not those of the user's loops.
static void remarkOnChangedTiles(KernelOp kernel, const Outcome &outcome,
                                 const Chip &chip,
                                 const LoweringOptions &options) {
  Tiling own, smaller, larger;
  for (const auto &[key, stated] : outcome.stated) {
    int64_t applied = getFixed(outcome.applied, key, stated);
    // Tiles of vector work are evened out, and a product's take whole fractals
    // whatever they hold.
    bool isCut = key == "tile" ? !outcome.ranking.front().fixed.contains(key)
                               : applied < stated;
    if (!llvm::is_contained({"tm", "tn", "tk1", "tile"}, key) ||
        applied == stated ||
        !(isCut || (key != "tile" && outcome.stated.contains("cuts_" + key))))
      continue;
    own[key] = stated;
    (applied < stated ? smaller : larger)[key] = applied;
  }
  Location loc = outcome.tiledOp->getLoc();
  auto describe = [&](const Tiling &applied, StringRef reason) {
    Tiling stated;
    for (const std::string &key : llvm::make_first_range(applied))
      stated[key] = own[key];
    return llvm::formatv("{0} runs with {1} where the loops have {2}, {3}",
                         kernel.getName(), describeTiling(applied),
                         describeTiling(stated), reason)
        .str();
  };
  if (!larger.empty())
    emitWarning(
        loc,
        describe(larger, "since the Cube unit's tiles are whole fractals"));
  if (smaller.empty())
    return;
  std::string text = describe(smaller, "which is too large for " + chip.name +
                                           " and is subdivided");
  emitRemark(loc, text);
  if (options.onNote)
    options.onNote(loc, text);
}

static LogicalResult chooseTilings(func::FuncOp function, const Chip &chip,
                                   const LoweringOptions &options,
                                   TilingSearch &search,
                                   llvm::StringSet<> &changesSaid) {
  SmallVector<KernelOp> kernels;
  function.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  bool hasConvolutions =
      function.walk([](Conv2DOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  // The tiles of a user's loops are in the locations, which may differ.
  SmallVector<size_t> firsts = findFirstEqual(kernels);
  for (auto [index, first] : llvm::enumerate(firsts))
    if (findTiledOp(kernels[index]) || findTiledOp(kernels[first]))
      first = index;
  std::vector<Outcome> outcomes(kernels.size());
  parallelFor(function.getContext(), 0, kernels.size(), [&](size_t index) {
    if (firsts[index] == index)
      outcomes[index] =
          searchTilings(kernels[index], chip, options, search, hasConvolutions);
  });
  for (auto [kernel, first] : llvm::zip_equal(kernels, firsts)) {
    const Outcome &outcome = outcomes[first];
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
    if (outcome.tiledOp)
      remarkOnChangedTiles(kernel, outcome, chip, options);
    else
      warnOfChangedValues(kernel, outcome, changesSaid);
    kernel.setTilingAttr(
        toAttribute(outcome.ranking.front().tiling, kernel.getContext()));
    kernel.removeCandidatesAttr();
    if (outcome.libraryTilings)
      kernel->setAttr(kLibrariesAttr, outcome.libraryTilings);
    if (options.sharesLaunches && outcome.measuredKind)
      kernel->setAttr(
          kMeasuredKindAttr,
          StringAttr::get(kernel.getContext(), getName(*outcome.measuredKind)));
    if (options.search.vendor && outcome.vendorKind)
      kernel->setAttr(
          AscendDialect::kVendorAttr,
          StringAttr::get(kernel.getContext(), getName(*outcome.vendorKind)));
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
      if (failed(
              chooseTilings(function, chip, options, getSearch(), changesSaid)))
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
