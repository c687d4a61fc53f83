// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes sizings as tables for people.

#include "SizingTable.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::llm {

using llvm::formatv;
using report::describeBytes;
using report::Row;

static std::string toMilliseconds(double us) {
  return formatv("{0:f2}", us / 1e3);
}

std::string describe(const Model &model) {
  return formatv("{0}, {1} layers in {2}", model.architecture,
                 model.layers.size(), getName(model.element));
}

static std::string describeLength(std::optional<int64_t> tokens) {
  return tokens ? std::to_string(*tokens) : "-";
}

std::vector<Row> tabulate(llvm::ArrayRef<Sizing> sizings) {
  const Deployment &any = sizings.front().deployment;
  std::vector<Row> rows = {{"soc", "quant", "kv", "tp", "dp", "ep", "batch"}};
  if (any.prompt)
    llvm::append_values(rows[0], "prompt", "prefill ms", "best");
  if (any.context)
    llvm::append_values(rows[0], "context", "decode ms", "best");
  llvm::append_values(rows[0], "tokens/s/card", "memory", "fits", "max batch");
  for (const Sizing &sizing : sizings) {
    const Deployment &on = sizing.deployment;
    Row &row = rows.emplace_back(
        Row{sizing.chip.name,
            kQuantizationNames[llvm::to_underlying(on.quantization)].str(),
            on.hasInt8Cache ? "int8" : "auto"});
    for (int64_t count : {on.tp, on.dp, on.ep, on.batch})
      row.push_back(std::to_string(count));
    for (Phase phase : {Phase::Prefill, Phase::Decode}) {
      if (!on.has(phase))
        continue;
      row.push_back(
          describeLength(phase == Phase::Prefill ? on.prompt : on.context));
      for (Kernels kernels : {Kernels::Vendor, Kernels::Best}) {
        const Step *step = sizing.find(phase, kernels);
        row.push_back(step ? toMilliseconds(step->getTotalUs()) : "error");
      }
    }
    const Step *last = sizing.find(on.context ? Phase::Decode : Phase::Prefill,
                                   Kernels::Vendor);
    if (!last)
      continue;
    Memory memory = sizing.getMemory();
    llvm::append_values(
        row,
        formatv("{0:f1}", sizing.getTokensPerSecond(*last) / on.getCards())
            .str(),
        describeBytes(memory.weightBytes + memory.cacheBytes +
                      memory.workspaceBytes),
        memory.fits ? "yes" : "no", std::to_string(memory.maxBatch));
  }
  return rows;
}

/// The kinds that matter, slowest first, and the rest as "other".
static void addKinds(const Sizing &sizing, std::vector<Row> &rows) {
  constexpr double leastShare = 0.01;
  std::map<std::string, std::vector<double>> kinds;
  std::map<std::string, double> shares;
  for (auto [column, step] : llvm::enumerate(sizing.steps)) {
    for (const auto &[kind, us] : step.getTimeByKind()) {
      kinds[kind].resize(sizing.steps.size());
      kinds[kind][column] = us;
      shares[kind] = std::max(shares[kind], us / step.getTotalUs());
    }
  }
  auto names = llvm::to_vector(llvm::make_first_range(kinds));
  llvm::stable_sort(names, [&](const std::string &a, const std::string &b) {
    return shares[a] > shares[b];
  });
  std::vector<double> rest(sizing.steps.size());
  auto addRow = [&](const std::string &name, llvm::ArrayRef<double> times) {
    llvm::append_range(rows.emplace_back(Row{"  " + name}),
                       llvm::map_range(times, toMilliseconds));
  };
  for (const std::string &name : names) {
    if (shares[name] >= leastShare && name != Step::kOtherKind)
      addRow(name, kinds[name]);
    else
      llvm::transform(
          llvm::zip_equal(rest, kinds[name]), rest.begin(),
          [](auto both) { return std::get<0>(both) + std::get<1>(both); });
  }
  addRow(Step::kOtherKind.str(), rest);
}

static void writeSteps(const Sizing &sizing, llvm::raw_ostream &os) {
  std::vector<Row> rows;
  auto addRow = [&](const char *name, auto getCell) {
    llvm::append_range(rows.emplace_back(Row{name}),
                       llvm::map_range(sizing.steps, getCell));
  };
  addRow("", [](const Step &step) {
    return kPhaseNames[llvm::to_underlying(step.phase)].str();
  });
  addRow("ms", [](const Step &step) {
    return kKernelsNames[llvm::to_underlying(step.kernels)].str();
  });
  addRow("total",
         [](const Step &step) { return toMilliseconds(step.getTotalUs()); });
  addKinds(sizing, rows);
  if (sizing.deployment.getRanks() > 1) {
    addRow("  communication, exposed", [](const Step &step) {
      return toMilliseconds(step.getExposedUs());
    });
    addRow("communication, hidden", [](const Step &step) {
      return toMilliseconds(step.getFunction().hiddenUs);
    });
  }
  addRow("tokens/s", [&](const Step &step) {
    return formatv("{0:f1}", sizing.getTokensPerSecond(step)).str();
  });
  addRow("typical error", [](const Step &step) {
    return formatv("{0:p0}", step.getFunction().getTypicalError().value_or(0))
        .str();
  });
  addRow("never checked on a board", [](const Step &step) {
    return formatv("{0:p0}", step.getFunction().getUnvalidatedShare()).str();
  });
  report::writeColumns(rows, "<>>>>", os);
}

static void writeOne(const Model &model, const Sizing &sizing,
                     llvm::raw_ostream &os) {
  const Deployment &on = sizing.deployment;
  os << formatv("{0}, on {1} x {2}: tp {3}, dp {4}, ep {5}, quant {6}{7}\n",
                describe(model), on.getCards(),
                report::toPrintable(sizing.chip.name), on.tp, on.dp, on.ep,
                kQuantizationNames[llvm::to_underlying(on.quantization)],
                on.hasInt8Cache ? ", int8 cache" : "")
     << formatv("batch {0}, prompt {1}, context {2}, {3} sampling\n", on.batch,
                describeLength(on.prompt), describeLength(on.context),
                kSamplingNames[llvm::to_underlying(on.sampling)]);
  writeSteps(sizing, os);
  Memory memory = sizing.getMemory();
  os << formatv("memory of a card: {0} of weights, {1} of cache, {2} of "
                "workspace\n",
                describeBytes(memory.weightBytes),
                describeBytes(memory.cacheBytes),
                describeBytes(memory.workspaceBytes))
     << formatv("it {0} {1}; the largest batch that fits is {2}\n",
                memory.fits ? "fits in" : "does NOT fit in",
                describeBytes(sizing.chip.memory.bytes), memory.maxBatch);
}

void writeTable(const Model &model, llvm::ArrayRef<Sizing> sizings,
                llvm::raw_ostream &os) {
  if (sizings.size() == 1) {
    writeOne(model, sizings.front(), os);
  } else {
    os << describe(model) << "; times are the vendor's, and then the best\n";
    std::vector<report::Row> rows = tabulate(sizings);
    report::writeColumns(rows, "<<<" + std::string(rows[0].size() - 3, '>'),
                         os);
  }
  os << kHostNote << '\n';
}

} // namespace mlir::ascend::llm
