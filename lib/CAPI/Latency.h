// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A function's totals, as the C API gives them.

#ifndef ASCEND_LIB_CAPI_LATENCY_H
#define ASCEND_LIB_CAPI_LATENCY_H

#include "ascend-c/Ascend.h"
#include "ascend/Report/Report.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

namespace mlir::ascend {

inline AscendLatency describeTotals(Operation *op,
                                    const report::Function &function) {
  return {wrap(op),
          function.getPipelineUs(),
          function.getRooflineUs(),
          wrap(getName(function.getBound())),
          0,
          std::ssize(function.unmodelled)};
}

} // namespace mlir::ascend

#endif // ASCEND_LIB_CAPI_LATENCY_H
