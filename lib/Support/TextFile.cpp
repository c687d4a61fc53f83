// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the text files that users bring.

#include "TextFile.h"
#include "Paths.h"
#include "Spelling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <iconv.h>

using namespace llvm;

namespace mlir::ascend {

static std::optional<std::string> convert(std::string bytes,
                                          const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return std::nullopt;
  std::string text(2 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  size_t inLeft = bytes.size(), outLeft = text.size();
  iconv(converter, &in, &inLeft, &out, &outLeft);
  iconv_close(converter);
  text.resize(text.size() - outLeft);
  return inLeft ? std::nullopt : std::optional(text);
}

static std::string decode(std::string whole) {
  StringRef bytes = whole;
  // All of our formats start in ASCII, so a zero byte gives UTF-16 away.
  const char *encoding = "GB18030";
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && !bytes[1]))
    encoding = "UTF-16LE";
  else if (bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && !bytes[0]))
    encoding = "UTF-16BE";
  else if (json::isUTF8(bytes))
    return whole;
  if (std::optional<std::string> text = convert(bytes.str(), encoding))
    return *text;
  // Bytes of another encoding can only be in names and notes.
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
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
  std::string text = decode(std::move(bytes));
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
