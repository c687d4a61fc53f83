// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites the ops of upstream's shard dialect as our collectives.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/Grids.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Import/Import.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using shard::GridAxis;

static std::optional<Reduction> findReduction(shard::ReductionKind kind) {
  switch (kind) {
  case shard::ReductionKind::Sum:
    return Reduction::Add;
  case shard::ReductionKind::Max:
    return Reduction::Max;
  case shard::ReductionKind::Min:
    return Reduction::Min;
  default:
    return std::nullopt;
  }
}

/// Whether `condition` holds on just the first rank of each group of `sum`.
static bool picksFirstRank(Value condition, shard::AllReduceOp sum) {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  SetVector<Operation *> sources;
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      !matchPattern(test.getRhs(), m_Zero()) ||
      failed(getBackwardSlice(condition, &sources, BackwardSliceOptions())))
    return false;
  auto indices = llvm::filter_to_vector(
      sources,
      llvm::IsaPred<shard::ProcessMultiIndexOp, shard::ProcessLinearIndexOp>);
  auto index = indices.size() == 1
                   ? dyn_cast<shard::ProcessMultiIndexOp>(indices.front())
                   : nullptr;
  return index && index.getGridAttr() == sum.getGridAttr() &&
         index.getAxes() == sum.getGridAxes();
}

/// The partitioner starts a reduction from its initial value on one rank, and
/// from the neutral one on the others. Here all start from that, and take in
/// the initial value after the all-reduce, so that all run the same kernels.
static void removeGuard(shard::AllReduceOp sum) {
  auto partial = dyn_cast<OpResult>(sum.getInput());
  auto op = partial ? dyn_cast<linalg::LinalgOp>(partial.getOwner()) : nullptr;
  if (!op || !partial.hasOneUse() || partial.getType() != sum.getType())
    return;
  OpOperand *init = op.getTiedOpOperand(partial);
  auto guard = init->get().getDefiningOp<scf::IfOp>();
  std::optional<Combiner> combiner =
      matchCombiner(op, partial.getResultNumber());
  if (!guard || guard.getNumResults() != 1 ||
      !llvm::hasSingleElement(*guard.thenBlock()) || !combiner ||
      !picksFirstRank(guard.getCondition(), sum))
    return;
  // Upstream has no name for a reduction by maxnumf or minnumf.
  if (sum.getReduction() == shard::ReductionKind::Generic &&
      combiner->kind != Reduction::Add)
    sum.setReduction(combiner->kind == Reduction::Max
                         ? shard::ReductionKind::Max
                         : shard::ReductionKind::Min);
  std::optional<Reduction> kind = findReduction(sum.getReduction());
  if (kind != combiner->kind)
    return;
  Value initial = guard.thenYield().getOperand(0);
  TypedAttr neutral = getSplatValue(guard.elseYield().getOperand(0));
  Type element = getElementTypeOrSelf(initial);
  if (!neutral || !cast<ShapedType>(initial.getType()).hasStaticShape())
    return;
  TensorBuilder builder(op);
  arith::AtomicRMWKind combine = getCombinerKind(*kind, element);
  TypedAttr identity =
      arith::getIdentityValueAttr(combine, element, builder, op.getLoc());
  // That of maxnumf is NaN, which the chip's maximum does not ignore.
  if (neutral != identity &&
      neutral !=
          arith::getNeutralElement(op.getBlock()
                                       ->getTerminator()
                                       ->getOperand(partial.getResultNumber())
                                       .getDefiningOp()))
    return;
  if (getSplatValue(initial) == neutral ||
      shard::collectiveProcessGroupSize(sum.getGridAxes(),
                                        findGrid(sum, sum.getGridAttr())) == 1)
    return init->set(initial);

  init->set(builder.fill(getShape(initial), identity));
  builder.setInsertionPointAfter(sum);
  Value whole =
      builder.map({sum, initial}, {}, getShape(initial), element,
                  [&](ImplicitLocOpBuilder &inner, ValueRange values) {
                    return arith::getReductionOp(combine, inner, inner.getLoc(),
                                                 values[0], values[1]);
                  });
  sum.getResult().replaceAllUsesExcept(whole, whole.getDefiningOp());
}

