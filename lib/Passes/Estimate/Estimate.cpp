// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates the latency of a module, and writes it onto its ops.

#include "ascend/Passes/Estimate.h"
#include "Analysis/SharedLaunches.h"
#include "Analysis/Translate/LoadedValues.h"
#include "CalledFunctions.h"
#include "Conversion/Common/Origins.h"
#include "Evidence.h"
#include "FunctionTimer.h"
#include "Passes/Advice/SourceOps.h"
#include "SlowKernels.h"
#include "Support/Progress.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "llvm/Support/Threading.h"

namespace mlir::ascend {

WarningRecorder::WarningRecorder(MLIRContext *context)
    : handler(context, [this,
                        thread = llvm::get_threadid()](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
            llvm::get_threadid() == thread)
          warnings.push_back(
              {diagnostic.str(), describeLocation(diagnostic.getLocation())});
        return failure();
      }) {}

/// Whether a function means something by itself, without what its callers pass.
static bool standsAlone(func::FuncOp function) {
  auto isKnown = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return !shaped ||
           (shaped.hasStaticShape() &&
            (!isa<MemRefType>(type) || getSpace(type) == MemorySpace::GM));
  };
  return llvm::all_of(function.getArgumentTypes(), isKnown) &&
         !function
              .walk([](InstructionOpInterface op) {
                return op->getParentOfType<LaunchOp>()
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

static void addCharges(Estimate &estimate,
                       ArrayRef<FunctionTimer::Charge> charges) {
  // An op that makes several kernels runs as often as the most frequent of
  // them.
  DenseMap<std::pair<Operation *, StringRef>, double> counts;
  DenseMap<Operation *, double> longest;
  for (const auto &[op, latency] : charges) {
    if (!op)
      continue;
    Estimate::Latency &total = estimate.ops[op];
    total.pipelineUs += latency.pipelineUs;
    total.rooflineUs += latency.rooflineUs;
    total.count = std::max(
        total.count,
        counts[{
            op,
            estimate.report.functions.back().kernels[latency.kernel].name}] +=
        latency.count);
    if (latency.pipelineUs > longest[op]) {
      longest[op] = latency.pipelineUs;
      total.bound = latency.bound;
      total.kernel = latency.kernel;
    }
  }
}

/// Moves functions that lie in another dialect's op into a module of their own,
/// with the symbols beside them.
static void hoistFunctions(ModuleOp module) {
  SetVector<Block *> blocks;
  module.walk([&](func::FuncOp function) {
    if (!isa<ModuleOp>(function->getParentOp()))
      blocks.insert(function->getBlock());
  });
  for (Block *block : blocks) {
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    auto own = ModuleOp::create(builder, block->getParentOp()->getLoc());
    for (Operation &op : llvm::make_early_inc_range(*block))
      if (isa<SymbolOpInterface>(op) &&
          op.getNumOperands() + op.getNumResults() == 0)
        op.moveBefore(own.getBody(), own.getBody()->end());
  }
}

/// Nothing for a function on one card, unless a topology is named all the same.
static FailureOr<std::optional<Topology>>
resolveTopology(func::FuncOp function, int64_t ranks, const Chip &chip,
                const TimingOptions &options) {
  if (options.rank && (*options.rank < 0 || *options.rank >= ranks))
    return emitError(function.getLoc())
           << "rank is " << *options.rank
           << ", but the function runs on ranks 0 to " << ranks - 1;
  if (ranks > AscendDialect::kMaxRanks)
    return emitError(function.getLoc())
           << "the groups of the collectives need more than "
           << AscendDialect::kMaxRanks << " ranks together";
  StringRef name = options.topology;
  for (Operation *scope = function; scope && name.empty();
       scope = scope->getParentOp())
    if (auto stated =
            scope->getAttrOfType<StringAttr>(AscendDialect::kTopologyAttr))
      name = stated;
  if (name.empty() && ranks == 1)
    return std::optional<Topology>();
  if (name.empty() && chip.topology.empty())
    return emitError(function.getLoc())
           << "the function runs on " << ranks
           << " ranks, but the chip file of " << chip.name
           << " names no topology; give one, as in topology=a3";
  llvm::Expected<Topology> topology =
      Topology::load(name.empty() ? chip.topology : name);
  if (llvm::Error error = topology ? topology->placeJob(ranks).takeError()
                                   : topology.takeError())
    return emitError(function.getLoc(), llvm::toString(std::move(error)));
  return std::optional(std::move(*topology));
}

static void warnOfIgnoredRequests(ModuleOp module) {
  module.walk([](AllocOp alloc) {
    if (alloc.getBuffers() > 1U &&
        llvm::any_of(alloc->getUsers(), [](Operation *user) {
          return user->getParentOfType<scf::ForOp>();
        }))
      emitWarning(alloc.getLoc())
          << "this buffer asks for " << *alloc.getBuffers()
          << " copies, but is timed as one; run --ascend-multi-buffer first";
  });
}

static void addNote(report::Report &report, Location loc, StringRef text) {
  report::Message note{text.str(), describeLocation(loc)};
  if (!llvm::is_contained(report.notes, note))
    report.notes.push_back(std::move(note));
}

static void addNotes(report::Report &report,
                     const FunctionTimer::Result &result) {
  for (Operation *op : result.hostReads)
    addNote(report, op->getLoc(),
            "the host reads this element; like all of the host's time, its "
            "wait for the copy is left out");
  for (Operation *op : result.partlyChecked)
    addNote(report, op->getLoc(),
            "only the start of this kernel was checked for races; "
            "--ascend-verify-schedule checks all of it");
}

/// `entries` has those of each function's kernels.
static void addProfile(report::Report &report,
                       ArrayRef<std::vector<Profiler::Entry>> entries,
                       const Profiler &profiler) {
  SmallVector<std::pair<Profiler::Entry, report::Kernel *>> kernels;
  for (auto [function, own] : llvm::zip_equal(report.functions, entries)) {
    for (auto [kernel, entry] : llvm::zip_equal(function.kernels, own)) {
      if (!entry.kind)
        continue;
      profiler.advise(entry, kernel, /*remarks=*/!function.isInternal);
      if (!function.isInternal)
        kernels.emplace_back(entry, &kernel);
    }
  }
  profiler.addTimelines(kernels);
}

/// `warned` has the unmodelled ops that other functions have reported.
static void warnOfShortfalls(func::FuncOp function,
                             const FunctionTimer::Result &result,
                             const Chip &chip, bool warnsOfMemory,
                             DenseSet<Operation *> &warned) {
  for (auto [op, entry] :
       llvm::zip_equal(result.unmodelled, result.function.unmodelled))
    if (warned.insert(op).second)
      emitWarning(op->getLoc())
          << entry.op
          << " is not modelled, so the total is partial: " << entry.reason;
  if (double bytes = result.function.memory.getPeakBytes();
      warnsOfMemory && bytes > chip.memory.bytes)
    emitWarning(function.getLoc())
        << "@" << function.getName() << " needs "
        << llvm::formatv("{0:f1} GiB of memory, but {1} has {2:f1} GiB",
                         bytes / 0x1p30, chip.name, chip.memory.bytes / 0x1p30)
               .str();
}

static void addEvidence(report::Report &report, FunctionTimer::Result &result,
                        const Chip &chip) {
  auto launches =
      llvm::map_to_vector(result.entries, [](const Profiler::Entry &entry) {
        return entry.launch;
      });
  addTypicalErrors(result.function, launches, chip, report.topology);
  for (auto [kernel, launch] :
       llvm::zip_equal(result.function.kernels, launches))
    if (std::string text =
            launch ? findLackOfEvidence(kernel, launch, chip) : "";
        !text.empty())
      addNote(report, findMainOp(launch)->getLoc(), text);
}

static LogicalResult timeFunctions(ModuleOp lowered, bool isSharded,
                                   const Chip &chip,
                                   const SearchOptions &search,
                                   const TimingOptions &timing,
                                   Estimate &estimate) {
  DenseSet<Operation *> warned;
  Profiler profiler(chip, timing.advice, timing.profile);
  std::vector<std::vector<Profiler::Entry>> entries;
  // Counting walks the whole module, so each is counted once.
  DenseMap<Operation *, int64_t> ranksOfModule;
  WalkResult walk = lowered.walk([&](func::FuncOp function) {
    if (function->hasAttr(kSharedAttr))
      return WalkResult::advance();
    auto original = cast<func::FuncOp>(findOrigin(function.getLoc()));
    bool hasCallers = !function.isExternal() && isCalled(original);
    bool isInternal =
        hasCallers && (original.isPrivate() || !standsAlone(function));
    if (function.isExternal() || (hasCallers && !standsAlone(function)) ||
        (isInternal && isSharded))
      return WalkResult::advance();
    int64_t &ranks = ranksOfModule[function->getParentOp()];
    ranks = ranks ? ranks : countRanks(function);
    FailureOr<std::optional<Topology>> topology =
        resolveTopology(function, ranks, chip, timing);
    if (failed(topology))
      return WalkResult::interrupt();
    if (ranks > 1)
      estimate.report.topology = (*topology)->name;
    FailureOr<FunctionTimer::Result> result =
        FunctionTimer(chip, ranks > 1 ? &**topology : nullptr, search, timing,
                      profiler)
            .run(function, ranks, isSharded);
    if (failed(result))
      return WalkResult::interrupt();
    // Its callers report what is missing; here it may only lack their values.
    if (isInternal && !result->unmodelled.empty())
      return WalkResult::advance();
    warnOfShortfalls(original, *result, chip, timing.warnsOfMemory, warned);
    markSlowKernels(
        result->function,
        llvm::map_to_vector(result->entries,
                            [](const Profiler::Entry &entry) -> Operation * {
                              return entry.launch;
                            }),
        chip, /*warns=*/timing.warnsOfSlowKernels && !isInternal);
    addNotes(estimate.report, *result);
    addEvidence(estimate.report, *result, chip);
    result->function.isInternal = isInternal;
    CalledParts parts = isSharded ? findCalledParts(*result) : CalledParts();
    parts.emplace(parts.begin(), original, std::move(*result));
    for (auto &[op, part] : parts) {
      if (llvm::is_contained(estimate.functions, op))
        continue;
      estimate.report.functions.push_back(std::move(part.function));
      estimate.functions.push_back(op);
      addCharges(estimate, part.charges);
      entries.push_back(std::move(part.entries));
    }
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  addProfile(estimate.report, entries, profiler);
  return success();
}

FailureOr<Estimate> estimateLatency(ModuleOp module, const Chip &chip,
                                    LoweringOptions options, bool exact) {
  return estimateLatency(module, chip, std::move(options),
                         TimingOptions{.exact = exact});
}

FailureOr<Estimate> estimateLatency(ModuleOp module, const Chip &chip,
                                    LoweringOptions options,
                                    const TimingOptions &timing) {
  WarningRecorder recorder(module.getContext());
  Progress progress("estimating");
  Estimate estimate{{.soc = chip.name, .options = options.describe()}};
  if (timing.exact)
    estimate.report.options.emplace_back("exact", "true");
  if (timing.rank)
    estimate.report.options.emplace_back("rank", std::to_string(*timing.rank));
  if (!timing.values.empty())
    estimate.report.options.emplace_back("values", timing.values);
  options.onNote = [&](Location loc, StringRef text) {
    addNote(estimate.report, loc, text);
  };
  warnOfIgnoredRequests(module);
  OwningOpRef<ModuleOp> copy = module.clone();
  markOrigins(module, *copy);
  hoistFunctions(*copy);
  options.skipSetup = options.sharesLaunches = true;
  options.libraryTilings = timing.libraryTilings;
  options.search.timings = std::make_shared<sim::KnownTimings>();
  if (failed(applyValuesOption(*copy, timing.values)) ||
      failed(lowerModule(*copy, chip, options)) ||
      failed(timeFunctions(*copy, isSharded(module), chip, options.search,
                           timing, estimate)))
    return failure();

  if (estimate.functions.empty())
    emitWarning(module.getLoc(),
                "there is no func.func with a body, so nothing is estimated");
  estimate.report.warnings = std::move(recorder.warnings);
  return estimate;
}

void annotate(ModuleOp module, const Estimate &estimate, StringRef soc) {
  module.walk(
      [](Operation *op) { op->removeAttr(AscendDialect::kLatencyAttr); });
  Builder builder(module.getContext());
  auto describe = [&](double pipelineUs, double rooflineUs, sim::Lane bound) {
    NamedAttrList entries;
    entries.append("pipeline_us",
                   builder.getF64FloatAttr(report::roundTime(pipelineUs)));
    entries.append("roofline_us",
                   builder.getF64FloatAttr(report::roundTime(rooflineUs)));
    if (pipelineUs > 0)
      entries.append("bound", builder.getStringAttr(getName(bound)));
    return entries;
  };
  for (const auto &[op, latency] : estimate.ops) {
    NamedAttrList entries =
        describe(latency.pipelineUs, latency.rooflineUs, latency.bound);
    entries.append("kernel", builder.getI64IntegerAttr(latency.kernel));
    if (latency.count > 1)
      entries.append("count", builder.getI64IntegerAttr(static_cast<int64_t>(
                                  std::min(latency.count, 0x1p62))));
    op->setAttr(AscendDialect::kLatencyAttr,
                entries.getDictionary(builder.getContext()));
  }
  for (auto [op, function] :
       llvm::zip_equal(estimate.functions, estimate.report.functions)) {
    NamedAttrList entries =
        describe(function.getPipelineUs(), function.getRooflineUs(),
                 function.getBound());
    if (!soc.empty())
      entries.append("soc", builder.getStringAttr(soc));
    if (!function.unmodelled.empty())
      entries.append("partial", builder.getBoolAttr(true));
    op->setAttr(AscendDialect::kLatencyAttr,
                entries.getDictionary(builder.getContext()));
  }
}

} // namespace mlir::ascend
