// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders kernels so that collectives run behind them.

#include "Conversion/Common/LoweringStep.h"
#include "InPlace.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace mlir::ascend {

static bool communicates(Operation *op) {
  return op->walk([](CollectiveOpInterface) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Visits the ops that define what `op` or its regions read.
static void forEachSource(Operation *op,
                          function_ref<void(Operation *)> visit) {
  op->walk([&](Operation *user) {
    for (Value operand : user->getOperands())
      if (Operation *source = operand.getDefiningOp())
        visit(source);
  });
}

namespace {
/// Sorts a block's ops into rounds, by the number of collectives that they wait
/// for in a row.
class BlockOrder {
public:
  /// With `keepsCollectives`, those keep their order.
  BlockOrder(Block &block, bool keepsCollectives);

  void spreadSpareWork();
  void apply();

private:
  int64_t findEarliestRound(Operation *op) const;

  Block &block;
  SmallVector<std::pair<int64_t, Operation *>> ops;
  DenseMap<Operation *, int64_t> doneAfter;
  /// The ops that communicate, or that have to stay in order.
  DenseSet<Operation *> anchors;
};
} // namespace

int64_t BlockOrder::findEarliestRound(Operation *op) const {
  int64_t round = 0;
  forEachSource(op, [&](Operation *source) {
    round = std::max(round, doneAfter.lookup(source));
  });
  return round;
}

BlockOrder::BlockOrder(Block &block, bool keepsCollectives) : block(block) {
  int64_t lastOrdered = 0;
  for (Operation &op : block.without_terminator()) {
    int64_t round = findEarliestRound(&op);
    bool isFree = isMemoryEffectFree(&op) ||
                  (!keepsCollectives && isa<CollectiveOpInterface>(op) &&
                   op.getNumResults());
    if (!isFree)
      lastOrdered = round = std::max(round, lastOrdered);
    doneAfter[&op] = round + communicates(&op);
    if (!isFree || communicates(&op))
      anchors.insert(&op);
    ops.emplace_back(round, &op);
  }
}

/// Kernels that no collective needs would all run behind the first, and leave
/// the others exposed. Each round gets a share of them, by the elements that it
/// communicates.
void BlockOrder::spreadSpareWork() {
  DenseSet<Operation *> needed = anchors;
  std::map<int64_t, double> loads;
  for (auto [round, op] : llvm::reverse(ops)) {
    if (needed.contains(op))
      forEachSource(op, [&](Operation *source) { needed.insert(source); });
    if (isa<CollectiveOpInterface>(op))
      for (Type type : op->getResultTypes())
        if (auto shaped = dyn_cast<ShapedType>(type);
            shaped && shaped.hasStaticShape())
          loads[round] += static_cast<double>(shaped.getNumElements());
  }
  if (loads.size() < 2)
    return;
  auto isSpare = [&](std::pair<int64_t, Operation *> entry) {
    auto [round, op] = entry;
    return round <= loads.rbegin()->first && !needed.contains(op) &&
           isa<KernelOp>(op) && !op->hasAttr(AscendDialect::kSetupAttr);
  };
  double share = llvm::sum_of(llvm::make_second_range(loads)) /
                 std::max<double>(llvm::count_if(ops, isSpare), 1);
  auto open = loads.begin();
  for (auto &[round, op] : ops) {
    if (needed.contains(op))
      continue;
    if (isSpare({round, op})) {
      round = open->first;
      for (open->second -= share;
           open->second <= 0 && std::next(open) != loads.end(); ++open)
        std::next(open)->second += open->second;
    }
    doneAfter[op] = round = std::max(round, findEarliestRound(op));
  }
}

void BlockOrder::apply() {
  // Within a round, what leads to one of its collectives comes first.
  DenseSet<Operation *> urgent = anchors;
  for (auto [round, op] : llvm::reverse(ops))
    if (urgent.contains(op))
      forEachSource(op, [&, round = round](Operation *source) {
        if (doneAfter.lookup_or(source, -1) == round)
          urgent.insert(source);
      });
  llvm::stable_sort(ops, [&](auto a, auto b) {
    return std::pair(a.first, !urgent.contains(a.second)) <
           std::pair(b.first, !urgent.contains(b.second));
  });
  for (auto [round, op] : ops)
    op->moveBefore(block.getTerminator());
}

static void orderForOverlap(func::FuncOp function) {
  SetVector<Block *> blocks;
  // Where ranks run different code, the order is what pairs their collectives
  // up.
  bool ranksDiffer = false;
  function.walk([&](CollectiveOpInterface op) {
    if (isa<func::FuncOp, scf::ForOp>(op->getParentOp()))
      blocks.insert(op->getBlock());
    ranksDiffer |= op.findPeer() || op->getParentOfType<scf::IfOp>();
  });
  for (Block *block : blocks) {
    BlockOrder order(*block, ranksDiffer);
    order.spreadSpareWork();
    order.apply();
  }
}

#define GEN_PASS_DEF_ASCENDORDERKERNELSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendOrderKernelsPass
    : WithOptions<impl::AscendOrderKernelsPassBase<AscendOrderKernelsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    orderForOverlap(function);
    recheckInPlaceUpdates(function, chip);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
