// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Proves that further iterations of a loop behave like the ones just run.

#ifndef ASCEND_SIM_FOLDING_SLOPES_H
#define ASCEND_SIM_FOLDING_SLOPES_H

#include "Sim/Program/Walker.h"
#include <array>

namespace mlir::ascend::sim {

/// While a sample of a loop's iterations runs, each register has a slope: how
/// much it would grow from this sample to the next. The horizon is the number
/// of further samples for which all slopes hold and every comparison keeps its
/// outcome. Nested loops are sampled at once, one level each.
class Slopes {
public:
  static constexpr unsigned kMaxLevels = 4;
  using Vector = std::array<int64_t, kMaxLevels>;

  Slopes(const Program &program, const Walker &walker)
      : program(program), walker(walker), slopes(program.registers.size()) {}

  unsigned getNumLevels() const { return levels; }
  /// Opens a level on which every slope is zero.
  void push();
  /// Closes the innermost level and returns its horizon.
  int64_t pop() { return horizons[--levels]; }

  Vector &operator[](Reg reg) { return slopes[reg]; }

  /// Follows an op that is about to run.
  void apply(const ScalarOp &op) {
    if (levels)
      applyOnLevels(op);
  }
  /// Ends the horizon of each level on which `reg` changes by anything but a
  /// multiple of `modulus`; with a modulus of zero, by anything.
  void requireSteady(Reg reg, int64_t modulus = 0) {
    for (unsigned level = 0; level < levels; ++level)
      if (modulus ? slopes[reg][level] % modulus : slopes[reg][level])
        horizons[level] = 0;
  }

private:
  void applyOnLevels(const ScalarOp &op);
  int64_t getSlope(const ScalarOp &op, unsigned level);
  int64_t getDivisionSlope(const ScalarOp &op, unsigned level);
  void keepNonNegative(unsigned level, int64_t value, int64_t slope);
  /// Keeps `value < 0` as true or false as it is now.
  void keepSign(unsigned level, int64_t value, int64_t slope);
  void keepZeroness(unsigned level, int64_t value, int64_t slope);
  bool varies(Reg reg) const;

  const Program &program;
  const Walker &walker;
  std::vector<Vector> slopes;
  Vector horizons = {};
  unsigned levels = 0;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_SLOPES_H
