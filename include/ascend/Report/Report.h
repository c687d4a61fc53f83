// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The result of an estimate, and the forms that it is written in.

#ifndef ASCEND_REPORT_REPORT_H
#define ASCEND_REPORT_REPORT_H

#include "ascend/Sim/Simulator.h"
#include "llvm/Support/JSON.h"
#include <map>

namespace mlir::ascend::report {

struct Kernel {
  std::string name;
  /// "cube", "vector", "mixed" or "layout".
  std::string kind;
  std::string location;
  std::vector<std::string> ops;
  std::map<std::string, int64_t> tiling;
  /// The launches that it stands for. The figures are those of one.
  int64_t count = 1;
  int cubeCores = 0, vectorCores = 0;
  double rooflineUs = 0;
  sim::Timing timing;
  /// Its tiling is a matmul's.
  bool isMatmul = false;
};

struct Unmodelled {
  std::string op, location, reason;
};

struct Function {
  std::string name;
  /// It is only called from other functions of the module.
  bool isInternal = false;
  double peakMemoryBytes = 0;
  std::vector<Kernel> kernels;
  /// The totals leave these out.
  std::vector<Unmodelled> unmodelled;

  double getPipelineUs() const;
  double getRooflineUs() const;
  /// The lane that bounds the most time.
  sim::Lane getBound() const;
};

struct Report {
  static constexpr int kFormatVersion = 1;

  std::string soc;
  std::vector<Function> functions;
};

/// Rounds to a picosecond, so that output does not show rounding noise.
double roundTime(double us);

/// Writes six decimals at most; the stream itself would give 0.1 seventeen.
void writeNumber(llvm::json::OStream &json, llvm::StringRef key, double value);
/// Text from a user's file, in any encoding, as JSON takes it.
std::string toUTF8(const std::string &text);
/// Text from a user's file must not steer the terminal.
std::string toPrintable(std::string text);
/// Such as "GM_2_L1".
std::string getPathName(MemorySpace from, MemorySpace to);

/// Writes the kernel's tiling into the object that is open.
void writeTiling(llvm::json::OStream &json, const Kernel &kernel);
/// For a matmul, adds its tiling in the terms of Ascend C and of CATLASS.
void writeLibraryTilings(llvm::json::OStream &json, const Kernel &kernel);
void writeJson(const Report &report, llvm::raw_ostream &os);
/// A short table for people. Of a long function it shows the slowest kernels.
void writeTable(const Report &report, llvm::raw_ostream &os);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_REPORT_H
