// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Compares two JSON reports.

#include "Program.h"
#include "Report/Compare.h"
#include "Support/TextFile.h"
#include "ascend/Report/Report.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace mlir::ascend;
namespace cl = llvm::cl;

static llvm::Error run(std::array<std::string, 2> paths, bool asJson) {
  std::array<std::string, 2> texts;
  for (auto [path, text] : llvm::zip_equal(paths, texts)) {
    path += llvm::sys::fs::is_directory(path) ? "/report.json" : "";
    if (llvm::Error error =
            readTextFile(path, /*maxMebibytes=*/256).moveInto(text))
      return error;
  }
  return report::compareReports({paths[0], texts[0]}, {paths[1], texts[1]},
                                asJson, llvm::outs());
}

int main(int argc, char **argv) {
  mlir::ascend::Program program(argc, argv);
  cl::OptionCategory own("ascend-compare options");
  cl::opt<std::string> before(cl::Positional, cl::Required, cl::desc("BEFORE"),
                              cl::cat(own));
  cl::opt<std::string> after(cl::Positional, cl::Required, cl::desc("AFTER"),
                             cl::cat(own));
  cl::opt<bool> asJson("json", cl::desc("Write JSON instead of a table"),
                       cl::cat(own));
  cl::HideUnrelatedOptions(own);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compares two reports, or the folders of two "
                              "profiles, kernel by kernel and pipe by pipe\n");
  llvm::Error error = run({before, after}, asJson);
  if (!error)
    return 0;
  llvm::WithColor::error() << report::toPrintable(toString(std::move(error)))
                           << '\n';
  return 1;
}
