// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A product with quantised weights, which the Vector cores widen on their way
// from memory to L1.

#include "Kernels/Vector/Arrangements.h"
#include "Kernels/Vector/NestEmitter.h"
#include "MatmulKernel.h"
#include "SlotRing.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

/// The origins of the nest's loops. The last is the contiguous one, whichever
/// of K and N that is.
static constexpr unsigned kBatch = 0, kOuter = 1, kInner = 2;
/// Enough that the time of a flag between cores does not matter.
static constexpr int64_t kSlots = 4;

namespace {
/// Each load of the right operand is made in a slot in GM, which stays in L2.
/// The two Vector cores make half of its rows each.
class WideningKernel : public MatmulKernel {
public:
  WideningKernel(OpGroup group, const Chip &chip, CubeProblem problem,
                 Epilogue epilogue, MatrixView lhs, MatrixView rhs, Nest nest)
      : MatmulKernel(std::move(group), chip, problem, std::move(epilogue),
                     std::move(lhs), std::move(rhs), /*isFractal=*/false),
        nest(std::move(nest)) {}

  void printSignature(raw_ostream &os) const override {
    MatmulKernel::printSignature(os);
    nest.printSignature(os, inputs);
  }

private:
  std::array<CubeOperand, 2> getOperands() const override;
  void emit(TileBuilder &builder, const Tiling &tiling) const override;

  /// The rows and the columns of a slot.
  std::array<int64_t, 2> getSlotShape(const CubeTiles &tiles) const {
    return {rhs.isTransposed() ? tiles.tn : tiles.tk1b,
            rhs.isTransposed() ? tiles.tk1b : tiles.tn};
  }
  /// The rows or columns in one step of a loop.
  int64_t getStep(size_t loop) const;
  bool canCut(unsigned origin, int64_t length) const;
  bool canBeMade(const CubeTiles &tiles) const;
  /// The most steps of each loop that one side makes at once.
  SmallVector<int64_t> getLimits(const CubeTiles &tiles) const;
  void widen(TileBuilder &builder, NestEmitter &emitter,
             const NestSchedule &schedule, ArrayRef<int64_t> limits,
             std::array<Index, 3> starts, std::array<Index, 3> sizes,
             Index slot) const;

  Nest nest;
};
} // namespace

int64_t WideningKernel::getStep(size_t loop) const {
  int64_t step = 1;
  for (const Nest::Loop &inner : llvm::drop_begin(nest.loops, loop + 1))
    step *= inner.origin == nest.loops[loop].origin ? inner.size : 1;
  return step;
}

/// Whether stretches of `length` are boxes of the loops that `origin` has.
bool WideningKernel::canCut(unsigned origin, int64_t length) const {
  return llvm::all_of(llvm::seq(nest.loops.size()), [&](size_t loop) {
    return nest.loops[loop].origin != origin || length % getStep(loop) == 0 ||
           getStep(loop) % length == 0;
  });
}

bool WideningKernel::canBeMade(const CubeTiles &tiles) const {
  auto [rows, columns] = getSlotShape(tiles);
  int64_t part = problem.getPartK(tiles.splitK),
          last = problem.k - (tiles.splitK - 1) * part;
  unsigned alongK = rhs.isTransposed() ? kInner : kOuter;
  bool partsLineUp =
      tiles.splitK == 1 || part % tiles.tk1b == 0 ||
      llvm::all_of(llvm::seq(nest.loops.size()), [&](size_t loop) {
        return nest.loops[loop].origin != alongK || part % getStep(loop) == 0;
      });
  return partsLineUp &&
         ceilDiv(last, tiles.tk1b) == ceilDiv(part, tiles.tk1b) &&
         canCut(kOuter, rows / 2) && canCut(kInner, columns);
}

SmallVector<int64_t> WideningKernel::getLimits(const CubeTiles &tiles) const {
  auto [rows, columns] = getSlotShape(tiles);
  std::array<int64_t, 3> lengths = {1, rows / 2, columns};
  return llvm::map_to_vector(llvm::seq(nest.loops.size()), [&](size_t loop) {
    return std::clamp<int64_t>(lengths[nest.loops[loop].origin] / getStep(loop),
                               1, nest.loops[loop].size);
  });
}

