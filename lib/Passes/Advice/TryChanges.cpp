// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The advice whose gain is found by changing the kernel and simulating that.

#include "Advice.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Analysis/SharedLaunches.h"
#include "Kernels/Emit/KernelPlan.h"
#include "Sim/Program/Storage.h"
#include "SourceOps.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/ScopeExit.h"

namespace mlir::ascend {

std::array<int64_t, kNumSpaces> getBufferBytes(const sim::Program &program) {
  std::array<int64_t, kNumSpaces> bytes = {};
  for (const sim::Buffer &buffer : program.buffers)
    if (int64_t &used = bytes[static_cast<unsigned>(buffer.space)];
        buffer.space != MemorySpace::GM && buffer.space != MemorySpace::Reg)
      used = std::max(used, buffer.address + buffer.bytes);
  return bytes;
}

/// Of a kernel's time, what folding may get wrong.
static constexpr double kLeastShare = 0.01;

/// Nothing if the gain is within that.
static std::optional<double> findGain(const TimedLaunch &timed,
                                      const sim::Program &changed) {
  sim::L2State l2 = timed.l2;
  std::optional<sim::Timing> timing = llvm::expectedToStdOptional(
      sim::simulate(changed, timed.chip, l2, timed.exact));
  double gain = timing ? timed.timing.totalUs - timing->totalUs : 0;
  return gain > kLeastShare * timed.timing.totalUs ? std::optional(gain)
                                                   : std::nullopt;
}

static std::string describeGain(const TimedLaunch &timed, double gainUs) {
  return llvm::formatv("{0:f2} us ({1:p0})", gainUs,
                       gainUs / timed.timing.totalUs);
}

/// Changes a copy of the launch that has no flags or barriers within its cores,
/// and then gives it those that it needs.
static std::optional<double>
findGainWithNewFlags(const TimedLaunch &timed,
                     function_ref<bool(LaunchOp)> change) {
  constexpr double mostChecked = 2e5;

  LaunchOp code = getCode(timed.launch);
  auto copy = cast<LaunchOp>(OpBuilder(code).clone(*code));
  llvm::scope_exit erase([&] { copy.erase(); });
  inlineCalls(copy);
  copy.walk([](Operation *op) {
    if (isa<SetFlagOp, WaitFlagOp, BarrierOp>(op))
      op->erase();
  });
  if (!change(copy) || failed(planMemory(copy, timed.chip, /*quiet=*/true)) ||
      failed(insertSync(copy, timed.chip, /*quiet=*/true)))
    return std::nullopt;
  FailureOr<MemoryPlan> plan = planMemory(copy, timed.chip, /*quiet=*/true);
  std::optional<KernelProgram> kernel =
      failed(plan) ? std::nullopt
                   : llvm::expectedToStdOptional(
                         translateLaunch(copy, *plan, timed.host, timed.chip));
  std::optional<double> gain =
      kernel ? findGain(timed, kernel->program) : std::nullopt;
  // A barrier may have guarded what goes to other cores, which new flags do
  // not.
  if (gain && timed.timing.executed <= mostChecked &&
      llvm::errorToBool(checkSchedule(*kernel, timed.chip)))
    return std::nullopt;
  return gain;
}

static double tryWithoutBarriers(const TimedLaunch &timed,
                                 std::vector<Finding> &findings) {
  llvm::MapVector<Operation *, double> counts;
  for (auto [instruction, timing] : llvm::zip_equal(
           timed.kernel.program.instructions, timed.timing.instructions))
    if (instruction.work.kind == WorkKind::FullBarrier && timing.count > 0)
      counts[timed.kernel.getOp(instruction.origin)] += timing.count;
  // Those that run most often are to blame; one before a loop finds the pipes
  // empty.
  auto barriers = llvm::to_vector(counts.keys());
  llvm::stable_sort(barriers, [&](Operation *a, Operation *b) {
    return counts[a] > counts[b];
  });
  while (!barriers.empty() &&
         4 * counts[barriers.back()] <= counts[barriers.front()])
    barriers.pop_back();
  std::optional<double> gain =
      barriers.empty()
          ? std::nullopt
          : findGainWithNewFlags(timed, [](LaunchOp) { return true; });
  if (!gain)
    return 0;
  findings.push_back(
      {"barrier",
       llvm::formatv("this barrier on all pipes loses their overlap; flags in "
                     "place of {0} gain {1}",
                     counts.size() == 1
                         ? "it"
                         : llvm::formatv("all {0}", counts.size()).str(),
                     describeGain(timed, *gain)),
       barriers.front(), gain});
  for (Operation *other : llvm::drop_begin(barriers))
    findings.push_back({"barrier",
                        "this barrier on all pipes loses their overlap too; "
                        "its gain is counted with the first",
                        other});
  return *gain;
}

/// `knownGain` is what new flags gain by themselves.
static void tryDoubleBuffers(const TimedLaunch &timed, double knownGain,
                             std::vector<Finding> &findings) {
  SetVector<Location> doubled;
  size_t count = 0;
  std::optional<double> gain = findGainWithNewFlags(timed, [&](LaunchOp copy) {
    DenseSet<Operation *> slots;
    copy.walk([&](SlotOp slot) { slots.insert(slot); });
    copy.walk([](AllocOp alloc) {
      alloc.removeAddressAttr();
      alloc.removeBuffersAttr();
    });
    if (failed(multiBuffer(copy, timed.chip, 2)))
      return false;
    copy.walk([&](SlotOp slot) {
      if (!slots.contains(slot)) {
        doubled.insert(slot.getLoc());
        ++count;
      }
    });
    return count > 0;
  });
  if (!gain || *gain < knownGain + kLeastShare * timed.timing.totalUs)
    return;
  Operation *first = nullptr;
  walkWithCallees(timed.launch, [&](Operation *op) {
    if (!first && isa<AllocOp>(op) && doubled.contains(op->getLoc()))
      first = op;
  });
  Tiling tiling = toTiling(LaunchOp(timed.launch).getTilingAttr());
  bool needsShorterLoads =
      isGenerated(timed.launch) && !tiling["keep"] &&
      2 * getBufferBytes(
              timed.kernel.program)[static_cast<unsigned>(MemorySpace::L1)] >
          timed.chip.getCapacity(MemorySpace::L1);
  findings.push_back(
      {"single_buffer",
       llvm::formatv("a single buffer makes the pipes take turns; a second "
                     "copy of {0}{1} gains {2}{3}",
                     count == 1
                         ? "it"
                         : llvm::formatv("it and of {0} more", count - 1).str(),
                     knownGain > 0 ? ", without the barriers," : "",
                     describeGain(timed, *gain),
                     needsShorterLoads ? "; depth 2 copies both operands, so "
                                         "it needs a smaller tk1 to fit L1"
                                       : ""),
       first, gain});
}

/// Whether `op` runs for the last time before `user`, which follows it.
static Value createIsLast(Operation *op, Operation *user) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value isLast = arith::ConstantIntOp::create(builder, 1, /*width=*/1);
  for (Operation *outer = op->getParentOp(); !outer->isAncestor(user);
       outer = outer->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(outer);
    if (!loop)
      return nullptr;
    Value next =
        arith::AddIOp::create(builder, loop.getInductionVar(), loop.getStep());
    isLast = arith::AndIOp::create(
        builder, isLast,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, next,
                              loop.getUpperBound()));
  }
  return isLast;
}

