// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of the lowering, and the pipelines that they make.

#ifndef ASCEND_CONVERSION_PASSES_H
#define ASCEND_CONVERSION_PASSES_H

#include "ascend/Conversion/Lowering.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ascend {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ascend/Conversion/Passes.h.inc"

/// The options as a user types them.
using LoweringPipelineOptions = AscendBeginLoweringPassOptions;

/// Adds the steps of import, which changes nothing the second time, and those
/// of the stages from `first` to `last`.
void buildLoweringPipeline(OpPassManager &passes,
                           const LoweringPipelineOptions &options = {},
                           Stage last = Stage::Lowered,
                           Stage first = Stage::Imported);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_PASSES_H
