// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes buffers rotate, so that one copy is filled while another is used.

#include "Analysis/Memory/MemoryPlan.h"
#include "LoopFacts.h"
#include "TileTransforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::ascend {

namespace {
/// A buffer with everything that looks at it.
struct Uses {
  AllocOp alloc;
  /// Each after the one that it is a view of.
  SmallVector<Operation *> views;
  SmallVector<Operation *> instructions;
  SmallVector<Value> operands;
  /// The innermost block with all the instructions; null if it is used
  /// otherwise.
  Block *home = nullptr;
};
} // namespace

static Uses findUses(AllocOp alloc) {
  Uses uses{alloc};
  SmallVector<Value> memrefs = {alloc};
  for (size_t index = 0; index < memrefs.size(); ++index) {
    for (Operation *user : memrefs[index].getUsers()) {
      if (isa<InstructionOpInterface>(user)) {
        uses.instructions.push_back(user);
        uses.operands.push_back(memrefs[index]);
      } else if (isa<ViewLikeOpInterface>(user) && !isa<SlotOp>(user)) {
        uses.views.push_back(user);
        memrefs.push_back(user->getResult(0));
      } else if (!isa<memref::DimOp>(user)) {
        return uses;
      }
    }
  }
  if (uses.instructions.empty())
    return uses;
  uses.home = findCommonBlock(uses.instructions);
  if (isa<VFuncOp>(uses.home->getParentOp()))
    uses.home = uses.home->getParentOp()->getBlock();
  return uses;
}

static bool isViewOf(Value memref, Value whole) {
  while (memref != whole) {
    auto subview = memref.getDefiningOp<memref::SubViewOp>();
    if (!subview)
      return false;
    memref = subview.getSource();
  }
  return true;
}

/// Whether `op` is an Mmad that starts its sum when `home` first reaches it.
static bool startsSum(Operation *op, Block *home) {
  auto mmad = dyn_cast<MmadOp>(op);
  if (!mmad)
    return false;
  SetVector<Value> conditions;
  conditions.insert(mmad.getInit());
  for (size_t index = 0; index < conditions.size(); ++index) {
    Value condition = conditions[index];
    auto equal = condition.getDefiningOp<arith::CmpIOp>();
    if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
      conditions.insert_range(both.getOperands());
    } else if (equal && equal.getPredicate() == arith::CmpIPredicate::eq) {
      scf::ForOp loop = scf::getForInductionVarOwner(equal.getLhs());
      if (!loop || !home->findAncestorOpInBlock(*loop) ||
          !isEqualConstantIntOrValue(loop.getLowerBound(), equal.getRhs()))
        return false;
    } else if (!matchPattern(condition, m_One())) {
      return false;
    }
  }
  return true;
}

