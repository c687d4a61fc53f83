// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes up the data that a model comes without.

#include "SeededData.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include <numeric>

namespace mlir::ascend {

namespace {
/// What the uses of a tensor ask of its values.
struct Needs {
  /// It is an index, and must be below this.
  int64_t bound = INT64_MAX;
  /// It is the right factor in sums of this many products.
  int64_t terms = 1;
  bool isPositive = false;
  /// No two of its neighbouring elements may be equal, or none may be less than
  /// the one before.
  bool isDistinct = false, isSorted = false;
  /// It is the start, the end or the step of a loop, as an operand's number.
  std::optional<unsigned> loopOperand;
  /// It shifts an integer of this many bits.
  int64_t shiftedBits = 0;
  /// The constants that it is compared with.
  SmallVector<double> landmarks;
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
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return matmul.getK();
  if (isa<GroupedMatmulOp>(op))
    return getShape(op->getOperand(0))[1];
  if (isa<Conv2DOp>(op))
    return weights[1] * weights[4];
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

/// The offsets at which the slice stays in bounds, if `use` is one of them.
static std::optional<int64_t> countOffsets(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto insert = dyn_cast<tensor::InsertOp>(user);
      insert && use.getOperandNumber() >= 2)
    return getShape(insert)[use.getOperandNumber() - 2];
  if (!isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(user))
    return std::nullopt;
  auto slice = cast<OffsetSizeAndStrideOpInterface>(user);
  for (auto [offset, size, stride, whole] : llvm::zip_equal(
           slice.getMixedOffsets(), slice.getStaticSizes(),
           slice.getStaticStrides(),
           getShape(user->getOperand(isa<tensor::InsertSliceOp>(user)))))
    if (offset == OpFoldResult(use.get()))
      return ShapedType::isDynamicShape({size, stride, whole})
                 ? 1
                 : whole - (size - 1) * stride;
  return std::nullopt;
}

/// The least size of what `use` indexes, if it is the indices of a scatter or
/// of `tensor.gather`.
static std::optional<int64_t> countScatteredRows(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<PutRowsOp>(user) && use.getOperandNumber() == 2)
    return getShape(user->getOperand(1))[0];
  if (isOneOf(user, {"tosa.scatter"}) && use.getOperandNumber() == 1)
    return getShape(user->getOperand(0))[1];
  auto findLeast = [](Value table, ArrayRef<int64_t> dims) {
    return *llvm::min_element(llvm::map_to_vector(
        dims, [&](int64_t dim) { return getShape(table)[dim]; }));
  };
  if (auto gather = dyn_cast<tensor::GatherOp>(user);
      gather && use.getOperandNumber() == 1)
    return findLeast(gather.getSource(), gather.getGatherDims());
  if (auto scatter = dyn_cast<tensor::ScatterOp>(user);
      scatter && use.getOperandNumber() == 2)
    return findLeast(scatter.getDest(), scatter.getScatterDims());
  if (!isOneOf(user, {"tm_tensor.scatter"}) || use.getOperandNumber() != 1 ||
      user->getNumOperands() != 3 || getShape(user->getOperand(2)).empty() ||
      getShape(use.get()).empty())
    return std::nullopt;
  return *llvm::min_element(
      getShape(user->getOperand(2))
          .take_front(std::max<int64_t>(getShape(use.get()).back(), 1)));
}

static void addLandmark(Needs &needs, OpOperand &use) {
  Operation *user = use.getOwner();
  if (!isOneOf(user, {"arith.cmpf", "arith.cmpi", "tosa.equal", "tosa.greater",
                      "tosa.greater_equal"}))
    return;
  Value other = user->getOperand(1 - use.getOperandNumber());
  if (auto argument = dyn_cast<BlockArgument>(other))
    if (auto body =
            dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp()))
      other = body.getMatchingOpOperand(argument)->get();
  TypedAttr constant = getSplatValue(other);
  if (auto real = dyn_cast_or_null<FloatAttr>(constant);
      real && real.getValue().isFinite())
    needs.landmarks.push_back(real.getValueAsDouble());
  else if (auto integer = dyn_cast_or_null<IntegerAttr>(constant))
    needs.landmarks.push_back(integer.getValue().signedRoundToDouble());
}

