// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The result of an estimate, and the forms that it is written in.

#ifndef ASCEND_REPORT_REPORT_H
#define ASCEND_REPORT_REPORT_H

#include "ascend/Sim/Timing.h"
#include "llvm/Support/JSON.h"
#include <map>
#include <memory>

namespace mlir::ascend::report {

struct Timeline;

struct Advice {
  /// Such as "barrier". docs/analysis.md lists them.
  std::string kind;
  std::string text, op, location;
  /// What one launch gained when the change was simulated.
  std::optional<double> gainUs;
};

struct Collective {
  std::string op, algorithm;
  int64_t ranks = 1;
  /// The larger of a rank's input and output.
  double bytes = 0;
};

/// What CATLASS or Ascend C would be given for a matmul.
struct LibraryTiling {
  /// "catlass" or "ascend_c".
  std::string library;
  /// In our own keys. It is empty if there is none, and `lack` says why.
  std::map<std::string, int64_t> tiling;
  double us = 0;
  /// The tiles of the result that L0C holds.
  int64_t accumulators = 1;
  std::string lack;
};

struct Kernel {
  std::string name;
  /// "cube", "vector", "mixed", "layout" or "collective".
  std::string kind;
  std::string location;
  std::vector<std::string> ops;
  std::map<std::string, int64_t> tiling;
  /// The launches that it stands for. The figures are those of one.
  int64_t count = 1;
  int cubeCores = 0, vectorCores = 0;
  double rooflineUs = 0;
  sim::Timing timing;
  std::vector<LibraryTiling> libraryTilings;

  /// When its first launch starts, in its function's schedule.
  double startUs = 0;
  /// The parts of `rooflineUs`.
  sim::Roofline roofline;
  /// By space, the bytes that it takes on one core.
  std::array<int64_t, kNumSpaces> bufferBytes = {};
  std::optional<Collective> collective;
  /// Of a collective, the time in which no kernel runs.
  double exposedUs = 0;
  std::vector<Advice> advice;
  /// Why it is far slower than its Roofline and its launch, if it is, and if
  /// that matters to the total.
  std::string slowCause;
  /// The kind whose overheads its time includes, if it is the vendor's kernel.
  std::string vendorKind;
  /// Only in a profile, where the slowest kernels have a timeline too.
  std::vector<sim::CoreTiming> cores;
  std::shared_ptr<const Timeline> timeline;

  /// Of its main op's inputs, such as "40x4096, 4096x4096" and "bf16".
  std::string shapes, types;
  /// The kind of kernel whose measurements speak for it, if there is one.
  std::string measuredKind;
  /// The median error of its kind against boards, if that was ever measured.
  std::optional<double> typicalError;

  sim::Lane getBound() const {
    return collective ? sim::Lane::Link : timing.getBound();
  }
  /// The time of all its launches.
  double getTotalUs() const { return timing.totalUs * count; }
};

/// Kernels that do the same work on the same sizes. Figures are their sums.
struct Group {
  /// Such as "matmul".
  std::string name;
  /// Positions among the function's kernels, in their order.
  std::vector<size_t> kernels;
  int64_t count = 0;
  double us = 0, rooflineUs = 0;
};

struct Memory {
  /// Results count as arguments.
  double weightsBytes = 0, argumentsBytes = 0, workspaceBytes = 0;

  double getPeakBytes() const {
    return weightsBytes + argumentsBytes + workspaceBytes;
  }
};

struct Unmodelled {
  std::string op, location, reason;
};

struct Function {
  std::string name;
  /// It is only called from other functions of the module.
  bool isInternal = false;
  Memory memory;
  std::vector<Kernel> kernels;
  /// The totals leave these out.
  std::vector<Unmodelled> unmodelled;

  /// The cards that run it. All figures are those of one.
  int64_t ranks = 1;
  /// The time in which collectives and kernels run side by side.
  double hiddenUs = 0;
  /// Some board of its chip has been measured.
  bool isChipValidated = false;

  bool hasCollectives() const;
  double getCommunicationUs() const;
  /// The length of the schedule.
  double getPipelineUs() const;
  double getRooflineUs() const;
  /// The lane that bounds the most time.
  sim::Lane getBound() const;
  /// Largest first.
  std::vector<Group> getGroups() const;
  /// The share of all kernels' time that `us` is.
  double getShare(double us) const;
  /// The mean over the kernels that have one, weighted by their time.
  std::optional<double> getTypicalError() const;
  /// The share of the time on a kind of kernel, or a chip, that was never
  /// checked against a board.
  double getUnvalidatedShare() const;
};

struct Message {
  std::string text, location;

  bool operator==(const Message &) const = default;
};

struct Report {
  static constexpr int kFormatVersion = 1;

  std::string soc;
  std::vector<Function> functions;
  /// Empty if no function runs on several cards.
  std::string topology;
  std::vector<Message> warnings;
  /// What is worth knowing, but needs nothing from the user.
  std::vector<Message> notes;
  /// The options of the estimate that decide its figures, as they are typed.
  std::vector<std::pair<std::string, std::string>> options;
};

/// Such as "0.2.0".
llvm::StringRef getVersion();
/// Such as "matmul" for "matmul_12".
llvm::StringRef getStem(llvm::StringRef kernelName);

/// Rounds to a picosecond, so that output does not show rounding noise.
double roundTime(double us);

/// Writes six decimals at most; the stream itself would give 0.1 seventeen.
void writeNumber(llvm::json::OStream &json, llvm::StringRef key, double value);
/// Text from a user's file, in any encoding, as JSON takes it.
std::string toUTF8(const std::string &text);
/// Text from a user's file must not steer the terminal.
std::string toPrintable(std::string text);
/// Quotes the text where needed, so that a spreadsheet takes it for no formula.
std::string toCsvCell(llvm::StringRef text);
/// Of `kernels`, the `count` that take longest, in the order that they have
/// there.
std::vector<const Kernel *> findSlowest(std::vector<const Kernel *> kernels,
                                        size_t count);

/// The sizes among a kernel's tiling, such as "tm:128,tn:256".
std::string describeTiles(const Kernel &kernel);
/// Such as "GM_2_L1".
std::string getPathName(MemorySpace from, MemorySpace to);

/// Writes the kernel's tiling into the object that is open.
void writeTiling(llvm::json::OStream &json, const Kernel &kernel);
/// For a product, adds its tilings in the terms of Ascend C and of CATLASS.
void writeLibraryTilings(llvm::json::OStream &json, const Kernel &kernel);
/// Writes what a collective did into the object that is open.
void writeCollective(llvm::json::OStream &json, const Collective &collective);

/// Writes how far to trust the function's total into the object that is open.
void writeTrust(llvm::json::OStream &json, const Function &function);

void writeJson(const Report &report, llvm::raw_ostream &os);
/// A short table for people. It joins equal kernels, and shows the slowest.
void writeTable(const Report &report, llvm::raw_ostream &os);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_REPORT_H
