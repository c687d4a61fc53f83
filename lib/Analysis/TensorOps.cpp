// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises what ops on tensors do, by their structure.

#include "TensorOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {

bool isUnitProjection(AffineMap map) {
  llvm::SmallBitVector seen(map.getNumDims());
  return llvm::all_of(map.getResults(), [&](AffineExpr expr) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (!dim)
      return expr == 0;
    bool isNew = !seen[dim.getPosition()];
    seen.set(dim.getPosition());
    return isNew;
  });
}

bool isCopy(Operation *op) {
  auto copy = dyn_cast<linalg::LinalgOp>(op);
  if (!copy || !copy.hasPureTensorSemantics() || copy.getNumDpsInits() != 1 ||
      copy.getNumDpsInputs() != 1 || copy.getNumReductionLoops() ||
      !isa<TensorType>(op->getOperand(0).getType()) || copy.hasDynamicShape())
    return false;
  SmallVector<AffineMap> maps = copy.getIndexingMapsArray();
  return copy.getBlock()->getTerminator()->getOperand(0) ==
             copy.getBlock()->getArgument(0) &&
         isUnitProjection(maps[0]) && maps[1].isPermutation();
}

bool isReshape(Operation *op) {
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp,
          tensor::CastOp>(op))
    return true;
  if (!isCopy(op) || computeProduct(getShape(op->getOperand(0))) !=
                         computeProduct(getShape(op->getResult(0))))
    return false;
  auto copy = cast<linalg::LinalgOp>(op);
  auto getOrder = [&](OpOperand &operand) {
    SmallVector<AffineExpr> order;
    for (auto [expr, size] :
         llvm::zip_equal(copy.getMatchingIndexingMap(&operand).getResults(),
                         getShape(operand.get())))
      if (size != 1)
        order.push_back(expr);
    return order;
  };
  return getOrder(op->getOpOperand(0)) == getOrder(op->getOpOperand(1));
}

std::optional<SmallVector<int64_t>> getPermutation(Operation *op) {
  if (!op || !isCopy(op) ||
      getShape(op->getOperand(0)).size() != getShape(op->getResult(0)).size() ||
      computeProduct(getShape(op->getOperand(0))) !=
          computeProduct(getShape(op->getResult(0))))
    return std::nullopt;
  SmallVector<AffineMap> maps =
      cast<linalg::LinalgOp>(op).getIndexingMapsArray();
  SmallVector<int64_t> order;
  // A dimension of size 1 may be indexed by a constant.
  const AffineExpr *unused = maps[0].getResults().begin();
  for (AffineExpr loop : maps[1].getResults()) {
    const AffineExpr *found = llvm::find(maps[0].getResults(), loop);
    if (found == maps[0].getResults().end()) {
      found = std::find_if(unused, maps[0].getResults().end(),
                           llvm::IsaPred<AffineConstantExpr>);
      unused = found + 1;
    }
    order.push_back(found - maps[0].getResults().begin());
  }
  return order;
}

IndexedTensor IndexedTensor::skipBroadcasts() const {
  Operation *op = tensor.getDefiningOp();
  if (!op || !isCopy(op) ||
      computeProduct(getShape(op->getOperand(0))) ==
          computeProduct(getShape(tensor)))
    return *this;
  SmallVector<AffineMap> maps =
      cast<linalg::LinalgOp>(op).getIndexingMapsArray();
  return IndexedTensor{
      op->getOperand(0),
      maps[0].compose(inversePermutation(maps[1])).compose(map)}
      .skipBroadcasts();
}

SmallVector<unsigned> IndexedTensor::getLoops() const {
  SmallVector<unsigned> loops;
  for (auto [expr, size] : llvm::zip_equal(map.getResults(), getShape(tensor)))
    if (auto dim = dyn_cast<AffineDimExpr>(expr); dim && size != 1)
      loops.push_back(dim.getPosition());
  return loops;
}

bool IndexedTensor::isWhole() const {
  return isUnitProjection(map) &&
         llvm::all_of(llvm::zip_equal(map.getResults(), getShape(tensor)),
                      [](auto pair) {
                        return isa<AffineDimExpr>(std::get<0>(pair)) ||
                               std::get<1>(pair) == 1;
                      });
}

