// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// mlir-translate for tile programs.

#include "LoweringFlags.h"
#include "Passes/Parse.h"
#include "Program.h"
#include "Support/OutputFile.h"
#include "Translate/HIVM/HIVM.h"
#include "Translate/PTO/PTO.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Passes/Passes.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::ascend;
namespace cl = llvm::cl;

namespace {
struct CommandLine : LoweringFlags {
  CommandLine()
      : LoweringFlags("ascend-translate options",
                      "Run an f32 model in f16 or bf16") {}

  cl::opt<std::string> file{cl::Positional, cl::init("-"), cl::desc("FILE"),
                            cl::cat(own)};
  cl::opt<std::string> output{"o", cl::init("-"), cl::desc("The file to write"),
                              cl::value_desc("FILE"), cl::cat(own)};
  cl::opt<std::string> entry{"entry", cl::desc("The function to write"),
                             cl::cat(own)};
  cl::opt<std::string> savedIR{
      "save-ir",
      cl::desc("Where the tile program goes that the C++ stands for"),
      cl::value_desc("FILE"), cl::cat(own)};
  cl::opt<std::string> grid{
      "grid",
      cl::desc("The grid that a Triton kernel is launched on, as in 8,4"),
      cl::cat(own)};
  cl::opt<std::string> arguments{
      "args",
      cl::desc("Its scalars, and what its integer pointers point to, as in "
               "arg7:1024,arg4:3/5/8"),
      cl::cat(own)};
  cl::opt<bool> host{
      "host", cl::desc("Add a main that allocates, launches, checks and times"),
      cl::cat(own)};
};
} // namespace

static LogicalResult fail(const Twine &message) {
  llvm::WithColor::error() << message << '\n';
  return failure();
}

static LogicalResult toPto(const CommandLine &line, llvm::SourceMgr &sources,
                           raw_ostream &os, MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  PtoOptions options{.entry = line.entry, .withHost = line.host};
  if (llvm::Error error = line.parse(options.lowering))
    return fail(llvm::toString(std::move(error)));
  OwningOpRef<ModuleOp> module =
      parseModule(llvm::MemoryBuffer::getMemBuffer(
                      *sources.getMemoryBuffer(sources.getMainFileID()),
                      /*RequiresNullTerminator=*/false),
                  context);
  if (!module)
    return failure();
  FailureOr<Chip> chip = resolveChip(*module, line.soc);
  if (failed(chip))
    return failure();
  recordChip(*module, line.soc);
  if (failed(translateToPto(*module, *chip, options, os)))
    return failure();
  if (!line.savedIR.empty())
    if (llvm::Error error =
            writeOutputFile(expandHome(line.savedIR),
                            [&](raw_ostream &file) { module->print(file); }))
      return fail("cannot write " + llvm::toString(std::move(error)));
  return success();
}

static LogicalResult fromHivm(const CommandLine &line, llvm::SourceMgr &sources,
                              raw_ostream &os, MLIRContext &context) {
  OwningOpRef<ModuleOp> module =
      importHivm(*sources.getMemoryBuffer(sources.getMainFileID()),
                 {line.grid, line.arguments, line.soc}, context);
  if (module)
    module->print(os);
  return success(static_cast<bool>(module));
}

/// Upstream's own `main` would crash on a full disk, and would empty the output
/// before it knows of an error.
static LogicalResult run(const CommandLine &line,
                         const Translation &translation) {
  std::string path = expandHome(line.file), problem, text;
  noteInputFile(path);
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(path, &problem);
  if (!input)
    return fail(problem);
  MLIRContext context;
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(input), SMLoc());
  SourceMgrDiagnosticHandler handler(*sources, &context);
  llvm::raw_string_ostream buffer(text);
  if (failed(translation(sources, buffer, &context)))
    return failure();
  if (llvm::Error error = writeOutputFile(expandHome(line.output),
                                          [&](raw_ostream &os) { os << text; }))
    return fail("cannot write " + llvm::toString(std::move(error)));
  return success();
}

int main(int argc, char **argv) {
  mlir::ascend::Program program(argc, argv);
  CommandLine line;
  TranslateRegistration pto(
      "to-pto", "Write C++ on Huawei's PTO tile library",
      TranslateFunction([&](const std::shared_ptr<llvm::SourceMgr> &sources,
                            raw_ostream &os, MLIRContext *context) {
        return toPto(line, *sources, os, *context);
      }));
  TranslateRegistration hivm(
      "import-hivm",
      "Read the scheduled HIVM of a Triton kernel, in generic form",
      TranslateFunction([&](const std::shared_ptr<llvm::SourceMgr> &sources,
                            raw_ostream &os, MLIRContext *context) {
        return fromHivm(line, *sources, os, *context);
      }));
  registerAsmPrinterCLOptions();
  cl::opt<const Translation *, false, TranslationParser> translation(
      "", cl::desc("What to do"), cl::cat(line.own));
  cl::HideUnrelatedOptions(line.own);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Takes tile programs for an Ascend NPU to and from other forms\n");
  return failed(
      translation ? run(line, *translation)
                  : fail("say what to do, as with --to-pto or --import-hivm"));
}
