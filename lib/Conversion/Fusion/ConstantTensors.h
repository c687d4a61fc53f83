// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Works out the small tensors that follow from constants alone, such as
// positions.

#ifndef ASCEND_CONVERSION_FUSION_CONSTANTTENSORS_H
#define ASCEND_CONVERSION_FUSION_CONSTANTTENSORS_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

class ConstantTensors {
public:
  /// The elements of a tensor of integers, in order; empty if they depend on
  /// data, or are too many.
  ArrayRef<int64_t> find(Value tensor);

private:
  std::vector<int64_t> compute(Value tensor);
  std::optional<int64_t> evaluate(const Nest &nest, NodeId id,
                                  SmallVectorImpl<int64_t> &point);

  /// The vectors' elements stay where they are.
  DenseMap<Value, std::vector<int64_t>> known;
  /// The nodes that may still be evaluated; enough for the positions of a
  /// million tokens.
  int64_t budget = 1 << 28;
  unsigned depth = 0;
};

/// Whether `a` and `b` compare so.
bool compare(Comparison predicate, int64_t a, int64_t b);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_CONSTANTTENSORS_H
