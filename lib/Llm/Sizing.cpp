// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds a model's steps, and estimates them like any program.

#include "Sizing.h"
#include "Decoder.h"
#include "Support/Progress.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Passes.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/ThreadPool.h"

namespace mlir::ascend::llm {

std::string Step::getName() const {
  return llvm::join_items('-', kPhaseNames[llvm::to_underlying(phase)],
                          kKernelsNames[llvm::to_underlying(kernels)]);
}

std::map<std::string, double> Step::getTimeByKind() const {
  std::map<std::string, double> times;
  for (const report::Kernel &kernel : getFunction().kernels)
    if (!kernel.collective)
      times[kernel.measuredKind.empty() ? kOtherKind.str()
                                        : kernel.measuredKind] +=
          kernel.getTotalUs();
  return times;
}

const Step *Sizing::find(Phase phase, Kernels kernels) const {
  auto found = llvm::find_if(steps, [&](const Step &step) {
    return step.phase == phase && step.kernels == kernels;
  });
  return found == steps.end() || !error.empty() ? nullptr : &*found;
}

Memory Sizing::getMemory() const {
  Memory memory;
  for (const Step &step : steps) {
    if (step.kernels != Kernels::Vendor)
      continue;
    const report::Memory &own = step.getFunction().memory;
    memory.weightBytes = std::max(memory.weightBytes, step.weightBytes);
    memory.cacheBytes = std::max(memory.cacheBytes, step.cacheBytes);
    memory.workspaceBytes =
        std::max(memory.workspaceBytes,
                 own.workspaceBytes +
                     std::max(0.0, own.argumentsBytes - step.cacheBytes));
  }
  // Both the cache and the workspace grow with the batch.
  double room = chip.memory.bytes - memory.weightBytes,
         needed = memory.cacheBytes + memory.workspaceBytes;
  memory.fits = needed <= room;
  memory.maxBatch = std::max(0.0, room * deployment.batch / needed);
  return memory;
}

double Sizing::getTokensPerSecond(const Step &step) const {
  return 1e6 * deployment.dp * deployment.batch *
         deployment.getQueries(step.phase) / step.getTotalUs();
}

static OwningOpRef<ModuleOp> build(const Model &model,
                                   const Deployment &deployment, Step &step,
                                   MLIRContext &context,
                                   request::Problems &problems) {
  Builder builder(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  Operation *op = module->getOperation();
  op->setAttr(AscendDialect::kFormatAttr,
              builder.getI64IntegerAttr(AscendDialect::kFormatVersion));
  op->setAttr(AscendDialect::kTargetAttr,
              builder.getStringAttr(deployment.soc));
  if (deployment.getRanks() > 1)
    op->setAttr(AscendDialect::kRanksAttr,
                builder.getI64IntegerAttr(deployment.getRanks()));
  if (!deployment.topology.empty())
    op->setAttr(AscendDialect::kTopologyAttr,
                builder.getStringAttr(deployment.topology));
  Graph graph(*module, kPhaseNames[llvm::to_underlying(step.phase)],
              /*keepsKernels=*/step.kernels == Kernels::Vendor, problems);
  Decoder(model, deployment, step.phase, graph, &context).build();
  step.weightBytes = graph.getWeightBytes();
  step.cacheBytes = graph.getCacheBytes();
  return module;
}

/// Gives the step's error, or its warnings.
static request::Answer estimate(const Model &model, const Sizing &sizing,
                                Step &step, const SizingOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  loadLoweringDialects(context);
  request::Answer answer;
  request::Problems problems(answer);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    auto name = diagnostic.getLocation()->findInstanceOf<NameLoc>();
    std::string place = name ? name.getName().str() : step.getName();
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      problems.fail(place, "{0}", diagnostic.str());
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      problems.warn(place, "{0}", diagnostic.str());
  });
  OwningOpRef<ModuleOp> module =
      build(model, sizing.deployment, step, context, problems);
  if (problems.hasFailed() || failed(verify(*module)))
    return answer;

  bool isVendor = step.kernels == Kernels::Vendor;
  if (options.onlyPrints) {
    llvm::raw_string_ostream(step.ir)
        << "// " << step.getName() << ": ascend-opt --estimate-latency"
        << (isVendor ? "=\"fuse=vendor tiling=vendor\"" : "") << '\n'
        << *module.get() << '\n';
    return answer;
  }
  FailureOr<Estimate> result =
      estimateLatency(*module, sizing.chip,
                      {.fuse = isVendor ? Fusion::Vendor : Fusion::Best,
                       .search = {.vendor = isVendor}},
                      {.advice = options.profiles,
                       .profile = options.profiles,
                       .warnsOfSlowKernels = false,
                       .warnsOfMemory = false,
                       .libraryTilings = options.profiles});
  if (failed(result))
    return answer;
  step.report = std::move(result->report);
  for (const report::Unmodelled &op : step.getFunction().unmodelled)
    problems.fail(op.location, "it cannot be modelled: {0}", op.reason);
  return answer;
}

static void gather(const Model &model, Sizing &sizing,
                   ArrayRef<request::Answer> answers) {
  SetVector<StringRef> warnings;
  for (const request::Answer &answer : answers) {
    sizing.error = sizing.error.empty() ? answer.error : sizing.error;
    warnings.insert_range(answer.warnings);
    warnings.insert_range(answer.guesses);
  }
  if (!sizing.error.empty())
    return;
  sizing.warnings.assign(warnings.begin(), warnings.end());
  for (const Step &step : sizing.steps)
    if (int64_t keys = sizing.deployment.getKeys(step.phase);
        step.kernels == Kernels::Vendor && model.positions &&
        keys > model.positions)
      sizing.warnings.push_back(llvm::formatv(
          "{0} tokens are more than the {1} of max_position_embeddings", keys,
          model.positions));
}

void size(const Model &model, MutableArrayRef<Sizing> sizings,
          const SizingOptions &options) {
  size_t steps = 0;
  std::vector<std::vector<request::Answer>> answers;
  for (Sizing &sizing : sizings) {
    sizing.error = llvm::toString(sizing.deployment.check(model));
    for (Phase phase : {Phase::Prefill, Phase::Decode})
      for (Kernels kernels : {Kernels::Vendor, Kernels::Best})
        if (sizing.error.empty() && sizing.deployment.has(phase))
          sizing.steps.push_back({phase, kernels});
    answers.emplace_back(sizing.steps.size());
    steps += sizing.steps.size();
  }
  Progress progress("estimating", steps);
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(
      std::min<size_t>(options.threads, std::max<size_t>(steps, 1))));
  for (auto [sizing, own] : llvm::zip_equal(sizings, answers))
    for (auto [step, answer] : llvm::zip_equal(sizing.steps, own))
      pool.async([&, &sizing = sizing, &step = step, &answer = answer] {
        answer = estimate(model, sizing, step, options);
        progress.advance();
      });
  pool.wait();
  for (auto [sizing, own] : llvm::zip_equal(sizings, answers))
    gather(model, sizing, own);
}

} // namespace mlir::ascend::llm
