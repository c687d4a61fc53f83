// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes up the data that a model comes without.

#include "ascend/Execution/SeededData.h"
#include "ascend/Analysis/TensorOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ascend {

namespace {
/// What the uses of a tensor ask of its values.
struct Needs {
  /// It is an index, and must be below this.
  int64_t bound = INT64_MAX;
  /// It is the right factor in sums of this many products.
  int64_t terms = 1;
  bool isPositive = false;
};
} // namespace

static bool isConstantNumber(Value value) {
  Operation *op = value.getDefiningOp();
  return static_cast<bool>(getSplatValue(
      isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(op) ? op->getOperand(0)
                                                          : value));
}

static bool isOneOf(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

static int64_t countTerms(Operation *op, unsigned operand) {
  ArrayRef<int64_t> weights =
      operand == 1 && isa<RankedTensorType>(op->getOperand(1).getType())
          ? getShape(op->getOperand(1))
          : ArrayRef<int64_t>();
  if (weights.empty() || ShapedType::isDynamicShape(weights))
    return 1;
  if (isOneOf(op, {"tosa.matmul"}))
    return weights[1];
  if (isOneOf(op, {"tosa.conv2d"}))
    return weights[1] * weights[2] * weights[3];
  int64_t terms = 1;
  if (auto product = dyn_cast<linalg::LinalgOp>(op);
      product && product.getNumDpsInputs() > 1)
    for (auto [size, kind] : llvm::zip_equal(product.getStaticLoopRanges(),
                                             product.getIteratorTypesArray()))
      terms *= kind == utils::IteratorType::reduction && size > 0 ? size : 1;
  return terms;
}

/// Follows the values through the ops that pass them on more or less as they
/// are.
static Needs findNeeds(ArrayRef<Value> starts) {
  Needs needs;
  SetVector<Value> values(llvm::from_range, starts);
  for (size_t next = 0; next < values.size(); ++next) {
    for (OpOperand &use : values[next].getUses()) {
      Operation *user = use.getOwner();
      unsigned number = use.getOperandNumber();
      bool isInteger = getElementTypeOrSelf(use.get()).isIntOrIndex();
      auto body = dyn_cast<linalg::LinalgOp>(user);
      if ((isa<tensor::ExtractOp>(user) || isOneOf(user, {"tosa.gather"})) &&
          number > 0) {
        int64_t size = getShape(
            user->getOperand(0))[isa<tensor::ExtractOp>(user) ? number - 1 : 1];
        needs.bound = std::min(needs.bound, std::max<int64_t>(size, 1));
      } else if (isOneOf(user,
                         {"math.sqrt", "math.rsqrt", "math.log", "math.powf",
                          "tosa.rsqrt", "tosa.log", "tosa.pow"})) {
        needs.isPositive = true;
      } else if (isOneOf(user, {"arith.divsi", "arith.divui", "arith.remsi",
                                "arith.remui", "arith.floordivsi",
                                "arith.ceildivsi", "arith.divf"}) &&
                 number == 1) {
        needs.isPositive = true;
      } else if (isa<linalg::YieldOp>(user)) {
        values.insert(user->getParentOp()->getResult(number));
      } else if (int64_t terms = countTerms(user, number); terms > 1) {
        needs.terms = std::max(needs.terms, terms);
      } else if (body) {
        if (body.payloadUsesValueFromOperand(&use) &&
            !body.getNumReductionLoops())
          values.insert(body.getMatchingBlockArgument(&use));
      } else if (isInteger || isReshape(user) ||
                 isOneOf(user, {"tensor.extract_slice", "tensor.extract",
                                "tensor.pad", "arith.extf", "arith.truncf",
                                "tosa.reshape", "tosa.transpose",
                                "tosa.identity", "tosa.cast"}) ||
                 (isOneOf(user, {"arith.addf", "tosa.add"}) &&
                  isConstantNumber(user->getOperand(1 - number)))) {
        values.insert_range(user->getResults());
      }
    }
  }
  return needs;
}

llvm::Expected<Array> SeededData::generate(Type type, ArrayRef<Value> uses) {
  llvm::Expected<Array> array = Array::create(type);
  if (!array)
    return array;
  Needs needs = findNeeds(uses);
  Type element = array->getElementType();
  double scale =
      std::min(1.0, std::sqrt(3.0 / static_cast<double>(needs.terms)));
  int64_t low = needs.isPositive ? 1 : INT8_MIN, high = INT8_MAX + 1;
  if (element.isInteger(1))
    std::tie(low, high) = std::pair(0, 2);
  else if (needs.bound != INT64_MAX)
    std::tie(low, high) =
        std::pair(0, element.isInteger(8) || element.isInteger(16)
                         ? std::min(high, needs.bound)
                         : needs.bound);
  else if (element.isIndex())
    // Most likely an offset, and only zero is sure to be in range.
    std::tie(low, high) = std::pair(0, 1);
  // The standard fixes the generator's bits, but not what distributions make of
  // them.
  for (int64_t index = 0; index < array->size(); ++index) {
    double unit = std::ldexp(static_cast<double>(random() >> 11), -53);
    if (isa<FloatType>(element))
      array->set(index,
                 needs.isPositive ? 0.5 + unit / 2 : scale * (2 * unit - 1));
    else
      array->setInteger(
          index,
          low + static_cast<int64_t>(unit * static_cast<double>(high - low)));
  }
  return array;
}

llvm::Expected<Array> SeededData::generate(Value value) {
  return generate(value.getType(), value);
}

static bool lacksData(Attribute value) {
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(value);
  return resource ? resource.getData().empty()
                  : !isa_and_nonnull<TypedAttr>(value);
}

LogicalResult SeededData::fillElidedWeights() {
  WalkResult walk = module.walk([&](Operation *op) {
    StringRef name = isa<memref::GlobalOp>(op)     ? "initial_value"
                     : isOneOf(op, {"tosa.const"}) ? "values"
                                                   : "value";
    bool isGlobal = isa<memref::GlobalOp, ml_program::GlobalOp>(op);
    if (isGlobal ? !lacksData(op->getAttr(name))
                 : !op->hasTrait<OpTrait::ConstantLike>() ||
                       !op->getAttrOfType<DenseResourceElementsAttr>(name) ||
                       !lacksData(op->getAttr(name)))
      return WalkResult::advance();
    SmallVector<Value> uses(op->getResults());
    if (auto loads =
            isGlobal ? SymbolTable::getSymbolUses(op, module) : std::nullopt)
      for (const SymbolTable::SymbolUse &load : *loads)
        llvm::append_range(uses, load.getUser()->getResults());
    llvm::Expected<Array> array =
        generate(isGlobal ? op->getAttrOfType<TypeAttr>("type").getValue()
                          : uses.front().getType(),
                 uses);
    if (!array) {
      emitError(op->getLoc(), llvm::toString(array.takeError()));
      return WalkResult::interrupt();
    }
    op->setAttr(name, array->toAttribute());
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

} // namespace mlir::ascend
