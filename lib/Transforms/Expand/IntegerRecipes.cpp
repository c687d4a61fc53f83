// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Integer work, exactly, from sums, products, shifts by a scalar and floats.

#include "RecipeBuilder.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::ascend {

using enum Mnemonic;
using enum ElementKind;
using enum Comparison;
using Id = Recipe::StepId;

static constexpr int kWordBits = 32, kHalfBits = 16;
/// An f32 holds every integer of this many bits.
static constexpr int kExactBits = 24;

Id RecipeBuilder::isNegative(Id value) {
  return compareConstant(
      LT, cast(getType(value) == I64 ? getHigh(value) : value, F32), 0);
}

Id RecipeBuilder::getField(Id value, int first, int count) {
  count = std::min(count, kWordBits - first);
  return applyConstant(ShrU,
                       applyConstant(Shl, value, kWordBits - first - count),
                       kWordBits - count);
}

Id RecipeBuilder::expandBitwise(Mnemonic mnemonic,
                                llvm::ArrayRef<Id> operands) {
  Id a = operands.front(), b = operands.back();
  ElementKind type = getType(a);
  if (mnemonic == Xor && type == I1 && get(b).isConstant && get(b).integer)
    return apply(Not, a);
  if (type == I8)
    return cast(
        lower({mnemonic},
              llvm::map_to_vector<3>(
                  operands, [&](Id operand) { return cast(operand, I16); }),
              I16),
        I8);
  if (get(b).isScalar)
    return apply(mnemonic, a, spread(b));
  if (mnemonic == Xor)
    return apply(And, apply(Or, a, b), apply(Not, apply(And, a, b)));
  if (type == I1 || !has(mnemonic, I16))
    return giveUp(a);
  Id words = addInstruction(
      {mnemonic},
      llvm::map_to_vector(operands,
                          [&](Id operand) { return spread(operand, lastDim); }),
      type);
  recipe.steps[words].inWords = true;
  return words;
}

/// One shift by a power of two for each bit of the amount, where that is set.
Id RecipeBuilder::expandShift(Mnemonic mnemonic, Id value, Id amount) {
  ElementKind type = getType(value);
  if (get(amount).isConstant)
    return type == I64 ? expandWideShift(mnemonic, value, get(amount).integer)
                       : giveUp(value);
  Id bits = type == I64 ? getLow(amount) : amount;
  int64_t signBit = getBitSize(getType(bits)) - 1;
  for (int bit = 0; 1 << bit < getBitSize(type); ++bit)
    value = select(isNegative(applyConstant(Shl, bits, signBit - bit)),
                   applyConstant(mnemonic, value, 1 << bit), value);
  return value;
}

Id RecipeBuilder::expandComparison(Comparison comparison, Id a, Id b) {
  if (getType(a) == I16)
    return compare(comparison, cast(a, F32), cast(b, F32));
  if (getType(a) == I64)
    return expandWideComparison(comparison, a, b);
  switch (comparison) {
  case EQ:
    return giveUp(a);
  case GE:
  case LE:
    return compare(EQ, apply(comparison == GE ? Max : Min, a, b), a);
  default:
    return apply(Not, compare(comparison == NE   ? EQ
                              : comparison == LT ? GE
                                                 : LE,
                              a, b));
  }
}

/// Each round divides what remains in f32, and so gains at least 21 bits. The
/// last can only overshoot, and only by one.
Id RecipeBuilder::expandDivision(Id a, Id b) {
  ElementKind type = getType(a);
  Id dividend = cast(a, F32), divisor = cast(b, F32);
  Id quotient = cast(apply(Div, dividend, divisor), type);
  if (getBitSize(type) < kExactBits)
    return quotient;
  auto getRest = [&] {
    return cast(apply(Sub, a, apply(Mul, quotient, b)), F32);
  };
  for (int64_t round = 1; round < getBitSize(type) / kHalfBits; ++round)
    quotient = apply(Add, quotient, cast(apply(Div, getRest(), divisor), type));
  auto differInSign = [&](Id x, Id y) {
    return compareConstant(LT, apply(Mul, x, y), 0);
  };
  Id towardsZero = select(differInSign(dividend, divisor), getConstant(F32, 1),
                          getConstant(F32, -1));
  return apply(Add, quotient,
               cast(select(differInSign(getRest(), dividend), towardsZero,
                           getConstant(F32, 0)),
                    type));
}

/// Sums fields that are so narrow that f32 adds them exactly.
Id RecipeBuilder::expandSum(Id value) {
  ElementKind type = getType(value);
  if (type == I16)
    return cast(reduce(Reduction::Add, cast(value, I32)), I16);
  int64_t terms = 1;
  for (auto [dim, size] : llvm::enumerate(operation.shape))
    terms *= operation.result.dims >> dim & 1 ? 1 : size;
  int count = kExactBits - static_cast<int>(llvm::Log2_64_Ceil(terms));
  if (count < 1)
    return giveUp(value);
  std::optional<Id> total;
  for (int half = 0; half < getBitSize(type); half += kWordBits) {
    Id word = type == I32 ? value : half ? getHigh(value) : getLow(value);
    for (int first = 0; first < kWordBits; first += count) {
      Id sum =
          cast(reduce(Reduction::Add, cast(getField(word, first, count), F32)),
               type);
      sum = applyConstant(Shl, sum, half + first);
      total = total ? apply(Add, *total, sum) : sum;
    }
  }
  return *total;
}

/// Finds the best high half, and then the best low half among those with it.
Id RecipeBuilder::expandExtremum(Reduction reduction, Id value) {
  ElementKind type = getType(value);
  if (type == I16)
    return cast(reduce(reduction, cast(value, F32)), I16);
  bool isWide = type == I64;
  Id high =
      isWide ? getHigh(value) : cast(applyConstant(Shr, value, kHalfBits), F32);
  Id low = isWide ? flipSign(getLow(value))
                  : cast(getField(value, 0, kHalfBits), F32);
  Id worst = getConstant(getType(low),
                         reduction == Reduction::Max ? INT32_MIN : INT32_MAX);
  Id bestHigh = reduce(reduction, high),
     bestLow =
         reduce(reduction, select(compare(EQ, high, bestHigh), low, worst));
  if (isWide)
    return join(flipSign(bestLow), bestHigh);
  return apply(Add, applyConstant(Shl, cast(bestHigh, I32), kHalfBits),
               cast(bestLow, I32));
}

} // namespace mlir::ascend
