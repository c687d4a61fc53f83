// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that several ops' verifiers share.

#ifndef ASCEND_LIB_DIALECT_VERIFICATION_H
#define ASCEND_LIB_DIALECT_VERIFICATION_H

#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// The element types that a vector instruction takes.
enum class ElementSet : uint8_t { Any, Numbers, Floats, Integers, Bits };

LogicalResult verifyElementwise(Operation *op, ElementSet elements);

/// Checks the operands' types in general, and that `op` is on a core of `kind`.
LogicalResult verifyInstruction(Operation *op, std::optional<CoreKind> kind);

LogicalResult verifySpace(Operation *op, StringRef role, Value memref,
                          MemorySpace space);

/// Checks that `actual` fits `expected` wherever both are static.
LogicalResult verifyShape(Operation *op, StringRef role,
                          ArrayRef<int64_t> actual, ArrayRef<int64_t> expected);

/// Checks a Cube unit's input types, and that `hf32` goes with f32.
LogicalResult verifyCubeInputs(Operation *op, Type lhs, Type rhs, bool hf32);

LogicalResult verifyTiling(Operation *op, DictionaryAttr tiling);

} // namespace mlir::ascend

#endif // ASCEND_LIB_DIALECT_VERIFICATION_H
