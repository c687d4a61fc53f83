// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses an expansion for each step, and gives the steps their temporaries.

#include "RecipeBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

namespace mlir::ascend {

using enum Mnemonic;
using Kind = Recipe::Step::Kind;
using Id = Recipe::StepId;

/// Only a chip file whose lists send the expansions round in a circle gets
/// here.
static constexpr int kMaxDepth = 24;

llvm::SmallVector<int64_t, 4>
Recipe::getPaddedShape(const VectorValue &value,
                       llvm::ArrayRef<int64_t> shape) {
  llvm::SmallVector<int64_t, 4> padded;
  for (auto [dim, size] : llvm::enumerate(shape))
    padded.push_back(value.dims >> dim & 1 ? size : 1);
  padded.back() = roundUp(padded.back(), getC0(value.type));
  return padded;
}

llvm::SmallVector<int64_t>
Recipe::getSlotOffsets(llvm::ArrayRef<int64_t> shape) const {
  llvm::SmallVector<int64_t> offsets = {0};
  for (const Step &step : steps) {
    if (!step.slot)
      continue;
    offsets.resize(std::max<size_t>(offsets.size(), *step.slot + 2));
    int64_t &bytes = offsets[*step.slot + 1];
    bytes = std::max(
        bytes,
        getByteSize(step.value.type,
                    llvm::product_of(getPaddedShape(step.value, shape))));
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

RecipeBuilder::RecipeBuilder(const VectorOperation &operation, const Chip &chip)
    : operation(operation), chip(chip),
      lastDim(1U << (operation.shape.size() - 1)) {
  for (auto [dim, size] : llvm::enumerate(operation.shape))
    unitDims |= static_cast<uint32_t>(size == 1) << dim;
}

bool RecipeBuilder::isInstruction(const Chip &chip, const VectorOpcode &opcode,
                                  llvm::ArrayRef<VectorValue> sources,
                                  ElementKind result) {
  Mnemonic mnemonic = opcode.mnemonic;
  ElementKind type = sources[mnemonic == Select].type;
  if (mnemonic == Cast)
    return chip.instructions.has(
        {opcode.rounding && isFloat(result) ? Round : Cast, type, result});
  if (mnemonic == Compare && opcode.comparison == Comparison::EQ)
    mnemonic = CompareEqual;
  return chip.instructions.has(
      {sources.back().isScalar ? getScalarForm(mnemonic) : mnemonic, type});
}

Id RecipeBuilder::add(Step step) {
  step.value.dims |= step.value.isScalar ? 0 : unitDims;
  auto describe = [](const Step &s) {
    return std::tie(s.kind, s.value.type, s.value.dims, s.value.isScalar,
                    s.value.integer, s.real, s.operands, s.opcode.mnemonic,
                    s.opcode.comparison, s.opcode.rounding, s.opcode.reduction);
  };
  auto equal = llvm::find_if(recipe.steps, [&](const Step &other) {
    return step.kind != Kind::Source && describe(other) == describe(step);
  });
  if (equal != recipe.steps.end())
    return equal - recipe.steps.begin();
  recipe.steps.push_back(std::move(step));
  return recipe.steps.size() - 1;
}

Id RecipeBuilder::addInstruction(const VectorOpcode &opcode,
                                 llvm::ArrayRef<Id> operands,
                                 ElementKind result) {
  uint32_t dims = 0;
  for (Id operand : operands)
    dims |= get(operand).dims;
  return add(
      {Kind::Instruction,
       {result, opcode.mnemonic == Reduce ? operation.result.dims : dims},
       llvm::to_vector<3>(operands),
       opcode});
}

Id RecipeBuilder::giveUp(Id any) {
  hasGivenUp = true;
  return any;
}

Id RecipeBuilder::getConstant(ElementKind type, double value) {
  return add(
      {.kind = Kind::Constant,
       .value = {.type = type,
                 .isScalar = true,
                 .isConstant = true,
                 .integer = isFloat(type) ? 0 : static_cast<int64_t>(value)},
       .real = value});
}

Id RecipeBuilder::spread(Id value, uint32_t dims) {
  if (get(value).isScalar)
    value = lower({Fill}, {value}, getType(value));
  if ((get(value).dims & dims) == dims)
    return value;
  // A fill can take the larger shape at once.
  Step step = recipe.steps[value];
  if (step.kind != Kind::Instruction || step.opcode.mnemonic != Fill)
    step = {Kind::Copy, get(value), {value}};
  step.value.dims |= dims;
  return add(std::move(step));
}

Id RecipeBuilder::reinterpret(Id value, ElementKind type) {
  VectorValue result = get(value);
  return std::exchange(result.type, type) == type
             ? value
             : add({Kind::Reinterpret, result, {value}});
}

Id RecipeBuilder::applyConstant(Mnemonic mnemonic, Id a, double b) {
  if (b == 0 && llvm::is_contained({Shl, Shr, ShrU}, mnemonic))
    return a;
  return apply(mnemonic, a, getConstant(getType(a), b));
}

Id RecipeBuilder::compare(Comparison comparison, Id a, Id b) {
  return lower({Compare, comparison}, {a, b}, ElementKind::I1);
}

Id RecipeBuilder::cast(Id value, ElementKind type,
                       std::optional<Rounding> rounding) {
  VectorValue from = get(value);
  if (from.type == type && !rounding)
    return value;
  bool widens = isFloat(from.type) == isFloat(type) &&
                getBitSize(from.type) < getBitSize(type);
  bool foldsToFloat = from.isConstant && !isFloat(from.type) && isFloat(type);
  if (!from.isScalar || rounding || from.type == ElementKind::I1 ||
      !(widens || foldsToFloat))
    return lower({.mnemonic = Cast, .rounding = rounding}, {value}, type);
  from.type = type;
  return add({Kind::Instruction, from, {value}, {Cast}});
}

Id RecipeBuilder::lower(const VectorOpcode &opcode,
                        llvm::SmallVector<Id, 3> operands, ElementKind result) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (hasGivenUp || depth > kMaxDepth)
    return giveUp(operands.back());
  if (opcode.mnemonic != Fill)
    operands[0] = spread(operands[0]);
  auto values = llvm::map_to_vector(operands, [&](Id id) { return get(id); });
  return isInstruction(chip, opcode, values, result)
             ? addInstruction(opcode, operands, result)
             : expand(opcode, operands, result);
}

Id RecipeBuilder::expand(const VectorOpcode &opcode,
                         llvm::ArrayRef<Id> operands, ElementKind result) {
  Id a = operands.front(), b = operands.back();
  Mnemonic mnemonic = opcode.mnemonic;
  if (mnemonic == Cast)
    return expandCast(a, result, opcode.rounding);
  if (mnemonic == Fill)
    return expandFill(a);
  if (mnemonic == Select)
    return expandSelect(a, operands[1], b);
  if (isFloat(getType(a)))
    return expandFloat(opcode, operands, result);
  switch (mnemonic) {
  case And:
  case Or:
  case Xor:
  case Not:
    return expandBitwise(mnemonic, operands);
  case Shl:
  case Shr:
  case ShrU:
    return expandShift(mnemonic, a, b);
  case Compare:
    return expandComparison(opcode.comparison, a, b);
  case Div:
    return expandDivision(a, b);
  case Abs:
    return apply(Max, a, applyConstant(Mul, a, -1));
  case Reduce:
    return opcode.reduction == Reduction::Add
               ? expandSum(a)
               : expandExtremum(opcode.reduction, a);
  default:
    return getType(a) == ElementKind::I64 ? expandWide(mnemonic, a, b)
                                          : giveUp(a);
  }
}

/// Makes the last step write the target, and drops those that it does not need.
void RecipeBuilder::finish(Id result) {
  auto getStored = [&](Id id) {
    while (recipe.steps[id].kind == Kind::Reinterpret && !get(id).isScalar)
      id = recipe.steps[id].operands[0];
    return id;
  };
  result = spread(result);
  const Step &stored = recipe.steps[getStored(result)];
  bool spansTarget = stored.value.dims == (operation.result.dims | unitDims);
  bool broadcasts =
      (stored.kind == Kind::Instruction && stored.opcode.mnemonic != Reduce) ||
      stored.kind == Kind::Copy;
  if (operation.result.isLooseColumn)
    result = add({Kind::Move, get(result), {result}});
  else if (stored.kind == Kind::Source || !(spansTarget || broadcasts))
    result = add({Kind::Copy, get(result), {result}});
  recipe.steps[getStored(result)].isResult = true;
  std::vector<bool> isNeeded(recipe.steps.size());
  for (Id id : llvm::reverse(llvm::seq<Id>(recipe.steps.size()))) {
    Step &step = recipe.steps[id];
    step.isDead = !isNeeded[id] && !step.isResult;
    for (Id operand : step.operands)
      isNeeded[operand] = isNeeded[operand] || !step.isDead;
  }
}

void RecipeBuilder::assignSlots() {
  std::vector<Step> &steps = recipe.steps;
  // For each step, the one that wrote its buffer, and that buffer's last
  // reader.
  std::vector<Id> writers, lastReaders(steps.size());
  for (auto [id, step] : llvm::enumerate(steps)) {
    writers.push_back(step.kind == Kind::Reinterpret ? writers[step.operands[0]]
                                                     : id);
    for (Id operand : step.operands)
      if (!step.isDead)
        lastReaders[writers[operand]] = id;
  }
  llvm::SmallVector<Id> occupants;
  for (auto [id, step] : llvm::enumerate(steps)) {
    if (step.isDead || step.isResult || step.value.isScalar ||
        step.kind == Kind::Source || step.kind == Kind::Reinterpret)
      continue;
    // An elementwise instruction may write over an operand of its own layout.
    bool worksInPlace =
        step.kind == Kind::Instruction && step.opcode.mnemonic != Reduce;
    Id *free = llvm::find_if(occupants, [&](Id other) {
      return get(other).dims == step.value.dims &&
             (lastReaders[other] < id ||
              (lastReaders[other] == id && worksInPlace &&
               getBitSize(getType(other)) == getBitSize(step.value.type)));
    });
    step.slot = free - occupants.begin();
    (free == occupants.end() ? occupants.emplace_back() : *free) = id;
  }
}

std::optional<Recipe> RecipeBuilder::run() {
  llvm::SmallVector<Id, 3> operands;
  for (const VectorValue &source : operation.sources)
    operands.push_back(add({Kind::Source, source}));
  for (Id &operand : operands)
    if (get(operand).isLooseColumn)
      operand =
          add({Kind::Move, {getType(operand), get(operand).dims}, {operand}});
  Id result = lower(operation.opcode, operands, operation.result.type);
  if (!hasGivenUp)
    finish(result);
  if (hasGivenUp)
    return std::nullopt;
  assignSlots();
  return std::move(recipe);
}

std::optional<Recipe> findRecipe(const VectorOperation &operation,
                                 const Chip &chip) {
  if (RecipeBuilder::isInstruction(chip, operation.opcode, operation.sources,
                                   operation.result.type))
    return std::nullopt;
  return RecipeBuilder(operation, chip).run();
}

} // namespace mlir::ascend
