// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the band of keys that a mask of attention leaves to each query.

#ifndef ASCEND_CONVERSION_FUSION_BANDS_H
#define ASCEND_CONVERSION_FUSION_BANDS_H

#include "ConstantTensors.h"
#include "Softmax.h"

namespace mlir::ascend {

/// A mask hides all keys outside `band`.
struct MaskedBand {
  AttentionOp::Band band;
  /// It hides nothing inside, and adds nothing there.
  bool isExact = true;
  /// What it hides is minus infinity.
  bool isInfinite = true;
};

/// For a nest over heads, queries and keys. A mask of which nothing is known
/// has the widest band, and is not exact.
MaskedBand findBand(const Nest &nest, const Logits::Mask &mask,
                    ConstantTensors &constants);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_BANDS_H
