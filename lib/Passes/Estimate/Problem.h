// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Names the sizes and types that a kernel works on, for reports.

#ifndef ASCEND_PASSES_ESTIMATE_PROBLEM_H
#define ASCEND_PASSES_ESTIMATE_PROBLEM_H

#include "ascend/Dialect/Ascend.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend {

/// Sets the kernel's shapes and types to those of `operands`.
void describeProblem(report::Kernel &kernel, ArrayRef<Value> operands);

/// The tensors that the launch's main op reads, as the user wrote them. There
/// are none if only the lowering knows their sizes.
SmallVector<Value> findSourceOperands(LaunchOp launch);

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_PROBLEM_H
