// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sets of bytes in GM.

#include "Region.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::sim {

double Region::getVolume() const {
  double volume = run;
  for (const Axis &axis : axes)
    volume *= axis.count;
  return volume;
}

void Region::normalize() {
  for (Axis &axis : axes) {
    if (axis.stride < 0) {
      offset += (axis.count - 1) * axis.stride;
      axis.stride = -axis.stride;
    }
  }
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) {
    return std::tie(a.stride, a.count) < std::tie(b.stride, b.count);
  });
  size_t kept = 0;
  for (Axis axis : axes) {
    if (axis.count == 1)
      continue;
    Axis *inner = kept ? &axes[kept - 1] : nullptr;
    if (axis.stride <= run)
      run += (axis.count - 1) * axis.stride;
    else if (inner && axis.stride % inner->stride == 0 &&
             axis.stride / inner->stride <= inner->count)
      inner->count += (axis.count - 1) * (axis.stride / inner->stride);
    else
      axes[kept++] = axis;
  }
  axes.truncate(kept);
}

bool Region::appendRow(const Region &next, int64_t pitch) {
  Axis rows = axes.empty() ? Axis{1, pitch} : axes.front();
  if (axes.size() > 1 || !next.axes.empty() || rows.stride != pitch ||
      run >= pitch ||
      std::tie(buffer, run) != std::tie(next.buffer, next.run) ||
      next.offset != offset + rows.count * pitch)
    return false;
  axes.assign({{rows.count + 1, pitch}});
  return true;
}

bool Region::absorb(const Region &next) {
  int64_t distance = next.offset - offset;
  if (distance < 0 || buffer != next.buffer)
    return false;
  if (distance <= run && axes == next.axes) {
    run = std::max(run, distance + next.run);
    normalize();
    return true;
  }
  for (Axis &axis : axes) {
    if (run != next.run || distance % axis.stride ||
        distance / axis.stride > axis.count)
      continue;
    auto isOther = [&](Axis other) { return other.stride != axis.stride; };
    if (!llvm::equal(llvm::make_filter_range(axes, isOther),
                     llvm::make_filter_range(next.axes, isOther)))
      continue;
    const Axis *same = llvm::find_if_not(next.axes, isOther);
    axis.count =
        std::max(axis.count, distance / axis.stride +
                                 (same == next.axes.end() ? 1 : same->count));
    normalize();
    return true;
  }
  return false;
}

} // namespace mlir::ascend::sim
