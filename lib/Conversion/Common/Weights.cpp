// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the work that depends on weights alone.

#include "Weights.h"
#include "Analysis/TensorOps.h"
#include "LoweringStep.h"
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
  if (isa<bufferization::ToTensorOp>(op)) {
    auto load = op->getOperand(0).getDefiningOp<memref::GetGlobalOp>();
    auto global = load ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                             op, load.getNameAttr())
                       : nullptr;
    return global && global.getConstant();
  }
  if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op)) {
    auto global = SymbolTable::lookupNearestSymbolFrom<ml_program::GlobalOp>(
        op, load.getGlobal());
    return global && !global.getIsMutable();
  }
  return op->hasAttr(kSetup) || op->hasTrait<OpTrait::ConstantLike>() ||
         isa<tensor::EmptyOp, RankOp, ml_program::GlobalLoadConstOp>(op);
}

bool holdsWeights(Value buffer) {
  while (Operation *op = buffer.getDefiningOp()) {
    if (auto load = dyn_cast<memref::GetGlobalOp>(op))
      return SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                 op, load.getNameAttr())
          .getConstant();
    if (isWeight(buffer))
      return !isa<tensor::EmptyOp>(op);
    // What is prepared from weights is written by a launch of the set-up.
    if (!op->getNumOperands())
      return llvm::any_of(op->getUsers(), [](Operation *user) {
        auto launch = user->getParentOfType<LaunchOp>();
        return launch && launch->hasAttr(kSetup);
      });
    if (!isa<bufferization::ToBufferOp, bufferization::ToTensorOp,
             ViewLikeOpInterface, tensor::ExtractSliceOp>(op) &&
        !isReshape(op))
      return false;
    buffer = op->getOperand(0);
  }
  return isWeight(buffer);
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

namespace {
/// The size of a tensor that the model stores.
struct Stored {
  double bits = 0;
  Type element;
  /// It may be several narrower integers in each element.
  bool mayBePacked = false;

  static Stored get(Value value);
};
} // namespace

/// A bias or a scale, whose wider copy takes no memory to speak of.
static bool isShortVector(Value tensor) {
  constexpr int64_t mostChannels = 1 << 16;
  ArrayRef<int64_t> shape = getShape(tensor);
  return llvm::count_if(shape, [](int64_t size) { return size > 1; }) <= 1 &&
         computeProduct(shape) <= mostChannels;
}

Stored Stored::get(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape() || !type.getElementType().isIntOrFloat())
    return {};
  return {llvm::product_of(type.getShape(), 1.0) *
              type.getElementTypeBitWidth(),
          type.getElementType(),
          type.getElementType().isInteger() && !isShortVector(value)};
}

/// Whether `value`, made from `source`, takes more memory for its type's sake.
static bool isWidened(Value value, const Stored &source) {
  Stored own = Stored::get(value);
  if (!source.element || own.bits <= source.bits || isShortVector(value))
    return false;
  return own.element.getIntOrFloatBitWidth() >
             source.element.getIntOrFloatBitWidth() ||
         (source.mayBePacked && own.element != source.element);
}

/// The set-up that would leave a weight in memory in a wider type than the
/// model stores it in, as dequantising does.
static DenseSet<Operation *> findWidening(ArrayRef<Operation *> computations) {
  // For each value, the largest stored tensor that it is made from.
  DenseMap<Value, Stored> sources;
  auto getSource = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (op && (op->hasAttr(kSetup) || isa<tensor::EmptyOp>(op)))
      return sources.lookup(value);
    // A splat of floats is a fill, but one of bytes stands for real weights.
    return getSplatValue(value) && !isByteMatrix(value) ? Stored()
                                                        : Stored::get(value);
  };

  for (Operation *op : computations) {
    if (!op->hasAttr(kSetup))
      continue;
    Stored largest;
    for (Value operand : getAllOperands(op))
      if (Stored source = getSource(operand); source.bits > largest.bits)
        largest = source;
    for (Value result : op->getResults())
      sources[result] = largest;
  }
  // What is narrowed again before it is kept, as in folding a batch norm,
  // stays.
  DenseSet<Operation *> widening;
  auto needsWide = [&](Operation *user, const Stored &source) {
    if (Operation *statement = user->getParentOfType<linalg::LinalgOp>())
      user = statement;
    if (user->hasAttr(kSetup))
      return widening.contains(user);
    // Bits are a mask, unless they become the factors of a product.
    return !source.element.isInteger(1) ||
           (countMacs(user) && !isa<AttentionOp>(user));
  };
  for (Operation *op : llvm::reverse(computations))
    for (Value result : op->getResults())
      if (Stored source = sources.lookup(result);
          isWidened(result, source) &&
          llvm::any_of(result.getUsers(), [&](Operation *user) {
            return needsWide(user, source);
          }))
        widening.insert(op);
  return widening;
}

void markSetup(func::FuncOp function) {
  SmallVector<Operation *> computations, exits;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<func::ReturnOp, func::CallOp, ml_program::GlobalStoreOp>(op))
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
  DenseSet<Operation *> work = findWorkOnConstants(exits);
  work.insert_range(findWidening(computations));
  if (!work.empty())
    mark(work);
}

#define GEN_PASS_DEF_ASCENDMARKSETUPPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendMarkSetupPass
    : WithOptions<impl::AscendMarkSetupPassBase<AscendMarkSetupPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    markSetup(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
