// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a recipe. Whatever a step asks that the chip lacks is expanded in
// turn.

#ifndef ASCEND_TRANSFORMS_EXPAND_RECIPEBUILDER_H
#define ASCEND_TRANSFORMS_EXPAND_RECIPEBUILDER_H

#include "Recipe.h"

namespace mlir::ascend {

class RecipeBuilder {
public:
  RecipeBuilder(const VectorOperation &operation, const Chip &chip);

  std::optional<Recipe> run();
  static bool isInstruction(const Chip &chip, const VectorOpcode &opcode,
                            llvm::ArrayRef<VectorValue> sources,
                            ElementKind result);

private:
  using Id = Recipe::StepId;
  using Step = Recipe::Step;

  // Recipe.cpp: single steps, and the choice of an expansion.
  Id add(Step step);
  Id addInstruction(const VectorOpcode &opcode, llvm::ArrayRef<Id> operands,
                    ElementKind result);
  Id lower(const VectorOpcode &opcode, llvm::SmallVector<Id, 3> operands,
           ElementKind result);
  Id expand(const VectorOpcode &opcode, llvm::ArrayRef<Id> operands,
            ElementKind result);
  Id giveUp(Id any);
  void finish(Id result);
  void assignSlots();

  const VectorValue &get(Id id) const { return recipe.steps[id].value; }
  ElementKind getType(Id id) const { return get(id).type; }
  bool has(Mnemonic mnemonic, ElementKind type) const {
    return chip.instructions.has({mnemonic, type});
  }

  Id getConstant(ElementKind type, double value);
  /// `value` in a buffer that spans at least `dims`.
  Id spread(Id value, uint32_t dims = 0);
  Id reinterpret(Id value, ElementKind type);
  Id apply(Mnemonic mnemonic, Id a) {
    return lower({mnemonic}, {a}, getType(a));
  }
  Id apply(Mnemonic mnemonic, Id a, Id b) {
    return lower({mnemonic}, {a, b}, getType(a));
  }
  Id applyConstant(Mnemonic mnemonic, Id a, double b);
  Id cast(Id value, ElementKind type,
          std::optional<Rounding> rounding = std::nullopt);
  Id compare(Comparison comparison, Id a, Id b);
  Id compareConstant(Comparison comparison, Id a, double b) {
    return compare(comparison, a, getConstant(getType(a), b));
  }
  Id select(Id mask, Id onTrue, Id onFalse) {
    return lower({Mnemonic::Select}, {mask, onTrue, onFalse}, getType(onTrue));
  }
  Id reduce(Reduction reduction, Id value) {
    return lower({.mnemonic = Mnemonic::Reduce, .reduction = reduction},
                 {value}, getType(value));
  }

  // ConversionRecipes.cpp: casts, and work that is done in another type.
  Id expandCast(Id value, ElementKind to, std::optional<Rounding> rounding);
  Id expandCastToInteger(Id value, ElementKind to,
                         std::optional<Rounding> rounding);
  Id decodeF8(Id value);
  Id encodeF8(Id value, ElementKind to);
  Id expandFill(Id scalar);
  Id expandSelect(Id mask, Id onTrue, Id onFalse);
  Id expandFloat(const VectorOpcode &opcode, llvm::ArrayRef<Id> operands,
                 ElementKind result);

  // IntegerRecipes.cpp.
  Id expandBitwise(Mnemonic mnemonic, llvm::ArrayRef<Id> operands);
  Id expandShift(Mnemonic mnemonic, Id value, Id amount);
  Id expandComparison(Comparison comparison, Id a, Id b);
  Id expandDivision(Id a, Id b);
  Id expandSum(Id value);
  Id expandExtremum(Reduction reduction, Id value);
  Id isNegative(Id value);
  /// `count` bits of an i32, from bit `first` on.
  Id getField(Id value, int first, int count);
  /// Maps the order of unsigned i32 onto that of signed ones, and back.
  Id flipSign(Id value) {
    return applyConstant(Mnemonic::Add, value, INT32_MIN);
  }

  // WideRecipes.cpp: i64 as two halves.
  Id getLow(Id value);
  Id getHigh(Id value);
  Id join(Id low, Id high);
  Id expandWide(Mnemonic mnemonic, Id a, Id b);
  Id expandWideShift(Mnemonic mnemonic, Id value, int64_t amount);
  Id expandWideComparison(Comparison comparison, Id a, Id b);
  Id multiplyHigh(Id a, Id b);

  const VectorOperation &operation;
  const Chip &chip;
  Recipe recipe;
  /// The dimensions of size 1, which every buffer spans; and the last one.
  uint32_t unitDims = 0, lastDim = 0;
  int depth = 0;
  bool hasGivenUp = false;
};

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_EXPAND_RECIPEBUILDER_H
