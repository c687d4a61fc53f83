// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Random models pass the schedule checker, compute what upstream does, and obey
// the invariants of the estimate.

#include "Execution/Run.h"
#include "Kernels/Search/KernelKinds.h"
#include "LoweringFixture.h"
#include "RandomModels.h"
#include "ascend/Passes/Estimate.h"

using namespace mlir;
using namespace mlir::ascend;

namespace {
class Property : public LoweringFixture {
protected:
  void check(Model (RandomModel::*generate)()) {
    for (uint64_t seed : getPropertySeeds()) {
      if (HasFailure())
        return;
      Model model = (RandomModel(seed).*generate)();
      for (const char *soc : {"910B1", "950PR"}) {
        SCOPED_TRACE(
            llvm::formatv("seed {0}, soc={1} tiling={2} precision={3}\n{4}",
                          seed, soc, model.tiling, model.precision, model.text)
                .str());
        checkModel(model, llvm::cantFail(Chip::load(soc)), seed);
      }
    }
  }

private:
  /// Any tiling that the search might try has to be right, not only the
  /// fastest.
  void checkRandomTilings(ModuleOp source, const Chip &chip, RunOptions options,
                          uint64_t seed) {
    OwningOpRef<ModuleOp> tiled = source.clone();
    options.lowering.search = {};
    ASSERT_TRUE(
        succeeded(lowerModule(*tiled, chip, options.lowering, Stage::Fused)))
        << messages;
    std::mt19937_64 random(seed);
    tiled->walk([&](KernelOp kernel) {
      auto plan = llvm::cantFail(planKernel(getGroup(kernel), chip));
      // Few cores, so that each has several tiles to overlap.
      TilingRequest request{random() % 2 ? Tiling{{"cores", 1 + random() % 3}}
                                         : Tiling()};
      SmallVector<Tiling> tilings = plan->getGrid(request);
      ASSERT_FALSE(tilings.empty());
      Tiling tiling = tilings[random() % tilings.size()];
      if (SmallVector<Tiling> neighbours = plan->getNeighbours(tiling, request);
          !neighbours.empty() && random() % 2)
        tiling = neighbours[random() % neighbours.size()];
      messages += describeTiling(tiling) + "\n";
      kernel.setTilingAttr(toAttribute(tiling, &context));
    });
    options.reference = source;
    llvm::raw_string_ostream os(messages);
    EXPECT_TRUE(succeeded(runModule(*tiled, chip, options, os))) << messages;
  }
  void checkModel(const Model &model, const Chip &chip, uint64_t seed) {
    messages.clear();
    OwningOpRef<ModuleOp> module = parse(model.text);
    ASSERT_TRUE(module) << messages;
    RunOptions options{.seed = seed, .compare = true};
    llvm::cantFail(options.lowering.parse(
        {.precision = model.precision, .tiling = model.tiling}));
    llvm::raw_string_ostream os(messages);
    ASSERT_TRUE(succeeded(runModule(*module, chip, options, os))) << messages;

    FailureOr<Estimate> folded =
                            estimateLatency(*module, chip, options.lowering),
                        exact = estimateLatency(*module, chip, options.lowering,
                                                true);
    ASSERT_TRUE(succeeded(folded) && succeeded(exact)) << messages;
    checkRandomTilings(*module, chip, options, seed);
    const report::Function &function = folded->report.functions.front();
    double total = function.getPipelineUs(), shares = 0;
    EXPECT_TRUE(function.unmodelled.empty()) << messages;
    EXPECT_NEAR(total, exact->report.functions.front().getPipelineUs(),
                0.05 * total);
    for (const auto &[op, latency] : folded->ops)
      shares += latency.pipelineUs;
    EXPECT_NEAR(shares, total, 1e-9 * total);
    for (const report::Kernel &kernel : function.kernels) {
      double body = kernel.timing.totalUs - kernel.timing.launchUs;
      EXPECT_LE(kernel.rooflineUs, body);
      EXPECT_LE(*llvm::max_element(kernel.timing.laneUs), body * (1 + 1e-9));
    }
  }
};
} // namespace

TEST_F(Property, Matmul) { check(&RandomModel::matmul); }
TEST_F(Property, MatmulWithEpilogue) {
  check(&RandomModel::matmulWithEpilogue);
}
TEST_F(Property, QuantizedMatmul) { check(&RandomModel::quantizedMatmul); }
TEST_F(Property, Elementwise) { check(&RandomModel::elementwise); }
TEST_F(Property, Reduction) { check(&RandomModel::reduction); }
TEST_F(Property, Normalization) { check(&RandomModel::normalization); }
TEST_F(Property, Movement) { check(&RandomModel::movement); }
TEST_F(Property, Convolution) { check(&RandomModel::convolution); }
TEST_F(Property, PoolingAndDepthwise) { check(&RandomModel::windows); }
TEST_F(Property, Attention) { check(&RandomModel::attention); }
