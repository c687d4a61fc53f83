// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that a tile program asks only for what a chip has.

#include "ChipFit.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

namespace {
class FitChecker {
public:
  explicit FitChecker(const Chip &chip) : chip(chip) {}

  void check(Operation *op);
  bool fits = true;

private:
  void require(Operation *op, const Twine &feature,
               function_ref<bool(const Chip &)> has);
  void checkInstruction(InstructionOpInterface op);
  void checkFlagId(InstructionOpInterface op);
  void checkPart(Operation *part);
  InFlightDiagnostic refuse(Operation *op) {
    fits = false;
    return emitError(op->getLoc());
  }

  const Chip &chip;
};
} // namespace

void FitChecker::require(Operation *op, const Twine &feature,
                         function_ref<bool(const Chip &)> has) {
  if (!has(chip))
    refuse(op) << chip.name << " has no " << feature
               << "; chips that do: " << Chip::describeThose(has);
}

void FitChecker::checkFlagId(InstructionOpInterface op) {
  Work work = op.getWork();
  std::optional<int64_t> id = op->getNumOperands()
                                  ? getConstantIntValue(op->getOperand(0))
                                  : std::nullopt;
  int64_t limit =
      work.isCrossCore() ? chip.sync.crossCoreIds : chip.sync.eventIds;
  // Ids that are computed, or that pick a Vector core, are checked as they run.
  if (id && work.scope != SyncScope::Single && (*id < 0 || *id >= limit))
    refuse(op) << (work.isCrossCore() ? "cross-core" : "event") << " id " << *id
               << " is out of range: " << chip.name << " has ids 0 to "
               << limit - 1;
}

void FitChecker::checkInstruction(InstructionOpInterface op) {
  Work work = op.getWork();
  if (work.isSync()) {
    if (work.scope == SyncScope::Single)
      require(op, "flags between a Cube core and a single Vector core",
              [](const Chip &c) { return c.sync.hasSingleScope; });
    return checkFlagId(op);
  }
  if (std::optional<InstructionForm> form = getInstructionForm(op);
      form && !chip.instructions.has(*form))
    require(op, form->describe(),
            [&](const Chip &c) { return c.instructions.has(*form); });
  if (work.isScalar() || work.kind == WorkKind::Vector)
    return;
  SmallVector<BufferUse, 4> uses = getBufferUses(op);
  Type source = uses.front().memref.getType(),
       target = uses.back().memref.getType();
  if (work.kind == WorkKind::Mmad) {
    CubeMode mode =
        getCubeMode(getElementKind(source), work.hf32).value_or(CubeMode::F16);
    require(op,
            "Cube mode for " +
                (work.hf32 ? "hf32" : getName(getElementKind(source))),
            [&](const Chip &c) { return c.getMacsPerCycle(mode) > 0; });
    if (cast<MmadOp>(op).hasScales())
      require(op, "MX formats", [](const Chip &c) {
        return c.hasPath(MemorySpace::L1, MemorySpace::L0AMX);
      });
  } else if (work.kind != WorkKind::Fill) {
    MemorySpace from = getSpace(source), to = getSpace(target);
    require(op, "path from " + getName(from) + " to " + getName(to),
            [&](const Chip &c) { return c.hasPath(from, to); });
    if (work.kind == WorkKind::Fixpipe &&
        getElementTypeOrSelf(source).isInteger() &&
        getElementTypeOrSelf(target).isBF16())
      require(op, "Fixpipe conversion from i32 to bf16",
              [](const Chip &c) { return c.fixpipe.dequantizesToBF16; });
  }
}

/// Blocks beyond the cores start only when earlier ones have ended.
void FitChecker::checkPart(Operation *part) {
  CoreKind kind = *getCoreKind(part);
  int64_t blocks = getBlockCount(part, chip);
  if (blocks <= chip.getCores(kind))
    return;
  walkWithCallees(part, [&](Operation *op) {
    if (auto wait = dyn_cast<CrossCoreWaitOp>(op);
        wait && wait.getScope() == SyncScope::All)
      refuse(op) << "this waits for all " << blocks << " blocks, but "
                 << chip.name << " runs only " << chip.getCores(kind)
                 << " at once on its " << getName(kind)
                 << " cores; start no more, for instance with `in all`";
  });
}

void FitChecker::check(Operation *op) {
  if (auto instruction = dyn_cast<InstructionOpInterface>(op))
    return checkInstruction(instruction);
  if (auto function = dyn_cast<VFuncOp>(op)) {
    require(op, "vector registers",
            [](const Chip &c) { return c.vector.registers > 0; });
    int64_t used = llvm::range_size(function.getBody()->getOps<AllocOp>());
    if (chip.vector.registers && used > chip.vector.registers)
      refuse(op) << "the function takes " << used << " of "
                 << chip.vector.registers << " vector registers on "
                 << chip.name << "; split it, or reuse registers";
  } else if (isa<CubeOp, VectorOp>(op)) {
    checkPart(op);
  }
}

FailureOr<MemoryPlan> checkFit(LaunchOp launch, const Chip &chip) {
  FitChecker checker(chip);
  walkWithCallees(launch, [&](Operation *op) { checker.check(op); });
  FailureOr<MemoryPlan> plan = planMemory(launch, chip);
  if (!checker.fits)
    return failure();
  return plan;
}

} // namespace mlir::ascend
