// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operands and the tilings of the flash-attention kernel.

#include "AttentionProblem.h"
#include "Plans.h"
#include "ascend/Target/Spelling.h"

namespace mlir::ascend {

using enum MemorySpace;

/// The rows that one Mmad of the emitter takes.
static constexpr int64_t kMostRowsOnChip = 128;

namespace {
class AttentionKernel : public KernelPlan {
public:
  AttentionKernel(OpGroup group, const Chip &chip, AttentionProblem problem)
      : KernelPlan(Kind::Attention, std::move(group), chip),
        problem(std::move(problem)) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {
        {"tq"}, {"tkv"}, {"cores"}, {"on_chip", 0, 1}, {"overlap", 0, 1}};
    return keys;
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling> getNeighbours(const Tiling &,
                                    const TilingRequest &) const override {
    return {};
  }
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override {
    return llvm::map_to_vector(listTiles(request.pins), toTiling);
  }
  void printSignature(raw_ostream &os) const override {
    os << llvm::formatv("{0} {1} {2} {3} {4} {5} {6} {7}", problem.headQueries,
                        problem.batch, problem.queries, problem.keys,
                        problem.depth, problem.valueDepth, problem.isCausal,
                        problem.hf32);
    for (const MatrixView &view :
         {problem.query, problem.key, problem.value, problem.output})
      view.printSignature(os);
    if (problem.mask)
      problem.mask->printSignature(os);
  }
  std::optional<int64_t> getUsefulMacs() const override {
    if (!problem.isCausal)
      return std::nullopt;
    return problem.batch *
           (problem.queries * problem.keys -
            problem.queries * (problem.headQueries - 1) / 2) *
           (problem.depth + problem.valueDepth);
  }

  /// Each score that no mask hides goes into a maximum, a difference, an
  /// exponential and a sum, at best in the type of the operands.
  LeastWork getLeastWork() const override {
    constexpr int simpleSteps = 3;
    int64_t bytes = getByteSize(getElementKind(problem.query.element));
    double scores =
        problem.isCausal
            ? *getUsefulMacs() / (problem.depth + problem.valueDepth)
            : problem.batch * problem.queries * problem.keys;
    return {.vectorCycles =
                scores / chip.vector.issueWidth *
                (simpleSteps / chip.getVectorRate(VectorClass::Simple, bytes) +
                 1 / chip.getVectorRate(VectorClass::Transcendental, bytes))};
  }

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override {
    emitAttention(builder, problem,
                  {tiling.at("tq"), tiling.at("tkv"), tiling.at("cores"),
                   tiling.at("on_chip") != 0, tiling.at("overlap") != 0});
  }
  static Tiling toTiling(const AttentionTiles &tiles) {
    return {{"tq", tiles.tq},
            {"tkv", tiles.tkv},
            {"cores", tiles.cores},
            {"on_chip", tiles.isOnChip},
            {"overlap", tiles.overlaps}};
  }
  bool hasDirectPaths() const {
    return chip.hasPath(L0C, UB) && chip.hasPath(UB, L1);
  }
  AttentionTiles complete(int64_t tq, int64_t tkv, bool isOnChip,
                          const Tiling &pins) const;
  bool fits(const AttentionTiles &tiles) const;
  SmallVector<AttentionTiles> listTiles(const Tiling &pins) const;
  AttentionTiles getVendorTiles(const Tiling &pins) const;
  double estimateCycles(const AttentionTiles &tiles,
                        const TilingRequest &request) const;

