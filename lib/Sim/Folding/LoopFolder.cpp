// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the iterations of one core that need not be walked.

#include "LoopFolder.h"
#include "Sim/Program/Flags.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

namespace mlir::ascend::sim {

/// A longer loop gets a longer sample, since its error counts more often.
static constexpr int64_t kTripsPerSampledIteration = 16;
static constexpr int64_t kMinSampleLength = 4, kMaxSampleLength = 16;

int64_t getPeriod(const Program &program, llvm::ArrayRef<ScalarOp> code) {
  // Two, for a variable that toggles between two values.
  int64_t period = 2;
  for (const ScalarOp &op : code)
    if (int64_t modulus = program.registers[op.b];
        (op.opcode == Opcode::Mod || op.opcode == Opcode::RemTrunc) &&
        modulus > 0 && modulus <= kMaxSlots)
      period = std::lcm(period, modulus);
  return period;
}

bool hasCrossCoreSync(const Program &program, llvm::ArrayRef<ScalarOp> code) {
  return llvm::any_of(code, [&](const ScalarOp &op) {
    return op.opcode == Opcode::Issue &&
           program.instructions[op.result].work.isCrossCore();
  });
}

bool loadsItsWork(const Program &program, llvm::ArrayRef<ScalarOp> body) {
  const ScalarOp *inner = llvm::find_if(
      body, [](const ScalarOp &op) { return op.opcode == Opcode::LoopEnter; });
  return inner != body.end() &&
         std::any_of(body.begin(), inner, [&](const ScalarOp &op) {
           return op.opcode == Opcode::Issue &&
                  program.instructions[op.result].work.kind ==
                      WorkKind::ScalarLoad;
         });
}

std::vector<int64_t> getLoopPeriods(const Program &program, bool inStep) {
  std::vector<int64_t> periods(program.loops.size());
  for (const Stream *stream : {&program.cube, &program.vector}) {
    for (const ScalarOp &header : stream->code) {
      if (header.opcode != Opcode::LoopEnter)
        continue;
      const Loop &loop = program.loops[header.result];
      auto body =
          llvm::ArrayRef(stream->code).slice(loop.body, loop.exit - loop.body);
      // Other cores count on every one of its cross-core flags.
      periods[header.result] =
          hasCrossCoreSync(program, body) != inStep ||
                  (!loop.carried.empty() && loadsItsWork(program, body))
              ? 0
              : getPeriod(program, body);
    }
  }
  return periods;
}

void LoopFolder::noteAccess(const Operand &operand, SampledAccess access) {
  if (!isSampling())
    return;
  for (auto [bytes, elements] :
       llvm::zip_equal(access.slopes, slopes[operand.offset]))
    bytes = getByteSize(program.getElement(operand), elements);
  // An access from before the innermost sample does not repeat with it.
  auto innermost = llvm::find_if(llvm::reverse(frames), [](const Frame &frame) {
    return frame.isSampling;
  });
  if (accesses.size() <= innermost->firstAccess ||
      accesses.back().shared != access.shared ||
      accesses.back().slopes != access.slopes ||
      !accesses.back().region.appendRow(access.region,
                                        program.getBuffer(operand).rowPitch))
    accesses.push_back(std::move(access));
}

int64_t LoopFolder::countTripsLeft(const Loop &loop) const {
  uint64_t span =
      static_cast<uint64_t>(walker.get(loop.bound)) - walker.get(loop.index);
  return std::min<uint64_t>((span - 1) / walker.get(loop.step) + 1, INT64_MAX);
}

void LoopFolder::planSample(Frame &frame) {
  const Loop &loop = *frame.loop;
  int64_t period = periods[&loop - program.loops.data()],
          trips = countTripsLeft(loop);
  frame.countdown = INT64_MAX;
  if (!period)
    return;
  // A power of two, so that cores with nearly equal trips sample alike.
  int64_t wanted =
      staysInStep
          ? 0
          : llvm::bit_floor<uint64_t>(trips / kTripsPerSampledIteration);
  // Iterations with a loop in them are long, so fewer do.
  bool isNest = !staysInStep && &loop != &program.loops.back() &&
                (&loop + 1)->body > loop.body && (&loop + 1)->exit < loop.exit;
  frame.sampleLength =
      roundUp(std::clamp<int64_t>(wanted >> isNest, kMinSampleLength >> isNest,
                                  kMaxSampleLength),
              period);
  int64_t warmUp =
      (std::max(frame.sampleLength, kMinSampleLength) + 1) * frame.patience;
  // The sample, one stretch to skip, and one to walk afterwards.
  if (trips > warmUp + 3 * frame.sampleLength)
    frame.countdown = warmUp;
}

void LoopFolder::beginSample(Frame &frame) {
  const Loop &loop = *frame.loop;
  unsigned level = slopes.getNumLevels();
  slopes.push();
  slopes[loop.index][level] =
      evaluate(Opcode::Mul, walker.get(loop.step), frame.sampleLength);
  frame.slopes.clear();
  for (auto [reg, earlier] : llvm::zip_equal(loop.carried, frame.values)) {
    // A guess from the last stretch, which endSample checks.
    slopes[reg][level] = evaluate(Opcode::Sub, walker.get(reg), earlier);
    earlier = walker.get(reg);
    frame.slopes.push_back(slopes[reg]);
  }
  frame.isSampling = true;
  frame.countdown = frame.sampleLength;
  frame.firstStep = trace.steps.size();
  frame.firstAccess = accesses.size();
  frame.firstOpCount = walker.getOpCount();
  trace.samples.push_back({sample});
  sample = trace.samples.size() - 1;
}

/// Whether the sample repeats the steps before it and leaves no flag changed.
bool LoopFolder::isSteady(const Frame &frame) const {
  size_t length = trace.steps.size() - frame.firstStep;
  if (length > frame.firstStep)
    return false;
  llvm::SmallDenseMap<unsigned, int64_t, 32> balance;
  for (size_t index = frame.firstStep; index < trace.steps.size(); ++index) {
    if (trace.steps[index].costed != trace.steps[index - length].costed)
      return false;
    const CostedInstruction &costed =
        costedInstructions[trace.steps[index].costed];
    if (costed.kind == WorkKind::SetFlag || costed.kind == WorkKind::WaitFlag)
      balance[costed.flag] += costed.kind == WorkKind::SetFlag ? 1 : -1;
  }
  return llvm::all_of(balance, [](auto &entry) { return entry.second == 0; });
}

bool LoopFolder::endSample(Frame &frame) {
  unsigned level = slopes.getNumLevels() - 1;
  // The last stretch within the horizon is walked. That checks the far corner
  // for the samples around this one.
  maxRepeats = slopes.pop() - 1;
  if (int64_t agreed = countTripsLeft(*frame.loop) / frame.sampleLength - 2;
      staysInStep)
    maxRepeats = maxRepeats >= agreed ? agreed : 0;
  for (auto [reg, start, slope] :
       llvm::zip_equal(frame.loop->carried, frame.values, frame.slopes))
    if (walker.get(reg) != evaluate(Opcode::Add, start, slope[level]) ||
        !std::equal(slope.begin(), slope.begin() + level + 1,
                    slopes[reg].begin()))
      maxRepeats = 0;
  if (maxRepeats > 0 && isSteady(frame))
    return true;
  frame.patience *= 2;
  closeSample(frame);
  return false;
}

void LoopFolder::closeSample(Frame &frame) {
  frame.isSampling = false;
  sample = trace.samples[sample].parent;
  if (!isSampling())
    accesses.clear();
  planSample(frame);
}

void LoopFolder::skip(int64_t repeats) {
  Frame &frame = frames.back();
  unsigned level = getLevel();
  for (Reg reg : llvm::concat<const Reg>(llvm::ArrayRef(frame.loop->index),
                                         frame.loop->carried))
    walker.set(reg,
               evaluate(Opcode::Add, walker.get(reg),
                        evaluate(Opcode::Mul, slopes[reg][level], repeats)));
  trace.samples[sample].repeats = repeats;
  // Scalar work is timed with the next instruction, and here that comes after
  // the loop.
  if (constexpr int64_t mostOps = INT64_MAX / 4;
      trace.steps.size() == frame.firstStep && walker.getOpCount() < mostOps)
    walker.addOpCount(std::min<uint64_t>(
        llvm::SaturatingMultiply<uint64_t>(repeats, walker.getOpCount() -
                                                        frame.firstOpCount),
        mostOps));
  for (size_t index = frame.firstAccess, end = accesses.size(); index < end;
       ++index) {
    SampledAccess skipped = accesses[index];
    if (!skipped.slopes[level])
      continue;
    skipped.region.offset += skipped.slopes[level];
    skipped.region.axes.push_back({repeats, skipped.slopes[level]});
    accesses.push_back(std::move(skipped));
  }
  closeSample(frame);
}

bool LoopFolder::atIteration(const Loop &loop, bool isFirst) {
  if (isFirst) {
    planSample(frames.emplace_back(Frame{&loop}));
    return false;
  }
  Frame &frame = frames.back();
  --frame.countdown;
  if (frame.isSampling)
    return frame.countdown == 0 && endSample(frame);
  if (frame.countdown == frame.sampleLength) {
    frame.values.clear();
    for (Reg reg : loop.carried)
      frame.values.push_back(walker.get(reg));
  } else if (frame.countdown == 0 &&
             slopes.getNumLevels() < Slopes::kMaxLevels) {
    beginSample(frame);
  }
  return false;
}

void LoopFolder::afterLoop(const Loop &) {
  // planSample leaves room after each sample, so none is open here.
  frames.pop_back();
}

} // namespace mlir::ascend::sim
