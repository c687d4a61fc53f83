// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the programs set up first.

#ifndef ASCEND_TOOLS_PROGRAM_H
#define ASCEND_TOOLS_PROGRAM_H

#include "Support/Paths.h"
#include "Support/Progress.h"
#include "ascend/Report/Report.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

namespace mlir::ascend {

/// `--version` gives LLVM's by itself.
inline void addOurVersion() {
  llvm::cl::AddExtraVersionPrinter([](llvm::raw_ostream &os) {
    os << "ascend-mlir " << report::getVersion() << '\n';
  });
}

/// The exit status of a run that may have failed in part. Prints its error.
inline int finish(llvm::Expected<bool> succeeded) {
  if (succeeded)
    return !*succeeded;
  llvm::WithColor::error() << report::toPrintable(
                                  toString(succeeded.takeError()))
                           << '\n';
  return 1;
}

/// Running out of memory is an error, not a bug to report.
struct Program : llvm::InitLLVM {
  Program(int &argc, char **&argv) : InitLLVM(argc, argv) {
    protectInputFiles();
    showProgressOnTerminal();
    addOurVersion();
    llvm::setBugReportMsg("ascend-mlir has crashed. Please report this, with "
                          "the input and the lines below.\n");
    llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
      llvm::errs() << "error: out of memory; try a smaller problem\n";
      llvm::sys::RunInterruptHandlers();
      std::_Exit(1);
    });
  }
};

} // namespace mlir::ascend

#endif // ASCEND_TOOLS_PROGRAM_H
