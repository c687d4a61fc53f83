// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes tile code, folding the index arithmetic that is constant.

#ifndef ASCEND_KERNELS_EMIT_TILEBUILDER_H
#define ASCEND_KERNELS_EMIT_TILEBUILDER_H

#include "KernelPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include <map>

namespace mlir::ascend {

class TileBuilder;

/// An index that is a constant, or a value that `builder` can compute with.
struct Index {
  Index(int64_t constant = 0) : constant(constant) {}
  Index(Value value, TileBuilder &builder) : value(value), builder(&builder) {}

  bool is(int64_t number) const { return !value && constant == number; }

  int64_t constant = 0;
  Value value;
  TileBuilder *builder = nullptr;
};

Index operator+(Index a, Index b);
Index operator-(Index a, Index b);
Index operator*(Index a, Index b);
/// These two are for indices that are not negative.
Index operator/(Index a, Index b);
Index operator%(Index a, Index b);
Index min(Index a, Index b);
Index max(Index a, Index b);

class TileBuilder : public ImplicitLocOpBuilder {
public:
  TileBuilder(LaunchOp launch, KernelBuffers &buffers, const Chip &chip);

  /// Adds the Cube or Vector part to the launch.
  void createPart(CoreKind kind, int64_t cores,
                  function_ref<void(Index core)> body);

  /// Adds the Vector cores of `groups` Cube cores. Each is one side of its
  /// group.
  void
  createGroupedVectorPart(int64_t groups,
                          function_ref<void(Index group, Index side)> body);

  /// Sets a flag between cores, once `pipe` has done what it was given.
  void signal(int64_t flag, Pipe pipe, SyncScope scope = SyncScope::Group) {
    CrossCoreSetOp::create(*this, scope, get(flag), pipe);
  }
  void await(int64_t flag, SyncScope scope = SyncScope::Group) {
    CrossCoreWaitOp::create(*this, scope, get(flag));
  }
  /// Lets a core go on only when `pipe` is done on all cores of its kind.
  void awaitAllCores(int64_t flag, Pipe pipe) {
    signal(flag, pipe, SyncScope::All);
    await(flag, SyncScope::All);
  }

  /// How many of `rows` go to `side`, if each side takes at most `half`.
  static Index getSideRows(Index rows, Index side, int64_t half) {
    return max(min(rows - side * half, half), 0);
  }
  /// Drains `sizes` of an accumulator into the UBs of the two sides. `drain`
  /// gets a side's window and its rows.
  void drainToSides(Value accumulator, ArrayRef<Index> sizes, int64_t half,
                    int64_t maxRows,
                    function_ref<FixpipeOp(Value, Index)> drain);

  Value get(Index index);
  Value getConstant(TypedAttr value);
  Value getConstant(Type type, double value);
  Value compare(arith::CmpIPredicate predicate, Index a, Index b);
  /// Whether all of `indices` are zero.
  Value areZero(ArrayRef<Index> indices);

  /// Runs `body` for `begin`, `begin + step`, and so on below `end`.
  void forRange(Index begin, Index end, int64_t step,
                function_ref<void(Index)> body);
  /// The same from 0 in steps of 1, with a value that starts at 0 and that
  /// `body` updates. Returns its last value.
  Index forRangeCarrying(Index end,
                         function_ref<Index(Index, Index carried)> body);
  /// `a < b ? ifLess : otherwise`
  Index selectLess(Index a, Index b, Index ifLess, Index otherwise);
  /// Cuts `extent`, which is at most `limit`, into tiles; the last may be
  /// short.
  void forTiles(Index extent, int64_t limit, int64_t tile,
                function_ref<void(Index start, Index size)> body);
  /// Runs `body` if `a < b`.
  void ifLess(Index a, Index b, function_ref<void()> body);
  /// The size of the tile at `start`.
  static Index clip(Index start, int64_t tile, int64_t extent);
  /// How many of `count` tiles go to `core`, when they are dealt out in turn.
  static Index countRounds(Index core, int64_t cores, int64_t count) {
    return count % cores ? (Index(count + cores - 1) - core) / cores
                         : count / cores;
  }
  /// Splits a row-major position into one index for each of `sizes`.
  static SmallVector<Index> delinearize(Index position,
                                        ArrayRef<int64_t> sizes);

  Value alloc(ArrayRef<int64_t> shape, Type element, MemorySpace space);
  /// The part of `memref` at `offsets`, which may be left out if they are zero.
  Value window(Value memref, ArrayRef<Index> sizes,
               ArrayRef<Index> offsets = {});
  /// Any strided view of a whole buffer.
  Value view(Value memref, Index offset, ArrayRef<Index> sizes,
             ArrayRef<int64_t> strides);
  /// The memref of a tensor of the kernel. Scratch space is one already.
  Value getBuffer(Value source) {
    return isa<MemRefType>(source.getType()) ? source : buffers.lookup(source);
  }
  /// The constant and run-time parts of `linear`, without the loops'.
  Index getOffset(const LinearIndex &linear);

  /// The same bytes as elements of another type.
  Value retype(Value memref, Type element) {
    return ReinterpretOp::create(
        *this,
        ReinterpretOp::inferType(cast<MemRefType>(memref.getType()), element),
        memref);
  }
  Value getSlot(Value buffers, Index index) {
    return SlotOp::create(*this, getSlotType(buffers.getType()), buffers,
                          get(index));
  }
  CopyOp copy(Value source, Value target) {
    return CopyOp::create(*this, source, target);
  }

  LaunchOp launch;
  KernelBuffers &buffers;
  const Chip &chip;
  /// What the symbols of indices stand for that are no scalars of the host.
  DenseMap<Value, Index> symbols;

private:
  OpFoldResult fold(Index index) {
    return index.value ? OpFoldResult(index.value)
                       : getIndexAttr(index.constant);
  }

  DenseMap<Attribute, Value> constants;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_EMIT_TILEBUILDER_H
