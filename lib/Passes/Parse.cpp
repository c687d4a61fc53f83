// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parses a user's module.

#include "Parse.h"
#include "Support/Crash.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::ascend {

static constexpr int kMaxDepth = 256;

static Location getLocation(llvm::MemoryBufferRef source, size_t offset,
                            MLIRContext &context) {
  StringRef before = source.getBuffer().take_front(offset);
  return FileLineColLoc::get(&context, source.getBufferIdentifier(),
                             before.count('\n') + 1,
                             before.size() - before.rfind('\n'));
}

/// The parser recurses for each bracket and minus sign. Gives the offset at
/// which there are too many.
static std::optional<size_t> findDeepNesting(StringRef text) {
  int depth = 0, signs = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest.front() == '"') {
      while (++at < text.size() && text[at] != '"')
        at += text[at] == '\\';
    } else if (rest.starts_with("->") || rest.starts_with("<=") ||
               rest.starts_with(">=")) {
      ++at;
    } else {
      signs = llvm::isAlnum(rest.front()) ? 0 : signs + (rest.front() == '-');
      depth += llvm::is_contained({'(', '[', '{', '<'}, rest.front());
      depth -= depth && llvm::is_contained({')', ']', '}', '>'}, rest.front());
    }
    if (depth > kMaxDepth || signs > kMaxDepth)
      return at;
  }
  return std::nullopt;
}

/// Verifies op by op, and so on one thread. Gives the op that it crashes on.
static Operation *findCrashingOp(ModuleOp module) {
  Operation *culprit = nullptr;
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  module.walk([&](Operation *op) {
    bool isValid = false;
    if (!runSafely([&] {
          isValid = succeeded(verify(op, /*verifyRecursively=*/false));
        }))
      culprit = op;
    return isValid ? WalkResult::advance() : WalkResult::interrupt();
  });
  return culprit;
}

/// Finds where the parser or the verifier crashes, by running them again.
static Location locateCrash(llvm::MemoryBufferRef source,
                            MLIRContext &context) {
  MLIRContext scratch(context.getDialectRegistry(),
                      MLIRContext::Threading::DISABLED);
  scratch.allowUnregisteredDialects();
  ScopedDiagnosticHandler silence(&scratch, [](Diagnostic &) {});
  StringRef text = source.getBuffer(), name = source.getBufferIdentifier();
  OwningOpRef<ModuleOp> module;
  auto survives = [&](size_t end) {
    std::string start = text.take_front(end).str();
    return runSafely([&] {
      module = parseSourceString<ModuleOp>(
          start, {&scratch, /*verifyAfterParse=*/false}, name);
    });
  };
  if (!survives(text.size()) && !isBytecode(source))
    return getLocation(
        source,
        *llvm::partition_point(llvm::seq<size_t>(1, text.size()), survives) - 1,
        context);
  Operation *op = module ? findCrashingOp(*module) : nullptr;
  if (auto place =
          op ? op->getLoc()->findInstanceOf<FileLineColLoc>() : nullptr)
    return FileLineColLoc::get(&context, place.getFilename().getValue(),
                               place.getLine(), place.getColumn());
  return FileLineColLoc::get(&context, name, 0, 0);
}

LogicalResult guardParser(llvm::MemoryBufferRef source, MLIRContext &context,
                          function_ref<void()> parse) {
  // The tag of a model's first field. What Python converts keeps the name too.
  constexpr char onnxVersionTag = 0x08;
  if (source.getBufferIdentifier().ends_with_insensitive(".onnx") &&
      source.getBuffer().starts_with(onnxVersionTag))
    return emitError(
        FileLineColLoc::get(&context, source.getBufferIdentifier(), 0, 0),
        "this is an ONNX model, not MLIR; estimate it with ascend-onnx, from "
        "the Python package (docs/onnx.md)");
  if (std::optional<size_t> at = isBytecode(source)
                                     ? std::nullopt
                                     : findDeepNesting(source.getBuffer()))
    return emitError(getLocation(source, *at, context))
           << "more than " << kMaxDepth
           << " brackets are inside one another, or minus signs in a row";
  if (runSafely(parse))
    return success();
  return emitError(locateCrash(source, context),
                   "MLIR crashes on what is written here; check its lists, "
                   "dimensions and attributes against MLIR's documentation");
}

OwningOpRef<ModuleOp> parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                                  MLIRContext &context) {
  llvm::MemoryBufferRef text = *source;
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(source), SMLoc());
  OwningOpRef<ModuleOp> module;
  // The verifier would check functions on other threads, beyond the guard.
  bool wasThreaded = context.isMultithreadingEnabled();
  context.disableMultithreading();
  std::ignore = guardParser(text, context, [&] {
    module = parseSourceFile<ModuleOp>(sources, &context);
  });
  context.enableMultithreading(wasThreaded);
  return module;
}

} // namespace mlir::ascend
