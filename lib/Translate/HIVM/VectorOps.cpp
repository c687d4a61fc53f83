// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Imports HIVM's vector ops.

#include "Translate/HIVM/PartImporter.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ascend::hivm {

static ArrayRef<int64_t> getDims(Operation *op, StringRef attribute) {
  auto dims = op->getAttrOfType<DenseI64ArrayAttr>(attribute);
  return dims ? dims.asArrayRef() : ArrayRef<int64_t>();
}

/// The one dimension of `window` that `attribute` names.
static std::optional<size_t> findDim(Operation *op, StringRef attribute,
                                     const Window &window) {
  auto single = op->getAttrOfType<IntegerAttr>(attribute);
  int64_t dim = single ? single.getValue().getSExtValue()
                : getDims(op, attribute).size() == 1 ? getDims(op, attribute)[0]
                                                     : -1;
  return dim >= 0 && dim < std::ssize(window.sizes) ? std::optional<size_t>(dim)
                                                    : std::nullopt;
}

SmallVector<Value> PartImporter::getVectorOperands(Operation *op,
                                                   size_t count) {
  SmallVector<Window, 4> all;
  for (Value operand : op->getOperands().take_front(count))
    if (windows.contains(operand))
      all.push_back(windows[operand]);
  SmallVector<Value> operands = materializeAll(all);
  for (auto [position, operand] :
       llvm::enumerate(op->getOperands().take_front(count)))
    if (scalars.contains(operand))
      operands.insert(operands.begin() + position, scalars.lookup(operand));
  return operands;
}

LogicalResult PartImporter::importElementwise(Operation *op) {
  StringRef name = getMnemonic(op);
  if (!getDims(op, "transpose").empty())
    return refuse(op) << "with a transpose";
  SmallVector<Value> operands =
      getVectorOperands(op, findRule(name)->operands.size());
  if (name == "vcmp") {
    std::optional<Comparison> predicate = symbolizeComparison(
        op->hasAttr("compare_mode") ? getKeyword(op, "compare_mode") : "eq");
    if (!predicate)
      return refuse(op) << "with the comparison '"
                        << getKeyword(op, "compare_mode") << "'";
    VCmpOp::create(builder, *predicate, operands[0], operands[1], operands[2]);
    return success();
  }
  if (name == "vrelu")
    operands.insert(
        operands.begin() + 1,
        arith::ConstantOp::create(
            builder, builder.getZeroAttr(getElementTypeOrSelf(operands[0]))));
  if (!isa<MemRefType>(operands[0].getType()) &&
      (name == "vsub" || name == "vdiv")) {
    // The library, too, first spreads a scalar that the instruction cannot
    // take.
    Window like = getWindow(op, 2);
    like.sizes.assign(getShape(operands.back()).size(),
                      builder.getIndexAttr(1));
    FailureOr<Window> scratch = createScratch(op, like, like.element);
    if (failed(scratch))
      return failure();
    operands[0] =
        VDupOp::create(builder, operands[0], materialize(*scratch)).getTarget();
    vectorBarrier();
  }
  if (!isa<MemRefType>(operands[0].getType()))
    std::swap(operands[0], operands[1]);
  StringRef own = llvm::StringSwitch<StringRef>(name)
                      .Case("vsel", "vselect")
                      .Case("vrelu", "vmax")
                      .Default(name);
  Operation *instruction = static_cast<OpBuilder &>(builder).create(
      op->getLoc(), builder.getStringAttr("ascend." + own), operands);
  if (isa<VRecOp, VRsqrtOp>(instruction))
    instruction->setAttr("approximate", builder.getUnitAttr());
  return success();
}

LogicalResult PartImporter::importBroadcast(Operation *op) {
  const Window &target = getWindow(op, 1);
  Value value = scalars.lookupOrNull(op->getOperand(0));
  if (target.getSpace() == MemorySpace::UB) {
    SmallVector<Value> operands = getVectorOperands(op, 2);
    if (value)
      VDupOp::create(builder, value, operands[1]);
    else
      VCopyOp::create(builder, operands[0], operands[1]);
    return success();
  }
  ArrayRef<int64_t> shape = getShape(target.storage.front()).take_back(2);
  std::optional<SmallVector<int64_t>> sizes =
      getConstantIntValues(target.sizes);
  if (!value || target.getSpace() != MemorySpace::L1 || !sizes ||
      llvm::product_of(*sizes) % llvm::product_of(shape))
    return refuse(op)
           << "outside UB, unless it fills whole matrices in L1 with a scalar";
  OpFoldResult zero = builder.getIndexAttr(0);
  forRange(
      zero,
      builder.getIndexAttr(llvm::product_of(*sizes) / llvm::product_of(shape)),
      [&](OpFoldResult number) {
        Window one = target;
        one.offset =
            compute(s0 + s1 * llvm::product_of(shape), {target.offset, number});
        withMatrix(
            one, {zero, zero},
            getAsIndexOpFoldResult(builder.getContext(), shape),
            [&](Value matrix) { FillOp::create(builder, value, matrix); });
      });
  return success();
}

