// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Simulates each program once for each state of L2 that matters.

#include "KnownTimings.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::sim {

/// The id of every buffer that the program does not use.
static constexpr uint32_t kOther = UINT32_MAX;

/// Two states of L2 are alike if the traffic to memory differs by less than
/// this share of a kernel's bytes. Folding errs by about as much.
static constexpr double kLikeShare = 0.005;

static uint32_t findBuffer(const Program &program, uint32_t id) {
  for (auto [index, buffer] : llvm::enumerate(program.buffers))
    if (buffer.space == MemorySpace::GM && buffer.id == id)
      return index;
  return kOther;
}

static L2State renumber(const Program &program, L2State state) {
  for (L2Extent &extent : state)
    extent.bufferId = findBuffer(program, extent.bufferId);
  return state;
}

static llvm::Expected<KnownRun> run(const Program &program, const Chip &chip,
                                    L2State &l2, bool keepsDetail) {
  KnownRun known{.before = renumber(program, l2)};
  auto detail = keepsDetail ? std::make_shared<Detail>() : nullptr;
  if (llvm::Error error =
          simulate(program, chip, l2, /*exact=*/false, detail.get())
              .moveInto(known.timing))
    return error;
  known.after = renumber(program, l2);
  known.detail = std::move(detail);
  return known;
}

llvm::Expected<Timing> KnownTimings::simulate(const Program &program,
                                              const Chip &chip, L2State l2) {
  llvm::Expected<KnownRun> known =
      run(program, chip, l2, /*keepsDetail=*/false);
  if (!known)
    return known.takeError();
  uint64_t hash = hash_value(program);
  std::lock_guard lock(mutex);
  return runs.emplace(hash, std::move(*known))->second.timing;
}

/// What a kernel that touches `bytes` would notice of `state`. Each entry is
/// about the bytes by which it changes the traffic to memory.
static llvm::SmallVector<double> weigh(const Program &program, const Chip &chip,
                                       const L2State &state, double bytes) {
  double capacity = chip.getUsableL2Bytes(), all = 0, dirty = 0, own = 0,
         oldestDirty = 0;
  llvm::SmallVector<double> effects(2 * program.buffers.size());
  for (const L2Extent &extent : state) {
    if (extent.bufferId != kOther) {
      own += extent.residentBytes;
      effects[2 * extent.bufferId] += extent.residentBytes;
      // Where the oldest lines go first, it matters what is among them.
      effects[2 * extent.bufferId + 1] +=
          (1 - chip.l2RandomShare) *
          std::clamp(bytes - all, 0.0, extent.residentBytes);
    }
    oldestDirty += std::clamp(bytes - all, 0.0, extent.dirtyBytes);
    all += extent.residentBytes;
    dirty += extent.dirtyBytes;
  }
  // What has to make room is written back if dirty, and missed if needed again.
  double evicted = std::max(0.0, bytes - own + all - capacity),
         share = std::min(1.0, evicted / capacity);
  effects.append({share * dirty, share * std::min(bytes, capacity),
                  std::min(evicted, oldestDirty) * (1 - chip.l2RandomShare),
                  std::min(evicted, bytes) * chip.l2DirtyShare});
  return effects;
}

static bool isAlike(const KnownRun &known, const Program &program,
                    const Chip &chip, const L2State &before) {
  // The ranges must agree, since a kernel may read only part of a buffer.
  auto hasRange = [&](const L2Extent &extent) {
    return extent.bufferId == kOther ||
           llvm::none_of(known.before,
                         [&](const L2Extent &other) {
                           return other.bufferId == extent.bufferId;
                         }) ||
           llvm::any_of(known.before, [&](const L2Extent &other) {
             return std::tie(other.bufferId, other.begin, other.end) ==
                    std::tie(extent.bufferId, extent.begin, extent.end);
           });
  };
  double bytes =
             known.timing.demand.readBytes + known.timing.demand.writtenBytes,
         difference = 0;
  for (auto [then, now] :
       llvm::zip_equal(weigh(program, chip, known.before, bytes),
                       weigh(program, chip, before, bytes)))
    difference += std::abs(then - now);
  return difference <= kLikeShare * bytes && llvm::all_of(before, hasRange);
}

/// Leaves the program's buffers as that run did, and the others what room is
/// left.
static void replay(const KnownRun &known, const Program &program,
                   const Chip &chip, L2State &l2) {
  llvm::erase_if(l2, [&](const L2Extent &extent) {
    return findBuffer(program, extent.bufferId) != kOther;
  });
  L2State own;
  double room = chip.getUsableL2Bytes();
  for (const L2Extent &extent : known.after) {
    if (extent.bufferId == kOther)
      continue;
    own.emplace_back(extent).bufferId = program.buffers[extent.bufferId].id;
    room -= extent.residentBytes;
  }
  shrink(l2, room, chip);
  llvm::append_range(l2, own);
}

llvm::Expected<Timing>
LaunchTimer::time(const Program &program, L2State &l2,
                  std::shared_ptr<const Detail> &detail) {
  uint64_t hash = hash_value(program);
  L2State before = renumber(program, l2);
  std::vector<KnownRun> &earlier = runs[hash];
  auto found = llvm::find_if(earlier, [&](const KnownRun &known) {
    return isAlike(known, program, chip, before);
  });
  if (found == earlier.end() && searched && !keepsDetail) {
    auto [first, last] = searched->runs.equal_range(hash);
    auto equal = std::find_if(first, last, [&](const auto &entry) {
      return entry.second.before == before;
    });
    if (equal != last)
      found = earlier.insert(found, equal->second);
  }
  if (found != earlier.end()) {
    replay(*found, program, chip, l2);
  } else if (llvm::Expected<KnownRun> known =
                 run(program, chip, l2, keepsDetail)) {
    found = earlier.insert(found, std::move(*known));
  } else {
    return known.takeError();
  }

  detail = found->detail;
  Timing timing = found->timing;
  auto demand = timing.bufferDemands.begin();
  for (const Buffer &buffer : program.buffers)
    if (buffer.space == MemorySpace::GM)
      demand++->id = buffer.id;
  return timing;
}

} // namespace mlir::ascend::sim
