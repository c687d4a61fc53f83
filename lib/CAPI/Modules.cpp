// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of the C API that work on a module.

#include "Execution/Run.h"
#include "Latency.h"
#include "Options.h"

#include "Passes/Parse.h"
#include "Report/Profile.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::ascend;

namespace {
struct EstimatedModule {
  ModuleOp module;
  Chip chip;
  Estimate estimate;
  bool hasProfile;
};
} // namespace

DEFINE_C_API_PTR_METHODS(AscendEstimate, EstimatedModule)

/// Ends the reading of options, and readies the context.
static FailureOr<Chip> prepare(ModuleOp module, OptionReader &reader) {
  StringRef soc = reader.getText("soc");
  if (llvm::Error error = reader.finish())
    return emitError(module.getLoc(), llvm::toString(std::move(error)));
  loadLoweringDialects(*module.getContext());
  return resolveChip(module, soc);
}

MlirModule ascendModuleParse(MlirContext context, MlirStringRef source,
                             MlirStringRef name) {
  return wrap(parseModule(llvm::MemoryBuffer::getMemBufferCopy(unwrap(source),
                                                               unwrap(name)),
                          *unwrap(context))
                  .release());
}

MlirLogicalResult ascendLower(MlirModule module, intptr_t numOptions,
                              const AscendOption *options) {
  OptionReader reader(numOptions, options);
  LoweringPipelineOptions given = reader.getPipeline();
  auto last = static_cast<Stage>(reader.getChoice(
      "stage", {"import", "assign-layouts", "fuse", "tile", "lower"},
      static_cast<size_t>(Stage::Lowered)));
  if (llvm::Error error = reader.finish())
    return wrap(LogicalResult(
        emitError(unwrap(module).getLoc(), llvm::toString(std::move(error)))));
  auto passes = PassManager::on<ModuleOp>(unwrap(module).getContext());
  buildLoweringPipeline(passes, given, last);
  return wrap(passes.run(unwrap(module)));
}

AscendEstimate ascendEstimateCreate(MlirModule module, intptr_t numOptions,
                                    const AscendOption *options) {
  OptionReader reader(numOptions, options);
  LoweringOptions lowering = reader.getLowering();
  TimingOptions timing{
      reader.getFlag("exact", false),   reader.getFlag("advice", true),
      reader.getFlag("profile", false), reader.getText("topology").str(),
      reader.getInteger("rank"),        reader.getText("values").str()};
  WarningRecorder recorder(unwrap(module).getContext());
  FailureOr<Chip> chip = prepare(unwrap(module), reader);
  if (failed(chip))
    return {nullptr};
  FailureOr<Estimate> estimate =
      estimateLatency(unwrap(module), *chip, lowering, timing);
  if (failed(estimate))
    return {nullptr};
  estimate->report.warnings = std::move(recorder.warnings);
  return wrap(new EstimatedModule{unwrap(module), std::move(*chip),
                                  std::move(*estimate), timing.profile});
}

void ascendEstimateDestroy(AscendEstimate estimate) { delete unwrap(estimate); }

intptr_t ascendEstimateGetNumFunctions(AscendEstimate estimate) {
  return std::ssize(unwrap(estimate)->estimate.functions);
}

AscendLatency ascendEstimateGetFunction(AscendEstimate estimate,
                                        intptr_t position) {
  const Estimate &own = unwrap(estimate)->estimate;
  return describeTotals(own.functions[position],
                        own.report.functions[position]);
}

intptr_t ascendEstimateGetNumOps(AscendEstimate estimate) {
  return std::ssize(unwrap(estimate)->estimate.ops);
}

AscendLatency ascendEstimateGetOp(AscendEstimate estimate, intptr_t position) {
  const auto &[op, latency] =
      unwrap(estimate)->estimate.ops.getArrayRef()[position];
  return {wrap(op),           latency.pipelineUs,
          latency.rooflineUs, wrap(getName(latency.bound)),
          latency.kernel,     0};
}

void ascendEstimateAnnotate(AscendEstimate estimate) {
  annotate(unwrap(estimate)->module, unwrap(estimate)->estimate);
}

void ascendEstimatePrint(AscendEstimate estimate, AscendFormat format,
                         MlirStringCallback callback, void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  os.SetBuffered();
  const report::Report &report = unwrap(estimate)->estimate.report;
  if (format == AscendFormatHtml)
    writeHtml(report, unwrap(estimate)->chip, os);
  else
    (format == AscendFormatJson    ? report::writeJson
     : format == AscendFormatTable ? report::writeTable
                                   : report::writeTrace)(report, os);
  os.flush();
}

MlirLogicalResult ascendEstimateWriteProfile(AscendEstimate estimate,
                                             MlirStringRef folder) {
  EstimatedModule &own = *unwrap(estimate);
  llvm::Error error =
      own.hasProfile && folder.length
          ? writeProfile(own.estimate.report, own.chip, unwrap(folder))
          : llvm::createStringError("a profile needs a folder, and an estimate "
                                    "with the option profile=true");
  return wrap(error ? LogicalResult(emitError(own.module.getLoc(),
                                              llvm::toString(std::move(error))))
                    : success());
}

MlirLogicalResult ascendRun(MlirModule module, intptr_t numOptions,
                            const AscendOption *options, intptr_t numInputs,
                            const MlirStringRef *inputs,
                            MlirStringCallback onOutput,
                            MlirStringCallback onText, void *userData) {
  OptionReader reader(numOptions, options);
  RunOptions run{
      .lowering = reader.getLowering(),
      .entry = reader.getText("entry").str(),
      .seed = static_cast<uint64_t>(reader.getInteger("seed").value_or(0)),
      .compare = reader.getFlag("compare", false),
      .verify = reader.getFlag("verify-schedule", true)};
  run.tolerance = reader.getNumber("tolerance");
  for (MlirStringRef input : ArrayRef(inputs, numInputs))
    run.inputData.push_back(unwrap(input));
  run.takeOutput = [&](const Array &output) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    printNpy(output, os);
    onOutput(wrap(StringRef(bytes)), userData);
  };
  FailureOr<Chip> chip = prepare(unwrap(module), reader);
  mlir::detail::CallbackOstream os(onText, userData);
  return wrap(failed(chip) ? failure()
                           : runModule(unwrap(module), *chip, run, os));
}
