// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Bytes that know whether they were ever written.

#ifndef ASCEND_EXECUTION_EXECUTOR_MEMORY_H
#define ASCEND_EXECUTION_EXECUTOR_MEMORY_H

#include "Sim/Program/Storage.h"

namespace mlir::ascend {

/// Zero for a defined byte. Otherwise kUnwritten, or a tag for the instruction
/// that read unwritten memory and so made this byte undefined.
using Poison = uint8_t;
inline constexpr Poison kUnwritten = 255;

struct Memory {
  explicit Memory(size_t size = 0) : bytes(size), poison(size, kUnwritten) {}

  std::vector<char> bytes;
  std::vector<Poison> poison;
};

/// The elements of a window, in row-major order, each in whole bytes.
struct Tile {
  Tile(ArrayRef<int64_t> shape, ElementKind element);

  int64_t size() const { return std::ssize(poison); }
  int64_t getColumns() const { return shape.empty() ? 1 : shape.back(); }
  char *at(int64_t index) { return bytes.data() + index * elementBytes; }
  const char *at(int64_t index) const {
    return bytes.data() + index * elementBytes;
  }
  void copyElement(int64_t index, const Tile &source, int64_t from);

  /// Element `i` of the result is this tile's at the sum of `i`'s indices times
  /// `strides`. That broadcasts, transposes and slices.
  Tile rearrange(ArrayRef<int64_t> resultShape,
                 ArrayRef<int64_t> strides) const;
  Tile broadcastTo(ArrayRef<int64_t> resultShape) const;

  /// Unwritten elements get the poison that `tag` gives.
  static Tile load(const Memory &memory, int64_t base,
                   const sim::ElementMap &map, ArrayRef<int64_t> shape,
                   ElementKind element, llvm::function_ref<Poison()> tag);
  void store(Memory &memory, int64_t base, const sim::ElementMap &map) const;

  SmallVector<int64_t, 4> shape;
  ElementKind element;
  int64_t elementBytes;
  std::vector<char> bytes;
  std::vector<Poison> poison;
};

/// For each position of `shape` in row-major order, its indices times
/// `strides`.
std::vector<int64_t> getPositions(ArrayRef<int64_t> shape,
                                  ArrayRef<int64_t> strides);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_EXECUTOR_MEMORY_H
