// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tilings of a vector kernel in one arrangement.

#ifndef ASCEND_KERNELS_VECTOR_VECTORSPACE_H
#define ASCEND_KERNELS_VECTOR_VECTORSPACE_H

#include "Arrangements.h"
#include "Kernels/Emit/KernelPlan.h"
#include "Sim/Cost/Cost.h"

namespace mlir::ascend {

/// What the largest nest does for each element, for the closed form.
struct ElementWork {
  struct Access {
    double bytes;
    bool isCold = false;
  };
  struct Instruction {
    sim::VectorWork work;
    /// Its elements and its folds, for each element of the nest.
    double share, foldShare;
  };
  SmallVector<Access> loads, stores;
  SmallVector<Instruction> instructions;
  int64_t widestBytes = 1;
  bool transposes = false;
};

class VectorSpace {
public:
  VectorSpace(const Arrangement &arrangement, const Chip &chip)
      : chip(chip), rows(arrangement.rows), nests(arrangement.nests) {}
  VectorSpace(Nest nest, const Chip &chip)
      : own(std::make_shared<Nest>(std::move(nest))), chip(chip),
        rows(RowKind::AsStored), nests(*own) {}

  // As in KernelPlan.
  llvm::Error checkFixed(const TilingRequest &request) const;
  SmallVector<Tiling> getFinalists(const TilingRequest &request) const;
  SmallVector<Tiling> getNeighbours(const Tiling &best,
                                    const TilingRequest &request) const;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const;

  SmallVector<Tiling> getNearby(const Tiling &best,
                                const TilingRequest &request) const;
  Prediction predict(const Tiling &tiling, const TilingRequest &request) const;

  const Nest &getLargest() const;
  ElementWork measure(const TilingRequest &request) const;
  Tiling spreadOver(int64_t cores, int64_t rounds, const TilingRequest &request,
                    int64_t parts = 1, int64_t depth = kDoubleBuffering) const;
  SmallVector<int64_t> getTiles(const Nest &nest, int64_t elements) const;
  /// The nest whose tiles `tile` counts, if reductions take `parts` parts.
  Nest getTiledNest(int64_t parts) const;
  /// The number of parts that fills `cores`; 1 if there are enough results for
  /// that.
  int64_t chooseSplit(int64_t cores) const;

  /// Set if the nest is not one of the kernel's.
  const std::shared_ptr<const Nest> own;
  const Chip &chip;
  const RowKind rows;
  const ArrayRef<Nest> nests;

private:
  bool canSplit() const;
  /// The elements in each of `tiles` tiles.
  static int64_t divideInto(int64_t elements, int64_t tiles);

  double estimateCycles(const ElementWork &work, int64_t cores, int64_t rounds,
                        int64_t depth) const;
  /// The cores and the rounds that are fastest in closed form.
  std::pair<int64_t, int64_t> chooseSpread(const ElementWork &work,
                                           int64_t depth) const;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_VECTORSPACE_H
