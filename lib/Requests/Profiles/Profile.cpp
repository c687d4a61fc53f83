// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the rows of a profile into requests.

#include "Profile.h"
#include "Csv.h"
#include "Sequence.h"
#include "Support/Spelling.h"

namespace mlir::ascend::request {

namespace json = llvm::json;

namespace {
enum Column : uint8_t {
  Name,
  Kind,
  Core,
  Duration,
  InputShapes,
  InputTypes,
  InputFormats,
  OutputShapes,
  OutputTypes,
  OutputFormats,
  HF32,
  Stream,
  Start,
  CubeTime,
  VectorTime,
  /// One for each lane follows, and a second for the scalar one.
  FirstPipe
};

/// The names that the profiler's versions give each column.
constexpr StringLiteral kColumnNames[] = {"name|opname",
                                          "type|optype",
                                          "acceleratorcore|tasktype",
                                          "duration(us)|taskduration(us)",
                                          "inputshapes",
                                          "inputdatatypes",
                                          "inputformats",
                                          "outputshapes",
                                          "outputdatatypes",
                                          "outputformats",
                                          "hf32eligible",
                                          "streamid",
                                          "starttime(us)|taskstarttime(us)",
                                          "aicoretime(us)",
                                          "aivtime(us)",
                                          "aicmactime(us)",
                                          "aicmte1time(us)",
                                          "aicmte2time(us)",
                                          "aicfixpipetime(us)",
                                          "aivvectime(us)",
                                          "aivmte2time(us)",
                                          "aivmte3time(us)",
                                          "aicscalartime(us)",
                                          "aivscalartime(us)"};

class ProfileReader {
public:
  ProfileReader(StringRef path, int64_t kvLength, int64_t ranks)
      : path(path), kvLength(kvLength), ranks(ranks) {}
  llvm::Expected<Profile> read(StringRef text);

private:
  bool findHeader(StringRef text);
  /// Empty where the column or its value is missing.
  StringRef get(const CsvRow &row, unsigned column) const;
  std::optional<double> getNumber(const CsvRow &row, unsigned column) const;
  json::Object makeRequest(const CsvRow &row) const;
  void addRow(const CsvRow &row);
  void addKernel(const CsvRow &row, double us);

