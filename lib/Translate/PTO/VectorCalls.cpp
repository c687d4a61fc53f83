// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Elementwise instructions in PTO. It does not broadcast as the IR does, so
// such work goes row by row, and a value for each row is read as a scalar.

#include "InstructionWriter.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ascend::pto {

using enum ElementKind;

/// Masks are combined as 16-bit words.
static constexpr int64_t kMaskWordBits = 16;
/// A vector instruction counts its repeats in 12 bits.
static constexpr int64_t kMaxTileRows = 4095;

static bool isCommutative(Operation *op) {
  return isa<VAddOp, VMulOp, VMaxOp, VMinOp, VAndOp, VOrOp, VXorOp>(op);
}

/// Whether PTO has a form with a scalar for this source, given the others.
bool InstructionWriter::takesValue(size_t number,
                                   ArrayRef<Source> sources) const {
  if (isa<VDupOp, VCopyOp>(op))
    return true;
  if (sources.size() != 2 || !sources[1 - number].window || isa<VXorOp>(op))
    return false;
  if (isa<VAndOp, VOrOp>(op))
    return sources[number].element != I1 &&
           chip.instructions.has(
               {Mnemonic::AndScalar, sources[number].element});
  return number == 1 || isCommutative(op) || isa<VSubOp, VDivOp>(op);
}

StringRef InstructionWriter::getTileType(ElementKind element) const {
  if (isa<VShrUOp>(op))
    return element == I16   ? "uint16_t"
           : element == I32 ? "uint32_t"
                            : "uint64_t";
  return getTypeName(isa<VBitcastOp>(op) ? operands.back().element : element);
}

/// A row of a mask is bits, at the start of the bytes that the IR gives it.
void InstructionWriter::declareMask(StringRef name, const Expr &address,
                                    const Operand &shape) {
  int64_t bits = isa<VCmpOp, VSelectOp>(op) ? CHAR_BIT : kMaskWordBits;
  declareTile("Ub", bits == CHAR_BIT ? "uint8_t" : "uint16_t",
              {1, roundUp(ceilDiv(shape.maxSizes.back(), bits),
                          kBlockBytes * CHAR_BIT / bits)},
              name, {1, divideUp(shape.sizes.back(), bits)}, address);
}

/// A value that has to be a tile fills one in the scratch space.
void InstructionWriter::declareSource(StringRef name, size_t number,
                                      Source &source, const Operand &target,
                                      bool asRow) {
  sim::Buffer scratch{
      .space = MemorySpace::UB,
      .address = source.window ? 0 : getScratch(static_cast<int>(number))};
  Operand window = source.window.value_or(Operand{.buffer = &scratch,
                                                  .element = source.element,
                                                  .strides = target.strides});
  window.sizes = target.sizes;
  window.maxSizes = target.maxSizes;
  if (source.element == I1)
    declareMask(name, window.getAddress(), target);
  else
    declareUb(name, window, asRow, getTileType(source.element));
  if (source.window)
    return;
  if (source.element == I1) {
    declareTile("Ub", "uint16_t", {1, kScratchPartBytes / kMaskWordBits},
                (name + "Words").str(), {1, kScratchPartBytes / kMaskWordBits},
                window.getAddress());
    code.line("fill({0}Words, -({1} & 1));", name, source.value);
  } else {
    code.line("fill({0}, {1});", name, source.value);
  }
  code.line("vectorBarrier();");
}

static StringRef getRoundMode(VCastOp cast, ElementKind from, ElementKind to) {
  constexpr StringLiteral modes[] = {"RINT", "ROUND", "FLOOR", "CEIL", "TRUNC"};
  if (cast.getRounding() || (isFloat(from) && !isFloat(to)))
    return modes[static_cast<unsigned>(
        cast.getRounding().value_or(Rounding::Trunc))];
  return isFloat(to) && getBitSize(to) <= getBitSize(from) ? "RINT" : "NONE";
}

void InstructionWriter::writeArithmeticCall(ArrayRef<std::string> arguments,
                                            ArrayRef<Source> sources) {
  std::string name =
      llvm::StringSwitch<std::string>(op->getName().stripDialect())
          .Case("vln", "TLOG")
          .Case("vrec", "TRECIP")
          .Case("vshru", "TSHR")
          .Case("vfma", "TAXPY")
          .Default("T" + op->getName().stripDialect().drop_front().upper());
  auto isValue = [&](size_t number) {
    return !sources[number].window && takesValue(number, sources);
  };
  if (sources.size() == 1) {
    code.line("{0}(out, {1});", name, arguments[0]);
  } else if (isa<VFmaOp>(op)) {
    isValue(1) ? code.line("TAXPY(out, a, {0});", arguments[1])
               : refuse("PTO fuses a product only with a scalar");
  } else if (isa<VXorOp>(op)) {
    code.line("auto spare = out; TASSIGN(spare, {0});",
              getScratch(kScratchParts - 1));
    code.line("TXOR(out, a, b, spare);");
  } else if (isValue(0) && isa<VSubOp>(op)) {
    code.line("TMULS(out, b, -1);\nvectorBarrier();\nTADDS(out, out, {0});",
              arguments[0]);
  } else {
    bool swaps = isValue(0) && isCommutative(op);
    code.line("{0}{1}(out, {2}, {3});", name,
              isValue(0) || isValue(1) ? "S" : "", arguments[swaps],
              arguments[!swaps]);
  }
}

