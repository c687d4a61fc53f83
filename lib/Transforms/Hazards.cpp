// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the pairs of instructions in a part that must not overlap.

#include "Hazards.h"
#include "Analysis/Memory/MemoryPlan.h"
#include "LoopFacts.h"
#include "Sim/Program/Storage.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AffineExprVisitor.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::ascend {

namespace {
struct Access {
  Operation *op;
  Pipe pipe;
  Value memref, root;
  bool writes;
  MemorySpace space;
  /// The bytes of its space that the root has; all of them if that is unknown.
  int64_t begin = 0, end = INT64_MAX;
  SlotOp slot;
};

class HazardFinder {
public:
  HazardFinder(Operation *part, const Chip &chip);
  llvm::MapVector<Block *, SmallVector<Hazard>> run();

private:
  void addPair(const Access &first, const Access &second);
  void addCarried(const Access &earlier, const Access &later, Block *block,
                  Hazard hazard);
  void add(Block *block, const Access &earlier, const Access &later,
           Hazard hazard);

  Operation *part;
  const Chip &chip;
  SmallVector<Access> accesses;
  DenseMap<Operation *, int> positions;
  llvm::MapVector<Block *, SmallVector<Hazard>> hazards;
  /// Where in `hazards` each kind of hazard into a statement stands.
  std::map<
      std::tuple<Block *, int, Pipe, Pipe, bool, const void *, int64_t, bool>,
      size_t>
      latest;
};
} // namespace

HazardFinder::HazardFinder(Operation *part, const Chip &chip)
    : part(part), chip(chip) {
  part->walk([&](Block *block) {
    for (auto [position, op] : llvm::enumerate(*block))
      positions[&op] = static_cast<int>(position);
  });
  part->walk([&](InstructionOpInterface op) {
    for (const BufferUse &use : getBufferUses(op)) {
      Access access{op,         op.getWork().pipe,
                    use.memref, getRootBuffer(use.memref),
                    use.writes, getSpace(use.memref.getType())};
      if (auto alloc = access.root.getDefiningOp<AllocOp>();
          alloc && access.space != MemorySpace::GM) {
        access.begin = static_cast<int64_t>(alloc.getAddress().value_or(0));
        access.end = access.begin + getAllocatedBytes(alloc);
      }
      for (Value view = use.memref; view != access.root;
           view = view.getDefiningOp()->getOperand(0))
        access.slot = view.getDefiningOp<SlotOp>();
      if (access.space != MemorySpace::Reg)
        accesses.push_back(access);
    }
  });
}

/// Whether two subviews of one memref never meet, by their bounds alone.
static bool areApart(Value a, Value b) {
  auto first = a.getDefiningOp<memref::SubViewOp>(),
       second = b.getDefiningOp<memref::SubViewOp>();
  if (!first || !second || first.getSource() != second.getSource() ||
      !first.hasUnitStride() || !second.hasUnitStride())
    return false;
  SmallVector<OpFoldResult, 4> starts[] = {first.getMixedOffsets(),
                                           second.getMixedOffsets()};
  auto endsBefore = [&](size_t low, size_t dim) {
    auto offset = getInterval(starts[low][dim]),
         next = getInterval(starts[!low][dim]);
    auto size = offset && next
                    ? getInterval((low ? second : first).getMixedSizes()[dim])
                    : std::nullopt;
    return size && offset->max + size->max <= next->min;
  };
  return llvm::any_of(llvm::seq(starts[0].size()), [&](size_t dim) {
    return starts[0][dim] != starts[1][dim] &&
           (endsBefore(0, dim) || endsBefore(1, dim));
  });
}

static bool mayOverlap(const Access &a, const Access &b) {
  if (a.space != b.space || a.end <= b.begin || b.end <= a.begin)
    return false;
  if (a.root != b.root) {
    // Arguments and allocations in GM are distinct; a chosen memref may be any.
    auto isChosen = [](Value root) {
      return isa_and_nonnull<arith::SelectOp, scf::ForOp, scf::IfOp>(
          isa<OpResult>(root) ? root.getDefiningOp()
                              : root.getParentBlock()->getParentOp());
    };
    return a.space != MemorySpace::GM || isChosen(a.root) || isChosen(b.root);
  }
  if (SlotOp x = a.slot, y = b.slot; x && y) {
    auto i = getConstantIntValue(x.getIndex()),
         j = getConstantIntValue(y.getIndex());
    if (i && j && (*i - *j) % x.getDepth())
      return false;
  }
  return !areApart(a.memref, b.memref);
}

