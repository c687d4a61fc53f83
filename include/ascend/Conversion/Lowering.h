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

/// Runs the stages from `first` to `last`; import, which changes nothing the
/// second time, always runs. An op that cannot be lowered stays, with the
/// reason in `ascend.unmodelled`. Tile programs that are there already are left
/// alone.
LogicalResult lowerModule(ModuleOp module, const Chip &chip,
                          const LoweringOptions &options,
                          Stage last = Stage::Lowered,
                          Stage first = Stage::Imported);

/// The dialects whose ops the lowering creates.
void registerLoweringDialects(DialectRegistry &registry);
/// Lets upstream's partitioner shard reshapes, slices, pads and concatenations.
void registerShardingModels(DialectRegistry &registry);
/// Loads them, for a caller that is not a pass.
void loadLoweringDialects(MLIRContext &context);

/// Applies `shapes` and `weights`. Fails on an argument that stays dynamic.
LogicalResult applyArgumentOptions(ModuleOp module,
                                   const LoweringOptions &options);

/// Makes a function with sharding annotations one for a single card. They are
/// moved into `removed`, without their operands.
void removeSharding(func::FuncOp function, Block &removed);

/// The kernel that a tiling is meant for: the one on the Cube unit, if any.
KernelOp findMainKernel(ModuleOp module);

/// Whether a function is run from outside its module.
bool isEntryPoint(func::FuncOp function);

/// Makes every `from` float in the module a `to`, constants included.
void changeFloatType(ModuleOp module, FloatType from, FloatType to);

/// Makes the module's signed and unsigned integers signless, as `arith` has
/// them. Says whether any tensor had such.
bool dropIntegerSigns(ModuleOp module);

/// Computes both sides of each `scf.if` in a linalg body, and selects.
void flattenBranches(func::FuncOp function);

/// Rewrites complex values as their real and imaginary parts. An argument or a
/// result gets a last dimension of size 2. Says whether there were any.
bool splitComplexValues(func::FuncOp function);

/// Gives each op of `copy`, a clone of `original`, a location that leads back
/// to its counterpart through all later rewrites.
void markOrigins(Operation *original, Operation *copy);

/// The original op that a location leads back to. For an op that was inlined,
/// `outermost` picks the call, else the op in the callee.
Operation *findOrigin(Location loc, bool outermost = true);

/// The ops that a generated launch was made from, each with its share of the
/// time.
SmallVector<std::pair<Location, double>> getShares(Location launch);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOWERING_H