void InstructionWriter::writeElementwiseCall(ArrayRef<std::string> arguments,
                                             ArrayRef<Source> sources) {
  ElementKind from = sources[0].element, to = operands.back().element;
  auto cast = dyn_cast<VCastOp>(op);
  if (auto compare = dyn_cast<VCmpOp>(op)) {
    code.line("compare(out, a, {0}, CmpMode::{1});", arguments[1],
              stringifyEnum(compare.getPredicate()).upper());
  } else if (isa<VSelectOp>(op)) {
    declareTile("Ub", "uint32_t", {1, getC0(I32)}, "spare", {1, getC0(I32)},
                getScratch(kScratchParts - 1));
    to == I1 ? refuse("PTO does not choose between masks")
             : code.line("TSEL(out, a, b, c, spare);");
  } else if (cast && from == to && cast.getRounding()) {
    code.line("roundWhole(out, a, RoundMode::CAST_{0});",
              getRoundMode(cast, from, to));
  } else if (cast && from != to) {
    code.line("TCVT(out, a, RoundMode::CAST_{0}, SaturationMode::{1});",
              getRoundMode(cast, from, to),
              isFloat(from) && !isFloat(to) ? "ON" : "OFF");
  } else if (isa<VDupOp, VCopyOp>(op) && !sources[0].window) {
    code.line(to == I1 ? "fill(out, -({0} & 1));" : "fill(out, {0});",
              arguments[0]);
  } else if (isa<VCopyOp, VBitcastOp, VCastOp>(op)) {
    code.line("TMOV(out, a);");
  } else {
    writeArithmeticCall(arguments, sources);
  }
}

void InstructionWriter::writeElementwise() {
  Operand &target = operands.back();
  auto windows = llvm::to_vector(llvm::make_pointer_range(operands));
  bool hasMask = llvm::any_of(
      operands, [](const Operand &window) { return window.element == I1; });
  if (llvm::any_of(operands, [](const Operand &window) {
        return window.element == I1 && !startsAtZero(window.memref, 0);
      }))
    return refuse(
        "PTO packs a mask into bits, so its window must start at column 0");
  if (!hasMask)
    joinDims(windows);
  size_t last = target.getRank() - 1;
  auto isColumn = [&](const Operand &window) {
    return window.sizes[last].is(1) && !target.sizes[last].is(1);
  };
  auto getSources = [&] {
    SmallVector<Source, 3> sources;
    const Operand *next = operands.begin();
    for (OpOperand &operand : op->getOpOperands().drop_back()) {
      Source &source = sources.emplace_back(
          Source{.element = getElementKind(operand.get().getType())});
      if (!isa<MemRefType>(operand.get().getType()))
        source.value = getScalar(operand);
      else if (const Operand &window = *next++; isColumn(window))
        source.value =
            llvm::formatv("loadUb<{0}>({1})", getTileType(window.element),
                          window.getAddress());
      else
        source.window = window;
    }
    return sources;
  };
  SmallVector<Source, 3> sources = getSources();
  bool fillsScratch =
      isa<VXorOp>(op) ||
      llvm::any_of(llvm::seq(sources.size()), [&](size_t number) {
        return !sources[number].window && !takesValue(number, sources);
      });
  bool asRow =
      !last || hasMask || fillsScratch ||
      target.maxSizes[last - 1] > kMaxTileRows ||
      llvm::any_of(operands, [&](const Operand &window) {
        if (isColumn(window))
          return !window.sizes[last - 1].is(1);
        int64_t pitch = window.strides[last - 1].constant.value_or(0);
        return window.sizes[last - 1].is(1) || pitch < window.maxSizes[last] ||
               pitch % getC0(window.element) ||
               (!isa<VCastOp>(op) &&
                window.strides[last - 1].text != target.strides[last - 1].text);
      });
  if (llvm::any_of(operands, isColumn))
    code.line("handOver<PIPE_V, PIPE_S>();");
  enterDims(target, asRow ? last : last - 1, windows);
  if (fillsScratch) {
    for (Operand &window : operands)
      window.strides[last] = window.element == I1 ? 0 : 1;
    Expr start = enterPieces(target, last,
                             countElements(I64, kScratchPartBytes), windows);
    for (Operand &window : operands)
      window.offset = window.element == I1 && !isColumn(window)
                          ? window.offset + start / CHAR_BIT
                          : window.offset;
  }
  writeTiles(getSources(), asRow);
}

void InstructionWriter::writeTiles(SmallVector<Source, 3> sources, bool asRow) {
  const Operand &target = operands.back();
  SmallVector<std::string, 3> arguments;
  for (auto [number, source] : llvm::enumerate(sources)) {
    bool staysValue = !source.window && takesValue(number, sources);
    arguments.push_back(staysValue
                            ? source.value
                            : std::string(1, static_cast<char>('a' + number)));
    if (!staysValue)
      declareSource(arguments.back(), number, source, target, asRow);
  }
  Source result{target, "", target.element};
  declareSource("out", 0, result, target, asRow);
  writeElementwiseCall(arguments, sources);
  // The next piece fills the same scratch space.
  if (llvm::any_of(llvm::seq(sources.size()), [&](size_t number) {
        return !sources[number].window && !takesValue(number, sources);
      }))
    code.line("vectorBarrier();");
}

} // namespace mlir::ascend::pto
