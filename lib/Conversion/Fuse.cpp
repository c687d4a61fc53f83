// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Merges neighbouring groups wherever the simulator finds one kernel faster.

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

static double getTime(TilingSearch &search, const KernelPlan &plan) {
  llvm::Expected<TimedTiling> best = search.findBest(plan);
  if (best)
    return best->us;
  llvm::consumeError(best.takeError());
  return INFINITY;
}

bool Fuser::tryMerge(Group &producer, Group &consumer) {
  Location loc = consumer.root->getLoc();
  auto options = remark::RemarkOpts::name("Fusion").category("ascend-fuse");
  std::string pair = llvm::formatv("{0} with {1}", producer.root->getName(),
                                   consumer.root->getName());
  auto plan = groups.planMerge(producer, consumer);
  if (!plan) {
    std::string reason = llvm::toString(plan.takeError());
    remark::missed(loc, options)
        << remark::reason("did not fuse {0}: {1}", pair, reason);
    return false;
  }
  double apart =
             getTime(search, *producer.plan) + getTime(search, *consumer.plan),
         together = getTime(search, **plan);
  bool isFaster = together < apart;
  (isFaster ? remark::passed(loc, options) : remark::missed(loc, options))
      << remark::reason("{0} {1}: {2:f2} us as one kernel, {3:f2} us as two",
                        isFaster ? "fused" : "did not fuse", pair, together,
                        apart);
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
  Groups groups(function, chip, options.skipSetup);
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
