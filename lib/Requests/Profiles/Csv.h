// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads CSV as profilers and spreadsheets write it.

#ifndef ASCEND_REQUESTS_PROFILES_CSV_H
#define ASCEND_REQUESTS_PROFILES_CSV_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"
#include <vector>

namespace mlir::ascend::request {

struct CsvRow {
  /// Where it starts, from 1.
  size_t line = 0;
  /// Without their quotes, and without spaces around them.
  std::vector<std::string> cells;
  /// A quote in it is never closed, so it was taken to end with its line.
  bool hasOpenQuote = false;
};

/// Calls `visit` on each row that is not empty, until it returns false.
void forEachCsvRow(StringRef text, char separator,
                   function_ref<bool(const CsvRow &)> visit);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_PROFILES_CSV_H
