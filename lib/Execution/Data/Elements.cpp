// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads and writes single elements in the hardware's types.

#include "Elements.h"
#include "llvm/Support/MathExtras.h"
#include <cfloat>

namespace mlir::ascend {

using enum ElementKind;

static const llvm::fltSemantics &getSemantics(ElementKind kind) {
  return kind == F16      ? APFloat::IEEEhalf()
         : kind == BF16   ? APFloat::BFloat()
         : kind == F4E2M1 ? APFloat::Float4E2M1FN()
         : kind == F8E8M0 ? APFloat::Float8E8M0FNU()
         : kind == F8E4M3 ? APFloat::Float8E4M3FN()
                          : APFloat::Float8E5M2();
}

/// The value of every bit pattern of a narrow float.
template <ElementKind Kind>
static const std::vector<float> &getValues() {
  static const std::vector<float> values = [] {
    unsigned width = getBitSize(Kind);
    std::vector<float> all;
    for (uint64_t bits = 0; bits < uint64_t{1} << width; ++bits)
      all.push_back(
          APFloat(getSemantics(Kind), APInt(width, bits)).convertToFloat());
    return all;
  }();
  return values;
}

int64_t loadInteger(ElementKind kind, const char *address) {
  switch (kind) {
  case I1:
    return *address & 1;
  case I4:
    return llvm::SignExtend64<4>(*address);
  case I8:
    return loadAs<int8_t>(address);
  case I16:
    return loadAs<int16_t>(address);
  case I32:
    return loadAs<int32_t>(address);
  default:
    return loadAs<int64_t>(address);
  }
}

void storeInteger(ElementKind kind, char *address, int64_t value) {
  switch (kind) {
  case I1:
    return storeAs<uint8_t>(address, value & 1);
  case I4:
    // The reference's code takes the other bits to be zero.
    return storeAs<uint8_t>(address, value & llvm::maxUIntN(4));
  case I8:
    return storeAs(address, static_cast<int8_t>(value));
  case I16:
    return storeAs(address, static_cast<int16_t>(value));
  case I32:
    return storeAs(address, static_cast<int32_t>(value));
  default:
    return storeAs(address, value);
  }
}

double loadReal(ElementKind kind, const char *address) {
  switch (kind) {
  case F32:
    return loadAs<float>(address);
  case BF16:
    return llvm::bit_cast<float>(
        static_cast<uint32_t>(loadAs<uint16_t>(address)) << 16);
  case F16:
    return getValues<F16>()[loadAs<uint16_t>(address)];
  case F4E2M1:
    return getValues<F4E2M1>()[*address & 15];
  case F8E8M0:
    return getValues<F8E8M0>()[loadAs<uint8_t>(address)];
  case F8E4M3:
    return getValues<F8E4M3>()[loadAs<uint8_t>(address)];
  case F8E5M2:
    return getValues<F8E5M2>()[loadAs<uint8_t>(address)];
  default:
    return static_cast<double>(loadInteger(kind, address));
  }
}

/// Rounds a value in the normal range of a 16-bit float, which APFloat is slow
/// at.
template <int MantissaBits, int Bias>
static bool storeNormal(char *address, double value) {
  constexpr int dropped = 52 - MantissaBits;
  uint64_t bits = llvm::bit_cast<uint64_t>(std::abs(value));
  int exponent = static_cast<int>(bits >> 52) - 1023;
  if (value != 0 && (exponent <= -Bias || exponent >= Bias))
    return false;
  bits =
      (bits + (uint64_t{1} << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >>
      dropped;
  uint64_t magnitude =
      value == 0 ? 0
                 : bits - (static_cast<uint64_t>(1023 - Bias) << MantissaBits);
  storeAs(address, static_cast<uint16_t>(magnitude |
                                         (std::signbit(value) ? 0x8000 : 0)));
  return true;
}

void storeReal(ElementKind kind, char *address, double value) {
  if (kind == F32)
    return storeAs(address, static_cast<float>(value));
  if (!isFloat(kind)) {
    int64_t width = getBitSize(kind), most = llvm::maxIntN(width),
            least = llvm::minIntN(width);
    return storeInteger(kind, address,
                        std::isnan(value)                    ? 0
                        : value >= static_cast<double>(most) ? most
                        : value <= static_cast<double>(least)
                            ? least
                            : static_cast<int64_t>(value));
  }
  if ((kind == F16 && storeNormal<10, 15>(address, value)) ||
      (kind == BF16 && storeNormal<7, 127>(address, value)))
    return;
  // A scale has neither a sign nor a zero, and f4 has no NaN.
  constexpr double leastScale = 0x1p-127;
  if (kind == F8E8M0)
    value = std::max(std::abs(value), leastScale);
  APFloat real(kind == F4E2M1 && !std::isfinite(value)
                   ? (std::isnan(value) ? 0 : std::copysign(FLT_MAX, value))
                   : value);
  bool losesInfo = false;
  (void)real.convert(getSemantics(kind), APFloat::rmNearestTiesToEven,
                     &losesInfo);
  storeInteger(getByteSize(kind) == 1 ? I8 : I16, address,
               static_cast<int64_t>(real.bitcastToAPInt().getZExtValue()));
}

} // namespace mlir::ascend
