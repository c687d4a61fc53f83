// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Static bounds on a kernel's index values and on how often its blocks run.

#include "LoopFacts.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::ascend {

/// Keeps products of bounds within 64 bits, and deep expressions cheap.
static constexpr int64_t kMaxBound = int64_t{1} << 31;
static constexpr unsigned kMaxDepth = 12;

static std::optional<Interval> getInterval(OpFoldResult value, unsigned depth);

static std::optional<Interval> getArgumentInterval(BlockArgument argument,
                                                   unsigned depth) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (isa<CubeOp, VectorOp>(owner))
    return Interval{0, findBlockCount(owner).value_or(kMaxBlocks) - 1};
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop || argument != loop.getInductionVar())
    return std::nullopt;
  auto lower = getInterval(loop.getLowerBound(), depth),
       upper = getInterval(loop.getUpperBound(), depth);
  if (!lower || !upper)
    return std::nullopt;
  int64_t last = std::max(lower->min, upper->max - 1),
          step = getConstantIntValue(loop.getStep()).value_or(1);
  if (lower->min == lower->max && step > 0)
    last -= (last - lower->min) % step;
  return Interval{lower->min, last};
}

static std::optional<Interval> getArithmeticInterval(Operation *op,
                                                     unsigned depth) {
  if (op->getNumOperands() != 2)
    return std::nullopt;
  auto a = getInterval(op->getOperand(0), depth),
       b = getInterval(op->getOperand(1), depth);
  if (isa<arith::RemUIOp>(op) && b && b->min > 0)
    return Interval{0, b->max - 1};
  if (isa<arith::MinSIOp>(op) && (a || b)) {
    Interval any{-kMaxBound, kMaxBound};
    return Interval{std::min(a.value_or(any).min, b.value_or(any).min),
                    std::min(a.value_or(any).max, b.value_or(any).max)};
  }
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::MaxSIOp>(op))
    return Interval{std::max(a->min, b->min), std::max(a->max, b->max)};
  if (isa<arith::AddIOp>(op))
    return Interval{a->min + b->min, a->max + b->max};
  if (isa<arith::SubIOp>(op))
    return Interval{a->min - b->max, a->max - b->min};
  if (isa<arith::MulIOp>(op) && a->min >= 0 && b->min >= 0)
    return Interval{a->min * b->min, a->max * b->max};
  if (isa<arith::DivUIOp, arith::DivSIOp>(op) && a->min >= 0 && b->min > 0)
    return Interval{a->min / b->max, a->max / b->min};
  return std::nullopt;
}

static std::optional<Interval> getInterval(OpFoldResult value, unsigned depth) {
  std::optional<Interval> interval;
  // Asking every op to fold itself would take most of the time of sync
  // insertion.
  Operation *source =
      isa<Value>(value) ? cast<Value>(value).getDefiningOp() : nullptr;
  if (std::optional<int64_t> constant = source && source->getNumOperands()
                                            ? std::nullopt
                                            : getConstantIntValue(value)) {
    interval = {*constant, *constant};
  } else if (depth == kMaxDepth) {
    return std::nullopt;
  } else if (auto argument = dyn_cast<BlockArgument>(cast<Value>(value))) {
    interval = getArgumentInterval(argument, depth + 1);
  } else if (auto least =
                 cast<Value>(value).getDefiningOp<affine::AffineMinOp>()) {
    interval = {-kMaxBound, kMaxBound};
    for (AffineExpr expr : least.getMap().getResults())
      if (auto bound = dyn_cast<AffineConstantExpr>(expr))
        interval->max = std::min(interval->max, bound.getValue());
  } else {
    interval =
        getArithmeticInterval(cast<Value>(value).getDefiningOp(), depth + 1);
  }
  if (!interval || interval->min < -kMaxBound || interval->max >= kMaxBound)
    return std::nullopt;
  return interval;
}

std::optional<Interval> getInterval(OpFoldResult value) {
  return getInterval(value, 0);
}

SmallVector<int64_t> getMaxSizes(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  SmallVector<int64_t> sizes(type.getShape());
  if (type.hasStaticShape())
    return sizes;
  // No dimension reaches further than its buffer does.
  auto root = cast<MemRefType>(getRootBuffer(memref).getType());
  int64_t elements = root.hasStaticShape() && root.getLayout().isIdentity()
                         ? root.getNumElements() *
                               root.getElementTypeBitWidth() /
                               type.getElementTypeBitWidth()
                         : kMaxBound;
  for (auto [size, stride] :
       llvm::zip_equal(sizes, type.getStridesAndOffset().first))
    if (ShapedType::isDynamic(size))
      size = ceilDiv(elements, std::max<int64_t>(stride, 1));
  auto limit = [&](size_t dim, std::optional<Interval> interval) {
    if (interval)
      sizes[dim] = std::clamp<int64_t>(interval->max, 1,
                                       std::max<int64_t>(sizes[dim], 1));
  };
  Operation *op = memref.getDefiningOp();
  if (auto subview = dyn_cast_or_null<memref::SubViewOp>(op)) {
    size_t kept = 0;
    for (auto [dim, size, outer] : llvm::enumerate(
             subview.getMixedSizes(), getMaxSizes(subview.getSource()))) {
      if (subview.getDroppedDims()[dim])
        continue;
      limit(kept, getInterval(size));
      limit(kept++, Interval{0, outer});
    }
  } else if (auto view = dyn_cast_or_null<memref::ReinterpretCastOp>(op)) {
    for (auto [dim, size] : llvm::enumerate(view.getMixedSizes()))
      limit(dim, getInterval(size));
  } else if (isa_and_nonnull<ReinterpretOp, memref::CastOp>(op)) {
    SmallVector<int64_t> outer = getMaxSizes(op->getOperand(0));
    outer.back() = outer.back() *
                   getBitSize(getElementKind(op->getOperand(0).getType())) /
                   getBitSize(getElementKind(type));
    for (auto [dim, size] : llvm::enumerate(outer))
      limit(dim, Interval{0, size});
  }
  return sizes;
}

