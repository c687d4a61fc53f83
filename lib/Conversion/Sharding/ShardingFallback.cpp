// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Partitions the ops that upstream cannot: convolutions, broadcasts of a unit
// dimension, constants, loops.

#include "Analysis/TensorOps.h"
#include "ShardingModels.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Shard/Interfaces/ShardingInterface.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

using shard::Sharding;

static SetVector<Value> getCaptures(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  return captures;
}

/// Upstream guards only the first result of a split reduction, and mistakes or
/// crashes on other combiners than these.
static bool hasPlainReduction(linalg::LinalgOp op) {
  return op->getNumResults() == 1 &&
         (!op.getNumReductionLoops() ||
          (matchCombiner(op, 0) && !op.getBlock()
                                        ->getTerminator()
                                        ->getOperand(0)
                                        .getDefiningOp<arith::SelectOp>()));
}

static bool needsWrapper(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa_and_nonnull<shard::ShardDialect>(op->getDialect()))
    return false;
  if (op->hasTrait<OpTrait::ConstantLike>())
    return isa<TensorType>(op->getResult(0).getType()) &&
           !getSplatValue(op->getResult(0));
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return cast.getType() != cast.getSource().getType();
  if (isa<KernelOp>(op) || !isa<shard::ShardingInterface>(op) ||
      llvm::any_of(getCaptures(op), [](Value value) {
        return isa<TensorType>(value.getType());
      }))
    return true;
  // Upstream counts `linalg.index` from the start of a rank's part.
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured &&
         (structured.hasIndexSemantics() || !hasPlainReduction(structured) ||
          !llvm::all_of(structured.getIndexingMapsArray(), [](AffineMap map) {
            return map.isProjectedPermutation();
          }));
}

static void wrap(Operation *op) {
  SetVector<Value> captures = getCaptures(op);
  auto inputs = llvm::to_vector(op->getOperands());
  llvm::append_range(inputs, captures);
  OpBuilder builder(op);
  auto wrapper = KernelOp::create(builder, op->getLoc(), op->getResultTypes(),
                                  "", inputs, nullptr, false, nullptr);
  Block *body = builder.createBlock(
      &wrapper.getBodyRegion(), {}, ValueRange(inputs).getTypes(),
      SmallVector<Location>(inputs.size(), op->getLoc()));
  op->replaceAllUsesWith(wrapper);
  op->moveBefore(body, body->end());
  op->setOperands(body->getArguments().drop_back(captures.size()));
  for (auto [capture, argument] : llvm::zip_equal(
           captures, body->getArguments().take_back(captures.size())))
    for (Region &region : op->getRegions())
      replaceAllUsesInRegionWith(capture, argument, region);
}

LogicalResult wrapUnpartitionableOps(func::FuncOp function) {
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    if (!needsWrapper(&op))
      continue;
    if (op.walk([](shard::ShardOp) {
            return WalkResult::interrupt();
          }).wasInterrupted())
      return emitError(op.getLoc())
             << "upstream's partitioner does not follow the annotations inside "
             << op.getName()
             << "; unroll it, or partition it by hand with shard.all_reduce "
                "and the like";
    wrap(&op);
  }
  return success();
}

/// A kernel that a user wrote, and gave to upstream's passes, stands for
/// itself.
static Operation *unwrap(Operation *op) {
  auto kernel = cast<KernelOp>(op);
  return llvm::hasSingleElement(*kernel.getBody()) && kernel.getName().empty()
             ? &kernel.getBody()->front()
             : op;
}

/// The parallel loops that index each operand alone or not at all, and whose
/// index the body does not read.
static llvm::SmallBitVector findSplittableLoops(linalg::LinalgOp op) {
  llvm::SmallBitVector splittable(op.getNumLoops());
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
    splittable[loop] =
        kind == utils::IteratorType::parallel &&
        llvm::all_of(op.getIndexingMapsArray(), [loop = loop](AffineMap map) {
          auto uses =
              llvm::filter_to_vector(map.getResults(), [&](AffineExpr expr) {
                return expr.isFunctionOfDim(loop);
              });
          return uses.empty() ||
                 (uses.size() == 1 && isa<AffineDimExpr>(uses.front()));
        });
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() == op)
      splittable.reset(index.getDim());
  });
  return splittable;
}