/// Notes what `use` asks of its value, and says whether it asks anything.
static bool noteNeed(Needs &needs, OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  Type element = getElementTypeOrSelf(use.get());
  bool isExtract = isa<tensor::ExtractOp>(user);
  if (std::optional<int64_t> offsets = countOffsets(use)) {
    needs.bound = std::min(needs.bound, std::max<int64_t>(*offsets, 1));
  } else if (std::optional<int64_t> rows = countScatteredRows(use)) {
    needs.bound = std::min(needs.bound, std::max<int64_t>(*rows, 1));
    needs.isDistinct = isa<PutRowsOp>(user) ? !cast<PutRowsOp>(user).getAdd()
                                            : !isa<tensor::GatherOp>(user);
  } else if (auto grouped = dyn_cast<GroupedMatmulOp>(user);
             grouped && &use == &grouped.getEndsMutable()) {
    needs.bound = getShape(grouped)[0] + 1;
    needs.isSorted = true;
  } else if (auto loop = dyn_cast<scf::ForOp>(user);
             loop && number < loop.getNumControlOperands()) {
    needs.loopOperand = number;
  } else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(user) &&
             number == 1 && !element.isIndex()) {
    needs.shiftedBits = element.getIntOrFloatBitWidth();
  } else if ((isExtract || isOneOf(user, {"tosa.gather"})) && number > 0) {
    int64_t size = getShape(user->getOperand(0))[isExtract ? number - 1 : 1];
    needs.bound = std::min(needs.bound, std::max<int64_t>(size, 1));
  } else if (isOneOf(user, {"math.sqrt", "math.rsqrt", "math.log", "math.powf",
                            "tosa.rsqrt", "tosa.log", "tosa.pow"}) ||
             (number == 1 &&
              isOneOf(user, {"arith.divsi", "arith.divui", "arith.remsi",
                             "arith.remui", "arith.floordivsi",
                             "arith.ceildivsi", "arith.divf"}))) {
    needs.isPositive = true;
  } else if (int64_t terms = countTerms(user, number); terms > 1) {
    needs.terms = std::max(needs.terms, terms);
  } else {
    return false;
  }
  return true;
}

/// Adds what the user of `use` makes of it, if that is more or less the same.
static void addPassedOn(SetVector<Value> &values, OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user)) {
    values.insert(loop.getTiedLoopRegionIterArg(&use));
  } else if (auto kernel = dyn_cast<KernelOp>(user)) {
    values.insert(kernel.getBody()->getArgument(number));
  } else if (isa<linalg::YieldOp, YieldOp>(user)) {
    values.insert(user->getParentOp()->getResult(number));
  } else if (auto body = dyn_cast<linalg::LinalgOp>(user)) {
    if (body.payloadUsesValueFromOperand(&use) && !body.getNumReductionLoops())
      values.insert(body.getMatchingBlockArgument(&use));
  } else if ((getElementTypeOrSelf(use.get()).isIntOrIndex() &&
              !isa<arith::CmpIOp>(user)) ||
             isReshape(user) ||
             isOneOf(user, {"tensor.extract_slice", "tensor.extract",
                            "tensor.pad", "arith.extf", "arith.truncf",
                            "tosa.reshape", "tosa.transpose", "tosa.identity",
                            "tosa.cast", "ascend.convert_layout"}) ||
             (isOneOf(user, {"arith.addf", "tosa.add"}) &&
              isConstantNumber(user->getOperand(1 - number)))) {
    values.insert_range(user->getResults());
  }
}

static Needs findNeeds(ArrayRef<Value> starts) {
  Needs needs;
  SetVector<Value> values(llvm::from_range, starts);
  for (size_t next = 0; next < values.size(); ++next) {
    for (OpOperand &use : values[next].getUses()) {
      addLandmark(needs, use);
      if (!noteNeed(needs, use))
        addPassedOn(values, use);
    }
  }
  return needs;
}

namespace {
/// Draws the elements of one tensor. The standard fixes the generator's bits,
/// but not what distributions make of them.
class Drawer {
public:
  Drawer(std::mt19937_64 &random, const DataStyle &style, Needs needs,
         bool isScalar)
      : random(random), style(style), needs(std::move(needs)),
        isScalar(isScalar) {}

  double drawReal(FloatType type);
  int64_t drawInteger(Type type);

private:
  double drawUnit() {
    return std::ldexp(static_cast<double>(random() >> 11), -53);
  }
  int64_t drawFrom(int64_t low, int64_t end) {
    return low + static_cast<int64_t>(drawUnit() * (end - low));
  }
  std::optional<double> drawLandmark();
  /// Where a scalar lies from its landmark: -1, 0 or 1, by turns.
  int64_t getSide() const { return style.count % 3 - 1; }

