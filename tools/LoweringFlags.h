// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The flags with which several programs choose a chip and lower a model.

#ifndef ASCEND_TOOLS_LOWERINGFLAGS_H
#define ASCEND_TOOLS_LOWERINGFLAGS_H

#include "ascend/Conversion/Options.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::ascend {

struct LoweringFlags {
  /// `precisions` is the help of that flag, since not every program takes all.
  LoweringFlags(llvm::StringRef category, llvm::StringRef precisions)
      : own(category) {
    precision.setDescription(precisions);
  }

  llvm::Error parse(LoweringOptions &options,
                    llvm::StringRef ranks = "") const {

    return options.parse({shapes, weights, precision, tiling, "cold", ranks,
                          /*routing=*/"", fuse});
  }

  llvm::cl::OptionCategory own;
  llvm::cl::opt<std::string> soc{
      "soc", llvm::cl::desc("The chip, or the path of a chip file"),
      llvm::cl::cat(own)};
  llvm::cl::opt<std::string> shapes{
      "shapes",
      llvm::cl::desc("Values for dynamic arguments, as in arg0:8x640"),
      llvm::cl::cat(own)};
  llvm::cl::opt<std::string> weights{
      "weights", llvm::cl::desc("Arguments that are weights, as in arg1-arg4"),
      llvm::cl::cat(own)};
  llvm::cl::opt<std::string> precision{"precision", llvm::cl::cat(own)};
  llvm::cl::opt<std::string> tiling{
      "tiling", llvm::cl::desc("best, vendor, or values such as tm:128,tn:256"),
      llvm::cl::cat(own)};
  llvm::cl::opt<std::string> fuse{
      "fuse",
      llvm::cl::desc("true, vendor, or false for one kernel for each op"),
      llvm::cl::ValueOptional, llvm::cl::cat(own)};
};

} // namespace mlir::ascend

#endif // ASCEND_TOOLS_LOWERINGFLAGS_H
