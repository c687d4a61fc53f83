// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the order and the times of a profile's rows show.

#include "Sequence.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::request {

namespace json = llvm::json;

/// A launch on all cores adds about this much to their own time.
static constexpr double kLongestLaunchUs = 10;

/// A row waits if it lasts over twice as long as its cores work, while a row of
/// another stream runs.
static void findWaits(Profile &profile, ArrayRef<Launch> launches) {
  // By stream, the starts, each with the latest end so far.
  std::map<StringRef, std::vector<std::pair<double, double>>> streams;
  for (const Launch &launch : launches) {
    if (launch.stream.empty() || !launch.startUs)
      continue;
    auto &spans = streams[launch.stream];
    spans.emplace_back(*launch.startUs,
                       std::max(*launch.startUs + launch.us,
                                spans.empty() ? 0 : spans.back().second));
  }
  for (const Launch &launch : launches) {
    double idleUs = launch.us - launch.coreUs - kLongestLaunchUs;
    if (!launch.kernel || !launch.startUs || !launch.coreUs || idleUs <= 0 ||
        launch.us < 2 * launch.coreUs)
      continue;
    double start = *launch.startUs, besideUs = 0;
    for (const auto &[stream, spans] : streams) {
      auto after = llvm::lower_bound(spans, std::pair(start + idleUs, 0.0));
      if (stream != launch.stream && after != spans.begin())
        besideUs = std::max(besideUs, std::prev(after)->second - start);
    }
    profile.kernels[*launch.kernel].waitingUs += std::min(idleUs, besideUs);
  }
}

namespace {
struct Tensor {
  const json::Value *shape, *type;
  double elements = 1;
};
} // namespace

/// `side` is "input" or "output".
static std::vector<Tensor> getTensors(const ProfiledKernel &kernel,
                                      const std::string &side) {
  std::vector<Tensor> tensors;
  if (kernel.request.empty())
    return tensors;
  for (auto [shape, type] :
       llvm::zip_equal(*kernel.request.getArray(side + "_shapes"),
                       *kernel.request.getArray(side + "_precision"))) {
    Tensor &tensor = tensors.emplace_back(Tensor{&shape, &type});
    for (const json::Value &size : *shape.getAsArray())
      tensor.elements *= size.getAsNumber().value_or(0);
  }
  return tensors;
}

static bool readsResult(const ProfiledKernel &kernel,
                        const ProfiledKernel &before) {
  std::vector<Tensor> results = getTensors(before, "output");
  return !results.empty() &&
         llvm::any_of(getTensors(kernel, "input"), [&](const Tensor &input) {
           return input.elements == results[0].elements &&
                  *input.type == *results[0].type;
         });
}

static void findNeighbours(Profile &profile, ArrayRef<Launch> launches) {
  std::map<std::pair<size_t, size_t>, size_t> pairs;
  std::map<StringRef, size_t> latest;
  for (const Launch &launch : launches) {
    if (!launch.collective.empty())
      latest.clear();
    if (!launch.kernel)
      continue;
    if (auto before = latest.find(launch.stream); before != latest.end())
      ++pairs[{before->second, *launch.kernel}];
    latest[launch.stream] = *launch.kernel;
  }
  for (auto [pair, count] : pairs)
    if (ProfiledKernel &first = profile.kernels[pair.first];
        2 * count > first.durationsUs.size() &&
        readsResult(profile.kernels[pair.second], first))
      first.next = pair.second;
}

/// Zero if the kernel after the collective does not show them, and nothing if
/// it cannot be reading what the collective made of `input`.
static std::optional<int64_t> inferRanks(StringRef op, const Tensor &input,
                                         const ProfiledKernel &after) {
  std::vector<Tensor> reads = getTensors(after, "input");
  if (reads.empty())
    return op == "AllReduce" ? std::optional(0) : std::nullopt;
  double ratio = op == "AllGather" ? reads[0].elements / input.elements
                                   : input.elements / reads[0].elements;
  if (*reads[0].type != *input.type || !(ratio < 0x1p20))
    return std::nullopt;
  if (op == "AllReduce")
    return ratio == 1 ? std::optional(0) : std::nullopt;
  // Rows are padded, so that the ranks' shares are equal.
  constexpr double mostPadding = 0.02;
  int64_t ranks = std::lround(ratio);
  return ranks > 1 && std::abs(ratio / ranks - 1) < mostPadding
             ? std::optional(ranks)
             : std::nullopt;
}

static StringRef findOperatorName(StringRef type) {
  for (StringRef op : {"AllReduce", "AllGather", "ReduceScatter"})
    if (type.contains_insensitive(op))
      return op;
  return "";
}

/// A collective takes the result of the kernel before it.
static void findCollectives(Profile &profile, ArrayRef<Launch> launches,
                            int64_t ranks) {
  llvm::MapVector<std::string, ProfiledCollective,
                  std::map<std::string, unsigned>>
      found;
  std::map<int64_t, size_t> groups;
  std::optional<size_t> before;
  const Launch *pending = nullptr;
  for (const Launch &launch : launches) {
    if (!launch.kernel) {
      // Of two in a row, neither has both its neighbours.
      if (!launch.collective.empty() && std::exchange(pending, &launch))
        before.reset();
      continue;
    }
    const Launch *row = std::exchange(pending, nullptr);
    std::optional<size_t> producer = std::exchange(before, launch.kernel);
    if (!row || !producer)
      continue;
    StringRef op = findOperatorName(row->collective);
    std::vector<Tensor> results =
        getTensors(profile.kernels[*producer], "output");
    std::optional<int64_t> own =
        op.empty() || results.empty()
            ? std::nullopt
            : inferRanks(op, results[0], profile.kernels[*launch.kernel]);
    if (!own)
      continue;
    groups[*own] += *own > 0;
    found
        .try_emplace(llvm::formatv("{0}{1}{2}{3}", op, *results[0].shape,
                                   *results[0].type, *own),
                     ProfiledCollective{op.str(), *results[0].shape,
                                        *results[0].type, *own})
        .first->second.durationsUs.push_back(row->us);
  }
  int64_t usual = groups.empty()
                      ? 0
                      : llvm::max_element(groups, llvm::less_second())->first;
  for (ProfiledCollective &collective : found.values()) {
    collective.hasGuessedRanks = !collective.ranks && !ranks;
    collective.ranks = collective.ranks ? collective.ranks
                       : ranks          ? ranks
                                        : usual;
    if (collective.ranks)
      profile.collectives.push_back(std::move(collective));
  }
  llvm::stable_sort(profile.collectives, [](const auto &a, const auto &b) {
    return llvm::sum_of(a.durationsUs) > llvm::sum_of(b.durationsUs);
  });
}

void readSequence(Profile &profile, std::vector<Launch> launches,
                  int64_t ranks) {
  // A spreadsheet may have sorted the rows by something else.
  llvm::stable_sort(launches, [](const Launch &a, const Launch &b) {
    return a.startUs < b.startUs;
  });
  findWaits(profile, launches);
  findNeighbours(profile, launches);
  findCollectives(profile, launches, ranks);
}

} // namespace mlir::ascend::request
