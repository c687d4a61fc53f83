// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Answers "what would this op cost at this tiling?" for other compilers.

#ifndef ASCEND_PASSES_COSTMODEL_H
#define ASCEND_PASSES_COSTMODEL_H

#include "ascend/Passes/Estimate.h"

namespace mlir::ascend {

/// Any number of threads may ask at once, as long as none changes the ops that
/// are asked about. It works in contexts of its own, so it loads no dialect
/// into the caller's and emits no diagnostic there. Equal questions are
/// answered once.
class CostModel {
public:
  explicit CostModel(Chip chip, LoweringOptions options = {});
  ~CostModel();

  /// The kernels that `op`, on tensors, takes when it runs alone. `tiling`
  /// fixes choices of its main kernel, and the search makes the others. The
  /// error says why the tiling is illegal, or the op is not modelled.
  llvm::Expected<report::Function> query(Operation *op,
                                         const Tiling &tiling = {}) const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace mlir::ascend

#endif // ASCEND_PASSES_COSTMODEL_H
