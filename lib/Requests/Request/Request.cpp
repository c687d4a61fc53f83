// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the keys that all requests share.

#include "Request.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

static constexpr size_t kMaxRank = 8, kMaxOperands = 256, kMaxCandidates = 4096;

std::string describe(ArrayRef<int64_t> shape) {
  return llvm::formatv("[{0:$[, ]}]",
                       llvm::make_range(shape.begin(), shape.end()));
}

bool checkSize(ArrayRef<int64_t> shape, const Twine &field,
               Problems &problems) {
  double elements = 1;
  for (int64_t size : shape)
    elements *= size;
  if (elements > kMaxElements)
    problems.fail(field,
                  "{0} has {1:e1} elements, which overflows the limit of 2^40",
                  describe(shape), elements);
  return elements <= kMaxElements;
}

int64_t Operand::countElements() const { return computeProduct(shape); }

static Type readType(const Field &field, Builder &types) {
  // Unsigned integers take the time of signed ones.
  const std::pair<StringRef, Type> known[] = {
      {"FLOAT FLOAT32 FP32 F32", types.getF32Type()},
      {"FLOAT16 FP16 F16 HALF", types.getF16Type()},
      {"BF16 BFLOAT16", types.getBF16Type()},
      {"DOUBLE FLOAT64", types.getF64Type()},
      {"FLOAT8_E4M3FN FLOAT8_E4M3 FLOAT8 FP8",
       types.getType<Float8E4M3FNType>()},
      {"FLOAT8_E5M2", types.getType<Float8E5M2Type>()},
      {"BOOL", types.getI1Type()},
      {"INT4", types.getI4Type()},
      {"INT8 UINT8", types.getI8Type()},
      {"INT16 UINT16", types.getI16Type()},
      {"INT32 UINT32", types.getI32Type()},
      {"INT64 UINT64", types.getI64Type()},
      {"UNDEFINED", Type()}};
  std::string text = field.getText();
  StringRef name = text;
  name.consume_front_insensitive("DT_");
  std::vector<std::string> names;
  for (auto [spellings, type] : known) {
    for (StringRef spelling : llvm::split(spellings, ' ')) {
      if (spelling.equals_insensitive(name))
        return type;
      names.push_back(spelling.str());
    }
  }
  field.fail("unknown type '{0}'; did you mean '{1}'?", text,
             findNearest(name, names));
  return types.getF32Type();
}

static Layout readFormat(const Field &field) {
  // In the order of Layout. The others are plain row-major tensors too.
  constexpr StringRef names[] = {"ND",        "NCHW",       "NHWC", "NC1HWC0",
                                 "FRACTAL_Z", "FRACTAL_NZ", "NCL",  "NCDHW",
                                 "NDHWC",     "FORMAT_ND",  "NULL"};
  // After a colon, a profile gives the groups that the layout is made for.
  llvm::json::Value name =
      StringRef(field.getText("ND")).split(':').first.str();
  size_t index = field.withValue(name).getChoice(names, 0);
  return index <= getMaxEnumValForLayout() ? static_cast<Layout>(index)
                                           : Layout::ND;
}

/// Reads a list with an entry for each operand, or one value for all.
static void readForEach(const Field &field, MutableArrayRef<Operand> operands,
                        function_ref<void(Operand &, const Field &)> read) {
  std::vector<Field> entries = field.getEntries();
  if (field.isList() && entries.size() != operands.size())
    return field.fail(
        "it has {0} entries, but there are {1} shapes; give one for each",
        entries.size(), operands.size());
  for (auto [index, operand] : llvm::enumerate(operands))
    if (field)
      read(operand, entries[field.isList() ? index : 0]);
}

/// `side` is "input" or "output".
static SmallVector<Operand, 4> readOperands(Request &request,
                                            const std::string &side,
                                            Builder &types,
                                            Problems &problems) {
  SmallVector<Operand, 4> operands;
  Field shapes = request.keys.get(side + "_shapes"),
        precisions = request.keys.get(side + "_precision"),
        formats = request.parameters.get(side + "_formats");
  for (const Field &shape : shapes.getEntries()) {
    if (!shape.isList())
      shapes.fail(
          "it must be a list of lists, as in [[2048, 512], [512, 1024]]");
    Operand &operand = operands.emplace_back(
        Operand{shape.name, shape.getIntegers(1, kMaxElements)});
    if (operand.shape.size() > kMaxRank)
      shape.fail("it has {0} dimensions, and {1} is the most",
                 operand.shape.size(), kMaxRank);
    checkSize(operand.shape, shape.name, problems);
  }
  if (operands.size() > kMaxOperands)
    shapes.fail("it has {0} shapes, and {1} is the most", operands.size(),
                kMaxOperands);
  if (operands.empty())
    operands.assign((precisions || side == "input" ? precisions : formats)
                        .getEntries()
                        .size(),
                    {.field = shapes.name, .hasShape = false});
  if (!precisions && !operands.empty() && side == "input")
    precisions.fail(
        "it is missing; give a type such as \"FLOAT16\" for each input");
  readForEach(precisions, operands, [&](Operand &operand, const Field &type) {
    operand.element = readType(type, types);
  });
  readForEach(formats, operands, [](Operand &operand, const Field &format) {
    operand.format = readFormat(format);
  });
  return operands;
}

