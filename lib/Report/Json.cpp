// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the JSON report. docs/report.md describes it.

#include "llvm/Support/JSON.h"
#include "ascend/Report/Report.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

namespace mlir::ascend::report {

using llvm::json::OStream;

std::string toUTF8(const std::string &text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

std::string getPathName(MemorySpace from, MemorySpace to) {
  return getName(from) + "_2_" + getName(to);
}

void writeNumber(OStream &json, llvm::StringRef key, double value) {
  json.attributeBegin(key);
  std::string digits = llvm::formatv("{0}", llvm::format("%.6f", value));
  json.rawValue(llvm::StringRef(digits).rtrim('0').rtrim('.'));
  json.attributeEnd();
}

void writeTiling(OStream &json, const Kernel &kernel) {
  for (const auto &[key, value] : kernel.tiling)
    json.attribute(toUTF8(key), value);
}

void writeLibraryTilings(OStream &json, const Kernel &kernel) {
  auto get = [&](const char *key) {
    auto found = kernel.tiling.find(key);
    return found == kernel.tiling.end() ? 0 : found->second;
  };
  if (!kernel.isMatmul || !get("tk0") || !get("tk1b"))
    return;
  json.attributeObject("ascend_c", [&] {
    int64_t stepKa = ceilDiv(get("tk1"), get("tk0")),
            stepKb = ceilDiv(get("tk1b"), get("tk0"));
    json.attribute("usedCoreNum", kernel.cubeCores);
    json.attribute("baseM", get("tm"));
    json.attribute("baseN", get("tn"));
    json.attribute("baseK", get("tk0"));
    json.attribute("stepKa", stepKa);
    json.attribute("stepKb", stepKb);
    json.attribute("depthA1", stepKa * (get("keep") == 1 ? 1 : get("depth")));
    json.attribute("depthB1", stepKb * (get("keep") == 2 ? 1 : get("depth")));
  });
  json.attributeObject("catlass", [&] {
    // It has one step along K for both operands.
    json.attribute("L1TileShape",
                   llvm::json::Array{get("tm"), get("tn"),
                                     std::min(get("tk1"), get("tk1b"))});
    json.attribute("L0TileShape",
                   llvm::json::Array{get("tm"), get("tn"), get("tk0")});
    json.attribute("swizzleOffset", get("swizzle"));
    json.attribute("swizzleDirection", get("order"));
    json.attribute("enableUnitFlag", get("unit_flag") != 0);
  });
}

void writeCollective(OStream &json, const Collective &collective) {
  json.attributeObject("collective", [&] {
    json.attribute("op", collective.op);
    json.attribute("algorithm", toUTF8(collective.algorithm));
    json.attribute("ranks", collective.ranks);
    writeNumber(json, "bytes", collective.bytes);
  });
}

static void writeAdvice(OStream &json, const Advice &advice) {
  json.attribute("kind", advice.kind);
  json.attribute("text", toUTF8(advice.text));
  json.attribute("op", toUTF8(advice.op));
  json.attribute("location", toUTF8(advice.location));
  if (advice.gainUs)
    writeNumber(json, "gain_us", *advice.gainUs);
}

static void writeRoofline(OStream &json, const Kernel &kernel) {
  const sim::Demand &demand = kernel.timing.demand;
  writeNumber(json, "operations",
              kernel.cubeCores ? 2 * demand.usefulMacs : demand.vectorElements);
  writeNumber(json, "distinct_bytes",
              std::round(demand.readBytes + demand.writtenBytes));
  json.attributeObject("rooflines_us", [&] {
    writeNumber(json, "cube", kernel.roofline.cubeUs);
    writeNumber(json, "vector", kernel.roofline.vectorUs);
    writeNumber(json, "transfer", kernel.roofline.transferUs);
  });
}

static void writeKernel(OStream &json, const Kernel &kernel) {
  const sim::Timing &timing = kernel.timing;
  json.attribute("name", toUTF8(kernel.name));
  json.attribute("kind", kernel.kind);
  json.attribute("location", toUTF8(kernel.location));
  json.attributeArray("ops", [&] {
    for (const std::string &op : kernel.ops)
      json.value(toUTF8(op));
  });
  if (kernel.count > 1)
    json.attribute("count", kernel.count);
  writeNumber(json, "start_us", kernel.startUs);
  writeNumber(json, "pipeline_us", timing.totalUs);
  writeNumber(json, "launch_us", timing.launchUs);
  writeNumber(json, "roofline_us", kernel.rooflineUs);
  json.attribute("bound", getName(kernel.getBound()));
  if (!kernel.vendorKind.empty())
    json.attribute("vendor_kind", kernel.vendorKind);
  if (!kernel.slowCause.empty())
    json.attribute("slow", toUTF8(kernel.slowCause));
  if (kernel.collective) {
    writeCollective(json, *kernel.collective);
    writeNumber(json, "exposed_us", kernel.exposedUs);
  }
  writeRoofline(json, kernel);
  writeNumber(json, "macs", timing.macs);
  writeNumber(json, "instructions", timing.executed);
  writeNumber(json, "l2_hit_rate", timing.l2HitRate);
  json.attributeObject("cores", [&] {
    json.attribute("CUBE", kernel.cubeCores);
    json.attribute("VEC", kernel.vectorCores);
  });
  json.attributeObject("work_cycles", [&] {
    writeNumber(json, "CUBE", timing.workCycles[0]);
    writeNumber(json, "VEC", timing.workCycles[1]);
  });
  json.attributeObject("pipes_us", [&] {
    for (auto [lane, us] : llvm::enumerate(timing.laneUs))
      writeNumber(json, getName(static_cast<sim::Lane>(lane)), us);
  });
  json.attributeObject("bytes", [&] {
    for (auto [from, row] : llvm::enumerate(timing.bytes))
      for (auto [to, bytes] : llvm::enumerate(row))
        if (bytes > 0)
          writeNumber(json,
                      getPathName(static_cast<MemorySpace>(from),
                                  static_cast<MemorySpace>(to)),
                      bytes);
  });
  json.attributeObject("buffer_bytes", [&] {
    for (auto [space, bytes] : llvm::enumerate(kernel.bufferBytes))
      if (bytes)
        json.attribute(getName(static_cast<MemorySpace>(space)), bytes);
  });
  json.attributeObject("tiling", [&] { writeTiling(json, kernel); });
  writeLibraryTilings(json, kernel);
  json.attributeArray("advice", [&] {
    for (const Advice &advice : kernel.advice)
      json.object([&] { writeAdvice(json, advice); });
  });
}

static void writeFunction(OStream &json, const Function &function) {
  json.attribute("name", toUTF8(function.name));
  writeNumber(json, "pipeline_us", function.getPipelineUs());
  writeNumber(json, "roofline_us", function.getRooflineUs());
  json.attribute("partial", !function.unmodelled.empty());
  json.attribute("internal", function.isInternal);
  writeNumber(json, "peak_memory_bytes", function.peakMemoryBytes);
  if (function.ranks > 1 || function.hasCollectives()) {
    json.attribute("ranks", function.ranks);
    writeNumber(json, "communication_us", function.getCommunicationUs());
    writeNumber(json, "exposed_communication_us",
                function.getCommunicationUs() - function.hiddenUs);
    writeNumber(json, "hidden_communication_us", function.hiddenUs);
  }
  json.attributeArray("kernels", [&] {
    for (const Kernel &kernel : function.kernels)
      json.object([&] { writeKernel(json, kernel); });
  });
  json.attributeArray("unmodelled", [&] {
    for (const Unmodelled &entry : function.unmodelled) {
      json.object([&] {
        json.attribute("op", toUTF8(entry.op));
        json.attribute("location", toUTF8(entry.location));
        json.attribute("reason", toUTF8(entry.reason));
      });
    }
  });
}

static void writeMessages(OStream &json, llvm::StringRef key,
                          llvm::ArrayRef<Message> messages) {
  json.attributeArray(key, [&] {
    for (const Message &message : messages)
      json.object([&] {
        json.attribute("text", toUTF8(message.text));
        json.attribute("location", toUTF8(message.location));
      });
  });
}

void writeJson(const Report &report, llvm::raw_ostream &os) {
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("format", Report::kFormatVersion);
    json.attribute("soc", toUTF8(report.soc));
    if (!report.topology.empty())
      json.attribute("topology", toUTF8(report.topology));
    json.attributeArray("functions", [&] {
      for (const Function &function : report.functions)
        json.object([&] { writeFunction(json, function); });
    });
    writeMessages(json, "warnings", report.warnings);
    writeMessages(json, "notes", report.notes);
  });
  os << '\n';
}

} // namespace mlir::ascend::report