namespace {
/// Rewrites one op that works on some axes of a grid.
class GroupRewriter : TensorBuilder {
public:
  GroupRewriter(Operation *op, shard::GridOp grid, ArrayRef<GridAxis> axes);

  /// Gives the result, or null after it has marked the op as unmodelled.
  Value rewrite();
  Value getOwnPlace() {
    return affine::AffineApplyOp::create(
        *this, AffineMap::get(1, 0, getPlace(grid, axes)),
        RankOp::create(*this).getResult());
  }

private:
  /// Neighbouring axes of the grid, which one of our ops can span.
  struct Run {
    int64_t ranks, stride;
  };

  Value refuse(const Twine &reason) {
    markUnmodelled(op, reason);
    return nullptr;
  }
  /// Why the op cannot be rewritten, if it cannot.
  StringRef findObstacle() const;
  Type resize(Value tensor, int64_t axis, int64_t times, int64_t parts) const;
  Value getPeer(ArrayRef<int64_t> statics, ValueRange dynamics);
  Value reduce(Value input, shard::ReductionKind kind,
               std::optional<int64_t> scatterAxis = {});
  Value gather(Value input, int64_t axis);
  Value slice(Value input, int64_t axis);
  Value broadcast(Value input, ArrayRef<int64_t> root, ValueRange dynamics);
  Value shift(shard::ShiftOp shift);

  Operation *op;
  shard::GridOp grid;
  ArrayRef<GridAxis> axes;
  /// The outermost first, without those of one rank.
  SmallVector<Run> runs;
};
} // namespace

GroupRewriter::GroupRewriter(Operation *op, shard::GridOp grid,
                             ArrayRef<GridAxis> axes)
    : TensorBuilder(op), op(op), grid(grid), axes(axes) {
  SmallVector<int64_t> strides = computeStrides(grid.getShape());
  for (GridAxis axis : axes) {
    Run run{grid.getShape()[axis], strides[axis]};
    if (!runs.empty() && runs.back().stride == run.ranks * run.stride)
      run.ranks *= runs.pop_back_val().ranks;
    if (run.ranks > 1)
      runs.push_back(run);
  }
}

Type GroupRewriter::resize(Value tensor, int64_t axis, int64_t times,
                           int64_t parts) const {
  auto shape = llvm::to_vector(getShape(tensor));
  shape[axis] = shape[axis] * times / parts;
  return cast<ShapedType>(tensor.getType()).clone(shape);
}

Value GroupRewriter::getPeer(ArrayRef<int64_t> statics, ValueRange dynamics) {
  AffineExpr place = getAffineConstantExpr(0);
  for (auto [position, axis] : llvm::enumerate(axes))
    place = place * grid.getShape()[axis] + getAffineDimExpr(position);
  return affine::makeComposedAffineApply(
      *this, getLoc(), place, getMixedValues(statics, dynamics, getContext()));
}

Value GroupRewriter::reduce(Value input, shard::ReductionKind kind,
                            std::optional<int64_t> scatterAxis) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  bool isMean =
      kind == shard::ReductionKind::Average && isa<FloatType>(element);
  std::optional<Reduction> reduction =
      isMean ? Reduction::Add : findReduction(kind);
  if (!reduction)
    return refuse("it reduces by " + stringifyEnum(kind) +
                  ", not by sum, max, min or an average of floats");
  input = convert(input, element);
  for (auto [ranks, stride] : runs)
    input = scatterAxis
                ? ReduceScatterOp::create(
                      *this, resize(input, *scatterAxis, 1, ranks), input,
                      nullptr, *reduction, *scatterAxis, ranks, stride)
                      .getResult()
                : AllReduceOp::create(*this, input.getType(), input, nullptr,
                                      *reduction, ranks, stride)
                      .getResult();
  if (!isMean)
    return input;
  return map(
      input, {}, getShape(input), element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        return arith::DivFOp::create(
            inner, values[0],
            arith::ConstantOp::create(
                inner, getFloatAttr(element, shard::collectiveProcessGroupSize(
                                                 axes, grid))));
      });
}

