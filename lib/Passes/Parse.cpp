// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module.

#include "Parse.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ascend {

static constexpr int kMaxDepth = 256;

/// Drops spaces and comments.
static StringRef dropBlanks(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
  return text;
}

static bool isInWord(char c) {
  return llvm::isAlnum(c) || StringRef("_.$%#@^!").contains(c);
}

/// Cuts off the next string, word or sign; nothing at the end.
static StringRef takeToken(StringRef &text) {
  text = dropBlanks(text);
  size_t size = 1;
  if (text.starts_with('"')) {
    while (size < text.size() && text[size] != '"')
      size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (llvm::is_contained({"->", "<=", ">="}, text.take_front(2))) {
    size = 2;
  } else {
    size = std::max(size, text.take_while(isInWord).size());
  }
  StringRef token = text.take_front(size);
  text = text.drop_front(token.size());
  return token;
}

static bool startsWithIntegerList(StringRef text) {
  if (takeToken(text) != "[")
    return false;
  if (dropBlanks(text).starts_with(']'))
    return true;
  StringRef token;
  do {
    token = takeToken(text);
    if (token == "-")
      token = takeToken(text);
    unsigned radix = token.consume_front("0x") ? 16 : 10;
    if (int64_t value = 0; token.getAsInteger(radix, value))
      return false;
    token = takeToken(text);
  } while (token == ",");
  return token == "]";
}

static bool assignsMalformedList(StringRef text) {
  return takeToken(text) == "=" && !startsWithIntegerList(text);
}

static bool hasNegativeArgument(StringRef text) {
  return takeToken(text) == "(" && takeToken(text) == "-";
}

/// `text` starts inside a list of groups, such as [[0, 1], [2]].
static bool hasEmptyGroup(StringRef text) {
  while (startsWithIntegerList(text)) {
    takeToken(text);
    if (takeToken(text) == "]")
      return true;
    while (takeToken(text) != "]")
      continue;
    if (takeToken(text) != ",")
      break;
  }
  return false;
}

namespace {
/// A mistake in an op that upstream's parser or verifier does not survive.
struct Pitfall {
  StringLiteral opName;
  /// `isFatal` gets the text after the first such token of the op.
  StringLiteral token;
  bool (*isFatal)(StringRef text);
  StringLiteral remedy;
};
} // namespace

static constexpr Pitfall kPitfalls[] = {
    {"linalg.transpose", "permutation", assignsMalformedList,
     "needs a list of integers for 'permutation', such as [1, 0]"},
    {"linalg.broadcast", "dimensions", assignsMalformedList,
     "needs a list of integers for 'dimensions', such as [0, 2]"},
    {"linalg.reduce", "dimensions", assignsMalformedList,
     "needs a list of integers for 'dimensions', such as [0, 2]"},
    {"tensor.concat", "dim", hasNegativeArgument,
     "needs a 'dim' that counts from 0, not a negative one"},
    {"tensor.expand_shape", "[", hasEmptyGroup,
     "needs at least one dimension in each group, as in [[0, 1], [2]]"},
};

LogicalResult checkParsable(llvm::MemoryBufferRef source,
                            MLIRContext &context) {
  if (isBytecode(source))
    return success();
  StringRef text = source.getBuffer();
  auto emitErrorAt = [&](StringRef token) {
    StringRef before(source.getBufferStart(),
                     token.data() - source.getBufferStart());
    return emitError(FileLineColLoc::get(&context, source.getBufferIdentifier(),
                                         before.count('\n') + 1,
                                         before.size() - before.rfind('\n')));
  };

  int depth = 0, signs = 0, opDepth = 0;
  const Pitfall *ahead = nullptr;
  for (StringRef token; !(token = takeToken(text)).empty();) {
    if (StringRef rest = text; token == "array" && takeToken(rest) == "<" &&
                               takeToken(rest) == "index")
      return emitErrorAt(token)
             << "an array cannot hold 'index'; write array<i64: ...>";
    if (ahead && token == ahead->token && depth == opDepth) {
      if (ahead->isFatal(text))
        return emitErrorAt(token)
               << "'" << ahead->opName << "' " << ahead->remedy;
      ahead = nullptr;
    }
    for (const Pitfall &pitfall : kPitfalls) {
      if (token == pitfall.opName) {
        ahead = &pitfall;
        opDepth = depth;
      }
    }

    if (token == "-")
      ++signs;
    else if (isInWord(token.front()))
      signs = 0;
    else if (token.size() == 1 && StringRef("([{<").contains(token))
      ++depth;
    else if (token.size() == 1 && StringRef(")]}>").contains(token))
      depth = std::max(depth - 1, 0);
    if (depth > kMaxDepth || signs > kMaxDepth)
      return emitErrorAt(token)
             << "more than " << kMaxDepth
             << " brackets are inside one another, or minus signs in a row";
  }
  return success();
}

OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context) {
  if (failed(checkParsable(*source, context)))
    return nullptr;
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(source), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

} // namespace mlir::ascend
