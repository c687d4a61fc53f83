// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times the launches of one function, in order.

#include "FunctionTimer.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/Origins.h"
#include "Conversion/Common/Weights.h"
#include "Conversion/ToTile/LibraryTilings.h"
#include "Passes/Advice/SourceOps.h"
#include "Problem.h"
#include "ProblemDemand.h"
#include "Sim/Collectives/Collective.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Conversion/Lowering.h"

namespace mlir::ascend {

using sim::Streams;

static bool isInWorkspace(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc && alloc.getAddress();
}

/// Whether `buffer`, or a view of it, is used by `statement` or an op that
/// follows in its block.
static bool isUsedFrom(Value buffer, Operation *statement) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    Operation *own = statement->getBlock()->findAncestorOpInBlock(*user);
    return !own->isBeforeInBlock(statement) ||
           (isa<ViewLikeOpInterface>(user) &&
            isUsedFrom(user->getResult(0), statement));
  });
}

/// Where the bytes of a buffer outside the planned workspace count.
static double &getAccount(report::Memory &memory, Value buffer) {
  if (auto alloc = buffer.getDefiningOp<memref::AllocOp>();
      alloc && alloc->getParentOfType<scf::ForOp>())
    return memory.workspaceBytes;
  return holdsWeights(buffer) ? memory.weightsBytes : memory.argumentsBytes;
}

LogicalResult FunctionTimer::visitUnmodelled(Operation *op, StringRef reason) {
  Operation *origin = getSourceOp(op);
  if (!llvm::is_contained(state.unmodelled, origin)) {
    state.unmodelled.push_back(origin);
    state.function.unmodelled.push_back({origin->getName().getStringRef().str(),
                                         describeLocation(origin->getLoc()),
                                         reason.str()});
  }
  return success();
}

/// What a loop carries is allocated anew in each iteration. It takes the place
/// of an earlier one that is dead.
void FunctionTimer::reuseCarriedBuffer(memref::AllocOp alloc, uint32_t id) {
  DenseSet<uint32_t> live;
  for (auto loop = alloc->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>())
    for (Value carried : loop.getRegionIterArgs())
      if (std::optional<View> view = values.getView(carried);
          view &&
          isUsedFrom(carried, loop.getBody()->findAncestorOpInBlock(*alloc)))
        live.insert(view->window.buffer);
  SmallVector<uint32_t, 2> &earlier = state.carriedBuffers[alloc];
  auto *dead = llvm::find_if(
      earlier, [&](uint32_t other) { return !live.contains(other); });
  if (dead != earlier.end()) {
    llvm::erase_if(state.l2, [&](const sim::L2Extent &extent) {
      return extent.bufferId == *dead;
    });
    state.usedBuffers.insert(id);
    earlier.erase(dead);
  }
  earlier.push_back(id);
}

/// A buffer that reuses addresses overwrites, in L2 too, what was there.
LogicalResult FunctionTimer::visitBuffer(Value value, uint32_t id) {
  bufferValues[id] = value;
  if (!isInWorkspace(value)) {
    if (auto alloc = value.getDefiningOp<memref::AllocOp>();
        alloc && alloc->getParentOfType<scf::ForOp>())
      reuseCarriedBuffer(alloc, id);
    return success();
  }
  const sim::Buffer &buffer = getBuffer(id);
  state.plannedBytes = std::max<double>(
      state.plannedBytes, static_cast<double>(buffer.address) + buffer.bytes);
  llvm::erase_if(state.l2, [&](const sim::L2Extent &extent) {
    const sim::Buffer &other = getBuffer(extent.bufferId);
    return isInWorkspace(bufferValues[extent.bufferId]) &&
           other.address - buffer.address < buffer.bytes &&
           buffer.address - other.address < other.bytes;
  });
  return success();
}