  AttentionProblem problem;
};
} // namespace

AttentionTiles AttentionKernel::complete(int64_t tq, int64_t tkv, bool isOnChip,
                                         const Tiling &pins) const {
  tq = roundUp(std::min(getPin(pins, "tq", tq), problem.queries), kFractalRows);
  tkv = roundUp(std::min(getPin(pins, "tkv", tkv), problem.keys), kFractalRows);
  int64_t tasks = problem.countTasks(tq),
          most = std::min(
              {tasks, chip.cubeCores, getPin(pins, "cores", INT64_MAX)});
  // Causal tasks differ in length, so every further core helps.
  return {tq, tkv,
          pins.contains("cores") || problem.isCausal
              ? most
              : countUsefulCores(tasks, most),
          getPin(pins, "on_chip", isOnChip) != 0,
          getPin(pins, "overlap", tasks > most) != 0};
}

/// Whether the tiles fit with their transfers double buffered.
bool AttentionKernel::fits(const AttentionTiles &tiles) const {
  int64_t l1Bytes =
      getByteSize(getElementKind(problem.query.element)) *
      ((tiles.tq + tiles.tkv) * roundUp(problem.depth, kBlockBytes) +
       tiles.tkv * (tiles.tq + roundUp(problem.valueDepth, kBlockBytes)));
  return 2 * l1Bytes <= chip.getCapacity(L1) &&
         tiles.getRowTile(problem, chip) >=
             std::min<int64_t>(4, tiles.getHalf(problem)) &&
         (!tiles.isOnChip || tiles.tq <= kMostRowsOnChip);
}

SmallVector<AttentionTiles>
AttentionKernel::listTiles(const Tiling &pins) const {
  SmallVector<AttentionTiles> all;
  for (bool isOnChip : {false, hasDirectPaths()}) {
    for (int64_t tq : {16, 32, 48, 64, 96, 128, 192, 256}) {
      for (int64_t tkv : {64, 128, 192, 256, 384, 512}) {
        AttentionTiles tiles = complete(tq, tkv, isOnChip, pins);
        if (fits(tiles) && llvm::none_of(all, [&](const AttentionTiles &other) {
              return toTiling(other) == toTiling(tiles);
            }))
          all.push_back(tiles);
      }
    }
  }
  return all;
}

/// 128 queries by up to 512 keys, on the chip where there are paths for that.
AttentionTiles AttentionKernel::getVendorTiles(const Tiling &pins) const {
  AttentionTiles tiles{};
  for (int64_t shortest : {128, 16}) {
    for (int64_t tq = 128; tq >= kFractalRows; tq /= 2) {
      for (int64_t tkv = 512; tkv >= shortest; tkv /= 2) {
        tiles = complete(tq, tkv, hasDirectPaths(), pins);
        tiles.cores = std::min({problem.countTasks(tiles.tq), chip.cubeCores,
                                getPin(pins, "cores", INT64_MAX)});
        // Where tiles pass through GM, its kernel for decoding takes one task
        // at a time.
        tiles.overlaps =
            getPin(pins, "overlap",
                   tiles.overlaps &&
                       (tiles.isOnChip || problem.headQueries > kFractalRows));
        if (fits(tiles))
          return tiles;
      }
    }
  }
  return tiles;
}

double AttentionKernel::estimateCycles(const AttentionTiles &tiles,
                                       const TilingRequest &request) const {
  // About what a softmax does to a score, and to a row tile whatever its size.
  constexpr double simpleOps = 8, instructions = 15;
  ElementKind input = getElementKind(problem.query.element);
  double bytes = getByteSize(input),
         depths = problem.depth + problem.valueDepth,
         down = ceilDiv(problem.queries, tiles.tq);
  double rows = problem.queries / down,
         half = std::min<double>(rows, tiles.getHalf(problem));
  bool hidesTiles = problem.isCausal && problem.headQueries == problem.queries;
  double allKeys = hidesTiles
                       ? problem.keys - (problem.queries - tiles.tq) / 2.0
                       : problem.keys;
  double steps = hidesTiles && down > 1
                     ? std::max(1.0, allKeys / tiles.tkv + 0.4)
                     : ceilDiv(problem.keys, tiles.tkv),
         keys = allKeys / steps;
  auto getRate = [&](MemorySpace from, MemorySpace to, int sharers) {
    return std::min(chip.getPath(from, to).bytesPerCycle,
                    from == GM || to == GM
                        ? chip.getL2Rate() / tiles.cores / sharers
                        : INFINITY);
  };
  double cube = roundUp(std::ceil(rows), kFractalRows) * keys * depths /
                chip.getMacsPerCycle(
                    getCubeMode(input, problem.hf32).value_or(CubeMode::F16));
  cube =
      std::max(cube, keys * depths * bytes * std::ceil(rows / kMostRowsOnChip) /
                         getRate(L1, L0B, 1));
  double mte2 = (keys * depths + (tiles.isOnChip ? 0 : rows * keys)) * bytes /
                getRate(GM, L1, 1);
  double sums = (keys + problem.valueDepth) * 4,
         fixpipe = rows * sums / getRate(L0C, tiles.isOnChip ? UB : GM, 1);
  double rowTiles =
      std::ceil(half / std::max<int64_t>(1, tiles.getRowTile(problem, chip)));
  double vector =
      half * (((keys * simpleOps + problem.valueDepth * 4) /
                   chip.getVectorRate(VectorClass::Simple, 4) +
               keys / chip.getVectorRate(VectorClass::Transcendental, 4)) /
                  chip.vector.issueWidth +
              2 * 64 / chip.getVectorRate(VectorClass::Reduce, 4)) +
      rowTiles * (chip.vector.registers ? 3 : instructions) *
          (chip.vector.startupCycles + chip.vector.latencyCycles);
  double receiving =
      tiles.isOnChip ? 0 : half * sums / getRate(GM, UB, kVectorsPerGroup);
  double relay =
      cube + fixpipe + vector + mte2 / 2 + receiving / rowTiles +
      3 * (chip.sync.crossCoreCycles +
           (tiles.isOnChip ? 0 : chip.getPath(GM, UB).latencyCycles));
  double step = std::max({cube, mte2, fixpipe, vector, receiving, relay / 2});
  double rounds =
      hidesTiles
          ? problem.countTasks(tiles.tq) / static_cast<double>(tiles.cores) +
                0.5
          : ceilDiv(problem.countTasks(tiles.tq), tiles.cores);
  double coldBytes = 0;
  for (Value cold : request.cold)
    coldBytes += countBytes(cold);
  return std::max(rounds * ((steps - 1) * step +
                            std::max(step, tiles.overlaps ? 0 : relay * 0.75)),
                  coldBytes / chip.getMemoryRate()) +
         relay / 2 +
         chip.getLaunchUs(tiles.cores, tiles.cores * kVectorsPerGroup) *
             chip.clockMHz;
}

llvm::Expected<SmallVector<Tiling>>
AttentionKernel::getFinalists(const TilingRequest &request) const {
  if (getPin(request.pins, "on_chip", 0) &&
      (!hasDirectPaths() ||
       complete(kFractalRows, 1, true, request.pins).tq > kMostRowsOnChip))
    return makeError("on_chip needs paths from L0C to UB and from UB to L1, "
                     "and a tq of {0} at most",
                     kMostRowsOnChip);
  for (auto [key, extent] :
       {std::pair("tq", problem.queries), {"tkv", problem.keys}})
    if (int64_t pin = getPin(request.pins, key, 0);
        pin < extent && pin % kFractalRows)
      return makeError("{0} is {1}, but must be a multiple of {2}", key, pin,
                       kFractalRows);
  constexpr size_t mostFinalists = 4;
  constexpr double margin = 1.25;
  SmallVector<std::pair<double, Tiling>> ranked;
  for (const AttentionTiles &tiles :
       request.vendor ? SmallVector<AttentionTiles>() : listTiles(request.pins))
    ranked.emplace_back(estimateCycles(tiles, request), toTiling(tiles));
  llvm::stable_sort(ranked, llvm::less_first());
  SmallVector<Tiling> finalists;
  for (const auto &[cycles, tiling] :
       ArrayRef(ranked).take_front(mostFinalists))
    if (cycles <= ranked.front().first * margin)
      finalists.push_back(tiling);
  AttentionTiles vendor = getVendorTiles(request.pins);
  // Pinned tiles that are too large for the chip's own buffers may still fit
  // through GM.
  if (!fits(vendor) && !request.pins.contains("on_chip"))
    vendor.isOnChip = false;
  addOnce(finalists, toTiling(vendor));
  return finalists;
}

/// Makes `heads` consecutive matrices of `rows` rows each into one matrix.
static bool stackHeads(MatrixView &view, int64_t heads, int64_t rows) {
  if (view.batchSizes.empty() || view.batchSizes.back() % heads ||
      view.isTransposed() ||
      (rows > 1 && view.batchStrides.back() != rows * view.rowStride))
    return false;
  view.rowStride = view.batchStrides.back() / rows;
  view.batchSizes.back() /= heads;
  view.batchStrides.back() *= heads;
  return true;
}

/// In decoding, the heads that share their keys become the rows of one task.
static void stackDecodingHeads(AttentionProblem &problem) {
  auto countSharers = [](const MatrixView &view) {
    return !view.batchSizes.empty() && !view.batchStrides.back()
               ? view.batchSizes.back()
               : 1;
  };
  int64_t heads =
      std::gcd(countSharers(problem.key), countSharers(problem.value));
  constexpr int64_t mostQueries = 64, mostRows = 4096;
  int64_t rows = problem.queries;
  if (rows > mostQueries || heads == 1 || (rows > 1 && heads * rows > mostRows))
    return;
  AttentionProblem stacked = problem;
  if (!stackHeads(stacked.query, heads, rows) ||
      !stackHeads(stacked.output, heads, rows) ||
      (stacked.mask && !stackHeads(*stacked.mask, heads, rows)))
    return;
  stacked.key.batchSizes.back() /= heads;
  stacked.value.batchSizes.back() /= heads;
  stacked.batch /= heads;
  stacked.queries = heads * rows;
  problem = std::move(stacked);
}

PlanOrError planAttentionKernel(OpGroup group, AttentionOp op,
                                const Chip &chip) {
  ArrayRef<int64_t> query = getShape(op.getQuery()),
                    value = getShape(op.getValue());
  AttentionProblem problem{query[0], query[1], value[1], query[2], value[2]};
  problem.scale = op.getScale().convertToDouble();
  problem.isCausal = op.getCausal() && problem.queries > 1;
  problem.hf32 = op.getHf32();
  SmallVector<MatrixView *> views = {&problem.query, &problem.key,
                                     &problem.value};
  if (op.getMask())
    views.push_back(&problem.mask.emplace());
  for (auto [view, operand] : llvm::zip_equal(views, op->getOperands()))
    if (llvm::Error error =
            MatrixView::find(group, operand, getShape(operand)).moveInto(*view))
      return error;
  if (problem.mask && problem.mask->isTransposed())
    return makeError("attention needs a mask whose rows are contiguous");
  if (int64_t sharers = query[0] / value[0]; sharers > 1) {
    for (MatrixView *view : {&problem.key, &problem.value}) {
      view->batchSizes.push_back(sharers);
      view->batchStrides.push_back(0);
    }
  }

  llvm::Expected<Nest> rest =
      buildEpilogueNest(group, op, op.getType().getShape());
  if (!rest)
    return rest.takeError();
  const Nest::Store &store = rest->stores.front();
  std::optional<MatrixView> output =
      MatrixView::get(*rest, store.form, store.target);
  if (rest->stores.size() > 1 ||
      (*rest)[store.node].kind != NodeKind::Product || !output ||
      output->isTransposed())
    return makeError("attention can only store its result, row by row");
  problem.output = *output;
  stackDecodingHeads(problem);
  return std::make_unique<AttentionKernel>(std::move(group), chip,
                                           std::move(problem));
}

} // namespace mlir::ascend
