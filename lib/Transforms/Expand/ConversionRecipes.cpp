// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Casts in several steps, and work that is done in another type.

#include "RecipeBuilder.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include <cmath>

namespace mlir::ascend {

using enum Mnemonic;
using enum ElementKind;
using Id = Recipe::StepId;

static constexpr int kF16MantissaBits = 10, kF16Bias = 15,
                     kF32MantissaBits = 23;
/// An f8 without its sign. In E4M3, this is the only NaN.
static constexpr int kF8Magnitude = 0x7f;

static bool isF8(ElementKind kind) { return kind == F8E4M3 || kind == F8E5M2; }
static int getMantissaBits(ElementKind f8) { return f8 == F8E4M3 ? 3 : 2; }
static int getBias(ElementKind f8) { return f8 == F8E4M3 ? 7 : 15; }

/// An f8's fields, moved into those of an f16, give its value but for the bias.
Id RecipeBuilder::decodeF8(Id value) {
  ElementKind from = getType(value);
  Id bits = cast(reinterpret(value, I8), I32),
     magnitude = getField(bits, 0, CHAR_BIT - 1);
  Id fields = cast(
      applyConstant(Shl, magnitude, kF16MantissaBits - getMantissaBits(from)),
      I16);
  Id size = applyConstant(Mul, reinterpret(fields, F16),
                          std::ldexp(1, kF16Bias - getBias(from)));
  if (from == F8E4M3)
    size = select(compareConstant(Comparison::EQ, magnitude, kF8Magnitude),
                  getConstant(F16, NAN), size);
  return select(isNegative(bits), applyConstant(Mul, size, -1), size);
}

/// The same backwards, once the value is rounded. Adding a power of two whose
/// last bit weighs as much as the result's does that.
Id RecipeBuilder::encodeF8(Id value, ElementKind to) {
  Id size = apply(Abs, value);
  Id power = reinterpret(
      applyConstant(
          Shl, applyConstant(ShrU, reinterpret(size, I32), kF32MantissaBits),
          kF32MantissaBits),
      F32);
  power = applyConstant(
      Min, applyConstant(Max, power, std::ldexp(1, 1 - getBias(to))),
      std::ldexp(1, kF16Bias + 1));
  power = applyConstant(Mul, power,
                        std::ldexp(1, kF32MantissaBits - getMantissaBits(to)));
  Id rounded = apply(Sub, apply(Add, size, power), power);
  Id fields = reinterpret(
      cast(applyConstant(Mul, rounded, std::ldexp(1, getBias(to) - kF16Bias)),
           F16),
      I16);
  Id magnitude = applyConstant(
      Min, applyConstant(ShrU, fields, kF16MantissaBits - getMantissaBits(to)),
      kF8Magnitude);
  Id bits = select(isNegative(reinterpret(value, I32)),
                   applyConstant(Add, magnitude, INT8_MIN), magnitude);
  return reinterpret(cast(cast(bits, F16), I8), to);
}

Id RecipeBuilder::expandCastToInteger(Id value, ElementKind to,
                                      std::optional<Rounding> rounding) {
  ElementKind from = getType(value);
  bool isNarrow = getBitSize(to) <= CHAR_BIT;
  if (isFloat(from)) {
    // Through i16 the value is rounded just once, and f16 holds all of the
    // result.
    if (isNarrow)
      return to == I1 ? cast(cast(value, I8, rounding), I1)
                      : cast(cast(cast(value, I16, rounding), F16), to);
    return from == F32 ? giveUp(value) : cast(cast(value, F32), to, rounding);
  }
  if (from == I64 && to != I32)
    return cast(getLow(value), to);
  if (getBitSize(from) <= CHAR_BIT)
    return cast(cast(cast(value, F16), to == I64 ? I32 : I16), to);
  if (!isNarrow)
    return from == I16 ? cast(cast(value, F32), to) : giveUp(value);
  // Integers wrap, so only the low bits go on.
  int64_t dropped = getBitSize(from) - (to == I1 ? 1 : getBitSize(to));
  Id top = applyConstant(Shl, value, dropped);
  return to == I1
             ? isNegative(top)
             : cast(cast(cast(applyConstant(Shr, top, dropped), I16), F16), to);
}

Id RecipeBuilder::expandCast(Id value, ElementKind to,
                             std::optional<Rounding> rounding) {
  ElementKind from = getType(value);
  if (from == I1) {
    ElementKind wide = has(Select, to) ? to : F32;
    return cast(select(value, getConstant(wide, 1), getConstant(wide, 0)), to);
  }
  if (isF8(from))
    return cast(chip.instructions.has({Cast, from, F32}) ? cast(value, F32)
                                                         : decodeF8(value),
                to, rounding);
  // The MX types convert only as bf16.
  if (from == F4E2M1 || from == F8E8M0)
    return to == BF16 ? giveUp(value) : cast(cast(value, BF16), to, rounding);
  if (to == F4E2M1 || to == F8E8M0)
    return from == BF16 ? giveUp(value) : cast(cast(value, BF16, rounding), to);
  if (!isFloat(to))
    return expandCastToInteger(value, to, rounding);
  if (from == F32 && !rounding)
    return isF8(to) ? encodeF8(value, to) : giveUp(value);
  if (getBitSize(from) <= CHAR_BIT)
    return cast(cast(value, F16), to);
  return cast(cast(cast(value, F32), F32, rounding), to);
}

Id RecipeBuilder::expandFill(Id scalar) {
  ElementKind type = getType(scalar);
  if (type == I64)
    return join(getLow(scalar), getHigh(scalar));
  if (type == I8)
    return cast(spread(cast(spread(cast(scalar, I16)), F16)), I8);
  return isFloat(type) && getBitSize(type) == CHAR_BIT
             ? reinterpret(spread(reinterpret(scalar, I8)), type)
             : giveUp(scalar);
}

Id RecipeBuilder::expandSelect(Id mask, Id onTrue, Id onFalse) {
  ElementKind type = getType(onTrue);
  if (type == I1)
    return apply(Or, apply(And, mask, onTrue),
                 apply(And, apply(Not, mask), onFalse));
  if (type == I64)
    return join(select(mask, getLow(onTrue), getLow(onFalse)),
                select(mask, getHigh(onTrue), getHigh(onFalse)));
  if (getBitSize(type) == CHAR_BIT) {
    auto widen = [&](Id value) { return cast(reinterpret(value, I8), F16); };
    return reinterpret(cast(select(mask, widen(onTrue), widen(onFalse)), I8),
                       type);
  }
  // Choosing looks at no bit, so any type of the same width will do.
  ElementKind same = getBitSize(type) == getBitSize(F16) ? F16 : F32;
  return reinterpret(select(mask, reinterpret(spread(onTrue), same),
                            reinterpret(spread(onFalse), same)),
                     type);
}

Id RecipeBuilder::expandFloat(const VectorOpcode &opcode,
                              llvm::ArrayRef<Id> operands, ElementKind result) {
  ElementKind type = getType(operands[0]);
  if (has(Div, type) && (opcode.mnemonic == Rec || opcode.mnemonic == Rsqrt)) {
    Id divisor =
        opcode.mnemonic == Rec ? operands[0] : apply(Sqrt, operands[0]);
    return apply(Div, getConstant(type, 1), divisor);
  }
  if (type == F32)
    return giveUp(operands[0]);
  auto wide = llvm::map_to_vector<3>(
      operands, [&](Id operand) { return cast(operand, F32); });
  // The product of two narrower floats is exact in f32.
  if (opcode.mnemonic == Fma)
    return cast(apply(Add, apply(Mul, wide[0], wide[1]), wide[2]), result);
  return cast(lower(opcode, wide, opcode.mnemonic == Compare ? I1 : F32),
              result);
}

} // namespace mlir::ascend