  StringRef path;
  int64_t kvLength, ranks;
  char separator = ',';
  size_t headerLine = 0;
  std::array<size_t, std::size(kColumnNames)> positions = {};
  Profile profile;
  llvm::StringMap<size_t> kernelOfKey;
  double repeatedUs = 0;
  std::vector<Launch> launches;
};
} // namespace

/// The header is the first row, under any title, that names a type and a
/// duration.
bool ProfileReader::findHeader(StringRef text) {
  constexpr size_t mostTitleLines = 20;
  for (char tried : {',', ';', '\t', '|'}) {
    forEachCsvRow(text, tried, [&](const CsvRow &row) {
      positions.fill(SIZE_MAX);
      for (auto [position, cell] : llvm::enumerate(row.cells)) {
        std::string name = StringRef(cell).lower();
        std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
        for (auto [found, names] : llvm::zip_equal(positions, kColumnNames))
          if (found == SIZE_MAX &&
              llvm::is_contained(llvm::split(names, '|'), name))
            found = position;
      }
      if (positions[Kind] != SIZE_MAX && positions[Duration] != SIZE_MAX)
        std::tie(headerLine, separator) = std::pair(row.line, tried);
      return !headerLine && row.line < mostTitleLines;
    });
    if (headerLine)
      return true;
  }
  return false;
}

StringRef ProfileReader::get(const CsvRow &row, unsigned column) const {
  StringRef cell = positions[column] < row.cells.size()
                       ? StringRef(row.cells[positions[column]])
                       : "";
  return cell.equals_insensitive("N/A") || cell.equals_insensitive("NA") ? ""
                                                                         : cell;
}

std::optional<double> ProfileReader::getNumber(const CsvRow &row,
                                               unsigned column) const {
  std::string text = get(row, column).str();
  std::erase_if(
      text, [](unsigned char c) { return c == ' ' || c == '\'' || c >= 0x80; });
  // The later of a point and a comma is the decimal mark. A lone comma is one
  // unless the file's own separator says that the spreadsheet writes points.
  size_t point = text.rfind('.'), comma = text.rfind(',');
  bool hasDecimalComma = comma != std::string::npos &&
                         (point != std::string::npos
                              ? comma > point
                              : separator != ',' || text.size() - comma != 4);
  std::erase(text, hasDecimalComma ? '.' : ',');
  llvm::replace(text, ',', '.');
  double value = 0;
  // A start counts from 1970.
  if (StringRef(text).getAsDouble(value) ||
      !(value >= 0 && value < (column == Start ? 1e18 : 1e15)))
    return std::nullopt;
  return value;
}

json::Object ProfileReader::makeRequest(const CsvRow &row) const {
  json::Object request{{"op_name", get(row, Kind).str()}},
      extra{{"from_profile", true}};
  for (const auto &[side, first] :
       {std::pair<std::string, unsigned>("input", InputShapes),
        {"output", OutputShapes}}) {
    SmallVector<StringRef> shapes, types, formats;
    get(row, first).trim('"').split(shapes, ';');
    get(row, first + 1).split(types, ';', -1, /*KeepEmpty=*/false);
    get(row, first + 2).split(formats, ';');
    if (types.empty() && first == InputShapes)
      return {};
    // Optional operands that are left out are listed too.
    while (!types.empty() && types.back().ends_with_insensitive("UNDEFINED"))
      types.pop_back();
    shapes.resize(types.size());
    formats.resize(types.size());
    json::Array sizes, precisions, layouts;
    for (auto [shape, type, format] : llvm::zip_equal(shapes, types, formats)) {
      json::Array dims;
      for (StringRef size : llvm::split(shape, ','))
        if (int64_t number = 0; !size.trim().empty())
          dims.push_back(size.trim().getAsInteger(10, number)
                             ? json::Value(size.str())
                             : number);
      // An empty tensor is an operand that is left out too.
      bool isEmpty = llvm::is_contained(dims, json::Value(0)) && !sizes.empty();
      sizes.push_back(isEmpty ? json::Array() : std::move(dims));
      precisions.push_back(isEmpty ? "UNDEFINED" : type.trim().str());
      layouts.push_back(format.trim().empty() ? "ND" : format.trim().str());
    }
    request[side + "_shapes"] = std::move(sizes);
    request[side + "_precision"] = std::move(precisions);
    extra[side + "_formats"] = std::move(layouts);
  }
  if (get(row, HF32).equals_insensitive("YES"))
    extra["hf32"] = true;
  if (kvLength && get(row, Kind).contains_insensitive("Attention"))
    extra["kv_len"] = kvLength;
  request["extra_param"] = std::move(extra);
  return request;
}

void ProfileReader::addKernel(const CsvRow &row, double us) {
  std::string key = get(row, Kind).str();
  for (unsigned column = InputShapes; column <= HF32; ++column)
    key += '\n' + get(row, column).str();
  auto [entry, isNew] =
      kernelOfKey.try_emplace(StringRef(key).lower(), profile.kernels.size());
  if (isNew) {
    ProfiledKernel &kernel = profile.kernels.emplace_back(ProfiledKernel{
        get(row, Kind).str(), get(row, InputShapes).trim('"').rtrim(';').str(),
        get(row, OutputShapes).trim('"').rtrim(';').str(), row.line});
    kernel.request = makeRequest(row);
    if (kernel.request.empty())
      kernel.reason = "the profile has no shapes for it";
    else if (get(row, Core).equals_insensitive("AI_CPU"))
      kernel.reason = "it runs on the AI CPU";
  }
  ProfiledKernel &kernel = profile.kernels[entry->second];
  kernel.durationsUs.push_back(us);
  launches.back().kernel = entry->second;
  std::array<std::optional<double>, sim::kNumLanes> pipes;
  for (unsigned column = FirstPipe; column < positions.size(); ++column) {
    auto &busy = pipes[std::min(column - FirstPipe, sim::kNumLanes - 1)];
    busy = std::max(busy, getNumber(row, column));
  }
  for (auto [lane, busy] : llvm::enumerate(pipes)) {
    if (!busy)
      continue;
    if (!kernel.pipesUs)
      kernel.pipesUs.emplace();
    (*kernel.pipesUs)[lane] += *busy;
  }
}

void ProfileReader::addRow(const CsvRow &row) {
  std::optional<double> us = getNumber(row, Duration);
  StringRef type = get(row, Kind), core = get(row, Core);
  if (!us || type.empty() || row.hasOpenQuote) {
    ++profile.unreadableRows;
    profile.warnings.push_back(llvm::formatv(
        "{0}:{1}: the row is left out, since {2}", path, row.line,
        row.hasOpenQuote ? "a quote in it is never closed"
        : type.empty()   ? "it has no type"
                         : "its duration, '" + get(row, Duration).str() +
                               "', is not a time"));
    return;
  }
  ++profile.rows;
  bool usesCores = !core.equals_insensitive("AI_CPU") &&
                   !type.ends_with_insensitive("AicpuKernel");
  launches.push_back(
      {.stream = usesCores ? get(row, Stream).str() : "",
       .startUs = getNumber(row, Start),
       .us = *us,
       .coreUs = std::max(getNumber(row, CubeTime), getNumber(row, VectorTime))
                     .value_or(0)});
  // A collective has a row of its own, and one for the kernel that carries it
  // out.
  if (get(row, Name).equals_insensitive("AivKernel") ||
      type.ends_with_insensitive("AicpuKernel")) {
    ++profile.repeatedRows;
    repeatedUs += *us;
  } else if (core.equals_insensitive("COMMUNICATION") ||
             core.equals_insensitive("HCCL") ||
             type.starts_with_insensitive("hcom")) {
    ++profile.communicationRows;
    profile.communicationUs += *us;
    launches.back().collective = type;
  } else {
    addKernel(row, *us);
  }
}

llvm::Expected<Profile> ProfileReader::read(StringRef text) {
  if (!findHeader(text))
    return makeError(
        "{0}: it is neither JSON, which starts with [ or {{, nor a profile, "
        "which has the columns "
        "'Type' and 'Duration(us)', or 'OP Type' and 'Task Duration(us)'",
        path);
  if (positions[InputShapes] == SIZE_MAX || positions[InputTypes] == SIZE_MAX)
    return makeError("{0}:{1}: the columns 'Input Shapes' and 'Input Data "
                     "Types' are missing; profile again at level 1 or above",
                     path, headerLine);
  forEachCsvRow(text, separator, [&](const CsvRow &row) {
    if (row.line > headerLine)
      addRow(row);
    return true;
  });
  if (!profile.rows)
    return makeError(
        "{0}: it has no row with a type and a duration under its header", path);
  if (!profile.communicationRows) {
    profile.communicationRows = std::exchange(profile.repeatedRows, 0);
    profile.communicationUs = repeatedUs;
  }
  readSequence(profile, std::move(launches), ranks);
  return std::move(profile);
}

llvm::Expected<Profile> parseProfile(StringRef text, StringRef path,
                                     int64_t kvLength, int64_t ranks) {
  return ProfileReader(path, kvLength, ranks).read(text);
}

} // namespace mlir::ascend::request
