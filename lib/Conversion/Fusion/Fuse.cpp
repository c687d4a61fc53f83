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

#include "FusionJudge.h"

namespace mlir::ascend {

/// Placing a kernel's flags takes time in the square of its size, and beyond
/// this many ops its launch and its transfers no longer count.
static constexpr size_t kMostOps = 96;
/// Up to these, UB has room for long tiles of all of a kernel's buffers.
static constexpr size_t kFewOps = 32, kFewInputs = 8;

namespace {
class Fuser {
public:
  /// A user's tile loops keep their fusion in every mode.
  Fuser(Groups &groups, TilingSearch &search, Fusion mode)
      : groups(groups), judge(search), mode(mode) {
    if (mode == Fusion::Vendor)
      vendorOperators.emplace(groups);
  }

  /// Merges elementwise groups where that is faster for sure.
  void mergeStreams();
  /// Merges each vector group with its producers: those on the Cube unit, or
  /// the others.
  void mergeProducers(bool onCube);
  /// Merges each matmul with the group that widens its quantised weights.
  void mergeWeights();

private:
  bool mayMerge(const Group &producer, const Group &consumer) const;
  bool tryMerge(Group &producer, Group &consumer);
  /// Those that mergeProducers tries, in that order.
  SmallVector<Group *> getCandidates(const Group &consumer, bool onCube) const;

  Groups &groups;
  FusionJudge judge;
  Fusion mode;
  std::optional<VendorOperators> vendorOperators;
};
} // namespace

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
        .value_or(PlannedOps())
        .plan;
  };
  FusionJudge judge(search);
  for (AttentionCandidate &candidate : candidates) {
    std::optional<int64_t> nest = findNestNumber(candidate.scores);
    if (nest != findNestNumber(candidate.output) ||
        (nest || options.fuse == Fusion::Vendor
             ? !plan(candidate.attention)
             : !judge.isFaster(
                   candidate.output.getLoc(), "attention",
                   {plan(candidate.attention), plan(candidate.scores),
                    plan(candidate.between.back(), candidate.between),
                    plan(candidate.output)})))
      candidate.replacement = nullptr;
  }
  for (AttentionCandidate &candidate : candidates)
    if (candidate.replacement)
      candidate.output.replaceAllUsesWith(candidate.replacement);
  eraseDeadOps(function);
  markSetup(function);
}

bool Fuser::mayMerge(const Group &producer, const Group &consumer) const {
  // The ops of a user's tile loops are fused with each other, and with nothing
  // else.
  std::optional<int64_t> nest = findNestNumber(consumer.root);
  if (nest != findNestNumber(producer.root))
    return false;
  if (nest || vendorOperators)
    return nest || vendorOperators->joins(producer, consumer);
  return mode == Fusion::Best &&
         producer.body.ops.size() + consumer.body.ops.size() <= kMostOps;
}

static std::string describe(const Group &producer, const Group &consumer) {
  return llvm::formatv("{0} with {1}", producer.root->getName(),
                       consumer.root->getName());
}

bool Fuser::tryMerge(Group &producer, Group &consumer) {
  if (!mayMerge(producer, consumer))
    return false;
  Location loc = consumer.root->getLoc();
  llvm::Expected<PlannedOps> merged = groups.planMerge(producer, consumer);
  if (!merged) {
    std::string reason = llvm::toString(merged.takeError());
    remark::missed(loc, getFusionRemarkOptions()) << remark::reason(
        "did not fuse {0}: {1}", describe(producer, consumer), reason);
    return false;
  }
  bool isFaster = vendorOperators || findNestNumber(consumer.root) ||
                  judge.isFaster(loc, describe(producer, consumer),
                                 {merged->plan, producer.plan, consumer.plan});
  if (isFaster)
    groups.merge(producer, consumer, std::move(*merged));
  return isFaster;
}

SmallVector<Group *> Fuser::getCandidates(const Group &consumer,
                                          bool onCube) const {
  auto isFusable = [](const Group &group) {
    return !group.isSetup() && !group.isLayout;
  };
  if (!isFusable(consumer) || consumer.isOnCube())
    return {};
  return llvm::filter_to_vector(
      llvm::reverse(groups.getProducers(consumer).getArrayRef()),
      [&](Group *producer) {
        return isFusable(*producer) && producer->isOnCube() == onCube &&
               mayMerge(*producer, consumer);
      });
}

void Fuser::mergeStreams() {
  auto mergeIfSure = [&](Group &producer, Group &consumer) {
    int64_t elements = consumer.plan->countStreamed();
    if (!elements || producer.plan->countStreamed() != elements ||
        producer.body.ops.size() + consumer.body.ops.size() > kFewOps)
      return false;
    std::optional<PlannedOps> merged =
        llvm::expectedToStdOptional(groups.planMerge(producer, consumer));
    if (!merged || merged->plan->countStreamed() != elements ||
        merged->inputs.size() > kFewInputs ||
        merged->body.outputs.size() > consumer.body.outputs.size())
      return false;
    remark::passed(consumer.root->getLoc(), getFusionRemarkOptions())
        << remark::reason("fused {0}: both go element by element",
                          describe(producer, consumer));
    groups.merge(producer, consumer, std::move(*merged));
    return true;
  };
  for (Group *consumer : groups.getGroups())
    while (llvm::any_of(
        getCandidates(*consumer, /*onCube=*/false),
        [&](Group *producer) { return mergeIfSure(*producer, *consumer); })) {
    }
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
  // Decisions come one after the other, but a product's first is known by now.
  SmallVector<FusionJudge::Question> questions;
  for (Group *consumer : groups.getGroups()) {
    SmallVector<Group *> producers = getCandidates(*consumer, onCube);
    if (!onCube || mode != Fusion::Best || producers.empty() ||
        findNestNumber(consumer->root))
      continue;
    if (auto merged = llvm::expectedToStdOptional(
            groups.planMerge(*producers.front(), *consumer)))
      questions.push_back(
          {merged->plan, producers.front()->plan, consumer->plan});
  }
  if (!questions.empty())
    judge.prepare(questions.front().front()->group.ops.front()->getContext(),
                  questions);

  // After a merge, the producer's own producers are next.
  for (Group *consumer : groups.getGroups())
    while (llvm::any_of(getCandidates(*consumer, onCube), [&](Group *producer) {
      return tryMerge(*producer, *consumer);
    })) {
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

  // Vector work first, so that a norm stays whole instead of losing its first
  // steps to the product before it.
  Fuser fuser(groups, search, options.fuse);
  if (options.fuse == Fusion::Best)
    fuser.mergeStreams();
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
