// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sets a profiler's kernels beside our estimates. docs/board-profiles.md
// describes it.

#ifndef ASCEND_REQUESTS_PROFILES_PROFILE_H
#define ASCEND_REQUESTS_PROFILES_PROFILE_H

#include "Requests/Request/Answer.h"

namespace mlir::ascend::request {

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

  /// Why it is not modelled, if it is not.
  std::string reason;
  /// One launch, at the vendor's tiling and at the best.
  Answer vendor, best;

  double getTotalUs() const;
  double getMedianUs() const;
  /// What all its launches would gain by taking our best time.
  double getGainUs() const;
};

struct Profile {
  std::string soc;
  size_t rows = 0;
  /// Ranked by their gain, and then those that are not modelled by their time.
  std::vector<ProfiledKernel> kernels;
  /// Collectives, which are not modelled.
  size_t communicationRows = 0;
  double communicationUs = 0;
  /// Rows that show a collective a second time. Their time is not counted.
  size_t repeatedRows = 0;
  size_t unreadableRows = 0;
  std::vector<std::string> warnings;
};

/// Reads a `kernel_details.csv` or an `op_summary.csv`. Attention whose
/// sequence length is data gets `kvLength`, unless that is zero.
llvm::Expected<Profile> parseProfile(StringRef text, StringRef path,
                                     int64_t kvLength);

/// Estimates and ranks the kernels.
/// `getProfileFolder` gets a kernel's position from before the ranking.
void estimateProfile(Profile &profile, Settings settings);

void writeProfileJson(const Profile &profile, raw_ostream &os);
void writeProfileCsv(const Profile &profile, raw_ostream &os);
/// A short summary for people.
void writeProfileTable(const Profile &profile, raw_ostream &os);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_PROFILES_PROFILE_H
