// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells a report which measurements speak for a kernel.

#ifndef ASCEND_CONVERSION_TOTILE_MEASUREDKIND_H
#define ASCEND_CONVERSION_TOTILE_MEASUREDKIND_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ascend {

/// The name of a VendorKind. A kernel that is like none of them lacks it, and
/// only an estimate's own copy of the IR has it.
inline constexpr llvm::StringLiteral kMeasuredKindAttr = "ascend.measured_kind";

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_TOTILE_MEASUREDKIND_H
