// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How fast a model runs in a deployment, and whether it fits. docs/llm.md
// describes the results.

#ifndef ASCEND_LLM_SIZING_H
#define ASCEND_LLM_SIZING_H

#include "Deployment.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend::llm {

/// Whose kernels run: those of the vendor's library, or the fastest of ours.
enum class Kernels : uint8_t { Vendor, Best };
inline constexpr llvm::StringRef kKernelsNames[] = {"vendor", "best"};

/// One phase with one choice of kernels.
struct Step {
  Phase phase;
  Kernels kernels;
  /// It has one function.
  report::Report report;
  std::string ir;
  double weightBytes = 0, cacheBytes = 0;

  const report::Function &getFunction() const {
    return report.functions.front();
  }
  double getTotalUs() const { return getFunction().getPipelineUs(); }
  double getExposedUs() const {
    return getFunction().getCommunicationUs() - getFunction().hiddenUs;
  }
  /// The time of the kernels, without collectives, by their measured kind.
  std::map<std::string, double> getTimeByKind() const;
  static constexpr llvm::StringLiteral kOtherKind = "other";
  /// Such as "decode-vendor".
  std::string getName() const;
};

/// That of one card.
struct Memory {
  double weightBytes = 0, cacheBytes = 0, workspaceBytes = 0;
  bool fits = false;
  int64_t maxBatch = 0;
};

struct Sizing {
  Deployment deployment;
  Chip chip;
  /// If this is not empty, there are no figures.
  std::string error;
  std::vector<std::string> warnings;
  std::vector<Step> steps;

  const Step *find(Phase phase, Kernels kernels) const;
  Memory getMemory() const;
  /// Of all replicas together.
  double getTokensPerSecond(const Step &step) const;
};

struct SizingOptions {
  /// Write each step's program, and estimate nothing.
  bool onlyPrints = false;
  /// Keep what report::writeProfile needs.
  bool profiles = false;
  /// Zero for one on each core.
  unsigned threads = 0;
};

/// Each of `sizings` has its deployment and its chip so far.
void size(const Model &model, llvm::MutableArrayRef<Sizing> sizings,
          const SizingOptions &options);

/// One sizing is an object; several are the list "results".
void writeJson(const Model &model, llvm::ArrayRef<Sizing> sizings,
               llvm::raw_ostream &os);
void writeCsv(llvm::ArrayRef<Sizing> sizings, llvm::raw_ostream &os);
/// One sizing in full, or a line for each of several.
void writeTable(const Model &model, llvm::ArrayRef<Sizing> sizings,
                llvm::raw_ostream &os);
/// A page with throughput against latency. That of one sizing links to its
/// steps' profiles.
void writeHtml(const Model &model, llvm::ArrayRef<Sizing> sizings,
               llvm::raw_ostream &os);

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_SIZING_H
