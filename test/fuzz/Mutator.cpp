// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Changes text by whole numbers, words and lines. Most results still parse, so
// they reach the code behind the parser.

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <random>

using llvm::StringRef;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace {
class Mutator {
public:
  Mutator(StringRef text, unsigned seed) : text(text), random(seed) {}
  std::string run() &&;

private:
  template <typename Range>
  auto pick(const Range &range) {
    return range[random() % std::size(range)];
  }
  /// The longest runs of characters that are `inside`.
  std::vector<StringRef> findRuns(bool (*inside)(char)) const;
  void replace(StringRef part, std::string with) {
    text.replace(part.data() - text.data(), part.size(), with);
  }
  void changeNumber();
  void changeWord();
  void changeLine();

  std::string text;
  std::minstd_rand random;
};
} // namespace

std::vector<StringRef> Mutator::findRuns(bool (*inside)(char)) const {
  std::vector<StringRef> runs;
  for (StringRef rest = text; !(rest = rest.drop_until(inside)).empty();
       rest = rest.drop_while(inside))
    runs.push_back(rest.take_while(inside));
  return runs;
}

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_.%").contains(c);
}

void Mutator::changeNumber() {
  static constexpr const char *edges[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "7",
                                          "15",
                                          "16",
                                          "17",
                                          "33",
                                          "255",
                                          "4096",
                                          "65537",
                                          "2147483648",
                                          "1099511627776",
                                          "1000000000000",
                                          "4611686018427387904",
                                          "9223372036854775807",
                                          "-1",
                                          "-9223372036854775808",
                                          "1e308",
                                          "1e-308",
                                          "0.5",
                                          "?"};
  // The digits in a name such as f16 or %c0 are no number, but those of 4x8xf16
  // are.
  std::vector<StringRef> numbers = findRuns(llvm::isDigit);
  llvm::erase_if(numbers, [&](StringRef number) {
    char before = number.data() == text.data() ? ' ' : number.data()[-1];
    return before != 'x' && isWordCharacter(before);
  });
  if (numbers.empty())
    return;
  StringRef chosen = pick(numbers);
  std::string old = chosen.str(),
              with = random() % 4 ? pick(edges) : pick(numbers).str();
  // Sizes have to agree, so mostly all that are equal change together.
  bool changesAll = random() % 3;
  llvm::erase_if(numbers, [&](StringRef number) {
    return changesAll ? number != old : number.data() != chosen.data();
  });
  std::string changed;
  const char *done = text.data();
  for (StringRef number : numbers) {
    changed.append(done, number.data()).append(with);
    done = number.end();
  }
  text = changed + std::string(done, StringRef(text).end());
}

void Mutator::changeWord() {
  static constexpr const char *others[] = {
      "null", "true", "[]", "{}",  "\"\"", "f16",   "bf16", "f32",
      "f64",  "i1",   "i8", "i32", "i64",  "index", ""};
  std::vector<StringRef> words = findRuns(isWordCharacter);
  if (words.empty())
    return;
  StringRef chosen = pick(words);
  std::vector<StringRef> alike = words;
  llvm::erase_if(
      alike, [&](StringRef word) { return word.front() != chosen.front(); });
  replace(chosen, random() % 4 ? pick(random() % 3 ? alike : words).str()
                               : pick(others));
}

void Mutator::changeLine() {
  std::vector<StringRef> lines = findRuns([](char c) { return c != '\n'; });
  if (lines.empty())
    return;
  StringRef chosen = pick(lines);
  replace(chosen, random() % 2 ? "" : (pick(lines) + "\n" + chosen).str());
}

std::string Mutator::run() && {
  static constexpr void (Mutator::*changes[])() = {
      &Mutator::changeNumber, &Mutator::changeNumber, &Mutator::changeWord,
      &Mutator::changeLine};
  (this->*pick(changes))();
  return std::move(text);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  if (seed % 5 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string text =
      Mutator(llvm::toStringRef(llvm::ArrayRef(data, size)), seed).run();
  return text.copy(reinterpret_cast<char *>(data), maxSize);
}
