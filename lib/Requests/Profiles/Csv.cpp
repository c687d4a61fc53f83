// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads CSV as profilers and spreadsheets write it.

#include "Csv.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::request {

/// Whether the quote that starts `text` is closed: on its line, or later, at
/// the end of a cell and before a row's worth of separators. Else a later row's
/// quote would close it. `ends` starts with the separator.
static bool isClosed(StringRef text, StringRef ends, size_t columns) {
  size_t quote = 0;
  while ((quote = text.find('"', quote + 1)) != StringRef::npos &&
         text.substr(quote + 1).starts_with('"'))
    ++quote;
  if (quote == StringRef::npos)
    return false;
  StringRef rest = text.substr(quote + 1).ltrim(' ');
  StringRef inside = text.take_front(quote);
  return inside.find_first_of("\r\n") == StringRef::npos ||
         ((rest.empty() || ends.contains(rest.front())) &&
          inside.count(ends.front()) + 1 < columns);
}

/// Takes one cell off `text`, up to the character that ends it.
static std::string takeCell(StringRef &text, StringRef ends, size_t columns,
                            CsvRow &row) {
  std::string cell;
  if (text.ltrim(' ').starts_with('"')) {
    text = text.ltrim(' ');
    if (!isClosed(text, ends, columns)) {
      row.hasOpenQuote = true;
      StringRef line = text.take_front(text.find_first_of("\r\n"));
      text = text.drop_front(line.size());
      return line.str();
    }
    // A quote that is doubled stands for itself.
    for (bool isFirst = true; text.consume_front("\""); isFirst = false) {
      auto [inside, rest] = text.split('"');
      cell += (isFirst ? "" : "\"") + inside.str();
      text = rest;
    }
  }
  StringRef bare = text.take_front(text.find_first_of(ends));
  text = text.drop_front(bare.size());
  return StringRef(cell + bare.str()).trim().str();
}

void forEachCsvRow(StringRef text, char separator,
                   function_ref<bool(const CsvRow &)> visit) {
  const char ends[] = {separator, '\r', '\n'};
  // The most cells in a row so far.
  std::optional<size_t> columns;
  for (CsvRow row{1}; !text.empty(); row = {row.line}) {
    const char *start = text.data();
    size_t before = text.size();
    do
      row.cells.push_back(takeCell(text, StringRef(ends, std::size(ends)),
                                   columns.value_or(SIZE_MAX), row));
    while (text.consume_front(StringRef(&separator, 1)));
    if (row.cells.size() > 1)
      columns = std::max(columns.value_or(0), row.cells.size());
    size_t breaks = StringRef(start, before - text.size()).count('\n');
    text.consume_front("\r");
    text.consume_front("\n");
    if (llvm::any_of(row.cells, [](StringRef cell) { return !cell.empty(); }) &&
        !visit(row))
      return;
    row.line += breaks + 1;
  }
}

} // namespace mlir::ascend::request
