// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operators around a matrix product.

#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

namespace {
/// (lhs x rhs + bias) * scale * rowScale, of which the last three are optional.
/// A float bias comes after the scales.
class Product {
public:
  Product(OperatorBuilder &op, size_t left, size_t right)
      : op(op), lhs(op.inputs[left]), rhs(op.inputs[right]) {}

  /// Reads the transposes, and checks the sizes.
  bool prepare();
  /// Takes the inputs after the matrices for what their sizes and types say.
  void findExtras(size_t first);
  Results build();
  Value applyExtras(Value product);
  Type getSumType() const { return getAccumulatorType(lhs.element); }
  bool checkTypes();
  /// The right operand, which is narrower than the left, is widened by `scale`
  /// and `offset`. Those have a value for each column, or for each of those in
  /// each group of K.
  Value takeDequantized(const Operand &scale, const Operand *offset);
  bool hasQuantizedWeights() const {
    return rhs.element.isInteger() &&
           rhs.element.getIntOrFloatBitWidth() <= CHAR_BIT &&
           (lhs.element.isF16() || lhs.element.isBF16());
  }

  OperatorBuilder &op;
  Operand lhs, rhs;
  std::optional<Operand> bias, scale, rowScale;
  bool transposeA = false, transposeB = false, takesQuantizedWeights = false;
  Shape batch;
  int64_t m = 1, n = 1, k = 1;

private:
  void inferTransposes();
  Value takeMatrices(const Operand &operand);
};
} // namespace

static int64_t getSide(const Operand &matrix, bool isColumn) {
  return ArrayRef(matrix.shape).take_back(2)[isColumn];
}

static ArrayRef<int64_t> getBatch(const Operand &matrix) {
  return ArrayRef(matrix.shape).drop_back(2);
}

/// A profile gives FRACTAL_NZ as [..., strips, blocks, 16, C0].
static void unblock(Operand &matrix) {
  if (matrix.format != Layout::FractalNZ || matrix.getRank() < 4)
    return;
  ArrayRef<int64_t> blocks = ArrayRef(matrix.shape).take_back(4);
  Shape sides = {blocks[1] * blocks[2], blocks[0] * blocks[3]};
  matrix.shape.pop_back_n(4);
  matrix.shape.append(sides);
}

void Product::inferTransposes() {
  // A blocked operand's sizes are padded.
  auto matches = [](int64_t a, int64_t b) {
    return roundUp(a, kBlockBytes) == roundUp(b, kBlockBytes);
  };
  const Operand *output =
      op.findOutputShape() && op.request.outputs[0].getRank() > 1
          ? &op.request.outputs[0]
          : nullptr;
  // Where both fit, the weight is taken as a linear layer stores it.
  for (auto [a, b] :
       {std::pair(false, true), {false, false}, {true, false}, {true, true}}) {
    int64_t depth = getSide(lhs, !a), columns = getSide(rhs, !b);
    bool isBlocked = rhs.format == Layout::FractalNZ;
    if (isBlocked ? !matches(depth, getSide(rhs, b)) : depth != getSide(rhs, b))
      continue;
    if (output && (isBlocked ? !matches(columns, getSide(*output, true))
                             : columns != getSide(*output, true)))
      continue;
    std::tie(transposeA, transposeB) = std::pair(a, b);
    rhs.shape.end()[b ? -1 : -2] = depth;
    rhs.shape.end()[b ? -2 : -1] = output ? getSide(*output, true) : columns;
    return;
  }
}

bool Product::checkTypes() {
  std::optional<ElementKind> kind = findElementKind(lhs.element);
  if ((lhs.element != rhs.element &&
       !(takesQuantizedWeights && hasQuantizedWeights())) ||
      !kind || !getCubeMode(*kind, false))
    op.fail("input_precision",
            "the matrices are {0} and {1}, but must both be FLOAT16, BF16, "
            "FLOAT, INT8, INT4 or FLOAT8, and alike",
            lhs.element, rhs.element);
  return !op.hasFailed();
}

