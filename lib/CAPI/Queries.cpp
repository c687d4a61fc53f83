// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of the C API that need no context.

#include "Latency.h"
#include "Options.h"
#include "Report/Compare.h"
#include "Requests/Request/Answer.h"
#include "ascend/Passes/CostModel.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;
using namespace mlir::ascend;

DEFINE_C_API_PTR_METHODS(AscendCostModel, CostModel)

/// Gives the callback what `write` writes, or else its error.
static MlirLogicalResult
respond(MlirStringCallback callback, void *userData,
        function_ref<llvm::Error(raw_ostream &)> write) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::Error error = write(os);
  LogicalResult result = failure(static_cast<bool>(error));
  if (error)
    text = llvm::toString(std::move(error));
  if (callback && !text.empty())
    callback(wrap(StringRef(text)), userData);
  return wrap(result);
}

AscendCostModel ascendCostModelCreate(intptr_t numOptions,
                                      const AscendOption *options,
                                      MlirStringCallback callback,
                                      void *userData) {
  CostModel *model = nullptr;
  respond(callback, userData, [&](raw_ostream &) -> llvm::Error {
    OptionReader reader(numOptions, options);
    LoweringOptions lowering = reader.getLowering();
    llvm::Expected<Chip> chip =
        Chip::load(reader.getText("soc", Chip::kDefaultName));
    if (llvm::Error error = chip ? reader.finish() : chip.takeError())
      return error;
    model = new CostModel(std::move(*chip), std::move(lowering));
    return llvm::Error::success();
  });
  return wrap(model);
}

void ascendCostModelDestroy(AscendCostModel model) { delete unwrap(model); }

MlirLogicalResult ascendCostModelQuery(AscendCostModel model, MlirOperation op,
                                       intptr_t numChoices,
                                       const AscendTilingChoice *choices,
                                       AscendLatency *latency,
                                       MlirStringCallback callback,
                                       void *userData) {
  Tiling tiling;
  for (const AscendTilingChoice &choice : ArrayRef(choices, numChoices))
    tiling[unwrap(choice.key).str()] = choice.value;
  return respond(callback, userData, [&](raw_ostream &) {
    llvm::Expected<report::Function> cost =
        unwrap(model)->query(unwrap(op), tiling);
    if (cost)
      *latency = describeTotals(unwrap(op), *cost);
    return cost.takeError();
  });
}

MlirLogicalResult ascendAnswerRequests(MlirStringRef requests,
                                       intptr_t numOptions,
                                       const AscendOption *options,
                                       MlirStringCallback callback,
                                       void *userData) {
  return respond(callback, userData, [&](raw_ostream &os) -> llvm::Error {
    constexpr int64_t mostThreads = 4096;
    OptionReader reader(numOptions, options);
    request::Settings settings{
        .soc = reader.getText("soc").str(),
        .threads = static_cast<unsigned>(
            reader.getInteger("jobs", mostThreads).value_or(0)),
        .topology = reader.getText("topology").str()};
    StringRef folder = reader.getText("profile-dir");
    if (llvm::Error error = reader.finish())
      return error;
    if (llvm::Error error =
            settings.soc.empty()
                ? llvm::Error::success()
                : Chip::load(settings.soc).moveInto(settings.chip))
      return error;
    llvm::Expected<std::vector<llvm::json::Value>> parsed =
        request::parseRequests(unwrap(requests), "the requests");
    if (!parsed)
      return parsed.takeError();
    settings.prepareProfileFolder(folder.str(), parsed->size());
    writeAnswers(answerAll(*parsed, settings), os);
    return llvm::Error::success();
  });
}

MlirLogicalResult ascendCompareReports(MlirStringRef before,
                                       MlirStringRef after, bool asJson,
                                       MlirStringCallback callback,
                                       void *userData) {
  return respond(callback, userData, [&](raw_ostream &os) {
    return report::compareReports({"the first report", unwrap(before)},
                                  {"the second report", unwrap(after)}, asJson,
                                  os);
  });
}
