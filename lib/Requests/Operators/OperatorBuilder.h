// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the function that a request stands for.

#ifndef ASCEND_REQUESTS_OPERATORS_OPERATORBUILDER_H
#define ASCEND_REQUESTS_OPERATORS_OPERATORBUILDER_H

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Requests/Request/Request.h"
#include "Scalar.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend::request {

/// An operator's results, optional ones included. Empty after an error.
using Results = SmallVector<Value, 3>;

/// Once something has failed, the methods that make tensors return null, and
/// accept it. So an operator checks only before it looks at a result.
class OperatorBuilder : public TensorBuilder {
public:
  /// `function` holds just its return so far.
  OperatorBuilder(func::FuncOp function, Request &request, Problems &problems);

  // The request.

  bool has(size_t input) const {
    return input < inputs.size() && inputs[input].element;
  }
  /// The output's shape, if the request states it.
  const Shape *findOutputShape(size_t output = 0) const;
  Type getOutputType(Type fallback, size_t output = 0) const;
  /// A dimension of a tensor of `rank`, which may be counted from the end.
  int64_t getAxis(const Field &field, int64_t rank, int64_t fallback) const {
    int64_t axis = field.getInteger(-rank, rank - 1, fallback);
    return axis < 0 ? axis + rank : axis;
  }
  /// In a running model, weights and caches come from memory.
  void markStored(Operand &operand) const {
    operand.isResident &= !request.isFromProfile;
  }

  template <typename... Args>
  Results fail(const Twine &field, const char *format, Args &&...args) {
    problems.fail(field, format, args...);
    return {};
  }
  bool hasFailed() const { return problems.hasFailed(); }
  /// Fails unless the operand has from `least` to `most` dimensions.
  bool checkRank(const Operand &operand, int64_t least,
                 int64_t most = INT64_MAX);

  // The function.

  /// Adds an argument for the operand, with its own shape or with `shape`.
  Value take(const Operand &operand) { return take(operand, operand.shape); }
  Value take(const Operand &operand, ArrayRef<int64_t> shape);
  Value take(size_t input) { return take(inputs[input]); }
  /// The same, for an operand that must have as many elements as `shape`.
  Value takeAs(const Operand &operand, ArrayRef<int64_t> shape);

  using Formula = function_ref<Scalar(Scalars)>;
  /// Applies `formula` to each element, broadcasting as NumPy does. Its result
  /// is converted to `element`.
  Value compute(ArrayRef<Value> tensors, Type element, Formula formula);
  Value computeF32(ArrayRef<Value> tensors, Formula formula) {
    return compute(tensors, getF32Type(), formula);
  }
  Value cast(Value tensor, Type element);
  Value broadcast(Value tensor, ArrayRef<int64_t> shape);
  /// Combines along `dims`, which stay with size 1.
  Value reduce(Value tensor, ArrayRef<int64_t> dims, Reduction kind);

  /// The softmax along `dims`, computed in f32.
  Value softmax(Value tensor, ArrayRef<int64_t> dims, Type element);
  /// Loops over `loops`, and combines the elements that `read` picks into those
  /// of a tensor of `shape` that `write` picks.
  Value fold(Value tensor, AffineMap read, ArrayRef<int64_t> loops,
             AffineMap write, ArrayRef<int64_t> shape, Reduction kind);

  /// Writes each row of the matrix `rows` into `cache`, at the row that `slots`
  /// gives.
  Value putRows(Operand &cache, Value rows, Value slots);

  /// Returns the first `required` results, or as many as the request lists.
  void finish(Results results, size_t required);

  /// The position among the inputs of the operand that an argument holds.
  size_t getPosition(BlockArgument argument) const {
    return positions[argument.getArgNumber()];
  }

  Request &request;
  Problems &problems;
  MutableArrayRef<Operand> inputs;
  Fields &parameters;
  func::FuncOp function;
  /// All ops become one `ascend.kernel`. Otherwise the lowering groups them.
  bool isOneKernel = true;

private:
  AffineMap getBroadcastMap(ArrayRef<int64_t> from, ArrayRef<int64_t> to);
  void wrapInKernel();

  /// Of the operand of each argument. They stay in the request's order.
  SmallVector<size_t> positions;
};

/// A function that holds just its return, and is located at its name.
func::FuncOp createFunction(StringRef name, MLIRContext *context);

/// The shape that both broadcast to, if there is one.
std::optional<Shape> findBroadcastShape(ArrayRef<int64_t> a,
                                        ArrayRef<int64_t> b);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_OPERATORS_OPERATORBUILDER_H
