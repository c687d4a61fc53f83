// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the fewest flags and barriers that remove the hazards of one block.

#include "SyncPlan.h"
#include "LoopFacts.h"

namespace mlir::ascend {

/// Pruning is cubic, and a larger block is one that was unrolled.
static constexpr size_t kMaxSyncsToPrune = 128;

static unsigned toIndex(Pipe pipe) { return static_cast<unsigned>(pipe); }

/// Follows the block from its previous execution with the same `slot`, and
/// gives what is known at the start of each statement. Where the slots rotate,
/// another execution is sure to lie between.
std::vector<SyncPlan::Knowledge> SyncPlan::sweep(const Slot &slot,
                                                 const Sync *without) const {
  std::vector<SmallVector<const Sync *, 1>> bySink(size);
  for (const Sync &sync : syncs)
    if (&sync != without && !sync.onlyIfSmall)
      bySink[sync.sink].push_back(&sync);

  std::vector<Knowledge> known;
  int length =
      size * (slot.depth > 1 && isExecutionCounter(slot.index, block) ? 3 : 2);
  known.reserve(length);
  Knowledge now;
  for (auto &row : now)
    row.fill(-1);
  for (int position = 0; position < length; ++position) {
    for (const Sync *sync : bySink[position % size]) {
      auto &row = now[toIndex(sync->to)];
      if (sync->kind == Sync::Kind::FullBarrier) {
        for (auto &each : now)
          each.fill(position - 1);
      } else if (sync->kind == Sync::Kind::PipeBarrier) {
        row[toIndex(sync->to)] = position - 1;
      } else if (int set = position - sync->sink + sync->source -
                           (!sync->carried     ? 0
                            : sync->slot.index ? length - size
                                               : size);
                 set >= 0 &&
                 (!sync->carried || !sync->slot.index || sync->slot == slot)) {
        for (auto [mine, theirs] :
             llvm::zip_equal(row, known[set][toIndex(sync->from)]))
          mine = std::max(mine, theirs);
        row[toIndex(sync->from)] = std::max(row[toIndex(sync->from)], set);
      }
    }
    known.push_back(now);
  }
  return known;
}

bool SyncPlan::isCovered(const Hazard &hazard,
                         ArrayRef<Knowledge> known) const {
  return known[hazard.sink + (hazard.carried ? known.size() - size : 0)]
              [toIndex(hazard.to)][toIndex(hazard.from)] >= hazard.source;
}

bool SyncPlan::coversAll(ArrayRef<Hazard> required, const Sync *without) const {
  SmallVector<std::pair<Slot, std::vector<Knowledge>>, 2> sweeps;
  return llvm::all_of(required, [&](const Hazard &hazard) {
    auto *found = llvm::find_if(
        sweeps, [&](auto &entry) { return entry.first == hazard.slot; });
    if (found == sweeps.end())
      found = &sweeps.emplace_back(hazard.slot, sweep(hazard.slot, without));
    return hazard.onlyIfSmall || isCovered(hazard, found->second);
  });
}

/// The hazards, and for each flag that its wait passes before it is set again.
SmallVector<Hazard> SyncPlan::getRequirements(const Sync *without) const {
  SmallVector<Hazard> required = hazards;
  for (const Sync &sync : syncs) {
    bool rotates =
        sync.slot.index && isExecutionCounter(sync.slot.index, block);
    if (&sync == without || sync.kind != Sync::Kind::Flag || !repeats ||
        getMaxExecutions(block) <= (rotates ? sync.slot.depth : 1))
      continue;
    required.push_back(
        {sync.sink, sync.source, sync.to, sync.from, !sync.carried, sync.slot});
  }
  return required;
}

void SyncPlan::cover(ArrayRef<Hazard> required) {
  std::optional<Slot> sweptSlot;
  std::vector<Knowledge> known;
  for (const Hazard &hazard : required) {
    if (sweptSlot != hazard.slot)
      known = sweep(sweptSlot.emplace(hazard.slot));
    // A conditional barrier covers nothing for sure, not even its own hazard.
    if (isCovered(hazard, known) || llvm::is_contained(syncs, hazard))
      continue;
    Sync sync{hazard};
    if (hazard.from == hazard.to)
      sync.kind = Sync::Kind::PipeBarrier;
    else if (hazard.source == hazard.sink ||
             (hazard.carried && hazard.source < hazard.sink))
      sync.kind = Sync::Kind::FullBarrier;
    syncs.push_back(sync);
    sweptSlot.reset();
  }
}

void SyncPlan::prune() {
  if (syncs.size() > kMaxSyncsToPrune)
    return;
  for (size_t index = syncs.size(); index-- > 0;) {
    const Sync *sync = &syncs[index];
    if (!sync->isGiven && !sync->onlyIfSmall &&
        coversAll(getRequirements(sync), sync))
      syncs.erase(sync);
  }
}

SyncPlan::SyncPlan(Block *block, SmallVector<Hazard> found)
    : block(block), statements(llvm::make_pointer_range(*block)),
      size(static_cast<int>(statements.size())),
      repeats(getMaxExecutions(block) > 1), hazards(std::move(found)) {
  for (auto [position, op] : llvm::enumerate(*block)) {
    if (auto barrier = dyn_cast<BarrierOp>(op)) {
      Sync given{.kind = barrier.getPipe() ? Sync::Kind::PipeBarrier
                                           : Sync::Kind::FullBarrier,
                 .isGiven = true};
      given.sink = static_cast<int>(position);
      given.to = barrier.getWork().pipe;
      syncs.push_back(given);
    }
  }
  // Flags come first, since they often make a barrier needless. For each sink
  // the latest source comes first, since it often implies the earlier ones.
  llvm::stable_sort(hazards, [](const Hazard &a, const Hazard &b) {
    auto getRank = [](const Hazard &h) {
      return std::tuple(h.from == h.to, h.onlyIfSmall, h.carried, h.sink,
                        -h.source);
    };
    return getRank(a) < getRank(b);
  });
  cover(hazards);
  for (size_t before = 0; before != syncs.size();) {
    before = syncs.size();
    cover(getRequirements(nullptr));
  }
  prune();
}

bool SyncPlan::mergeFlags(Pipe from, Pipe to) {
  Sync *kept = nullptr, *dropped = nullptr;
  int shortest = INT_MAX;
  for (Sync &a : syncs) {
    for (Sync &b : llvm::make_range(&a + 1, syncs.end())) {
      auto isCandidate = [&](const Sync &sync) {
        return sync.kind == Sync::Kind::Flag && sync.from == from &&
               sync.to == to;
      };
      if (!isCandidate(a) || !isCandidate(b) || a.carried != b.carried ||
          a.slot != b.slot ||
          (!a.carried &&
           std::max(a.source, b.source) >= std::min(a.sink, b.sink)))
        continue;
      if (int distance =
              std::abs(a.source - b.source) + std::abs(a.sink - b.sink);
          distance < shortest)
        std::tie(shortest, kept, dropped) = std::tuple(distance, &a, &b);
    }
  }
  if (!kept)
    return false;
  kept->source = std::max(kept->source, dropped->source);
  kept->sink = std::min(kept->sink, dropped->sink);
  syncs.erase(dropped);
  return true;
}

bool SyncPlan::mayShareId(const Sync &earlier, const Sync &later) const {
  return !repeats &&
         isCovered({earlier.sink, later.source, earlier.to, earlier.from},
                   sweep({}));
}

} // namespace mlir::ascend