bool Product::prepare() {
  op.markStored(rhs);
  if (op.request.isFromProfile) {
    for (Operand *matrix : {&lhs, &rhs})
      unblock(*matrix);
    for (Operand &output : op.request.outputs)
      unblock(output);
  }
  if (!op.checkRank(lhs, 2) || !op.checkRank(rhs, 2) || !checkTypes())
    return false;
  if (op.request.isFromProfile)
    inferTransposes();
  transposeA =
      op.parameters
          .get({"transpose_a", "transpose_x1", "adj_x1", "transpose_x"})
          .getFlag(transposeA);
  transposeB =
      op.parameters
          .get({"transpose_b", "transpose_x2", "adj_x2", "transpose_weight"})
          .getFlag(transposeB);
  m = getSide(lhs, transposeA);
  k = getSide(lhs, !transposeA);
  n = getSide(rhs, !transposeB);
  std::optional<Shape> both = findBroadcastShape(getBatch(lhs), getBatch(rhs));
  if (k != getSide(rhs, transposeB) || !both)
    op.fail("input_shapes", "{0} and {1} disagree: {2}{3}", describe(lhs.shape),
            describe(rhs.shape),
            both ? llvm::formatv("K is {0} in one and {1} in the other", k,
                                 getSide(rhs, transposeB))
                       .str()
                 : "their batches differ",
            both && k == n && !transposeB
                ? "; if the second is stored transposed, set "
                  "extra_param.transpose_b"
                : "");
  batch = both.value_or(Shape());
  Shape whole = batch;
  whole.append({m, n});
  if (lhs.format == Layout::FractalNZ ||
      (!op.request.outputs.empty() &&
       op.request.outputs[0].format == Layout::FractalNZ))
    op.problems.guess("only the second matrix can be FRACTAL_NZ; the first and "
                      "the result are timed as ND");
  return checkSize(whole, "input_shapes", op.problems) && !op.hasFailed();
}

void Product::findExtras(size_t first) {
  bool isQuantized = lhs.element.getIntOrFloatBitWidth() <= CHAR_BIT;
  int64_t rows = computeProduct(batch) * m;
  for (const Operand &input :
       op.inputs.drop_front(std::min(first, op.inputs.size()))) {
    if (!input.element)
      continue;
    if (isQuantized && !scale && !input.element.isInteger(32))
      scale = input;
    else if (isQuantized && !rowScale && input.element.isF32() &&
             input.countElements() == rows &&
             (bias || rows != n || &input == &op.inputs.back()))
      rowScale = input;
    else if (!bias)
      bias = input;
    else
      op.problems.warn(input.field,
                       "{0} has no use for this input, so it is not timed",
                       op.request.op);
  }
  if (op.parameters.get("bias").getFlag() && !bias)
    bias = Operand{
        "extra_param.bias", {n}, isQuantized ? getSumType() : lhs.element};
  if (op.parameters.get("per_token_scale").getFlag() && !rowScale)
    rowScale = Operand{"extra_param.per_token_scale",
                       {rows},
                       op.getF32Type(),
                       Layout::ND,
                       lhs.isResident};
  // The vendor packs an f32 scale into 64 bits.
  if (scale && scale->element.isInteger(64))
    scale->element = op.getF32Type();
}

