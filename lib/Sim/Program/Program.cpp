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

  llvm::SmallVector<int64_t, 0> words(llvm::ArrayRef(program.registers));
  auto add = [&](auto... parts) {
    (words.push_back(static_cast<int64_t>(parts)), ...);
  };
  auto addAll = [&](const auto &range) {
    add(range.size());
    llvm::append_range(words, range);
  };
  add(program.vendorKind ? static_cast<int>(*program.vendorKind) : -1);
  for (const Stream *stream : {&program.cube, &program.vector}) {
    add(stream->cores, stream->code.size());
    for (const ScalarOp &op : stream->code)
      add(op.opcode, op.result, op.a, op.b, op.c, op.counts);
  }
  for (const Loop &loop : program.loops) {
    add(loop.index, loop.bound, loop.step);
    addAll(loop.carried);
  }
  for (const Buffer &buffer : program.buffers) {
    add(buffer.space, buffer.element, buffer.bytes, buffer.rowPitch);
    if (buffer.space == MemorySpace::GM)
      continue;
    add(buffer.address);
    addAll(buffer.shape);
  }
  for (const Instruction &instruction : program.instructions) {
    const Work &work = instruction.work;
    add(work.kind, work.pipe, work.from, work.to, work.isUnit, work.scope,
        work.vectorClass, work.hf32, work.strideW, work.outputWidth,
        work.bypassesL2, work.isAtomic, work.isSequential, work.startsBlock,
        instruction.vectorCore, instruction.chained, instruction.result,
        instruction.operands.size());
    addAll(instruction.scalars);
    for (const Operand &operand : instruction.operands) {
      add(operand.buffer, program.getElement(operand), operand.offset,
          operand.reads, operand.writes);
      addAll(operand.sizes);
      addAll(operand.strides);
    }
  }
  return llvm::hash_combine_range(words);
}

bool isOversized(const Program &program, const Chip &chip) {
  double bytes = 0;
  for (const Buffer &buffer : program.buffers)
    bytes += buffer.space == MemorySpace::GM ? buffer.bytes : 0;
  return bytes > chip.memory.bytes;
}

} // namespace mlir::ascend::sim
