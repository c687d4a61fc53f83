// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a user can ask of the lowering.

#ifndef ASCEND_CONVERSION_OPTIONS_H
#define ASCEND_CONVERSION_OPTIONS_H

#include "ascend/Kernels/Tiling.h"
#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

namespace mlir::ascend {

enum class Precision : uint8_t { AsWritten, F16, BF16, HF32 };

/// What becomes one kernel: each op, each operator of the vendor's library, or
/// whatever is faster as one.
enum class Fusion : uint8_t { None, Vendor, Best };

struct LoweringOptions {
  /// The options of these names, as a user types them.
  struct Text {
    StringRef shapes, weights, precision, tiling, l2 = "cold", ranks, routing,
                                                  fuse;
  };
  llvm::Error parse(const Text &text);
  /// The name and text of tiling, fuse, l2 and precision, and of the others
  /// that are set.
  std::vector<std::pair<std::string, std::string>> describe() const;

  /// By argument number: its sizes, or the value of an integer.
  std::map<unsigned, SmallVector<int64_t>> shapes;
  /// Inclusive ranges of argument numbers.
  SmallVector<std::pair<unsigned, unsigned>> weights;
  Precision precision = Precision::AsWritten;
  Fusion fuse = Fusion::Best;
  SearchOptions search;
  /// Leave work on weights alone as it is. That is enough for an estimate.
  bool skipSetup = false;
  /// Equal kernels share the code of one launch. Only an estimate reads such
  /// IR.
  bool sharesLaunches = false;
  /// Leave on each matmul what the libraries would be given, for a report.
  bool libraryTilings = false;
  /// Use the paths between Cube and Vector cores, on a chip that has them.
  bool direct = true;
  /// The shape of the module's `shard.grid`.
  SmallVector<int64_t> ranks;
  /// The loads of the experts, in any unit; even if there are none.
  SmallVector<int64_t> routing;
  /// If set, gets what the lowering says of the types that it replaces, and of
  /// the routing that it assumes.
  std::function<void(Location, StringRef)> onNote;
};

/// Nothing if `text` is no value of the option `fuse`.
std::optional<Fusion> parseFusion(StringRef text);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_OPTIONS_H
