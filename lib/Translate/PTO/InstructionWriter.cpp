// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the writers of all instructions share; flags; and the scalar pipe.

#include "InstructionWriter.h"
#include "Transforms/LoopFacts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend::pto {

void Operand::narrow(size_t dim, const Expr &index, const Expr &size,
                     int64_t maxSize) {
  if (sizes[dim].is(1))
    return;
  offset = offset + index * strides[dim];
  sizes[dim] = size;
  maxSizes[dim] = maxSize;
}

void Operand::appendUnitDim() {
  sizes.push_back(1);
  strides.push_back(1);
  maxSizes.push_back(1);
}

bool startsAtZero(Value memref, size_t fromEnd) {
  while (auto window = memref.getDefiningOp<memref::SubViewOp>()) {
    if (!isZeroInteger(window.getMixedOffsets().rbegin()[fromEnd]))
      return false;
    memref = window.getSource();
  }
  auto view = memref.getDefiningOp<memref::ReinterpretCastOp>();
  return view ? isa<Attribute>(view.getMixedOffsets().front())
              : isa_and_nonnull<AllocOp, SlotOp>(memref.getDefiningOp());
}

/// Whether a size of the window may be zero, which PTO does not take.
static bool mayBeEmpty(Value memref) {
  auto window = memref.getDefiningOp<OffsetSizeAndStrideOpInterface>();
  return !window || llvm::any_of(window.getMixedSizes(), [](OpFoldResult size) {
    return getInterval(size).value_or(Interval{0, 0}).min <= 0;
  });
}

InstructionWriter::InstructionWriter(
    CodeWriter &code, const Chip &chip, const KernelProgram &kernel,
    const sim::Instruction &instruction,
    function_ref<Expr(sim::Reg)> getRegister,
    function_ref<std::string(const sim::Buffer &)> getPointer)
    : code(code), chip(chip), kernel(kernel), instruction(instruction),
      op(kernel.getOp(instruction.origin)),
      scalars(llvm::map_range(instruction.scalars, getRegister)),
      result(getRegister(instruction.result)) {
  for (auto [window, use] :
       llvm::zip(instruction.operands, getBufferUses(op))) {
    const sim::Buffer &buffer = kernel.program.getBuffer(window);
    Operand &operand = operands.emplace_back(
        Operand{use.memref, &buffer, kernel.program.getElement(window),
                getPointer(buffer), getRegister(window.offset),
                llvm::map_to_vector<4>(window.sizes, getRegister),
                llvm::map_to_vector<4>(window.strides, getRegister)});
    for (auto [size, most] : llvm::zip(operand.sizes, getMaxSizes(use.memref)))
      operand.maxSizes.push_back(size.constant.value_or(most));
    if (window.reinterpreted && buffer.space == MemorySpace::GM)
      operand.pointer = llvm::formatv(
          "(__gm__ {0} *){1}", getTypeName(operand.element), operand.pointer);
    if (operand.sizes.empty())
      operand.appendUnitDim();
  }
}

void InstructionWriter::refuse(const Twine &what) {
  if (!std::exchange(isRefused, true))
    emitError(op->getLoc())
        << "cannot write " << op->getName() << " in PTO: " << what;
}

/// Constant floats have no register.
Expr InstructionWriter::getIndex(OpOperand &operand) const {
  size_t integers = 0, floats = 0;
  for (Type type :
       op->getOperands().take_front(operand.getOperandNumber()).getTypes())
    integers += !isa<MemRefType>(type) &&
                (!isa<FloatType>(type) ||
                 !kernel.sources[instruction.origin].floats[floats++]);
  return scalars[integers];
}

std::string InstructionWriter::getScalar(OpOperand &operand) const {
  Type type = operand.get().getType();
  if (isa<FloatType>(type))
    if (FloatAttr known =
            kernel.sources[instruction.origin].floats[llvm::count_if(
                op->getOperands()
                    .take_front(operand.getOperandNumber())
                    .getTypes(),
                llvm::IsaPred<FloatType>)])
      return getLiteral(known);
  return llvm::formatv(isa<FloatType>(type) ? "fromBits<{0}>({1})" : "{0}({1})",
                       getTypeName(getElementKind(type)), getIndex(operand));
}

