// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The flash-attention kernel.

#ifndef ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H
#define ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H

#include "AttentionProblem.h"

namespace mlir::ascend {

/// The rows that one Mmad of the emitter takes.
inline constexpr int64_t kMostRowsOnChip = 128;

class AttentionKernel : public KernelPlan {
public:
  AttentionKernel(OpGroup group, const Chip &chip, AttentionProblem problem)
      : KernelPlan(std::move(group), chip), problem(std::move(problem)) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {
        {"tq"}, {"tkv"}, {"cores"}, {"on_chip", 0, 1}, {"overlap", 0, 1}};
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
  void printSignature(raw_ostream &os) const override {
    os << llvm::formatv("{0} {1} {2} {3} {4} {5} {6} {7}", problem.headQueries,
                        problem.batch, problem.queries, problem.keys,
                        problem.depth, problem.valueDepth, problem.isCausal,
                        problem.hf32);
    for (const MatrixView &view :
         {problem.query, problem.key, problem.value, problem.output})
      view.printSignature(os);
    if (problem.mask)
      problem.mask->printSignature(os);
  }
  std::optional<int64_t> getUsefulMacs() const override {
    if (!problem.isCausal)
      return std::nullopt;
    return problem.batch *
           (problem.queries * problem.keys -
            problem.queries * (problem.headQueries - 1) / 2) *
           (problem.depth + problem.valueDepth);
  }

  /// Each score that no mask hides goes into a maximum, a difference, an
  /// exponential and a sum, at best in the type of the operands.
  LeastWork getLeastWork() const override {
    constexpr int simpleSteps = 3;
    int64_t bytes = getByteSize(getElementKind(problem.query.element));
    double scores =
        problem.isCausal
            ? *getUsefulMacs() / (problem.depth + problem.valueDepth)
            : problem.batch * problem.queries * problem.keys;
    return {.vectorCycles =
                scores / chip.vector.issueWidth *
                (simpleSteps / chip.getVectorRate(VectorClass::Simple, bytes) +
                 1 / chip.getVectorRate(VectorClass::Transcendental, bytes))};
  }

  static Tiling toTiling(const AttentionTiles &tiles) {
    return {{"tq", tiles.tq},
            {"tkv", tiles.tkv},
            {"cores", tiles.cores},
            {"on_chip", tiles.isOnChip},
            {"overlap", tiles.overlaps}};
  }
  bool hasDirectPaths() const {
    return chip.hasPath(MemorySpace::L0C, MemorySpace::UB) &&
           chip.hasPath(MemorySpace::UB, MemorySpace::L1);
  }
  AttentionTiles complete(int64_t tq, int64_t tkv, bool isOnChip,
                          const Tiling &fixed) const;
  bool fits(const AttentionTiles &tiles) const;
  const AttentionProblem problem;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override {
    emitAttention(builder, problem,
                  {tiling.at("tq"), tiling.at("tkv"), tiling.at("cores"),
                   tiling.at("on_chip") != 0, tiling.at("overlap") != 0});
  }
  SmallVector<AttentionTiles> listTiles(const Tiling &fixed) const;
  double estimateCycles(const AttentionTiles &tiles,
                        const TilingRequest &request) const;
};

PlanOrError planAttentionKernel(OpGroup group, AttentionOp op,
                                const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_ATTENTION_ATTENTIONKERNEL_H
