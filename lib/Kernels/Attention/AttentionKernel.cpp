// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operands and the tilings of the flash-attention kernel.

#include "AttentionKernel.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

using enum MemorySpace;

AttentionTiles AttentionKernel::complete(int64_t tq, int64_t tkv, bool isOnChip,
                                         const Tiling &fixed) const {
  tq = roundUp(std::min(getFixed(fixed, "tq", tq), problem.queries),
               kFractalRows);
  tkv = roundUp(std::min(getFixed(fixed, "tkv", tkv), problem.keys),
                kFractalRows);
  int64_t tasks = problem.countTasks(tq),
          most = std::min(
              {tasks, chip.cubeCores, getFixed(fixed, "cores", INT64_MAX)});
  // Causal tasks differ in length, so every further core helps.
  return {tq, tkv,
          fixed.contains("cores") || problem.isCausal
              ? most
              : countUsefulCores(tasks, most),
          getFixed(fixed, "on_chip", isOnChip) != 0,
          getFixed(fixed, "overlap", tasks > most) != 0};
}

/// Whether the tiles fit with their transfers double buffered.
bool AttentionKernel::fits(const AttentionTiles &tiles) const {
  // With fewer rows at a time, the softmax is all start-up.
  constexpr int64_t leastRowTile = 4;
  int64_t l1Bytes =
      getByteSize(getElementKind(problem.query.element)) *
      ((tiles.tq + tiles.tkv) * roundUp(problem.depth, kBlockBytes) +
       tiles.tkv * (tiles.tq + roundUp(problem.valueDepth, kBlockBytes)));
  return 2 * l1Bytes <= chip.getUsableBytes(L1, /*isMixed=*/true) &&
         tiles.getRowTile(problem, chip) >=
             std::min(leastRowTile, tiles.getHalf(problem)) &&
         (!tiles.isOnChip || tiles.tq <= kMostRowsOnChip);
}

SmallVector<AttentionTiles>
AttentionKernel::listTiles(const Tiling &fixed) const {
  SmallVector<AttentionTiles> all;
  for (bool isOnChip : {false, hasDirectPaths()}) {
    for (int64_t tq : {16, 32, 48, 64, 96, 128, 192, 256}) {
      for (int64_t tkv : {64, 128, 192, 256, 384, 512}) {
        AttentionTiles tiles = complete(tq, tkv, isOnChip, fixed);
        if (fits(tiles) && llvm::none_of(all, [&](const AttentionTiles &other) {
              return toTiling(other) == toTiling(tiles);
            }))
          all.push_back(tiles);
      }
    }
  }
  return all;
}

llvm::Error AttentionKernel::checkFixed(const TilingRequest &request) const {
  if (getFixed(request.fixed, "on_chip", 0) &&
      (!hasDirectPaths() ||
       complete(kFractalRows, 1, true, request.fixed).tq > kMostRowsOnChip))
    return makeError("on_chip needs paths from L0C to UB and from UB to L1, "
                     "and a tq of {0} at most",
                     kMostRowsOnChip);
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
  constexpr size_t mostFinalists = 4;
  constexpr double margin = 1.25;
  SmallVector<std::pair<double, Tiling>> ranked;
  for (const AttentionTiles &tiles : listTiles(request.fixed))
    ranked.emplace_back(estimateCycles(tiles, request), toTiling(tiles));
  llvm::stable_sort(ranked, llvm::less_first());
  SmallVector<Tiling> finalists;
  for (const auto &[cycles, tiling] :
       ArrayRef(ranked).take_front(mostFinalists))
    if (cycles <= ranked.front().first * margin)
      finalists.push_back(tiling);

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
