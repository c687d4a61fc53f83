// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Proves that further iterations of a loop behave like the ones just run.

#include "Slopes.h"

namespace mlir::ascend::sim {

static int64_t add(int64_t a, int64_t b) { return evaluate(Opcode::Add, a, b); }
static int64_t sub(int64_t a, int64_t b) { return evaluate(Opcode::Sub, a, b); }
static int64_t mul(int64_t a, int64_t b) { return evaluate(Opcode::Mul, a, b); }

void Slopes::push() {
  for (Vector &slope : slopes)
    slope[levels] = 0;
  horizons[levels++] = INT64_MAX;
}

bool Slopes::varies(Reg reg) const {
  for (unsigned level = 0; level < levels; ++level)
    if (horizons[level] && slopes[reg][level])
      return true;
  return false;
}

void Slopes::keepNonNegative(unsigned level, int64_t value, int64_t slope) {
  if (value < 0)
    horizons[level] = 0;
  else if (slope < 0)
    horizons[level] = std::min(horizons[level], -(value / slope));
}

void Slopes::keepSign(unsigned level, int64_t value, int64_t slope) {
  if (value < 0)
    keepNonNegative(level, -(value + 1), sub(0, slope));
  else
    keepNonNegative(level, value, slope);
}

void Slopes::keepZeroness(unsigned level, int64_t value, int64_t slope) {
  keepSign(level, value, slope);
  keepSign(level, sub(0, value), sub(0, slope));
}

int64_t Slopes::getDivisionSlope(const ScalarOp &op, unsigned level) {
  int64_t value = walker.get(op.a), slope = slopes[op.a][level],
          divisor = walker.get(op.b);
  if (slopes[op.b][level])
    horizons[level] = 0;
  if (slope && (op.opcode == Opcode::DivTrunc || op.opcode == Opcode::RemTrunc))
    keepNonNegative(level, value, slope);
  // The quotient takes the whole divisors, and the remainder must not wrap.
  int64_t remainder = evaluate(Opcode::Mod, value, divisor),
          rest = slope % divisor;
  keepNonNegative(level, remainder, rest);
  keepNonNegative(level, divisor - 1 - remainder, -rest);
  return op.opcode == Opcode::Mod || op.opcode == Opcode::RemTrunc
             ? rest
             : slope / divisor;
}

int64_t Slopes::getSlope(const ScalarOp &op, unsigned level) {
  int64_t a = walker.get(op.a), b = walker.get(op.b);
  int64_t slopeA = slopes[op.a][level], slopeB = slopes[op.b][level];
  switch (op.opcode) {
  case Opcode::Move:
    return slopeA;
  case Opcode::Add:
    return add(slopeA, slopeB);
  case Opcode::Sub:
    return sub(slopeA, slopeB);
  case Opcode::Mul:
    return add(mul(slopeA, b), mul(slopeB, a));
  case Opcode::Min:
  case Opcode::Max:
    keepSign(level, sub(a, b), sub(slopeA, slopeB));
    return (a < b) == (op.opcode == Opcode::Min) ? slopeA : slopeB;
  case Opcode::Less:
    keepSign(level, sub(a, b), sub(slopeA, slopeB));
    return 0;
  case Opcode::Equal:
    keepZeroness(level, sub(a, b), sub(slopeA, slopeB));
    return 0;
  case Opcode::Select:
    keepZeroness(level, a, slopeA);
    return a ? slopeB : slopes[op.c][level];
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Lookup:
    if (slopeA || slopeB)
      horizons[level] = 0;
    return 0;
  default:
    return getDivisionSlope(op, level);
  }
}

void Slopes::applyOnLevels(const ScalarOp &op) {
  if (op.opcode == Opcode::Issue || op.opcode == Opcode::Jump)
    return;
  if ((op.opcode == Opcode::Mul && varies(op.a) && varies(op.b)) ||
      (isDivision(op.opcode) && varies(op.b))) {
    requireSteady(op.a);
    requireSteady(op.b);
  }
  for (unsigned level = 0; level < levels; ++level) {
    if (!horizons[level])
      continue;
    auto slope = [&](Reg reg) { return slopes[reg][level]; };
    if (op.opcode == Opcode::JumpIfZero) {
      keepZeroness(level, walker.get(op.a), slope(op.a));
    } else if (op.opcode == Opcode::CheckBounds) {
      keepNonNegative(level, walker.get(op.a), slope(op.a));
      keepNonNegative(level, walker.get(op.b), slope(op.b));
      keepNonNegative(
          level, sub(walker.get(op.c), add(walker.get(op.a), walker.get(op.b))),
          sub(slope(op.c), add(slope(op.a), slope(op.b))));
    } else if (op.opcode == Opcode::LoopEnter ||
               op.opcode == Opcode::LoopNext) {
      const Loop &loop = program.loops[op.result];
      int64_t next =
          add(walker.get(loop.index),
              op.opcode == Opcode::LoopNext ? walker.get(loop.step) : 0);
      requireSteady(loop.step);
      keepSign(level, sub(next, walker.get(loop.bound)),
               sub(slope(loop.index), slope(loop.bound)));
    } else {
      slopes[op.result][level] = getSlope(op, level);
    }
  }
}

} // namespace mlir::ascend::sim