Value Product::applyExtras(Value product) {
  ArrayRef<int64_t> shape = getShape(product);
  auto takePerColumn = [&](const Operand &operand) {
    int64_t count = operand.countElements();
    if (shape.size() == 2 && operand.shape == Shape{shape[0], 1})
      return op.take(operand);
    return op.takeAs(operand, count == 1                       ? Shape()
                              : count == n                     ? Shape{n}
                              : count == computeProduct(shape) ? Shape(shape)
                              : shape.size() == 3 && count == shape[0] * n
                                  ? Shape{shape[0], 1, n}
                              : shape.size() == 3 && count == m * n
                                  ? Shape{m, n}
                                  : Shape{n});
  };
  auto combine = [&](Value operand, Type type,
                     Scalar (*formula)(Scalar, Scalar)) {
    product = op.compute({product, operand}, type, [&](Scalars x) {
      return formula(x[0].to(type), x[1].to(type));
    });
  };
  // A grouped product may have had its scale already.
  bool isScaled = scale || (getSumType().isInteger() &&
                            getElementTypeOrSelf(product).isF32());
  bool isBiasFirst = bias && (!isScaled || bias->element.isInteger());
  if (isBiasFirst)
    combine(takePerColumn(*bias), getSumType(), operator+);
  if (scale)
    combine(takePerColumn(*scale), op.getF32Type(), operator*);
  if (rowScale) {
    Shape rows(shape);
    rows.back() = 1;
    combine(op.takeAs(*rowScale, rows), op.getF32Type(), operator*);
  }
  if (bias && !isBiasFirst)
    combine(takePerColumn(*bias), op.getF32Type(), operator+);
  Type type = op.getOutputType(isScaled ? op.getF16Type()
                               : lhs.element.getIntOrFloatBitWidth() <= CHAR_BIT
                                   ? getSumType()
                                   : lhs.element);
  if (!isScaled || !type.isInteger(8))
    return op.cast(product, type);
  return op.compute(product, type,
                    [&](Scalars x) { return quantize(x[0], type); });
}

/// One matrix, or one for each of the batch.
Value Product::takeMatrices(const Operand &operand) {
  Shape sides(ArrayRef(operand.shape).take_back(2)), whole = batch;
  if (computeProduct(getBatch(operand)) == 1)
    return op.take(operand, sides);
  whole.append(sides);
  Value all = op.broadcast(op.take(operand), whole);
  return all ? op.reshape(all, {computeProduct(batch), sides[0], sides[1]})
             : all;
}

Results Product::build() {
  int64_t count = computeProduct(batch);
  bool isShared = computeProduct(getBatch(rhs)) == 1,
       isFractal = rhs.format == Layout::FractalNZ;
  if (isFractal && !isShared)
    op.problems.guess("a batch of FRACTAL_NZ matrices is timed as ND");
  isFractal &= isShared;
  // A batch that shares its right matrix is one tall product.
  bool isTall = count == 1 || (isShared && !transposeA);
  Value left =
      isTall && count > 1 ? op.take(lhs, {count * m, k}) : takeMatrices(lhs);
  Value right = isFractal
                    ? op.take(rhs, *ConvertLayoutOp::getBlockedShape(
                                       {k, n}, Layout::ND, Layout::FractalNZ,
                                       getC0(getElementKind(rhs.element))))
                    : takeMatrices(rhs);
  bool hf32 = op.parameters.get("hf32").getFlag() && lhs.element.isF32();
  if (op.hasFailed())
    return {};
  Value product = MatmulOp::create(
      op,
      RankedTensorType::get(isTall ? Shape{count * m, n} : Shape{count, m, n},
                            getSumType()),
      left, right, transposeA, transposeB && !isFractal, isFractal, hf32);
  Value result = applyExtras(product);
  Shape whole = batch;
  whole.append({m, n});
  return {result ? op.reshape(result, whole) : result};
}

static Results buildMatmul(OperatorBuilder &op) {
  Product product(op, 0, 1);
  if (!product.prepare())
    return {};
  product.findExtras(2);
  return product.build();
}

/// The addend comes first, as in PyTorch, or else last.
static Results buildAddMM(OperatorBuilder &op) {
  auto fits = [&](size_t left) {
    return op.inputs[left].getRank() == 2 &&
           op.inputs[left + 1].getRank() == 2 &&
           op.inputs[left].shape[1] == op.inputs[left + 1].shape[0];
  };
  bool isLast = !fits(1) && fits(0);
  Product product(op, !isLast, !isLast + 1);
  if (!product.prepare())
    return {};
  product.bias = op.inputs[isLast ? 2 : 0];
  return product.build();
}

