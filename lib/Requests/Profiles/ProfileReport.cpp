// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes an estimated profile as JSON, as CSV and as a table.

#include "Profile.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::request {

using llvm::json::OStream;
using report::toCsvCell;
using report::toPrintable;
using report::toUTF8;
using report::writeNumber;

static constexpr int kFormatVersion = 1;

namespace {
/// Times of all launches together.
struct Totals {
  explicit Totals(const Profile &profile) {
    for (const ProfiledKernel &kernel : profile.kernels) {
      double us = kernel.getTotalUs(), count = kernel.durationsUs.size();
      computeUs += us;
      withShapesUs += kernel.request.empty() ? 0 : us;
      if (!kernel.reason.empty()) {
        unmodelledRows += kernel.durationsUs.size();
        continue;
      }
      modelledUs += us;
      guessedUs += kernel.best.guesses.empty() ? 0 : us;
      vendorUs += kernel.vendor.getLatencyUs() * count;
      bestUs += kernel.best.getLatencyUs() * count;
      gainUs += kernel.getGainUs();
    }
    measuredUs = computeUs + profile.communicationUs;
  }
  double getShareOf(double whole) const {
    return whole > 0 ? modelledUs / whole : 0;
  }

  double measuredUs = 0, computeUs = 0, withShapesUs = 0, modelledUs = 0,
         guessedUs = 0;
  double vendorUs = 0, bestUs = 0, gainUs = 0;
  size_t unmodelledRows = 0;
};
} // namespace

static void writeKernel(OStream &json, const ProfiledKernel &kernel) {
  json.attribute("type", toUTF8(kernel.type));
  json.attribute("input_shapes", toUTF8(kernel.inputShapes));
  json.attribute("output_shapes", toUTF8(kernel.outputShapes));
  json.attribute("line", kernel.line);
  json.attribute("count", kernel.durationsUs.size());
  writeNumber(json, "measured_us", kernel.getMedianUs());
  writeNumber(json, "measured_total_us", kernel.getTotalUs());
  if (!kernel.reason.empty())
    return json.attribute("reason", toUTF8(kernel.reason));
  writeNumber(json, "vendor_us", kernel.vendor.getLatencyUs());
  writeNumber(json, "best_us", kernel.best.getLatencyUs());
  writeNumber(json, "roofline_us", kernel.best.function.getRooflineUs());
  writeNumber(json, "gain_us", kernel.getGainUs());
  json.attribute("bound", getName(kernel.best.function.getBound()));
  json.attribute("guessed", llvm::json::Array(kernel.best.guesses));
  if (!kernel.best.warnings.empty())
    json.attribute("warnings", llvm::json::Array(llvm::map_range(
                                   kernel.best.warnings, toUTF8)));
  json.attributeObject("best_tiling", [&] {
    if (const report::Kernel *main = kernel.best.findMainKernel())
      report::writeTiling(json, *main);
  });
  if (kernel.pipesUs)
    json.attributeObject("measured_pipes_us", [&] {
      for (auto [lane, us] :
           llvm::enumerate(ArrayRef(*kernel.pipesUs).drop_back()))
        writeNumber(json, getName(static_cast<sim::Lane>(lane)),
                    us / kernel.durationsUs.size());
    });
  // On one line: a request of many operands would take hundreds.
  json.attributeBegin("request");
  json.rawValue(llvm::formatv("{0}", llvm::json::Value(
                                         llvm::json::Object(kernel.request)))
                    .str());
  json.attributeEnd();
}

void writeProfileJson(const Profile &profile, raw_ostream &os) {
  Totals totals(profile);
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("format", kFormatVersion);
    json.attribute("soc", toUTF8(profile.soc));
    json.attributeObject("rows", [&] {
      json.attribute("total", profile.rows);
      json.attribute("modelled", profile.rows - totals.unmodelledRows -
                                     profile.communicationRows -
                                     profile.repeatedRows);
      json.attribute("unmodelled", totals.unmodelledRows);
      json.attribute("communication", profile.communicationRows);
      json.attribute("repeated", profile.repeatedRows);
      json.attribute("unreadable", profile.unreadableRows);
    });
    json.attribute("warnings", llvm::json::Array(
                                   llvm::map_range(profile.warnings, toUTF8)));
    json.attributeObject("measured_us", [&] {
      writeNumber(json, "total", totals.measuredUs);
      writeNumber(json, "communication", profile.communicationUs);
      writeNumber(json, "compute", totals.computeUs);
      writeNumber(json, "compute_with_shapes", totals.withShapesUs);
      writeNumber(json, "modelled", totals.modelledUs);
      writeNumber(json, "guessed", totals.guessedUs);
    });
    json.attributeObject("coverage", [&] {
      writeNumber(json, "total", totals.getShareOf(totals.measuredUs));
      writeNumber(json, "compute", totals.getShareOf(totals.computeUs));
      writeNumber(json, "compute_with_shapes",
                  totals.getShareOf(totals.withShapesUs));
    });
    writeNumber(json, "vendor_us", totals.vendorUs);
    writeNumber(json, "best_us", totals.bestUs);
    writeNumber(json, "gain_us", totals.gainUs);
    writeNumber(json, "projected_us",
                totals.measuredUs - totals.modelledUs + totals.vendorUs);
    for (bool isModelled : {true, false})
      json.attributeArray(isModelled ? "kernels" : "unmodelled", [&] {
        for (const ProfiledKernel &kernel : profile.kernels)
          if (kernel.reason.empty() == isModelled)
            json.object([&] { writeKernel(json, kernel); });
      });
  });
  os << '\n';
}

