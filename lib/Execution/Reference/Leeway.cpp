// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where a right kernel may round more than the source's types say.

#include "Analysis/TensorOps.h"
#include "ErrorRules.h"
#include "Rounding.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::ascend {

/// The value whose elements `value` holds, across the border of a body or a
/// view; null if an op computes it.
static Value stepBack(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loops = dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp());
    return loops ? loops.getMatchingOpOperand(argument)->get() : nullptr;
  }
  Operation *op = value.getDefiningOp();
  if (auto loops = dyn_cast<linalg::LinalgOp>(op))
    return loops.getBlock()->getTerminator()->getOperand(
        cast<OpResult>(value).getResultNumber());
  return isView(op) || isa<tensor::ExtractSliceOp, tensor::InsertSliceOp,
                           tensor::CastOp>(op)
             ? op->getOperand(0)
             : nullptr;
}

/// Whether `value` comes from one that `matches`, through nothing but `Ops`.
template <typename... Ops>
static bool comesFrom(Value value, function_ref<bool(Value)> matches) {
  constexpr size_t mostSteps = 64;
  SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < std::min(values.size(), mostSteps); ++next) {
    value = values[next];
    if (matches(value))
      return true;
    if (Value earlier = stepBack(value))
      values.insert(earlier);
    else if (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp, Ops...>(
                 value.getDefiningOp()))
      values.insert_range(value.getDefiningOp()->getOperands());
  }
  return false;
}

/// The unit of the 16-bit type that `value` was widened from, or 0.
static double findNarrowUnit(Value value) {
  double unit = 0;
  comesFrom(value, [&](Value earlier) {
    Type type = getElementTypeOrSelf(earlier);
    if (type.isF16() || type.isBF16())
      unit = FloatFormat(type).unit;
    return unit > 0;
  });
  return unit;
}

static bool isStoredWeight(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function =
      argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
               : nullptr;
  return function ? function.getArgAttr(argument.getArgNumber(),
                                        AscendDialect::kWeightAttr) != nullptr
                  : isa<TensorType>(value.getType()) &&
                        (matchPattern(value, m_Constant()) ||
                         value.getDefiningOp<bufferization::ToTensorOp>());
}

static bool isSum(Value value) {
  auto loops = value.getDefiningOp<linalg::LinalgOp>();
  return loops && loops.getNumReductionLoops() && loops.getNumDpsInputs() > 1;
}

/// The size along `dim` of the tensor of which a loop has cut `tile`.
static int64_t findWholeSize(Value tile, unsigned dim) {
  int64_t size = getShape(tile)[dim];
  Operation *op = tile.getDefiningOp();
  if (!op || !op->getParentOfType<LoopLikeOpInterface>())
    return size;
  Value whole = isa<tensor::ExtractSliceOp, tensor::PadOp, tensor::CastOp>(op)
                    ? op->getOperand(0)
                    : nullptr;
  return whole && getShape(whole).size() == getShape(tile).size()
             ? std::max(size, findWholeSize(whole, dim))
             : size;
}

double countWholeTerms(linalg::LinalgOp sum) {
  double terms = 1;
  SmallVector<unsigned> reduced;
  sum.getReductionDims(reduced);
  for (unsigned loop : reduced) {
    SmallVector<std::pair<Value, unsigned>> dims;
    sum.mapIterationSpaceDimToAllOperandDims(loop, dims);
    int64_t size = 1;
    for (auto [operand, dim] : dims)
      size = std::max(size, findWholeSize(operand, dim));
    terms *= static_cast<double>(size);
  }

  return terms;
}

double countSummedTerms(Value value) {
  double terms = 0;
  comesFrom<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(
      value, [&](Value earlier) {
        if (!isSum(earlier))
          return false;
        terms = countWholeTerms(earlier.getDefiningOp<linalg::LinalgOp>());
        return true;
      });
  return terms;
}

double findLeeway(Operation *product, const Leeway &leeway) {
  // Of a number that is cut to 10 bits of mantissa.
  constexpr double tenBits = 0x1p-10;
  bool isF32 = product->getResult(0).getType().isF32();
  auto loops = product->getParentOfType<linalg::LinalgOp>();
  double most = 0;
  for (unsigned side : {0, 1}) {
    Value own = product->getOperand(side),
          other = product->getOperand(1 - side);
    if (!loops || !loops.getNumReductionLoops()) {
      if (leeway.scalesInFixpipe && isF32 &&
          comesFrom<arith::SIToFPOp, arith::AddIOp, arith::AddFOp,
                    arith::MaxSIOp, arith::MaximumFOp>(own, isSum))
        most = tenBits;
      continue;
    }
    // Flash attention hands its weights to the Cube unit in the values' type.
    bool isProbability =
        comesFrom<arith::DivFOp, arith::MulFOp, arith::SelectOp>(
            own,
            [](Value value) { return !!value.getDefiningOp<math::ExpOp>(); });
    // A batch norm is folded into the filter before it.
    bool isFilter = !loops.hasOnlyProjectedPermutations() &&
                    comesFrom(other, isStoredWeight);
    most = std::max({most, leeway.hf32 && isF32 ? tenBits : 0,
                     isProbability || isFilter ? findNarrowUnit(other) : 0});
  }
  return most;
}

} // namespace mlir::ascend
