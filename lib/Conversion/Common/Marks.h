// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The attributes with which the lowering keeps track of its work.

#ifndef ASCEND_CONVERSION_COMMON_MARKS_H
#define ASCEND_CONVERSION_COMMON_MARKS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ascend {

/// Sets `ascend.staging` on the op that makes `copy` of `source`, if it takes
/// one. Returns `copy`.
Value markStaging(Value copy, Value source);

void markUnmodelled(Operation *op, const Twine &reason);

/// Whether its tensor arguments and results become buffers. What is still
/// called, recursively, is called with tensors.
bool takesBuffers(func::FuncOp function);

/// Whether a function is run from outside its module.
bool isEntryPoint(func::FuncOp function);

/// Calls `visit` on the ops that work on tensors and have not been given up on.
void forEachTensorOp(func::FuncOp function,
                     function_ref<void(Operation *)> visit);

/// Whether `op` is a linalg op or a copy on memrefs, outside a launch.
bool isWorkOnBuffers(Operation *op);

/// The functions of `module` that have work on tensors, or had it at an earlier
/// step. They get `ascend.lowering`, so that every step takes the same ones.
SmallVector<func::FuncOp> markFunctionsToLower(ModuleOp module);

void unmarkFunctions(ModuleOp root);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_MARKS_H
