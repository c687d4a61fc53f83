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

LogicalResult Conv2DOp::verify() {
  RankedTensorType input = getInput().getType(), filter = getFilter().getType();
  if (failed(verifyCubeInputs(*this, input, filter, getHf32())) ||
      failed(verifyCubeResult(*this, input, getType())))
    return failure();
  if (input.getRank() != 5 || filter.getRank() != 5 || getType().getRank() != 5)
    return emitOpError("needs its input, filter and result to have rank 5");
  int64_t c0 = getC0(getElementKind(input)), groups = getGroups();
  int64_t inputs = ceilDiv(getChannels()[0], c0),
          outputs = ceilDiv(getChannels()[1], c0);
  SmallVector<int64_t> result = {input.getDimSize(0), groups * outputs, 0, 0,
                                 c0};
  for (size_t axis : {0, 1}) {
    int64_t padded = input.getDimSize(2 + axis) + getPads()[2 * axis] +
                     getPads()[2 * axis + 1];
    int64_t reach = (getWindow()[axis] - 1) * getDilations()[axis] + 1;
    if (reach > padded)
      return emitOpError() << "has a window that spans " << reach
                           << " pixels of " << padded;
    result[2 + axis] = (padded - reach) / getStrides()[axis] + 1;
  }
  constexpr int64_t any = ShapedType::kDynamic;
  return success(
      succeeded(verifyShape(*this, "input", input.getShape(),
                            {any, groups * inputs, any, any, c0})) &&
      succeeded(verifyShape(*this, "filter", filter.getShape(),
                            {groups, inputs * getWindow()[0] * getWindow()[1],
                             ceilDiv(outputs * c0, kFractalRows), kFractalRows,
                             c0})) &&
      succeeded(verifyShape(*this, "result", getType().getShape(), result)));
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
  if (getCausal() && query[1] > value[1])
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
                            {query[0], query[1], value[2]})));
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