/// Whether nothing in the buffer outlives one execution of its home block.
static bool isDeadBetweenIterations(const Uses &uses) {
  if (uses.alloc->getBlock() == uses.home)
    return true;
  SetVector<Operation *> users(llvm::from_range, uses.instructions);
  Operation *first = nullptr;
  uses.home->walk<WalkOrder::PreOrder>([&](Operation *op) {
    first = op;
    return users.contains(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  Value written = getBufferUses(first).back().memref;
  bool isPlain = first->getBlock() == uses.home ||
                 (isa<VFuncOp>(first->getParentOp()) &&
                  first->getParentOp()->getBlock() == uses.home);
  bool overwrites = isPlain && !isa<StoreOp>(first) &&
                    !getBufferUses(first).back().reads &&
                    llvm::count(uses.instructions, first) == 1;
  return (overwrites || startsSum(first, uses.home)) &&
         llvm::all_of(uses.operands, [&](Value operand) {
           return isViewOf(operand, written);
         });
}

static bool joinsPipes(const Uses &uses) {
  // The unit flag lets two pipes share one accumulator.
  if (AllocOp alloc = uses.alloc;
      getSpace(alloc.getType()) == MemorySpace::L0C &&
      llvm::all_of(uses.instructions, hasUnitFlag))
    return false;
  return !llvm::all_equal(llvm::map_range(uses.instructions, [](Operation *op) {
    return cast<InstructionOpInterface>(op).getWork().pipe;
  }));
}

static bool canCount(Block *block) {
  Operation *scope = block->getParentOp();
  while (isa<scf::ForOp, scf::IfOp>(scope))
    scope = scope->getParentOp();
  return isa<CubeOp, VectorOp>(scope);
}

/// Allocates `depth` copies at the top of the part, and picks one by `counter`.
static void rotate(RewriterBase &rewriter, Uses &uses, int64_t depth,
                   Value counter) {
  AllocOp alloc = uses.alloc;
  MemRefType type = alloc.getType();
  MemorySpace space = getSpace(type);
  Location loc = alloc.getLoc();
  // Each copy has to start at an aligned address.
  int64_t unit =
      countElements(getElementKind(type), getAddressAlignment(space));
  bool needsPadding = !isFractal(space) && type.getNumElements() % unit;
  SmallVector<int64_t> shape = {depth};
  if (needsPadding)
    shape.push_back(roundUp(type.getNumElements(), unit));
  else
    llvm::append_range(shape, type.getShape());

  Operation *outermost = alloc;
  while (!isa<CubeOp, VectorOp>(outermost->getParentOp()))
    outermost = outermost->getParentOp();
  rewriter.setInsertionPoint(outermost);
  auto all = AllocOp::create(
      rewriter, loc, getBufferType(shape, type.getElementType(), space));
  all.setAddressAttr(alloc.getAddressAttr());

  rewriter.setInsertionPointToStart(uses.home);
  Value one =
      SlotOp::create(rewriter, loc, getSlotType(all.getType()), all, counter);
  if (needsPadding)
    one = memref::ReinterpretCastOp::create(rewriter, loc, type, one, 0,
                                            type.getShape(),
                                            type.getStridesAndOffset().first);
  // Views that were taken outside the home block are taken anew inside it.
  IRMapping mapping;
  mapping.map(alloc.getResult(), one);
  auto isInside = [&](OpOperand &use) {
    return uses.home->findAncestorOpInBlock(*use.getOwner()) != nullptr;
  };
  for (Operation *view : uses.views)
    if (!uses.home->findAncestorOpInBlock(*view) &&
        view->getParentRegion()->isAncestor(uses.home->getParent()) &&
        llvm::any_of(uses.operands, [&](Value operand) {
          while (operand.getDefiningOp() != view && operand != alloc)
            operand = operand.getDefiningOp()->getOperand(0);
          return operand != alloc;
        }))
      view->getResult(0).replaceUsesWithIf(
          rewriter.clone(*view, mapping)->getResult(0), isInside);
  alloc.getResult().replaceUsesWithIf(one, isInside);

  // What is left outside can only ask for sizes.
  for (Operation *view : llvm::reverse(uses.views))
    if (view->use_empty())
      rewriter.eraseOp(view);
  if (!alloc->use_empty()) {
    rewriter.setInsertionPoint(alloc);
    alloc.getResult().replaceAllUsesWith(memref::ReinterpretCastOp::create(
        rewriter, loc, type, all, 0, type.getShape(),
        type.getStridesAndOffset().first));
  }
  rewriter.eraseOp(alloc);
}

static SmallVector<AllocOp> getOnChipBuffers(LaunchOp launch) {
  SmallVector<AllocOp> allocs;
  launch.walk([&](AllocOp alloc) {
    if (getCoreKind(alloc) && getSpace(alloc.getType()) != MemorySpace::Reg)
      allocs.push_back(alloc);
  });
  return allocs;
}

/// The most often used buffers come first.
int64_t chooseDepths(LaunchOp launch, const Chip &chip, int64_t depth) {
  SmallVector<std::pair<int64_t, AllocOp>> candidates;
  for (AllocOp alloc : getOnChipBuffers(launch)) {
    if (alloc.getBuffers())
      continue;
    Uses uses = findUses(alloc);
    if (!uses.home || !canCount(uses.home) || !joinsPipes(uses) ||
        !isDeadBetweenIterations(uses))
      continue;
    if (!alloc.getAddress())
      candidates.emplace_back(getMaxExecutions(uses.home), alloc);
    else if (getMaxExecutions(uses.home) > 1)
      emitWarning(alloc.getLoc(),
                  "this buffer has an address, so it stays single; remove `at` "
                  "to have it rotated, or say `buffers 1`");
  }
  llvm::stable_sort(candidates,
                    [](auto &a, auto &b) { return a.first > b.first; });
  int64_t most = 0;
  for (auto [executions, alloc] : candidates) {
    int64_t copies = std::min(depth, executions);
    for (; copies > 0; --copies) {
      alloc.setBuffers(copies);
      if (fitsWithoutStalls(launch, chip, getSpace(alloc.getType())))
        break;
    }
    // One for each use is as good as any number.
    if (executions > 1)
      most =
          std::max({most, int64_t{1}, copies == executions ? depth : copies});
  }
  return most ? most : depth;
}

LogicalResult multiBuffer(LaunchOp launch, const Chip &chip, int64_t depth) {
  inlineCalls(launch);
  if (depth > 1)
    chooseDepths(launch, chip, depth);

  IRRewriter rewriter(launch.getContext());
  DenseMap<Block *, Value> counters;
  for (AllocOp alloc : getOnChipBuffers(launch)) {
    int64_t copies = static_cast<int64_t>(alloc.getBuffers().value_or(1));
    alloc.removeBuffersAttr();
    Uses uses = findUses(alloc);
    if (copies == 1 || (uses.home && getMaxExecutions(uses.home) == 1))
      continue;
    // One that is declared in an outer loop rotates with that loop.
    if (uses.home && !isDeadBetweenIterations(uses) &&
        getMaxExecutions(alloc->getBlock()) > 1)
      uses.home = alloc->getBlock();
    if (!uses.home || !canCount(uses.home) || !isDeadBetweenIterations(uses))
      return emitError(alloc.getLoc())
             << "cannot give this buffer " << copies
             << " copies: it may carry data from one iteration to the next, or "
                "is used by "
                "more than tile ops and views; declare it inside the loop that "
                "refills it";
    Value &counter = counters[uses.home];
    if (!counter)
      counter = createExecutionCounter(rewriter, uses.home);
    rotate(rewriter, uses, copies, counter);
  }
  return success();
}

} // namespace mlir::ascend
