// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sorts rows, or finds their largest elements.

#ifndef ASCEND_KERNELS_SORT_SORTKERNEL_H
#define ASCEND_KERNELS_SORT_SORTKERNEL_H

#include "Kernels/Cube/Matrices.h"
#include "Kernels/Emit/KernelPlan.h"

namespace mlir::ascend {

/// A row that UB cannot hold is cut into chunks. Each is sorted, and they are
/// then merged through GM.
struct SortProblem {
  MatrixView source;
  /// Null if they are not needed.
  Value values, places;
  int64_t rows = 1, length = 1, k = 1;
  bool isSmallest = false;

  /// The elements of a chunk, in whole runs.
  int64_t chunk = kSortRun;
  int64_t countChunks() const { return ceilDiv(length, chunk); }
  /// The records of a sorted list that can still be among the results.
  int64_t getKept() const;
};

class SortKernel : public KernelPlan {
public:
  SortKernel(OpGroup group, const Chip &chip, SortProblem problem)
      : KernelPlan(std::move(group), chip), problem(std::move(problem)) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {{"tile"}, {"cores"}};
    return keys;
  }
  llvm::Error checkFixed(const TilingRequest &) const override {
    return llvm::Error::success();
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override;
  Quirks getQuirks(const Tiling &tiling) const override {
    return {getIdleShare(tiling.at("cores"), chip.getCores(CoreKind::Vector))};
  }
  void printSignature(raw_ostream &os) const override;
  LeastWork getLeastWork() const override;
  StringRef getSlowness(const Tiling &tiling) const override;

  /// At most `cores`, and tiles of at most `tile` elements.
  Tiling spreadOver(int64_t cores, int64_t tile,
                    const TilingRequest &request) const;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  SortProblem cut(int64_t tile) const;

  SortProblem problem;
};

PlanOrError planSortKernel(OpGroup group, TopKOp op, const Chip &chip);

/// Writes the part of one of `cores`. A task has `rows` rows of one chunk.
void emitSort(TileBuilder &builder, const SortProblem &problem, int64_t rows,
              int64_t cores);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_SORT_SORTKERNEL_H
