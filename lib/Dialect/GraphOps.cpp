// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Verifies and folds the ops of the graph level.

#include "Verification.h"

namespace mlir::ascend {

LogicalResult KernelOp::verifyRegions() {
  if (getBody()->getArgumentTypes() != getInputs().getTypes())
    return emitOpError(
        "needs one block argument for each input, of the same type");
  auto yield =
      getBody()->empty() ? nullptr : dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getOperandTypes() != getResultTypes())
    return emitOpError("must end in an ascend.yield of its result types");
  if (ArrayAttr candidates = getCandidatesAttr())
    for (auto candidate : candidates.getAsRange<DictionaryAttr>())
      if (failed(verifyTiling(*this, candidate)))
        return failure();
  return verifyTiling(*this, getTilingAttr());
}

static LogicalResult verifyCubeResult(Operation *op, ShapedType input,
                                      ShapedType result) {
  Type element = result.getElementType();
  if (element == getAccumulatorType(input) ||
      (!input.getElementType().isInteger() &&
       (element.isF16() || element.isBF16())))
    return success();
  return op->emitOpError()
         << "gives i32 from i8, and f32, f16 or bf16 from floats, not "
         << element << " from " << input.getElementType();
}

LogicalResult MatmulOp::verify() {
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (failed(verifyCubeInputs(*this, lhs, rhs, getHf32())) ||
      failed(verifyCubeResult(*this, lhs, getType())))
    return failure();
  if (getElementKind(lhs) == ElementKind::F4E2M1)
    return emitOpError(
        "needs scales with f4 operands; use ascend.scaled_matmul");
  int64_t rank = getType().getRank();
  if (rank < 2 || rank > 3 || lhs.getRank() < 2)
    return emitOpError("needs matrices, with at most one batch dimension");
  auto getExpected = [&](RankedTensorType operand, int64_t rows,
                         int64_t columns, bool transposed) {
    SmallVector<int64_t> shape = {transposed ? columns : rows,
                                  transposed ? rows : columns};
    if (rank == 3 && operand.getRank() == 3)
      shape.insert(shape.begin(), getBatch());
    return shape;
  };
  SmallVector<int64_t> right =
      getExpected(rhs, getK(), getN(), getTransposeB());
  if (getFractalB())
    right = ConvertLayoutOp::getBlockedShape(ArrayRef(right).take_back(2),
                                             Layout::ND, Layout::FractalNZ,
                                             getC0(getElementKind(rhs)))
                .value_or(right);
  return success(
      succeeded(
          verifyShape(*this, "left operand", lhs.getShape(),
                      getExpected(lhs, getM(), getK(), getTransposeA()))) &&
      succeeded(verifyShape(*this, "right operand", rhs.getShape(), right)));
}

SmallVector<int64_t> GroupedMatmulOp::shareRows(int64_t rows, int64_t groups,
                                                ArrayRef<int64_t> loads) {
  SmallVector<double> sums;
  for (int64_t group = 0; group < groups; ++group)
    sums.push_back((group ? sums.back() : 0) + loads[group % loads.size()]);
  return llvm::map_to_vector(sums, [&](double sum) -> int64_t {
    return sums.back() > 0 ? std::llround(rows * sum / sums.back()) : rows;
  });
}

static LogicalResult verifyMatrices(Operation *op, ValueRange matrices) {
  if (llvm::all_of(matrices,
                   [](Value matrix) { return getShape(matrix).size() == 2; }))
    return success();
  return op->emitOpError("needs matrices, which have rank 2");
}

