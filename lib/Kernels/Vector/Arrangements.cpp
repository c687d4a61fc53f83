// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ways in which the loops of a nest can become the rows of its tiles.

#include "Arrangements.h"
#include "Kernels/Nest/LeastWork.h"
#include "NestSchedule.h"
#include "Sim/Cost/Cost.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;

/// The bytes of the narrowest element that the nest moves along its last loop.
static int64_t getNarrowestBytes(const Nest &nest) {
  int64_t bytes = sizeof(int64_t);
  std::vector<uint32_t> masks = nest.getMasks();
  for (auto [id, node] : llvm::enumerate(nest.nodes))
    if (masks[id] >> (nest.loops.size() - 1) &&
        (node.kind == Load || node.kind == Extract))
      bytes = std::min(bytes, getByteSize(getElementKind(node.type)));
  for (const Nest::Store &store : nest.stores)
    bytes = std::min(bytes, getByteSize(getElementKind(nest[store.node].type)));
  return bytes;
}

static bool hasShortRows(const Nest &nest) {
  return nest.loops.size() > 1 &&
         nest.loops.back().size * getNarrowestBytes(nest) < kShortRowBytes;
}

static bool hasAlignedRows(const Nest &nest) {
  return nest.loops.back().size * getNarrowestBytes(nest) % kBlockBytes == 0;
}

/// Whether a store writes only short runs, with little between them.
static bool hasShortRuns(const Nest &nest) {
  const Nest::Store &store = nest.stores.front();
  int64_t run = 1, bytes = getByteSize(getElementKind(nest[store.node].type));
  for (auto [loop, stride] :
       llvm::reverse(llvm::zip_equal(nest.loops, store.linear.coefficients))) {
    if (stride > run)
      return run * bytes < kShortRowBytes / 2 &&
             stride * bytes <= kShortRowBytes;
    run *= stride ? loop.size : 1;
  }
  return false;
}

/// Joins the last loops into a row that is long enough.
static bool pack(Nest &nest) {
  if (!hasShortRows(nest) || hasAlignedRows(nest) ||
      nest.loops.back().isReduction)
    return false;
  size_t first = nest.loops.size() - 1;
  for (int64_t bytes = getNarrowestBytes(nest) * nest.loops.back().size;
       bytes < kShortRowBytes && first > 0 &&
       !nest.loops[first - 1].isReduction;
       bytes *= nest.loops[first].size)
    nest.loops[first--].isWhole = true;
  nest.rowLoops = nest.loops.size() - first;
  return nest.rowLoops > 1;
}

/// Makes a long loop the last, so that instructions run along that.
static bool turn(Nest &nest) {
  bool isOrdered = nest.has(Scan) || nest.has(Fold),
       reducesRows = nest.loops.back().isReduction;
  if (!(isOrdered && reducesRows) &&
      (!hasShortRows(nest) || (hasAlignedRows(nest) && !reducesRows)))
    return false;
  if (nest.has(Scan) && nest.loops.size() == 1) {
    for (LinearIndex *linear : nest.getLinearIndices())
      linear->coefficients.push_back(0);
    nest.loops.emplace_back();
    return true;
  }
  // The innermost that is long enough, or else the longest.
  auto getKey = [&](size_t loop) {
    return isOrdered && nest.loops[loop].isReduction
               ? 0
               : std::min(nest.loops[loop].size, kShortRowBytes / 2);
  };
  auto order = llvm::to_vector(llvm::seq(nest.loops.size()));
  auto chosen =
      llvm::max_element(llvm::reverse(order), [&](size_t a, size_t b) {
        return getKey(a) < getKey(b);
      });
  size_t row = *chosen;
  if (row + 1 == order.size())
    return false;
  if (nest.countElements(UINT32_MAX << (row + 1)) < kShortRowBytes)
    for (Nest::Loop &loop : llvm::drop_begin(nest.loops, row + 1))
      loop.isWhole = !(loop.isReduction && nest.has(Fold));
  std::rotate(order.begin() + row, order.begin() + row + 1, order.end());
  nest.permuteLoops(order);
  return true;
}

/// Loads a row again for each tap that slides along it, since a transfer may
/// start anywhere and the vector unit only at a block.
static bool shift(Nest &nest) {
  bool differs = false;
  for (const Node &node : nest.nodes) {
    if (node.kind != Load || nest.loops.back().isReduction)
      continue;
    for (const Axis &axis : node.axes)
      for (auto [loop, step] :
           llvm::zip_equal(nest.loops, axis.index.coefficients))
        if (axis.stride == 1 && axis.index.coefficients.back() == 1 &&
            loop.isReduction && step % getC0(getElementKind(node.type)))
          loop.isStepwise = differs = true;
  }
  return differs;
}

llvm::Error checkHalfBytes(const Nest &nest) {
  if (!nest.hasHalfBytes())
    return llvm::Error::success();
  auto isWholeBytes = [&](Type type, const LinearIndex &linear) {
    return !isSubByte(getElementKind(type)) ||
           (linear.coefficients.back() == 1 &&
            nest.loops.back().size % 2 == 0 && linear.offset % 2 == 0 &&
            llvm::all_of(ArrayRef(linear.coefficients).drop_back(),
                         [](int64_t stride) { return stride % 2 == 0; }));
  };
  bool holds = nest.rowLoops == 1 && !nest.joinedRow;
  for (const Node &node : nest.nodes)
    if (node.isFetched() || node.kind == Copy)
      holds &=
          !isSubByte(getElementKind(node.type)) ||
          (node.isFetched() && (node.kind == Gather || node.axes.empty()) &&
           isWholeBytes(node.type, node.linear));
  for (const Nest::Store &store : nest.stores)
    holds &= isWholeBytes(nest[store.node].type, store.linear);
  return holds ? llvm::Error::success()
               : makeError("4-bit elements move only in rows of whole bytes; "
                           "widen them first");
}