std::array<CubeOperand, 2> WideningKernel::getOperands() const {
  std::array<CubeOperand, 2> operands = MatmulKernel::getOperands();
  CubeOperand &right = operands[1];
  ElementKind stored = getElementKind(rhs.source.getType());
  right.bytes = static_cast<double>(countBytes(rhs.source));
  right.canBeMade = [this](const CubeTiles &tiles) { return canBeMade(tiles); };
  right.slots = kSlots;
  // Each node that spans the matrix is about one instruction in f32.
  constexpr int64_t lanes = kRepeatBytes / kSumBytes;
  std::vector<uint32_t> masks = nest.getMasks();
  right.vectorCycles =
      llvm::count(masks, masks[nest.stores.front().node]) *
      sim::getVectorCost(chip, {.elements = lanes}).workCycles / lanes;
  // A load takes as long as the slower of its two steps, for both sides at
  // once.
  right.getLoadCost = [=, this, fromSlot = right.getLoadCost](int64_t side,
                                                              int64_t k) {
    sim::Cost cost = fromSlot(side, k);
    bool flip = rhs.isTransposed();
    sim::Cost narrow = sim::getMoveCost(
        chip, MemorySpace::GM, MemorySpace::UB, (flip ? side : k) / 2,
        getByteSize(stored, flip ? k : side),
        getByteSize(stored, flip ? problem.k : problem.n));
    double more = std::max(0.0, narrow.workCycles - cost.workCycles);
    cost.workCycles += more;
    cost.cycles += more;
    return cost;
  };
  return operands;
}

/// Makes a box of the operand, given by origin, at offset `slot` of the slots.
void WideningKernel::widen(TileBuilder &builder, NestEmitter &emitter,
                           const NestSchedule &schedule,
                           ArrayRef<int64_t> limits,
                           std::array<Index, 3> starts,
                           std::array<Index, 3> sizes, Index slot) const {
  SmallVector<Index> tileStarts(nest.loops.size()), tileSizes(tileStarts);
  const LinearIndex &place = schedule.nest.stores.front().linear;
  std::function<void(size_t, Index)> cut = [&](size_t loop, Index shift) {
    if (loop == nest.loops.size()) {
      emitter.shiftStores(shift);
      return emitter.emitTile(tileStarts, tileSizes);
    }
    int64_t size = nest.loops[loop].size;
    unsigned origin = nest.loops[loop].origin;
    bool isOutermost = !loop || nest.loops[loop - 1].origin != origin,
         isAll = !isOutermost && limits[loop] == size;
    Index first = isAll         ? 0
                  : isOutermost ? starts[origin] / getStep(loop)
                                : starts[origin] / getStep(loop) % size;
    Index count = isAll || limits[loop] == 1 ? Index(limits[loop])
                                             : sizes[origin] / getStep(loop);
    builder.forTiles(count, limits[loop], schedule.layout.tiles[loop],
                     [&](Index start, Index length) {
                       tileStarts[loop] = first + start;
                       tileSizes[loop] = length;
                       cut(loop + 1, shift - first * place.coefficients[loop]);
                     });
  };
  cut(0, slot);
}

void WideningKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  CubeTiles tiles = CubeTiles::from(tiling);
  auto [rows, pitch] = getSlotShape(tiles);
  bool flip = rhs.isTransposed();
  Value slots = builder.buffers.create(
      MemRefType::get({tiles.cores, kSlots, rows, pitch}, problem.element));
  SlotRing ring{builder, SlotRing::kWeightFlags, kSlots};
  int64_t partK = problem.getPartK(tiles.splitK),
          loads = ceilDiv(partK, tiles.tk1b);
  auto getNumber = [&](const Tile &tile, Index start) {
    return tile.number * loads + (start - tile.part * partK) / tiles.tk1b;
  };
  auto getSlot = [&](Index core, Index number) {
    return (core * kSlots + number % kSlots) * (rows * pitch);
  };

  auto getRight = [&](const Tile &tile, Index core) -> Loader {
    return [&, tile, core](Index start, Index size) -> Staged {
      Index number = getNumber(tile, start);
      std::array<Index, 2> shape = {flip ? tile.columns : size,
                                    flip ? size : tile.columns};
      L1Matrix right{
          builder.alloc({rows, pitch}, problem.element, MemorySpace::L1), flip};
      ring.awaitFilled();
      Value slot =
          builder.view(slots, getSlot(core, number), shape, {pitch, 1});
      builder.copy(slot, builder.window(right.buffer, shape)).setNd2nz(true);
      ring.markFree(number, tile.count * loads, Pipe::MTE2);
      return {{right.buffer},
              [=, &builder](Value target, Index k, Index depth) {
                right.copyTo(builder, target, {k, 0}, {depth, tile.columns});
              }};
    };
  };

  Nest own = nest;
  own.stores.front().target = slots;
  for (auto [index, loop, stride] :
       llvm::enumerate(own.loops, own.stores.front().linear.coefficients))
    stride = std::array<int64_t, 3>{0, pitch, 1}[loop.origin] * getStep(index);
  SmallVector<int64_t> limits = getLimits(tiles);
  NestSchedule schedule(
      own, chooseTiles(own, rows * pitch, getPrologueRoom(chip), chip, limits),
      chip, /*isPartial=*/true);
  std::optional<NestEmitter> emitter;
  emitPrepared(
      builder, tiles, getRight, [&](Index core, Index side) -> Preparation {
        emitter.emplace(builder, schedule);
        return [&, core, side](const Tile &tile) {
          Index begin = tile.part * partK;
          builder.forTiles(
              TileBuilder::clip(begin, partK, problem.k), partK, tiles.tk1b,
              [&](Index first, Index size) {
                Index start = begin + first, number = getNumber(tile, start),
                      skipped = side * (rows / 2);
                Index count = TileBuilder::getSideRows(
                    flip ? tile.columns : size, side, rows / 2);
                ring.awaitFree(number);
                builder.ifLess(0, count, [&] {
                  widen(builder, *emitter, schedule, limits,
                        {tile.batch, (flip ? tile.column : start) + skipped,
                         flip ? start : tile.column},
                        {1, count, flip ? size : tile.columns},
                        getSlot(core, number) + skipped * pitch);
                });
                ring.markFilled(Pipe::MTE3);
              });
        };
      });
}

