// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stages from upstream's tensor ops to tile programs.

#ifndef ASCEND_CONVERSION_LOWERING_H
#define ASCEND_CONVERSION_LOWERING_H

#include "ascend/Conversion/Options.h"
#include "ascend/Dialect/Ascend.h"
#include "ascend/Target/Chip.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

enum class Stage : uint8_t {
  /// Calls are inlined, sizes are static, and contractions are `ascend.matmul`.
  Imported,
  /// Convolutions and weights are in the layouts that the Cube unit reads.
  LaidOut,
  /// Ops are grouped into `ascend.kernel`s.
  Fused,
  /// Each kernel has its tiling.
  Tiled,
  /// Kernels are launches on buffers.
  Lowered
};

/// Runs the steps up to `last`, with a chip and options that need not have
/// names. An op that cannot be lowered stays, with the reason in
/// `ascend.unmodelled`. Tile programs that are there already are only expanded
/// into the chip's instructions.
LogicalResult lowerModule(ModuleOp module, const Chip &chip,
                          const LoweringOptions &options,
                          Stage last = Stage::Lowered);

/// The dialects whose ops the lowering creates.
void registerLoweringDialects(DialectRegistry &registry);
/// Lets upstream's partitioner shard reshapes, slices, pads and concatenations.
void registerShardingModels(DialectRegistry &registry);
/// Loads them, for a caller that is not a pass.
void loadLoweringDialects(MLIRContext &context);

/// The kernel that a tiling is meant for: the one on the Cube unit, if any.
KernelOp findMainKernel(ModuleOp module);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOWERING_H
