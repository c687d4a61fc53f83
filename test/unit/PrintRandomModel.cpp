// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints a random model and its options as JSON, for the tests of the bridges.

#include "RandomModels.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using mlir::ascend::Model;
using mlir::ascend::RandomModel;

int main(int argc, char **argv) {
  cl::opt<std::string> kind(cl::Positional, cl::Required, cl::desc("KIND"));
  cl::opt<uint64_t> seed(cl::Positional, cl::Required, cl::desc("SEED"));
  cl::ParseCommandLineOptions(argc, argv);
  auto generate = StringSwitch<Model (RandomModel::*)()>(kind)
                      .Case("matmul", &RandomModel::matmul)
                      .Case("epilogue", &RandomModel::matmulWithEpilogue)
                      .Case("quantized", &RandomModel::quantizedMatmul)
                      .Case("elementwise", &RandomModel::elementwise)
                      .Case("reduction", &RandomModel::reduction)
                      .Case("normalization", &RandomModel::normalization)
                      .Case("movement", &RandomModel::movement)
                      .Case("convolution", &RandomModel::convolution)
                      .Case("windows", &RandomModel::windows)
                      .Case("attention", &RandomModel::attention)
                      .Default(nullptr);
  if (!generate) {
    errs() << "error: there are no random models of the kind " << kind << '\n';
    return 1;
  }
  Model model = (RandomModel(seed).*generate)();
  outs() << json::Value(json::Object{{"text", model.text},
                                     {"tiling", model.tiling},
                                     {"precision", model.precision}});
}
