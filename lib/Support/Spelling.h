// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Helpers for messages about what a user typed.

#ifndef ASCEND_SUPPORT_SPELLING_H
#define ASCEND_SUPPORT_SPELLING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include <string>

namespace mlir::ascend {

/// The candidate that takes the fewest edits to reach from `typed`.
inline std::string findNearest(llvm::StringRef typed,
                               llvm::ArrayRef<std::string> candidates) {
  return *llvm::min_element(candidates,
                            [&](llvm::StringRef a, llvm::StringRef b) {
                              return a.edit_distance_insensitive(typed) <
                                     b.edit_distance_insensitive(typed);
                            });
}

template <typename... Args>
llvm::Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_SPELLING_H
