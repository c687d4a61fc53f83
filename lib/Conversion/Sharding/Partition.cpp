// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs upstream's partitioner. That takes its preconditions for granted, so
// they are checked or met here.

#include "Analysis/TensorOps.h"
#include "Annotations.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/Grids.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Import/Import.h"
#include "Sharding.h"
#include "ShardingModels.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Shard/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

using shard::ShardingOp;
using shard::ShardOp;

static bool hasAnnotations(Operation *root) {
  return root->walk([](ShardOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static LogicalResult resolveGrids(ModuleOp module, ArrayRef<int64_t> ranks) {
  auto grids = llvm::to_vector(module.getOps<shard::GridOp>());
  if (grids.empty() && !ranks.empty() &&
      llvm::product_of(ranks, 1.0) != countRanks(&module.getBody()->front()))
    return emitError(
        module.getLoc(),
        "ranks gives the shape of a shard.grid, but the module has none");
  for (shard::GridOp grid : grids) {
    if (!ranks.empty()) {
      // A program that is partitioned already has the sizes of its own grid.
      if (std::ssize(ranks) != grid.getRank() ||
          (!hasAnnotations(module) &&
           failed(verifyCompatibleShape(grid.getShape(), ranks)))) {
        InFlightDiagnostic error = emitError(grid.getLoc()) << "ranks is ";
        llvm::interleave(ranks, error, "x");
        return error << ", which does not fit the shape of @"
                     << grid.getSymName() << "; give one size for each of its "
                     << grid.getRank()
                     << " axes, and write ? for those that may change";
      }
      grid.setShape(ranks);
    }
    if (ShapedType::isDynamicShape(grid.getShape()))
      return emitError(grid.getLoc())
             << "a latency needs the shape of @" << grid.getSymName()
             << "; give it as in ranks="
             << llvm::join(SmallVector<StringRef>(grid.getRank(), "4"), "x");
    double count = llvm::product_of(grid.getShape(), 1.0);
    auto stated = module->getAttrOfType<IntegerAttr>(AscendDialect::kRanksAttr);
    if (count < 1 || count > AscendDialect::kMaxRanks)
      return emitError(grid.getLoc()) << "a grid must have from 1 to "
                                      << AscendDialect::kMaxRanks << " ranks";
    if (stated && stated.getValue() != static_cast<uint64_t>(count))
      return emitError(grid.getLoc())
             << "@" << grid.getSymName() << " has "
             << static_cast<int64_t>(count) << " ranks, but the module has "
             << stated.getInt();
    module->setAttr(
        AscendDialect::kRanksAttr,
        Builder(module).getI64IntegerAttr(static_cast<int64_t>(count)));
  }
  return success();
}

static LogicalResult check(ShardOp annotation) {
  ShardingOp sharding = getSharding(annotation);
  if (!sharding || !sharding.getStaticHaloSizes().empty() ||
      !sharding.getStaticShardedDimsOffsets().empty())
    return emitError(
        annotation.getLoc(),
        "only a shard.sharding into equal parts, without halos, is modelled");
  shard::GridOp grid = findGrid(sharding, sharding.getGridAttr());
  for (auto [dim, axes] : llvm::enumerate(sharding.getSplitAxes().getAxes())) {
    if (axes.empty())
      continue;
    if (std::cmp_greater_equal(dim, annotation.getType().getRank()) ||
        *llvm::max_element(axes.asArrayRef()) >= grid.getRank())
      return emitError(annotation.getLoc())
             << "the sharding names a dimension that " << annotation.getType()
             << " lacks, or an axis that @" << grid.getSymName() << " lacks";
    int64_t size = annotation.getType().getDimSize(dim),
            parts = shard::collectiveProcessGroupSize(axes.asArrayRef(), grid);
    if (ShapedType::isDynamic(size))
      return emitError(annotation.getLoc())
             << "dimension " << dim << " of " << annotation.getType()
             << " is split, so its size must be known";
    if (size % parts)
      return emitError(annotation.getLoc())
             << "dimension " << dim << " of " << annotation.getType()
             << " has size " << size << ", which " << parts
             << " ranks do not divide; pad it to " << roundUp(size, parts)
             << ", or use a number of ranks that divides it";
  }
  return success();
}

namespace {
class Partitioner {
public:
  explicit Partitioner(func::FuncOp function) : function(function) {}
  LogicalResult run();

private:
  LogicalResult checkAnnotations();
  LogicalResult runPass(std::unique_ptr<Pass> pass);
  Attribute describeShard(ShardOp annotation) const;

  func::FuncOp function;
  shard::GridOp grid;
};
} // namespace

LogicalResult Partitioner::checkAnnotations() {
  return failure(
      function
          .walk([&](ShardOp annotation) -> WalkResult {
            if (failed(check(annotation)))
              return failure();
            shard::GridOp own =
                findGrid(annotation, getSharding(annotation).getGridAttr());
            if (grid && grid != own)
              return emitError(annotation.getLoc(),
                               "a function must be sharded over one grid");
            grid = own;
            return success();
          })
          .wasInterrupted());
}

LogicalResult Partitioner::runPass(std::unique_ptr<Pass> pass) {
  auto manager = PassManager::on<func::FuncOp>(function.getContext());
  StringRef name = pass->getArgument();
  manager.addPass(std::move(pass));
  manager.enableVerifier(false);
  // Some of its failures have no message.
  if (failed(manager.run(function)))
    return emitError(function.getLoc())
           << "upstream's " << name << " fails on @" << function.getName()
           << "; annotate more of its values, or partition it by hand";
  return success();
}

Attribute Partitioner::describeShard(ShardOp annotation) const {
  if (!annotation)
    return nullptr;
  SmallVector<AffineExpr> offsets;
  Split split = getSplit(annotation);
  for (auto [axes, size] :
       llvm::zip_equal(split, annotation.getType().getShape()))
    offsets.push_back(
        getPlace(grid, axes) *
        (axes.empty() ? 0
                      : size / shard::collectiveProcessGroupSize(axes, grid)));
  return AffineMapAttr::get(
      AffineMap::get(1, 0, offsets, annotation.getContext()));
}

/// Users that are split differently must not share a destination. And a body
/// that is cloned apart must hold its own constants.
static void unshareBlanks(func::FuncOp function) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(function.getOps()));
  for (Operation *op : llvm::reverse(ops)) {
    if (op->getNumResults() != 1 || !isBlank(op))
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
    op->erase();
  }
}

/// Upstream gives all operands that are one value the same annotation.
static void unshareOperands(func::FuncOp function) {
  for (Operation &op : function.getOps()) {
    DenseSet<Value> seen;
    for (OpOperand &operand : op.getOpOperands())
      if (Value value = operand.get(); isa<RankedTensorType>(value.getType()) &&
                                       !seen.insert(value).second) {
        OpBuilder builder(&op);
        operand.set(tensor::CastOp::create(builder, op.getLoc(),
                                           value.getType(), value));
      }
  }
}

/// A result that was made dynamic again could not be split.
static void returnStaticTypes(func::FuncOp function) {
  if (isCalled(function))
    return;
  Operation *exit = function.front().getTerminator();
  for (OpOperand &result : exit->getOpOperands())
    if (auto cast = result.get().getDefiningOp<tensor::CastOp>())
      result.set(cast.getSource());
  function.setType(FunctionType::get(function.getContext(),
                                     function.getArgumentTypes(),
                                     exit->getOperandTypes()));
}

/// There is nothing to split in a single number, and propagation annotates them
/// without a grid.
static void dropScalarAnnotations(func::FuncOp function) {
  function.walk([](ShardOp annotation) {
    Value source = annotation->getOperand(0);
    if (auto type = dyn_cast<RankedTensorType>(source.getType());
        !type || !type.getRank()) {
      annotation->getResult(0).replaceAllUsesWith(source);
      annotation.erase();
    }
  });
  function.walk([](ShardingOp sharding) {
    if (sharding.use_empty())
      sharding.erase();
  });
}

LogicalResult Partitioner::run() {
  convertToLinalg(function);
  if (hasDynamicSizes(function) && failed(normalize(function)))
    return failure();
  returnStaticTypes(function);
  dropScalarAnnotations(function);
  eraseDeadOps(function);
  unshareBlanks(function);
  if (!hasAnnotations(function))
    return success();
  unshareOperands(function);
  if (failed(checkAnnotations()) || failed(wrapUnpartitionableOps(function)) ||
      failed(runPass(shard::createShardingPropagation())))
    return failure();
  dropScalarAnnotations(function);
  if (failed(checkAnnotations()))
    return failure();
  completeAnnotations(function, grid);

  for (BlockArgument argument : function.getArguments())
    if (Attribute shard = describeShard(
            argument.use_empty() ? nullptr
                                 : dyn_cast<ShardOp>(*argument.user_begin())))
      function.setArgAttr(argument.getArgNumber(), AscendDialect::kShardAttr,
                          shard);
  for (auto [number, result] :
       llvm::enumerate(function.front().getTerminator()->getOperands()))
    if (Attribute shard = describeShard(result.getDefiningOp<ShardOp>()))
      function.setResultAttr(number, AscendDialect::kShardAttr, shard);
  return success(succeeded(runPass(shard::createPartition())) &&
                 succeeded(verify(function)));
}

static LogicalResult partition(func::FuncOp function) {
  if (!hasAnnotations(function))
    return success();
  if (!function.getBody().hasOneBlock())
    return emitError(
        function.getLoc(),
        "a function with sharding annotations must have one block");
  return Partitioner(function).run();
}

void removeSharding(func::FuncOp function, Block &removed) {
  auto remove = [&](Operation *op) {
    op->dropAllReferences();
    op->moveBefore(&removed, removed.end());
  };
  function.walk([&](ShardOp annotation) {
    annotation.replaceAllUsesWith(annotation.getSrc());
    remove(annotation);
  });
  function.walk([&](ShardingOp sharding) {
    if (sharding.use_empty())
      remove(sharding);
  });
}

#define GEN_PASS_DEF_ASCENDRESOLVEGRIDSPASS
#define GEN_PASS_DEF_ASCENDPARTITIONPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendResolveGridsPass
    : WithOptions<impl::AscendResolveGridsPassBase<AscendResolveGridsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module, ArrayRef<func::FuncOp>) override {
    return resolveGrids(module, options.ranks);
  }
};

struct AscendPartitionPass
    : WithOptions<impl::AscendPartitionPassBase<AscendPartitionPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    return partition(function);
  }
};
} // namespace

} // namespace mlir::ascend