/// Attention's sizes by name, in place of shapes.
static void readInputDict(const Field &field, Request &request, Builder &types,
                          Problems &problems) {
  Fields sizes(field);
  auto get = [&](StringRef key, int64_t fallback = 0) {
    Field size = sizes.get(key);
    if (!size && !fallback)
      size.fail(
          "it is missing; input_dict takes B, N, S1, S2, D1, D2 and DTYPE");
    return size.getInteger(1, kMaxElements, std::max<int64_t>(fallback, 1));
  };
  int64_t batch = get("B"), heads = get("N"), queries = get("S1"),
          keys = get("S2", queries), depth = get("D1"),
          valueDepth = get("D2", depth);
  Field type = sizes.get("DTYPE");
  Type element = type ? readType(type, types) : types.getF16Type();
  sizes.warnUnused("input_dict");
  request.inputs = {{field.name, {batch, heads, queries, depth}, element},
                    {field.name, {batch, heads, keys, depth}, element},
                    {field.name, {batch, heads, keys, valueDepth}, element}};
  for (const Operand &input : request.inputs)
    checkSize(input.shape, field.name, problems);
}

/// Each object is one candidate, or with lists for values all their
/// combinations.
static std::vector<Tiling> readCandidates(const Field &field) {
  std::vector<Tiling> all;
  for (const Field &entry : field.getEntries()) {
    Fields choices(entry);
    std::vector<Tiling> combinations(1);
    for (const std::string &key : choices.getKeys()) {
      SmallVector<int64_t> values =
          choices.get(key).getIntegers(0, kMaxElements);
      if (values.empty() ||
          all.size() + combinations.size() * values.size() > kMaxCandidates) {
        field.fail("it must give from 1 to {0} tilings", kMaxCandidates);
        return {};
      }
      for (const Tiling &start : std::exchange(combinations, {}))
        for (int64_t value : values)
          combinations.emplace_back(start)[StringRef(key).trim().lower()] =
              value;
    }
    llvm::append_range(all, combinations);
  }
  return all;
}

Request::Request(const llvm::json::Value &json, const Settings &settings,
                 MLIRContext &context, Problems &problems)
    : keys(Field(&json, json.getAsObject() ? "" : "the request", problems)),
      parameters(keys.get("extra_param")) {
  op = keys.get("op_name").getText();
  accelerator = keys.get("accelerator").getText();
  Field backend = keys.get("backend_type");
  mode = static_cast<Mode>(
      backend.getChoice({"theo", "eng"}, static_cast<size_t>(Mode::Eng)));
  if (settings.mode && backend && mode != *settings.mode)
    problems.warn(backend.name,
                  "the command line asks for the other mode, which is used");
  mode = settings.mode.value_or(mode);

  Builder types(&context);
  inputs = readOperands(*this, "input", types, problems);
  outputs = readOperands(*this, "output", types, problems);
  Field own = keys.get("input_dict"), nested = parameters.get("input_dict");
  if (!inputs.empty() && !inputs.front().hasShape)
    inputs.clear();
  if (inputs.empty() && (own || nested))
    readInputDict(own ? own : nested, *this, types, problems);

  isFromProfile = parameters.get("from_profile").getFlag();
  for (auto [position, input] : llvm::enumerate(inputs)) {
    input.position = position;
    input.isResident = isFromProfile;
  }
  readForEach(parameters.get("l2_resident"), inputs,
              [](Operand &input, const Field &flag) {
                input.isResident = flag.getFlag();
              });

  cores = keys.get("core_num").getInteger(1, kMaxParameter, 0);
  cubeCores = keys.get("aic_core_num").getInteger(0, kMaxParameter, 0);
  vectorCores = keys.get("aiv_core_num").getInteger(0, kMaxParameter, 0);
  Field clock = parameters.get("clock_mhz");
  clockMHz = clock.getNumber(0);
  if (clock && clockMHz <= 0)
    clock.fail("it is {0}, but must be positive", clockMHz);
  Field tiling = parameters.get("tiling");
  std::string modes = tiling.getText("best");
  for (StringRef word : llvm::split(modes, ','))
    search.setMode(SearchOptions::kModes[tiling.withValue(word).getChoice(
        SearchOptions::kModes, 0)]);
  wantsLibraryTilings = parameters.get("library_tilings").getFlag(true);
  isExact = parameters.get("exact").getFlag();
  candidates = readCandidates(parameters.get("tuning_candidates"));
}

llvm::Expected<std::vector<llvm::json::Value>> parseRequests(StringRef text,
                                                             StringRef path) {
  llvm::Expected<llvm::json::Value> json = parseJson(text, path);
  if (!json)
    return json.takeError();
  if (json->getAsObject())
    return std::vector<llvm::json::Value>(1, *json);
  llvm::json::Array *array = json->getAsArray();
  if (!array)
    return makeError(
        "{0}: it must hold an array with an object for each operator", path);
  return std::vector<llvm::json::Value>(std::make_move_iterator(array->begin()),
                                        std::make_move_iterator(array->end()));
}

} // namespace mlir::ascend::request
