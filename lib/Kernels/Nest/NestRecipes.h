// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the expansion will make of a nest's nodes, for those who size and rank
// its tiles.

#ifndef ASCEND_KERNELS_NEST_NESTRECIPES_H
#define ASCEND_KERNELS_NEST_NESTRECIPES_H

#include "Nest.h"
#include "Transforms/Expand/Recipe.h"

namespace mlir::ascend {

/// `tiles` as recipes see them: a packed row is all in the last dimension.
SmallVector<int64_t, 4> getRecipeShape(const Nest &nest,
                                       ArrayRef<int64_t> tiles);

/// The recipes of a legalised node in tiles of `shape`: its own, and for a
/// reduction that of adding one tile's result to another's.
SmallVector<Recipe, 0> findRecipes(const Nest &nest, NodeId id,
                                   ArrayRef<uint32_t> masks,
                                   ArrayRef<int64_t> shape, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_NEST_NESTRECIPES_H
