// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An mlir-opt with a pass of its own, which tiles each linalg.matmul by the
// sizes that the cost model finds fastest, and estimates the tiled IR.

#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/CostModel.h"
#include "ascend/Passes/LatencyAnalysis.h"
#include "ascend/Passes/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/IR/Threading.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace {
struct Candidate {
  int64_t rows, columns;
  double us = INFINITY;
};

Candidate findFastest(const ascend::CostModel &model, linalg::MatmulOp matmul) {
  SmallVector<Candidate> candidates;
  for (int64_t rows : {64, 128, 256})
    for (int64_t columns : {64, 128, 256})
      candidates.push_back({rows, columns});
  parallelForEach(matmul.getContext(), candidates, [&](Candidate &candidate) {
    // Tiles that overflow a buffer give an error, and keep their infinite time.
    if (auto cost = llvm::expectedToStdOptional(model.query(
            matmul, {{"tm", candidate.rows}, {"tn", candidate.columns}})))
      candidate.us = cost->getPipelineUs();
  });
  return *llvm::min_element(
      candidates,
      [](const Candidate &a, const Candidate &b) { return a.us < b.us; });
}

struct TileByCost : PassWrapper<TileByCost, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileByCost)

  StringRef getArgument() const override { return "tile-by-cost"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    ascend::registerLoweringDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto &latency = getAnalysis<ascend::LatencyAnalysis>();
    FailureOr<ascend::Chip> chip = ascend::resolveChip(module, /*soc=*/"");
    if (failed(chip) || !latency.getEstimate())
      return signalPassFailure();

    ascend::CostModel model(*chip);
    IRRewriter rewriter(&getContext());
    SmallVector<std::pair<Operation *, double>> promises;
    module.walk([&](linalg::MatmulOp matmul) {
      std::optional<ascend::Estimate::Latency> share = latency.lookup(matmul);
      Candidate best = share ? findFastest(model, matmul) : Candidate();
      if (std::isinf(best.us))
        return;
      emitRemark(matmul.getLoc())
          << llvm::formatv("tiles of {0}x{1} take {2:f2} us; its share of the "
                           "model was {3:f2} us",
                           best.rows, best.columns, best.us, share->pipelineUs)
                 .str();
      scf::SCFTilingOptions options;
      // Sequential loops would also fix the order of the tiles.
      options.setLoopType(scf::SCFTilingOptions::LoopType::ForallOp);
      options.setTileSizes(
          getAsIndexOpFoldResult(&getContext(), {best.rows, best.columns}));
      FailureOr<scf::SCFTilingResult> tiled =
          scf::tileUsingSCF(rewriter, cast<TilingInterface>(*matmul), options);
      if (failed(tiled))
        return signalPassFailure();
      rewriter.replaceOp(matmul, tiled->replacements);
      promises.emplace_back(tiled->tiledOps.back(), best.us);
    });

    // The cached analysis is that of the IR as it was.
    ascend::LatencyAnalysis after(module);
    if (!after.getEstimate())
      return signalPassFailure();
    for (auto [matmul, promisedUs] : promises)
      if (std::optional<ascend::Estimate::Latency> share = after.lookup(matmul))
        emitRemark(matmul->getLoc())
            << llvm::formatv("the tiled loops take {0:f2} us, {1:f0}% of what "
                             "was promised",
                             share->pipelineUs,
                             100 * share->pipelineUs / promisedUs)
                   .str();
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  ascend::registerDialects(registry);
  ascend::registerAscendPasses();
  PassRegistration<TileByCost>();
  return asMainReturnCode(MlirOptMain(argc, argv, "Tiles by cost\n", registry));
}
