// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Measures how far a result is from its reference.

#include "ascend/Execution/Comparison.h"
#include "mlir/IR/TypeUtilities.h"
#include <cmath>

namespace mlir::ascend {

Tolerance Tolerance::get(Operation *function, Type result, Type narrowest) {
  unsigned precision = 24;
  bool rounds = false;
  auto note = [&](Type type) {
    // f8 values are exact in the Cube unit, so they matter only as results.
    if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type));
        real && (real.getWidth() > 8 || type == result))
      precision = std::min(precision, real.getFPMantissaWidth());
  };
  function->walk([&](Operation *op) {
    llvm::for_each(op->getResultTypes(), note);
    rounds |=
        llvm::is_contained({"arith.fptosi", "arith.fptoui", "tosa.rescale",
                            "tosa.cast", "tosa.apply_scale"},
                           op->getName().getStringRef());
  });
  note(result);
  if (narrowest)
    note(narrowest);
  if (!isa<FloatType>(result))
    return {rounds && !result.isInteger(1) ? 1.0 : 0.0};
  // Eight roundings of a narrow type. In f32, the order of long sums matters
  // more.
  return {0, precision == 24
                 ? 1e-4
                 : std::min(0.25, std::ldexp(8, -static_cast<int>(precision)))};
}

Difference Difference::measure(const Array &actual, const Array &expected,
                               Tolerance tolerance) {
  double dot = 0, actualSquares = 0, expectedSquares = 0;
  for (int64_t index = 0; index < expected.size(); ++index) {
    double a = actual.get(index), b = expected.get(index);
    if (!std::isfinite(a) || !std::isfinite(b))
      continue;
    dot += a * b;
    actualSquares += a * a;
    expectedSquares += b * b;
  }
  Difference difference;
  if (actualSquares > 0 || expectedSquares > 0)
    difference.cosine =
        dot == 0 ? 0
                 : dot / std::sqrt(actualSquares) / std::sqrt(expectedSquares);
  double rms =
      std::sqrt(expectedSquares /
                static_cast<double>(std::max<int64_t>(expected.size(), 1)));

  bool isInteger = !isa<FloatType>(expected.getElementType());
  for (int64_t index = 0; index < expected.size(); ++index) {
    double a = actual.get(index), b = expected.get(index);
    double error = a == b                                 ? 0
                   : std::isfinite(a) && std::isfinite(b) ? std::abs(a - b)
                                                          : INFINITY;
    // Doubles do not tell all 64-bit integers apart.
    if (isInteger && error == 0 &&
        actual.getInteger(index) != expected.getInteger(index))
      error = 2;
    double scale = std::isfinite(b) ? std::abs(b) + rms : 1;
    difference.maxAbsolute = std::max(difference.maxAbsolute, error);
    difference.maxRelative =
        std::max(difference.maxRelative, error == 0 ? 0 : error / scale);
    difference.referenceNaNs += std::isnan(b);
    if (error > tolerance.absolute + tolerance.relative * scale &&
        difference.mismatches++ == 0)
      difference.first = index;
  }
  return difference;
}

} // namespace mlir::ascend
