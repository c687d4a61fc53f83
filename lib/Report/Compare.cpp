// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Pairs up the functions and kernels of two reports, and writes their figures
// side by side.

#include "Compare.h"
#include "Columns.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "ascend/Report/Report.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

namespace mlir::ascend::report {

namespace json = llvm::json;

/// Of a function with more kernels, the table shows so many groups.
static constexpr size_t kMostListed = 10;

namespace {
/// A function or a kernel, as far as it is compared. Figures are those of all
/// its launches.
struct Entry {
  std::string name, location, shapes, types;
  std::vector<std::string> ops;
  double us = 0, macs = 0, count = 1;
  bool isPartial = false;
  std::map<std::string, double> pipes, bytes;
  std::vector<Entry> kernels;
};

struct Side {
  std::string soc;
  std::vector<Entry> functions;
  /// A report of an earlier release has none.
  std::map<std::string, std::string> options;
};

/// One of the two is null where the other has no counterpart.
using Pair = std::array<const Entry *, 2>;

/// Paired kernels that are equal on the side that has them first.
struct Change {
  std::string name, shapes, types;
  std::array<double, 2> counts = {}, us = {};
};

bool fromJSON(const json::Value &value, Entry &entry, json::Path path) {
  json::ObjectMapper object(value, path);
  double &count = entry.count;
  if (!object || !object.map("name", entry.name) ||
      !object.map("pipeline_us", entry.us) ||
      !object.mapOptional("location", entry.location) ||
      !object.mapOptional("ops", entry.ops) ||
      !object.mapOptional("shapes", entry.shapes) ||
      !object.mapOptional("types", entry.types) ||
      !object.mapOptional("count", count) ||
      !object.mapOptional("macs", entry.macs) ||
      !object.mapOptional("partial", entry.isPartial) ||
      !object.mapOptional("pipes_us", entry.pipes) ||
      !object.mapOptional("bytes", entry.bytes) ||
      !object.mapOptional("kernels", entry.kernels))
    return false;
  auto isSound = [](double figure) { return figure >= 0 && figure <= 1e100; };
  if (!isSound(count) || !isSound(entry.us) ||
      !llvm::all_of(llvm::make_second_range(entry.pipes), isSound) ||
      !llvm::all_of(llvm::make_second_range(entry.bytes), isSound) ||
      llvm::any_of(entry.kernels, [](const Entry &kernel) {
        return !kernel.kernels.empty();
      })) {
    path.report(
        "expected figures from 0 to 1e100, and no kernels inside a kernel");
    return false;
  }
  entry.us *= count;
  for (auto figures : {&Entry::pipes, &Entry::bytes}) {
    for (auto &[key, figure] : entry.*figures)
      figure *= count;
    for (const Entry &kernel : entry.kernels)
      for (const auto &[key, figure] : kernel.*figures)
        (entry.*figures)[key] += figure;
  }
  return true;
}
} // namespace

static llvm::Expected<Side> read(ReportFile file) {
  llvm::Expected<json::Value> parsed = parseJson(file.text, file.name);
  if (!parsed)
    return parsed.takeError();
  const json::Object *root = parsed->getAsObject();
  if (!root || root->getInteger("format") != Report::kFormatVersion ||
      !root->get("functions"))
    return makeError("{0} is not a report of format {1}; write one with "
                     "--estimate-latency=report=FILE, or take report.json from "
                     "a profile's folder",
                     file.name, Report::kFormatVersion);
  Side side;
  json::Path::Root path("the report");
  json::ObjectMapper object(*parsed, path);
  if (!object.map("soc", side.soc) ||
      !object.map("functions", side.functions) ||
      !object.mapOptional("options", side.options))
    return makeError("{0}: {1}", file.name, llvm::toString(path.getError()));
  return side;
}

using Key = std::string (*)(const Entry &);

/// Pairs entries with equal keys in their order, by one key after the other. An
/// empty key matches nothing.
static std::vector<Pair> match(llvm::ArrayRef<Entry> before,
                               llvm::ArrayRef<Entry> after,
                               llvm::ArrayRef<Key> keys) {
  std::vector<Pair> pairs;
  for (const Entry &entry : before)
    pairs.push_back({&entry, nullptr});
  std::vector<bool> isTaken(after.size());
  for (Key getKey : keys) {
    std::map<std::string, std::deque<size_t>> free;
    for (auto [index, entry] : llvm::enumerate(after))
      if (!isTaken[index] && !getKey(entry).empty())
        free[getKey(entry)].push_back(index);
    for (Pair &pair : pairs) {
      std::deque<size_t> &equals = free[getKey(*pair[0])];
      if (pair[1] || equals.empty())
        continue;
      pair[1] = &after[equals.front()];
      isTaken[equals.front()] = true;
      equals.pop_front();
    }
  }
  for (auto [index, entry] : llvm::enumerate(after))
    if (!isTaken[index])
      pairs.push_back({nullptr, &entry});
  return pairs;
}

static std::string getPlace(const Entry &entry) {
  return entry.location == "unknown" ? "" : entry.location;
}
/// The Vector work that is split off a product may list the same ops.
static std::string getOps(const Entry &entry) {
  return llvm::join(entry.ops, " ") +
         (entry.macs > 0 && !entry.ops.empty() ? " on Cube" : "");
}
static std::string getProduct(const Entry &entry) {
  return entry.macs > 0 ? std::to_string(entry.macs) : "";
}
static std::string getOwnName(const Entry &entry) { return entry.name; }

template <Key getRest>
static std::string getPlaceAnd(const Entry &entry) {
  return getPlace(entry).empty() ? "" : getPlace(entry) + " " + getRest(entry);
}

/// Kernels are numbered anew when fusion changes, so their names come last.
static std::vector<Pair> matchKernels(Pair functions) {
  auto get = [&](size_t side) {
    return functions[side] ? llvm::ArrayRef(functions[side]->kernels)
                           : llvm::ArrayRef<Entry>();
  };
  return match(get(0), get(1),
               {getPlaceAnd<getOps>, getPlaceAnd<getProduct>, getOps,
                getProduct, getOwnName});
}

/// Those that moved most come first.
static std::vector<Change> findChanges(llvm::ArrayRef<Pair> kernels) {
  std::map<std::string, Change> groups;
  for (Pair pair : kernels) {
    const Entry &first = *pair[!pair[0]];
    std::string name = getStem(first.name).str();
    Change &change =
        groups
            .try_emplace(llvm::join_items(';', name, first.shapes, first.types,
                                          first.macs > 0 ? getProduct(first)
                                                         : getOps(first)),
                         Change{name, first.shapes, first.types})
            .first->second;
    for (auto [entry, count, us] :
         llvm::zip_equal(pair, change.counts, change.us)) {
      count += entry ? entry->count : 0;
      us += entry ? entry->us : 0;
    }
  }
  std::vector<Change> changes;
  llvm::append_range(changes, llvm::make_second_range(groups));
  llvm::stable_sort(changes, [](const Change &a, const Change &b) {
    return std::abs(a.us[1] - a.us[0]) > std::abs(b.us[1] - b.us[0]);
  });
  return changes;
}

/// The figures that either side has, without those that are zero on both.
static std::map<std::string, std::array<double, 2>>
join(Pair pair, std::map<std::string, double> Entry::*figures) {
  std::map<std::string, std::array<double, 2>> joined;
  for (auto [side, entry] : llvm::enumerate(pair))
    for (const auto &[key, figure] :
         entry ? entry->*figures : std::map<std::string, double>())
      if (figure != 0)
        joined[key][side] = figure;
  return joined;
}

static void writePair(json::OStream &out, Pair pair) {
  for (auto [key, entry] :
       llvm::zip_equal(std::array{"before", "after"}, pair)) {
    if (!entry) {
      out.attribute(key, nullptr);
      continue;
    }
    out.attributeObject(key, [&] {
      out.attribute("name", entry->name);
      writeNumber(out, "pipeline_us", entry->us);
      if (entry->isPartial)
        out.attribute("partial", true);
      for (auto [name, figures] :
           {std::pair("pipes_us", &entry->pipes), {"bytes", &entry->bytes}})
        out.attributeObject(name, [&] {
          for (const auto &[part, figure] : *figures)
            writeNumber(out, part, figure);
        });
    });
  }
  writeNumber(out, "change_us",
              (pair[1] ? pair[1]->us : 0) - (pair[0] ? pair[0]->us : 0));
}

static void writeChange(json::OStream &out, const Change &change) {
  out.attribute("name", change.name);
  out.attribute("shapes", change.shapes);
  out.attribute("types", change.types);
  for (auto [key, count, us] :
       llvm::zip_equal(std::array{"before", "after"}, change.counts, change.us))
    out.attributeObject(key, [&] {
      writeNumber(out, "count", count);
      writeNumber(out, "pipeline_us", us);
    });
  writeNumber(out, "change_us", change.us[1] - change.us[0]);
}

static void writeAsJson(const Side &before, const Side &after,
                        llvm::ArrayRef<Pair> functions, llvm::raw_ostream &os) {
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("format", 1);
    out.attribute("soc",
                  json::Object{{"before", before.soc}, {"after", after.soc}});
    out.attributeArray("functions", [&] {
      for (Pair function : functions)
        out.object([&] {
          writePair(out, function);
          std::vector<Pair> kernels = matchKernels(function);
          out.attributeArray("groups", [&] {
            for (const Change &change : findChanges(kernels))
              out.object([&] { writeChange(out, change); });
          });
          out.attributeArray("kernels", [&] {
            for (Pair kernel : kernels)
              out.object([&] { writePair(out, kernel); });
          });
        });
    });
  });
  os << '\n';
}

