// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Says whether one kernel is faster than several.

#ifndef ASCEND_CONVERSION_FUSION_FUSIONJUDGE_H
#define ASCEND_CONVERSION_FUSION_FUSIONJUDGE_H

#include "Kernels/Search/TilingSearch.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

inline remark::RemarkOpts getFusionRemarkOptions() {
  return remark::RemarkOpts::name("Fusion").category("ascend-fuse");
}

/// Equal kernels share a plan, so each question is settled once.
class FusionJudge {
public:
  /// The one kernel, and then those that it would replace. A null plan is a
  /// kernel that cannot be made.
  using Question = SmallVector<const KernelPlan *, 4>;

  explicit FusionJudge(TilingSearch &search) : search(search) {}

  /// Settles these side by side. That only saves time later.
  void prepare(MLIRContext *context, ArrayRef<Question> questions);
  /// Gives the answer in a remark too.
  bool isFaster(Location loc, const Twine &what, const Question &question);

private:
  struct Times {
    double together = 0, apart = 0;
  };
  Times compare(const Question &question) const;

  TilingSearch &search;
  std::map<Question, Times> answers;
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_FUSIONJUDGE_H
