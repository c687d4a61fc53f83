// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tasks of attention, and the order of their steps.

#include "AttentionEmitter.h"

namespace mlir::ascend {

/// As AttentionProblem::listBlocks does, but while the kernel runs.
void AttentionEmitter::placeBlock(Task &task, Index number) const {
  if (blockTable) {
    for (auto [column, field] : llvm::enumerate(std::array{
             &Task::row, &Task::rows, &Task::key, &Task::keys, &Task::lag})) {
      Value entry =
          LoadOp::create(builder, blockTable,
                         ValueRange{builder.get(number),
                                    builder.get(static_cast<int64_t>(column))},
                         Value());
      task.*field = Index(
          arith::IndexCastOp::create(builder, builder.getIndexType(), entry),
          builder);
    }
    return;
  }
  const QueryBlock &first = blocks.front();
  task.row = number * tq;
  task.rows = TileBuilder::clip(task.row, tq, problem.queries);
  std::tie(task.key, task.keys, task.lag) =
      std::tuple(first.key, first.keys, first.lag);
  if (!problem.isUneven(tq))
    return;
  if (problem.hidesEarlier())
    task.key = min(max(task.row + (first.lag + problem.band.first), 0),
                   problem.keys - 1) /
               kKeyUnit * kKeyUnit;
  Index end = task.row + task.rows + (first.lag + problem.band.last);
  if (problem.band.last != 0 || first.lag < 0)
    end = min(max(end, task.key + 1), problem.keys);
  task.keys = (problem.hidesLater() ? end : problem.keys) - task.key;
}

AttentionEmitter::Task AttentionEmitter::getTask(Index core,
                                                 Index round) const {
  int64_t count = std::ssize(blocks);
  Index number = round * cores + core;
  // Later rows see more keys, so the cores take turns in both directions. A
  // last round that is not full has only the first cores.
  if (problem.isUneven(tq) && tiles.countTasks(problem) > cores)
    number = builder.selectLess(
        round, tiles.countTasks(problem) / cores,
        number + round % 2 * (Index(cores - 1) - core * 2), number);
  SmallVector<Index> place =
      TileBuilder::delinearize(number, {problem.batch, count, tiles.split});
  Task task{core, round, place[0], place[2]};
  // The longest come first, and each second head runs backwards, so that
  // neighbours are alike.
  if (problem.isUneven(tq))
    place[1] = builder.selectLess((Index(problem.batch) - place[0]) % 2, 1,
                                  place[1], Index(count - 1) - place[1]);
  placeBlock(task, place[1]);
  if (tiles.split > 1) {
    int64_t keys = blocks.front().keys, share = tiles.getShare(keys);
    task.key = task.key + task.part * share;
    task.keys = TileBuilder::clip(task.part * share, share, keys);
  }
  return task;
}

/// Where tasks overlap, no step runs further ahead than into the next task.
Index AttentionEmitter::countSteps(const Task &task) const {
  if (mostKeys <= tkv)
    return 1;
  Index steps = (task.keys + (tkv - 1)) / tkv;
  return tiles.overlaps && ceilDiv(leastKeys, tkv) < tiles.ahead
             ? max(steps, tiles.ahead)
             : steps;
}

AttentionEmitter::Step AttentionEmitter::getStep(const Task &task, Index place,
                                                 Index number) const {
  if (mostKeys <= tkv)
    return {number, 0, task.key, task.keys};
  bool mayBeEmpty = tiles.overlaps && ceilDiv(leastKeys, tkv) < tiles.ahead;
  Index done = place * tkv,
        keys = task.keys.value || mayBeEmpty
                   ? min(task.keys - done, tkv)
                   : TileBuilder::clip(done, tkv, task.keys.constant);
  return {number, place, task.key + done, keys, mayBeEmpty};
}

void AttentionEmitter::unlessEmpty(const Step &step,
                                   function_ref<void()> body) {
  step.mayBeEmpty ? builder.ifLess(0, step.keys, body) : body();
}

void AttentionEmitter::emitTasksApart(Index core, Index rounds,
                                      const Stages &stages) {
  builder.forRange(0, rounds, 1, [&](Index round) {
    Task task = getTask(core, round);
    stages.begin(task);
    Index steps = countSteps(task);
    if (steps.is(1)) {
      stages.first(task, getStep(task, 0, 0));
      stages.second(task, getStep(task, 0, 0));
    } else {
      builder.forRange(0, steps + tiles.ahead, 1, [&](Index place) {
        builder.ifLess(place, steps, [&] {
          stages.first(task, getStep(task, place, place));
        });
        builder.ifLess(tiles.ahead - 1, place, [&] {
          Index behind = place - tiles.ahead;
          stages.second(task, getStep(task, behind, behind));
        });
      });
    }
    stages.end(task);
  });
}

/// Each task has one step, so whole tasks run ahead.
void AttentionEmitter::emitSingleSteps(Index core, Index rounds,
                                       const Stages &stages) {
  builder.forRange(0, rounds + tiles.ahead, 1, [&](Index round) {
    builder.ifLess(round, rounds, [&] {
      Task task = getTask(core, round);
      stages.begin(task);
      stages.first(task, getStep(task, 0, round));
    });
    builder.ifLess(tiles.ahead - 1, round, [&] {
      Task task = getTask(core, round - tiles.ahead);
      stages.second(task, getStep(task, 0, task.round));
      stages.end(task);
    });
  });
}

/// Each round finishes one task and starts the next, so there is one more round
/// than tasks.
void AttentionEmitter::emitTasksOverlapped(Index core, Index rounds,
                                           const Stages &stages) {
  builder.forRangeCarrying(rounds + 1, [&](Index round, Index started) {
    Task task = getTask(core, max(round - 1, 0)),
         next = getTask(core, min(round, rounds - 1));
    Index steps = builder.selectLess(0, round, countSteps(task), tiles.ahead);
    builder.forRange(0, steps, 1, [&](Index place) {
      Index following = place + tiles.ahead;
      auto pick = [&](Index within, Index beyond) {
        return !within.value && beyond.is(within.constant)
                   ? within
                   : builder.selectLess(following, steps, within, beyond);
      };
      // As a distance, which most tasks share: the simulator then sees that
      // they are alike.
      auto advance = [&](Index Task::*field) {
        return task.*field + pick(0, next.*field - task.*field);
      };
      Task ahead{core,
                 advance(&Task::round),
                 advance(&Task::batch),
                 advance(&Task::part),
                 advance(&Task::row),
                 pick(task.rows, next.rows),
                 advance(&Task::key),
                 pick(task.keys, next.keys),
                 pick(task.lag, next.lag)};
      builder.ifLess(0, pick(1, min(rounds - round, 1)), [&] {
        Index own = pick(following, following - steps);
        builder.ifLess(own, 1, [&] { stages.begin(next); });
        stages.first(ahead, getStep(ahead, own, started + place));
      });
      // The step that is `ahead` back has the slot of the next one.
      builder.ifLess(0, round, [&] {
        stages.second(task, getStep(task, place, started + place + 1));
      });
    });
    builder.ifLess(0, round, [&] { stages.end(task); });
    return started + steps;
  });
}

void AttentionEmitter::emitTasks(Index core, const Stages &stages) {
  Index rounds =
      TileBuilder::countRounds(core, cores, tiles.countTasks(problem));
  if (!tiles.overlaps)
    emitTasksApart(core, rounds, stages);
  else if (mostKeys <= tkv)
    emitSingleSteps(core, rounds, stages);
  else
    emitTasksOverlapped(core, rounds, stages);
}

} // namespace mlir::ascend
