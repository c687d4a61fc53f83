// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// mlir-opt with every upstream dialect and pass, and those of ascend-mlir.

#include "Passes/Parse.h"
#include "Program.h"
#include "Support/OutputFile.h"
#include "ascend/Passes/Passes.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static LogicalResult fail(const Twine &message) {
  llvm::WithColor::error() << message << '\n';
  return failure();
}

static std::optional<llvm::sys::fs::UniqueID> identify(StringRef path) {
  llvm::sys::fs::UniqueID id;
  return llvm::sys::fs::getUniqueID(path, id) ? std::nullopt
                                              : std::optional(id);
}

/// Upstream's driver, which parses on this thread.
static LogicalResult runDriver(raw_ostream &os, llvm::MemoryBufferRef input,
                               DialectRegistry &registry,
                               const MlirOptMainConfig &config) {
  MlirOptMainConfig guarded = config;
  // Once all is parsed, a crash is ours, and should show its stack.
  if (config.inputSplitMarker().empty())
    guarded.setPassPipelineSetupFn([&](PassManager &passes) {
      llvm::CrashRecoveryContext::Disable();
      return config.setupPassPipeline(passes);
    });
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input, false),
                             SMLoc());
  SourceMgrDiagnosticHandler handler(sources, &context);
  LogicalResult result = failure();
  std::ignore = ascend::guardParser(input, context, [&] {
    result = MlirOptMain(os, llvm::MemoryBuffer::getMemBuffer(input, false),
                         registry, guarded);
  });
  return result;
}

/// Upstream's own `main` would crash on a full disk, and
/// would empty the output before the passes have read their files.
static LogicalResult run(StringRef inputPath, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "reading MLIR from the terminal; Ctrl-D ends it, and "
                    "--help lists the options\n";
  ascend::noteInputFile(inputPath);
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputPath, &problem);
  if (!input)
    return fail(problem);
  LogicalResult result = success();
  auto runPasses = [&](raw_ostream &os) {
    result = runDriver(os, *input, registry, config);
  };
  std::string text;
  llvm::raw_string_ostream buffer(text);
  if (outputPath != "-") {
    std::optional<llvm::sys::fs::UniqueID> before = identify(outputPath);
    runPasses(buffer);
    if (failed(result))
      return failure();
    if (identify(outputPath) != before)
      return fail("a pass has written " + outputPath +
                  " too; give -o another name");
  }
  if (llvm::Error error =
          ascend::writeOutputFile(outputPath, [&](raw_ostream &os) {
            outputPath == "-" ? runPasses(os) : (void)(os << text);
          }))
    return fail("cannot write " + llvm::toString(std::move(error)));
  return result;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  ascend::registerDialects(registry);
  registerAllPasses();
  ascend::registerAscendPasses();
  ascend::addOurVersion();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Latency estimates and tile programs for Ascend NPUs\n",
      registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  mlir::ascend::Program program(argc, argv);
  return asMainReturnCode(
      run(input, ascend::expandHome(output), registry, config));
}
