// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a float type rounds.

#ifndef ASCEND_EXECUTION_REFERENCE_ROUNDING_H
#define ASCEND_EXECUTION_REFERENCE_ROUNDING_H

#include "mlir/IR/BuiltinTypes.h"
#include <cmath>

namespace mlir::ascend {

struct FloatFormat {
  explicit FloatFormat(Type type) {
    const llvm::fltSemantics &format =
        cast<FloatType>(type).getFloatSemantics();
    unit =
        std::ldexp(1, -static_cast<int>(APFloat::semanticsPrecision(format)));
    leastNormal = APFloat::getSmallestNormalized(format).convertToDouble();
    overflow = APFloat::getLargest(format).convertToDouble() * (1 + unit / 2);
  }

  /// The most that rounding changes `value` by.
  double getRadius(double value) const {
    return unit * std::max(std::abs(value), leastNormal);
  }

  /// The largest relative error of a rounding.
  double unit;
  double leastNormal;
  /// From here on a value rounds to infinity.
  double overflow;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_ROUNDING_H
