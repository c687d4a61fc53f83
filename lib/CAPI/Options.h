// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the options that a caller of the C API gives.

#ifndef ASCEND_LIB_CAPI_OPTIONS_H
#define ASCEND_LIB_CAPI_OPTIONS_H

#include "ascend-c/Ascend.h"
#include "ascend/Conversion/Options.h"
#include "ascend/Conversion/Passes.h"

namespace mlir::ascend {

/// Keeps the first error for `finish`, so that callers need not check each
/// step.
class OptionReader {
public:
  OptionReader(intptr_t count, const AscendOption *options)
      : options(options, count) {}

  StringRef getText(StringRef key, StringRef fallback = "");
  bool getFlag(StringRef key, bool fallback);
  std::optional<int64_t> getInteger(StringRef key, int64_t max = INT64_MAX);
  std::optional<double> getNumber(StringRef key);
  /// The position of the value in `choices`.
  size_t getChoice(StringRef key, ArrayRef<StringRef> choices, size_t fallback);
  LoweringPipelineOptions getPipeline();
  LoweringOptions getLowering();

  /// Fails on an option that nobody asked for, too.
  llvm::Error finish();

private:
  void reject(StringRef key, const Twine &expected);

  ArrayRef<AscendOption> options;
  std::vector<std::string> asked;
  std::string error;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_CAPI_OPTIONS_H
