// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module.

#include "ascend/Passes/Parse.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ascend {

static constexpr int kMaxDepth = 256;

/// The line at which brackets nest too deeply, if they do. Each sign of a run
/// of minus signs is a level, too.
static std::optional<unsigned> findTooDeep(StringRef text) {
  int depth = 0, signs = 0;
  bool isQuoted = false;
  for (size_t index = 0; index < text.size(); ++index) {
    char c = text[index],
         next = index + 1 < text.size() ? text[index + 1] : ' ';
    isQuoted ^= c == '"';
    if (!isQuoted && c == '-' && ++signs > kMaxDepth)
      return text.take_front(index).count('\n') + 1;
    signs = llvm::isAlnum(c) ? 0 : signs;
    if (isQuoted)
      index += c == '\\';
    else if (c == '/' && next == '/')
      index = std::min(text.find('\n', index), text.size());
    else if ((c == '-' && next == '>') ||
             ((c == '<' || c == '>') && next == '='))
      ++index;
    else if (StringRef(")]}>").contains(c))
      depth = std::max(depth - 1, 0);
    else if (StringRef("([{<").contains(c) && ++depth > kMaxDepth)
      return text.take_front(index).count('\n') + 1;
  }
  return std::nullopt;
}

LogicalResult checkNesting(llvm::MemoryBufferRef source, MLIRContext &context) {
  std::optional<unsigned> line =
      isBytecode(source) ? std::nullopt : findTooDeep(source.getBuffer());
  if (!line)
    return success();
  return emitError(FileLineColLoc::get(&context, source.getBufferIdentifier(),
                                       *line, 1))
         << "more than " << kMaxDepth
         << " brackets are inside one another, or minus signs in a row";
}

OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context) {
  if (failed(checkNesting(*source, context)))
    return nullptr;
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(source), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

} // namespace mlir::ascend
