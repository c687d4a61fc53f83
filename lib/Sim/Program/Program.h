// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel as plain data: scalar code that issues instructions on windows of
// buffers. The simulator times it, and the checker and the executor run it.

#ifndef ASCEND_SIM_PROGRAM_PROGRAM_H
#define ASCEND_SIM_PROGRAM_PROGRAM_H

#include "ascend/Target/Chip.h"
#include "ascend/Target/VendorKinds.h"
#include "ascend/Target/Work.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace mlir::ascend::sim {

/// A scalar register.
using Reg = uint32_t;
/// What a part of the program was made from. Only the maker interprets it.
using Origin = uint32_t;

struct Buffer {
  MemorySpace space = MemorySpace::GM;
  ElementKind element = ElementKind::F32;
  int64_t bytes = 0;
  Origin origin = 0;
  /// On chip: the logical shape, and the address of the first byte.
  llvm::SmallVector<int64_t, 3> shape;
  int64_t address = 0;
  /// In GM: the identity that the buffer keeps from kernel to kernel.
  uint32_t id = 0;
  /// In GM: the bytes between rows, where windows cut through rows.
  int64_t rowPitch = 1;
};

/// A strided window, counted in elements of the buffer in row-major order.
struct Operand {
  uint32_t buffer = 0;
  Reg offset = 0;
  llvm::SmallVector<Reg, 3> sizes, strides;
  bool reads = false, writes = false;
  /// The type that it is counted in, if not the buffer's.
  std::optional<ElementKind> reinterpreted;
};

struct Instruction {
  Work work;
  /// The destination comes last.
  llvm::SmallVector<Operand, 3> operands;
  /// Integer arguments, such as a flag's id.
  llvm::SmallVector<Reg, 2> scalars;
  /// Which Vector core's UB a Cube instruction addresses.
  Reg vectorCore = 0;
  /// Follows another instruction of the same vector function.
  bool chained = false;
  Origin origin = 0;
  /// Gets the bits that a scalar instruction gives, from whoever has the data.
  Reg result = 0;
};

enum class Opcode : uint8_t {
  // result = a op b
  Add,
  Sub,
  Mul,
  Min,
  Max,
  Less,
  Equal,
  And,
  Or,
  Xor,
  // The same, for a positive b. `c` is the origin.
  DivFloor,
  DivTrunc,
  Mod,
  RemTrunc,
  /// result = the register whose number is a. That one is constant.
  Lookup,
  /// result = a ? b : c
  Select,
  /// result = a
  Move,
  /// Continues at `result`.
  Jump,
  /// Continues at `result` if a is zero.
  JumpIfZero,
  /// Starts, and repeats, loop number `result`.
  LoopEnter,
  LoopNext,
  /// Faults at origin `result` unless b elements from a lie within c.
  CheckBounds,
  /// Issues instruction number `result`.
  Issue
};

struct ScalarOp {
  Opcode opcode;
  uint32_t result = 0;
  Reg a = 0, b = 0, c = 0;
  /// Whether the core spends a cycle on it. Bookkeeping is free.
  bool counts = true;
};

struct Loop {
  Reg index = 0, bound = 0, step = 0;
  /// Registers that pass from one iteration to the next.
  llvm::SmallVector<Reg, 2> carried;
  /// The first op of the body, and the first after the loop.
  uint32_t body = 0, exit = 0;
  Origin origin = 0;
};

/// The code that every core of one kind runs.
struct Stream {
  int cores = 0;
  std::vector<ScalarOp> code;
};

struct Program {
  /// Hold zero, and the core's index among its kind.
  static constexpr Reg kZero = 0, kCoreIndex = 1;

  Stream cube, vector;
  /// The registers' values at the start.
  std::vector<int64_t> registers = {0, 0};
  std::vector<Buffer> buffers;
  std::vector<Instruction> instructions;
  std::vector<Loop> loops;
  /// Set if it stands for a kernel of the vendor's library.
  std::optional<VendorKind> vendorKind;
  Origin origin = 0;

  // Cores are numbered from zero, Cube cores first.
  int getNumCores() const { return cube.cores + vector.cores; }
  CoreKind getKind(int core) const {
    return core < cube.cores ? CoreKind::Cube : CoreKind::Vector;
  }
  const Stream &getStream(int core) const {
    return core < cube.cores ? cube : vector;
  }
  int getIndex(int core) const {
    return core < cube.cores ? core : core - cube.cores;
  }
  int getGroup(int core) const {
    return core < cube.cores ? core : getIndex(core) / kVectorsPerGroup;
  }
  /// Such as "Cube core 3".
  std::string describeCore(int core) const;
  const Buffer &getBuffer(const Operand &operand) const {
    return buffers[operand.buffer];
  }
  ElementKind getElement(const Operand &operand) const {
    return operand.reinterpreted.value_or(getBuffer(operand).element);
  }
  bool hasCrossCoreSync() const;
  /// Whether it takes data to tell which bytes it touches.
  bool dependsOnData() const;
};

/// Equal for programs that do the same on buffers of the same sizes.
llvm::hash_code hash_value(const Program &program); // NOLINT(*-naming)

/// A reason why a program cannot run to its end.
class Fault : public llvm::ErrorInfo<Fault> {
public:
  struct Note {
    Origin origin;
    std::string text;
  };

  Fault(Origin origin, std::string text, std::vector<Note> notes = {},
        bool isLimit = false)
      : origin(origin), text(std::move(text)), notes(std::move(notes)),
        isLimit(isLimit) {}

  void log(llvm::raw_ostream &os) const override { os << text; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID; // NOLINT(readability-identifier-naming): ErrorInfo's name.
  Origin origin;
  std::string text;
  std::vector<Note> notes;
  /// The program may be right, but is beyond what the tools handle.
  bool isLimit;
};

/// Whether its buffers take more than the chip's memory. Such a kernel
/// cannot run, and gets little effort.
bool isOversized(const Program &program, const Chip &chip);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_PROGRAM_PROGRAM_H