void InstructionWriter::joinDims(ArrayRef<Operand *> windows) {
  for (size_t dim = windows.front()->getRank() - 1; dim-- > 0;) {
    auto all = [&](auto test) {
      return llvm::all_of(windows,
                          [&](const Operand *window) { return test(*window); });
    };
    bool isUnit =
        all([&](const Operand &window) { return window.sizes[dim].is(1); });
    bool touches = all([&](const Operand &window) {
      const Operand &last = *windows.back();
      return window.sizes[dim].text == last.sizes[dim].text &&
             window.sizes[dim + 1].constant &&
             window.sizes[dim + 1].constant == last.sizes[dim + 1].constant &&
             window.strides[dim].constant &&
             (window.sizes[dim + 1] * window.strides[dim + 1])
                 .is(*window.strides[dim].constant);
    });
    if (!isUnit && !touches)
      continue;
    for (Operand *window : windows) {
      window->sizes[dim + 1] = window->sizes[dim] * window->sizes[dim + 1];
      window->maxSizes[dim + 1] *= window->maxSizes[dim];
      window->sizes.erase(window->sizes.begin() + dim);
      window->strides.erase(window->strides.begin() + dim);
      window->maxSizes.erase(window->maxSizes.begin() + dim);
    }
  }
}

Expr InstructionWriter::enterPieces(Operand shape, size_t dim, int64_t step,
                                    ArrayRef<Operand *> windows) {
  const Expr &size = shape.sizes[dim];
  Expr start = code.openLoop(size, shape.maxSizes[dim], step);
  bool isEven = step == 1 || (size.constant && *size.constant % step == 0);
  for (Operand *window : windows)
    if (!start.is(0) || step == 1)
      window->narrow(dim, start, isEven ? step : min(size - start, step), step);
  return start;
}

SmallVector<Expr> InstructionWriter::enterDims(Operand shape, size_t count,
                                               ArrayRef<Operand *> windows) {
  return llvm::map_to_vector(llvm::seq(count), [&](size_t dim) {
    return enterPieces(shape, dim, 1, windows);
  });
}

void InstructionWriter::declareTile(StringRef kind, StringRef type,
                                    std::array<int64_t, 2> room, StringRef name,
                                    std::array<Expr, 2> valid,
                                    const Expr &address, StringRef more) {
  code.line("{0}<{1}, {2}, {3}{4}> {5}({6}, {7}); TASSIGN({5}, {8});", kind,
            type, room[0], room[1], more, name, valid[0], valid[1], address);
}

void InstructionWriter::declareUb(StringRef name, const Operand &window,
                                  bool asRow, StringRef type, StringRef more) {
  size_t rank = window.getRank();
  int64_t c0 = getC0(window.element);
  std::array<int64_t, 2> room = {1, roundUp(window.maxSizes.back(), c0)};
  std::array<Expr, 2> valid = {1, window.sizes.back()};
  if (!asRow && rank > 1) {
    room = {window.maxSizes[rank - 2],
            window.strides[rank - 2].constant.value_or(1)};
    valid[0] = window.sizes[rank - 2];
    if (room[1] % c0 || room[1] < window.maxSizes.back())
      refuse("the rows of a tile in UB must be a constant number of whole "
             "blocks apart");
  }
  declareTile("Ub", type.empty() ? getTypeName(window.element) : type, room,
              name, valid, window.getAddress(), more);
}

int64_t InstructionWriter::getScratch(int number) {
  constexpr int64_t bytes = kScratchParts * kScratchPartBytes;
  auto findObstacle = [&](int64_t start) {
    return llvm::find_if(kernel.program.buffers,
                         [&](const sim::Buffer &buffer) {
                           return buffer.space == MemorySpace::UB &&
                                  buffer.address < start + bytes &&
                                  start < buffer.address + buffer.bytes;
                         });
  };
  int64_t start = chip.getCapacity(MemorySpace::UB) - bytes;
  while (findObstacle(start) != kernel.program.buffers.end())
    start = findObstacle(start)->address - bytes;
  if (start < 0)
    refuse("it needs " + withCommas(bytes) +
           " bytes of UB as scratch space, and the kernel's buffers leave no "
           "such gap");
  return start + number * kScratchPartBytes;
}

