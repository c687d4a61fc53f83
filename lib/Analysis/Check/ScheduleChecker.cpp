// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds races and overlapping buffers, by shadowing every byte that is
// accessed.

#include "ScheduleChecker.h"
#include "Analysis/Memory/ChipFit.h"
#include "Analysis/Translate/HostWalker.h"
#include "HappensBefore.h"
#include "Sim/Interleaver.h"
#include "Sim/Program/Storage.h"
#include "Support/Progress.h"
#include "ascend/Analysis/KernelWalk.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

namespace mlir::ascend {

/// After this many, further faults are mostly echoes of the first.
static constexpr size_t kMaxFaults = 16;
/// The unit in which a core writes GM.
static constexpr int64_t kGlobalBlockBytes = 32;
/// The ranges of bytes that a brief check follows on a core. Most faults show
/// on every core, so the first two groups get more.
static constexpr int64_t kBriefRanges = 2'000, kBriefRangesOfFirst = 50'000;

namespace {
/// What last happened to the bytes from its key up to the next cell's.
struct Cell {
  Event write;
  const sim::Buffer *writtenThrough = nullptr;
  /// The first of the writes since the last read.
  Event firstUnread;
  /// Since the write: the latest read on each pipe of each core, and the latest
  /// store that needs no order among its like.
  SmallVector<Event, 1> reads;
};
using Shadow = std::map<int64_t, Cell>;

class ScheduleChecker : public sim::Visitor {
public:
  ScheduleChecker(const KernelProgram &kernel, const Chip &chip, bool isBrief,
                  sim::Visitor *executor = nullptr);
  ScheduleFindings run();

private:
  struct Access {
    Event event;
    const sim::Issued &issued;
    const sim::Window &window;
    bool reads, writes;
  };

  void queue(int core, const sim::Issued &issued) override {
    order.queue(core, issued);
  }
  llvm::Error visit(int core, const sim::Issued &issued) override;
  bool wantsMore(int core) override;
  ArrayRef<int64_t> getLoaded() const override {
    return executor ? executor->getLoaded() : ArrayRef<int64_t>();
  }
  bool commutes(const Event &event, MemorySpace space) const;
  void checkAccess(const Access &access);
  bool isBounded() const override { return isBrief; }
  void checkRange(const Access &access, Shadow &shadow, int64_t begin,
                  int64_t end);
  void checkOrder(const Cell &cell, const Event &earlier, const Access &access,
                  int64_t address);
  void checkBlockEdge(const Access &access, int64_t edge);
  bool hasFlags(int core) const;
  std::string findRemedy(const Cell &cell, const Event &earlier,
                         const Event &event) const;
  void checkOwner(const Cell &cell, const Access &access, int64_t address);
  bool isNew(sim::Origin origin, sim::Origin other);
  void report(sim::Fault fault);

