// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Says whether one kernel is faster than several.

#include "FusionJudge.h"
#include "mlir/IR/Threading.h"

namespace mlir::ascend {

static bool isAttention(const FusionJudge::Question &question) {
  return question.front() &&
         isa_and_nonnull<AttentionOp>(question.front()->group.findLeadOp());
}

FusionJudge::Times FusionJudge::compare(const Question &question) const {
  // A full search seldom gains this much over its first finalist. Attention's
  // closed form is the roughest.
  double margin = isAttention(question) ? 1.5 : 1.1;
  // Around one product, it gains about as much with fusion as without.
  const KernelPlan *whole = question.front();
  double lead = whole && whole->group.findLeadOp() ? 1 : 1.03;
  Times times;
  for (Effort effort : {Effort::First, Effort::Best}) {
    auto getTime = [&](const KernelPlan *plan) {
      return plan ? search.getTime(*plan, effort) : INFINITY;
    };
    times = {
        getTime(question.front()),
        llvm::sum_of(llvm::map_range(llvm::drop_begin(question), getTime))};
    if (times.together > times.apart * margin ||
        times.apart > times.together * lead)
      break;
  }
  return times;
}

void FusionJudge::prepare(MLIRContext *context, ArrayRef<Question> questions) {
  SetVector<const KernelPlan *> plans;
  SmallVector<std::pair<const Question, Times> *> open;
  for (const Question &question : questions) {
    if (auto [entry, isNew] = answers.try_emplace(question); isNew) {
      open.push_back(&*entry);
      plans.insert_range(question);
    }
  }
  parallelForEach(context, plans, [&](const KernelPlan *plan) {
    if (plan)
      search.getTime(*plan, Effort::First);
  });
  parallelForEach(context, open,
                  [&](auto *entry) { entry->second = compare(entry->first); });
}

bool FusionJudge::isFaster(Location loc, const Twine &what,
                           const Question &question) {
  prepare(loc.getContext(), question);
  auto [together, apart] = answers.at(question);
  // Attention also takes in the casts and scales of its operands, which are not
  // among the kernels that it is compared with.
  constexpr double benefitOfDoubt = 1.1;
  bool fuses = together < apart * (isAttention(question) ? benefitOfDoubt : 1);
  if (auto said = fuses ? remark::passed(loc, getFusionRemarkOptions())
                        : remark::missed(loc, getFusionRemarkOptions()))
    said << remark::reason("{0} {1}: {2:f2} us as one kernel, {3:f2} us apart",
                           fuses ? "fused" : "did not fuse", what.str(),
                           together, apart);
  return fuses;
}

} // namespace mlir::ascend
