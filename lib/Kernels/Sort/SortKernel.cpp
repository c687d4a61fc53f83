// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tilings of a sort.

#include "SortKernel.h"
#include "Analysis/TensorOps.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

/// Each element takes its own bytes twice, a score, a place and two records.
/// One that is a result takes twice those of a value and a place, and a record.
static constexpr int64_t kElementBytes = 32, kResultBytes = 40;

int64_t SortProblem::getKept() const {
  return std::min(chunk, roundUp(k, getC0(ElementKind::I64)));
}

SortProblem SortKernel::cut(int64_t tile) const {
  SortProblem own = problem;
  own.chunk = std::max(tile / kSortRun, int64_t{1}) * kSortRun;
  own.chunk = roundUp(ceilDiv(own.length, own.countChunks()), kSortRun);
  return own;
}

Tiling SortKernel::spreadOver(int64_t cores, int64_t tile,
                              const TilingRequest &request) const {
  cores = std::min(getFixed(request.fixed, "cores", cores),
                   chip.getCores(CoreKind::Vector));
  int64_t room = chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/false),
          row = roundUp(problem.length, kSortRun);
  double share =
      std::min(1.0, static_cast<double>(roundUp(problem.k, kSortRun)) /
                        std::min(row, room / kElementBytes / 2));
  // Each core should get a task, but a merge needs lists that hold all results.
  int64_t even = std::max(
      ceilDiv(problem.rows * row, cores),
      std::min(row, std::max<int64_t>(2 * problem.k, kRepeatBytes * 4)));
  tile = getFixed(request.fixed, "tile", std::min(tile, even));
  tile = std::clamp<int64_t>(tile, kSortRun,
                             room / (kElementBytes + kResultBytes * share) /
                                 (problem.length > tile ? 1.5 : 1));
  SortProblem own = cut(tile);
  int64_t rows = own.countChunks() > 1
                     ? 1
                     : std::clamp<int64_t>(tile / own.chunk, 1, problem.rows);
  return {{"tile", rows * own.chunk},
          {"cores",
           countUsefulCores(ceilDiv(problem.rows, rows) * own.countChunks(),
                            cores)}};
}

llvm::Expected<SmallVector<Tiling>>
SortKernel::getFinalists(const TilingRequest &request) const {
  return SmallVector<Tiling>{spreadOver(INT64_MAX, INT64_MAX, request)};
}

SmallVector<Tiling>
SortKernel::getNeighbours(const Tiling &best,
                          const TilingRequest &request) const {
  return {spreadOver(ceilDiv(best.at("cores"), 2), INT64_MAX, request),
          spreadOver(best.at("cores"), best.at("tile") / 2, request)};
}

SmallVector<Tiling> SortKernel::getGrid(const TilingRequest &request) const {
  SmallVector<Tiling> grid;
  for (int64_t cores = chip.getCores(CoreKind::Vector); cores > 0;
       cores = cores * 3 / 4)
    for (int64_t tile : {512, 1024, 2048, 4096, 8192})
      addOnce(grid, spreadOver(cores, tile, request));
  return grid;
}

void SortKernel::printSignature(raw_ostream &os) const {
  os << problem.rows << ' ' << problem.length << ' ' << problem.k
     << problem.isSmallest;
  problem.source.printSignature(os);
  for (Value result : group.outputs)
    os << result.getType();
}

/// Every element has to be compared once.
LeastWork SortKernel::getLeastWork() const {
  int64_t bytes = getByteSize(getElementKind(problem.source.element));
  return {.vectorCycles = static_cast<double>(problem.rows) * problem.length /
                          chip.getVectorRate(VectorClass::Simple, bytes) /
                          chip.vector.issueWidth};
}

StringRef SortKernel::getSlowness(const Tiling &tiling) const {
  if (problem.k > cut(tiling.at("tile")).chunk)
    return "its results do not fit UB, so neighbouring chunks are merged over "
           "and over";
  return "the chip sorts only a few elements in a cycle";
}

void SortKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  SortProblem own = cut(tiling.at("tile"));
  emitSort(builder, own,
           own.countChunks() > 1 ? 1 : tiling.at("tile") / own.chunk,
           tiling.at("cores"));
}

PlanOrError planSortKernel(OpGroup group, TopKOp op, const Chip &chip) {
  ArrayRef<int64_t> shape = getShape(op.getSource());
  Type element = getElementTypeOrSelf(op.getSource());
  if (op.getDimension() + 1 != shape.size() ||
      (!element.isF16() && !element.isBF16() && !element.isF32()))
    return makeError(
        "a kernel sorts f16, bf16 or f32, along the last dimension");
  if (shape.back() > INT32_MAX)
    return makeError("it sorts more than 2^31 elements");
  SortProblem problem{.rows = computeProduct(shape.drop_back()),
                      .length = shape.back(),
                      .k = getShape(op.getValues()).back(),
                      .isSmallest = op.getSmallest()};
  for (Value output : group.outputs) {
    if (output.getDefiningOp() != op)
      return makeError("a sort can only store its results");
    (output == op.getValues() ? problem.values : problem.places) = output;
  }
  if (llvm::Error error = MatrixView::find(group, op.getSource(),
                                           {1, problem.rows, problem.length})
                              .moveInto(problem.source))
    return error;
  if (problem.source.isTransposed())
    return makeError("a sort needs rows that are contiguous");
  return std::make_unique<SortKernel>(std::move(group), chip,
                                      std::move(problem));
}

} // namespace mlir::ascend
