// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sets two JSON reports side by side.

#ifndef ASCEND_REPORT_COMPARE_H
#define ASCEND_REPORT_COMPARE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::ascend::report {

struct ReportFile {
  /// For errors.
  llvm::StringRef name;
  llvm::StringRef text;
};

/// Writes a table, or JSON, kernel by kernel and pipe by pipe. Writes nothing
/// if it fails.
llvm::Error compareReports(ReportFile before, ReportFile after, bool asJson,
                           llvm::raw_ostream &os);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_COMPARE_H
