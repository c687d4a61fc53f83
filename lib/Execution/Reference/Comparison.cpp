// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Measures how far a result is from its reference.

#include "Comparison.h"
#include "Rounding.h"
#include "llvm/ADT/DenseSet.h"
#include <bit>

namespace mlir::ascend {

namespace {
/// The error that one element may have.
struct Radii {
  Radii(double value, double variance, const std::optional<FloatFormat> &format)
      : whole(std::sqrt(variance)), last(format ? format->getRadius(value) : 0),
        earlier(std::sqrt(std::max(0.0, variance - last * last))) {}

  /// The last rounding is one step at most, and needs no margin for chance.
  double getTolerance() const {
    return std::min(Expectation::kRadii * whole,
                    Expectation::kRadii * earlier + 2 * last);
  }

  double whole, last, earlier;
};

/// Finds errors that all lean one way, upwards or away from zero.
class BiasTest {
public:
  /// `error` is against the rounded `value`, whose last rounding thus cancels.
  void add(double value, double error, const Radii &radii) {
    // Equal values round alike, so they are one sample.
    if (radii.whole == 0 || seen.size() >= kMostSamples ||
        !seen.insert(std::bit_cast<uint64_t>(value)).second)
      return;
    double scaled = error / radii.whole;
    upwards += scaled;
    outwards += value < 0 ? -scaled : scaled;
    squares += scaled * scaled;
    shared += radii.earlier / radii.whole;
  }

  std::optional<double> findBias() const {
    // An earlier rounding, of a scale say, may be common to all elements. Two
    // that lean the same way make 1.4 of their radius.
    constexpr double sharedRadii = 1.5;
    // A few samples may well show less than the deviation of one rounding.
    constexpr double deviations = 6, leastDeviation = 0.3;
    if (seen.empty())
      return std::nullopt;
    double count = seen.size(),
           mean =
               (std::abs(upwards) > std::abs(outwards) ? upwards : outwards) /
               count,
           deviation = std::sqrt(std::max(squares / count - mean * mean,
                                          leastDeviation * leastDeviation));
    double limit = sharedRadii * shared / count +
                   deviations * deviation / std::sqrt(count);
    return std::abs(mean) > limit ? std::optional(mean) : std::nullopt;
  }

  static constexpr size_t kMostSamples = 1 << 16;

private:
  llvm::DenseSet<uint64_t> seen;
  double upwards = 0, outwards = 0, squares = 0, shared = 0;
};
} // namespace

static double measureCosine(const Array &a, const Array &b) {
  double dot = 0, aSquares = 0, bSquares = 0;
  for (int64_t index = 0; index < a.size(); ++index) {
    double x = a.get(index), y = b.get(index);
    if (!std::isfinite(x) || !std::isfinite(y))
      continue;
    dot += x * y;
    aSquares += x * x;
    bSquares += y * y;
  }
  if (aSquares == 0 && bSquares == 0)
    return 1;
  return dot == 0 ? 0 : dot / std::sqrt(aSquares) / std::sqrt(bSquares);
}

static double measureRms(const Array &array) {
  double squares = 0;
  for (int64_t index = 0; index < array.size(); ++index)
    if (double value = array.get(index); std::isfinite(value))
      squares += value * value;
  return std::sqrt(squares / std::max<double>(array.size(), 1));
}

static double getError(const Array &actual, const Array &rounded,
                       int64_t index) {
  // Doubles do not tell all 64-bit integers apart.
  if (!isa<FloatType>(actual.getElementType())) {
    auto [low, high] =
        std::minmax({actual.getInteger(index), rounded.getInteger(index)});
    return static_cast<double>(static_cast<uint64_t>(high) - low);
  }
  double a = actual.get(index), b = rounded.get(index);
  return a == b                                 ? 0
         : std::isfinite(a) && std::isfinite(b) ? std::abs(a - b)
                                                : INFINITY;
}

Difference Difference::measure(const Array &actual, const Expectation &expected,
                               std::optional<double> relative) {
  Type type = actual.getElementType();
  std::optional<FloatFormat> format;
  if (isa<FloatType>(type))
    format.emplace(type);
  Array rounded = expected.values.convertTo(format ? expected.type : type);
  rounded = rounded.convertTo(type);
  double rms = measureRms(rounded);
  Difference difference{.cosine = measureCosine(actual, rounded)};
  BiasTest bias;
  int64_t stride = actual.size() / BiasTest::kMostSamples | 1;
  for (int64_t index = 0; index < actual.size(); ++index) {
    double exact = format ? expected.values.get(index) : rounded.get(index),
           value = actual.get(index), error = getError(actual, rounded, index),
           scale = std::isfinite(exact) ? std::abs(exact) + rms : 1;
    Radii radii(exact, expected.variances.get(index), format);
    double tolerance = relative ? *relative * scale : radii.getTolerance();
    difference.referenceNaNs += std::isnan(exact);
    // An error as large as the values would hide any fault; an integer's last
    // step hides none.
    bool isOpen = std::isnan(exact) || !std::isfinite(tolerance);
    difference.undecided +=
        isOpen ||
        (!relative &&
         tolerance > std::max(scale, format ? format->leastNormal : 2));
    if (isOpen)
      continue;
    // At the end of the range, the next value is infinity.
    bool mayOverflow = format && std::isinf(value) && value * exact > 0 &&
                       std::abs(exact) + tolerance >= format->overflow;
    error = mayOverflow ? 0 : error;
    difference.maxAbsolute = std::max(difference.maxAbsolute, error);
    if (scale > 0) {
      difference.maxRelative = std::max(difference.maxRelative, error / scale);
      difference.tolerance += std::min(tolerance / scale, 1.0) / actual.size();
    }
    // The tolerance is around the value before its last rounding.
    if (format && !relative && error > 0 && std::isfinite(value))
      error = std::abs(value - exact);
    if (error > tolerance && difference.mismatches++ == 0) {
      difference.first = index;
      difference.firstExpected = rounded.get(index);
      difference.firstTolerance = tolerance;
    }
    // What underflows on the way is rounded towards zero every time.
    if (double signedError = value - rounded.get(index);
        format && index % stride == 0 && std::isfinite(signedError) &&
        std::abs(exact) >= format->leastNormal)
      bias.add(exact, signedError, radii);
  }
  if (!relative && !difference.mismatches)
    difference.bias = bias.findBias();
  return difference;
}

} // namespace mlir::ascend