Value Product::takeDequantized(const Operand &factors, const Operand *offset) {
  int64_t matrices = computeProduct(getBatch(rhs)),
          count = factors.countElements();
  int64_t groups = count == 1 ? 1 : count / (matrices * n);
  if (count > 1 && (!groups || groups * matrices * n != count || k % groups)) {
    op.fail(factors.field,
            "it is {0}, but must have one value, or one for each of {1} "
            "columns in each of some equal groups of K",
            describe(factors.shape), matrices * n);
    return nullptr;
  }
  if (rhs.format == Layout::FractalNZ)
    op.problems.guess("quantised FRACTAL_NZ weights are timed as ND");
  Shape shape = {matrices, groups, k / groups}, each = {matrices, groups, 1};
  for (Shape *sizes : {&shape, &each})
    sizes->insert(transposeB ? sizes->begin() + 1 : sizes->end(), n);
  SmallVector<Value> tensors = {op.take(rhs, shape),
                                op.take(factors, count == 1 ? Shape() : each)};
  if (offset)
    tensors.push_back(op.takeAs(*offset, count == 1 ? Shape() : each));
  Value weights = op.compute(tensors, lhs.element, [&](Scalars v) {
    Scalar widened = v[0].to(lhs.element);
    return (offset ? widened + v[2].to(lhs.element) : widened) *
           v[1].to(lhs.element);
  });
  // With many rows, widening once is faster than for each tile of them.
  op.isOneKernel = false;
  return weights ? op.reshape(weights, rhs.shape) : weights;
}

/// x, weights, their scale and offset, two inputs for an INT8 result, and a
/// bias.
static Results buildWeightQuantMatmul(OperatorBuilder &op) {
  Product product(op, 0, 1);
  product.takesQuantizedWeights = true;
  // Eight values of 4 bits may come packed into each INT32.
  if (Operand &weights = product.rhs;
      weights.element.isInteger(32) && !weights.shape.empty()) {
    weights.element = op.getI4Type();
    weights.shape.back() *= 8;
  }
  if (!product.hasQuantizedWeights())
    return op.fail("input_precision",
                   "x must be FLOAT16 or BF16, and the weights INT8 or INT4");
  if (!product.prepare() || !op.checkRank(product.lhs, 2, 2) ||
      !op.checkRank(product.rhs, 2, 2))
    return {};
  Field field = op.parameters.get("antiquant_group_size");
  if (int64_t size = field.getInteger(0, kMaxParameter, 0);
      size &&
      ceilDiv(product.k, size) * product.n != op.inputs[2].countElements())
    return op.fail(field.name, "it is {0}, so the scales must be [{1}, {2}]",
                   size, ceilDiv(product.k, size), product.n);
  Operand offset = op.has(3) ? op.inputs[3] : op.inputs[2];
  offset.position = op.has(3) ? offset.position : SIZE_MAX;
  bool hasOffset = op.parameters.get("antiquant_offset").getFlag() || op.has(3);
  product.findExtras(4);
  Value x = op.take(product.lhs),
        weights = product.takeDequantized(op.inputs[2],
                                          hasOffset ? &offset : nullptr);
  if (op.hasFailed())
    return {};
  // As linalg, the product may take the scales of its columns last.
  x = product.transposeA ? op.transpose(x, {1, 0}) : x;
  weights = product.transposeB ? op.transpose(weights, {1, 0}) : weights;
  Value zeros = op.fill({product.m, product.n}, op.getF32FloatAttr(0));
  return {product.applyExtras(
      linalg::MatmulOp::create(op, ValueRange{x, weights}, zeros)
          .getResult(0))};
}

/// Where each of `groups` ends, if the request says.
static DenseI64ArrayAttr readGroupEnds(OperatorBuilder &op, int64_t rows,
                                       int64_t groups) {
  Field list = op.parameters.get("group_list");
  Shape ends = list.getIntegers(0, rows);
  if (!list && groups > 1)
    op.problems.guess("{0} rows are taken to be spread evenly over {1} groups",
                      rows, groups);
  // It gives each group's rows, or where each ends.
  if (llvm::sum_of(ends) == rows)
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
  if (list && (std::ssize(ends) != groups || !llvm::is_sorted(ends) ||
               ends.back() != rows))
    op.fail(list.name, "it must share {0} rows among {1} groups", rows, groups);
  return op.getDenseI64ArrayAttr(
      list ? ArrayRef(ends)
           : ArrayRef(GroupedMatmulOp::shareRows(rows, groups, 1)));
}

