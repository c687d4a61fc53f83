// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chains the operators of requests into one function.

#include "Graph.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend::llm {

/// No operator that a model uses gives more.
static constexpr size_t kMostResults = 3;

static double countBytes(RankedTensorType type) {
  return llvm::product_of(type.getShape(), 1.0) *
         type.getElementTypeBitWidth() / CHAR_BIT;
}

static RankedTensorType stack(int64_t count, RankedTensorType type) {
  return RankedTensorType::Builder(type).insertDim(count, 0);
}

Graph::Graph(ModuleOp module, StringRef name, bool keepsKernels,
             request::Problems &problems)
    : problems(problems), keepsKernels(keepsKernels),
      function(request::createFunction(name, module.getContext())),
      builder(function.front().getTerminator()) {
  module.push_back(function);
}

Input Graph::input(StringRef name, ArrayRef<int64_t> shape,
                   Type element) const {
  Input input;
  input.name = name;
  input.shape.assign(shape);
  input.element = element;
  return input;
}

Input Graph::layerInput(const Twine &name, ArrayRef<int64_t> shape,
                        Type element) const {
  Input own = input((layers.prefix + name).str(), shape, element);
  own.isPerLayer = layers.count > 0;
  return own;
}

Input Graph::weight(const Twine &name, ArrayRef<int64_t> shape, Type element,
                    Layout format) const {
  Input weight = layerInput(name, shape, element);
  weight.format = format;
  weight.isWeight = true;
  return weight;
}

Value Graph::getArgument(const std::string &name, RankedTensorType type,
                         bool isWeight) {
  Value &argument = arguments[name];
  if (argument)
    return argument;
  NamedAttrList attributes;
  attributes.append(kNameAttr, builder.getStringAttr(name));
  if (isWeight) {
    attributes.append(AscendDialect::kWeightAttr, builder.getUnitAttr());
    weightBytes += countBytes(type);
  }
  (void)function.insertArgument(function.getNumArguments(), type,
                                attributes.getDictionary(type.getContext()),
                                function.getLoc());
  return argument = function.getArguments().back();
}

Value Graph::getLayer(Value stack) {
  if (hasFailed())
    return nullptr;
  auto type = cast<RankedTensorType>(stack.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), builder.getIndexAttr(0)),
      sizes = getAsIndexOpFoldResult(type.getContext(), type.getShape()),
      strides(type.getRank(), builder.getIndexAttr(1));
  offsets.front() = layers.index;
  sizes.front() = strides.front();
  return tensor::ExtractSliceOp::create(
      builder, RankedTensorType::Builder(type).dropDim(0), stack, offsets,
      sizes, strides);
}

Value Graph::take(const Input &input, RankedTensorType type) {
  Value whole =
      input.value ? input.value
      : input.isPerLayer
          ? getLayer(getArgument(input.name, stack(layers.count, type),
                                 input.isWeight))
          : getArgument(input.name, type, input.isWeight);
  return reshape(whole, type.getShape());
}

void Graph::fixVendorTiling(Value result, const Tiling &tiling) const {
  if (auto kernel =
          result && keepsKernels ? result.getDefiningOp<KernelOp>() : nullptr)
    kernel.setTilingAttr(toAttribute(tiling, kernel.getContext()));
}

Value Graph::reshape(Value tensor, ArrayRef<int64_t> shape) {
  return hasFailed() ? nullptr : builder.reshape(tensor, shape);
}

Value Graph::zeros(ArrayRef<int64_t> shape, Type element) {
  return builder.fill(shape, builder.getZeroAttr(element));
}

Results Graph::splice(request::OperatorBuilder &from, ArrayRef<Input> inputs) {
  IRMapping mapping;
  for (BlockArgument argument : from.function.getArguments())
    mapping.map(argument, take(inputs[from.getPosition(argument)],
                               cast<RankedTensorType>(argument.getType())));
  Block &body = from.function.front();
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector<kMostResults>(
      body.getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookup(result); });
}

