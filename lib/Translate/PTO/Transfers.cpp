// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves between memories, and the Cube unit's instructions, in PTO.

#include "InstructionWriter.h"
#include "Sim/Program/Storage.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend::pto {

using enum MemorySpace;

/// A bias goes to its table in bursts of this size.
static constexpr int64_t kBiasBurstBytes = 64;
/// The most blocks between two rows of a plain copy into L1.
static constexpr int64_t kMaxGapBlocks = 65535;

namespace {
/// Where a window lies in a buffer of fractals.
struct Placement {
  explicit Placement(const Operand &window) {
    const sim::Buffer &buffer = *window.buffer;
    ArrayRef<int64_t> matrix = ArrayRef(buffer.shape).take_back(2);
    sim::FractalShape fractal =
        sim::getFractalShape(buffer.space, buffer.element);
    room = {roundUp(matrix[0], fractal.rows),
            roundUp(matrix[1], fractal.columns)};
    Expr number =
        buffer.shape.size() > 2 ? window.offset / (matrix[0] * matrix[1]) : 0;
    address = buffer.address +
              number * getByteSize(buffer.element, room[0] * room[1]);
    row = startsAtZero(window.memref, 1)
              ? 0
              : window.offset / matrix[1] % matrix[0];
    column = startsAtZero(window.memref, 0) ? 0 : window.offset % matrix[1];
    start = address + column * (room[0] * getByteSize(buffer.element)) +
            row * kBlockBytes;
  }

  /// Those of its matrix.
  std::array<int64_t, 2> room;
  Expr address;
  Expr row, column;
  /// In L1, the address of its first element.
  Expr start;
};
} // namespace

/// Whether some instruction of the kernel takes `buffer` as its first operand,
/// and is one that `matches`.
static bool isReadBy(const sim::Program &program, const sim::Buffer *buffer,
                     function_ref<bool(const sim::Instruction &)> matches) {
  return llvm::any_of(
      program.instructions, [&](const sim::Instruction &reader) {
        return !reader.operands.empty() &&
               &program.getBuffer(reader.operands.front()) == buffer &&
               matches(reader);
      });
}

static bool isBias(const sim::Program &program, const sim::Buffer *buffer) {
  return isReadBy(program, buffer, [&](const sim::Instruction &reader) {
    return program.getBuffer(reader.operands.back()).space == BT;
  });
}

static bool isImage(const sim::Program &program, const sim::Buffer *buffer) {
  return isReadBy(program, buffer, [](const sim::Instruction &reader) {
    return reader.work.kind == WorkKind::Img2col;
  });
}

static bool isWholeBuffer(const Operand &window) {
  return isa_and_nonnull<AllocOp, SlotOp>(window.memref.getDefiningOp()) &&
         window.getRank() <= 2;
}

void InstructionWriter::declareGm(const Operand &window, bool asRow) {
  size_t rank = window.getRank();
  asRow |= rank == 1 || window.sizes[rank - 2].is(1);
  if (!window.sizes.back().is(1) && !window.strides.back().is(1))
    refuse("the elements of a row in GM must lie side by side");
  code.line("Gm<{0}> gm({1}, {{{2}, {3}}, {{{4}});",
            getTypeName(window.element), Expr(window.pointer) + window.offset,
            asRow ? 1 : window.sizes[rank - 2], window.sizes.back(),
            asRow ? window.sizes.back() : window.strides[rank - 2]);
}

void InstructionWriter::declareFractal(StringRef name, const Operand &window) {
  Placement place(window);
  if (window.getSpace() != L1 && !(place.row.is(0) && place.column.is(0)))
    refuse("a tile in " + getName(window.getSpace()) +
           " must start where its buffer does");
  declareTile(getName(window.getSpace()), getTypeName(window.element),
              place.room, name, {window.sizes[0], window.sizes[1]},
              place.start);
  // Then K takes whole fractals of 16, whether or not the matrix was
  // transposed.
  if (window.getSpace() == L0A && window.element == ElementKind::F32 &&
      place.room[1] % kFractalRows == 0)
    code.line("{0}.SetKAligned(true);", name);
}

void InstructionWriter::writeUbTransfer(Operand global, Operand local,
                                        StringRef padding) {
  if (padding.empty())
    joinDims({&global, &local});
  if (!global.sizes.back().is(1) && !global.strides.back().is(1)) {
    global.appendUnitDim();
    local.appendUnitDim();
  }
  size_t rank = local.getRank();
  // PTO's gaps between rows cannot be negative.
  bool asRow = rank == 1 || global.strides[rank - 2].constant.value_or(0) <
                                global.maxSizes.back();
  bool isWhole = isWholeBuffer(local) && (rank == 1 || !asRow);
  enterDims(global, rank - (asRow ? 1 : 2), {&global, &local});
  declareUb("ub", local, asRow, "", padding);
  declareGm(global, asRow);
  if (instruction.work.pipe == Pipe::MTE2)
    code.line("{0}(ub, gm);", isWhole ? "TLOAD" : "loadPart");
  else
    code.line("{0}(gm, ub);",
              instruction.work.isAtomic ? "addAtomically" : "TSTORE");
}