/// How much `value` grows with the index of `loop`, if all else in it is fixed.
static std::optional<int64_t> getCoefficient(Value value, scf::ForOp loop,
                                             unsigned depth = 0) {
  if (value == loop.getInductionVar())
    return 1;
  if (loop.isDefinedOutsideOfLoop(value) || getConstantIntValue(value))
    return 0;
  Operation *op = value.getDefiningOp();
  if (auto apply = dyn_cast_or_null<affine::AffineApplyOp>(op);
      apply && depth <= 8) {
    // The terms of a flattened expression are its operands, any divisions, and
    // a constant.
    AffineMap map = apply.getMap();
    SimpleAffineExprFlattener flattener(map.getNumDims(), map.getNumSymbols());
    if (failed(flattener.walkPostOrder(map.getResult(0))) ||
        flattener.numLocals)
      return std::nullopt;
    std::optional<int64_t> sum = 0;
    for (auto [operand, factor] :
         llvm::zip(apply.getOperands(), flattener.operandExprStack.back())) {
      std::optional<int64_t> inner = getCoefficient(operand, loop, depth + 1);
      sum = inner && sum ? llvm::checkedMulAdd(*inner, factor, *sum)
                         : std::nullopt;
    }
    return sum;
  }
  if (!isa_and_nonnull<arith::AddIOp, arith::MulIOp>(op) || depth > 8)
    return std::nullopt;
  auto a = getCoefficient(op->getOperand(0), loop, depth + 1),
       b = getCoefficient(op->getOperand(1), loop, depth + 1);
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::AddIOp>(op) || (*a == 0 && *b == 0))
    return llvm::checkedAdd(*a, *b);
  std::optional<int64_t> factor =
      getConstantIntValue(op->getOperand(*a ? 1 : 0));
  return factor ? llvm::checkedMul(*factor, *a + *b) : std::nullopt;
}

/// Whether both accesses are to one window that no other iteration touches.
static bool isPrivateToIteration(const Access &a, const Access &b,
                                 scf::ForOp loop) {
  auto first = a.memref.getDefiningOp<memref::SubViewOp>(),
       second = b.memref.getDefiningOp<memref::SubViewOp>();
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!first || !second || !step || first.getSource() != second.getSource() ||
      !first.hasUnitStride() || !second.hasUnitStride() ||
      !loop.isDefinedOutsideOfLoop(first.getSource()))
    return false;
  for (auto [offset, other, size, otherSize] :
       llvm::zip_equal(first.getMixedOffsets(), second.getMixedOffsets(),
                       first.getMixedSizes(), second.getMixedSizes())) {
    if (offset != other || !isa<Value>(offset))
      continue;
    std::optional<int64_t> coefficient =
        getCoefficient(cast<Value>(offset), loop);
    std::optional<int64_t> advance =
        coefficient ? llvm::checkedMul(*coefficient, *step) : std::nullopt;
    auto x = getInterval(size), y = getInterval(otherSize);
    if (advance && x && y && std::abs(*advance) >= std::max(x->max, y->max))
      return true;
  }
  return false;
}

/// Only the latest source matters: a pipe finishes its work in order.
void HazardFinder::add(Block *block, const Access &earlier, const Access &later,
                       Hazard hazard) {
  hazard.source = positions[block->findAncestorOpInBlock(*earlier.op)];
  hazard.sink = positions[block->findAncestorOpInBlock(*later.op)];
  hazard.from = earlier.pipe;
  hazard.to = later.pipe;
  SmallVector<Hazard> &known = hazards[block];
  auto [entry, isNew] = latest.try_emplace(
      {block, hazard.sink, hazard.from, hazard.to, hazard.carried,
       hazard.slot.index.getAsOpaquePointer(), hazard.slot.depth,
       hazard.onlyIfSmall},
      known.size());
  if (isNew)
    known.push_back(hazard);
  known[entry->second].source =
      std::max(known[entry->second].source, hazard.source);
}

