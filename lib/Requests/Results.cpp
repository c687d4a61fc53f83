// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes answers with msOpModeling's keys. docs/requests.md describes them.

#include "Requests/Request/Answer.h"

namespace mlir::ascend::request {

using llvm::json::OStream;
using report::toUTF8;
using report::writeNumber;
using sim::Lane;

static constexpr int kFormatVersion = 1;

namespace {
/// The sums over a request's kernels.
struct Totals {
  explicit Totals(const Answer &answer);
  void addSimulation(const sim::Timing &timing);
  void addBound(const report::Kernel &kernel, const sim::Roofline &roofline);
  double &operator[](Lane lane) { return laneUs[static_cast<unsigned>(lane)]; }

  std::array<double, sim::kNumLanes> laneUs = {};
  std::array<double, 2> workCycles = {};
  std::map<std::string, double> bytes;
  double launchUs = 0, readBytes = 0, hitBytes = 0;
};
} // namespace

void Totals::addSimulation(const sim::Timing &timing) {
  launchUs += timing.launchUs;
  for (auto [total, us] : llvm::zip_equal(laneUs, timing.laneUs))
    total += us;
  for (auto [total, cycles] : llvm::zip_equal(workCycles, timing.workCycles))
    total += cycles;
  for (auto [from, row] : llvm::enumerate(timing.bytes))
    for (auto [to, count] : llvm::enumerate(row))
      if (count > 0)
        bytes[report::getPathName(static_cast<MemorySpace>(from),
                                  static_cast<MemorySpace>(to))] += count;
  double read =
      llvm::sum_of(timing.bytes[static_cast<unsigned>(MemorySpace::GM)]);
  readBytes += read;
  hitBytes += read * timing.l2HitRate;
}

/// A bound counts each byte once, on the path into and out of the main unit.
void Totals::addBound(const report::Kernel &kernel,
                      const sim::Roofline &roofline) {
  using enum MemorySpace;
  const sim::Demand &demand = kernel.timing.demand;
  if (kernel.collective)
    return;
  bool onCube = kernel.cubeCores;
  (*this)[Lane::Cube] += roofline.cubeUs;
  (*this)[Lane::Vec] += roofline.vectorUs;
  (*this)[onCube ? Lane::MTE2 : Lane::VectorMTE2] += roofline.readUs;
  (*this)[onCube ? Lane::Fixpipe : Lane::MTE3] += roofline.writeUs;

  bytes[report::getPathName(GM, onCube ? L1 : UB)] += demand.readBytes;
  bytes[report::getPathName(onCube ? L0C : UB, GM)] += demand.writtenBytes;
  readBytes += demand.readBytes;
  hitBytes += demand.readBytes - demand.coldBytes;
}

Totals::Totals(const Answer &answer) {
  for (auto [kernel, roofline] :
       llvm::zip_equal(answer.function.kernels, answer.rooflines)) {
    if (answer.mode == Mode::Eng)
      addSimulation(kernel.timing);
    else
      addBound(kernel, roofline);
  }
  if (answer.mode == Mode::Theo)
    workCycles = {(*this)[Lane::Cube] * answer.clockMHz,
                  (*this)[Lane::Vec] * answer.clockMHz};
}

const report::Kernel *Answer::findMainKernel() const {
  auto main = llvm::max_element(
      function.kernels, [](const report::Kernel &a, const report::Kernel &b) {
        return std::pair(a.timing.macs, a.timing.totalUs) <
               std::pair(b.timing.macs, b.timing.totalUs);
      });
  return main == function.kernels.end() ? nullptr : &*main;
}

static void writeTiling(OStream &json, const Tiling &tiling) {
  for (const auto &[key, value] : tiling)
    json.attribute(toUTF8(key), value);
}

static void writeParameters(OStream &json, const Answer &answer) {
  Totals totals(answer);
  double latency = answer.getLatencyUs();
  json.attribute("op_name", answer.op);
  json.attribute("soc", toUTF8(answer.soc));
  writeNumber(json, "latency", latency);
  writeNumber(json, "kernel_body_latency", latency - totals.launchUs);
  writeNumber(json, "kernel_launch_overhead", totals.launchUs);
  json.attributeObject("component_latency", [&] {
    for (auto [lane, us] : llvm::enumerate(ArrayRef(totals.laneUs).drop_back()))
      writeNumber(json, getName(static_cast<Lane>(lane)), us);
  });
  auto writeShare = [&](StringRef key, double part, double whole) {
    writeNumber(json, key, whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0);
  };
  writeShare("l2_hit_rate", totals.hitBytes, totals.readBytes);
  writeShare("cube_utilization_rate", totals[Lane::Cube],
             latency - totals.launchUs);
  writeShare("vec_utilization_rate", totals[Lane::Vec],
             latency - totals.launchUs);
  json.attributeObject("mem_volume", [&] {
    for (const auto &[path, bytes] : totals.bytes)
      writeNumber(json, path, std::round(bytes));
  });
  json.attributeObject("compute_workload", [&] {
    writeNumber(json, "CUBE", totals.workCycles[0]);
    writeNumber(json, "VEC", totals.workCycles[1]);
  });
  ArrayRef<report::Kernel> kernels = answer.function.kernels;
  if (const auto *found = llvm::find_if(
          kernels,
          [](const report::Kernel &kernel) { return kernel.collective; });
      found != kernels.end()) {
    json.attribute("topology", toUTF8(answer.topology));
    report::writeCollective(json, *found->collective);
  }
  json.attributeObject("tiling_info", [&] {
    if (const report::Kernel *main = answer.findMainKernel();
        main && answer.mode == Mode::Eng)
      report::writeTiling(json, *main);
  });
  if (answer.mode == Mode::Eng && answer.findMainKernel())
    report::writeLibraryTilings(json, *answer.findMainKernel());
  llvm::SetVector<StringRef> vendorKinds;
  for (const report::Kernel &kernel : kernels)
    if (!kernel.vendorKind.empty() && answer.mode == Mode::Eng)
      vendorKinds.insert(kernel.vendorKind);
  if (!vendorKinds.empty())
    json.attribute("vendor_kinds", llvm::json::Array(vendorKinds));
  if (answer.mode != Mode::Eng || kernels.size() < 2)
    return;
  json.attributeArray("kernels", [&] {
    for (const report::Kernel &kernel : kernels)
      json.object([&] {
        json.attribute("kind", kernel.kind);
        writeNumber(json, "latency", kernel.timing.totalUs);
      });
  });
}

static void writeAnswer(OStream &json, const Answer &answer) {
  if (answer.error.empty())
    writeParameters(json, answer);
  else
    json.attribute("error", toUTF8(answer.error));
  if (!answer.candidates.empty())
    json.attributeArray("tuning_candidates", [&] {
      for (const Answer::Candidate &candidate : answer.candidates)
        json.object([&] {
          json.attributeObject("tiling",
                               [&] { writeTiling(json, candidate.tiling); });
          if (candidate.error.empty())
            writeNumber(json, "latency", candidate.us);
          else
            json.attribute("error", toUTF8(candidate.error));
        });
    });
  auto texts = llvm::to_vector(
      llvm::concat<const std::string>(answer.warnings, answer.guesses));
  if (!texts.empty())
    json.attribute("warnings",
                   llvm::json::Array(llvm::map_range(texts, toUTF8)));
  if (!answer.notes.empty())
    json.attribute("notes",
                   llvm::json::Array(llvm::map_range(answer.notes, toUTF8)));
  json.attribute("format", kFormatVersion);
}

void writeAnswers(ArrayRef<Answer> answers, raw_ostream &os) {
  OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    for (auto [index, answer] : llvm::enumerate(answers))
      json.attributeObject("OP_" + std::to_string(index),
                           [&] { writeAnswer(json, answer); });
  });
  os << '\n';
}

} // namespace mlir::ascend::request
