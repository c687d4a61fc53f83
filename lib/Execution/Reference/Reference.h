// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function through upstream MLIR's own lowering to the CPU.

#ifndef ASCEND_EXECUTION_REFERENCE_REFERENCE_H
#define ASCEND_EXECUTION_REFERENCE_REFERENCE_H

#include "Comparison.h"
#include "Execution/Data/Array.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::ascend {

class JitFunction;

/// What the program under test rounds beyond what its source says.
struct Leeway {
  /// Its f32 is this type, if not null.
  FloatType f32;
  /// Factors on the Cube unit, and Fixpipe's scales, have 10 bits.
  bool hf32 = false, scalesInFixpipe = false;
};

/// A function compiled to compute in f64, and to follow how far a right program
/// may round away from that. docs/checking.md has the rules.
class Reference {
public:
  struct Outcome {
    SmallVector<Expectation, 1> results;
    /// Two for each choice: whether it went the one way, and the other.
    BitVector sides;
    /// An index or an offset was out of bounds.
    bool isOutOfBounds = false;
  };
  /// A select, a minimum or a maximum, or a loop whose trips are not constant.
  struct Choice {
    Location loc;
    bool isLoop;
  };

  /// `function` is on tensors and has no calls. `wanted` are values of its
  /// body, which must have the sizes of `shapes`.
  static FailureOr<Reference> compile(func::FuncOp function, ValueRange wanted,
                                      ArrayRef<ArrayRef<int64_t>> shapes,
                                      const Leeway &leeway);
  FailureOr<Outcome> run(ArrayRef<Array> arguments) const;

  SmallVector<Choice> choices;
  /// A measure of a run's time, in terms of sums.
  double work = 0;
  /// It has a reduction that is no sum, a comparison, and a division, a root or
  /// a logarithm. Each can go wrong on data that is rare by chance.
  bool picks = false, compares = false, divides = false;

private:
  explicit Reference(Location loc) : loc(loc) {}

  void describe(Operation *op);

  Location loc;
  /// The entry's buffers: arguments, then results with their variances.
  SmallVector<RankedTensorType> buffers;
  /// The element types of the arguments and the results in the source.
  SmallVector<Type> arguments, results;
  std::shared_ptr<JitFunction> compiled;
};

/// Makes a function with collectives one for a single card. Its tensors get a
/// leading dimension with an entry for each rank.
LogicalResult unrollRanks(func::FuncOp function, int64_t ranks);

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_REFERENCE_H
