// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An index in a linalg body is computed in 32 bits. This moves to i64 those
// for which that may give another result.

#include "Import.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace mlir::ascend {

namespace {
/// The ranges of the integers in one body, by upstream's inference.
class IndexRanges {
public:
  explicit IndexRanges(linalg::LinalgOp op);

  ConstantIntRanges get(Value value) const;
  bool fitsIn32Bits(Value value) const {
    ConstantIntRanges range = get(value);
    return range.smin().isSignedIntN(32) && range.smax().isSignedIntN(32);
  }

private:
  DenseMap<Value, ConstantIntRanges> ranges;
};
} // namespace

ConstantIntRanges IndexRanges::get(Value value) const {
  if (auto found = ranges.find(value); found != ranges.end())
    return found->second;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return ConstantIntRanges::constant(constant);
  return ConstantIntRanges::maxRange(
      ConstantIntRanges::getStorageBitwidth(value.getType()));
}

IndexRanges::IndexRanges(linalg::LinalgOp op) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto record = [&](Value value, const ConstantIntRanges &range) {
    ranges.insert_or_assign(value, range);
  };
  for (Operation &step : *op.getBlock()) {
    auto inference = dyn_cast<InferIntRangeInterface>(step);
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      record(index, ConstantIntRanges::fromSigned(
                        APInt(64, 0), APInt(64, sizes[index.getDim()] - 1)));
    else if (inference && llvm::all_of(step.getOperandTypes(),
                                       std::mem_fn(&Type::isIntOrIndex)))
      inference.inferResultRanges(
          llvm::map_to_vector<4>(step.getOperands(),
                                 [&](Value operand) { return get(operand); }),
          record);
  }
}

/// Whether the low 32 bits of the result follow from those of the operands.
static bool wrapsAlike(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op) ||
         (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
          (op->getResult(0).getType().isIndex() ||
           op->getResult(0).getType().getIntOrFloatBitWidth() <= 32));
}

/// Whether `op` takes a negative index for a large one.
static bool isUnsigned(Operation *op) {
  return isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::ShRUIOp,
             arith::IndexCastUIOp>(op);
}

static bool isShift(Operation *op) {
  return isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op);
}

/// The ops that need all 64 bits, the last first.
static SetVector<Operation *> findWideOps(linalg::LinalgOp op) {
  IndexRanges ranges(op);
  SetVector<Operation *> wide;
  auto isLarge = [&](Value value) {
    return value.getType().isIndex() && !ranges.fitsIn32Bits(value);
  };
  auto mayBeNegative = [&](Value value) {
    return value.getType().isIndex() && ranges.get(value).smin().isNegative();
  };
  for (Operation &step : llvm::reverse(*op.getBlock())) {
    if (!isa_and_nonnull<arith::ArithDialect>(step.getDialect()) ||
        !step.getNumOperands() || step.getNumResults() != 1)
      continue;
    bool feedsWide = isLarge(step.getResult(0)) &&
                     llvm::any_of(step.getUsers(), [&](Operation *user) {
                       return wide.contains(user);
                     });
    bool isAffected =
        llvm::any_of(step.getOperands(), isLarge) ||
        (isUnsigned(&step) &&
         llvm::any_of(step.getOperands(), mayBeNegative)) ||
        (isShift(&step) && step.getResult(0).getType().isIndex() &&
         ranges.get(step.getOperand(1)).umax().uge(32));
    if (feedsWide || (isAffected && !wrapsAlike(&step)))
      wide.insert(&step);
  }
  return wide;
}

/// Gives an op of `arith` i64 for each index. `widened` has the earlier
/// results.
static void widen(Operation *op, DenseMap<Value, Value> &widened) {
  Type i64 = IntegerType::get(op->getContext(), 64);
  OpBuilder builder(op);
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
        if (!operand.getType().isIndex())
          return operand;
        // A value of the host is widened there, where it is still whole.
        Value &wide = widened[operand];
        OpBuilder before(operand.getParentBlock() == op->getBlock()
                             ? op
                             : op->getParentOp());
        return wide = wide ? wide
                           : before.createOrFold<arith::IndexCastOp>(
                                 op->getLoc(), i64, operand);
      });
  Value result = op->getResult(0), replacement;
  Type type = result.getType().isIndex() ? i64 : result.getType();
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    replacement = convertScalarToDtype(builder, op->getLoc(), operands[0], type,
                                       isa<arith::IndexCastUIOp>(op));
  } else {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    replacement = copy->getResult(0);
    replacement.setType(type);
  }
  if (type != result.getType()) {
    Value narrow = arith::IndexCastOp::create(builder, op->getLoc(),
                                              result.getType(), replacement);
    widened[narrow] = std::exchange(replacement, narrow);
  }
  result.replaceAllUsesWith(replacement);
  op->erase();
}

/// Writes affine maps out where one of their steps may not fit.
static void expandLargeMaps(linalg::LinalgOp op) {
  SmallVector<std::pair<affine::AffineApplyOp, SmallVector<Operation *>>>
      expansions;
  for (auto apply : op.getBlock()->getOps<affine::AffineApplyOp>()) {
    OpBuilder builder(apply);
    Operation *before = apply->getPrevNode();
    auto values = affine::expandAffineMap(builder, apply.getLoc(),
                                          apply.getMap(), apply.getOperands());
    auto steps = llvm::make_range(before ? std::next(before->getIterator())
                                         : op.getBlock()->begin(),
                                  apply->getIterator());
    expansions.emplace_back(apply,
                            llvm::to_vector(llvm::make_pointer_range(steps)));
    if (values)
      apply.replaceAllUsesWith(values->front());
  }
  IndexRanges ranges(op);
  for (auto &[apply, steps] : expansions) {
    auto fits = [&](Operation *step) {
      return llvm::all_of(
          llvm::concat<Value>(step->getOperands(), step->getResults()),
          [&](Value value) { return ranges.fitsIn32Bits(value); });
    };
    if (!steps.empty() && llvm::all_of(steps, fits))
      steps.back()->replaceAllUsesWith(apply);
  }
  for (Operation &step :
       llvm::make_early_inc_range(llvm::reverse(*op.getBlock())))
    if (isOpTriviallyDead(&step))
      step.erase();
}

void widenIndices(linalg::LinalgOp op) {
  auto isIndex = std::mem_fn(&Type::isIndex);
  if (llvm::none_of(*op.getBlock(), [&](Operation &step) {
        return llvm::any_of(step.getOperandTypes(), isIndex);
      }))
    return;
  expandLargeMaps(op);
  DenseMap<Value, Value> widened;
  SetVector<Operation *> wide = findWideOps(op);
  for (Operation *step : llvm::reverse(wide))
    widen(step, widened);
}

} // namespace mlir::ascend
