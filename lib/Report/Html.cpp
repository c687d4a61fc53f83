// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes report.html: the page in Html/, with the data that it draws.

#include "Profile.h"
#include "Timeline.h"

namespace mlir::ascend::report {

using llvm::json::OStream;
using Embedded = std::pair<llvm::StringLiteral, llvm::StringLiteral>;

static constexpr Embedded kPage[] = {
#include "HtmlPage.inc"
};
static constexpr Embedded kStyles[] = {
#include "HtmlStyles.inc"
};
static constexpr Embedded kScripts[] = {
#include "HtmlScripts.inc"
};

static void writeChip(OStream &json, const Chip &chip) {
  writeNumber(json, "clock_mhz", chip.clockMHz);
  json.attribute("cube_cores", chip.getCores(CoreKind::Cube));
  json.attribute("vector_cores", chip.getCores(CoreKind::Vector));
  json.attribute("memory_bytes", chip.memory.bytes);
  writeNumber(json, "memory_gb_per_s", chip.memory.peakGBps);
  writeNumber(json, "l2_gb_per_s", chip.l2.peakGBps);
  json.attributeObject("buffer_bytes", [&] {
    for (auto [space, bytes] : llvm::enumerate(chip.capacities))
      if (bytes)
        json.attribute(getName(static_cast<MemorySpace>(space)), bytes);
  });
  json.attributeObject("path_gb_per_s", [&] {
    for (auto [from, row] : llvm::enumerate(chip.paths))
      for (auto [to, path] : llvm::enumerate(row))
        if (path.bytesPerCycle > 0)
          writeNumber(json,
                      getPathName(static_cast<MemorySpace>(from),
                                  static_cast<MemorySpace>(to)),
                      path.bytesPerCycle * chip.clockMHz / 1e3);
  });
}

static void writeTimeline(OStream &json, const Timeline &timeline) {
  using llvm::json::Array;
  constexpr llvm::StringLiteral kinds[] = {"work", "set", "wait", "barrier"};
  auto writeAll = [&](llvm::StringRef key, const auto &range, auto convert) {
    json.attributeArray(key, [&] {
      for (const auto &entry : range)
        json.value(convert(entry));
    });
  };
  writeAll("lanes", timeline.lanes, [](const Timeline::Lane &lane) {
    return Array{lane.core, getName(lane.pipe)};
  });
  writeAll("instructions", timeline.instructions,
           [&](const Timeline::Instruction &instruction) {
             return llvm::json::Object{
                 {"name", instruction.name},
                 {"kind", kinds[static_cast<unsigned>(instruction.kind)]},
                 {"location", toUTF8(instruction.location)}};
           });
  writeAll("events", timeline.spans, [](const Timeline::Span &span) {
    return Array{span.lane,  span.instruction, span.start,          span.end,
                 span.bytes, span.set,         int{span.isCritical}};
  });
  writeAll("gaps", timeline.gaps,
           [](auto gap) { return Array{gap.first, gap.second}; });
  writeAll("notes", timeline.notes, toUTF8);
}

static void writeData(const Report &report, const Chip &chip,
                      llvm::raw_ostream &os) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  OStream json(stream);
  json.object([&] {
    json.attributeBegin("report");
    json.rawValue([&](llvm::raw_ostream &raw) { writeJson(report, raw); });
    json.attributeEnd();
    json.attributeObject("chip", [&] { writeChip(json, chip); });
    json.attributeArray("timelines", [&] {
      for (auto [number, function] : llvm::enumerate(report.functions))
        for (auto [index, kernel] : llvm::enumerate(function.kernels))
          if (kernel.timeline)
            json.object([&] {
              json.attribute("function", number);
              json.attribute("kernel", index);
              writeTimeline(json, *kernel.timeline);
            });
    });
  });
  // A name must not end the script that holds it.
  for (char c : text)
    c == '<' ? os << "\\u003c" : os << c;
}

void writeHtml(const Report &report, const Chip &chip, llvm::raw_ostream &os) {
  for (llvm::StringRef rest = kPage[0].second; !rest.empty();) {
    if (rest.consume_front("/*STYLE*/")) {
      llvm::interleave(llvm::make_second_range(kStyles), os, "\n");
    } else if (rest.consume_front("/*SCRIPT*/")) {
      llvm::interleave(llvm::make_second_range(kScripts), os, "\n");
    } else if (rest.consume_front("/*DATA*/")) {
      writeData(report, chip, os);
    } else {
      os << rest.front();
      rest = rest.drop_front();
    }
  }
}

} // namespace mlir::ascend::report
