// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the product in a sum by what it computes, and writes it as a plain
// contraction between the work on its operands and on its result.

#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Import.h"
#include "InlinedSum.h"
#include "Products.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {

namespace {
/// A value that is an element of 8 bits or fewer, less a constant.
struct Narrow {
  Value value;
  bool isUnsigned = false;
  int64_t zeroPoint = 0;

  static std::optional<Narrow> match(Value factor);
  unsigned getWidth() const { return value.getType().getIntOrFloatBitWidth(); }
  bool isPlain() const { return !isUnsigned && !zeroPoint; }
};

class ProductFinder {
public:
  explicit ProductFinder(InlinedSum &sum) : sum(sum), builder(sum.op) {}
  void run();

private:
  /// The factors of `value` that vary within the sum. The others go to `outer`.
  void flatten(Value value, SmallVectorImpl<Value> &factors,
               SmallVectorImpl<Value> *outer) const;
  bool findSides();
  /// Gives the factors of `value` to the sides, as few at a time as it can.
  bool distribute(Value value);
  bool isWorthCube() const;

  std::optional<Value> multiplyBlocks();
  std::optional<Value> multiplyIntegers();
  std::optional<Value> multiplyFloats();
  IndexedTensor materializeProduct(ArrayRef<Value> factors, Type element,
                                   IndexedTensor extra = {});
  std::optional<Value> contract(std::array<IndexedTensor, 2> operands,
                                Type element,
                                std::array<int64_t, 2> zeroPoints = {});

  InlinedSum &sum;
  TensorBuilder builder;
  const uint32_t reduced = sum.getReductionMask();
  const std::optional<SumOfProducts> plain = SumOfProducts::match(sum.op);
  /// For each operand: its loops, its largest factor, and its other ones.
  std::array<uint32_t, 2> masks = {};
  std::array<Value, 2> cores;
  std::array<SmallVector<Value>, 2> scales;
  /// All its factors, with those that the source has multiplied as one.
  std::array<SmallVector<Value>, 2> sides;
  SmallVector<Value> outer;
};
} // namespace

std::optional<Narrow> Narrow::match(Value factor) {
  Narrow narrow;
  while (Operation *op = factor.getDefiningOp()) {
    if (factor.getType().isIntOrFloat() &&
        factor.getType().getIntOrFloatBitWidth() <= CHAR_BIT)
      break;
    APInt integer;
    APFloat real(0.0);
    if (isa<arith::SubIOp, arith::SubFOp>(op) && !narrow.zeroPoint &&
        !narrow.isUnsigned) {
      Value subtrahend = skipCasts(op->getOperand(1));
      if (!matchPattern(subtrahend, m_ConstantInt(&integer)) &&
          !(matchPattern(subtrahend, m_ConstantFloat(&real)) &&
            real.isInteger()))
        return std::nullopt;
      double number = isa<arith::SubIOp>(op) ? integer.signedRoundToDouble()
                                             : real.convertToDouble();
      if (std::abs(number) > UINT8_MAX)
        return std::nullopt;
      narrow.zeroPoint = static_cast<int64_t>(number);
    } else if (!isa<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp,
                    arith::ExtUIOp, arith::UIToFPOp>(op) ||
               narrow.isUnsigned) {
      return std::nullopt;
    }
    narrow.isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
    factor = op->getOperand(0);
  }
  narrow.value = factor;
  bool isNarrow = findElementKind(factor.getType()) &&
                  narrow.getWidth() <= CHAR_BIT && narrow.getWidth() > 1;
  return isNarrow && (factor.getType().isInteger() || !narrow.zeroPoint)
             ? std::optional(narrow)
             : std::nullopt;
}

/// The multiplication that gives `value`, unless its result may have wrapped.
static Operation *findMultiplication(Value value) {
  Operation *op = skipCasts(value, /*skipsRounding=*/true).getDefiningOp();
  if (isa_and_nonnull<arith::MulIOp>(op))
    return op->getResult(0).getType().isInteger(32) ||
                   op->getResult(0).getType().isInteger(64)
               ? op
               : nullptr;
  // Rounding to a narrow float is what quantises.
  for (Operation *cast = value.getDefiningOp(); cast && cast != op;
       cast = cast->getOperand(0).getDefiningOp())
    if (cast->getResult(0).getType().getIntOrFloatBitWidth() <= CHAR_BIT)
      return nullptr;
  return dyn_cast_or_null<arith::MulFOp>(op);
}

