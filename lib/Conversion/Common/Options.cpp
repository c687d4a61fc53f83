// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the text of the lowering's options.

#include "ascend/Conversion/Options.h"
#include "Kernels/Cube/CubeSpace.h"
#include "Support/Spelling.h"
#include "llvm/ADT/StringSwitch.h"
#include <set>

namespace mlir::ascend {

static SmallVector<StringRef> splitList(StringRef text) {
  SmallVector<StringRef> items;
  text.split(items, ',', -1, /*KeepEmpty=*/false);
  for (StringRef &item : items)
    item = item.trim();
  return items;
}

static bool parseArgument(StringRef text, unsigned &number) {
  text.consume_front("%");
  return text.consume_front("arg") && !text.getAsInteger(10, number);
}

static llvm::Error parseShapes(StringRef text, LoweringOptions &options) {
  for (StringRef item : splitList(text)) {
    auto [name, sizes] = item.split(':');
    unsigned number = 0;
    SmallVector<int64_t> shape;
    if (!parseArgument(name, number) ||
        !llvm::all_of(llvm::split(sizes, 'x'), [&](StringRef size) {
          return !size.getAsInteger(10, shape.emplace_back()) &&
                 shape.back() >= 0;
        }))
      return makeError(
          "cannot read '{0}' in shapes; write it as shapes=arg0:8x640,arg1:8",
          item);
    if (!options.shapes.try_emplace(number, shape).second)
      return makeError("shapes gives arg{0} twice", number);
  }
  return llvm::Error::success();
}

static llvm::Error parseWeights(StringRef text, LoweringOptions &options) {
  for (StringRef item : splitList(text)) {
    auto [from, to] = item.split('-');
    auto &[first, last] = options.weights.emplace_back();
    if (!parseArgument(from, first) ||
        !parseArgument(item.contains('-') ? to : from, last) || last < first)
      return makeError("cannot read '{0}' in weights; write it as "
                       "weights=arg1-arg290,arg295",
                       item);
  }
  return llvm::Error::success();
}

static llvm::Error parsePrecision(StringRef text, LoweringOptions &options) {
  auto known = llvm::StringSwitch<std::optional<Precision>>(text)
                   .CasesLower({"", "source"}, Precision::AsWritten)
                   .CaseLower("f16", Precision::F16)
                   .CaseLower("bf16", Precision::BF16)
                   .CaseLower("hf32", Precision::HF32)
                   .Default(std::nullopt);
  if (!known)
    return makeError(
        "precision is '{0}', but must be f16, bf16, hf32 or source", text);
  options.precision = *known;
  return llvm::Error::success();
}

static llvm::Error parseTiling(StringRef text, LoweringOptions &options) {
  constexpr size_t maxCandidates = 4096;
  SmallVector<Tiling, 1> &all = options.search.fixedForMatmuls = {{}};
  for (StringRef item : splitList(text)) {
    if (llvm::is_contained(SearchOptions::kModes, item)) {
      options.search.setMode(item);
      continue;
    }
    auto [key, numbers] = item.split(':');
    if (all.front().contains(key.str()))
      return makeError("tiling gives {0} twice", key);
    SmallVector<Tiling, 1> earlier = std::exchange(all, {});
    SmallVector<StringRef> choices;
    numbers.split(choices, '/');
    for (StringRef number : choices) {
      int64_t value = 0;
      if (number.getAsInteger(10, value) || all.size() >= maxCandidates)
        return makeError("cannot read '{0}' in tiling; write best, vendor, "
                         "exhaustive, catlass, ascend_c, or values as in "
                         "tiling=tm:128,tn:128/256,tk1:256,tk0:64, with {1} "
                         "combinations at most",
                         item, maxCandidates);
      if (llvm::Error error =
              checkTiling({{key.str(), value}}, getCubeTilingKeys()))
        return makeError("cannot read '{0}' in tiling: {1}", item,
                         llvm::toString(std::move(error)));
      for (const Tiling &start : earlier)
        all.emplace_back(start)[key.str()] = value;
    }
  }
  return llvm::Error::success();
}

std::optional<Fusion> parseFusion(StringRef text) {
  return llvm::StringSwitch<std::optional<Fusion>>(text)
      .CasesLower({"", "true", "1"}, Fusion::Best)
      .CasesLower({"false", "0"}, Fusion::None)
      .CaseLower("vendor", Fusion::Vendor)
      .Default(std::nullopt);
}

static llvm::Error parseFuse(StringRef text, LoweringOptions &options) {
  std::optional<Fusion> known = parseFusion(text);
  if (!known)
    return makeError("fuse is '{0}', but must be true, false or vendor", text);
  options.fuse = *known;
  return llvm::Error::success();
}

static llvm::Error parseL2(StringRef text, LoweringOptions &options) {
  if (text != "cold" && text != "warm")
    return makeError("l2 is '{0}', but must be cold or warm", text);
  options.search.warm = text == "warm";
  return llvm::Error::success();
}

static llvm::Error parseRanks(StringRef text, LoweringOptions &options) {
  for (StringRef size : llvm::split(text, 'x'))
    if (!text.empty() && (size.getAsInteger(10, options.ranks.emplace_back()) ||
                          options.ranks.back() < 1))
      return makeError("ranks is '{0}', but must be the shape of the grid, as "
                       "in ranks=8 or ranks=2x4",
                       text);
  return llvm::Error::success();
}

static llvm::Error parseRouting(StringRef text, LoweringOptions &options) {
  if (text.empty())
    return llvm::Error::success();
  for (StringRef load : llvm::split(text, '/'))
    if (load.getAsInteger(10, options.routing.emplace_back()))
      options.routing.back() = -1;
  if (*llvm::min_element(options.routing) < 0 ||
      *llvm::max_element(options.routing) == 0)
    return makeError("routing is '{0}', but must give the experts' loads, not "
                     "all zero, as in routing=4/1/1/0",
                     text);
  return llvm::Error::success();
}

static std::string joinNumbers(ArrayRef<int64_t> numbers, StringRef between) {
  return llvm::join(llvm::map_range(numbers, llvm::itostr), between);
}

static std::string describeSearch(const SearchOptions &search) {
  std::map<std::string, std::set<int64_t>> choices;
  for (const Tiling &tiling : search.fixedForMatmuls)
    for (const auto &[key, value] : tiling)
      choices[key].insert(value);
  std::string text = search.describeModes();
  for (const auto &[key, values] : choices)
    text += "," + key + ":" + joinNumbers(llvm::to_vector(values), "/");
  return text;
}

std::vector<std::pair<std::string, std::string>>
LoweringOptions::describe() const {
  constexpr const char *fusions[] = {"false", "vendor", "true"},
                       *precisions[] = {"source", "f16", "bf16", "hf32"};
  SmallVector<std::string> sizes, ranges;
  for (const auto &[number, shape] : shapes)
    sizes.push_back(
        llvm::formatv("arg{0}:{1}", number, joinNumbers(shape, "x")));
  for (auto [first, last] : weights)
    ranges.push_back(llvm::formatv("arg{0}-arg{1}", first, last));
  std::vector<std::pair<std::string, std::string>> all = {
      {"tiling", describeSearch(search)},
      {"fuse", fusions[llvm::to_underlying(fuse)]},
      {"l2", search.warm ? "warm" : "cold"},
      {"precision", precisions[llvm::to_underlying(precision)]},
      {"shapes", llvm::join(sizes, ",")},
      {"weights", llvm::join(ranges, ",")},
      {"ranks", joinNumbers(ranks, "x")},
      {"routing", joinNumbers(routing, "/")},
      {"direct", direct ? "" : "false"}};
  std::erase_if(all, [](const auto &option) { return option.second.empty(); });
  return all;
}

llvm::Error LoweringOptions::parse(const Text &text) {
  llvm::Error errors = llvm::Error::success();
  for (auto [parseOne, value] : {std::pair(&parseShapes, text.shapes),
                                 {&parseWeights, text.weights},
                                 {&parsePrecision, text.precision},
                                 {&parseTiling, text.tiling},
                                 {&parseL2, text.l2},
                                 {&parseFuse, text.fuse},
                                 {&parseRanks, text.ranks},
                                 {&parseRouting, text.routing}})
    errors = llvm::joinErrors(std::move(errors), parseOne(value, *this));
  return errors;
}

} // namespace mlir::ascend
