// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds addresses for the on-chip buffers of a launch.

#include "MemoryPlan.h"
#include "Sim/Program/Storage.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::ascend {

int64_t getAllocatedBytes(AllocOp alloc) {
  MemRefType type = alloc.getType();
  int64_t bytes = sim::getStorageBytes(getSpace(type), getElementKind(type),
                                       type.getShape());
  return roundUp(bytes, kBlockBytes) * alloc.getBuffers().value_or(1);
}

/// Places the ranges in descending order of `getRank`.
static int64_t placeInOrder(MutableArrayRef<LiveRange> ranges,
                            int64_t alignment,
                            function_ref<int64_t(const LiveRange &)> getRank) {
  SmallVector<LiveRange *> order(llvm::make_pointer_range(ranges));
  llvm::stable_sort(order, [&](LiveRange *a, LiveRange *b) {
    return std::pair(a->address.has_value(), getRank(*a)) >
           std::pair(b->address.has_value(), getRank(*b));
  });
  struct Placed {
    int64_t address;
    const LiveRange *range;
  };
  std::vector<Placed> placed;
  int64_t span = 0;
  for (LiveRange *range : order) {
    int64_t address = range->address.value_or(0);
    for (const Placed &other :
         range->address ? ArrayRef<Placed>() : ArrayRef(placed)) {
      if (other.range->end < range->begin || range->end < other.range->begin)
        continue;
      if (address + range->bytes <= other.address)
        break;
      address = std::max(
          address, roundUp(other.address + other.range->bytes, alignment));
    }
    range->address = address;
    placed.insert(
        llvm::partition_point(
            placed, [&](const Placed &p) { return p.address < address; }),
        {address, range});
    // Far past any capacity, and safe to add to.
    span = std::max(span, std::min(address, int64_t{1} << 60) + range->bytes);
  }
  return span;
}

int64_t placeRanges(MutableArrayRef<LiveRange> ranges, int64_t alignment) {
  // No one order always packs best: largest, longest, earliest or latest first.
  using Rank = int64_t (*)(const LiveRange &);
  constexpr Rank ranks[] = {[](const LiveRange &r) { return r.bytes; },
                            [](const LiveRange &r) { return r.end - r.begin; },
                            [](const LiveRange &r) { return -r.begin; },
                            [](const LiveRange &r) { return r.end; }};
  SmallVector<LiveRange> given(ranges);
  int64_t least = INT64_MAX;
  for (Rank rank : ranks) {
    SmallVector<LiveRange> attempt = given;
    if (int64_t span = placeInOrder(attempt, alignment, rank); span < least) {
      least = span;
      llvm::copy(attempt, ranges.begin());
    }
  }
  return least;
}

namespace {
/// How far a buffer's life is stretched; from the safest to the tightest.
enum class Sharing : uint8_t { None, AcrossLoops, WithinLoops };

struct Span {
  int64_t begin = INT64_MAX, end = 0;

  void cover(Span other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
};

/// Numbers the ops of a launch, and finds when each buffer is in use.
class Liveness {
public:
  explicit Liveness(LaunchOp launch);

  SmallVector<AllocOp> getAllocs(MemorySpace space) const;
  SmallVector<LiveRange> getRanges(ArrayRef<AllocOp> buffers,
                                   Sharing sharing) const;

private:
  Span getLife(AllocOp alloc, Sharing sharing) const;

