// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Binds the keys of a chip file to the members of Chip.

#ifndef ASCEND_LIB_TARGET_CHIPFIELDS_H
#define ASCEND_LIB_TARGET_CHIPFIELDS_H

#include "ascend/Target/Chip.h"
#include <variant>

namespace mlir::ascend {

struct ChipField {
  /// The dotted path in the file, such as "l2.bytes".
  std::string key;
  std::variant<double *, int64_t *, bool *, ElementKinds *> member;
  double min = 0;
  double max = 1;
  /// The key whose presence makes this one necessary; empty if it always is.
  /// A key that names itself here is optional.
  std::string neededWith;
};

std::vector<ChipField> getChipFields(Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_LIB_TARGET_CHIPFIELDS_H
