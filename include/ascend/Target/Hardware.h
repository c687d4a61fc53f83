// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Facts that hold for every chip: spaces, pipes, element types and fractals.

#ifndef ASCEND_TARGET_HARDWARE_H
#define ASCEND_TARGET_HARDWARE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/DenseMapInfo.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"
#include <climits>
#include <cstdint>
#include <optional>
#include <string>

#include "ascend/Target/Enums.h.inc"

namespace mlir::ascend {

inline constexpr unsigned kNumSpaces = getMaxEnumValForMemorySpace() + 1;
inline constexpr unsigned kNumPipes = getMaxEnumValForPipe() + 1;

/// The unit of UB access, and the width of a fractal.
inline constexpr int64_t kBlockBytes = 32;
/// The height of a fractal, and the width of one in L0C.
inline constexpr int64_t kFractalRows = 16;
/// What a vector instruction handles in one repeat.
inline constexpr int64_t kRepeatBytes = 256;
/// Vector cores for each Cube core. Together they form a group.
inline constexpr int kVectorsPerGroup = 2;
/// The most flags that a chip file may declare, within and between cores.
inline constexpr int kMaxFlagIds = 16;

enum class CoreKind : uint8_t { Cube, Vector };

/// The most blocks that one part of a launch may start.
inline constexpr int64_t kMaxBlocks = 65535;
/// The elements along K that share one scale in the MX formats.
inline constexpr int64_t kMXGroup = 32;
/// The elements that one sort instruction puts in order.
inline constexpr int64_t kSortRun = 32;

enum class ElementKind : uint8_t {
  I1,
  I4,
  I8,
  I16,
  I32,
  I64,
  F4E2M1,
  F8E8M0,
  F8E4M3,
  F8E5M2,
  F16,
  BF16,
  F32
};
inline constexpr unsigned kNumElementKinds =
    static_cast<unsigned>(ElementKind::F32) + 1;

/// Bits that one element takes. An i1 takes a whole byte.
inline int64_t getBitSize(ElementKind kind) {
  constexpr uint8_t sizes[] = {8, 4, 8, 16, 32, 64, 4, 8, 8, 8, 16, 16, 32};
  return sizes[static_cast<unsigned>(kind)];
}
inline bool isSubByte(ElementKind kind) { return getBitSize(kind) < CHAR_BIT; }
/// Whole bytes that `elements` take. Overflow wraps.
inline int64_t getByteSize(ElementKind kind, int64_t elements = 1) {
  return isSubByte(kind)
             ? (elements >> 1) + (elements & 1)
             : static_cast<int64_t>(static_cast<uint64_t>(elements) *
                                    (getBitSize(kind) / CHAR_BIT));
}
/// The elements that fit in `bytes`.
inline int64_t countElements(ElementKind kind, int64_t bytes) {
  return bytes * CHAR_BIT / getBitSize(kind);
}
llvm::StringRef getName(ElementKind kind);
inline bool isFloat(ElementKind kind) { return kind >= ElementKind::F4E2M1; }
/// Elements in one 32-byte block.
inline int64_t getC0(ElementKind kind) {
  return countElements(kind, kBlockBytes);
}

/// The name in messages and reports, such as "L0A" or "MTE2".
std::string getName(MemorySpace space);
std::string getName(Pipe pipe);
llvm::StringRef getName(CoreKind kind);

/// Whether matrices in `space` are stored as fractals.
bool isFractal(MemorySpace space);

/// The multiple that a buffer's address must be.
int64_t getAddressAlignment(MemorySpace space);

struct Route {
  Pipe pipe;
  CoreKind core;
};

/// Who moves data between two spaces; nothing if no generation has the path.
std::optional<Route> getRoute(MemorySpace from, MemorySpace to);

bool hasPipe(CoreKind core, Pipe pipe);

inline int64_t ceilDiv(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor > 0);
}
inline int64_t roundUp(int64_t value, int64_t multiple) {
  return ceilDiv(value, multiple) * multiple;
}

/// Writes 196608 as "196,608".
std::string withCommas(int64_t value);

} // namespace mlir::ascend

#endif // ASCEND_TARGET_HARDWARE_H
