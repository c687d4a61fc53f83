// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// mlir-opt with every upstream dialect and pass, and those of ascend-mlir.

#include "Program.h"
#include "ascend/Passes/Parse.h"
#include "ascend/Passes/Passes.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static LogicalResult fail(const Twine &message) {
  llvm::WithColor::error() << message << '\n';
  return failure();
}

/// Upstream's driver would crash on some bad input, and on a full disk.
static LogicalResult run(StringRef inputPath, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "reading MLIR from the terminal; Ctrl-D ends it, and "
                    "--help lists the options\n";
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputPath, &problem);
  if (!input)
    return fail(problem);
  MLIRContext context(MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  if (SourceMgrDiagnosticHandler handler(sources, &context);
      failed(ascend::checkParsable(*input, context)))
    return failure();
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &problem);
  if (!output)
    return fail(problem);

  LogicalResult result =
      MlirOptMain(output->os(), std::move(input), registry, config);
  output->os().flush();
  if (std::error_code failure = output->os().error()) {
    output->os().clear_error();
    result = fail("cannot write " + outputPath + ": " + failure.message());
  }
  if (succeeded(result))
    output->keep();
  return result;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  ascend::registerDialects(registry);
  registerAllPasses();
  ascend::registerAscendPasses();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Latency estimates and tile programs for Ascend NPUs\n",
      registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  mlir::ascend::Program program(argc, argv);
  return asMainReturnCode(run(input, output, registry, config));
}
