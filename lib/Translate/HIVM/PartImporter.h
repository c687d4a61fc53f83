// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the code of one kind of core from its HIVM function.

#ifndef ASCEND_TRANSLATE_HIVM_PARTIMPORTER_H
#define ASCEND_TRANSLATE_HIVM_PARTIMPORTER_H

#include "Translate/HIVM/Buffers.h"
#include "Translate/HIVM/Dump.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend::hivm {

/// A memref of HIVM, as numbers. It becomes a memref of ours only where an
/// instruction uses it, so loops and selects pass on just these numbers.
struct Window {
  Storage storage;
  Type element;
  /// In elements, where the buffer starts in its storage; for a matrix, its
  /// address.
  OpFoldResult base;
  OpFoldResult offset;
  SmallVector<OpFoldResult> sizes, strides;

  MemorySpace getSpace() const {
    return ascend::getSpace(storage.front().getType());
  }
};

class PartImporter {
public:
  /// `part` is an empty `ascend.cube` or `ascend.vector`, and `arguments` stand
  /// for those of `function`; null for one that has no use here.
  PartImporter(const Dump &dump, func::FuncOp function, Operation *part,
               ArrayRef<Value> arguments, const Chip &chip);

  LogicalResult run();

private:
  using Handler = LogicalResult (PartImporter::*)(Operation *);
  struct Rule {
    StringLiteral mnemonic;
    /// What the first operands must be: `g`, `u`, `l` or `c` for a memref in
    /// GM, UB, L1 or L0C, `m` for any, `v` for one in UB or a scalar, `s` for a
    /// scalar.
    StringLiteral operands;
    Handler handler;
  };
  static const Rule *findRule(StringRef mnemonic);

  // PartImporter.cpp
  LogicalResult importBlock(Block &block);
  LogicalResult importOp(Operation *op);
  LogicalResult checkOperands(Operation *op, StringRef kinds);
  /// The numbers of each of `values`: a scalar itself, or those of a window
  /// that its type leaves open.
  SmallVector<Value> flatten(ValueRange values);
  LogicalResult bindFlat(ValueRange values, ValueRange like, ValueRange flat);
  LogicalResult importLoop(Operation *op);
  LogicalResult importBranch(Operation *op);
  LogicalResult importSelect(Operation *op);
  LogicalResult importBlockIndex(Operation *op);
  LogicalResult importFlag(Operation *op);
  LogicalResult importBarrier(Operation *op);
  LogicalResult importCrossCore(Operation *op);
  LogicalResult ignore(Operation *) { return success(); }
  Value getBlockIndex();
  void setAndWait(Pipe from, Pipe to, OpFoldResult id);

  // Windows.cpp
  Window getWholeWindow(Storage storage, MemRefType type, OpFoldResult base);
  LogicalResult importPointerCast(Operation *op);
  LogicalResult importWorkspace(Operation *op);
  LogicalResult importView(Operation *op);
  LogicalResult importDim(Operation *op);
  /// A scalar of HIVM as an index.
  OpFoldResult getIndex(OpFoldResult scalar);
  Value getValue(OpFoldResult index);
  /// `formula` is in terms of the symbols `s0` to `s2`.
  OpFoldResult compute(AffineExpr formula, ArrayRef<OpFoldResult> operands);
  Window slice(Window window, size_t dim, OpFoldResult start, OpFoldResult size,
               int64_t step = 1);
  /// A window of UB or GM as a memref.
  Value materialize(const Window &window);
  /// The same for an instruction's operands. If one has gaps in its rows, all
  /// get a last dimension of size 1.
  SmallVector<Value> materializeAll(MutableArrayRef<Window> all);
  /// Runs `body` for the buffer that is the `choice`th of `count` at run time.
  void forChoice(OpFoldResult choice, ArrayRef<int64_t> values,
                 function_ref<void(size_t)> body);
  /// Runs `body` with a box of the matrix that `window` is.
  void withMatrix(const Window &window, ArrayRef<OpFoldResult> start,
                  ArrayRef<OpFoldResult> sizes, function_ref<void(Value)> body);
  void forRange(OpFoldResult begin, OpFoldResult end,
                function_ref<void(OpFoldResult)> body);
  /// A buffer for the steps of one op, like `window` but of `element`.
  FailureOr<Window> createScratch(Operation *op, const Window &like,
                                  Type element);

  // Moves.cpp
  LogicalResult importLoad(Operation *op);
  LogicalResult importStore(Operation *op);
  LogicalResult importAtomicMode(Operation *op);
  LogicalResult importCopy(Operation *op);
  LogicalResult importNd2nz(Operation *op);
  LogicalResult importFixpipe(Operation *op);
  LogicalResult importElementLoad(Operation *op);
  LogicalResult importElementStore(Operation *op);
  /// Whether the store adds; failure for another atomic.
  FailureOr<bool> isAtomicAdd(Operation *op);

  // MmadL1.cpp
  LogicalResult importMmad(Operation *op);

  // VectorOps.cpp
  /// The operands of `op` at these positions: memrefs, and scalars as they are.
  SmallVector<Value> getVectorOperands(Operation *op, size_t count);
  LogicalResult importElementwise(Operation *op);
  LogicalResult importBroadcast(Operation *op);
  LogicalResult importCast(Operation *op);
  LogicalResult importReduction(Operation *op);
  LogicalResult importReductionWithIndex(Operation *op, Reduction kind);
  LogicalResult importRange(Operation *op);
  LogicalResult importTranspose(Operation *op);
  LogicalResult importGather(Operation *op);
  LogicalResult importInterleave(Operation *op);
  LogicalResult importFlip(Operation *op);
  LogicalResult importRunningSum(Operation *op);
  void moveElements(const Window &source, const Window &target);
  void vectorBarrier() {
    BarrierOp::create(builder, PipeAttr::get(builder.getContext(), Pipe::Vec));
  }

  static InFlightDiagnostic refuse(Operation *op) {
    return emitError(op->getLoc()) << op->getName() << " is not imported ";
  }
  const Window &getWindow(Operation *op, size_t operand) {
    return windows.find(op->getOperand(operand))->second;
  }

  const Dump &dump;
  func::FuncOp function;
  Operation *part;
  const Chip &chip;
  ImplicitLocOpBuilder builder;
  Buffers buffers;
  IRMapping scalars;
  DenseMap<Value, Window> windows;
  AffineExpr s0, s1, s2;
  /// By buffer in UB: the largest value of the argument that is loaded into it,
  /// if its values are given.
  DenseMap<Value, TypedAttr> assumed;
  /// What `set_atomic` has last chosen.
  StringRef atomicMode;
};

/// The flag that the vendor's library keeps for its own routines.
inline constexpr int64_t kLibraryFlag = 7;

} // namespace mlir::ascend::hivm

#endif // ASCEND_TRANSLATE_HIVM_PARTIMPORTER_H
