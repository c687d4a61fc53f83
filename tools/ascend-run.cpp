// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs tile programs on the CPU, and compares them with upstream's lowering.

#include "Execution/Run.h"
#include "LoweringFlags.h"
#include "Passes/Parse.h"
#include "Program.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Passes/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::ascend;
namespace cl = llvm::cl;

namespace {
struct CommandLine : LoweringFlags {
  CommandLine()
      : LoweringFlags("ascend-run options",
                      "Run an f32 model in f16, bf16 or hf32") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::cat(own)};
  cl::opt<std::string> entry{"entry", cl::desc("The function to run"),
                             cl::cat(own)};
  cl::opt<bool> direct{
      "direct",
      cl::desc("False hands data between Cube and Vector cores through GM"),
      cl::init(true), cl::cat(own)};
  cl::opt<std::string> ranks{
      "ranks", cl::desc("The shape of the shard.grid, as in 8 or 2x4"),
      cl::cat(own)};
  cl::opt<uint64_t> seed{
      "seed", cl::desc("For arguments and weights without data"), cl::cat(own)};
  cl::list<std::string> inputs{"input",
                               cl::desc("The next argument that is read"),
                               cl::value_desc("A.npy"), cl::cat(own)};
  cl::list<std::string> outputs{"output",
                                cl::desc("Where the next output goes"),
                                cl::value_desc("R.npy"), cl::cat(own)};
  cl::list<std::string> savedInputs{
      "save-input", cl::desc("Where the next argument that is read goes"),
      cl::value_desc("A.npy"), cl::cat(own)};
  cl::opt<bool> compare{
      "compare",
      cl::desc(
          "Compare with upstream MLIR's CPU lowering; exit 1 on a mismatch"),
      cl::cat(own)};
  cl::opt<std::string> reference{
      "reference", cl::desc("Compare with this file instead of FILE itself"),
      cl::value_desc("FILE"), cl::cat(own)};
  cl::opt<double> tolerance{
      "tolerance",
      cl::desc("The relative error allowed, instead of each element's own"),
      cl::cat(own)};
  cl::opt<bool> verify{"verify-schedule",
                       cl::desc("Check each launch before running it"),
                       cl::init(true), cl::cat(own)};
};
} // namespace

static OwningOpRef<ModuleOp> parse(StringRef path, MLIRContext &context) {
  noteInputFile(expandHome(path));
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(expandHome(path));
  if (!buffer) {
    llvm::WithColor::error() << "cannot read " << path << ": "
                             << buffer.getError().message() << '\n';
    return nullptr;
  }
  return parseModule(std::move(*buffer), context);
}

static LogicalResult run(CommandLine &line) {
  RunOptions options{.entry = line.entry,
                     .seed = line.seed,
                     .inputs = line.inputs,
                     .outputs = line.outputs,
                     .savedInputs = line.savedInputs,
                     .compare = line.compare || !line.reference.empty(),
                     .verify = line.verify};
  if (!std::isfinite(line.tolerance) || line.tolerance < 0) {
    llvm::WithColor::error()
        << "--tolerance must be a relative error of 0 or more, such as 0.01\n";
    return failure();
  }
  if (line.tolerance.getNumOccurrences())
    options.tolerance = line.tolerance;
  options.lowering.direct = line.direct;
  if (llvm::Error error = line.parse(options.lowering, line.ranks)) {
    llvm::WithColor::error() << llvm::toString(std::move(error)) << '\n';
    return failure();
  }

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  // torch-mlir leaves sorts and scatters in a dialect of its own.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = parse(line.file, context), reference;
  if (module && !line.reference.empty())
    options.reference = *(reference = parse(line.reference, context));
  if (!module || (!line.reference.empty() && !reference))
    return failure();
  FailureOr<Chip> chip = resolveChip(*module, line.soc);
  return failed(chip) ? failure()
                      : runModule(*module, *chip, options, llvm::outs());
}

int main(int argc, char **argv) {
  mlir::ascend::Program program(argc, argv);
  CommandLine line;
  cl::HideUnrelatedOptions(line.own);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Runs a model's tile programs for an Ascend NPU on the CPU\n");
  return failed(run(line));
}
