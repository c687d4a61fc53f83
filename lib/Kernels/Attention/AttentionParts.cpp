// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Merges the results of attention's split keys by their softmax statistics.

#include "AttentionEmitter.h"
#include "Kernels/Cube/CubeSpace.h"

namespace mlir::ascend {

Value AttentionEmitter::viewParts(Value buffer, Index part, Index parts,
                                  Index batch, Index row, Index rows) {
  int64_t columns = getShape(buffer).back(), each = problem.queries * columns;
  Index offset = (batch * tiles.split + part) * each + row * columns;
  return parts.is(1)
             ? builder.view(buffer, offset, {rows, columns}, {columns, 1})
             : builder.view(buffer, offset, {parts, rows, columns},
                            {each, columns, 1});
}

/// A statistic is stored with the rest of its block.
void AttentionEmitter::storePart(const Task &task, const State &state,
                                 Index first, Index row, Index rows) {
  for (auto [source, target] :
       {std::pair(state.sum, partSums),
        {builder.getSlot(state.maxima, task.round), partMaxima},
        {builder.getSlot(state.totals, task.round), partTotals}}) {
    Value local =
        builder.window(source, {rows, getShape(target).back()}, {row, 0});
    builder.copy(local, viewParts(target, task.part, 1, task.batch,
                                  task.row + first + row, rows));
  }
}

void AttentionEmitter::mergeParts(Index core) {
  // What one Vector core merges at a time, at most.
  constexpr int64_t mostBytes = 32 << 10, flag = 3;
  int64_t parts = tiles.split, depth = problem.valueDepth,
          mergers = cores * kVectorsPerGroup;
  int64_t limit = std::clamp<int64_t>(
              std::min(mostBytes / (parts * kSumBytes * depth),
                       ceilDiv(problem.batch * problem.queries, mergers)),
              1, problem.queries),
          down = ceilDiv(problem.queries, limit);
  builder.awaitAllCores(flag, Pipe::MTE3);
  builder.forRange(core, problem.batch * down, mergers, [&](Index number) {
    Index batch = number / down, row = number % down * limit,
          rows = TileBuilder::clip(row, limit, problem.queries);
    auto allocParts = [&](int64_t count, int64_t columns) {
      return builder.alloc(
          {count, limit, roundUp(columns, getC0(ElementKind::F32))}, f32,
          MemorySpace::UB);
    };
    auto load = [&](Value global, int64_t used) {
      int64_t columns = getShape(global).back();
      Value buffer = allocParts(parts, columns);
      builder.copy(viewParts(global, 0, parts, batch, row, rows),
                   builder.window(buffer, {parts, rows, columns}));
      return builder.window(buffer, {parts, rows, used});
    };
    Value weights = load(partMaxima, 1), totals = load(partTotals, 1),
          sums = load(partSums, depth), sum = allocParts(1, depth),
          total = allocParts(1, 1);
    Value column = builder.window(total, {1, rows, 1}),
          whole = builder.window(sum, {1, rows, depth});
    onVectorUnit([&] {
      VReduceOp::create(builder, Reduction::Max, weights, column);
      VSubOp::create(builder, weights, column, weights);
      VExpOp::create(builder, weights, weights);
      VMulOp::create(builder, totals, weights, totals);
      VMulOp::create(builder, sums, weights, sums);
      VReduceOp::create(builder, Reduction::Add, totals, column);
      VReduceOp::create(builder, Reduction::Add, sums, whole);
    });
    auto flatten = [&](Value buffer, int64_t columns) {
      return builder.view(buffer, 0, {rows, columns},
                          {getShape(buffer).back(), 1});
    };
    Value flatSum = flatten(sum, depth);
    emitOutput(flatSum, flatten(total, 1), batch, row, rows, limit);
  });
}

} // namespace mlir::ascend
