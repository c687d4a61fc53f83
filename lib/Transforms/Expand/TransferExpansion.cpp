// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Cuts transfers to what the fields of their instructions hold.

#include "Expansions.h"
#include "Transforms/LoopFacts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// The dimension that gives one instruction its rows: the innermost that may
/// have gaps at either end.
static std::optional<size_t> findRowDim(MemRefType source, MemRefType target) {
  SmallVector<int64_t> from = source.getStridesAndOffset().first,
                       to = target.getStridesAndOffset().first;
  std::optional<int64_t> run = 1;
  for (size_t dim = source.getRank(); dim-- > 0;) {
    int64_t size = source.getDimSize(dim);
    if (size != 1 && (from[dim] != run || to[dim] != run))
      return dim;
    run = run && ShapedType::isStatic(size) && size == target.getDimSize(dim)
              ? std::optional(*run * size)
              : std::nullopt;
  }
  return std::nullopt;
}

static void splitRows(CopyOp copy, const Chip &chip) {
  MemRefType source = copy.getSource().getType(),
             target = copy.getTarget().getType();
  std::optional<size_t> dim = 0;
  int64_t most = chip.limits.copyRows;
  if (copy.getNd2nz()) {
    int64_t pitch = source.getStridesAndOffset().first[0];
    // A pitch that is computed is left to the checker.
    most = pitch > chip.limits.nd2nzPitch ? 1 : chip.limits.nd2nzRows;
  } else if (isFractal(getSpace(source)) || isFractal(getSpace(target)) ||
             !(dim = findRowDim(source, target))) {
    return;
  }
  int64_t rows = std::min(getMaxSizes(copy.getSource())[*dim],
                          getMaxSizes(copy.getTarget())[*dim]);
  if (rows <= most)
    return;
  // Equal pieces of so many rows that they end at a block, however short they
  // are.
  int64_t tile = 1;
  if (most > 1)
    tile = roundUp(
        ceilDiv(rows, ceilDiv(rows, llvm::alignDown(most, kBlockBytes))),
        kBlockBytes);
  ExpansionBuilder builder(copy, /*orders=*/false);
  auto [start, size] =
      builder.enterTiles(builder.getSizes(copy.getSource())[*dim], tile);
  copy.getSourceMutable().assign(
      builder.slice(copy.getSource(), *dim, start, size));
  copy.getTargetMutable().assign(
      builder.slice(copy.getTarget(), *dim, start, size));
  copy->moveBefore(builder.getBlock(), builder.getInsertionPoint());
}

/// The Vector unit fills the margins, and the copy only the ends of its blocks.
static void fillMargins(CopyOp copy, bool orders) {
  using namespace arith;
  ExpansionBuilder builder(copy, orders);
  Value inner = copy.getTarget();
  SmallVector<OpFoldResult> sizes = builder.getSizes(copy.getSource()),
                            room = builder.getSizes(inner);
  OpFoldResult zero = builder.getIndexAttr(0),
               block =
                   builder.getIndexAttr(getC0(getElementKind(inner.getType())));
  SmallVector<std::pair<Value, OpFoldResult>> margins;
  SmallVector<Value> lows(sizes.size(), builder.get(zero));
  for (auto [dim, given] : llvm::enumerate(copy.getLow())) {
    OpFoldResult low = getAsOpFoldResult(given);
    if (isZeroInteger(low) && isEqualConstantIntOrValue(sizes[dim], room[dim]))
      continue;
    // An empty source may lie anywhere.
    OpFoldResult begin = builder.compute<MinSIOp>(
        builder.compute<MaxSIOp>(low, zero), room[dim]);
    OpFoldResult end = builder.compute<MinSIOp>(
        builder.compute<AddIOp>(begin, sizes[dim]), room[dim]);
    if (dim + 1 == sizes.size()) {
      OpFoldResult within = builder.compute<RemUIOp>(begin, block);
      lows.back() = builder.get(within);
      begin = builder.compute<SubIOp>(begin, within);
      end = builder.compute<MinSIOp>(
          builder.compute<MulIOp>(builder.compute<CeilDivUIOp>(end, block),
                                  block),
          room[dim]);
    }
    for (auto [start, size] : {std::pair(zero, begin),
                               {end, builder.compute<SubIOp>(room[dim], end)}})
      if (!isZeroInteger(size))
        margins.emplace_back(builder.slice(inner, dim, start, size), size);
    inner =
        builder.slice(inner, dim, begin, builder.compute<SubIOp>(end, begin));
  }
  copy.getTargetMutable().assign(inner);
  copy.getLowMutable().assign(lows);
  copy.setEdges(true);
  builder.setInsertionPointAfter(copy);
  for (auto [margin, size] : margins) {
    OpBuilder::InsertionGuard guard(builder);
    if (orders && isa<Value>(size)) {
      Value isFilled = CmpIOp::create(builder, CmpIPredicate::sgt,
                                      builder.get(size), builder.get(zero));
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, isFilled).thenBlock());
    }
    builder.barrier(std::nullopt);
    VDupOp::create(builder, copy.getPad(), margin);
    builder.barrier(std::nullopt);
  }
}

/// One element at a time, on the scalar pipe.
static void scatterByScalars(VScatterOp scatter, bool orders) {
  ExpansionBuilder builder(scatter, orders);
  builder.barrier(std::nullopt);
  // A store takes as long wherever it goes.
  Value anywhere =
      arith::ConstantIntOp::create(builder, builder.getI32Type(), 0);
  SmallVector<Value> indices;
  for (OpFoldResult size : builder.getSizes(scatter.getSource()))
    indices.push_back(builder.get(builder.enterTiles(size, 1).first));
  Value offset =
      LoadOp::create(builder, scatter.getOffsets(), indices, anywhere);
  Value element =
      LoadOp::create(builder, scatter.getSource(), indices, Value());
  Value place =
      arith::IndexCastOp::create(builder, builder.getIndexType(), offset);
  StoreOp::create(builder, element, scatter.getTable(), place);
  builder.setInsertionPoint(scatter);
  builder.barrier(std::nullopt);
  scatter.erase();
}

static bool mayHaveOneRow(Value matrix) {
  auto window = matrix.getDefiningOp<memref::SubViewOp>();
  if (getShape(matrix)[0] != ShapedType::kDynamic || !window)
    return getShape(matrix)[0] <= 1;
  return getInterval(ArrayRef(window.getMixedSizes()).take_back(2)[0])
             .value_or(Interval{1, 1})
             .min <= 1;
}

void expandTransfer(Operation *op, const Chip &chip, bool orders) {
  if (auto mmad = dyn_cast<MmadOp>(op);
      mmad && chip.cube.oneRowIsVector && mayHaveOneRow(mmad.getLhs()))
    mmad.setPadM(true);
  if (auto copy = dyn_cast<CopyOp>(op)) {
    if (copy.getPad() && !copy.getEdges())
      fillMargins(copy, orders);
    splitRows(copy, chip);
  } else if (isa<VScatterOp>(op) &&
             !chip.instructions.has(*getInstructionForm(op))) {
    scatterByScalars(cast<VScatterOp>(op), orders);
  }
}

} // namespace mlir::ascend
