// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Dense arrays on the host.

#include "Array.h"
#include "Elements.h"
#include "Sim/Program/Storage.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

static constexpr double kMaxElements = 0x1p29;

static std::optional<ElementKind> findKind(Type element) {
  if (element.isIndex())
    return ElementKind::I64;
  return findElementKind(element.isInteger()
                             ? IntegerType::get(element.getContext(),
                                                element.getIntOrFloatBitWidth())
                             : element);
}

Array::Array(ArrayRef<int64_t> shape, Type element)
    : shape(shape), element(element), kind(findKind(element)),
      elementBytes(kind ? getByteSize(*kind) : 8) {
  bytes.resize(computeProduct(shape) * elementBytes);
}

Type getArrayType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(type));
  if (!tensor || !complex)
    return type;
  SmallVector<int64_t> shape(tensor.getShape());
  shape.push_back(2);
  return RankedTensorType::get(shape, complex.getElementType());
}

llvm::Expected<Array> Array::create(Type type) {
  type = getArrayType(type);
  auto shaped = dyn_cast<ShapedType>(type);
  Type element = getElementTypeOrSelf(type);
  if ((shaped && !shaped.hasStaticShape()) ||
      (!findKind(element) && !element.isF64()))
    return makeError("cannot hold values of {0}", type);
  ArrayRef<int64_t> shape = shaped ? shaped.getShape() : ArrayRef<int64_t>();
  if (llvm::product_of(shape, 1.0) > kMaxElements)
    return makeError(
        "{0} has more than 2^29 elements, which is too many to run on the CPU",
        type);
  return Array(shape, element);
}

llvm::Expected<Array> Array::fromAttribute(ElementsAttr elements) {
  llvm::Expected<Array> array = create(elements.getType());
  if (!array)
    return array;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements)) {
    if (resource.getData().size() != array->bytes.size())
      return makeError("a constant of {0} has {1} bytes of data",
                       elements.getType(), resource.getData().size());
    llvm::copy(resource.getData(), array->bytes.begin());
  } else if (auto reals = elements.tryGetValues<APFloat>();
             reals && isa<FloatType>(array->element)) {
    for (auto [index, value] : llvm::enumerate(*reals))
      array->set(static_cast<int64_t>(index), value.convertToDouble());
  } else if (auto integers = elements.tryGetValues<APInt>()) {
    for (auto [index, value] : llvm::enumerate(*integers))
      array->setInteger(static_cast<int64_t>(index), value.getSExtValue());
  } else {
    return makeError("cannot read the data of a constant of {0}",
                     elements.getType());
  }
  return array;
}

double Array::get(int64_t index) const {
  if (!isa<FloatType>(element))
    return static_cast<double>(getInteger(index));
  return kind ? loadReal(*kind, &bytes[index * elementBytes])
              : loadAs<double>(&bytes[index * elementBytes]);
}

void Array::set(int64_t index, double value) {
  if (kind)
    storeReal(*kind, &bytes[index * elementBytes], value);
  else
    storeAs(&bytes[index * elementBytes], value);
}

int64_t Array::getInteger(int64_t index) const {
  int64_t value = loadInteger(kind.value_or(ElementKind::I64),
                              &bytes[index * elementBytes]);
  return element.isUnsignedInteger()
             ? value & llvm::maskTrailingOnes<uint64_t>(
                           element.getIntOrFloatBitWidth())
             : value;
}

void Array::setInteger(int64_t index, int64_t value) {
  storeInteger(kind.value_or(ElementKind::I64), &bytes[index * elementBytes],
               value);
}

Array Array::convertTo(Type type) const {
  if (type == element)
    return *this;
  Array result(shape, type);
  for (int64_t index = 0; index < size(); ++index) {
    if (isa<FloatType>(element) || isa<FloatType>(type))
      result.set(index, get(index));
    else
      result.setInteger(index, getInteger(index));
  }
  return result;
}

/// The position in an array of `shape` of each element of a box.
static std::vector<int64_t> locateBox(ArrayRef<int64_t> shape,
                                      ArrayRef<int64_t> offsets,
                                      ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> strides = computeStrides(shape);
  return sim::getStridedOffsets(linearize(offsets, strides), sizes, strides);
}

Array Array::slice(ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) const {
  Array part(sizes, element);
  for (auto [index, from] : llvm::enumerate(locateBox(shape, offsets, sizes)))
    std::copy_n(&bytes[from * elementBytes], elementBytes,
                &part.bytes[index * elementBytes]);
  return part;
}

void Array::insert(ArrayRef<int64_t> offsets, const Array &part) {
  for (auto [index, to] :
       llvm::enumerate(locateBox(shape, offsets, part.shape)))
    std::copy_n(&part.bytes[index * elementBytes], elementBytes,
                &bytes[to * elementBytes]);
}

Array Array::reshape(ArrayRef<int64_t> sizes) const {
  Array result = *this;
  result.shape.assign(sizes);
  return result;
}

DenseElementsAttr Array::toAttribute() const {
  auto type = RankedTensorType::get(shape, element);
  if (element.isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef<bool>(llvm::to_vector_of<bool>(bytes)));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

TypedAttr Array::toScalar() const {
  return toAttribute().getSplatValue<TypedAttr>();
}

} // namespace mlir::ascend