  LaunchOp launch;
  SmallVector<AllocOp> allocs;
  DenseMap<Operation *, Span> spans;
};
} // namespace

Liveness::Liveness(LaunchOp launch) : launch(launch) {
  int64_t position = 0;
  launch->walk([&](Operation *op, const WalkStage &stage) {
    spans[op].cover({position, position});
    ++position;
  });
  walkWithCallees(launch, [&](Operation *op) {
    if (auto alloc = dyn_cast<AllocOp>(op))
      allocs.push_back(alloc);
  });
}

SmallVector<AllocOp> Liveness::getAllocs(MemorySpace space) const {
  return llvm::filter_to_vector(allocs, [&](AllocOp alloc) {
    return getSpace(alloc.getType()) == space &&
           !alloc->hasAttr(AscendDialect::kOverflowAttr);
  });
}

Span Liveness::getLife(AllocOp alloc, Sharing sharing) const {
  // Positions order the code of one kind of core only.
  bool isUB = getSpace(alloc.getType()) == MemorySpace::UB;
  if (sharing == Sharing::None ||
      getCoreKind(alloc) != (isUB ? CoreKind::Vector : CoreKind::Cube))
    return spans.lookup(launch);

  Span life;
  SetVector<Value> views;
  views.insert(alloc);
  for (size_t index = 0; index < views.size(); ++index) {
    for (Operation *user : views[index].getUsers()) {
      if (user->hasTrait<OpTrait::IsTerminator>() || user->getNumRegions())
        return spans.lookup(launch);
      views.insert_range(
          llvm::make_filter_range(user->getResults(), [](Value v) {
            return isa<MemRefType>(v.getType());
          }));
      if (isMemoryEffectFree(user))
        continue;
      // A loop keeps alive what was allocated outside it.
      Operation *outermost = user;
      for (Operation *scope = user; scope != launch;
           scope = scope->getParentOp())
        if (isa<LoopLikeOpInterface>(scope) &&
            (sharing == Sharing::AcrossLoops || !scope->isAncestor(alloc)))
          outermost = scope;
      life.cover(spans.lookup(outermost));
    }
  }
  return life.begin <= life.end ? life : spans.lookup(alloc);
}

SmallVector<LiveRange> Liveness::getRanges(ArrayRef<AllocOp> buffers,
                                           Sharing sharing) const {
  return llvm::map_to_vector(buffers, [&](AllocOp alloc) {
    Span life = getLife(alloc, sharing);
    return LiveRange{getAllocatedBytes(alloc), life.begin, life.end,
                     alloc.getAddress()};
  });
}

/// Says what first dimension would let `alloc` fit in `room` bytes.
static std::string suggestSize(AllocOp alloc, int64_t room) {
  MemRefType type = alloc.getType();
  MemorySpace space = getSpace(type);
  SmallVector<int64_t> shape(type.getShape());
  auto *largest = llvm::max_element(shape);
  int64_t copies = alloc.getBuffers().value_or(1);
  if (largest == shape.end())
    return "";
  auto sizes = llvm::seq<int64_t>(1, std::min(*largest, room + 1));
  *largest = *llvm::partition_point(sizes, [&](int64_t size) {
    *largest = size;
    return roundUp(sim::getStorageBytes(space, getElementKind(type), shape),
                   kBlockBytes) *
               copies <=
           room;
  }) - 1;
  if (*largest <= 0)
    return "; the other buffers leave no room for this one";
  return llvm::formatv("; it would fit as {0}",
                       getBufferType(shape, type.getElementType(), space));
}

static void reportOverflow(const Chip &chip, MemorySpace space,
                           ArrayRef<AllocOp> allocs, ArrayRef<LiveRange> ranges,
                           int64_t span) {
  int64_t capacity = chip.getCapacity(space);
  if (!capacity) {
    emitError(allocs.front()->getLoc())
        << chip.name << " has no " << getName(space)
        << "; chips that do: " << Chip::describeThose([&](const Chip &other) {
             return other.getCapacity(space) > 0;
           });
    return;
  }
  SmallVector<size_t> live;
  int64_t needed = 0;
  for (const LiveRange &moment : ranges) {
    SmallVector<size_t> together;
    int64_t bytes = 0;
    for (auto [index, range] : llvm::enumerate(ranges)) {
      if (range.begin <= moment.begin && moment.begin <= range.end) {
        together.push_back(index);
        bytes = std::min(bytes + range.bytes, int64_t{1} << 60);
      }
    }
    if (bytes > needed)
      std::tie(needed, live) = std::pair(bytes, together);
  }

  if (needed <= capacity) {
    auto getEnd = [](const LiveRange &range) {
      return static_cast<uint64_t>(range.address.value_or(0)) + range.bytes;
    };
    const LiveRange *last = llvm::max_element(
        ranges, [&](auto &a, auto &b) { return getEnd(a) < getEnd(b); });
    AllocOp alloc = allocs[last - ranges.begin()];
    emitError(alloc.getLoc())
        << "this buffer of " << withCommas(last->bytes) << " bytes ends at "
        << withCommas(span) << " of " << withCommas(capacity) << " bytes of "
        << getName(space) << " on " << chip.name << "; no more than "
        << withCommas(needed)
        << " are live at once, so other addresses may fit";
    return;
  }
  size_t largest = *llvm::max_element(live, [&](size_t a, size_t b) {
    return ranges[a].bytes < ranges[b].bytes;
  });
  AllocOp culprit = allocs[largest];
  InFlightDiagnostic error = emitError(culprit.getLoc());
  error << getName(space) << " overflows on " << chip.name << ": "
        << withCommas(needed) << " of " << withCommas(capacity) << " bytes"
        << suggestSize(
               culprit,
               std::max<int64_t>(0, capacity - needed + ranges[largest].bytes));
  for (size_t index : live) {
    AllocOp alloc = allocs[index];
    Diagnostic &note = error.attachNote(alloc.getLoc());
    note << "live: " << withCommas(ranges[index].bytes) << " bytes for "
         << alloc.getType();
    if (alloc.getBuffers() > 1U)
      note << " in " << alloc.getBuffersAttr().getInt() << " copies";
  }
}

bool fitsWithoutStalls(LaunchOp launch, const Chip &chip, MemorySpace space) {
  Liveness liveness(launch);
  SmallVector<LiveRange> ranges =
      liveness.getRanges(liveness.getAllocs(space), Sharing::AcrossLoops);
  return placeRanges(ranges, getAddressAlignment(space)) <=
         chip.getCapacity(space);
}

FailureOr<MemoryPlan> planMemory(LaunchOp launch, const Chip &chip,
                                 bool quiet) {
  Liveness liveness(launch);
  MemoryPlan plan;
  bool fits = true;
  for (unsigned number = 0; number < kNumSpaces; ++number) {
    auto space = static_cast<MemorySpace>(number);
    SmallVector<AllocOp> allocs = liveness.getAllocs(space);
    if (space == MemorySpace::Reg || space == MemorySpace::GM || allocs.empty())
      continue;
    SmallVector<LiveRange> ranges;
    int64_t span = 0;
    for (Sharing sharing :
         {Sharing::None, Sharing::AcrossLoops, Sharing::WithinLoops}) {
      ranges = liveness.getRanges(allocs, sharing);
      span = placeRanges(ranges, getAddressAlignment(space));
      if (span <= chip.getCapacity(space))
        break;
    }
    if (span > chip.getCapacity(space)) {
      fits = false;
      if (!quiet)
        reportOverflow(chip, space, allocs, ranges, span);
    }
    for (auto [alloc, range] : llvm::zip_equal(allocs, ranges))
      plan[alloc] = range.address.value_or(0);
  }
  if (!fits)
    return failure();
  launch.walk([&](AllocOp alloc) {
    if (alloc->hasAttr(AscendDialect::kOverflowAttr))
      plan[alloc] =
          std::clamp<int64_t>(alloc.getAddress().value_or(0),
                              chip.getCapacity(getSpace(alloc.getType())),
                              2 * chip.getCapacity(getSpace(alloc.getType())));
  });
  return plan;
}

} // namespace mlir::ascend
