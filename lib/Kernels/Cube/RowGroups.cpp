// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The grouped matmul, which reads the sizes of its groups as it runs.

#include "Analysis/TensorOps.h"
#include "MatmulKernel.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

Index MatmulKernel::forEachGroup(
    TileBuilder &builder, const CubeTiles &tiles,
    function_ref<void(Index, Index, Index, Index)> body) const {
  const auto &[symbol, ends, assumed] = *rowGroups;
  int64_t groups = std::ssize(assumed), rows = assumed.back();
  Value list = builder.view(builder.buffers.lookup(ends.source),
                            builder.getOffset(ends.start), Index(groups), 1),
        table;
  if (assumed != GroupedMatmulOp::shareRows(rows, groups, 1))
    table = builder.buffers.create(
        MemRefType::get(groups, builder.getI64Type()),
        DenseElementsAttr::get(
            RankedTensorType::get(groups, builder.getI64Type()),
            ArrayRef(assumed)));
  auto toIndex = [&](Value value) {
    return Index(
        arith::IndexCastOp::create(builder, builder.getIndexType(), value),
        builder);
  };
  auto getEnd = [&](Index group) {
    Index even = ((group + 1) * (2 * rows) + groups) / (2 * groups);
    Index guess = table ? toIndex(LoadOp::create(builder, table,
                                                 builder.get(group), Value()))
                        : even;
    return toIndex(LoadOp::create(
        builder, list, builder.get(group),
        arith::IndexCastOp::create(builder, ends.element, builder.get(guess))));
  };

  // One value carries both the tasks so far, and the row that they have
  // reached.
  Index last =
      builder.forRangeCarrying(groups, [&](Index group, Index carried) {
        Index tasks = carried / (rows + 1), first = carried % (rows + 1);
        Index end = builder.selectLess(
            group, groups - 1, min(max(getEnd(group), first), rows), rows);
        if (body)
          body(group, first, end - first, tasks);
        return (tasks + (end - first + (tiles.tm - 1)) / tiles.tm *
                            ceilDiv(problem.n, tiles.tn)) *
                   (rows + 1) +
               end;
      });
  return last / (rows + 1);
}

/// The tasks of all groups are dealt out in turn. Neighbours share their
/// columns of the weights, so memory gives each once.
void MatmulKernel::forEachTile(
    TileBuilder &builder, const CubeTiles &tiles, Index core,
    function_ref<void(const Tile &)> body,
    function_ref<void(const Tile &)> beforeTask) const {
  if (!rowGroups)
    return CubeKernel::forEachTile(builder, tiles, core, body, beforeTask);
  Index count =
      !getSpace({}).isMixed(tiles)
          ? 0
          : (forEachGroup(builder, tiles, nullptr) + (tiles.cores - 1) - core) /
                tiles.cores;
  forEachGroup(
      builder, tiles, [&](Index group, Index first, Index rows, Index earlier) {
        builder.symbols[rowGroups->symbol] = group;
        Index down = (rows + (tiles.tm - 1)) / tiles.tm;
        builder.forRange(
            (core + tiles.cores - earlier % tiles.cores) % tiles.cores,
            down * ceilDiv(problem.n, tiles.tn), tiles.cores, [&](Index task) {
              Index row = task % down * tiles.tm,
                    column = task / down * tiles.tn;
              body({.batch = group,
                    .row = first + row,
                    .column = column,
                    .rows = min(rows - row, tiles.tm),
                    .columns = TileBuilder::clip(column, tiles.tn, problem.n),
                    .number = (earlier + task) / tiles.cores,
                    .count = count});
            });
      });
}

PlanOrError planGroupedMatmulKernel(OpGroup group, GroupedMatmulOp matmul,
                                    const Chip &chip) {
  // The scalar unit of every core goes through all groups.
  constexpr int64_t mostGroups = 1 << 16;
  ArrayRef<int64_t> shape = getShape(matmul);
  int64_t groups = matmul.getGroups();
  if (groups > mostGroups || shape[0] > INT32_MAX)
    return makeError("it has more than {0:N} groups, or 2^31 rows", mostGroups);
  SmallVector<int64_t> assumed =
      matmul.getAssumedEnds() ? llvm::to_vector(*matmul.getAssumedEnds())
                              : GroupedMatmulOp::shareRows(shape[0], groups, 1);

  // For the choice of tiles, each group is as large as that of the average row.
  Type element = getElementTypeOrSelf(matmul.getLhs());
  CubeProblem problem{.batch = 0,
                      .n = shape[1],
                      .k = getShape(matmul.getLhs())[1],
                      .element = element,
                      .hf32 = matmul.getHf32(),
                      .kUnit = getKUnit(element),
                      .isIrregular = true};
  double squares = 0;
  for (int64_t start = 0; int64_t end : assumed) {
    problem.batch += end > start;
    squares += std::pow(end - std::exchange(start, end), 2);
  }
  problem.m = std::llround(squares / shape[0]);

  MatrixView lhs, ends;
  if (llvm::Error error =
          MatrixView::find(group, matmul.getLhs(), {1, shape[0], problem.k})
              .moveInto(lhs))
    return error;

  if (llvm::Error error =
          MatrixView::findContiguous(group, matmul.getEnds()).moveInto(ends))
    return error;
  llvm::Expected<Epilogue> epilogue =
      Epilogue::analyze(group, matmul, {1, shape[0], shape[1]}, chip);
  if (!epilogue)
    return epilogue.takeError();
  if (llvm::count_if(epilogue->nest.loops, [](const Nest::Loop &loop) {
        return loop.origin == 1;
      }) > 1)
    return makeError("an op after the product splits its rows");
  auto kernel = planProduct(std::move(group), chip, problem,
                            std::move(*epilogue), lhs, matmul.getRhs(),
                            matmul.getTransposeB(), matmul.getFractalB());
  if (kernel)
    (*kernel)->rowGroups = {matmul.getEnds(), ends, std::move(assumed)};
  return kernel;
}

} // namespace mlir::ascend
