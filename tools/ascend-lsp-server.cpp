// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// MLIR's language server, with the ascend dialect and all of upstream's.

#include "ascend/Passes/Passes.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::ascend::registerDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
