// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lines up the cells of a table for a terminal.

#include "Columns.h"
#include "ascend/Report/Report.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::report {

void writeColumns(llvm::ArrayRef<Row> rows, llvm::StringRef sides,
                  llvm::raw_ostream &os) {
  std::vector<size_t> widths(sides.size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip(widths, row))
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    std::string line;
    for (auto [side, width, cell] : llvm::zip(sides, widths, row)) {
      std::string gap(width - cell.size(), ' ');
      line += "  " + (side == '<' ? cell + gap : gap + cell);
    }
    os << toPrintable(llvm::StringRef(line).rtrim().str()) << '\n';
  }
}

std::string describeBytes(double bytes) {
  auto [unit, name] = bytes >= 0x1p30   ? std::pair(0x1p30, "GiB")
                      : bytes >= 0x1p20 ? std::pair(0x1p20, "MiB")
                                        : std::pair(0x1p10, "KiB");
  return llvm::formatv("{0:f1} {1}", bytes / unit, name);
}

} // namespace mlir::ascend::report