LogicalResult
FunctionTimer::visitUnknownBranch(scf::IfOp branch,
                                  function_ref<LogicalResult(bool)> walkSide) {
  State before = state;
  if (failed(walkSide(true)))
    return failure();
  State taken = std::exchange(state, std::move(before));
  auto takenViews = llvm::map_to_vector(branch.getResults(), [&](Value result) {
    return values.getView(result);
  });
  if (failed(walkSide(false)))
    return failure();
  if (taken.function.getPipelineUs() == state.function.getPipelineUs() &&
      taken.unmodelled == state.unmodelled)
    return success();
  if (warned.insert(branch).second)
    emitWarning(branch.getLoc(), "the condition is not known at compile time, "
                                 "so the slower side is counted");
  State other = std::move(taken);
  if (other.function.getPipelineUs() > state.function.getPipelineUs()) {
    std::swap(state, other);
    for (auto [result, view] : llvm::zip_equal(branch.getResults(), takenViews))
      view ? values.bind(result, *view) : values.forget(result);
  }
  for (auto [op, entry] :
       llvm::zip_equal(other.unmodelled, other.function.unmodelled)) {
    if (!llvm::is_contained(state.unmodelled, op)) {
      state.unmodelled.push_back(op);
      state.function.unmodelled.push_back(entry);
    }
  }
  return success();
}

/// A buffer that is read before any launch has used it is an argument or a
/// weight.
Streams::Access FunctionTimer::noteAccess(uint32_t id, bool reads,
                                          bool writes) {
  const sim::Buffer &buffer = getBuffer(id);
  if (isInWorkspace(bufferValues[id]))
    return {-1, buffer.address, buffer.address + buffer.bytes, writes};
  if (state.usedBuffers.insert(id).second) {
    getAccount(state.function.memory, bufferValues[id]) += buffer.bytes;
    double room = chip.getUsableL2Bytes();
    for (const sim::L2Extent &extent : state.l2)
      room -= extent.residentBytes;
    if (reads && room >= 1 && buffer.bytes &&
        (warm || isMarkedResident(bufferValues[id])))
      state.l2.push_back(
          {id, 0, buffer.bytes, std::min<double>(room, buffer.bytes)});
  }
  return {id, 0, buffer.bytes, writes};
}

void FunctionTimer::expose(double from, double to) {
  for (const State::Running &running : state.running)
    state.function.kernels[running.kernel].exposedUs +=
        running.repeats * std::max(0.0, std::min(to, running.end) -
                                            std::max(from, running.start));
  llvm::erase_if(state.running, [&](const State::Running &running) {
    return running.end <= to;
  });
}

/// Launches in a loop that take the same time share an entry.
size_t FunctionTimer::addKernel(Operation *op, report::Kernel kernel,
                                ArrayRef<Streams::Access> accesses,
                                Profiler::Entry entry) {
  std::vector<report::Kernel> &kernels = state.function.kernels;
  double idleFrom = state.streams.getEnds()[Streams::Compute];
  kernel.startUs = state.streams.add(kernel.collective ? Streams::Communication
                                                       : Streams::Compute,
                                     kernel.timing.totalUs, accesses);
  auto [latest, isNew] = state.latestEntries.try_emplace(op, kernels.size());
  bool isInLoop = op->getParentOfType<scf::ForOp>() ||
                  llvm::any_of(calls, [](Operation *call) {
                    return call->getParentOfType<scf::ForOp>();
                  });
  bool repeatsEarlier =
      !isNew && isInLoop &&
      kernels[latest->second].timing.totalUs == kernel.timing.totalUs &&
      kernels[latest->second].rooflineUs == kernel.rooflineUs;
  size_t index = latest->second =
      repeatsEarlier ? latest->second : kernels.size();
  if (kernel.collective)
    state.running.push_back({index, kernel.startUs,
                             kernel.startUs + kernel.timing.totalUs,
                             static_cast<double>(kernel.count)});
  else
    expose(idleFrom, kernel.startUs);
  if (repeatsEarlier) {
    kernels[index].count += kernel.count;
  } else {
    kernels.push_back(std::move(kernel));
    kernels.back().timing.instructions = {};
    state.entries.push_back(entry);
  }
  return index;
}

LogicalResult
FunctionTimer::visitFoldedIteration(int64_t times,
                                    function_ref<LogicalResult()> walkBody) {
  Streams::Ends before = state.streams.getEnds();
  if (failed(walkBody()))
    return failure();
  double delay = state.streams.getEnds()[Streams::Communication];
  state.streams.repeat(before, times - 1.0);
  delay = state.streams.getEnds()[Streams::Communication] - delay;
  for (State::Running &running : state.running) {
    if (running.end > before[Streams::Communication]) {
      running.start += delay;
      running.end += delay;
    }
  }
  return success();
}

