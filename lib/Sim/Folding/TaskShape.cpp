// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells, without walking a stretch of code, whether it repeats an earlier one.

#include "TaskShape.h"
#include "LoopFolder.h"
#include <bit>

namespace mlir::ascend::sim {

template <typename Terms>
static Terms addScaled(Terms sum, const Terms &terms, int64_t factor) {
  for (auto [reg, coefficient] : terms) {
    auto *same =
        llvm::find_if(sum, [&](auto term) { return term.first == reg; });
    if (same == sum.end())
      same = &sum.emplace_back(reg, 0);
    same->second = evaluate(Opcode::Add, same->second,
                            evaluate(Opcode::Mul, coefficient, factor));
  }
  llvm::erase_if(sum, [](auto term) { return term.second == 0; });
  return sum;
}

TaskShape::Terms TaskShape::getTerms(Reg reg) const {
  return isInner[reg] ? inner[reg] : varies[reg] ? Terms{{reg, 1}} : Terms();
}

void TaskShape::addToKey(const Terms &terms, int64_t modulus) {
  for (auto [reg, coefficient] : terms)
    if (!llvm::is_contained(key, std::pair(reg, modulus)))
      key.emplace_back(reg, modulus);
}

void TaskShape::followArithmetic(const ScalarOp &op) {
  bool isSelect = op.opcode == Opcode::Select;
  // A bad divisor is a fault only if the op is reached, so it is walked.
  bool mayFault =
      isDivision(op.opcode) && (varies[op.b] || program.registers[op.b] <= 0);
  if (mayFault)
    addToKey(getTerms(op.b));
  if (!isInner[op.a] && !isInner[op.b] && !(isSelect && isInner[op.c]))
    return prefix.push_back(op);

  Terms a = getTerms(op.a), b = getTerms(op.b), terms;
  int64_t constant = program.registers[op.b];
  if (op.opcode == Opcode::Add || op.opcode == Opcode::Sub) {
    terms = addScaled(a, b, op.opcode == Opcode::Add ? 1 : -1);
  } else if (op.opcode == Opcode::Mul && !varies[op.b]) {
    terms = addScaled(terms, a, constant);
  } else if ((op.opcode == Opcode::Mod || op.opcode == Opcode::RemTrunc) &&
             !mayFault && constant <= kMaxSlots) {
    addToKey(a, constant);
  } else {
    addToKey(a);
    addToKey(b);
    addToKey(isSelect ? getTerms(op.c) : Terms());
  }
  isInner.set(op.result);
  inner[op.result] = std::move(terms);
}

/// Inputs by which two assignments to a variable differ are fixed, so that
/// either's terms do for both.
void TaskShape::followMove(const ScalarOp &op) {
  Terms terms = getTerms(op.a);
  if (isAssigned[op.result])
    return addToKey(addScaled(terms, inner[op.result], -1));
  isAssigned.set(op.result);
  isInner.set(op.result);
  inner[op.result] = std::move(terms);
}

void TaskShape::followInstruction(uint32_t index) {
  const Instruction &instruction = program.instructions[index];
  if (instruction.work.isSync() && !instruction.scalars.empty())
    addToKey(getTerms(instruction.scalars.front()));
  for (const Operand &operand : instruction.operands)
    for (Reg reg : llvm::concat<const Reg>(operand.sizes, operand.strides))
      addToKey(getTerms(reg));
  const Operand *global = findGlobalOperand(program, instruction);
  if (!global)
    return;
  // Rows are no better aligned than their strides, and a lone one does not
  // care.
  int64_t run = 1;
  uint64_t strideBits = 0;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip_equal(global->sizes, global->strides))) {
    if (!varies[size] && program.registers[size] == 1)
      continue;
    if (varies[stride] || program.registers[stride] != run)
      strideBits |=
          program.registers[stride] |
          std::max<int64_t>(1, countElements(program.getElement(*global),
                                             chip.dma.maxRequestBytes));
    run = varies[size] || strideBits ? 0 : run * program.registers[size];
  }
  offsets.push_back(
      {index, getTerms(global->offset), 0,
       strideBits ? int64_t{1} << std::countr_zero(strideBits) : 1});
}

TaskShape::TaskShape(const Program &program, const Chip &chip,
                     llvm::ArrayRef<ScalarOp> code, llvm::ArrayRef<Reg> carried)
    : program(program), chip(chip), varies(findVaryingRegisters(program)),
      isInner(varies.size()), isAssigned(varies.size()), inner(varies.size()) {
  for (auto [position, op] : llvm::enumerate(code)) {
    if (op.opcode == Opcode::Move && llvm::is_contained(carried, op.result)) {
      results.push_back({op.result, getTerms(op.a)});
    } else if (op.opcode == Opcode::Move) {
      followMove(op);
    } else if (op.opcode <= Opcode::Select) {
      followArithmetic(op);
    } else if (op.opcode == Opcode::JumpIfZero) {
      addToKey(getTerms(op.a));
    } else if (op.opcode == Opcode::LoopEnter) {
      const Loop &loop = program.loops[op.result];
      addToKey(addScaled(getTerms(loop.bound), getTerms(loop.index), -1));
      addToKey(getTerms(loop.step));
    } else if (op.opcode == Opcode::CheckBounds) {
      addToKey(getTerms(op.b));
      addToKey(getTerms(op.c));
      if (Terms terms = getTerms(op.a); !terms.empty())
        checks.push_back({static_cast<uint32_t>(position), std::move(terms)});
    } else if (op.opcode == Opcode::Issue) {
      followInstruction(op.result);
    }
  }
}

uint64_t TaskShape::start(Walker &walker) {
  for (const ScalarOp &op : prefix) {
    int64_t a = walker.get(op.a), b = walker.get(op.b);
    if (op.opcode == Opcode::Select)
      walker.set(op.result, a ? b : walker.get(op.c));
    else if (op.opcode == Opcode::Lookup)
      walker.set(op.result, walker.get(a));
    else
      walker.set(op.result, isDivision(op.opcode) && b <= 0
                                ? 0
                                : evaluate(op.opcode, a, b));
  }
  uint64_t hash = 0;
  for (auto [reg, modulus] : key)
    hash = mixHash(hash, modulus ? walker.get(reg) % modulus : walker.get(reg));
  for (std::vector<Moving> *values : {&offsets, &checks, &results}) {
    for (Moving &value : *values) {
      value.base = 0;
      for (auto [reg, coefficient] : value.terms)
        value.base =
            evaluate(Opcode::Add, value.base,
                     evaluate(Opcode::Mul, walker.get(reg), coefficient));
      if (value.alignment > 1)
        hash = mixHash(hash, std::countr_zero(static_cast<uint64_t>(
                                 value.base | value.alignment)));
    }
  }
  return hash;
}

} // namespace mlir::ascend::sim
