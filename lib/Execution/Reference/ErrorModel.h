// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites a function so that it computes its results in f64, with their
// errors.

#ifndef ASCEND_EXECUTION_REFERENCE_ERRORMODEL_H
#define ASCEND_EXECUTION_REFERENCE_ERRORMODEL_H

#include "ErrorRules.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ascend {

/// Writes, for each op of a function of generics, the ops for its value and for
/// the variance of each element.
class ErrorModel {
public:
  /// Where `marks` says that an access was out of bounds. Two for each choice
  /// follow.
  static constexpr int64_t kOutOfBoundsMark = 0;

  /// `marks` is a buffer of `i8`, in which the code sets what it has reached.
  ErrorModel(ImplicitLocOpBuilder &builder, const Leeway &leeway, Value marks)
      : builder(builder), marks(marks), rules(builder, leeway, observer) {}

  /// Gives the results of `function`, each with a variance.
  SmallVector<Tracked> follow(func::FuncOp function, ValueRange arguments);

  /// The ops that can go two ways, and their numbers.
  llvm::MapVector<Operation *, int64_t> choices;

private:
  class GenericWriter;

  void mark(int64_t position, Value condition);
  void observe(Operation *choice, Value side);
  Value convert(Value value, Type element);
  Value fill(Value like, double number);
  Value getVariance(Tracked tracked);
  Tracked get(Value value) const { return tracked.at(value); }
  /// The values, and then their variances.
  SmallVector<Value> flatten(ValueRange values);
  void bindFlat(ValueRange values, ValueRange flat);

  void follow(Block &block);
  void follow(Operation *op);
  void followScalars(Operation *op, bool isTerm);
  void followExtract(tensor::ExtractOp op);
  void followMovement(Operation *op);
  void followLoop(scf::ForOp loop);
  void followBranch(scf::IfOp branch);
  void followOpaque(Operation *op);
  Value clampIndex(Value index, Value end);

  ImplicitLocOpBuilder &builder;
  Value marks;
  std::function<void(Operation *, Value)> observer =
      [this](Operation *choice, Value side) { observe(choice, side); };
  ErrorRules rules;
  DenseMap<Value, Tracked> tracked;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_REFERENCE_ERRORMODEL_H
