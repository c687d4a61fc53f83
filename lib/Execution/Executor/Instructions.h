// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each tile op computes.

#ifndef ASCEND_EXECUTION_EXECUTOR_INSTRUCTIONS_H
#define ASCEND_EXECUTION_EXECUTOR_INSTRUCTIONS_H

#include "Memory.h"
#include "ascend/Dialect/Ascend.h"

namespace mlir::ascend {

/// One execution of an op, with its sources loaded.
struct Operands {
  /// By operand number. A scalar is a tile of rank 0; the target is there only
  /// if the op reads it.
  SmallVector<std::optional<Tile>, 4> tiles;
  /// The shape and the type of the result. A window of strips counts as the
  /// matrix that it holds.
  SmallVector<int64_t, 4> shape;
  ElementKind element = ElementKind::F32;

  const Tile &get(OpOperand &operand) const {
    return get(operand.getOperandNumber());
  }
  const Tile &get(size_t number) const;
  int64_t getInteger(OpOperand &operand) const;
};

/// Moves, img2col, Mmad and Fixpipe.
Tile runCubeOp(Operation *op, const Operands &operands);
Tile runVectorOp(Operation *op, const Operands &operands);
/// Sorting, and elements picked or placed by offsets. The error says which
/// offset is wrong.
llvm::Expected<Tile> runPermutingOp(Operation *op, const Operands &operands);
/// Arithmetic of the scalar pipe, on the bits of its operands.
llvm::Expected<int64_t> runScalarOp(Operation *op, ArrayRef<int64_t> operands);

/// The offsets, each of which starts `length` elements of a table of `size`.
llvm::Expected<std::vector<int64_t>> readOffsets(const Tile &offsets,
                                                 int64_t length, int64_t size,
                                                 bool areDistinct);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_EXECUTOR_INSTRUCTIONS_H