/// What a collective receives lands in L2, as a kernel's writes do.
void FunctionTimer::landInL2(uint32_t id) {
  int64_t bytes = getBuffer(id).bytes;
  if (!bytes)
    return;
  llvm::erase_if(state.l2, [&](const sim::L2Extent &extent) {
    return extent.bufferId == id;
  });
  state.l2.push_back(
      {id, 0, bytes, std::min<double>(bytes, chip.getUsableL2Bytes())});
}

LogicalResult FunctionTimer::visitCollective(CollectiveOpInterface op,
                                             int64_t repeats) {
  int64_t ranks = op.getRanks(), stride = op.getStride();
  llvm::Expected<SmallVector<int64_t>> members =
      ranks > 1 ? topology->placeGroup(state.function.ranks, ranks, stride)
                : SmallVector<int64_t>();
  if (!members)
    return emitError(op->getLoc(), llvm::toString(members.takeError()));
  // Two ranks that are known talk over the links that they share, and others
  // over the group's outermost.
  if (std::optional<int64_t> peer =
          op.findPeer() ? values.getConstant(op.findPeer()) : std::nullopt;
      peer && rank) {
    int64_t own = *rank / stride % ranks, inner = 1;
    for (int64_t &count : *members)
      inner *= std::exchange(count, own / inner == *peer / inner ? 1 : count);
  }

  SmallVector<Streams::Access, 2> accesses;
  double bytes = 0;
  for (auto [value, writes] :
       {std::pair(op.getRead(), false), {op.getWritten(), true}}) {
    if (!value)
      continue;
    uint32_t id = values.getView(value)->window.buffer;
    const sim::Buffer &buffer = getBuffer(id);
    bytes = std::max(bytes, llvm::product_of(getShape(value), 1.0) *
                                getByteSize(buffer.element));
    accesses.push_back(noteAccess(id, !writes, writes));
    if (writes)
      landInL2(id);
  }

  sim::CollectiveTiming timing = sim::timeCollective(
      op.getKind(), bytes, *members, ranks > 1 ? *topology : Topology(), chip);
  StringRef name = op->getName().stripDialect();
  Operation *source = getSourceOp(op);
  report::Kernel timed{
      .name = llvm::formatv(
          "{0}_{1}", name,
          collectiveNumbers.try_emplace(op, collectiveNumbers.size())
              .first->second),
      .kind = "collective",
      .location = describeLocation(op->getLoc()),
      .ops = {source->getName().getStringRef().str()},
      .count = repeats,
      .rooflineUs = timing.rooflineUs,
      .timing = {timing.totalUs, timing.launchUs},
      .roofline = {.transferUs = timing.rooflineUs},
      .collective =
          report::Collective{name.str(), timing.algorithm, ranks, bytes}};
  describeProblem(timed, op.getRead() ? op.getRead() : op.getWritten());
  size_t index = addKernel(op, std::move(timed), accesses);
  state.charges.push_back(
      {findOrigin(
           (calls.empty() ? op.getOperation() : calls.front())->getLoc()),
       {timing.totalUs * repeats, timing.rooflineUs * repeats,
        static_cast<double>(repeats), sim::Lane::Link,
        static_cast<int64_t>(index)}});
  return success();
}

void FunctionTimer::chargeInstructions(const KernelProgram &kernel,
                                       const report::Kernel &timed,
                                       size_t index) {
  llvm::MapVector<Operation *, Estimate::Latency> totals;
  DenseMap<Operation *, double> longest;
  for (auto [instruction, timing] : llvm::zip_equal(
           kernel.program.instructions, timed.timing.instructions)) {
    const KernelProgram::Source &source = kernel.sources[instruction.origin];
    if (timing.busyUs == 0)
      continue;
    for (Operation *op :
         llvm::concat<Operation *const>(source.calls, ArrayRef(source.op))) {
      Estimate::Latency &total = totals[op];
      total.pipelineUs += timing.busyUs * timed.count;
      total.rooflineUs += std::min(timing.peakUs, timing.busyUs) * timed.count;
      total.count += op == source.op ? timing.count * timed.count : 0;
      total.kernel = static_cast<int64_t>(index);
      if (timing.busyUs >
          std::exchange(longest[op], std::max(longest[op], timing.busyUs)))
        total.bound = timing.lane;
    }
  }
  // The steps of an expansion run once together for each run of their op.
  DenseSet<Operation *> counted;
  for (auto [op, latency] : llvm::reverse(totals)) {
    Operation *origin = findOrigin(op->getLoc());
    if (latency.count && !counted.insert(origin).second)
      latency.count = 0;
    state.charges.push_back({origin, latency});
  }
}

