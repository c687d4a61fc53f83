// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The base of the steps of the lowering.

#ifndef ASCEND_CONVERSION_COMMON_LOWERINGSTEP_H
#define ASCEND_CONVERSION_COMMON_LOWERINGSTEP_H

#include "ConfiguredPass.h"
#include "ascend/Conversion/Passes.h"

namespace mlir::ascend {

/// Runs on the functions with work on tensors, in nested modules too, and
/// leaves tile programs alone. A step that takes `soc` records its chip, and
/// `chip` lacks the paths that `direct` rules out.
class LoweringStep : public ConfiguredPass {
protected:
  using ConfiguredPass::ConfiguredPass;

  /// A step overrides one of these two.
  virtual LogicalResult runOnModule(ModuleOp module,
                                    ArrayRef<func::FuncOp> functions);
  virtual LogicalResult runOnFunction(func::FuncOp) { return success(); }

  /// Tells, in a remark and a note, how a type that the chip lacks is computed.
  void noteLackingType(Location loc, StringRef replacement);

private:
  LogicalResult runConfigured() final;
  LogicalResult runInnermostFirst(ModuleOp module);

  SetVector<StringRef> noted;
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_LOWERINGSTEP_H
