// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kinds of kernel.

#ifndef ASCEND_KERNELS_SEARCH_KERNELKINDS_H
#define ASCEND_KERNELS_SEARCH_KERNELKINDS_H

#include "Kernels/Emit/KernelPlan.h"

namespace mlir::ascend {

/// All that the rest of the compiler knows of a kind. Its plans do the rest.
struct KernelKind {
  StringLiteral name;
  /// `leadOp` is the op that decides the group's kind, or null if it has none.
  bool (*matches)(Operation *leadOp);
  PlanOrError (*plan)(OpGroup group, Operation *leadOp, const Chip &chip);
  /// Nothing if the rules of the vendor's library lead to no legal tiling.
  std::optional<Tiling> (*getVendorTiling)(const KernelPlan &,
                                           const TilingRequest &);
  VendorKind (*getVendorKind)(const KernelPlan &, const Tiling &);
  /// The values of the `tiling` option apply to it.
  bool takesTilingOption = false;
  /// Only emitting one of its tilings shows whether that fits the chip.
  bool mayNotFit = false;
  /// CATLASS and Ascend C have it, or else `libraryLack` may say why not.
  bool isInLibraries = false;
  StringLiteral libraryLack = "";
};

const KernelKind &getKind(const KernelPlan &plan);

/// The error says why the group cannot be one kernel.
PlanOrError planKernel(OpGroup group, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_SEARCH_KERNELKINDS_H
