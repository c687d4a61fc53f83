// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates a file through the C API: estimate-from-c FILE SOC

#include "ascend-c/Ascend.h"

#include <stdio.h>

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void print(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: estimate-from-c FILE SOC\n", stderr);
    return 2;
  }
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  ascendRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);

  MlirModule module = mlirModuleCreateParseFromFile(context, text(argv[1]));
  if (mlirModuleIsNull(module))
    return 1;
  AscendOption soc = {text("soc"), text(argv[2])};
  AscendEstimate estimate = ascendEstimateCreate(module, 1, &soc);
  if (ascendEstimateIsNull(estimate))
    return 1;

  ascendEstimatePrint(estimate, AscendFormatTable, print, stdout);
  for (intptr_t index = 0; index < ascendEstimateGetNumOps(estimate); ++index) {
    AscendLatency latency = ascendEstimateGetOp(estimate, index);
    print(mlirIdentifierStr(mlirOperationGetName(latency.op)), stdout);
    printf(": %.2f us\n", latency.pipelineUs);
  }

  ascendEstimateDestroy(estimate);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