Results Graph::applyAll(StringRef step, const request::Operator &op,
                        ArrayRef<Input> inputs, const Parameters &parameters,
                        Type output) {
  if (hasFailed())
    return Results(kMostResults);
  request::Answer answer;
  request::Problems own(answer);
  llvm::json::Object attributes;
  for (const auto &[key, value] : parameters)
    attributes[key] = value;
  llvm::json::Value json =
      llvm::json::Object{{"extra_param", std::move(attributes)}};
  request::Request request(json, {}, *builder.getContext(), own);
  request.op = op.getName();
  for (auto [position, input] : llvm::enumerate(inputs))
    request.inputs.push_back(
        {.field = llvm::formatv("input {0}", position),
         .shape = input.value ? Shape(getShape(input.value)) : input.shape,
         .element =
             input.value ? getElementTypeOrSelf(input.value) : input.element,
         .format = input.format,
         .position = position});
  if (output)
    request.outputs.push_back({.element = output, .hasShape = false});

  OwningOpRef<func::FuncOp> alone =
      request::createFunction(step, builder.getContext());
  request::OperatorBuilder body(*alone, request, own);
  Results results = op.build(body);
  body.isOneKernel &= keepsKernels || !alone->getOps<AttentionOp>().empty();
  body.finish(results, op.outputs);
  for (const std::string &guess : answer.guesses)
    problems.guess("{0}: {1}", step, guess);
  if (own.hasFailed()) {
    problems.fail(step, "{0}", answer.error);
    return Results(kMostResults);
  }
  builder.setLoc(alone->getLoc());
  return splice(body, inputs);
}

Results Graph::applyAll(StringRef step, StringRef op, ArrayRef<Input> inputs,
                        const Parameters &parameters, Type output) {
  return applyAll(step, *request::findOperator(op, problems), inputs,
                  parameters, output);
}

Value Graph::compute(
    StringRef step, ArrayRef<Input> inputs,
    const std::function<Value(request::OperatorBuilder &)> &build) {
  request::Operator op{
      step, inputs.size(),
      [&](request::OperatorBuilder &body) { return Results{build(body)}; }};
  return applyAll(step, op, inputs).front();
}

void Graph::repeat(int64_t first, int64_t count, MutableArrayRef<Value> carried,
                   ArrayRef<Input> caches,
                   function_ref<void(MutableArrayRef<Value>)> layer) {
  if (hasFailed())
    return;
  std::string prefix = llvm::formatv("layers.{0}:{1}.", first, first + count);
  SmallVector<Value> starts(carried);
  for (const Input &cache : caches) {
    auto type = stack(count, RankedTensorType::get(cache.shape, cache.element));
    cacheBytes += countBytes(type);
    starts.push_back(
        getArgument(prefix + cache.name, type, /*isWeight=*/false));
  }
  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value zero = getIndex(0), end = getIndex(count), one = getIndex(1);
  auto loop = scf::ForOp::create(builder, zero, end, one, starts);
  loop->setAttr(AscendDialect::kHostAttr, builder.getUnitAttr());
  builder.setInsertionPointToStart(loop.getBody());
  layers = {prefix, count, loop.getInductionVar()};
  SmallVector<Value> state(loop.getRegionIterArgs());
  std::copy_n(state.begin(), carried.size(), carried.begin());
  layer(MutableArrayRef(state).drop_front(carried.size()));
  if (hasFailed())
    return;
  llvm::copy(carried, state.begin());
  scf::YieldOp::create(builder, state);
  layers = {};
  builder.setInsertionPointAfter(loop);
  llvm::copy(loop.getResults().take_front(carried.size()), carried.begin());
  llvm::append_range(newCaches, loop.getResults().drop_front(carried.size()));
}

void Graph::finish(ValueRange results) {
  if (hasFailed())
    return;
  SmallVector<Value> all(results);
  all.append(newCaches);
  function.front().getTerminator()->setOperands(all);

  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(all).getTypes()));
}

} // namespace mlir::ascend::llm
