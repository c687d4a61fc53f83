// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The values that an index takes in the trips of a loop nest.

#ifndef ASCEND_CONVERSION_LOOPS_TRIPTABLE_H
#define ASCEND_CONVERSION_LOOPS_TRIPTABLE_H

#include "mlir/IR/Operation.h"

namespace mlir::ascend {

/// An integer for each combination of trips of the loops that it depends on.
/// Offsets and sizes of tiles are compared as such tables, so it does not
/// matter how they are spelt.
class TripTable {
public:
  struct Axis {
    Operation *loop;
    /// The most that it ever has.
    int64_t trips;
    bool operator==(const Axis &) const = default;
  };
  /// The entry of a trip that never runs, or has an empty tile.
  static constexpr int64_t kSkipped = INT64_MIN;
  static constexpr int64_t kMaxEntries = 1 << 18;

  TripTable(int64_t constant = 0) : values{constant} {} // NOLINT(*-explicit-*)
  static TripTable getUnknown();
  /// The number of each trip of a loop.
  static TripTable count(Axis axis);
  /// Applies `compute` to the entries of each trip that no table skips. The
  /// result is unknown if that gives nothing.
  static TripTable
  combine(ArrayRef<TripTable> tables,
          function_ref<std::optional<int64_t>(ArrayRef<int64_t>)> compute);

  bool isKnown() const { return !values.empty(); }
  std::optional<int64_t> getConstant() const;
  bool dependsOn(Operation *loop) const;
  /// The same, or that the loop decides which trips are skipped.
  bool hasAxis(Operation *loop) const {
    return llvm::any_of(axes, [&](Axis axis) { return axis.loop == loop; });
  }
  bool dependsOnAny(ArrayRef<Operation *> loops) const {
    return llvm::any_of(loops,
                        [&](Operation *loop) { return dependsOn(loop); });
  }
  ArrayRef<Axis> getAxes() const { return axes; }
  int64_t getMin() const;
  int64_t getMax() const;
  /// The least or the greatest entry over all trips of `loops`.
  TripTable reduce(ArrayRef<Operation *> loops, bool takesMax) const;
  /// Its entry for each combination of trips of `all`, in row-major order.
  std::vector<int64_t> spread(ArrayRef<Axis> all) const;

  bool equals(const TripTable &other) const {
    return (*this - other).getConstant() == 0;
  }
  bool isAtMost(const TripTable &other) const;
  TripTable operator+(const TripTable &other) const;
  TripTable operator-(const TripTable &other) const;
  TripTable operator*(int64_t factor) const;
  /// Unknown if an entry leaves a remainder.
  TripTable operator/(int64_t divisor) const;

private:
  /// `values` without the axis `position`, whose entries `merge` joins two by
  /// two; nothing once it gives nothing.
  std::optional<TripTable>
  drop(size_t position,
       function_ref<std::optional<int64_t>(int64_t, int64_t)> merge) const;
  /// The same for entries that are equal, or skipped.
  std::optional<TripTable> dropIfEven(size_t position) const;
  void dropNeedlessAxes();

  SmallVector<Axis, 2> axes;
  std::vector<int64_t> values;
};

/// The part of a dimension that a tile takes.
struct Span {
  TripTable offset, size;

  TripTable getEnd() const { return offset + size; }
  bool dependsOn(Operation *loop) const {
    return offset.dependsOn(loop) || size.dependsOn(loop);
  }
  bool isConstant() const { return offset.getConstant() && size.getConstant(); }
  bool contains(const Span &other) const {
    return offset.isAtMost(other.offset) && other.getEnd().isAtMost(getEnd());
  }
  /// From the first to the last element that any trip of `loops` takes.
  Span getHull(ArrayRef<Operation *> loops) const;
};

/// Whether the boxes of the trips of `loops` fill their hull, and none meets
/// another. Each table of `loops` is a loop's own, and says which of its trips
/// run.
bool coversOnce(ArrayRef<Span> box,
                ArrayRef<std::pair<Operation *, TripTable>> loops);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOOPS_TRIPTABLE_H
