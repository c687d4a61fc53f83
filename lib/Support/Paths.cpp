// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The paths that users give.

#include "Paths.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include <mutex>
#include <optional>
#include <set>

namespace fs = llvm::sys::fs;

namespace mlir::ascend {

static std::mutex inputsMutex;
static std::optional<std::set<fs::UniqueID>> inputs;

std::string expandHome(llvm::StringRef path) {
  llvm::SmallString<128> expanded;
  fs::expand_tilde(path, expanded);
  return expanded.str().str();
}

void protectInputFiles() {
  std::lock_guard lock(inputsMutex);
  if (!inputs)
    inputs.emplace();
}

void noteInputFile(llvm::StringRef path) {
  std::lock_guard lock(inputsMutex);
  fs::file_status status;
  if (inputs &&
      !(path == "-" ? fs::status(fs::getStdinHandle(), status)
                    : fs::status(path, status)) &&
      fs::is_regular_file(status))
    inputs->insert(status.getUniqueID());
}

bool isInputFile(llvm::StringRef path) {
  std::lock_guard lock(inputsMutex);
  fs::UniqueID id;
  return inputs && !fs::getUniqueID(path, id) && inputs->contains(id);
}

} // namespace mlir::ascend
