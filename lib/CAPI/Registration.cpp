// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the C API tells of the library itself.

#include "mlir/CAPI/Registration.h"
#include "ascend-c/Ascend.h"
#include "ascend/Dialect/Ascend.h"
#include "ascend/Passes/Passes.h"

using namespace mlir::ascend;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Ascend, ascend, AscendDialect)

void ascendRegisterAllDialects(MlirDialectRegistry registry) {
  registerDialects(*unwrap(registry));
}

void ascendRegisterPasses() { registerAscendPasses(); }

MlirStringRef ascendGetVersion() {
  return wrap(llvm::StringRef(ASCEND_VERSION));
}

void ascendListChips(MlirStringCallback callback, void *userData) {
  for (const Chip &chip : Chip::getBuiltins())
    callback(wrap(llvm::StringRef(chip.name)), userData);
}