/// Takes a kernel in which each Fixpipe follows the Mmads of its sum.
static bool addUnitFlags(LaunchOp launch) {
  MmadOp latest;
  bool hasPair = false;
  WalkResult walk = launch.walk([&](Operation *op) {
    if (auto mmad = dyn_cast<MmadOp>(op)) {
      OpBuilder builder(latest = mmad);
      mmad.getUnitFlagMutable().assign(
          arith::ConstantIntOp::create(builder, op->getLoc(), 0, /*width=*/1));
    } else if (auto fixpipe = dyn_cast<FixpipeOp>(op)) {
      Value isLast = latest ? createIsLast(latest, fixpipe) : nullptr;
      if (!isLast)
        return WalkResult::interrupt();
      std::exchange(latest, nullptr).getUnitFlagMutable().assign(isLast);
      fixpipe.setUnitFlag(hasPair = true);
    }
    return WalkResult::advance();
  });
  ScopedDiagnosticHandler silence(launch.getContext(), [](Diagnostic &) {});
  return hasPair && !walk.wasInterrupted() && succeeded(verify(launch));
}

static void tryUnitFlag(const TimedLaunch &timed,
                        std::vector<Finding> &findings) {
  Operation *first = nullptr;
  bool isUsed = false;
  walkWithCallees(timed.launch, [&](Operation *op) {
    first = !first && isa<FixpipeOp>(op) ? op : first;
    isUsed |= hasUnitFlag(op);
  });
  std::optional<double> gain = first && !isUsed
                                   ? findGainWithNewFlags(timed, addUnitFlags)
                                   : std::nullopt;
  if (!gain)
    return;
  // The other flags are placed anew too, which may gain by itself.
  *gain -=
      findGainWithNewFlags(timed, [](LaunchOp) { return true; }).value_or(0);
  if (*gain > kLeastShare * timed.timing.totalUs)
    findings.push_back(
        {"unit_flag",
         "the Cube unit and the Fixpipe take turns on the accumulator; "
         "unit_flag on both gains " +
             describeGain(timed, *gain),
         first, gain});
}