/// The scalar pipe writes the rows, with their padding.
void InstructionWriter::writeScalarPadding(const Expr &low, StringRef value) {
  Operand source = operands.front(), target = operands.back();
  size_t last = target.getRank() - 1;
  code.line("handOver<PIPE_MTE2, PIPE_S>();");
  int outer = code.getDepth();
  enterDims(target, last, {&source, &target});
  Expr column = enterPieces(target, last, 1, &target) - low;
  code.line("storeUb<{0}>({1}, {2} && {3} ? *({4}) : {5});",
            getTypeName(target.element), target.getAddress(),
            Expr::infix(column, ">=", 0),
            Expr::infix(column, "<", source.sizes[last]),
            Expr(source.pointer) + source.offset +
                column * source.strides[last],
            value);
  code.closeTo(outer);
  code.line("handOver<PIPE_S, PIPE_MTE2>();");
}

/// PTO pads only the end of a row, and only with zero or an infinity.
void InstructionWriter::writePaddedLoad(CopyOp copy) {
  Operand &source = operands.front(), &target = operands.back();
  Expr low = copy.getLow().empty()
                 ? 0
                 : getIndex(copy.getLowMutable()[copy.getLow().size() - 1]);
  bool padsRows =
      !low.is(0) || source.sizes.back().text != target.sizes.back().text;
  std::string value = getScalar(copy.getPadMutable()[0]);
  ArrayRef<FloatAttr> floats = kernel.sources[instruction.origin].floats;
  StringRef name = "Zero";
  if (!floats.empty() && floats[0] && floats[0].getValue().isInfinity())
    name = floats[0].getValue().isNegative() ? "Min" : "Max";
  if (padsRows &&
      (low.constant.value_or(0) ||
       (name == "Zero" && !matchPattern(copy.getPad(), m_AnyZeroFloat()) &&
        !matchPattern(copy.getPad(), m_Zero()))))
    return writeScalarPadding(low, value);
  if (!low.constant) {
    code.open("if (" + low.text + ")");
    writeScalarPadding(low, value);
    code.openElse();
  }
  target.sizes = source.sizes;
  writeUbTransfer(source, target,
                  padsRows ? (", PadValue::" + name).str() : "");
}

void InstructionWriter::writeL1Load(const Operand &source,
                                    const Operand &target) {
  if (isImage(kernel.program, target.buffer))
    return refuse("an image must be loaded from NC1HWC0");
  if (isBias(kernel.program, target.buffer)) {
    // A bias is a plain row, at the start of its buffer.
    Placement place(target);
    int64_t bytes = getByteSize(target.element);
    declareTile("L1Rows", getTypeName(target.element),
                {1, roundUp(target.maxSizes[1], kBiasBurstBytes / bytes)}, "l1",
                {1, target.sizes[1]}, place.address + place.column * bytes);
  } else {
    declareFractal("l1", target);
  }
  declareGm(source, /*asRow=*/false);
  code.line("{0}(l1, gm);",
            isWholeBuffer(target) && !instruction.work.isIndirect()
                ? "TLOAD"
                : "loadPart");
}

/// Each strip is one row of a plain copy. img2col takes no pitch, so the strips
/// of an image lie right behind each other.
void InstructionWriter::writeStripTransfer(const Operand &global,
                                           const Operand &local) {
  Placement place(local);
  int64_t c0 = getC0(local.element);
  bool isPacked = isImage(kernel.program, local.buffer);
  if (!global.strides[1].is(c0) ||
      (isPacked && !(place.row.is(0) && place.column.is(0))))
    return refuse("the rows of a strip must lie side by side, and an image at "
                  "the start of its buffer");
  Operand rows = global;
  rows.sizes = {global.sizes[0], global.sizes[1] * c0};
  rows.strides = {global.strides[0], 1};
  rows.maxSizes = {std::min(global.maxSizes[0], place.room[1] / c0),
                   place.room[0] * c0};
  Expr pitch = isPacked ? global.sizes[1] : place.room[0];
  bool oneByOne =
      !pitch.constant ||
      global.strides[0].constant.value_or(INT64_MAX) / c0 > kMaxGapBlocks;
  Expr strip = oneByOne ? enterPieces(rows, 0, 1, &rows) : 0;
  declareTile("L1Rows", getTypeName(local.element),
              {rows.maxSizes[0], pitch.constant.value_or(place.room[0]) * c0},
              "l1", {rows.sizes[0], rows.sizes[1]},
              place.start + strip * pitch * kBlockBytes);
  declareGm(rows, /*asRow=*/false);
  code.line(instruction.work.pipe == Pipe::MTE2 ? "loadPart(l1, gm);"
                                                : "TSTORE(gm, l1);");
}

