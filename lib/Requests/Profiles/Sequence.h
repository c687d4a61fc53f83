// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the order and the times of a profile's rows show.

#ifndef ASCEND_REQUESTS_PROFILES_SEQUENCE_H
#define ASCEND_REQUESTS_PROFILES_SEQUENCE_H

#include "Profile.h"

namespace mlir::ascend::request {

/// One row that can be read.
struct Launch {
  /// Among the profile's kernels. A collective has none.
  std::optional<size_t> kernel;
  /// Of a collective's own row, its type.
  std::string collective;
  /// Empty for a row that takes no AI cores, or where the file does not say.
  std::string stream;
  std::optional<double> startUs;
  double us = 0, coreUs = 0;
};

/// Finds the kernels' waits and neighbours, and the collectives' sizes. `ranks`
/// is for those whose neighbours do not show it; it may be zero.
void readSequence(Profile &profile, std::vector<Launch> launches,
                  int64_t ranks);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_PROFILES_SEQUENCE_H
