// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times the launches of one function, in order.

#include "FunctionTimer.h"
#include "ascend/Analysis/TensorOps.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Transforms/TileTransforms.h"

namespace mlir::ascend {

static std::string describeLocation(Location loc) {
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                         place.getLine(), place.getColumn());
  auto name = loc->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "unknown";
}

static bool isInWorkspace(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc && alloc.getAddress();
}

LogicalResult FunctionTimer::visitUnmodelled(Operation *op, StringRef reason) {
  Operation *origin = findOrigin(op->getLoc(), /*outermost=*/false);
  origin = origin ? origin : op;
  if (!llvm::is_contained(state.unmodelled, origin)) {
    state.unmodelled.push_back(origin);
    state.function.unmodelled.push_back({origin->getName().getStringRef().str(),
                                         describeLocation(origin->getLoc()),
                                         reason.str()});
  }
  return success();
}

/// A buffer that reuses addresses overwrites, in L2 too, what was there.
LogicalResult FunctionTimer::visitBuffer(Value value, uint32_t id) {
  bufferValues[id] = value;
  if (!isInWorkspace(value))
    return success();
  const sim::Buffer &buffer = getBuffer(id);
  state.workspaceBytes = std::max<double>(
      state.workspaceBytes, static_cast<double>(buffer.address) + buffer.bytes);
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
  State taken = std::exchange(state, before);
  if (failed(walkSide(false)))
    return failure();
  if (taken.function.getPipelineUs() == state.function.getPipelineUs() &&
      taken.unmodelled == state.unmodelled)
    return success();
  if (warned.insert(branch).second)
    emitWarning(branch.getLoc(), "the condition is not known at compile time, "
                                 "so the slower side is counted");
  State other = state;
  // Walked again, so that the values after the branch are that side's.
  if (taken.function.getPipelineUs() > state.function.getPipelineUs()) {
    state = std::move(before);
    if (failed(walkSide(true)))
      return failure();
  } else {
    other = std::move(taken);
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
void FunctionTimer::noteBuffers(const sim::Program &program) {
  for (const sim::Instruction &instruction : program.instructions) {
    for (const sim::Operand &operand : instruction.operands) {
      const sim::Buffer &buffer = program.getBuffer(operand);
      if (buffer.space != MemorySpace::GM ||
          !state.usedBuffers.insert(buffer.id).second ||
          isInWorkspace(bufferValues[buffer.id]))
        continue;
      state.function.peakMemoryBytes += buffer.bytes;
      double room = chip.getUsableL2Bytes();
      for (const sim::L2Extent &extent : state.l2)
        room -= extent.residentBytes;
      if (operand.reads && room >= 1 && buffer.bytes &&
          (warm || isMarkedResident(bufferValues[buffer.id])))
        state.l2.push_back(
            {buffer.id, 0, buffer.bytes, std::min<double>(room, buffer.bytes)});
    }
  }
}

/// Launches in a loop that take the same time share an entry.
size_t FunctionTimer::addKernel(LaunchOp launch, report::Kernel kernel) {
  std::vector<report::Kernel> &kernels = state.function.kernels;
  auto [entry, isNew] = state.latestEntries.try_emplace(launch, kernels.size());
  bool isInLoop = launch->getParentOfType<scf::ForOp>() ||
                  llvm::any_of(calls, [](Operation *call) {
                    return call->getParentOfType<scf::ForOp>();
                  });
  if (!isNew && isInLoop) {
    report::Kernel &earlier = kernels[entry->second];
    if (earlier.timing.totalUs == kernel.timing.totalUs &&
        earlier.rooflineUs == kernel.rooflineUs) {
      earlier.count += kernel.count;
      return entry->second;
    }
  }
  entry->second = kernels.size();
  kernels.push_back(std::move(kernel));
  kernels.back().timing.instructions = {};
  return entry->second;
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
  for (auto [op, latency] : totals)
    state.charges.push_back({findOrigin(op->getLoc()), latency});
}

void FunctionTimer::charge(LaunchOp launch, const KernelProgram &kernel,
                           const report::Kernel &timed, size_t index) {
  llvm::MapVector<Operation *, double> shares;
  bool isGenerated = !isa_and_nonnull<LaunchOp>(
      findOrigin(launch.getLoc(), /*outermost=*/false));
  if (calls.empty() && isGenerated) {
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

static std::vector<std::string> getOpNames(LaunchOp launch) {
  SetVector<Operation *> origins;
  for (auto [loc, share] : getShares(launch.getLoc()))
    if (Operation *origin = findOrigin(loc, /*outermost=*/false);
        origin && (share > 0 || !isReshape(origin)))
      origins.insert(origin);
  std::vector<std::string> names;
  for (Operation *origin : origins)
    names.push_back(origin->getName().getStringRef().str());
  if (names.empty() && launch.getOpsAttr())
    for (StringRef name : launch.getOpsAttr().getAsValueRange<StringAttr>())
      names.push_back(name.str());
  return names;
}

LogicalResult FunctionTimer::visitLaunch(LaunchOp launch,
                                         const KernelProgram &kernel,
                                         int64_t repeats) {
  const sim::Program &program = kernel.program;
  if (!launch.getOpsAttr() && warned.insert(launch).second && lacksSync(launch))
    emitWarning(launch.getLoc(),
                "this kernel has no flags, so its pipes race and the estimate "
                "is too low; run --ascend-insert-sync first");
  noteBuffers(program);
  llvm::Expected<sim::Timing> timing =
      sim::simulate(program, chip, state.l2, exact);
  if (!timing)
    return handleFault(kernel, timing.takeError());
  // Padding, and what a mask hides, is work that a better kernel need not do.
  if (std::optional<uint64_t> macs = launch.getMacs()) {
    double useful = launch.getUsefulMacs().value_or(*macs),
           share = timing->macs > useful ? useful / timing->macs : 1;
    timing->demand.cubeCycles *= share;
    timing->demand.vectorCycles *= launch.getUsefulMacs() ? share : 1;
    timing->macs = *macs;
  }

  StringRef kind = launch.getIsLayout()    ? "layout"
                   : !program.vector.cores ? "cube"
                   : !program.cube.cores   ? "vector"
                                           : "mixed";
  report::Kernel timed{
      launch.getName().str(),
      kind.str(),
      describeLocation(kernel.getOp(kernel.sources.size() - 1)->getLoc()),
      getOpNames(launch),
      toTiling(launch.getTilingAttr()),
      repeats,
      program.cube.cores,
      program.vector.cores,
      sim::getRoofline(chip, timing->demand).getUs(),
      std::move(*timing)};
  timed.isMatmul = llvm::none_of(
      program.instructions, [](const sim::Instruction &instruction) {
        return instruction.work.kind == WorkKind::Img2col;
      });
  if (getShares(launch.getLoc()).empty())
    timed.location = describeLocation(launch.getLoc());
  charge(launch, kernel, timed, addKernel(launch, timed));
  return success();
}

FailureOr<FunctionTimer::Result> FunctionTimer::run(func::FuncOp function) {
  state.function.name = function.getName();
  if (failed(bindArguments(function)) || failed(walk(function)))
    return failure();
  state.function.peakMemoryBytes += state.workspaceBytes;
  return Result(std::move(state));
}

} // namespace mlir::ascend
