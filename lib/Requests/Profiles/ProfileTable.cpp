// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes an estimated profile for a terminal.

#include "Profile.h"
#include "Report/Columns.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::request {

using llvm::formatv;
using report::toPrintable;

static constexpr size_t kTypeWidth = 26, kShapeWidth = 34;

static void writeRanking(ArrayRef<const ProfiledKernel *> kernels,
                         raw_ostream &os) {
  constexpr size_t mostRows = 15;
  os << formatv("{0} {1} count  measured    vendor      best   gain us\n",
                llvm::left_justify("type", kTypeWidth),
                llvm::left_justify("inputs", kShapeWidth));
  SetVector<StringRef> guesses;
  for (const ProfiledKernel *kernel : kernels.take_front(mostRows)) {
    os << formatv(
        "{0} {1} {2,5} {3,9:f2} {4,9:f2} {5,9:f2} {6,9:f0}{7}\n",
        llvm::left_justify(toPrintable(kernel->type.substr(0, kTypeWidth)),
                           kTypeWidth),
        llvm::left_justify(
            toPrintable(kernel->inputShapes.substr(0, kShapeWidth)),
            kShapeWidth),
        kernel->durationsUs.size(), kernel->getMedianUs(),
        kernel->vendor.getLatencyUs(), kernel->best.getLatencyUs(),
        kernel->getGainUs(),
        !kernel->best.guesses.empty() ? " *"
        : kernel->getDoubt().empty()  ? ""
                                      : "  " + kernel->getDoubt().str());
    guesses.insert_range(kernel->best.guesses);
  }
  for (StringRef guess : guesses)
    os << "* guessed: " << guess << '\n';
}

static void writePrescription(const ProfiledKernel &kernel, raw_ostream &os) {
  // A pipe that works for less of the time says little.
  constexpr double leastShare = 0.1;
  double count = kernel.durationsUs.size();
  os << toPrintable(formatv("{0} {1}, line {2}: {3:f0} us in all", kernel.type,
                            kernel.inputShapes.substr(0, kShapeWidth),
                            kernel.line, kernel.getTotalUs()))
     << '\n';
  std::vector<std::string> pipes;
  for (auto [lane, ours] : llvm::enumerate(kernel.getVendorPipesUs()))
    if (double measured = kernel.pipesUs ? (*kernel.pipesUs)[lane] / count : 0;
        kernel.pipesUs &&
        std::max(measured, ours) >= leastShare * kernel.getWorkUs())
      pipes.push_back(formatv("{0} {1:f1} / {2:f1}",
                              getName(static_cast<sim::Lane>(lane)), measured,
                              ours));
  if (!pipes.empty())
    os << "  pipes, measured / ours: " << llvm::join(pipes, ", ") << '\n';
  os << "  busiest is " << getName(kernel.getBound()) << "; likely, "
     << kernel.describeCause() << '\n';
  for (const Action &action : kernel.actions)
    os << toPrintable(formatv("  gains {0:f0} us: {1}", action.gainUs * count,
                              action.text))
       << '\n';
  if (kernel.actions.empty())
    os << "  no action: "
       << (kernel.getDoubt().empty()
               ? "no change that was simulated explains the gap"
               : kernel.getDoubt())
       << '\n';
}

static void writeUnmodelled(const Profile &profile, size_t rows,
                            raw_ostream &os) {
  constexpr size_t mostNamed = 8;
  llvm::MapVector<StringRef, std::pair<double, size_t>> byType;
  for (const ProfiledKernel &kernel : profile.kernels) {
    if (kernel.reason.empty())
      continue;
    byType[kernel.type].first += kernel.getTotalUs();
    byType[kernel.type].second += kernel.durationsUs.size();
  }
  std::vector<std::string> names;
  for (auto [type, sum] : byType.getArrayRef().take_front(mostNamed))
    names.push_back(formatv("{0} x{1} ({2:f0} us)", toPrintable(type.str()),
                            sum.second, sum.first));
  if (byType.size() > mostNamed)
    names.push_back(formatv("{0} more types", byType.size() - mostNamed));
  if (!names.empty())
    os << "not modelled, " << rows << " rows: " << llvm::join(names, ", ")
       << '\n';
}

static void writeCollectives(const Profile &profile, raw_ostream &os) {
  constexpr size_t mostRows = 6;
  std::vector<report::Row> rows = {
      {"collective", "a rank's input", "ranks", "count", "measured", "ours"}};
  size_t inferred = 0;
  for (const ProfiledCollective &collective : profile.collectives) {
    inferred += collective.durationsUs.size();
    if (rows.size() <= mostRows)
      rows.push_back({collective.op, formatv("{0}", collective.shape),
                      formatv("{0}{1}", collective.ranks,
                              collective.hasGuessedRanks ? "?" : ""),
                      std::to_string(collective.durationsUs.size()),
                      formatv("{0:f2}", getMedian(collective.durationsUs)),
                      formatv("{0:f2}", collective.estimate.getLatencyUs())});
  }
  os << formatv(
      "communication, {0} rows: {1:f0} us; {2} of them are estimated\n",
      profile.communicationRows, profile.communicationUs, inferred);
  if (inferred)
    report::writeColumns(rows, "<<" + std::string(4, '>'), os);
}

void writeProfileTable(const Profile &profile, raw_ostream &os) {
  constexpr size_t mostExplained = 5;
  ProfileTotals totals(profile);
  auto kernels = llvm::filter_to_vector(
      llvm::make_pointer_range(profile.kernels),
      [](const ProfiledKernel *kernel) { return kernel->reason.empty(); });
  writeRanking(kernels, os);
  for (const ProfiledKernel *kernel :
       ArrayRef(kernels).take_front(mostExplained))
    writePrescription(*kernel, os);
  os << formatv(
            "modelled: {0:f0} us, which is {1:p1} of the compute with shapes "
            "and {2:p1} of the profile\n",
            totals.modelledUs, totals.getShareOf(totals.withShapesUs),
            totals.getShareOf(totals.measuredUs))
     << formatv("on {0}: {1:f0} us at the vendor's tilings, {2:f0} us at the "
                "best\n",
                toPrintable(profile.soc), totals.vendorUs, totals.bestUs);
  if (size_t faster =
          llvm::count_if(kernels, std::mem_fn(&ProfiledKernel::beatsOurBest)))
    os << formatv("the board beats our best on {0} of {1} kernels\n", faster,
                  kernels.size());
  if (totals.waitingUs > 0)
    os << formatv(
        "waiting for cores beside other streams: {0:f0} us, which is no gain\n",
        totals.waitingUs);
  writeUnmodelled(profile, totals.unmodelledRows, os);
  if (profile.communicationRows)
    writeCollectives(profile, os);
}

} // namespace mlir::ascend::request