  const KernelProgram &kernel;
  const sim::Program &program;
  const Chip &chip;
  std::function<void(sim::Fault)> reporter = [this](sim::Fault fault) {
    report(std::move(fault));
  };
  HappensBefore order;
  std::map<sim::StorageKey, Shadow> shadows;
  DenseSet<const sim::Buffer *> writtenBuffers;
  std::set<std::pair<sim::Origin, sim::Origin>> reported;
  bool isBrief;
  sim::Visitor *executor;
  /// By core, the instructions and the ranges of bytes so far.
  std::vector<int64_t> effort;
  /// The latest write to a part of each block of GM.
  DenseMap<std::pair<const sim::Buffer *, int64_t>, Event> partialBlocks;
  ScheduleFindings findings;
};
} // namespace

ScheduleChecker::ScheduleChecker(const KernelProgram &kernel, const Chip &chip,
                                 bool isBrief, sim::Visitor *executor)
    : kernel(kernel), program(kernel.program), chip(chip),
      order(program, chip, reporter), isBrief(isBrief), executor(executor),
      effort(program.getNumCores()) {
  for (const sim::Instruction &instruction : program.instructions)
    for (const sim::Operand &operand : instruction.operands)
      if (operand.writes)
        writtenBuffers.insert(&program.getBuffer(operand));
}

bool ScheduleChecker::isNew(sim::Origin origin, sim::Origin other) {
  return findings.faults.size() < kMaxFaults &&
         !reported.contains(std::minmax(origin, other));
}

void ScheduleChecker::report(sim::Fault fault) {
  sim::Origin other = fault.notes.empty() ? 0 : fault.notes.front().origin;
  if (!isNew(fault.origin, other))
    return;
  reported.insert(std::minmax(fault.origin, other));
  findings.faults.push_back(std::move(fault));
}

bool ScheduleChecker::wantsMore(int core) {
  bool wants = !isBrief || ++effort[core] < (program.getGroup(core) < 2
                                                 ? kBriefRangesOfFirst
                                                 : kBriefRanges);
  findings.isComplete &= wants;
  return wants;
}

bool ScheduleChecker::hasFlags(int core) const {
  return llvm::any_of(program.getStream(core).code, [&](sim::ScalarOp op) {
    if (op.opcode != sim::Opcode::Issue)
      return false;
    const Work &work = program.instructions[op.result].work;
    return !work.isUnit &&
           (work.kind == WorkKind::SetFlag || work.kind == WorkKind::WaitFlag);
  });
}

std::string ScheduleChecker::findRemedy(const Cell &cell, const Event &earlier,
                                        const Event &event) const {
  if (earlier.round != event.round)
    return "blocks beyond the cores run in any order, so give each its own "
           "bytes, or use atomic_add";
  if (earlier.core == event.core) {
    std::string remedy =
        earlier.pipe == event.pipe
            ? llvm::formatv("put `ascend.barrier {0}` between them",
                            stringifyEnum(event.pipe))
                  .str()
            : llvm::formatv(
                  "put a set_flag and a wait_flag {0} -> {1} between them",
                  stringifyEnum(earlier.pipe), stringifyEnum(event.pipe))
                  .str();
    return hasFlags(event.core)
               ? remedy
               : remedy + ", or let --ascend-insert-sync add all flags, since "
                          "there are none";
  }
  auto describeFlag = [&](const Event &sender, const Event &receiver) {
    return llvm::formatv("{0} needs a cross_core_set `after {1}`, and {2} a "
                         "cross_core_wait for it before its access",
                         program.describeCore(sender.core),
                         stringifyEnum(sender.pipe),
                         program.describeCore(receiver.core))
        .str();
  };
  // If a flag announced what was there before, its sender has run ahead.
  if (&earlier == &cell.write && cell.firstUnread.core == earlier.core &&
      order.isComplete(cell.firstUnread, event))
    return "the flag back is missing: " + describeFlag(event, earlier);
  // A read of what nothing has written has most likely come too early.
  if (!cell.write.instruction)
    return describeFlag(event, earlier) +
           "; or the other way round, if the read is meant to see the old data";
  return describeFlag(earlier, event);
}

/// Atomic adds commute. Without data, scattered rows are trusted not to meet.
bool ScheduleChecker::commutes(const Event &event, MemorySpace space) const {
  const Work &work = event.instruction->work;
  return space == MemorySpace::GM &&
         (work.isAtomic || (work.kind == WorkKind::Scatter && !executor));
}

void ScheduleChecker::checkOrder(const Cell &cell, const Event &earlier,
                                 const Access &access, int64_t address) {
  const Event &event = access.event;
  MemorySpace space = access.window.buffer->space;
  // Which blocks follow each other on a core is up to the dispatcher.
  bool isOtherBlock = space == MemorySpace::GM && earlier.round != event.round;
  if (!earlier.instruction ||
      (!isOtherBlock && order.isComplete(earlier, event)))
    return;
  bool wrote = &earlier == &cell.write || commutes(earlier, space),
       samePipe = earlier.core == event.core && earlier.pipe == event.pipe;
  if (samePipe && earlier.number == event.number)
    return;
  const sim::Window &target = access.issued.windows.back();
  if (samePipe && event.instruction->work.kind == WorkKind::Mmad &&
      ceilDiv(target.getRows(), kFractalRows) *
              ceilDiv(target.getColumns(), kFractalRows) >=
          chip.cube.orderedFractals)
    return;
  if (!isNew(event.instruction->origin, earlier.instruction->origin))
    return;
  report({event.instruction->origin,
          llvm::formatv(
              "race: {0} of {1} {2} byte {3} of {4} while an earlier "
              "{5} may be unfinished; {6}",
              getName(event.pipe), program.describeCore(event.core),
              access.writes ? "writes" : "reads", withCommas(address),
              space == MemorySpace::GM ? "a GM buffer" : getName(space),
              wrote ? "write" : "read", findRemedy(cell, earlier, event)),
          {{earlier.instruction->origin,
            llvm::formatv("the earlier {0}, by {1} of {2}",
                          wrote ? "write" : "read", getName(earlier.pipe),
                          program.describeCore(earlier.core))}}});
}

void ScheduleChecker::checkOwner(const Cell &cell, const Access &access,
                                 int64_t address) {
  const sim::Buffer *own = access.window.buffer, *other = cell.writtenThrough;
  if (!other || other == own || !isNew(own->origin, other->origin))
    return;
  auto describe = [](const sim::Buffer *buffer) {
    return llvm::formatv("{0} bytes {1} to {2}", getName(buffer->space),
                         withCommas(buffer->address),
                         withCommas(buffer->address + buffer->bytes))
        .str();
  };
  report({own->origin,
          llvm::formatv("live buffers overlap: this one has {0}, and byte {1} "
                        "is overwritten through another before it is "
                        "read; move one of them",
                        describe(own), withCommas(address)),
          {{other->origin, "the other buffer, with " + describe(other)},
           {cell.write.instruction->origin, "overwritten here"},
           {access.event.instruction->origin, "read here"}}});
}

void ScheduleChecker::checkBlockEdge(const Access &access, int64_t edge) {
  if (edge % kGlobalBlockBytes == 0 || findings.sharedBlock)
    return;
  const Event &event = access.event;
  Event other = std::exchange(
      partialBlocks[{access.window.buffer, edge / kGlobalBlockBytes}], event);
  if (!other.instruction || other.core == event.core ||
      order.isComplete(other, event))
    return;
  findings.sharedBlock.emplace(
      event.instruction->origin,
      llvm::formatv("{0} and {1} store parts of the {2}-byte block at byte {3} "
                    "of a GM buffer, which has corrupted data on an A3; give "
                    "each core whole blocks",
                    program.describeCore(other.core),
                    program.describeCore(event.core), kGlobalBlockBytes,
                    withCommas(edge - edge % kGlobalBlockBytes)),
      std::vector<sim::Fault::Note>{
          {other.instruction->origin, "the other store"}});
}

void ScheduleChecker::checkRange(const Access &access, Shadow &shadow,
                                 int64_t begin, int64_t end) {
  auto cut = [&](int64_t address) {
    auto cell = std::prev(shadow.upper_bound(address));
    return cell->first == address
               ? cell
               : shadow.emplace_hint(std::next(cell), address, cell->second);
  };
  const Event &event = access.event;
  MemorySpace space = access.window.buffer->space;
  bool isCommuting = commutes(event, space),
       overwrites = access.writes && !isCommuting;
  auto last = cut(end), first = cut(begin);
  for (auto &[address, cell] : llvm::make_range(first, last)) {
    // A flag back from the reader mends the race with the write before it too.
    for (const Event &read : cell.reads)
      if (overwrites || commutes(read, space) != isCommuting)
        checkOrder(cell, read, access, address);
    checkOrder(cell, cell.write, access, address);
    if (access.reads)
      checkOwner(cell, access, address);
    if (overwrites)
      continue;
    llvm::erase_if(cell.reads, [&](const Event &read) {
      return read.core == event.core && read.pipe == event.pipe &&
             commutes(read, space) == isCommuting;
    });
    cell.reads.push_back(event);
  }
  if (overwrites) {
    shadow.erase(std::next(first), last);
    Cell &cell = first->second;
    cell = {event, access.window.buffer,
            cell.write.instruction && cell.reads.empty() ? cell.firstUnread
                                                         : event};
    if (space == MemorySpace::GM)
      for (int64_t edge : {begin, end})
        checkBlockEdge(access, edge);
  }
}

void ScheduleChecker::checkAccess(const Access &access) {
  const sim::Window &window = access.window;
  const sim::Issued &issued = access.issued;
  Shadow &shadow =
      shadows[sim::getStorageKey(program, access.event.core, issued, window)];
  shadow.try_emplace(0);
  auto check = [&](int64_t begin, int64_t end) {
    ++effort[access.event.core];
    checkRange(access, shadow, begin, end);
  };
  bool gathers = issued.getWork().kind == WorkKind::Gather;
  const sim::Window &front = issued.windows.front(),
                    &back = issued.windows.back();
  if (!executor || !issued.getWork().isIndirect() ||
      &window != (gathers ? &front : &back))
    return sim::forEachByteRange(chip, window, check);
  sim::Window row = window;
  for (int64_t offset : getLoaded()) {
    row.sizes[0] =
        (gathers ? back : front).getNumElements() / std::ssize(getLoaded());
    row.offset = window.offset + offset * window.strides[0];
    sim::forEachByteRange(chip, row, check);
  }
}

llvm::Error ScheduleChecker::visit(int core, const sim::Issued &issued) {
  if (executor)
    if (llvm::Error error = executor->visit(core, issued))
      return error;
  Event event = order.run(core, issued);
  llvm::Error error = checkOperands(kernel, core, issued);
  if (error || (error = checkFieldLimits(kernel, chip, issued))) {
    llvm::handleAllErrors(std::move(error),
                          [&](sim::Fault &fault) { report(std::move(fault)); });
    return llvm::Error::success();
  }
  for (auto [window, operand] :
       llvm::zip_equal(issued.windows, issued.instruction->operands)) {
    MemorySpace space = window.buffer->space;
    if (space == MemorySpace::Reg ||
        (space == MemorySpace::GM && !writtenBuffers.contains(window.buffer)))
      continue;
    bool startsSum = issued.getWork().kind == WorkKind::Mmad &&
                     operand.writes && issued.scalars[0];
    checkAccess(
        {event, issued, window, operand.reads && !startsSum, operand.writes});
  }
  return llvm::Error::success();
}

ScheduleFindings ScheduleChecker::run() {
  Progress progress("checking a schedule");
  llvm::Error stop = sim::interleave(program, chip, *this);
  if (!stop && findings.isComplete)
    order.finish();
  llvm::handleAllErrors(std::move(stop), [&](sim::Fault &fault) {
    findings.faults.push_back(std::move(fault));
  });
  const auto *assuming = llvm::find_if(
      ArrayRef(program.instructions), [&](const sim::Instruction &instruction) {
        auto load = dyn_cast_or_null<LoadOp>(kernel.getOp(instruction.origin));
        return load && load.getAssumed();
      });
  if (!executor && assuming != ArrayRef(program.instructions).end())
    for (sim::Fault &fault : findings.faults)
      fault.notes.push_back(
          {assuming->origin,
           "this may follow from the value that is assumed here; the option "
           "`values` gives each element its own"});
  return std::move(findings);
}

ScheduleFindings checkScheduleBriefly(const KernelProgram &kernel,
                                      const Chip &chip) {
  return ScheduleChecker(kernel, chip, /*isBrief=*/true).run();
}

llvm::Error checkSchedule(const KernelProgram &kernel, const Chip &chip) {
  llvm::Error all = llvm::Error::success();
  for (sim::Fault &fault :
       ScheduleChecker(kernel, chip, /*isBrief=*/false).run().faults)
    all = llvm::joinErrors(std::move(all),
                           llvm::make_error<sim::Fault>(std::move(fault)));
  return all;
}

LogicalResult reportSchedule(const KernelProgram &kernel, const Chip &chip,
                             bool warns, sim::Visitor *executor) {
  ScheduleFindings findings =
      ScheduleChecker(kernel, chip, /*isBrief=*/false, executor).run();
  for (const sim::Fault &fault : findings.faults)
    kernel.emit(fault, DiagnosticSeverity::Error);
  if (warns && findings.sharedBlock && findings.faults.empty())
    kernel.emit(*findings.sharedBlock, DiagnosticSeverity::Warning);
  return success(findings.faults.empty());
}

namespace {
class LaunchVerifier : public HostWalker {
public:
  LaunchVerifier(const Chip &chip, func::FuncOp entry,
                 DenseSet<Operation *> &visited)
      : HostWalker(chip), entry(entry), visited(visited) {}

private:
  LogicalResult visitLaunch(LaunchOp launch, const KernelProgram &kernel,
                            int64_t) override {
    return reportSchedule(kernel, chip,
                          /*warns=*/visited.insert(launch).second);
  }

