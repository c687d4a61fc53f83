// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the keys of a request as people write them, and notes what is wrong.

#include "Fields.h"
#include "Support/Spelling.h"

namespace mlir::ascend::request {

void Field::reject(const Twine &expected) const {
  constexpr size_t maxLength = 60;
  std::string shown = llvm::formatv("{0}", *value);
  if (shown.size() > maxLength)
    shown = report::toUTF8(shown.substr(0, maxLength)) + "...";
  fail("it is {0}, but must be {1}", shown, expected.str());
}

std::optional<double> Field::findNumber() const {
  std::optional<double> number = value->getAsNumber();
  if (auto text = value->getAsString();
      text && text->trim().getAsDouble(number.emplace()))
    return std::nullopt;
  return number && std::isfinite(*number) ? number : std::nullopt;
}

int64_t Field::getInteger(int64_t min, int64_t max, int64_t fallback) const {
  if (!value)
    return fallback;
  std::optional<double> number = findNumber();
  if (number && *number == std::floor(*number) && *number >= min &&
      *number <= max)
    return static_cast<int64_t>(*number);
  reject("a whole number from " + withCommas(min) + " to " + withCommas(max));
  return fallback;
}

double Field::getNumber(double fallback) const {
  std::optional<double> number = value ? findNumber() : fallback;
  if (!number)
    reject("a number");
  return number.value_or(fallback);
}

bool Field::getFlag(bool fallback) const {
  if (!value)
    return fallback;
  StringRef text = value->getAsString().value_or("").trim();
  for (bool flag : {false, true})
    if (value->getAsBoolean() == flag || findNumber() == flag ||
        text.equals_insensitive(flag ? "true" : "false"))
      return flag;
  reject("true or false");
  return fallback;
}

std::string Field::getText(StringRef fallback) const {
  std::optional<StringRef> text = value ? value->getAsString() : fallback;
  if (!text)
    reject("a text in quotes");
  return text.value_or(fallback).trim().str();
}

size_t Field::getChoice(ArrayRef<StringRef> choices, size_t fallback) const {
  std::string text = getText();
  for (auto [index, choice] : llvm::enumerate(choices))
    if (choice.equals_insensitive(text))
      return index;
  if (value)
    fail("'{0}' is not one of {1}; did you mean '{2}'?", text,
         llvm::join(choices, ", "),
         findNearest(text,
                     std::vector<std::string>(choices.begin(), choices.end())));
  return fallback;
}

std::vector<Field> Field::getEntries() const {
  std::vector<Field> entries;
  if (isList())
    for (auto [index, entry] : llvm::enumerate(*value->getAsArray()))
      entries.emplace_back(&entry, llvm::formatv("{0}[{1}]", name, index),
                           problems);
  else if (value)
    entries.push_back(*this);
  return entries;
}

SmallVector<int64_t> Field::getIntegers(int64_t min, int64_t max) const {
  return llvm::map_to_vector(getEntries(), [&](const Field &entry) {
    if (!entry)
      entry.fail("it is null, but must be a whole number");
    return entry.getInteger(min, max, std::clamp<int64_t>(0, min, max));
  });
}

Fields::Fields(const Field &field)
    : prefix(field.name.empty() ? "" : field.name + "."),
      problems(field.problems) {
  if (field && !(object = field.value->getAsObject()))
    field.reject("an object in braces");
}

std::vector<std::string> Fields::getKeys() const {
  std::vector<std::string> keys;
  if (object)
    for (const auto *entry : llvm::json::sortedElements(*object))
      keys.push_back(entry->first.str());
  return keys;
}

Field Fields::get(StringRef key) {
  asked.insert(key.lower());
  const llvm::json::Value *found = nullptr;
  if (object) {
    for (const auto &[name, value] : *object) {
      if (!StringRef(name).trim().equals_insensitive(key.trim()))
        continue;
      if (std::exchange(found, &value))
        problems.fail(prefix + key, "it is given twice");
    }
  }
  return {found, prefix + key.str(), problems};
}

Field Fields::get(std::initializer_list<StringRef> keys) {
  for (StringRef key : keys)
    if (Field field = get(key))
      return field;
  return get(*keys.begin());
}

void Fields::warnUnused(StringRef reader) const {
  std::vector<std::string> known(asked.begin(), asked.end());
  for (const std::string &key : getKeys()) {
    if (wasAsked(key))
      continue;
    std::string nearest = findNearest(key, known);
    bool isTypo =
        2 * StringRef(nearest).edit_distance_insensitive(key) <= key.size();
    problems.warn(prefix + key, "{0} has no such key, so it is ignored; {1}",
                  reader,
                  isTypo ? "did you mean '" + nearest + "'?"
                         : "it takes " + llvm::join(known, ", "));
  }
}

} // namespace mlir::ascend::request