void InstructionWriter::writeL0Load(CopyOp copy) {
  Placement place(operands.front());
  // PTO wants whole squares. Columns are outermost, so more of them move
  // nothing.
  place.room[1] = roundUp(place.room[1], kFractalRows);
  if (copy.getTranspose()) {
    std::swap(place.room[0], place.room[1]);
    std::swap(place.row, place.column);
  }
  declareTile(copy.getTranspose() ? "L1Transposed" : "L1",
              getTypeName(operands.front().element), place.room, "l1",
              {place.room[0], place.room[1]}, place.address);
  declareFractal("l0", operands.back());
  code.line("TEXTRACT(l0, l1, {0}, {1});", place.row, place.column);
}

void InstructionWriter::writeBiasLoad() {
  const Operand &source = operands.front(), &target = operands.back();
  Placement place(source);
  int64_t bytes = getByteSize(source.element);
  std::array<int64_t, 2> room = {
      1, roundUp(source.maxSizes[1], kBiasBurstBytes / bytes)};
  // The last burst would reach into the buffer behind.
  int64_t whole = room[1] * getByteSize(target.element),
          own = target.buffer->shape.back() * getByteSize(target.element);
  if (whole > roundUp(own, kBiasBurstBytes) && target.buffer->shape.size() > 2)
    return refuse("a rotating bias in 16 bits needs a multiple of 32 columns");
  declareTile("L1Rows", getTypeName(source.element), room, "l1",
              {1, source.sizes[1]}, place.address + place.column * bytes);
  declareTile("Bt", getTypeName(target.element), room, "bias",
              {1, target.sizes[1]}, target.getAddress());
  code.line("TMOV(bias, l1);");
}

void InstructionWriter::writeCopy(CopyOp copy) {
  const Operand &source = operands.front(), &target = operands.back();
  MemorySpace from = source.getSpace(), to = target.getSpace();
  const Operand &global = from == GM ? source : target,
                &local = from == GM ? target : source;
  if (copy.getPad())
    writePaddedLoad(copy);
  else if (global.getSpace() == GM && local.getSpace() == UB)
    writeUbTransfer(global, local);
  else if (copy.getNd2nz())
    writeL1Load(source, target);
  else if (global.getSpace() == GM && local.getSpace() == L1)
    writeStripTransfer(global, local);
  else if (from == L1 && (to == L0A || to == L0B))
    writeL0Load(copy);
  else if (to == BT)
    writeBiasLoad();
  else if (to == FB)
    refuse(
        "PTO takes a scale for each column as 64 packed bits, not as an f32");
  else
    refuse("the path from " + getName(from) + " to " + getName(to) +
           " has no form here");
}

/// The scalar pipe reads each offset, and issues a copy for it.
void InstructionWriter::writeIndirect() {
  bool gathers = isa<GatherOp>(op);
  Operand table = gathers ? operands.front() : operands.back(),
          rows = gathers ? operands.back() : operands.front(),
          offsets = operands[1];
  if (!offsets.sizes.back().is(1) || !table.strides[0].is(1))
    return gathers && rows.getSpace() == UB
               ? writeScalarLookup(rows, offsets, table)
               : refuse("PTO moves whole rows of a contiguous table, not "
                        "single elements");
  if (rows.getSpace() == L1) {
    Expr count = rows.sizes[0] / offsets.sizes[0],
         page = enterPieces(offsets, 0, 1, &offsets);
    Placement place(rows);
    table.offset =
        table.offset +
        Expr(llvm::formatv("*({0})", Expr(offsets.pointer) + offsets.offset));
    table.sizes = {count, rows.sizes[1]};
    table.strides = {rows.sizes[1], 1};
    declareTile("L1", getTypeName(rows.element), place.room, "l1",
                {count, rows.sizes[1]},
                place.start + page * count * kBlockBytes);
    declareGm(table, /*asRow=*/false);
    return code.line("loadPart(l1, gm);");
  }
  code.line("handOver<{0}, PIPE_S>();", gathers ? "PIPE_MTE2" : "PIPE_MTE3");
  enterDims(rows, rows.getRank() - 1, {&rows, &offsets});
  table.offset =
      table.offset + Expr::call("loadUb<int32_t>", offsets.getAddress());
  table.sizes = {rows.sizes.back()};
  declareUb("ub", rows, /*asRow=*/true);
  declareGm(table, /*asRow=*/true);
  code.line(gathers                     ? "loadPart(ub, gm);"
            : instruction.work.isAtomic ? "addAtomically(gm, ub);"
                                        : "TSTORE(gm, ub);");
}

