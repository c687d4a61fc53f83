// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Costs each distinct execution of an instruction once.

#ifndef ASCEND_SIM_FOLDING_COSTTABLE_H
#define ASCEND_SIM_FOLDING_COSTTABLE_H

#include "Sim/Cost/Cost.h"
#include "Slopes.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::ascend::sim {

/// An instruction with given sizes and flag id. Steps share these.
struct CostedInstruction {
  const Instruction *instruction = nullptr;
  Cost cost;
  /// Scalar time to reach and issue it.
  double issueCycles = 0;
  int64_t flagId = 0;
  // Copies from the instruction, which the event loop would have to chase.
  uint32_t index = 0;
  /// As getFlagIndex gives it, or for a cross-core flag getChannel.
  uint32_t flag = 0;
  /// The pipe at the other end of a flag, as a bit.
  uint32_t otherPipeBit = 0;
  WorkKind kind = WorkKind::Move;
  Pipe pipe = Pipe::Scalar;
};

/// The registers that are not the same always and on every core.
llvm::BitVector findVaryingRegisters(const Program &program);

/// The instruction's operand in GM, if it has one.
const Operand *findGlobalOperand(const Program &program,
                                 const Instruction &instruction);

class CostTable {
public:
  static constexpr uint32_t kBadFlag = UINT32_MAX;

  CostTable(const Program &program, const Chip &chip,
            std::vector<CostedInstruction> &costedInstructions);

  /// The costed instruction of what `walker` has just issued, or kBadFlag if
  /// the chip lacks its flag. Ends the horizons over which it would change.
  uint32_t get(Walker &walker, Slopes &slopes);
  const Operand *getGlobalOperand(uint32_t instruction) const {
    return infos[instruction].global;
  }

private:
  struct Info {
    /// The varying registers that decide its cost.
    llvm::SmallVector<Reg, 4> registers;
    const Operand *global = nullptr;
    /// It loads one page of a tile, at an address from a table.
    bool isPage = false;
    /// Its last two costed instructions, since flags alternate.
    std::array<std::pair<uint64_t, uint32_t>, 2> recent = {};
  };

  int64_t getAlignment(const Operand &operand, const Walker &walker,
                       Slopes &slopes) const;
  uint32_t create(const Walker &walker, int64_t opCount);

  const Program &program;
  const Chip &chip;
  std::vector<CostedInstruction> &costedInstructions;
  std::vector<Info> infos;
  llvm::DenseMap<uint64_t, uint32_t> byHash;
};

inline uint64_t mixHash(uint64_t hash, uint64_t value) {
  hash = (hash + value + 1) * 0x9E3779B97F4A7C15;
  // The top bit is cleared to stay away from DenseMap's reserved keys.
  return (hash ^ hash >> 29) & INT64_MAX;
}

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_COSTTABLE_H
