// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sets a profiler's kernels beside our estimates. docs/board-profiles.md
// describes it.

#ifndef ASCEND_REQUESTS_PROFILES_PROFILE_H
#define ASCEND_REQUESTS_PROFILES_PROFILE_H

#include "Requests/Request/Answer.h"

namespace mlir::ascend::request {

/// A change that was simulated, and gains more than our error.
struct Action {
  /// "tiling", "nz_weights", "padding" or "fusion".
  std::string kind;
  std::string text;
  /// For one launch.
  double gainUs = 0;
};

/// The rows of a profile that have one type, and the same operands.
struct ProfiledKernel {
  std::string type, inputShapes, outputShapes;
  /// The first of its rows.
  size_t line = 0;
  std::vector<double> durationsUs;
  /// By lane, the sum over the rows, where the profile has pipe times.
  std::optional<std::array<double, sim::kNumLanes>> pipesUs;
  /// Empty if the rows have no shapes.
  llvm::json::Object request;

  /// Of all its rows, the time in which other streams had the cores.
  double waitingUs = 0;
  /// Until the ranking: the kernel that mostly follows it and reads its result.
  std::optional<size_t> next;

  /// Why it is not modelled, if it is not.
  std::string reason;
  /// One launch, at the vendor's tiling and at the best.
  Answer vendor, best;

  /// Largest gain first. Only the longest kernels are tried.
  std::vector<Action> actions;

  double getTotalUs() const;
  double getMedianUs() const;
  /// The mean of a launch, without its wait for cores.
  double getWorkUs() const {
    return (getTotalUs() - waitingUs) / durationsUs.size();
  }
  /// The share by which our times for it are typically off.
  double getError() const;
  bool beatsOurBest() const { return getWorkUs() < best.getLatencyUs(); }
  /// Why no gain is claimed for it; empty if one is.
  llvm::StringRef getDoubt() const;
  /// What all its launches would gain by taking our best time.
  double getGainUs() const;
  std::array<double, sim::kNumLanes> getVendorPipesUs() const;
  /// The busiest pipe on the board, or else in the vendor's estimate.
  sim::Lane getBound() const;
  std::string describeCause() const;
};

/// The collectives of one kind and size.
struct ProfiledCollective {
  /// As a request names it.
  std::string op;
  /// Of a rank's input, as the kernel before it gives it.
  llvm::json::Value shape = nullptr, type = nullptr;
  int64_t ranks = 0;
  /// No kernel beside it shows them.
  bool hasGuessedRanks = false;
  std::vector<double> durationsUs;
  Answer estimate;
};

double getMedian(std::vector<double> values);

struct Profile {
  std::string soc;
  size_t rows = 0;
  /// Ranked by their gain, and then those that are not modelled by their time.
  std::vector<ProfiledKernel> kernels;
  /// Those whose size could be inferred, longest first.
  std::vector<ProfiledCollective> collectives;
  /// All collectives.
  size_t communicationRows = 0;
  double communicationUs = 0;
  /// Rows that show a collective a second time. Their time is not counted.
  size_t repeatedRows = 0;
  size_t unreadableRows = 0;
  std::vector<std::string> warnings;
};

/// Reads a `kernel_details.csv` or an `op_summary.csv`. Attention whose
/// sequence length is data gets `kvLength`, and collectives whose group cannot
/// be inferred get `ranks`, unless these are zero.
llvm::Expected<Profile> parseProfile(StringRef text, StringRef path,
                                     int64_t kvLength, int64_t ranks);

/// Estimates and ranks the kernels.
/// `getProfileFolder` gets a kernel's position from before the ranking.
void estimateProfile(Profile &profile, Settings settings);

/// Times of all launches together.
struct ProfileTotals {
  explicit ProfileTotals(const Profile &profile);
  double getShareOf(double whole) const {
    return whole > 0 ? modelledUs / whole : 0;
  }

  double measuredUs = 0, computeUs = 0, withShapesUs = 0, modelledUs = 0,
         guessedUs = 0, waitingUs = 0;
  double vendorUs = 0, bestUs = 0, gainUs = 0;
  size_t unmodelledRows = 0;
};

void writeProfileJson(const Profile &profile, raw_ostream &os);
void writeProfileCsv(const Profile &profile, raw_ostream &os);
/// A short summary for people.
void writeProfileTable(const Profile &profile, raw_ostream &os);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_PROFILES_PROFILE_H
