// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the tile code of a sort.

#include "Analysis/TensorOps.h"
#include "Kernels/Emit/TileBuilder.h"
#include "SortKernel.h"

namespace mlir::ascend {

/// The lists that one vmerge takes.
static constexpr int64_t kMergedLists = 4;

namespace {
class SortEmitter {
public:
  SortEmitter(TileBuilder &builder, const SortProblem &problem, int64_t rows,
              int64_t cores, Index core, Value lists)
      : builder(builder), problem(problem), rows(rows), cores(cores),
        core(core), lists(lists) {}

  void emit();

private:
  Value allocate(int64_t count, int64_t length, Type element) {
    return builder.alloc(
        {count, roundUp(length, getC0(getElementKind(element)))}, element,
        MemorySpace::UB);
  }
  Value getRun(Value buffer, Index start, Index length) {
    return builder.view(buffer, start, length, 1);
  }
  /// Deals out `tasks` to the cores in turn.
  void forEachTask(int64_t tasks, function_ref<void(Index)> body) {
    builder.forRange(0, TileBuilder::countRounds(core, cores, tasks), 1,
                     [&](Index round) { body(round * cores + core); });
  }
  /// The sorted list of one chunk in GM.
  Value getList(Index row, Index chunk) {
    return getRun(lists, (row * chunks + chunk) * kept, kept);
  }

  Value loadScores(Index row, Index count, Index first);
  /// Returns records whose rows each start with their `kept` best.
  Value sortChunks(Index row, Index count, Index first);
  void mergeRuns(Value from, Value to, Index count, int64_t run);
  void mergeLists(Index row, Index first, Index second, bool keepsBoth);
  void mergeAllLists();
  /// Takes apart `length` records of each row, which are the results from
  /// `first` on.
  void store(Value records, Index row, Index count, Index first, Index length);

