// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that a model can be split as asked.

#include "Deployment.h"
#include "Support/Spelling.h"

namespace mlir::ascend::llm {

/// Of one step.
static constexpr int64_t kMaxTokens = 1 << 18;

int64_t Deployment::countStackableLayers(const Model &model,
                                         Phase phase) const {
  int64_t width = model.latent
                      ? std::max(model.latent->rank, model.latent->rotarySize)
                      : ceilDiv(model.kvHeads, tp) * model.headSize;
  return INT32_MAX / width / batch /
         roundUp(std::max<int64_t>(getKeys(phase), 1), kPageTokens);
}

static llvm::Error checkExperts(const Deployment &on, const Model &model) {
  if (on.ep > 1 && !model.experts.count)
    return makeError("--ep is {0}, but a {1} has no experts", on.ep,
                     model.architecture);
  if (model.experts.count % on.ep)
    return makeError("--ep is {0}, which does not divide the {1} experts",
                     on.ep, model.experts.count);
  if (on.getCards() % on.ep || on.getRanks() % std::min(on.tp, on.ep))
    return makeError("--ep is {0}, but must divide the {1} cards of --tp times "
                     "--dp, and divide --tp or be a multiple of it",
                     on.ep, on.getCards());
  if (!(on.capacity >= 1))
    return makeError("--capacity is {0}, but must be 1 or more", on.capacity);
  return llvm::Error::success();
}

llvm::Error Deployment::check(const Model &model) const {
  if (batch * prompt.value_or(1) > kMaxTokens ||
      !countStackableLayers(model, Phase::Prefill) ||
      !countStackableLayers(model, Phase::Decode))
    return makeError("a step has {0} tokens at most, and a layer's cache 2^31 "
                     "elements; give a smaller --batch, --prompt or --context",
                     kMaxTokens);
  if (llvm::Error error = checkExperts(*this, model))
    return error;
  bool isDense = llvm::any_of(
      model.layers, [](const Layer &layer) { return !layer.hasExperts; });
  for (auto [key, size, ways] :
       {std::tuple("num_attention_heads", model.heads, tp),
        // Fewer heads than cards are held by several each.
        {"num_key_value_heads", std::max(model.kvHeads, tp),
         std::min(model.kvHeads, tp)},
        {"intermediate_size", isDense ? model.intermediate : 0, tp},
        {"the experts' width", model.experts.intermediate, getRanks() / ep},
        {"the shared experts' width",
         model.experts.intermediate * model.experts.shared, tp}})
    if (size % ways)
      return makeError("--tp is {0}, which does not split {1} evenly", tp, key);
  if (quantization != Quantization::None && model.element == ElementKind::F32)
    return makeError("--quant needs 16-bit activations, but the model is in "
                     "float32; add --dtype bf16");
  return llvm::Error::success();
}

} // namespace mlir::ascend::llm
