// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#ifndef ASCEND_KERNELS_TILINGSEARCH_H
#define ASCEND_KERNELS_TILINGSEARCH_H

#include "ascend/Kernels/KernelPlan.h"
#include "llvm/ADT/StringMap.h"
#include <mutex>

namespace mlir::ascend {

struct SearchOptions {
  /// Keep to the rules of the vendor's library.
  bool vendor = false;
  /// Choices for every matmul.
  Tiling matmulPins;
  /// Arguments and weights start in L2.
  bool warm = false;
};

struct TimedTiling {
  Tiling tiling;
  /// Infinite if it was not simulated, or is beyond the simulator's limits.
  double us = INFINITY;
};

/// Equal kernels are searched once. Safe to use from several threads.
class TilingSearch {
public:
  explicit TilingSearch(SearchOptions options) : options(std::move(options)) {}

  /// The fastest tiling that keeps `pins`. The error says why there is none.
  llvm::Expected<TimedTiling> findBest(const KernelPlan &plan,
                                       const Tiling &pins = {});
  /// A legal tiling, without simulating.
  llvm::Expected<TimedTiling> findAny(const KernelPlan &plan,
                                      const Tiling &pins = {}) const;

private:
  llvm::Expected<TilingRequest> getRequest(const KernelPlan &plan,
                                           const Tiling &pins) const;
  bool isResident(Value input) const;
  std::optional<double> simulate(const KernelPlan &plan,
                                 const Tiling &tiling) const;

  SearchOptions options;
  std::mutex mutex;
  llvm::StringMap<TimedTiling> results;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_TILINGSEARCH_H
