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
  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override {
    return llvm::map_to_vector(listTiles(request.fixed), toTiling);
  }
  SmallVector<Tiling> getNearby(const Tiling &best,
                                const TilingRequest &request) const override;

  Quirks getQuirks(const Tiling &tiling) const override {
    return {getIdleShare(tiling.at("cores"), chip.cubeCores),
            tiling.at("split") > 1};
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
  static AttentionTiles toTiles(const Tiling &tiling) {
    return {tiling.at("tq"),           tiling.at("tkv"),
            tiling.at("cores"),        tiling.at("on_chip") != 0,
            tiling.at("overlap") != 0, tiling.at("ahead"),
            tiling.at("split")};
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
    emitAttention(builder, problem, toTiles(tiling));
  }
  SmallVector<AttentionTiles> listTiles(const Tiling &fixed) const;
  /// The legal ones of `changed`, each also on all cores.
  SmallVector<Tiling> completeAll(ArrayRef<AttentionTiles> changed,
                                  const Tiling &fixed) const;
  /// The closed form, with the handicap.
  double score(const Tiling &tiling, const TilingRequest &request) const {
    return estimateCycles(toTiles(tiling), request) *
           (1 + getQuirks(tiling).getHandicap());
  }
  double estimateCycles(const AttentionTiles &tiles,
                        const TilingRequest &request) const;
};

PlanOrError planAttentionKernel(OpGroup group, AttentionOp op,
                                const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H
