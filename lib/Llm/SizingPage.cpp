// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes sizings as one page without scripts: a plot for each phase, and the
// table.

#include "SizingTable.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::llm {

using llvm::formatv;

static constexpr llvm::StringLiteral kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>ascend-llm</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem }
svg { width: 100%; max-width: 46rem; font-size: 12px }
ul { display: flex; flex-wrap: wrap; gap: 0 1.5rem; list-style: none; padding: 0 }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { border-bottom: 1px solid #ddd; padding: .2rem .5rem; text-align: right }
</style>
)";

/// Okabe and Ito's colours, which stay apart for the colour-blind.
static constexpr const char *kColours[] = {"#0072b2", "#d55e00", "#009e73",
                                           "#cc79a7", "#e69f00", "#56b4e9",
                                           "#000000"};
static constexpr const char *kDashes[] = {"none", "6 3", "2 3"};
static constexpr double kLeft = 70, kRight = 700, kTop = 20, kBottom = 360;

namespace {
struct Point {
  double ms, tokensPerSecond;
  int64_t batch;
  bool fits;
};

/// Logarithmic, with some room around the values.
class Axis {
public:
  Axis(double from, double to) : from(from), to(to) {}
  void cover(double value) {
    constexpr double margin = 1.3;
    low = std::min(low, value / margin);
    high = std::max(high, value * margin);
  }
  double place(double value) const {
    return from + (to - from) * std::log(value / low) / std::log(high / low);
  }
  std::vector<double> getTicks() const {
    std::vector<double> ticks;
    for (int power = std::floor(std::log10(low)); power <= std::log10(high);
         ++power)
      for (int digit : {1, 2, 3, 5, 7})
        if (double tick = digit * std::pow(10, power);
            tick >= low && tick <= high &&
            (high < 30 * low || digit == 1 || digit == 3))
          ticks.push_back(tick);
    return ticks;
  }

private:
  double from, to, low = INFINITY, high = 0;
};

/// The deployments that differ only in their batch.
using Curves = llvm::MapVector<std::string, std::vector<Point>,
                               std::map<std::string, unsigned>>;
} // namespace

static std::string escape(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printHTMLEscaped(report::toUTF8(text.str()), os);
  return escaped;
}

static Curves findCurves(llvm::ArrayRef<Sizing> sizings, Phase phase) {
  Curves curves;
  for (const Sizing &sizing : sizings) {
    const Deployment &on = sizing.deployment;
    if (const Step *step = sizing.find(phase, Kernels::Vendor))
      curves[formatv("{0}, {1}{2}, tp {3}, dp {4}, ep {5}, {6} tokens",
                     sizing.chip.name,
                     kQuantizationNames[llvm::to_underlying(on.quantization)],
                     on.hasInt8Cache ? ", int8 cache" : "", on.tp, on.dp, on.ep,
                     (phase == Phase::Prefill ? on.prompt : on.context)
                         .value_or(0))]
          .push_back({step->getTotalUs() / 1e3,
                      sizing.getTokensPerSecond(*step) / on.getCards(),
                      on.batch, sizing.getMemory().fits});
  }
  for (auto &[name, points] : curves)
    llvm::stable_sort(points,
                      [](Point a, Point b) { return a.batch < b.batch; });
  return curves;
}

static void writeAxes(const Axis &x, const Axis &y, llvm::StringRef latency,
                      llvm::raw_ostream &os) {
  for (double tick : x.getTicks())
    os << formatv(
        "<path d=\"M{0:f1} {1}V{2}\" stroke=\"#ddd\"/><text x=\"{0:f1}\" "
        "y=\"{3}\" text-anchor=\"middle\">{4}</text>\n",
        x.place(tick), kTop, kBottom, kBottom + 16, llvm::format("%.7g", tick));
  for (double tick : y.getTicks())
    os << formatv(
        "<path d=\"M{1} {0:f1}H{2}\" stroke=\"#ddd\"/><text x=\"{3}\" "
        "y=\"{0:f1}\" dy=\"4\" text-anchor=\"end\">{4}</text>\n",
        y.place(tick), kLeft, kRight, kLeft - 6, llvm::format("%.7g", tick));
  os << formatv(
      "<g text-anchor=\"middle\"><text x=\"{0}\" y=\"{1}\">{2}, ms</text>"
      "<text transform=\"translate(14 {3}) rotate(-90)\">tokens a second "
      "for each card</text></g>\n",
      (kLeft + kRight) / 2, kBottom + 36, latency, (kTop + kBottom) / 2);
}