static std::string getLabel(Pair pair) {
  return toPrintable(pair[0] && pair[1] && pair[0]->name != pair[1]->name
                         ? pair[0]->name + " / " + pair[1]->name
                         : pair[!pair[0]]->name);
}

static void writeRows(const std::string &label, Pair pair,
                      llvm::raw_ostream &os) {
  constexpr size_t labelWidth = 28;
  auto writeRow = [&](const std::string &name, std::array<double, 2> figures,
                      const char *format) {
    auto getCell = [&](size_t side) {
      return pair[side] ? llvm::formatv(format, figures[side]).str() : "-";
    };
    double change = figures[1] / figures[0] - 1;
    os << llvm::formatv(
        "  {0} {1,14} {2,14} {3,8}\n", llvm::left_justify(name, labelWidth),
        getCell(0), getCell(1),
        !pair[1] ? "gone"
        : figures[0] == 0
            ? (figures[1] == 0 ? "" : "new")
            : llvm::formatv("{0}{1:p1}", change >= 0 ? "+" : "", change).str());
  };
  writeRow(label + ", us",
           {pair[0] ? pair[0]->us : 0, pair[1] ? pair[1]->us : 0}, "{0:f2}");
  for (const auto &[pipe, figures] : join(pair, &Entry::pipes))
    writeRow("  " + toPrintable(pipe) + ", us", figures, "{0:f2}");
  for (const auto &[path, figures] : join(pair, &Entry::bytes))
    if (figures[0] != figures[1])
      writeRow("  " + toPrintable(path) + ", bytes", figures, "{0:f0}");
}

