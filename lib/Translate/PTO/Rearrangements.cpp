// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reductions, transpositions, counting, lookups and sorting in PTO.

#include "InstructionWriter.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::pto {

/// The side of the blocks that are transposed at once. One of f32 fills half of
/// the scratch space.
static constexpr int64_t kTransposedSide = 32;

static std::string areZero(ArrayRef<Expr> indices) {
  SmallVector<std::string> tests;
  for (const Expr &index : indices)
    if (!index.is(0))
      tests.push_back(index.text + " == 0");
  return tests.empty() ? "true" : llvm::join(tests, " && ");
}

/// Those of `indices` that go along a reduced dimension.
static SmallVector<Expr> getReduced(ArrayRef<Expr> indices,
                                    const Operand &target) {
  SmallVector<Expr> reduced;
  for (auto [index, size] : llvm::zip(indices, target.sizes))
    if (size.is(1))
      reduced.push_back(index);
  return reduced;
}

static bool hasAlignedRows(const Operand &window) {
  return startsAtZero(window.memref, 0) &&
         llvm::all_of(llvm::seq(window.getRank() - 1), [&](size_t dim) {
           return window.sizes[dim].is(1) ||
                  window.strides[dim].constant.value_or(1) %
                          getC0(window.element) ==
                      0;
         });
}

/// PTO's row reductions need as much scratch space as their source, so they
/// take a few rows, or a piece of one, at a time.
void InstructionWriter::writeRowReduction(VReduceOp reduce, Operand source,
                                          Operand target) {
  const Operand whole = target;
  size_t last = source.getRank() - 1;
  int64_t room = countElements(source.element, 2 * kScratchPartBytes);
  bool isDirect = hasAlignedRows(target) && source.maxSizes[last] <= room &&
                  llvm::all_of(llvm::seq(last), [&](size_t dim) {
                    return !target.sizes[dim].is(1) || source.sizes[dim].is(1);
                  });
  int64_t rows = isDirect && last && !source.sizes[last - 1].is(1)
                     ? room / source.strides[last - 1].constant.value_or(room)
                     : 1;
  bool asRow = rows <= 1;
  SmallVector<Expr> indices =
      enterDims(source, asRow ? last : last - 1, {&source, &target});
  indices.push_back(enterPieces(source, asRow ? last : last - 1,
                                asRow ? room : rows, {&source, &target}));
  sim::Buffer scratch{.space = MemorySpace::UB, .address = getScratch(2)};
  Operand part = target;
  if (!isDirect)
    std::tie(part.buffer, part.offset) = std::pair(&scratch, 0);
  declareUb("a", source, asRow);
  declareUb("out", part, asRow);
  code.line("auto spare = a; TASSIGN(spare, {0});", getScratch(0));
  constexpr StringLiteral names[] = {"SUM", "MAX", "MIN"},
                          combinations[] = {"total + part",
                                            "total < part ? part : total",
                                            "part < total ? part : total"};
  auto kind = static_cast<unsigned>(reduce.getKind());
  code.line("TROW{0}(out, a, spare);\nvectorBarrier();", names[kind]);
  if (isDirect)
    return;
  StringRef type = getTypeName(target.element),
            wide = isFloat(target.element) ? "float" : type;
  code.line("handOver<PIPE_V, PIPE_S>();");
  code.line("const {0} part = loadUb<{1}>({2}), total = loadUb<{1}>({3});",
            wide, type, scratch.address, target.getAddress());
  code.line("storeUb<{0}>({1}, {2} ? part : {3});", type, target.getAddress(),
            areZero(getReduced(indices, whole)), combinations[kind]);
  code.line("handOver<PIPE_S, PIPE_V>();");
}

void InstructionWriter::writeReduction(VReduceOp reduce) {
  Operand source = operands.front(), target = operands.back();
  if (target.sizes.back().is(1) && !source.sizes.back().is(1))
    return writeRowReduction(reduce, source, target);
  SmallVector<Expr> indices =
      enterDims(source, source.getRank() - 1, {&source, &target});
  target.maxSizes = source.maxSizes;
  declareUb("a", source, /*asRow=*/true);
  declareUb("out", target, /*asRow=*/true);
  code.line("if ({0}) TMOV(out, a); else T{1}(out, out, a);\nvectorBarrier();",
            areZero(getReduced(indices, operands.back())),
            stringifyEnum(reduce.getKind()).upper());
}

/// The source is taken in the order of the target's dimensions.
void InstructionWriter::writeTransposition(VTransposeOp transpose) {
  Operand source = operands.front(), target = operands.back();
  ArrayRef<int64_t> order = transpose.getPermutation();
  if (target.element == ElementKind::I1)
    return refuse("PTO packs a mask into bits, and cannot transpose those");
  if (!order.empty()) {
    applyPermutationToVector(source.sizes, order);
    applyPermutationToVector(source.strides, order);
    applyPermutationToVector(source.maxSizes, order);
  }
  size_t last = target.getRank() - 1,
         across = order.empty() ? 0 : llvm::find(order, last) - order.begin();
  StringRef type = getTypeName(target.element);
  if (instruction.work.vectorClass != VectorClass::Transpose ||
      target.sizes[last].is(1) || target.sizes[across].is(1) ||
      getByteSize(target.element) > 4) {
    code.line("handOver<PIPE_V, PIPE_S>();");
    int outer = code.getDepth();
    enterDims(target, last + 1, {&source, &target});
    code.line("storeUb({0}, loadUb<{1}>({2}));", target.getAddress(), type,
              source.getAddress());
    code.closeTo(outer);
    return code.line("handOver<PIPE_S, PIPE_V>();");
  }
  for (size_t dim = 0; dim <= last; ++dim)
    if (dim != last || across != last)
      enterPieces(target, dim,
                  dim == across || dim == last ? kTransposedSide : 1,
                  {&source, &target});
  if (across == last) {
    source.maxSizes = target.maxSizes;
    declareUb("a", source, /*asRow=*/true);
    declareUb("out", target, /*asRow=*/true);
    return code.line("TMOV(out, a);");
  }
  declareTile(
      "Ub", type,
      {target.maxSizes[last], source.strides[last].constant.value_or(0)}, "a",
      {target.sizes[last], target.sizes[across]}, source.getAddress());
  declareTile(
      "Ub", type,
      {target.maxSizes[across], target.strides[across].constant.value_or(0)},
      "out", {target.sizes[across], target.sizes[last]}, target.getAddress());
  declareTile("Ub", type, {kTransposedSide, kTransposedSide}, "spare",
              {kTransposedSide, kTransposedSide}, getScratch(0));
  code.line("TTRANS(out, a, spare);\nvectorBarrier();");
}

