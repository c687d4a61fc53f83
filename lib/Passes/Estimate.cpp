// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates the latency of a module, and writes it onto its ops.

#include "ascend/Passes/Estimate.h"
#include "FunctionTimer.h"
#include "ascend/Conversion/Lowering.h"

namespace mlir::ascend {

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

FailureOr<Estimate> estimateLatency(ModuleOp module, const Chip &chip,
                                    LoweringOptions options, bool exact) {
  OwningOpRef<ModuleOp> copy = module.clone();
  markOrigins(module, *copy);
  options.skipSetup = true;
  if (failed(lowerModule(*copy, chip, options)))
    return failure();

  Estimate estimate{{chip.name}};
  DenseSet<Operation *> warned;
  WalkResult walk = copy->walk([&](func::FuncOp function) {
    auto original = cast<func::FuncOp>(findOrigin(function.getLoc()));
    bool isCalled = !function.isExternal() &&
                    !original.symbolKnownUseEmpty(original->getParentOp());
    bool isInternal =
        isCalled && (original.isPrivate() || !standsAlone(function));
    if (function.isExternal() || (isCalled && !standsAlone(function)))
      return WalkResult::advance();
    FailureOr<FunctionTimer::Result> result =
        FunctionTimer(chip, options.search.warm, exact).run(function);
    if (failed(result))
      return WalkResult::interrupt();
    // Its callers report what is missing; here it may only lack their values.
    if (isInternal && !result->unmodelled.empty())
      return WalkResult::advance();
    for (auto [op, entry] :
         llvm::zip_equal(result->unmodelled, result->function.unmodelled))
      if (warned.insert(op).second)
        emitWarning(op->getLoc())
            << entry.op
            << " is not modelled, so the total is partial: " << entry.reason;
    if (result->function.peakMemoryBytes > chip.memory.bytes)
      emitWarning(original.getLoc())
          << "@" << original.getName() << " needs "
          << llvm::formatv("{0:f1} GiB of memory, but {1} has {2:f1} GiB",
                           result->function.peakMemoryBytes / 0x1p30, chip.name,
                           chip.memory.bytes / 0x1p30)
                 .str();
    result->function.isInternal = isInternal;
    estimate.report.functions.push_back(std::move(result->function));
    estimate.functions.push_back(original);
    addCharges(estimate, result->charges);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  if (estimate.functions.empty())
    emitWarning(module.getLoc(),
                "there is no func.func with a body, so nothing is estimated");
  return estimate;
}

void annotate(ModuleOp module, const Estimate &estimate) {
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
    if (!function.unmodelled.empty())
      entries.append("partial", builder.getBoolAttr(true));
    op->setAttr(AscendDialect::kLatencyAttr,
                entries.getDictionary(builder.getContext()));
  }
}

} // namespace mlir::ascend