  std::mt19937_64 &random;
  const DataStyle &style;
  Needs needs;
  bool isScalar;
};
} // namespace

std::optional<double> Drawer::drawLandmark() {
  constexpr double share = 0.25;
  // A scalar has just one draw in each style.
  if (needs.landmarks.empty() ||
      (isScalar ? style.name.empty() : !style.isSpread || drawUnit() >= share))
    return std::nullopt;
  return needs.landmarks[drawFrom(0, std::ssize(needs.landmarks))];
}

double Drawer::drawReal(FloatType type) {
  // From 1/64 to 64, so that a product of two still fits f16.
  constexpr int octaves = 6;
  if (std::optional<double> landmark = drawLandmark();
      landmark && (*landmark > 0 || !needs.isPositive))
    return *landmark +
           (isScalar ? getSide() * std::max(std::abs(*landmark), 0x1p-10) / 2
                     : 0);
  double unit = drawUnit(),
         value =
             needs.isPositive
                 ? 0.5 + unit / 2
                 : std::min(1.0, std::sqrt(3.0 / needs.terms)) * (2 * unit - 1);
  if (needs.terms > 1)
    return value;
  if (style.isCoarse)
    value = std::round(2 * value);
  if (style.sign && !needs.isPositive)
    value = style.sign * (1 + unit) / 2;
  if (style.isSpread)
    value =
        std::ldexp(value, static_cast<int>(drawFrom(-octaves, octaves + 1)));
  double largest =
      APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
  return std::clamp(value * style.scale, -largest, largest);
}

int64_t Drawer::drawInteger(Type type) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (width == 1)
    return style.sign ? style.sign > 0 : drawFrom(0, 2);
  if (needs.loopOperand)
    return std::array<int64_t, 3>{0, style.count, 1}[*needs.loopOperand];
  if (needs.bound != INT64_MAX)
    return drawFrom(0, width <= 16
                           ? std::min<int64_t>(INT8_MAX + 1, needs.bound)
                           : needs.bound);
  if (needs.shiftedBits)
    return drawFrom(0, needs.shiftedBits);
  if (std::optional<double> landmark = drawLandmark();
      landmark && std::abs(*landmark) < 0x1p53 && !needs.isPositive)
    return static_cast<int64_t>(*landmark) +
           (isScalar ? getSide() : drawFrom(-1, 2));
  // Most likely an offset, and only zero is sure to be in range.
  if (type.isIndex())
    return style.name.empty() ? 0 : drawFrom(needs.isPositive, style.count);
  if (style.isCoarse && !needs.isPositive)
    return drawFrom(-2, 3);
  if (style.sign && !needs.isPositive)
    return style.sign * drawFrom(INT8_MAX / 2, INT8_MAX);
  if (!style.isSpread)
    return drawFrom(needs.isPositive ? 1 : INT8_MIN, INT8_MAX + 1);
  int64_t value = llvm::SignExtend64(random(), drawFrom(1, width + 1));
  return needs.isPositive ? std::max<int64_t>(value < 0 ? ~value : value, 1)
                          : value;
}

static void putInOrder(Array &indices, const Needs &needs) {
  auto values =
      llvm::map_to_vector(llvm::seq(indices.size()), [&](int64_t index) {
        return indices.getInteger(index);
      });
  if (needs.isSorted) {
    llvm::sort(values);
    values.back() = needs.bound - 1;
  }
  // Steps of a size that shares no factor with the bound reach all below it.
  int64_t step = values.back() + 1;
  while (std::gcd(step, needs.bound) > 1)
    ++step;
  for (auto [index, value] : llvm::enumerate(values))
    indices.setInteger(
        static_cast<int64_t>(index),
        needs.isSorted ? value
                       : (values.front() + static_cast<int64_t>(index) * step) %
                             needs.bound);
}

llvm::Expected<Array> SeededData::generate(Type type, ArrayRef<Value> uses) {
  llvm::Expected<Array> array = Array::create(type);
  if (!array)
    return array;
  Needs needs = findNeeds(uses);
  Drawer drawer(random, style, needs, array->size() == 1);
  Type element = array->getElementType();
  for (int64_t index = 0; index < array->size(); ++index) {
    if (auto real = dyn_cast<FloatType>(element))
      array->set(index, drawer.drawReal(real));
    else
      array->setInteger(index, drawer.drawInteger(element));
  }
  if (!isa<FloatType>(element) && array->size() &&
      (needs.isDistinct || needs.isSorted))
    putInOrder(*array, needs);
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