  TileBuilder &builder;
  const SortProblem &problem;
  const int64_t rows, cores;
  Index core;
  Value lists;
  const int64_t chunks = problem.countChunks(), kept = problem.getKept();
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type(),
       record = builder.getI64Type();
};
} // namespace

/// The unit sorts largest first. What fills the last run comes after its
/// equals.
Value SortEmitter::loadScores(Index row, Index count, Index first) {
  Type element = problem.source.element;
  Value loaded = builder.window(allocate(rows, problem.chunk, element),
                                {count, problem.chunk}),
        scores = loaded;
  Value source = problem.source.getTile(
      builder, 0, row, first, count,
      chunks > 1 ? TileBuilder::clip(first, problem.chunk, problem.length)
                 : problem.length);
  if (problem.length % problem.chunk)
    CopyOp::create(
        builder, source, loaded, ValueRange{builder.get(0), builder.get(0)},
        builder.getConstant(element, problem.isSmallest ? INFINITY : -INFINITY),
        Value());
  else
    builder.copy(source, loaded);
  if (element != f32 || problem.isSmallest)
    scores = builder.window(allocate(rows, problem.chunk, f32),
                            {count, problem.chunk});
  if (element != f32)
    VCastOp::create(builder, std::exchange(loaded, scores), scores, nullptr);
  if (problem.isSmallest)
    VMulOp::create(builder, loaded, builder.getConstant(f32, -1), scores);
  return scores;
}

void SortEmitter::mergeRuns(Value from, Value to, Index count, int64_t run) {
  int64_t span = kMergedLists * run, whole = problem.chunk / span * span;
  auto merge = [&](Index start, int64_t length) {
    SmallVector<Value> parts;
    int64_t total = 0;
    for (int64_t first = 0; first < length; first += run) {
      int64_t size = std::min({run, kept, length - first});
      parts.push_back(getRun(from, start + first, size));
      total += size;
    }
    Value merged = getRun(to, start, total);
    if (parts.size() == 1)
      VCopyOp::create(builder, parts.front(), merged);
    else
      VMergeOp::create(builder, f32, parts, merged);
  };
  builder.forRange(0, count, 1, [&](Index row) {
    if (whole)
      builder.forRange(0, whole, span, [&](Index start) {
        merge(row * problem.chunk + start, span);
      });
    if (whole < problem.chunk)
      merge(row * problem.chunk + whole, problem.chunk - whole);
  });
}

Value SortEmitter::sortChunks(Index row, Index count, Index first) {
  Value scores = loadScores(row, count, first),
        places = allocate(rows, problem.chunk, i32);
  VIotaOp::create(builder, builder.get(first), 1,
                  builder.window(places, {count, problem.chunk}));
  Value sorted = allocate(rows, problem.chunk, record),
        spare = problem.chunk > kSortRun ? allocate(rows, problem.chunk, record)
                                         : nullptr;
  Index all = count * problem.chunk;
  Value keys = getRun(scores, 0, all), indices = getRun(places, 0, all);
  VSortOp::create(builder, keys, indices, getRun(sorted, 0, all));
  for (int64_t run = kSortRun; run < problem.chunk; run *= kMergedLists) {
    mergeRuns(sorted, spare, count, run);
    std::swap(sorted, spare);
  }
  return sorted;
}

void SortEmitter::store(Value records, Index row, Index count, Index first,
                        Index length) {
  int64_t most = std::min(kept, problem.k),
          pitch = 2 * getShape(records).back();
  auto create = [&](Type element) {
    return builder.window(allocate(getShape(records).front(), most, element),
                          {count, length});
  };
  for (auto [half, result] :
       llvm::enumerate(std::array{problem.values, problem.places})) {
    if (!result)
      continue;
    Value halves =
        builder.view(builder.retype(records, half ? i32 : f32),
                     static_cast<int64_t>(half), {count, length}, {pitch, 2});
    Value tile = create(half ? i32 : f32);
    VTransposeOp::create(builder, halves, tile, ArrayRef<int64_t>{0, 1});
    if (!half && problem.isSmallest)
      VMulOp::create(builder, tile, builder.getConstant(f32, -1), tile);
    if (Type element = getElementTypeOrSelf(result);
        element != getElementTypeOrSelf(tile)) {
      Value converted = create(element);
      VCastOp::create(builder, std::exchange(tile, converted), converted,
                      nullptr);
    }
    builder
        .copy(tile, builder.view(builder.buffers.lookup(result),
                                 row * problem.k + first, {count, length},
                                 {problem.k, 1}))
        .setOnce(true);
  }
}

/// The better half goes back to the first list, and the other to the second.
void SortEmitter::mergeLists(Index row, Index first, Index second,
                             bool keepsBoth) {
  Value both = allocate(2, kept, record), merged = allocate(2, kept, record);
  SmallVector<Value> parts = {getRun(both, 0, kept), getRun(both, kept, kept)};
  builder.copy(getList(row, first), parts[0]);
  builder.copy(getList(row, second), parts[1]);
  VMergeOp::create(builder, f32, parts, getRun(merged, 0, 2 * kept));
  for (int64_t half = 0; half <= keepsBoth; ++half) {
    Value own = getRun(merged, half * kept, kept);
    builder.copy(own, getList(row, half ? second : first));
  }
}

/// Only neighbours are merged, so that equal elements keep their order.
void SortEmitter::mergeAllLists() {
  auto awaitLists = [&] { builder.awaitAllCores(/*flag=*/0, Pipe::MTE3); };
  awaitLists();
  if (problem.k <= kept) {
    builder.forRangeCarrying(llvm::Log2_64_Ceil(chunks), [&](Index,
                                                             Index before) {
      Index distance = before + 1,
            pairs = (Index(chunks - 1) + distance) / (distance * 2);
      builder.forRange(core, pairs * problem.rows, cores, [&](Index task) {
        Index first = task % pairs * distance * 2;
        mergeLists(task / pairs, first, first + distance, /*keepsBoth=*/false);
      });
      awaitLists();
      return before + distance;
    });
    return;
  }
  builder.forRange(0, chunks, 1, [&](Index round) {
    Index odd = round % 2, pairs = (Index(chunks) - odd) / 2;
    builder.forRange(core, pairs * problem.rows, cores, [&](Index task) {
      Index first = task % pairs * 2 + odd;
      mergeLists(task / pairs, first, first + 1, /*keepsBoth=*/true);
    });
    awaitLists();
  });
}

void SortEmitter::emit() {
  if (chunks == 1) {
    return forEachTask(ceilDiv(problem.rows, rows), [&](Index task) {
      Index row = task * rows,
            count = TileBuilder::clip(row, rows, problem.rows);
      store(sortChunks(row, count, 0), row, count, 0, problem.k);
    });
  }
  forEachTask(problem.rows * chunks, [&](Index task) {
    Value best = getRun(
        sortChunks(task / chunks, 1, task % chunks * problem.chunk), 0, kept);
    builder.copy(best, getList(task / chunks, task % chunks)).setOnce(true);
  });
  mergeAllLists();
  int64_t needed = ceilDiv(problem.k, kept);
  forEachTask(problem.rows * needed, [&](Index task) {
    Index row = task / needed, first = task % needed * kept;
    Value records = allocate(1, kept, record),
          list = getList(row, task % needed);
    builder.copy(list, getRun(records, 0, kept));
    store(records, row, 1, first,
          needed == 1 ? problem.k : TileBuilder::clip(first, kept, problem.k));
  });
}

void emitSort(TileBuilder &builder, const SortProblem &problem, int64_t rows,
              int64_t cores) {
  Value lists;
  if (problem.countChunks() > 1)
    lists = builder.buffers.create(MemRefType::get(
        {problem.rows, problem.countChunks(), problem.getKept()},
        builder.getI64Type()));
  builder.createPart(CoreKind::Vector, cores, [&](Index core) {
    SortEmitter(builder, problem, rows, cores, core, lists).emit();
  });
}

} // namespace mlir::ascend