int64_t getMaxExecutions(Block *block) {
  uint64_t executions = 1;
  for (Operation *op = block->getParentOp();
       !isa<CubeOp, VectorOp, LaunchOp>(op); op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop)
      continue;
    auto lower = getInterval(loop.getLowerBound()),
         upper = getInterval(loop.getUpperBound()),
         step = getInterval(loop.getStep());
    if (!lower || !upper || !step || step->min <= 0 || lower->min == -kMaxBound)
      return INT64_MAX;
    executions = llvm::SaturatingMultiply<uint64_t>(
        executions,
        std::max<int64_t>(1, ceilDiv(upper->max - lower->min, step->min)));
  }
  return std::min<uint64_t>(executions, INT64_MAX);
}

/// Adds one result to `branch`: `inner` on the side of `block`, else `outer`.
static Value addResult(RewriterBase &rewriter, scf::IfOp branch, Block *block,
                       Value inner, Value outer) {
  SmallVector<Type> types(branch.getResultTypes());
  types.push_back(inner.getType());
  rewriter.setInsertionPoint(branch);
  auto wider = scf::IfOp::create(rewriter, branch.getLoc(), types,
                                 branch.getCondition(), false, false);
  for (auto [to, from] :
       llvm::zip_equal(wider->getRegions(), branch->getRegions())) {
    to.takeBody(from);
    if (to.empty()) {
      rewriter.createBlock(&to);
      scf::YieldOp::create(rewriter, branch.getLoc());
    }
    Operation *yield = to.front().getTerminator();
    yield->insertOperands(yield->getNumOperands(),
                          &to.front() == block ? inner : outer);
  }
  rewriter.replaceOp(branch, wider.getResults().drop_back());
  return wider.getResults().back();
}

/// Adds one carried value to `loop`, keeping its body's block.
static Value addCarried(RewriterBase &rewriter, scf::ForOp loop, Value initial,
                        Value next) {
  SmallVector<Value> inits(loop.getInitArgs());
  inits.push_back(initial);
  rewriter.setInsertionPoint(loop);
  auto wider = scf::ForOp::create(rewriter, loop.getLoc(), loop.getLowerBound(),
                                  loop.getUpperBound(), loop.getStep(), inits);
  wider.getRegion().takeBody(loop.getRegion());
  Operation *yield = wider.getBody()->getTerminator();
  yield->insertOperands(yield->getNumOperands(), next);
  rewriter.replaceOp(loop, wider.getResults().drop_back());
  return wider.getResults().back();
}

Value createExecutionCounter(RewriterBase &rewriter, Block *block) {
  SmallVector<Block *> path;
  for (Block *level = block; isa<scf::ForOp, scf::IfOp>(level->getParentOp());
       level = level->getParentOp()->getBlock())
    path.push_back(level);
  Location loc = block->getParentOp()->getLoc();
  rewriter.setInsertionPoint(path.back()->getParentOp());
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);

  // The count on the way in, from the outermost level to the innermost.
  SmallVector<Value> counts = {
      arith::ConstantIndexOp::create(rewriter, loc, 0)};
  for (Block *level : llvm::reverse(path))
    counts.push_back(isa<scf::ForOp>(level->getParentOp())
                         ? level->addArgument(one.getType(), loc)
                         : counts.back());
  Value counter = counts.pop_back_val();
  rewriter.setInsertionPoint(block->getTerminator());
  Value next = arith::AddIOp::create(rewriter, loc, counter, one);
  for (Block *level : path) {
    Value outer = counts.pop_back_val();
    if (auto loop = dyn_cast<scf::ForOp>(level->getParentOp()))
      next = addCarried(rewriter, loop, outer, next);
    else
      next = addResult(rewriter, cast<scf::IfOp>(level->getParentOp()), level,
                       next, outer);
  }
  return counter;
}

bool isExecutionCounter(Value value, Block *block) {
  auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
  auto argument = dyn_cast<BlockArgument>(value);
  if (!loop || !argument || argument.getOwner() != block)
    return false;
  if (argument == loop.getInductionVar())
    return matchPattern(loop.getStep(), m_One()) &&
           isa<CubeOp, VectorOp>(loop->getParentOp());
  if (!matchPattern(loop.getTiedLoopYieldedValue(argument)->get(),
                    m_Op<arith::AddIOp>(matchers::m_Val(value), m_One())))
    return false;
  // Each loop around must pass the count on.
  while (auto outer = dyn_cast<scf::ForOp>(loop->getParentOp())) {
    Value result = loop.getTiedLoopResult(argument);
    argument = dyn_cast<BlockArgument>(loop.getTiedLoopInit(argument)->get());
    if (!argument || argument.getOwner() != outer.getBody() ||
        argument == outer.getInductionVar() ||
        outer.getTiedLoopYieldedValue(argument)->get() != result)
      return false;
    loop = outer;
  }
  return isa<CubeOp, VectorOp>(loop->getParentOp());
}

Block *findCommonBlock(ArrayRef<Operation *> ops) {
  Block *block = ops.front()->getBlock();
  for (Operation *op : ops)
    while (!block->findAncestorOpInBlock(*op))
      block = block->getParentOp()->getBlock();
  return block;
}

} // namespace mlir::ascend
