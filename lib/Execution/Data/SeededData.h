// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes up the data that a model comes without.

#ifndef ASCEND_EXECUTION_DATA_SEEDEDDATA_H
#define ASCEND_EXECUTION_DATA_SEEDEDDATA_H

#include "Array.h"
#include <random>

namespace mlir::ascend {

/// One way to make up data. The plain one suits any model; the others reach
/// what it does not.
struct DataStyle {
  /// For messages; empty for the plain style.
  StringRef name;
  /// The size of the floats that are not the weights of a product.
  double scale = 1;
  /// Numbers have all magnitudes, and some equal what they are compared with.
  bool isSpread = false;
  /// The end of a loop, and what an `index` of no known use stays below.
  int64_t count = 2;
  /// With -1 or 1, numbers have that sign, and flags are all false or all true.
  int sign = 0;
  /// Numbers take only a few values, so that many are equal.
  bool isCoarse = false;
};

/// The same seed gives the same values on every machine.
class SeededData {
public:
  /// Looks through `module` for how each tensor is used.
  SeededData(ModuleOp module, uint64_t seed) : module(module), random(seed) {}

  /// Values for `value`. Floats lie within 1, scaled down for the weights of a
  /// product, and positive where a root or a logarithm is taken of them.
  /// Integers that are used as indices are in range.
  llvm::Expected<Array> generate(Value value);

  /// Gives data to each constant and global that has none.
  LogicalResult fillElidedWeights();

  DataStyle style;

private:
  llvm::Expected<Array> generate(Type type, ArrayRef<Value> uses);

  ModuleOp module;
  std::mt19937_64 random;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_DATA_SEEDEDDATA_H
