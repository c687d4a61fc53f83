// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#include "TilingSearch.h"
#include "Analysis/TensorOps.h"
#include "Analysis/Translate/KernelProgram.h"
#include "Kernels/Emit/KernelPlan.h"
#include "Kernels/Emit/ScratchBuffers.h"
#include "Sim/Timing/Simulator.h"
#include "Support/Spelling.h"
#include <set>

namespace mlir::ascend {

/// A search tries no further tiling once it has simulated this many
/// instructions.
static constexpr int64_t kMaxSearchSteps = 20'000'000;

/// No buffer holds a longer side, and products of three of these do not
/// overflow.
static constexpr int64_t kMaxFixedValue = 1 << 20;

/// What an earlier kernel or iteration wrote is taken to be in L2.
bool TilingSearch::isResident(Value input) const {
  if (auto argument = dyn_cast<BlockArgument>(input))
    if (auto kernel = dyn_cast<KernelOp>(argument.getOwner()->getParentOp()))
      input = kernel.getInputs()[argument.getArgNumber()];
  Value source = input;
  while (source.getDefiningOp() && isReshape(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  Operation *op = source.getDefiningOp();
  bool isCarried = !op &&
                   isa<scf::ForOp>(source.getParentBlock()->getParentOp()) &&
                   isa<TensorType>(source.getType());
  return options.warm || isMarkedResident(input) || isCarried ||
         (op && op->getNumOperands() &&
          !op->hasAttr(AscendDialect::kSetupAttr));
}

/// Gives nothing if the kernel does not fit the chip.
std::optional<TimedTiling> TilingSearch::simulate(const KernelPlan &plan,
                                                  const Tiling &tiling) const {
  Location loc = plan.group.ops.back()->getLoc();
  ScratchBuffers scratch(loc);
  OpBuilder builder(loc.getContext());
  OwningOpRef<LaunchOp> launch =
      plan.createLaunch(builder, loc, "", tiling, scratch);
  if (!launch)
    return std::nullopt;

  sim::L2State l2;
  double room = plan.chip.getUsableL2Bytes();
  ValueLowering host;
  for (auto [value, source, contents, isWidened] : scratch.standIns) {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type) {
      host.bind(value, sim::Program::kZero);
      continue;
    }
    View view = host.addBuffer(type, 0);
    host.bind(value, view);
    if (contents)
      host.contents[view.window.buffer] = contents;
    if (!plan.inputs.contains(source) || !isResident(source) || room <= 0)
      continue;
    l2.push_back({view.window.buffer, 0, countBytes(source),
                  std::min<double>(room, countBytes(source))});
    room -= l2.back().residentBytes;
  }
  // Sync insertion has given every buffer its address.
  MemoryPlan addresses;
  launch->walk([&](AllocOp alloc) {
    addresses[alloc] = alloc.getAddress().value_or(0);
  });
  llvm::Expected<KernelProgram> kernel =
      translateLaunch(*launch, addresses, host, plan.chip);
  if (kernel && options.vendor)
    kernel->program.vendorKind = getKind(plan).getVendorKind(plan, tiling);
  llvm::Expected<sim::Timing> timing =
      kernel ? sim::simulate(kernel->program, plan.chip, l2)
             : kernel.takeError();
  // No second tiling is tried for a kernel that is too large for the chip.
  if (timing)
    return TimedTiling{tiling, timing->totalUs, timing->getBound(),
                       sim::isOversized(kernel->program, plan.chip)
                           ? kMaxSearchSteps
                           : timing->simulated};
  // Whoever times the kernel for real reports this, at the right place.
  llvm::consumeError(timing.takeError());
  return TimedTiling{.tiling = tiling, .steps = kernel ? kMaxSearchSteps : 0};
}

TilingSearch::Entry &TilingSearch::getEntry(const KernelPlan &plan) {
  std::string signature;
  llvm::raw_string_ostream os(signature);
  plan.printSignature(os << getKind(plan).name << ':');
  for (Value input : plan.inputs)
    os << ' ' << isResident(input) << countBytes(input);
  std::lock_guard lock(mutex);
  return entries[signature];
}

static void sortByTime(SmallVectorImpl<TimedTiling> &ranking) {
  llvm::stable_sort(ranking, [](const TimedTiling &a, const TimedTiling &b) {
    return a.us < b.us;
  });
}

/// The vendor's tiling is among them, so that `best` is no slower.
static llvm::Expected<SmallVector<Tiling>>
getFinalists(const KernelPlan &plan, const TilingRequest &request,
             bool onlyVendor) {
  if (llvm::Error error = checkTiling(request.fixed, plan.getKeys()))
    return error;
  if (llvm::Error error = plan.checkFixed(request))
    return error;
  std::optional<Tiling> vendor = getKind(plan).getVendorTiling(plan, request);
  if (onlyVendor && vendor)
    return SmallVector<Tiling>{*vendor};
  llvm::Expected<SmallVector<Tiling>> finalists = plan.getFinalists(request);
  if (finalists && vendor)
    addOnce(*finalists, *vendor);
  if (finalists && onlyVendor)
    finalists->truncate(1);
  return finalists;
}

llvm::Expected<SmallVector<TimedTiling, 1>>
TilingSearch::search(const KernelPlan &plan, Effort effort, const Tiling &fixed,
                     Entry &entry) const {
  TilingRequest request{
      fixed, llvm::filter_to_vector<4>(
                 plan.inputs, [&](Value input) { return !isResident(input); })};
  llvm::Expected<SmallVector<Tiling>> finalists =
      getFinalists(plan, request, options.vendor);
  if (!finalists)
    return finalists.takeError();
  bool isFixed =
      options.vendor || llvm::all_of(plan.getKeys(), [&](const TilingKey &key) {
        return key.isOptional || fixed.contains(key.name.str());
      });
  if (effort == Effort::Any ||
      (effort == Effort::Choose && isFixed && finalists->size() == 1 &&
       !getKind(plan).mayNotFit))
    return SmallVector<TimedTiling, 1>{{finalists->front()}};

  SmallVector<TimedTiling, 1> ranking;
  int64_t steps = 0;
  auto tryAll = [&](ArrayRef<Tiling> tilings) {
    for (const Tiling &tiling : tilings) {
      if ((effort == Effort::First && !ranking.empty()) ||
          (steps >= kMaxSearchSteps && !options.exhaustive))
        break;
      auto [known, isNew] = entry.simulated.try_emplace(tiling);
      if (isNew)
        known->second = simulate(plan, tiling);
      if (known->second &&
          llvm::none_of(ranking, [&](const TimedTiling &timed) {
            return timed.tiling == tiling;
          }))
        steps += ranking.emplace_back(*known->second).steps;
    }
    sortByTime(ranking);
  };
  // Climbs on for as long as the last step was worth its simulations.
  auto climb = [&] {
    constexpr int mostSteps = 4;
    constexpr double leastGain = 1.02;
    double before = INFINITY;
    for (int step = 0; step < mostSteps && !ranking.empty() &&
                       ranking.front().us * leastGain < before;
         ++step) {
      before = ranking.front().us;
      tryAll(plan.getNeighbours(Tiling(ranking.front().tiling), request));
    }
  };
  tryAll(*finalists);
  if (effort != Effort::First && !isFixed) {
    climb();
    if (options.exhaustive) {
      tryAll(plan.getGrid(request));
      climb();
    }
  }
  if (ranking.empty())
    return makeError("its buffers do not fit {0} at any tiling",
                     plan.chip.name);

  return ranking;
}

llvm::Expected<SmallVector<TimedTiling, 1>>
TilingSearch::rank(const KernelPlan &plan, Effort effort,
                   ArrayRef<Tiling> candidates) {
  const Tiling none;
  bool takesOption =
      getKind(plan).takesTilingOption && !options.fixedForMatmuls.empty();
  std::set<Tiling> seen;
  SmallVector<Tiling> choices;
  for (const Tiling &own : candidates.empty() ? ArrayRef(none) : candidates) {
    for (const Tiling &shared :
         takesOption ? ArrayRef(options.fixedForMatmuls) : ArrayRef(none)) {
      Tiling fixed = own;
      fixed.insert(shared.begin(), shared.end());

      if (seen.insert(fixed).second)
        choices.push_back(std::move(fixed));
    }
  }
  if (effort == Effort::Choose && choices.size() > 1)
    effort = Effort::Best;

  // Whoever comes with an equal kernel meanwhile waits for this result.
  Entry &entry = getEntry(plan);
  std::lock_guard lock(entry.mutex);
  SmallVector<TimedTiling, 1> ranking;
  llvm::Error errors = llvm::Error::success();
  for (const Tiling &fixed : choices) {
    SmallVector<TimedTiling, 1> &known = entry.rankings[{fixed, effort}];
    if (known.empty()) {
      Tiling clipped = fixed;
      for (auto &[key, value] : clipped)
        value = std::min(value, kMaxFixedValue);
      errors = llvm::joinErrors(
          std::move(errors),
          search(plan, effort, clipped, entry).moveInto(known));
      for (TimedTiling &timed : known)
        timed.fixed = fixed;
    }
    llvm::append_range(ranking, ArrayRef(known).take_front(
                                    choices.size() > 1 ? 1 : known.size()));
  }
  if (ranking.empty())
    return errors;
  llvm::consumeError(std::move(errors));
  sortByTime(ranking);
  return ranking;
}

double TilingSearch::getTime(const KernelPlan &plan, Effort effort) {
  auto ranking = llvm::expectedToStdOptional(rank(plan, effort));
  return ranking ? ranking->front().us : INFINITY;
}

} // namespace mlir::ascend
