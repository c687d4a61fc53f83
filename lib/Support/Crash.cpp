// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Contains the crashes of code that is not ours.

#include "Crash.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include <mutex>

namespace mlir::ascend {

bool runSafely(llvm::function_ref<void()> action) {
  // The signal handlers are the process's, so they stay only while needed.
  static std::mutex mutex;
  static int running = 0;
  if (std::lock_guard lock(mutex); running++ == 0)
    llvm::CrashRecoveryContext::Enable();
  bool survived = llvm::CrashRecoveryContext().RunSafely(action);
  if (std::lock_guard lock(mutex); --running == 0)
    llvm::CrashRecoveryContext::Disable();
  return survived;
}

} // namespace mlir::ascend
