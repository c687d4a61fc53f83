// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the table that a terminal shows.

#include "ascend/Report/Report.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::report {

static constexpr size_t kMaxRows = 20;

std::string toPrintable(std::string text) {
  llvm::replace_copy_if(
      text, text.begin(), [](unsigned char c) { return c < ' ' || c == 0x7f; },
      '?');
  return text;
}

static std::string describeTiling(const Kernel &kernel) {
  std::vector<std::string> parts;
  for (const char *key : {"tm", "tn", "tk1", "tk0", "tq", "tkv", "tile"})
    if (auto found = kernel.tiling.find(key); found != kernel.tiling.end())
      parts.push_back(llvm::formatv("{0}:{1}", key, found->second));
  return llvm::join(parts, ",");
}

/// Only what was found to gain something; the rest is in the report.
static void writeAdvice(llvm::ArrayRef<const Kernel *> kernels,
                        llvm::raw_ostream &os) {
  for (const Kernel *kernel : kernels)
    for (const Advice &advice : kernel->advice)
      if (advice.gainUs)
        os << toPrintable(llvm::formatv("  advice: {0}: {1}", advice.location,
                                        advice.text))
           << '\n';
}

/// The columns "bound", "busy" and "tiling".
static std::string describeBound(const Kernel &kernel) {
  if (kernel.collective)
    return "LINK           " + toPrintable(kernel.collective->algorithm);
  const sim::Timing &timing = kernel.timing;
  double busy = timing.totalUs > 0
                    ? timing.laneUs[static_cast<unsigned>(timing.getBound())] /
                          timing.totalUs
                    : 0;
  return llvm::formatv("{0,-8} {1,4:p0}  {2}", getName(timing.getBound()), busy,
                       describeTiling(kernel));
}

static void writeFunction(const Function &function, const Report &report,
                          llvm::raw_ostream &os) {
  std::vector<const Kernel *> shown;
  llvm::append_range(shown, llvm::make_pointer_range(function.kernels));
  shown = findSlowest(std::move(shown), kMaxRows);

  auto getLabel = [](const Kernel *kernel) {
    return toPrintable(kernel->name) +
           (kernel->count > 1 ? " x" + std::to_string(kernel->count) : "");
  };
  size_t width = 12;
  for (const Kernel *kernel : shown)
    width = std::max(width, getLabel(kernel).size());
  auto writeRow = [&](llvm::StringRef label, llvm::StringRef time,
                      llvm::StringRef roofline, llvm::StringRef rest) {
    std::string row =
        llvm::formatv("  {0} {1,10} {2,11}  {3}",
                      llvm::left_justify(label, width), time, roofline, rest);
    os << llvm::StringRef(row).rtrim() << '\n';
  };
  auto format = [](double us) { return llvm::formatv("{0:f2}", us).str(); };

  os << '@' << toPrintable(function.name) << " on " << toPrintable(report.soc);
  if (function.ranks > 1)
    os << ", one of " << function.ranks << " cards in "
       << toPrintable(report.topology);
  os << '\n';
  writeRow("kernel", "time us", "roofline us", "bound    busy  tiling");
  double rest = function.getPipelineUs() + function.hiddenUs;
  for (const Kernel *kernel : shown) {
    writeRow(getLabel(kernel), format(kernel->getTotalUs()),
             format(kernel->rooflineUs * kernel->count),
             describeBound(*kernel) +
                 (kernel->slowCause.empty() ? "" : "  slow"));
    rest -= kernel->getTotalUs();
  }
  if (shown.size() < function.kernels.size())
    writeRow(
        llvm::formatv("{0} more", function.kernels.size() - shown.size()).str(),
        format(rest), "", "");
  writeRow(
      "total", format(function.getPipelineUs()),
      format(function.getRooflineUs()),
      function.unmodelled.empty()
          ? ""
          : llvm::formatv("partial: {0} unmodelled", function.unmodelled.size())
                .str());
  if (function.hasCollectives())
    os << llvm::formatv("  communication: {0:f2} us exposed, {1:f2} us hidden; "
                        "memory: {2:f1} MiB on each card\n",
                        function.getCommunicationUs() - function.hiddenUs,
                        function.hiddenUs, function.peakMemoryBytes / 0x1p20);
  writeAdvice(shown, os);
}

void writeTable(const Report &report, llvm::raw_ostream &os) {
  for (const Function &function : report.functions)
    if (!function.isInternal)
      writeFunction(function, report, os);
}

} // namespace mlir::ascend::report