LogicalResult GroupedMatmulOp::verify() {
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (failed(verifyCubeInputs(*this, lhs, rhs, getHf32())) ||
      failed(verifyMatrices(*this, {getLhs(), getResult()})))
    return failure();
  if (rhs.getRank() && !getGroups())
    return emitOpError("needs at least one group");
  if (getScale() && (!isa<FloatType>(getElementTypeOrSelf(getScale())) ||
                     !isa<FloatType>(getType().getElementType())))
    return emitOpError("needs a scale, and with it a result, of floats");
  if (!getScale() && failed(verifyCubeResult(*this, lhs, getType())))
    return failure();
  if (getBias() && (lhs.getElementType().isInteger()
                        ? !getElementTypeOrSelf(getBias()).isInteger(32)
                        : !isa<FloatType>(getElementTypeOrSelf(getBias()))))
    return emitOpError(
        "needs a bias of i32 with integers, and of floats with floats");
  int64_t m = lhs.getDimSize(0), k = lhs.getDimSize(1),
          n = getType().getDimSize(1);
  if (std::optional<ArrayRef<int64_t>> ends = getAssumedEnds();
      ends &&
      (std::ssize(*ends) != getGroups() || ends->empty() ||
       !llvm::is_sorted(*ends) || ends->front() < 0 || ends->back() != m))
    return emitOpError() << "needs " << getGroups()
                         << " assumed_ends that rise to " << m;
  SmallVector<int64_t> right = {getTransposeB() ? n : k,
                                getTransposeB() ? k : n};
  if (getFractalB())
    right =
        ConvertLayoutOp::getBlockedShape(right, Layout::ND, Layout::FractalNZ,
                                         getC0(getElementKind(rhs)))
            .value_or(right);
  right.insert(right.begin(), getGroups());
  for (auto [role, rows] :
       {std::pair<StringRef, Value>("bias", getBias()), {"scale", getScale()}})
    if (rows &&
        failed(verifyShape(*this, role, getShape(rows), {getGroups(), n})))
      return failure();
  return success(
      succeeded(verifyShape(*this, "ends", getShape(getEnds()), getGroups())) &&
      succeeded(verifyShape(*this, "right operand", rhs.getShape(), right)) &&
      succeeded(verifyShape(*this, "result", getType().getShape(), {m, n})));
}

LogicalResult ScaledMatmulOp::verify() {
  if (failed(verifyCubeInputs(*this, getLhs().getType(), getRhs().getType(),
                              /*hf32=*/false)) ||
      failed(verifyMatrices(*this, {getLhs(), getLhsScales(), getResult()})))
    return failure();
  int64_t m = getType().getDimSize(0), n = getType().getDimSize(1), k = getK();
  if (!getBlocks() || k % (getBlocks() * kMXGroup))
    return emitOpError() << "cannot cut a K of " << k << " into " << getBlocks()
                         << " blocks of a multiple of " << kMXGroup;
  return success(
      succeeded(
          verifyShape(*this, "left operand", getShape(getLhs()), {m, k})) &&
      succeeded(
          verifyShape(*this, "right operand", getShape(getRhs()),
                      {getTransposeB() ? n : k, getTransposeB() ? k : n})) &&
      succeeded(verifyShape(*this, "left scales", getShape(getLhsScales()),
                            {m, getBlocks()})) &&
      succeeded(verifyShape(*this, "right scales", getShape(getRhsScales()),
                            {n, getBlocks()})));
}

LogicalResult Conv2DOp::verify() {
  RankedTensorType input = getInput().getType(), filter = getFilter().getType();
  if (failed(verifyCubeInputs(*this, input, filter, getHf32())) ||
      failed(verifyCubeResult(*this, input, getType())))
    return failure();
  std::optional<Layout> layout = getLayout();
  if (layout && layout != Layout::NCHW && layout != Layout::NHWC)
    return emitOpError("takes only nchw or nhwc as its layout");
  if (layout ? input.getRank() != 4 || getType().getRank() != 4 ||
                   filter.getRank() != 5
             : input.getRank() != 5 || getType().getRank() != 5 ||
                   filter.getRank() != 5)
    return emitOpError(
        layout ? "needs images of rank 4, and a filter of rank 5"
               : "needs its input, filter and result to have rank 5");
  int64_t c0 = getC0(getElementKind(input)), groups = getGroups();
  if (layout && groups > 1 && (getChannels()[0] % c0 || getChannels()[1] % c0))
    return emitOpError() << "needs groups whose channels are multiples of "
                         << c0;
  std::array<int64_t, 2> pixels = {};
  for (size_t axis : {0, 1}) {
    int64_t padded =
        getPixels(input)[axis] + getPads()[2 * axis] + getPads()[2 * axis + 1];
    int64_t reach = (getWindow()[axis] - 1) * getDilations()[axis] + 1;
    if (reach > padded)
      return emitOpError() << "has a window that spans " << reach
                           << " pixels of " << padded;
    pixels[axis] = (padded - reach) / getStrides()[axis] + 1;
  }
  auto getImage = [&](int64_t channels, ArrayRef<int64_t> sides) {
    SmallVector<int64_t> shape = {input.getDimSize(0), sides[0], sides[1]};
    shape.insert(layout == Layout::NHWC ? shape.end() : shape.begin() + 1,
                 groups * ceilDiv(channels, layout ? 1 : c0));
    if (!layout)
      shape.push_back(c0);
    return shape;
  };
  return success(
      succeeded(verifyShape(*this, "input", input.getShape(),
                            getImage(getChannels()[0], getPixels(input)))) &&
      succeeded(verifyShape(
          *this, "filter", filter.getShape(),
          {groups,
           ceilDiv(getChannels()[0], c0) * getWindow()[0] * getWindow()[1],
           ceilDiv(roundUp(getChannels()[1], c0), kFractalRows), kFractalRows,
           c0})) &&
      succeeded(verifyShape(*this, "result", getType().getShape(),
                            getImage(getChannels()[1], pixels))));
}