bool isContiguous(tensor::ExtractSliceOp slice) {
  if (!slice.getSizes().empty() || !slice.getStrides().empty() ||
      !slice.getSourceType().hasStaticShape())
    return false;
  SmallVector<int64_t> strides =
      computeStrides(slice.getSourceType().getShape());
  int64_t run = 1;
  for (auto [size, step, stride] : llvm::reverse(llvm::zip_equal(
           slice.getStaticSizes(), slice.getStaticStrides(), strides))) {
    if (size != 1 && step * stride != run)
      return false;
    run *= size;
  }
  return true;
}

std::optional<int64_t> getContiguousOffset(tensor::ExtractSliceOp slice) {
  if (!slice.getOffsets().empty() || !isContiguous(slice))
    return std::nullopt;
  return linearize(slice.getStaticOffsets(),
                   computeStrides(slice.getSourceType().getShape()));
}

TypedAttr getSplatValue(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (TypedAttr constant; matchPattern(value, m_Constant(&constant))) {
      if (auto splat = dyn_cast<SplatElementsAttr>(constant))
        return splat.getSplatValue<TypedAttr>();
      return isa<ShapedType>(constant.getType()) ? nullptr : constant;
    }
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    if (isReshape(op) || isa<tensor::SplatOp, tensor::ExtractSliceOp>(op)) {
      value = op->getOperand(0);
    } else if (linalgOp && !linalgOp.getNumReductionLoops()) {
      value = linalgOp.getBlock()->getTerminator()->getOperand(
          cast<OpResult>(value).getResultNumber());
      if (auto argument = dyn_cast<BlockArgument>(value);
          argument && argument.getOwner() == linalgOp.getBlock())
        value = linalgOp.getMatchingOpOperand(argument)->get();
    } else {
      break;
    }
  }
  return nullptr;
}

arith::AtomicRMWKind getCombinerKind(Reduction kind, Type element) {
  using enum arith::AtomicRMWKind;
  constexpr arith::AtomicRMWKind kinds[][3] = {{addi, maxs, mins},
                                               {addf, maximumf, minimumf}};
  return kinds[isa<FloatType>(element)][static_cast<unsigned>(kind)];
}

bool isMarkedResident(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t index = 0; index < sources.size(); ++index) {
    if (Operation *op = sources[index].getDefiningOp()) {
      if (op->hasAttr(AscendDialect::kSetupAttr) || isReshape(op) ||
          isa<tensor::ExtractSliceOp, bufferization::ToTensorOp, ViewOp>(op))
        sources.insert_range(op->getOperands());
      continue;
    }
    auto argument = cast<BlockArgument>(sources[index]);
    auto function =
        dyn_cast_or_null<func::FuncOp>(argument.getOwner()->getParentOp());
    if (function && argument.getOwner()->isEntryBlock() &&
        function.getArgAttr(argument.getArgNumber(),
                            AscendDialect::kResidentAttr))
      return true;
  }
  return false;
}

bool isByteMatrix(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getElementType().isIntOrFloat() &&
         llvm::is_contained({4U, 8U}, type.getElementTypeBitWidth()) &&
         llvm::count_if(type.getShape(),
                        [](int64_t size) { return size > 1; }) > 1;
}

linalg::LinalgOp getElementwise(Operation *op) {
  auto own = dyn_cast_or_null<linalg::LinalgOp>(op);
  return own && own.hasPureTensorSemantics() && !own.hasDynamicShape() &&
                 op->getNumResults() == 1 &&
                 own.getIndexingMapsArray().back().isPermutation()
             ? own
             : nullptr;
}

bool comesFromBytes(Value tensor) {
  constexpr size_t mostSteps = 32;
  SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t next = 0; next < std::min(sources.size(), mostSteps); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (isByteMatrix(sources[next]))
      return true;
    if (op && (isReshape(op) || isa<tensor::ExtractSliceOp>(op)))
      sources.insert(op->getOperand(0));
    else if (linalg::LinalgOp step = getElementwise(op))
      for (Value input : step.getDpsInputs())
        if (isa<TensorType>(input.getType()) &&
            computeProduct(getShape(input)) ==
                computeProduct(getShape(sources[next])))
          sources.insert(input);
  }
  return false;
}

