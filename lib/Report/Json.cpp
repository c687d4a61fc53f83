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

/// The fields of TCubeTiling, the unit flag, and the order of the tiles, which
/// is the calling kernel's to choose.
static void writeAscendC(OStream &json, const LibraryTiling &own) {
  auto get = [&](const char *key) { return own.tiling.at(key); };
  int64_t stepKa = ceilDiv(get("tk1"), get("tk0")),
          stepKb = ceilDiv(get("tk1b"), get("tk0"));
  for (auto [key, value] : {std::pair("usedCoreNum", get("cores")),
                            {"baseM", get("tm")},
                            {"baseN", get("tn")},
                            {"baseK", get("tk0")},
                            {"stepKa", stepKa},
                            {"stepKb", stepKb},
                            {"depthA1", stepKa * get("depth")},
                            {"depthB1", stepKb * get("depth")},
                            {"dbL0C", own.accumulators},
                            {"swizzleOffset", get("swizzle")},
                            {"swizzleDirection", get("order")},
                            {"panel", get("panel")}})
    json.attribute(key, value);
  json.attribute("enableUnitFlag", get("unit_flag") != 0);
}

static void writeCatlass(OStream &json, const LibraryTiling &own) {
  auto get = [&](const char *key) { return own.tiling.at(key); };
  json.attribute(
      "L1TileShape",
      llvm::json::Array{get("tm"), get("tn"), roundUp(get("tk1"), get("tk0"))});
  json.attribute("L0TileShape",
                 llvm::json::Array{get("tm"), get("tn"), get("tk0")});
  json.attribute("swizzleOffset", get("swizzle"));
  json.attribute("swizzleDirection", get("order"));
  json.attribute("enableUnitFlag", get("unit_flag") != 0);
}

void writeLibraryTilings(OStream &json, const Kernel &kernel) {
  for (const LibraryTiling &own : kernel.libraryTilings) {
    if (own.tiling.empty()) {
      json.attribute("no_" + own.library, toUTF8(own.lack));
      continue;
    }
    json.attributeObject(own.library, [&] {
      (own.library == "catlass" ? writeCatlass : writeAscendC)(json, own);
      writeNumber(json, "pipeline_us", own.us);
      json.attributeObject("tiling", [&] {
        for (const auto &[key, value] : own.tiling)
          json.attribute(key, value);
      });
    });
  }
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
  json.attribute("shapes", kernel.shapes);
  json.attribute("types", kernel.types);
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

static void writeGroup(OStream &json, const Group &group,
                       const Function &function) {
  const Kernel &first = function.kernels[group.kernels.front()];
  json.attribute("name", toUTF8(group.name));
  json.attribute("kind", first.kind);
  json.attribute("shapes", first.shapes);
  json.attribute("types", first.types);
  json.attribute("count", group.count);
  writeNumber(json, "pipeline_us", group.us);
  writeNumber(json, "roofline_us", group.rooflineUs);
  writeNumber(json, "share", function.getShare(group.us));
  json.attribute("bound", getName(first.getBound()));
  json.attribute("location", toUTF8(first.location));
  json.attribute("kernels", llvm::json::Array(group.kernels));
}

void writeTrust(OStream &json, const Function &function) {
  if (std::optional<double> error = function.getTypicalError())
    writeNumber(json, "typical_error", *error);
  else
    json.attribute("typical_error", nullptr);
  writeNumber(json, "unvalidated_share", function.getUnvalidatedShare());
}

static void writeFunction(OStream &json, const Function &function) {
  json.attribute("name", toUTF8(function.name));
  writeNumber(json, "pipeline_us", function.getPipelineUs());
  writeNumber(json, "roofline_us", function.getRooflineUs());
  json.attribute("partial", !function.unmodelled.empty());
  json.attribute("internal", function.isInternal);
  writeNumber(json, "peak_memory_bytes", function.memory.getPeakBytes());
  json.attributeObject("memory", [&] {
    writeNumber(json, "weights_bytes", function.memory.weightsBytes);
    writeNumber(json, "arguments_bytes", function.memory.argumentsBytes);
    writeNumber(json, "workspace_bytes", function.memory.workspaceBytes);
  });
  if (function.ranks > 1 || function.hasCollectives()) {
    json.attribute("ranks", function.ranks);
    writeNumber(json, "communication_us", function.getCommunicationUs());
    writeNumber(json, "exposed_communication_us",
                function.getCommunicationUs() - function.hiddenUs);
    writeNumber(json, "hidden_communication_us", function.hiddenUs);
  }
  writeTrust(json, function);
  json.attributeArray("groups", [&] {
    for (const Group &group : function.getGroups())
      json.object([&] { writeGroup(json, group, function); });
  });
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
    json.attribute("version", getVersion());
    json.attribute("soc", toUTF8(report.soc));
    json.attributeObject("options", [&] {
      for (const auto &[name, value] : report.options)
        json.attribute(name, toUTF8(value));
    });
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
