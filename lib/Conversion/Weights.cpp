// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the work that depends on weights alone.

#include "Stages.h"
#include "ascend/Analysis/TensorOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

static constexpr StringLiteral kSetup = AscendDialect::kSetupAttr;

bool isWeight(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op) {
    auto argument = cast<BlockArgument>(value);
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function && argument.getOwner()->isEntryBlock() &&
           function.getArgAttr(argument.getArgNumber(),
                               AscendDialect::kWeightAttr);
  }
  if (isa<bufferization::ToTensorOp>(op))
    return op->getOperand(0).getDefiningOp<memref::GetGlobalOp>() != nullptr;
  return op->hasAttr(kSetup) || op->hasTrait<OpTrait::ConstantLike>() ||
         isa<tensor::EmptyOp, RankOp, ml_program::GlobalLoadOp,
             ml_program::GlobalLoadConstOp>(op);
}

bool hasOwnData(Value weight) {
  while (weight.getDefiningOp() &&
         (isReshape(weight.getDefiningOp()) || isCopy(weight.getDefiningOp())))
    weight = weight.getDefiningOp()->getOperand(0);
  DenseResourceElementsAttr resource;
  return !getSplatValue(weight) &&
         !(matchPattern(weight, m_Constant(&resource)) &&
           resource.getData().empty());
}

static SetVector<Value> getAllOperands(Operation *op) {
  SetVector<Value> operands(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  return operands;
}

static bool isComputation(Operation *op) {
  return isa<linalg::LinalgDialect, tensor::TensorDialect, arith::ArithDialect,
             affine::AffineDialect, AscendDialect>(op->getDialect()) &&
         op->getNumOperands() && op->getNumResults() &&
         isMemoryEffectFree(op) && !isa<MemRefType>(op->getResult(0).getType());
}

/// What a function returns is its work, even if the inputs are constants, as in
/// a test driver: the op that gives it, and the products that lead there.
static DenseSet<Operation *> findWorkOnConstants(ArrayRef<Operation *> others) {
  DenseSet<Operation *> work;
  SetVector<Operation *> sources;
  for (Operation *user : others) {
    for (Value operand : user->getOperands()) {
      Operation *op = operand.getDefiningOp();
      for (; op && op->hasAttr(kSetup) && isa<TensorType>(operand.getType());
           op = op->getOperand(0).getDefiningOp()) {
        work.insert(op);
        sources.insert(op);
        if (!isReshape(op))
          break;
      }
    }
  }
  for (size_t index = 0; index < sources.size(); ++index) {
    if (sources[index]
            ->walk([](Operation *op) {
              return countMacs(op) ? WalkResult::interrupt()
                                   : WalkResult::advance();
            })
            .wasInterrupted())
      work.insert(sources[index]);
    for (Value operand : getAllOperands(sources[index]))
      if (Operation *op = operand.getDefiningOp(); op && op->hasAttr(kSetup))
        sources.insert(op);
  }
  return work;
}

void markSetup(func::FuncOp function) {
  SmallVector<Operation *> computations, exits;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<func::ReturnOp, func::CallOp>(op))
      exits.push_back(op);
    if (!op->getDialect() || !isComputation(op))
      return isa<LaunchOp>(op) ? WalkResult::skip() : WalkResult::advance();
    computations.push_back(op);
    return WalkResult::skip();
  });
  auto mark = [&](const DenseSet<Operation *> &excluded) {
    for (Operation *op : computations) {
      if (!excluded.contains(op) && llvm::all_of(getAllOperands(op), isWeight))
        op->setAttr(kSetup, UnitAttr::get(op->getContext()));
      else
        op->removeAttr(kSetup);
    }
  };
  mark({});
  if (DenseSet<Operation *> work = findWorkOnConstants(exits); !work.empty())
    mark(work);
}

} // namespace mlir::ascend
