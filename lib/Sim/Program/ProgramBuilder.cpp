// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the scalar code of a program.

#include "ProgramBuilder.h"
#include "Walker.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend::sim {

ProgramBuilder::ProgramBuilder(Program &program)
    : program(program), constants{{0, Program::kZero}},
      isConstant{true, false} {}

void ProgramBuilder::startStream(CoreKind kind, int cores) {
  Stream &stream = kind == CoreKind::Cube ? program.cube : program.vector;
  stream.cores = cores;
  code = &stream.code;
}

Reg ProgramBuilder::createVariable() {
  program.registers.push_back(0);
  isConstant.push_back(false);
  return program.registers.size() - 1;
}

Reg ProgramBuilder::getConstant(int64_t value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew) {
    entry->second = createVariable();
    program.registers.back() = value;
    isConstant.back() = true;
  }
  return entry->second;
}

std::optional<int64_t> ProgramBuilder::getValue(Reg reg) const {
  return isConstant[reg] ? std::optional(program.registers[reg]) : std::nullopt;
}

uint32_t ProgramBuilder::append(ScalarOp op) {
  op.counts &= counting;
  code->push_back(op);
  return code->size() - 1;
}

Reg ProgramBuilder::compute(Opcode opcode, Reg a, Reg b, Origin origin) {
  using enum Opcode;
  std::optional<int64_t> left = getValue(a), right = getValue(b);
  if (left && right && (!isDivision(opcode) || *right > 0))
    return getConstant(evaluate(opcode, *left, *right));
  if ((opcode == Add || opcode == Mul) && left)
    return compute(opcode, b, a);
  if ((opcode == Add || opcode == Sub) && right == 0)
    return a;
  if ((opcode == Mul || opcode == DivFloor || opcode == DivTrunc) && right == 1)
    return a;
  if ((opcode == Mul && right == 0) ||
      ((opcode == Mod || opcode == RemTrunc) && right == 1))
    return Program::kZero;
  Reg result = createVariable();
  append({opcode, result, a, b, isDivision(opcode) ? origin : 0});
  return result;
}

Reg ProgramBuilder::select(Reg condition, Reg a, Reg b) {
  if (std::optional<int64_t> known = getValue(condition))
    return *known ? a : b;
  Reg result = createVariable();
  append({Opcode::Select, result, condition, a, b});
  return result;
}

Reg ProgramBuilder::lookUp(llvm::ArrayRef<int64_t> table, Reg index) {
  llvm::SaveAndRestore bookkeeping(counting, false);
  Reg place = compute(Opcode::Mod, index, getConstant(std::ssize(table)));
  if (std::optional<int64_t> known = getValue(place))
    return getConstant(table[*known]);
  auto first = std::ssize(program.registers);
  for (int64_t entry : table) {
    createVariable();
    program.registers.back() = entry;
  }
  Reg number = compute(Opcode::Add, place, getConstant(first)),
      result = createVariable();
  append({Opcode::Lookup, result, number});
  return result;
}

void ProgramBuilder::assign(llvm::ArrayRef<Reg> variables,
                            llvm::ArrayRef<Reg> values) {
  llvm::SaveAndRestore bookkeeping(counting, false);
  llvm::SmallVector<Reg> sources(values);
  for (Reg &source : sources) {
    if (!llvm::is_contained(variables, source))
      continue;
    Reg copy = createVariable();
    append({Opcode::Move, copy, source});
    source = copy;
  }
  for (auto [variable, source] : llvm::zip_equal(variables, sources))
    append({Opcode::Move, variable, source});
}

void ProgramBuilder::checkBounds(Reg offset, Reg size, Reg step, Reg extent,
                                 Origin origin) {
  llvm::SaveAndRestore bookkeeping(counting, false);
  Reg span = size;
  if (getValue(step) != 1) {
    Reg one = getConstant(1);
    Reg last = compute(Opcode::Mul, compute(Opcode::Sub, size, one), step);
    span = select(size, compute(Opcode::Add, last, one), Program::kZero);
  }
  std::optional<int64_t> from = getValue(offset), count = getValue(span),
                         limit = getValue(extent);
  if (!from || !count || !limit || !isInBounds(*from, *count, *limit))
    append({Opcode::CheckBounds, origin, offset, span, extent});
}

void ProgramBuilder::issue(Instruction instruction) {
  append({.opcode = Opcode::Issue,
          .result = static_cast<uint32_t>(program.instructions.size()),
          .counts = false});
  program.instructions.push_back(std::move(instruction));
}

void ProgramBuilder::createLoop(Reg lower, Reg upper, Reg step,
                                llvm::ArrayRef<Reg> carried, Origin origin,
                                llvm::function_ref<void(Reg)> body) {
  uint32_t number = program.loops.size();
  Reg index = createVariable();
  assign(index, lower);
  uint32_t first = append({Opcode::LoopEnter, number}) + 1;
  program.loops.push_back(
      {index, upper, step, llvm::to_vector<2>(carried), first, 0, origin});
  body(index);
  program.loops[number].exit = append({Opcode::LoopNext, number}) + 1;
}

void ProgramBuilder::createBranch(Reg condition,
                                  llvm::function_ref<void()> thenBody,
                                  llvm::function_ref<void()> elseBody) {
  uint32_t toElse = append({Opcode::JumpIfZero, 0, condition});
  thenBody();
  uint32_t toEnd = append({.opcode = Opcode::Jump, .counts = false});
  (*code)[toElse].result = code->size();
  elseBody();
  (*code)[toEnd].result = code->size();
}

} // namespace mlir::ascend::sim
