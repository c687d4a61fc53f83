// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the files that users ask for.

#ifndef ASCEND_SUPPORT_OUTPUTFILE_H
#define ASCEND_SUPPORT_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::ascend {

/// Writes to `path`, or with "-" to stdout. A file appears whole or not at all;
/// a link stays a link, and a device or a pipe is written to in place. The
/// error is "PATH: REASON".
llvm::Error
writeOutputFile(llvm::StringRef path,
                llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_OUTPUTFILE_H