void ProductFinder::flatten(Value value, SmallVectorImpl<Value> &factors,
                            SmallVectorImpl<Value> *constant) const {
  Operation *product = findMultiplication(value);
  if (constant && !(sum.getMask(value) & reduced))
    constant->push_back(value);
  else if (!product)
    factors.push_back(value);
  else
    for (Value factor : product->getOperands())
      flatten(factor, factors, constant);
}

bool ProductFinder::distribute(Value value) {
  SmallVector<Value> factors, constant;
  flatten(value, factors, &constant);
  if (factors.empty())
    return true;
  for (size_t side : {0, 1}) {
    if (constant.empty() && !(sum.getMask(value) & ~masks[side]) &&
        !llvm::is_contained(factors, cores[1 - side])) {
      sides[side].push_back(value);
      return true;
    }
  }
  Operation *product = findMultiplication(value);
  return product && llvm::all_of(product->getOperands(), [&](Value factor) {
           return distribute(factor);
         });
}

bool ProductFinder::findSides() {
  SmallVector<Value> factors;
  flatten(sum.term, factors, &outer);
  llvm::stable_sort(factors, [&](Value a, Value b) {
    return sum.countElements(sum.getMask(a)) >
           sum.countElements(sum.getMask(b));
  });
  if (factors.size() < 2)
    return false;
  // The second is the largest with a loop of its own, or with all of the sum's.
  auto *second = llvm::find_if(factors, [&](Value factor) {
    return sum.getMask(factor) & ~sum.getMask(factors[0]);
  });
  if (second == factors.end())
    second =
        std::find_if(factors.begin() + 1, factors.end(), [&](Value factor) {
          return !(reduced & ~sum.getMask(factor));
        });
  if (second == factors.end() || *second == factors[0])
    return false;
  cores = {factors[0], *second};
  // They keep the order of the result's loops, as rows and columns.
  if (SmallVector<unsigned> order = sum.getResultLoops();
      !order.empty() &&
      (sum.getMask(cores[0]) & ~sum.getMask(cores[1])) >> order.back() & 1)
    std::swap(cores[0], cores[1]);
  masks = {sum.getMask(cores[0]), sum.getMask(cores[1])};
  for (Value factor : factors)
    if (!llvm::is_contained(cores, factor))
      scales[(sum.getMask(factor) & ~masks[0]) != 0].push_back(factor);
  return !(reduced & ~(masks[0] & masks[1])) &&
         (masks[0] | masks[1]) ==
             llvm::maskTrailingOnes<uint32_t>(sum.loops.size()) &&
         distribute(sum.term);
}

/// The Vector cores do a product with few rows, columns or terms as it is.
bool ProductFinder::isWorthCube() const {
  constexpr int64_t least = 4;
  int64_t rows = sum.countElements(masks[0] & ~masks[1]),
          columns = sum.countElements(masks[1] & ~masks[0]);
  return plain || llvm::any_of(sum.op.getDpsInputs(), comesFromBytes)
             ? rows * columns > 1
             : std::min({rows, columns, sum.countElements(reduced)}) >= least;
}

IndexedTensor ProductFinder::materializeProduct(ArrayRef<Value> factors,
                                                Type element,
                                                IndexedTensor extra) {
  return sum.materialize(
      builder, factors, element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value product;
        for (Value value : values) {
          value = convertScalarToDtype(inner, inner.getLoc(), value, element,
                                       /*isUnsignedCast=*/false);
          product =
              product ? ArithBuilder(inner, inner.getLoc()).mul(product, value)
                      : value;
        }
        return product ? product
                       : arith::ConstantOp::create(inner,
                                                   inner.getOneAttr(element));
      },
      extra);
}

std::optional<Value>
ProductFinder::contract(std::array<IndexedTensor, 2> operands, Type element,
                        std::array<int64_t, 2> zeroPoints) {
  SmallVector<unsigned> order = sum.getResultLoops();
  SmallVector<AffineMap> maps = {operands[0].map, operands[1].map,
                                 sum.getMap(order)};
  if (!operands[0].tensor || !operands[1].tensor ||
      !inversePermutation(concatAffineMaps(maps, builder.getContext())))
    return std::nullopt;
  Value zeros = builder.fill(sum.getSizes(order), builder.getZeroAttr(element));
  auto iterators = llvm::map_to_vector(sum.loops, [](const Nest::Loop &loop) {
    return loop.isReduction ? utils::IteratorType::reduction
                            : utils::IteratorType::parallel;
  });
  auto write = [&](OpBuilder &inner, Location loc, ValueRange values) {
    ArithBuilder arithmetic(inner, loc);
    std::array<Value, 2> factors;
    for (size_t side : {0, 1}) {
      factors[side] = convertScalarToDtype(inner, loc, values[side], element,
                                           /*isUnsignedCast=*/false);
      if (zeroPoints[side])
        factors[side] = arithmetic.sub(
            factors[side],
            arith::ConstantOp::create(
                inner, loc, inner.getIntegerAttr(element, zeroPoints[side])));
    }
    linalg::YieldOp::create(
        inner, loc,
        arithmetic.add(values[2], arithmetic.mul(factors[0], factors[1])));
  };
  return linalg::GenericOp::create(
             builder, zeros.getType(),
             ValueRange{operands[0].tensor, operands[1].tensor}, zeros, maps,
             iterators, write)
      .getResult(0);
}

