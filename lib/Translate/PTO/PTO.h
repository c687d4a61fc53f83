// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes tile programs as C++ on Huawei's PTO tile library.

#ifndef ASCEND_TRANSLATE_PTO_PTO_H
#define ASCEND_TRANSLATE_PTO_PTO_H

#include "ascend/Conversion/Options.h"
#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

struct PtoOptions {
  LoweringOptions lowering;
  /// The function to write; by default the only one that can be meant.
  std::string entry;
  /// Adds a `main` that allocates, launches, checks and times it.
  bool withHost = false;
};

/// Leaves in `module` the tile program that it has written. Writes nothing on
/// an error.
LogicalResult translateToPto(ModuleOp module, const Chip &chip,
                             const PtoOptions &options, raw_ostream &os);

} // namespace mlir::ascend

#endif // ASCEND_TRANSLATE_PTO_PTO_H
