// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lays out the folder of a profile.

#include "Profile.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "Timeline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace mlir::ascend::report {

using llvm::StringRef;
namespace fs = llvm::sys::fs;

static constexpr size_t kMaxListedKernels = 1024, kMaxFolders = 64;
static constexpr llvm::StringLiteral kJsonFile = "report.json",
                                     kTraceFile = "trace.json",
                                     kPageFile = "report.html";
/// In the order of ProfilerFile.
static constexpr llvm::StringLiteral kProfilerFiles[] = {
    "OpBasicInfo.csv", "PipeUtilization.csv", "Memory.csv", "L2Cache.csv"};

static llvm::Error
writeFile(const std::string &folder, StringRef name,
          llvm::function_ref<void(llvm::raw_ostream &)> write) {
  if (std::error_code failure = fs::create_directories(folder))
    return makeError("cannot write {0}/{1}: {2}", folder, name,
                     failure.message());
  llvm::Error error = writeOutputFile(folder + "/" + name.str(), write);
  return error ? makeError("cannot write {0}", toString(std::move(error)))
               : llvm::Error::success();
}

static llvm::Error writeProfilerFiles(const std::string &folder,
                                      llvm::ArrayRef<const Kernel *> kernels,
                                      const Chip &chip) {
  for (auto [file, name] : llvm::enumerate(kProfilerFiles))
    if (llvm::Error error = writeFile(folder, name, [&](llvm::raw_ostream &os) {
          writeProfilerFile(static_cast<ProfilerFile>(file), kernels, chip, os);
        }))
      return error;
  return llvm::Error::success();
}

static std::vector<std::string> listFolders(StringRef folder) {
  std::error_code failure;
  std::vector<std::string> children;
  for (fs::directory_iterator entry(folder, failure, /*follow_symlinks=*/false),
       end;
       !failure && entry != end; entry.increment(failure))
    if (entry->type() == fs::file_type::directory_file)
      children.push_back(entry->path());
  return children;
}

static void removeOutput(const std::string &path) {
  if (!isInputFile(path))
    std::ignore = fs::remove(path);
}

/// Removes our files from the folders of an earlier profile's kernels, and the
/// folders that this empties.
static void removeStaleFiles(const std::string &folder, int depth) {
  if (depth > 0)
    for (const std::string &child : listFolders(folder))
      removeStaleFiles(child, depth - 1);
  else
    for (StringRef name : kProfilerFiles)
      removeOutput(folder + "/" + name.str());
  std::ignore = fs::remove(folder);
}

static void removeKernelFolders(const std::string &profile) {
  if (std::string nested = profile + "/device0"; fs::is_directory(nested))
    removeStaleFiles(nested, /*depth=*/2);
}

void removeProfiles(StringRef folder, StringRef prefix) {
  for (const std::string &child : listFolders(expandHome(folder))) {
    StringRef name = llvm::sys::path::filename(child);
    if (!name.consume_front(prefix) || name.empty() ||
        !llvm::all_of(name, llvm::isDigit) ||
        !fs::exists(child + "/" + kPageFile))
      continue;
    removeKernelFolders(child);
    for (StringRef file : {kJsonFile, kTraceFile, kPageFile})
      removeOutput(child + "/" + file.str());
    removeStaleFiles(child, /*depth=*/0);
  }
}

static std::string toFolderName(StringRef name) {
  std::string safe = name.take_front(100).str();
  llvm::replace_copy_if(
      safe, safe.begin(), [](char c) { return !llvm::isAlnum(c); }, '_');
  return safe.empty() ? "_" : safe;
}

llvm::Error writeProfile(const Report &report, const Chip &chip,
                         StringRef given) {
  std::string folder = expandHome(given), nested = folder + "/device0";
  if (fs::exists(folder + "/" + kPageFile))
    removeKernelFolders(folder);

  using Writer = std::function<void(llvm::raw_ostream &)>;
  for (const auto &[name, write] :
       {std::pair<StringRef, Writer>(
            kJsonFile, [&](llvm::raw_ostream &os) { writeJson(report, os); }),
        {kTraceFile, [&](llvm::raw_ostream &os) { writeTrace(report, os); }},
        {kPageFile,
         [&](llvm::raw_ostream &os) { writeHtml(report, chip, os); }}})
    if (llvm::Error error = writeFile(folder, name, write))
      return error;

  std::vector<const Kernel *> kernels;
  for (const Function &function : report.functions)
    for (const Kernel &kernel : function.kernels)
      if (!function.isInternal && !kernel.collective)
        kernels.push_back(&kernel);
  if (llvm::Error error = writeProfilerFiles(
          folder, findSlowest(kernels, kMaxListedKernels), chip))
    return error;
  llvm::StringMap<int> sequences;
  for (const Kernel *kernel :
       findSlowest(kernels, kernels.size() > 1 ? kMaxFolders : 0)) {
    std::string name = toFolderName(kernel->name);
    if (llvm::Error error = writeProfilerFiles(
            llvm::formatv("{0}/{1}/{2}", nested, name, sequences[name]++),
            kernel, chip))
      return error;
  }
  return llvm::Error::success();
}

} // namespace mlir::ascend::report
