// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the work that depends on weights alone.

#ifndef ASCEND_CONVERSION_COMMON_WEIGHTS_H
#define ASCEND_CONVERSION_COMMON_WEIGHTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Sets `ascend.setup` on just the ops that work on weights alone.
void markSetup(func::FuncOp function);

bool isWeight(Value value);
/// The same for a buffer of the lowered function.
bool holdsWeights(Value buffer);

/// Whether a weight is known to be one tensor wherever it is used. Exports that
/// give no real data often use one constant for many different weights.
bool hasOwnData(Value weight);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_WEIGHTS_H
