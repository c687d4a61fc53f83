// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Carries a product's tilings for CATLASS and Ascend C from the search to the
// report, as an attribute.

#ifndef ASCEND_CONVERSION_TOTILE_LIBRARYTILINGS_H
#define ASCEND_CONVERSION_TOTILE_LIBRARYTILINGS_H

#include "Kernels/Search/TilingSearch.h"

namespace mlir::ascend {

inline constexpr StringLiteral kLibrariesAttr = "ascend.libraries";

/// For each library a text that says why there is none, or else the `tiling`,
/// its `accumulators`, and unless it is the chosen one its time in `us`.
/// Null for a kind of kernel that has nothing to do with the libraries.
DictionaryAttr findLibraryTilings(const KernelPlan &plan,
                                  const TimedTiling &chosen,
                                  TilingSearch &search);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_TOTILE_LIBRARYTILINGS_H
