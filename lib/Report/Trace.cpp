// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes trace.json.

#include "Profile.h"
#include "Timeline.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace mlir::ascend::report {

using llvm::json::OStream;
using Kind = Timeline::Kind;

static constexpr int kFormatVersion = 1;
static constexpr size_t kMaxKernels = 10'000;

namespace {
/// Times are in whole nanoseconds, so that rounding makes no spans overlap.
class TraceWriter {
public:
  TraceWriter(OStream &json) : json(json) {}

  void writeFunction(const Function &function, size_t maxKernels);
  std::vector<std::string> leftOut;

private:
  void writeEvent(llvm::StringRef phase, llvm::StringRef name,
                  llvm::StringRef process, llvm::StringRef thread, double start,
                  llvm::function_ref<void()> rest = {});
  void writeSpan(llvm::StringRef name, llvm::StringRef thread, double start,
                 double end, llvm::json::Object arguments);
  void writeKernel(const Kernel &kernel, double start);
  void writeTimeline(const Timeline &timeline, double start);

  OStream &json;
  /// Functions are drawn one after the other.
  double functionStart = 0;
  int64_t arrows = 0;
};
} // namespace

static double toNanoseconds(double us) { return std::round(us * 1e3); }

void TraceWriter::writeEvent(llvm::StringRef phase, llvm::StringRef name,
                             llvm::StringRef process, llvm::StringRef thread,
                             double start, llvm::function_ref<void()> rest) {
  json.object([&] {
    json.attribute("name", name);
    json.attribute("ph", phase);
    json.attribute("pid", process);
    json.attribute("tid", thread);
    writeNumber(json, "ts", start / 1e3);
    if (rest)
      rest();
  });
}

void TraceWriter::writeSpan(llvm::StringRef name, llvm::StringRef thread,
                            double start, double end,
                            llvm::json::Object arguments) {
  writeEvent("X", name, "streams", thread, start, [&] {
    writeNumber(json, "dur", (end - start) / 1e3);
    json.attribute("args", std::move(arguments));
  });
}

void TraceWriter::writeTimeline(const Timeline &timeline, double start) {

  for (auto [index, span] : llvm::enumerate(timeline.spans)) {
    const Timeline::Instruction &instruction =
        timeline.instructions[span.instruction];
    const Timeline::Lane &lane = timeline.lanes[span.lane];
    std::string pipe = getName(lane.pipe);

    bool isWait = instruction.kind == Kind::Wait;
    writeEvent(isWait ? "B" : "X", instruction.name, lane.core, pipe,
               start + span.start, [&] {
                 if (!isWait)
                   writeNumber(json, "dur", (span.end - span.start) / 1e3);
                 json.attribute("cname", instruction.kind != Kind::Work ? "grey"
                                         : span.isCritical ? "terrible"
                                                           : "good");
                 json.attributeObject("args", [&] {
                   json.attribute("code", toUTF8(instruction.location));
                   json.attribute("process_bytes", span.bytes);
                   json.attribute("critical", span.isCritical);
                 });
               });
    // An arrow's two ends are written together, so that its start comes first.
    // It ends just within the wait, since it binds to the span that encloses
    // it.
    if (span.set >= 0) {
      const Timeline::Span &set = timeline.spans[span.set];
      const Timeline::Lane &sender = timeline.lanes[set.lane];
      auto identify = [&] {
        json.attribute("cat", getName(sender.pipe) + "To" + pipe);
        json.attribute("id", arrows + static_cast<int64_t>(index));
      };
      writeEvent("s", "flow", sender.core, getName(sender.pipe),
                 start + set.start, identify);
      writeEvent("t", "flow", lane.core, pipe,
                 start + std::max(span.end - 1, set.start), identify);
    }
    if (isWait)
      writeEvent("E", instruction.name, lane.core, pipe, start + span.end);
  }
  arrows += std::ssize(timeline.spans);
}

void TraceWriter::writeKernel(const Kernel &kernel, double start) {
  llvm::json::Object arguments{{"code", toUTF8(kernel.location)},
                               {"kind", kernel.kind},
                               {"bound", getName(kernel.getBound())},
                               {"count", kernel.count}};
  if (kernel.collective) {
    arguments["algorithm"] = toUTF8(kernel.collective->algorithm);
    arguments["process_bytes"] = kernel.collective->bytes;
    arguments["exposed_us"] = roundTime(kernel.exposedUs);
    arguments["hidden_us"] =
        roundTime(kernel.timing.totalUs - kernel.exposedUs);
  }
  writeSpan(toUTF8(kernel.name),
            kernel.collective ? "communication" : "compute", start,
            functionStart +
                toNanoseconds(kernel.startUs + kernel.timing.totalUs),
            std::move(arguments));
  if (!kernel.timeline)
    return;
  writeTimeline(*kernel.timeline, start);
  for (auto [from, to] : kernel.timeline->gaps)
    writeSpan("left out", "left out", start + from, start + to,
              llvm::json::Object{{"kernel", toUTF8(kernel.name)}});
  for (const std::string &note : kernel.timeline->notes)
    leftOut.push_back(kernel.name + ": " + note);
}

void TraceWriter::writeFunction(const Function &function, size_t maxKernels) {
  double end = functionStart + toNanoseconds(function.getPipelineUs());
  writeSpan("@" + toUTF8(function.name), "function", functionStart, end,
            llvm::json::Object());
  size_t drawn = 0, undetailed = 0;
  double repeats = 0;
  for (const Kernel &kernel : function.kernels) {
    if (drawn >= maxKernels && !kernel.timeline)
      continue;
    writeKernel(kernel, functionStart + toNanoseconds(kernel.startUs));
    ++drawn;
    undetailed += !kernel.timeline && !kernel.collective;
    repeats += kernel.count - 1;
  }
  auto note = [&](double count, llvm::StringRef what) {
    if (count > 0)
      leftOut.push_back(
          llvm::formatv("@{0}: {1:f0} {2}", function.name, count, what));
  };
  note(function.kernels.size() - drawn, "later kernels are not drawn");
  note(undetailed, "kernels are drawn without their cores; only the slowest "
                   "have them, and equal ones once");
  note(repeats,
       "launches in loops are not drawn, since they repeat one that is");
  note(function.unmodelled.size(), "ops are not modelled");
  // A timeline may end a little after its kernel.
  functionStart = end + 1e4;
}

void writeTrace(const Report &report, llvm::raw_ostream &os) {
  OStream json(os);
  TraceWriter writer(json);
  json.object([&] {
    json.attribute("schemaVersion", 2);
    json.attribute("displayTimeUnit", "ns");
    json.attribute("profilingType", "op");
    json.attributeArray("traceEvents", [&] {
      for (const Function &function : report.functions)
        if (!function.isInternal)
          writer.writeFunction(function, kMaxKernels / report.functions.size());
    });
    json.attributeObject("otherData", [&] {
      json.attribute("format", kFormatVersion);
      json.attribute("soc", toUTF8(report.soc));
      json.attribute("left_out", llvm::json::Array(
                                     llvm::map_range(writer.leftOut, toUTF8)));
    });
  });
  os << '\n';
}

} // namespace mlir::ascend::report
