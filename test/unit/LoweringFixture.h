// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the tests of the lowering share.

#ifndef ASCEND_TEST_UNIT_LOWERINGFIXTURE_H
#define ASCEND_TEST_UNIT_LOWERINGFIXTURE_H

#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Passes.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

namespace mlir::ascend {

class LoweringFixture : public testing::Test {
protected:
  LoweringFixture()
      : handler(&context, [this](Diagnostic &diagnostic) {
          messages += diagnostic.str() + "\n";
        }) {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    loadLoweringDialects(context);
  }

  OwningOpRef<ModuleOp> parse(StringRef text) {
    return parseSourceString<ModuleOp>(text, &context);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  /// The diagnostics so far.
  std::string messages;
  ScopedDiagnosticHandler handler;
};

} // namespace mlir::ascend

#endif // ASCEND_TEST_UNIT_LOWERINGFIXTURE_H
