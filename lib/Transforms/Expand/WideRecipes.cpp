// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Work on i64, as work on its two halves.

#include "RecipeBuilder.h"

namespace mlir::ascend {

using enum Mnemonic;
using enum ElementKind;
using enum Comparison;
using Kind = Recipe::Step::Kind;
using Id = Recipe::StepId;

static constexpr int kWordBits = 32, kHalfBits = 16;

Id RecipeBuilder::getLow(Id value) {
  Step step = recipe.steps[value];
  if (step.kind == Kind::Join)
    return step.operands[0];
  if (!step.value.isScalar)
    return cast(value, I32);
  step.value.type = I32;
  step.value.integer = static_cast<int32_t>(step.value.integer);
  return add({Kind::Instruction, step.value, {value}, {Cast}});
}

Id RecipeBuilder::getHigh(Id value) {
  Step step = recipe.steps[value];
  if (step.kind == Kind::Join)
    return step.operands[1];
  step.value.type = I32;
  step.value.integer >>= kWordBits;
  return add({Kind::High, step.value, {value}});
}

Id RecipeBuilder::join(Id low, Id high) {
  low = spread(low);
  high = spread(high, get(low).dims);
  return add({Kind::Join, {I64, get(high).dims}, {low, high}});
}

/// The high half of the unsigned product of two i32, from their 16-bit digits.
Id RecipeBuilder::multiplyHigh(Id a, Id b) {
  auto low = [&](Id value) { return getField(value, 0, kHalfBits); };
  auto high = [&](Id value) { return getField(value, kHalfBits, kHalfBits); };
  Id first =
      apply(Add, apply(Mul, high(a), low(b)), high(apply(Mul, low(a), low(b))));
  Id second = apply(Add, apply(Mul, low(a), high(b)), low(first));
  return apply(Add, apply(Add, apply(Mul, high(a), high(b)), high(first)),
               high(second));
}

Id RecipeBuilder::expandWide(Mnemonic mnemonic, Id a, Id b) {
  if (mnemonic == Max || mnemonic == Min)
    return select(compare(mnemonic == Max ? GE : LE, a, b), a, b);
  Id low = apply(mnemonic, getLow(a), getLow(b));
  if (mnemonic == Mul) {
    Id across = apply(Add, apply(Mul, getLow(a), getHigh(b)),
                      apply(Mul, getHigh(a), getLow(b)));
    return join(low, apply(Add, multiplyHigh(getLow(a), getLow(b)), across));
  }
  if (mnemonic != Add && mnemonic != Sub)
    return giveUp(a);
  // The low half has wrapped if it has moved the wrong way.
  Id isUnwrapped =
      compare(mnemonic == Add ? GE : LE, flipSign(low), flipSign(getLow(a)));
  Id high = apply(mnemonic, getHigh(a), getHigh(b));
  return join(low, select(isUnwrapped, high, applyConstant(mnemonic, high, 1)));
}

Id RecipeBuilder::expandWideShift(Mnemonic mnemonic, Id value, int64_t amount) {
  amount &= 2 * kWordBits - 1;
  if (!amount)
    return value;
  // Bits leave the leading half, and enter it from the trailing one.
  bool isLeft = mnemonic == Shl;
  Id leading = isLeft ? getHigh(value) : getLow(value),
     trailing = isLeft ? getLow(value) : getHigh(value);
  if (amount < kWordBits) {
    leading =
        apply(Add, applyConstant(isLeft ? Shl : ShrU, leading, amount),
              applyConstant(isLeft ? ShrU : Shl, trailing, kWordBits - amount));
    trailing = applyConstant(mnemonic, trailing, amount);
  } else {
    leading = applyConstant(mnemonic, trailing, amount - kWordBits);
    trailing = mnemonic == Shr ? applyConstant(Shr, trailing, kWordBits - 1)
                               : getConstant(I32, 0);
  }
  return isLeft ? join(trailing, leading) : join(leading, trailing);
}

Id RecipeBuilder::expandWideComparison(Comparison comparison, Id a, Id b) {
  if (comparison == NE || comparison == LT || comparison == GT)
    return apply(Not, compare(comparison == NE   ? EQ
                              : comparison == LT ? GE
                                                 : LE,
                              a, b));
  Id highIsEqual = compare(EQ, getHigh(a), getHigh(b));
  if (comparison == EQ)
    return apply(And, highIsEqual, compare(EQ, getLow(a), getLow(b)));
  Id lowDecides =
      apply(Or, apply(Not, highIsEqual),
            compare(comparison, flipSign(getLow(a)), flipSign(getLow(b))));
  return apply(And, compare(comparison, getHigh(a), getHigh(b)), lowDecides);
}

} // namespace mlir::ascend
