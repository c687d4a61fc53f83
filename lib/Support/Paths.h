// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The paths that users give.

#ifndef ASCEND_SUPPORT_PATHS_H
#define ASCEND_SUPPORT_PATHS_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace mlir::ascend {

/// A shell leaves the `~` in `report=~/r.json` as it is.
std::string expandHome(llvm::StringRef path);

/// From now on, no output of this process replaces one of its inputs. It is for
/// programs that do one job; a library's caller may well reuse a name.
void protectInputFiles();
/// "-" is stdin.
void noteInputFile(llvm::StringRef path);
/// Whether `path` is a protected input, under any of its names.
bool isInputFile(llvm::StringRef path);

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_PATHS_H
