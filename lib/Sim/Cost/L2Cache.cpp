// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tracks which regions of GM are in L2.

#include "L2Cache.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

namespace mlir::ascend::sim {

/// A region in more pieces than this is taken as the range that encloses it.
static constexpr double kMaxPieces = 512;

/// Between kernels, a buffer with less than this share in L2 is forgotten.
static constexpr double kLeastShare = 1.0 / 256;

static bool isForgotten(const L2Extent &extent, double capacity) {
  return extent.residentBytes <
         std::max(1.0, kLeastShare * std::min<double>(
                                         capacity, extent.end - extent.begin));
}

void shrink(L2State &state, double room, const Chip &chip) {
  double held = 0;
  for (const L2Extent &extent : state)
    held += extent.residentBytes;
  double excess = held - std::max(room, 0.0);
  if (excess <= 0)
    return;
  double survivors = 1 - excess * chip.l2RandomShare / held;
  excess *= 1 - chip.l2RandomShare;
  for (L2Extent &extent : state) {
    double oldest = std::min(excess, extent.residentBytes * survivors),
           left = extent.residentBytes * survivors - oldest;
    excess -= oldest;
    extent.dirtyBytes *= left / std::exchange(extent.residentBytes, left);
  }
  llvm::erase_if(state, [&](const L2Extent &extent) {
    return isForgotten(extent, chip.getUsableL2Bytes());
  });
}

void Traffic::add(const Traffic &other, double scale) {
  bytes += scale * other.bytes;
  missBytes += scale * other.missBytes;
  writeBackBytes += scale * other.writeBackBytes;
  firstReadBytes += scale * other.firstReadBytes;
  firstWriteBytes += scale * other.firstWriteBytes;
  coldBytes += scale * other.coldBytes;
}

L2Cache::L2Cache(const Program &program, const Chip &chip,
                 const L2State &initial)
    : program(&program), capacity(chip.getUsableL2Bytes()),
      randomShare(chip.l2RandomShare), dirtyShare(chip.l2DirtyShare),
      initial(&initial), grids(program.buffers.size()), stamps(1) {
  for (const L2Extent &extent : initial) {
    int64_t bytes = extent.end - extent.begin;
    stamps.push_back(
        {static_cast<double>(bytes), extent.residentBytes, extent.dirtyBytes});
    resident += extent.residentBytes;
    dirty += extent.dirtyBytes;
    for (auto [index, buffer] : llvm::enumerate(program.buffers))
      if (buffer.space == MemorySpace::GM && buffer.id == extent.bufferId)
        paintRun(index, extent.begin, bytes, std::nullopt);
  }
  foreign = std::max(0.0, capacity - resident);
}

void L2Cache::update(Stamp &stamp) const {
  if (stamp.thinning == thinning)
    return;
  double left = std::exp(thinning - std::exchange(stamp.thinning, thinning));
  stamp.resident *= left;
  stamp.dirty *= left;
}

/// Moves `bytes` from the segment's stamp to the newest.
void L2Cache::take(Segment &segment, double bytes, Use use) {
  ++pieces;
  uint32_t previous = std::exchange(segment.stamp, stamps.size() - 1);
  if (!use || previous == segment.stamp)
    return;
  Stamp &old = stamps[previous], &fresh = stamps.back();
  update(old);
  double share = previous ? std::min(1.0, bytes / old.covered) : 0;
  double held = old.resident * share, wasDirty = old.dirty * share;
  old.covered -= bytes;
  old.resident -= held;
  old.dirty -= wasDirty;
  fresh.covered += bytes;
  double kept = !use->bypasses ? bytes : use->writes ? 0 : held;
  fresh.resident += kept;
  fresh.dirty += use->writes ? kept : wasDirty;
  dirty += use->writes ? kept - wasDirty : 0;
  resident += kept - held;
  if (use->writes) {
    traffic.writeBackBytes += bytes - kept;
    traffic.firstWriteBytes += segment.written ? 0 : bytes;
    segment.written = true;
  }
  if (use->reads) {
    traffic.missBytes += bytes - held;
    if (!segment.touched) {
      double warm = 0;
      if (previous) {
        const L2Extent &extent = (*initial)[previous - 1];
        warm = extent.residentBytes / (extent.end - extent.begin);
      }
      traffic.firstReadBytes += bytes;
      traffic.coldBytes += bytes * (1 - warm);
    }
  }
  segment.touched = true;
}

void L2Cache::paintRows(uint32_t buffer, int64_t offset, int64_t rows,
                        int64_t columns, Use use) {
  if (rows <= 0 || columns <= 0)
    return;
  int64_t pitch = program->buffers[buffer].rowPitch;
  int64_t top = offset / pitch, left = offset % pitch, right = left + columns;
  if (right > pitch) {
    paintRows(buffer, offset, rows, pitch - left, use);
    paintRows(buffer, (top + 1) * pitch, rows, right - pitch, use);
    return;
  }

  std::map<int64_t, Band> &bands = grids[buffer].bands;
  auto cutRows = [&](int64_t row) {
    auto band = std::prev(bands.upper_bound(row));
    return band->first == row
               ? band
               : bands.emplace_hint(std::next(band), row, band->second);
  };
  auto cutColumns = [&](Band &band, int64_t column) -> size_t {
    if (column == pitch)
      return band.size();
    size_t index =
        llvm::partition_point(
            band, [&](const Segment &s) { return s.column <= column; }) -
        band.begin();
    Segment segment = band[index - 1];
    if (std::exchange(segment.column, column) == column)
      return index - 1;
    band.insert(band.begin() + index, segment);
    return index;
  };
  auto bottom = cutRows(top + rows);
  for (auto entry = cutRows(top); entry != bottom; ++entry) {
    Band &band = entry->second;
    double height = std::next(entry)->first - entry->first;
    size_t first = cutColumns(band, left), last = cutColumns(band, right);
    for (size_t index = first; index < last; ++index)
      take(band[index],
           height * ((index + 1 < last ? band[index + 1].column : right) -
                     band[index].column),
           use);
    auto alike = [](const Segment &a, const Segment &b) {
      return a.written == b.written;
    };
    band.erase(std::unique(band.begin() + first, band.begin() + last, alike),
               band.begin() + last);
  }
}

void L2Cache::paintRun(uint32_t buffer, int64_t offset, int64_t bytes,
                       Use use) {
  int64_t pitch = program->buffers[buffer].rowPitch;
  int64_t head = std::min(bytes, roundUp(offset, pitch) - offset);
  int64_t rows = (bytes - head) / pitch;
  paintRows(buffer, offset, 1, head, use);
  paintRows(buffer, offset + head, rows, pitch, use);
  paintRows(buffer, offset + head + rows * pitch, 1, (bytes - head) % pitch,
            use);
}

/// Paints the part of `region` that its first `axes` axes span.
void L2Cache::paintRegion(const Region &region, size_t axes, int64_t offset,
                          Use use) {
  if (axes == 0)
    return paintRun(region.buffer, offset, region.run, use);
  Region::Axis axis = region.axes[axes - 1];
  if (axes == 1 && axis.stride == program->buffers[region.buffer].rowPitch)
    return paintRows(region.buffer, offset, axis.count, region.run, use);
  for (int64_t index = 0; index < axis.count; ++index)
    paintRegion(region, axes - 1, offset + index * axis.stride, use);
}

/// Rewrites `region` with few axes, putting first the one that follows rows.
static void simplify(Region &region, int64_t pitch) {
  region.normalize();

  auto *rows = llvm::find_if(
      region.axes, [&](Region::Axis axis) { return axis.stride == pitch; });
  bool hasRows = rows != region.axes.end();
  if (hasRows)
    std::iter_swap(region.axes.begin(), rows);
  double pieces = 1;
  for (Region::Axis axis : llvm::drop_begin(region.axes, hasRows))
    pieces *= axis.count;
  if (pieces <= kMaxPieces)
    return;
  for (Region::Axis axis : std::exchange(region.axes, {}))
    region.run += (axis.count - 1) * axis.stride;
}

/// Takes `bytes` evenly from all stamps, and returns those written back.
double L2Cache::thinOut(double bytes) {
  double share = bytes / resident, written = dirty * share;
  thinning += std::log1p(-share);
  resident -= bytes;
  dirty -= written;
  return written;
}

/// Makes room, and returns the bytes written back.
double L2Cache::evict() {
  double displaced = std::clamp(resident + foreign - capacity, 0.0, foreign);
  foreign -= displaced;
  double written = displaced * dirtyShare;
  if (resident > capacity && randomShare > 0)
    written += thinOut((resident - capacity) * randomShare);
  while (resident > capacity && oldest < stamps.size()) {
    Stamp &victim = stamps[oldest];
    update(victim);
    double excess = resident - capacity;
    bool whole = victim.resident <= excess;
    double share = whole ? 1 : excess / victim.resident;
    written += victim.dirty * share;
    dirty -= victim.dirty * share;
    resident = whole ? resident - victim.resident : capacity;
    victim.resident *= 1 - share;
    victim.dirty *= 1 - share;
    oldest += whole;
  }
  return written;
}

Traffic L2Cache::access(Region region, AccessMode mode) {
  traffic = {.bytes = region.getVolume()};
  if (traffic.bytes == 0)
    return traffic;
  simplify(region, program->buffers[region.buffer].rowPitch);
  int64_t end = region.offset + region.run;
  for (Region::Axis axis : region.axes)
    end += (axis.count - 1) * axis.stride;
  Grid &grid = grids[region.buffer];
  grid.begin = std::min(grid.begin, region.offset);
  grid.end = std::max(grid.end, end);

  stamps.push_back({.buffer = region.buffer, .thinning = thinning});
  paintRegion(region, region.axes.size(), region.offset, mode);
  traffic.writeBackBytes += evict();
  return traffic;
}

L2State L2Cache::getState() const {
  // Each buffer that the kernel used becomes one extent, aged by its last use.
  std::vector<L2Extent> used(grids.size());
  llvm::SmallVector<uint32_t> order;
  for (Stamp stamp : llvm::reverse(
           llvm::drop_begin(stamps, std::max(oldest, initial->size() + 1)))) {
    update(stamp);
    L2Extent &extent = used[stamp.buffer];
    if (extent.end == 0) {
      extent = {program->buffers[stamp.buffer].id, grids[stamp.buffer].begin,
                grids[stamp.buffer].end};
      order.push_back(stamp.buffer);
    }
    extent.residentBytes += stamp.resident;
    extent.dirtyBytes += stamp.dirty;
  }

  L2State state;
  for (auto [index, inherited] : llvm::enumerate(*initial)) {
    Stamp stamp = stamps[index + 1];
    update(stamp);
    L2Extent left{inherited.bufferId, inherited.begin, inherited.end,
                  stamp.resident, stamp.dirty};
    if (isForgotten(left, capacity))
      continue;
    auto overlapping = llvm::find_if(used, [&](const L2Extent &extent) {
      return extent.bufferId == inherited.bufferId &&
             extent.begin < inherited.end && inherited.begin < extent.end;
    });
    if (overlapping == used.end()) {
      state.push_back(left);
      continue;
    }
    overlapping->begin = std::min(overlapping->begin, inherited.begin);
    overlapping->end = std::max(overlapping->end, inherited.end);
    overlapping->residentBytes += stamp.resident;
    overlapping->dirtyBytes += stamp.dirty;
  }
  for (uint32_t buffer : llvm::reverse(order))
    if (used[buffer].residentBytes >= 1)
      state.push_back(used[buffer]);
  return state;
}

} // namespace mlir::ascend::sim
