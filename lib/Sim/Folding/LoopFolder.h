// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the iterations of one core that need not be walked.

#ifndef ASCEND_SIM_FOLDING_LOOPFOLDER_H
#define ASCEND_SIM_FOLDING_LOOPFOLDER_H

#include "Slopes.h"
#include "Trace.h"

namespace mlir::ascend::sim {

/// A GM access of a sample, and how it moves from one sample to the next.
struct SampledAccess {
  Region region;
  Slopes::Vector slopes = {};
  uint32_t shared = 0;
  AccessMode mode;
};

/// Larger moduli split an index, and do not pick a slot.
inline constexpr int64_t kMaxSlots = 4;

/// Iterations after which the slots and flag ids in some code repeat.
int64_t getPeriod(const Program &program, llvm::ArrayRef<ScalarOp> code);
bool hasCrossCoreSync(const Program &program, llvm::ArrayRef<ScalarOp> code);
/// Whether the loop with this body loads how much work each trip has, as one
/// over groups does. Cores then drift apart by many trips, and none stands for
/// others.
bool loadsItsWork(const Program &program, llvm::ArrayRef<ScalarOp> body);

/// Iterations after which a loop's slots and flag ids repeat, for each loop;
/// zero for a loop that must not be folded.
/// Those are the loops with cross-core flags, or with `inStep` all others.
std::vector<int64_t> getLoopPeriods(const Program &program,
                                    bool inStep = false);

/// Observes a Walker. After some iterations of warm-up it takes a sample, and
/// pauses the walk if the iterations that follow provably repeat it.
class LoopFolder {
public:
  LoopFolder(const Program &program, llvm::ArrayRef<int64_t> periods,
             const std::vector<CostedInstruction> &costedInstructions,
             Walker &walker, Trace &trace)
      : program(program), periods(periods),
        costedInstructions(costedInstructions), walker(walker), trace(trace),
        slopes(program, walker) {}

  /// Lets what is skipped follow from a loop's trips alone, so that cores whose
  /// loops signal each other skip the same iterations.
  void keepInStep() { staysInStep = true; }

  void beforeOp(const ScalarOp &op) { slopes.apply(op); }
  bool atIteration(const Loop &loop, bool isFirst);
  void afterLoop(const Loop &loop);

  bool isSampling() const { return slopes.getNumLevels(); }
  uint32_t getSample() const { return sample; }
  Slopes &getSlopes() { return slopes; }
  /// Keeps an access to `operand` for the samples that are open, with its
  /// slopes.
  void noteAccess(const Operand &operand, SampledAccess access);

  // These describe the sample at which the walk is paused.
  const Loop &getLoop() const { return *frames.back().loop; }
  int64_t getMaxRepeats() const { return maxRepeats; }
  unsigned getLevel() const { return slopes.getNumLevels(); }
  llvm::ArrayRef<SampledAccess> getAccesses() const {
    return llvm::ArrayRef(accesses).drop_front(frames.back().firstAccess);
  }
  /// Jumps over `repeats` stretches like the sample.
  void skip(int64_t repeats);

private:
  struct Frame {
    const Loop *loop = nullptr;
    /// Iterations until the sample starts, or ends.
    int64_t countdown = 0;
    int64_t sampleLength = 0;
    /// Grows with each sample that could not be used.
    int64_t patience = 1;
    bool isSampling = false;
    size_t firstStep = 0, firstAccess = 0;
    int64_t firstOpCount = 0;
    /// The carried values one iteration ago; in a sample, at its start.
    llvm::SmallVector<int64_t, 2> values;
    llvm::SmallVector<Slopes::Vector, 2> slopes;
  };

  int64_t countTripsLeft(const Loop &loop) const;
  void planSample(Frame &frame);
  void beginSample(Frame &frame);
  bool endSample(Frame &frame);
  void closeSample(Frame &frame);
  bool isSteady(const Frame &frame) const;

  const Program &program;
  llvm::ArrayRef<int64_t> periods;
  const std::vector<CostedInstruction> &costedInstructions;
  Walker &walker;
  Trace &trace;
  Slopes slopes;
  std::vector<Frame> frames;
  std::vector<SampledAccess> accesses;
  uint32_t sample = 0;
  int64_t maxRepeats = 0;
  bool staysInStep = false;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_LOOPFOLDER_H
