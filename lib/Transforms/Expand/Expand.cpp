// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Expands the instructions of a launch, and finds room for their temporaries.

#include "Expand.h"
#include "Analysis/Memory/MemoryPlan.h"
#include "Analysis/SharedLaunches.h"
#include "Expansions.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ascend {

using enum MemorySpace;

/// With less room than this, the tiles would be so small that their number
/// decided the time.
static constexpr int64_t kLeastScratchBytes = 2048;

using Expansions = SmallVector<VectorExpansion, 0>;

static bool isLacking(Operation *op, const Chip &chip) {
  std::optional<InstructionForm> form = getInstructionForm(op);
  return form && !chip.instructions.has(*form);
}

static void expandTransfers(LaunchOp launch, const Chip &chip, bool orders) {
  SmallVector<Operation *> ops;
  walkWithCallees(launch, [&](Operation *op) {
    if (isa<CopyOp, MmadOp, VScatterOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    expandTransfer(op, chip, orders);
}

/// By the statement that shares one scratch buffer: a vector function, or else
/// the part's own statement, or with `byPart` the part.
static llvm::MapVector<Operation *, Expansions>
findVectorExpansions(LaunchOp launch, const Chip &chip, bool byPart) {
  llvm::MapVector<Operation *, Expansions> byScope;
  for (VectorOp part : launch.getBody()->getOps<VectorOp>()) {
    part.walk([&](InstructionOpInterface op) {
      if (std::optional<VectorExpansion> expansion =
              VectorExpansion::find(op, chip))
        byScope[isa<VFuncOp>(op->getParentOp()) ? op->getParentOp()
                : byPart ? part
                         : part.getBody()->findAncestorOpInBlock(*op)]
            .push_back(std::move(*expansion));
    });
  }
  return byScope;
}

/// Returns the scratch buffer, if they need one.
static AllocOp applyAll(Operation *scope, ArrayRef<VectorExpansion> expansions,
                        bool orders) {
  int64_t bytes = 0;
  for (const VectorExpansion &expansion : expansions)
    bytes = std::max(bytes, expansion.getScratchBytes());
  OpBuilder builder(scope);
  if (isa<VFuncOp, VectorOp>(scope))
    builder.setInsertionPointToStart(&scope->getRegion(0).front());
  AllocOp scratch;
  if (bytes)
    scratch = AllocOp::create(builder, expansions.front().op->getLoc(),
                              getBufferType(bytes, builder.getI8Type(),
                                            isa<VFuncOp>(scope) ? Reg : UB));
  for (const VectorExpansion &expansion : expansions)
    expansion.apply(scratch ? scratch.getResult() : Value(), orders);
  return scratch;
}

void expandSequentialLaunch(LaunchOp launch, const Chip &chip) {
  expandTransfers(launch, chip, /*orders=*/false);
  for (auto &[scope, expansions] :
       findVectorExpansions(launch, chip, /*byPart=*/false))
    applyAll(scope, expansions, /*orders=*/false);
}

/// The first address above all of the kernel's buffers in `space`.
static int64_t findTop(const MemoryPlan &plan, MemorySpace space,
                       bool withOverflow = false) {
  int64_t top = 0;
  for (auto [op, address] : plan)
    if (auto alloc = cast<AllocOp>(op);
        getSpace(alloc.getType()) == space &&
        (withOverflow || !op->hasAttr(AscendDialect::kOverflowAttr)))
      top = std::max(top, address + getAllocatedBytes(alloc));
  return top;
}

/// A kernel's flags know nothing of a new buffer, so it shares no bytes with
/// another. It lies at the end of its memory, or else beyond that.
static void placeAbove(AllocOp alloc, const MemoryPlan &plan,
                       const Chip &chip) {
  MemorySpace space = getSpace(alloc.getType());
  int64_t capacity = chip.getCapacity(space), bytes = getAllocatedBytes(alloc),
          top = findTop(plan, space);
  if (top + bytes <= capacity)
    return alloc.setAddress(
        space == UB ? llvm::alignDown(capacity - bytes, kBlockBytes) : top);
  alloc.setAddress(
      roundUp(std::max(findTop(plan, space, /*withOverflow=*/true), capacity),
              kBlockBytes));
  alloc->setAttr(AscendDialect::kOverflowAttr,
                 UnitAttr::get(alloc.getContext()));
  emitWarning(alloc.getLoc())
      << chip.name
      << " has no single instruction for this, and the steps that replace it "
         "need "
      << withCommas(bytes) << " bytes of " << getName(space)
      << " where the kernel leaves "
      << withCommas(std::max<int64_t>(capacity - top, 0))
      << "; it is run and timed as if they were there, so use smaller tiles";
}

static LogicalResult widenBiases(LaunchOp launch, const Chip &chip) {
  SmallVector<CopyOp> copies;
  launch.walk([&](CopyOp copy) { copies.push_back(copy); });
  for (CopyOp copy : copies) {
    if (getSpace(copy.getTarget().getType()) != BT ||
        !getElementTypeOrSelf(copy.getSource()).isBF16() ||
        !isLacking(copy, chip))
      continue;
    FailureOr<MemoryPlan> plan = planMemory(launch, chip);
    if (failed(plan))
      return failure();
    FailureOr<AllocOp> grown = widenBias(copy, chip);
    if (failed(grown))
      return failure();
    plan->erase(*grown);
    placeAbove(*grown, *plan, chip);
  }
  return success();
}

static LogicalResult expandLaunch(LaunchOp launch, const Chip &chip) {
  adoptElementAccesses(launch);
  // Temporaries, and values that follow from loads, belong to one launch.
  bool needsInlining = false;
  walkWithCallees(launch, [&](Operation *op) {
    auto copy = dyn_cast<CopyOp>(op);
    needsInlining |= isa<LoadOp>(op) || isLacking(op, chip) ||
                     (copy && copy.getPad() && !copy.getEdges());
  });
  if (needsInlining)
    inlineCalls(launch);
  // The checker would see only the loop that replaces it.
  if (launch
          .walk([](VScatterOp op) -> WalkResult {
            if (overlap(op.getSource(), op.getTable()) == true ||
                overlap(op.getOffsets(), op.getTable()) == true)
              return emitError(
                  op.getLoc(),
                  "the table overlaps a source; use another buffer");
            return WalkResult::advance();
          })
          .wasInterrupted())
    return failure();
  expandTransfers(launch, chip, /*orders=*/true);
  if (failed(widenBiases(launch, chip)))
    return failure();
  for (auto &[scope, expansions] :
       findVectorExpansions(launch, chip, /*byPart=*/true)) {
    if (isa<VFuncOp>(scope)) {
      applyAll(scope, expansions, /*orders=*/true);
      continue;
    }
    FailureOr<MemoryPlan> plan = planMemory(launch, chip);
    if (failed(plan))
      return failure();
    int64_t room = chip.getCapacity(UB) - findTop(*plan, UB);
    // Beyond the chip's buffer, they take what generated kernels leave free.
    int64_t most = room >= kLeastScratchBytes
                       ? room
                       : std::max(chip.reserved.ubBytes, kLeastScratchBytes);
    for (VectorExpansion &expansion : expansions)
      expansion.shrinkTo(most);
    if (AllocOp scratch = applyAll(scope, expansions, /*orders=*/true))
      placeAbove(scratch, *plan, chip);
  }
  return success();
}

LogicalResult expandInstructions(ModuleOp module, const Chip &chip) {
  SmallVector<LaunchOp> launches;
  module.walk<WalkOrder::PreOrder>([&](LaunchOp launch) {
    if (!findSharedCall(launch))
      launches.push_back(launch);
    return WalkResult::skip();
  });
  return success(llvm::all_of(launches, [&](LaunchOp launch) {
    return succeeded(expandLaunch(launch, chip));
  }));
}

} // namespace mlir::ascend
