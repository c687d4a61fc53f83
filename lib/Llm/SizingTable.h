// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the terminal and the page both show of sizings.

#ifndef ASCEND_LLM_SIZINGTABLE_H
#define ASCEND_LLM_SIZINGTABLE_H

#include "Report/Columns.h"
#include "Sizing.h"

namespace mlir::ascend::llm {

inline constexpr llvm::StringLiteral kHostNote =
    "The host's time is left out: scheduling, tokenising, and launches that a "
    "captured graph does not hide.";

/// Such as "qwen3, 36 layers in bf16".
std::string describe(const Model &model);
/// A header, and a row for each sizing.
std::vector<report::Row> tabulate(llvm::ArrayRef<Sizing> sizings);

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_SIZINGTABLE_H
