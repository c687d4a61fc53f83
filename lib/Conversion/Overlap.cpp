// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders kernels so that collectives run behind them.

#include "Stages.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

static bool communicates(Operation *op) {
  return op->walk([](CollectiveOpInterface) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Sorts the ops by the number of collectives that they wait for in a row. With
/// `keepsCollectives`, those keep their order.
static void orderBlock(Block &block, bool keepsCollectives) {
  SmallVector<std::pair<int64_t, Operation *>> ops;
  DenseSet<Operation *> urgent;
  DenseMap<Operation *, int64_t> doneAfter;
  int64_t lastOrdered = 0;
  for (Operation &op : block.without_terminator()) {
    int64_t round = 0;
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        round = std::max(round, doneAfter.lookup(operand.getDefiningOp()));
    });
    bool isFree = isMemoryEffectFree(&op) ||
                  (!keepsCollectives && isa<CollectiveOpInterface>(op) &&
                   op.getNumResults());
    if (!isFree)
      lastOrdered = round = std::max(round, lastOrdered);
    doneAfter[&op] = round + communicates(&op);
    if (!isFree || communicates(&op))
      urgent.insert(&op);
    ops.emplace_back(round, &op);
  }
  // Within a round, what leads to one of its collectives comes first.
  for (auto [round, op] : llvm::reverse(ops))
    if (urgent.contains(op))
      op->walk([&, round = round](Operation *user) {
        for (Value operand : user->getOperands())
          if (Operation *source = operand.getDefiningOp();
              source && doneAfter.lookup_or(source, -1) == round)
            urgent.insert(source);
      });
  llvm::stable_sort(ops, [&](auto a, auto b) {
    return std::pair(a.first, !urgent.contains(a.second)) <
           std::pair(b.first, !urgent.contains(b.second));
  });
  for (auto [round, op] : ops)
    op->moveBefore(block.getTerminator());
}

void orderForOverlap(func::FuncOp function) {
  SetVector<Block *> blocks;
  // Where ranks run different code, the order is what pairs their collectives
  // up.
  bool ranksDiffer = false;
  function.walk([&](CollectiveOpInterface op) {
    if (isa<func::FuncOp, scf::ForOp>(op->getParentOp()))
      blocks.insert(op->getBlock());
    ranksDiffer |= op.findPeer() || op->getParentOfType<scf::IfOp>();
  });
  for (Block *block : blocks)
    orderBlock(*block, ranksDiffer);
}

} // namespace mlir::ascend
