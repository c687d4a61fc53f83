// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the table that a terminal shows.

#include "Columns.h"
#include "ascend/Report/Report.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace mlir::ascend::report {

static constexpr size_t kMaxRows = 20;

std::string toPrintable(std::string text) {
  llvm::replace_copy_if(
      text, text.begin(), [](unsigned char c) { return c < ' ' || c == 0x7f; },
      '?');
  return text;
}

std::string describeTiles(const Kernel &kernel) {
  std::vector<std::string> parts;
  for (const char *key : {"tm", "tn", "tk1", "tk0", "tq", "tkv", "tile"})
    if (auto found = kernel.tiling.find(key); found != kernel.tiling.end())
      parts.push_back(llvm::formatv("{0}:{1}", key, found->second));
  return llvm::join(parts, ",");
}

/// Only what gains something, or might have; the rest is in the report.
static void writeAdvice(const Kernel &kernel, llvm::raw_ostream &os) {
  for (const Advice &advice : kernel.advice)
    if (advice.gainUs || advice.kind == "not_tried")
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
                       describeTiles(kernel));
}

static std::string format(double us) { return llvm::formatv("{0:f2}", us); }

static std::string describeGaps(const Function &function) {
  return function.unmodelled.empty() ? ""
                                     : llvm::formatv("partial: {0} unmodelled",
                                                     function.unmodelled.size())
                                           .str();
}

static void writeKernels(const Function &function, llvm::raw_ostream &os) {

  auto getLabel = [](const Kernel &kernel) {
    return toPrintable(kernel.name) +
           (kernel.count > 1 ? " x" + std::to_string(kernel.count) : "");
  };
  size_t width = 12;
  for (const Kernel &kernel : function.kernels)
    width = std::max(width, getLabel(kernel).size());
  auto writeRow = [&](llvm::StringRef label, llvm::StringRef time,
                      llvm::StringRef roofline, llvm::StringRef rest) {
    std::string row =
        llvm::formatv("  {0} {1,10} {2,11}  {3}",
                      llvm::left_justify(label, width), time, roofline, rest);
    os << llvm::StringRef(row).rtrim() << '\n';
  };
  writeRow("kernel", "time us", "roofline us", "bound    busy  tiling");
  for (const Kernel &kernel : function.kernels)
    writeRow(getLabel(kernel), format(kernel.getTotalUs()),
             format(kernel.rooflineUs * kernel.count),
             describeBound(kernel) +
                 (kernel.slowCause.empty() ? "" : "  slow"));
  writeRow("total", format(function.getPipelineUs()),
           format(function.getRooflineUs()), describeGaps(function));
}

static void writeGroups(const Function &function, llvm::ArrayRef<Group> groups,
                        llvm::raw_ostream &os) {
  std::vector<Row> rows = {{"kernels", "count", "time us", "share",
                            "roofline us", "bound", "kind", "types", "shapes",
                            "first"}};
  auto addRow = [&](const Group &group) -> Row & {
    return rows.emplace_back(
        Row{group.name, std::to_string(group.count), format(group.us),
            llvm::formatv("{0:p1}", function.getShare(group.us)),
            format(group.rooflineUs)});
  };
  for (const Group &group : groups.take_front(kMaxRows)) {
    const Kernel &first = function.kernels[group.kernels.front()];
    llvm::append_values(addRow(group), getName(first.getBound()).str(),
                        first.kind, first.types, first.shapes,
                        llvm::sys::path::filename(first.location).str() +
                            (first.slowCause.empty() ? "" : "  slow"));
  }
  if (groups.size() > kMaxRows) {
    Group rest{llvm::formatv("{0} more", groups.size() - kMaxRows)};
    for (const Group &group : groups.drop_front(kMaxRows)) {
      rest.count += group.count;
      rest.us += group.us;
      rest.rooflineUs += group.rooflineUs;
    }
    addRow(rest);
  }
  rows.push_back({"total", "", format(function.getPipelineUs()), "",
                  format(function.getRooflineUs()), "", "", "",
                  describeGaps(function)});
  writeColumns(rows, "<>>>><<<<<", os);
}

static std::string describeTrust(const Function &function) {
  std::optional<double> error = function.getTypicalError();
  return llvm::formatv(
      "typical error: {0}; never checked against a board: {1:p0} of the time",
      error ? llvm::formatv("{0:p0}", *error).str() : "unknown",
      function.getUnvalidatedShare());
}

static void writeFunction(const Function &function, const Report &report,
                          llvm::raw_ostream &os) {
  os << '@' << toPrintable(function.name) << " on " << toPrintable(report.soc);
  if (function.ranks > 1)
    os << ", one of " << function.ranks << " cards in "
       << toPrintable(report.topology);
  os << '\n';
  std::vector<Group> groups = function.getGroups();
  if (groups.size() == function.kernels.size() && groups.size() <= kMaxRows)
    writeKernels(function, os);
  else
    writeGroups(function, groups, os);
  if (function.hasCollectives())
    os << llvm::formatv(
        "  communication: {0:f2} us exposed, {1:f2} us hidden\n",
        function.getCommunicationUs() - function.hiddenUs, function.hiddenUs);
  os << llvm::formatv("  memory: {0} of weights, {1} of arguments, {2} of "
                      "workspace\n",
                      describeBytes(function.memory.weightsBytes),
                      describeBytes(function.memory.argumentsBytes),
                      describeBytes(function.memory.workspaceBytes))
     << "  " << describeTrust(function) << '\n';
  for (const Group &group : llvm::ArrayRef(groups).take_front(kMaxRows))
    writeAdvice(function.kernels[group.kernels.front()], os);
}

void writeTable(const Report &report, llvm::raw_ostream &os) {
  for (const Function &function : report.functions)
    if (!function.isInternal)
      writeFunction(function, report, os);
  if (report.options.empty())
    return;
  os << "ascend-mlir " << getVersion() << " with";
  for (const auto &[name, value] : report.options)
    os << ' ' << name << '=' << toPrintable(value);
  os << '\n';
}

} // namespace mlir::ascend::report