static void writeKernels(std::vector<Pair> kernels, llvm::raw_ostream &os) {
  auto getMove = [](Pair pair) {
    return std::abs((pair[1] ? pair[1]->us : 0) - (pair[0] ? pair[0]->us : 0));
  };
  llvm::stable_sort(kernels,
                    [&](Pair a, Pair b) { return getMove(a) > getMove(b); });
  for (Pair kernel : kernels)
    writeRows(getLabel(kernel), kernel, os);
}

static void writeChanges(llvm::ArrayRef<Change> changes,
                         llvm::raw_ostream &os) {
  std::vector<Row> rows = {{"moved most", "count", "before us", "after us",
                            "change us", "types", "shapes"}};
  auto addRow = [&](const Change &change) {
    rows.push_back(
        {change.name,
         llvm::formatv(change.counts[0] == change.counts[1] ? "{1:f0}"
                                                            : "{0:f0} / {1:f0}",
                       change.counts[0], change.counts[1]),
         llvm::formatv("{0:f2}", change.us[0]),
         llvm::formatv("{0:f2}", change.us[1]),
         llvm::formatv("{0}",
                       llvm::format("%+.2f", change.us[1] - change.us[0])),
         change.types, change.shapes});
  };
  llvm::for_each(changes.take_front(kMostListed), addRow);
  if (changes.size() > kMostListed) {
    Change rest{llvm::formatv("{0} more", changes.size() - kMostListed)};
    for (const Change &change : changes.drop_front(kMostListed)) {
      for (size_t side : {0, 1}) {
        rest.counts[side] += change.counts[side];
        rest.us[side] += change.us[side];
      }
    }
    addRow(rest);
  }
  writeColumns(rows, "<" + std::string(4, '>') + "<<", os);
}

static void writeOptions(const Side &before, const Side &after,
                         llvm::raw_ostream &os) {
  if (before.options.empty() || after.options.empty())
    return;
  std::map<std::string, std::array<std::string, 2>> options;
  for (auto [side, own] : llvm::enumerate(std::array{&before, &after}))
    for (const auto &[name, value] : own->options)
      options[name][side] = value;
  for (const auto &[name, values] : options)
    if (values[0] != values[1])
      os << toPrintable(llvm::formatv("{0} was '{1}', and is '{2}'", name,
                                      values[0], values[1]))
         << '\n';
}

static void writeAsTable(const Side &before, const Side &after,
                         llvm::ArrayRef<Pair> functions,
                         llvm::raw_ostream &os) {
  for (Pair function : functions) {
    os << llvm::formatv("{0} {1,14} {2,14} {3,8}\n",
                        llvm::left_justify("@" + getLabel(function), 30),
                        toPrintable(before.soc), toPrintable(after.soc),
                        "change");
    writeRows("total", function, os);
    std::vector<Pair> kernels = matchKernels(function);
    if (kernels.size() > kMostListed)
      writeChanges(findChanges(kernels), os);
    else if (kernels.size() > 1)
      writeKernels(std::move(kernels), os);
    if (llvm::any_of(function, [](const Entry *entry) {
          return entry && entry->isPartial;
        }))
      os << "  a total is partial: its report lists ops that are not "
            "modelled\n";
  }
  writeOptions(before, after, os);
}

llvm::Error compareReports(ReportFile beforeFile, ReportFile afterFile,
                           bool asJson, llvm::raw_ostream &os) {
  Side before, after;
  if (llvm::Error error = read(beforeFile).moveInto(before))
    return error;
  if (llvm::Error error = read(afterFile).moveInto(after))
    return error;
  std::vector<Pair> functions =
      match(before.functions, after.functions, {getOwnName});
  if (before.functions.size() == 1 && after.functions.size() == 1)
    functions = {{before.functions.data(), after.functions.data()}};
  (asJson ? writeAsJson : writeAsTable)(before, after, functions, os);
  return llvm::Error::success();
}

} // namespace mlir::ascend::report
