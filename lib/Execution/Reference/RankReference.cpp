// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes what several cards do as one function, for a reference.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Reference.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

/// Part `place` of `count` equal ones along `axis`.
static Value takePart(TensorBuilder &builder, Value tensor, int64_t axis,
                      int64_t place, int64_t count) {
  SmallVector<int64_t> sizes(getShape(tensor)), offsets(sizes.size());
  offsets[axis] = place * (sizes[axis] /= count);
  return builder.slice(tensor, offsets, sizes);
}

static Value stack(TensorBuilder &builder, SmallVector<Value> parts) {
  SmallVector<int64_t> shape = {1};
  llvm::append_range(shape, getShape(parts.front()));
  for (Value &part : parts)
    part = builder.reshape(part, shape);
  return tensor::ConcatOp::create(builder, 0, parts);
}

static Value reduce(TensorBuilder &builder, ArrayRef<Value> parts,
                    Reduction kind) {
  Type element = getElementTypeOrSelf(parts.front());
  using enum arith::AtomicRMWKind;
  bool isReal = isa<FloatType>(element);
  arith::AtomicRMWKind step = kind == Reduction::Add ? (isReal ? addf : addi)
                              : kind == Reduction::Max
                                  ? (isReal ? maximumf : maxs)
                                  : (isReal ? minimumf : mins);
  return builder.map(
      parts, {}, getShape(parts.front()), element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value total = values[0];
        for (Value next : values.drop_front(1).take_front(parts.size() - 1))
          total =
              arith::getReductionOp(step, inner, inner.getLoc(), total, next);
        return total;
      });
}

/// What the card at `place` gets, of the inputs of its group.
static Value communicate(TensorBuilder &builder, Operation *op,
                         SmallVector<Value> parts, int64_t place) {
  auto split = [&](int64_t axis) {
    for (Value &part : parts)
      part = takePart(builder, part, axis, place, std::ssize(parts));
    return parts;
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AllReduceOp all) {
        return reduce(builder, parts, all.getReduction());
      })
      .Case([&](AllGatherOp gather) {
        return tensor::ConcatOp::create(builder, gather.getAxis(), parts);
      })
      .Case([&](ReduceScatterOp scatter) {
        return reduce(builder, split(scatter.getAxis()),
                      scatter.getReduction());
      })
      .Case([&](AllToAllOp all) {
        return tensor::ConcatOp::create(builder, all.getConcatAxis(),
                                        split(all.getSplitAxis()));
      })
      .Case([&](BroadcastOp broadcast) { return parts[broadcast.getRoot()]; });
}

/// Writes `op` once for each rank. `cards` has the values of each.
static void unroll(TensorBuilder &builder, Operation *op,
                   MutableArrayRef<IRMapping> cards) {
  for (auto [number, card] : llvm::enumerate(cards)) {
    auto rank = static_cast<int64_t>(number);
    if (auto collective = dyn_cast<CollectiveOpInterface>(op)) {
      int64_t size = collective.getRanks(), stride = collective.getStride(),
              place = rank / stride % size;
      SmallVector<Value> parts;
      for (int64_t other = 0; other < size; ++other)
        parts.push_back(cards[rank + (other - place) * stride].lookup(
            collective.getRead()));
      card.map(op->getResult(0), communicate(builder, op, parts, place));
    } else if (isa<RankOp>(op)) {
      card.map(op->getResult(0), arith::ConstantIndexOp::create(builder, rank));
    } else {
      builder.clone(*op, card);
    }
  }
}

LogicalResult unrollRanks(func::FuncOp function, int64_t ranks) {
  auto isStatic = [](Type type) {
    return isa<RankedTensorType>(type) &&
           cast<ShapedType>(type).hasStaticShape();
  };
  WalkResult walk = function.walk([&](Operation *op) {
    bool isPlain = op->getParentOp() == function && !isa<SendOp, ReceiveOp>(op);
    return isa<CollectiveOpInterface, RankOp>(op) && !isPlain
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (walk.wasInterrupted() ||
      !llvm::all_of(function.getResultTypes(), isStatic))
    return failure();

  Block &block = function.front();
  Operation *exit = block.getTerminator();
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(block.without_terminator()));
  TensorBuilder builder(exit);
  std::vector<IRMapping> cards(ranks);
  for (BlockArgument argument : block.getArguments()) {
    if (!isStatic(argument.getType()))
      continue;
    SmallVector<int64_t> shape = {ranks};
    llvm::append_range(shape, getShape(argument));
    argument.setType(cast<ShapedType>(argument.getType()).clone(shape));
    for (auto [rank, card] : llvm::enumerate(cards))
      card.map(argument,
               builder.reshape(takePart(builder, argument, 0, rank, ranks),
                               ArrayRef(shape).drop_front()));
  }
  for (Operation *op : ops)
    unroll(builder, op, cards);
  for (OpOperand &result : exit->getOpOperands())
    result.set(stack(builder, llvm::map_to_vector(cards, [&](IRMapping &card) {
                       return card.lookup(result.get());
                     })));
  for (Operation *op : llvm::reverse(ops))
    op->erase();
  function.setType(builder.getFunctionType(block.getArgumentTypes(),
                                           exit->getOperandTypes()));
  return success();
}

} // namespace mlir::ascend
