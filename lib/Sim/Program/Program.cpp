// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queries over a program.

#include "Program.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::sim {

char Fault::ID = 0;

std::string Program::describeCore(int core) const {
  return llvm::formatv("{0} core {1}", getName(getKind(core)), getIndex(core));
}

bool Program::hasCrossCoreSync() const {
  return llvm::any_of(instructions, [](const Instruction &instruction) {
    return instruction.work.isCrossCore();
  });
}

bool Program::dependsOnData() const {
  return llvm::any_of(instructions, [](const Instruction &instruction) {
    return instruction.result || instruction.work.kind == WorkKind::Scatter;
  });
}

llvm::hash_code hash_value(const Program &program) { // NOLINT(*-naming)
  using llvm::hash_combine_range;
  llvm::hash_code hash = hash_combine_range(program.registers);
  auto add = [&](const auto &...parts) {
    hash = llvm::hash_combine(hash, parts...);
  };
  for (const Stream *stream : {&program.cube, &program.vector}) {
    add(stream->cores);
    for (const ScalarOp &op : stream->code)
      add(op.opcode, op.result, op.a, op.b, op.c);
  }
  for (const Loop &loop : program.loops)
    add(loop.index, loop.bound, loop.step);
  for (const Buffer &buffer : program.buffers)
    add(buffer.space, buffer.element, buffer.bytes,
        buffer.space == MemorySpace::GM ? 0 : buffer.address);
  for (const Instruction &instruction : program.instructions) {
    const Work &work = instruction.work;
    add(work.kind, work.pipe, work.from, work.to, work.scope, work.isAtomic,
        hash_combine_range(instruction.scalars));
    for (const Operand &operand : instruction.operands)
      add(operand.buffer, program.getElement(operand), operand.offset,
          hash_combine_range(operand.sizes),
          hash_combine_range(operand.strides));
  }
  return hash;
}

bool isOversized(const Program &program, const Chip &chip) {
  double bytes = 0;
  for (const Buffer &buffer : program.buffers)
    bytes += buffer.space == MemorySpace::GM ? buffer.bytes : 0;
  return bytes > chip.memory.bytes;
}

} // namespace mlir::ascend::sim
