// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kinds of kernel in the vendor's library, and what their software costs.

#ifndef ASCEND_TARGET_VENDORKINDS_H
#define ASCEND_TARGET_VENDORKINDS_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace mlir::ascend {

/// Operators that share their code, and so their overheads.
enum class VendorKind : uint8_t {
  Matmul,
  SplitMatmul,
  RepackedMatmul,
  QuantMatmul,
  WeightQuantMatmul,
  GroupedMatmul,
  Conv,
  DepthwiseConv,
  Attention,
  BandedAttention,
  DecodeAttention,
  SharedDecodeAttention,
  LatentAttention,
  Elementwise,
  Transpose,
  Reduction,
  Softmax,
  RmsNorm,
  LayerNorm,
  Quantize,
  NormQuantize,
  Sort
};

/// As chip files and the attribute `ascend.vendor` spell them.
inline constexpr llvm::StringLiteral kVendorKindNames[] = {
    "matmul",
    "split_matmul",
    "repacked_matmul",
    "quant_matmul",
    "weight_quant_matmul",
    "grouped_matmul",
    "conv",
    "depthwise_conv",
    "attention",
    "banded_attention",
    "decode_attention",
    "shared_decode_attention",
    "latent_attention",
    "elementwise",
    "transpose",
    "reduction",
    "softmax",
    "rms_norm",
    "layer_norm",
    "quantize",
    "norm_quantize",
    "sort"};
inline constexpr unsigned kNumVendorKinds = std::size(kVendorKindNames);

inline llvm::StringRef getName(VendorKind kind) {
  return kVendorKindNames[static_cast<unsigned>(kind)];
}

inline std::optional<VendorKind> findVendorKind(llvm::StringRef name) {
  for (unsigned kind = 0; kind < kNumVendorKinds; ++kind)
    if (name == kVendorKindNames[kind])
      return static_cast<VendorKind>(kind);
  return std::nullopt;
}

/// What a library kernel spends beyond a bare tile program with its tiling.
struct VendorOverheads {
  /// Reading its tiling and setting up its queues.
  double setupUs = 0;
  /// The scalar code around each instruction.
  double issueCycles = 0;
  /// The time for which a pipe stands still before each transfer in GM.
  double copyCycles = 0;
  /// The message that goes with each flag between cores.
  double handoffCycles = 0;
  /// Its passes over a tile on the Vector unit, for each of ours.
  double vectorPasses = 1;
};

} // namespace mlir::ascend

#endif // ASCEND_TARGET_VENDORKINDS_H
