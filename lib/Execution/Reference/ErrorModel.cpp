// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites a function so that it computes its results in f64, with their
// errors.

#include "ErrorModel.h"
#include "Rounding.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static Value createEmpty(ImplicitLocOpBuilder &builder, Value like,
                         Type element) {
  return tensor::EmptyOp::create(
      builder, tensor::getMixedSizes(builder, builder.getLoc(), like), element);
}

/// An elementwise generic on tensors of one shape.
static Value createMap(ImplicitLocOpBuilder &builder, ValueRange inputs,
                       Type element, function_ref<Value(ValueRange)> body) {
  Value init = createEmpty(builder, inputs[0], element);
  int64_t rank = cast<ShapedType>(init.getType()).getRank();
  return linalg::GenericOp::create(
             builder, init.getType(), inputs, init,
             SmallVector<AffineMap>(inputs.size() + 1,
                                    builder.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &, Location, ValueRange elements) {
               linalg::YieldOp::create(builder, body(elements.drop_back()));
             })
      .getResult(0);
}

void ErrorModel::mark(int64_t position, Value condition) {
  Value side =
      arith::IndexCastUIOp::create(builder, builder.getIndexType(), condition);
  Value at = arith::AddIOp::create(
      builder, side, arith::ConstantIndexOp::create(builder, position));
  memref::StoreOp::create(builder, arith::ConstantIntOp::create(builder, 1, 8),
                          marks, at);
}

void ErrorModel::observe(Operation *choice, Value side) {
  mark(2 * choices.try_emplace(choice, choices.size() + 1).first->second, side);
}

Value ErrorModel::convert(Value value, Type element) {
  Type from = getElementTypeOrSelf(value);
  if (from == element || !isa<FloatType>(from) ||
      isa<MemRefType>(value.getType()))
    return value;
  auto convertScalar = [&](ValueRange scalar) {
    return convertScalarToDtype(builder, builder.getLoc(), scalar[0], element,
                                /*isUnsignedCast=*/false);
  };
  return isa<RankedTensorType>(value.getType())
             ? createMap(builder, value, element, convertScalar)
             : convertScalar(value);
}

Value ErrorModel::fill(Value like, double number) {
  Value scalar = rules.getConstant(number);
  if (!isa<RankedTensorType>(like.getType()))
    return scalar;
  return linalg::FillOp::create(builder, scalar,
                                createEmpty(builder, like, scalar.getType()))
      .getResult(0);
}

Value ErrorModel::getVariance(Tracked own) {
  return own.variance ? own.variance : fill(own.value, 0);
}

SmallVector<Value> ErrorModel::flatten(ValueRange values) {
  auto flat =
      llvm::map_to_vector<6>(values, [&](Value v) { return get(v).value; });
  for (Value value : values)
    flat.push_back(getVariance(get(value)));
  return flat;
}

void ErrorModel::bindFlat(ValueRange values, ValueRange flat) {
  for (auto [index, value] : llvm::enumerate(values))
    tracked[value] = {flat[index], flat[values.size() + index]};
}

void ErrorModel::followScalars(Operation *op, bool isTerm) {
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return get(v); });
  for (auto [result, own] :
       llvm::zip_equal(op->getResults(), rules.apply(op, operands, isTerm)))
    tracked[result] = own;
}

namespace {
/// A result of a reduction that adds up floats.
struct Sum {
  /// The addition, and the casts between it and the carried value.
  SmallVector<Operation *, 3> steps;
  Value term;
};
} // namespace

static std::optional<Sum> matchSum(linalg::GenericOp op, unsigned number) {
  Sum sum;
  Value value = op.getRegionOutputArgs()[number];
  while (op.getNumReductionLoops() && value.hasOneUse()) {
    OpOperand &use = *value.use_begin();
    Operation *user = use.getOwner();
    if (isa<linalg::YieldOp>(user))
      return sum.term && use.getOperandNumber() == number ? std::optional(sum)
                                                          : std::nullopt;
    if (isa<arith::AddFOp>(user) && !sum.term)
      sum.term = user->getOperand(1 - use.getOperandNumber());
    else if (!isa<arith::ExtFOp, arith::TruncFOp>(user))
      break;
    sum.steps.push_back(user);
    value = user->getResult(0);
  }
  return std::nullopt;
}