/// Narrow operands whose scales change only from block to block of the sum.
std::optional<Value> ProductFinder::multiplyBlocks() {
  std::optional<Narrow> lhs = Narrow::match(cores[0]),
                        rhs = Narrow::match(cores[1]);
  uint32_t blocks = 0;
  for (Value scale : llvm::concat<Value>(scales[0], scales[1]))
    blocks |= sum.getMask(scale) & reduced;
  if (!lhs || !rhs || !lhs->isPlain() || !rhs->isPlain() ||
      lhs->value.getType() != rhs->value.getType() || !blocks ||
      (masks[0] & masks[1] & ~reduced) ||
      sum.countElements(reduced & ~blocks) % kMXGroup ||
      !isa<FloatType>(sum.term.getType()))
    return std::nullopt;
  SmallVector<unsigned> alongK = InlinedSum::getLoops(blocks),
                        order = sum.getResultLoops(), written;
  llvm::append_range(alongK, InlinedSum::getLoops(reduced & ~blocks));
  SmallVector<Value> operands;
  bool transposes = true;
  for (size_t side : {0, 1}) {
    Value core = (side ? rhs : lhs)->value;
    auto own = llvm::filter_to_vector(
        order, [&](unsigned loop) { return masks[side] >> loop & 1; });
    llvm::append_range(written, own);
    llvm::for_each(scales[side],
                   [](Value &scale) { scale = skipCasts(scale); });
    Type real = scales[side].size() == 1 && !scales[side][0].getType().isF64()
                    ? scales[side][0].getType()
                    : builder.getF32Type();
    IndexedTensor matrix = materializeProduct(core, core.getType()),
                  factors = materializeProduct(scales[side], real);
    if (!factors.tensor || !matrix.isWhole() || !factors.isWhole())
      return std::nullopt;
    int64_t count = sum.countElements(masks[side] & ~reduced),
            k = sum.countElements(reduced);
    bool endsInK = !side || reduced >> matrix.getLoops().back() & 1;
    transposes = endsInK;
    auto stored = llvm::to_vector(
        llvm::concat<unsigned>(endsInK ? own : alongK, endsInK ? alongK : own));
    operands.push_back(
        builder.reshape(sum.arrange(builder, matrix, stored),
                        {endsInK ? count : k, endsInK ? k : count}));
    llvm::append_range(own, InlinedSum::getLoops(blocks));
    operands.push_back(builder.reshape(sum.arrange(builder, factors, own),
                                       {count, sum.countElements(blocks)}));
  }
  auto type = RankedTensorType::get(
      {getShape(operands[1])[0], getShape(operands[3])[0]},
      builder.getF32Type());
  Value product =
      ScaledMatmulOp::create(builder, type, operands[0], operands[1],
                             operands[2], operands[3], transposes);
  return sum.arrange(
      builder,
      {builder.reshape(product, sum.getSizes(written)), sum.getMap(written)},
      order);
}

