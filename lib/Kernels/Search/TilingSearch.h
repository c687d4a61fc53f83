// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#ifndef ASCEND_KERNELS_SEARCH_TILINGSEARCH_H
#define ASCEND_KERNELS_SEARCH_TILINGSEARCH_H

#include "KernelKinds.h"
#include "Kernels/Emit/KernelPlan.h"
#include "Sim/Timing/Simulator.h"
#include "llvm/ADT/StringMap.h"
#include <mutex>

namespace mlir::ascend {

struct TimedTiling {
  Tiling tiling;
  /// Infinite if it was not simulated, or is beyond the simulator's limits.
  double us = INFINITY;
  sim::Lane bound = sim::Lane::Scalar;
  /// The instructions that were simulated for it.
  int64_t steps = 0;
  /// The values that it was asked to keep.
  Tiling fixed;
};

/// How far a search goes.
enum class Effort : uint8_t {
  /// Takes the most promising finalist, without simulating.
  Any,
  /// Simulates that one.
  First,
  /// Finds the fastest, but does not time it if there is only one.
  Choose,
  Best
};

/// Equal kernels are searched once, and each of their tilings is simulated
/// once. Safe to use from several threads; the result does not depend on them.
class TilingSearch {
public:
  explicit TilingSearch(SearchOptions options) : options(std::move(options)) {}

  /// The tilings that were tried, fastest first. Each keeps the choices of one
  /// of `candidates`. The error says why there is none.
  llvm::Expected<SmallVector<TimedTiling, 1>>
  rank(const KernelPlan &plan, Effort effort, ArrayRef<Tiling> candidates = {});

  /// The time of the fastest; infinite if there is none.
  double getTime(const KernelPlan &plan, Effort effort);

private:
  /// What is known of the kernels with one signature.
  struct Entry {
    std::mutex mutex;
    std::map<std::pair<Tiling, Effort>, SmallVector<TimedTiling, 1>> rankings;
    std::map<Tiling, std::optional<TimedTiling>> simulated;
  };

  bool isResident(Value input) const;
  Entry &getEntry(const KernelPlan &plan);
  llvm::Expected<SmallVector<TimedTiling, 1>> search(const KernelPlan &plan,
                                                     Effort effort,
                                                     const Tiling &fixed,
                                                     Entry &entry) const;
  std::optional<TimedTiling> simulate(const KernelPlan &plan,
                                      const Tiling &tiling) const;

  SearchOptions options;
  std::mutex mutex;
  llvm::StringMap<Entry> entries;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_SEARCH_TILINGSEARCH_H
