// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings a function into the few upstream ops that the reference follows.

#ifndef ASCEND_EXECUTION_REFERENCE_REFERENCESOURCE_H
#define ASCEND_EXECUTION_REFERENCE_REFERENCESOURCE_H

#include "Reference.h"

namespace mlir::ascend {

/// Writes kernels, products and layout conversions as linalg, from their
/// definitions and with none of the lowering's code.
void expandGraphOps(func::FuncOp function);

/// A module with a copy of `function` that returns `wanted`, as generics on
/// signless integers and real floats. Null after an error.
OwningOpRef<ModuleOp> prepareReference(func::FuncOp function, ValueRange wanted,
                                       const Leeway &leeway);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_REFERENCESOURCE_H
