// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Cuts whole tensors into the parts that ranks hold, and joins those again.

#ifndef ASCEND_EXECUTION_DATA_SHARDS_H
#define ASCEND_EXECUTION_DATA_SHARDS_H

#include "Array.h"

namespace mlir::ascend {

/// Where each rank's part lies in a whole tensor.
class Shards {
public:
  /// `stated` is the value's `ascend.shard`, if it has one. Without, a whole
  /// that is `ranks` times as large along one dimension is split there. So is
  /// one with a further, leading dimension.
  static llvm::Expected<Shards> get(ArrayRef<int64_t> whole,
                                    ArrayRef<int64_t> part, Attribute stated,
                                    int64_t ranks);
  /// The shape that the parts of a value with `ascend.shard` make up.
  static SmallVector<int64_t> getWholeShape(ArrayRef<int64_t> part,
                                            Attribute stated, int64_t ranks);

  Array cut(const Array &whole, int64_t rank) const;
  /// Fails if ranks that hold the same part differ in it.
  llvm::Expected<Array> join(ArrayRef<const Array *> parts) const;

private:
  SmallVector<int64_t> whole, part;
  /// The sizes of a part within the whole, and where each rank's starts.
  SmallVector<int64_t> box;
  std::vector<SmallVector<int64_t>> offsets;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_DATA_SHARDS_H
