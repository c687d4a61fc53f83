// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where the elements of a window lie, in the hardware's own layouts.

#ifndef ASCEND_SIM_PROGRAM_STORAGE_H
#define ASCEND_SIM_PROGRAM_STORAGE_H

#include "Walker.h"

namespace mlir::ascend::sim {

/// Bytes that a buffer takes. The last two dimensions of a fractal one are
/// padded to whole fractals. Saturates on overflow.
int64_t getStorageBytes(MemorySpace space, ElementKind element,
                        llvm::ArrayRef<int64_t> shape);

struct FractalShape {
  int64_t rows, columns;
};
FractalShape getFractalShape(MemorySpace space, ElementKind element);

/// The row and column at which a matrix window starts in its buffer.
FractalShape getWindowStart(const Window &window);

/// Tells memories apart: the space, and the buffer (in GM and in registers) or
/// the core that owns it.
using StorageKey = std::pair<MemorySpace, int64_t>;
StorageKey getStorageKey(const Program &program, int core, const Issued &issued,
                         const Window &window);

/// Element (r, c) of a window is at bit `rows[r] + columns[c]` of its space,
/// or of its buffer in GM. All dimensions but the last count as rows.
struct ElementMap {
  std::vector<int64_t> rows, columns;
};
ElementMap getElementMap(const Chip &chip, const Window &window);

/// For each position of `sizes` in row-major order, `start` plus its indices
/// times `strides`.
std::vector<int64_t> getStridedOffsets(int64_t start,
                                       llvm::ArrayRef<int64_t> sizes,
                                       llvm::ArrayRef<int64_t> strides);

/// Calls `visit(begin, end)` on byte ranges that together hold the window.
/// In a fractal space they are widened to whole blocks, as the hardware does.
void forEachByteRange(const Chip &chip, const Window &window,
                      llvm::function_ref<void(int64_t, int64_t)> visit);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_PROGRAM_STORAGE_H
