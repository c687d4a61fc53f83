// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The flash-attention kernel.

#ifndef ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H
#define ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H

#include "AttentionProblem.h"

namespace mlir::ascend {

class AttentionKernel : public KernelPlan {
public:
  AttentionKernel(OpGroup group, const Chip &chip, AttentionProblem problem)
      : KernelPlan(std::move(group), chip), problem(std::move(problem)) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {{"tq"},
                                         {"tkv"},
                                         {"cores"},
                                         {"on_chip", 0, 1},
                                         {"overlap", 0, 1},
                                         {"ahead", 1, 3},
                                         {"split"}};
    return keys;
  }
  llvm::Error checkFixed(const TilingRequest &request) const override;
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling> getNeighbours(const Tiling &,
                                    const TilingRequest &) const override {
    return {};
  }
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override {
    return llvm::map_to_vector(listTiles(request.fixed), toTiling);
  }
  void printSignature(raw_ostream &os) const override;
  std::optional<int64_t> getUsefulMacs() const override {
    return std::llround(problem.countSeenScores() *
                        (problem.depth + problem.valueDepth));
  }
  LeastWork getLeastWork() const override;
  SmallVector<Tiling> adopt(const Tiling &stated) const override;

  static Tiling toTiling(const AttentionTiles &tiles) {
    return {{"tq", tiles.tq},
            {"tkv", tiles.tkv},
            {"cores", tiles.cores},
            {"on_chip", tiles.isOnChip},
            {"overlap", tiles.overlaps},
            {"ahead", tiles.ahead},
            {"split", tiles.split}};
  }
  bool hasDirectPaths() const {
    return chip.hasPath(MemorySpace::L0C, MemorySpace::UB) &&
           chip.hasPath(MemorySpace::UB, MemorySpace::L1);
  }
  /// `wanted`, with what is fixed, cut to the problem, and with its cores.
  AttentionTiles complete(AttentionTiles wanted, const Tiling &fixed) const;
  bool fits(const AttentionTiles &tiles) const;

  const AttentionProblem problem;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override {
    emitAttention(builder, problem,
                  {tiling.at("tq"), tiling.at("tkv"), tiling.at("cores"),
                   tiling.at("on_chip") != 0, tiling.at("overlap") != 0,
                   tiling.at("ahead"), tiling.at("split")});
  }
  SmallVector<AttentionTiles> listTiles(const Tiling &fixed) const;
  double estimateCycles(const AttentionTiles &tiles,
                        const TilingRequest &request) const;
};

PlanOrError planAttentionKernel(OpGroup group, AttentionOp op,
                                const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H
