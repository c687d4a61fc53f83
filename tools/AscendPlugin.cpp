// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings the dialect and the passes into any mlir-opt of the same MLIR.

#include "Support/Paths.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Passes.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  ascend::protectInputFiles();
  return {MLIR_PLUGIN_API_VERSION, "Ascend", ASCEND_VERSION,
          [](DialectRegistry *registry) {
            registry->insert<ascend::AscendDialect>();
            ascend::registerShardingModels(*registry);
            ascend::registerAscendPasses();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  ascend::protectInputFiles();
  return {MLIR_PLUGIN_API_VERSION, "Ascend", ASCEND_VERSION,
          [] { ascend::registerAscendPasses(); }};
}