/// The gradient of the experts' weights: each group takes a stretch of K, and
/// has a result of its own.
static Results buildGroupsOfK(OperatorBuilder &op, Product &product) {
  const Shape *output = op.findOutputShape();
  if (!output || output->size() != 3 || product.rhs.getRank() != 2 ||
      product.hasQuantizedWeights())
    return op.fail("output_shapes", "with group_type 2 it must be [groups, M, "
                                    "N], for two matrices of one type");
  int64_t groups = output->front(), k = ceilDiv(product.k, groups),
          m = product.m, n = product.n;
  (void)op.parameters.get("group_list");
  op.problems.guess("each of the {0} groups is timed with a K of {1}", groups,
                    k);
  auto takeStretches = [&](const Operand &matrix, int64_t side,
                           bool endsInK) -> Value {
    Value x = op.take(matrix, endsInK ? Shape{side, groups, k}
                                      : Shape{groups, k, side});
    return x && endsInK ? op.transpose(x, {1, 0, 2}) : x;
  };
  Value left = takeStretches(product.lhs, m, !product.transposeA),
        right = takeStretches(product.rhs, n, product.transposeB);
  if (op.hasFailed() || !checkSize(*output, "output_shapes[0]", op.problems))
    return {};
  return {product.applyExtras(MatmulOp::create(
      op, RankedTensorType::get({groups, m, n}, product.getSumType()), left,
      right, product.transposeA, product.transposeB, false, false))};
}

/// x is [M, K] and the weights are [G, K, N]; each group takes some of the
/// rows.
static Results buildGroupedMatmul(OperatorBuilder &op) {
  Product product(op, 0, 1);
  product.takesQuantizedWeights = true;
  if (!product.prepare() || !op.checkRank(product.lhs, 2, 2) ||
      !op.checkRank(product.rhs, 2, 3))
    return {};
  for (const char *key : {"split_item", "group_list_type"})
    (void)op.parameters.get(key);
  if (op.parameters.get("group_type").getInteger(-1, 2, 0) == 2)
    return buildGroupsOfK(op, product);
  int64_t groups = computeProduct(product.batch), m = product.m, n = product.n,
          k = product.k;
  product.batch.clear();
  DenseI64ArrayAttr assumed = readGroupEnds(op, m, groups);
  Operand ends{"extra_param.group_list", {groups}, op.getI64Type()};
  SmallVector<Operand, 2> antiquant;
  for (Operand &extra : op.inputs.drop_front(2)) {
    if (extra.element && extra.element.isInteger(64) &&
        extra.shape == ends.shape &&
        (groups != n || &extra == &op.inputs.back()))
      ends = std::exchange(extra, {});
    else if (product.hasQuantizedWeights() &&
             extra.element == product.lhs.element && antiquant.size() < 2 &&
             (extra.position > 2 || op.inputs.size() < 6))
      antiquant.push_back(std::exchange(extra, {}));
  }
  if (product.hasQuantizedWeights() && antiquant.empty())
    return op.fail("input_shapes",
                   "quantised weights need a scale of x's type");
  product.findExtras(2);

  Value x = op.take(product.lhs);
  bool isFractal = product.rhs.format == Layout::FractalNZ && antiquant.empty();
  Shape stored = isFractal ? *ConvertLayoutOp::getBlockedShape(
                                 {k, n}, Layout::ND, Layout::FractalNZ,
                                 getC0(getElementKind(product.rhs.element)))
                           : Shape(ArrayRef(product.rhs.shape).take_back(2));
  stored.insert(stored.begin(), groups);
  Value weights =
      antiquant.empty()
          ? op.take(product.rhs, stored)
          : product.takeDequantized(
                antiquant[0], antiquant.size() > 1 ? &antiquant[1] : nullptr);
  // What each group has a row of is the op's own, and the rest follows it.
  auto takeForGroups = [&](std::optional<Operand> &operand,
                           bool holds) -> Value {
    if (!holds || !operand ||
        (operand->countElements() != groups * n &&
         operand->position != SIZE_MAX))
      return nullptr;
    return op.take(*std::exchange(operand, std::nullopt), {groups, n});
  };
  bool isInteger = product.getSumType().isInteger(),
       hasScale = product.scale.has_value();
  Value bias = takeForGroups(
      product.bias, product.bias &&
                        product.bias->element.isInteger(32) == isInteger &&
                        (isInteger || !hasScale));
  Value scale = takeForGroups(
      product.scale, hasScale && isa<FloatType>(product.scale->element) &&
                         (!product.bias || !product.bias->element.isInteger()));
  Value list = op.take(ends);
  bool hf32 =
      op.parameters.get("hf32").getFlag() && product.lhs.element.isF32();
  if (op.hasFailed())
    return {};
  Value sums = GroupedMatmulOp::create(
      op,
      RankedTensorType::get({m, n},
                            scale ? op.getF32Type() : product.getSumType()),
      product.transposeA ? op.transpose(x, {1, 0}) : x,
      op.reshape(weights, stored), list, bias, scale,
      product.transposeB && !isFractal, isFractal, hf32, assumed);
  return {product.applyExtras(sums)};
}

