// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A language model, as its Hugging Face configuration describes it.

#ifndef ASCEND_LLM_MODEL_H
#define ASCEND_LLM_MODEL_H

#include "ascend/Target/Chip.h"
#include "llvm/Support/JSON.h"

namespace mlir::ascend::llm {

struct Layer {
  bool hasExperts = false;
  /// The keys that a query sees, itself included; zero for all.
  int64_t window = 0;

  bool operator==(const Layer &) const = default;
};

/// Multi-head latent attention.
struct Latent {
  /// Zero if the queries are projected in one step.
  int64_t queryRank = 0;
  int64_t rank = 0, rotarySize = 0, valueSize = 0;
  bool isInterleaved = true;
};

struct Experts {
  int64_t count = 0, chosen = 0, intermediate = 0, shared = 0;
  /// The scores are sigmoids, which a bias corrects for the choice. Otherwise
  /// they are a softmax.
  bool isBiased = false;
  int64_t groups = 1, chosenGroups = 1;
  bool normalizes = true;
  double scale = 1;
};

struct Model {
  /// The types that a model can have.
  static constexpr ElementKind kElements[] = {
      ElementKind::BF16, ElementKind::F16, ElementKind::F32};

  /// `path` is a config.json, or its folder.
  static llvm::Expected<Model> load(llvm::StringRef path);

  std::string architecture;
  ElementKind element = ElementKind::BF16;
  std::vector<Layer> layers;
  int64_t hidden = 0, intermediate = 0, vocabulary = 0;
  /// With latent attention, `headSize` is that of the part without rotation.
  int64_t heads = 0, kvHeads = 0, headSize = 0;
  /// Zero if the configuration does not say.
  int64_t positions = 0;
  double epsilon = 0, attentionScale = 0;
  bool tiesEmbeddings = false, normsHeads = false;
  bool hasQkvBias = false, hasOutputBias = false, hasMlpBias = false;
  /// The key that shows a quantised checkpoint, whose kind the user has to
  /// name.
  llvm::StringRef quantizationKey;
  std::optional<Latent> latent;
  Experts experts;
};

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_MODEL_H