/// Adds the hazard between executions of `block`, or of the innermost block
/// around it whose executions can touch the same bytes.
void HazardFinder::addCarried(const Access &earlier, const Access &later,
                              Block *block, Hazard hazard) {
  if (earlier.op == later.op && earlier.space == MemorySpace::GM &&
      earlier.op->hasAttr("once"))
    return;
  for (Operation *scope = block->getParentOp(); scope != part;
       scope = block->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(scope);
    bool isBranchOfOnePipe = !loop && earlier.pipe == later.pipe;
    if (!isBranchOfOnePipe &&
        !(loop && isPrivateToIteration(earlier, later, loop)))
      break;
    block = scope->getBlock();
  }
  if (Value index = hazard.slot.index;
      index && !index.getParentRegion()->isAncestor(block->getParent()))
    hazard.slot = {};
  bool rotates =
      hazard.slot.index && isExecutionCounter(hazard.slot.index, block);
  hazard.carried = true;
  if (getMaxExecutions(block) > (rotates ? hazard.slot.depth : 1))
    add(block, earlier, later, hazard);
}

/// The least and the most fractals that an Mmad writes.
static Interval countFractals(Value accumulator) {
  auto subview = accumulator.getDefiningOp<memref::SubViewOp>();
  Interval count{1, 1};
  for (auto [dim, size] :
       llvm::enumerate(cast<MemRefType>(accumulator.getType()).getShape())) {
    Interval sizes{size, size};
    if (ShapedType::isDynamic(size))
      sizes =
          (subview ? getInterval(
                         ArrayRef(subview.getMixedSizes()).take_back(2)[dim])
                   : std::nullopt)
              .value_or(Interval{1, INT32_MAX});
    count.min *= ceilDiv(std::max<int64_t>(sizes.min, 1), kFractalRows);
    count.max *= ceilDiv(sizes.max, kFractalRows);
  }
  return count;
}

/// `first` does not come after `second` in the program's text.
void HazardFinder::addPair(const Access &first, const Access &second) {
  if (first.space == MemorySpace::L0C && first.pipe != second.pipe &&
      hasUnitFlag(first.op) && hasUnitFlag(second.op))
    return;
  // The scalar pipe is in order, and atomic adds need none.
  if ((first.pipe == Pipe::Scalar && second.pipe == Pipe::Scalar) ||
      (first.space == MemorySpace::GM && first.op->hasAttr("atomic_add") &&
       second.op->hasAttr("atomic_add")))
    return;
  Hazard hazard;
  if (SlotOp x = first.slot, y = second.slot;
      x && y && first.root == second.root && x.getIndex() == y.getIndex())
    hazard.slot = {x.getIndex(), x.getDepth()};
  if (isa<MmadOp>(first.op) && isa<MmadOp>(second.op)) {
    Interval fractals = countFractals(second.memref),
             others = countFractals(first.memref);
    if (std::min(fractals.min, others.min) >= chip.cube.orderedFractals)
      return;
    hazard.onlyIfSmall =
        first.op == second.op && fractals.max >= chip.cube.orderedFractals;
  }

  Block *block = findCommonBlock({first.op, second.op});
  if (isa<VFuncOp>(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  if (block->findAncestorOpInBlock(*first.op) !=
      block->findAncestorOpInBlock(*second.op))
    add(block, first, second, hazard);
  else
    addCarried(first, second, block, hazard);
  addCarried(second, first, block, hazard);
}

llvm::MapVector<Block *, SmallVector<Hazard>> HazardFinder::run() {
  for (auto [index, second] : llvm::enumerate(accesses))
    for (const Access &first : ArrayRef(accesses).take_front(index + 1))
      if ((first.writes || second.writes) && mayOverlap(first, second))
        addPair(first, second);
  return std::move(hazards);
}

llvm::MapVector<Block *, SmallVector<Hazard>> findHazards(Operation *part,
                                                          const Chip &chip) {
  return HazardFinder(part, chip).run();
}

} // namespace mlir::ascend