/// Moves innermost the loop along which most operands lie in a row, which is
/// several times faster.
static void orderLoops(linalg::GenericOp op) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto rate = [&](unsigned loop) {
    constexpr int64_t worthwhile = 8;
    auto isInRow = [&](AffineMap map) {
      return map.getResults().empty() ||
             llvm::none_of(map.getResults().drop_back(), [&](AffineExpr index) {
               return index.isFunctionOfDim(loop);
             });
    };
    return std::tuple(sizes[loop] >= worthwhile,
                      llvm::count_if(op.getIndexingMapsArray(), isInRow),
                      sizes[loop]);
  };
  auto order = llvm::to_vector(llvm::seq(op.getNumLoops()));
  auto *best = llvm::max_element(
      order, [&](unsigned a, unsigned b) { return rate(a) < rate(b); });
  std::rotate(best, best + 1, order.end());
  IRRewriter rewriter(op.getContext());
  (void)linalg::interchangeGenericOp(rewriter, op, order);
}

/// Writes the copy of a generic, whose operands come with their variances.
class ErrorModel::GenericWriter {
public:
  GenericWriter(ErrorModel &model, linalg::GenericOp op)
      : model(model), op(op) {
    for (auto [number, init] : llvm::enumerate(op.getOutputs()))
      results.push_back(
          {matchSum(op, number),
           model.get(init).variance && !init.getDefiningOp<tensor::EmptyOp>()});
  }

  void run();

private:
  struct Result {
    std::optional<Sum> sum;
    bool hasVariance = false;
    /// Where its parts start among the copy's results.
    size_t first = 0;
  };

  bool isStepOfSum(Operation *step) const {
    return llvm::any_of(results, [&](const Result &result) {
      return result.sum && llvm::is_contained(result.sum->steps, step);
    });
  }
  linalg::GenericOp createCopy();
  void writeBody(ValueRange elements);
  Value countTerms(linalg::LinalgOp copy);

  ErrorModel &model;
  ImplicitLocOpBuilder &builder = model.builder;
  linalg::GenericOp op;
  SmallVector<Result, 1> results;
  /// No result has turned out to need a variance that the copy lacks.
  bool isSettled = false;
};

void ErrorModel::GenericWriter::writeBody(ValueRange elements) {
  for (auto [argument, input] :
       llvm::zip_equal(op.getRegionInputArgs(), op.getInputs())) {
    bool isExact = !model.get(input).variance;
    model.tracked[argument] = {elements[0], isExact ? nullptr : elements[1]};
    elements = elements.drop_front(isExact ? 1 : 2);
  }
  for (auto [argument, result] :
       llvm::zip_equal(op.getRegionOutputArgs(), results))
    model.tracked[argument] = {elements[result.first],
                               result.hasVariance ? elements[result.first + 1]
                                                  : nullptr};
  for (Operation &step : op.getBody()->without_terminator()) {
    if (isa<arith::MulFOp>(step) && step.hasOneUse() &&
        isStepOfSum(*step.user_begin()))
      model.followScalars(&step, /*isTerm=*/true);
    else if (!isStepOfSum(&step))
      model.follow(&step);
  }
  SmallVector<Value> yielded;
  for (auto [value, result] :
       llvm::zip_equal(op.getBody()->getTerminator()->getOperands(), results)) {
    if (result.sum) {
      yielded.append(model.rules.addTerm(
          elements.slice(result.first, ErrorRules::kSumParts),
          model.get(result.sum->term)));
      continue;
    }
    Tracked own = model.get(value);
    yielded.push_back(own.value);
    if (result.hasVariance)
      yielded.push_back(model.rules.getVariance(own));
    else if (own.variance)
      std::tie(result.hasVariance, isSettled) = std::pair(true, false);
  }
  linalg::YieldOp::create(builder, yielded);
}