LogicalResult PartImporter::importCast(Operation *op) {
  Type from = getWindow(op, 0).element, to = getWindow(op, 1).element;
  StringRef kind = getKeyword(op, "cast"), mode = getKeyword(op, "round_mode");
  SmallVector<Value> operands = getVectorOperands(op, 2);
  if (kind == "bitcast") {
    VBitcastOp::create(builder, operands[0], operands[1]);
    return success();
  }
  RoundingAttr rounding;
  if (isa<FloatType>(from) && (to.isInteger() || to == from))
    rounding = RoundingAttr::get(builder.getContext(),
                                 llvm::StringSwitch<Rounding>(mode)
                                     .Case("round", Rounding::Away)
                                     .Case("floor", Rounding::Floor)
                                     .Case("ceil", Rounding::Ceil)
                                     .StartsWith("trunc", Rounding::Trunc)
                                     .Default(Rounding::Even));
  bool widens = from.isInteger() && !from.isInteger(1) &&
                (!to.isInteger() ||
                 to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth());
  if (kind == "cast_unsigned" && (widens || (rounding && to.isInteger()))) {
    if (!(widens ? from : to).isInteger(CHAR_BIT))
      return refuse(op) << "for unsigned integers of more than 8 bits";
    // Our integers are signed, so a byte without a sign goes through 16 bits.
    FailureOr<Window> scratch =
        createScratch(op, getWindow(op, 0), builder.getI16Type());
    if (failed(scratch))
      return failure();
    Value wide = materialize(*scratch);
    VCastOp::create(builder, std::exchange(operands[0], wide), wide,
                    std::exchange(rounding, nullptr));
    vectorBarrier();
    VAndOp::create(builder, wide,
                   arith::ConstantIntOp::create(builder, UINT8_MAX, 16), wide);
    vectorBarrier();
  }
  VCastOp::create(builder, operands[0], operands[1], rounding);
  return success();
}

LogicalResult PartImporter::importReductionWithIndex(Operation *op,
                                                     Reduction kind) {
  if (failed(checkOperands(op, "uuu")))
    return failure();
  const Window &source = getWindow(op, 0);
  std::optional<size_t> dim = findDim(op, "reduce_dims", source);
  if (!dim || !getSegment(op, 3).empty())
    return refuse(op) << "with indices of its own, or along several dimensions";
  FailureOr<Window> matches = createScratch(op, source, builder.getI1Type());
  FailureOr<Window> places =
      failed(matches) ? matches
                      : createScratch(op, source, builder.getI32Type());
  if (failed(places))
    return failure();
  bool takesLast = getKeyword(op, "arith").ends_with("right");
  Value terms = materialize(source), best = materialize(getWindow(op, 1)),
        mask = materialize(*matches), indices = materialize(*places);
  VReduceOp::create(builder, kind, terms, best);
  VIotaOp::create(builder, getValue(builder.getIndexAttr(0)), *dim, indices);
  vectorBarrier();
  VCmpOp::create(builder, Comparison::EQ, terms, best, mask);
  vectorBarrier();
  VSelectOp::create(builder, mask, indices,
                    arith::ConstantIntOp::create(
                        builder, takesLast ? 0 : getShape(terms)[*dim] - 1, 32),
                    indices);
  vectorBarrier();
  VReduceOp::create(builder, takesLast ? Reduction::Max : Reduction::Min,
                    indices, materialize(getWindow(op, 2)));
  return success();
}

LogicalResult PartImporter::importReduction(Operation *op) {
  StringRef name = getKeyword(op, "arith");
  std::optional<Reduction> kind =
      name == "sum" ? Reduction::Add
                    : symbolizeReduction(name.split('_').first);
  if (!kind)
    return refuse(op) << "with '" << name
                      << "'; only sums, maxima and minima are";
  if (name.contains("_with_index"))
    return importReductionWithIndex(op, *kind);
  SmallVector<Value> operands = getVectorOperands(op, 2);
  VReduceOp::create(builder, *kind, operands[0], operands[1]);
  return success();
}

LogicalResult PartImporter::importRange(Operation *op) {
  const Window &target = getWindow(op, 0);
  ValueRange offset = getSegment(op, 1), steps = getSegment(op, 2);
  if (steps.size() != 1 || target.sizes.size() != 1 ||
      failed(checkOperands(op, offset.empty() ? "us" : "uss")))
    return refuse(op) << "unless it has one dimension";
  OpFoldResult zero = builder.getIndexAttr(0),
               start = offset.empty() ? zero : getIndex(offset[0]),
               step = getIndex(steps[0]);
  Value memref = getVectorOperands(op, 1).front();
  VIotaOp::create(builder, getValue(isOneInteger(step) ? start : zero), 0,
                  memref);
  if (isOneInteger(step))
    return success();
  auto convert = [&](OpFoldResult index) {
    return builder.createOrFold<arith::IndexCastOp>(target.element,
                                                    getValue(index));
  };
  vectorBarrier();
  VMulOp::create(builder, memref, convert(step), memref);
  vectorBarrier();
  VAddOp::create(builder, memref, convert(start), memref);
  return success();
}

