// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks a kernel's tiling by simulating its finalists.

#ifndef ASCEND_KERNELS_SEARCH_TILINGSEARCH_H
#define ASCEND_KERNELS_SEARCH_TILINGSEARCH_H

#include "KernelKinds.h"
#include "Kernels/Emit/EmittedKernel.h"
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
  /// As in Quirks.
  double handicap = 0;

  double getCost() const { return us * (1 + handicap); }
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

  /// The tilings that were tried, the chosen one first. Each keeps the choices
  /// of one of `candidates`. The error says why there is none.
  llvm::Expected<SmallVector<TimedTiling, 1>>
  rank(const KernelPlan &plan, Effort effort, ArrayRef<Tiling> candidates = {});

  /// The time of the chosen tiling; infinite if there is none.
  double getTime(const KernelPlan &plan, Effort effort);

  /// `chosen` if `library` can express that, or else the best that it can, with
  /// as many of the fixed values as it allows.
  llvm::Expected<TimedTiling> findForLibrary(const KernelPlan &plan,
                                             const TimedTiling &chosen,
                                             Library library);

  /// The code that was simulated for the body of `kernel` at its tiling, if
  /// that is still there.
  std::unique_ptr<EmittedKernel> takeEmitted(KernelOp kernel);

private:
  /// What is known of the kernels with one signature.
  struct Entry {
    std::mutex mutex;
    std::map<std::tuple<Tiling, Effort, Library>, SmallVector<TimedTiling, 1>>
        rankings;
    std::map<std::pair<Tiling, Library>, SmallVector<Tiling>> finalists;
    std::map<Tiling, std::optional<TimedTiling>> simulated;
  };

  class Contest;

  bool isResident(Value input) const;
  Entry &getEntry(const KernelPlan &plan);
  /// Needs the entry's lock.
  llvm::Expected<SmallVector<TimedTiling, 1>>
  search(const KernelPlan &plan, Effort effort, const Tiling &fixed,
         Library library, Entry &entry);
  TimedTiling simulate(const KernelPlan &plan, const Tiling &tiling,
                       const EmittedKernel &emitted) const;

  SearchOptions options;
  std::mutex mutex;
  llvm::StringMap<Entry> entries;
  /// By kernel, the code of its chosen tiling.
  DenseMap<Operation *, std::unique_ptr<EmittedKernel>> winners;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_SEARCH_TILINGSEARCH_H