/// The cycles of the busiest pipe on one core, with the largest tiles.
static double estimateCycles(const Nest &nest, const Chip &chip) {
  using Kind = NestSchedule::Step::Kind;
  int64_t room = chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/false);
  NestSchedule schedule(
      nest, chooseTiles(nest, nest.countElements(), room, chip), chip);
  if (schedule.getBytes() > 2 * room)
    return INFINITY;
  const TileLayout &layout = schedule.layout;
  double tiles = 1, passes = 1, load = 0, compute = 0, store = 0;
  for (auto [loop, tile] : llvm::zip_equal(nest.loops, layout.tiles))
    (loop.isReduction ? passes : tiles) *=
        static_cast<double>(loop.size) / tile;
  for (auto [scope, steps] :
       llvm::drop_begin(llvm::enumerate(schedule.scopes))) {
    double count = scope == NestSchedule::kEachTile ? tiles : tiles * passes;
    for (const NestSchedule::Step &step : steps) {
      if (step.kind == Kind::Pass || step.kind == Kind::Unpack)
        continue;
      if (step.kind == Kind::Store || step.kind == Kind::Pack ||
          step.kind == Kind::FetchGaps) {
        Box box = schedule.getBox(step.index);
        (step.kind == Kind::Pack    ? compute
         : step.kind == Kind::Store ? store
                                    : load) +=
            count *
            (step.kind == Kind::Pack ? box.vectorCycles : box.moveCycles);
        continue;
      }
      const Node &node = schedule.nest[step.index];
      SmallVector<int64_t> shape = layout.getSizes<int64_t>(
          schedule.masks[node.kind == Reduce ||
                                 (node.isFetched() && !node.operands.empty())
                             ? node.operands[0]
                             : step.index],
          layout.tiles);
      int64_t elements = computeProduct(shape), rows = elements / shape.back();
      if (step.kind == Kind::Fetch && !node.operands.empty()) {
        load += count * elements *
                chip.getPath(MemorySpace::GM, MemorySpace::UB).startupCycles;
      } else if (step.kind == Kind::Fetch) {
        Box box = layout.getBox(node);
        load += count * box.moveCycles;
        compute += count * box.vectorCycles;
      } else {
        VectorClass kind =
            node.kind == Reduce ? VectorClass::Reduce
            : node.kind == Lookup || schedule.spreadsWithinRow(step.index)
                ? VectorClass::Gather
                : getVectorClass(node.kind);
        sim::Cost cost = sim::getVectorCost(
            chip, {.kind = kind,
                   .elementBytes = getByteSize(getElementKind(node.type)),
                   .elements = elements,
                   .rows = rows,
                   .folds = nest.loops.back().isReduction ? rows : 0});
        compute += count * (cost.cycles + cost.latency);
      }
    }
  }
  return std::max({load, compute, store});
}

llvm::Expected<SmallVector<Arrangement, 1>>
arrange(const OpGroup &group, ArrayRef<Nest> plain, const Chip &chip) {
  SmallVector<Arrangement, 1> all = {
      {RowKind::AsStored, SmallVector<Nest, 1>(plain)}};
  bool isScatter = plain.back().stores.front().offsets.has_value();
  bool rewritesGaps = llvm::any_of(plain, hasShortRuns);
  for (auto [rows, change] : {std::pair(RowKind::Packed, &pack),
                              {RowKind::Turned, &turn},
                              {RowKind::Shifted, &shift}}) {
    Arrangement changed{rows, SmallVector<Nest, 1>(plain)};
    bool differs = rewritesGaps && rows == RowKind::Packed;
    for (Nest &nest : changed.nests) {
      differs |= change(nest);
      // No other core may be at work on the gaps meanwhile.
      nest.mayRewriteGaps = rewritesGaps;
      nest.followsBarrier |= rewritesGaps && &nest != changed.nests.begin();
    }
    if (differs && !isScatter)
      all.push_back(std::move(changed));
  }
  if (std::optional<Nest> joined =
          group.outputs.size() == 1 ? buildJoinedNest(group) : std::nullopt)
    all.push_back({RowKind::Joined, {std::move(*joined)}});

  llvm::Error errors = llvm::Error::success();
  llvm::erase_if(all, [&](Arrangement &arrangement) {
    return llvm::any_of(arrangement.nests, [&](Nest &nest) {
      nest = legalize(nest, chip);
      llvm::Error error = checkHalfBytes(nest);
      bool fails = static_cast<bool>(error);
      if (fails) {
        llvm::consumeError(std::move(errors));
        errors = std::move(error);
      }
      return fails || (nest.has(Scan) && nest.loops.back().isReduction);
    });
  });
  if (all.empty())
    return errors;
  llvm::consumeError(std::move(errors));
  if (all.size() == 1)
    return all;

  std::array<double, static_cast<size_t>(RowKind::Shifted) + 1> cycles = {};
  auto getCycles = [&](const Arrangement &arrangement) -> double & {
    return cycles[static_cast<size_t>(arrangement.rows)];
  };
  for (const Arrangement &arrangement : all)
    for (const Nest &nest : arrangement.nests)
      getCycles(arrangement) += estimateCycles(nest, chip);
  llvm::stable_sort(all, [&](const Arrangement &a, const Arrangement &b) {
    return getCycles(a) < getCycles(b);
  });
  // The closed form is not so far off that a slower one wins.
  constexpr double margin = 2;
  for (Arrangement &arrangement : all)
    arrangement.isPromising =
        getCycles(arrangement) <= margin * getCycles(all.front());
  return all;
}

} // namespace mlir::ascend
