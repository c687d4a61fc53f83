// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The choices that say how a kernel is cut up, and how they are searched for.

#ifndef ASCEND_KERNELS_TILING_H
#define ASCEND_KERNELS_TILING_H

#include "mlir/IR/BuiltinAttributes.h"
#include <map>
#include <memory>
#include <string>

namespace mlir::ascend {

/// The choices for one kernel, such as "tm". docs/tiling.md lists them.
using Tiling = std::map<std::string, int64_t>;

/// Such as "tm:128,tn:256".
std::string describeTiling(const Tiling &tiling);

Tiling toTiling(DictionaryAttr attribute);
DictionaryAttr toAttribute(const Tiling &tiling, MLIRContext *context);

/// A library of matmuls, which can express only some of our tilings.
enum class Library : uint8_t { None, Catlass, AscendC };
StringRef getName(Library library);

namespace sim {
class KnownTimings;
} // namespace sim

struct SearchOptions {
  /// The words of the option `tiling`.
  static constexpr StringRef kModes[] = {"best", "vendor", "exhaustive",
                                         "catlass", "ascend_c"};
  /// Takes one of those.
  void setMode(StringRef mode);
  /// Such as "exhaustive,catlass".
  std::string describeModes() const;

  /// Keep to the rules of the vendor's library.
  bool vendor = false;
  /// Simulate a wide grid instead of the finalists.
  bool exhaustive = false;
  /// Choices for every matmul. With several, the fastest is taken.
  SmallVector<Tiling, 1> fixedForMatmuls;
  /// Arguments and weights start in L2.
  bool warm = false;
  /// Matmuls keep to what it can express.
  Library library = Library::None;
  /// If set, gets the search's simulations, so that none is repeated.
  std::shared_ptr<sim::KnownTimings> timings;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_TILING_H
