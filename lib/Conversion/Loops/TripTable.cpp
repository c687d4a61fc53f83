// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The values that an index takes in the trips of a loop nest.

#include "Conversion/Loops/TripTable.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <set>

namespace mlir::ascend {

using Axis = TripTable::Axis;

/// Saturates just above the limit.
static int64_t countEntries(ArrayRef<Axis> axes) {
  int64_t count = 1;
  for (Axis axis : axes)
    count = std::min(count * axis.trips, TripTable::kMaxEntries + 1);
  return count;
}

static void addAxes(SmallVectorImpl<Axis> &all, const TripTable &table) {
  for (Axis axis : table.getAxes())
    if (!llvm::is_contained(all, axis))
      all.push_back(axis);
}

TripTable TripTable::getUnknown() {
  TripTable table;
  table.values.clear();
  return table;
}

TripTable TripTable::count(Axis axis) {
  if (axis.trips > kMaxEntries)
    return getUnknown();
  TripTable table;
  table.axes = {axis};
  table.values.resize(axis.trips);
  std::iota(table.values.begin(), table.values.end(), 0);
  return table;
}

std::vector<int64_t> TripTable::spread(ArrayRef<Axis> all) const {
  std::vector<int64_t> places = {0};
  for (Axis axis : all) {
    const Axis *own = llvm::find(axes, axis);
    int64_t stride =
        own == axes.end() ? 0 : countEntries({own + 1, axes.end()});
    std::vector<int64_t> finer;
    finer.reserve(places.size() * axis.trips);
    for (int64_t place : places)
      for (int64_t trip = 0; trip < axis.trips; ++trip)
        finer.push_back(place + trip * stride);
    places = std::move(finer);
  }
  for (int64_t &place : places)
    place = values[place];
  return places;
}

TripTable TripTable::combine(
    ArrayRef<TripTable> tables,
    function_ref<std::optional<int64_t>(ArrayRef<int64_t>)> compute) {
  TripTable result;
  for (const TripTable &table : tables)
    addAxes(result.axes, table);
  int64_t count = countEntries(result.axes);
  if (count > kMaxEntries ||
      !llvm::all_of(tables, std::mem_fn(&TripTable::isKnown)))
    return getUnknown();
  auto columns = llvm::map_to_vector(tables, [&](const TripTable &table) {
    return table.spread(result.axes);
  });
  result.values.resize(count);
  SmallVector<int64_t> entries(tables.size());
  for (auto [place, value] : llvm::enumerate(result.values)) {
    for (auto [entry, column] : llvm::zip_equal(entries, columns))
      entry = column[place];
    std::optional<int64_t> computed =
        llvm::is_contained(entries, kSkipped) ? kSkipped : compute(entries);
    if (!computed)
      return getUnknown();
    value = *computed;
  }
  if (llvm::count(result.values, kSkipped) == count)
    return getUnknown();
  result.dropNeedlessAxes();
  return result;
}

std::optional<TripTable> TripTable::drop(
    size_t position,
    function_ref<std::optional<int64_t>(int64_t, int64_t)> merge) const {
  TripTable result;
  result.axes = axes;
  result.axes.erase(result.axes.begin() + position);
  result.values.assign(countEntries(result.axes), kSkipped);
  size_t inner = countEntries(ArrayRef(axes).drop_front(position + 1)),
         outer = inner * axes[position].trips;
  for (auto [place, value] : llvm::enumerate(values)) {
    int64_t &kept = result.values[place / outer * inner + place % inner];
    std::optional<int64_t> merged = value == kSkipped  ? kept
                                    : kept == kSkipped ? value
                                                       : merge(kept, value);
    if (!merged)
      return std::nullopt;
    kept = *merged;
  }
  return result;
}

std::optional<TripTable> TripTable::dropIfEven(size_t position) const {
  return drop(position, [](int64_t a, int64_t b) {
    return a == b ? std::optional(a) : std::nullopt;
  });
}

/// An axis stays if it tells which trips of another are skipped.
void TripTable::dropNeedlessAxes() {
  if (std::optional<int64_t> constant = getConstant()) {
    *this = *constant;
    return;
  }
  for (size_t position = axes.size(); position-- > 0;)
    if (std::optional<TripTable> smaller = dropIfEven(position);
        smaller && smaller->spread(axes) == values)
      *this = std::move(*smaller);
}

TripTable TripTable::reduce(ArrayRef<Operation *> loops, bool takesMax) const {
  TripTable result = *this;
  for (size_t position = axes.size(); position-- > 0;)
    if (llvm::is_contained(loops, axes[position].loop))
      result = result
                   .drop(position,
                         [&](int64_t a, int64_t b) {
                           return takesMax ? std::max(a, b) : std::min(a, b);
                         })
                   .value_or(getUnknown());
  result.dropNeedlessAxes();
  return result;
}

std::optional<int64_t> TripTable::getConstant() const {
  return isKnown() && getMin() == getMax() ? std::optional(getMin())
                                           : std::nullopt;
}

bool TripTable::dependsOn(Operation *loop) const {
  return llvm::any_of(llvm::seq(axes.size()), [&](size_t position) {
    return axes[position].loop == loop && !dropIfEven(position);
  });
}

int64_t TripTable::getMin() const {
  int64_t least = INT64_MAX;
  for (int64_t value : values)
    least = value == kSkipped ? least : std::min(least, value);
  return least;
}

int64_t TripTable::getMax() const {
  return isKnown() ? *llvm::max_element(values) : kSkipped;
}

bool TripTable::isAtMost(const TripTable &other) const {
  TripTable room = other - *this;
  return room.isKnown() && room.getMin() >= 0;
}

TripTable TripTable::operator+(const TripTable &other) const {
  return combine({*this, other}, [](ArrayRef<int64_t> terms) {
    return llvm::checkedAdd(terms[0], terms[1]);
  });
}

TripTable TripTable::operator-(const TripTable &other) const {
  return combine({*this, other}, [](ArrayRef<int64_t> terms) {
    return llvm::checkedSub(terms[0], terms[1]);
  });
}

TripTable TripTable::operator*(int64_t factor) const {
  return combine(*this, [&](ArrayRef<int64_t> own) {
    return llvm::checkedMul(own[0], factor);
  });
}

TripTable TripTable::operator/(int64_t divisor) const {
  return combine(*this, [&](ArrayRef<int64_t> own) {
    return own[0] % divisor ? std::nullopt : std::optional(own[0] / divisor);
  });
}

Span Span::getHull(ArrayRef<Operation *> loops) const {
  TripTable start = offset.reduce(loops, /*takesMax=*/false);
  return {start, getEnd().reduce(loops, /*takesMax=*/true) - start};
}

/// `columns` has the starts and the ends along each dimension in turn, and then
/// anything else that may skip a trip.
static bool formsGrid(ArrayRef<std::vector<int64_t>> columns, size_t rank,
                      int64_t first, int64_t count) {
  std::set<SmallVector<int64_t, 2>> corners;
  SmallVector<std::set<std::pair<int64_t, int64_t>>, 2> intervals(rank);
  for (int64_t trip = first; trip < first + count; ++trip) {
    if (llvm::any_of(columns, [&](ArrayRef<int64_t> column) {
          return column[trip] == TripTable::kSkipped;
        }))
      continue;
    SmallVector<int64_t, 2> corner;
    for (auto [dim, own] : llvm::enumerate(intervals))
      own.emplace(corner.emplace_back(columns[2 * dim][trip]),
                  columns[2 * dim + 1][trip]);
    if (!corners.insert(corner).second)
      return false;
  }
  size_t cells = 1;
  for (const auto &own : intervals) {
    cells = llvm::SaturatingMultiply(cells, own.size());
    if (std::ranges::adjacent_find(own, [](auto a, auto b) {
          return a.second != b.first;
        }) != own.end())
      return false;
  }
  return corners.empty() || cells == corners.size();
}

/// The same for loops that cannot be checked apart.
static bool coverTogether(ArrayRef<Span> box,
                          ArrayRef<std::pair<Operation *, TripTable>> loops) {
  SmallVector<TripTable> tables;
  for (const Span &span : box)
    if (llvm::any_of(loops, [&](const auto &loop) {
          return span.dependsOn(loop.first);
        }))
      tables.append({span.offset, span.getEnd()});
  size_t rank = tables.size() / 2;
  llvm::append_range(tables, llvm::make_second_range(loops));
  SmallVector<Axis> axes;
  for (const TripTable &table : tables)
    addAxes(axes, table);
  if (countEntries(axes) > TripTable::kMaxEntries ||
      !llvm::all_of(tables, std::mem_fn(&TripTable::isKnown)))
    return false;
  Axis *own = std::stable_partition(axes.begin(), axes.end(), [&](Axis axis) {
    return !llvm::is_contained(llvm::make_first_range(loops), axis.loop);
  });
  auto columns = llvm::map_to_vector(
      tables, [&](const TripTable &table) { return table.spread(axes); });
  int64_t count = countEntries({own, axes.end()});
  return llvm::all_of(llvm::seq(countEntries(axes) / count),
                      [&](int64_t outer) {
                        return formsGrid(columns, rank, outer * count, count);
                      });
}

bool coversOnce(ArrayRef<Span> box,
                ArrayRef<std::pair<Operation *, TripTable>> loops) {
  llvm::EquivalenceClasses<Operation *> tied;
  for (const auto &[loop, trips] : loops)
    for (Operation *other : llvm::make_first_range(loops))
      if (other == loop || trips.hasAxis(other) ||
          llvm::any_of(box, [&](const Span &span) {
            return span.dependsOn(loop) && span.dependsOn(other);
          }))
        tied.unionSets(loop, other);
  return llvm::all_of(llvm::make_first_range(loops), [&](Operation *leader) {
    return tied.getLeaderValue(leader) != leader ||
           coverTogether(
               box, llvm::filter_to_vector<2>(loops, [&](const auto &loop) {
                 return tied.isEquivalent(loop.first, leader);
               }));
  });
}

} // namespace mlir::ascend
