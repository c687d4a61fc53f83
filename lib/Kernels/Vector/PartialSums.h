// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets several cores share a reduction, through partial results in GM.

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

/// Whether splitReductions takes the nest: all that it reduces are sums, maxima
/// and minima.
bool canShareReductions(const Nest &nest);

/// The length of the loop that splitReductions cuts.
int64_t getSharedLength(const Nest &nest);

/// The elements of one partial result.
int64_t countResults(const Nest &nest);

/// Nests that do the work of a legalised one in at most `parts` parts. For each
/// round of reductions there is one for the equal parts, perhaps one for a
/// shorter last part, and one that combines them.
SmallVector<Nest> splitReductions(Nest nest, int64_t parts,
                                  function_ref<Value(MemRefType)> createBuffer,
                                  const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_PARTIALSUMS_H
