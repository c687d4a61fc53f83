// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Completes the annotations that upstream's propagation leaves.

#include "Annotations.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Shard/Interfaces/ShardingInterface.h"

namespace mlir::ascend {

using shard::GridAxis;
using shard::ShardOp;

Split getSplit(ShardOp annotation) {
  Split split;
  for (shard::GridAxesAttr axes :
       getSharding(annotation).getSplitAxes().getAxes())
    split.emplace_back(axes.asArrayRef());
  split.resize(annotation.getType().getRank());
  return split;
}

bool isBlank(Operation *op) {
  return isa<tensor::EmptyOp, linalg::FillOp>(op) ||
         (op->hasTrait<OpTrait::ConstantLike>() &&
          getSplatValue(op->getResult(0)));
}

namespace {
class Annotator {
public:
  explicit Annotator(shard::GridOp grid) : grid(grid) {}

  void annotateDefinition(Value value);
  void reconcile(shard::ShardingInterface op);
  void splitBlankAsUsed(Operation *blank);
  void reshardInSteps(ShardOp target);

private:
  /// An operand or a result of an op, with the loops of its dimensions.
  struct Tensor {
    ShardOp annotation;
    AffineMap loops;
    /// Null for a result.
    OpOperand *use;
  };

  ShardOp annotate(Value value, const Split &split, bool forUsers);
  Split splitLoops(ArrayRef<Tensor> tensors) const;

