// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Registers the dialects, the passes, and the pipelines of the lowering.

#include "ascend/Passes/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::ascend {

void registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<AscendDialect>();
  registerShardingModels(registry);
}

namespace {
/// Those of `--ascend-begin-lowering`, which describes and checks them.
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  using Desc = llvm::cl::desc;
  Option<std::string> soc{*this, "soc",
                          Desc("The chip, or the path of a chip file")};
  Option<std::string> shapes{*this, "shapes",
                             Desc("Values for dynamic arguments")};
  Option<std::string> weights{*this, "weights",
                              Desc("Arguments that are weights")};
  Option<std::string> precision{*this, "precision", Desc("f16, bf16 or hf32")};
  Option<std::string> fuse{*this, "fuse", Desc("true, false or vendor"),
                           llvm::cl::init("true")};
  Option<std::string> tiling{
      *this, "tiling",
      Desc("best, vendor, exhaustive, catlass, ascend_c, or values"),
      llvm::cl::init("best")};
  Option<std::string> l2{*this, "l2", Desc("cold or warm"),
                         llvm::cl::init("cold")};
  Option<bool> direct{*this, "direct",
                      Desc("Use the direct paths between cores"),
                      llvm::cl::init(true)};
  Option<std::string> ranks{*this, "ranks",
                            Desc("The shape of the module's shard.grid")};
  Option<std::string> routing{*this, "routing",
                              Desc("The loads of the experts")};
};
} // namespace

static void registerPipeline(StringRef name, StringRef summary, Stage first,
                             Stage last) {
  PassPipelineRegistration<PipelineOptions>(
      name, summary, [=](OpPassManager &passes, const PipelineOptions &given) {
        buildLoweringPipeline(passes,
                              {.soc = given.soc,
                               .shapes = given.shapes,
                               .weights = given.weights,
                               .precision = given.precision,
                               .fuse = given.fuse,
                               .tiling = given.tiling,
                               .l2 = given.l2,
                               .direct = given.direct,
                               .ranks = given.ranks,
                               .routing = given.routing},
                              last, first);
      });
}

static void registerPipelines() {
  using enum Stage;
  registerPipeline("ascend-import",
                   "Bring a model to linalg and ascend.matmul on static shapes",
                   Imported, Imported);
  registerPipeline("ascend-assign-layouts",
                   "Put convolutions and weights into the Cube unit's layouts",
                   LaidOut, LaidOut);
  registerPipeline("ascend-fuse", "Group ops into kernels", Fused, Fused);
  registerPipeline("ascend-tile", "Choose the tiling of each kernel", Tiled,
                   Tiled);
  registerPipeline("ascend-lower", "Lower a model to tile programs", Imported,
                   Lowered);
}

void registerAscendPasses() {
  registerAscendTilePasses();
  registerAscendLoweringPasses();
  registerAscendEstimatePasses();
  // Unlike a pass, a pipeline must not be registered twice.
  if (!PassPipelineInfo::lookup("ascend-lower"))
    registerPipelines();
}

} // namespace mlir::ascend
