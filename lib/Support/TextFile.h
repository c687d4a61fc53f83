// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the text files that users bring.

#ifndef ASCEND_SUPPORT_TEXTFILE_H
#define ASCEND_SUPPORT_TEXTFILE_H

#include "llvm/Support/JSON.h"

namespace mlir::ascend {

/// Returns the text of a file, or with "-" of stdin, as UTF-8. It may be saved
/// as UTF-8, UTF-16 or GBK, with or without a byte order mark.
llvm::Expected<std::string> readTextFile(llvm::StringRef path,
                                         uint64_t maxMebibytes);

/// The error names `path`, and the line.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text,
                                            llvm::StringRef path);

} // namespace mlir::ascend

#endif // ASCEND_SUPPORT_TEXTFILE_H
