// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Costs each distinct execution of an instruction once.

#include "CostTable.h"
#include "Sim/Program/Flags.h"
#include <bit>

namespace mlir::ascend::sim {

llvm::BitVector findVaryingRegisters(const Program &program) {
  llvm::BitVector varies(program.registers.size());
  varies.set(Program::kCoreIndex);
  for (const Stream *stream : {&program.cube, &program.vector})
    for (const ScalarOp &op : stream->code)
      if (op.opcode <= Opcode::Move)
        varies.set(op.result);
  return varies;
}

const Operand *findGlobalOperand(const Program &program,
                                 const Instruction &instruction) {
  for (const Operand &operand : instruction.operands)
    if (program.getBuffer(operand).space == MemorySpace::GM)
      return &operand;
  return nullptr;
}

static bool hasFlag(const Instruction &instruction) {
  return instruction.work.isSync() && !instruction.scalars.empty();
}

CostTable::CostTable(const Program &program, const Chip &chip,
                     std::vector<CostedInstruction> &costedInstructions)
    : program(program), chip(chip), costedInstructions(costedInstructions),
      infos(program.instructions.size()) {
  llvm::BitVector varies = findVaryingRegisters(program);
  for (auto [info, instruction] :
       llvm::zip_equal(infos, program.instructions)) {
    auto add = [&](Reg reg) {
      if (varies[reg] && !llvm::is_contained(info.registers, reg))
        info.registers.push_back(reg);
    };
    if (hasFlag(instruction))
      add(instruction.scalars.front());
    for (const Operand &operand : instruction.operands) {
      llvm::for_each(operand.sizes, add);
      llvm::for_each(operand.strides, add);
    }
    info.global = findGlobalOperand(program, instruction);
  }
  for (size_t index = 1; index < infos.size(); ++index)
    infos[index].isPage =
        infos[index].global &&
        program.instructions[index].work.kind == WorkKind::Move &&
        program.instructions[index - 1].work.kind == WorkKind::ScalarLoad;
}

/// The offset matters only as far as it misaligns the rows.
int64_t CostTable::getAlignment(const Operand &operand, const Walker &walker,
                                Slopes &slopes) const {
  Window window = walker.getWindow(operand);
  int64_t offset = window.toBytes(std::exchange(window.offset, 0));
  Rows rows = getRows(window);
  if (rows.count == 1)
    return 0;
  int64_t request =
      std::clamp<int64_t>(llvm::PowerOf2Ceil(rows.bytes),
                          chip.dma.minRequestBytes, chip.dma.maxRequestBytes);
  int64_t most = std::min(rows.alignment, request);
  slopes.requireSteady(
      operand.offset,
      std::max<int64_t>(1, countElements(window.getElement(), most)));
  return std::countr_zero(static_cast<uint64_t>(offset | most));
}

uint32_t CostTable::create(const Walker &walker, int64_t opCount) {
  Issued issued = walker.getIssued();
  const Instruction &instruction = *issued.instruction;
  const Work &work = instruction.work;
  int64_t id = hasFlag(instruction) ? issued.scalars.front() : 0;
  if (hasFlag(instruction) &&
      llvm::errorToBool(
          checkFlagId(program, chip, walker.getCore(), instruction, id)))
    return kBadFlag;
  Cost cost = getCost(chip, issued);
  // The vendor's software spends its time for a copy on each tile, however
  // small its pages are. Those that were measured have this many rows.
  constexpr double rowsOfPage = 128;
  if (program.vendorKind && infos[walker.getInstructionIndex()].isPage &&
      cost.bytes)
    cost.cycles -=
        chip.vendor.kinds[static_cast<unsigned>(*program.vendorKind)]
            .copyCycles *
        std::max(0.0, 1 - issued.windows.back().getRows() / rowsOfPage);
  double ownCycles = work.kind == WorkKind::ScalarCompute ? chip.scalar.opCycles
                     : work.isScalar()                    ? cost.cycles
                     : work.isUnit ? 0
                                   : chip.scalar.issueCycles;
  costedInstructions.push_back(
      {&instruction, cost, ownCycles + opCount * chip.scalar.opCycles, id,
       walker.getInstructionIndex(),
       work.isCrossCore() ? getChannel(work, id) : getFlagIndex(work, id),
       1U << static_cast<unsigned>(work.kind == WorkKind::SetFlag ? work.to
                                                                  : work.from),
       work.kind, work.pipe});
  return costedInstructions.size() - 1;
}

uint32_t CostTable::get(Walker &walker, Slopes &slopes) {
  Info &info = infos[walker.getInstructionIndex()];
  int64_t opCount = walker.takeOpCount();
  uint64_t hash =
      mixHash(uint64_t{walker.getInstructionIndex()} << 32, opCount);
  for (Reg reg : info.registers) {
    hash = mixHash(hash, walker.get(reg));
    slopes.requireSteady(reg);
  }
  if (info.global)
    hash = mixHash(hash, getAlignment(*info.global, walker, slopes));
  for (auto [known, costed] : info.recent)
    if (known == hash)
      return costed;
  auto [entry, isNew] = byHash.try_emplace(hash);
  if (isNew)
    entry->second = create(walker, opCount);
  info.recent = {std::pair(hash, entry->second), info.recent[0]};
  return entry->second;
}

} // namespace mlir::ascend::sim
