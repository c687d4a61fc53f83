// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Expands `mmadL1` into the loads, Mmads and flags that the vendor's library
// issues for it.

#include "Translate/HIVM/PartImporter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ascend::hivm {

/// The op's `sync_related_args`. Each may be -1.
enum SyncArgument : uint8_t {
  WaitLeft,
  WaitRight,
  FreeLeft,
  FreeRight,
  EarlierCalls,
  FirstHalfFlag,
  SecondHalfFlag,
  NumSyncArguments
};

/// The library puts a barrier after an Mmad with fewer columns than this in all
/// its bands of 16 rows.
static constexpr int64_t kOrderedColumns = 160;

/// The rows and columns of a matrix of fractals, if they are static.
static std::optional<std::array<int64_t, 2>> getExtents(const Window &window) {
  std::optional<SmallVector<int64_t>> sizes =
      getConstantIntValues(window.sizes);
  if (!sizes || sizes->size() != 4 || *llvm::min_element(*sizes) < 1 ||
      *llvm::max_element(*sizes) > INT16_MAX)
    return std::nullopt;
  return {{(*sizes)[1] * (*sizes)[2], (*sizes)[0] * (*sizes)[3]}};
}

LogicalResult PartImporter::importMmad(Operation *op) {
  using enum Pipe;
  const Window &left = getWindow(op, 0), &right = getWindow(op, 1),
               &sum = getWindow(op, 6);
  std::optional<std::array<int64_t, 2>> a = getExtents(left),
                                        b = getExtents(right),
                                        c = getExtents(sum);
  ValueRange given = getSegment(op, 7);
  if (!a || !b || !c || op->hasAttr("unit_flag_mode") ||
      op->getNumOperands() != 7 + given.size() ||
      (!given.empty() && given.size() != NumSyncArguments))
    return refuse(op) << "with a bias, with the unit flag, or with buffers "
                         "whose sizes are not static";
  bool turnsLeft = op->hasAttr("a_transpose"),
       turnsRight = op->hasAttr("b_transpose");
  ElementKind element = getElementKind(left.element);
  int64_t unit = std::max(kFractalRows, getC0(element)),
          halfBytes = chip.getCapacity(MemorySpace::L0A) / 2;
  // The columns of a transposed A in f32 are padded to half a fractal only.
  int64_t rows = std::min((*c)[0], (*a)[turnsLeft]),
          maxColumns = (*b)[!turnsRight];
  int64_t step = countElements(element, halfBytes) /
                 roundUp(std::max((*a)[turnsLeft], maxColumns), unit) / unit *
                 unit;
  if (!step)
    return refuse(op)
           << "with tiles so wide that half of L0 holds no step of them";
  int64_t longest = std::min(step, (*a)[!turnsLeft]);

  auto getNumber = [&](int64_t number) -> OpFoldResult {
    return builder.getIndexAttr(number);
  };
  auto compare = [&](arith::CmpIPredicate predicate, OpFoldResult x,
                     OpFoldResult y) {
    return builder.createOrFold<arith::CmpIOp>(predicate, getValue(x),
                                               getValue(y));
  };
  auto equals = [&](OpFoldResult x, OpFoldResult y) {
    return compare(arith::CmpIPredicate::eq, x, y);
  };
  auto when = [&](Value condition, function_ref<void()> body) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, condition).thenBlock());
    body();
  };
  OpFoldResult zero = getNumber(0), none = getNumber(-1),
               k = getIndex(op->getOperand(4)),
               columns = getIndex(op->getOperand(5));
  SmallVector<OpFoldResult> sync(NumSyncArguments, none);
  llvm::transform(given, sync.begin(),
                  [&](Value own) { return getIndex(own); });
  auto orElse = [&](OpFoldResult own, OpFoldResult fallback) -> OpFoldResult {
    return builder.createOrFold<arith::SelectOp>(
        equals(own, none), getValue(fallback), getValue(own));
  };
  // Unless the caller has flags for the halves of L0, they are free at the
  // start and have to be at the end.
  auto forOwnFlags = [&](function_ref<void(Value)> body) {
    for (int64_t half : {0, 1})
      when(equals(sync[FirstHalfFlag + half], none),
           [&] { body(getValue(getNumber(half))); });
  };

  forOwnFlags([&](Value id) { SetFlagOp::create(builder, Cube, MTE1, id); });
  OpFoldResult steps = compute(s0.ceilDiv(step), k);
  forRange(zero, steps, [&](OpFoldResult index) {
    OpFoldResult start = compute(s0 * step, index),
                 half =
                     compute((s0 + s1 * s2) % 2,
                             {index, orElse(sync[EarlierCalls], zero), steps});
    OpFoldResult depth = affine::makeComposedFoldedAffineMin(
        builder, builder.getLoc(),
        AffineMap::get(0, 2, {builder.getAffineConstantExpr(step), s0 - s1},
                       builder.getContext()),
        {k, start});
    Value isFirst = equals(index, zero),
          isLast = equals(index, compute(s0 - 1, steps));
    forChoice(half, {0, 1}, [&](size_t own) {
      Value id = getValue(orElse(sync[FirstHalfFlag + own], getNumber(own)));
      auto getTarget = [&](MemorySpace space, ArrayRef<int64_t> shape,
                           ArrayRef<OpFoldResult> sizes) -> Value {
        return memref::SubViewOp::create(
            builder,
            buffers.getFixed(op->getLoc(),
                             getBufferType(shape, left.element, space),
                             own * halfBytes),
            {zero, zero}, sizes, {getNumber(1), getNumber(1)});
      };
      auto withFlag = [&](Value isDue, SyncArgument argument,
                          function_ref<void(Value)> body) {
        when(
            builder.createOrFold<arith::AndIOp>(
                isDue, compare(arith::CmpIPredicate::ne, sync[argument], none)),
            [&] { body(getValue(sync[argument])); });
      };
      auto await = [&](Value flag) {
        WaitFlagOp::create(builder, MTE2, MTE1, flag);
      };
      auto release = [&](Value flag) {
        SetFlagOp::create(builder, MTE1, MTE2, flag);
      };
      auto load = [&](const Window &source, std::array<OpFoldResult, 2> from,
                      std::array<OpFoldResult, 2> sizes, bool turns,
                      Value target) {
        if (turns) {
          std::swap(from[0], from[1]);
          std::swap(sizes[0], sizes[1]);
        }
        withMatrix(source, from, sizes, [&](Value matrix) {
          CopyOp::create(builder, matrix, target).setTranspose(turns);
        });
      };
      Value lhs = getTarget(MemorySpace::L0A, {rows, longest},
                            {getNumber(rows), depth}),
            rhs = getTarget(MemorySpace::L0B, {longest, maxColumns},
                            {depth, columns});

      withFlag(isFirst, WaitLeft, await);
      WaitFlagOp::create(builder, Cube, MTE1, id);
      load(left, {zero, start}, {getNumber(rows), depth}, turnsLeft, lhs);
      withFlag(isLast, FreeLeft, release);
      withFlag(isFirst, WaitRight, await);
      load(right, {start, zero}, {depth, columns}, turnsRight, rhs);
      withFlag(isLast, FreeRight, release);
      setAndWait(MTE1, Cube, id);
      Value startsSum = builder.createOrFold<arith::AndIOp>(
          isFirst, scalars.lookup(op->getOperand(2)));
      withMatrix(sum, {zero, zero}, {getNumber(rows), columns},
                 [&](Value target) {
                   MmadOp::create(builder, lhs, rhs, Value(), target, startsSum,
                                  Value(), op->hasAttr("enable_HF32"));
                 });
      when(compare(arith::CmpIPredicate::slt,
                   compute(s0 * ceilDiv(rows, kFractalRows), columns),
                   getNumber(kOrderedColumns)),
           [&] {
             BarrierOp::create(builder,
                               PipeAttr::get(builder.getContext(), Cube));
           });
      SetFlagOp::create(builder, Cube, MTE1, id);
    });
  });
  forOwnFlags([&](Value id) { WaitFlagOp::create(builder, Cube, MTE1, id); });
  return success();
}

} // namespace mlir::ascend::hivm