void FunctionTimer::charge(LaunchOp launch, const KernelProgram &kernel,
                           const report::Kernel &timed, size_t index) {
  llvm::MapVector<Operation *, double> shares;
  if (calls.empty() && isGenerated(launch)) {
    for (auto [loc, share] : getShares(launch.getLoc()))
      if (Operation *origin = findOrigin(loc); origin && share > 0)
        shares[origin] += share;
  } else {
    shares[findOrigin((calls.empty() ? launch : calls.front())->getLoc())] = 1;
  }
  for (auto [op, share] : shares)
    state.charges.push_back(
        {op,
         {timed.timing.totalUs * share * timed.count,
          timed.rooflineUs * share * timed.count,
          static_cast<double>(timed.count), timed.timing.getBound(),
          static_cast<int64_t>(index)}});
  if (isa_and_nonnull<LaunchOp>(findOrigin(launch.getLoc())) && calls.empty())
    chargeInstructions(kernel, timed, index);
}

LogicalResult FunctionTimer::visitLoad(memref::LoadOp load) {
  state.hostReads.insert(getSourceOp(load));
  noteAccess(values.getView(load.getMemRef())->window.buffer, /*reads=*/true,
             /*writes=*/false);
  return success();
}

void FunctionTimer::warnOfFaults(LaunchOp launch, const KernelProgram &kernel) {
  if (isGenerated(launch) || !warned.insert(launch).second)
    return;
  uint64_t hash = hash_value(kernel.program);
  if (soundPrograms.contains(hash))
    return;
  ScheduleFindings findings = checkScheduleBriefly(kernel, chip);
  if (!findings.isComplete)
    state.partlyChecked.insert(getSourceOp(launch));
  if (findings.faults.empty() && findings.sharedBlock)
    kernel.emit(*findings.sharedBlock, DiagnosticSeverity::Warning);
  if (findings.faults.empty())
    return (void)soundPrograms.insert(hash);
  auto race = llvm::find_if(findings.faults, [](const sim::Fault &fault) {
    return StringRef(fault.text).starts_with("race");
  });
  sim::Fault &fault =
      race == findings.faults.end() ? findings.faults.front() : *race;
  fault.text = "the estimate is that of a faulty kernel: " + fault.text;
  kernel.emit(fault, DiagnosticSeverity::Warning);
}

/// `us` is the time of the launch itself.
static std::vector<report::LibraryTiling> readLibraryTilings(LaunchOp launch,
                                                             double us) {
  auto all = launch->getAttrOfType<DictionaryAttr>(kLibrariesAttr);
  Tiling timed = toTiling(launch.getTilingAttr());
  std::vector<report::LibraryTiling> tilings;
  // A launch that widens a product's bias has that product's attributes.
  if (!timed.contains("tk0"))
    return tilings;
  for (Library library : {Library::AscendC, Library::Catlass}) {
    report::LibraryTiling &own = tilings.emplace_back(getName(library).str());
    Attribute entry = all ? all.get(own.library) : nullptr;
    auto found = dyn_cast_or_null<DictionaryAttr>(entry);
    if (!found) {
      own.lack = entry ? cast<StringAttr>(entry).str()
                       : "the kernel was lowered already; estimate its source";
      continue;
    }
    own.tiling = toTiling(found.getAs<DictionaryAttr>("tiling"));
    own.accumulators = found.getAs<IntegerAttr>("accumulators").getInt();
    own.us = own.tiling == timed
                 ? us
                 : found.getAs<FloatAttr>("us").getValueAsDouble();
  }
  return tilings;
}

llvm::Expected<sim::Timing>
FunctionTimer::simulate(const sim::Program &program,
                        std::shared_ptr<const sim::Detail> &detail) {
  progress.advance();
  if (!options.exact)
    return timer.time(program, state.l2, detail);
  auto own = profiler.isActive() ? std::make_shared<sim::Detail>() : nullptr;
  detail = own;
  return sim::simulate(program, chip, state.l2, /*exact=*/true, own.get());
}