static StringRef getPipeName(Pipe pipe) {
  constexpr StringLiteral names[] = {"PIPE_S",    "PIPE_M",    "PIPE_V",
                                     "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3",
                                     "PIPE_FIX"};
  return names[static_cast<unsigned>(pipe)];
}

void InstructionWriter::writeSync() {
  const Work &work = instruction.work;
  constexpr StringLiteral scopes[] = {"AllCores", "VectorPair", "Group"};
  if (work.scope == SyncScope::Single)
    return refuse("flags for a single Vector core have no form here");
  StringRef scope = scopes[static_cast<unsigned>(work.scope)];
  if (work.kind == WorkKind::CrossCoreSet)
    code.line("signalCores<{0}, {1}>({2});", scope, getPipeName(work.pipe),
              scalars[0]);
  else if (work.kind == WorkKind::CrossCoreWait)
    code.line("awaitCores<{0}>({1});", scope, scalars[0]);
  else if (work.kind == WorkKind::FullBarrier)
    code.line("pipe_barrier(PIPE_ALL);");
  else if (work.kind == WorkKind::PipeBarrier)
    code.line(work.pipe == Pipe::Vec ? "vectorBarrier();"
                                     : "pipe_barrier({0});",
              getPipeName(work.pipe));
  else
    code.line("{0}_flag({1}, {2}, event_t({3}));",
              work.kind == WorkKind::SetFlag ? "set" : "wait",
              getPipeName(work.from), getPipeName(work.to), scalars[0]);
}

void InstructionWriter::writeScalarAccess() {
  const Operand &element = operands.front();
  StringRef type = getTypeName(element.element);
  bool isGlobal = element.getSpace() == MemorySpace::GM;
  Expr place =
      isGlobal ? Expr(element.pointer) + element.offset : element.getAddress();
  if (auto store = dyn_cast<StoreOp>(op))
    code.line("store{0}<{1}>({2}, {3});", isGlobal ? "Gm" : "Ub", type, place,
              getScalar(store.getValueMutable()));
  else
    code.line(isGlobal ? "const int64_t {0} = toBits<{1}>(*({2}));"
                       : "const int64_t {0} = toBits(loadUb<{1}>({2}));",
              result, type, place);
}