  /// Host ops are not the checker's business, unless they hide a launch.
  LogicalResult visitUnmodelled(Operation *op, StringRef reason) override {
    // An op in a kernel's helper lies outside of any launch, and of the
    // function that is being walked.
    auto function = op->getParentOfType<func::FuncOp>();
    bool concernsLaunch =
        op->getParentOfType<LaunchOp>() ||
        (function &&
         function != (calls.empty()
                          ? entry
                          : getCallee(cast<func::CallOp>(calls.back()))));
    walkWithCallees(op, [&](Operation *inner) {
      concernsLaunch |= isa<LaunchOp, InstructionOpInterface>(inner);
    });
    return concernsLaunch
               ? emitError(op->getLoc(), "cannot check the schedule: " + reason)
               : success();
  }

  func::FuncOp entry;
  DenseSet<Operation *> &visited;
};
} // namespace

LogicalResult verifySchedules(ModuleOp module, const Chip &chip) {
  DenseSet<Operation *> visited;
  bool passes = true;
  module.walk([&](func::FuncOp function) {
    // A private function is checked where it is called, with its real
    // arguments.
    if (function.isExternal() || (function.isPrivate() && isCalled(function)))
      return;
    LaunchVerifier verifier(chip, function, visited);
    passes &= succeeded(verifier.bindArguments(function)) &&
              succeeded(verifier.walk(function));
  });
  // A launch that never runs must still fit.
  module.walk([&](LaunchOp launch) {
    if (passes && !visited.contains(launch))
      passes = succeeded(checkFit(launch, chip));
  });
  return success(passes);
}

} // namespace mlir::ascend
