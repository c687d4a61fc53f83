// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#include "TilingSearch.h"
#include "Analysis/TensorOps.h"
#include "Analysis/Translate/KernelProgram.h"
#include "EqualKernels.h"

#include "Sim/Timing/KnownTimings.h"
#include "Sim/Timing/Simulator.h"
#include "Support/Progress.h"
#include "Support/Spelling.h"

#include <set>

namespace mlir::ascend {

/// A search tries no further tiling once it has simulated this many
/// instructions.
static constexpr int64_t kMaxSearchSteps = 20'000'000;

/// Nor does it try one that only may win once it has spent this much on two, or
/// three times as much on one.
static constexpr int64_t kPatientSteps = 600'000;
/// Writing a kernel takes about as long as simulating this many.
static constexpr int64_t kStepsOfEmitting = 25'000;

/// No buffer holds a longer side, and products of three of these do not
/// overflow.
static constexpr int64_t kMaxFixedValue = 1 << 20;

bool TilingSearch::isResident(Value input) const {
  return options.warm || startsInL2(input);
}

TimedTiling TilingSearch::simulate(const KernelPlan &plan, const Tiling &tiling,
                                   const EmittedKernel &emitted) const {
  LaunchOp launch = *emitted.launch;

  ValueLowering host;
  DenseSet<uint32_t> resident;
  for (auto [value, source, contents, isWidened] : emitted.buffers.standIns) {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type) {
      host.bind(value, sim::Program::kZero);
      continue;
    }
    View view = host.addBuffer(type, 0);
    host.bind(value, view);
    if (contents)
      host.contents[view.window.buffer] = contents;
    if (plan.inputs.contains(source) && isResident(source))
      resident.insert(view.window.buffer);
  }
  // Sync insertion has given every buffer its address.
  MemoryPlan addresses;
  launch.walk([&](AllocOp alloc) {
    addresses[alloc] = alloc.getAddress().value_or(0);
  });
  llvm::Expected<KernelProgram> kernel =
      translateLaunch(launch, addresses, host, plan.chip);
  if (kernel && options.vendor)
    kernel->program.vendorKind = getKind(plan).getVendorKind(plan, tiling);
  // L2 fills in the order of the first uses, as it does for a function.
  sim::L2State l2;
  double room = plan.chip.getUsableL2Bytes();
  for (const sim::Buffer &buffer :
       kernel ? ArrayRef(kernel->program.buffers) : ArrayRef<sim::Buffer>()) {
    if (buffer.space != MemorySpace::GM || !resident.contains(buffer.id) ||
        room < 1)
      continue;
    l2.push_back(
        {buffer.id, 0, buffer.bytes, std::min<double>(room, buffer.bytes)});
    room -= l2.back().residentBytes;
  }
  llvm::Expected<sim::Timing> timing =
      !kernel ? kernel.takeError()
      : options.timings && !options.exhaustive
          ? options.timings->simulate(kernel->program, plan.chip, l2)
          : sim::simulate(kernel->program, plan.chip, l2);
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

static bool isFaster(const TimedTiling &a, const TimedTiling &b) {
  return a.us < b.us;
}

/// The tilings that one search has simulated.
class TilingSearch::Contest {
public:
  Contest(const TilingSearch &search, const KernelPlan &plan,
          const TilingRequest &request, Entry &entry)
      : search(search), plan(plan), request(request), entry(entry) {}

  void add(const Tiling &tiling);
  /// Adds those that may win, by what is predicted of them.
  void addPromising(ArrayRef<Tiling> tilings);
  /// No tiling that is slower than this one is chosen.
  void addToBeat(const Tiling &tiling);
  /// Adds what `getNext` gives for the leader, for as long as that gains.
  void climb(int mostSteps, double leastGain,
             function_ref<void(const Tiling &)> addNext);

  /// The leader comes first.
  SmallVector<TimedTiling, 1> ranking;
  /// That of a tiling that has led, if this contest has emitted it.
  std::unique_ptr<EmittedKernel> leaderCode;

private:
  void findLeader();

