// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Measures how far a result is from its reference.

#ifndef ASCEND_EXECUTION_COMPARISON_H
#define ASCEND_EXECUTION_COMPARISON_H

#include "ascend/Execution/Array.h"

namespace mlir::ascend {

/// An element passes if it is within `absolute + relative * (|expected| + rms)`
/// of the reference, where `rms` is the reference's root mean square: a sum's
/// error follows the size of its terms, not of its result.
struct Tolerance {
  double absolute = 0, relative = 0;

  /// For a `result` of `function`: by the narrowest float that it computes in.
  /// An integer is exact, or within one step if it was rounded to.
  static Tolerance get(Operation *function, Type result,
                       Type narrowest = nullptr);
};

struct Difference {
  double maxAbsolute = 0;
  /// Relative to `|expected| + rms`.
  double maxRelative = 0;
  double cosine = 1;
  int64_t mismatches = 0, referenceNaNs = 0;
  /// The first element that does not pass.
  int64_t first = -1;

  static Difference measure(const Array &actual, const Array &expected,
                            Tolerance tolerance);
  bool passes() const { return mismatches == 0; }
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_COMPARISON_H