LogicalResult FunctionTimer::visitLaunch(LaunchOp launch,
                                         const KernelProgram &kernel,
                                         int64_t repeats) {
  const sim::Program &program = kernel.program;

  SmallVector<Streams::Access> accesses;
  SetVector<Value> buffers;
  for (const sim::Instruction &instruction : program.instructions) {
    for (const sim::Operand &operand : instruction.operands) {
      const sim::Buffer &buffer = program.getBuffer(operand);
      if (buffer.space != MemorySpace::GM)
        continue;
      accesses.push_back(noteAccess(buffer.id, operand.reads, operand.writes));
      buffers.insert(bufferValues[buffer.id]);
    }
  }
  sim::L2State found = profiler.isActive() ? state.l2 : sim::L2State();
  std::shared_ptr<const sim::Detail> detail;
  llvm::Expected<sim::Timing> timing = simulate(program, detail);
  if (!timing)
    return handleFault(kernel, timing.takeError());
  warnOfFaults(launch, kernel);
  Profiler::Entry entry{launch};
  if (profiler.isActive())
    entry = profiler.examine(
        {launch, kernel, values, chip, found, options.exact, *timing, *detail});
  timing->demand = getProblemDemand(launch, *timing, bufferValues);
  if (std::optional<uint64_t> macs = launch.getMacs())
    timing->macs = *macs;

  StringRef kind = launch.getIsLayout()    ? "layout"
                   : !program.vector.cores ? "cube"
                   : !program.cube.cores   ? "vector"
                                           : "mixed";
  report::Kernel timed{launch.getName().str(),
                       kind.str(),
                       describeLocation(findMainOp(launch)->getLoc()),
                       getOpNames(launch),
                       toTiling(launch.getTilingAttr()),
                       repeats,
                       program.cube.cores,
                       program.vector.cores,
                       sim::getRoofline(chip, timing->demand).getUs(),
                       std::move(*timing)};
  SmallVector<Value> operands = findSourceOperands(launch);
  describeProblem(timed, hasSourceSizes && !operands.empty()
                             ? ArrayRef(operands)
                             : buffers.getArrayRef());
  if (options.libraryTilings)
    timed.libraryTilings = readLibraryTilings(launch, timed.timing.totalUs);
  timed.roofline = sim::getRoofline(chip, timed.timing.demand);
  timed.bufferBytes = getBufferBytes(program);
  if (program.vendorKind)
    timed.vendorKind = getName(*program.vendorKind);
  if (options.profile)
    timed.cores = detail->cores;

  charge(launch, kernel, timed, addKernel(launch, timed, accesses, entry));
  return success();
}

/// In a folded loop only some trips were watched, so the collectives' parts are
/// made to add up to the function's.
static void spreadHiddenTime(report::Function &function) {
  double all = function.getCommunicationUs(), exposed = 0;
  for (const report::Kernel &kernel : function.kernels)
    exposed += kernel.exposedUs * kernel.count;
  for (report::Kernel &kernel : function.kernels) {
    if (!kernel.collective)
      continue;
    if (exposed > all - function.hiddenUs)
      kernel.exposedUs *= (all - function.hiddenUs) / exposed;
    else if (exposed < all)
      kernel.exposedUs =
          kernel.timing.totalUs - (kernel.timing.totalUs - kernel.exposedUs) *
                                      function.hiddenUs / (all - exposed);
  }
}

FailureOr<FunctionTimer::Result>
FunctionTimer::run(func::FuncOp function, int64_t ranks, bool isSharded) {
  hasSourceSizes = !isSharded;
  state.function.name = function.getName();
  state.function.ranks = ranks;
  if (failed(bindArguments(function)) || failed(walk(function)))
    return failure();
  state.function.memory.workspaceBytes += state.plannedBytes;
  if (state.function.hasCollectives()) {
    Streams::Ends ends = state.streams.getEnds();
    expose(ends[Streams::Compute], INFINITY);
    for (report::Kernel &kernel : state.function.kernels)
      kernel.exposedUs =
          std::min(kernel.exposedUs / kernel.count, kernel.timing.totalUs);
    state.function.hiddenUs = std::min(
        report::roundTime(std::max(0.0, state.function.getPipelineUs() -
                                            *llvm::max_element(ends))),
        state.function.getCommunicationUs());
    spreadHiddenTime(state.function);
  }
  return Result(std::move(state));
}

} // namespace mlir::ascend
