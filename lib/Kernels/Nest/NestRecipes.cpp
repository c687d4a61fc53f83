// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the expansion will make of a nest's nodes.

#include "NestRecipes.h"

namespace mlir::ascend {

SmallVector<int64_t, 4> getRecipeShape(const Nest &nest,
                                       ArrayRef<int64_t> tiles) {
  SmallVector<int64_t, 4> shape(tiles);
  for (int64_t &size :
       MutableArrayRef(shape).take_back(nest.rowLoops).drop_back())
    shape.back() *= std::exchange(size, 1);
  return shape;
}

SmallVector<Recipe, 0> findRecipes(const Nest &nest, NodeId id,
                                   ArrayRef<uint32_t> masks,
                                   ArrayRef<int64_t> shape, const Chip &chip) {
  const Node &node = nest[id];

  auto getDims = [&](uint32_t mask) {
    uint32_t row = nest.getRowMask();
    return (mask & ~row) | (mask & row ? llvm::bit_floor(row) : 0);
  };
  auto describe = [&](NodeId value) {
    auto integer = dyn_cast_or_null<IntegerAttr>(nest[value].attribute);
    bool isConstant = nest[value].kind == NodeKind::Constant;
    return VectorValue{getElementKind(nest[value].type), getDims(masks[value]),
                       nest[value].isScalar(), isConstant,
                       isConstant && integer ? integer.getValue().getSExtValue()
                                             : 0};
  };
  std::optional<Mnemonic> mnemonic = findMnemonic(node.kind);
  if (node.kind == NodeKind::Copy && nest[node.operands[0]].isScalar())
    mnemonic = Mnemonic::Fill;
  SmallVector<Recipe, 0> recipes;
  if (!mnemonic)
    return recipes;
  VectorOperation operation{{*mnemonic},
                            llvm::map_to_vector<3>(node.operands, describe),
                            describe(id),
                            getRecipeShape(nest, shape)};

  auto add = [&] {
    if (std::optional<Recipe> recipe = findRecipe(operation, chip))
      recipes.push_back(std::move(*recipe));
  };
  if (node.kind == NodeKind::Scan)
    operation.sources.assign(2, operation.result);
  if (auto comparison = dyn_cast_or_null<ComparisonAttr>(node.attribute))
    operation.opcode.comparison = comparison.getValue();
  if (auto rounding = dyn_cast_or_null<RoundingAttr>(node.attribute))
    operation.opcode.rounding = rounding.getValue();
  if (auto reduction = dyn_cast_or_null<ReductionAttr>(node.attribute))
    operation.opcode.reduction = reduction.getValue();
  add();
  if (node.kind == NodeKind::Reduce) {
    operation.opcode = {operation.opcode.reduction == Reduction::Add
                            ? Mnemonic::Add
                            : Mnemonic::Max};
    operation.sources.assign(2, operation.result);
    add();
  }
  return recipes;
}

} // namespace mlir::ascend
