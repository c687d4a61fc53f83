// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tasks of attention, and the order of their steps.

#include "AttentionEmitter.h"

namespace mlir::ascend {

/// As AttentionProblem::listBlocks does, but while the kernel runs.
void AttentionEmitter::placeBlock(Task &task, Index number) const {
  if (blockTable && number.value) {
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
  if (!number.value) {
    const QueryBlock &own = blocks[number.constant];
    std::tie(task.row, task.rows, task.key, task.keys, task.lag) =
        std::tuple(own.row, own.rows, own.key, own.keys, own.lag);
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
  // neighbours are alike. With whole heads in a round, that would undo the
  // cores' turns.
  if (problem.isUneven(tq) && (cores % count || problem.batch == 1))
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

Index AttentionEmitter::countSteps(const Task &task) const {
  return mostKeys <= tkv ? 1 : (task.keys + (tkv - 1)) / tkv;
}

AttentionEmitter::Step AttentionEmitter::getStep(const Task &task, Index place,
                                                 Index number) const {
  if (mostKeys <= tkv)
    return {number, 0, task.key, task.keys};
  Index done = place * tkv;
  return {number, min(place, 1), task.key + done,
          task.keys.value ? min(task.keys - done, tkv)
                          : TileBuilder::clip(done, tkv, task.keys.constant)};
}

/// One loop goes through the steps of all tasks, so that its trips are of few
/// kinds however much the tasks differ. Each stage counts its round and its
/// step.
void AttentionEmitter::emitUnevenTasks(Index core, Index rounds,
                                       const Stages &stages) {
  int64_t count = tiles.countTasks(problem), mostSteps = ceilDiv(mostKeys, tkv),
          trips = 0;
  for (int64_t own = 0; own < cores; ++own) {
    int64_t steps = 0;
    for (int64_t round = 0; round * cores + own < count; ++round)
      steps += countSteps(getTask(own, round)).constant;
    trips = std::max(trips, steps);
  }
  int64_t radix = (ceilDiv(count, cores) + 1) * mostSteps;
  builder.forRangeCarrying(trips + tiles.ahead, [&](Index trip,
                                                    Index counters) {
    // Gives the counter's next value.
    auto takeStep = [&](Index counter, Index number, bool isFirstStage) {
      Index round = counter / mostSteps, place = counter % mostSteps;
      Task task = getTask(core, min(round, rounds - 1));
      Index isAtWork = builder.selectLess(number, 0, 0, min(rounds - round, 1)),
            isLast = builder.selectLess(place + 1, countSteps(task), 0, 1);
      builder.ifLess(0, isAtWork, [&] {
        Step step = getStep(task, place, number);
        if (isFirstStage)
          builder.ifLess(step.place, 1, [&] { stages.begin(task); });
        (isFirstStage ? stages.first : stages.second)(task, step);
        if (!isFirstStage)
          builder.ifLess(0, isLast, [&] { stages.end(task); });
      });
      return builder.selectLess(
          0, isAtWork,
          builder.selectLess(0, isLast, (round + 1) * mostSteps, counter + 1),
          counter);
    };
    Index first = takeStep(counters / radix, trip, /*isFirstStage=*/true);
    return first * radix + takeStep(counters % radix, trip - tiles.ahead,
                                    /*isFirstStage=*/false);
  });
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
/// than tasks. No task has fewer steps than run ahead.
void AttentionEmitter::emitTasksOverlapped(Index core, Index rounds,
                                           const Stages &stages) {
  builder.forRangeCarrying(rounds + 1, [&](Index round, Index started) {
    Task task = getTask(core, max(round - 1, 0)),
         next = getTask(core, min(round, rounds - 1));
    Index steps = builder.selectLess(0, round, countSteps(task), tiles.ahead);
    builder.forRange(0, steps, 1, [&](Index place) {
      Index following = place + tiles.ahead;
      auto pick = [&](Index within, Index beyond) {
        return builder.selectLess(following, steps, within, beyond);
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
                 task.lag};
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
  else if (problem.isUneven(tq) ||
           ceilDiv(blocks.front().keys - (tiles.split - 1) * mostKeys, tkv) <
               tiles.ahead)
    emitUnevenTasks(core, rounds, stages);
  else
    emitTasksOverlapped(core, rounds, stages);
}

} // namespace mlir::ascend