Value GroupRewriter::gather(Value input, int64_t axis) {
  for (auto [ranks, stride] : llvm::reverse(runs))
    input = AllGatherOp::create(*this, resize(input, axis, ranks, 1), input,
                                nullptr, axis, ranks, stride)
                .getResult();
  return input;
}

Value GroupRewriter::slice(Value input, int64_t axis) {
  if (runs.empty())
    return input;
  ArrayRef<int64_t> sizes = getShape(op->getResult(0));
  SmallVector<OpFoldResult> offsets(sizes.size(), getIndexAttr(0)),
      steps(sizes.size(), getIndexAttr(1));
  offsets[axis] = affine::makeComposedFoldedAffineApply(
      *this, getLoc(), getAffineDimExpr(0) * sizes[axis], {getOwnPlace()});
  return tensor::ExtractSliceOp::create(
      *this, input, offsets, getAsIndexOpFoldResult(getContext(), sizes),
      steps);
}

Value GroupRewriter::broadcast(Value input, ArrayRef<int64_t> root,
                               ValueRange dynamics) {
  std::optional<SmallVector<int64_t>> indices =
      getConstantIntValues(getMixedValues(root, dynamics, getContext()));
  if (!indices)
    return refuse("its root is not a constant");
  int64_t place = 0;
  for (auto [index, axis] : llvm::zip(*indices, axes))
    place = place * grid.getShape()[axis] + index;
  for (auto [ranks, stride] : llvm::reverse(runs))
    input = BroadcastOp::create(*this, input.getType(), input, nullptr,
                                std::exchange(place, place / ranks) % ranks,
                                ranks, stride)
                .getResult();
  return input;
}

/// Without `rotate` the ranks at one end get an undefined value, so any will
/// do.
Value GroupRewriter::shift(shard::ShiftOp shift) {
  GridAxis axis = shift.getShiftAxis().getSExtValue();
  GroupRewriter along(op, grid, axis);
  if (along.runs.empty())
    return shift.getInput();
  auto [ranks, stride] = along.runs.front();
  auto getNeighbour = [&](int64_t distance) {
    return affine::makeComposedAffineApply(
        *this, getLoc(), (getAffineDimExpr(0) + distance % ranks) % ranks,
        {along.getOwnPlace()});
  };
  Value next = getNeighbour(shift.getOffset()),
        previous = getNeighbour(-shift.getOffset());
  SendOp::create(*this, shift.getInput(), next, ranks, stride);
  return ReceiveOp::create(*this, shift.getType(), previous, nullptr, ranks,
                           stride)
      .getResult();
}

StringRef GroupRewriter::findObstacle() const {
  for (Type type : {op->getOperand(0).getType(), op->getResult(0).getType()}) {
    if (!isa<TensorType>(type))
      return "it is not on tensors; on memrefs, use ascend.all_reduce "
             "and the like";
    if (!cast<ShapedType>(type).hasStaticShape())
      return "it is not on tensors whose sizes are known at compile time";
  }
  if (runs.size() > 1 &&
      isa<shard::AllToAllOp, shard::SendOp, shard::RecvOp>(op))
    return "its axes of the grid are not neighbours in order";
  return "";
}

