// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives kernels their advice and their timelines.

#include "Profiler.h"
#include "Passes/Advice/SourceOps.h"
#include "Report/Timeline.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

Profiler::Entry Profiler::examine(const TimedLaunch &timed) {
  LaunchOp launch = timed.launch;
  auto [entry, isNew] = kinds.try_emplace(
      {isGenerated(launch) ? launch.getTilingAttr().getAsOpaquePointer()
                           : launch.getOperation(),
       launch.getOpsAttr().getAsOpaquePointer(), timed.timing.totalUs,
       timed.timing.executed});
  Kind &kind = entry->second;
  if (isNew && advises) {
    kind.findings = diagnose(timed);
    if (timed.timing.simulated <= kMaxRetimed)
      llvm::append_range(kind.findings, tryChanges(timed));
  }
  if (isNew && keepsTimelines) {
    kind.kernel = timed.kernel;
    kind.l2 = timed.l2;
  }
  return {launch, &kind};
}

void Profiler::advise(const Entry &entry, report::Kernel &kernel,
                      bool remarks) const {
  for (const Finding &finding : entry.kind->findings) {
    Operation *op = finding.op && !isGenerated(entry.launch)
                        ? getSourceOp(finding.op)
                        : findMainOp(entry.launch);
    kernel.advice.push_back({finding.kind, finding.text,
                             op->getName().getStringRef().str(),
                             describeLocation(op->getLoc()), finding.gainUs});
    if (remarks)
      remark::analysis(
          op->getLoc(),
          remark::RemarkOpts::name(finding.kind).category("ascend-advice"))
          << remark::reason("{0}: {1}", kernel.name, finding.text);
  }
}

void Profiler::addTimelines(
    ArrayRef<std::pair<Entry, report::Kernel *>> kernels) const {
  constexpr size_t mostTimelines = 16, allSpans = 100'000;
  constexpr double allUnfolded = 1.5e6;
  struct Candidate {
    Entry entry;
    report::Kernel *first;
    double us = 0;
  };
  // Equal kernels differ at most in what they find in L2, so one stands for
  // all.
  using Work = std::tuple<StringRef, StringRef, StringRef, StringRef, uint64_t>;
  llvm::MapVector<Work, Candidate> byKind;
  for (auto [entry, kernel] : kernels)
    if (entry.kind->kernel)
      byKind
          .try_emplace({report::getStem(kernel->name), kernel->kind,
                        kernel->shapes, kernel->types,
                        llvm::bit_cast<uint64_t>(kernel->timing.executed)},
                       Candidate{entry, kernel})
          .first->second.us += kernel->getTotalUs();
  auto chosen = llvm::to_vector(byKind.values());
  llvm::stable_sort(chosen, [](const Candidate &a, const Candidate &b) {
    return a.us > b.us;
  });
  chosen.truncate(std::min(chosen.size(), mostTimelines));

  for (const Candidate &candidate : chosen) {
    const KernelProgram &kernel = *candidate.entry.kind->kernel;
    auto describe = [&](sim::Origin origin) -> report::Timeline::Instruction {
      Operation *op = kernel.getOp(origin);
      return {op->getName().stripDialect().str(),
              describeLocation((isGenerated(candidate.entry.launch)
                                    ? findMainOp(candidate.entry.launch)
                                    : op)
                                   ->getLoc())};
    };
    candidate.first->timeline =
        std::make_shared<report::Timeline>(report::recordTimeline(
            kernel.program, chip, candidate.entry.kind->l2,
            candidate.first->timing,
            {allUnfolded / chosen.size(), allSpans / chosen.size()}, describe));
  }
}

} // namespace mlir::ascend