  const TilingSearch &search;
  const KernelPlan &plan;
  const TilingRequest &request;
  Entry &entry;
  std::set<Tiling> tried;
  double mostUs = INFINITY;
  int64_t steps = 0;
  Progress progress{"tilings simulated"};
};

void TilingSearch::Contest::findLeader() {
  auto getKey = [&](const TimedTiling &timed) {
    return std::pair(timed.us > mostUs, timed.getCost());
  };
  if (!ranking.empty())
    std::iter_swap(
        ranking.begin(),
        llvm::min_element(ranking, [&](const auto &a, const auto &b) {
          return getKey(a) < getKey(b);
        }));
}

void TilingSearch::Contest::add(const Tiling &tiling) {
  if ((steps >= kMaxSearchSteps && !search.options.exhaustive) ||
      !tried.insert(tiling).second)
    return;
  auto [known, isNew] = entry.simulated.try_emplace(tiling);
  std::unique_ptr<EmittedKernel> emitted;
  if (isNew)
    emitted = std::make_unique<EmittedKernel>(plan, tiling,
                                              plan.group.ops.back()->getLoc());
  if (emitted && emitted->launch)
    known->second = search.simulate(plan, tiling, *emitted);
  progress.advance();
  if (!known->second)
    return;
  steps += kStepsOfEmitting + ranking.emplace_back(*known->second).steps;
  ranking.back().handicap = plan.getQuirks(tiling).getHandicap();
  findLeader();
  if (ranking.front().tiling == tiling)
    leaderCode = std::move(emitted);
}

void TilingSearch::Contest::addPromising(ArrayRef<Tiling> tilings) {
  for (const Tiling &tiling : tilings) {
    if (steps > (ranking.size() > 1 ? 1 : 3) * kPatientSteps)
      return;
    if (!ranking.empty() && !tried.contains(tiling)) {
      auto [us, error] = plan.predict(tiling, request);
      // An error that the leader's prediction has, the others have too.
      if (double expected =
              us ? plan.predict(ranking.front().tiling, request).us : 0)
        us *= std::min(1.0, ranking.front().us / expected);
      if (us * (1 - error) * (1 + plan.getQuirks(tiling).getHandicap()) >=
          ranking.front().getCost())
        continue;
    }
    add(tiling);
  }
}

void TilingSearch::Contest::addToBeat(const Tiling &tiling) {
  // A wrong guess here would break a promise, so there is a margin. The
  // vendor's time has at least the overhead of its launch.
  constexpr double margin = 0.015;
  // The closed form does not know repacking.
  VendorKind kind = getKind(plan).getVendorKind(plan, tiling);
  bool isPredictable = kind != VendorKind::RepackedMatmul;
  auto [us, error] = plan.predict(tiling, request);
  const Chip &chip = plan.chip;
  double overhead =
      chip.withOverheadsOf(kind).getLaunchUs(tiling.at("cores"), 0) -
      chip.getLaunchUs(tiling.at("cores"), 0);
  if (ranking.empty() || !us || !isPredictable ||
      us * (1 - error - margin) + overhead < ranking.front().us)
    add(tiling);
  for (const TimedTiling &timed : ranking)
    mostUs = timed.tiling == tiling ? timed.us : mostUs;
  findLeader();
}

void TilingSearch::Contest::climb(int mostSteps, double leastGain,
                                  function_ref<void(const Tiling &)> addNext) {
  double before = INFINITY;
  for (int step = 0; step < mostSteps && !ranking.empty() &&
                     ranking.front().getCost() * (1 + leastGain) < before;
       ++step) {
    before = ranking.front().getCost();
    addNext(Tiling(ranking.front().tiling));
  }
}

llvm::Expected<SmallVector<TimedTiling, 1>>
TilingSearch::search(const KernelPlan &plan, Effort effort, const Tiling &fixed,
                     Library library, Entry &entry) {
  SmallVector<TimedTiling, 1> &known = entry.rankings[{fixed, effort, library}];
  if (!known.empty())
    return known;
  TilingRequest request{
      fixed,
      llvm::filter_to_vector<4>(
          plan.inputs, [&](Value input) { return !isResident(input); }),
      library};
  for (int64_t &value : llvm::make_second_range(request.fixed))
    value = std::min(value, kMaxFixedValue);
  if (llvm::Error error = checkTiling(request.fixed, plan.getKeys()))
    return error;
  if (llvm::Error error = plan.checkFixed(request))
    return error;

  std::optional<Tiling> vendor = getKind(plan).getVendorTiling(plan, request);
  SmallVector<Tiling> &finalists = entry.finalists[{fixed, library}];
  if (options.vendor && vendor)
    finalists = {*vendor};
  if (finalists.empty())
    if (llvm::Error error = plan.getFinalists(request).moveInto(finalists))
      return error;
  // Where the vendor's rules are not known, it is taken to tile as we rank.
  bool followsVendor =
      options.vendor && (vendor || finalists.empty() ||
                         !plan.predict(finalists.front(), request).error);
  if (followsVendor)
    finalists.truncate(std::min<size_t>(finalists.size(), 1));
  if (finalists.empty() && vendor)
    finalists = {*vendor};
  bool isFixed =
      followsVendor || llvm::all_of(plan.getKeys(), [&](const TilingKey &key) {
        return key.isOptional || fixed.contains(key.name.str());
      });
  if (!finalists.empty() &&
      (effort == Effort::Any ||
       (effort == Effort::Choose && isFixed && finalists.size() == 1 &&
        !getKind(plan).mayNotFit)))
    return known = {{.tiling = finalists.front(), .fixed = fixed}};

  Contest contest(*this, plan, request, entry);
  if (effort != Effort::First)
    contest.addPromising(finalists);
  for (const Tiling &finalist : finalists)
    if (contest.ranking.empty())
      contest.add(finalist);
  if (vendor && contest.ranking.empty())
    contest.add(*vendor);
  if (effort != Effort::First && !isFixed) {
    // A step has to be worth its simulations.
    constexpr int fewSteps = 4, manySteps = 16;
    constexpr double leastGain = 0.01;
    contest.climb(fewSteps, leastGain, [&](const Tiling &leader) {
      contest.addPromising(plan.getNeighbours(leader, request));
    });
    auto addAll = [&](ArrayRef<Tiling> tilings) {
      for (const Tiling &tiling : tilings)
        contest.add(tiling);
    };
    if (options.exhaustive) {
      addAll(finalists);
      addAll(plan.getGrid(request));
      contest.climb(manySteps, /*leastGain=*/0, [&](const Tiling &leader) {
        addAll(plan.getNeighbours(leader, request));
        addAll(plan.getNearby(leader, request));
      });
    }
    if (vendor)
      contest.addToBeat(*vendor);
  }
  if (contest.ranking.empty())
    return makeError("its buffers do not fit {0} at any tiling",
                     plan.chip.name);
  if (Operation *kernel = plan.group.ops.front()->getParentOp();
      contest.leaderCode && isa<KernelOp>(kernel)) {
    std::lock_guard lock(mutex);
    winners.try_emplace(kernel, std::move(contest.leaderCode));
  }
  known = std::move(contest.ranking);
  std::stable_sort(known.begin() + 1, known.end(), isFaster);
  for (TimedTiling &timed : known)
    timed.fixed = fixed;

  return known;
}

llvm::Expected<SmallVector<TimedTiling, 1>>
TilingSearch::rank(const KernelPlan &plan, Effort effort,
                   ArrayRef<Tiling> candidates) {
  const Tiling none;
  const KernelKind &kind = getKind(plan);
  bool takesOption = kind.takesTilingOption && !options.fixedForMatmuls.empty();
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

  // Whoever comes with an equal kernel meanwhile waits for this result.
  Entry &entry = getEntry(plan);
  std::lock_guard lock(entry.mutex);
  Library library = kind.isInLibraries ? options.library : Library::None;
  if (choices.size() == 1)
    return search(plan, effort, choices.front(), library, entry);

  SmallVector<TimedTiling, 1> ranking;
  llvm::Error errors = llvm::Error::success();
  Progress progress("candidates", choices.size());
  for (const Tiling &fixed : choices) {
    if (auto own =
            search(plan, effort == Effort::Choose ? Effort::Best : effort,
                   fixed, library, entry))
      ranking.push_back(own->front());
    else
      errors = llvm::joinErrors(std::move(errors), own.takeError());
    progress.advance();
  }
  if (ranking.empty())
    return errors;
  llvm::consumeError(std::move(errors));
  llvm::stable_sort(ranking, isFaster);
  return ranking;
}

std::unique_ptr<EmittedKernel> TilingSearch::takeEmitted(KernelOp kernel) {
  std::lock_guard lock(mutex);
  std::unique_ptr<EmittedKernel> emitted = std::move(winners[kernel]);
  return emitted && emitted->launch->getTilingAttr() == kernel.getTilingAttr()
             ? std::move(emitted)
             : nullptr;
}

double TilingSearch::getTime(const KernelPlan &plan, Effort effort) {
  auto ranking = llvm::expectedToStdOptional(rank(plan, effort));
  return ranking ? ranking->front().us : INFINITY;
}

llvm::Expected<TimedTiling>
TilingSearch::findForLibrary(const KernelPlan &plan, const TimedTiling &chosen,
                             Library library) {
  if (plan.isExpressible(chosen.tiling, {.library = library}))
    return chosen;
  Tiling sides = chosen.fixed;
  std::erase_if(sides, [](const auto &entry) {
    return entry.first != "tm" && entry.first != "tn";
  });
  Entry &entry = getEntry(plan);
  std::lock_guard lock(entry.mutex);
  for (const Tiling &fixed : {chosen.fixed, sides})
    if (auto ranking = llvm::expectedToStdOptional(
            search(plan, Effort::Best, fixed, library, entry)))
      return ranking->front();
  auto ranking = search(plan, Effort::Best, {}, library, entry);
  if (!ranking)
    return ranking.takeError();
  return ranking->front();
}

} // namespace mlir::ascend
