// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Dense arrays on the host, and the `.npy` files that hold them.

#ifndef ASCEND_EXECUTION_DATA_ARRAY_H
#define ASCEND_EXECUTION_DATA_ARRAY_H

#include "ascend/Dialect/Ascend.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace mlir::ascend {

/// The type of the array that holds a `type`: a complex number is a last
/// dimension of two.
Type getArrayType(Type type);

/// Row-major elements. One of fewer than 8 bits takes a byte, and an index
/// eight.
class Array {
public:
  /// Fails on a type that has no static shape, odd elements, or too many.
  static llvm::Expected<Array> create(Type type);
  static llvm::Expected<Array> fromAttribute(ElementsAttr elements);

  ArrayRef<int64_t> getShape() const { return shape; }
  Type getElementType() const { return element; }
  int64_t size() const { return std::ssize(bytes) / elementBytes; }

  double get(int64_t index) const;
  /// Rounds to the element type.
  void set(int64_t index, double value);
  int64_t getInteger(int64_t index) const;
  void setInteger(int64_t index, int64_t value);
  Array convertTo(Type type) const;
  /// The box of `sizes` at `offsets`, which must lie within the array.
  Array slice(ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) const;
  /// Overwrites such a box.
  void insert(ArrayRef<int64_t> offsets, const Array &part);
  /// The same elements in another shape.
  Array reshape(ArrayRef<int64_t> sizes) const;
  DenseElementsAttr toAttribute() const;
  /// The one element of an array of rank 0.
  TypedAttr toScalar() const;

  std::vector<char> bytes;

private:
  Array(ArrayRef<int64_t> shape, Type element);

  SmallVector<int64_t> shape;
  Type element;
  /// Nothing for f64.
  std::optional<ElementKind> kind;
  int64_t elementBytes;
};

/// Reads an array of any of NumPy's real types, and converts it to `type`.
llvm::Expected<Array> readNpy(StringRef path, Type type);
/// The same, from the bytes of such a file.
llvm::Expected<Array> parseNpy(StringRef file, Type type);
/// Types that NumPy lacks are written as f32.
llvm::Error writeNpy(StringRef path, const Array &array);
void printNpy(const Array &array, raw_ostream &os);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_DATA_ARRAY_H