/// The op in C++, on the operands {0}, {1} and {2}; null if there is no such
/// form.
static const char *findFormula(Operation *op) {
  std::string name = op->getName().stripDialect().str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    name = stringifyEnum(compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    name = stringifyEnum(compare.getPredicate()).str() + "f";
  return llvm::StringSwitch<const char *>(name)
      .Cases({"addi", "addf"}, "{0} + {1}")
      .Cases({"subi", "subf"}, "{0} - {1}")
      .Cases({"muli", "mulf"}, "{0} * {1}")
      .Cases({"divsi", "divf"}, "{0} / {1}")
      .Case("remsi", "{0} % {1}")
      .Case("andi", "{0} & {1}")
      .Case("ori", "{0} | {1}")
      .Case("xori", "{0} ^ {1}")
      .Case("shli", "{0} << {1}")
      .Case("shrsi", "{0} >> {1}")
      .Case("negf", "-{0}")
      .Case("minsi", "lesser({0}, {1})")
      .Case("maxsi", "greater({0}, {1})")
      .Case("minimumf", "{0} != {0} || {0} < {1} ? {0} : {1}")
      .Case("maximumf", "{0} != {0} || {0} > {1} ? {0} : {1}")
      .Case("select", "{0} ? {1} : {2}")
      .Cases({"eq", "oeqf"}, "{0} == {1}")
      .Cases({"ne", "unef"}, "{0} != {1}")
      .Cases({"slt", "oltf"}, "{0} < {1}")
      .Cases({"sle", "olef"}, "{0} <= {1}")
      .Cases({"sgt", "ogtf"}, "{0} > {1}")
      .Cases({"sge", "ogef"}, "{0} >= {1}")
      .Cases({"index_cast", "extsi", "trunci", "sitofp", "fptosi", "extf",
              "truncf"},
             "{0}")
      .Case("sqrt", "__builtin_sqrtf({0})")
      .Default(nullptr);
}

void InstructionWriter::writeScalarCompute() {
  auto getName = [&](Type type) {
    std::optional<ElementKind> kind = findElementKind(type);
    return type.isIndex()      ? "int64_t"
           : type.isInteger(1) ? "bool"
           : kind              ? getTypeName(*kind)
                               : StringRef();
  };
  const char *formula = findFormula(op);
  Type type = op->getResult(0).getType();
  bool convertsBit =
      op->getNumOperands() == 1 &&
      (type.isInteger(1) || op->getOperand(0).getType().isInteger(1));
  if (!formula || convertsBit || getName(type).empty() ||
      getName(op->getOperand(0).getType()).empty())
    return refuse("this arithmetic on a loaded value has no form here");
  std::array<std::string, 3> texts;
  for (auto [text, operand, bits] :
       llvm::zip(texts, op->getOperandTypes(), scalars))
    text = isa<FloatType>(operand) ? llvm::formatv("float(fromBits<{0}>({1}))",
                                                   getName(operand), bits)
                                         .str()
                                   : "(" + bits.text + ")";
  code.line(
      "const int64_t {0} = toBits({1}({2}));", result, getName(type),
      llvm::formatv(/*Validate=*/false, formula, texts[0], texts[1], texts[2])
          .str());
}

LogicalResult InstructionWriter::write() {
  const Work &work = instruction.work;
  for (const Operand &operand : operands)
    if (getTypeName(operand.element).empty() ||
        (operand.element == ElementKind::I1 && work.kind != WorkKind::Vector))
      refuse(operand.element == ElementKind::I1
                 ? "PTO packs a mask into bits, and memory has a byte for each "
                   "i1; store it as i8"
                 : getName(operand.element).str() + " has no form here");
  if (kernel.sources[instruction.origin].lacksData)
    refuse("a scalar operand has no known value; give the function's scalars "
           "with --shapes");
  if (work.bypassesL2)
    refuse("PTO has no transfer that bypasses L2");
  if (isRefused)
    return failure();
  if (work.isSync() || work.isScalar()) {
    work.isSync()                          ? writeSync()
    : work.kind == WorkKind::ScalarCompute ? writeScalarCompute()
                                           : writeScalarAccess();
    return failure(isRefused);
  }
  const Operand &moved = isa<CopyOp, ScatterOp, VScatterOp, VReduceOp>(op)
                             ? operands.front()
                             : operands.back();
  SmallVector<std::string> tests;
  for (const Expr &size : moved.sizes)
    if (size.is(0) || (!size.constant && mayBeEmpty(moved.memref)))
      tests.push_back(Expr::infix(size, ">", 0).text);
  int outer = code.getDepth();
  code.open(tests.empty() ? "" : "if (" + llvm::join(tests, " && ") + ")");
  TypeSwitch<Operation *>(op)
      .Case([&](CopyOp copy) { writeCopy(copy); })
      .Case<GatherOp, ScatterOp>([&](auto) { writeIndirect(); })
      .Case([&](Img2colOp expand) { writeImg2col(expand); })
      .Case([&](FillOp) { refuse("a fill of L1"); })
      .Case([&](MmadOp mmad) { writeMmad(mmad); })
      .Case([&](FixpipeOp fixpipe) { writeFixpipe(fixpipe); })
      .Case([&](VReduceOp reduce) { writeReduction(reduce); })
      .Case([&](VTransposeOp transpose) { writeTransposition(transpose); })
      .Case([&](VIotaOp iota) { writeIota(iota); })
      .Case<VGatherOp, VScatterOp>([&](auto) { writeLookup(); })
      .Case<VSortOp, VMergeOp>([&](auto) { writeSort(); })
      .Default([&](Operation *) { writeElementwise(); });
  code.closeTo(outer);
  return failure(isRefused);
}

} // namespace mlir::ascend::pto
