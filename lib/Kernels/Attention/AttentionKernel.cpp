// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operands and the tilings of the flash-attention kernel.

#include "AttentionKernel.h"
#include "Support/Spelling.h"
#include <set>

namespace mlir::ascend {

using enum MemorySpace;

static constexpr int64_t kMostAhead = 3;

/// The rows of the products' tiles are the queries of a task.
SmallVector<Tiling> AttentionKernel::adopt(const Tiling &stated) const {
  for (int64_t rows = getFixed(stated, "tm", 0); rows;
       rows = rows > kFractalRows ? rows / 2 : 0)
    if (Tiling fixed = {{"tq", roundUp(rows, kFractalRows)}};
        !listTiles(fixed).empty())
      return {fixed};
  return {{}};
}

void AttentionKernel::printSignature(raw_ostream &os) const {
  llvm::interleave(std::array{problem.headQueries, problem.batch,
                              problem.queries, problem.keys, problem.band.first,
                              problem.band.last},
                   os << problem.hf32, " ");
  llvm::interleave(
      llvm::concat<const int64_t>(problem.queryEnds, problem.keyEnds),
      os << '/', " ");
  for (const HeadMatrices *matrices :
       {&problem.query, &problem.key, &problem.value})
    matrices->printSignature(os << '/');
  problem.output.printSignature(os);
  if (problem.mask)
    problem.mask->printSignature(os);
}

/// Each score that is seen goes into a maximum, a difference, an exponential
/// and a sum, at best in the type of the operands.
LeastWork AttentionKernel::getLeastWork() const {
  constexpr int simpleSteps = 3;
  int64_t bytes = getByteSize(getElementKind(problem.element));
  return {.vectorCycles =
              problem.countSeenScores() / chip.vector.issueWidth *
              (simpleSteps / chip.getVectorRate(VectorClass::Simple, bytes) +
               1 / chip.getVectorRate(VectorClass::Transcendental, bytes))};
}

AttentionTiles AttentionKernel::complete(AttentionTiles tiles,
                                         const Tiling &fixed) const {
  tiles.tq = roundUp(std::min(getFixed(fixed, "tq", tiles.tq), problem.queries),
                     kFractalRows);
  // No part is left without keys, or with fewer than a step that is asked for.
  int64_t keys = problem.isUneven(tiles.tq)
                     ? problem.keys
                     : problem.listBlocks(problem.queries).front().keys;
  tiles.split =
      std::clamp<int64_t>(keys / getFixed(fixed, "tkv", 1), 1, tiles.split);
  tiles.split =
      problem.isUneven(tiles.tq) ? 1 : getFixed(fixed, "split", tiles.split);
  tiles.split = ceilDiv(keys, tiles.getShare(keys));
  keys = tiles.getShare(keys);
  tiles.tkv =
      roundUp(std::min(getFixed(fixed, "tkv", tiles.tkv), keys), kFractalRows);
  int64_t tasks = tiles.countTasks(problem),
          most = std::min(
              {tasks, chip.cubeCores, getFixed(fixed, "cores", INT64_MAX)});
  // Where tasks differ in length, every further core helps.
  tiles.cores = fixed.contains("cores") ||
                        (fixed.contains("tq") && fixed.contains("tkv")) ||
                        problem.isUneven(tiles.tq)
                    ? most
                    : countUsefulCores(tasks, most);
  tiles.isOnChip = getFixed(fixed, "on_chip", tiles.isOnChip);
  tiles.overlaps = getFixed(fixed, "overlap", tasks > most);
  int64_t steps =
      ceilDiv(keys, tiles.tkv) * (tiles.overlaps ? ceilDiv(tasks, most) : 1);
  tiles.ahead =
      getFixed(fixed, "ahead", std::clamp<int64_t>(steps - 1, 1, tiles.ahead));
  return tiles;
}

bool AttentionKernel::fits(const AttentionTiles &tiles) const {
  // With fewer scores at a time, the softmax is all start-up.
  constexpr int64_t leastScores = 1024;
  return tiles.getL1Bytes(problem) <=
             chip.getUsableBytes(L1, /*isMixed=*/true) &&
         tiles.getRowTile(problem, chip) >=
             std::min({ceilDiv(leastScores, tiles.tkv), tiles.getHalf(problem),
                       kFractalRows / 4}) &&
         (!tiles.isOnChip || tiles.tq <= kMmadSide);
}

SmallVector<AttentionTiles>
AttentionKernel::listTiles(const Tiling &fixed) const {
  SmallVector<AttentionTiles> all;
  std::set<Tiling> seen;
  for (int64_t tq : {16, 32, 48, 64, 96, 128, 192, 256}) {
    // Split keys give the idle cores a task, or even out the last round.
    int64_t tasks = problem.batch * problem.countBlocks(tq);
    std::set<int64_t> splits = {1};
    constexpr int64_t manyRounds = 8;
    for (int64_t count : {1, 2, 3})
      if (tasks < manyRounds * chip.cubeCores && tasks % chip.cubeCores)
        splits.insert(std::max(count * chip.cubeCores / tasks, count));
    for (int64_t split : splits)
      for (int64_t tkv : {64, 128, 192, 256, 384, 512, 1024, 2048})
        for (int64_t ahead : {1, 2})
          for (bool isOnChip : {false, hasDirectPaths()})
            if (AttentionTiles tiles = complete({.tq = tq,
                                                 .tkv = tkv,
                                                 .isOnChip = isOnChip,
                                                 .ahead = ahead,
                                                 .split = split},
                                                fixed);
                fits(tiles) && seen.insert(toTiling(tiles)).second)
              all.push_back(tiles);
    if (tq >= problem.queries)
      break;
  }
  return all;
}

SmallVector<Tiling>
AttentionKernel::completeAll(ArrayRef<AttentionTiles> changed,
                             const Tiling &fixed) const {
  SmallVector<Tiling> tilings;
  std::set<Tiling> seen;
  for (AttentionTiles tiles : changed) {
    if (std::min({tiles.tq, tiles.tkv, tiles.ahead, tiles.split}) < 1 ||
        tiles.ahead > kMostAhead || !fits(tiles = complete(tiles, fixed)))
      continue;
    for (int64_t cores :
         {tiles.cores, std::min(tiles.countTasks(problem), chip.cubeCores)}) {
      tiles.cores = fixed.contains("cores") ? tiles.cores : cores;
      if (Tiling tiling = toTiling(tiles); seen.insert(tiling).second)
        tilings.push_back(std::move(tiling));
    }
  }
  return tilings;
}

SmallVector<Tiling>
AttentionKernel::getNearby(const Tiling &best,
                           const TilingRequest &request) const {
  constexpr int64_t reach = 4 * kFractalRows;
  SmallVector<AttentionTiles> changed;
  for (int64_t change = -reach; change <= reach; change += kFractalRows)
    for (auto side : {&AttentionTiles::tq, &AttentionTiles::tkv})
      changed.emplace_back(toTiles(best)).*side += change;
  for (int64_t change : {-1, 1})
    for (auto count : {&AttentionTiles::ahead, &AttentionTiles::split})
      changed.emplace_back(toTiles(best)).*count += change;
  return completeAll(changed, request.fixed);
}

/// The closed form sees neither which buffers find room for a second copy, nor
/// how the steps at the ends overlap.
SmallVector<Tiling>
AttentionKernel::getNeighbours(const Tiling &best,
                               const TilingRequest &request) const {
  AttentionTiles now = toTiles(best);
  SmallVector<AttentionTiles> changed;
  auto change = [&](int64_t AttentionTiles::*member, int64_t value) {
    changed.emplace_back(now).*member = value;
  };
  // The sizes that cut `extent` evenly into so many more or fewer parts.
  auto recut = [](int64_t extent, int64_t size, int64_t more) {
    int64_t parts = ceilDiv(extent, size);
    return ceilDiv(extent,
                   std::max<int64_t>(1, parts + more * ceilDiv(parts, 4)));
  };
  int64_t keys = now.getShare(problem.keys);
  change(&AttentionTiles::ahead, now.ahead + 1);
  change(&AttentionTiles::tkv, llvm::bit_floor<uint64_t>(now.tkv - 1));
  change(&AttentionTiles::tq, now.tq / 2);
  changed.back().ahead = kMostAhead;
  for (int64_t more : {1, -1}) {
    change(&AttentionTiles::tq, recut(problem.queries, now.tq, more));
    change(&AttentionTiles::tkv, recut(keys, now.tkv, more));
  }
  change(&AttentionTiles::tkv, 2 * now.tkv);
  change(&AttentionTiles::tq, 2 * now.tq);
  change(&AttentionTiles::ahead, now.ahead - 1);
  constexpr double margin = 1.15;
  double most = margin * score(best, request);
  return llvm::filter_to_vector(
      completeAll(changed, request.fixed),
      [&](const Tiling &tiling) { return score(tiling, request) < most; });
}

llvm::Error AttentionKernel::checkFixed(const TilingRequest &request) const {
  int64_t tq =
      std::min(getFixed(request.fixed, "tq", kFractalRows), problem.queries);
  if (getFixed(request.fixed, "on_chip", 0) &&
      (!hasDirectPaths() || tq > kMmadSide))
    return makeError("on_chip needs paths from L0C to UB and from UB to L1, "
                     "and a tq of {0} at most",
                     kMmadSide);
  for (auto [key, extent] :
       {std::pair("tq", problem.queries), {"tkv", problem.keys}})
    if (int64_t fixedValue = getFixed(request.fixed, key, 0);
        fixedValue < extent && fixedValue % kFractalRows)
      return makeError("{0} is {1}, but must be a multiple of {2}", key,
                       fixedValue, kFractalRows);
  return llvm::Error::success();
}

llvm::Expected<SmallVector<Tiling>>
AttentionKernel::getFinalists(const TilingRequest &request) const {
  // The closed form is seldom further off than this margin.
  constexpr double margin = 1.25;
  constexpr size_t mostFinalists = 3;
  SmallVector<std::pair<double, Tiling>> ranked;
  for (const Tiling &tiling :
       completeAll(listTiles(request.fixed), request.fixed))
    ranked.emplace_back(score(tiling, request), tiling);
  llvm::stable_sort(ranked, llvm::less_first());
  SmallVector<Tiling> finalists;
  for (const auto &[cycles, tiling] : ranked) {
    // It errs alike on tilings with the same tasks, so one of those will do.
    auto hasSameTasks = [&own = tiling](const Tiling &other) {
      return other.at("tq") == own.at("tq") &&
             other.at("split") == own.at("split");
    };
    if (finalists.size() < mostFinalists &&
        cycles <= ranked.front().first * margin &&
        llvm::none_of(finalists, hasSameTasks))
      finalists.push_back(tiling);
  }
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
  AttentionProblem stacked = problem;
  auto shared = llvm::to_vector(llvm::concat<MatrixView *>(
      stacked.key.getViews(), stacked.value.getViews()));
  int64_t heads = 0, rows = problem.queries;
  for (const MatrixView *view : shared)
    heads =
        std::gcd(heads, !view->batchSizes.empty() && !view->batchStrides.back()
                            ? view->batchSizes.back()
                            : 1);
  constexpr int64_t mostQueries = 64, mostRows = 4096;
  if (rows > mostQueries || heads == 1 ||
      (rows > 1 && heads * rows > mostRows) || problem.isPacked())
    return;
  SmallVector<MatrixView *> own = stacked.query.getViews();
  own.push_back(&stacked.output);
  if (stacked.mask)
    own.push_back(&*stacked.mask);
  if (!llvm::all_of(own, [&](MatrixView *view) {
        return stackHeads(*view, heads, rows);
      }))
    return;
  for (MatrixView *view : shared)
    view->batchSizes.back() /= heads;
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
  problem.element = op.getType().getElementType();
  problem.hf32 = op.getHf32();
  if (op.getQueryEnds() && op.getQueryEnds()->size() > 1) {
    llvm::append_range(problem.queryEnds, *op.getQueryEnds());
    llvm::append_range(problem.keyEnds, *op.getKeyEnds());
  }
  // An edge that hides nothing is none.
  if (op.getBand().first > 1 - problem.keys)
    problem.band.first = std::min(op.getBand().first, problem.queries);
  if (op.getBand().last < problem.queries - 1)
    problem.band.last = std::max(op.getBand().last, -problem.keys);

  for (auto [matrices, operand] :
       llvm::zip(std::array{&problem.query, &problem.key, &problem.value},
                 op->getOperands()))
    if (llvm::Error error =
            HeadMatrices::find(group, operand).moveInto(*matrices))
      return error;
  if (problem.value.parts.size() > 1 ||
      llvm::any_of(problem.query.parts, [](const HeadMatrices::Part &part) {
        return part.pages.has_value();
      }))
    return makeError("attention needs its values in one piece, and its queries "
                     "without pages");
  if (op.getMask())
    if (llvm::Error error =
            MatrixView::find(group, op.getMask(), getShape(op.getMask()))
                .moveInto(problem.mask))
      return error;
  if (problem.mask && problem.mask->isTransposed())
    return makeError("attention needs a mask whose rows are contiguous");
  if (int64_t sharers = query[0] / value[0]; sharers > 1) {
    for (MatrixView *view : llvm::to_vector(llvm::concat<MatrixView *>(
             problem.key.getViews(), problem.value.getViews()))) {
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
      MatrixView::get(*rest, store.linear, store.target);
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