linalg::GenericOp ErrorModel::GenericWriter::createCopy() {
  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Tracked own = model.get(input->get());
    inputs.push_back(own.value);
    inputs.append(own.variance ? 1 : 0, own.variance);
    maps.resize(inputs.size(), op.getMatchingIndexingMap(input));
  }
  for (auto [init, result] :
       llvm::zip_equal(op.getDpsInitsMutable(), results)) {
    Tracked own = model.get(init.get());
    result.first = inits.size();
    inits.push_back(own.value);
    if (result.sum || result.hasVariance)
      inits.push_back(model.getVariance(own));
    while (result.sum && inits.size() < result.first + ErrorRules::kSumParts)
      inits.push_back(model.fill(own.value, 0));
    maps.resize(inputs.size() + inits.size(), op.getMatchingIndexingMap(&init));
  }
  isSettled = true;
  return linalg::GenericOp::create(
      builder, ValueRange(inits).getTypes(), inputs, inits, maps,
      op.getIteratorTypesArray(),
      [&](OpBuilder &, Location, ValueRange elements) { writeBody(elements); });
}

/// A sum of sums may be added up as one, so it counts their terms.
Value ErrorModel::GenericWriter::countTerms(linalg::LinalgOp copy) {
  int64_t each = 1;
  if (auto inner = op->getOperand(0).getDefiningOp<linalg::GenericOp>();
      inner && op.getNumDpsInputs() == 1 &&
      op.getBody()->getOperations().size() == 2 && !inner.hasDynamicShape() &&
      matchSum(inner, 0))
    for (auto [size, kind] : llvm::zip_equal(inner.getStaticLoopRanges(),
                                             inner.getIteratorTypesArray()))
      each *= kind == utils::IteratorType::reduction ? size : 1;
  Value count =
      arith::ConstantIndexOp::create(builder, std::max<int64_t>(each, 1));
  for (auto [range, kind] :
       llvm::zip_equal(copy.createLoopRanges(builder, op.getLoc()),
                       op.getIteratorTypesArray()))
    if (kind == utils::IteratorType::reduction)
      count = arith::MulIOp::create(
          builder, count,
          getValueOrCreateConstantIndexOp(builder, op.getLoc(), range.size));
  return count;
}

void ErrorModel::GenericWriter::run() {
  // Which results are exact shows only in the body, so it may be written again.
  linalg::GenericOp copy = createCopy();
  while (!isSettled) {
    copy.erase();
    copy = createCopy();
  }
  for (auto [value, result] : llvm::zip_equal(op.getResults(), results)) {
    ValueRange parts = copy.getResults().drop_front(result.first);
    model.tracked[value] = {parts[0], result.hasVariance ? parts[1] : nullptr};
    if (!result.sum)
      continue;
    // A later trip of a tile loop adds its terms onto these.
    Value count = builder.createOrFold<arith::MaxSIOp>(
        op.getLoc(), countTerms(copy),
        arith::ConstantIndexOp::create(
            builder, op.getLoc(), static_cast<int64_t>(countWholeTerms(op))));
    Type type = getElementTypeOrSelf(value);
    model.tracked[value].variance =
        createMap(builder, parts.take_front(ErrorRules::kSumParts),
                  builder.getF64Type(), [&](ValueRange elements) {
                    return model.rules.finishSum(elements, count, type);
                  });
  }
  if (llvm::all_of(results,
                   [](const Result &result) { return result.sum.has_value(); }))
    orderLoops(copy);
}

/// `index` if it is below `end`; else 0, which is marked.
Value ErrorModel::clampIndex(Value index, Value end) {
  Value isBeyond =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::uge, index, end);
  mark(kOutOfBoundsMark, isBeyond);
  return arith::SelectOp::create(
      builder, isBeyond, arith::ConstantIndexOp::create(builder, 0), index);
}