void writeProfileCsv(const Profile &profile, raw_ostream &os) {
  os << "type,input_shapes,output_shapes,count,measured_us,measured_total_us,"
        "vendor_us,best_us,gain_us,note\n";
  for (const ProfiledKernel &kernel : profile.kernels) {
    // In brackets, so that a spreadsheet does not take "16,512" for a number.
    os << llvm::formatv(
        "{0},{1},{2},{3},{4:f3},{5:f3},", toCsvCell(kernel.type),
        toCsvCell("[" + kernel.inputShapes + "]"),
        toCsvCell("[" + kernel.outputShapes + "]"), kernel.durationsUs.size(),
        kernel.getMedianUs(), kernel.getTotalUs());
    if (kernel.reason.empty())
      os << llvm::formatv("{0:f3},{1:f3},{2:f3},{3}\n",
                          kernel.vendor.getLatencyUs(),
                          kernel.best.getLatencyUs(), kernel.getGainUs(),
                          toCsvCell(llvm::join(kernel.best.guesses, "; ")));
    else
      os << ",,," << toCsvCell("not modelled: " + kernel.reason) << '\n';
  }
}

static void writeUnmodelled(const Profile &profile, const Totals &totals,
                            raw_ostream &os) {
  constexpr size_t mostNamed = 8;
  llvm::MapVector<StringRef, std::pair<double, size_t>> byType;
  for (const ProfiledKernel &kernel : profile.kernels) {
    if (kernel.reason.empty())
      continue;
    byType[kernel.type].first += kernel.getTotalUs();
    byType[kernel.type].second += kernel.durationsUs.size();
  }
  std::vector<std::string> names;
  for (auto [type, sum] : byType.getArrayRef().take_front(mostNamed))
    names.push_back(llvm::formatv("{0} x{1} ({2:f0} us)",
                                  toPrintable(type.str()), sum.second,
                                  sum.first));
  if (byType.size() > mostNamed)
    names.push_back(llvm::formatv("{0} more types", byType.size() - mostNamed));
  if (!names.empty())
    os << "not modelled, " << totals.unmodelledRows
       << " rows: " << llvm::join(names, ", ") << '\n';
  if (profile.communicationRows)
    os << llvm::formatv("communication, {0} rows: {1:f0} us, not modelled\n",
                        profile.communicationRows, profile.communicationUs);
}

void writeProfileTable(const Profile &profile, raw_ostream &os) {
  constexpr size_t mostRows = 15, typeWidth = 26, shapeWidth = 34;
  Totals totals(profile);
  os << llvm::formatv("{0} {1} count  measured    vendor      best   gain us\n",
                      llvm::left_justify("type", typeWidth),
                      llvm::left_justify("inputs", shapeWidth));
  SetVector<StringRef> guesses;
  for (const ProfiledKernel &kernel :
       ArrayRef(profile.kernels).take_front(mostRows)) {
    if (!kernel.reason.empty())
      break;
    os << llvm::formatv(
        "{0} {1} {2,5} {3,9:f2} {4,9:f2} {5,9:f2} {6,9:f0}{7}\n",
        llvm::left_justify(toPrintable(kernel.type.substr(0, typeWidth)),
                           typeWidth),
        llvm::left_justify(
            toPrintable(kernel.inputShapes.substr(0, shapeWidth)), shapeWidth),
        kernel.durationsUs.size(), kernel.getMedianUs(),
        kernel.vendor.getLatencyUs(), kernel.best.getLatencyUs(),
        kernel.getGainUs(), kernel.best.guesses.empty() ? "" : " *");
    guesses.insert_range(kernel.best.guesses);
  }
  for (StringRef guess : guesses)
    os << "* guessed: " << guess << '\n';
  os << llvm::formatv("modelled: {0:f0} us, which is {1:p1} of the compute "
                      "with shapes and {2:p1} of the profile\n",
                      totals.modelledUs, totals.getShareOf(totals.withShapesUs),
                      totals.getShareOf(totals.measuredUs));
  os << llvm::formatv(
      "on {0}: {1:f0} us at the vendor's tilings, {2:f0} us at the best\n",
      toPrintable(profile.soc), totals.vendorUs, totals.bestUs);
  writeUnmodelled(profile, totals, os);
}

} // namespace mlir::ascend::request
