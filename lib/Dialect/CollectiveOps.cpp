// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Verifies the ops between cards.

#include "Verification.h"

#include <numeric>

namespace mlir::ascend {

void getCollectiveEffects(
    Operation *collective,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get());
  for (OpOperand &operand : collective->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (operand.getOperandNumber() == 0)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

static std::optional<int64_t> findStatedRanks(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto ranks = op->getAttrOfType<IntegerAttr>(AscendDialect::kRanksAttr))
      return ranks.getValue().getLimitedValue(INT32_MAX);
  return std::nullopt;
}

int64_t countRanks(Operation *function) {
  if (std::optional<int64_t> stated = findStatedRanks(function))
    return *stated;
  int64_t ranks = 1;
  (function->getParentOp() ? function->getParentOp() : function)
      ->walk([&](CollectiveOpInterface op) {
        // Past the limit it only has to stay there.
        if (ranks <= AscendDialect::kMaxRanks)
          ranks = std::lcm(ranks, op.getRanks() * op.getStride());
      });
  return ranks;
}

/// The input is cut along `split`, and the parts that come are joined along
/// `concat`.
static LogicalResult verifyCollective(CollectiveOpInterface op,
                                      std::optional<uint64_t> split = {},
                                      std::optional<uint64_t> concat = {}) {
  uint64_t ranks = op.getRanks(),
           span = llvm::SaturatingMultiply(ranks, op.getStride());
  if (span > AscendDialect::kMaxRanks)
    return op->emitOpError() << "spans " << span << " ranks, and "
                             << AscendDialect::kMaxRanks << " is the most";
  if (std::optional<int64_t> all = findStatedRanks(op); all > 0 && *all % span)
    return op->emitOpError()
           << "has groups of " << ranks << " ranks with stride "
           << op.getStride() << ", which do not divide the module's " << *all
           << " ranks";
  if (op->getParentOfType<LaunchOp>() || op->getParentOfType<KernelOp>())
    return op->emitOpError("runs on a stream of its own, so it must stand "
                           "outside kernels and launches");

  Value input = op.getRead(), output = op.getWritten();
  bool hasResult = op->getNumResults();
  if (op.getKind() != CollectiveKind::Send &&
      (!output || (hasResult && op->getResult(0) != output) ||
       (input && isa<TensorType>(input.getType()) != hasResult)))
    return op->emitOpError("either gives a tensor for a tensor, or writes a "
                           "buffer `into` a buffer");
  for (Value value : {input, output}) {
    if (!value)
      continue;
    if (isa<MemRefType>(value.getType()) &&
        getSpace(value.getType()) != MemorySpace::GM)
      return op->emitOpError() << "works on GM, but has " << value.getType();
    if (!getElementTypeOrSelf(value).isIntOrIndexOrFloat())
      return op->emitOpError()
             << "works on integers and floats, but has " << value.getType();
  }
  if (!input || !output)
    return success();

  if (getElementTypeOrSelf(input) != getElementTypeOrSelf(output))
    return op->emitOpError()
           << "takes " << getElementTypeOrSelf(input) << " but gives "
           << getElementTypeOrSelf(output) << "; convert before or after it";
  auto shape = llvm::to_vector(getShape(input));
  for (std::optional<uint64_t> axis : {split, concat})
    if (axis >= shape.size())
      return op->emitOpError() << "has axis " << *axis << ", but its input has "
                               << shape.size() << " dimensions";
  if (split && shape[*split] % ranks)
    return op->emitOpError()
           << "splits axis " << *split << " of size " << shape[*split]
           << ", which " << ranks << " ranks do not divide; pad it to "
           << llvm::alignTo(shape[*split], ranks);
  if (split)
    shape[*split] /= ranks;
  if (concat)
    shape[*concat] = std::min<uint64_t>(
        llvm::SaturatingMultiply<uint64_t>(shape[*concat], ranks), INT64_MAX);
  return verifyShape(op, "result", getShape(output), shape);
}

LogicalResult AllReduceOp::verify() { return verifyCollective(*this); }
LogicalResult AllGatherOp::verify() {
  return verifyCollective(*this, {}, getAxis());
}
LogicalResult ReduceScatterOp::verify() {
  return verifyCollective(*this, getAxis());
}
LogicalResult AllToAllOp::verify() {
  return verifyCollective(*this, getSplitAxis(), getConcatAxis());
}
LogicalResult SendOp::verify() { return verifyCollective(*this); }
LogicalResult ReceiveOp::verify() { return verifyCollective(*this); }

LogicalResult BroadcastOp::verify() {
  if (getRoot() >= getRanks())
    return emitOpError() << "has root " << getRoot()
                         << ", but its group has places 0 to "
                         << getRanks() - 1;
  return verifyCollective(*this);
}

} // namespace mlir::ascend