/// The loops of the wrapper's operands, and then of its results.
static SmallVector<Partners> findLoops(Operation *wrapper) {
  SmallVector<Partners> all;
  for (TypeRange types :
       {TypeRange(wrapper->getOperands()), TypeRange(wrapper->getResults())})
    for (Type type : types)
      all.emplace_back(
          isa<RankedTensorType>(type) ? cast<ShapedType>(type).getRank() : 0);
  auto op = dyn_cast<linalg::LinalgOp>(unwrap(wrapper));
  if (!op || !op.hasPureTensorSemantics())
    return all;
  llvm::SmallBitVector splittable = findSplittableLoops(op);
  for (auto [partners, map] : llvm::zip(all, op.getIndexingMapsArray()))
    for (auto [partner, expr] : llvm::zip(partners, map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(expr);
          loop && splittable[loop.getPosition()])
        partner = loop.getPosition();
  for (OpResult result : op->getResults())
    all[wrapper->getNumOperands() + result.getResultNumber()] =
        all[op.getTiedOpOperand(result)->getOperandNumber()];
  return all;
}

namespace {
struct WrapperModel
    : shard::ShardingInterface::ExternalModel<WrapperModel, KernelOp> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector(getIndexingMaps(op).front().getNumDims(),
                       utils::IteratorType::parallel);
  }

  /// Upstream has no sharding for a scalar result. The operands are gathered
  /// all the same.
  FailureOr<shard::ShardingOption>
  getShardingOption(Operation *op, ArrayRef<Sharding> operands,
                    ArrayRef<Sharding> results) const {
    if (!op->getNumResults() ||
        !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
      return shard::ShardingOption::makeEmpty();
    return shard::detail::defaultGetShardingOption(op, operands, results);
  }

  /// A dimension without a loop gets one of its own.
  SmallVector<AffineMap> getIndexingMaps(Operation *op) const {
    auto structured = dyn_cast<linalg::LinalgOp>(unwrap(op));
    unsigned loops = structured ? structured.getNumLoops() : 0;
    SmallVector<SmallVector<unsigned>> targets;
    for (const Partners &partners : findLoops(op))
      targets.push_back(llvm::map_to_vector(
          partners, [&](std::optional<int64_t> loop) -> unsigned {
            return loop ? *loop : loops++;
          }));
    return llvm::map_to_vector(targets, [&](ArrayRef<unsigned> own) {
      return AffineMap::getMultiDimMapWithTargets(loops, own, op->getContext());
    });
  }

  LogicalResult partition(Operation *op, ArrayRef<Value> operands,
                          ArrayRef<Sharding> operandShardings,
                          ArrayRef<Sharding> resultShardings,
                          IRMapping &mapping, SymbolTableCollection &symbols,
                          OpBuilder &builder) const {
    LocalBuilder local{op, symbols, builder};
    SmallVector<Partners> loops = findLoops(op);
    Operation *inner = unwrap(op);
    SmallVector<Value> inputs;
    for (auto [operand, sharding, partners] :
         llvm::zip(operands, operandShardings, loops))
      inputs.push_back(local.gather(operand, sharding, partners));
    if (!llvm::equal(inputs, operands))
      emitWarning(op->getLoc()) << inner->getName()
                                << " cannot be split as its operands are, so "
                                   "each rank gathers them first";

    IRMapping own;
    own.map(inner == op ? ValueRange(op->getOperands())
                        : ValueRange(op->getRegion(0).getArguments()),
            inputs);
    Operation *clone = builder.clone(*inner, own);
    for (auto [result, sharding, partners] :
         llvm::zip_equal(clone->getResults(), resultShardings,
                         ArrayRef(loops).drop_front(inputs.size()))) {
      if (auto structured = dyn_cast<linalg::LinalgOp>(clone))
        result.setType(structured.getTiedOpOperand(result)->get().getType());
      mapping.map(op->getResult(result.getResultNumber()),
                  local.slice(result, sharding, partners));
    }
    return success();
  }
};
} // namespace

void attachWrapperModel(MLIRContext &context) {
  KernelOp::attachInterface<WrapperModel>(context);
}

} // namespace mlir::ascend
