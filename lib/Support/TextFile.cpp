// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the text files that users bring.

#include "TextFile.h"
#include "Paths.h"
#include "Spelling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

using namespace llvm;

namespace mlir::ascend {

/// ICU tells Unicode from the rest, and the rest is GB18030. Its own choice
/// among legacy encodings needs more text than a file of numbers has.
static std::string decode(StringRef bytes) {
  constexpr int leastConfidence = 25;
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), bytes.size(), &status);
  int count = 0;
  const UCharsetMatch **matches =
      ucsdet_detectAll(detector.getAlias(), &count, &status);
  const auto *unicode =
      std::find_if(matches, matches + count, [&](const UCharsetMatch *match) {
        return StringRef(ucsdet_getName(match, &status)).starts_with("UTF") &&
               ucsdet_getConfidence(match, &status) >= leastConfidence;
      });
  std::string text;
  return icu::UnicodeString(bytes.data(), bytes.size(),
                            unicode == matches + count
                                ? "GB18030"
                                : ucsdet_getName(*unicode, &status))
      .toUTF8String(text);
}

Expected<std::string> readTextFile(StringRef given, uint64_t maxMebibytes) {
  std::string path = expandHome(given);
  noteInputFile(path);
  Expected<sys::fs::file_t> file = path == "-"
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(path);
  if (!file)
    return makeError("cannot read {0}: {1}", path, toString(file.takeError()));
  // In pieces, since a pipe or a device does not tell its size.
  sys::fs::file_status status;
  uint64_t stated = sys::fs::status(*file, status) ? 0 : status.getSize(),
           limit = maxMebibytes << 20;
  std::string bytes;
  bytes.reserve(stated <= limit ? stated : 0);
  std::vector<char> piece(1 << 16);
  Expected<size_t> count = sys::fs::readNativeFile(*file, piece);
  for (; count && *count && std::max(stated, bytes.size()) <= limit;
       count = sys::fs::readNativeFile(*file, piece))
    bytes.append(piece.data(), *count);
  if (path != "-")
    std::ignore = sys::fs::closeFile(*file);
  if (!count)
    return makeError("cannot read {0}: {1}", path, toString(count.takeError()));
  if (std::max(stated, bytes.size()) > limit)
    return makeError("{0} is larger than the limit of {1} MiB", path,
                     maxMebibytes);
  std::string text = decode(bytes);
  text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  return text;
}

static constexpr size_t kMaxJsonValues = 10'000'000;

/// The parser recurses, so very deep input would overflow the stack.
static bool nestsTooDeeply(StringRef text) {
  constexpr int maxDepth = 64;
  int depth = 0;
  bool isQuoted = false;
  for (size_t index = 0; index < text.size() && depth <= maxDepth; ++index) {
    char c = text[index];
    isQuoted ^= c == '"';
    if (isQuoted)
      index += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > maxDepth;
}

Expected<json::Value> parseJson(StringRef text, StringRef path) {
  if (nestsTooDeeply(text))
    return makeError("{0}: too many brackets inside one another", path);
  if (text.count(',') > kMaxJsonValues)
    return makeError("{0}: more than {1:N} values; split the file", path,
                     kMaxJsonValues);
  Expected<json::Value> parsed = json::parse(text);
  if (!parsed)
    return makeError("{0}: not valid JSON: {1}", path,
                     toString(parsed.takeError()));
  return parsed;
}

} // namespace mlir::ascend
