// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the keys of a request as people write them, and notes what is wrong.

#ifndef ASCEND_REQUESTS_REQUEST_FIELDS_H
#define ASCEND_REQUESTS_REQUEST_FIELDS_H

#include "Answer.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

namespace mlir::ascend::request {

/// Collects the first error and all warnings. After an error, readers go on
/// with harmless values, so that callers need not check each step.
class Problems {
public:
  explicit Problems(Answer &answer) : answer(answer) {}

  template <typename... Args>
  void fail(const Twine &field, const char *format, Args &&...args) {
    if (!hasFailed())
      answer.error = (field + ": " + llvm::formatv(format, args...)).str();
  }
  template <typename... Args>
  void warn(const Twine &field, const char *format, Args &&...args) {
    answer.warnings.push_back(
        (field + ": " + llvm::formatv(format, args...)).str());
  }
  /// The time depends on something that the request does not say.
  template <typename... Args>
  void guess(const char *format, Args &&...args) {
    answer.guesses.push_back(llvm::formatv(format, args...));
  }
  bool hasFailed() const { return !answer.error.empty(); }

private:
  Answer &answer;
};

/// One value of a request. Numbers and truth values may be in quotes.
class Field {
public:
  Field(const llvm::json::Value *value, std::string name, Problems &problems)
      : name(std::move(name)),
        value(value && !value->getAsNull() ? value : nullptr),
        problems(problems) {}

  explicit operator bool() const { return value; }
  bool isList() const { return value && value->getAsArray(); }
  const llvm::json::Value *getJson() const { return value; }
  /// The same field, as if it held `other`.
  Field withValue(const llvm::json::Value &other) const {
    return {&other, name, problems};
  }

  // Each gives `fallback` if the field is absent or wrong.
  int64_t getInteger(int64_t min, int64_t max, int64_t fallback) const;
  double getNumber(double fallback) const;
  bool getFlag(bool fallback = false) const;
  std::string getText(StringRef fallback = "") const;
  /// The position of the text in `choices`, in any letter case.
  size_t getChoice(ArrayRef<StringRef> choices, size_t fallback) const;

  /// The entries of a list. Anything else counts as a list of one.
  std::vector<Field> getEntries() const;
  SmallVector<int64_t> getIntegers(int64_t min, int64_t max) const;

  template <typename... Args>
  void fail(const char *format, Args &&...args) const {
    problems.fail(name, format, args...);
  }

  const std::string name;

private:
  friend class Fields;
  std::optional<double> findNumber() const;
  void reject(const Twine &expected) const;

  const llvm::json::Value *value;
  Problems &problems;
};

/// An object whose keys match in any letter case.
class Fields {
public:
  explicit Fields(const Field &field);

  Field get(StringRef key);
  /// The first of several spellings that is present.
  Field get(std::initializer_list<StringRef> keys);
  /// All keys, sorted.
  std::vector<std::string> getKeys() const;

  bool wasAsked(StringRef key) const {
    return asked.contains(key.trim().lower());
  }
  /// Warns of each key that `get` was not asked for.
  void warnUnused(StringRef reader) const;

private:
  std::string prefix;
  const llvm::json::Object *object = nullptr;
  Problems &problems;
  std::set<std::string> asked;
};

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_REQUEST_FIELDS_H
