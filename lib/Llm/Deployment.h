// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a model is served: on which cards, in which types, for which requests.

#ifndef ASCEND_LLM_DEPLOYMENT_H
#define ASCEND_LLM_DEPLOYMENT_H

#include "Model.h"

namespace mlir::ascend::llm {

enum class Quantization : uint8_t { None, W8A8, W8A16, W4A16 };
inline constexpr llvm::StringRef kQuantizationNames[] = {"none", "w8a8",
                                                         "w8a16", "w4a16"};

enum class Sampling : uint8_t { Greedy, Temperature, TopP };
inline constexpr llvm::StringRef kSamplingNames[] = {"greedy", "temperature",
                                                     "top-p"};

enum class Phase : uint8_t { Prefill, Decode };
inline constexpr llvm::StringRef kPhaseNames[] = {"prefill", "decode"};

struct Deployment {
  /// The tokens in a page of the cache, as the vendor's serving engines have
  /// it.
  static constexpr int64_t kPageTokens = 128;

  /// Says why the model cannot be served so, if it cannot.
  llvm::Error check(const Model &model) const;

  bool has(Phase phase) const {
    return phase == Phase::Prefill ? prompt.has_value() : context.has_value();
  }
  /// Of one sequence: the new tokens, and those in the cache afterwards.
  int64_t getQueries(Phase phase) const {
    return phase == Phase::Prefill ? prompt.value_or(0) : 1;
  }
  int64_t getKeys(Phase phase) const {
    return phase == Phase::Prefill ? prompt.value_or(0)
                                   : context.value_or(0) + 1;
  }
  /// The layers whose caches one tensor can hold, since a scatter's offsets
  /// have
  /// 32 bits.
  int64_t countStackableLayers(const Model &model, Phase phase) const;
  int64_t getCards() const { return tp * dp; }
  /// The cards that talk to one another.
  int64_t getRanks() const { return std::max(tp, ep); }

  /// As the user named it.
  std::string soc;
  /// The sequences of one data-parallel replica.
  int64_t batch = 1;
  std::optional<int64_t> prompt, context;
  int64_t tp = 1, dp = 1, ep = 1;
  Quantization quantization = Quantization::None;
  bool hasInt8Cache = false;
  Sampling sampling = Sampling::Temperature;
  /// The rows that a card has room for from each other, over an even share.
  double capacity = 1;
  std::string topology;
};

} // namespace mlir::ascend::llm

#endif // ASCEND_LLM_DEPLOYMENT_H
