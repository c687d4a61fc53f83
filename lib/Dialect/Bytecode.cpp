// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the properties of ops from the bytecode of any release.

#include "Bytecode.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Bytecode/Encoding.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::ascend {

void NamedPropertiesVersion::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(AscendDialect::kFormatVersion);
}

std::unique_ptr<DialectVersion>
NamedPropertiesVersion::readVersion(DialectBytecodeReader &reader) const {
  uint64_t version = 0;
  if (failed(reader.readVarInt(version)))
    return nullptr;
  if (version == AscendDialect::kFormatVersion)
    return std::make_unique<DialectVersion>();
  reader.emitError()
      << "the bytecode has format " << version
      << " of the ascend dialect, but this release reads only format "
      << AscendDialect::kFormatVersion;
  return nullptr;
}

LogicalResult readPropertyDictionary(DialectBytecodeReader &reader,
                                     StringRef released, int segments,
                                     Attribute &dictionary) {
  if (succeeded(reader.getDialectVersion<AscendDialect>()))
    return reader.readOptionalAttribute(dictionary);
  NamedAttrList entries;
  bool sizesComeLast =
      reader.getBytecodeVersion() >= bytecode::kNativePropertiesODSSegmentSize;
  Attribute sizes;
  if (segments && !sizesComeLast && failed(reader.readAttribute(sizes)))
    return failure();
  for (StringRef name : llvm::split(released, ' ')) {
    Attribute value;
    if (failed(name.consume_back("!") ? reader.readAttribute(value)
                                      : reader.readOptionalAttribute(value)))
      return failure();
    if (value)
      entries.append(name, value);
  }
  if (segments && sizesComeLast) {
    SmallVector<int32_t> counts(segments);
    if (failed(reader.readSparseArray(MutableArrayRef(counts))))
      return failure();
    sizes = DenseI32ArrayAttr::get(reader.getContext(), counts);
  }
  if (sizes)
    entries.append("operandSegmentSizes", sizes);
  dictionary = entries.getDictionary(reader.getContext());
  return success();
}

} // namespace mlir::ascend
