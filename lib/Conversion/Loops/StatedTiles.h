// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Says in the keys of our tilings how a user's loops cut an op.

#ifndef ASCEND_CONVERSION_LOOPS_STATEDTILES_H
#define ASCEND_CONVERSION_LOOPS_STATEDTILES_H

#include "Conversion/Loops/TripTable.h"
#include "ascend/Kernels/Tiling.h"

namespace mlir::ascend {

/// One of the loops of a whole op.
struct CutLoop : Span {
  int64_t extent = 1;
  bool isReduction = false;
};

/// `maps` index the op's inputs, and then its results. `around` are the tile
/// loops, outermost first.
Tiling stateTiles(ArrayRef<CutLoop> loops, ArrayRef<AffineMap> maps,
                  size_t numInputs, ArrayRef<TripTable::Axis> around);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOOPS_STATEDTILES_H
