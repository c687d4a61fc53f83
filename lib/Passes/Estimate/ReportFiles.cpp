// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The files that the estimate pass writes.

#include "ReportFiles.h"
#include "Report/Profile.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "llvm/Support/CommandLine.h"
#include <map>

namespace mlir::ascend {

static bool splitsInputFile() {
  llvm::cl::Option *option =
      llvm::cl::getRegisteredOptions().lookup("split-input-file");
  return option && option->getNumOccurrences();
}

/// Whether the pass, being nested, also runs on a module beside `module`.
static bool hasSiblings(ModuleOp module) {
  for (Operation *op = module; op->getParentOp(); op = op->getParentOp())
    if (llvm::any_of(*op->getBlock(), [&](Operation &other) {
          return &other != op && other.getName() == op->getName();
        }))
      return true;
  return false;
}

/// The driver makes new passes for each part, and runs them one after another,
/// so the earlier reports are the process's.
static LogicalResult addEarlierParts(ModuleOp module, report::Report &report,
                                     const Twine &key) {
  static std::map<std::string, report::Report> earlier;
  auto [entry, isNew] = earlier.try_emplace(key.str(), report);
  report::Report &all = entry->second;
  if (isNew)
    return success();
  if (all.soc != report.soc ||
      (all.topology != report.topology && !all.topology.empty() &&
       !report.topology.empty()))
    return emitError(module.getLoc(),
                     "one report is for one chip and topology, but an earlier "
                     "part of the file has others; estimate this part alone");
  all.topology = std::max(all.topology, report.topology);
  llvm::append_range(all.functions, report.functions);
  llvm::append_range(all.warnings, report.warnings);
  llvm::append_range(all.notes, report.notes);
  report = all;
  return success();
}

LogicalResult writeReportFiles(ModuleOp module, report::Report report,
                               const Chip &chip, StringRef reportPath,
                               StringRef profileFolder) {
  if (reportPath.empty() && profileFolder.empty())
    return success();
  if (reportPath != "-" || !profileFolder.empty()) {
    if (hasSiblings(module))
      return emitError(module.getLoc(),
                       "the modules beside this one would overwrite its "
                       "report; run the pass on the module around them");
    if (splitsInputFile() &&
        failed(
            addEarlierParts(module, report, reportPath + "\n" + profileFolder)))
      return failure();
  }
  if (auto source = module.getLoc()->findInstanceOf<FileLineColLoc>())
    noteInputFile(source.getFilename());
  if (!profileFolder.empty())
    if (llvm::Error error = writeProfile(report, chip, profileFolder))
      return emitError(module.getLoc(), llvm::toString(std::move(error)));
  if (!reportPath.empty())
    if (llvm::Error error = writeOutputFile(
            reportPath, [&](raw_ostream &os) { writeJson(report, os); }))
      return emitError(module.getLoc(), "cannot write the report: " +
                                            llvm::toString(std::move(error)));
  return success();
}

} // namespace mlir::ascend
