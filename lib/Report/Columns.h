// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lines up the cells of a table for a terminal.

#ifndef ASCEND_REPORT_COLUMNS_H
#define ASCEND_REPORT_COLUMNS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"
#include <string>
#include <vector>

namespace mlir::ascend::report {

using Row = std::vector<std::string>;

/// `sides` has '<' or '>' for each column. A row may end early.
void writeColumns(llvm::ArrayRef<Row> rows, llvm::StringRef sides,
                  llvm::raw_ostream &os);

/// Such as "12.5 GiB".
std::string describeBytes(double bytes);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_COLUMNS_H
