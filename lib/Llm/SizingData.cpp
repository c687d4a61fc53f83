// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes sizings as JSON and as CSV.

#include "SizingTable.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::llm {

using llvm::json::OStream;
using report::toUTF8;
using report::writeNumber;

static constexpr int kFormatVersion = 1;

static void writeStep(OStream &json, const Sizing &sizing, const Step &step) {
  const report::Function &function = step.getFunction();
  writeNumber(json, "total_us", step.getTotalUs());
  writeNumber(json, "compute_us", step.getTotalUs() - step.getExposedUs());
  writeNumber(json, "exposed_communication_us", step.getExposedUs());
  writeNumber(json, "hidden_communication_us", function.hiddenUs);
  writeNumber(json, "roofline_us", function.getRooflineUs());
  writeNumber(json, "tokens_per_s", sizing.getTokensPerSecond(step));
  json.attributeObject("kinds_us", [&] {
    for (const auto &[kind, us] : step.getTimeByKind())
      writeNumber(json, kind, us);
  });
  std::map<std::string, double> modules;
  for (const report::Kernel &kernel : function.kernels)
    modules[kernel.location + (kernel.collective ? " " + kernel.collective->op
                                                 : "")] += kernel.getTotalUs();
  json.attributeObject("modules_us", [&] {
    for (const auto &[name, us] : modules)
      writeNumber(json, name, us);
  });
  report::writeTrust(json, function);
}

static void writeDeployment(OStream &json, const Deployment &on) {
  json.attribute("batch", on.batch);
  json.attribute("prompt", on.prompt);
  json.attribute("context", on.context);
  json.attribute("tp", on.tp);
  json.attribute("dp", on.dp);
  json.attribute("ep", on.ep);
  json.attribute("quant",
                 kQuantizationNames[llvm::to_underlying(on.quantization)]);
  json.attribute("kv_dtype", on.hasInt8Cache ? "int8" : "auto");
  json.attribute("sampling", kSamplingNames[llvm::to_underlying(on.sampling)]);
  writeNumber(json, "capacity", on.capacity);
}

static void writeSizing(OStream &json, const Sizing &sizing) {
  json.attribute("soc", toUTF8(sizing.chip.name));
  json.attributeObject("options",
                       [&] { writeDeployment(json, sizing.deployment); });
  if (!sizing.error.empty())
    return json.attribute("error", toUTF8(sizing.error));
  if (const std::string &links = sizing.steps.front().report.topology;
      !links.empty())
    json.attribute("topology", toUTF8(links));
  for (Phase phase : {Phase::Prefill, Phase::Decode})
    if (sizing.deployment.has(phase))
      json.attributeObject(kPhaseNames[llvm::to_underlying(phase)], [&] {
        for (Kernels kernels : {Kernels::Vendor, Kernels::Best})
          json.attributeObject(
              kKernelsNames[llvm::to_underlying(kernels)],
              [&] { writeStep(json, sizing, *sizing.find(phase, kernels)); });
      });
  Memory memory = sizing.getMemory();
  json.attributeObject("memory", [&] {
    writeNumber(json, "weights_bytes", memory.weightBytes);
    writeNumber(json, "kv_cache_bytes", memory.cacheBytes);
    writeNumber(json, "workspace_bytes", memory.workspaceBytes);
    json.attribute("card_bytes", sizing.chip.memory.bytes);
    json.attribute("fits", memory.fits);
    json.attribute("max_batch", memory.maxBatch);
  });
  json.attribute("warnings",
                 llvm::json::Array(llvm::map_range(sizing.warnings, toUTF8)));
}

void writeJson(const Model &model, llvm::ArrayRef<Sizing> sizings,
               llvm::raw_ostream &os) {
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("format", kFormatVersion);
    json.attribute("version", report::getVersion());
    json.attribute("model_type", model.architecture);
    json.attribute("dtype", getName(model.element));
    json.attribute("note", kHostNote);
    if (sizings.size() == 1)
      return writeSizing(json, sizings.front());
    json.attributeArray("results", [&] {
      for (const Sizing &sizing : sizings)
        json.object([&] { writeSizing(json, sizing); });
    });
  });
  os << '\n';
}

static void writeCsvRow(const Sizing &sizing, llvm::raw_ostream &os) {
  const Deployment &on = sizing.deployment;
  auto describe = [](std::optional<int64_t> tokens) {
    return tokens ? std::to_string(*tokens) : "";
  };
  os << llvm::formatv("{0},{1},{2},{3},{4},{5},{6},{7},{8},",
                      report::toCsvCell(sizing.chip.name),
                      kQuantizationNames[llvm::to_underlying(on.quantization)],
                      on.hasInt8Cache ? "int8" : "auto", on.tp, on.dp, on.ep,
                      on.batch, describe(on.prompt), describe(on.context));
  for (Phase phase : {Phase::Prefill, Phase::Decode})
    for (Kernels kernels : {Kernels::Vendor, Kernels::Best})
      if (const Step *step = sizing.find(phase, kernels))
        os << llvm::formatv("{0:f2},{1:f2},{2:f2},", step->getTotalUs(),
                            step->getExposedUs(),
                            sizing.getTokensPerSecond(*step));
      else
        os << ",,,";
  if (!sizing.error.empty()) {
    os << ",,,,," << report::toCsvCell(sizing.error) << '\n';
    return;
  }
  Memory memory = sizing.getMemory();
  os << llvm::formatv("{0:f0},{1:f0},{2:f0},{3},{4},\n", memory.weightBytes,
                      memory.cacheBytes, memory.workspaceBytes, memory.fits,
                      memory.maxBatch);
}

void writeCsv(llvm::ArrayRef<Sizing> sizings, llvm::raw_ostream &os) {
  os << "soc,quant,kv_dtype,tp,dp,ep,batch,prompt,context,";
  for (llvm::StringRef phase : kPhaseNames)
    for (llvm::StringRef kernels : kKernelsNames)
      os << llvm::formatv("{0}_{1}_us,{0}_{1}_exposed_communication_us,"
                          "{0}_{1}_tokens_per_s,",
                          phase, kernels);
  os << "weights_bytes,kv_cache_bytes,workspace_bytes,fits,max_batch,error\n";
  for (const Sizing &sizing : sizings)
    writeCsvRow(sizing, os);
}

} // namespace mlir::ascend::llm
