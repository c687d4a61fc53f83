// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Bytecode that later releases can add attributes to.

#ifndef ASCEND_DIALECT_BYTECODE_H
#define ASCEND_DIALECT_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/OperationSupport.h"

namespace mlir::ascend {

/// Marks bytecode in which ops that have grown give their properties by name.
struct NamedPropertiesVersion : BytecodeDialectInterface {
  explicit NamedPropertiesVersion(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}
  void writeVersion(DialectBytecodeWriter &writer) const override;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override;
};

/// The first release wrote attributes by position: those of `released`, where
/// `!` marks one that is required, and then the sizes of `segments` operands.
LogicalResult readPropertyDictionary(DialectBytecodeReader &reader,
                                     StringRef released, int segments,
                                     Attribute &dictionary);

template <typename Op>
LogicalResult readNamedProperties(DialectBytecodeReader &reader,
                                  OperationState &state, StringRef released,
                                  int segments) {
  Attribute dictionary;
  if (failed(readPropertyDictionary(reader, released, segments, dictionary)))
    return failure();
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  return dictionary
             ? Op::setPropertiesFromAttr(properties, dictionary,
                                         [&] { return reader.emitError(); })
             : success();
}

} // namespace mlir::ascend

#endif // ASCEND_DIALECT_BYTECODE_H
