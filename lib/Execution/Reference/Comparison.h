// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Measures how far a result is from its reference.

#ifndef ASCEND_EXECUTION_REFERENCE_COMPARISON_H
#define ASCEND_EXECUTION_REFERENCE_COMPARISON_H

#include "Execution/Data/Array.h"

namespace mlir::ascend {

/// What a right program gives.
struct Expectation {
  /// How many radii of error a right program stays within. That is the worst
  /// case of nine roundings, and five deviations or more for any number.
  static constexpr double kRadii = 3;

  /// Floats are f64, and not rounded.
  Array values;
  /// For each element, the square of the radius of its error. Where that is not
  /// finite, the reference does not decide the element.
  Array variances;
  /// The element type in the source.
  Type type;
};

struct Difference {
  double maxAbsolute = 0;
  /// These two are relative to `|expected| + rms`; the tolerance is the mean of
  /// the elements' own.
  double maxRelative = 0, tolerance = 0;
  double cosine = 1;
  int64_t mismatches = 0, referenceNaNs = 0;
  /// The elements that could be almost anything.
  int64_t undecided = 0;
  /// The first element that does not pass, and what it should be.
  int64_t first = -1;
  double firstExpected = 0, firstTolerance = 0;
  /// The mean error in radii, if rounding cannot explain it.
  std::optional<double> bias;

  /// `relative`, if given, replaces the elements' own tolerances.
  static Difference measure(const Array &actual, const Expectation &expected,
                            std::optional<double> relative = std::nullopt);
  bool passes() const { return mismatches == 0 && !bias; }
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_COMPARISON_H