Value GroupRewriter::rewrite() {
  Value input = op->getOperand(0);
  if (StringRef obstacle = findObstacle(); !obstacle.empty())
    return refuse(obstacle);
  Run run = runs.empty() ? Run{1, 1} : runs.front();
  // A result that only the root may use is given to all.
  return TypeSwitch<Operation *, Value>(op)
      .Case<shard::AllReduceOp, shard::ReduceOp>(
          [&](auto own) { return reduce(input, own.getReduction()); })
      .Case([&](shard::ReduceScatterOp own) {
        return reduce(input, own.getReduction(),
                      own.getScatterAxis().getSExtValue());
      })
      .Case<shard::AllGatherOp, shard::GatherOp>([&](auto own) {
        return gather(input, own.getGatherAxis().getSExtValue());
      })
      .Case([&](shard::AllSliceOp own) {
        return slice(input, own.getSliceAxis().getSExtValue());
      })
      .Case([&](shard::BroadcastOp own) {
        return broadcast(input, own.getRoot(), own.getRootDynamic());
      })
      .Case([&](shard::ScatterOp own) {
        Value whole = broadcast(input, own.getRoot(), own.getRootDynamic());
        return whole ? slice(whole, own.getScatterAxis().getSExtValue())
                     : whole;
      })
      .Case([&](shard::AllToAllOp own) -> Value {
        if (runs.empty())
          return input;
        return AllToAllOp::create(*this, own.getType(), input, nullptr,
                                  own.getSplitAxis().getZExtValue(),
                                  own.getConcatAxis().getZExtValue(), run.ranks,
                                  run.stride)
            .getResult();
      })
      .Case([&](shard::SendOp own) {
        SendOp::create(
            *this, input,
            getPeer(own.getDestination(), own.getDestinationDynamic()),
            run.ranks, run.stride);
        return input;
      })
      .Case([&](shard::RecvOp own) -> Value {
        if (!own.getSource())
          return refuse("it does not name its source");
        return ReceiveOp::create(
                   *this, own.getType(),
                   getPeer(*own.getSource(), own.getSourceDynamic()), nullptr,
                   run.ranks, run.stride)
            .getResult();
      })
      .Case([&](shard::ShiftOp own) { return shift(own); })
      .Default(nullptr);
}

/// The values that replace the results of `op`; none if it stays.
static SmallVector<Value> rewriteShardOp(Operation *op) {
  auto name = op->getAttrOfType<FlatSymbolRefAttr>("grid");
  shard::GridOp grid = name ? findGrid(op, name) : nullptr;
  if (!grid || ShapedType::isDynamicShape(grid.getShape()) ||
      isa<shard::ShardingOp, shard::NeighborsLinearIndicesOp,
          shard::UpdateHaloOp>(op))
    return {};
  TensorBuilder builder(op);
  if (isa<shard::ProcessLinearIndexOp>(op))
    return {RankOp::create(builder)};
  bool isQuery = isa<shard::ProcessMultiIndexOp, shard::GridShapeOp>(op);
  auto given =
      op->getAttrOfType<shard::GridAxesAttr>(isQuery ? "axes" : "grid_axes");
  auto axes =
      llvm::to_vector(given ? given.asArrayRef() : ArrayRef<GridAxis>());
  if (!isQuery) {
    Value result = GroupRewriter(op, grid, axes).rewrite();
    return SmallVector<Value>(result ? 1 : 0, result);
  }
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq<GridAxis>(grid.getRank()));
  return llvm::map_to_vector(axes, [&](const GridAxis &axis) -> Value {
    return isa<shard::GridShapeOp>(op)
               ? arith::ConstantIndexOp::create(builder, grid.getShape()[axis])
                     .getResult()
               : GroupRewriter(op, grid, axis).getOwnPlace();
  });
}

static bool lowerShardOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa_and_nonnull<shard::ShardDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (auto sum = dyn_cast<shard::AllReduceOp>(op))
      removeGuard(sum);
  for (Operation *op : ops) {
    if (SmallVector<Value> results = rewriteShardOp(op); !results.empty()) {
      op->replaceAllUsesWith(results);
      op->erase();
    }
  }
  return !ops.empty();
}

#define GEN_PASS_DEF_ASCENDLOWERSHARDOPSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendLowerShardOpsPass
    : WithOptions<impl::AscendLowerShardOpsPassBase<AscendLowerShardOpsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    return lowerShardOps(function) ? normalize(function) : success();
  }
};
} // namespace

} // namespace mlir::ascend
