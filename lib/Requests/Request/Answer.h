// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Answers operator requests in msOpModeling's format. docs/requests.md has it.

#ifndef ASCEND_REQUESTS_REQUEST_ANSWER_H
#define ASCEND_REQUESTS_REQUEST_ANSWER_H

#include "ascend/Kernels/Tiling.h"
#include "ascend/Report/Report.h"

namespace mlir::ascend::request {

/// `backend_type`: the Roofline bound, or the simulation.
enum class Mode : uint8_t { Theo, Eng };

struct Settings {
  /// Replaces each request's `accelerator`.
  std::optional<Chip> chip;
  /// The chip as the user named it.
  std::string soc;
  /// Replaces each request's `backend_type`.
  std::optional<Mode> mode;
  bool keepsIR = false;
  /// Zero for one on each core.
  unsigned threads = 0;
  /// Replaces each request's `extra_param.topology`.
  std::string topology;
  /// If set, gives the folder for the profile of the request at a position, or
  /// nothing for no profile.
  std::function<std::string(size_t)> getProfileFolder;

  /// Profiles go into `folder`; those of several requests into `OP_0` and so on
  /// there. Removes those of an earlier batch.
  void prepareProfileFolder(std::string folder, size_t requests);
};

struct Answer {
  struct Candidate {
    Tiling tiling;
    double us = 0;
    /// Why it is illegal, if it is.
    std::string error;
  };

  std::string op, soc;
  Mode mode = Mode::Eng;
  /// If this is not empty, there are no figures.
  std::string error;
  /// What is likely a mistake; what had to be assumed; what is worth knowing.
  std::vector<std::string> warnings, guesses, notes;

  /// The launches that it takes.
  report::Function function;
  double clockMHz = 0;
  /// Of each launch.
  std::vector<sim::Roofline> rooflines;
  std::vector<Candidate> candidates;
  std::string ir;
  /// Of a collective.
  std::string topology;

  /// The one with the most multiply-adds, or else the slowest; null if none.
  const report::Kernel *findMainKernel() const;
  double getLatencyUs() const {
    return mode == Mode::Eng ? function.getPipelineUs()
                             : function.getRooflineUs();
  }
};

/// Builds each request into IR and estimates that, in parallel.
std::vector<Answer> answerAll(ArrayRef<llvm::json::Value> requests,
                              const Settings &settings);

/// The requests in a file's text: an array of them, or one.
llvm::Expected<std::vector<llvm::json::Value>> parseRequests(StringRef text,
                                                             StringRef path);

/// The operators, each with its other spellings after it.
std::vector<SmallVector<StringRef>> listOperators();

/// Writes the object with keys `OP_0`, `OP_1` and so on.
void writeAnswers(ArrayRef<Answer> answers, raw_ostream &os);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_REQUEST_ANSWER_H
