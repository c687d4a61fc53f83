// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a program's scalar code as C++ loops, branches and expressions.

#include "PartWriter.h"
#include "InstructionWriter.h"
#include "Sim/Program/Walker.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/Path.h"

namespace mlir::ascend::pto {

using sim::Opcode;
using sim::Reg;

std::string describeLine(Location loc) {
  auto line = loc->findInstanceOf<FileLineColLoc>();
  return line ? toComment(llvm::sys::path::filename(line.getFilename())) + ":" +
                    std::to_string(line.getLine())
              : "";
}

namespace {
class PartWriter {
public:
  PartWriter(CodeWriter &code, const Chip &chip, const KernelProgram &kernel,
             const sim::Stream &stream,
             function_ref<std::string(const sim::Buffer &)> getPointer)
      : code(code), chip(chip), kernel(kernel), program(kernel.program),
        ops(stream.code), getPointer(getPointer),
        uses(program.registers.size()) {}

  LogicalResult run();

private:
  void countUses();
  Expr get(Reg reg) const;
  Expr name(Reg reg, StringRef prefix) {
    return values[reg] = Expr(prefix.str() + std::to_string(numNames++));
  }
  Expr getFormula(const sim::ScalarOp &op) const;
  void writeValue(const sim::ScalarOp &op);
  void writeInstruction(const sim::Instruction &instruction);
  /// These return where the code goes on.
  uint32_t writeLoop(const sim::Loop &loop, Reg lower);
  uint32_t writeBranch(uint32_t position);
  void write(uint32_t begin, uint32_t end);

