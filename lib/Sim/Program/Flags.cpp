// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The rules of flags that the simulator and the checker share.

#include "Flags.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::sim {

llvm::SmallVector<Sender, 2> getSenders(const Program &program, int core,
                                        const Work &wait, int64_t id) {
  bool onCube = program.getKind(core) == CoreKind::Cube;
  int group = program.getGroup(core);
  unsigned channel = getChannel(wait, id);
  auto getVector = [&](int64_t position) {
    int64_t index = int64_t{group} * kVectorsPerGroup + position;
    return static_cast<int>(
        index < program.vector.cores ? program.cube.cores + index : -1);
  };
  int cube = group < program.cube.cores ? group : -1;

  if (wait.scope == SyncScope::All) {
    llvm::SmallVector<Sender, 2> senders;
    int first = core - program.getIndex(core);
    for (int index = 0; index < program.getStream(core).cores; ++index)
      senders.push_back({first + index, channel});
    return senders;
  }
  if (wait.scope == SyncScope::Single) {
    if (onCube)
      return {
          {getVector(id / kMaxFlagIds), getChannel(wait, id % kMaxFlagIds)}};
    return {{cube, channel + program.getIndex(core) % kVectorsPerGroup *
                                 kMaxFlagIds}};
  }
  if (wait.scope == SyncScope::Group && !onCube)
    return {{cube, channel}};
  return {{getVector(0), channel}, {getVector(1), channel}};
}

llvm::Error checkFlagId(const Program &program, const Chip &chip, int core,
                        const Instruction &instruction, int64_t id) {
  const Work &work = instruction.work;
  int64_t limit =
      work.isCrossCore() ? chip.sync.crossCoreIds : chip.sync.eventIds;
  bool namesSecondVector =
      work.isCrossCore() && work.scope == SyncScope::Single &&
      program.getKind(core) == CoreKind::Cube && id >= kMaxFlagIds;
  int64_t own = namesSecondVector ? id - kMaxFlagIds : id;
  if (own >= 0 && own < limit)
    return llvm::Error::success();
  return llvm::make_error<Fault>(
      instruction.origin,
      llvm::formatv("{0} uses {1} id {2}, but {3} has ids 0 to {4}",
                    program.describeCore(core),
                    work.isCrossCore() ? "cross-core" : "event", id, chip.name,
                    limit - 1));
}

std::string describeFlag(const Work &work, int64_t id) {
  if (work.isUnit)
    return llvm::formatv("the unit flag {0} -> {1}", stringifyEnum(work.from),
                         stringifyEnum(work.to));
  if (work.isCrossCore())
    return llvm::formatv("cross-core flag {0} [{1}]", stringifyEnum(work.scope),
                         id);
  return llvm::formatv("flag {0} -> {1} [{2}]", stringifyEnum(work.from),
                       stringifyEnum(work.to), id);
}

llvm::Error makeDeadlock(const Program &program,
                         llvm::ArrayRef<StuckWait> waits) {
  auto describe = [&](const StuckWait &wait) {
    return llvm::formatv("{0} waits for {1}", program.describeCore(wait.core),
                         describeFlag(wait.instruction->work, wait.id))
        .str();
  };
  std::vector<Fault::Note> notes;
  llvm::DenseSet<Origin> named = {waits.front().instruction->origin};
  for (const StuckWait &wait : waits)
    if (named.insert(wait.instruction->origin).second)
      notes.push_back(
          {wait.instruction->origin, "also stuck: " + describe(wait)});
  const StuckWait &first = waits.front();
  if (first.instruction->work.isCrossCore() &&
      llvm::any_of(
          getSenders(program, first.core, first.instruction->work, first.id),
          [](Sender sender) { return sender.core < 0; }))
    notes.insert(notes.begin(),
                 {first.instruction->origin,
                  "it waits for a core that the launch does not start; a group "
                  "is one Cube core and two Vector cores"});
  return llvm::make_error<Fault>(
      waits.front().instruction->origin,
      "deadlock: " + describe(waits.front()) +
          ", which is never set; every path to a wait needs one matching set "
          "that can run before it",
      std::move(notes));
}

} // namespace mlir::ascend::sim