/// Tries the loads of each buffer on the pipe that is the bound, and all
/// of them together. A store is left alone, since later kernels may read it.
static void tryBypassingL2(const TimedLaunch &timed,
                           std::vector<Finding> &findings) {
  constexpr size_t mostBuffers = 4;
  // With less data, it would only leave earlier work's write-backs for later.
  if (const sim::Demand &demand = timed.timing.demand;
      demand.readBytes + demand.writtenBytes <= timed.chip.getUsableL2Bytes())
    return;
  const sim::Program &program = timed.kernel.program;
  llvm::MapVector<uint32_t, SmallVector<size_t>> loads;
  for (auto [index, instruction, timing] :
       llvm::enumerate(program.instructions, timed.timing.instructions))
    if (timing.count > 0 && timing.lane == findBoundLane(timed.timing) &&
        !instruction.work.bypassesL2 && instruction.operands.size() > 1 &&
        isa<CopyOp>(timed.kernel.getOp(instruction.origin)) &&
        program.getBuffer(instruction.operands.front()).space ==
            MemorySpace::GM)
      loads[instruction.operands.front().buffer].push_back(index);
  SmallVector<SmallVector<size_t>> choices(1);
  for (const auto &[buffer, own] :
       loads.getArrayRef().take_front(mostBuffers)) {
    choices.front().append(own);
    if (loads.size() > 1)
      choices.push_back(own);
  }
  Finding best{"l2_bypass"};
  for (ArrayRef<size_t> choice :
       loads.empty() ? ArrayRef<SmallVector<size_t>>() : choices) {
    sim::Program changed = program;
    for (size_t index : choice)
      changed.instructions[index].work.bypassesL2 = true;
    std::optional<double> gain = findGain(timed, changed);
    if (!gain || gain <= best.gainUs)
      continue;
    best.gainUs = gain;
    best.op = timed.kernel.getOp(program.instructions[choice.front()].origin);
    best.text = llvm::formatv(
        "what this load leaves in L2 evicts other data; bypass_l2 on it{0} "
        "gains {1}, unless a later kernel reads the same",
        choice.size() > 1
            ? llvm::formatv(" and on {0} more", choice.size() - 1).str()
            : "",
        describeGain(timed, *gain));
  }
  if (best.gainUs)
    findings.push_back(std::move(best));
}

/// For a direct path that gains nothing, with room for `slots` tiles in
/// `space`.
static std::string describeRoom(int64_t slots, MemorySpace space) {
  if (slots >= 2)
    return "taking it would end that traffic, but gain little time";
  if (slots == 1)
    return "taking it would end that traffic, with room for one tile at a time";
  return "it needs smaller tiles, to fit " + getName(space);
}

