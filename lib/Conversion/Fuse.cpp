// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Merges neighbouring groups wherever the simulator finds one kernel faster.

#include "Attention.h"
#include "Groups.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

namespace {
class Fuser {
public:
  Fuser(Groups &groups, TilingSearch &search)
      : groups(groups), search(search) {}

  /// Merges each vector group with its producers: those on the Cube unit, or
  /// the others.
  void mergeProducers(bool onCube);

private:
  bool tryMerge(Group &producer, Group &consumer);

  Groups &groups;
  TilingSearch &search;
};
} // namespace

static remark::RemarkOpts getRemarkOptions() {
  return remark::RemarkOpts::name("Fusion").category("ascend-fuse");
}

static double getTime(TilingSearch &search, const KernelPlan &plan) {
  llvm::Expected<TimedTiling> best = search.findBest(plan);
  if (best)
    return best->us;
  llvm::consumeError(best.takeError());
  return INFINITY;
}

/// Says whether to fuse, in a remark too.
static bool decide(Location loc, StringRef what, double together,
                   double apart) {
  bool isFaster = together < apart;
  (isFaster ? remark::passed(loc, getRemarkOptions())
            : remark::missed(loc, getRemarkOptions()))
      << remark::reason("{0} {1}: {2:f2} us as one kernel, {3:f2} us apart",
                        isFaster ? "fused" : "did not fuse", what, together,
                        apart);
  return isFaster;
}

static void fuseAttention(func::FuncOp function, const Chip &chip,
                          bool skipSetup, TilingSearch &search) {
  SmallVector<AttentionCandidate> candidates =
      createAttentionCandidates(function);
  if (candidates.empty())
    return;
  Groups groups(function, chip, skipSetup);
  auto getTimeOf = [&](Operation *root, ArrayRef<Operation *> others = {}) {
    auto plan = llvm::expectedToStdOptional(groups.plan(root, others));
    return plan ? getTime(search, **plan) : INFINITY;
  };
  for (AttentionCandidate &candidate : candidates) {
    double apart = getTimeOf(candidate.scores) +
                   getTimeOf(candidate.between.back(), candidate.between) +
                   getTimeOf(candidate.output);
    if (!decide(candidate.output.getLoc(), "attention",
                getTimeOf(candidate.attention), apart))
      candidate.replacement = nullptr;
  }
  for (AttentionCandidate &candidate : candidates)
    if (candidate.replacement)
      candidate.output.replaceAllUsesWith(candidate.replacement);
  eraseDeadOps(function);
  markSetup(function);
}

bool Fuser::tryMerge(Group &producer, Group &consumer) {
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
  bool isFaster =
      decide(loc, pair, getTime(search, **plan),
             getTime(search, *producer.plan) + getTime(search, *consumer.plan));
  if (isFaster)
    groups.merge(producer, consumer, std::move(*plan));
  return isFaster;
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

void formKernels(func::FuncOp function, const Chip &chip,
                 const LoweringOptions &options, TilingSearch &search) {
  if (options.fuse)
    fuseAttention(function, chip, options.skipSetup, search);
  Groups groups(function, chip, options.skipSetup);
  groups.populate();
  if (options.fuse) {
    // Vector work first, so that a norm stays whole instead of losing its first
    // steps to the product before it.
    Fuser fuser(groups, search);
    fuser.mergeProducers(/*onCube=*/false);
    fuser.mergeProducers(/*onCube=*/true);
  }
  groups.outline();
}

} // namespace mlir::ascend