LogicalResult PartImporter::importTranspose(Operation *op) {
  VTransposeOp::create(builder, materialize(getWindow(op, 0)),
                       materialize(getWindow(op, 1)),
                       getDims(op, "permutation"));
  return success();
}

void PartImporter::moveElements(const Window &source, const Window &target) {
  VTransposeOp::create(builder, materialize(source), materialize(target),
                       llvm::to_vector(llvm::seq(std::ssize(source.sizes))));
}

/// It gathers along the last dimension.
LogicalResult PartImporter::importGather(Operation *op) {
  std::array<Window, 3> all = {getWindow(op, 0), getWindow(op, 1),
                               getWindow(op, 2)};
  size_t rank = all[0].sizes.size();
  if (!rank || rank > 2 || all[1].sizes.size() != rank ||
      all[2].sizes.size() != rank)
    return refuse(op)
           << "unless its operands all have one dimension, or all two";
  forRange(builder.getIndexAttr(0),
           rank > 1 ? all[2].sizes[0] : builder.getIndexAttr(1),
           [&](OpFoldResult row) {
             auto rows = llvm::map_to_vector(all, [&](Window window) {
               window = rank > 1
                            ? slice(window, 0, row, builder.getIndexAttr(1))
                            : window;
               window.sizes = {window.sizes.back()};
               window.strides = {window.strides.back()};
               return materialize(window);
             });
             VGatherOp::create(builder, rows[0], rows[1], rows[2]);
           });
  return success();
}

LogicalResult PartImporter::importInterleave(Operation *op) {
  bool joins = getMnemonic(op) == "vinterleave";
  auto count = op->getAttrOfType<IntegerAttr>(joins ? "interleave_channel_nums"
                                                    : "channel_num");
  int64_t channels = count ? count.getValue().getLimitedValue(INT32_MAX) : 2,
          first = 0;
  bool takesOne =
      !joins &&
      !getKeyword(op, "index_mode").rsplit('_').second.getAsInteger(10, first);
  if (channels > op->getNumOperands() - 1 && !takesOne)
    return refuse(op) << "with fewer operands than channels";
  if (failed(checkOperands(op, std::string(takesOne ? 2 : channels + 1, 'u'))))
    return failure();
  const Window &whole = getWindow(op, joins ? channels : 0);
  for (int64_t channel = 0; channel < (takesOne ? 1 : channels); ++channel) {
    const Window &own = getWindow(op, channel + !joins);
    if (own.sizes.empty() || own.sizes.size() != whole.sizes.size())
      return refuse(op) << "between different ranks";
    Window every = slice(whole, own.sizes.size() - 1,
                         builder.getIndexAttr(first + channel),
                         own.sizes.back(), channels);
    moveElements(joins ? own : every, joins ? every : own);
  }
  return success();
}

/// The library turns a row round on the scalar pipe.
LogicalResult PartImporter::importFlip(Operation *op) {
  const Window &source = getWindow(op, 0), &target = getWindow(op, 1);
  if (source.sizes.size() != 1 || target.sizes.size() != 1)
    return refuse(op) << "with more than one dimension";
  Value from = materialize(source), to = materialize(target);
  OpFoldResult flag = builder.getIndexAttr(kLibraryFlag);
  setAndWait(Pipe::Vec, Pipe::Scalar, flag);
  forRange(builder.getIndexAttr(0), source.sizes[0], [&](OpFoldResult index) {
    Value element =
        LoadOp::create(builder, source.element, from, getValue(index), Value());
    StoreOp::create(builder, element, to,
                    getValue(compute(s0 - s1 - 1, {source.sizes[0], index})));
  });
  setAndWait(Pipe::Scalar, Pipe::Vec, flag);
  return success();
}

/// The library goes row by row.
LogicalResult PartImporter::importRunningSum(Operation *op) {
  const Window &source = getWindow(op, 0), &target = getWindow(op, 1);
  std::optional<size_t> dim = findDim(op, "cum_dims", source);
  if (!dim || *dim + 1 == source.sizes.size() ||
      target.sizes.size() != source.sizes.size())
    return refuse(op) << "along the last dimension, or along several";
  auto reverse = op->getAttrOfType<BoolAttr>("reverse");
  OpFoldResult one = builder.getIndexAttr(1), length = source.sizes[*dim];
  auto getRow = [&](const Window &window, OpFoldResult step) {
    return materialize(slice(window, *dim,
                             reverse && reverse.getValue()
                                 ? compute(s0 - s1 - 1, {length, step})
                                 : step,
                             one));
  };
  VCopyOp::create(builder, getRow(source, builder.getIndexAttr(0)),
                  getRow(target, builder.getIndexAttr(0)));
  forRange(one, length, [&](OpFoldResult step) {
    SmallVector<Value> operands = {getRow(target, compute(s0 - 1, step)),
                                   getRow(source, step), getRow(target, step)};
    vectorBarrier();
    static_cast<OpBuilder &>(builder).create(
        op->getLoc(),
        builder.getStringAttr(getMnemonic(op) == "vcumsum" ? "ascend.vadd"
                                                           : "ascend.vmul"),
        operands);
  });
  return success();
}

} // namespace mlir::ascend::hivm
