// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads chip files, following `inherits`.

#include "ChipFile.h"
#include "ChipFields.h"
#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "Topology.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include <cmath>
#include <map>

using namespace llvm;

namespace mlir::ascend {

static constexpr int64_t kFormatVersion = 1;
static constexpr unsigned kMaxInheritanceDepth = 16;

ArrayRef<BuiltinChipFile> getBuiltinChipFiles() {
  static constexpr BuiltinChipFile files[] = {
#include "BuiltinChips.inc"
  };
  return files;
}

bool describesPart(const BuiltinChipFile &file) {
  return cantFail(json::parse(file.text)).getAsObject()->get("name");
}

static const BuiltinChipFile *findBuiltin(StringRef name) {
  name.consume_front_insensitive("ascend");
  for (const BuiltinChipFile &file : getBuiltinChipFiles())
    if (name.equals_insensitive(file.name))
      return &file;
  return nullptr;
}

static Error unknownChip(StringRef name) {
  std::vector<std::string> names;
  for (const BuiltinChipFile &file : getBuiltinChipFiles())
    if (isDigit(file.name.front()))
      names.push_back(file.name.str());
  StringRef bare = name;
  bare.consume_front_insensitive("ascend");
  return makeError(
      "unknown chip '{0}', and no file has that path; did you mean "
      "'{1}'? The built-in chips are {2}",
      name, findNearest(bare, names),
      Chip::describeThose([](const Chip &) { return true; }));
}

static Error assignTypes(const ChipField &field, const json::Value &given,
                         StringRef origin) {
  auto names = map_to_vector(seq(kNumElementKinds), [](unsigned kind) {
    return getName(static_cast<ElementKind>(kind));
  });
  const json::Array *list = given.getAsArray();
  if (!list || !all_of(*list, [&](const json::Value &type) {
        return is_contained(names, type.getAsString());
      }))
    return makeError("{0}: '{1}' is {2}, but must be a list with some of {3}, "
                     "each in quotes",
                     origin, field.key, given, join(names, ", "));
  for (auto [kind, name] : enumerate(names))
    std::get<ElementKinds *>(field.member)
        ->set(kind, is_contained(*list, name));
  return Error::success();
}

/// Stores `value` in the chip that `field` belongs to.
static Error assign(const ChipField &field, const json::Value &given,
                    StringRef origin) {
  if (std::holds_alternative<ElementKinds *>(field.member))
    return assignTypes(field, given, origin);
  if (bool *const *flag = std::get_if<bool *>(&field.member)) {
    std::optional<bool> value = given.getAsBoolean();
    if (!value)
      return makeError("{0}: '{1}' is {2}, but must be true or false", origin,
                       field.key, given);
    **flag = *value;
    return Error::success();
  }
  int64_t *const *integer = std::get_if<int64_t *>(&field.member);
  std::optional<double> value = given.getAsNumber();
  if (!value || !(*value >= field.min && *value <= field.max) ||
      (integer && *value != std::floor(*value)))
    return makeError(
        "{0}: '{1}' is {2}, but must be {3} from {4} to {5}, without quotes",
        origin, field.key, given, integer ? "a whole number" : "a number",
        format("%.15g", field.min), format("%.15g", field.max));
  if (integer)
    **integer = static_cast<int64_t>(*value);
  else
    *std::get<double *>(field.member) = *value;
  return Error::success();
}

static Error unknownKey(StringRef key, ArrayRef<ChipField> fields,
                        StringRef origin) {
  std::vector<std::string> keys;
  for (const ChipField &field : fields)
    keys.push_back(field.key);
  return makeError("{0}: unknown key '{1}'; did you mean '{2}'?", origin, key,
                   findNearest(key, keys));
}

static Error checkRequestSizes(const Chip &chip, StringRef origin) {
  if (isPowerOf2_64(chip.dma.minRequestBytes) &&
      isPowerOf2_64(chip.dma.maxRequestBytes) &&
      chip.dma.minRequestBytes <= chip.dma.maxRequestBytes)
    return Error::success();
  return makeError(
      "{0}: 'dma.min_request_bytes' ({1}) and 'dma.max_request_bytes' ({2}) "
      "must be powers of two, in that order",
      origin, chip.dma.minRequestBytes, chip.dma.maxRequestBytes);
}

Error Chip::setParameter(StringRef key, double value, StringRef origin) {
  std::vector<ChipField> fields = getChipFields(*this);
  auto field =
      find_if(fields, [&](const ChipField &f) { return f.key == key; });
  if (field == fields.end())
    return unknownKey(key, fields, origin);
  if (Error error = assign(*field, value, origin))
    return error;
  return checkRequestSizes(*this, origin);
}

namespace {
struct Parameter {
  json::Value value;
  std::string file;
};

/// The parameters of a file and its ancestors, by dotted key.
class ChipReader {
public:
  Error read(StringRef nameOrPath, StringRef folder, unsigned depth);
  Expected<Chip> build(StringRef requested);

private:
  Error merge(const json::Object &object, const std::string &prefix,
              StringRef file);

  Error migrate();