void ErrorModel::followExtract(tensor::ExtractOp op) {
  Tracked source = get(op.getTensor());
  SmallVector<Value> indices;
  Value isOpen = arith::ConstantIntOp::create(builder, 0, 1);
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    Tracked own = get(index);
    indices.push_back(clampIndex(
        own.value, builder.createOrFold<tensor::DimOp>(source.value, dim)));
    isOpen = arith::OrIOp::create(
        builder, isOpen,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, own.value,
                              indices.back()));
    if (own.variance)
      isOpen = arith::OrIOp::create(builder, isOpen, rules.isUncertain(own));
  }
  auto extract = [&](Value tensor) -> Value {
    return tensor ? tensor::ExtractOp::create(builder, tensor, indices)
                  : Value();
  };
  tracked[op] =
      rules.forgetIf(isOpen, {extract(source.value), extract(source.variance)});
}

/// Variances move as their values do.
void ErrorModel::followMovement(Operation *op) {
  auto isData = [&](OpOperand &operand) {
    unsigned number = operand.getOperandNumber();
    return isa<tensor::ConcatOp, tensor::FromElementsOp>(op) ||
           (number == 0 && !isa<tensor::EmptyOp>(op)) ||
           (number == 1 && isa<tensor::InsertOp, tensor::InsertSliceOp>(op));
  };
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value v) { return get(v).value; });
  // The reference must not write beyond its buffers, whatever the data.
  if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    for (auto [dim, index] : llvm::enumerate(llvm::drop_begin(operands, 2)))
      index = clampIndex(index,
                         builder.createOrFold<tensor::DimOp>(operands[1], dim));
  } else if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    unsigned next = slice.getOffsetSizeAndStrideStartOperandIndex();
    Value whole = operands[next - 1];
    auto getIndex = [&](OpFoldResult number) {
      auto value = dyn_cast<Value>(number);
      return value ? get(value).value
                   : getValueOrCreateConstantIndexOp(builder, op->getLoc(),
                                                     number);
    };
    for (auto [dim, offset, size, stride] :
         llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                         slice.getMixedStrides())) {
      if (!isa<Value>(offset))
        continue;
      Value last = arith::MulIOp::create(
          builder, getIndex(stride),
          arith::SubIOp::create(builder, getIndex(size),
                                arith::ConstantIndexOp::create(builder, 1)));
      operands[next] = clampIndex(
          operands[next],
          arith::SubIOp::create(
              builder, builder.createOrFold<tensor::DimOp>(whole, dim), last));
      ++next;
    }
  }
  auto move = [&](Type type) {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  };
  Value result = op->getResult(0);
  Tracked moved{move(widen(result.getType()))};
  if (llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
        return isData(operand) && get(operand.get()).variance;
      })) {
    for (OpOperand &operand :
         llvm::make_filter_range(op->getOpOperands(), isData))
      operands[operand.getOperandNumber()] = getVariance(get(operand.get()));
    moved.variance = move(withElement(result.getType(), builder.getF64Type()));
  }
  tracked[result] = moved;
}

void ErrorModel::followLoop(scf::ForOp loop) {
  auto copy = scf::ForOp::create(
      builder, get(loop.getLowerBound()).value, get(loop.getUpperBound()).value,
      get(loop.getStep()).value, flatten(loop.getInitArgs()),
      [&](OpBuilder &, Location, Value index, ValueRange carried) {
        if (!loop.getStaticTripCount())
          for (int side : {0, 1})
            observe(loop, arith::ConstantIntOp::create(builder, side, 1));
        tracked[loop.getInductionVar()] = {index};
        bindFlat(loop.getRegionIterArgs(), carried);
        follow(*loop.getBody());
        scf::YieldOp::create(builder, flatten(loop.getYieldedValues()));
      },
      loop.getUnsignedCmp());
  bindFlat(loop.getResults(), copy.getResults());
}