bool isZeroSplat(Value value) {
  TypedAttr splat = getSplatValue(value);
  return splat && (matchPattern(splat, m_AnyZeroFloat()) ||
                   matchPattern(splat, m_Zero()));
}

/// The reduction that `op` is a step of, with its two operands.
static std::optional<std::tuple<Reduction, Value, Value>>
matchStep(Operation *op) {
  if (isa<arith::AddFOp, arith::AddIOp>(op))
    return std::tuple(Reduction::Add, op->getOperand(0), op->getOperand(1));
  if (isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(op))
    return std::tuple(Reduction::Max, op->getOperand(0), op->getOperand(1));
  if (isa<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp>(op))
    return std::tuple(Reduction::Min, op->getOperand(0), op->getOperand(1));
  auto select = dyn_cast<arith::SelectOp>(op);
  Operation *test = select ? select.getCondition().getDefiningOp() : nullptr;
  if (!isa_and_nonnull<arith::CmpFOp, arith::CmpIOp>(test))
    return std::nullopt;
  Value a = select.getTrueValue(), b = select.getFalseValue();
  bool isStraight = test->getOperand(0) == a && test->getOperand(1) == b;
  if (!isStraight && (test->getOperand(0) != b || test->getOperand(1) != a))
    return std::nullopt;
  StringRef predicate =
      isa<arith::CmpFOp>(test)
          ? stringifyEnum(cast<arith::CmpFOp>(test).getPredicate())
          : stringifyEnum(cast<arith::CmpIOp>(test).getPredicate());
  if (predicate.size() != 3 || (predicate[1] != 'g' && predicate[1] != 'l') ||
      (isa<arith::CmpIOp>(test) && predicate[0] == 'u'))
    return std::nullopt;
  return std::tuple((predicate[1] == 'g') == isStraight ? Reduction::Max
                                                        : Reduction::Min,
                    a, b);
}

std::optional<Combiner> matchCombiner(linalg::LinalgOp op, unsigned result) {
  Operation *last =
      op.getBlock()->getTerminator()->getOperand(result).getDefiningOp();
  auto step = last ? matchStep(last) : std::nullopt;
  if (!step)
    return std::nullopt;
  auto [kind, a, b] = *step;
  Value carried = op.getRegionOutputArgs()[result], term = a == carried ? b : a;
  if ((a != carried && b != carried) || carried.getType().isInteger(1))
    return std::nullopt;
  // The term must not depend on anything that is being reduced.
  SetVector<Value> sources;
  sources.insert(term);
  for (size_t index = 0; index < sources.size(); ++index) {
    if (llvm::is_contained(op.getRegionOutputArgs(), sources[index]))
      return std::nullopt;
    if (Operation *definition = sources[index].getDefiningOp();
        definition && definition->getBlock() == op.getBlock())
      sources.insert_range(definition->getOperands());
  }
  return Combiner{kind, term};
}

int64_t countMacs(Operation *op) {
  if (auto stated = op->getAttrOfType<IntegerAttr>(AscendDialect::kMacsAttr))
    return stated.getInt();
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return matmul.getType().getNumElements() * matmul.getK();
  if (isa<GroupedMatmulOp, ScaledMatmulOp>(op))
    return computeProduct(getShape(op->getResult(0))) *
           getShape(op->getOperand(0))[1];
  if (auto conv = dyn_cast<Conv2DOp>(op)) {
    return conv.getType().getDimSize(0) *
           computeProduct(conv.getPixels(conv.getType())) * conv.getGroups() *
           computeProduct(conv.getChannels()) *
           computeProduct(conv.getWindow());
  }
  if (auto attention = dyn_cast<AttentionOp>(op)) {
    ArrayRef<int64_t> query = getShape(attention.getQuery()),
                      value = getShape(attention.getValue());
    return query[0] * query[1] * value[1] * (query[2] + value[2]);
  }
  return 0;
}

} // namespace mlir::ascend
