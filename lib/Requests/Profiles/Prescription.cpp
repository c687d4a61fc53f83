// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates a profile's kernels, finds why they take their time, and tries what
// might shorten it.

#include "Profile.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

namespace mlir::ascend::request {

namespace json = llvm::json;
using sim::Lane;

/// Changes are tried on so many of the longest kernels.
static constexpr size_t kMostTried = 20;
/// For a kind that was never measured: about that of the weakest that were.
static constexpr double kUnknownError = 0.35;

double getMedian(std::vector<double> values) {
  llvm::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double ProfiledKernel::getTotalUs() const { return llvm::sum_of(durationsUs); }

double ProfiledKernel::getMedianUs() const { return getMedian(durationsUs); }

double ProfiledKernel::getError() const {
  return vendor.function.getTypicalError().value_or(kUnknownError);
}

StringRef ProfiledKernel::getDoubt() const {
  return !best.guesses.empty() ? "it rests on a guess"
         : beatsOurBest()      ? "the board beats our best"
         : getWorkUs() - best.getLatencyUs() <= getError() * getWorkUs()
             ? "it is within our error"
             : "";
}

double ProfiledKernel::getGainUs() const {
  return reason.empty() && getDoubt().empty()
             ? (getWorkUs() - best.getLatencyUs()) * durationsUs.size()
             : 0;
}

std::array<double, sim::kNumLanes> ProfiledKernel::getVendorPipesUs() const {
  std::array<double, sim::kNumLanes> pipes = {};
  for (const report::Kernel &kernel : vendor.function.kernels)
    for (auto [sum, us] : llvm::zip_equal(pipes, kernel.timing.laneUs))
      sum += us;
  return pipes;
}

Lane ProfiledKernel::getBound() const {
  return pipesUs && llvm::sum_of(*pipesUs) > 0
             ? static_cast<Lane>(llvm::max_element(*pipesUs) - pipesUs->begin())
             : vendor.function.getBound();
}

std::string ProfiledKernel::describeCause() const {
  // The shares of its time from which one thing explains it.
  constexpr double leastWaiting = 0.25, leastExplained = 0.7, leastBusy = 0.5;
  double us = getWorkUs(), launchUs = 0;
  sim::Roofline least;
  for (const report::Kernel &kernel : vendor.function.kernels) {
    launchUs += kernel.timing.launchUs;
    least.transferUs += kernel.roofline.transferUs;
    least.cubeUs += kernel.roofline.cubeUs;
  }
  Lane bound = getBound();
  if (waitingUs > leastWaiting * getTotalUs())
    return llvm::formatv(
        "for {0:p0} of its time it waits for cores that another stream has",
        waitingUs / getTotalUs());
  if (least.transferUs >= leastExplained * us)
    return llvm::formatv("moving its operands once takes {0:f1} us",
                         least.transferUs);
  if (least.cubeUs >= leastExplained * us)
    return llvm::formatv("its products take {0:f1} us at the Cube unit's peak",
                         least.cubeUs);
  if (pipesUs ? (*pipesUs)[llvm::to_underlying(bound)] <
                    leastBusy * us * durationsUs.size()
              : launchUs >= leastBusy * us)
    return "no pipe works for half of its time, so the launch, the set-up or "
           "idle cores take it";
  switch (bound) {
  case Lane::MTE2:
  case Lane::VectorMTE2:
    return llvm::formatv(
        "its loads are repeated, short or unaligned; moving its "
        "operands once takes {0:f1} us",
        least.transferUs);
  case Lane::Cube:
    return "its tiles are small or padded, so the Cube unit works below its "
           "peak";
  case Lane::Vec:
    return "the Vector unit makes several passes over each element";
  case Lane::Scalar:
    return "scalar code, as around many small instructions, holds up the pipes";
  case Lane::MTE1:
    return "small tiles are moved from L1 to L0 many times";
  default:
    return "its stores are large, short or unaligned";
  }
}

ProfileTotals::ProfileTotals(const Profile &profile) {
  for (const ProfiledKernel &kernel : profile.kernels) {
    double us = kernel.getTotalUs(), count = kernel.durationsUs.size();
    computeUs += us;
    waitingUs += kernel.waitingUs;
    withShapesUs += kernel.request.empty() ? 0 : us;
    if (!kernel.reason.empty()) {
      unmodelledRows += kernel.durationsUs.size();
      continue;
    }
    modelledUs += us;
    guessedUs += kernel.best.guesses.empty() ? 0 : us;
    vendorUs += kernel.vendor.getLatencyUs() * count;
    bestUs += kernel.best.getLatencyUs() * count;
    gainUs += kernel.getGainUs();
  }
  measuredUs = computeUs + profile.communicationUs;
}

static json::Object withTiling(json::Object request, StringRef tiling,
                               bool forLibraries = false) {
  if (json::Object *extra = request.getObject("extra_param")) {
    (*extra)["tiling"] = tiling;
    (*extra)["library_tilings"] = forLibraries;
  }
  return request;
}

static void estimateKernels(Profile &profile, Settings settings) {
  std::vector<json::Value> requests;
  for (const ProfiledKernel &kernel : profile.kernels)
    for (StringRef tiling : {"vendor", "best"})
      requests.emplace_back(
          withTiling(kernel.reason.empty() ? kernel.request : json::Object(),
                     tiling, tiling == "best"));
  // A kernel's profile is that of its best tiling.
  if (auto getFolder = settings.getProfileFolder)
    settings.getProfileFolder = [getFolder](size_t index) {
      return index % 2 ? getFolder(index / 2) : "";
    };
  std::vector<Answer> answers = answerAll(requests, settings);
  for (auto [index, kernel] : llvm::enumerate(profile.kernels)) {
    kernel.vendor = std::move(answers[2 * index]);
    kernel.best = std::move(answers[2 * index + 1]);
    if (kernel.reason.empty())
      kernel.reason =
          kernel.vendor.error.empty() ? kernel.best.error : kernel.vendor.error;
    if (StringRef(kernel.reason).starts_with("op_name:"))
      kernel.reason = "there is no model of this operator";
  }
}

static void estimateCollectives(Profile &profile, const Settings &settings) {
  std::vector<json::Value> requests;
  for (const ProfiledCollective &collective : profile.collectives) {
    int64_t elements = 1;
    for (const json::Value &size : *collective.shape.getAsArray())
      if (llvm::MulOverflow(elements, size.getAsInteger().value_or(0),
                            elements))
        elements = 0;
    json::Array shapes;
    shapes.push_back(json::Array{collective.op == "ReduceScatter"
                                     ? elements - elements % collective.ranks
                                     : elements});
    requests.emplace_back(json::Object{
        {"op_name", collective.op},
        {"input_shapes", std::move(shapes)},
        {"input_precision", collective.type},
        {"extra_param", json::Object{{"ranks", collective.ranks}}}});
  }
  for (auto [collective, answer] :
       llvm::zip_equal(profile.collectives, answerAll(requests, settings)))
    collective.estimate = answer;
  std::erase_if(profile.collectives, [&](const ProfiledCollective &collective) {
    if (!collective.estimate.error.empty())
      profile.warnings.push_back(
          llvm::formatv("an {0} of {1} is not estimated: {2}", collective.op,
                        collective.shape, collective.estimate.error));
    return !collective.estimate.error.empty();
  });
}

namespace {
/// A changed request, and the time that it has to beat.
struct Trial {
  ProfiledKernel *kernel;
  Action action;
  json::Object request;
  double us = 0;
};
} // namespace

/// A change gains nothing by undoing what only our estimate loses.
static double getTimeToBeat(const ProfiledKernel &kernel, const Answer &ours) {
  return std::min(kernel.getWorkUs(), ours.getLatencyUs());
}

static void keepIfSure(ProfiledKernel &kernel, Action action, double before,
                       double after) {
  action.gainUs = before - after;
  if (action.gainUs > kernel.getError() * before)
    kernel.actions.push_back(std::move(action));
}

/// A framework can make these changes, and keep the vendor's kernel.
static void addWeightTrials(ProfiledKernel &kernel,
                            std::vector<Trial> &trials) {
  // In a 16-bit type, this many fill the 512 bytes of a request.
  constexpr int64_t alignedSize = 256;
  json::Object request = withTiling(kernel.request, "vendor");
  double us = getTimeToBeat(kernel, kernel.vendor);
  auto getFormat = [](json::Object &own) -> json::Value & {
    return (*own.getObject("extra_param")->getArray("input_formats"))[1];
  };
  if (!StringRef(kernel.best.op).contains_insensitive("matmul") ||
      getFormat(request) != "ND")
    return;
  getFormat(
      trials
          .emplace_back(Trial{&kernel,
                              {"nz_weights", "store the weights as FRACTAL_NZ"},
                              request,
                              us})
          .request) = "FRACTAL_NZ";
  const json::Array &weights =
      *(*request.getArray("input_shapes"))[1].getAsArray();
  std::set<int64_t> sizes;
  for (const json::Value &side :
       ArrayRef(weights.data(), weights.size()).take_back(2))
    sizes.insert(side.getAsInteger().value_or(0));
  for (int64_t size : sizes) {
    int64_t padded =
        roundUp(size, size < alignedSize ? kFractalRows : alignedSize);
    if (padded == size)
      continue;
    Trial &trial = trials.emplace_back(Trial{
        &kernel,
        {"padding", llvm::formatv("pad the size {0} to {1}", size, padded)},
        request,
        us});
    for (StringRef key : {"input_shapes", "output_shapes"})
      for (json::Value &shape : *trial.request.getArray(key))
        llvm::replace(*shape.getAsArray(), json::Value(size),
                      json::Value(padded));
  }
}

static void addFusionTrial(ProfiledKernel &kernel, const ProfiledKernel &next,
                           std::vector<Trial> &trials) {
  if (!next.reason.empty() || !next.best.guesses.empty())
    return;
  Trial &trial = trials.emplace_back(Trial{
      &kernel,
      {"fusion",
       llvm::formatv(
           "fuse it with the {0} of line {1}, if nothing else reads its result",
           next.type, next.line)},
      withTiling(kernel.request, "best"),
      getTimeToBeat(kernel, kernel.best) + getTimeToBeat(next, next.best)});
  (*trial.request.getObject("extra_param"))["then"] =
      json::Object(next.request);
}

static std::string describeBest(const ProfiledKernel &kernel) {
  const report::Kernel *main = kernel.best.findMainKernel();
  return "write a kernel with the tiling " +
         (main ? report::describeTiles(*main) : "");
}

static void findActions(Profile &profile, const Settings &settings) {
  auto longest = llvm::filter_to_vector(
      llvm::make_pointer_range(profile.kernels),
      [](const ProfiledKernel *kernel) {
        return kernel->reason.empty() && kernel->best.guesses.empty();
      });
  llvm::stable_sort(longest,
                    [](const ProfiledKernel *a, const ProfiledKernel *b) {
                      return a->getTotalUs() > b->getTotalUs();
                    });
  longest.truncate(std::min(longest.size(), kMostTried));
  std::vector<Trial> trials;
  for (ProfiledKernel *kernel : longest) {
    if (kernel->getDoubt().empty())
      keepIfSure(*kernel, {"tiling", describeBest(*kernel)},
                 getTimeToBeat(*kernel, kernel->vendor),
                 kernel->best.getLatencyUs());
    addWeightTrials(*kernel, trials);
    if (kernel->next)
      addFusionTrial(*kernel, profile.kernels[*kernel->next], trials);
  }
  auto requests = llvm::map_to_vector<0>(trials, [](Trial &trial) {
    return json::Value(std::move(trial.request));
  });
  for (auto [trial, answer] :
       llvm::zip_equal(trials, answerAll(requests, settings)))
    // Two kernels that stay two have only found each other's data in L2.
    if (answer.error.empty() && answer.guesses.empty() &&
        (trial.action.kind != "fusion" ||
         answer.function.kernels.size() <=
             trial.kernel->best.function.kernels.size()))
      keepIfSure(*trial.kernel, trial.action, trial.us, answer.getLatencyUs());
  for (ProfiledKernel *kernel : longest)
    llvm::stable_sort(kernel->actions, [](const Action &a, const Action &b) {
      return a.gainUs > b.gainUs;
    });
}

void estimateProfile(Profile &profile, Settings settings) {
  settings.mode = Mode::Eng;
  profile.soc = settings.chip ? settings.chip->name : Chip::kDefaultName.str();
  estimateKernels(profile, settings);
  settings.getProfileFolder = nullptr;
  estimateCollectives(profile, settings);
  findActions(profile, settings);
  llvm::stable_sort(
      profile.kernels, [](const ProfiledKernel &a, const ProfiledKernel &b) {
        return std::tuple(a.reason.empty(), a.getGainUs(), a.getTotalUs()) >
               std::tuple(b.reason.empty(), b.getGainUs(), b.getTotalUs());
      });
}

} // namespace mlir::ascend::request
