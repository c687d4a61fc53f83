// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells whether anybody reads a kind of remark.

#ifndef ASCEND_CONVERSION_COMMON_REMARKS_H
#define ASCEND_CONVERSION_COMMON_REMARKS_H

#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

/// mlir-opt always has a remark engine, which keeps its filters to itself. So a
/// remark is begun, and dropped before it is sent.
inline bool wantsAnalysisRemarks(Location loc, StringRef category) {
  auto probe =
      remark::analysis(loc, remark::RemarkOpts::name("").category(category));
  bool isWanted(probe);
  probe = {};
  return isWanted;
}

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_REMARKS_H
