// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The cost query, the analysis and the pipelines.

#include "Conversion/Common/ConfiguredPass.h"
#include "LoweringFixture.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/CostModel.h"
#include "ascend/Passes/LatencyAnalysis.h"
#include "ascend/Passes/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

#include <thread>

using namespace mlir;
using namespace mlir::ascend;

namespace {
constexpr StringLiteral kModel = R"(
!m = tensor<256x256xf16>
func.func @main(%a: !m, %b: !m {ascend.weight}, %rows: tensor<?xf16>) -> !m {
  %zero = arith.constant 0.0 : f16
  %empty = tensor.empty() : !m
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : !m) -> !m
  %c = linalg.matmul ins(%a, %b : !m, !m) outs(%zeros : !m) -> !m
  %dynamic = math.exp %rows : tensor<?xf16>
  return %c : !m
})";

class EmbeddingTest : public testing::Test {
protected:
  EmbeddingTest() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    module = parseSourceString<ModuleOp>(kModel, &context);
  }

  template <typename Op>
  Op find() {
    return *cast<func::FuncOp>(module->getBody()->front()).getOps<Op>().begin();
  }

  /// The module's own estimate, with every matmul at `tiling`.
  double estimateWhole(StringRef tiling) {
    LoweringOptions options;
    llvm::cantFail(options.parse({.shapes = "arg2:8", .tiling = tiling}));
    loadLoweringDialects(context);
    return estimateLatency(*module, chip, options)
        ->report.functions[0]
        .getPipelineUs();
  }

  Chip chip = llvm::cantFail(Chip::load("910B1"));
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

TEST_F(EmbeddingTest, QueryGivesWhatThePassDoes) {
  CostModel model(chip);
  size_t dialects = context.getLoadedDialects().size();
  report::Function pinned = llvm::cantFail(
      model.query(find<linalg::MatmulOp>(), {{"tm", 16}, {"tn", 32}}));
  report::Function best = llvm::cantFail(model.query(find<linalg::MatmulOp>()));
  EXPECT_EQ(context.getLoadedDialects().size(), dialects);
  ASSERT_EQ(pinned.kernels.size(), 1U);
  EXPECT_EQ(pinned.kernels[0].tiling["tm"], 16);
  EXPECT_EQ(pinned.getPipelineUs(), estimateWhole("tm:16,tn:32"));
  EXPECT_EQ(best.getPipelineUs(), estimateWhole("best"));
}

TEST_F(EmbeddingTest, QueryReturnsItsErrors) {
  ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    ADD_FAILURE() << diagnostic.str();
  });
  CostModel model(chip);
  auto expectError = [&](Operation *op, const Tiling &tiling, StringRef part) {
    std::string error = llvm::toString(model.query(op, tiling).takeError());
    EXPECT_TRUE(StringRef(error).contains(part)) << error;
  };
  expectError(find<linalg::MatmulOp>(), {{"tm", 256}, {"tn", 256}},
              "overflow L0C");
  expectError(find<linalg::MatmulOp>(), {{"rows", 16}},
              "unknown tiling value 'rows'");
  expectError(find<math::ExpOp>(), {}, "a latency needs its sizes");
  expectError(find<arith::ConstantOp>(), {}, "gives no tensor");
}

TEST_F(EmbeddingTest, ThreadsGetTheSameAnswers) {
  constexpr int64_t count = 8;
  Operation *matmul = find<linalg::MatmulOp>();
  auto ask = [&](const CostModel &model, int64_t number) {
    return llvm::cantFail(
               model.query(matmul,
                           {{"tm", 16 * (1 + number % count)}, {"tn", 64}}))
        .getPipelineUs();
  };
  CostModel shared(chip), alone(chip);
  std::array<std::array<double, count>, count> times;
  std::vector<std::thread> threads;
  for (int64_t thread = 0; thread < count; ++thread)
    threads.emplace_back([&, thread] {
      for (int64_t step = 0; step < count; ++step)
        times[thread][(thread + step) % count] = ask(shared, thread + step);
    });
  for (std::thread &thread : threads)
    thread.join();
  for (const auto &own : times)
    for (int64_t number = 0; number < count; ++number)
      EXPECT_EQ(own[number], ask(alone, number));
}

TEST_F(EmbeddingTest, AnalysisFindsOpsAndFunctions) {
  auto function = cast<func::FuncOp>(module->getBody()->front());
  double total = estimateWhole("best");
  find<math::ExpOp>().erase();
  ASSERT_TRUE(succeeded(function.eraseArgument(2)));
  LatencyAnalysis analysis(*module);
  ASSERT_NE(analysis.getEstimate(), nullptr);
  EXPECT_EQ(analysis.lookup(function)->pipelineUs, total);
  EXPECT_DOUBLE_EQ(analysis.lookup(find<linalg::MatmulOp>())->pipelineUs,
                   total);
  EXPECT_FALSE(analysis.lookup(find<tensor::EmptyOp>()));
  EXPECT_FALSE(function->hasAttr(AscendDialect::kLatencyAttr));
}
} // namespace

namespace {
/// Notes the tiling searches that the passes before it have left.
struct SearchProbe : PassWrapper<SearchProbe, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SearchProbe)

  explicit SearchProbe(std::vector<size_t> &counts) : counts(counts) {}

  void runOnOperation() override {
    counts.push_back(getAnalysis<SearchCache>().searches.size());
    markAllAnalysesPreserved();
  }

  std::vector<size_t> &counts;
};

using Pipelines = LoweringFixture;
} // namespace

TEST_F(Pipelines, ShareOneSearchForEachSetting) {
  OwningOpRef<ModuleOp> module = parse(R"mlir(
    func.func @f(%x: tensor<4096xf16>) -> tensor<4096xf16> {
      %y = math.exp %x : tensor<4096xf16>
      return %y : tensor<4096xf16>
    })mlir");
  std::vector<size_t> counts;
  auto passes = PassManager::on<ModuleOp>(&context);
  buildLoweringPipeline(passes, {}, Stage::Fused);
  passes.addPass(std::make_unique<SearchProbe>(counts));
  buildLoweringPipeline(passes, {}, Stage::Tiled);
  passes.addPass(std::make_unique<SearchProbe>(counts));
  buildLoweringPipeline(passes, {.tiling = "vendor"}, Stage::Fused);
  passes.addPass(std::make_unique<SearchProbe>(counts));
  ASSERT_TRUE(succeeded(passes.run(*module))) << messages;
  EXPECT_EQ(counts, std::vector<size_t>({1, 1, 2}));
}
