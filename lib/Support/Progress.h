// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shows on a terminal how far long work has come.

#ifndef ASCEND_SUPPORT_PROGRESS_H
#define ASCEND_SUPPORT_PROGRESS_H

#include "llvm/ADT/StringRef.h"
#include <atomic>

namespace mlir::ascend {

/// For programs only, since a library must not write to its host's terminal.
void showProgressOnTerminal();

/// A piece of work, for as long as it lives. Once there has been such work for
/// a second, one line on stderr names the oldest and the newest piece.
class Progress {
public:
  /// `total` is the number of its steps, or zero if that is not known.
  explicit Progress(llvm::StringLiteral activity, size_t total = 0);
  ~Progress();

  /// May be called from any thread.
  void advance() { ++done; }
  std::string describe() const;

private:
  llvm::StringLiteral activity;
  size_t total;
  std::atomic<size_t> done = 0;
};

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_PROGRESS_H
