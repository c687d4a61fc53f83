// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets several cores share one reduction, through partial results in GM.

#ifndef ASCEND_KERNELS_VECTOR_PARTIALSUMS_H
#define ASCEND_KERNELS_VECTOR_PARTIALSUMS_H

#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// `parts` results of one shape, one after the other in `buffer`.
struct Partials {
  Value buffer;
  Type element;
  int64_t parts = 1, partSize = 1;
};

/// `nest`, in which the node `whole` combines the partial results instead.
/// `place` is its element within one of them.
Nest combinePartials(Nest nest, NodeId whole, Reduction kind, LinearIndex place,
                     const Partials &partials);

/// The Reduce of a nest that can be shared: its only one, on which all that it
/// stores depends.
std::optional<NodeId> findSharableReduction(const Nest &nest);
/// The length of the loop that splitReduction cuts.
int64_t getSharedLength(const Nest &nest);
/// The elements of one partial result.
int64_t countResults(const Nest &nest);

/// A nest that writes the partial results, and one that finishes from them.
std::array<Nest, 2> splitReduction(const Nest &nest, NodeId reduction,
                                   const Partials &partials);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_PARTIALSUMS_H
