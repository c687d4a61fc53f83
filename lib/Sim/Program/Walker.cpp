// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs one core's scalar code.

#include "Walker.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::sim {

int64_t Window::getNumElements() const { return getRows() * getColumns(); }

int64_t Window::getRows() const {
  int64_t rows = 1;
  for (size_t dim = 1; dim < sizes.size(); ++dim)
    rows *= sizes[dim - 1];
  return rows;
}

Walker::Walker(const Program &program, int core, int64_t &fuel)
    : program(program), code(program.getStream(core).code),
      registers(program.registers), core(core), fuel(fuel) {
  registers[Program::kCoreIndex] = program.getIndex(core);
}

Window Walker::getWindow(const Operand &operand) const {
  Window window{&program.getBuffer(operand), get(operand.offset)};
  window.reinterpreted = operand.reinterpreted;
  for (Reg size : operand.sizes)
    window.sizes.push_back(get(size));
  for (Reg stride : operand.strides)
    window.strides.push_back(get(stride));
  return window;
}

Issued Walker::getIssued() const {
  const Instruction &instruction = program.instructions[getInstructionIndex()];
  Issued issued{.instruction = &instruction,
                .vectorCore = get(instruction.vectorCore)};
  for (const Operand &operand : instruction.operands)
    issued.windows.push_back(getWindow(operand));
  for (Reg scalar : instruction.scalars)
    issued.scalars.push_back(get(scalar));
  return issued;
}

llvm::Error Walker::getFault() const {
  const ScalarOp &op = code[position - 1];
  std::string where = program.describeCore(core);
  if (isDivision(op.opcode))
    return llvm::make_error<Fault>(
        op.c, llvm::formatv("{0} divides by {1}; the divisor must be positive",
                            where, get(op.b)));
  if (op.opcode == Opcode::CheckBounds)
    return llvm::make_error<Fault>(
        op.result,
        llvm::formatv(
            "on {0}, {1} elements from offset {2} do not lie within a "
            "dimension of {3}; clip the last tile, for instance with "
            "affine.min",
            where, get(op.b), get(op.a), get(op.c)));
  const Loop &loop = program.loops[op.result];
  if (get(loop.step) <= 0)
    return llvm::make_error<Fault>(
        loop.origin,
        llvm::formatv("on {0} the loop's step is {1}; it must be positive",
                      where, get(loop.step)));
  return llvm::make_error<Fault>(
      loop.origin, "the loop has too many iterations to follow one by one",
      std::vector<Fault::Note>(), /*isLimit=*/true);
}

} // namespace mlir::ascend::sim