/// Finds a buffer in GM that is written from `from` and read into `to`, and
/// times the kernel with that write going straight to `to`.
static void tryDirectPath(const TimedLaunch &timed, MemorySpace from,
                          MemorySpace to, std::vector<Finding> &findings) {
  const sim::Program &program = timed.kernel.program;
  auto moves = [&](size_t index, MemorySpace source, MemorySpace target) {
    ArrayRef<sim::Operand> operands = program.instructions[index].operands;
    return timed.timing.instructions[index].count > 0 && operands.size() > 1 &&
           program.getBuffer(operands.front()).space == source &&
           program.getBuffer(operands.back()).space == target;
  };
  std::optional<sim::Program> direct;
  Operation *first = nullptr;
  int64_t room = timed.chip.getCapacity(to) -
                 getBufferBytes(program)[static_cast<unsigned>(to)];
  DenseSet<uint32_t> freed;
  int64_t oneSlot = 0;
  auto all = llvm::seq(program.instructions.size());
  for (size_t write : llvm::make_filter_range(all, [&](size_t index) {
         return moves(index, from, MemorySpace::GM);
       })) {
    uint32_t buffer = program.instructions[write].operands.back().buffer;
    auto reads = llvm::filter_to_vector(all, [&](size_t index) {
      return moves(index, MemorySpace::GM, to) &&
             program.instructions[index].operands.front().buffer == buffer;
    });
    if (reads.empty())
      continue;
    if (!direct) {
      direct = program;
      first = timed.kernel.getOp(program.instructions[write].origin);
    }
    direct->buffers[buffer].space = to;
    // A slot has half a tile on each Vector core, or both their tiles in L1.
    int64_t bytes = timed.detail.typicalCosts[write].bytes;
    oneSlot += to == MemorySpace::UB ? bytes / kVectorsPerGroup
                                     : bytes * kVectorsPerGroup;
    for (size_t read : reads) {
      sim::Operand &target = direct->instructions[read].operands.back();
      room += freed.insert(target.buffer).second
                  ? program.getBuffer(target).bytes
                  : 0;
      llvm::fill(target.sizes, sim::Program::kZero);
    }
  }
  if (!direct)
    return;
  int64_t slots = oneSlot ? room / oneSlot : 2;
  std::optional<double> gain =
      slots >= 2 ? findGain(timed, *direct) : std::nullopt;
  findings.push_back(
      {"round_trip",
       llvm::formatv(
           "a GM round trip: what {0} writes to GM is read back into {1}, but "
           "{2} has a direct path from {0} to {1}{3}; {4}",
           getName(from), getName(to), timed.chip.name,
           first && hasUnitFlag(first) ? ", for a tile without unit_flag" : "",
           gain ? "the move alone gains " + describeGain(timed, *gain)
                : describeRoom(slots, to)),
       first, gain});
}

std::vector<Finding> tryChanges(const TimedLaunch &timed) {
  std::vector<Finding> findings;
  LaunchOp launch = timed.launch;
  // The search has weighed the buffers of what it generates, unless they were
  // fixed.
  // Placing flags compares each instruction with all others.
  constexpr size_t mostInstructions = 2000;
  if (size_t count = timed.kernel.program.instructions.size();
      count > mostInstructions) {
    if (!isGenerated(launch))
      findings.push_back(
          {"not_tried",
           llvm::formatv("other flags and buffers were not tried, since the "
                         "kernel's text has {0:N} instructions and {1:N} is "
                         "the most; roll it into loops",
                         count, mostInstructions)});
  } else if (!isGenerated(launch)) {
    tryDoubleBuffers(timed, tryWithoutBarriers(timed, findings), findings);
    tryUnitFlag(timed, findings);
    tryBypassingL2(timed, findings);
  } else if (toTiling(launch.getTilingAttr())["depth"] == 1) {
    tryDoubleBuffers(timed, 0, findings);
  }

  // The direct paths stay within a group, and data that waits for all cores
  // does not.
  bool staysInGroups =
      llvm::none_of(timed.kernel.program.instructions,
                    [](const sim::Instruction &instruction) {
                      return instruction.work.isCrossCore() &&
                             instruction.work.scope == SyncScope::All;
                    });
  for (auto [from, to] : {std::pair(MemorySpace::L0C, MemorySpace::UB),
                          {MemorySpace::UB, MemorySpace::L1}})
    if (staysInGroups && timed.chip.hasPath(from, to))
      tryDirectPath(timed, from, to, findings);
  return findings;
}

} // namespace mlir::ascend
