// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Points out the generated kernels that are far from what the chip can do.

#include "SlowKernels.h"
#include "Passes/Advice/SourceOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

/// A kernel is slow beyond this many times its Roofline and its launch, and the
/// slow ones of one cause matter from this share of the total on.
static constexpr double kSlowFactor = 5, kLeastShare = 0.05;

static double getSlowdown(const report::Kernel &kernel) {
  return kernel.timing.totalUs / (kernel.rooflineUs + kernel.timing.launchUs);
}

/// For each kernel, the slowdown of its problem: of all kernels in a row that
/// come from one op, or only pass on its result, as a change of layout does.
static SmallVector<double> getProblemSlowdowns(ArrayRef<report::Kernel> kernels,
                                               ArrayRef<Operation *> launches) {
  auto sources = llvm::map_to_vector(launches, [](Operation *op) {
    auto launch = dyn_cast_or_null<LaunchOp>(op);
    return launch ? findMainOp(launch) : nullptr;
  });
  SmallVector<double> slowdowns;
  while (slowdowns.size() < kernels.size()) {
    size_t first = slowdowns.size(), end = first;
    double us = 0, boundUs = 0;
    do {
      us += kernels[end].timing.totalUs;
      boundUs += kernels[end].rooflineUs + kernels[end].timing.launchUs;
    } while (++end < kernels.size() &&
             (sources[end] == sources[first] ||
              (sources[end] && kernels[end].rooflineUs == 0)));
    slowdowns.resize(end, us / boundUs);
  }
  return slowdowns;
}

/// On tensors that one core holds whole, the latency of each instruction sets
/// the time, in the best kernel too.
static bool isTooSmallToJudge(const report::Kernel &kernel, LaunchOp launch,
                              const Chip &chip) {
  return !launch->hasAttr(AscendDialect::kShortcomingAttr) &&
         kernel.timing.demand.readBytes + kernel.timing.demand.writtenBytes <
             chip.getCapacity(MemorySpace::UB);
}

/// What the emitter knew, or else what the simulation shows.
static StringRef findCause(const report::Kernel &kernel, LaunchOp launch,
                           const Chip &chip) {
  if (auto known =
          launch->getAttrOfType<StringAttr>(AscendDialect::kShortcomingAttr))
    return known;
  const sim::Timing &timing = kernel.timing;
  if (2 * kernel.cubeCores < chip.getCores(CoreKind::Cube) &&
      2 * kernel.vectorCores < chip.getCores(CoreKind::Vector))
    return "most of the cores have no part in it";
  if (2 * timing.laneUs[static_cast<unsigned>(timing.getBound())] <
      timing.totalUs - timing.launchUs)
    return "its steps are short, and each waits for the one before";
  switch (timing.getBound()) {
  case sim::Lane::Cube:
  case sim::Lane::MTE1:
    return "its matrices fill only a small part of each fractal";
  case sim::Lane::Vec:
    return "the Vector unit spends its time on casts, rearranging, and "
           "instructions that the chip lacks";
  case sim::Lane::Scalar:
    return "its instructions are so short that the scalar unit cannot issue "
           "them fast enough";
  default:
    return "its transfers have short rows, or move the same data many times";
  }
}

void markSlowKernels(report::Function &function, ArrayRef<Operation *> launches,
                     const Chip &chip, bool warns) {
  // Most functions have none, and finding each kernel's op takes time.
  if (llvm::none_of(function.kernels, [](const report::Kernel &kernel) {
        return getSlowdown(kernel) > kSlowFactor;
      }))
    return;
  llvm::MapVector<StringRef, SmallVector<size_t>> byCause;
  SmallVector<double> slowdowns =
      getProblemSlowdowns(function.kernels, launches);
  for (auto [index, kernel, op] : llvm::enumerate(function.kernels, launches))
    if (auto launch = dyn_cast_or_null<LaunchOp>(op);
        launch && launch.getOps() && !isTooSmallToJudge(kernel, launch, chip) &&
        std::min(getSlowdown(kernel), slowdowns[index]) > kSlowFactor)
      byCause[findCause(kernel, launch, chip)].push_back(index);
  for (const auto &[cause, indices] : byCause) {
    auto getUs = [&](size_t index) {
      return function.kernels[index].getTotalUs();
    };
    double share = llvm::sum_of(llvm::map_range(indices, getUs)) /
                   function.getPipelineUs();
    if (share < kLeastShare)
      continue;
    for (size_t index : indices)
      function.kernels[index].slowCause = cause;
    size_t slowest = *llvm::max_element(
        indices, [&](size_t a, size_t b) { return getUs(a) < getUs(b); });
    const report::Kernel &kernel = function.kernels[slowest];
    if (warns)
      emitWarning(findMainOp(cast<LaunchOp>(launches[slowest]))->getLoc())
          << llvm::formatv(
                 "{0} takes {1:f1} times its Roofline and launch, and {2}is "
                 "{3:p0} of the total: {4}",
                 kernel.name, getSlowdown(kernel),
                 indices.size() > 1
                     ? llvm::formatv("with {0} like it ", indices.size() - 1)
                           .str()
                     : "",
                 std::min(share, 1.0), cause)
                 .str();
  }
}

} // namespace mlir::ascend