static LogicalResult verifyDimension(Operation *op, Value tensor,
                                     uint64_t dimension) {
  if (dimension < getShape(tensor).size())
    return success();
  return op->emitOpError() << "goes along dimension " << dimension
                           << " of a tensor of rank "
                           << getShape(tensor).size();
}

LogicalResult TopKOp::verify() {
  if (failed(verifyDimension(*this, getSource(), getDimension())))
    return failure();
  SmallVector<int64_t> shape(getShape(getSource()));
  int64_t length = std::exchange(shape[getDimension()], ShapedType::kDynamic);
  if (failed(verifyShape(*this, "values", getShape(getValues()), shape)) ||
      failed(verifyShape(*this, "places", getShape(getPlaces()),
                         getShape(getValues()))))
    return failure();
  if (getElementTypeOrSelf(getValues()) != getElementTypeOrSelf(getSource()))
    return emitOpError("needs values of the source's element type");
  if (int64_t k = getShape(getValues())[getDimension()]; k > length)
    return emitOpError() << "cannot take " << k << " of " << length
                         << " elements";
  return success();
}

LogicalResult CumsumOp::verify() {
  return verifyDimension(*this, getSource(), getDimension());
}

LogicalResult PutRowsOp::verify() {
  if (failed(verifyMatrices(*this, {getSource(), getDest()})))
    return failure();
  if (getElementTypeOrSelf(getSource()) != getElementTypeOrSelf(getDest()))
    return emitOpError("needs a source of the destination's element type");
  int64_t count = getShape(getSource())[0];
  return success(
      succeeded(verifyShape(*this, "rows", getShape(getRows()), count)) &&
      succeeded(verifyShape(*this, "source", getShape(getSource()),
                            {count, getShape(getDest())[1]})));
}

AttentionOp::Band AttentionOp::getBand() {
  auto read = [](IntegerAttr count) {
    return count ? std::clamp(count.getInt(), -Band::kFar, Band::kFar)
                 : Band::kFar;
  };
  return {-read(getBeforeAttr()), getCausal() ? 0 : read(getAfterAttr())};
}

void AttentionOp::setBand(Band band) {
  auto write = [&](int64_t count) {
    return count < Band::kFar ? Builder(*this).getI64IntegerAttr(count)
                              : nullptr;
  };
  setCausal(band.last == 0 && (getQueryEnds() || getShape(getQuery())[1] <=
                                                     getShape(getKey())[1]));
  setBeforeAttr(write(-band.first));
  setAfterAttr(getCausal() ? nullptr : write(band.last));
}

static LogicalResult verifySequences(AttentionOp op) {
  if (!op.getQueryEnds() && !op.getKeyEnds())
    return success();
  ArrayRef<int64_t> queries = op.getQueryEnds().value_or(ArrayRef<int64_t>()),
                    keys = op.getKeyEnds().value_or(ArrayRef<int64_t>());
  if (queries.size() != keys.size())
    return op.emitOpError("needs as many query_ends as key_ends");
  for (auto [name, ends, tensor] :
       {std::tuple<StringRef, ArrayRef<int64_t>, Value>("query_ends", queries,
                                                        op.getQuery()),
        {"key_ends", keys, op.getKey()}})
    if (ends.empty() || ends.front() <= 0 || !llvm::is_sorted(ends) ||
        llvm::adjacent_find(ends) != ends.end() ||
        ends.back() != getShape(tensor)[1])
      return op.emitOpError()
             << "needs " << name << " that rise with each sequence, to "
             << getShape(tensor)[1];
  return success();
}

