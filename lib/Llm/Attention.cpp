// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A layer's attention, and its paged cache.

#include "Decoder.h"

namespace mlir::ascend::llm {

using llvm::json::Array;
using request::OperatorBuilder;
using request::Scalars;

namespace {
/// The positions of FusedInferAttentionScore's inputs.
enum AttentionInput : uint8_t {
  BlockTable = 14,
  KeyScale = 17,
  ValueScale = 19,
  QueryRotary = 24,
  KeyRotary = 25
};
/// Its values of `sparse_mode`.
enum SparseMode : uint8_t { Unmasked = 0, Causal = 3, Window = 4 };
} // namespace

/// With latent attention they hold the latent and its rotary part, which stays
/// wide.
SmallVector<Input> Decoder::describeCaches() const {
  int64_t pages = deployment.batch *
                  ceilDiv(deployment.getKeys(phase), Deployment::kPageTokens);
  Type stored = deployment.hasInt8Cache
                    ? IntegerType::get(element.getContext(), CHAR_BIT)
                    : element;
  auto describe = [&](StringRef name, int64_t count, int64_t size, Type type) {
    return graph.input(name, {pages, Deployment::kPageTokens, count, size},
                       type);
  };
  if (model.latent)
    return {describe("latent_cache", 1, model.latent->rank, stored),
            describe("rotary_cache", 1, model.latent->rotarySize, element)};
  return {describe("key_cache", kvHeads, model.headSize, stored),
          describe("value_cache", kvHeads, model.headSize, stored)};
}

Input Decoder::getAngles(StringRef name, int64_t size) const {
  return graph.input(name, {deployment.batch, queries, 1, size}, element);
}

Input Decoder::getCacheScale(size_t cache, int64_t channels) const {
  return graph.weight(cache ? "self_attn.v_scale" : "self_attn.k_scale",
                      {channels}, element);
}

/// The slots count through all layers, so that the stack is written in place.
void Decoder::store(Value keys, Value values, Caches caches) {
  constexpr StringLiteral step = "self_attn.cache";
  std::array<Value, 2> both = {keys, values};
  for (auto [index, x] : llvm::enumerate(both)) {
    if (graph.hasFailed() || getElementTypeOrSelf(caches[index]) == element)
      continue;
    int64_t channels = getShape(x)[2] * getWidth(x);
    x = graph.compute(
        step,
        {graph.reshape(x, {tokens, channels}), getCacheScale(index, channels)},
        [](OperatorBuilder &op) {
          return op.compute(
              {op.take(0), op.take(1)}, op.getI8Type(), [&](Scalars v) {
                return quantize(v[0].toF32() / v[1].toF32(), op.getI8Type());
              });
        });
  }
  Results written =
      graph.applyAll(step, "ReshapeAndCache",
                     {both[0], both[1], caches[0], caches[1],
                      graph.layerInput("slots", {tokens}, types.getI32Type())});
  llvm::copy(ArrayRef(written).take_front(caches.size()), caches.begin());
}

Value Decoder::callAttention(const Layer &layer, Value queryHeads, Value keys,
                             Value values, Value queryRotary, Value keyRotary) {
  int64_t length = deployment.getKeys(phase);
  SmallVector<Input> inputs = {queryHeads, keys, values};
  inputs.resize(KeyRotary + 1);
  inputs[QueryRotary] = queryRotary;
  inputs[KeyRotary] = keyRotary;
  Parameters parameters{{"input_layout", "BSND"},
                        {"scale", model.attentionScale},
                        {"sparse_mode", int{queries > 1 ? Causal : Unmasked}}};
  if (layer.window && layer.window < length) {
    parameters.insert_or_assign("sparse_mode", int{Window});
    parameters.insert_or_assign("pre_tokens", layer.window - 1);
    parameters.insert_or_assign("next_tokens", 0);
  }
  if (phase == Phase::Decode && keys) {
    int64_t cacheHeads = getShape(keys)[2];
    parameters.insert_or_assign("kv_len", length);
    parameters.insert_or_assign("num_key_value_heads", cacheHeads);
    inputs[BlockTable] = graph.input(
        "block_table",
        {deployment.batch, ceilDiv(length, Deployment::kPageTokens)},
        types.getI32Type());
    if (deployment.hasInt8Cache) {
      inputs[KeyScale] = getCacheScale(0, cacheHeads * getWidth(keys));
      inputs[ValueScale] =
          getCacheScale(keys != values, cacheHeads * getWidth(keys));
    }
  }
  Value result =
      graph.apply("self_attn", "FusedInferAttentionScore", inputs, parameters);
  // Serving engines pack their sequences (TND). The vendor then takes its
  // kernel for prefills, which does not split the keys, except for latents.
  if (phase == Phase::Decode && !model.latent)
    graph.fixVendorTiling(result, {{"split", 1}});
  return result;
}

Value Decoder::attendByGroups(const Layer &layer, Value x, Caches caches) {
  int64_t batch = deployment.batch, size = model.headSize;
  Value merged = project("self_attn.qkv_proj", x, (heads + 2 * kvHeads) * size,
                         model.hasQkvBias);
  Results qkv = split("self_attn.split", merged,
                      {heads * size, kvHeads * size, kvHeads * size});
  for (Value &part : qkv)
    part = graph.reshape(part, {batch, queries, getWidth(part) / size, size});
  if (model.normsHeads) {
    qkv[0] = normalize("self_attn.q_norm", qkv[0]);
    qkv[1] = normalize("self_attn.k_norm", qkv[1]);
  }
  Results rotated = graph.applyAll(
      "self_attn.rotary", "ApplyRotaryPosEmb",
      {qkv[0], qkv[1], getAngles("cos", size), getAngles("sin", size)});
  store(rotated[1], qkv[2], caches);
  return phase == Phase::Prefill
             ? callAttention(layer, rotated[0], rotated[1], qkv[2])
             : callAttention(layer, rotated[0], graph.getLayer(caches[0]),
                             graph.getLayer(caches[1]));
}

Value Decoder::rotateLatent(Value x) {
  return graph.apply(
      "self_attn.rotary",
      model.latent && model.latent->isInterleaved ? "InterleaveRope"
                                                  : "RotaryMul",
      {x, getAngles("cos", getWidth(x)), getAngles("sin", getWidth(x))});
}

Value Decoder::attendToLatent(const Layer &layer, const Latent &latent, Value x,
                              Caches caches) {
  int64_t batch = deployment.batch, size = model.headSize;
  auto byHead = [&](Value matrix, int64_t count) {
    return graph.reshape(matrix,
                         {batch, queries, count, getWidth(matrix) / count});
  };
  Shape lengths = {latent.rank, latent.rotarySize};
  if (latent.queryRank)
    lengths.push_back(latent.queryRank);
  Results low = split("self_attn.split",
                      project("self_attn.kv_q_a_proj", x, llvm::sum_of(lengths),
                              model.hasQkvBias),
                      lengths);
  Value merged = project(
      latent.queryRank ? "self_attn.q_b_proj" : "self_attn.q_proj",
      latent.queryRank ? normalize("self_attn.q_a_layernorm", low[2]) : x,
      heads * (size + latent.rotarySize));
  Results q = split("self_attn.split", byHead(merged, heads),
                    {size, latent.rotarySize});
  Value queryRotary = rotateLatent(q[1]),
        keyRotary = rotateLatent(byHead(low[1], 1)),
        compressed = normalize("self_attn.kv_a_layernorm", low[0]);
  store(byHead(compressed, 1), keyRotary, caches);

  if (phase == Phase::Prefill) {
    Value expanded =
        project("self_attn.kv_b_proj", compressed,
                heads * (size + latent.valueSize), false, Weights::Plain);
    Results kv = split("self_attn.split", byHead(expanded, heads),
                       {size, latent.valueSize});
    Value shared = graph.compute(
        "self_attn.rotary", {keyRotary}, [&](OperatorBuilder &op) {
          return op.broadcast(op.take(0),
                              {batch, queries, heads, latent.rotarySize});
        });
    return callAttention(layer, q[0], kv[0], kv[1], queryRotary, shared);
  }
  // The expansion moves from the many keys to the one query, and its result.
  auto multiplyHeads = [&](StringRef name, Value input, int64_t columns) {
    Value product =
        graph.apply(name, "TransposeBatchMatMul",
                    {graph.reshape(input, {tokens, heads, getWidth(input)}),
                     graph.weight(name + ".weight",
                                  {heads, getWidth(input), columns}, element)},
                    {{"perm_x1", Array{1, 0, 2}},
                     {"perm_x2", Array{0, 1, 2}},
                     {"perm_y", Array{1, 0, 2}}});
    return graph.reshape(product, {batch, queries, heads, columns});
  };
  Value latents = graph.getLayer(caches[0]);
  Value attended = callAttention(
      layer, multiplyHeads("self_attn.k_b_proj", q[0], latent.rank), latents,
      latents, queryRotary, graph.getLayer(caches[1]));
  return multiplyHeads("self_attn.v_b_proj", attended, latent.valueSize);
}

Value Decoder::attend(const Layer &layer, Value x, Caches caches) {
  x = slice("self_attn", x, {0, 0}, {tokens, model.hidden});
  Value attended = model.latent
                       ? attendToLatent(layer, *model.latent, x, caches)
                       : attendByGroups(layer, x, caches);
  attended = graph.reshape(attended, {tokens, heads * getWidth(attended)});
  if (rows > tokens)
    attended = graph.apply("self_attn.pad", "Pad", {attended},
                           {{"paddings", Array{0, rows - tokens, 0, 0}}});
  return project("self_attn.o_proj", attended, model.hidden,
                 model.hasOutputBias);
}

} // namespace mlir::ascend::llm