  std::map<std::string, Parameter> parameters;
  std::string name, topology;
};
} // namespace

Error ChipReader::read(StringRef nameOrPath, StringRef folder, unsigned depth) {
  if (depth > kMaxInheritanceDepth)
    return makeError(
        "{0}: 'inherits' goes round in a circle, or more than {1} files deep",
        nameOrPath, kMaxInheritanceDepth);
  SmallString<128> file(expandHome(nameOrPath));
  std::string text;
  const BuiltinChipFile *builtin = findBuiltin(nameOrPath);
  if (builtin) {
    text = builtin->text;
  } else {
    if (sys::path::is_relative(file)) {
      file = folder;
      sys::path::append(file, nameOrPath);
    }
    if (!sys::fs::exists(file))
      return unknownChip(file);
    if (!sys::fs::is_regular_file(file))
      return makeError("{0}: a chip file must be a regular file", file);
    if (Error error = readTextFile(file, /*maxMebibytes=*/1).moveInto(text))
      return error;
  }

  Expected<json::Value> parsed = parseJson(text, file);
  if (!parsed)
    return parsed.takeError();
  json::Object *root = parsed->getAsObject();
  if (!root || root->getInteger("format") != kFormatVersion)
    return makeError(
        "{0}: a chip file is a JSON object with \"format\": {1}, the "
        "only version that this release reads",
        file, kFormatVersion);
  for (StringRef key : {"inherits", "name", "topology"})
    if (root->get(key) && !root->getString(key))
      return makeError("{0}: '{1}' must be a string", file, key);

  if (std::optional<StringRef> parent = root->getString("inherits"))
    if (Error error = read(*parent, sys::path::parent_path(file), depth + 1))
      return error;
  if (std::optional<StringRef> own = root->getString("name"))
    name = *own;
  else if (!builtin)
    name = sys::path::stem(file);
  if (std::optional<StringRef> own = root->getString("topology")) {
    SmallString<128> path;
    if (!Topology::isBuiltin(*own) && sys::path::is_relative(*own))
      path = sys::path::parent_path(file);
    sys::path::append(path, *own);
    topology = path.str();
  }
  for (StringRef key :
       {"format", "inherits", "name", "note", "references", "topology"})
    root->erase(key);
  return merge(*root, "", file);
}

Error ChipReader::merge(const json::Object &object, const std::string &prefix,
                        StringRef file) {
  for (const auto *entry : json::sortedElements(object)) {
    std::string key = prefix + entry->first.str();
    const json::Value *value = &entry->second;
    if (const json::Object *group = value->getAsObject()) {
      value = group->get("value");
      if (group->empty())
        return makeError(
            "{0}: '{1}' is empty; give its parameters, or leave it out", file,
            key);
      for (const auto *part : json::sortedElements(*group))
        if (value && !is_contained({"value", "source", "guessed", "fitted"},
                                   StringRef(part->first)))
          return makeError("{0}: '{1}' has '{2}', but a parameter takes only "
                           "'value' and one "
                           "of 'source', 'guessed' and 'fitted'",
                           file, key, part->first.str());
      if (!value) {
        if (Error error = merge(*group, key + ".", file))
          return error;
        continue;
      }
    }
    if (!value->getAsNull()) {
      parameters.insert_or_assign(key, Parameter{*value, file.str()});
      continue;
    }
    size_t removed = std::erase_if(parameters, [&](const auto &parameter) {
      return parameter.first == key || parameter.first.starts_with(key + ".");
    });
    if (!removed)
      return makeError(
          "{0}: '{1}' is null, but nothing of that name is inherited to remove",
          file, key);
  }
  return Error::success();
}

/// The first release had no lists of instructions, and one key for bf16. A file
/// without lists gets those of the generation that it resembles.
Error ChipReader::migrate() {
  auto isList = [](const auto &entry) {
    return entry.first.starts_with("instructions.");
  };
  if (none_of(parameters, isList)) {
    auto registers = parameters.find("vector.registers");
    ChipReader generation;
    cantFail(generation.read(registers != parameters.end() &&
                                     registers->second.value.getAsNumber() > 0
                                 ? "a5"
                                 : "a2",
                             "", 0));
    for (const auto &entry : generation.parameters)
      if (isList(entry) ||
          entry.first.starts_with("vector.elements_per_cycle.sort"))
        parameters.insert(entry);
  }
  auto old = parameters.extract("vector.has_bf16");
  bool hasBF16 = false;
  if (!old)
    return Error::success();
  if (Error error =
          assign({old.key(), &hasBF16}, old.mapped().value, old.mapped().file))
    return error;
  for (std::string name :
       {"vadd", "vsub", "vmul", "vmax", "vmin", "vcmp", "vcmp_eq"}) {
    auto list = parameters.find("instructions." + name);
    json::Array *types =
        list == parameters.end() ? nullptr : list->second.value.getAsArray();
    if (!types)
      continue;
    json::Array kept(make_filter_range(
        *types, [](const json::Value &type) { return type != "bf16"; }));
    if (hasBF16)
      kept.push_back("bf16");
    *types = std::move(kept);
  }
  return Error::success();
}

Expected<Chip> ChipReader::build(StringRef requested) {
  if (Error error = migrate())
    return error;
  Chip chip;
  chip.name = name;
  chip.topology = topology;
  std::vector<ChipField> fields = getChipFields(chip);
  for (const auto &[key, parameter] : parameters)
    if (none_of(fields,
                [&](const ChipField &field) { return field.key == key; }))
      return unknownKey(key, fields, parameter.file);

  for (const ChipField &field : fields) {
    auto found = parameters.find(field.key);
    if (found != parameters.end()) {
      if (Error error = assign(field, found->second.value, found->second.file))
        return error;
    } else if (field.neededWith.empty() ||
               parameters.contains(field.neededWith)) {
      return makeError(
          "{0}: '{1}' is missing; give it, or start from a chip with "
          "\"inherits\": \"910B1\"",
          requested, field.key);
    }
  }
  if (Error error = checkRequestSizes(chip, requested))
    return error;
  return chip;
}

Expected<Chip> readChip(StringRef nameOrPath) {
  ChipReader reader;
  if (Error error = reader.read(nameOrPath, "", 0))
    return error;
  return reader.build(nameOrPath);
}

} // namespace mlir::ascend
