// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads and writes NumPy's `.npy` files.

#include "Array.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

namespace mlir::ascend {

static constexpr StringLiteral kMagic = "\x93NUMPY";

namespace {
struct Header {
  Type element;
  bool isBigEndian = false, isColumnMajor = false;
  SmallVector<int64_t> shape;
};
} // namespace

static std::string describe(ArrayRef<int64_t> shape) {
  return llvm::formatv("({0}{1})", llvm::make_range(shape.begin(), shape.end()),
                       shape.size() == 1 ? "," : "");
}

static Type getType(Builder builder, char letter, int bytes) {
  if (letter == 'f')
    return bytes == 2   ? builder.getF16Type()
           : bytes == 4 ? builder.getF32Type()
           : bytes == 8 ? builder.getF64Type()
                        : nullptr;
  if (letter == 'b')
    return builder.getI1Type();
  return letter == 'u' ? builder.getIntegerType(8 * bytes, /*isSigned=*/false)
                       : builder.getIntegerType(8 * bytes);
}

/// Takes the header off the front of `file`.
static llvm::Expected<Header> parseHeader(StringRef &file,
                                          MLIRContext *context) {
  if (file.starts_with("PK"))
    return makeError("it is an .npz archive; save one array with numpy.save");
  if (!file.consume_front(kMagic) || file.size() < 6 || file[0] < 1 ||
      file[0] > 3)
    return makeError(
        "it is not an .npy file of version 1 to 3; write it with numpy.save");
  bool isShort = file[0] == 1;
  size_t length = isShort ? llvm::support::endian::read16le(file.data() + 2)
                          : llvm::support::endian::read32le(file.data() + 2);
  StringRef text = file.substr(isShort ? 4 : 6, length);
  file = file.substr((isShort ? 4 : 6) + length);

  SmallVector<StringRef> type, order, shape;
  Header header;
  if (llvm::Regex("['\"]descr['\"] *: *['\"]([<>|=])([fiub])([1248])['\"]")
          .match(text, &type))
    header.element = getType(Builder(context), type[2][0], type[3][0] - '0');
  if (!header.element)
    return makeError("its elements are not floats, integers or booleans; save "
                     "bf16 and f8 as float32");
  if (!llvm::Regex("['\"]fortran_order['\"] *: *(True|False)")
           .match(text, &order) ||
      !llvm::Regex("['\"]shape['\"] *: *\\(([0-9L, ]*)\\)").match(text, &shape))
    return makeError("its header lacks the order or the shape");
  header.isBigEndian = type[1] == ">";
  header.isColumnMajor = order[1] == "True";
  for (StringRef size : llvm::split(shape[1], ','))
    if (!size.trim().empty() &&
        size.trim(" L").getAsInteger(10, header.shape.emplace_back()))
      return makeError("its shape has the size '{0}'", size);
  return header;
}

llvm::Expected<Array> parseNpy(StringRef file, Type type) {
  llvm::Expected<Header> header = parseHeader(file, type.getContext());
  if (!header)
    return header.takeError();
  ArrayRef<int64_t> expected = isa<ShapedType>(type)
                                   ? cast<ShapedType>(type).getShape()
                                   : ArrayRef<int64_t>();
  if (ArrayRef(header->shape) != expected)
    return makeError("its shape is {0}, but the argument's is {1}",
                     describe(header->shape), describe(expected));
  Type element = getElementTypeOrSelf(type);
  llvm::Expected<Array> array =
      Array::create(RankedTensorType::get(expected, header->element));
  if (!array || array->size() == 0)
    return array ? Array::create(type) : array.takeError();
  if (file.size() != array->bytes.size())
    return makeError("it has {0} bytes of data, but its shape needs {1}",
                     file.size(), array->bytes.size());

  int64_t width = std::ssize(array->bytes) / array->size();
  SmallVector<int64_t> strides = computeStrides(expected),
                       columnStrides = computeStrides(
                           llvm::to_vector(llvm::reverse(expected)));
  std::reverse(columnStrides.begin(), columnStrides.end());
  for (int64_t index = 0; index < array->size(); ++index) {
    int64_t place = header->isColumnMajor && !expected.empty()
                        ? linearize(delinearize(index, strides), columnStrides)
                        : index;
    auto target = array->bytes.begin() + index * width;
    std::copy_n(file.begin() + place * width, width, target);
    if (header->isBigEndian)
      std::reverse(target, target + width);
  }
  Array converted = array->convertTo(element);
  // A signless byte may be given as 0 to 255, or as -128 to 127.
  bool keepsBits = header->element.isInteger() &&
                   element.isInteger(header->element.getIntOrFloatBitWidth());
  for (int64_t index = 0;
       index < array->size() && !isa<FloatType>(element) && !keepsBits; ++index)
    if (converted.get(index) != array->get(index))
      return makeError("element {0} is {1}, which {2} cannot hold", index,
                       array->get(index), element);
  return converted;
}

llvm::Expected<Array> readNpy(StringRef path, Type type) {
  noteInputFile(expandHome(path));
  auto file = llvm::MemoryBuffer::getFile(expandHome(path));
  llvm::Expected<Array> array = file ? parseNpy((*file)->getBuffer(), type)
                                     : llvm::errorCodeToError(file.getError());
  if (!array)
    return makeError("cannot read {0}: {1}", path,
                     llvm::toString(array.takeError()));
  return array;
}

void printNpy(const Array &given, raw_ostream &os) {
  Type element = given.getElementType();
  if (isa<FloatType>(element) && !element.isF16() && !element.isF64())
    element = Float32Type::get(element.getContext());
  if (element.isInteger(4))
    element = IntegerType::get(element.getContext(), CHAR_BIT);
  Array array = given.convertTo(element);
  int64_t width =
      element.isIndex() ? 8 : ceilDiv(element.getIntOrFloatBitWidth(), 8);
  char letter = isa<FloatType>(element)       ? 'f'
                : element.isInteger(1)        ? 'b'
                : element.isUnsignedInteger() ? 'u'
                                              : 'i';
  std::string header = llvm::formatv(
      "{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': {3}, }",
      width == 1 ? '|' : '<', letter, width, describe(array.getShape()));
  // The data starts at a multiple of 64 bytes.
  constexpr int64_t prefix = kMagic.size() + 4;
  header.resize(roundUp(prefix + std::ssize(header) + 1, 64) - prefix - 1, ' ');
  header += '\n';
  os << kMagic << '\1' << '\0' << static_cast<char>(header.size() & 255)
     << static_cast<char>(header.size() >> 8) << header;
  os.write(array.bytes.data(), array.bytes.size());
}

llvm::Error writeNpy(StringRef path, const Array &array) {
  return writeOutputFile(path, [&](raw_ostream &os) { printNpy(array, os); });
}

} // namespace mlir::ascend
