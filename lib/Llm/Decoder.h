// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes one step of a model as the program of one card. docs/llm.md lists its
// operators.

#ifndef ASCEND_LLM_DECODER_H
#define ASCEND_LLM_DECODER_H

#include "Deployment.h"
#include "Graph.h"

namespace mlir::ascend::llm {

/// Tokens are the rows of all matrices. Weights have transformers' names.
class Decoder {
public:
  Decoder(const Model &model, const Deployment &deployment, Phase phase,
          Graph &graph, MLIRContext *context);
  /// The function returns the logits, the next tokens, and the caches.
  void build();

private:
  using Caches = MutableArrayRef<Value>;
  enum class Weights : uint8_t { Quantizable, Plain };

  // Decoder.cpp

  Value embed();
  void addLayer(const Layer &layer, Value &update, Value &residual,
                Caches caches);
  Value computeLogits(Value x);
  Value sample(Value logits);
  Value project(StringRef name, Value x, int64_t columns, bool hasBias = false,
                Weights weights = Weights::Quantizable);
  /// The inputs of a quantised product after `x`. `experts` is its leading
  /// size, if it has one.
  SmallVector<Input> getQuantizedWeights(StringRef name,
                                         ArrayRef<int64_t> experts, int64_t k,
                                         int64_t n);
  /// This card's part of the sum.
  Value feedForward(StringRef name, Value x, int64_t width);
  Value normalize(StringRef name, Value x);
  /// Adds `update` to `residual`, and gives the norm of that.
  Value addAndNormalize(StringRef name, Value update, Value &residual);
  Results split(StringRef step, Value x, ArrayRef<int64_t> lengths);
  Value slice(StringRef step, Value x, ArrayRef<int64_t> offsets,
              ArrayRef<int64_t> sizes);
  Value communicate(StringRef step, StringRef op, Value x, int64_t ranks,
                    int64_t stride = 1);
  /// From the rows of the residual that this card holds to all, and back.
  Value gatherRows(StringRef step, Value x);
  Value sumParts(StringRef step, Value x);

  // Attention.cpp

  SmallVector<Input> describeCaches() const;
  Value attend(const Layer &layer, Value x, Caches caches);
  Value attendByGroups(const Layer &layer, Value x, Caches caches);
  Value attendToLatent(const Layer &layer, const Latent &latent, Value x,
                       Caches caches);
  Value rotateLatent(Value x);
  Input getAngles(StringRef name, int64_t size) const;
  Input getCacheScale(size_t cache, int64_t channels) const;
  void store(Value keys, Value values, Caches caches);
  /// All are [batch, tokens, heads, size], or else a decode step's caches.
  Value callAttention(const Layer &layer, Value queryHeads, Value keys,
                      Value values, Value queryRotary = nullptr,
                      Value keyRotary = nullptr);

  // Experts.cpp

  /// Each token's experts, and their weights, as [tokens, chosen].
  struct Choice {
    Value weights, experts;
  };
  Value mixExperts(Value x);
  Choice route(Value x);
  Value mixOwnExperts(Value x);
  Value mixRemoteExperts(Value x);
  /// Each row's expert applied to it, in the experts' order, and the row's
  /// place in that order. Row `i` is row `i / repeats` of `x`.
  std::pair<Value, Value> applyExperts(Value x, Value experts, int64_t repeats);
  Value multiplyGroups(StringRef name, Value x, Value ends, int64_t columns);
  Value countUpTo(Value experts, int64_t groups, int64_t size, Type type);
  Value combine(Value results, Value places, Value weights);
  /// The values, in f32, and their places.
  Results sort(StringRef step, Value x);

  const Model &model;
  const Deployment &deployment;
  Phase phase;
  Graph &graph;
  Builder types;
  Type element;
  /// Between the layers' parts, each card of a replica holds some of the rows.
  bool splitsRows;
  /// `rows` has padding, so that the cards' shares are equal. The vendor's
  /// engine pads so in every step, whether it splits the rows or not.
  int64_t queries, tokens, rows;
  /// Those of this card.
  int64_t heads, kvHeads;
};

/// The size of the last dimension, or of the first. They are 1 for null.
inline int64_t getWidth(Value x) { return x ? getShape(x).back() : 1; }
inline int64_t getRows(Value x) { return x ? getShape(x).front() : 1; }

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_DECODER_H