  CodeWriter &code;
  const Chip &chip;
  const KernelProgram &kernel;
  const sim::Program &program;
  ArrayRef<sim::ScalarOp> ops;
  function_ref<std::string(const sim::Buffer &)> getPointer;
  std::vector<unsigned> uses;
  DenseMap<Reg, Expr> values;
  /// The registers that are assigned more than once.
  DenseSet<Reg> variables;
  unsigned numNames = 0;
  std::string lastLine;
  bool isWritten = true;
};
} // namespace

/// Leaves out what only the checks of bounds, and the unit flag, would read.
void PartWriter::countUses() {
  for (const sim::ScalarOp &op : llvm::reverse(ops)) {
    if (op.opcode == Opcode::Issue) {
      const sim::Instruction &instruction = program.instructions[op.result];
      for (Reg reg : instruction.scalars)
        ++uses[reg];
      for (const sim::Operand &operand : instruction.operands)
        for (Reg reg : llvm::concat<const Reg>(ArrayRef(operand.offset),
                                               operand.sizes, operand.strides))
          uses[reg] += isFractal(program.getBuffer(operand).space) ? 2 : 1;
    } else if (op.opcode == Opcode::LoopNext) {
      ++uses[program.loops[op.result].bound];
      ++uses[program.loops[op.result].step];
    } else if (op.opcode == Opcode::Move || op.opcode == Opcode::JumpIfZero) {
      ++uses[op.a];
    } else if (op.opcode < Opcode::Move && uses[op.result]) {
      ++uses[op.a];
      ++uses[op.b];
      if (op.opcode == Opcode::Select)
        ++uses[op.c];
    }
  }
}

Expr PartWriter::get(Reg reg) const {
  auto found = values.find(reg);
  return found == values.end() ? Expr(program.registers[reg]) : found->second;
}

Expr PartWriter::getFormula(const sim::ScalarOp &op) const {
  Expr a = get(op.a), b = get(op.b);
  bool isUnsigned = sim::isDivision(op.opcode) &&
                    isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(
                        kernel.getOp(op.c));
  switch (op.opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Mul:
    return a * b;
  case Opcode::Min:
    return min(a, b);
  case Opcode::Max:
    return Expr::call("greater", {a, b});
  case Opcode::DivFloor:
  case Opcode::DivTrunc:
    return isUnsigned || op.opcode == Opcode::DivTrunc
               ? a / b
               : Expr::call("floorDiv", {a, b});
  case Opcode::Mod:
  case Opcode::RemTrunc:
    return isUnsigned || op.opcode == Opcode::RemTrunc
               ? a % b
               : Expr::call("floorMod", {a, b});
  case Opcode::Select:
    return Expr(llvm::formatv("({0} ? int64_t({1}) : {2})", a, b, get(op.c)));
  default:
    constexpr StringLiteral fromLess[] = {"<", "==", "&", "|", "^"};
    return Expr::infix(a,
                       fromLess[static_cast<unsigned>(op.opcode) -
                                static_cast<unsigned>(Opcode::Less)],
                       b);
  }
}

/// A short expression that is used once stands where it is used.
void PartWriter::writeValue(const sim::ScalarOp &op) {
  constexpr size_t longestInlined = 40;
  Expr formula = getFormula(op);
  bool mayChange = variables.contains(op.a) || variables.contains(op.b) ||
                   (op.opcode == Opcode::Select && variables.contains(op.c));
  if (uses[op.result] == 1 && !mayChange &&
      formula.text.size() <= longestInlined)
    values[op.result] = formula;
  else
    code.line("const int64_t {0} = {1};", name(op.result, "v"), formula);
}

void PartWriter::writeInstruction(const sim::Instruction &instruction) {
  if (instruction.work.isUnit)
    return;
  Operation *op = kernel.getOp(instruction.origin);
  if (!instruction.work.isSync()) {
    std::string line = describeLine(op->getLoc());
    code.line("// {0}{1}", line.empty() || line == lastLine ? "" : line + ": ",
              toComment(op->getName().getStringRef()));
    lastLine = line;
  }
  if (instruction.result)
    name(instruction.result, "v");
  isWritten &= succeeded(InstructionWriter(
                             code, chip, kernel, instruction,
                             [&](Reg reg) { return get(reg); }, getPointer)
                             .write());
}

uint32_t PartWriter::writeLoop(const sim::Loop &loop, Reg lower) {
  Expr index = name(loop.index, "i");
  code.open(llvm::formatv("for (int64_t {0} = {1}; {2}; {0} += {3})", index,
                          get(lower), Expr::infix(index, "<", get(loop.bound)),
                          get(loop.step))
                .str());
  write(loop.body, loop.exit - 1);
  code.closeTo(code.getDepth() - 1);
  return loop.exit;
}

uint32_t PartWriter::writeBranch(uint32_t position) {
  uint32_t otherSide = ops[position].result, end = ops[otherSide - 1].result;
  auto isSilent = [&](const sim::ScalarOp &op) {
    return op.opcode == Opcode::Jump ||
           (op.opcode == Opcode::Issue &&
            program.instructions[op.result].work.isUnit);
  };
  if (llvm::all_of(ops.slice(position + 1, end - position - 1), isSilent))
    return end;
  code.open("if (" + get(ops[position].a).text + ")");
  write(position + 1, otherSide - 1);
  if (otherSide != end) {
    code.openElse();
    write(otherSide, end);
  }
  code.closeTo(code.getDepth() - 1);
  return end;
}

void PartWriter::write(uint32_t begin, uint32_t end) {
  for (uint32_t position = begin; position < end && isWritten;) {
    const sim::ScalarOp &op = ops[position++];
    if (op.opcode == Opcode::Issue)
      writeInstruction(program.instructions[op.result]);
    else if (op.opcode == Opcode::JumpIfZero)
      position = writeBranch(position - 1);
    else if (op.opcode == Opcode::Move && !variables.contains(op.result))
      position = writeLoop(program.loops[ops[position].result], op.a);
    else if (op.opcode == Opcode::Move)
      code.line("{0} = {1};", get(op.result), get(op.a));
    else if (op.opcode < Opcode::Move && uses[op.result])
      writeValue(op);
  }
}

LogicalResult PartWriter::run() {
  countUses();
  values[sim::Program::kCoreIndex] = Expr("block");
  // The move right before a loop gives its index the lower bound.
  for (auto [op, next] : llvm::zip_longest(ops, ops.drop_front(!ops.empty())))
    if (op->opcode == Opcode::Move &&
        (!next || next->opcode != Opcode::LoopEnter) &&
        variables.insert(op->result).second)
      code.line("int64_t {0} = 0;", name(op->result, "carried"));
  write(0, ops.size());
  return success(isWritten);
}

LogicalResult
writePart(CodeWriter &code, const Chip &chip, const KernelProgram &kernel,
          const sim::Stream &stream,
          function_ref<std::string(const sim::Buffer &)> getPointer) {
  return PartWriter(code, chip, kernel, stream, getPointer).run();
}

} // namespace mlir::ascend::pto
