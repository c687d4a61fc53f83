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

/// `factor` is for tests whose cases are cheap. docs/development.md describes
/// the variables.
inline auto getPropertySeeds(uint64_t factor = 1) {
  auto read = [](const char *name, uint64_t fallback) -> uint64_t {
    const char *text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : fallback;
  };
  uint64_t first = read("ASCEND_PROPERTY_SEED", 1);
  return llvm::seq(first, first + factor * read("ASCEND_PROPERTY_CASES", 12));
}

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
