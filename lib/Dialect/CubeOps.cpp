// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Verifies data movement and the Cube unit's instructions.

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

using enum MemorySpace;

static constexpr int64_t kAny = ShapedType::kDynamic;
/// The instruction's fields for m, n and k have 12 bits.
static constexpr int64_t kMaxMmadSize = 4095;

static Pipe getPipe(Value source, Value target) {
  return getRoute(getSpace(source.getType()), getSpace(target.getType()))
      .value_or(Route{})
      .pipe;
}

/// Checks that some chip has the path, and who may use it.
static LogicalResult verifyRoute(Operation *op, Value source, Value target,
                                 bool namesVectorCore) {
  MemorySpace from = getSpace(source.getType()),
              to = getSpace(target.getType());
  std::optional<Route> route = getRoute(from, to);
  if (!route) {
    SmallVector<std::string> reachable;
    for (unsigned space = 0; space < kNumSpaces; ++space)
      if (getRoute(from, static_cast<MemorySpace>(space)))
        reachable.push_back(getName(static_cast<MemorySpace>(space)));
    return op->emitOpError()
           << "goes from " << getName(from) << " to " << getName(to)
           << ", a path that no chip has; " << getName(from) << " reaches "
           << (reachable.empty() ? "nothing" : llvm::join(reachable, ", "));
  }
  if (namesVectorCore && (route->core != CoreKind::Cube || to != UB))
    return op->emitOpError(
        "takes vector_core only where a Cube core writes UB");
  return verifyInstruction(op, route->core);
}

/// Checks that `strips`, as [strips, rows, width], holds `matrix`.
static LogicalResult verifyStrips(Operation *op, Value strips, Value matrix,
                                  int64_t width) {
  ArrayRef<int64_t> shape = getShape(matrix);
  int64_t count =
      ShapedType::isDynamic(shape[1]) ? kAny : ceilDiv(shape[1], width);
  return verifyShape(op, "fractal GM operand", getShape(strips),
                     {count, shape[0], width});
}

template <typename Op>
static LogicalResult verifyGlobalOptions(Op op) {
  MemorySpace from = getSpace(op.getSource().getType()),
              to = getSpace(op.getTarget().getType());
  if (op.getBypassL2() && from != GM && to != GM)
    return op.emitOpError("takes bypass_l2 only to or from GM");
  if (op.getAtomicAdd() && (to != GM || from == L1 || op.getBypassL2()))
    return op.emitOpError(
        "takes atomic_add only from UB or L0C to GM, through L2");
  return success();
}

static LogicalResult verifyPadding(CopyOp op) {
  MemRefType source = op.getSource().getType(),
             target = op.getTarget().getType();
  if (!op.getPad() || getSpace(source) != GM || getSpace(target) != UB ||
      op.getPad().getType() != target.getElementType())
    return op.emitOpError(
        "pads only from GM to UB, with a value of the element type");
  if (source.getRank() != target.getRank() ||
      std::ssize(op.getLow()) != target.getRank())
    return op.emitOpError() << "needs a source of rank " << target.getRank()
                            << ", and as many `low` offsets";
  return success();
}

LogicalResult CopyOp::verify() {
  MemRefType source = getSource().getType(), target = getTarget().getType();
  MemorySpace from = getSpace(source), to = getSpace(target);
  if (failed(verifyRoute(*this, getSource(), getTarget(),
                         getVectorCore() != nullptr)) ||
      failed(verifyGlobalOptions(*this)))
    return failure();
  if ((to == L0AMX || to == L0BMX) &&
      getElementKind(source) != ElementKind::F8E8M0)
    return emitOpError() << "needs f8E8M0FNU in " << getName(to);
  if (from == L0C)
    return emitOpError("cannot read L0C; use ascend.fixpipe");
  bool widensBias =
      to == BT && target.getElementType() == getAccumulatorType(source);
  if (source.getElementType() != target.getElementType() && !widensBias)
    return emitOpError() << "cannot convert " << source.getElementType()
                         << " to " << target.getElementType();
  if (getNd2nz() && (from != GM || to != L1))
    return emitOpError("takes nd2nz only from GM to L1");
  if (getTranspose() && (from != L1 || (to != L0A && to != L0B)))
    return emitOpError("takes transpose only from L1 to L0A or L0B");
  if (getPad() || getEdges() || !getLow().empty())
    return verifyPadding(*this);

  if (!getNd2nz() &&
      ((from == GM && isFractal(to)) || (from == L1 && to == GM))) {
    Value global = from == GM ? getSource() : getTarget(),
          local = from == GM ? getTarget() : getSource();
    if (to == L1 && source.getRank() == 2)
      return emitOpError("needs nd2nz to load a row-major matrix into L1");
    return verifyStrips(*this, global, local, getC0(getElementKind(source)));
  }
  SmallVector<int64_t> expected(source.getShape());
  if (getTranspose())
    std::swap(expected[0], expected[1]);
  return verifyShape(*this, "target", target.getShape(), expected);
}

