// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// mlir-opt with every upstream dialect and pass, and those of ascend-mlir.

#include "ascend/Passes/Passes.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::ascend::registerDialects(registry);
  mlir::registerAllPasses();
  mlir::ascend::registerAscendPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Latency estimates and tile programs for Ascend NPUs\n",
      registry));
}
