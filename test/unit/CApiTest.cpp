// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The parts of the C API that the Python package does not use.

#include "ascend-c/Ascend.h"
#include "mlir-c/Pass.h"
#include "gtest/gtest.h"

namespace {
constexpr const char *kModel = R"(
!m = tensor<256x256xf16>
func.func @main(%a: !m, %b: !m) -> !m {
  %c = ascend.matmul %a, %b : !m, !m -> !m
  return %c : !m
})";

MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

void append(MlirStringRef piece, void *string) {
  static_cast<std::string *>(string)->append(piece.data, piece.length);
}

class CApiTest : public testing::Test {
protected:
  CApiTest() {
    MlirDialectRegistry registry = mlirDialectRegistryCreate();
    ascendRegisterAllDialects(registry);
    context = mlirContextCreateWithRegistry(registry, false);
    mlirDialectRegistryDestroy(registry);
    module = ascendModuleParse(context, text(kModel), text("model.mlir"));
  }
  ~CApiTest() override {
    mlirModuleDestroy(module);
    mlirContextDestroy(context);
  }

  MlirContext context;
  MlirModule module;
  std::string printed;
};

TEST_F(CApiTest, CostModelAgreesWithTheEstimate) {
  AscendOption options[] = {{text("soc"), text("910B4")},
                            {text("tiling"), text("tm:32")}};
  AscendEstimate estimate = ascendEstimateCreate(module, 2, options);
  ASSERT_EQ(ascendEstimateGetNumFunctions(estimate), 1);
  AscendLatency total = ascendEstimateGetFunction(estimate, 0), answer;
  MlirOperation matmul = ascendEstimateGetOp(estimate, 0).op;
  ascendEstimateDestroy(estimate);

  AscendCostModel model = ascendCostModelCreate(1, options, append, &printed);
  AscendTilingChoice legal = {text("tm"), 32}, illegal = {text("tm"), 33};
  ASSERT_TRUE(mlirLogicalResultIsSuccess(ascendCostModelQuery(
      model, matmul, 1, &legal, &answer, append, &printed)));
  EXPECT_EQ(answer.pipelineUs, total.pipelineUs);
  EXPECT_EQ(printed, "");
  EXPECT_TRUE(mlirLogicalResultIsFailure(ascendCostModelQuery(
      model, matmul, 1, &illegal, &answer, append, &printed)));
  EXPECT_NE(printed.find("tm is 33"), std::string::npos) << printed;
  ascendCostModelDestroy(model);
}

TEST_F(CApiTest, UnknownOptionIsAnError) {
  AscendOption option = {text("sock"), text("910B4")};
  EXPECT_TRUE(ascendCostModelIsNull(
      ascendCostModelCreate(1, &option, append, &printed)));
  EXPECT_EQ(printed, "unknown option 'sock'; did you mean 'soc'?");
}

TEST_F(CApiTest, PassesRunInAPipeline) {
  MlirStringRef name =
      mlirDialectHandleGetNamespace(mlirGetDialectHandle__ascend__());
  EXPECT_EQ(std::string(name.data, name.length), "ascend");
  ascendRegisterPasses();
  MlirPassManager manager = mlirPassManagerCreate(context);
  ASSERT_TRUE(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(manager),
      text("estimate-latency{table=false}"), append, &printed)));
  EXPECT_TRUE(mlirLogicalResultIsSuccess(
      mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module))));
  mlirPassManagerDestroy(manager);
  mlirOperationPrint(mlirModuleGetOperation(module), append, &printed);
  EXPECT_NE(printed.find("ascend.latency"), std::string::npos);
}
} // namespace
