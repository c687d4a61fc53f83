// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the planned flags their ids, and writes them into the kernel.

#include "LoopFacts.h"
#include "SyncPlan.h"
#include "TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include <deque>
#include <set>

namespace mlir::ascend {

namespace {
using PipePair = std::pair<Pipe, Pipe>;
/// Ids in use between each pair of pipes.
using IdCounts = std::map<PipePair, int64_t>;

class SyncWriter {
public:
  SyncWriter(Operation *part, const Chip &chip)
      : part(part), body(part->getRegion(0).front()), chip(chip),
        builder(part) {}
  /// Returns false if barriers had to stand in for flags in a loop.
  bool run();

private:
  IdCounts fitIds(ArrayRef<SyncPlan *> plans, const IdCounts &taken);
  IdCounts numberFlags(ArrayRef<SyncPlan *> plans, const IdCounts &taken);
  void write(SyncPlan &plan);
  void writeFlag(const Sync &sync, Block *block,
                 ArrayRef<Operation *> statements);
  void writeSmallMmadBarrier(MmadOp mmad);
  Value getConstant(int64_t value);
  Value getId(const Sync &sync, Block *block);

  Operation *part;
  Block &body;
  const Chip &chip;
  OpBuilder builder;
  std::map<int64_t, Value> constants;
  DenseMap<std::tuple<Block *, Value, int64_t, int64_t>, Value> ids;
  bool ranOut = false;
};
} // namespace

/// Numbers the flags from `taken` up, and returns the new counts.
IdCounts SyncWriter::numberFlags(ArrayRef<SyncPlan *> plans,
                                 const IdCounts &taken) {
  IdCounts counts = taken;
  for (SyncPlan *plan : plans) {
    // The latest user of each id.
    SmallVector<Sync *> owners;
    for (Sync &sync : plan->getSyncs()) {
      if (sync.kind != Sync::Kind::Flag)
        continue;
      auto *free = llvm::find_if(owners, [&](Sync *owner) {
        return owner->from == sync.from && owner->to == sync.to &&
               owner->slot == sync.slot && plan->mayShareId(*owner, sync);
      });
      if (free != owners.end()) {
        sync.id = std::exchange(*free, &sync)->id;
        continue;
      }
      int64_t &count = counts[{sync.from, sync.to}];
      sync.id = std::exchange(count, count + sync.slot.depth);
      owners.push_back(&sync);
    }
  }
  return counts;
}

/// Numbers the flags, first joining and then giving up those that find no id.
IdCounts SyncWriter::fitIds(ArrayRef<SyncPlan *> plans, const IdCounts &taken) {
  while (true) {
    IdCounts counts = numberFlags(plans, taken);
    auto excess = llvm::find_if(counts, [&](auto &entry) {
      return entry.second > chip.getUsableEventIds();
    });
    if (excess == counts.end())
      return counts;
    auto [from, to] = excess->first;
    if (llvm::any_of(llvm::reverse(plans), [&](SyncPlan *plan) {
          return plan->mergeFlags(from, to);
        }))
      continue;
    for (SyncPlan *plan : plans) {
      for (Sync &sync : plan->getSyncs()) {
        if (sync.kind == Sync::Kind::Flag && sync.from == from &&
            sync.to == to &&
            sync.id + sync.slot.depth > chip.getUsableEventIds()) {
          SyncPlan::demote(sync);
          ranOut |= getMaxExecutions(plan->getBlock()) > 1;
        }
      }
    }
  }
}

Value SyncWriter::getConstant(int64_t value) {
  Value &constant = constants[value];
  if (!constant) {
    auto top = OpBuilder::atBlockBegin(&body);
    constant = arith::ConstantIndexOp::create(top, part->getLoc(), value);
  }
  return constant;
}

/// The flag's first id plus its slot, computed once in the block.
Value SyncWriter::getId(const Sync &sync, Block *block) {
  Value index = sync.slot.index;
  if (!index)
    return getConstant(sync.id);
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return getConstant(sync.id + llvm::mod(*constant, sync.slot.depth));
  if (Value known = ids.lookup({block, index, sync.slot.depth, sync.id}))
    return known;

  Sync first = sync;
  first.id = 0;
  Value slot = sync.id ? getId(first, block) : index;
  Value other = getConstant(sync.id ? sync.id : sync.slot.depth);
  OpBuilder at = OpBuilder::atBlockBegin(block);
  for (Value operand : {other, slot})
    if (Operation *definition = operand.getDefiningOp();
        definition && definition->getBlock() == block &&
        (at.getInsertionPoint() == block->begin() ||
         !definition->isBeforeInBlock(&*at.getInsertionPoint())))
      at.setInsertionPointAfter(definition);
  Value id = sync.id
                 ? Value(arith::AddIOp::create(at, index.getLoc(), slot, other))
                 : arith::RemUIOp::create(at, index.getLoc(), slot, other);
  return ids[{block, index, sync.slot.depth, sync.id}] = id;
}

void SyncWriter::writeFlag(const Sync &sync, Block *block,
                           ArrayRef<Operation *> statements) {
  Operation *source = statements[sync.source], *sink = statements[sync.sink];
  Value id = getId(sync, block);
  builder.setInsertionPointAfter(source);
  SetFlagOp::create(builder, source->getLoc(), sync.from, sync.to, id);
  builder.setInsertionPoint(sink);
  WaitFlagOp::create(builder, sink->getLoc(), sync.from, sync.to, id);
  if (!sync.carried)
    return;
  // The first waits have nothing to wait for, and the last sets no one to tell.
  // Settling that outside all loops keeps the overlap from one to the next.
  Operation *outermost = body.findAncestorOpInBlock(*sink);
  // Behind a wait on their pipe, the sets would hold up the loop's first loads.
  Operation *start = outermost;
  for (Operation *op = start->getPrevNode(); isa_and_nonnull<WaitFlagOp>(op);
       op = op->getPrevNode())
    start = op;
  for (int64_t slot = 0; slot < sync.slot.depth; ++slot) {
    Value each = getConstant(sync.id + slot);
    builder.setInsertionPoint(start);
    SetFlagOp::create(builder, source->getLoc(), sync.from, sync.to, each);
    builder.setInsertionPointAfter(outermost);
    WaitFlagOp::create(builder, sink->getLoc(), sync.from, sync.to, each);
  }
}

void SyncWriter::writeSmallMmadBarrier(MmadOp mmad) {
  // An earlier run of the pass has written it.
  if (auto guard = dyn_cast_or_null<scf::IfOp>(mmad->getPrevNode());
      guard && isa<BarrierOp>(guard.thenBlock()->front()))
    return;
  Location loc = mmad.getLoc();
  Value limit = getConstant(chip.cube.orderedFractals),
        height = getConstant(kFractalRows);
  // The sizes are tested where they are known, not at every step of K.
  builder.setInsertionPointAfterValue(mmad.getTarget());
  auto countFractals = [&](int64_t dim) {
    return builder.createOrFold<arith::CeilDivUIOp>(
        loc, builder.createOrFold<memref::DimOp>(loc, mmad.getTarget(), dim),
        height);
  };
  Value down = countFractals(0), across = countFractals(1);
  Value isSmall = builder.createOrFold<arith::CmpIOp>(
      loc, arith::CmpIPredicate::ult,
      builder.createOrFold<arith::MulIOp>(loc, down, across), limit);
  builder.setInsertionPoint(mmad);
  OpBuilder inside =
      scf::IfOp::create(builder, loc, isSmall).getThenBodyBuilder();
  BarrierOp::create(inside, loc,
                    PipeAttr::get(inside.getContext(), Pipe::Cube));
}

void SyncWriter::write(SyncPlan &plan) {
  for (const Sync &sync : plan.getSyncs()) {
    Operation *sink = plan.getStatements()[sync.sink];
    if (sync.isGiven)
      continue;
    if (sync.kind == Sync::Kind::Flag) {
      writeFlag(sync, plan.getBlock(), plan.getStatements());
    } else if (auto mmad = dyn_cast<MmadOp>(sink); mmad && sync.onlyIfSmall) {
      writeSmallMmadBarrier(mmad);
    } else {
      builder.setInsertionPoint(sink);
      BarrierOp::create(builder, sink->getLoc(),
                        sync.kind == Sync::Kind::PipeBarrier
                            ? PipeAttr::get(builder.getContext(), sync.to)
                            : nullptr);
    }
  }
}

bool SyncWriter::run() {
  std::deque<SyncPlan> plans;
  for (auto &[block, hazards] : findHazards(part, chip))
    plans.emplace_back(block, std::move(hazards));

  // The loops of a part take ids one after the other. When the ids run out, a
  // barrier before the next loop frees them all.
  IdCounts taken, most;
  SmallVector<Operation *> restarts;
  for (Operation &statement : body) {
    SmallVector<SyncPlan *> nested;
    for (SyncPlan &plan : plans)
      if (statement.isAncestor(plan.getBlock()->getParentOp()))
        nested.push_back(&plan);
    llvm::stable_sort(nested, [](SyncPlan *a, SyncPlan *b) {
      return getMaxExecutions(a->getBlock()) > getMaxExecutions(b->getBlock());
    });
    if (!taken.empty() &&
        llvm::any_of(numberFlags(nested, taken), [&](auto &entry) {
          return entry.second > chip.getUsableEventIds();
        })) {
      restarts.push_back(&statement);
      taken.clear();
    }
    taken = fitIds(nested, taken);
    for (auto [pipes, count] : taken)
      most[pipes] = std::max(most[pipes], count);
  }
  for (Operation *statement : restarts) {
    builder.setInsertionPoint(statement);
    BarrierOp::create(builder, statement->getLoc(), nullptr);
  }

  // The top level goes first, so that its barriers precede a loop's first sets.
  for (SyncPlan &plan : plans) {
    if (plan.getBlock() == &body) {
      fitIds(&plan, most);
      write(plan);
    }
  }
  for (SyncPlan &plan : plans)
    if (plan.getBlock() != &body)
      write(plan);
  return !ranOut;
}

template <typename... Ops>
static bool contains(Operation *part) {
  bool found = false;
  walkWithCallees(part, [&](Operation *op) { found |= isa<Ops...>(op); });
  return found;
}

LogicalResult insertSync(LaunchOp launch, const Chip &chip, bool quiet) {
  // Buffers that come to share an address have hazards too.
  if (failed(assignAddresses(launch, chip)))
    return failure();
  for (Operation &part : *launch.getBody()) {
    if (!isa<CubeOp, VectorOp>(part) || contains<SetFlagOp, WaitFlagOp>(&part))
      continue;
    WalkResult walk = part.walk([&](Operation *op) {
      if (op == &part || isa<scf::ForOp, scf::IfOp, VFuncOp>(op) ||
          (!op->getNumRegions() && !isa<func::CallOp>(op)))
        return WalkResult::advance();
      emitError(op->getLoc())
          << "cannot insert flags around " << op->getName()
          << "; use scf.for, scf.if and calls that can be inlined";
      return WalkResult::interrupt();
    });
    if (walk.wasInterrupted())
      return failure();
    if (!SyncWriter(&part, chip).run() && !quiet)
      emitWarning(part.getLoc())
          << "the kernel needs more than the " << chip.getUsableEventIds()
          << " free event ids between two pipes, so barriers stand in for some "
             "flags; use fewer buffers";
  }
  return success();
}

} // namespace mlir::ascend