void InstructionWriter::writeImg2col(Img2colOp expand) {
  const Operand &image = operands.front();
  Placement place(image);
  if (!place.row.is(0) || !place.column.is(0))
    return refuse("an image must start where its buffer does");
  declareFractal("l0", operands.back());
  auto width = static_cast<int64_t>(expand.getWidth());
  code.line("img2col(l0, Image{{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, "
            "{9}}, {10}, {11});",
            place.address, image.sizes[0] / width, width, image.sizes[1],
            expand.getOutputWidth(), getIndex(expand.getPadTopMutable()),
            expand.getPadLeft(), llvm::iterator_range(expand.getWindow()),
            llvm::iterator_range(expand.getStrides()),
            llvm::iterator_range(expand.getDilations()),
            getIndex(expand.getRowMutable()),
            getIndex(expand.getColumnMutable()));
}

void InstructionWriter::writeMmad(MmadOp mmad) {
  if (mmad.getHf32())
    return refuse("this PTO cannot switch the Cube unit to hf32");
  declareFractal("a", operands[0]);
  declareFractal("b", operands[1]);
  declareFractal("sum", operands.back());
  if (mmad.getBias())
    declareTile("Bt", getTypeName(operands[2].element),
                {1, roundUp(operands[2].maxSizes[1], kFractalRows)}, "bias",
                {1, operands[2].sizes[1]}, operands[2].getAddress());
  auto choose = [&](const Expr &condition, function_ref<void(bool)> write) {
    if (condition.constant)
      return write(*condition.constant);
    code.open("if (" + condition.text + ")");
    write(true);
    code.openElse();
    write(false);
    code.closeTo(code.getDepth() - 1);
  };
  choose(getIndex(mmad.getInitMutable()), [&](bool starts) {
    choose(mmad.getUnitFlag() ? getIndex(mmad.getUnitFlagMutable()[0]) : 0,
           [&](bool ends) {
             StringRef phase = !mmad.getUnitFlag() ? ""
                               : ends              ? " UNIT_FLAG(Final)"
                                                   : " UNIT_FLAG(Partial)";
             code.line(!starts          ? "TMATMUL_ACC{0}(sum, sum, a, b);"
                       : mmad.getBias() ? "TMATMUL_BIAS{0}(sum, a, b, bias);"
                                        : "TMATMUL{0}(sum, a, b);",
                       phase);
           });
  });
}

void InstructionWriter::writeFixpipe(FixpipeOp fixpipe) {
  const Operand &target = operands.back();
  if (target.getSpace() != GM)
    return refuse("the path from L0C to " + getName(target.getSpace()) +
                  " has no form here");
  if (operands.size() > 2)
    return refuse(
        "PTO takes a scale for each column as 64 packed bits, not as an f32");
  declareFractal("sum", operands.front());
  if (target.getRank() == 2)
    declareGm(target, /*asRow=*/false);
  else if (target.strides[1].constant != target.sizes[2].constant)
    return refuse("the rows of a strip must lie side by side");
  else if (!target.sizes[2].is(kFractalRows) &&
           (target.element == ElementKind::I32 ||
            !target.sizes[2].is(getC0(target.element))))
    return refuse("PTO stores no strips of this width");
  else
    code.line("GmStrips<{0}, {1}> gm({2}, {{{3}, {4}}, {{{5}});",
              getTypeName(target.element), target.sizes[2],
              Expr(target.pointer) + target.offset, target.sizes[0],
              target.sizes[1], target.strides[0]);
  std::string scale;
  if (fixpipe.getScale())
    scale = llvm::formatv(
        ", packScale({0}, {1}, {2})", getScalar(fixpipe.getScaleMutable()[0]),
        fixpipe.getZeroPointAttr() ? fixpipe.getZeroPointAttr().getInt() : 0,
        target.element == ElementKind::I8);
  code.line("drain<STPhase::{0}, AtomicType::Atomic{1}, "
            "ReluPreMode::{2}Relu>(gm, sum{3});",
            fixpipe.getUnitFlag() ? "Final" : "Unspecified",
            fixpipe.getAtomicAdd() ? "Add" : "None",
            fixpipe.getRelu() ? "Normal" : "No", scale);
}

} // namespace mlir::ascend::pto
