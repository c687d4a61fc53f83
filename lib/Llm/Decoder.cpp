// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A decoder from its embedding to its next tokens.

#include "Decoder.h"
#include <numeric>

namespace mlir::ascend::llm {

using llvm::json::Array;
using request::OperatorBuilder;
using request::Scalars;

/// The weights along K that share a scale at 4 bits, as GPTQ and AWQ have it.
static constexpr int64_t kInt4Group = 128;

Decoder::Decoder(const Model &model, const Deployment &deployment, Phase phase,
                 Graph &graph, MLIRContext *context)
    : model(model), deployment(deployment), phase(phase), graph(graph),
      types(context), element(getType(model.element, context)),
      splitsRows(deployment.tp > 1 &&
                 (phase == Phase::Prefill || deployment.ep > 1)),
      queries(deployment.getQueries(phase)), tokens(deployment.batch * queries),
      rows(splitsRows || graph.hasVendorsKernels()
               ? roundUp(tokens, deployment.tp)
               : tokens),
      heads(model.heads / deployment.tp),
      kvHeads(ceilDiv(model.kvHeads, deployment.tp)) {}

Value Decoder::communicate(StringRef step, StringRef op, Value x, int64_t ranks,
                           int64_t stride) {
  return ranks == 1 ? x
                    : graph.apply(step, op, {x},
                                  {{"ranks", ranks}, {"stride", stride}});
}

Value Decoder::gatherRows(StringRef step, Value x) {
  return splitsRows ? communicate(step, "AllGather", x, deployment.tp) : x;
}

Value Decoder::sumParts(StringRef step, Value x) {
  return communicate(step, splitsRows ? "ReduceScatter" : "AllReduce", x,
                     deployment.tp);
}

Results Decoder::split(StringRef step, Value x, ArrayRef<int64_t> lengths) {
  return graph.applyAll(step, "SplitV", {x},
                        {{"axis", -1}, {"size_splits", Array(lengths)}});
}

Value Decoder::slice(StringRef step, Value x, ArrayRef<int64_t> offsets,
                     ArrayRef<int64_t> sizes) {
  if (!x || getShape(x) == sizes)
    return x;
  // As in a framework, it is a view, and no kernel.
  return graph.compute(step, {x}, [&](OperatorBuilder &op) {
    op.isOneKernel = false;
    return op.slice(op.take(0), offsets, sizes);
  });
}

SmallVector<Input> Decoder::getQuantizedWeights(StringRef name,
                                                ArrayRef<int64_t> experts,
                                                int64_t k, int64_t n) {
  auto getShape = [&](ArrayRef<int64_t> sides) {
    return llvm::to_vector(llvm::concat<const int64_t>(experts, sides));
  };
  bool isInt4 = deployment.quantization == Quantization::W4A16,
       isOnCube = deployment.quantization == Quantization::W8A8;
  return {graph.weight(name + ".weight", getShape({k, n}),
                       types.getIntegerType(isInt4 ? 4 : CHAR_BIT),
                       isOnCube ? Layout::FractalNZ : Layout::ND),
          graph.weight(name + ".weight_scale",
                       isInt4 ? getShape({k / std::gcd(k, kInt4Group), n})
                              : getShape({n}),
                       isOnCube ? types.getF32Type() : element)};
}

Value Decoder::project(StringRef name, Value x, int64_t columns, bool hasBias,
                       Weights weights) {
  Input bias =
      hasBias ? graph.weight(name + ".bias", {columns}, element) : Input();
  if (weights == Weights::Plain ||
      deployment.quantization == Quantization::None)
    return graph.apply(
        name, "MatMul",
        {x, graph.weight(name + ".weight", {columns, getWidth(x)}, element),
         bias},
        {{"transpose_b", true}});
  SmallVector<Input> stored =
      getQuantizedWeights(name, {}, getWidth(x), columns);
  if (deployment.quantization != Quantization::W8A8)
    return graph.apply(name, "WeightQuantBatchMatmul",
                       {x, stored[0], stored[1], {}, {}, {}, bias});
  Results narrow =
      graph.applyAll((name + ".quantize").str(), "DynamicQuant", {x});
  return graph.apply(name, "QuantBatchMatmul",
                     {narrow[0], stored[0], stored[1], bias, narrow[1]}, {},
                     element);
}

Value Decoder::normalize(StringRef name, Value x) {
  return graph.apply(
      name, "RmsNorm",
      {x, graph.weight(name + ".weight", {getWidth(x)}, element)},
      {{"epsilon", model.epsilon}});
}

Value Decoder::addAndNormalize(StringRef name, Value update, Value &residual) {
  // The operator's second result, the scale, is for training.
  request::Operator op{
      "AddRmsNorm", 3,
      [](OperatorBuilder &body) {
        Results all = findOperator("AddRmsNorm", body.problems)->build(body);
        return Results{all.front(), all.back()};
      },
      2};
  Results results =
      graph.applyAll(name, op,
                     {update, residual,
                      graph.weight(name + ".weight", {model.hidden}, element)},
                     {{"epsilon", model.epsilon}});
  residual = results[1];
  return results[0];
}

Value Decoder::feedForward(StringRef name, Value x, int64_t width) {
  Value both = project((name + ".gate_up_proj").str(), x,
                       2 * width / deployment.tp, model.hasMlpBias);
  return project((name + ".down_proj").str(),
                 graph.apply((name + ".act_fn").str(), "Swiglu", {both}),
                 model.hidden, model.hasMlpBias);
}

/// Each card has a stretch of the vocabulary, and gives zeros for the rest.
Value Decoder::embed() {
  constexpr StringLiteral step = "embed_tokens";
  int64_t own = ceilDiv(model.vocabulary, deployment.tp);
  Input table =
            graph.weight("embed_tokens.weight", {own, model.hidden}, element),
        ids = graph.input("input_ids", {rows}, types.getI32Type());
  if (deployment.tp == 1)
    return graph.apply(step, "Gather", {table, ids});
  Value shifted = graph.apply(
      step, "Sub", {ids, graph.input("vocab_start", {1}, types.getI32Type())});
  Value places = graph.compute(step, {shifted}, [&](OperatorBuilder &op) {
    return op.compute(op.take(0), op.getI32Type(), [&](Scalars v) {
      return min(max(v[0], 0), static_cast<double>(own - 1));
    });
  });
  Value found = graph.apply(step, "Gather", {table, places});
  Value kept =
      graph.compute(step, {found, shifted, places}, [&](OperatorBuilder &op) {
        return op.compute({op.take(0), op.take(op.inputs[1], {rows, 1}),
                           op.take(op.inputs[2], {rows, 1})},
                          element, [](Scalars v) {
                            return select(isEqual(v[1], v[2]), v[0], 0);
                          });
      });
  return sumParts(step, kept);
}

void Decoder::addLayer(const Layer &layer, Value &update, Value &residual,
                       Caches caches) {
  Value x = addAndNormalize("input_layernorm", update, residual);
  update =
      sumParts("self_attn", attend(layer, gatherRows("self_attn", x), caches));
  x = addAndNormalize("post_attention_layernorm", update, residual);
  update = layer.hasExperts
               ? mixExperts(x)
               : sumParts("mlp", feedForward("mlp", gatherRows("mlp", x),
                                             model.intermediate));
}

/// Those of each sequence's last token.
Value Decoder::computeLogits(Value x) {
  constexpr StringLiteral step = "lm_head";
  int64_t batch = deployment.batch, tp = deployment.tp,
          own = ceilDiv(model.vocabulary, tp);
  x = slice(step, gatherRows(step, x), {0, 0}, {tokens, model.hidden});
  x = slice(step, graph.reshape(x, {batch, queries * model.hidden}),
            {0, (queries - 1) * model.hidden}, {batch, model.hidden});
  Input table = graph.weight(model.tiesEmbeddings ? "embed_tokens.weight"
                                                  : "lm_head.weight",
                             {own, model.hidden}, element);
  Value logits = communicate(
      step, "AllGather",
      graph.apply(step, "MatMul", {x, table}, {{"transpose_b", true}}), tp);
  if (tp > 1 && batch > 1)
    logits = graph.apply(step, "Transpose",
                         {graph.reshape(logits, {tp, batch, own})},
                         {{"perm", Array{1, 0, 2}}});
  return slice(step, graph.reshape(logits, {batch, tp * own}), {0, 0},
               {batch, model.vocabulary});
}

/// The largest of the probabilities over exponential noise is a draw from them.
Value Decoder::sample(Value logits) {
  constexpr StringLiteral step = "sampler";
  Type f32 = types.getF32Type();
  Shape column = {deployment.batch, 1};
  Value x =
      element == f32 ? logits : graph.apply(step, "Cast", {logits}, {}, f32);
  if (deployment.sampling != Sampling::Greedy) {
    x = graph.apply(step, "Div", {x, graph.input("temperature", column, f32)});
    if (deployment.sampling == Sampling::TopP) {
      Results sorted = sort(step, x);
      x = graph.apply(
          step, "ApplyTopKTopPWithSorted",
          {sorted[0], sorted[1], graph.input("top_p", column, f32)});
    }
    x = graph.apply(
        step, "Div",
        {graph.apply(step, "Softmax", {x}),
         graph.input("noise", {deployment.batch, model.vocabulary}, f32)});
  }
  return graph.apply(step, "ArgMax", {x});
}

void Decoder::build() {
  Value embedded = embed();
  std::array<Value, 2> state = {
      embedded, graph.zeros({getRows(embedded), model.hidden}, element)};
  for (ArrayRef<Layer> rest = model.layers; !rest.empty();) {
    ArrayRef<Layer> equal =
        rest.take_while([&](const Layer &layer) { return layer == rest[0]; });
    // Loops of equal length share their kernels.
    int64_t loops = ceilDiv(std::ssize(equal),
                            deployment.countStackableLayers(model, phase));
    equal = equal.take_front(ceilDiv(std::ssize(equal), loops));
    graph.repeat(rest.data() - model.layers.data(), std::ssize(equal), state,
                 describeCaches(), [&](Caches caches) {
                   addLayer(equal[0], state[0], state[1], caches);
                 });
    rest = rest.drop_front(equal.size());
  }
  Value logits = computeLogits(addAndNormalize("norm", state[0], state[1]));
  graph.finish({logits, sample(logits)});
}

} // namespace mlir::ascend::llm
