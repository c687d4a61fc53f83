// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Merges neighbouring groups wherever the simulator finds one kernel faster.

#include "Analysis/TensorOps.h"
#include "Attention.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TileNests.h"
#include "Conversion/Common/Weights.h"
#include "Groups.h"
#include "VendorOperators.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/Threading.h"

namespace mlir::ascend {

namespace {
class Fuser {
public:
  /// A user's tile loops keep their fusion in every mode.
  Fuser(Groups &groups, TilingSearch &search, Fusion mode)
      : groups(groups), search(search), mode(mode) {
    if (mode == Fusion::Vendor)
      vendorOperators.emplace(groups);
  }

  /// Merges each vector group with its producers: those on the Cube unit, or
  /// the others.
  void mergeProducers(bool onCube);
  /// Merges each matmul with the group that widens its quantised weights.
  void mergeWeights();

private:
  bool tryMerge(Group &producer, Group &consumer);

  Groups &groups;
  TilingSearch &search;
  Fusion mode;
  std::optional<VendorOperators> vendorOperators;
};
} // namespace

static remark::RemarkOpts getRemarkOptions() {
  return remark::RemarkOpts::name("Fusion").category("ascend-fuse");
}

/// Says whether one kernel is faster than several, in a remark too. A null plan
/// is a kernel that cannot be made.
static bool decide(Location loc, StringRef what, TilingSearch &search,
                   const KernelPlan *whole,
                   ArrayRef<const KernelPlan *> parts) {
  // A full search seldom gains this much over its first finalist. Attention's
  // closed form is the roughest.
  double margin =
      whole && isa_and_nonnull<AttentionOp>(whole->group.findLeadOp()) ? 1.5
                                                                       : 1.15;
  double together = 0, apart = 0;
  for (Effort effort : {Effort::First, Effort::Best}) {
    auto getTime = [&](const KernelPlan *plan) {
      return plan ? search.getTime(*plan, effort) : INFINITY;
    };
    together = getTime(whole);
    apart = llvm::sum_of(llvm::map_range(parts, getTime));
    if (together > apart * margin || apart > together * margin)
      break;
  }
  bool isFaster = together < apart;
  (isFaster ? remark::passed(loc, getRemarkOptions())
            : remark::missed(loc, getRemarkOptions()))
      << remark::reason("{0} {1}: {2:f2} us as one kernel, {3:f2} us apart",
                        isFaster ? "fused" : "did not fuse", what, together,
                        apart);
  return isFaster;
}

static void fuseAttention(func::FuncOp function, const Chip &chip,
                          const LoweringOptions &options,
                          TilingSearch &search) {
  SmallVector<AttentionCandidate> candidates =
      createAttentionCandidates(function, chip);
  if (candidates.empty())
    return;
  Groups groups(function, chip, options.skipSetup);
  auto plan = [&](Operation *root, ArrayRef<Operation *> others = {}) {
    return llvm::expectedToStdOptional(groups.plan(root, others))
        .value_or(nullptr);
  };
  for (AttentionCandidate &candidate : candidates) {
    std::optional<int64_t> nest = findNestNumber(candidate.scores);
    if (nest != findNestNumber(candidate.output) ||
        (nest || options.fuse == Fusion::Vendor
             ? !plan(candidate.attention)
             : !decide(candidate.output.getLoc(), "attention", search,
                       plan(candidate.attention).get(),
                       {plan(candidate.scores).get(),
                        plan(candidate.between.back(), candidate.between).get(),
                        plan(candidate.output).get()})))
      candidate.replacement = nullptr;
  }
  for (AttentionCandidate &candidate : candidates)
    if (candidate.replacement)
      candidate.output.replaceAllUsesWith(candidate.replacement);
  eraseDeadOps(function);
  markSetup(function);
}

bool Fuser::tryMerge(Group &producer, Group &consumer) {
  // The ops of a user's tile loops are fused with each other, and with nothing
  // else.
  std::optional<int64_t> nest = findNestNumber(consumer.root);
  if (nest != findNestNumber(producer.root) ||
      (!nest &&
       (mode == Fusion::None ||
        (vendorOperators && !vendorOperators->joins(producer, consumer)))))
    return false;
  Location loc = consumer.root->getLoc();

  std::string pair = llvm::formatv("{0} with {1}", producer.root->getName(),
                                   consumer.root->getName());
  auto plan = groups.planMerge(producer, consumer);
  if (!plan) {
    std::string reason = llvm::toString(plan.takeError());
    remark::missed(loc, getRemarkOptions())
        << remark::reason("did not fuse {0}: {1}", pair, reason);
    return false;
  }
  bool isFaster = nest || vendorOperators ||
                  decide(loc, pair, search, plan->get(),
                         {producer.plan.get(), consumer.plan.get()});
  if (isFaster)
    groups.merge(producer, consumer, std::move(*plan));
  return isFaster;
}

void Fuser::mergeWeights() {
  for (Group *consumer : groups.getGroups()) {
    if (!isa<MatmulOp, GroupedMatmulOp>(consumer->root) || consumer->isSetup())
      continue;
    // After a merge, what widens may be one step further back.
    while (llvm::any_of(groups.getProducers(*consumer), [&](Group *producer) {
      return !producer->isSetup() && !producer->isOnCube() &&
             producer->root->getNumResults() == 1 &&
             !isByteMatrix(producer->root->getResult(0)) &&
             comesFromBytes(producer->root->getResult(0)) &&
             tryMerge(*producer, *consumer);
    })) {
    }
  }
}

void Fuser::mergeProducers(bool onCube) {
  auto isFusable = [](const Group &group) {
    return !group.isSetup() && !group.isLayout;
  };
  for (Group *consumer : groups.getGroups()) {
    // After a merge, the producer's own producers are next.
    while (isFusable(*consumer) && !consumer->isOnCube() &&
           llvm::any_of(llvm::reverse(groups.getProducers(*consumer)),
                        [&](Group *producer) {
                          return isFusable(*producer) &&
                                 producer->isOnCube() == onCube &&
                                 tryMerge(*producer, *consumer);
                        })) {
    }
  }
}

static void warnOfSplitNests(Groups &groups) {
  llvm::MapVector<int64_t, SmallVector<Operation *, 1>> roots;
  for (Group *group : groups.getGroups())
    if (std::optional<int64_t> nest = findNestNumber(group->root);
        nest && !group->isSetup() && !group->isLayout &&
        !group->root->hasAttr(AscendDialect::kStagingAttr))
      roots[*nest].push_back(group->root);
  // A convolution transposes its filter whether it is tiled or not.
  for (SmallVector<Operation *, 1> &own : llvm::make_second_range(roots))
    own.erase(
        std::remove_if(own.begin(), own.end() - 1,
                       [](Operation *root) { return getPermutation(root); }),
        own.end() - 1);
  for (ArrayRef<Operation *> own : llvm::make_second_range(roots))
    if (own.size() > 1)
      emitWarning(own.front()->getLoc())
          << "no one kernel holds all that these loops fuse, so they are timed "
             "as "
          << own.size() << " launches, the first of which ends here";
}

static void formKernels(func::FuncOp function, const Chip &chip,
                        const LoweringOptions &options, TilingSearch &search) {
  Groups groups(function, chip, options.skipSetup);
  groups.populate();
  if (options.fuse == Fusion::Best) {
    // Decisions come one after the other, but most of what they ask is known by
    // now.
    if (function.getContext()->isMultithreadingEnabled())
      parallelForEach(function.getContext(), groups.getGroups(),
                      [&](Group *group) {
                        if (!group->isSetup() && !group->isLayout &&
                            !findNestNumber(group->root))
                          search.getTime(*group->plan, Effort::First);
                      });
  }
  // Vector work first, so that a norm stays whole instead of losing its first
  // steps to the product before it.
  Fuser fuser(groups, search, options.fuse);
  fuser.mergeProducers(/*onCube=*/false);
  fuser.mergeWeights();
  fuser.mergeProducers(/*onCube=*/true);
  warnOfSplitNests(groups);
  groups.outline();
}

#define GEN_PASS_DEF_ASCENDFUSEATTENTIONPASS
#define GEN_PASS_DEF_ASCENDFORMKERNELSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendFuseAttentionPass
    : WithOptions<impl::AscendFuseAttentionPassBase<AscendFuseAttentionPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    fuseAttention(function, chip, options, getSearch());
    return success();
  }
};

struct AscendFormKernelsPass
    : WithOptions<impl::AscendFormKernelsPassBase<AscendFormKernelsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    formKernels(function, chip, options, getSearch());
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