LogicalResult AttentionOp::verify() {
  Type element = getType().getElementType();
  if (!element.isF16() && !element.isBF16() && !element.isF32())
    return emitOpError() << "needs f16, bf16 or f32, not " << element;
  for (Type type :
       llvm::concat<Type>(getOperandTypes(), (*this)->getResultTypes()))
    if (auto tensor = cast<RankedTensorType>(type);
        tensor.getRank() != 3 || tensor.getElementType() != element)
      return emitOpError()
             << "needs tensors of rank 3 and of one element type, but has "
             << type;
  ArrayRef<int64_t> query = getShape(getQuery()), value = getShape(getValue());
  if (value[0] == 0 || query[0] % value[0])
    return emitOpError() << "has " << value[0]
                         << " key heads, which do not divide its " << query[0]
                         << " query heads";
  if (getCausal() && getAfter())
    return emitOpError("takes causal or after, but not both");
  if (getBand().first > getBand().last)
    return emitOpError("has a before and an after that leave no key");
  if (getCausal() && !getQueryEnds() && query[1] > value[1])
    return emitOpError() << "is causal with " << query[1]
                         << " queries but only " << value[1] << " keys";
  if (getMask() && failed(verifyShape(*this, "mask", getShape(getMask()),
                                      {query[0], query[1], value[1]})))
    return failure();
  return success(
      succeeded(verifyCubeInputs(*this, element, element, getHf32())) &&
      succeeded(verifyShape(*this, "key", getShape(getKey()),
                            {value[0], value[1], query[2]})) &&
      succeeded(verifyShape(*this, "result", getType().getShape(),
                            {query[0], query[1], value[2]})) &&
      succeeded(verifySequences(*this)));
}

std::optional<SmallVector<int64_t>>
ConvertLayoutOp::getBlockedShape(ArrayRef<int64_t> shape, Layout plain,
                                 Layout blocked, int64_t c0) {
  using Shape = SmallVector<int64_t>;
  if (blocked == Layout::NC1HWC0 && shape.size() == 4 && plain == Layout::NCHW)
    return Shape{shape[0], ceilDiv(shape[1], c0), shape[2], shape[3], c0};
  if (blocked == Layout::NC1HWC0 && shape.size() == 4 && plain == Layout::NHWC)
    return Shape{shape[0], ceilDiv(shape[3], c0), shape[1], shape[2], c0};
  if (blocked == Layout::FractalZ && shape.size() == 5 && plain == Layout::NCHW)
    return Shape{shape[0], ceilDiv(shape[2], c0) * shape[3] * shape[4],
                 ceilDiv(roundUp(shape[1], c0), kFractalRows), kFractalRows,
                 c0};
  if (blocked == Layout::FractalNZ && shape.size() == 2 && plain == Layout::ND)
    return Shape{ceilDiv(shape[1], c0), ceilDiv(shape[0], kFractalRows),
                 kFractalRows, c0};
  return std::nullopt;
}

LogicalResult ConvertLayoutOp::verify() {
  bool unblocks = getFrom() == Layout::NC1HWC0;
  ArrayRef<int64_t> plain = getShape(getSource()),
                    blocked = getType().getShape();
  if (unblocks)
    std::swap(plain, blocked);
  std::optional<SmallVector<int64_t>> expected;
  if (!blocked.empty() && blocked.back() > 0)
    expected = getBlockedShape(plain, unblocks ? getTo() : getFrom(),
                               unblocks ? getFrom() : getTo(), blocked.back());
  if (!expected)
    return emitOpError() << "has no conversion from "
                         << stringifyEnum(getFrom()) << " to "
                         << stringifyEnum(getTo())
                         << " with a plain tensor of rank " << plain.size();
  return verifyShape(*this, "blocked tensor", blocked, *expected);
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor) {
  auto inverse = getSource().getDefiningOp<ConvertLayoutOp>();
  if (!inverse || inverse.getFrom() != getTo() ||
      inverse.getTo() != getFrom() ||
      inverse.getSource().getType() != getType())
    return {};
  // Blocking again would zero any padding, whatever it held before.
  if (getType().getNumElements() > inverse.getType().getNumElements())
    return {};
  return inverse.getSource();
}

} // namespace mlir::ascend