/// A batch matmul whose operands and result have their dimensions permuted.
static Results buildTransposeBatchMatmul(OperatorBuilder &op) {
  Product product(op, 0, 1);
  const Operand &lhs = product.lhs, &rhs = product.rhs;
  op.markStored(product.rhs);
  if (!op.checkRank(lhs, 3, 3) || !op.checkRank(rhs, 3, 3) ||
      !product.checkTypes())
    return {};
  auto getOrder = [&](StringRef key, bool isSwapped, Shape swapped) {
    Field field = op.parameters.get(key);
    Shape order = field       ? field.getIntegers(0, 2)
                  : isSwapped ? swapped
                              : Shape{0, 1, 2};
    if (order == swapped || order == Shape{0, 1, 2})
      return order;
    field.fail("it must be [0, 1, 2] or {0}", describe(swapped));
    return swapped;
  };
  Shape leftOrder =
      getOrder("perm_x1", lhs.shape[0] != rhs.shape[0], {1, 0, 2});
  Shape rightOrder =
      getOrder("perm_x2", lhs.shape[2] != rhs.shape[1], {0, 2, 1});
  Shape a = applyPermutation(lhs.shape, leftOrder),
        b = applyPermutation(rhs.shape, rightOrder), shape = {a[0], a[1], b[2]};
  const Shape *output = op.findOutputShape();
  Shape order = getOrder("perm_y", !output || *output != shape || a[0] == a[1],
                         {1, 0, 2});
  if (a[0] != b[0] || a[2] != b[1])
    op.fail("input_shapes", "{0} and {1} disagree in their batch or their K",
            describe(lhs.shape), describe(rhs.shape));
  checkSize(shape, "input_shapes", op.problems);
  Value left = op.take(lhs), right = op.take(rhs);
  if (op.hasFailed())
    return {};
  product.batch = {a[0]};
  product.m = a[1];
  product.n = b[2];
  product.findExtras(2);
  left = op.transpose(left, leftOrder);
  right = op.transpose(right, rightOrder);
  Value result = product.applyExtras(
      MatmulOp::create(op, RankedTensorType::get(shape, product.getSumType()),
                       left, right, false, false, false, false));
  return {result ? op.transpose(result, order) : result};
}

Operators getProductOperators() {
  return {{"MatMul MatMulCommon", 2, buildMatmul},
          {"BatchMatMul", 2, buildMatmul},
          {"QuantBatchMatmulV3", 2, buildMatmul},
          {"WeightQuantBatchMatmulV2", 3, buildWeightQuantMatmul},
          {"AddMM", 3, buildAddMM},
          {"GroupedMatmul", 2, buildGroupedMatmul},
          {"TransposeBatchMatMul", 2, buildTransposeBatchMatmul}};
}

} // namespace mlir::ascend::request
