// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs one core's scalar code from instruction to instruction.

#ifndef ASCEND_SIM_PROGRAM_WALKER_H
#define ASCEND_SIM_PROGRAM_WALKER_H

#include "Program.h"
#include <algorithm>
#include <utility>

namespace mlir::ascend::sim {

inline bool isDivision(Opcode opcode) {
  return opcode >= Opcode::DivFloor && opcode <= Opcode::RemTrunc;
}

inline bool isInBounds(int64_t offset, int64_t size, int64_t extent) {
  return offset >= 0 && size >= 0 && offset <= extent &&
         size <= extent - offset;
}

/// Applies a two-operand opcode. Overflow wraps, as on the core.
inline int64_t evaluate(Opcode opcode, int64_t a, int64_t b) {
  auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  switch (opcode) {
  case Opcode::Add:
    return static_cast<int64_t>(x + y);
  case Opcode::Sub:
    return static_cast<int64_t>(x - y);
  case Opcode::Mul:
    return static_cast<int64_t>(x * y);
  case Opcode::Min:
    return std::min(a, b);
  case Opcode::Max:
    return std::max(a, b);
  case Opcode::Less:
    return a < b;
  case Opcode::Equal:
    return a == b;
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::DivFloor:
    return a / b - (a % b < 0);
  case Opcode::DivTrunc:
    return a / b;
  case Opcode::Mod:
    return a % b + (a % b < 0 ? b : 0);
  case Opcode::RemTrunc:
    return a % b;
  default:
    llvm_unreachable("not a two-operand opcode");
  }
}

/// An operand with its registers read.
struct Window {
  const Buffer *buffer = nullptr;
  int64_t offset = 0;
  llvm::SmallVector<int64_t, 4> sizes, strides;

  std::optional<ElementKind> reinterpreted;

  ElementKind getElement() const {
    return reinterpreted.value_or(buffer->element);
  }
  /// The bytes of so many of its elements.
  int64_t toBytes(int64_t elements) const {
    return getByteSize(getElement(), elements);
  }
  int64_t getNumElements() const;
  int64_t getColumns() const { return sizes.empty() ? 1 : sizes.back(); }
  /// The product of all sizes but the last.
  int64_t getRows() const;
};

/// One execution of an instruction.
struct Issued {
  const Instruction *instruction = nullptr;
  llvm::SmallVector<Window, 4> windows;
  llvm::SmallVector<int64_t, 3> scalars;
  int64_t vectorCore = 0;

  const Work &getWork() const { return instruction->work; }
};

/// The hooks of Walker::advance, for those who only want the instructions.
struct NoObserver {
  /// Comes before the op takes effect.
  void beforeOp(const ScalarOp &) {}
  /// Comes at the top of each iteration. Returning true pauses the walk.
  bool atIteration(const Loop &, bool isFirst) { return false; }
  void afterLoop(const Loop &) {}
};

class Walker {
public:
  enum class Stop : uint8_t { Instruction, Paused, Done, Fault };

  /// `fuel` is the number of loop iterations left, shared among cores.
  Walker(const Program &program, int core, int64_t &fuel);

  template <typename Observer>
  Stop advance(Observer &&observer);

  /// After Stop::Instruction: what was issued.
  uint32_t getInstructionIndex() const { return code[position - 1].result; }
  Issued getIssued() const;
  Window getWindow(const Operand &operand) const;
  /// After Stop::Fault: what went wrong.
  llvm::Error getFault() const;
  /// Goes on at op `begin`, and is done at op `end`.
  void confine(uint32_t begin, uint32_t end) {
    position = begin;
    limit = end;
  }
  int getCore() const { return core; }
  uint32_t getPosition() const { return position; }

  /// The counted ops since the last call.
  int64_t takeOpCount() { return std::exchange(opCount, 0); }

  int64_t getOpCount() const { return opCount; }
  void addOpCount(int64_t count) { opCount += count; }

  int64_t get(Reg reg) const { return registers[reg]; }
  void set(Reg reg, int64_t value) { registers[reg] = value; }

private:
  const Program &program;
  llvm::ArrayRef<ScalarOp> code;
  std::vector<int64_t> registers;
  int core;
  int64_t &fuel;
  uint32_t position = 0, limit = code.size();
  int64_t opCount = 0;
};

template <typename Observer>
Walker::Stop Walker::advance(Observer &&observer) {
  int64_t *r = registers.data();
  while (position < limit) {
    const ScalarOp &op = code[position++];
    opCount += op.counts;
    if (isDivision(op.opcode) && r[op.b] <= 0)
      return Stop::Fault;
    observer.beforeOp(op);
    switch (op.opcode) {
    case Opcode::Issue:
      return Stop::Instruction;
    case Opcode::Select:
      r[op.result] = r[op.a] ? r[op.b] : r[op.c];
      break;
    case Opcode::Lookup:
      r[op.result] = r[r[op.a]];
      break;
    case Opcode::Move:
      r[op.result] = r[op.a];
      break;
    case Opcode::Jump:
      position = op.result;
      break;
    case Opcode::JumpIfZero:
      if (!r[op.a])
        position = op.result;
      break;
    case Opcode::CheckBounds:
      if (!isInBounds(r[op.a], r[op.b], r[op.c]))
        return Stop::Fault;
      break;
    case Opcode::LoopEnter:
    case Opcode::LoopNext: {
      const Loop &loop = program.loops[op.result];
      bool isFirst = op.opcode == Opcode::LoopEnter;
      if (r[loop.step] <= 0 || --fuel < 0)
        return Stop::Fault;
      if (!isFirst &&
          __builtin_add_overflow(r[loop.index], r[loop.step], &r[loop.index]))
        r[loop.index] = r[loop.bound];
      if (r[loop.index] >= r[loop.bound]) {
        position = loop.exit;
        if (!isFirst)
          observer.afterLoop(loop);
        break;
      }
      position = loop.body;
      if (observer.atIteration(loop, isFirst))
        return Stop::Paused;
      break;
    }
    default:
      r[op.result] = evaluate(op.opcode, r[op.a], r[op.b]);
    }
  }
  return Stop::Done;
}

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_PROGRAM_WALKER_H
