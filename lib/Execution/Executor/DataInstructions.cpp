// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the instructions compute whose course depends on their data.

#include "Analysis/Translate/ValueLowering.h"
#include "Execution/Data/Elements.h"
#include "Instructions.h"
#include "Sim/Program/Walker.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

llvm::Expected<std::vector<int64_t>> readOffsets(const Tile &offsets,
                                                 int64_t length, int64_t size,
                                                 bool areDistinct) {
  std::vector<int64_t> all;
  for (int64_t index = 0; index < offsets.size(); ++index) {
    if (offsets.poison[index])
      return makeError("an offset comes from memory that was never written");
    int64_t offset =
        all.emplace_back(loadInteger(offsets.element, offsets.at(index)));
    if (!sim::isInBounds(offset, length, size))
      return makeError("{0} elements at offset {1} lie outside a table of {2}",
                       length, offset, size);
  }
  std::vector<int64_t> sorted = areDistinct ? all : std::vector<int64_t>();
  llvm::sort(sorted);
  auto overlap =
      std::adjacent_find(sorted.begin(), sorted.end(),
                         [&](int64_t a, int64_t b) { return b - a < length; });
  if (overlap != sorted.end())
    return makeError(
        "two of the offsets store to element {0}, in no known order",
        overlap[1]);
  return all;
}

/// Sorts each `run` of records by the score in their low bytes.
static Tile sortRecords(const Tile &records, ElementKind score, int64_t run) {
  auto order = llvm::to_vector(llvm::seq(records.size()));
  auto getKey = [&](int64_t index) {
    double value = loadReal(score, records.at(index));
    return std::pair(index / run, std::isnan(value) ? -INFINITY : -value);
  };
  llvm::stable_sort(
      order, [&](int64_t a, int64_t b) { return getKey(a) < getKey(b); });
  Tile sorted(records.shape, records.element);
  for (auto [place, index] : llvm::enumerate(order))
    sorted.copyElement(static_cast<int64_t>(place), records, index);
  // One undefined score can displace all the others.
  for (int64_t first = 0; first < sorted.size(); first += run) {
    auto poisons = MutableArrayRef(sorted.poison).slice(first).take_front(run);
    llvm::fill(poisons, Poison(*llvm::max_element(poisons)));
  }
  return sorted;
}

static Tile runSort(const Operands &operands) {
  const Tile &scores = operands.get(0), &indices = operands.get(1);
  Tile records(operands.shape, operands.element);
  for (int64_t index = 0; index < records.size(); ++index) {
    std::copy_n(scores.at(index), scores.elementBytes, records.at(index));
    std::copy_n(indices.at(index), indices.elementBytes,
                records.at(index) + indices.elementBytes);
    records.poison[index] =
        std::max(scores.poison[index], indices.poison[index]);
  }
  return sortRecords(records, scores.element, kSortRun);
}

static llvm::Expected<Tile> runMerge(VMergeOp op, const Operands &operands) {
  Tile records(operands.shape, operands.element);
  ElementKind score = getElementKind(op.getScore());
  int64_t next = 0;
  for (OpOperand &operand : op.getListsMutable()) {
    const Tile &list = operands.get(operand);
    for (int64_t index = 0; index < list.size(); ++index) {
      if (index && !list.poison[index] &&
          loadReal(score, list.at(index)) > loadReal(score, list.at(index - 1)))
        return makeError("list {0} is not sorted: its record {1} has a larger "
                         "score than the one before",
                         operand.getOperandNumber(), index);
      records.copyElement(next++, list, index);
    }
  }
  return sortRecords(records, score, records.size());
}

llvm::Expected<Tile> runPermutingOp(Operation *op, const Operands &operands) {
  if (isa<VSortOp>(op))
    return runSort(operands);
  if (auto merge = dyn_cast<VMergeOp>(op))
    return runMerge(merge, operands);
  bool gathers = isa<VGatherOp>(op);
  const Tile &source = operands.get(0);
  Tile result =
      gathers ? Tile(operands.shape, operands.element) : operands.get(2);
  auto offsets =
      readOffsets(operands.get(1), 1, (gathers ? source : result).size(),
                  /*areDistinct=*/!gathers);
  if (!offsets)
    return offsets.takeError();
  for (auto [index, offset] :
       llvm::zip(llvm::seq(std::ssize(*offsets)), *offsets))
    result.copyElement(gathers ? index : offset, source,
                       gathers ? offset : index);
  return result;
}

llvm::Expected<int64_t> runScalarOp(Operation *op, ArrayRef<int64_t> operands) {
  SmallVector<Attribute, 3> constants;
  for (auto [type, bits] : llvm::zip_equal(op->getOperandTypes(), operands)) {
    APInt value =
        APInt(64, bits, /*isSigned=*/true)
            .sextOrTrunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
    auto real = dyn_cast<FloatType>(type);
    constants.push_back(
        real ? Attribute(FloatAttr::get(
                   type, APFloat(real.getFloatSemantics(), value)))
             : IntegerAttr::get(type, value));
  }
  Attribute result = evaluateScalarOp(op, constants);
  if (auto real = dyn_cast_or_null<FloatAttr>(result))
    return real.getValue().bitcastToAPInt().getSExtValue();
  if (auto integer = dyn_cast_or_null<IntegerAttr>(result))
    return integer.getType().isInteger(1) ? integer.getValue().getBoolValue()
                                          : integer.getValue().getSExtValue();
  return makeError("{0} has no defined result for {1}", op->getName(),
                   llvm::make_range(constants.begin(), constants.end()));
}

} // namespace mlir::ascend