/// An unsigned byte with its top bit flipped is a signed one, 128 too small.
std::optional<Value> ProductFinder::multiplyIntegers() {
  std::array narrows = {Narrow::match(cores[0]), Narrow::match(cores[1])};
  auto isInteger = [](const std::optional<Narrow> &narrow) {
    return narrow && narrow->value.getType().isInteger();
  };
  // Each term has up to 16 bits, and their sum must fit 32.
  bool mayOverflow =
      !sum.term.getType().isInteger(32) && sum.countElements(reduced) > 1 << 15;
  if (!llvm::all_of(narrows, isInteger) || !scales[0].empty() ||
      !scales[1].empty() || mayOverflow)
    return std::nullopt;
  bool isHalf = llvm::all_of(narrows, [](const std::optional<Narrow> &narrow) {
    return narrow->getWidth() < CHAR_BIT && narrow->isPlain();
  });
  Type element = isHalf ? builder.getI4Type() : builder.getI8Type();
  if (plain && plain->element == element && outer.empty() && !sum.hasInnerSum)
    return std::nullopt;
  std::array<IndexedTensor, 2> operands;
  std::array<int64_t, 2> zeroPoints = {};
  for (auto [narrow, operand, zeroPoint] :
       llvm::zip_equal(narrows, operands, zeroPoints)) {
    bool flips = narrow->isUnsigned && narrow->getWidth() == CHAR_BIT;
    zeroPoint = narrow->zeroPoint + (flips ? INT8_MIN : 0);
    operand = sum.materialize(
        builder, narrow->value, element,
        [&](ImplicitLocOpBuilder &inner, ValueRange values) -> Value {
          if (flips)
            return arith::XOrIOp::create(
                inner, values[0],
                arith::ConstantOp::create(inner,
                                          inner.getI8IntegerAttr(INT8_MIN)));
          return convertScalarToDtype(inner, inner.getLoc(), values[0], element,
                                      narrow->isUnsigned);
        });
  }
  return contract(operands, builder.getI32Type(), zeroPoints);
}

/// The operands take the narrowest float that holds both exactly.
std::optional<Value> ProductFinder::multiplyFloats() {
  if (!isa<FloatType>(sum.term.getType()))
    return std::nullopt;
  SetVector<Type> types;
  for (SmallVector<Value> &side : sides) {
    llvm::for_each(side, [](Value &factor) { factor = skipCasts(factor); });
    std::optional<Narrow> narrow =
        side.size() == 1 ? Narrow::match(side[0]) : std::nullopt;
    if (!narrow || narrow->zeroPoint)
      types.insert(side.size() == 1 ? side[0].getType() : builder.getF32Type());
  }
  Type element = types.size() == 1 ? types[0] : builder.getF32Type();
  if (types.empty())
    element = sides[0][0].getType() == sides[1][0].getType()
                  ? sides[0][0].getType()
                  : builder.getF16Type();
  bool isNarrower = plain && plain->element &&
                    element.getIntOrFloatBitWidth() <
                        plain->element.getIntOrFloatBitWidth() &&
                    element.getIntOrFloatBitWidth() > CHAR_BIT;
  // Scales of ordinary operands stay, where the model has put them.
  bool dequantizes = llvm::any_of(sum.op.getDpsInputs(), comesFromBytes);
  if (plain && plain->element && !sum.hasInnerSum &&
      !(dequantizes && (isNarrower || !outer.empty())))
    return std::nullopt;
  Type result = getElementTypeOrSelf(sum.op->getResult(0));
  return contract({materializeProduct(sides[0], element),
                   materializeProduct(sides[1], element)},
                  outer.empty() && result == element &&
                          element.getIntOrFloatBitWidth() > CHAR_BIT
                      ? element
                      : builder.getF32Type());
}

void ProductFinder::run() {
  if (!findSides() || !isWorthCube())
    return;
  std::optional<Value> sums = multiplyBlocks();
  if (!sums)
    sums = multiplyIntegers();
  if (!sums)
    sums = multiplyFloats();
  if (!sums)
    return;
  if (!outer.empty()) {
    Type element = isa<FloatType>(sum.term.getType()) ? builder.getF32Type()
                                                      : sum.term.getType();
    sums = materializeProduct(outer, element,
                              {*sums, sum.getMap(sum.getResultLoops())})
               .tensor;
  }
  if (*sums)
    sum.replace(builder, *sums);
}

#define GEN_PASS_DEF_ASCENDEXPOSEPRODUCTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendExposeProductsPass
    : WithOptions<
          impl::AscendExposeProductsPassBase<AscendExposeProductsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    function.walk([](linalg::LinalgOp op) {
      if (!op.getNumReductionLoops() || op->use_empty() ||
          skipInsertedZeros(op))
        return;
      // Most sums are plain products of plain operands.
      std::optional<SumOfProducts> plain = SumOfProducts::match(op);
      if (plain && plain->element &&
          (plain->element.isInteger() ||
           llvm::none_of(op.getDpsInputs(), comesFromBytes)))
        return;
      if (std::unique_ptr<InlinedSum> sum = InlinedSum::build(op);
          sum && !matchRunningSum(*sum))
        ProductFinder(*sum).run();
    });
    eraseDeadOps(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
