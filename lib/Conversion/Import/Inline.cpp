// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Inlines the calls of functions on tensors.

#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Transforms/TileTransforms.h"

namespace mlir::ascend {

#define GEN_PASS_DEF_ASCENDINLINEPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendInlinePass
    : WithOptions<impl::AscendInlinePassBase<AscendInlinePass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module,
                            ArrayRef<func::FuncOp> functions) override {
    if (double added = countInlinedOps(functions); added > kMaxInlinedOps)
      return emitError(module.getLoc())
             << llvm::formatv("inlining the calls would add {0:e1} ops, and "
                              "the limit is {1:N}; put repeated calls into an "
                              "scf.for, or estimate a part of the model",
                              added, kMaxInlinedOps)
                    .str();
    for (func::FuncOp function : functions) {
      inlineCalls(function);
      warnOfDeadWork(function);
    }
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
