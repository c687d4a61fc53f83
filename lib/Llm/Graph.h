// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chains the operators of requests into one function.

#ifndef ASCEND_LLM_GRAPH_H
#define ASCEND_LLM_GRAPH_H

#include "Requests/Operators/Operators.h"

namespace mlir::ascend::llm {

using request::Results;
using request::Shape;

/// An operator's input: nothing, a value, or an argument of the function.
struct Input {
  Input() = default;
  Input(Value value) : value(value) {}

  Value value;
  /// An argument gets the form in which its first operator reads it.
  std::string name;
  Shape shape;
  Type element;
  Layout format = Layout::ND;
  bool isWeight = false, isPerLayer = false;
};

/// An operator's attributes, by the keys that `extra_param` has for them.
using Parameters = std::map<std::string, llvm::json::Value>;

/// Once something has failed, the methods give null values, and accept them.
class Graph {
public:
  /// Names each argument, so that a test can fill it.
  static constexpr StringLiteral kNameAttr = "llm.name";

  /// If `keepsKernels`, an operator that is one kernel of the vendor's stays
  /// one. Otherwise only attention does, and the lowering groups the rest.
  Graph(ModuleOp module, StringRef name, bool keepsKernels,
        request::Problems &problems);

  Input input(StringRef name, ArrayRef<int64_t> shape, Type element) const;
  /// Within `repeat`, each layer has its own of these, and of weights.
  Input layerInput(const Twine &name, ArrayRef<int64_t> shape,
                   Type element) const;
  Input weight(const Twine &name, ArrayRef<int64_t> shape, Type element,
               Layout format = Layout::ND) const;

  /// The results of an operator. `step` becomes their location, and `output`
  /// is the type of the first.
  Results applyAll(StringRef step, const request::Operator &op,
                   ArrayRef<Input> inputs, const Parameters &parameters = {},
                   Type output = nullptr);
  Results applyAll(StringRef step, StringRef op, ArrayRef<Input> inputs,
                   const Parameters &parameters = {}, Type output = nullptr);
  Value apply(StringRef step, StringRef op, ArrayRef<Input> inputs,
              const Parameters &parameters = {}, Type output = nullptr) {
    return applyAll(step, op, inputs, parameters, output).front();
  }
  /// One kernel that no operator stands for.
  Value compute(StringRef step, ArrayRef<Input> inputs,
                const std::function<Value(request::OperatorBuilder &)> &build);
  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  Value zeros(ArrayRef<int64_t> shape, Type element);

  /// Fixes choices for the kernel that gives `result`, if it is the vendor's.
  void fixVendorTiling(Value result, const Tiling &tiling) const;
  /// Within `repeat`, the current layer's part of a stack.
  Value getLayer(Value stack);

  /// A loop over `count` layers from `first` on. `layer` changes what is
  /// `carried`, and the stacks of the `caches`, which the function returns.
  void repeat(int64_t first, int64_t count, MutableArrayRef<Value> carried,
              ArrayRef<Input> caches,
              function_ref<void(MutableArrayRef<Value> caches)> layer);

  void finish(ValueRange results);

  bool hasVendorsKernels() const { return keepsKernels; }
  bool hasFailed() const { return problems.hasFailed(); }
  double getWeightBytes() const { return weightBytes; }
  double getCacheBytes() const { return cacheBytes; }

private:
  /// Adds it unless it is there.
  Value getArgument(const std::string &name, RankedTensorType type,
                    bool isWeight);
  Value take(const Input &input, RankedTensorType type);
  Results splice(request::OperatorBuilder &from, ArrayRef<Input> inputs);

  request::Problems &problems;
  bool keepsKernels;
  func::FuncOp function;
  TensorBuilder builder;
  llvm::StringMap<Value> arguments;
  SmallVector<Value> newCaches;
  double weightBytes = 0, cacheBytes = 0;

  /// Within `repeat`.
  struct Layers {
    std::string prefix;
    int64_t count = 0;
    Value index;
  } layers;
};

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_GRAPH_H
