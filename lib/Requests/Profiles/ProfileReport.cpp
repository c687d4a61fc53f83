// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes an estimated profile as JSON and as CSV.

#include "Profile.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::request {

using llvm::json::OStream;
using report::toCsvCell;

using report::toUTF8;
using report::writeNumber;

static constexpr int kFormatVersion = 1;

static void writePrescription(OStream &json, const ProfiledKernel &kernel) {
  if (!kernel.getDoubt().empty())
    json.attribute("no_gain", kernel.getDoubt());
  writeNumber(json, "typical_error", kernel.getError());
  json.attribute("beats_best", kernel.beatsOurBest());
  json.attribute("likely_bound", getName(kernel.getBound()));
  json.attribute("cause", kernel.describeCause());
  json.attributeArray("actions", [&] {
    for (const Action &action : kernel.actions)
      json.object([&] {
        json.attribute("kind", action.kind);
        json.attribute("text", toUTF8(action.text));
        writeNumber(json, "gain_us", action.gainUs * kernel.durationsUs.size());
      });
  });
  json.attributeObject("vendor_pipes_us", [&] {
    for (auto [lane, us] : llvm::enumerate(kernel.getVendorPipesUs()))
      writeNumber(json, getName(static_cast<sim::Lane>(lane)), us);
  });
}

static void writeCollective(OStream &json,
                            const ProfiledCollective &collective) {
  json.attribute("op", collective.op);
  json.attribute("input_shape", collective.shape);
  json.attribute("ranks", collective.ranks);
  json.attribute("guessed_ranks", collective.hasGuessedRanks);
  json.attribute("count", collective.durationsUs.size());
  writeNumber(json, "measured_us", getMedian(collective.durationsUs));
  writeNumber(json, "estimated_us", collective.estimate.getLatencyUs());
}

static void writeKernel(OStream &json, const ProfiledKernel &kernel) {
  json.attribute("type", toUTF8(kernel.type));
  json.attribute("input_shapes", toUTF8(kernel.inputShapes));
  json.attribute("output_shapes", toUTF8(kernel.outputShapes));
  json.attribute("line", kernel.line);
  json.attribute("count", kernel.durationsUs.size());
  writeNumber(json, "measured_us", kernel.getMedianUs());
  writeNumber(json, "measured_total_us", kernel.getTotalUs());
  writeNumber(json, "waiting_us", kernel.waitingUs);
  if (!kernel.reason.empty())
    return json.attribute("reason", toUTF8(kernel.reason));
  writeNumber(json, "vendor_us", kernel.vendor.getLatencyUs());
  writeNumber(json, "best_us", kernel.best.getLatencyUs());
  writeNumber(json, "roofline_us", kernel.best.function.getRooflineUs());
  writeNumber(json, "gain_us", kernel.getGainUs());
  writePrescription(json, kernel);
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
      for (auto [lane, us] : llvm::enumerate(*kernel.pipesUs))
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
  ProfileTotals totals(profile);
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("format", kFormatVersion);
    json.attribute("version", report::getVersion());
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
      writeNumber(json, "waiting", totals.waitingUs);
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
    json.attributeArray("collectives", [&] {
      for (const ProfiledCollective &collective : profile.collectives)
        json.object([&] { writeCollective(json, collective); });
    });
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
        "vendor_us,best_us,gain_us,note,no_gain,cause,action\n";
  for (const ProfiledKernel &kernel : profile.kernels) {
    // In brackets, so that a spreadsheet does not take "16,512" for a number.
    os << llvm::formatv(
        "{0},{1},{2},{3},{4:f3},{5:f3},", toCsvCell(kernel.type),
        toCsvCell("[" + kernel.inputShapes + "]"),
        toCsvCell("[" + kernel.outputShapes + "]"), kernel.durationsUs.size(),
        kernel.getMedianUs(), kernel.getTotalUs());
    if (kernel.reason.empty())
      os << llvm::formatv(
          "{0:f3},{1:f3},{2:f3},{3},{4},{5},{6}\n",
          kernel.vendor.getLatencyUs(), kernel.best.getLatencyUs(),
          kernel.getGainUs(), toCsvCell(llvm::join(kernel.best.guesses, "; ")),
          kernel.getDoubt(), toCsvCell(kernel.describeCause()),
          toCsvCell(kernel.actions.empty() ? "" : kernel.actions.front().text));
    else
      os << ",,," << toCsvCell("not modelled: " + kernel.reason) << ",,,\n";
  }
}

} // namespace mlir::ascend::request
