// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves elements between memories and tiles.

#include "Memory.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

Tile::Tile(ArrayRef<int64_t> shape, ElementKind element)
    : shape(shape), element(element), elementBytes(getByteSize(element)),
      bytes(computeProduct(shape) * elementBytes),
      poison(computeProduct(shape)) {}

void Tile::copyElement(int64_t index, const Tile &source, int64_t from) {
  std::copy_n(source.at(from), elementBytes, at(index));
  poison[index] = source.poison[from];
}

std::vector<int64_t> getPositions(ArrayRef<int64_t> shape,
                                  ArrayRef<int64_t> strides) {
  return sim::getStridedOffsets(0, shape, strides);
}

Tile Tile::rearrange(ArrayRef<int64_t> resultShape,
                     ArrayRef<int64_t> strides) const {
  Tile result(resultShape, element);
  for (auto [index, from] : llvm::enumerate(getPositions(resultShape, strides)))
    result.copyElement(static_cast<int64_t>(index), *this, from);
  return result;
}

Tile Tile::broadcastTo(ArrayRef<int64_t> resultShape) const {
  if (ArrayRef(shape) == resultShape)
    return *this;
  SmallVector<int64_t> strides = computeStrides(shape);
  for (auto [stride, size] : llvm::zip_equal(strides, shape))
    stride = size == 1 ? 0 : stride;
  strides.resize(resultShape.size());
  return rearrange(resultShape, strides);
}

/// Calls `visit(index, address)` for each element, with its size as a constant.
template <typename Visit>
static void forEachElement(int64_t elementBytes, int64_t base,
                           const sim::ElementMap &map, Visit visit) {
  auto run = [&](auto width) {
    int64_t index = 0;
    for (int64_t row : map.rows)
      for (int64_t column : map.columns)
        visit(index++, base + (row + column) / CHAR_BIT, width);
  };
  switch (elementBytes) {
  case 1:
    return run(std::integral_constant<size_t, 1>());
  case 2:
    return run(std::integral_constant<size_t, 2>());
  case 4:
    return run(std::integral_constant<size_t, 4>());
  default:
    return run(std::integral_constant<size_t, 8>());
  }
}

/// Calls `visit(index, address, shift)` for each element of 4 bits.
template <typename Visit>
static void forEachHalfByte(int64_t base, const sim::ElementMap &map,
                            Visit visit) {
  int64_t index = 0;
  for (int64_t row : map.rows)
    for (int64_t column : map.columns)
      visit(index++, base + (row + column) / CHAR_BIT,
            (row + column) % CHAR_BIT);
}
static constexpr int kHalfByte = 0xf;

Tile Tile::load(const Memory &memory, int64_t base, const sim::ElementMap &map,
                ArrayRef<int64_t> shape, ElementKind element,
                llvm::function_ref<Poison()> tag) {
  Tile tile(shape, element);
  char *to = tile.bytes.data();
  Poison *toPoison = tile.poison.data();
  const char *from = memory.bytes.data();
  const Poison *fromPoison = memory.poison.data();
  forEachElement(tile.elementBytes, base, map,
                 [=](int64_t index, int64_t address, auto width) {
                   std::memcpy(to + index * width, from + address, width);
                   toPoison[index] = std::max(fromPoison[address],
                                              fromPoison[address + width - 1]);
                 });
  if (isSubByte(element))
    forEachHalfByte(base, map, [&](int64_t index, int64_t, int64_t shift) {
      to[index] = static_cast<char>(to[index] >> shift & kHalfByte);
    });
  if (llvm::is_contained(tile.poison, kUnwritten))
    llvm::replace(tile.poison, kUnwritten, tag());
  return tile;
}

void Tile::store(Memory &memory, int64_t base,
                 const sim::ElementMap &map) const {
  char *to = memory.bytes.data();
  Poison *toPoison = memory.poison.data();
  const char *from = bytes.data();
  const Poison *fromPoison = poison.data();
  if (isSubByte(element))
    return forEachHalfByte(
        base, map, [=](int64_t index, int64_t address, int64_t shift) {
          to[address] =
              static_cast<char>((to[address] & ~(kHalfByte << shift)) |
                                (from[index] & kHalfByte) << shift);
          toPoison[address] = fromPoison[index];
        });
  forEachElement(elementBytes, base, map,
                 [=](int64_t index, int64_t address, auto width) {
                   std::memcpy(to + address, from + index * width, width);
                   std::memset(toPoison + address, fromPoison[index], width);
                 });
}

} // namespace mlir::ascend
