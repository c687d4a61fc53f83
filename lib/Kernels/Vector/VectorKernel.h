// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that run on the Vector cores alone.

#ifndef ASCEND_KERNELS_VECTOR_VECTORKERNEL_H
#define ASCEND_KERNELS_VECTOR_VECTORKERNEL_H

#include "VectorSpace.h"

namespace mlir::ascend {

class VectorKernel : public KernelPlan {
public:
  VectorKernel(OpGroup group, const Chip &chip,
               SmallVector<Arrangement, 1> arrangements, LeastWork leastWork)
      : KernelPlan(std::move(group), chip),
        arrangements(std::move(arrangements)), leastWork(leastWork) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {
        {"tile"},
        {"cores"},
        {"depth", 1, 4},
        {"split"},
        {"rows", 0, static_cast<int64_t>(RowKind::Shifted)},
        {.name = "width", .isOptional = true},
        {.name = "pitch", .isOptional = true}};
    return keys;
  }
  llvm::Error checkFixed(const TilingRequest &request) const override {
    return getSpace(request.fixed).checkFixed(request);
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override;
  SmallVector<Tiling> getNearby(const Tiling &best,
                                const TilingRequest &request) const override {
    return getSpace(best).getNearby(best, request);
  }
  Prediction predict(const Tiling &tiling,
                     const TilingRequest &request) const override {
    return getSpace(tiling).predict(tiling, request);
  }
  Quirks getQuirks(const Tiling &tiling) const override {
    return {getIdleShare(tiling.at("cores"), chip.getCores(CoreKind::Vector)),
            tiling.at("split") > 1, tiling.at("depth") != kDoubleBuffering};
  }
  int64_t countStreamed() const override;
  void printSignature(raw_ostream &os) const override;
  StringRef getSlowness(const Tiling &tiling) const override;
  LeastWork getLeastWork() const override { return leastWork; }
  Tiling getApplied(const Tiling &tiling) const override;
  SmallVector<Tiling> adopt(const Tiling &stated) const override;

  /// For the `rows` of `tiling`, or else for the most promising.
  VectorSpace getSpace(const Tiling &tiling) const;

private:
  /// The kernel's rows as they are stored, cut as `width` and `pitch` say.
  /// Nothing if it has no such rows.
  std::optional<Nest> findCutNest(const Tiling &tiling) const;
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  int64_t getBufferDepth(const Tiling &tiling) const override {
    return tiling.at("depth");
  }

  SmallVector<Arrangement, 1> arrangements;
  LeastWork leastWork;
};

PlanOrError planVectorKernel(OpGroup group, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_VECTOR_VECTORKERNEL_H
