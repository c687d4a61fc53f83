// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the results of a linalg op their own ops, where they need their own
// loops.

#include "Import.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

/// The steps of the body that `result` needs; nothing if it reads another
/// result.
static std::optional<SetVector<Value>> findSources(linalg::LinalgOp op,
                                                   unsigned result) {
  SetVector<Value> sources;
  sources.insert(op.getBlock()->getTerminator()->getOperand(result));
  for (size_t index = 0; index < sources.size(); ++index)
    if (Operation *step = sources[index].getDefiningOp();
        step && step->getBlock() == op.getBlock())
      sources.insert_range(step->getOperands());
  for (auto [other, carried] : llvm::enumerate(op.getRegionOutputArgs()))
    if (other != result && sources.contains(carried))
      return std::nullopt;
  return sources;
}

static linalg::LinalgOp cloneForResult(linalg::LinalgOp op, unsigned result,
                                       const SetVector<Value> &sources) {
  OpBuilder builder(op);
  OpOperand *init = op.getDpsInitOperand(result);
  // The other destinations may be all that gives a loop its size.
  SmallVector<OpOperand *> operands = llvm::filter_to_vector(
      llvm::make_pointer_range(op->getOpOperands()),
      [&](OpOperand *operand) { return operand != init; });
  operands.push_back(init);
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (OpOperand *operand : operands) {
    Value value = operand->get();
    if (operand != init && op.isDpsInit(operand))
      value = tensor::EmptyOp::create(builder, op.getLoc(), getShape(value),
                                      getElementTypeOrSelf(value));
    values.push_back(value);
    maps.push_back(op.getMatchingIndexingMap(operand));
  }
  auto iterators =
      llvm::map_to_vector(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
        return maps.back().isFunctionOfDim(loop)
                   ? utils::IteratorType::parallel
                   : utils::IteratorType::reduction;
      });
  return linalg::GenericOp::create(
      builder, op.getLoc(), init->get().getType(), ArrayRef(values).drop_back(),
      init->get(), maps, iterators,
      [&](OpBuilder &inner, Location loc, ValueRange arguments) {
        IRMapping mapping;
        for (auto [operand, argument] : llvm::zip_equal(operands, arguments))
          mapping.map(op.getMatchingBlockArgument(operand), argument);
        for (Operation &step : op.getBlock()->without_terminator())
          if (llvm::any_of(step.getResults(), [&](Value value) {
                return sources.contains(value);
              }))
            inner.clone(step, mapping);
        linalg::YieldOp::create(inner, loc,
                                mapping.lookupOrDefault(sources.front()));
      });
}

SmallVector<linalg::LinalgOp> splitResults(linalg::LinalgOp op) {
  if (op->getNumResults() < 2 ||
      llvm::all_equal(
          ArrayRef(op.getIndexingMapsArray()).take_back(op->getNumResults())) ||
      llvm::any_of(*op.getBlock(),
                   [](Operation &step) { return step.getNumRegions(); }))
    return {};
  SmallVector<SetVector<Value>> sources;
  for (unsigned result : llvm::seq(op->getNumResults())) {
    std::optional<SetVector<Value>> own = findSources(op, result);
    if (!own)
      return {};
    sources.push_back(std::move(*own));
  }
  SmallVector<linalg::LinalgOp> parts;
  for (OpResult result : op->getResults()) {
    parts.push_back(cloneForResult(op, result.getResultNumber(),
                                   sources[result.getResultNumber()]));
    result.replaceAllUsesWith(parts.back()->getResult(0));
  }
  return parts;
}

} // namespace mlir::ascend