void ErrorModel::followBranch(scf::IfOp branch) {
  if (branch.getNumResults() == 0)
    return;
  Value condition = get(branch.getCondition()).value;
  if (!matchPattern(condition, m_Constant()))
    observe(branch, condition);
  auto followSide = [&](Block *side) {
    return [this, side](OpBuilder &, Location) {
      follow(*side);
      scf::YieldOp::create(builder,
                           flatten(side->getTerminator()->getOperands()));
    };
  };
  bindFlat(branch.getResults(),
           scf::IfOp::create(builder, condition, followSide(branch.thenBlock()),
                             followSide(branch.elseBlock()))
               .getResults());
}

/// Runs an op in its own types, and takes its results to be a few roundings
/// off.
void ErrorModel::followOpaque(Operation *op) {
  constexpr double roundings = 4;
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  IRMapping mapping;
  for (Value value : used)
    mapping.map(value, convert(get(value).value, getElementTypeOrSelf(value)));
  bool computes = llvm::any_of(used, [](Value value) {
    return !isa<MemRefType>(value.getType()) &&
           isa<FloatType>(getElementTypeOrSelf(value));
  });
  for (auto [result, copy] : llvm::zip_equal(
           op->getResults(), builder.clone(*op, mapping)->getResults())) {
    Type element = getElementTypeOrSelf(result);
    if (isa<VectorType>(result.getType())) {
      tracked[result] = {copy};
      continue;
    }
    Tracked &own = tracked[result] = {convert(copy, widen(element))};
    if (!computes || own.value == copy)
      continue;
    emitWarning(op->getLoc())
        << "the rounding in " << op->getName()
        << " is not followed, so the tolerance may be too tight";
    auto getOwnVariance = [&](ValueRange value) -> Value {
      Value radius = arith::MulFOp::create(
          builder, value[0],
          rules.getConstant(roundings * FloatFormat(element).unit));
      return arith::MulFOp::create(builder, radius, radius);
    };
    own.variance =
        isa<TensorType>(result.getType())
            ? createMap(builder, own.value, widen(element), getOwnVariance)
            : getOwnVariance(own.value);
  }
}

void ErrorModel::follow(Operation *op) {
  builder.setLoc(op->getLoc());
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::GenericOp generic) {
        generic.hasPureTensorSemantics() ? GenericWriter(*this, generic).run()
                                         : followOpaque(op);
      })
      .Case([&](tensor::ExtractOp extract) { followExtract(extract); })
      .Case([&](scf::ForOp loop) { followLoop(loop); })
      .Case([&](scf::IfOp branch) { followBranch(branch); })
      .Case<tensor::EmptyOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp, tensor::ReshapeOp, tensor::ConcatOp,
            tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::InsertOp,
            tensor::SplatOp, tensor::FromElementsOp>(
          [&](auto) { followMovement(op); })
      .Case<tensor::DimOp, tensor::RankOp>([&](auto) {
        Operation *copy = builder.clone(*op);
        for (OpOperand &operand : copy->getOpOperands())
          operand.set(get(operand.get()).value);
        tracked[op->getResult(0)] = {copy->getResult(0)};
      })
      .Default([&](Operation *) {
        if (!op->getNumRegions() && isMemoryEffectFree(op) &&
            llvm::all_of(op->getOperandTypes(), isScalar) &&
            llvm::all_of(op->getResultTypes(), isScalar))
          return followScalars(op, /*isTerm=*/false);
        followOpaque(op);
      });
}

void ErrorModel::follow(Block &block) {
  for (Operation &op : block.without_terminator())
    follow(&op);
}

SmallVector<Tracked> ErrorModel::follow(func::FuncOp function,
                                        ValueRange arguments) {
  for (auto [argument, value] :
       llvm::zip_equal(function.getArguments(), arguments))
    tracked[argument] = {convert(value, builder.getF64Type())};
  follow(function.front());
  SmallVector<Tracked> results;
  for (Value result : function.front().getTerminator()->getOperands())
    results.push_back({get(result).value, getVariance(get(result))});
  return results;
}

} // namespace mlir::ascend