static std::string getStroke(size_t curve) {
  return formatv("stroke=\"{0}\" stroke-width=\"1.5\" stroke-dasharray=\"{1}\"",
                 kColours[curve % std::size(kColours)],
                 kDashes[curve / std::size(kColours) % std::size(kDashes)]);
}

static void writePlot(const Curves &curves, llvm::StringRef latency,
                      llvm::raw_ostream &os) {
  Axis x(kLeft, kRight), y(kBottom, kTop);
  for (const auto &[name, points] : curves) {
    for (Point point : points) {
      x.cover(point.ms);
      y.cover(point.tokensPerSecond);
    }
  }
  os << formatv(
      "<h2>Throughput against {0}</h2>\n<svg viewBox=\"0 0 {1} {2}\" "
      "role=\"img\" aria-label=\"The table below has these figures\">\n",
      latency, kRight + 20, kBottom + 44);
  writeAxes(x, y, latency, os);
  for (auto [index, curve] : llvm::enumerate(curves)) {
    const char *colour = kColours[index % std::size(kColours)];
    os << "<polyline fill=\"none\" " << getStroke(index) << " points=\"";
    for (Point point : curve.second)
      os << formatv("{0:f1},{1:f1} ", x.place(point.ms),
                    y.place(point.tokensPerSecond));
    os << "\"/>\n";
    for (Point point : curve.second)
      os << formatv(
          "<circle cx=\"{0:f1}\" cy=\"{1:f1}\" r=\"4\" stroke=\"{2}\" "
          "fill=\"{3}\"><title>{4}, batch {5}: {6:f2} ms</title></circle>"
          "<text x=\"{0:f1}\" y=\"{1:f1}\" dx=\"6\" dy=\"12\">{5}</text>\n",
          x.place(point.ms), y.place(point.tokensPerSecond), colour,
          point.fits ? colour : "white", escape(curve.first), point.batch,
          point.ms);
  }
  os << "</svg>\n<ul>\n";
  for (auto [index, curve] : llvm::enumerate(curves))
    os << "<li><svg style=\"width:28px\" height=\"10\"><path d=\"M0 5H24\" "
       << getStroke(index) << "/></svg>" << escape(curve.first) << '\n';
  os << "</ul>\n";
}

void writeHtml(const Model &model, llvm::ArrayRef<Sizing> sizings,
               llvm::raw_ostream &os) {
  os << kHead << "<h1>" << describe(model) << "</h1>\n<p>ascend-mlir "
     << report::getVersion() << ". " << kHostNote
     << " Plots show the vendor's kernels. A point's number is its batch, and "
        "a "
        "hollow one does not fit in memory.\n";
  if (sizings.size() == 1) {
    os << "<p>Kernel by kernel:\n";
    for (const Step &step : sizings.front().steps)
      os << formatv("<a href=\"{0}/report.html\">{0}</a>\n", step.getName());
  }
  for (auto [phase, latency] : {std::pair(Phase::Decode, "time per token"),
                                {Phase::Prefill, "time to first token"}})
    if (Curves curves = findCurves(sizings, phase); !curves.empty())
      writePlot(curves, latency, os);
  os << "<div><table>\n";
  for (auto [index, row] : llvm::enumerate(tabulate(sizings))) {
    os << "<tr>";
    for (const std::string &cell : row)
      os << (index ? "<td>" : "<th>") << escape(cell);
    os << '\n';
  }
  os << "</table></div>\n";
  for (auto [index, sizing] : llvm::enumerate(sizings))
    if (!sizing.error.empty())
      os << formatv("<p>Row {0}: {1}\n", index + 1, escape(sizing.error));
}

} // namespace mlir::ascend::llm