  shard::GridOp grid;
};
} // namespace

ShardOp Annotator::annotate(Value value, const Split &split, bool forUsers) {
  ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto axes = llvm::map_to_vector(split, [&](ArrayRef<GridAxis> own) {
    return builder.getDenseI16ArrayAttr(own);
  });
  while (axes.size() > 1 && axes.back().empty())
    axes.pop_back();
  return ShardOp::create(
      builder, value,
      shard::ShardingOp::create(
          builder, shard::Sharding::get(FlatSymbolRefAttr::get(grid), axes)),
      forUsers);
}

/// Each tensor has to have one user, which says how it is split.
void Annotator::annotateDefinition(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  // Of the tensors of rank 0, only these need it: an all-reduce takes the grid
  // from there, and a constant fails without.
  if (!type ||
      (!type.getRank() && !isa_and_nonnull<linalg::LinalgOp, arith::ConstantOp>(
                              value.getDefiningOp())))
    return;
  Split split(std::max<int64_t>(type.getRank(), 1));
  for (Operation *user : value.getUsers())
    if (auto own = dyn_cast<ShardOp>(user); own && !own.getAnnotateForUsers())
      split = getSplit(own);
  ShardOp annotation = annotate(value, split, /*forUsers=*/false);
  value.replaceAllUsesExcept(annotation, annotation);
}

/// The first tensor to split a loop decides, as far as its axes are still free
/// and divide the others.
Split Annotator::splitLoops(ArrayRef<Tensor> tensors) const {
  Split loops(tensors.front().loops.getNumDims());
  SmallVector<int64_t> divisors(loops.size());
  for (Tensor tensor : tensors)
    for (auto [dim, size] :
         llvm::enumerate(tensor.annotation.getType().getShape())) {
      int64_t &divisor = divisors[tensor.loops.getDimPosition(dim)];
      divisor = ShapedType::isDynamic(size) ? 1 : std::gcd(divisor, size);
    }
  DenseSet<GridAxis> taken;
  for (const Tensor &tensor : tensors) {
    for (auto [dim, axes] : llvm::enumerate(getSplit(tensor.annotation))) {
      unsigned loop = tensor.loops.getDimPosition(dim);
      if (!loops[loop].empty())
        continue;
      for (GridAxis axis : axes) {
        int64_t parts = shard::GridOp(grid).getShape()[axis];
        if (divisors[loop] % parts || !taken.insert(axis).second)
          break;
        divisors[loop] /= parts;
        loops[loop].push_back(axis);
      }
    }
  }
  return loops;
}

/// Where annotations conflict, propagation can leave an op whose tensors
/// disagree. The partitioner then makes invalid IR of it, or drops an
/// all-reduce.
void Annotator::reconcile(shard::ShardingInterface op) {
  SmallVector<AffineMap> maps = op.getIndexingMaps();
  if (maps.size() != op->getNumOperands() + op->getNumResults())
    return;
  SmallVector<Tensor> tensors;
  auto add = [&](Operation *neighbour, size_t position, OpOperand *use) {
    if (auto annotation = dyn_cast_if_present<ShardOp>(neighbour);
        annotation && annotation.getType().getRank())
      tensors.push_back({annotation, maps[position], use});
  };
  for (OpOperand &operand : op->getOpOperands())
    add(operand.get().getDefiningOp(), operand.getOperandNumber(), &operand);
  for (OpResult result : op->getResults())
    if (result.hasOneUse())
      add(*result.user_begin(), op->getNumOperands() + result.getResultNumber(),
          nullptr);
  if (tensors.empty() || !llvm::all_of(tensors, [](const Tensor &tensor) {
        return tensor.loops.isProjectedPermutation();
      }))
    return;

  Split loops = splitLoops(tensors);
  for (auto [annotation, map, use] : tensors) {
    Split wanted;
    for (unsigned dim : llvm::seq(map.getNumResults()))
      wanted.push_back(loops[map.getDimPosition(dim)]);
    if (wanted == getSplit(annotation))
      continue;
    if (use) {
      // What was resharded just for this op is resharded from its source
      // instead.
      bool isOwn = annotation.getAnnotateForUsers() &&
                   annotation.getResult().hasOneUse();
      use->set(annotate(isOwn ? annotation.getSrc() : annotation.getResult(),
                        wanted, /*forUsers=*/true));
      if (isOwn)
        annotation.erase();
    } else {
      annotation.getSrcMutable().assign(
          annotate(annotation.getSrc(), wanted, /*forUsers=*/false));
      annotation.setAnnotateForUsers(true);
    }
  }
}

/// A blank is made in the parts that its user wants, and not sent around.
void Annotator::splitBlankAsUsed(Operation *blank) {
  SmallVector<ShardOp> chain;
  for (Value value = blank->getResult(0);
       value.hasOneUse() && isa<ShardOp>(*value.user_begin());)
    value = chain.emplace_back(cast<ShardOp>(*value.user_begin()));
  if (chain.size() < 2)
    return;
  Split split = getSplit(chain.back());
  chain.back().replaceAllUsesWith(
      annotate(blank->getResult(0), split, /*forUsers=*/false).getResult());
  for (ShardOp annotation : llvm::reverse(chain))
    annotation.erase();
  if (auto fill = dyn_cast<linalg::FillOp>(blank))
    fill.getDpsInitOperand(0)->set(
        annotate(fill.getOutputs().front(), split, /*forUsers=*/true));
}

/// Upstream reshards by one axis at a time. It adds or drops the last one of a
/// dimension, or moves the only one to a dimension that has none.
void Annotator::reshardInSteps(ShardOp target) {
  auto source = target.getSrc().getDefiningOp<ShardOp>();
  if (!source)
    return;
  Split now = getSplit(source), wanted = getSplit(target);
  auto isOnTheWay = [&](size_t dim) {
    return ArrayRef(wanted[dim]).take_front(now[dim].size()) ==
           ArrayRef(now[dim]);
  };
  auto dims = llvm::seq(now.size());
  while (now != wanted) {
    if (auto from = llvm::find_if_not(dims, isOnTheWay); from != dims.end()) {
      GridAxis axis = now[*from].pop_back_val();
      for (size_t to : dims)
        if (now[*from].empty() && now[to].empty() &&
            ArrayRef(wanted[to]).take_front() == ArrayRef(axis))
          now[to].push_back(axis);
    } else {
      size_t to = *llvm::find_if(
          dims, [&](size_t dim) { return now[dim] != wanted[dim]; });
      now[to].push_back(wanted[to][now[to].size()]);
    }
    source = annotate(source, now, /*forUsers=*/true);
  }
  target.getSrcMutable().assign(source);
  // Equal splits that are written differently would be resharded too.
  target.getShardingMutable().assign(source.getSharding());
}

/// Propagation may annotate a value for its users ahead of its own annotation.
static void restoreOrder(Block &block) {
  for (auto sharding : llvm::to_vector(block.getOps<shard::ShardingOp>()))
    if (!sharding->getNumOperands())
      sharding->moveBefore(&block.front());
  for (ShardOp user : llvm::to_vector(block.getOps<ShardOp>()))
    for (ShardOp source; (source = user.getSrc().getDefiningOp<ShardOp>()) &&
                         user->isBeforeInBlock(source);
         user = source)
      source->moveBefore(user);
}

void completeAnnotations(func::FuncOp function, shard::GridOp grid) {
  restoreOrder(function.front());
  Annotator annotator(grid);
  SmallVector<Value> values(function.getArguments());
  for (Operation &op : function.getOps())
    if (!isa<ShardOp>(op))
      llvm::append_range(values, op.getResults());
  for (Value value : values)
    annotator.annotateDefinition(value);
  for (auto op : llvm::to_vector(function.getOps<shard::ShardingInterface>()))
    annotator.reconcile(op);
  for (Value value : llvm::reverse(values))
    if (Operation *op = value.getDefiningOp();
        op && isBlank(op) && isa<TensorType>(value.getType()) &&
        !getShape(value).empty())
      annotator.splitBlankAsUsed(op);
  for (ShardOp annotation : llvm::to_vector(function.getOps<ShardOp>()))
    annotator.reshardInSteps(annotation);
}

} // namespace mlir::ascend