llvm::Expected<std::unique_ptr<MatmulKernel>>
planWideningKernel(OpGroup group, const Chip &chip, CubeProblem problem,
                   Epilogue epilogue, MatrixView lhs, Value operand,
                   bool isTransposed) {
  ArrayRef<int64_t> shape = getShape(operand);
  llvm::Expected<Nest> nest =
      buildValueNest(group, operand,
                     {shape.size() == 3 ? shape[0] : 1, shape[shape.size() - 2],
                      shape.back()});
  if (!nest)
    return nest.takeError();
  // The weights are what it loads most of.
  std::vector<uint32_t> masks = nest->getMasks();
  auto counts =
      llvm::map_to_vector(llvm::zip_equal(nest->nodes, masks), [&](auto pair) {
        return std::get<0>(pair).kind == NodeKind::Load
                   ? nest->countElements(std::get<1>(pair))
                   : 0;
      });
  Node weights = nest->nodes[llvm::max_element(counts) - counts.begin()];
  if (weights.kind != NodeKind::Load ||
      weights.type.getIntOrFloatBitWidth() > CHAR_BIT ||
      problem.element.getIntOrFloatBitWidth() <=
          weights.type.getIntOrFloatBitWidth() ||
      nest->has(NodeKind::Scan) || nest->has(NodeKind::Extract))
    return makeError("the Cube unit needs its operands in memory, with "
                     "contiguous rows or columns, unless they are quantised");

  // The slots are stored as the weights are.
  const int64_t *unit = llvm::find(weights.linear.coefficients, 1);
  bool turns =
      unit != weights.linear.coefficients.end() &&
      nest->loops[unit - weights.linear.coefficients.begin()].origin == kOuter;
  for (Nest::Loop &loop : nest->loops)
    loop.origin = turns && loop.origin != kBatch ? kOuter + kInner - loop.origin
                                                 : loop.origin;
  auto order = llvm::to_vector(llvm::seq(nest->loops.size()));
  llvm::stable_sort(order, [&](size_t a, size_t b) {
    return nest->loops[a].origin < nest->loops[b].origin;
  });
  nest->permuteLoops(order);
  if (nest->loops.back().origin != kInner ||
      llvm::count_if(nest->loops, [](const Nest::Loop &loop) {
        return loop.origin != kBatch;
      }) < 2)
    return makeError("a vector is widened in a kernel of its own");
  Nest legal = legalize(*nest, chip);
  if (llvm::Error error = checkHalfBytes(legal))
    return error;

  MatrixView rhs{weights.source, problem.element, weights.linear};
  rhs.rowStride = problem.n;
  if (turns != isTransposed)
    std::tie(rhs.rowStride, rhs.columnStride) =
        std::pair(1, std::max<int64_t>(problem.k, 2));
  return std::make_unique<WideningKernel>(std::move(group), chip, problem,
                                          std::move(epilogue), std::move(lhs),
                                          std::move(rhs), std::move(legal));
}

} // namespace mlir::ascend
