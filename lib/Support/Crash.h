// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Contains the crashes of code that is not ours.

#ifndef ASCEND_SUPPORT_CRASH_H
#define ASCEND_SUPPORT_CRASH_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::ascend {

/// Says whether `action` came to its end. After a crash, what it had allocated
/// is lost. Threads that it starts are not covered.
bool runSafely(llvm::function_ref<void()> action);

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_CRASH_H