Work CopyOp::getWork() {
  return {.kind = WorkKind::Move,
          .pipe = getPipe(getSource(), getTarget()),
          .bypassesL2 = getBypassL2(),
          .isAtomic = getAtomicAdd()};
}

/// `rows` is the end of the transfer that is on chip.
static LogicalResult verifyIndirect(Operation *op, Value table, Value offsets,
                                    StringRef role, Value rows) {
  bool isInL1 = isa<GatherOp>(op) && getSpace(rows.getType()) == L1;
  if (failed(
          verifyInstruction(op, isInL1 ? CoreKind::Cube : CoreKind::Vector)) ||
      failed(verifySpace(op, "table", table, GM)) ||
      failed(verifySpace(op, "offsets", offsets, isInL1 ? GM : UB)) ||
      failed(verifySpace(op, role, rows, isInL1 ? L1 : UB)))
    return failure();
  if (getElementTypeOrSelf(table) != getElementTypeOrSelf(rows))
    return op->emitOpError()
           << "needs a table and a " << role << " of one element type";
  SmallVector<int64_t> expected(getShape(rows));
  if (isInL1)
    expected = {kAny, 1};
  else if (!expected.empty() && getShape(offsets).take_back().equals(1))
    expected.back() = 1;
  return verifyShape(op, "offsets", getShape(offsets), expected);
}

LogicalResult GatherOp::verify() {
  return verifyIndirect(*this, getTable(), getOffsets(), "target", getTarget());
}

Work GatherOp::getWork() { return {WorkKind::Gather, Pipe::MTE2}; }

LogicalResult ScatterOp::verify() {
  return verifyIndirect(*this, getTable(), getOffsets(), "source", getSource());
}

Work ScatterOp::getWork() {
  return {.kind = WorkKind::Scatter,
          .pipe = Pipe::MTE3,
          .isAtomic = getAtomicAdd()};
}

LogicalResult FillOp::verify() {
  if (getValue().getType() != getTarget().getType().getElementType())
    return emitOpError("needs a value of its target's element type");
  return success(succeeded(verifyInstruction(*this, CoreKind::Cube)) &&
                 succeeded(verifySpace(*this, "target", getTarget(), L1)));
}

Work FillOp::getWork() { return {WorkKind::Fill, Pipe::MTE2}; }

LogicalResult Img2colOp::verify() {
  if (failed(verifyInstruction(*this, CoreKind::Cube)) ||
      failed(verifySpace(*this, "source", getSource(), L1)) ||
      failed(verifySpace(*this, "target", getTarget(), L0A)) ||
      failed(verifyCubeInputs(*this, getSource().getType(),
                              getTarget().getType(), false)))
    return failure();
  if (auto excess =
          findExcess(getWidthAttr().getInt(), getPadLeftAttr().getInt(),
                     getWindow(), getStrides(), getDilations()))
    return emitOpError(*excess);
  return success();
}

std::optional<std::string> Img2colOp::findExcess(int64_t width, int64_t padLeft,
                                                 ArrayRef<int64_t> window,
                                                 ArrayRef<int64_t> strides,
                                                 ArrayRef<int64_t> dilations) {
  for (auto [name, value, limit] :
       {std::tuple<StringRef, int64_t, int64_t>("width", width, 32767),
        {"stride", *llvm::max_element(strides), 63},
        {"window", *llvm::max_element(window), 511},
        {"dilation", *llvm::max_element(dilations), 255},
        {"left padding", padLeft, 255}})
    if (value > limit)
      return ("has a " + name + " of " + Twine(value) +
              ", but the instruction takes at most " + Twine(limit))
          .str();
  return std::nullopt;
}

Work Img2colOp::getWork() {
  return {.kind = WorkKind::Img2col,
          .pipe = Pipe::MTE1,
          .strideW = getStrides()[1],
          .outputWidth = getOutputWidthAttr().getInt()};
}

static LogicalResult verifyScales(MmadOp op) {
  ElementKind element = getElementKind(op.getLhs().getType());
  if (!op.hasScales())
    return element == ElementKind::F4E2M1
               ? op.emitOpError(
                     "needs scales with f4 operands, as in %a * %scales")
               : success();
  if (!isFloat(element) || getBitSize(element) > CHAR_BIT)
    return op.emitOpError("takes scales only with f8 or f4 operands");
  int64_t k = getShape(op.getLhs())[1];
  // The unit reads the scales in pairs.
  if (ShapedType::isStatic(k) && k % (2 * kMXGroup))
    return op.emitOpError() << "needs a multiple of " << 2 * kMXGroup
                            << " for k with scales, not " << k;
  for (auto [scales, space, rows] :
       {std::tuple(op.getLeft()[1], L0AMX, getShape(op.getLhs())[0]),
        {op.getRight()[1], L0BMX, getShape(op.getRhs())[1]}}) {
    if (failed(verifySpace(op, "scales", scales, space)) ||
        failed(
            verifyShape(op, "scales", getShape(scales),
                        {rows, ShapedType::isStatic(k) ? k / kMXGroup : kAny})))
      return failure();
    if (getElementKind(scales.getType()) != ElementKind::F8E8M0)
      return op.emitOpError("needs scales of f8E8M0FNU");
  }
  return success();
}

