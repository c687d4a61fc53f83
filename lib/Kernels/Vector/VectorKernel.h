// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that run on the Vector cores alone.

#ifndef ASCEND_KERNELS_VECTOR_VECTORKERNEL_H
#define ASCEND_KERNELS_VECTOR_VECTORKERNEL_H

#include "Kernels/Emit/KernelPlan.h"
#include "NestSchedule.h"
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

class VectorKernel : public KernelPlan {
public:
  VectorKernel(OpGroup group, const Chip &chip, SmallVector<Nest, 1> nests,
               LeastWork leastWork)
      : KernelPlan(std::move(group), chip), nests(std::move(nests)),
        leastWork(leastWork) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {
        {"tile"}, {"cores"}, {"depth", 1, 4}, {"split"}};
    return keys;
  }
  llvm::Error checkFixed(const TilingRequest &request) const override;
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override;
  void printSignature(raw_ostream &os) const override {
    for (const Nest &nest : nests)
      nest.printSignature(os, inputs);
  }
  StringRef getSlowness() const override;
  LeastWork getLeastWork() const override { return leastWork; }
  Tiling getApplied(const Tiling &tiling) const override;

  const Nest &getLargest() const;
  ElementWork measure(const TilingRequest &request) const;
  Tiling spreadOver(int64_t cores, int64_t rounds, const TilingRequest &request,
                    int64_t parts = 1, int64_t depth = kDoubleBuffering) const;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  int64_t getBufferDepth(const Tiling &tiling) const override {
    return tiling.at("depth");
  }
  SmallVector<int64_t> getTiles(const Nest &nest, int64_t elements) const {
    return chooseTiles(nest, elements,
                       chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/false),
                       chip);
  }
  std::optional<NodeId> findSharable() const;
  /// The elements in each of `tiles` tiles.
  static int64_t divideInto(int64_t elements, int64_t tiles);
  std::array<Nest, 2> split(int64_t parts, Value buffer) const;
  /// The number of parts that fills `cores`; 1 if there are enough results for
  /// that.
  int64_t chooseSplit(int64_t cores) const;
  double estimateCycles(const ElementWork &work, int64_t cores, int64_t rounds,
                        int64_t depth) const;
  /// The cores and the rounds that are fastest in closed form.
  std::pair<int64_t, int64_t> chooseSpread(const ElementWork &work,
                                           int64_t depth) const;

  SmallVector<Nest, 1> nests;
  LeastWork leastWork;
};

PlanOrError planVectorKernel(OpGroup group, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_VECTORKERNEL_H
