// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads and writes single elements in the hardware's types.

#ifndef ASCEND_EXECUTION_DATA_ELEMENTS_H
#define ASCEND_EXECUTION_DATA_ELEMENTS_H

#include "ascend/Target/Hardware.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"
#include <cmath>
#include <cstring>

namespace mlir::ascend {

template <typename T>
T loadAs(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void storeAs(char *address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

int64_t loadInteger(ElementKind kind, const char *address);
/// Keeps the low bits.
void storeInteger(ElementKind kind, char *address, int64_t value);

/// Also reads integers.
double loadReal(ElementKind kind, const char *address);
/// Rounds to the nearest float, ties to even. An integer must be whole already,
/// and saturates.
void storeReal(ElementKind kind, char *address, double value);

/// Keeps the 10 mantissa bits that hf32 and Fixpipe's scales have.
inline float keepTenBits(float value, bool rounds) {
  constexpr uint32_t dropped = (1U << 13) - 1;
  uint32_t bits = llvm::bit_cast<uint32_t>(value);
  return std::isfinite(value)
             ? llvm::bit_cast<float>((bits + (rounds ? dropped / 2 + 1 : 0)) &
                                     ~dropped)
             : value;
}

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_DATA_ELEMENTS_H