LogicalResult MmadOp::verify() {
  if (getLeft().size() != getRight().size() || getLeft().empty() ||
      getLeft().size() > 2)
    return emitOpError("needs two matrices, both with scales or both without");
  if (failed(verifyInstruction(*this, CoreKind::Cube)) ||
      failed(verifySpace(*this, "left operand", getLhs(), L0A)) ||
      failed(verifySpace(*this, "right operand", getRhs(), L0B)) ||
      failed(verifySpace(*this, "accumulator", getTarget(), L0C)) ||
      failed(verifyCubeInputs(*this, getLhs().getType(), getRhs().getType(),
                              getHf32())) ||
      failed(verifyScales(*this)))
    return failure();
  Type sum = getAccumulatorType(getLhs().getType());
  if (getElementTypeOrSelf(getTarget()) != sum ||
      (getBias() && getElementTypeOrSelf(getBias()) != sum))
    return emitOpError() << "needs its accumulator and bias to be " << sum;
  int64_t m = getShape(getLhs())[0], k = getShape(getLhs())[1],
          n = getShape(getRhs())[1];
  if (std::max({m, n, k}) > kMaxMmadSize)
    return emitOpError() << "takes sizes up to " << kMaxMmadSize << ", not "
                         << std::max({m, n, k});
  if (getBias() &&
      (failed(verifySpace(*this, "bias", getBias(), BT)) ||
       failed(verifyShape(*this, "bias", getShape(getBias()), {1, n}))))
    return failure();
  return success(succeeded(verifyShape(*this, "right operand",
                                       getShape(getRhs()), {k, kAny})) &&
                 succeeded(verifyShape(*this, "accumulator",
                                       getShape(getTarget()), {m, n})));
}

Work MmadOp::getWork() {
  return {.kind = WorkKind::Mmad, .pipe = Pipe::Cube, .hf32 = getHf32()};
}

static LogicalResult verifyConversion(FixpipeOp op) {
  Type from = getElementTypeOrSelf(op.getSource()),
       to = getElementTypeOrSelf(op.getTarget());
  bool isHalf = to.isF16() || to.isBF16();
  bool isLegal = op.getScale() ? to.isInteger(8) || (from.isInteger() && isHalf)
                               : to == from || (from.isF32() && isHalf);
  if (!isLegal)
    return op.emitOpError()
           << "cannot convert " << from << " to " << to
           << (op.getScale() ? " with" : " without")
           << " a scale; a scale gives i8, or f16 or bf16 from i32";
  if (op.getZeroPoint() && !to.isInteger(8))
    return op.emitOpError("takes a zero_point only for an i8 target");
  if (!op.getScale() || !isa<MemRefType>(op.getScale().getType()))
    return success();
  return success(succeeded(verifySpace(op, "scale", op.getScale(), FB)) &&
                 succeeded(verifyShape(op, "scale", getShape(op.getScale()),
                                       {1, getShape(op.getSource())[1]})));
}

LogicalResult FixpipeOp::verify() {
  if (failed(verifySpace(*this, "source", getSource(), L0C)) ||
      failed(verifyRoute(*this, getSource(), getTarget(),
                         getVectorCore() != nullptr)) ||
      failed(verifyGlobalOptions(*this)) || failed(verifyConversion(*this)))
    return failure();
  if (getUnitFlag() &&
      llvm::none_of(getSource().getUsers(), [&](Operation *user) {
        return isa<MmadOp>(user) && cast<MmadOp>(user).getUnitFlag();
      }))
    return emitOpError("has unit_flag, so its source must be the accumulator "
                       "of an Mmad that has it too");
  ArrayRef<int64_t> target = getShape(getTarget());
  if (target.size() != 3 || getSpace(getTarget().getType()) != GM)
    return verifyShape(*this, "target", target, getShape(getSource()));
  if (!llvm::is_contained({8, 16, 32}, target[2]))
    return emitOpError("writes strips that are 8, 16 or 32 wide");
  return verifyStrips(*this, getTarget(), getSource(), target[2]);
}

Work FixpipeOp::getWork() {
  return {.kind = WorkKind::Fixpipe,
          .pipe = Pipe::Fixpipe,
          .bypassesL2 = getBypassL2(),
          .isAtomic = getAtomicAdd()};
}

} // namespace mlir::ascend
