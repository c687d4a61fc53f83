// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#include "ascend/Kernels/TilingSearch.h"
#include "ascend/Analysis/KernelProgram.h"
#include "ascend/Analysis/TensorOps.h"
#include "ascend/Sim/Simulator.h"
#include "ascend/Target/Spelling.h"

namespace mlir::ascend {

namespace {
/// Stands in for the function around a kernel that is only being tried.
class ScratchBuffers : public KernelBuffers {
public:
  explicit ScratchBuffers(Location loc) : loc(loc) {}

  Value lookup(Value value) override {
    Value &buffer = buffers[value];
    if (buffer)
      return buffer;
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
      return buffer = create(
                 MemRefType::get(tensor.getShape(), tensor.getElementType()),
                 nullptr);
    buffer = block.addArgument(value.getType(), loc);
    host.bind(buffer, sim::Program::kZero);
    return buffer;
  }
  Value create(MemRefType type, ElementsAttr) override {
    Value buffer = block.addArgument(type, loc);
    host.bind(buffer, host.addBuffer(type, 0));
    return buffer;
  }

  Location loc;
  Block block;
  ValueLowering host;
  DenseMap<Value, Value> buffers;
};
} // namespace

/// What an earlier kernel wrote is taken to be in L2.
bool TilingSearch::isResident(Value input) const {
  if (auto argument = dyn_cast<BlockArgument>(input))
    if (auto kernel = dyn_cast<KernelOp>(argument.getOwner()->getParentOp()))
      input = kernel.getInputs()[argument.getArgNumber()];
  Operation *op = input.getDefiningOp();
  while (op && isReshape(op))
    op = op->getOperand(0).getDefiningOp();
  return options.warm || isMarkedResident(input) ||
         (op && op->getNumOperands() &&
          !op->hasAttr(AscendDialect::kSetupAttr));
}

static int64_t countBytes(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && findElementKind(tensor)
             ? tensor.getNumElements() * getByteSize(getElementKind(tensor))
             : 0;
}

llvm::Expected<TilingRequest>
TilingSearch::getRequest(const KernelPlan &plan, const Tiling &pins) const {
  TilingRequest request{pins, options.vendor};
  if (plan.kind == KernelPlan::Kind::Matmul)
    request.pins.insert(options.matmulPins.begin(), options.matmulPins.end());
  for (const auto &[key, value] : request.pins)
    if (!llvm::is_contained(plan.getKeys(), key))
      return makeError("unknown tiling value '{0}'; this kernel has {1}", key,
                       llvm::join(plan.getKeys(), ", "));
  for (Value input : plan.inputs)
    request.coldBytes += isResident(input) ? 0 : countBytes(input);
  return request;
}

/// Gives nothing if the kernel does not fit the chip.
std::optional<double> TilingSearch::simulate(const KernelPlan &plan,
                                             const Tiling &tiling) const {
  Location loc = plan.group.ops.back()->getLoc();
  ScratchBuffers scratch(loc);
  OpBuilder builder(loc.getContext());
  OwningOpRef<LaunchOp> launch =
      plan.createLaunch(builder, loc, "", tiling, scratch);
  if (!launch)
    return std::nullopt;

  sim::L2State l2;
  double room = plan.chip.l2.bytes;
  for (Value input : plan.inputs) {
    std::optional<View> view = scratch.host.getView(scratch.lookup(input));
    if (!view || !isResident(input) || room <= 0)
      continue;
    l2.push_back({view->window.buffer, 0, countBytes(input),
                  std::min<double>(room, countBytes(input))});
    room -= l2.back().residentBytes;
  }
  llvm::Expected<KernelProgram> kernel = translateLaunch(
      *launch, planMemory(*launch, plan.chip).value_or(MemoryPlan()),
      scratch.host);
  llvm::Expected<sim::Timing> timing =
      kernel ? sim::simulate(kernel->program, plan.chip, l2)
             : kernel.takeError();
  if (timing)
    return timing->totalUs;
  // Whoever times the kernel for real reports this, at the right place.
  llvm::consumeError(timing.takeError());
  return INFINITY;
}

llvm::Expected<TimedTiling> TilingSearch::findAny(const KernelPlan &plan,
                                                  const Tiling &pins) const {
  llvm::Expected<TilingRequest> request = getRequest(plan, pins);
  llvm::Expected<SmallVector<Tiling>> finalists =
      request ? plan.getFinalists(*request) : request.takeError();
  if (!finalists)
    return finalists.takeError();
  return TimedTiling{finalists->front()};
}

llvm::Expected<TimedTiling> TilingSearch::findBest(const KernelPlan &plan,
                                                   const Tiling &pins) {
  llvm::Expected<TilingRequest> request = getRequest(plan, pins);
  if (!request)
    return request.takeError();
  std::string signature;
  llvm::raw_string_ostream os(signature);
  plan.printSignature(os << static_cast<int>(plan.kind) << ':');
  for (Value input : plan.inputs)
    os << ' ' << isResident(input) << countBytes(input);
  for (const auto &[key, value] : request->pins)
    os << key << value;
  {
    std::lock_guard lock(mutex);
    if (auto found = results.find(signature); found != results.end())
      return found->second;
  }

  llvm::Expected<SmallVector<Tiling>> finalists = plan.getFinalists(*request);
  if (!finalists)
    return finalists.takeError();
  std::optional<TimedTiling> best;
  for (const Tiling &tiling : *finalists)
    if (std::optional<double> us = simulate(plan, tiling);
        us && (!best || *us < best->us))
      best = {tiling, *us};
  if (!best)
    return makeError("its buffers do not fit {0} at any tiling",
                     plan.chip.name);
  std::lock_guard lock(mutex);
  return results[signature] = *best;
}

} // namespace mlir::ascend
