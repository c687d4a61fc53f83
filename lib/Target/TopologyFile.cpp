// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads topology files.

#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "Topology.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace mlir::ascend {

static constexpr int64_t kFormatVersion = 1;
static constexpr size_t kMaxLevels = 8;
static constexpr std::pair<StringLiteral, StringLiteral> kBuiltins[] = {
#include "BuiltinTopologies.inc"
};

static std::optional<StringRef> findBuiltin(StringRef name) {
  for (auto [known, text] : kBuiltins)
    if (name.equals_insensitive(known))
      return text;
  return std::nullopt;
}

bool Topology::isBuiltin(StringRef name) {
  return findBuiltin(name).has_value();
}

static Error checkKeys(const json::Object &object, ArrayRef<std::string> keys,
                       StringRef place) {
  for (const auto *entry : json::sortedElements(object))
    if (!is_contained(keys, entry->first.str()))
      return makeError("{0}: unknown key '{1}'; did you mean '{2}'?", place,
                       entry->first.str(), findNearest(entry->first, keys));
  return Error::success();
}

/// A parameter is a number, or an object with its `value` and provenance.
static Error readParameter(const json::Object &object, StringRef key,
                           double min, double max, StringRef place,
                           double &parameter) {
  const json::Value *value = object.get(key);
  if (value && value->getAsObject())
    value = value->getAsObject()->get("value");
  std::optional<double> number = value ? value->getAsNumber() : std::nullopt;
  if (!number || !(*number >= min && *number <= max))
    return makeError("{0}: '{1}' is {2}, but must be a number from {3} to {4}, "
                     "without quotes",
                     place, key,
                     value ? formatv("{0}", *value).str() : "missing",
                     format("%.15g", min), format("%.15g", max));
  parameter = *number;
  return Error::success();
}

static Error readAlgorithms(const json::Value *given, StringRef place,
                            Topology::Level &level) {
  using enum Algorithm;
  if (!given) {
    level.algorithms = {Ring, HalvingDoubling, NHR};
    if (level.isMesh)
      level.algorithms = {Mesh, Ring};
    return Error::success();
  }
  const json::Array *names = given->getAsArray();
  for (Algorithm algorithm : {Mesh, Ring, HalvingDoubling, NHR})
    if (names && is_contained(*names, json::Value(getName(algorithm))))
      level.algorithms.push_back(algorithm);
  if (level.algorithms.empty() || level.algorithms.size() != names->size())
    return makeError(
        "{0}: 'algorithms' is {1}, but must list some of \"mesh\", \"ring\", "
        "\"halving-doubling\" and \"nhr\", each once",
        place, *given);
  return Error::success();
}

static Error readLevel(const json::Value &value, StringRef place,
                       Topology::Level &level) {
  const json::Object *object = value.getAsObject();
  if (!object || !object->getString("name"))
    return makeError("{0}: a level is an object with a \"name\"", place);
  if (Error error =
          checkKeys(*object,
                    {"name", "note", "kind", "size", "partial", "algorithms",
                     "gb_per_s", "latency_us", "efficiency"},
                    place))
    return error;
  level.name = *object->getString("name");
  level.isMesh = object->getString("kind") == "mesh";
  if (!level.isMesh && object->getString("kind") != "switch")
    return makeError("{0}: 'kind' must be \"mesh\" or \"switch\"", place);
  if (object->get("partial") && !object->getBoolean("partial"))
    return makeError("{0}: 'partial' must be true or false", place);
  level.mayBePartial = object->getBoolean("partial").value_or(false);

  double size = 0;
  for (auto [key, min, max, parameter] :
       {std::tuple("size", 1.0, 0x1p20, &size),
        {"gb_per_s", 1e-3, 1e7, &level.peakGBps},
        {"latency_us", 0, 1e6, &level.latencyUs},
        {"efficiency", 0.01, 1, &level.efficiency}})
    if (Error error = readParameter(*object, key, min, max, place, *parameter))
      return error;
  level.size = static_cast<int64_t>(size);
  if (level.size != size)
    return makeError("{0}: 'size' is {1}, but must be a whole number", place,
                     size);
  return readAlgorithms(object->get("algorithms"), place, level);
}

static Error readEngines(const json::Value &value, StringRef place,
                         Topology::Engines &engines) {
  const json::Object *object = value.getAsObject();
  if (!object)
    return makeError("{0}: it must be an object", place);
  std::vector<std::string> keys = {"note"};
  for (auto [key, max, parameter] :
       {std::tuple("peer_us", 1e6, &engines.peerUs),
        {"large_start_us", 1e6, &engines.largeStartUs},
        {"large_piece_bytes", 1e15, &engines.largePieceBytes},
        {"large_all_reduce_piece_bytes", 1e15,
         &engines.largeAllReducePieceBytes}}) {
    keys.emplace_back(key);
    if (Error error = readParameter(*object, key, 0, max, place, *parameter))
      return error;
  }
  return checkKeys(*object, keys, place);
}

Expected<Topology> Topology::load(StringRef nameOrPath) {
  std::string text;
  if (std::optional<StringRef> builtin = findBuiltin(nameOrPath))
    text = *builtin;
  else if (!sys::fs::is_regular_file(expandHome(nameOrPath)))
    return makeError("unknown topology '{0}', and no file has that path; the "
                     "built-in ones are {1}",
                     nameOrPath, join(make_first_range(kBuiltins), ", "));
  else if (Error error =
               readTextFile(nameOrPath, /*maxMebibytes=*/1).moveInto(text))
    return error;

  Expected<json::Value> parsed = parseJson(text, nameOrPath);
  if (!parsed)
    return parsed.takeError();
  const json::Object *root = parsed->getAsObject();
  if (!root || root->getInteger("format") != kFormatVersion)
    return makeError("{0}: a topology file is a JSON object with \"format\": "
                     "{1}, the only version that this release reads",
                     nameOrPath, kFormatVersion);
  if (Error error = checkKeys(
          *root, {"format", "name", "note", "levels", "engines"}, nameOrPath))
    return error;
  const json::Array *levels = root->getArray("levels");
  if (!levels || levels->empty() || levels->size() > kMaxLevels)
    return makeError("{0}: 'levels' must list from 1 to {1} levels of links, "
                     "from the inside out",
                     nameOrPath, kMaxLevels);

  Topology topology{
      root->getString("name").value_or(sys::path::stem(nameOrPath)).str()};
  for (auto [index, level] : enumerate(*levels))
    if (Error error = readLevel(
            level, formatv("{0}: levels[{1}]", nameOrPath, index).str(),
            topology.levels.emplace_back()))
      return error;
  if (const json::Value *engines = root->get("engines"))
    if (Error error = readEngines(*engines, nameOrPath.str() + ": engines",
                                  topology.engines))
      return error;
  return topology;
}

} // namespace mlir::ascend
