// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the options that a caller of the C API gives.

#include "Options.h"
#include "Support/Spelling.h"
#include "mlir/CAPI/Support.h"

namespace mlir::ascend {

StringRef OptionReader::getText(StringRef key, StringRef fallback) {
  asked.push_back(key.str());
  for (const AscendOption &option : llvm::reverse(options))
    if (unwrap(option.key) == key)
      return unwrap(option.value);
  return fallback;
}

void OptionReader::reject(StringRef key, const Twine &expected) {
  if (error.empty())
    error = (key + " is '" + getText(key) + "', but must be " + expected).str();
}

size_t OptionReader::getChoice(StringRef key, ArrayRef<StringRef> choices,
                               size_t fallback) {
  StringRef text = getText(key, choices[fallback]);
  for (auto [position, choice] : llvm::enumerate(choices))
    if (choice.equals_insensitive(text))
      return position;
  reject(key, "one of " + llvm::join(choices, ", "));
  return fallback;
}

bool OptionReader::getFlag(StringRef key, bool fallback) {
  return getChoice(key, {"false", "true"}, fallback);
}

std::optional<int64_t> OptionReader::getInteger(StringRef key, int64_t max) {
  StringRef text = getText(key);
  if (int64_t value = 0;
      !text.getAsInteger(10, value) && value >= 0 && value <= max)
    return value;
  if (!text.empty())
    reject(key, "a whole number from 0 to " + Twine(max));
  return std::nullopt;
}

std::optional<double> OptionReader::getNumber(StringRef key) {
  StringRef text = getText(key);
  if (double value = 0; !text.empty() && !text.getAsDouble(value) && value >= 0)
    return value;
  if (!text.empty())
    reject(key, "a number that is not negative");
  return std::nullopt;
}

LoweringPipelineOptions OptionReader::getPipeline() {
  return {.soc = getText("soc").str(),
          .shapes = getText("shapes").str(),
          .weights = getText("weights").str(),
          .precision = getText("precision").str(),
          .fuse = getText("fuse", "true").str(),
          .tiling = getText("tiling", "best").str(),
          .l2 = getText("l2", "cold").str(),
          .direct = getFlag("direct", true),
          .ranks = getText("ranks").str(),
          .routing = getText("routing").str()};
}

LoweringOptions OptionReader::getLowering() {
  LoweringPipelineOptions given = getPipeline();
  LoweringOptions lowering{.direct = given.direct};
  std::string message = llvm::toString(lowering.parse(
      {given.shapes, given.weights, given.precision, given.tiling, given.l2,
       given.ranks, given.routing, given.fuse}));
  error = error.empty() ? message : error;
  return lowering;
}

llvm::Error OptionReader::finish() {
  for (const AscendOption &option : options)
    if (StringRef key = unwrap(option.key); !llvm::is_contained(asked, key))
      return makeError("unknown option '{0}'; did you mean '{1}'?", key,
                       findNearest(key, asked));
  return error.empty() ? llvm::Error::success()
                       : llvm::createStringError(error);
}

} // namespace mlir::ascend