void InstructionWriter::writeIota(VIotaOp iota) {
  Operand target = operands.back();
  size_t last = target.getRank() - 1;
  // The scalar pipe writes what TCI counts.
  code.line("handOver<PIPE_V, PIPE_S>();");
  int outer = code.getDepth();
  SmallVector<Expr> indices = enterDims(target, last, &target);
  declareUb("out", target, /*asRow=*/true);
  Expr start = getIndex(iota.getStartMutable());
  if (iota.getDimension() == last)
    code.line("TCI<decltype(out), int32_t, 0>(out, {0});", start);
  else
    code.line("fill(out, {0});", start + indices[iota.getDimension()]);
  code.closeTo(outer);
  code.line("handOver<PIPE_S, PIPE_V>();");
}

void InstructionWriter::writeScalarLookup(Operand elements, Operand offsets,
                                          const Operand &table) {
  bool gathers = !isa<VScatterOp>(op),
       isGlobal = table.getSpace() == MemorySpace::GM;
  StringRef pipe = isGlobal ? "PIPE_MTE2" : "PIPE_V",
            type = getTypeName(table.element);
  code.line("handOver<{0}, PIPE_S>();", pipe);
  int outer = code.getDepth();
  bool takesRows = offsets.sizes.back().is(1);
  Expr column =
      enterDims(elements, elements.getRank(), {&elements, &offsets}).back();
  Operand entry = table;
  entry.offset =
      table.offset + (Expr::call("loadUb<int32_t>", offsets.getAddress()) +
                      (takesRows ? column : 0)) *
                         table.strides[0];
  if (isGlobal)
    code.line("storeUb<{0}>({1}, *({2}));", type, elements.getAddress(),
              Expr(table.pointer) + entry.offset);
  else
    code.line("storeUb({0}, loadUb<{1}>({2}));",
              (gathers ? elements : entry).getAddress(), type,
              (gathers ? entry : elements).getAddress());
  code.closeTo(outer);
  code.line("handOver<PIPE_S, {0}>();", pipe);
}

void InstructionWriter::writeLookup() {
  bool gathers = isa<VGatherOp>(op);
  Operand elements = gathers ? operands.back() : operands.front(),
          offsets = operands[1],
          table = gathers ? operands.front() : operands.back();
  // TSCATTER would clear the table, and TGATHER takes only 16 and 32 bits.
  if (!gathers || !llvm::is_contained({2, 4}, getByteSize(table.element)))
    return writeScalarLookup(elements, offsets, table);
  declareUb("table", table, /*asRow=*/true);
  enterDims(elements, elements.getRank() - 1, {&elements, &offsets});
  enterPieces(elements, elements.getRank() - 1,
              countElements(ElementKind::I32, kScratchPartBytes),
              {&elements, &offsets});
  declareUb("elements", elements, /*asRow=*/true);
  declareUb("offsets", offsets, /*asRow=*/true);

  code.line("auto spare = offsets; TASSIGN(spare, {0});", getScratch(0));
  code.line("TGATHER(elements, table, offsets, spare);\nvectorBarrier();");
}

/// PTO counts a list of records in elements of the score's type.
void InstructionWriter::writeSort() {
  auto merge = dyn_cast<VMergeOp>(op);
  ElementKind score =
      merge ? getElementKind(merge.getScore()) : operands.front().element;
  auto declareRecords = [&](StringRef name, const Operand &records) {
    int64_t each = getByteSize(records.element) / getByteSize(score);
    declareTile("Ub", getTypeName(score),
                {1, roundUp(records.maxSizes[0] * each, getC0(score))}, name,
                {1, records.sizes[0] * each}, records.getAddress());
  };
  declareRecords("out", operands.back());
  if (!merge) {
    if (operands[0].sizes[0].constant.value_or(1) % kSortRun)
      return refuse("PTO sorts a constant number of whole runs of 32");
    declareUb("scores", operands[0], /*asRow=*/true);
    declareUb("indices", operands[1], /*asRow=*/true, "uint32_t");
    return code.line("sortRuns(out, scores, indices);");
  }
  if (getByteSize(ElementKind::I64, operands.back().maxSizes[0]) >
      kScratchParts * kScratchPartBytes)
    return refuse(
        "PTO merges through scratch space, which holds 1,024 records");
  SmallVector<std::string> names;
  for (const Operand &list : ArrayRef(operands).drop_back())
    declareRecords(names.emplace_back("list" + std::to_string(names.size())),
                   list);
  code.line(
      "auto spare = out; TASSIGN(spare, {0});\nMrgSortExecutedNumList taken;",
      getScratch(0));
  code.line("TMRGSORT<decltype(out), decltype(spare), decltype({0}), "
            "false>(out, taken, spare, {1});",
            llvm::join(names, "), decltype("), llvm::join(names, ", "));
}

} // namespace mlir::ascend::pto
